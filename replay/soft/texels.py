"""Texels, each with its origin: whether the trace gives its value, and if not, why."""

from enum import IntEnum
from typing import Any, Final, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, int, int]
"""Slices, rows and columns. A slice is a layer, a cube face or a 3D texture's depth, so a 1D array has one row."""


class Origin(IntEnum):
    """Ordered from the least known to the best known."""

    UNDEFINED = 0
    UNSUPPORTED = 1
    NOT_RECORDED = 2
    COMPRESSED = 3
    DRIVER_FORMAT = 4
    DOWNLOADED = 5
    DRIVER_CONVERTED = 6
    REINTERPRETED = 7
    DRAWN = 8
    REDUCED = 9
    SNAPSHOT = 10
    """What draws wrote on the recording driver."""
    GENERATED = 11
    """By our own filter, where the driver may use another."""
    ROUNDED = 12
    """Known to within one step of the format: a driver may round either way (OpenGL 4.6 §2.3.5.2)."""
    EXACT = 13


FIRST_STABLE: Final = Origin.COMPRESSED
"""From here on a texel has one definite value on the GPU, which may stand in for it."""
FIRST_SHOWN: Final = Origin.SNAPSHOT
"""From here on we have a value, which is good to look at and to sample."""
FIRST_KNOWN: Final = Origin.ROUNDED
"""From here on every driver must have our value."""

REASONS: Final = {
    Origin.UNDEFINED: "the texels were never written, or were invalidated",
    Origin.UNSUPPORTED: "the software back end does not store this kind of image, or one past 2 GiB",
    Origin.NOT_RECORDED: "the data is not in the trace",
    Origin.COMPRESSED: "the driver compressed the texels, or their format has no decoder here",
    Origin.DRIVER_FORMAT: "the driver chooses the precision of this unsized format",
    Origin.DOWNLOADED: "the data came from a buffer that a download filled",
    Origin.DRIVER_CONVERTED: "the conversion is the driver's, because of pixel-transfer state or unusual data",
    Origin.REINTERPRETED: "the bytes were written in another format, in a way that the driver chooses",
    Origin.DRAWN: "draws wrote the texels",
    Origin.REDUCED: "the driver generated the level, from texels that the trace does not give",
    Origin.SNAPSHOT: "draws wrote the texels",
    Origin.GENERATED: "the driver generated the level, with a filter of its choice",
}


class Texels(NamedTuple):
    values: Array
    """Slices, rows, columns and the format's channels. A value means nothing before FIRST_SHOWN."""
    origins: Array

    @classmethod
    def unknown(cls, shape: Shape, origin: Origin) -> Self:
        """Takes no memory, whatever the shape."""
        return cls.without_values(everywhere(shape, origin))

    @classmethod
    def without_values(cls, origins: Array) -> Self:
        return cls(np.broadcast_to(np.uint8(0), (*origins.shape, 1)), origins)

    @staticmethod
    def joined(parts: "list[Texels]") -> "Texels | None":
        """Slice after slice. None if they differ in size or format."""
        if len(parts) == 1:
            return parts[0]
        kinds = {(part.values.dtype, part.values.shape[3]) for part in parts if part.has_values}
        if len(kinds) > 1 or len({part.origins.shape[1:] for part in parts}) > 1:
            return None
        if not kinds:
            slices, (_, rows, columns) = sum(len(part.origins) for part in parts), parts[0].origins.shape
            ranges = {part.origin_range() for part in parts}
            if min(ranges)[0] == max(best for _, best in ranges):
                return Texels.unknown((slices, rows, columns), min(ranges)[0])
        dtype, channels = kinds.pop() if kinds else (np.uint8, 1)
        values = [p.values if p.has_values else np.zeros((*p.origins.shape, channels), dtype) for p in parts]
        return Texels(np.concatenate(values), np.concatenate([part.origins for part in parts]))

    @property
    def has_values(self) -> bool:
        """If not, `values` need not even have the format's type and channels."""
        return self.origin_range()[1] >= FIRST_SHOWN

    @property
    def shown(self) -> Array:
        return self.origins >= FIRST_SHOWN

    @property
    def known(self) -> Array:
        return self.origins >= FIRST_KNOWN

    def part(self, box: slice | tuple[slice, ...]) -> "Texels":
        return Texels(self.values[box], self.origins[box])

    def reshaped(self, shape: Shape) -> "Texels":
        return Texels(self.values.reshape(*shape, -1), self.origins.reshape(shape))

    def repeated(self, shape: Shape) -> "Texels":
        """For a single texel."""
        values = np.broadcast_to(self.values, (*shape, self.values.shape[-1]))
        return Texels(values, np.broadcast_to(self.origins, shape))

    def with_each_slice(self, times: int) -> "Texels":
        (least, best), (slices, rows, columns) = self.origin_range(), self.origins.shape
        if least == best < FIRST_SHOWN:
            return Texels.unknown((slices * times, rows, columns), least)
        return Texels(self.values.repeat(times, axis=0), self.origins.repeat(times, axis=0))

    def origin_range(self) -> tuple[Origin, Origin]:
        """The least and the best known."""
        if not self.origins.size:
            return Origin.UNDEFINED, Origin.UNDEFINED
        origins = self.origins if any(self.origins.strides) else self.origins[:1, :1, :1]
        return Origin(origins.min()), Origin(origins.max())


def everywhere(shape: tuple[int, ...], origin: Origin) -> Array:
    return np.broadcast_to(np.uint8(origin), shape)


def row_chunks(shape: tuple[int, ...], most_texels: int = 1 << 16) -> list[tuple[slice, slice]]:
    """Boxes of slices and rows that cover the shape, small enough for temporaries to stay in the cache."""
    slices, rows, columns = shape[:3]
    row_step = max(most_texels // max(columns, 1), 1)
    slice_step = max(row_step // max(rows, 1), 1)
    return [
        (slice(z, z + slice_step), slice(y, y + row_step))
        for z in range(0, slices, slice_step)
        for y in range(0, rows, row_step)
    ]


def take_rows(array: Array, rows: Array | slice) -> Array:
    """Several times faster than indexing with an array."""
    return array[rows] if isinstance(rows, slice) else array.take(rows, axis=0)


def texels_at(values: Array, slices: Array, rows: Array, columns: Array) -> Array:
    """Several times faster than indexing with three arrays."""
    if not values.flags.c_contiguous:
        return np.asarray(values[slices, rows, columns])
    _, height, width, channels = values.shape
    return take_rows(values.reshape(-1, channels), (slices * height + rows) * width + columns)
