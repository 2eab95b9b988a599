"""Turns events into statements: windows, frames, calls and their source lines."""

import re
from typing import Any

from gltrace.rules.no_context import gives_images
from gltrace.spec.enums import GL, enums
from gltrace.trace import records
from gltrace.trace.records import ADDRESS, Call, ContextFacts, Drawable, Event, FrameEnd, Place, ProgramFacts
from replay.extract.analysis import Analysis
from replay.extract.export.arrays import Arrays
from replay.extract.export.body import Body
from replay.extract.export.literals import comment
from replay.extract.export.names import Names
from replay.extract.export.preamble import window_arguments
from replay.extract.export.statements import Statements
from replay.extract.graph import Graph
from replay.extract.state import Context

_DEBUG_OUTPUT = enums("DEBUG_OUTPUT DEBUG_OUTPUT_SYNCHRONOUS")
_REPEATED = re.compile(r"glPixelStorei\(GL_PACK_((SWAP_BYTES|LSB_FIRST|SKIP_IMAGES|IMAGE_HEIGHT), 0|ALIGNMENT, 1)\)")
"""PyOpenGL made these calls for the upload that follows, and will make them again."""
_SIZE_OF_NO_WINDOW = (64, 64)


class Program:
    def __init__(self, body: Body, arrays: Arrays, marks: dict[int, str]) -> None:
        self.names = Names()
        self.calls = 0
        self.notes: dict[str, None] = {}
        self.sizes: dict[str, tuple[int, int]] = {}
        """By variable, of windows whose size is known only once their frames have been seen."""
        self._body, self._arrays, self._marks = body, arrays, marks
        self._statements = Statements(self.names, arrays)
        self._analysis = Analysis()
        self._facts: dict[int, ContextFacts] = {}
        self._drawables: dict[int, Drawable] = {}
        self._place: Place | None = None
        self._has_drawn = self._has_lost_upload = self._has_frames = False
        self._link_line = -1
        self._placed_attributes: set[tuple[int, bytes]] = set()

    def feed(self, event: Event) -> None:
        c = self._analysis.context
        if type(event) is not Call:
            self._note(event, c)
        elif c and self.names.context.id in self._drawables and not _is_noise(event, c):
            self._call(event, c)
        elif not c and gives_images(event.function):
            self._lost_upload(event)
        self._analysis.feed(event, is_wanted=False)

    def finish(self) -> None:
        c = self._analysis.context
        self._body.lines += self._analysis.closing_calls()
        if self._has_drawn and c:
            self._end_frame("marker", c)
        elif self._has_lost_upload and self._drawables and not self._has_frames:
            self._body.end_frame("save_frame()")
        self._body.finish()

    def _lost_upload(self, call: Call) -> None:
        current, self._has_lost_upload = self.names.context.id, True
        self._body.lines.append("glfw.make_context_current(None)")
        # With no context, no pixels were recorded.
        call.args = tuple(None if each is ADDRESS else each for each in call.args)
        self._call(call, Context(Graph(), {}))
        self._body.lines += [f"glfw.make_context_current({_window(current)})"] * (current in self._drawables)

    def _call(self, call: Call, c: Context) -> None:
        lines, drawable = self._body.lines, self._drawables.get(self.names.context.id, Drawable(0, 0))
        statements = self._statements.of(
            call, c, is_single_buffered=bool(drawable.width) and not drawable.double_buffered
        )
        place = call.site and call.site.place
        if place and place != self._place and not call.restored:
            lines.append(comment(f"{place}: {place.text.strip()}" if place.text else str(place)))
            self._place = place
        while call.function.role == "upload" and call.array and lines[-1:] and _REPEATED.match(lines[-1]):
            lines.pop()
            self.calls -= 1
        if not call.restored and call.index in self._marks:
            lines.append(comment(self._marks[call.index]))
        if not call.returned:
            lines.append(comment("vvv the program died in this call"))
        if statements[0].startswith("#"):
            self.notes[statements[0].strip("# .").replace("Left out:", "the program leaves out")] = None
        if call.function.core_name == "glBindAttribLocation" and isinstance(call.args[2], bytes):
            self._placed_attributes.add((call.args[0], call.args[2]))
        self._link_line = len(lines) if call.function.core_name == "glLinkProgram" else -1
        lines += statements
        self.calls += not statements[0].startswith("#")
        self._has_drawn |= call.function.draws

    def _note(self, record: Any, c: Context | None) -> None:
        lines, current = self._body.lines, self.names.context.id
        match record:
            case records.Header():
                self._statements.is_imported = bool(record.imported_from)
            case ContextFacts():
                self._facts[record.id] = record
            case records.Switch(context=number) if number in self._facts:
                if number != current and current in self._drawables:
                    lines += ["glFinish()"] * (not self._analysis.closing_calls())  # One thread stands in for all.
                if number != current and number in self._drawables:
                    lines.append(f"glfw.make_context_current({_window(number)})")
                self.names.context = self._facts[number]
            case Drawable() if c:
                self._set_drawable(record)
            case records.ContextEnd(context=number) if number in self._drawables:
                if self._has_drawn and c and number == current:
                    self._end_frame("marker", c)
                del self._drawables[number]
                self._body.lines.append(
                    f"glfw.hide_window({_window(number)})" if self._drawables else "# The context ended here."
                )
            case FrameEnd() if c and current in self._drawables:
                self._end_frame(record.cause, c)
            case ProgramFacts() if self._link_line >= 0:
                self._place_attributes(record)
            case records.MappedWrite(buffer, offset, data) if c:
                name = self.names.object("buffer", buffer, may_be_foreign=False)
                lines.append(f"write_mapped(mappings[{name}], {offset}, {self._arrays.flat(data, 'B', 'mapped')})")
            case records.Gap(what):
                self.notes[f"the trace lacks {what}"] = None

    def _set_drawable(self, drawable: Drawable) -> None:
        facts = self.names.context
        old, window = self._drawables.get(facts.id), _window(facts.id)
        if not old:
            peers = (number for number in self._drawables if self._facts[number].share_group == facts.share_group)
            arguments = window_arguments(facts, drawable, next(map(_window, peers), None))
            size = f"{drawable.width}, {drawable.height}"
            if max(drawable[:2]) <= 1:
                size, self.sizes[f"{window}_size"] = f"*{window}_size", _SIZE_OF_NO_WINDOW
            self._body.lines.append(f"{window} = open_window(\n    {size}, {arguments}\n)")
        elif old[:2] != drawable[:2] and min(drawable[:2]) > 0:
            self._body.lines.append(f"resize({drawable.width}, {drawable.height})")
        self._drawables[facts.id] = drawable

    def _place_attributes(self, facts: ProgramFacts) -> None:
        """Another driver may give the attributes other locations than those that the calls use."""
        program = self.names.object("program", facts.name, may_be_foreign=False)
        self._body.lines[self._link_line : self._link_line] = [
            f"glBindAttribLocation({program}, {location}, {name.encode()!r})"
            for name, location in facts.attributes.items()
            if location >= 0
            and not name.startswith("gl_")
            and (facts.name, name.encode()) not in self._placed_attributes
        ] * (len(facts.attributes) > 1)
        self._link_line = -1

    def _end_frame(self, cause: str, c: Context) -> None:
        is_read = cause == "readback"
        if cause != "swap" and c.bound("framebuffer", is_read).value.name:
            self._body.lines.append(f"copy_to_window(GL_{'READ' if is_read else 'DRAW'}_FRAMEBUFFER_BINDING)")
            x, y, width, height = c.choice("viewport").value or (0, 0, 0, 0)
            if (key := f"{_window(self.names.context.id)}_size") in self.sizes and min(x + width, y + height) > 0:
                self.sizes[key] = (x + width, y + height)
        bindings = (
            ("glBindFramebuffer, GL_READ_FRAMEBUFFER", "framebuffer", c.bound("framebuffer", True).value),
            ("glBindBuffer, GL_PIXEL_PACK_BUFFER", "buffer", c.bound("buffer", GL.PIXEL_PACK_BUFFER).value),
        )
        unbind = (
            f"({bind}, {self.names.object(kind, thing.name, may_be_foreign=False)})"
            for bind, kind, thing in bindings
            if thing and thing.name
        )
        self._body.end_frame(f"save_frame({', '.join(unbind)})")
        self._has_drawn, self._has_frames, self._place, self._link_line = False, True, None, -1


def _window(context: int) -> str:
    return f"window_{abs(context)}" if context else "window"


def _is_noise(call: Call, c: Context) -> bool:
    """Questions whose answers went to the program, and what PyOpenGL does for its own error checks."""
    function = call.function
    if call.error or "FramebufferStatus" in function.name:  # A finding may show there.
        return False
    if function.role == "query":
        return "Query" not in function.name or not (
            "Buffer" in function.name or c.bound("buffer", GL.QUERY_BUFFER).value
        )
    if function.name in ("glEnable", "glDisable"):
        return call.args[0] in _DEBUG_OUTPUT
    is_client_array = ADDRESS in call.args[-1:] and function.name.endswith("Pointer")  # It comes again with each draw.
    return is_client_array or function.name.startswith(("glDebugMessageC", "glGenLists"))
