"""An OpenGL texture debugger for PyOpenGL programs. docs/python-api.md describes these names."""

import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from gltrace.errors import DamagedTraceError, FindingError, GltraceError
from gltrace.trace.limits import DEFAULT_FILE_BYTES
from gltrace.version import VERSION

if TYPE_CHECKING:
    from gltrace.rules.findings import Finding
    from gltrace.shim.session import Session
    from gltrace.trace.reader import Trace

__version__ = VERSION
__all__ = ["DamagedTraceError", "FindingError", "GltraceError", "capture", "frame", "open_trace", "validate"]

# Each function imports what it needs, so that a program that only calls frame() pays for nothing else.


def capture(
    path: str | os.PathLike[str] | None = None,
    *,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    profile: str | None = None,
    snapshots: bool = False,
    max_size: int = DEFAULT_FILE_BYTES,
) -> "Session":
    """A context manager that records and validates the PyOpenGL calls in its block. Without a path, keeps no trace."""
    from gltrace.eager_imports import eager_imports

    with eager_imports():
        from gltrace.rules.selection import Selection, split_words
        from gltrace.shim.session import Session

    selection = Selection(split_words(select), split_words(ignore), profile).checked()
    program = sys.argv[0] if sys.argv else ""
    return Session(
        os.fspath(path) if path else None, program=program, selection=selection, snapshots=snapshots, max_size=max_size
    )


def frame() -> None:
    """Ends a frame, in a program that has no buffer swap to do so. Does nothing outside a capture."""
    session = sys.modules.get("gltrace.shim.session")
    if session and session.Session.running:
        session.Session.running[-1].end_frame()


def open_trace(path: str | os.PathLike[str]) -> "Trace":
    from gltrace.trace.reader import Trace

    return Trace(path)


def validate(
    path: str | os.PathLike[str],
    *,
    notes: bool = False,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    profile: str | None = None,
) -> list["Finding"]:
    """The findings of a trace, in the order of their calls. Needs no OpenGL."""
    from gltrace.rules.findings import FindingLog
    from gltrace.rules.offline import validate_into
    from gltrace.rules.selection import Selection, split_words

    log = FindingLog(os.fspath(path), selection=Selection(split_words(select), split_words(ignore), profile).checked())
    with open_trace(path) as trace:
        validate_into(log, trace)
    return log.findings(notes=notes)
