"""From the model's sizes and regions, which are x, y and z, to boxes of slices, rows and columns."""

from collections.abc import Iterator
from typing import NamedTuple

from gltrace.model.operations import Region
from gltrace.model.textures import Image, Texture
from gltrace.spec.enums import GL
from gltrace.spec.formats import Format
from gltrace.spec.targets import Size
from replay.soft.storage import Box
from replay.soft.texels import Shape


class Piece(NamedTuple):
    """The part of a region that lies in one image."""

    image: Image
    box: Box
    """In texels of the image's store."""
    slices: slice
    """Which of the region's slices these are."""


def slices_first(texture: Texture, size: Size) -> Shape:
    width, height, depth = size
    return (height, depth, width) if texture.target == GL.TEXTURE_1D_ARRAY else (depth, height, width)


def whole_box(texture: Texture, image: Image) -> Box:
    return Box((image.first_layer, 0, 0), slices_first(texture, image.size))


def store_shape(texture: Texture, image: Image) -> Shape:
    """In cells."""
    contents, axes = image.contents, texture.shape.spatial_axes
    width, height, depth = contents.size
    shape = (depth if axes == 3 else contents.layers, height if axes > 1 else 1, width)
    return Box((0, 0, 0), shape).in_cells(image.format).shape


def pieces(texture: Texture, region: Region) -> Iterator[Piece]:
    if min(region.size) <= 0:
        return
    (z, y, x), (slices, rows, columns) = slices_first(texture, region.offset), slices_first(texture, region.size)
    if texture.shape.faces > 1:
        spans = [(face, 0, slice(face - z, face - z + 1)) for face in range(6) if z <= face < z + slices]
    else:
        spans = [(0, z, slice(0, slices))]
    for face, first, span in spans:
        if image := texture.images.get((face, region.level)):
            yield Piece(image, Box((image.first_layer + first, y, x), (span.stop - span.start, rows, columns)), span)


def is_inside(texture: Texture, region: Region) -> bool:
    """Whether it has texels, and each lies in an image."""
    slices = 0
    for image, box, _ in pieces(texture, region):
        spans = zip(box.slices, whole_box(texture, image).slices)
        slices += box.shape[0] * all(whole.start <= part.start and part.stop <= whole.stop for part, whole in spans)
    return 0 < slices == slices_first(texture, region.size)[0]


def region_format(texture: Texture, region: Region) -> Format | None:
    formats = {piece.image.format for piece in pieces(texture, region)}
    return formats.pop() if len(formats) == 1 else None
