"""Pictures that explain a finding, taken just before its first call."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gltrace.model import operations as op
from gltrace.model.completeness import base_fault, mipmap_fault
from gltrace.model.context import Context
from gltrace.model.sampling import uses
from gltrace.model.textures import Image, Texture
from gltrace.rules.findings import Finding
from gltrace.rules.words import route
from gltrace.spec.enums import GL, enum_name
from gltrace.spec.targets import FACE_NAMES, TARGETS, Size
from replay.page.sheets import Album
from replay.page.touches import touches
from replay.soft.textures import SoftTextures

FIGURE_WEIGHT = 8.0
_LARGEST_TILE, _SMALLEST_TILE, _LEVEL_SHRINK = 132, 40, 0.78
_MOST_TEXTURES = 2
_OF_MIP_CHAINS = ("missing-mip-level", "mismatched-mip-level", "stale-mipmaps")
_OF_OTHER_CONTEXTS = ("texture-from-other-context", "not-a-texture")
"""Their messages may name a texture that is not this context's texture of that name."""


class Tile(NamedTuple):
    title: str
    detail: str
    extent: tuple[int, int]
    """The width and the height of the image, or of the one that should be there."""
    sheet: int | None = None
    fault: str = ""
    side: int = _LARGEST_TILE
    """The longer one on the page, in CSS pixels."""


class Figure(NamedTuple):
    caption: str
    tiles: list[Tile]


def subjects(finding: Finding, operation: op.Operation, context: Context) -> list[Texture]:
    """The textures that a finding is about: those that its call works on, and those that its message names."""
    if isinstance(operation, op.Draw):
        found = [use.texture for use in uses(context) if route(use) == finding.via]
    else:
        found = [texture for texture, _ in touches(operation, context)]
    if finding.name not in _OF_OTHER_CONTEXTS:
        without_labels = re.sub(r'".*"', "", finding.headline) + " " + re.sub(r'".*"', "", finding.why)
        for name in map(int, re.findall(r"\btexture (\d{1,10})\b", without_labels)):
            found += filter(None, [context.textures.get(name) or context.share.deleted_textures.get(name)])
    if finding.name == "deleted-texture-sampled":
        found = [texture.predecessor or texture for texture in found]
    return [texture for texture in dict.fromkeys(found) if texture.name or texture.images][:_MOST_TEXTURES]


class TextureFigures:
    def __init__(self, soft: SoftTextures, album: Album) -> None:
        self._soft, self._album = soft, album

    def figure(self, finding: Finding, texture: Texture) -> Figure | None:
        if texture.target not in TARGETS or not texture.images or not texture.known:
            return None
        base, when = texture.level_range()[0], f"{texture}, just before call {finding.call}"
        if texture.shape.layered or texture.shape.spatial_axes == 3:
            when += " (the first layer)" if texture.shape.layered else " (the middle slice)"
        if finding.name in _OF_MIP_CHAINS and not base_fault(texture):
            return Figure(f"The levels of {when}", list(self._chain(texture, finding.name == "stale-mipmaps")))
        if texture.shape.faces > 1 and texture.level_images(base):
            return Figure(f"The faces of {when}", list(self._faces(texture, base)))
        face, level = (0, base) if (0, base) in texture.images else min(texture.images)
        return Figure(when[0].upper() + when[1:], [self._tile(texture, face, level, f"level {level}")])

    def _chain(self, texture: Texture, is_stale: bool) -> Iterator[Tile]:
        (base, last), fault = texture.level_range(), mipmap_fault(texture)
        face = (texture.stale_face() or 0) if is_stale else getattr(fault, "face", 0)
        reference = texture.images[0, base]
        for step, level in enumerate(range(base, last + 1)):
            title = f"level {level}" + f", {FACE_NAMES[face]}" * (texture.shape.faces > 1)
            tile = self._judged(texture, face, level, title, reference, texture.shape.mip_size(reference.size, step))
            if is_stale and not tile.fault:
                written, changed = (texture.images[face, each].contents.written_at[0] for each in (level, base))
                tile = tile._replace(fault="stale" * (written < changed))
            yield tile._replace(side=max(round(_LARGEST_TILE * _LEVEL_SHRINK**step), _SMALLEST_TILE))

    def _faces(self, texture: Texture, level: int) -> Iterator[Tile]:
        images = texture.level_images(level)
        kinds = [(image.size, image.format and image.format.effective) for image in images]
        reference = images[kinds.index(max(kinds, key=kinds.count))]
        widest = max(1, *(image.size[0] for image in images))
        for face, name in enumerate(FACE_NAMES):
            tile = self._judged(texture, face, level, name, reference, reference.size)
            yield tile._replace(side=max(round(0.8 * _LARGEST_TILE * tile.extent[0] / widest), _SMALLEST_TILE))

    def _judged(self, texture: Texture, face: int, level: int, title: str, reference: Image, size: Size) -> Tile:
        image, needed = texture.images.get((face, level)), texture.shape.size_text(size)
        if image is None:
            return Tile(title, needed, _extent(texture, size), fault="missing")
        tile = self._tile(texture, face, level, title)
        if image.size != size:
            return tile._replace(fault=f"should be {needed}")
        if image.format and reference.format and image.format.effective != reference.format.effective:
            formats = (enum_name(each.internal_format) for each in (image, reference))
            return tile._replace(fault="is {}, not {}".format(*formats))
        return tile

    def _tile(self, texture: Texture, face: int, level: int, title: str) -> Tile:
        image = texture.images[face, level]
        detail = "" if texture.target == GL.TEXTURE_BUFFER else texture.shape.size_text(image.size)
        if min(image.size) <= 0:
            return Tile(title, detail, (1, 1), fault="has no texels")
        texels = self._soft.read(texture, face, level)
        slices, rows, columns = texels.origins.shape
        shown = slices // 2 if texture.shape.spatial_axes == 3 else 0
        sheet = self._album.add(texels.part(slice(shown, shown + 1)), image.format, FIGURE_WEIGHT)
        return Tile(title, detail, (columns, rows), sheet)


def _extent(texture: Texture, size: Size) -> tuple[int, int]:
    return max(size[0], 1), max(size[1], 1) if texture.shape.spatial_axes > 1 else 1
