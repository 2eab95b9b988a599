"""The inner layer: one hook for each GL function that PyOpenGL has resolved. It sees the C arguments."""

import ctypes
import struct
import sys
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import TYPE_CHECKING, Any

from gltrace.driver.functions import C_TYPES
from gltrace.model.shadow import reads
from gltrace.shim import memory, special_calls
from gltrace.shim.arguments import Arguments, is_scalar_type
from gltrace.shim.console import hide_own_frames
from gltrace.shim.fast_hooks import Route, can_be_fast, fast_hook
from gltrace.shim.fast_pointers import Form, learn_form
from gltrace.shim.hooks import Hook
from gltrace.shim.wrapper_bypass import WrapperBypass, plain_wrapper
from gltrace.spec.calls import GLUT_FONTS, Function
from gltrace.trace.records import ADDRESS, Call, Site

if TYPE_CHECKING:
    from gltrace.shim.recorder import Recorder

_CALLS_BEFORE_FAST = 24
"""About where the time saved starts to repay compiling a hook."""
_INTEGERS = [C_TYPES[code] for code in "bBhHiIqQ"]
_OWN_FRAMES = ("gltrace.", "OpenGL")


class GlHook(Hook):
    def __init__(self, target: Any, function: Function, recorder: "Recorder", *, was_in_use: bool) -> None:
        super().__init__(target, was_in_use=was_in_use)
        self.function = function
        self.argument_types = [(kind, is_scalar_type(kind)) for kind in target.argtypes]
        self.needs_site = reads(function) or any(parameter.is_pointer for parameter in function.parameters)
        self.has_outputs = any(parameter.kind == "out" for parameter in function.parameters)
        self._address = memory.address_of(target)
        bare_types = (kind if is_scalar else ctypes.c_void_p for kind, is_scalar in self.argument_types)
        self.bare = ctypes.CFUNCTYPE(target.restype, *bare_types)(self._address)
        """Takes addresses for pointers, and checks no error."""
        self._recorder = recorder
        self._calls = 0
        self._forms: set[Form] = set()
        self._may_be_fast = can_be_fast(function)
        self._sites: dict[int, Any] = {}
        self._bypass: WrapperBypass | None = None

        def entry(*given: Any, **ignored: Any) -> Any:  # ctypes ignores keywords too.
            try:
                if self._bypass and self._bypass.was_made(given):
                    return self.check(None, given)
                return recorder.call(self, given)
            except BaseException as error:
                hide_own_frames(error)
                raise

        self._general = entry
        self.install(entry)

    def remove(self) -> None:
        super().remove()
        if self._bypass:
            self._bypass.remove()

    def check(self, result: Any, given: tuple[Any, ...]) -> Any:
        """Runs PyOpenGL's error check as ctypes would."""
        checked = self.target.errcheck(result, self.target, given) if self.target.errcheck else result
        return result if checked is given else checked

    def recorded_result(self, result: Any) -> tuple[Any, Any]:
        """The result for the trace, and as a number or an address."""
        expected = self.function.result
        if not expected.code or result is None:
            return None, None
        if isinstance(result, bytes):
            return result[0] if expected.code == "B" else result, None
        if expected.code != "P":
            number = getattr(result, "value", result)
            return (number if isinstance(number, float) else int(number),) * 2
        address = memory.address_of(result)
        if expected.kind == "text":
            return ctypes.string_at(address) if address else None, address
        return address if expected.handle else ADDRESS if address else None, address

    def font_number(self, address: int) -> int:
        symbols = (ctypes.addressof(ctypes.c_void_p.in_dll(self.target.DLL, font)) for font in GLUT_FONTS)
        return next((number for number, symbol in enumerate(symbols, 1) if symbol == address), 0)

    def count_call(self, arguments: Arguments) -> None:
        if not self._may_be_fast:
            return
        self._calls += 1
        for value, address in arguments.pointers:
            learn_form(self._forms, value, address)
        if self._calls == _CALLS_BEFORE_FAST:
            self._speed_up()

    def _speed_up(self) -> None:
        function, recorder = self.function, self._recorder
        validator = recorder.output.validator
        shortcut = validator.shortcut(function) if validator else None
        if function.name == "glBegin" and validator:
            shortcut = validator.is_clean_draw
        elif function.name == "glViewport":
            shortcut = lambda context, at, x, y, *size: size not in recorder.lane.tracked.viewports  # noqa: E731
        is_special = special_calls.after.find(function) or function.name in ("glFlush", "glFinish")
        if is_special or (reads(function) and not shortcut) or not self._is_ordinary():
            self._may_be_fast = False
            return
        recorder.lane.tracked = recorder.contexts.current or recorder.lane.tracked
        route = Route(
            self._address,
            self.bare,
            recorder.output.writer.signature_id(function),
            self._general,
            partial(self._finish, self.check),
            shortcut,
            self._sites,
            self._locate if self.needs_site else None,
            _caller_depth(),
            self._forms,
            bool(special_calls.before.find(function)),
        )
        self.install(hook := fast_hook(recorder.lane, function, route))
        if (wrapper := plain_wrapper(function.name, hook)) is not None:
            bypass = self._bypass = WrapperBypass(wrapper, self._forms)
            finish = partial(self._finish, bypass.check)
            route = route._replace(general=bypass.call, finish=finish, depth=1, replaces_wrapper=True)
            bypass.install(fast_hook(recorder.lane, function, route))

    def _is_ordinary(self) -> bool:
        """Whether PyOpenGL declares it as the call table does, and checks its errors in the usual way."""
        for parameter, (kind, is_scalar) in zip(self.function.parameters, self.argument_types):
            if is_scalar == parameter.is_pointer:
                return False
            if is_scalar and (ctypes.sizeof(kind), kind._type_ in "fd") != (
                parameter.element_size,
                parameter.code in "fd",
            ):
                return False
        if self.function.result.code and self.target.restype not in _INTEGERS:
            return False
        return getattr(self.target.errcheck, "__name__", "glCheckError") == "glCheckError"

    def _locate(self, caller: FrameType, expected: FrameType) -> tuple[int, Site | None]:
        site, frame = self._recorder.sites.find(caller)
        site_id = self._recorder.output.writer.site_id(site)
        if frame is expected:
            self._sites[frame.f_lasti] = (frame.f_code, site_id, site)
        return site_id, site

    def _finish(
        self,
        check: Callable[[Any, tuple[Any, ...]], Any],
        given: tuple[Any, ...],
        index: int,
        site: Site | None,
        args: tuple[Any, ...],
        error: int = 0,
        result: int | None = None,
    ) -> Any:
        # Floats are validated as the trace holds them.
        rounded = (
            struct.unpack(p.code, struct.pack(p.code, value))[0] if p.code in "fd" and not p.is_pointer else value
            for p, value in zip(self.function.parameters, args)
        )
        call = Call(index, 0, self.function, tuple(rounded), site)
        call.error, call.result = error, result
        return self._recorder.finish(check, given, call)


def _caller_depth() -> int:
    """How far above the hook the first frame outside PyOpenGL is, in the call that is running."""
    frame, depth = sys._getframe(), 0
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith(_OWN_FRAMES):
        depth = 1 if frame.f_code.co_name == "entry" and frame.f_globals is globals() else depth + 1
        frame = frame.f_back
    return depth
