"""Where an import gets what a capture lacks: from the local driver or, without one, from the specification."""

import ctypes
import re
from collections.abc import Callable
from typing import Protocol

from gltrace.driver.facts import context_facts, drawable_format, program_facts
from gltrace.model.operations import Draw
from gltrace.model.shadow import Model
from gltrace.rules.validator import choose_error, find_problems
from gltrace.spec.capabilities import known_extensions
from gltrace.spec.enums import GL
from gltrace.trace.records import Call, ContextFacts, Drawable, Event, MappedRead, ProgramFacts, Record, Switch
from replay.apitrace.programs import QUERIES, Numbering
from replay.apitrace.windows import Context
from replay.gpu.host import Host
from replay.gpu.player import Player
from replay.gpu.pointers import SkipError

_LINKS = re.compile("gl(LinkProgram|ProgramBinary|CreateShaderProgram).*").fullmatch
# apitrace answers these itself, or adds extensions of its own to them.
_NOT_THE_DRIVERS = (
    "glGetError",
    "glGetString",
    "glStringMarker",
    "glFrameTerminator",
    "glInsertEventMarker",
    "glPushGroupMarker",
    "glPopGroupMarker",
)


class Witness(Protocol):
    def begin(self, context: Context, drawable: Drawable) -> tuple[ContextFacts, Drawable]:
        """Leaves the new context current."""

    def follow(self, record: Record) -> None: ...

    def prepare(self, call: Call, emit: Callable[[Record], None]) -> None:
        """Emits what has to be in the trace before this call."""

    def run(self, call: Call) -> None:
        """Gives the call its error, and a read-back its data. Raises SkipError."""

    def aftermath(self, call: Call, mapped_buffer: int) -> Record | None:
        """The record that belongs after an accepted call."""


class Specification:
    """Takes each context to have every version and extension, so that nothing which may be legal is an error."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def begin(self, context: Context, drawable: Drawable) -> tuple[ContextFacts, Drawable]:
        profile, _, forward = context.request
        version, limits = (3, 2) if profile == "es" else (4, 6), {GL.TEXTURE_BUFFER_OFFSET_ALIGNMENT: 1}
        texts = (f"{context.request} or later", "", "")
        facts = ContextFacts(
            context.number, context.group, profile, version, *texts, known_extensions(), limits, forward
        )
        return facts, drawable

    def follow(self, record: Record) -> None:
        pass

    def prepare(self, call: Call, emit: Callable[[Record], None]) -> None:
        pass

    def run(self, call: Call) -> None:
        if operation := self._model.preview(call):
            assert self._model.context
            problems = [] if isinstance(operation, Draw) else find_problems(operation, self._model.context)
            call.error = error.gl_error if (error := choose_error(problems, 0)) else 0

    def aftermath(self, call: Call, mapped_buffer: int) -> Record | None:
        return None


class LocalDriver:
    def __init__(self, host: Host) -> None:
        self.player = Player(host)
        self._programs: dict[tuple[int, int], tuple[Numbering, ProgramFacts]] = {}
        """By share group and captured name, with the facts that the trace last had."""
        self._renumbered: set[tuple[int, int]] = set()

    def begin(self, context: Context, drawable: Drawable) -> tuple[ContextFacts, Drawable]:
        profile, version, forward = context.request
        wished = ContextFacts(context.number, context.group, profile, version, "", "", "", (), {}, forward)
        events: tuple[Event, ...] = (wished, Switch(context.number, 0), drawable)
        for event in events:
            self.player.play(event)
        stage = self.player.stage
        assert stage
        stage.facts = context_facts(stage.gl, context.number, context.group)
        if drawable.width:
            given = drawable_format(stage.gl)
            drawable = given._replace(
                width=drawable.width, height=drawable.height, double_buffered=drawable.double_buffered
            )
        stage.gl.glGetError()
        return stage.facts, drawable

    def follow(self, record: Record) -> None:
        self.player.play(record)

    def prepare(self, call: Call, emit: Callable[[Record], None]) -> None:
        stage = self.player.stage
        if self._renumbered and stage and call.function.role != "query" and not stage.inside_block:
            for key in [key for key in self._renumbered if key[0] == stage.facts.share_group]:
                self._renumbered.remove(key)
                numbering, written = self._programs[key]
                if _numbers(facts := self._reflect(key[1], numbering)) != _numbers(written) and facts.linked:
                    emit(facts)

    def run(self, call: Call) -> None:
        stage, function = self.player.stage, call.function
        if not stage or function.name.startswith(_NOT_THE_DRIVERS):
            return
        given = stage.execute(call)
        call.error = 0 if stage.inside_block else stage.gl.glGetError()
        if call.error and not stage.gl.has(function.name):
            call.error = 0
            raise SkipError(f"{function.name}: this driver lacks it")
        if function.role == "readback" and not call.error and isinstance(given[-1], ctypes.Array):
            call.args = (*call.args[:-1], given[-1].raw)

    def aftermath(self, call: Call, mapped_buffer: int) -> Record | None:
        stage, name = self.player.stage, call.function.core_name
        if not stage:
            return None
        if mapped_buffer:
            access = call.args[-1]
            is_read = access & GL.MAP_READ_BIT if "Range" in name else access != GL.WRITE_ONLY
            shown = self.player.mapping(mapped_buffer) if is_read else None
            return MappedRead(mapped_buffer, bytes(shown)) if shown else None
        if name in QUERIES:
            key = (stage.facts.share_group, call.args[0])
            if key in self._programs and self._programs[key][0].learn(call):
                self._renumbered.add(key)
        elif _LINKS(name) and (program := call.result if call.function.result.code else call.args[0]):
            return self._reflect(program, Numbering())
        return None

    def _reflect(self, program: int, numbering: Numbering) -> ProgramFacts:
        stage = self.player.stage
        assert stage
        facts = numbering.applied_to(program_facts(stage.gl, stage.names("program")[program]), program)
        stage.gl.glGetError()
        self._programs[stage.facts.share_group, program] = numbering, facts
        return facts


def _numbers(facts: ProgramFacts) -> tuple[object, ...]:
    return [uniform.locations for uniform in facts.uniforms], facts.uniform_blocks, facts.storage_blocks
