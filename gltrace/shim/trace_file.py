"""Creates the file that a capture records into, and holds a lock on it so that no other run takes its place."""

import contextlib
import os
from typing import BinaryIO

from gltrace.errors import GltraceError
from gltrace.outputs import check_is_trace, numbered_names


def create_file(path: str, shown: str, *, replace: bool) -> tuple[BinaryIO, str]:
    """An existing `path` is replaced, provided it is a trace that no run is writing, or else left and numbered.

    Messages call it `shown`.
    """
    try:
        if replace:
            check_is_trace(path, shown)
        if replace and os.path.exists(path):
            with open(path, "rb") as old:
                if _lock(old) and os.path.samestat(os.fstat(old.fileno()), os.stat(path)):
                    os.unlink(os.path.realpath(path))
        for name in numbered_names(path):
            with contextlib.suppress(FileExistsError):
                file = open(os.path.realpath(name), "xb+")  # noqa: SIM115  The writer closes it.
                if _lock(file) and os.fstat(file.fileno()).st_nlink:  # Another run may have seen it before the lock.
                    return file, name
                file.close()
    except OSError as error:
        raise GltraceError(f"cannot write {shown}: {error.strerror}") from None
    raise AssertionError


def _lock(file: BinaryIO) -> bool:
    import fcntl  # Not on Windows, which has to get as far as the refusal of capture.

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # Some network file systems have no locks.
        return not isinstance(error, BlockingIOError)
    return True
