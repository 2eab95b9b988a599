"""A linear filter within one level, for any number of dimensions."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from replay.soft.addressing import Places, wraps
from replay.soft.filtering import compare, read_texels
from replay.soft.sampled import SampledTexture
from replay.soft.texels import Array

_BEFORE, _AFTER = 1, 2
"""Texels of padding. A folded position reaches no further."""
_MOST_TABLE_TEXELS = 1 << 25
_TEXELS_AT_ONCE = 1 << 16
_BLENDS_AT_ONCE = 1 << 13
_WHOLE_IN_FLOAT32 = 1 << 24


class PaddedLevel:
    """Once it has had enough lookups to repay it, the level is decoded into a table, with its wraps and seams."""

    def __init__(self, texture: SampledTexture, level: int) -> None:
        self._texture = texture
        self._level = level
        self._size = texture.size(level)
        self._wraps = wraps(texture, linear=True)
        slices = 1 if len(self._size) == 3 else len(texture.levels[level].values)
        self._extent = (*(length + _BEFORE + _AFTER for length in self._size), slices)
        self._strides = [math.prod(self._extent[:axis]) for axis in range(len(self._extent) + 1)]
        self._channels = len(texture.read_channels)
        self._table: Array | None = None
        self._texels_read = 0

    def filter(self, places: Places) -> Array:
        """`places` has its positions in texels of this level."""
        within, fractions = None, []
        for length, wrap, stride, given in zip(self._size, self._wraps, self._strides, places.position.T):
            position = wrap.fold(given, length)
            position += _BEFORE - 0.5
            first = np.floor(position)
            fractions.append(np.subtract(position, first, out=position))
            steps = first if self._strides[-2] < _WHOLE_IN_FLOAT32 else first.astype(np.float64)
            within = steps if within is None else np.add(np.multiply(steps, stride, out=steps), within, out=steps)
        assert within is not None
        index = within.astype(np.intp)
        if places.slice is not None:
            index += places.slice * self._strides[-2]
        self._count_reads(len(index) << len(self._size))
        result = np.empty((len(index), self._channels), np.float32)
        for start in range(0, len(index), _BLENDS_AT_ONCE):
            span = slice(start, start + _BLENDS_AT_ONCE)
            reference = places.reference[span] if self._texture.compares and places.reference is not None else None
            weights = [widened(each[span], self._channels) for each in fractions]
            self._blend(partial(self._read, index[span], reference), weights, 0, result[span])
        return result

    def _blend(
        self, read: Callable[[int], Array], fractions: list[Array], offset: int, out: Array | None = None
    ) -> Array:
        if not fractions:
            return read(offset)
        *inner, fraction = fractions
        near, far = (self._blend(read, inner, offset + step) for step in (0, self._strides[len(inner)]))
        far -= near
        far *= fraction
        return np.asarray(np.add(far, near, out=far if out is None else out))

    def _count_reads(self, count: int) -> None:
        self._texels_read += count
        if self._table is None and self._strides[-1] <= min(self._texels_read, _MOST_TABLE_TEXELS):
            self._table = self._decode_all()

    def _read(self, index: Array, reference: Array | None, offset: int) -> Array:
        table = self._table
        texels = self._decode(index + offset) if table is None else table[offset:].take(index, axis=0, mode="clip")
        return texels if reference is None else compare(self._texture, reference, texels)

    def _decode_all(self) -> Array:
        table = np.empty((self._strides[-1], self._channels), np.float32)
        for start in range(0, len(table), _TEXELS_AT_ONCE):
            part = table[start : start + _TEXELS_AT_ONCE]
            part[:] = self._decode(np.arange(start, start + len(part)))
        return table

    def _decode(self, index: Array) -> Array:
        slices, *padded = np.unravel_index(np.clip(index, 0, self._strides[-1] - 1), self._extent[::-1])
        indices = [wrap.texel(i - _BEFORE, n) for i, n, wrap in zip(padded[::-1], self._size, self._wraps)]
        return read_texels(self._texture, self._level, indices, slices, np.float32)[0]


def widened(fractions: Array, channels: int) -> Array:
    """NumPy multiplies equal shapes many times faster than it broadcasts over a few channels."""
    wide = np.empty((len(fractions), channels), np.float32)
    for channel in range(channels):
        wide[:, channel] = fractions
    return wide
