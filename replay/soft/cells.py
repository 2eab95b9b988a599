"""Texels as they lie in memory, which is what views and raw copies see.

A cell is a compressed block's bytes, a packed format's word, or else a texel's values.
"""

from typing import Any, Final

import numpy as np

from gltrace.spec.enums import GL
from gltrace.spec.formats import FORMATS, Format
from gltrace.spec.pixels import PIXEL_TYPES
from replay.soft import blocks, codec
from replay.soft.texels import FIRST_SHOWN, Array, Origin, Texels

PACKED_TYPES: Final = {
    FORMATS[GL.RGB10_A2]: GL.UNSIGNED_INT_2_10_10_10_REV,
    FORMATS[GL.RGB10_A2UI]: GL.UNSIGNED_INT_2_10_10_10_REV,
    FORMATS[GL.R11F_G11F_B10F]: GL.UNSIGNED_INT_10F_11F_11F_REV,
    FORMATS[GL.RGB9_E5]: GL.UNSIGNED_INT_5_9_9_9_REV,
}
"""The packed formats that can be viewed, and the pixel type that has their bits (OpenGL 4.6 table 8.27)."""


def cell(format_: Format) -> tuple[np.dtype[Any], int]:
    """The type and the number of its elements."""
    if format_.block:
        return np.dtype(np.uint8), format_.block.bytes
    if format_ in PACKED_TYPES:
        return np.dtype(np.uint32), 1
    return codec.storage_dtype(format_), len(format_.channels)


def extent(format_: Format | None) -> tuple[int, int, int]:
    """The slices, rows and columns of texels in one cell."""
    return (1, format_.block.height, format_.block.width) if format_ and format_.block else (1, 1, 1)


def from_texels(texels: Texels, format_: Format) -> Texels:
    """For a format that is not compressed."""
    if format_ not in PACKED_TYPES or not texels.has_values:
        return texels
    return texels._replace(values=_words(np.nan_to_num(texels.values.astype(np.float64)), format_))


def _words(numbers: Array, format_: Format) -> Array:
    bits, exponent = np.array(format_.bits), np.zeros(1, np.uint32)
    if format_.kind != "float":
        codes = np.rint(numbers * (1 if format_.integer else codec.largest_code(bits, signed=False)))
    elif PACKED_TYPES[format_] == GL.UNSIGNED_INT_5_9_9_9_REV:
        step = codec.spacing(numbers, format_, format_.bits)[..., :1]
        codes, exponent = np.rint(numbers / step), (np.log2(step) + 24).astype(np.uint32)
    else:
        codes = (numbers.astype(np.float16).view(np.uint16) & 0x7FFF) >> 15 - bits
    words = (codes.astype(np.int64) << np.cumsum(bits) - bits).sum(axis=-1, keepdims=True)
    return np.asarray(words.astype(np.uint32) | exponent << 27)


def to_texels(cells: Texels, format_: Format) -> Texels:
    """Compressed cells give whole blocks."""
    _, height, width = extent(format_)
    slices, rows, columns = cells.origins.shape
    least, best = cells.origin_range()
    if not cells.has_values and least == best:
        return Texels.unknown((slices, rows * height, columns * width), least)
    if format_ in PACKED_TYPES and cells.has_values:
        numbers = codec.unpack_fields(cells.values, PIXEL_TYPES[PACKED_TYPES[format_]], format_)
        return cells._replace(values=numbers.astype(codec.storage_dtype(format_)))
    if not format_.block:
        return cells
    values = blocks.decode(cells.values, format_) if cells.has_values else None
    origins = np.minimum(cells.origins, np.uint8(Origin.COMPRESSED if values is None else Origin.ROUNDED))
    origins = origins.repeat(height, axis=1).repeat(width, axis=2)
    return Texels.without_values(origins) if values is None else Texels(values, origins)


def reinterpret(cells: Texels, written_as: Format, read_as: Format) -> Texels:
    """The same bytes in another format. Of a value that the driver may have rounded, the bytes are not known."""
    if not cells.has_values or _numbers(written_as) == _numbers(read_as):
        return cells
    (old, count), (new, new_count) = cell(written_as), cell(read_as)
    has_bytes = all(each.block or each in PACKED_TYPES or codec.is_bytewise(each) for each in (written_as, read_as))
    is_same_size = has_bytes and old.itemsize * count == new.itemsize * new_count
    keeps = (cells.origins < FIRST_SHOWN) | (is_same_size & (cells.origins == Origin.EXACT))
    origins = np.where(keeps, cells.origins, np.uint8(Origin.REINTERPRETED))
    if not is_same_size:
        return Texels.without_values(origins)
    return Texels(np.ascontiguousarray(cells.values).view(new), origins)


def _numbers(format_: Format) -> tuple[object, ...]:
    return format_.bits, format_.kind, format_.block
