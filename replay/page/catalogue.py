"""Every texture of a trace, described as it last was."""

from dataclasses import dataclass, field
from typing import Final
from weakref import WeakKeyDictionary

from gltrace.model.context import Context
from gltrace.model.history import NEVER, At
from gltrace.model.textures import Texture
from gltrace.spec.enums import GL, enum_name, enums
from gltrace.spec.parameters import PARAMETERS, value_text
from gltrace.spec.targets import TARGETS
from gltrace.spelling import plural, printable
from replay.page import limits
from replay.page.history import History
from replay.page.sheets import Album
from replay.page.timeline import storage_bytes
from replay.page.wording import Json, Table, bytes_text
from replay.soft.texels import FIRST_SHOWN, FIRST_STABLE
from replay.soft.textures import SoftTextures

Identity = tuple[int, int, int, int]
ImageKey = tuple[Identity, int, int]
"""With the face and the level."""

_ALWAYS_SHOWN: Final = enums("TEXTURE_MIN_FILTER TEXTURE_MAG_FILTER TEXTURE_WRAP_S TEXTURE_WRAP_T")


def identity(texture: Texture, context: Context) -> Identity:
    """The same in every reading of a trace, although names are reused."""
    owner = context.facts.share_group if texture.name else context.facts.id
    return owner, texture.name, texture.created_at[0], texture.target


def level_weight(level: int) -> float:
    return 0.25 if level else 1.0


@dataclass(slots=True)
class Entry:
    number: int
    history: History = field(default_factory=History)
    findings: list[int] = field(default_factory=list)
    origin: int | None = None
    """For a view, the entry that it was made from."""
    description: Json = field(default_factory=dict)


class Catalogue:
    def __init__(self, soft: SoftTextures, album: Album, sites: Table) -> None:
        self.entries: list[Entry] = []
        self.unlisted = 0
        self.wanting: dict[ImageKey, Json] = {}
        """The images with texels that only a driver knows."""
        self.live: dict[Texture, Context] = {}
        self._soft, self._album, self._sites = soft, album, sites
        self._entries: WeakKeyDictionary[Texture, Entry | None] = WeakKeyDictionary()

    def entry(self, texture: Texture, context: Context, *, insist: bool = False) -> Entry | None:
        """None for a default texture that has no images, and past the limit unless the caller insists."""
        if entry := self._entries.get(texture):
            return entry
        if not texture.name and not texture.images:
            return None
        if texture not in self._entries:
            if texture.name and context.textures.get(texture.name) is not texture:
                return None  # The call that would have made it was rejected.
            self._entries[texture], self.live[texture] = None, context
            self.unlisted += 1
        if texture in self.live and (insist or len(self.entries) < limits.TEXTURES):
            self.unlisted -= 1
            entry = self._entries[texture] = Entry(len(self.entries))
            self.entries.append(entry)
        return entry

    def retire(self, texture: Texture, fate: str, at: At = NEVER) -> None:
        context = self.live.pop(texture)
        if entry := self._entries[texture]:
            entry.description = {
                "title": printable(str(texture)),
                "target": enum_name(texture.target) if texture.target else "never bound",
                "context": context.facts.id,
                "known": texture.known,
                "created": self._where(texture, texture.created_at),
                "fate": fate,
                "ended": self._where(texture, at),
                **(self._storage(texture, context) if texture.target in TARGETS else {"images": [], "parameters": []}),
            }

    def to_json(self) -> list[Json]:
        return [
            {
                **entry.description,
                "origin": entry.origin,
                "findings": entry.findings,
                "history": entry.history.to_json(self._sites),
                "leftOut": entry.history.left_out,
            }
            for entry in self.entries
        ]

    def shortenings(self) -> list[str]:
        cut = sum(bool(entry.history.left_out) for entry in self.entries)
        unlisted = plural(self.unlisted, "texture")
        words = {
            f"The list leaves out {unlisted} after the first {limits.TEXTURES:,}.": self.unlisted,
            f"The history of {plural(cut, 'texture')} leaves out some calls. `gltrace dump` has them all.": cut,
        }
        return [text for text, applies in words.items() if applies]

    def _where(self, texture: Texture, at: At) -> tuple[str, int] | None:
        if at[0] < 0:
            return None
        entry = self._entries[texture]
        if entry and entry.history.is_restored(at):
            return f"before call {at[0]}, by untraced code", self._sites[None]
        return f"call {at[0]}", self._sites[at[1]]

    def _storage(self, texture: Texture, context: Context) -> Json:
        shape, keys = texture.shape, sorted(texture.images, key=lambda key: key[::-1])
        images = [self._image(texture, context, *key) for key in keys]
        first = next((image for image in images if image["level"] == texture.level_range()[0]), None)
        memory = sum(storage_bytes(texture).values())
        shown = (
            pname for pname in PARAMETERS if pname in texture.set_at or (shape.filtered and pname in _ALWAYS_SHOWN)
        )
        return {
            "images": images,
            "base": images.index(first) if first else 0,
            "faces": shape.faces,
            "cube": shape.cube,
            "depthAxis": "Slice" if shape.spatial_axes == 3 else "Layer",
            "immutable": bool(texture.immutable_levels),
            "bytes": 0 if texture.origin else memory,
            "memory": bytes_text(memory) if memory and not texture.origin else "",
            "parameters": [
                (
                    enum_name(pname),
                    value_text(pname, texture[pname]),
                    self._where(texture, texture.set_at.get(pname, NEVER)),
                )
                for pname in shown
            ],
        }

    def _image(self, texture: Texture, context: Context, face: int, level: int) -> Json:
        image = texture.images[face, level]
        size = (
            f"buffer {texture.buffer}" if texture.target == GL.TEXTURE_BUFFER else texture.shape.size_text(image.size)
        )
        found: Json = {
            "face": face,
            "level": level,
            "size": size + f", {image.samples} samples" * (image.samples > 1),
            "format": enum_name(image.internal_format),
            "samples": max(image.samples, 1),
            "defined": self._where(texture, image.defined_at),
            "sheet": None,
        }
        if min(image.size) > 0:
            texels = self._soft.read(texture, face, level)
            found["sheet"] = self._album.add(texels, image.format, level_weight(level))
            least, best = texels.origin_range()
            if least < FIRST_SHOWN and best >= FIRST_STABLE:
                self.wanting[identity(texture, context), face, level] = found
        return found
