"""What the fast hooks share with each other and with the recorder."""

import functools
import mmap
import operator
import sys
from _thread import get_ident
from collections.abc import Callable
from types import ModuleType
from typing import Any

import msgpack

from gltrace.model.context import Context
from gltrace.shim.console import hide_own_frames
from gltrace.shim.contexts import Tracked
from gltrace.spec.parameters import VECTOR_LENGTHS
from gltrace.trace.records import ADDRESS
from gltrace.trace.writer import PACKED_ADDRESS

HOOK_FILE = "<gltrace hook>"
_MISSING = object()


class Lane(ModuleType):
    """The globals of the fast hooks. A gate is the thread that may pass it, or None while it is closed."""

    plain_gate: int | None
    model_gate: int | None
    draw_gate: int | None
    count: int
    checks_saved: int
    tracked: Tracked
    context: Context | None
    tail: mmap.mmap
    write: Callable[[bytes], int]
    get_error: Callable[[], int]
    keep_error: Callable[[Tracked, int], None]
    spill: Callable[[bytes], None]
    """Takes a record that `write` has no room for."""

    def __init__(self) -> None:
        super().__init__(__name__)
        self.count = self.checks_saved = 0
        self.close()
        self._makers: dict[str, Callable[..., Callable[..., Any]]] = {}
        vars(self).update(get_ident=get_ident, get_frame=sys._getframe, as_int=operator.index, NO_SITE=(None, 0, None))
        vars(self).update(MISSING=_MISSING, is_given=functools.partial(operator.is_not, _MISSING))
        vars(self).update(hide_own_frames=hide_own_frames, vector_length=VECTOR_LENGTHS.get)
        vars(self).update(encode=msgpack.Packer().pack, ADDRESS=ADDRESS, PACKED_ADDRESS=PACKED_ADDRESS)

    def close(self) -> None:
        self.plain_gate = self.model_gate = self.draw_gate = None

    def compile(self, source: str) -> Callable[..., Callable[..., Any]]:
        if source not in self._makers:
            made: dict[str, Any] = {}
            exec(compile(source, HOOK_FILE, "exec"), vars(self), made)
            self._makers[source] = made["make"]
        return self._makers[source]
