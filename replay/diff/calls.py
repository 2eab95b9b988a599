"""The calls of two traces, paired whatever the names of their objects."""

import re
from array import array
from collections import Counter
from typing import Any

import numpy as np
import xxhash

from gltrace.model.context import Context
from gltrace.model.lowering import is_operation, lower
from gltrace.model.operations import Pixels
from gltrace.model.shadow import Model
from gltrace.report.calls import call_text
from gltrace.spec.calls import Parameter
from gltrace.trace.reader import Trace
from gltrace.trace.records import Blob, Call
from replay.diff.alignment import align
from replay.diff.summary import Difference, DiffSummary
from replay.soft import transfer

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


def _without_padding(upload: Call, context: Context) -> int | None:
    """A digest of its pixels alone. The bytes between them may be anything."""
    pixels, given = getattr(lower(upload, context), "source", None), upload.arguments
    size = (given.get("width", 0), given.get("height", 1), given.get("depth", 1))
    if not isinstance(pixels, Pixels) or min(size) <= 0 or transfer.obstacle(pixels, size) is not None:
        return None
    values = transfer.elements(pixels, size).values
    return xxhash.xxh3_64_intdigest(np.ascontiguousarray(values).data)


class _Survey:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.indices, self.exact, self.lines = array("q"), array("q"), array("q")
        self.matters = bytearray()
        """Whether it is worth a mention that the other trace lacks the call. Textures are compared at the draws."""
        matters: dict[str, bool] = {}
        model = Model()
        for call in trace:
            model.feed(call)
            if not isinstance(call, Call) or call.restored or call.function.role == "query":
                continue
            function, arguments = call.function, _arguments(call)
            if function.role == "upload" and model.context and (texels := _without_padding(call, model.context)):
                arguments[-1] = texels
            if function.name not in matters:
                matters[function.name] = (
                    not is_operation(function)
                    and function.role != "readback"
                    and not re.match(_BOOKKEEPING, function.name)
                )
            self.indices.append(call.index)
            self.exact.append(hash((function.core_name, call.error, *arguments)))
            self.lines.append(line_key(call))
            self.matters.append(matters[function.name])

    def call(self, position: int) -> Call:
        return next(call for call in self.trace.calls() if call.index == self.indices[position])


def compare_calls(first: Trace, second: Trace, summary: DiffSummary) -> None:
    """Reports the first pair whose arguments differ. A call that one side lacks counts only if results differ."""
    a, b = _Survey(first), _Survey(second)
    pairs = align((a.exact, a.lines), (b.exact, b.lines), pairs_leftovers=False)
    unequal = [(i, j) for i, j in pairs if i is None or j is None or a.exact[i] != b.exact[j]]
    # A call that the other side makes elsewhere has only moved, as when a program iterates over a set.
    surplus = Counter(a.exact[i] for i, _ in unequal if i is not None)
    surplus.subtract(b.exact[j] for _, j in unequal if j is not None)
    changed = [
        (i, j) for i, j in unequal if i is not None and j is not None and surplus[a.exact[i]] > 0 > surplus[b.exact[j]]
    ]
    only_a = [i for i, j in unequal if j is None and i is not None]
    only_b = [j for i, j in unequal if i is None and j is not None]
    compared = len(a.exact) - len(only_a)
    summary.count("calls", compared=compared, differed=len(changed), only_in_a=len(only_a), only_in_b=len(only_b))
    if changed:
        summary.report("call", _changed(a.call(changed[0][0]), b.call(changed[0][1])))
    for label, survey, positions in () if summary.clean else (("a", a, only_a), ("b", b, only_b)):
        position = next((each for each in positions if survey.matters[each] and surplus[survey.exact[each]]), None)
        if position is not None:
            call = survey.call(position)
            message = f"this is the first call, apart from those on objects and textures, that only {label} makes"
            summary.report(label, Difference("call", message, {label: _text(call)}, (call.index, call.site)))


def _text(call: Call) -> str:
    return call_text(call).strip().partition(" ")[2].partition("  # ")[0]


def _changed(a: Call, b: Call) -> Difference:
    pairs = zip(a.function.parameters, _arguments(a), _arguments(b))
    names = [parameter.name for parameter, in_a, in_b in pairs if in_a != in_b] or ["its error"]
    message = f"this {a.function.name} is the first call that differs, in {', '.join(names)}"
    related = (("b calls it here", (b.index, b.site)),)
    return Difference("call", message, {"a": _text(a), "b": _text(b)}, (a.index, a.site), related)
