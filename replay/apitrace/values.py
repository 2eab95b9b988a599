"""apitrace's values as a trace holds them. A value of the wrong kind raises one of MISFITS."""

import struct
from collections.abc import Callable
from functools import cache
from typing import Any, Final

from gltrace.driver.functions import C_TYPES
from gltrace.spec.calls import Function, Parameter
from gltrace.trace.records import ADDRESS

MISFITS: Final = (TypeError, ValueError, struct.error)

Converter = Callable[[Any], Any]


def _scalar(code: str) -> Converter:
    c_type = C_TYPES["Q" if code == "P" else code]
    if code in "fd":
        return lambda value: c_type(value).value
    return lambda value: c_type(int(value)).value


def _data(code: str, value: Any) -> bytes:
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, list):
        return struct.pack(f"{len(value)}{code}", *map(_scalar(code), value))
    if not isinstance(value, bytes):
        raise TypeError
    return value


def _pointer(parameter: Parameter) -> Converter:
    def convert(value: Any) -> Any:
        if isinstance(value, int):
            # apitrace follows an input unless a buffer is bound. An output stays an offset until its binding is known.
            return None if not value else _scalar("Q")(value) if parameter.buffer else ADDRESS
        is_followed = value is not None and parameter.kind not in ("opaque", "kept")
        return _data(parameter.code, value) if is_followed and parameter.code != "P" else ADDRESS

    def convert_each(value: Any) -> Any:
        if not isinstance(value, list):
            return ADDRESS if value else None
        is_offset = parameter.kind == "offsets"
        return tuple(
            _scalar("Q")(item) if is_offset and isinstance(item, int) else _data("B", item or "") for item in value
        )

    if parameter.kind == "text":
        return lambda value: value.encode() if isinstance(value, str) else convert(value)
    return convert_each if parameter.kind in ("texts", "offsets") else convert


@cache
def argument_converter(function: Function) -> Callable[[list[tuple[str, Any]]], tuple[Any, ...]]:
    converters = [_pointer(each) if each.is_pointer else _scalar(each.code) for each in function.parameters]
    return lambda given: tuple([convert(value) for convert, (_, value) in zip(converters, given, strict=True)])


def result_value(function: Function, value: Any) -> Any:
    expected = function.result
    if value is None or not expected.code:
        return None
    if expected.is_pointer:
        return value.encode() if isinstance(value, str) else ADDRESS if value else None
    return _scalar(expected.code)(value)
