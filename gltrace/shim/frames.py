"""Decides where frames end."""

import re
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, Protocol

from gltrace.shim.contexts import Tracked
from gltrace.spec.enums import GL
from gltrace.trace.records import Call, Drawable, FrameEnd, Record

_NOT_COLOUR = (GL.DEPTH_COMPONENT, GL.DEPTH_STENCIL, GL.STENCIL_INDEX)
# Toolkits that swap natively call one of these to have a frame drawn: Qt, wxPython, GTK and pyopengltk.
_PAINT_METHODS = frozenset({"paintGL", "OnPaint", "on_paint", "do_render", "on_render", "redraw"})


class Target(Protocol):
    """A context, as far as its frames go."""

    drawable: Drawable | None
    drawn: bool
    swaps: bool
    size_is_stale: bool


class Frames:
    def __init__(self, emit: Callable[[Record], None], discount_readbacks: Callable[[], None]) -> None:
        self.count = 0
        self._emit = emit
        self._discount_readbacks = discount_readbacks
        self._any_swap = False
        self._only_readbacks_of: Target | None = None

    def end(self, tracked: Target | None, cause: str) -> None:
        if cause != "readback" and tracked:
            if self._only_readbacks_of is tracked:
                # Its read-backs stood in for swaps, and it turns out to have real ones.
                self.count = 0
                self._discount_readbacks()
            tracked.swaps = self._any_swap = True
        is_run_of_readbacks = cause == "readback" and (not self.count or self._only_readbacks_of is tracked)
        self._only_readbacks_of = tracked if is_run_of_readbacks else None
        if tracked:
            tracked.drawn = False
            tracked.size_is_stale |= cause != "readback"
        self.count += 1
        self._emit(FrameEnd(cause))

    def read_back(self, tracked: Target, call: Call) -> None:
        reads_pixels = re.match(r"glReadn?Pixels|glGetn?Tex(ture)?(Sub)?Image", call.function.name)
        will_swap = tracked.swaps or (self._any_swap and tracked.drawable and tracked.drawable.double_buffered)
        if tracked.drawn and not will_swap and reads_pixels and call.arguments["format"] not in _NOT_COLOUR:
            self.end(tracked, "readback")

    def flushed(self, tracked: Tracked) -> None:
        """A single-buffered GLUT window is shown by glFlush, as others are by a swap."""
        in_glut = tracked.token and tracked.token[0] == "glut"
        if tracked.drawn and in_glut and tracked.drawable and not tracked.drawable.double_buffered:
            self.end(tracked, "swap")


def after_paint(action: Callable[[], None]) -> None:
    """If a toolkit's paint method is running, arranges for `action` when it returns."""
    outermost: FrameType | None = None
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_code.co_name in _PAINT_METHODS:
            outermost = frame
        frame = frame.f_back
    if outermost and outermost.f_trace is None:
        outermost.f_trace = _OnRelease(action)


class _OnRelease:
    """A frame holds its `f_trace` until it returns, and calls it only under a debugger. Nothing is patched."""

    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action

    def __call__(self, *_: Any) -> None:
        return None

    def __del__(self) -> None:
        self._action()
