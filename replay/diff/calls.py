"""The calls of two traces, paired whatever the names of their objects."""

import re
from array import array
from typing import Any

import xxhash

from gltrace.model.lowering import is_operation
from gltrace.report.calls import call_text
from gltrace.spec.calls import Parameter
from gltrace.trace.reader import Trace
from gltrace.trace.records import Blob, Call
from replay.diff.alignment import align
from replay.diff.summary import Difference, DiffSummary

_BOOKKEEPING = r"gl(Gen|Create|Delete|Bind|PixelStore|ObjectLabel|Finish|Flush)"
_LEAST_ADDRESS = 1 << 32


def line_key(call: Call) -> int:
    """Equal for calls of one function from lines that read alike, wherever an edit has moved them."""
    return hash((call.function.core_name, call.site and call.site.place.text))


def _plain(parameter: Parameter, value: Any) -> Any:
    """Without what differs from run to run."""
    if parameter.kind in ("out", "opaque", "kept"):
        return None
    if parameter.handle:
        return value != 0
    if parameter.is_pointer and isinstance(value, int) and value >= _LEAST_ADDRESS:
        return None
    if isinstance(value, tuple):
        return tuple(_plain(parameter, item) for item in value)
    return xxhash.xxh3_64_intdigest(bytes(value)) if isinstance(value, Blob) else repr(value)


def _arguments(call: Call) -> list[Any]:
    return [_plain(parameter, value) for parameter, value in zip(call.function.parameters, call.args)]


class _Survey:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.indices, self.exact, self.lines = array("q"), array("q"), array("q")
        self.matters = bytearray()
        """Whether it is worth a mention that the other trace lacks the call. Textures are compared at the draws."""
        matters: dict[str, bool] = {}
        for call in trace.calls():
            function = call.function
            if function.role == "query":
                continue
            if function.name not in matters:
                matters[function.name] = (
                    not is_operation(function)
                    and function.role != "readback"
                    and not re.match(_BOOKKEEPING, function.name)
                )
            self.indices.append(call.index)
            self.exact.append(hash((function.core_name, call.error, *_arguments(call))))
            self.lines.append(line_key(call))
            self.matters.append(matters[function.name])

    def call(self, position: int) -> Call:
        return next(call for call in self.trace.calls() if call.index == self.indices[position])


def compare_calls(first: Trace, second: Trace, summary: DiffSummary) -> None:
    """Reports the first pair whose arguments differ. A call that one side lacks counts only if results differ."""
    a, b = _Survey(first), _Survey(second)
    counts = dict.fromkeys(("compared", "differed", "only_in_a", "only_in_b"), 0)
    changed, lone = None, None
    for i, j in align((a.exact, a.lines), (b.exact, b.lines), pairs_leftovers=False):
        if i is not None and j is not None:
            counts["compared"] += 1
            if a.exact[i] != b.exact[j]:
                counts["differed"] += 1
                changed = changed or (i, j)
        else:
            side, survey, position = ("a", a, i) if i is not None else ("b", b, j or 0)
            counts[f"only_in_{side}"] += 1
            lone = lone or ((side, survey, position) if survey.matters[position] else None)
    summary.count("calls", **counts)
    if changed:
        summary.report("call", _changed(a.call(changed[0]), b.call(changed[1])))
    if lone and not summary.clean:
        call = lone[1].call(lone[2])
        message = f"this is the first call, apart from those on objects and textures, that only {lone[0]} makes"
        summary.report("lone call", Difference("call", message, {lone[0]: _text(call)}, (call.index, call.site)))


def _text(call: Call) -> str:
    return call_text(call).strip().partition(" ")[2].partition("  # ")[0]


def _changed(a: Call, b: Call) -> Difference:
    pairs = zip(a.function.parameters, _arguments(a), _arguments(b))
    names = [parameter.name for parameter, in_a, in_b in pairs if in_a != in_b] or ["its error"]
    message = f"this {a.function.name} is the first call that differs, in {', '.join(names)}"
    related = (("b calls it here", (b.index, b.site)),)
    return Difference("call", message, {"a": _text(a), "b": _text(b)}, (a.index, a.site), related)
