"""The calls of two traces, paired whatever the names of their objects."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import xxhash

from gltrace.model.context import Context
from gltrace.model.lowering import is_operation, lower
from gltrace.model.operations import Pixels
from gltrace.model.programs import Program
from gltrace.model.shadow import Model
from gltrace.report.calls import call_words
from gltrace.spec import calls
from gltrace.spec.calls import Function, Parameter, is_function
from gltrace.spec.enums import GL
from gltrace.trace.reader import Trace
from gltrace.trace.records import Blob, Call, Header, ProgramFacts
from replay.diff.alignment import align
from replay.diff.summary import Difference, DiffSummary
from replay.soft import transfer

_BOOKKEEPING = r"gl(Gen|Create|Delete|Bind|PixelStore|ObjectLabel|Finish|Flush)"
_NOTHING = {"location": -1, "uniform block": GL.INVALID_INDEX, "storage block": GL.INVALID_INDEX}
_LEAST_ADDRESS = 1 << 32
_MOST_UNEQUAL = 1 << 15


def line_key(call: Call) -> int:
    """Equal for calls of one function from lines that read alike, wherever an edit has moved them."""
    return hash((call.function.core_name, call.site and call.site.place.text))


def _is_name(parameter: Parameter) -> bool:
    """The call table gives the names of display lists no handle."""
    return bool(parameter.handle) or (parameter.name in ("list", "base") and parameter.code == "I")


def _plain(parameter: Parameter, value: Any) -> Any:
    """Without what differs from run to run."""
    if parameter.kind in ("out", "opaque", "kept"):
        return None
    if _is_name(parameter):
        return value != _NOTHING.get(parameter.handle, 0)
    if parameter.is_pointer and isinstance(value, int) and value >= _LEAST_ADDRESS:
        return None
    if type(value) is bytes:
        return value
    if isinstance(value, tuple):
        return tuple(_plain(parameter, item) for item in value)
    return xxhash.xxh3_64_intdigest(bytes(value)) if isinstance(value, Blob) else repr(value)


@lru_cache(maxsize=1 << 12)
def _has_only_numbers(name: str) -> bool:
    return is_function(name) and not any(each.is_pointer or _is_name(each) for each in calls.function(name).parameters)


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


class _Seen(NamedTuple):
    exact: int
    line: int
    call: int
    function: Function


def _survey(trace: Trace, *, names_uniforms: bool) -> Iterator[_Seen]:
    model = Model()
    uniforms: WeakKeyDictionary[Program, dict[int, tuple[str, int]]] = WeakKeyDictionary()
    for call in trace.events(wanted=lambda function: function.role != "query"):
        if type(call) is not Call or call.function.role != "draw":
            model.feed(call)
        context = model.context
        if type(call) is ProgramFacts and context and names_uniforms:
            places = {at: (each.name, n) for each in call.uniforms for n, at in enumerate(each.locations)}
            uniforms[context.share.programs[call.name]] = places
        if isinstance(call, Call) and not call.restored and (function := call.function).role != "query":
            arguments = [repr(call.args)] if _has_only_numbers(function.name) else _arguments(call)
            if function.role == "upload" and context and (texels := _without_padding(call, context)):
                arguments[-1] = texels
            elif function.parameters and function.parameters[0].handle == "location" and context and context.program:
                arguments.append(uniforms.get(context.program, {}).get(call.args[0]))
            yield _Seen(hash((function.core_name, call.error, *arguments)), line_key(call), call.index, function)


def _matters(function: Function) -> bool:
    """Whether it is worth a mention that the other trace lacks the call. Textures are compared at the draws."""
    return not is_operation(function) and function.role != "readback" and not re.match(_BOOKKEEPING, function.name)


def _find(trace: Trace, seen: _Seen) -> Call:
    return next(call for call in trace.calls() if call.index == seen.call)


def compare_calls(first: Trace, second: Trace, summary: DiffSummary) -> None:
    """Reports the first pair whose arguments differ. A call that one side lacks counts only if results differ."""
    unequal: list[tuple[_Seen | None, _Seen | None]] = []
    counts = Counter(compared=0, differed=0, only_in_a=0, only_in_b=0)
    # An import knows only some of its uniforms' names.
    is_imported = any(
        isinstance(head := next(iter(each), None), Header) and head.imported_from for each in (first, second)
    )
    in_a, in_b = (_survey(each, names_uniforms=not is_imported) for each in (first, second))
    for a, b in align(in_a, in_b, 2, pairs_leftovers=False):
        counts["compared" if a and b else "only_in_a" if a else "only_in_b"] += 1
        if not (a and b and a.exact == b.exact):
            if len(unequal) < _MOST_UNEQUAL:
                unequal.append((a, b))
            else:
                counts["differed"] += bool(a and b)
    # A call that the other side makes elsewhere has only moved, as when a program iterates over a set.
    surplus = Counter(a.exact for a, _ in unequal if a)
    surplus.subtract(b.exact for _, b in unequal if b)
    changed = [(a, b) for a, b in unequal if a and b and surplus[a.exact] > 0 > surplus[b.exact]]
    counts["differed"] += len(changed)
    summary.count("calls", **counts)
    if changed:
        summary.report("call", _changed(_find(first, changed[0][0]), _find(second, changed[0][1])))
    for side, (label, trace) in enumerate(() if summary.clean else zip("ab", (first, second))):
        lone = (each for pair in unequal if (each := pair[side]) and not pair[1 - side])
        if seen := next((each for each in lone if _matters(each.function) and surplus[each.exact]), None):
            call = _find(trace, seen)
            message = f"this is the first call, apart from those on objects and textures, that only {label} makes"
            summary.report(label, Difference("call", message, {label: call_words(call)}, (call.index, call.site)))


def _changed(a: Call, b: Call) -> Difference:
    pairs = zip(a.function.parameters, _arguments(a), _arguments(b))
    names = [parameter.name for parameter, in_a, in_b in pairs if in_a != in_b]
    names = names or ["its error" if a.error != b.error else "the uniform that it sets"]
    message = f"this {a.function.name} is the first call that differs, in {', '.join(names)}"
    related = (("b calls it here", (b.index, b.site)),)
    return Difference("call", message, {"a": call_words(a), "b": call_words(b)}, (a.index, a.site), related)
