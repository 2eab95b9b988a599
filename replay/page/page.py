"""Puts a survey, and what a driver added to it, into the templates."""

import base64
import hashlib
import json
import zlib
from importlib import resources

import jinja2
from markupsafe import Markup

from gltrace.report.caveats import import_note
from gltrace.report.text import occurrences, tally
from gltrace.rules.base import RULES, SEVERITIES
from gltrace.spec.targets import FACE_NAMES
from gltrace.spelling import plural, printable
from gltrace.version import VERSION
from replay.page import limits
from replay.page.driver_results import Compared, Replayed
from replay.page.sheets import ORIGIN_NOTES
from replay.page.survey import Survey
from replay.page.wording import Json, bytes_text, site_lines
from replay.soft.texels import FIRST_SHOWN, Origin

_FITTINGS = 3
_STYLES = ("page.css", "pictures.css")
_SCRIPTS = ("dom.js", "list.js", "sheets.js", "viewer.js", "findings.js", "textures.js", "frames.js", "main.js")
"""They become one module, in this order."""


class Page:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.replayed: Replayed | None = None
        self.compared: Compared | None = None
        self.no_replay = self.no_diff = ""
        """Why the page lacks them."""

    def add_replay(self, replayed: Replayed) -> None:
        self.replayed, survey = replayed, self.survey
        numbers = [survey.album.keep(sheet) for sheet in replayed.album.sheets]
        for frame, sheet in replayed.frames.items():
            survey.draws.frames[frame].sheet = numbers[sheet]
        for key, sheet in replayed.images.items():
            survey.catalogue.wanting[key]["sheet"] = numbers[sheet]

    def add_diff(self, compared: Compared) -> None:
        self.compared = compared
        numbers = [self.survey.album.keep(sheet) for sheet in compared.album.sheets]
        compared.tiles = [[tile._replace(sheet=numbers[tile.sheet or 0]) for tile in row] for row in compared.tiles]

    def shortenings(self) -> list[str]:
        pictured, frames = len(self.survey.pictured_frames), self.survey.overview.frames
        fewer = [f"At most {pictured} of the {frames:,} frames have a picture."]
        return self.survey.shortenings() + (fewer if self.replayed and pictured < frames else [])

    def html(self) -> bytes:
        """The pictures take the room that the rest leaves."""
        page, album = self._render(), self.survey.album
        for _ in range(_FITTINGS):
            if (excess := len(page) - limits.PAGE_BYTES) <= 0:
                break
            # Three bytes take four in base64, and saying what was thinned takes a little room too.
            album.fit(sum(len(sheet.data) for sheet in album.sheets) - excess * 3 // 4 - limits.PAGE_BYTES // 100)
            page = self._render()
        return page

    def _render(self) -> bytes:
        survey, style, script = self.survey, _joined(_STYLES), _joined(_SCRIPTS)
        sheets, texels = survey.album.published()
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "assets"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        )
        environment.filters.update(bytes=bytes_text, counted=plural, occurrences=occurrences, tally=tally)
        environment.globals.update(rules=RULES, severities=SEVERITIES, version=VERSION)
        text = environment.get_template("page.html").render(
            page=self,
            survey=survey,
            facts=survey.overview.to_json(),
            imported=import_note(survey.overview.header),
            style=Markup(style),
            script=Markup(script),
            policy=f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}; "
            "base-uri 'none'; form-action 'none'",
            data=_base64(zlib.compress(self._data(sheets).encode())),
            texels=Markup("\n").join(map(_base64, texels)),
        )
        return text.encode()

    def _data(self, sheets: list[Json]) -> str:
        survey = self.survey
        data = {
            "textures": survey.catalogue.to_json(),
            **survey.draws.to_json(),
            "findings": [(card.finding.rule, card.finding.name, card.finding.frame) for card in survey.cards],
            "sites": [site_lines(site) for site in survey.sites],
            "sheets": sheets,
            "originNotes": {int(origin): note for origin, note in ORIGIN_NOTES.items()},
            "firstShown": FIRST_SHOWN,
            "generated": Origin.GENERATED,
            "faceNames": FACE_NAMES,
            "contexts": len(survey.overview.contexts),
        }
        return json.dumps(data, separators=(",", ":"))


def _joined(names: tuple[str, ...]) -> str:
    return "\n".join((resources.files(__package__) / "assets" / name).read_text("utf-8") for name in names)


def _base64(data: bytes) -> Markup:
    return Markup(base64.b64encode(data).decode())


def _digest(text: str) -> str:
    return f"'sha256-{_base64(hashlib.sha256(text.encode()).digest())}'"
