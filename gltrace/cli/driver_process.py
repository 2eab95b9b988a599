"""Runs a job that drives OpenGL in a process of its own, so that a crash of the driver becomes a message."""

import ctypes
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn, TypeVar

from gltrace.errors import GltraceError

T = TypeVar("T")

_SET_PARENT_DEATH_SIGNAL = 1


def in_driver_process(job: Callable[[], T], advice: str = "") -> T:
    """The result, and any exception, comes back by pickle."""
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
        cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
        ending = "the replay was killed, perhaps for lack of memory" if cause == "SIGKILL" else "the driver crashed"
        where = f"at or soon after call {CURRENT_CALL[0]}" if CURRENT_CALL[0] >= 0 else "before the first call"
        raise GltraceError(f"{ending} ({cause}) {where}{advice}")
    result: T
    result, error = pickle.loads(answer)
    if error:
        raise error
    return result


def _serve(job: Callable[[], object], descriptor: int) -> NoReturn:
    try:
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        try:
            answer: tuple[object, BaseException | None] = (job(), None)
        except BaseException as error:
            error.add_note(traceback.format_exc())
            answer = (None, error)
        sys.stdout.flush()
        with open(descriptor, "wb") as pipe:
            pickle.dump(answer, pipe)
    finally:
        os._exit(0)
