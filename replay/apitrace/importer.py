"""Writes a capture's calls into a trace, with the contexts, frames and driver facts around them."""

import contextlib
import os
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from gltrace.errors import GltraceError, NoDriverError
from gltrace.model.shadow import Model, reads
from gltrace.shim.frames import Frames
from gltrace.spec import calls
from gltrace.spec.enums import VALUES
from gltrace.trace import container
from gltrace.trace.records import (
    ADDRESS,
    Call,
    ContextEnd,
    Drawable,
    Gap,
    Header,
    MappedRead,
    MappedWrite,
    Record,
    Switch,
)
from gltrace.trace.writer import TraceWriter
from gltrace.version import VERSION
from replay.apitrace import mappings, source, values
from replay.apitrace.source import Capture, Captured
from replay.apitrace.windows import Context, Windows
from replay.apitrace.witnesses import LocalDriver, Specification, Witness
from replay.gpu.hosts import open_host
from replay.gpu.pointers import SkipError

_WINDOW_SYSTEMS = ("glX", "egl")
_OTHER_SYSTEMS = {"wgl": "WGL", "CGL": "CGL", "IDirect": "Direct3D", "D3D": "Direct3D", "IDXGI": "Direct3D"}
_UNMEASURED_WINDOW = (32, 32)
_LARGEST_WINDOW = 1 << 14
_MOST_REASONS = 100


@dataclass
class ImportSummary:
    calls: int = 0
    frames: int = 0
    driver: str = ""
    no_driver: str = ""
    """Why there was none, if there was none."""
    missing: Counter[str] = field(default_factory=Counter)
    """Calls that were left out or not executed, by reason."""
    other_errors: int = 0
    """How often the captured program's glGetError gave another answer than it would have here."""
    assumed_context: bool = False
    damage: str = ""
    unfinished: str = ""
    """The call that never returned."""


class _Plan(NamedTuple):
    function: calls.Function
    convert: Any
    outputs: tuple[int, ...]
    is_modelled: bool
    is_about_buffers: bool


@cache
def _plan(name: str) -> _Plan:
    function = calls.function(name)
    outputs = tuple(position for position, each in enumerate(function.parameters) if each.kind == "out")
    return _Plan(
        function, values.argument_converter(function), outputs, reads(function), bool(mappings.FOLLOWED.match(name))
    )


def import_capture(capture: Capture, path: str, summary: ImportSummary, *, use_driver: bool = True) -> None:
    """`summary` is up to date at any moment."""
    model = Model()
    with contextlib.ExitStack() as stack:
        witness: Witness = Specification(model)
        summary.no_driver = "it was not asked for"
        try:
            if use_driver:
                witness, summary.no_driver = (local := LocalDriver(open_host())), ""
                stack.callback(local.player.close)
        except NoDriverError as error:
            summary.no_driver = str(error)
        header = Header(f"gltrace {VERSION}", os.path.basename(capture.path), "apitrace", not summary.no_driver)
        writer = TraceWriter(lambda: open(path, "wb+"), header)  # noqa: SIM115  The writer closes it.
        stack.callback(writer.abandon)
        importer = _Importer(writer, model, witness, summary)
        for captured in capture:
            importer.take(captured)
            if writer.failure:
                break
        importer.finish(capture)


class _Importer:
    def __init__(self, writer: TraceWriter, model: Model, witness: Witness, summary: ImportSummary) -> None:
        self._writer, self._model, self._witness, self._summary = writer, model, witness, summary
        self._windows = Windows(self._end_context)
        self._mappings = mappings.Mappings()
        self._frames = Frames(self._record, lambda: writer.discount_readback_frames(self._next))
        self._context: Context | None = None
        self._thread: int | None = None
        """None when the next call has to look at its context afresh."""
        self._threads: dict[int, int] = {}
        self._switch = Switch(-1, 0)
        self._next = 0
        self._last_is_unfinished = False
        self._pending_errors: dict[Context | None, int] = {}

    def take(self, captured: Captured) -> None:
        name = captured.name
        try:
            if calls.is_function(name):
                self._call(captured)
            elif name.startswith(_WINDOW_SYSTEMS):
                self._windows.follow(captured)
                self._thread = None
            elif name == "memcpy":
                self._copy(captured)
            elif other := next((system for start, system in _OTHER_SYSTEMS.items() if name.startswith(start)), None):
                raise GltraceError(f"this is a capture of {other}, and import reads those of GLX and EGL")
            else:
                self._miss(f"{name}: not a function that gltrace knows")
        except values.MISFITS:
            self._miss(f"{name}: its arguments are not those of the function")
        if captured.flags & source.ENDS_FRAME and self._enter(captured):
            self._frames.end(self._context, "swap")

    def finish(self, capture: Capture) -> None:
        summary, status = self._summary, container.CLOSED
        if not summary.calls:
            hint = "; `apitrace trace --api` must name the window system that the program uses"
            fault = f"{capture.path} is no capture that apitrace can read ({capture.damage})" if capture.damage else ""
            raise GltraceError(fault or f"{capture.path} holds no OpenGL call{hint}")
        if capture.damage:
            summary.damage, summary.unfinished, status = capture.damage, "", container.STOPPED
            self._record(Gap(f"the calls after {self._next - 1}, where the capture is cut off or damaged"))
        summary.frames = self._frames.count + bool(self._context and self._context.drawn)
        if summary.unfinished:
            self._writer.close_as_died(self._next - self._last_is_unfinished)
        self._writer.close(status)
        if self._writer.failure:
            raise GltraceError(f"cannot write the trace: {self._writer.failure}")

    def _call(self, captured: Captured) -> None:
        function, convert, outputs, is_modelled, is_about_buffers = _plan(captured.name)
        call = Call(captured.number, self._frames.count, function, convert(captured.arguments), captured.site)
        call.result, call.restored = values.result_value(function, captured.result), bool(captured.flags & source.FAKE)
        if not self._context and function.role != "query" and self._windows.assume_context(captured.thread):
            self._summary.assumed_context, self._thread = True, None
            self._record(Gap("the calls that made its context, so a compatibility context is assumed"))
        if function.name == "glViewport":
            self._measure(captured, call)
        context = self._context if captured.thread == self._thread else self._enter(captured)
        if outputs:
            self._settle_outputs(call, outputs)
        self._last_is_unfinished = bool(captured.flags & source.INCOMPLETE)
        if self._last_is_unfinished:  # It may well crash this driver too.
            self._summary.unfinished = f"call {call.index} {function.name}"
            self._write(call, outputs)
            return
        self._run(call)
        self._write(call, outputs)
        if is_modelled:
            self._model.feed(call)
        if context and self._model.context and not call.error:
            context.drawn |= function.draws
            mapped = self._mappings.follow(call, self._model.context, captured.result) if is_about_buffers else 0
            if record := self._witness.aftermath(call, mapped):
                self._record(record)
            if function.role == "readback":
                self._frames.read_back(context, call)

    def _run(self, call: Call) -> None:
        self._witness.prepare(call, self._record)
        try:
            self._witness.run(call)
        except SkipError as reason:
            if call.function.role != "query":
                self._miss(str(reason))
                call.restored = True  # It counts for the state, and gets no verdict.
        if call.error:
            self._pending_errors.setdefault(self._context, call.error)
            if call.function.role == "query" and not re.search("Tex|Sampler", call.function.name):
                call.error = 0  # It may have asked about what the captured driver has, and this one lacks.
        elif call.function.name == "glGetError" and self._summary.driver:
            self._summary.other_errors += call.result != self._pending_errors.pop(self._context, 0)

    def _settle_outputs(self, call: Call, outputs: tuple[int, ...]) -> None:
        """An output's address is an offset only while its buffer is bound."""
        context, args = self._model.context, list(call.args)
        for position in outputs:
            target = call.function.parameters[position].buffer
            if isinstance(args[position], int) and not (context and context.bound_buffer(VALUES[target])[0]):
                args[position] = ADDRESS
        call.args = tuple(args)

    def _write(self, call: Call, outputs: tuple[int, ...]) -> None:
        writer, given = self._writer, call.args
        if bytes in map(type, given):
            kinds = (parameter.kind for parameter in call.function.parameters)
            call.args = tuple(
                writer.data(v) if type(v) is bytes and kind != "text" else v for v, kind in zip(given, kinds)
            )
        if call.restored:
            if not call.error:
                writer.restored_call(call, before_last_call=False)
        else:
            written = {at: call.args[at] for at in outputs if type(given[at]) is bytes}
            if written:
                call.args = tuple(ADDRESS if at in written else value for at, value in enumerate(call.args))
            if call.index != self._next:
                writer.renumber(call.index)
            writer.call(call)
            writer.result(call, {} if call.error else written)
            self._next = call.index + 1
            self._summary.calls += 1
        call.args = given

    def _copy(self, captured: Captured) -> None:
        (_, address), (_, data), _ = captured.arguments
        context = self._enter(captured) and self._model.context
        if context and isinstance(data, bytes) and (write := self._mappings.write(context, address, data)):
            self._record(write)
        else:
            self._miss("memcpy: it writes to no buffer that is mapped in this context")

    def _measure(self, captured: Captured, viewport: Call) -> None:
        """A window is as large as the viewports that it has had."""
        context = self._windows.current.get(captured.thread)
        state = context and self._model.contexts.get(context.number)
        if (
            context
            and (surface := context.surface)
            and surface.is_window
            and not (state and state.draw_framebuffer.name)
        ):
            x, y, width, height = viewport.args
            old = surface.size or (1, 1)
            size = (max(old[0], x + width), max(old[1], y + height))
            if size != surface.size and max(size) <= _LARGEST_WINDOW:
                surface.size, self._thread = size, None

    def _enter(self, captured: Captured) -> Context | None:
        self._thread = captured.thread
        return self._make_current(
            self._windows.current.get(captured.thread), self._threads.setdefault(captured.thread, len(self._threads))
        )

    def _make_current(self, context: Context | None, thread: int) -> Context | None:
        self._context, switch = context, Switch(context.number if context else -1, thread)
        drawable = _drawable(context) if context else None
        if context and drawable and not context.drawable:
            facts, context.drawable = self._witness.begin(context, drawable)
            context.format, self._switch = context.drawable if drawable.width else context.format, switch
            self._summary.driver = facts.renderer and f"{facts.renderer}, {facts.version_text}"
            for record in (facts, switch, context.drawable):
                self._writer.record(record)
                self._model.feed(record)
        if switch != self._switch:
            self._switch = switch
            self._record(switch)
        if context and drawable and context.drawable and drawable[:2] != context.drawable[:2]:
            context.drawable = drawable
            self._record(drawable)
        return context

    def _end_context(self, context: Context) -> None:
        if not context.drawable:
            return
        peers = [other for other in self._windows.contexts.values() if other.group == context.group]
        if peers and not any(other.drawable for other in peers):
            self._make_current(peers[0], self._switch.thread)  # The objects live on in a context that is still unused.
        self._pending_errors.pop(context, None)
        self._record(ContextEnd(context.number))

    def _record(self, record: Record) -> None:
        self._writer.record(
            record._replace(data=self._writer.data(bytes(record.data)))
            if isinstance(record, MappedRead | MappedWrite)
            else record
        )
        self._model.feed(record)
        self._witness.follow(record)

    def _miss(self, reason: str) -> None:
        missing = self._summary.missing
        reason = reason if reason in missing or len(missing) < _MOST_REASONS else "other reasons"
        if reason not in missing:
            self._record(Gap(f"what some calls did ({reason})"))
        missing[reason] += 1


def _drawable(context: Context) -> Drawable:
    surface = context.surface
    if not surface:
        return Drawable(0, 0)
    width, height = surface.size or _UNMEASURED_WINDOW
    return context.format._replace(width=width, height=height, double_buffered=surface.is_window, srgb=surface.srgb)
