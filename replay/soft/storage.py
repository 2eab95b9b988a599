"""The cells of one level, which views share with their origin; or the bytes of one buffer."""

import copy
import math
from collections.abc import Callable
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from gltrace.model.history import NEVER, At, new_stamp
from gltrace.spec.formats import Format
from replay.soft import cells
from replay.soft.texels import Origin, Shape, Texels

_MOST_CELLS = 1 << 30
_MOST_WAITING_WRITES = 64


class Box(NamedTuple):
    start: Shape
    shape: Shape

    @property
    def slices(self) -> tuple[slice, ...]:
        return tuple(slice(first, first + count) for first, count in zip(self.start, self.shape))

    def overlaps(self, other: "Box") -> bool:
        return all(a.start < b.stop and b.start < a.stop for a, b in zip(self.slices, other.slices))

    def within(self, outer: "Box") -> "Box | None":
        """Its place in a box that holds all of it."""
        z, y, x = start = [own - first for own, first in zip(self.start, outer.start)]
        is_inside = all(0 <= a <= a + n <= most for a, n, most in zip(start, self.shape, outer.shape))
        return Box((z, y, x), self.shape) if is_inside else None

    def in_cells(self, format_: Format | None) -> "Box":
        """The cells that hold this box of texels."""
        steps = cells.extent(format_)
        z, y, x = (first // step for first, step in zip(self.start, steps))
        stops = (-(-span.stop // step) for span, step in zip(self.slices, steps))
        slices, rows, columns = (stop - first for stop, first in zip(stops, (z, y, x)))
        return Box((z, y, x), (slices, rows, columns))


class Content(NamedTuple):
    """Cells that are worked out only if something reads them."""

    make: Callable[[], Texels]
    format: Format


def copy_of(cells: Texels, format_: Format) -> Origin | Content:
    """For cells that a store has given, and may go on to change."""
    least, best = cells.origin_range()
    if least == best and not cells.has_values:
        return least
    copied = Texels(cells.values.copy(), cells.origins.copy())
    return Content(lambda: copied, format_)


class Store:
    """Writes wait until a read needs them, so video frames that nobody looks at are never decoded."""

    def __init__(self, shape: Shape, *, supported: bool = True) -> None:
        self.whole = Box((0, 0, 0), shape)
        self.version = new_stamp()
        self.written_at = NEVER
        self.matched_type = 0
        """The pixel type that the driver may have fitted an unsized format to."""
        self._supported = supported and math.prod(shape) <= _MOST_CELLS
        self._cells = Texels.unknown(shape if self._supported else (1, 1, 1), Origin.UNDEFINED)
        self._format: Format | None = None
        """That of the last write, in which its rounded values still make sense."""
        self._is_own = False
        self._waiting: dict[Box, Origin | Content] = {}
        self._slices_written_at: dict[tuple[int, int], At] = {}

    def last_write(self, first: int, count: int = 1) -> At:
        """To any of these slices."""
        writes = self._slices_written_at.items()
        return max(
            (at for (z, n), at in writes if z < first + count and first < z + n), key=itemgetter(0), default=NEVER
        )

    def touch(self) -> None:
        self.version = new_stamp()

    def write(self, box: Box, content: Origin | Content, at: At) -> None:
        """An origin is the reason why the cells are unknown."""
        self.version, self.written_at = new_stamp(), at
        self._slices_written_at[box.start[0], box.shape[0]] = at
        if not self._supported:
            return
        if not self._holds(box):
            box, content = self.whole, Origin.UNDEFINED
        if box == self.whole:
            self._waiting.clear()
        self._waiting.pop(box, None)
        self._waiting[box] = content
        if len(self._waiting) > _MOST_WAITING_WRITES:
            self._catch_up()

    def read(self, box: Box, format_: Format) -> Texels:
        """The arrays may be the store's own, and hold until its next write."""
        if not self._supported or not self._holds(box):
            return Texels.unknown(box.shape, Origin.UNDEFINED if self._supported else Origin.UNSUPPORTED)
        self._catch_up()
        return self._settled(box, format_)

    def peek(self, box: Box, format_: Format) -> Texels:
        """As `read`, but a part that one write or none has changed costs no copy of the whole."""
        touching = [(other, content) for other, content in self._waiting.items() if other.overlaps(box)]
        if self._supported and self._holds(box) and not touching:
            return self._settled(box, format_)
        for other, content in touching[-1:]:
            if isinstance(content, Content) and content.format == format_ and (part := box.within(other)):
                return content.make().part(part.slices)
        return self.read(box, format_)

    def frozen(self) -> "Store":
        """A copy that later writes do not reach. It costs nothing until there is one."""
        self._is_own = False
        frozen = copy.copy(self)
        frozen._waiting = dict(self._waiting)
        return frozen

    def _settled(self, box: Box, format_: Format) -> Texels:
        """Without the writes that wait."""
        return cells.reinterpret(self._cells.part(box.slices), self._format or format_, format_)

    def _holds(self, box: Box) -> bool:
        return box.within(self.whole) is not None

    def _catch_up(self) -> None:
        waiting, self._waiting = self._waiting, {}
        for box, content in waiting.items():
            new = Texels.unknown(box.shape, content) if isinstance(content, Origin) else content.make()
            format_ = content.format if isinstance(content, Content) and new.has_values else self._format
            if box == self.whole and new.origins.shape == box.shape:
                self._cells, self._format, self._is_own = new, format_, False
                continue
            self._take_over(format_)
            self._cells.origins[box.slices] = new.origins
            if new.has_values:
                self._cells.values[box.slices] = new.values

    def _take_over(self, format_: Format | None) -> None:
        """Makes the arrays writable, in this format."""
        if self._is_own and format_ == self._format:
            return
        old = cells.reinterpret(self._cells, self._format, format_) if self._format and format_ else self._cells
        dtype, count = cells.cell(format_) if format_ else (np.dtype(np.uint8), 1)
        values = np.zeros((*self.whole.shape, count), dtype)
        if old.has_values:
            values[...] = old.values
        self._cells, self._format, self._is_own = Texels(values, old.origins.copy()), format_, True
