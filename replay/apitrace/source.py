"""Reads a capture through the `apitrace` command: values from `pickle`, and threads and backtraces from `dump`."""

import contextlib
import os
import pickle
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, Any, Final, NamedTuple

from gltrace.errors import GltraceError
from gltrace.trace.container import is_trace
from gltrace.trace.records import Place, Site

FAKE: Final = 1
"""apitrace made the call up, to put state or data into the capture."""
ENDS_FRAME: Final = 1 << 5
INCOMPLETE: Final = 1 << 6
"""The call never returned."""

_SYSTEM_FOLDERS = ("/usr/lib", "/lib")
_DEEPEST_BACKTRACE = 64


class Pointer(int):
    """An address in the captured process."""


class Captured(NamedTuple):
    number: int
    name: str
    arguments: list[tuple[str, Any]]
    result: Any
    flags: int
    thread: int
    site: Site | None


class PlainUnpickler(pickle.Unpickler):
    """A pickle can run whatever it names, so the only name it gets is that of an integer."""

    def find_class(self, module: str, name: str) -> type:
        if (module, name) != ("unpickle", "Pointer"):
            raise pickle.UnpicklingError(f"apitrace's output names {module}.{name}, which is not plain data")
        return Pointer


class Capture:
    """Iterating gives the calls in the order in which they returned."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.damage = ""
        """Once iteration has ended, what apitrace said against the file."""
        if not os.path.isfile(path):
            raise GltraceError(
                f"cannot read {path}: " + ("it is not a file" if os.path.exists(path) else "no such file")
            )
        if is_trace(path):
            raise GltraceError(f"{path} is a gltrace trace already, and needs no import")
        if not shutil.which("apitrace"):
            raise GltraceError(
                "import needs the apitrace command, which is not installed (Debian and Ubuntu: apitrace)"
            )

    def __iter__(self) -> Iterator[Captured]:
        with (
            tempfile.TemporaryFile() as complaints,
            self._apitrace(["pickle"], complaints) as values,
            self._apitrace(["dump", "-v", "--color=never", "--thread-ids", "--arg-names=no"], None) as text,
        ):
            assert values.stdout and text.stdout
            listing, load = _Listing(text.stdout), PlainUnpickler(values.stdout).load
            while True:
                try:
                    number, name, arguments, result, flags = load()
                except EOFError:
                    status = values.wait()
                    break
                except (pickle.UnpicklingError, TypeError, ValueError) as error:
                    self.damage, status = str(error), 0
                    break
                yield Captured(number, name, arguments, result, flags, *listing.find(number))
            complaints.seek(0)
            said = complaints.read(4096).decode(errors="replace").splitlines()
            faults = (line for line in said if line.startswith("error") or "end of file" in line)
            self.damage = next(faults, self.damage or (f"it ended with status {status}" if status else ""))

    @contextlib.contextmanager
    def _apitrace(self, arguments: list[str], stderr: IO[bytes] | None) -> Iterator["subprocess.Popen[bytes]"]:
        command = ["apitrace", *arguments, os.path.abspath(self.path)]
        with subprocess.Popen(
            command, bufsize=1 << 16, stdout=subprocess.PIPE, stderr=stderr or subprocess.DEVNULL
        ) as run:
            try:
                yield run
            finally:
                run.kill()


class _Listing:
    """The text of `apitrace dump`, which lists the same calls in the same order."""

    def __init__(self, lines: IO[bytes]) -> None:
        self._lines = lines
        self._line = lines.readline()

    def find(self, number: int) -> tuple[int, Site | None]:
        """The call's thread and site."""
        start, line, lines = b"%d @" % number, self._line, self._lines
        while line and not line.startswith(start):
            line = lines.readline()
        thread = hash(line[len(start) : line.find(b" ", len(start))])
        frames: list[bytes] | None = None
        # Strings go on over further lines, and the backtrace follows those.
        while (line := lines.readline()) and not _starts_call(line):
            if line == b"Backtrace:\n":
                frames = []
            elif frames is not None and len(frames) < _DEEPEST_BACKTRACE and line.strip():
                frames.append(line)
        self._line = line
        return thread, _site(tuple(frames)) if frames else None


_starts_call = re.compile(rb"\d+ @[0-9a-f]+ \S+\(").match


@lru_cache(maxsize=4096)
def _site(lines: tuple[bytes, ...]) -> Site | None:
    frames = [line.decode(errors="replace").rstrip().split(": ") for line in lines]
    frames = [frame for frame in frames if frame[0] != "?" and not re.search(r"(glx|egl)trace\.so", frame[0])]
    own = (frame for frame in frames if ".so" not in frame[0] or not frame[0].startswith(_SYSTEM_FOLDERS))
    return Site(_place(*frames[0]), next((_place(*frame) for frame in own), None)) if frames else None


def _place(module: str, *rest: str) -> Place:
    """A frame is its module and then, where they are known, its function and its `file:line`."""
    if source := re.fullmatch(r"(.+):(\d{1,9})", rest[-1]) if rest else None:
        path = os.path.relpath(source[1])
        return Place(os.path.basename(path) if path.startswith("..") else path, int(source[2]))
    return Place(os.path.basename(module) + (f"({rest[0]})" if rest else ""), 0)
