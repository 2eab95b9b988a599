"""Mipmap generation, with the box filter that OpenGL 4.6 §8.14.4 recommends."""

import numpy as np

from gltrace.spec.formats import Format
from replay.soft import cells, codec
from replay.soft.storage import Box, Store
from replay.soft.texels import FIRST_SHOWN, Array, Origin, Texels

_MOST_TEXELS_AT_ONCE = 1 << 17


class Chain:
    """The levels that follow from a base level, each made when it is first asked for."""

    def __init__(self, store: Store, box: Box, format_: Format, spatial_axes: int) -> None:
        self._store = store
        self._box = box
        self._format = format_
        self._spatial_axes = spatial_axes
        self._levels: list[Texels] = []

    def _base(self) -> Texels:
        return cells.to_texels(self._store.read(self._box, self._format), self._format)

    def cells(self, step: int) -> Texels:
        while len(self._levels) < step:
            source = self._levels[-1] if self._levels else self._base()
            self._levels.append(reduce(source, self._format, self._spatial_axes))
        return cells.from_texels(self._levels[step - 1], self._format)


def reduce(source: Texels, format_: Format, spatial_axes: int) -> Texels:
    """The next level."""
    axes, (least, _) = range(3 - spatial_axes, 3), source.origin_range()
    slices, rows, columns = (max(n // 2, 1) if axis in axes else n for axis, n in enumerate(source.origins.shape))
    if not source.has_values or format_.block or format_.integer:
        return Texels.unknown((slices, rows, columns), Origin.REDUCED)
    if source.origins.size > _MOST_TEXELS_AT_ONCE and (bands := _bands(source, axes)):
        reduced = [reduce(band, format_, spatial_axes) for band in bands[1]]
        blank = np.zeros(source.values.shape[3], codec.storage_dtype(format_))
        values = [p.values if p.has_values else np.broadcast_to(blank, (*p.origins.shape, len(blank))) for p in reduced]
        return Texels(np.concatenate(values, bands[0]), np.concatenate([each.origins for each in reduced], bands[0]))
    numbers = codec.decode(source.values, format_, np.float32)
    numbers = codec.from_srgb(numbers, format_) if format_.srgb else numbers
    missing = None if least >= FIRST_SHOWN else (~source.shown).astype(np.float32)
    with np.errstate(invalid="ignore", over="ignore"):
        for axis in axes:
            numbers, missing = _halve(numbers, axis), None if missing is None else _halve(missing, axis)
    origins = np.full((slices, rows, columns), Origin.GENERATED, np.uint8)
    if missing is not None:
        origins[missing > 0] = Origin.REDUCED
    return Texels(codec.encode(codec.to_srgb(numbers, format_) if format_.srgb else numbers, format_), origins)


def _bands(source: Texels, halved: range) -> tuple[int, list[Texels]] | None:
    """An axis, and parts along it that can be reduced one by one."""
    for axis, length in enumerate(source.origins.shape[:2]):
        if length > 2 and (axis not in halved or length % 2 == 0):
            step = 2 * max(length * _MOST_TEXELS_AT_ONCE // source.origins.size // 2, 1)
            return axis, [source.part((*[slice(None)] * axis, slice(at, at + step))) for at in range(0, length, step)]
    return None


def _halve(values: Array, axis: int) -> Array:
    """Each new texel is the mean over the area that it covers, which for an odd size is parts of three."""
    size, along = values.shape[axis], np.moveaxis(values, axis, 0)
    if size == 1:
        return values
    if size % 2 == 0:
        return np.asarray(np.moveaxis(along[::2] / 2 + along[1::2] / 2, 0, axis))
    half = size // 2
    index = np.arange(half, dtype=np.float32).reshape(-1, *[1] * (values.ndim - 1))
    mean = along[:-1:2] * ((half - index) / size) + along[1::2] * (half / size) + along[2::2] * ((index + 1) / size)
    return np.asarray(np.moveaxis(mean, 0, axis))
