"""Keeps draws from reading vertex arrays that lie neither in a buffer nor, to their end, in memory of ours.

An offset becomes an address as soon as its buffer is deleted, so the driver's own state has to be asked.
"""

import contextlib
import ctypes
import re
from collections.abc import Iterator
from typing import Any

from gltrace.driver.functions import Driver
from gltrace.driver.vertex_arrays import (
    FIXED_ARRAYS,
    GENERIC,
    TEXTURE_COORD,
    Slot,
    VertexArray,
    client_unit,
    enabled_array,
    instance_range,
    switching_call,
    vertex_count,
)
from gltrace.spec.enums import GL, VALUES
from gltrace.trace.records import Call, elements

CHANGES_ARRAYS = re.compile(
    r"gl(?!Get).*(Pointer|ClientState|ClientAttrib|InterleavedArrays|VertexArray|VertexAttrib(Array|Binding|Divisor)"
    r"|VertexBuffer|VertexBinding|Format|DeleteBuffers)"
).match
DRAWS_ARRAYS = re.compile(
    r"gl(Begin$|ArrayElement|LockArrays|(Multi(Mode)?)?Draw(Range)?(Arrays|Element|Transform))"
).match

_KINDS = {VALUES[f"{kind}_ARRAY"]: kind for kind in FIXED_ARRAYS}
_MOST_VERTEX_ARRAYS = 1 << 12
_MOST_INDICES = 64


class ClientArrays:
    def __init__(self, gl: Driver) -> None:
        self.loose: list[tuple[Slot, VertexArray]] | None = []
        """The enabled arrays that have no buffer. None until they have been looked for."""
        self._gl = gl
        self._slots: set[Slot] = set()
        """All that may ever have been enabled."""
        self._sound: set[int] = set()
        """Vertex array objects that had none such."""
        self._vertex_array = 0
        self._memory: dict[object, tuple[int, int, Any]] = {}

    def keep(self, key: object, block: Any) -> None:
        """Memory that the driver goes on using after the call that gave it."""
        start = ctypes.cast(block, ctypes.c_void_p).value or 0
        self._memory[key] = (start, start + len(block), block)

    def follow(self, name: str, args: tuple[Any, ...]) -> None:
        """After a call that matches CHANGES_ARRAYS."""
        if name.startswith("glBindVertexArray"):
            self._vertex_array = self._gl.integer(GL.VERTEX_ARRAY_BINDING)
            self.loose = [] if self._vertex_array in self._sound else None
            return
        self.loose = None
        if re.search("Delete|VertexArray|ClientAttrib", name) or len(self._sound) > _MOST_VERTEX_ARRAYS:
            self._sound.clear()
            self._vertex_array = self._gl.integer(GL.VERTEX_ARRAY_BINDING) if self._gl.has("vertex arrays") else 0
        self._sound.discard(self._vertex_array)
        if name.startswith("glEnable") and "Attrib" in name:
            self._slots |= {(GENERIC, args[-1])} if args[-1] < self._limit(GL.MAX_VERTEX_ATTRIBS) else set()
        elif name.startswith(("glEnable", "glInterleaved")) and self._gl.has("legacy"):
            kinds = [_KINDS[value] for value in args if type(value) is int and value in _KINDS] or FIXED_ARRAYS
            units = [self._gl.integer(GL.CLIENT_ACTIVE_TEXTURE) - GL.TEXTURE0]
            indices = (
                units
                if name in ("glEnableClientState", "glInterleavedArrays")
                else range(self._limit(GL.MAX_TEXTURE_COORDS))
            )
            self._slots |= {(kind, index) for kind in kinds for index in (indices if kind == TEXTURE_COORD else [0])}

    def look(self) -> None:
        """Not between glBegin and glEnd."""
        found = ((slot, enabled_array(self._gl, slot)) for slot in sorted(self._slots))
        self.loose = [(slot, array) for slot, array in found if array and not array.buffer]
        if not self.loose:
            self._sound.add(self._vertex_array)

    def unsafe(self, draw: Call) -> list[Slot]:
        """The loose arrays of which the draw may read more than we hold."""
        given = draw.arguments
        base = given.get("basevertex") or 0
        vertices = given["i"] + 1 if "i" in given else vertex_count(self._gl, given)
        if (
            vertices is None
            or min(given.get("i", 0), *((base,) if isinstance(base, int) else (0, *elements(base, "i")))) < 0
        ):
            return [slot for slot, _ in self.loose or ()]
        ends = (
            (slot, array, array.pointer + array.bytes_read(vertices, instance_range(given)))
            for slot, array in self.loose or ()
        )
        blocks = self._memory.values()
        return [slot for slot, array, end in ends if not any(a <= array.pointer and end <= b for a, b, _ in blocks)]

    @contextlib.contextmanager
    def disabled(self, slots: list[Slot]) -> Iterator[None]:
        """Programs often leave arrays enabled that no shader reads, so the draw is still made."""
        self._switch(slots, on=False)
        try:
            yield
        finally:
            self._switch(slots, on=True)

    def _switch(self, slots: list[Slot], *, on: bool) -> None:
        for slot in slots:
            function, argument = switching_call(slot, on=on)
            with client_unit(self._gl, slot):
                getattr(self._gl, function)(argument)

    def _limit(self, pname: int) -> int:
        return min(self._gl.integer(pname), _MOST_INDICES) if self._gl.has("shaders") else 0
