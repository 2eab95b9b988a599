"""GL functions built from the call table, and the queries that everything else is made of."""

import ctypes
import re
import struct
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

from gltrace.spec import calls
from gltrace.spec.enums import GL
from gltrace.spec.features import features, has_function

C_TYPES: dict[str, Any] = {
    "": None,
    "b": ctypes.c_int8,
    "B": ctypes.c_uint8,
    "h": ctypes.c_int16,
    "H": ctypes.c_uint16,
    "i": ctypes.c_int32,
    "I": ctypes.c_uint32,
    "q": ctypes.c_int64,
    "Q": ctypes.c_uint64,
    "f": ctypes.c_float,
    "d": ctypes.c_double,
    "P": ctypes.c_void_p,
}
_FOUR_INTEGERS = ctypes.c_int32 * 4


def prototype(function: calls.Function) -> Any:
    argument_types = (ctypes.c_void_p if p.is_pointer else C_TYPES[p.code] for p in function.parameters)
    return ctypes.CFUNCTYPE(C_TYPES[function.result.code], *argument_types)


class Untyped(ctypes._CFuncPtr):  # type: ignore[name-defined,misc]
    """Without argument types ctypes passes ints and bytes as they are, which is its quickest way."""

    _flags_ = ctypes._FUNCFLAG_CDECL  # type: ignore[attr-defined]
    _restype_ = None


def bare_function(function: calls.Function, address: int) -> Any:
    """For a caller that wants no result, and gives data as bytes."""
    if all(not p.buffer if p.is_pointer else p.code in "bBhHiI" for p in function.parameters):
        return Untyped(address)
    return prototype(function)(address)


def vector_form(function: calls.Function, gl: "Driver") -> tuple[Any, Callable[..., bytes]] | None:
    """glVertex2fv for glVertex2f, and what packs its argument. ctypes passes bytes twice as fast as floats."""
    has_one = re.fullmatch("gl(Vertex|TexCoord|Color|Normal)[1-4][fd]", function.name)
    if not has_one or not (address := gl.find_address(f"{function.name}v")):
        return None
    return Untyped(address), struct.Struct("".join(each.code for each in function.parameters)).pack


@lru_cache(maxsize=256)
def _answer_type(getter: str, count: int) -> Any:
    return C_TYPES[calls.function(getter).parameters[-1].code] * max(count, 16)


class Driver:
    """One context's functions: `gl.glClear(...)`. Pointers are addresses, bytes or ctypes objects.

    It checks no errors. A query that the context lacks would raise one that the traced program could see, so
    callers ask `has` first.
    """

    def __init__(self, find_address: Callable[[str], int | None]) -> None:
        self.find_address = find_address

    def __getattr__(self, name: str) -> Any:
        address = self.find_address(name) if calls.is_function(name) else None
        if not address:
            raise AttributeError(f"the driver has no {name}")
        function = prototype(calls.function(name))(address)
        setattr(self, name, function)
        return function

    def values(self, getter: str, count: int, *args: Any) -> list[Any]:
        """Calls a query whose last parameter receives the answer."""
        getattr(self, getter)(*args, answer := _answer_type(getter, count)())
        return list(answer[:count])

    def value(self, getter: str, *args: Any) -> Any:
        getattr(self, getter)(*args, answer := _answer_type(getter, 1)())
        return answer[0]

    def integer(self, pname: int) -> int:
        self.glGetIntegerv(pname, answer := _FOUR_INTEGERS())
        return int(answer[0])

    def take_errors(self) -> list[int]:
        """Only a few, since a lost context reports one for ever."""
        return [error for _, error in zip(range(8), iter(self.glGetError, 0))]

    def text(self, name: int) -> str:
        address = self.glGetString(name)
        return ctypes.string_at(address).decode("utf-8", "replace") if address else ""

    @cached_property
    def es(self) -> bool:
        return self.text(GL.VERSION).startswith("OpenGL ES")

    @cached_property
    def version(self) -> tuple[int, int]:
        found = re.search(r"(\d+)\.(\d+)", self.text(GL.VERSION))
        return (int(found[1]), int(found[2])) if found else (0, 0)

    @cached_property
    def extensions(self) -> frozenset[str]:
        if self.version < (3, 0):
            return frozenset(self.text(GL.EXTENSIONS).split())
        addresses = (self.glGetStringi(GL.EXTENSIONS, index) for index in range(self.integer(GL.NUM_EXTENSIONS)))
        return frozenset(ctypes.string_at(address).decode("utf-8", "replace") for address in addresses if address)

    @cached_property
    def profile(self) -> str:
        if self.es:
            return "es"
        if self.version >= (3, 2):
            return "core" if self.integer(GL.CONTEXT_PROFILE_MASK) & GL.CONTEXT_CORE_PROFILE_BIT else "compatibility"
        stripped = self.version == (3, 1) and "GL_ARB_compatibility" not in self.extensions
        return "core" if stripped or self.forward_compatible else "compatibility"

    @cached_property
    def forward_compatible(self) -> bool:
        has_flags = not self.es and self.version >= (3, 0)
        return has_flags and bool(self.integer(GL.CONTEXT_FLAGS) & GL.CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT)

    @cached_property
    def _features(self) -> dict[str, bool]:
        return dict.fromkeys(features(self.profile, self.version, self.extensions), True)

    def has(self, feature: str) -> bool:
        """Takes a feature of spec/features.py, or the name of a function that comes with the state in question."""
        known = self._features
        if feature not in known:
            is_function = feature.startswith("gl")
            known[feature] = is_function and has_function(feature, self.profile, self.version, self.extensions)
        return known[feature]
