"""What `gltrace info` says about a trace."""

from collections import Counter
from typing import Any

from gltrace.report.calls import call_json, call_label
from gltrace.report.caveats import import_note
from gltrace.spelling import plural, printable
from gltrace.trace.reader import Trace
from gltrace.trace.records import Call, ContextFacts, Drawable, FrameEnd, Gap, Header, Switch

_ENDS = {
    "closed": "closed",
    "died": "the program died, or is still running; every call that it made is here",
    "stopped": "recording stopped before the program ended",
    "damaged": "damaged",
}
_BUSIEST = 5


class Overview:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self.header = Header("", "")
        self.functions: Counter[str] = Counter()
        self.roles: Counter[str] = Counter()
        self.errors = self.frames = self.restored = 0
        self.contexts: dict[int, ContextFacts] = {}
        self.drawables: dict[int, Drawable] = {}
        self.threads: set[int] = set()
        self.gaps: dict[str, None] = {}
        self.last_call: Call | None = None

    def read(self) -> None:
        """If the trace is damaged, the figures cover its good part when that is raised."""
        context, has_drawn = -1, False
        try:
            for event in self._trace:
                if isinstance(event, Call):
                    self._count(event)
                    has_drawn |= event.function.draws and not event.restored
                elif isinstance(event, FrameEnd):
                    self.frames, has_drawn = self.frames + 1, False
                elif isinstance(event, Switch):
                    context = event.context
                    self.threads.add(event.thread)
                elif isinstance(event, ContextFacts):
                    self.contexts[event.id] = event
                elif isinstance(event, Drawable):
                    self.drawables[context] = event
                elif isinstance(event, Header):
                    self.header = event
                elif isinstance(event, Gap):
                    self.gaps[event.what] = None
        finally:
            self.frames += has_drawn

    def to_json(self) -> dict[str, Any]:
        return {
            "program": self.header.program,
            "imported_from": self.header.imported_from or None,
            "calls": self.functions.total(),
            "frames": self.frames,
            "contexts": len(self.contexts),
            "threads": len(self.threads),
            "end": self._trace.end,
            "unfinished_call": call_json(self._trace.unfinished) if self._trace.unfinished else None,
            "draws": self.roles["draw"],
            "uploads": self.roles["upload"],
            "readbacks": self.roles["readback"],
            "gl_errors": self.errors,
            "restored_calls": self.restored,
            "missing": list(self.gaps),
            "drivers": sorted({f"{c.renderer}, {c.version_text}" for c in self.contexts.values() if c.renderer}),
            "functions": dict(self.functions.most_common()),
            "bytes": self._trace.size,
        }

    def text(self) -> str:
        kinds = ", ".join(plural(self.roles[role], role) for role in ("draw", "upload", "readback"))
        rows = [
            ("trace", f"{self._trace.path} ({self._trace.size:,} bytes, written by {self.header.writer})"),
            ("program", self.header.program),
            ("imported", import_note(self.header)),
            ("calls", f"{self.functions.total()} ({kinds}, {plural(self.errors, 'GL error')})"),
            ("busiest", ", ".join(f"{name} {count}" for name, count in self.functions.most_common(_BUSIEST))),
            ("frames", str(self.frames)),
            *((f"context {number}", self._context_text(facts)) for number, facts in self.contexts.items()),
            ("restored", f"{self.restored} calls reproduce state read from the driver" if self.restored else ""),
            *(("missing", gap) for gap in self.gaps),
            ("end", _ENDS[self._trace.end]),
        ]
        if (last := self.last_call) and self._trace.end != "closed":
            rows.append(("last call", call_label(last) + ", which never returned" * (not last.returned)))
        return "".join(f"{label:>10}: {printable(value)}\n" for label, value in rows if value)

    def _count(self, call: Call) -> None:
        if call.restored:
            self.restored += 1
            return
        self.functions[call.function.name] += 1
        self.roles[call.function.role] += 1
        self.errors += bool(call.error)
        self.last_call = call

    def _context_text(self, facts: ContextFacts) -> str:
        drawable = self.drawables.get(facts.id)
        size = f"{drawable.width}x{drawable.height}" if drawable and drawable.width else "no default framebuffer"
        return ", ".join(filter(None, (facts.version_text, facts.renderer, size)))
