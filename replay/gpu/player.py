"""Executes a trace's events on a driver, in one thread and in the recorded order."""

import ctypes
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from gltrace.driver.facts import program_facts
from gltrace.driver.functions import Driver
from gltrace.spec.calls import Function
from gltrace.spec.enums import GL
from gltrace.trace import records
from gltrace.trace.records import Call, ContextFacts, Drawable, Event, ProgramFacts, Taker
from replay.gpu.host import Host, HostContext, Request
from replay.gpu.libraries import Libraries
from replay.gpu.names import SharedNames
from replay.gpu.pointers import SkipError
from replay.gpu.position import CURRENT_CALL
from replay.gpu.stage import Stage
from replay.summary import ReplaySummary

_INTO_BUFFERS = ("glGetQueryObject", "glGetQueryBufferObject")


def is_played(function: Function) -> bool:
    """Queries change nothing and are left out, but for those whose answer may go into a buffer."""
    return function.role != "query" or function.name.startswith(_INTO_BUFFERS)


class Player:
    def __init__(self, host: Host, summary: ReplaySummary | None = None) -> None:
        self.summary = summary or ReplaySummary("")
        self.stage: Stage | None = None
        self._host = host
        self._libraries = Libraries(self._outside_contexts)
        self._facts: dict[int, ContextFacts] = {}
        self.stages: dict[int, Stage] = {}
        self.on_another_driver = False
        self._groups: defaultdict[int, SharedNames] = defaultdict(SharedNames)
        self._current = -1

    @property
    def gl(self) -> Driver | None:
        return self.stage.gl if self.stage else None

    @property
    def context(self) -> HostContext | None:
        return self.stage.context if self.stage else None

    def name(self, kind: str, recorded: int) -> int:
        return self.stage.names(kind).get(recorded, 0) if self.stage else 0

    def play(self, event: Event) -> None:
        if type(event) is not Call:
            self._follow(event)
        elif self.stage and is_played(event.function):
            try:
                self.stage.execute(event)
            except SkipError as reason:
                self.skip(event, reason)

    def taker(self, function: Function) -> Taker:
        """For a reader: plays a call where that takes next to nothing."""
        name = function.name

        def take(at: tuple[int, object], args: tuple[Any, ...]) -> Any:
            CURRENT_CALL[0] = at[0]
            stage = self.stage
            return not stage or not (quick := stage.direct.get(name)) or bool(quick(*args))

        return take

    def skip(self, call: Call, reason: SkipError) -> None:
        if not call.function.name.startswith("gluBuild"):  # The levels that it made follow in the trace.
            self.summary.skipped[str(reason)] += 1

    def end_block(self) -> None:
        """For a replay that stops between glBegin and glEnd, where the driver answers nothing."""
        if self.stage and self.stage.inside_block:
            self.stage.gl.glEnd()
            self.stage.inside_block = False

    def close(self) -> None:
        for stage in self.stages.values():
            stage.context.destroy()
        self.stages.clear()
        self.stage = None

    def mapping(self, recorded: int) -> memoryview | None:
        """The mapped range of a buffer, as the driver reports it."""
        gl, name = self.gl, self.name("buffer", recorded)
        if not gl or not gl.has("buffers") or not gl.glIsBuffer(name):
            return None
        before = gl.integer(GL.ARRAY_BUFFER_BINDING)
        gl.glBindBuffer(GL.ARRAY_BUFFER, name)
        address = gl.value("glGetBufferPointerv", GL.ARRAY_BUFFER, GL.BUFFER_MAP_POINTER)
        length = gl.value(
            "glGetBufferParameteriv", GL.ARRAY_BUFFER, GL.BUFFER_MAP_LENGTH if gl.version >= (3, 0) else GL.BUFFER_SIZE
        )
        gl.glBindBuffer(GL.ARRAY_BUFFER, before)
        return memoryview((ctypes.c_ubyte * length).from_address(address)).cast("B") if address else None

    def _follow(self, record: Any) -> None:
        match record:
            case records.Header():
                self.on_another_driver |= bool(record.imported_from)  # That of its queries is not known.
            case ContextFacts():
                self._facts[record.id] = record
            case records.Switch(context=number) if number != self._current:
                self._switch(number)
            case Drawable() if self._current in self._facts:
                self._set_drawable(record)
            case records.ContextEnd(context=number) if number in self.stages:
                self.stages.pop(number).context.destroy()
                self.stage = None
                self._switch(-1 if number == self._current else self._current)
            case records.FrameEnd():
                self.summary.frames += 1
                if self.stage:
                    self.stage.context.present()
            case ProgramFacts() if self.stage and record.linked:
                self._match_program(self.stage, record)
            case records.MappedWrite(buffer, offset, data):
                if (view := self.mapping(buffer)) and 0 <= offset <= len(view) - len(data):
                    view[offset : offset + len(data)] = bytes(data)
            case records.Gap(what):
                self.summary.note(f"the trace lacks {what}")

    def _switch(self, number: int) -> None:
        # One thread stands in for all, and the program's own waits are not in the trace.
        if self.stage and not self.stage.inside_block:
            self.stage.gl.glFinish()
        self._current, self.stage = number, self.stages.get(number)
        if self.stage:
            self.stage.context.make_current()

    def _set_drawable(self, drawable: Drawable) -> None:
        if self.stage:
            self.stage.context.resize(drawable.width, drawable.height)
            self.stage.drawable = drawable
            return
        facts = self._facts[self._current]
        peers = (stage.context for stage in self.stages.values() if stage.facts.share_group == facts.share_group)
        request = Request(facts.profile, facts.version, facts.forward_compatible)
        context = self._host.create_context(request, drawable, next(peers, None))
        self.stage = Stage(facts, context, drawable, self._groups[facts.share_group], self._libraries)
        self.stages[facts.id] = self.stage
        gl = context.gl
        driver = self.summary.backend = f"{gl.text(GL.RENDERER)}, {gl.text(GL.VERSION)}"
        if not facts.renderer:  # An import that had no driver.
            self.on_another_driver = True
            return
        if driver != (recorded := f"{facts.renderer}, {facts.version_text}"):
            self.on_another_driver = True
            self.summary.note(f"recorded on another driver, whose pixels may round differently: {recorded}")
        if gl.version < facts.version:
            self.summary.note(
                f"this driver gives {request._replace(version=gl.version)}, and the program had {request}"
            )

    def _match_program(self, stage: Stage, recorded: ProgramFacts) -> None:
        gl, name = stage.gl, stage.names("program")[recorded.name]
        if not gl.glIsProgram(name):
            return
        actual = program_facts(gl, name)
        moved = any(actual.attributes.get(key, location) != location for key, location in recorded.attributes.items())
        if moved and gl.value("glGetProgramiv", name, GL.ATTACHED_SHADERS):
            for key, location in recorded.attributes.items():
                gl.glBindAttribLocation(name, location, key.encode())
            gl.glLinkProgram(name)
            actual = program_facts(gl, name)
        if not actual.linked:
            self.summary.note(f"program {recorded.name} does not link on this driver: {_link_log(gl, name)}")
        stage.shared.match_program(recorded, actual)

    def _outside_contexts(self, action: Callable[[], None]) -> None:
        self._host.release()
        action()
        if self.stage:
            self.stage.context.make_current()


def _link_log(gl: Driver, program: int) -> str:
    """A shader's own log says more than the program's."""
    log, count = ctypes.create_string_buffer(400), gl.value("glGetProgramiv", program, GL.ATTACHED_SHADERS)
    gl.glGetProgramInfoLog(program, len(log), None, log)
    for shader in gl.values("glGetAttachedShaders", count, program, count, None):
        if not gl.value("glGetShaderiv", shader, GL.COMPILE_STATUS):
            gl.glGetShaderInfoLog(shader, len(log), None, log)
    return " ".join(log.value.decode("utf-8", "replace").split()) or "it has no shaders"
