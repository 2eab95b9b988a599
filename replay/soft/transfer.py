"""Pixels in the caller's memory, turned into texels (OpenGL 4.6 §8.4.4)."""

import math
from collections.abc import Callable
from typing import Any, Final

import numpy as np
from numpy.lib.stride_tricks import as_strided

from gltrace.model.operations import ClearValue, Pixels
from gltrace.spec.enums import GL
from gltrace.spec.formats import FORMATS, Format
from gltrace.spec.pixels import PIXEL_FORMATS, PIXEL_TYPES, Layout, PixelStore
from gltrace.spec.targets import Size
from gltrace.trace.records import Address, Blob
from replay.soft import cells, codec
from replay.soft.texels import FIRST_KNOWN, Array, Origin, Texels, everywhere, row_chunks

_MOST_PADDING = 4 << 20

PACKED_FLOATS: Final = {
    GL.UNSIGNED_INT_10F_11F_11F_REV: FORMATS[GL.R11F_G11F_B10F],
    GL.UNSIGNED_INT_5_9_9_9_REV: FORMATS[GL.RGB9_E5],
    GL.FLOAT_32_UNSIGNED_INT_24_8_REV: FORMATS[GL.DEPTH32F_STENCIL8],
}
# The pixel channels that may feed each stored one, in order of preference (§8.4.4.4 and table 8.11).
_FEEDS = {"R": "RL", "G": "GL", "B": "BL", "A": "A", "L": "RL", "I": "RL", "D": "D", "S": "S"}


def pixel_format(pixels: Pixels) -> Format:
    """The caller's pixels, described as an internal format would be."""
    channels, integer = PIXEL_FORMATS[pixels.format]
    element = PIXEL_TYPES[pixels.type]
    if pixels.type in PACKED_FLOATS:
        return PACKED_FLOATS[pixels.type]
    kinds = {"u": ("unorm", "uint"), "i": ("snorm", "int"), "f": ("float", "float")}[np.dtype(element.code).kind]
    return Format(channels, element.fields or (8 * element.bytes,) * len(channels), kinds[integer or channels == "S"])


class Memory(Address):
    """Takes the place of an offset into a buffer."""

    def __init__(self, read: Callable[[int], Texels], length: int) -> None:
        self.length = length
        self.read = read
        """Gives so many bytes from there, as one row."""


def is_recorded(data: object) -> bool:
    return isinstance(data, bytes | Blob | Memory)


def lacks_most_of(length: int, wanted: int) -> bool:
    """Such data counts as not recorded, so that a few bytes of trace cannot cost gigabytes."""
    return wanted > 4 * length + _MOST_PADDING


def _is_mostly_missing(data: Any, layout: Layout) -> bool:
    length: int = data.length if isinstance(data, Memory) else len(data)
    return lacks_most_of(length, max(layout.end, math.prod(layout.size) * layout.pixel))


def obstacle(pixels: Pixels, size: Size) -> Origin | None:
    """Why the pixels cannot be read, if they cannot."""
    if pixels.buffer or not is_recorded(pixels.data):
        return Origin.NOT_RECORDED
    layout = pixels.layout(size)
    if layout is None:
        return Origin.UNSUPPORTED
    if _is_mostly_missing(pixels.data, layout):
        return Origin.NOT_RECORDED
    given = pixel_format(pixels)
    return (
        None if len(given.bits) == len(given.channels) == len(PIXEL_FORMATS[pixels.format][0]) else Origin.UNSUPPORTED
    )


def recorded_bytes(data: bytes | Blob, length: int) -> Texels:
    """As one row. What lies past the caller's array is unknown."""
    given = bytes(data)[:length]
    origins = everywhere((1, 1, length), Origin.EXACT)
    if len(given) < length:
        origins = origins.copy()
        origins[..., len(given) :] = Origin.NOT_RECORDED
    return Texels(np.frombuffer(given.ljust(length, b"\0"), np.uint8).reshape(1, 1, length, 1), origins)


def gather(data: object, layout: Layout) -> Texels:
    """The bytes of each pixel or block, by image, row and column."""
    assert isinstance(data, bytes | Blob | Memory)
    if _is_mostly_missing(data, layout):
        return Texels.unknown(layout.size[::-1], Origin.NOT_RECORDED)
    memory = data.read(layout.end) if isinstance(data, Memory) else recorded_bytes(data, layout.end)

    def strided(row: Array) -> Array:
        shape, strides = (*layout.size[::-1], layout.pixel), (layout.image, layout.row, layout.pixel, 1)
        return as_strided(np.ascontiguousarray(row).ravel()[layout.start :], shape, strides)

    least, best = memory.origin_range()
    origins = everywhere(layout.size[::-1], least) if least == best else strided(memory.origins).min(axis=3)
    return Texels(strided(memory.values), origins)


def elements(pixels: Pixels, size: Size) -> Texels:
    """Each pixel's elements as they lie in memory, by image, row and column. There must be no `obstacle`."""
    layout, element = pixels.layout(size), PIXEL_TYPES[pixels.type]
    assert layout is not None
    values, origins = gather(pixels.data, layout)
    if pixels.store.swap_bytes:
        values = np.ascontiguousarray(values).view(f"u{min(element.bytes, 4)}").byteswap().view(np.uint8)
    return Texels(values.view(element.code), origins)


def numbers(raw: Array, pixels: Pixels) -> Array:
    """The numbers that elements stand for, one for each channel of `pixel_format`."""
    given, element = pixel_format(pixels), PIXEL_TYPES[pixels.type]
    if not element.fields:
        return codec.decode(raw, given)
    if pixels.type == GL.FLOAT_32_UNSIGNED_INT_24_8_REV:
        words = np.ascontiguousarray(raw).view(np.uint32)
        return np.stack([codec.decode(words[..., 0].view(np.float32), given), words[..., 1] & 0xFF], axis=-1)
    return codec.unpack_fields(raw, element, given)


def unpack_cells(pixels: Pixels, size: Size, format_: Format) -> Texels:
    """The cells that an upload stores. There must be no `obstacle`."""
    if cells.PACKED_TYPES.get(format_) == pixels.type and pixel_format(pixels).channels == format_.channels:
        return elements(pixels, size)
    return cells.from_texels(unpack(pixels, size, format_), format_)


def clear_cell(value: ClearValue, format_: Format) -> Texels | Origin:
    if value.data is None:
        dtype, count = cells.cell(format_)
        return Texels(np.zeros((1, 1, 1, count), dtype), everywhere((1, 1, 1), Origin.EXACT))
    pixels = Pixels(value.format, value.type, value.data, PixelStore(), 2, 0)
    found = obstacle(pixels, (1, 1, 1))
    return unpack_cells(pixels, (1, 1, 1), format_) if found is None else found


def unpack(pixels: Pixels, size: Size, format_: Format) -> Texels:
    given, (raw, origins) = pixel_format(pixels), elements(pixels, size)
    feeds = channel_feeds(given.channels, format_.channels, _FEEDS)
    if "X" in given.channels or (not format_.colour and -1 in feeds):
        return Texels.unknown(size[::-1], Origin.DRIVER_CONVERTED)
    defaults = channel_defaults(format_)
    same_numbers = given.kind == format_.kind and {*given.bits} == {*format_.bits, *codec.promised_bits(format_)}
    exact = format_.integer or (same_numbers and codec.is_bytewise(format_))
    if exact and same_numbers and raw.dtype == codec.storage_dtype(format_) and not PIXEL_TYPES[pixels.type].fields:
        return Texels(pick(raw, feeds, codec.encode(defaults, format_)), origins)
    values = np.empty((*origins.shape, len(feeds)), codec.storage_dtype(format_))
    origins = origins.copy()
    keeps_its_bits = codec.is_bytewise(format_) and format_.sized and format_.bits == codec.promised_bits(format_)
    for box in row_chunks(origins.shape):
        picked = pick(numbers(raw[box], pixels), feeds, defaults)
        values[box] = codec.encode(picked, format_)
        if not exact:
            # A number that the format holds is not rounded, unless it is so small that it may be flushed.
            fits = (codec.decode(values[box], format_) == picked) & ((picked == 0) | (np.abs(picked) >= 2.0**-14))
            rounded = ~(fits.all(axis=-1) & keeps_its_bits & (given.kind == "float"))
            origins[box][rounded & (origins[box] == Origin.EXACT)] = Origin.ROUNDED
        if given.kind == "float" or format_.kind == "float" or format_.stencil:
            origins[box][left_to_driver(picked, format_) & (origins[box] >= FIRST_KNOWN)] = Origin.DRIVER_CONVERTED
    return Texels(values, origins)


def channel_feeds(source: str, destination: str, choices: dict[str, str]) -> list[int]:
    """For each destination channel, the index of the source channel that feeds it, or -1."""
    return [next((source.index(c) for c in choices[channel] if c in source), -1) for channel in destination]


def channel_defaults(format_: Format) -> Array:
    return np.array([float(channel == "A") for channel in format_.channels])


def pick(pixels: Array, feeds: list[int], defaults: Array) -> Array:
    if feeds == list(range(pixels.shape[-1])):
        return pixels
    picked = np.empty((*pixels.shape[:-1], len(feeds)), pixels.dtype)
    for channel, feed in enumerate(feeds):
        picked[..., channel] = pixels[..., feed] if feed >= 0 else defaults[channel]
    return picked


def left_to_driver(picked: Array, format_: Format) -> Array:
    """NaN, what overflows a small float, and stencil indices that are masked where other numbers are clamped."""
    doubtful = ~np.isfinite(picked)
    if format_.kind == "float" and format_.bits[0] <= 16:
        doubtful |= np.abs(picked) > np.finfo(np.float16).max
    if format_.stencil:
        doubtful[..., -1] |= (picked[..., -1] < 0) | (picked[..., -1] >= 1 << format_.bits[-1])
    return np.asarray(doubtful.any(axis=-1))
