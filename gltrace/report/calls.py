"""Calls as `gltrace dump` shows them."""

import math
import struct
from functools import lru_cache
from typing import Any

from gltrace.spec.calls import Parameter
from gltrace.spec.enums import bit_names, enum_name
from gltrace.spec.parameters import PARAMETERS, value_text
from gltrace.spelling import printable
from gltrace.trace.records import ADDRESS, Blob, Call, elements, place_json

_MOST_ELEMENTS = 16
_LONGEST_TEXT = 60
_PLAIN_TYPES = frozenset({int, bytes})
"""Their equal values read alike, which 0.0 and -0.0 do not."""
_MOST_RECENT = 1 << 10
_recent_words: dict[tuple[str, tuple[Any, ...]], str] = {}
_as_float32 = struct.Struct("f").pack


class _Symbol(str):
    """A name, which text shows without quotes."""

    __slots__ = ()


def call_json(call: Call) -> dict[str, Any]:
    line: dict[str, Any] = {
        "call": call.index,
        "frame": call.frame,
        "function": call.function.name,
        "args": _arguments(call),
        "location": place_json(call.site.place if call.site else None),
    }
    if call.function.result.code:
        line["result"] = _value(call.function.result, call.result)
    if call.error:
        line["error"] = enum_name(call.error, "ErrorCode")
    if not call.returned:
        line["returned"] = False
    if call.restored:
        line["restored"] = True
    if call.array:
        line["array"] = {**call.array._asdict(), "value_range": list(map(_number, call.array.value_range))}
    return line


def call_label(call: Call) -> str:
    return f"call {call.index} {call.function.name}" + (f" at {call.site.place}" if call.site else "")


def call_text(call: Call) -> str:
    line = f"{'read' if call.restored else call.index:>7} {call_words(call)}"
    return f"{line}  # {printable(str(call.site.place))}" if call.site else line


def call_words(call: Call) -> str:
    """The function, its arguments and its outcome."""
    if call.result is not None or call.error or not call.returned or not _PLAIN_TYPES.issuperset(map(type, call.args)):
        return _words(call)
    if (key := (call.function.name, call.args)) not in _recent_words:
        if len(_recent_words) >= _MOST_RECENT:
            _recent_words.clear()
        _recent_words[key] = _words(call)
    return _recent_words[key]


def shortest_float(value: float) -> float:
    """For a finite float32, the number with the fewest digits that rounds to it."""
    return value if value % 1 == 0 and abs(value) < 1e7 else _shortest_fraction(value)


@lru_cache(maxsize=1 << 12)
def _shortest_fraction(value: float) -> float:
    shorter = (float(f"{value:.{digits}g}") for digits in range(6, 10) if abs(value) < 3e38)
    return next((each for each in shorter if _as_float32(each) == _as_float32(value)), value)


def _words(call: Call) -> str:
    arguments = ", ".join([f"{name}={_text(value)}" for name, value in _arguments(call).items()])
    line = f"{call.function.name}({arguments})"
    if call.result is not None:
        line += f" = {_text(_value(call.function.result, call.result))}"
    if call.error:
        line += f" -> {enum_name(call.error, 'ErrorCode')}"
    return printable(line + " never returned" * (not call.returned))


def _arguments(call: Call) -> dict[str, Any]:
    shown = {parameter.name: _value(parameter, value) for parameter, value in zip(call.function.parameters, call.args)}
    if "pname" in shown:
        pname, last = call.arguments["pname"], call.function.parameters[-1]
        if pname in PARAMETERS and PARAMETERS[pname].choices and not last.is_pointer:
            shown[last.name] = _Symbol(value_text(pname, call.args[-1]))
    return shown


def _value(parameter: Parameter, value: Any) -> Any:
    if type(value) is int:
        if parameter.kind == "enum":
            name = enum_name(value, parameter.group)
            return _Symbol(name) if name.startswith("GL_") else value
        if parameter.kind == "bits":
            return _Symbol(bit_names(value, parameter.group))
        if parameter.kind == "bool":
            return bool(value)
        return value if not parameter.is_pointer else {"offset": value} if value else None
    if isinstance(value, float):
        return _number(value, parameter.code)
    if isinstance(value, tuple):
        return [_value(parameter, item) for item in value]
    if isinstance(value, bytes | Blob):
        return _data(parameter, value)
    return _Symbol("<address>") if value is ADDRESS else None


def _data(parameter: Parameter, data: bytes | Blob) -> Any:
    if parameter.kind in ("text", "texts"):
        return bytes(data).decode("utf-8", "replace")
    if isinstance(data, Blob) and data.wanted > data.length:
        return {"bytes": data.length, "wanted": data.wanted}
    is_raw = parameter.code == "B" and not parameter.length.isdigit()
    if is_raw or parameter.code == "P" or len(data) > _MOST_ELEMENTS * parameter.element_size:
        return {"bytes": len(data)}
    return [_number(number, parameter.code) for number in elements(data, parameter.code)]


def _number(value: float, code: str = "d") -> float | str:
    if not math.isfinite(value):
        return _Symbol(value)  # JSON has no such numbers.
    return shortest_float(value) if code == "f" else value


def _text(value: Any) -> str:
    if type(value) is str:
        return repr(value if len(value) <= _LONGEST_TEXT else f"{value[:_LONGEST_TEXT]}...")
    if isinstance(value, list):
        return f"[{', '.join([str(item) if type(item) is float else _text(item) for item in value])}]"
    if isinstance(value, dict) and "offset" in value:
        return f"<offset {value['offset']}>"
    if isinstance(value, dict):
        return f"<{value['bytes']} bytes" + (f" of {value['wanted']} wanted>" if "wanted" in value else ">")
    return "NULL" if value is None else str(value)
