"""Checks that decoded msgpack values have the types that records and signatures promise."""

import operator
import struct
import types
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, get_args, get_origin

from gltrace.spec.calls import Function, Parameter
from gltrace.trace import limits
from gltrace.trace.encoding import excess_of_numbers
from gltrace.trace.records import Address, Blob

T = TypeVar("T")
_CODES = frozenset("bBhHiIqQfdP")
_FLOAT_CODES = ("f", "d")
_POINTER_TYPES = (type(None), int, bytes, Blob, Address)
_TEXT_TYPES = (type(None), bytes, Address)


def typed(value: Any, annotation: type[T]) -> T:
    """`value` as an instance of the annotation. Raises TypeError where it is none."""
    converted: T = value if type(value) is annotation else _converter(annotation)(value)  # type: ignore[arg-type]
    return converted


@cache
def _converter(annotation: Any) -> Callable[[Any], Any]:
    origin, parts = get_origin(annotation), get_args(annotation)
    fields = annotation.__annotations__.values() if hasattr(annotation, "_fields") else ()
    inner = [_converter(part) for part in parts or fields if part is not Ellipsis]
    if origin is types.UnionType:
        return lambda value: value if isinstance(value, parts) else inner[0](value)
    stored_as: Any = tuple if fields else origin or annotation

    def convert(value: Any) -> Any:
        if value.__class__ is not stored_as:
            raise TypeError(f"found {type(value).__name__} in place of {getattr(annotation, '__name__', annotation)}")
        if fields:  # zip drops the fields that a later version has added.
            return annotation(*[each(item) for each, item in zip(inner, value)])
        if origin is dict:
            return {inner[0](key): inner[1](item) for key, item in value.items()}
        return tuple(map(inner[0], value)) if origin else value

    return convert


@cache
def _pointer_test(kind: str) -> Callable[[Any], bool]:
    if kind in ("text", "texts"):
        return lambda value: all(
            isinstance(v, _TEXT_TYPES) for v in (value if type(value) is tuple and kind == "texts" else (value,))
        )
    if kind == "offsets":
        return lambda value: all(isinstance(v, _POINTER_TYPES) for v in (value if type(value) is tuple else (value,)))
    return lambda value: isinstance(value, _POINTER_TYPES)


def _value_test(parameter: Parameter) -> Callable[[Any], bool]:
    if parameter.is_pointer:
        return _pointer_test(parameter.kind)
    if parameter.code in _FLOAT_CODES:
        return lambda value: type(value) is float
    limit = 1 << 8 * struct.calcsize(parameter.code)
    allowed = range(-limit // 2, limit // 2) if parameter.code.islower() else range(limit)
    return lambda value: type(value) is int and value in allowed


def check_data_size(parameter: Parameter, value: object) -> None:
    if type(value) is Blob and (excess := excess_of_numbers(parameter, value.length)):
        raise ValueError(excess)


def check_signature(function: Function) -> None:
    """For one that the call table lacks."""
    if len(function.parameters) > limits.PARAMETERS or not _CODES.issuperset(p.code for p in function.parameters):
        raise ValueError("a signature has too many parameters, or one of an unknown type")


def argument_checker(function: Function) -> Callable[[tuple[Any, ...]], tuple[Any, ...]]:
    tests = [_value_test(parameter) for parameter in function.parameters]
    pointers = [each for each in enumerate(function.parameters) if each[1].is_pointer]

    def checked(args: tuple[Any, ...]) -> tuple[Any, ...]:
        if type(args) is not tuple or len(args) != len(tests) or not all(map(operator.call, tests, args)):
            raise TypeError(f"the arguments do not fit {function.name}")
        for position, parameter in pointers:
            check_data_size(parameter, args[position])
        return args

    return checked
