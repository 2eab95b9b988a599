"""Runs a job that drives OpenGL in a process of its own, so that a crash of the driver becomes a message."""

import contextlib
import ctypes
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import NoReturn, TypeVar

from gltrace.errors import GltraceError
from gltrace.report.calls import call_label
from gltrace.trace.reader import Trace

T = TypeVar("T")

_SET_PARENT_DEATH_SIGNAL = 1
_LONGEST_CALL = 60
_HUNG = 3
_ENDINGS = {
    -9: "the replay was killed, perhaps for lack of memory,",
    _HUNG: f"the driver has hung for {_LONGEST_CALL} seconds",
}


def in_driver_process(job: Callable[[], T], advice: str = "", trace: "str | os.PathLike[str] | None" = None) -> T:
    """The result, and any exception, comes back by pickle. With `trace`, a crash names its call's function and line."""
    from replay.gpu.position import CURRENT_CALL

    if sys.platform != "linux":
        return job()
    sys.stdout.flush()
    read_end, write_end = os.pipe()
    if not (child := os.fork()):
        _serve(job, write_end)
    os.close(write_end)
    try:
        with open(read_end, "rb") as pipe:
            answer = pipe.read()
    except BaseException:
        os.kill(child, signal.SIGKILL)
        raise
    finally:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if not answer:
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        ending = _ENDINGS.get(status, f"the driver crashed ({cause})")
        raise GltraceError(f"{ending} {_where(CURRENT_CALL[0], trace)}{advice}")
    result: T
    result, error = pickle.loads(answer)
    if error:
        raise error
    return result


def _where(index: int, trace: "str | os.PathLike[str] | None") -> str:
    """Drivers work in threads of their own, which may still be at an earlier draw."""
    if index < 0:
        return "before the first call"
    label = f"call {index}"
    if trace:
        with contextlib.suppress(GltraceError), Trace(trace) as opened:
            label = next((call_label(call) for call in opened.calls() if call.index == index), label)
    return f"in {label}, or in the work of a call shortly before"


def _watch(thread: int) -> None:
    """Ends the process once that thread has stayed at one instruction for too long."""
    from replay.gpu.position import CURRENT_CALL

    last, seconds = None, 0
    while seconds < _LONGEST_CALL:
        time.sleep(1)
        frame = sys._current_frames()[thread]
        now = (frame.f_code, frame.f_lasti, CURRENT_CALL[0])
        # The rest may be waiting for a reader, as in `gltrace replay | less`.
        is_in_driver = str(frame.f_globals["__name__"]).startswith(("replay.gpu", "gltrace.driver"))
        last, seconds = now, seconds + 1 if now == last and is_in_driver else 0
    os._exit(_HUNG)


def _serve(job: Callable[[], object], descriptor: int) -> NoReturn:
    try:
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        threading.Thread(target=_watch, args=[threading.get_ident()], daemon=True).start()
        try:
            answer: tuple[object, BaseException | None] = (job(), None)
        except BaseException as error:
            error.add_note(traceback.format_exc())
            answer = (None, error)
        with contextlib.suppress(OSError):
            sys.stdout.flush()
        with open(descriptor, "wb") as pipe:
            pickle.dump(answer, pipe)
    finally:
        os._exit(0)
