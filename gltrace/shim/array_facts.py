"""Describes the caller's pixel data as it was before PyOpenGL converted it. It never imports NumPy."""

import ctypes
import functools
from typing import Any

from gltrace.trace.records import ArrayFacts

_DTYPES = {
    **{"b": "int8", "B": "uint8", "h": "int16", "H": "uint16", "i": "int32", "I": "uint32"},
    **{"l": "int64", "L": "uint64", "q": "int64", "Q": "uint64", "e": "float16", "f": "float32", "d": "float64"},
}
_dtype_name = functools.lru_cache(maxsize=64)(str)  # NumPy spells one slowly.


def describe_array(original: Any, passed: Any) -> ArrayFacts | None:
    """`passed` is what PyOpenGL made of `original`. None for a pointer, which says nothing of its data."""
    given = _layout(passed)
    if given is None:
        return None
    dtype, shape, nbytes, contiguous = given
    container = type(original).__name__
    to_integers = dtype[0] in "iu"
    if isinstance(original, list | tuple):
        values = _flatten(original)
        own_dtype = "float" if any(isinstance(value, float) for value in values) else "int"
        value_range = (float(min(values)), float(max(values))) if values and to_integers else ()
        return ArrayFacts(container, own_dtype, shape, nbytes, True, dtype, value_range, not any(v % 1 for v in values))
    own = given if original is passed else _layout(original)
    if own is None or own[0] == dtype:
        return ArrayFacts(container, dtype, shape, nbytes, contiguous)
    if not to_integers or not nbytes or getattr(getattr(original, "dtype", None), "kind", "O") not in "biuf":
        return ArrayFacts(container, own[0], shape, nbytes, contiguous, dtype)
    value_range = (float(original.min()), float(original.max()))
    is_whole = value_range[1] > 1 or bool((original == passed).all())
    return ArrayFacts(container, own[0], shape, nbytes, contiguous, dtype, value_range, is_whole)


def _layout(value: Any) -> tuple[str, tuple[int, ...], int, bool] | None:
    if hasattr(type(value), "__array_interface__") and hasattr(value, "flags"):
        return _dtype_name(value.dtype), tuple(value.shape), int(value.nbytes), bool(value.flags.c_contiguous)
    if isinstance(value, ctypes._SimpleCData | ctypes._Pointer):
        return None
    try:
        with memoryview(value) as view:
            code = view.format.lstrip("<@=")
            return _DTYPES.get(code, code), view.shape or (), view.nbytes, view.c_contiguous
    except (TypeError, ValueError, BufferError):
        return None


def _flatten(nested: Any) -> list[Any]:
    values = list(nested)
    while values and isinstance(values[0], list | tuple):
        values = [value for row in values for value in row]
    return [value for value in values if isinstance(value, int | float)]
