"""How each internal format stores numbers (OpenGL 4.6 §2.3.4, §2.3.5 and §8.5.1)."""

from functools import cache
from typing import Any, Final, NamedTuple

import numpy as np

from gltrace.spec.formats import Format
from gltrace.spec.pixels import PixelType
from replay.soft.texels import Array


class FloatLayout(NamedTuple):
    mantissa_bits: int
    least_exponent: int
    largest: float
    signed: bool = False
    shared_exponent: bool = False


FLOAT_LAYOUTS: Final = {
    32: FloatLayout(23, -126, np.inf, signed=True),
    16: FloatLayout(10, -14, np.inf, signed=True),
    11: FloatLayout(6, -14, 65024.0),
    10: FloatLayout(5, -14, 64512.0),
    9: FloatLayout(8, -16, 65408.0, shared_exponent=True),
}
_DTYPE_LETTERS = {"unorm": "u", "uint": "u", "snorm": "i", "int": "i", "float": "f"}
_DEPTH_BITS_THAT_FLOAT32_CARRIES = 22
# Hardware interpolates S3TC colours to within 3%. The libraries give the other two in eight bits.
_DECODING_STEPS = {"S3TC": 9, "RGTC1": 2, "RGTC2": 2, "EAC": 1}


def is_bytewise(format_: Format) -> bool:
    """Whether its array holds the very bytes that a view or a raw copy sees."""
    return format_.colour and set(format_.bits) in ({8}, {16}, {32})


@cache
def storage_dtype(format_: Format) -> np.dtype[Any]:
    if is_bytewise(format_):
        return np.dtype(f"{_DTYPE_LETTERS[format_.kind]}{format_.bits[0] // 8}")
    return np.dtype(np.uint32 if format_.kind == "uint" else np.float32)


def promised_bits(format_: Format) -> tuple[int, ...]:
    """A driver may keep fewer bits than an unsized depth format or a wide legacy format suggests."""
    if format_.kind == "float" or format_.integer:
        return format_.bits
    depth_bits = _DEPTH_BITS_THAT_FLOAT32_CARRIES if format_.sized else 16
    most = depth_bits if format_.depth else 8 if format_.legacy else 16
    return tuple(min(bits, most) for bits in format_.bits)


def largest_code(bits: Any, *, signed: bool) -> Array:
    return np.asarray(2.0 ** (np.asarray(bits) - signed) - 1)


def normalise(codes: Array, bits: Any, *, signed: bool) -> Array:
    return np.asarray(np.maximum(codes / largest_code(bits, signed=signed), -1.0))


def decode(values: Array, format_: Format, dtype: type = np.float64) -> Array:
    """The numbers that stored values stand for. sRGB stays encoded."""
    with np.errstate(invalid="ignore"):
        numbers: Array = values.astype(dtype)
    if values.dtype.kind != "f" and format_.kind in ("unorm", "snorm"):
        numbers /= np.iinfo(values.dtype).max
        return np.maximum(numbers, -1) if format_.kind == "snorm" else numbers
    return numbers


def number_range(format_: Format) -> tuple[Array, Array]:
    """The least and the greatest number of each channel."""
    ranges = [_channel_range(channel, bits, format_.kind) for channel, bits in zip(format_.channels, format_.bits)]
    least, greatest = np.array(ranges, np.float64).T
    return least, greatest


def _channel_range(channel: str, bits: int, kind: str) -> tuple[float, float]:
    if channel == "S" or kind == "uint":
        return 0, 2**bits - 1
    if channel == "D" or kind == "unorm":
        return 0, 1
    if kind == "float":
        layout = FLOAT_LAYOUTS[bits]
        return -layout.largest * layout.signed, layout.largest
    return (-1, 1) if kind == "snorm" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def spacing(numbers: Array, format_: Format, bits: tuple[int, ...]) -> Array:
    """How far apart the values of each channel lie around these numbers. 0 for integers, which never round."""
    counted = np.array([channel == "S" or format_.integer for channel in format_.channels])
    if format_.kind != "float":
        return np.where(counted, 0.0, 1 / largest_code(bits, signed=format_.kind == "snorm"))
    layouts = [FLOAT_LAYOUTS.get(width, FLOAT_LAYOUTS[32]) for width in bits]
    magnitudes = np.abs(numbers).max(axis=-1, keepdims=True) if layouts[0].shared_exponent else np.abs(numbers)
    smallest_normal = [2.0**layout.least_exponent for layout in layouts]
    exponents = np.frexp(np.maximum(magnitudes, smallest_normal))[1] - 1
    return np.where(counted, 0.0, 2.0 ** (exponents - [layout.mantissa_bits for layout in layouts]))


def decoding_allowance(format_: Format) -> float:
    """How far two decoders of a compressed format may lie apart."""
    family = "S3TC" if format_.generic else format_.family.partition(" ")[0] if format_.block else ""
    return _DECODING_STEPS.get(family, 0) / (127 if format_.kind == "snorm" else 255)


def rounding_allowance(numbers: Array, format_: Format) -> Array:
    """How far a driver's rounding of a number may lie from ours."""
    step = np.maximum(spacing(numbers, format_, promised_bits(format_)), decoding_allowance(format_))
    if format_.kind != "float":
        return np.asarray(step * (1 + 2.0**-6))  # Steps are measured on values that passed through float32.
    # Denormal floats may be flushed to zero (OpenGL 4.6 §2.3.4).
    smallest_normal = 2.0 ** FLOAT_LAYOUTS[format_.bits[0]].least_exponent
    return np.where(np.abs(numbers) < smallest_normal, smallest_normal, step)


def encode(numbers: Array, format_: Format) -> Array:
    """Clamps numbers to the format's range, and rounds them to its nearest values."""
    dtype = storage_dtype(format_)
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        if numbers.dtype == np.float32 and dtype == np.uint8 and format_.kind == "unorm":  # Mipmaps, as a rule.
            return np.asarray(np.rint(np.clip(numbers, 0, 1) * 255).astype(dtype))
        numbers = np.clip(numbers, *number_range(format_))
        step = spacing(numbers, format_, format_.bits) if format_.kind != "float" or not is_bytewise(format_) else None
        if step is not None:
            steps = np.rint(numbers / np.where(step, step, 1))
            numbers = steps * np.where(step, step, 1) if dtype.kind == "f" else steps
        return numbers.astype(dtype)


def portable(values: Array, format_: Format) -> Array:
    """As pictures are saved: bytes for 8-bit normalised formats, 32-bit integers for integer ones, else float32."""
    if format_.kind in ("int", "uint"):
        return values.astype(np.int32 if format_.kind == "int" else np.uint32, copy=False)
    if values.dtype == np.uint8 or values.dtype == np.float32:
        return values
    return decode(values, format_).astype(np.float32)


def unpack_fields(words: Array, element: PixelType, format_: Format) -> Array:
    """The numbers in the words of a packed type, whose fields are the channels of `format_`."""
    bits = np.array(element.fields)
    shifts = np.cumsum(bits) - bits if element.reversed else 8 * element.bytes - np.cumsum(bits)
    codes = words.astype(np.int64) >> shifts & (1 << bits) - 1
    if format_.kind != "float":
        counted = [channel == "S" or format_.integer for channel in format_.channels]
        return np.where(counted, codes, normalise(codes, bits, signed=False))
    if FLOAT_LAYOUTS[format_.bits[0]].shared_exponent:
        return np.asarray(codes * 2.0 ** ((words >> 27) - 24.0))
    # These are half floats without the sign and the lowest bits.
    return decode((codes << 15 - bits).astype(np.uint16).view(np.float16), format_)


def srgb_to_linear(encoded: Array) -> Array:
    """OpenGL 4.6 §8.24."""
    return np.where(encoded <= 0.04045, encoded / 12.92, ((np.maximum(encoded, 0) + 0.055) / 1.055) ** 2.4)


def from_srgb(numbers: Array, format_: Format) -> Array:
    return np.where([channel == "A" for channel in format_.channels], numbers, srgb_to_linear(numbers))


def to_srgb(linear: Array, format_: Format) -> Array:
    encoded = np.where(linear <= 0.0031308, linear * 12.92, 1.055 * np.maximum(linear, 0) ** (1 / 2.4) - 0.055)
    return np.where([channel == "A" for channel in format_.channels], linear, encoded)
