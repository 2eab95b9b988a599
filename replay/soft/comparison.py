"""Which of a driver's texels lie further from ours than the specification allows."""

from collections.abc import Iterator

import numpy as np

from gltrace.spec.formats import Format
from replay.soft import codec
from replay.soft.texels import Array, Origin, Texels, row_chunks


def apart(expected: Array, actual: Array, allowance: Array | float) -> Array:
    """For each pixel, whether some channel is further off than allowed. NaN equals NaN."""
    with np.errstate(invalid="ignore"):
        near = (np.abs(actual - expected) <= allowance) | (actual == expected) | (np.isnan(expected) & np.isnan(actual))
    return np.asarray(~near.all(axis=-1))


def storage_allowance(numbers: Array, origins: Array, format_: Format) -> Array:
    """Exact texels get nothing but the error of being handed over as float32."""
    handover = 0.0 if format_.kind in ("int", "uint") else np.abs(numbers) * 2.0**-22 + np.finfo(np.float32).tiny
    rounded = (origins != Origin.EXACT)[..., None]
    with np.errstate(invalid="ignore"):
        allowance = np.where(rounded, codec.rounding_allowance(numbers, format_), 0.0) + handover
    return np.asarray(np.where(np.isfinite(numbers), allowance, 0.0))


def wrong_texels(expected: Texels, actual: Array, format_: Format) -> Array:
    """A mask of the known texels that the driver holds wrongly."""
    wrong = np.zeros(expected.origins.shape, bool)
    for box in row_chunks(wrong.shape):
        part = expected.part(box)
        if part.values.dtype != actual.dtype or not np.array_equal(part.values, actual[box]):
            numbers = codec.decode(part.values, format_)
            allowance = storage_allowance(numbers, part.origins, format_)
            wrong[box] = part.known & apart(numbers, codec.decode(actual[box], format_), allowance)
    return wrong


def mipmap_ranges(base: Array, usable: Array, spatial_axes: int) -> Iterator[tuple[Array, Array, Array]]:
    """For each level after `base`: the least and greatest source value around each texel, and where those are known.

    The filter is the driver's choice (OpenGL 4.6 §8.14.4), so this is all that a generated texel can be held to.
    """
    least = greatest = base
    while True:
        for axis in range(3 - spatial_axes, 3):
            least, greatest = _halve(least, axis, np.minimum), _halve(greatest, axis, np.maximum)
            usable = _halve(usable, axis, np.minimum)
        yield least, greatest, usable


def _halve(values: Array, axis: int, combine: np.ufunc) -> Array:
    """Combines the texels that each smaller one overlaps, and one more on either side."""
    size = values.shape[axis]
    half = max(size // 2, 1)
    first = np.arange(half) * size // half - 1
    result: Array = values.take(first, axis, mode="clip")
    for tap in range(1, 4 + size % 2):
        combine(result, values.take(first + tap, axis, mode="clip"), out=result)
    return result


def outside_range(actual: Array, least: Array, greatest: Array, format_: Format, roundings: int) -> Array:
    """A mask of the generated texels that lie outside their range. Each level on the way may round once."""
    outside = np.zeros(actual.shape[:3], bool)
    for box in row_chunks(outside.shape):
        if actual.dtype == least.dtype and ((least[box] <= actual[box]) & (actual[box] <= greatest[box])).all():
            continue
        numbers, low, high = (codec.decode(values[box], format_) for values in (actual, least, greatest))
        finite = np.isfinite(low).all(axis=-1) & np.isfinite(high).all(axis=-1)
        with np.errstate(invalid="ignore"):
            allowance = roundings * codec.rounding_allowance(np.maximum(np.abs(low), np.abs(high)), format_)
        # Stencil indices are not filtered, and what a generated level holds of them is not specified.
        channels = slice(1) if format_.depth else slice(None)
        nearest = np.clip(numbers, low, high)[..., channels]
        outside[box] = finite & apart(nearest, numbers[..., channels], allowance[..., channels])
    return outside
