"""What a diff found, as JSON and as text."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gltrace.model.history import NEVER, At
from gltrace.model.textures import Texture
from gltrace.spec.targets import FACE_NAMES
from gltrace.spelling import plural, printable
from gltrace.trace.records import place_json
from replay.pictures import save_picture
from replay.soft.texels import Array

_MOST_DIFFERENCES = 100
_LABEL_WIDTH = 10


class Difference(NamedTuple):
    kind: str
    message: str
    facts: dict[str, Any]
    """Plain values, which become keys of the JSON object and lines of the text."""
    at: At = NEVER
    related: tuple[tuple[str, At], ...] = ()

    def to_json(self) -> dict[str, Any]:
        related = [{"note": note, **_where(at)} for note, at in self.related if at != NEVER]
        return {"kind": self.kind, "message": self.message, **_where(self.at), **self.facts, "related": related}

    def lines(self) -> list[str]:
        site = self.at[1]
        lines = [f"{_place_text(self.at)}: {self.message}" if self.at != NEVER else self.message]
        if site and site.place.text:
            lines.append(f"{site.place.line:>{_LABEL_WIDTH}} | {site.place.text}")
        if site and site.user_place and site.user_place[:2] != site.place[:2]:
            lines.append(f"{'from':>{_LABEL_WIDTH}}: {site.user_place}: {site.user_place.text}")
        lines += [f"{label:>{_LABEL_WIDTH}}: {fact_text(value)}" for label, value in self.facts.items()]
        return lines + [
            f"{'also':>{_LABEL_WIDTH}}: {_place_text(at)}: {note}" for note, at in self.related if at != NEVER
        ]


def _where(at: At) -> dict[str, Any]:
    index, site = at
    return {
        "call": None if at == NEVER else index,
        "location": place_json(site.place if site else None),
        "user_location": place_json(site.user_place if site else None),
    }


def _place_text(at: At) -> str:
    return f"{at[1].place} (call {at[0]})" if at[1] else f"call {at[0]}"


def fact_text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {fact_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return f"({', '.join(map(fact_text, value))})"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def slice_facts(texture: Texture, index: int, samples: int = 0) -> dict[str, Any]:
    """The layer, face and sample that a slice of a level stands for."""
    shape = texture.shape
    layer, part = divmod(index, 6 if shape.cube else max(samples, 1))
    facts: dict[str, Any] = {"layer": layer} if shape.layered else {}
    return facts | ({"face": FACE_NAMES[part]} if shape.cube else {"sample": part} if shape.multisample else {})


def plain_numbers(numbers: Array) -> list[float | str]:
    """For a fact. JSON has no NaN or infinity, so those are spelled out."""
    return [number if np.isfinite(number) else str(number) for number in np.ravel(numbers).tolist()]


@dataclass
class DiffSummary:
    subject: str
    """What was compared with what."""
    output: Path | None = None
    counts: dict[str, Counter[str]] = field(
        default_factory=lambda: {
            "images": Counter(compared=0, differed=0, skipped=0),
            "lookups": Counter(compared=0, differed=0),
        }
    )
    differences: list[Difference] = field(default_factory=list)
    unlisted: int = 0
    skipped: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By what was skipped, and why."""
    deviations: Counter[str] = field(default_factory=Counter)
    """Lookups and texels in which the driver departs from the specification in a known way."""
    _causes: set[Hashable] = field(default_factory=set)

    @property
    def clean(self) -> bool:
        return not self.differences

    def count(self, group: str, **amounts: int) -> None:
        self.counts.setdefault(group, Counter(compared=0, differed=0)).update(amounts)

    def skip(self, what: str, reason: str, amount: int = 1) -> None:
        """A negative `amount` takes back what has been checked after all."""
        self.skipped[what, reason] += amount
        if not self.skipped[what, reason]:
            del self.skipped[what, reason]
        if what == "image":
            self.count("images", skipped=amount)

    def has_reported(self, cause: Hashable) -> bool:
        return cause in self._causes

    def report(
        self,
        cause: Hashable,
        difference: Difference,
        pictures: tuple[Array, Array] | None = None,
        rank: int | None = None,
    ) -> None:
        """Lists the first difference of each cause, last or at `rank`. `pictures` are the expected and the actual."""
        if cause in self._causes:
            return
        self._causes.add(cause)
        if len(self.differences) >= _MOST_DIFFERENCES:
            self.unlisted += 1
            return
        if self.output and pictures:
            stem = self.output / f"{len(self.differences):03}-{difference.kind}"
            _save_pictures(stem, *pictures)
            difference.facts["pictures"] = f"{stem}-*"
        self.differences.insert(len(self.differences) if rank is None else rank, difference)

    def to_json(self) -> dict[str, Any]:
        return {
            "subject": self.subject,
            **{group: dict(counts) for group, counts in self.counts.items()},
            "differences": [difference.to_json() for difference in self.differences],
            "unlisted_differences": self.unlisted,
            "known_deviations": [{"what": what, "count": count} for what, count in self.deviations.items()],
            "skipped": [{"what": what, "reason": why, "count": count} for (what, why), count in self.skipped.items()],
        }

    def text(self) -> str:
        lines = [line for difference in self.differences for line in (*difference.lines(), "")]
        lines += [f"skipped {plural(count, what)}: {reason}" for (what, reason), count in self.skipped.items()]
        lines += [f"a known fault of the driver, {plural(n, 'time')}: {what}" for what, n in self.deviations.items()]
        for group, counts in self.counts.items():
            shown = (
                f"{n} {key.replace('_', ' ')}" for key, n in counts.items() if n or key in ("compared", "differed")
            )
            if any(counts.values()):
                lines.append(f"{group}: {', '.join(shown)}")
        found = len(self.differences) + self.unlisted
        listed = f", of which {len(self.differences)} are listed" if self.unlisted else ""
        lines.append(f"{plural(found, 'difference') if found else 'no difference'} between {self.subject}{listed}")
        return "".join(f"{printable(line)}\n" for line in lines)


def _save_pictures(stem: Path, expected: Array, actual: Array) -> None:
    with np.errstate(invalid="ignore", over="ignore"):
        gap = np.abs(actual.astype(np.float64) - expected).max(axis=-1, keepdims=True).astype(np.float32)
    # One grey channel, because a picture whose alpha is the difference in alpha would mostly be invisible.
    gap = gap.astype(np.uint8) if expected.dtype == actual.dtype == np.uint8 else gap
    for name, picture in (("expected", expected), ("actual", actual), ("difference", gap)):
        save_picture(Path(f"{stem}-{name}"), picture)
