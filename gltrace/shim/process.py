"""A capture that lasts as long as the process: it prints findings as they happen, and a summary at the end."""

import atexit
import ctypes
import os
import sys
from typing import NamedTuple, NoReturn

from gltrace.errors import FindingError
from gltrace.report.text import render_finding, summary_line, tally
from gltrace.rules.findings import Finding
from gltrace.rules.selection import Selection
from gltrace.shim.console import say
from gltrace.shim.session import Session
from gltrace.spelling import plural, printable

_OTHER_BINDINGS = ("moderngl", "pyglet.gl", "zengl", "vispy.gloo", "glcontext", "panda3d", "vtkmodules", "kivy")


class Settings(NamedTuple):
    """What child processes inherit."""

    trace: str | None
    notes: bool
    raises: bool
    selection: Selection
    snapshots: bool
    max_size: int


class ProcessCapture:
    def __init__(self, settings: Settings, program: str, *, replace: bool, fail_on: str | None = None) -> None:
        self.session = Session(
            settings.trace,
            program=program,
            replace=replace,
            on_finding=self._print,
            selection=settings.selection,
            snapshots=settings.snapshots,
            max_size=settings.max_size,
        )
        self.is_child = False
        self._settings = settings
        self._program = program
        self._fail_on = fail_on
        self._process = os.getpid()
        self._finished = False

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def failed(self) -> bool:
        """Whether a finding has reached the `--fail-on` level."""
        level = self._fail_on
        return level is not None and any(f.reaches(level) for f in (*self.session.findings, *self.session.notes))

    def start(self) -> None:
        self.session.start(lazily=self.is_child)
        if self.session.path and not self.is_child:
            self._settings = self._settings._replace(trace=os.path.abspath(self.session.path))
        os.register_at_fork(after_in_child=self._after_fork)
        atexit.register(self._at_python_exit)
        self._exit_at_once, os._exit = os._exit, self._at_os_exit
        # GLUT and others end the process with C's exit(), which skips Python's handlers.
        self._libc = ctypes.CDLL(None)
        self._c_handler = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(self._at_c_exit)
        self._libc["__cxa_atexit"](self._c_handler, None, self._c_handler)

    def finish(self, *, died: bool = False) -> None:
        if self._finished or os.getpid() != self._process:
            return
        self._finished = True
        self.session.close(died=died)
        if self.session.calls or not self.is_child:
            say("".join(f"{printable(line)}\n" for line in self._summary()))

    def _print(self, finding: Finding) -> None:
        if self._settings.notes or finding.reaches("warning"):
            say(render_finding(finding, counted=False) + "\n")
        if self._settings.raises and finding.reaches("warning"):
            self.session.raise_from_call(FindingError(f"{finding.rule} {finding.name}: {finding.message}"))

    def _summary(self) -> list[str]:
        session = self.session
        who = f"gltrace (process {self._process}):" if self.is_child else "gltrace:"
        if not session.calls:
            return [f"{who} no OpenGL call was recorded: {_why_nothing()}"]
        shown = session.findings + (session.notes if self._settings.notes else [])
        lines = [f"{who} {tally(shown)} in {plural(session.calls, 'call')} and {plural(session.frames, 'frame')}"]
        lines += [f"  {summary_line(finding)}" for finding in shown]
        if self._settings.trace:
            moved = os.path.abspath(session.path or "") != self._settings.trace and not self.is_child
            part = "the start of the " * bool(session.failure)
            lines.append(f"{who} {part}trace written to {self._settings.trace if moved else session.path}")
        return lines

    def _at_python_exit(self) -> None:
        self.finish()
        self._finished = True
        self._libc["__cxa_finalize"](self._c_handler)  # Runs it now, while there is a Python to call back into.

    def _at_os_exit(self, status: int) -> NoReturn:
        self.finish(died=not self.is_child)  # For a forked worker, this is the ordinary end.
        self._exit_at_once(status or int(self.failed))

    def _at_c_exit(self, _: object) -> None:
        if not self._finished:
            self.finish()
            if self.failed and os.getpid() == self._process:
                self._libc.fflush(None)
                self._exit_at_once(1)

    def _after_fork(self) -> None:
        if not self._finished:
            self._finished, self._fail_on = True, None
            self.session.disown(lambda: start_in_child(self._settings, self._program))


def start_in_child(settings: Settings, program: str) -> None:
    """The child's trace goes beside its parent's, with its process id in the name."""
    stem, extension = os.path.splitext(settings.trace or "")
    capture = ProcessCapture(
        settings._replace(trace=settings.trace and f"{stem}.{os.getpid()}{extension}"), program, replace=False
    )
    capture.is_child = True
    capture.start()


def _why_nothing() -> str:
    other = next((name.partition(".")[0] for name in _OTHER_BINDINGS if name in sys.modules), None)
    if other:
        return f"the program uses {other}, and gltrace sees only calls made through PyOpenGL"
    if "OpenGL" not in sys.modules:
        return (
            "this process never imported PyOpenGL (the OpenGL package); Python child processes report their own calls"
        )
    return "PyOpenGL was imported, but this process ended before it called an OpenGL function"
