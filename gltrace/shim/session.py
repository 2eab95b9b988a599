"""One capture, from installing the hooks to closing the trace."""

import contextlib
import os
import sys
import traceback
from collections.abc import Callable
from typing import BinaryIO, ClassVar, Self

from gltrace.errors import GltraceError
from gltrace.rules.findings import Finding, FindingLog
from gltrace.rules.selection import ALL_RULES, Selection
from gltrace.rules.validator import Validator
from gltrace.shim.console import say
from gltrace.shim.installation import Installation
from gltrace.shim.recorder import Recorder
from gltrace.shim.sites import SiteFinder
from gltrace.shim.snapshots import Snapshots
from gltrace.shim.trace_file import create_file
from gltrace.trace import container, limits
from gltrace.trace.records import Header
from gltrace.trace.writer import TraceWriter
from gltrace.version import VERSION


class Session:
    """What `gltrace.capture` gives. `findings` is up to date at any moment, and final once the capture has ended."""

    running: ClassVar[list["Session"]] = []
    """Only the last one records. An outer one resumes when that ends."""

    def __init__(
        self,
        path: str | None,
        *,
        program: str = "",
        replace: bool = True,
        on_finding: Callable[[Finding], None] | None = None,
        selection: Selection = ALL_RULES,
        snapshots: bool = False,
        max_size: int = limits.DEFAULT_FILE_BYTES,
    ) -> None:
        if sys.platform != "linux":
            raise GltraceError("capture runs on Linux only; traces can be read and validated anywhere")
        self.path = path
        self._absolute_path = path and os.path.abspath(path)
        self._replace = replace
        self._log = FindingLog(path, on_finding, selection)
        self._started = False
        sites = SiteFinder()
        program = sites.relative(program)[0] if os.sep in program else program
        header = Header(f"gltrace {VERSION}", program, folder=sites.folder)
        self._writer = TraceWriter(self._create_file if path else None, header, self._report_stop, max_size)
        self._recorder = Recorder(self._writer, Validator(self._log), sites, self._report_fault)
        self._recorder.snapshots = Snapshots(self._recorder.output) if snapshots and path else None
        self._installation = Installation(self._recorder)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def findings(self) -> list[Finding]:
        """Errors and warnings."""
        return self._log.findings()

    @property
    def notes(self) -> list[Finding]:
        return [finding for finding in self._log.findings(notes=True) if not finding.reaches("warning")]

    @property
    def calls(self) -> int:
        return self._recorder.lane.count

    @property
    def frames(self) -> int:
        current = self._recorder.contexts.current
        return self._recorder.frames.count + bool(current and current.drawn)

    @property
    def failure(self) -> str | None:
        """Why recording stopped early, if it did."""
        return self._writer.failure

    def start(self, *, lazily: bool = False) -> None:
        """`lazily` makes no file until there is a call to put in it."""
        if self._started:
            raise GltraceError("a capture can be started only once")
        self._started = True
        if self.running:
            self.running[-1]._installation.remove()
        self.running.append(self)
        try:
            self._installation.install()
            if not lazily:
                self._writer.open()
        except GltraceError:
            self.close()
            raise

    def close(self, *, died: bool = False) -> None:
        if self not in self.running:
            return
        self._recorder.stop()
        self._installation.remove()
        self._writer.close(container.RUNNING if died else container.CLOSED)
        self._recorder.output.finish()
        was_recording = self is self.running[-1]
        self.running.remove(self)
        if was_recording and self.running:
            self.running[-1]._resume()

    def raise_from_call(self, error: Exception) -> None:
        """For `on_finding`."""
        self._recorder.to_raise = self._recorder.to_raise or error

    def end_frame(self) -> None:
        self._recorder.end_frame("marker")

    def disown(self, successor: Callable[[], None] | None = None) -> None:
        """In a forked child, whose trace this is not. `successor` runs if the child goes on to use OpenGL."""

        def hand_over() -> None:
            self._installation.remove()
            if successor:
                successor()

        self._writer.abandon()
        self._recorder.disown(hand_over)

    def _resume(self) -> None:
        self._installation.install()
        self._recorder.event(self._recorder.output.gap, "the calls made during an inner gltrace.capture()")

    def _create_file(self) -> BinaryIO:
        assert self.path and self._absolute_path
        file, created = create_file(self._absolute_path, self.path, replace=self._replace)
        self.path = self._log.trace = os.path.join(os.path.dirname(self.path), os.path.basename(created))
        return file

    def _report_stop(self, reason: str) -> None:
        say(f"gltrace: recording stopped: {reason}. {self.path} holds the calls until now.\n")

    def _report_fault(self, part: str, error: Exception) -> None:
        details = f"{error!r}\n"
        with contextlib.suppress(Exception):  # This opens files, and the fault may be that none can be.
            details = "".join(traceback.format_exception(error))
        say(f"gltrace: {part} has stopped, after this fault in gltrace itself. The program goes on.\n{details}")


def _after_fork() -> None:
    while Session.running:
        Session.running.pop().disown()


if sys.platform == "linux":
    os.register_at_fork(after_in_child=_after_fork)
