"""The general path: records any GL call, makes it, and has it validated."""

import gc
import sys
import time
from _thread import RLock, _local, get_ident
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

from gltrace.model.shadow import reads
from gltrace.rules.validator import Validator
from gltrace.shim import special_calls
from gltrace.shim.arguments import Arguments
from gltrace.shim.array_facts import describe_array
from gltrace.shim.client_arrays import UNBOUNDED_ARRAYS
from gltrace.shim.console import say
from gltrace.shim.contexts import Contexts, Tracked
from gltrace.shim.fast_lane import HOOK_FILE, Lane
from gltrace.shim.frames import Frames, after_paint
from gltrace.shim.gl_hooks import GlHook
from gltrace.shim.memory import link_to_array
from gltrace.shim.output import Output
from gltrace.shim.pending_errors import PendingErrors, count_skipped_checks
from gltrace.shim.restore.watcher import Watcher
from gltrace.shim.sites import SiteFinder
from gltrace.shim.snapshots import Snapshots
from gltrace.spelling import printable
from gltrace.trace.records import ADDRESS, Blob, Call
from gltrace.trace.writer import TraceWriter

T = TypeVar("T")

# These may wait for another thread's calls, so they must not hold the lock.
_WAITING = ("glClientWaitSync", "glFinish")
_LONGEST_HANDOVER = 2.0
_LIKELY_TO_CRASH = 64 << 10
_warned: set[str] = set()


class Recorder:
    def __init__(
        self,
        writer: TraceWriter,
        validator: Validator,
        sites: SiteFinder,
        report_fault: Callable[[str, Exception], None],
    ) -> None:
        self.lane = Lane()
        self.output = Output(writer, validator, self.lane, report_fault)
        self.lane.spill = lambda record: self.event(writer.encoded, record)
        self.contexts = Contexts(self.output.record, validator.model)
        self.frames = Frames(self.output.record, self._discount_readbacks)
        self.errors = PendingErrors(self.contexts.peek)
        self.lane.keep_error = self.errors.keep
        self.sites = sites
        self.uploads = _local()
        """`pixels` is the caller's own object while PyOpenGL's wrapper of an upload runs."""
        self.active = True
        self.to_raise: Exception | None = None
        """Comes out of the call that is being made, once that is recorded and done."""
        self.snapshots: Snapshots | None = None
        self._watcher = Watcher(self.output, self.contexts)
        self._report_fault = report_fault
        self._lock = RLock()
        self._successor: Callable[[], None] | None = None
        self._has_inherited_context = False
        """In a forked child. Asking libglvnd about that context would make it forget it."""
        self._owner: int | None = None
        self._threaded = False
        self._is_busy = self._has_missed_calls = False
        """A signal handler may call OpenGL while another call is half written. That call is only made."""
        validator.consult_driver = self._watcher.confirm

    def call(self, hook: GlHook, given: tuple[Any, ...]) -> Any:
        """Does what calling PyOpenGL's own function would."""
        if not self._has_inherited_context and self.hand_over():
            return hook.target(*given)
        try:
            arguments = Arguments(hook.function, hook.argument_types, given) if self.active else None
        except Exception:
            arguments = None  # ctypes is about to refuse them too, in its own words.
        if arguments is None:
            return hook.call_target(*given)
        with self._lock:
            call = self.guarded(self._begin, hook, arguments, given)
            if hook.function.name in _WAITING and self._threaded:
                self._lock.release()
                try:
                    result = hook.bare(*arguments.for_driver)
                finally:
                    self._lock.acquire()
            else:
                result = hook.bare(*arguments.for_driver)
            if hook.function.name == "glGetError":
                result = self.errors.take(result)
            if call:
                self.guarded(self._complete, hook, arguments, call, result)
        try:
            return hook.check(result, given)
        finally:
            self._open_gates()
            self._raise_if_asked()

    def finish(self, check: Callable[[Any, tuple[Any, ...]], Any], given: tuple[Any, ...], call: Call) -> Any:
        """Takes over from a fast hook, which has recorded and made the call."""
        with self._lock:
            call.frame = self.frames.count
            self.guarded(self._conclude, self.lane.tracked, call, {})
            self.lane.tracked.drop_own_errors()
        try:
            return check(call.result, given) if call.error else None
        finally:
            self._open_gates()
            self._raise_if_asked()

    def end_frame(self, cause: str) -> None:
        self.event(self._end_frame, cause)

    def event(self, action: Callable[..., None], *args: Any) -> None:
        """Runs a window system's news through the recorder. The next call then takes the general path."""
        with self._lock:
            self.guarded(action, *args)

    def guarded(self, action: Callable[..., T], *args: Any) -> T | None:
        """A fault of ours ends the capture, never the program."""
        if not self.active or self._is_busy:
            self._has_missed_calls |= self._is_busy
            return None
        self._close_gates()
        # A finalizer that made GL calls in the middle of this would find the trace half written.
        collecting = gc.isenabled()
        try:
            self._is_busy = True
            gc.disable()
            return action(*args)
        except Exception as error:
            self.active = False
            self.output.writer.stop("a fault in gltrace")
            self._report_fault("capture", error)
            return None
        finally:
            self._is_busy = False
            if collecting:
                gc.enable()

    def stop(self) -> None:
        with self._lock:
            self.guarded(self._note_missed_calls)
            self._close_gates()
            self.active = False

    def disown(self, successor: Callable[[], None]) -> None:
        """For a forked child, where the lock may be held by a thread that is gone."""
        self.lane.close()
        self._has_inherited_context = bool(self.contexts.current) and self.contexts.thread == get_ident()
        self.active, self._lock, self._successor = False, RLock(), successor

    def hand_over(self) -> bool:
        """True if this recorder's hooks have just been taken out, so that the call has to be made afresh."""
        successor, self._successor = self._successor, None
        if successor:
            successor()
        return bool(successor)

    def _raise_if_asked(self) -> None:
        error, self.to_raise = self.to_raise, None
        if error:
            raise error

    def _note_missed_calls(self) -> None:
        if self._has_missed_calls:
            self._has_missed_calls = False
            self.output.gap("calls that a signal handler made in the middle of another call")

    def _begin(self, hook: GlHook, arguments: Arguments, given: tuple[Any, ...]) -> Call:
        function, output = hook.function, self.output
        self._note_missed_calls()
        tracked = self.contexts.follow()
        askable = tracked if tracked and not tracked.inside_block else None
        if askable:
            # An error that is there already is native code's, and must not be laid on this call.
            self.errors.keep(askable, askable.gl.glGetError())
        args = arguments.recorded(tracked.gl if tracked else None, output.writer)
        if function.parameters and function.parameters[0].handle == "font":
            args = (hook.font_number(args[0]), *args[1:])
        site = self.sites.find(sys._getframe(3))[0] if hook.needs_site else None
        call = Call(self.lane.count, self.frames.count, function, args, site)
        if function.role == "upload":
            original = vars(self.uploads).pop("pixels", given[len(args) - 1])
            call.array = describe_array(original, given[len(args) - 1])
        elif function.role == "readback":
            link_to_array(given[len(args) - 1], sys._getframe(3))
        if askable:
            self._prepare(askable, call, arguments)
            askable.drop_own_errors()
        elif tracked and tracked.client_arrays.unbounded and function.core_name == "glArrayElement":
            output.gap(UNBOUNDED_ARRAYS)
        if call.array and type(args[-1]) is Blob and args[-1].wanted - args[-1].length > _LIKELY_TO_CRASH:
            _warn_of_crash(call, args[-1])
        output.writer.mark_returned(call.index)
        output.writer.call(call, self.lane)
        return call

    def _prepare(self, tracked: Tracked, call: Call, arguments: Arguments) -> None:
        """Records the data and state that the call depends on, and that no earlier call has put in the trace."""
        function = call.function
        if tracked.watched:
            self._watcher.before(tracked, call)
            if not tracked.drawn and function.role == "draw" and tracked.shared_with_native_code:
                after_paint(self._paint_ended)
        if self.snapshots:
            self.snapshots.before(tracked, call)
        if handler := special_calls.before.find(function):
            handler(self.output, tracked, call.arguments)
        elif tracked.group.mapped.persistent and function.role not in ("", "query"):
            self.output.mapped_writes(tracked.group.mapped.changes())
        if function.name == "glBegin" and (validator := self.output.validator) and validator.model.context:
            validator.consult_before_draw(validator.model.context)
        if function.role == "draw" and tracked.client_arrays.slots and function.library == "GL":
            tracked.client_arrays.record(tracked.gl, call.arguments, self.output.restore)
            if tracked.client_arrays.unbounded and function.name != "glBegin":
                self.output.gap(UNBOUNDED_ARRAYS)
        elif call.args and call.args[-1] is ADDRESS and function.parameters[-1].kind == "vertices":
            tracked.client_arrays.pointed(
                tracked.gl, function.name, arguments.values, arguments.owned(len(call.args) - 1)
            )

    def _complete(self, hook: GlHook, arguments: Arguments, call: Call, result: Any) -> None:
        function = call.function
        # Only a waiting call lets other threads in. Following asks the driver, which is an error after glBegin.
        tracked = self.contexts.follow() if self._threaded and function.name in _WAITING else self.contexts.current
        call.result, address = hook.recorded_result(result)
        is_in_block = function.name == "glBegin" or (tracked and tracked.inside_block and function.name != "glEnd")
        self.output.writer.mark_returned(None if is_in_block else self.lane.count)
        if not tracked:
            self.output.writer.result(call, {})
            self.output.validate(call)
            return
        if function.name in ("glBegin", "glEnd"):
            tracked.inside_block = function.name == "glBegin"
        if not tracked.inside_block and function.name != "glGetError":
            call.error = tracked.gl.glGetError()
        tracked.drawn |= function.draws
        outputs = (
            {} if call.error or not hook.has_outputs else arguments.outputs(call.args, tracked.gl, self.output.writer)
        )
        self._conclude(tracked, call, outputs, address)
        tracked.drop_own_errors()
        hook.count_call(arguments)

    def _conclude(self, tracked: Tracked, call: Call, outputs: dict[int, Any], result: Any = None) -> None:
        function, output = call.function, self.output
        if call.error and not call.site:
            call.site = self.sites.find(sys._getframe())[0]
        output.writer.result(call, outputs)
        if outputs:
            call.args = tuple(outputs.get(position, value) for position, value in enumerate(call.args))
        if call.error:
            self.errors.keep(tracked, call.error)
        if call.error or tracked.watched or reads(function):
            output.ahead_of_last_call, output.last_call_failed = True, bool(call.error)
            self._watcher.reconsider(tracked, call)
            output.validate(call)
            output.ahead_of_last_call = False
        if call.error or tracked.inside_block:
            return
        self._watcher.after(tracked, call)
        if self.snapshots:
            self.snapshots.after(call)
        if handler := special_calls.after.find(function):
            handler(output, tracked, call, result)
        if function.role == "readback":
            self.frames.read_back(tracked, call)
        elif function.name in ("glFlush", "glFinish"):
            self.frames.flushed(tracked)
        elif function.name == "glViewport":
            self.contexts.saw_viewport(tracked, *call.args[2:])

    def _end_frame(self, cause: str) -> None:
        tracked = self.contexts.follow(measure=False)  # A new size belongs to the next frame.
        if tracked and (tracked.watched or self.snapshots) and not tracked.inside_block:
            self.errors.keep(tracked, tracked.gl.glGetError())
            self._watcher.frame_ended(tracked)
            if self.snapshots:
                self.snapshots.save(tracked)
            tracked.drop_own_errors()
        if tracked or cause != "swap":
            self.frames.end(tracked, cause)

    def _paint_ended(self) -> None:
        tracked = self.contexts.current
        if tracked and tracked.drawn:
            self.end_frame("paint")

    def _discount_readbacks(self) -> None:
        self.output.writer.discount_readback_frames(self.lane.count)
        if self.output.validator:
            self.output.validator.restart_frames()

    def _close_gates(self) -> None:
        lane, thread = self.lane, get_ident()
        lane.close()
        if lane.checks_saved:
            count_skipped_checks(lane.checks_saved)
            lane.checks_saved = 0
        if self._owner not in (None, thread) and not self._threaded:
            self._threaded = _wait_until_out_of_hooks(self._owner)
        self._owner = thread

    def _open_gates(self) -> None:
        """The fast hooks take no lock and ask the driver nothing, so they need one thread and a known context."""
        lane, tracked, validator = self.lane, self.contexts.current, self.output.validator
        if not self.active or self._threaded or self.contexts.switches_unseen or not tracked or tracked.pending_error:
            return
        if self._has_missed_calls:
            return
        if (tracked.watched or tracked.size_is_stale or self.snapshots) and not tracked.inside_block:
            return
        with self._lock:
            if self._owner != get_ident() or self._threaded:
                return
            lane.tracked, lane.get_error, lane.tail = tracked, tracked.gl.glGetError, self.output.writer.tail
            lane.write = lane.tail.write
            lane.context = validator.model.context if validator else None
            lane.plain_gate = self._owner
            if lane.context and not lane.context.compiling:
                lane.model_gate = self._owner
                if not tracked.client_arrays.slots and not tracked.group.mapped.persistent:
                    lane.draw_gate = self._owner


def _warn_of_crash(upload: Call, data: Blob) -> None:
    """The finding itself comes after the call, which may be too late."""
    where = printable(str(upload.site.place)) if upload.site else f"call {upload.index}"
    if where not in _warned:
        _warned.add(where)
        reading = f"is about to read {data.wanted:,} bytes from an array of {data.length:,}"
        say(f"gltrace: {where}: {upload.function.name} {reading}, which may crash the program\n")


def _wait_until_out_of_hooks(thread: int | None) -> bool:
    """Lets the thread that had the gates finish the call that it is in. False if that thread has ended."""
    deadline = time.monotonic() + _LONGEST_HANDOVER
    while frame := sys._current_frames().get(thread or 0):
        if frame.f_code.co_filename != HOOK_FILE and not _called_by_hook(frame):
            break
        if time.monotonic() > deadline:
            break
        time.sleep(0.001)
    return frame is not None


def _called_by_hook(frame: FrameType) -> bool:
    """A thread inside the recorder is waiting for our lock, and will follow the switch when it gets it."""
    callers: list[FrameType] = []
    while frame.f_back and len(callers) < 8:
        callers.append(frame)
        frame = frame.f_back
    files = [caller.f_code.co_filename for caller in callers]
    return HOOK_FILE in files and __file__ not in files
