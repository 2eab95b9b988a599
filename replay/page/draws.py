"""The draws of each frame: which uniform reads which texture, through which unit and sampler."""

import itertools
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.model.programs import UNKNOWN_EXECUTABLE, Program
from gltrace.model.sampling import Use, uses
from gltrace.model.textures import Texture
from gltrace.spec.enums import GL, enum_name
from gltrace.spec.parameters import value_text
from gltrace.spelling import plural, printable
from gltrace.trace.records import Call
from replay.page import limits
from replay.page.catalogue import Catalogue
from replay.page.wording import Json, Table, bytes_text

_FILTERS = (GL.TEXTURE_MIN_FILTER, GL.TEXTURE_MAG_FILTER)


@dataclass
class Frame:
    number: int
    draws: int = 0
    uploads: int = 0
    uploaded: int = 0
    rows: list[list[int]] = field(default_factory=list)
    """The first call, the last call, the count and the state of each run of like draws."""
    unlisted: int = 0
    sheet: int | None = None


class Draws:
    def __init__(self, catalogue: Catalogue, sites: Table, frames: int, draws: int, wanted: set[int]) -> None:
        """The `wanted` frames are listed, whichever others are."""
        rows_of_a_frame = min(draws // max(frames, 1) + 1, limits.DRAW_ROWS_OF_A_FRAME)
        chosen = limits.spread(frames, min(limits.DRAW_ROWS // rows_of_a_frame, limits.FRAMES)) | wanted
        self.frames = {number: Frame(number) for number in sorted(chosen) if number < frames}
        self._frame_count = frames
        self._catalogue, self._sites = catalogue, sites
        self._states, self._bindings, self._shaders = Table(), Table(), Table()
        self._sources: WeakKeyDictionary[Program, tuple[str, ...]] = WeakKeyDictionary()
        self._rows_left = 2 * limits.DRAW_ROWS
        self._characters_left = limits.SHADER_CHARACTERS

    def note_link(self, program: Program) -> None:
        """Programs often let go of their shaders before they draw."""
        self._sources[program] = tuple(shader.source for holder in program.shaders.values() for shader in holder)

    def note_upload(self, call: Call, size: int) -> None:
        if frame := self.frames.get(call.frame):
            frame.uploads += 1
            frame.uploaded += size

    def note_draw(self, call: Call, draw: op.Draw, context: Context) -> None:
        if not (frame := self.frames.get(call.frame)):
            return
        frame.draws += 1
        if len(frame.rows) >= limits.DRAW_ROWS_OF_A_FRAME or not self._rows_left:
            frame.unlisted += 1
            return
        state = self._states[self._state(call, draw, context)]
        if not frame.rows or frame.rows[-1][3] != state:
            frame.rows.append([call.index, call.index, 0, state])
            self._rows_left -= 1
        frame.rows[-1][1:3] = call.index, frame.rows[-1][2] + 1

    def to_json(self) -> Json:
        return {
            "frames": [{**vars(frame), "uploaded": bytes_text(frame.uploaded)} for frame in self.frames.values()],
            "states": list(self._states),
            "bindings": list(self._bindings),
            "shaders": ["\n".join(map(printable, text.expandtabs(4).splitlines())) for text in self._shaders],
        }

    def shortenings(self) -> list[str]:
        listed, cut = len(self.frames), sum(frame.unlisted for frame in self.frames.values())
        words = {
            f"Draws are listed for {listed:,} of the {self._frame_count:,} frames, spread over the trace.": (
                listed < self._frame_count
            ),
            f"Long frames leave out their last draws, {plural(cut, 'draw')} in all.": cut,
            "The text of some shaders is left out.": self._characters_left < 0,
        }
        return [text for text, applies in words.items() if applies]

    def _state(self, call: Call, draw: op.Draw, context: Context) -> tuple[object, ...]:
        executable, framebuffer = context.executable, context.draw_framebuffer
        runs = itertools.groupby(uses(context), lambda use: (use.slot.name.partition("[")[0], use.unit, use.sampling))
        bindings = [self._sampler_row(list(run), context) for _, run in runs]
        for slot in executable.images:
            bound = context.image_units.get(slot.unit)
            texture = self._link(bound.attachment.texture, context) if bound else ("nothing", None)
            access = f"{enum_name(bound.access)}, {enum_name(bound.format)}" if bound else ""
            bindings.append((printable(f"{slot.type.name} {slot.name}"), f"image {slot.unit}", texture, access))
        attached = dict.fromkeys(self._link(each.texture, context) for each in framebuffer.attachments.values())
        target = f"framebuffer {framebuffer.name}" if framebuffer.name else "the default framebuffer"
        return (
            call.function.name + f" failed with {enum_name(call.error, 'ErrorCode')}" * bool(call.error),
            self._sites[call.site],
            _program_words(context),
            self._shader_numbers(context),
            None if draw.compute else (target, *attached),
            None if executable is UNKNOWN_EXECUTABLE else tuple(self._bindings[row] for row in bindings),
        )

    def _sampler_row(self, run: list[Use], context: Context) -> tuple[object, ...]:
        """Neighbours in a uniform array that read alike share a row."""
        use, sampling = run[0], run[0].sampling
        filters = " / ".join(value_text(pname, sampling.value(pname)) for pname in _FILTERS)
        owner = f"{sampling.sampler}: " if sampling.sampler else ""
        state = printable(owner + filters) if use.texture.shape.filtered else "not filtered"
        uniform = f"{use.slot.type.name} {use.slot.name}" if use.slot.name else enum_name(use.slot.target)
        if len(run) > 1:
            uniform += f" to {run[-1].slot.name.removeprefix(use.slot.name.partition('[')[0])}"
        return printable(uniform), str(use.unit.index), self._link(use.texture, context), state

    def _link(self, texture: Texture, context: Context) -> tuple[str, int | None]:
        entry = self._catalogue.entry(texture, context)
        return printable(str(texture)) if texture.name or entry else "nothing", entry.number if entry else None

    def _shader_numbers(self, context: Context) -> tuple[int, ...]:
        stages = context.pipeline.stages.values() if context.pipeline else ()
        programs = [context.program] if context.program else dict.fromkeys(stages)
        numbers = []
        for source in (source for program in programs for source in self._sources.get(program, ())):
            self._characters_left -= 0 if source in self._shaders else len(source)
            if source in self._shaders or self._characters_left >= 0:
                numbers.append(self._shaders[source])
        return tuple(numbers)


def _program_words(context: Context) -> str:
    if context.program:
        return f"program {context.program_name}"
    return "a program pipeline" if context.pipeline else "fixed function" if context.executable.fixed_function else ""
