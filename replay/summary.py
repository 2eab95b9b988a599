"""What a replay did, for either back end."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gltrace.report.calls import call_label
from gltrace.spelling import plural, printable
from gltrace.trace.records import Call, place_json

_MOST_MISMATCHES = 50


@dataclass
class ReplaySummary:
    backend: str
    verified: bool = False
    calls: int = 0
    frames: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    """Calls that were not executed, by reason."""
    readbacks: dict[str, int] = field(default_factory=lambda: {"matched": 0, "differed": 0, "undefined": 0})
    errors: dict[str, int] = field(default_factory=lambda: {"matched": 0, "differed": 0})
    mismatches: list[tuple[str, Call, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    output: Path | None = None

    @property
    def clean(self) -> bool:
        return not self.readbacks["differed"] and not self.errors["differed"]

    def count_readback(self, call: Call, outcome: str, detail: str = "") -> None:
        """`outcome` is `matched`, `differed` or `undefined`."""
        self.readbacks[outcome] += 1
        if outcome != "matched" and self.readbacks[outcome] <= _MOST_MISMATCHES:
            self.mismatches.append((outcome, call, detail))

    def count_error(self, call: Call, outcome: str, detail: str = "") -> None:
        self.errors[outcome] += 1
        if outcome != "matched" and self.errors[outcome] <= _MOST_MISMATCHES:
            self.mismatches.append((outcome, call, detail))

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < _MOST_MISMATCHES:
            self.notes.append(text)

    def to_json(self) -> dict[str, Any]:
        return {
            "backend": self.backend,
            "calls": self.calls,
            "frames": self.frames,
            "skipped_calls": self.skipped.total(),
            "skipped": dict(self.skipped),
            "readbacks": self.readbacks,
            "errors": self.errors,
            "mismatches": [
                {
                    "outcome": outcome,
                    "call": call.index,
                    "function": call.function.name,
                    "location": place_json(call.site.place if call.site else None),
                    "message": detail,
                }
                for outcome, call, detail in self.mismatches
            ],
            "notes": self.notes,
        }

    def text(self) -> str:
        lines = [f"{outcome}: {call_label(call)}: {detail}" for outcome, call, detail in self.mismatches]
        lines += [f"skipped {plural(count, 'call')}: {reason}" for reason, count in self.skipped.items()]
        lines += [f"note: {note}" for note in self.notes]
        lines.append(f"replayed {plural(self.calls, 'call')} and {plural(self.frames, 'frame')} on {self.backend}")
        if self.verified:
            for label, counts in (("read-backs", self.readbacks), ("GL errors", self.errors)):
                lines.append(f"{label}: " + ", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
        if self.output:
            lines.append(f"pictures are in {self.output}")
        return "".join(f"{printable(line)}\n" for line in lines)
