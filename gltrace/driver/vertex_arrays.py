"""Reads vertex array state from the driver, and works out how much of each array a draw reads."""

import array
import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from gltrace.driver.buffers import read_buffer
from gltrace.driver.functions import Driver
from gltrace.spec.enums import GL, VALUES, enums
from gltrace.spec.pixels import PIXEL_TYPES

GENERIC, TEXTURE_COORD = "VERTEX_ATTRIB", "TEXTURE_COORD"

# By the name that GL's enums give the array: its pointer function, and its size where that is fixed.
FIXED_ARRAYS = {
    "VERTEX": ("glVertexPointer", 0),
    "NORMAL": ("glNormalPointer", 3),
    "COLOR": ("glColorPointer", 0),
    "SECONDARY_COLOR": ("glSecondaryColorPointer", 0),
    "INDEX": ("glIndexPointer", 1),
    "FOG_COORD": ("glFogCoordPointer", 1),
    "EDGE_FLAG": ("glEdgeFlagPointer", 1),
    TEXTURE_COORD: ("glTexCoordPointer", 0),
}
_PACKED_TYPES = enums("INT_2_10_10_10_REV UNSIGNED_INT_2_10_10_10_REV UNSIGNED_INT_10F_11F_11F_REV")
_TYPE_BYTES = {GL.DOUBLE: 8, GL.FIXED: 4, **{enum: row.bytes for enum, row in PIXEL_TYPES.items()}}

Slot = tuple[str, int]
"""A key of FIXED_ARRAYS or GENERIC, and the texture unit or attribute index."""


class VertexArray(NamedTuple):
    function: str
    arguments: tuple[int, ...]
    """Those before the pointer."""
    pointer: int
    buffer: int
    element: int
    stride: int
    divisor: int = 0

    def bytes_read(self, vertices: int, instances: tuple[int, int]) -> int:
        first_instance, instance_count = instances
        count = first_instance - (-instance_count // self.divisor) if self.divisor else vertices
        return (count - 1) * (self.stride or self.element) + self.element if count > 0 else 0


def _element_bytes(size: int, type_: int) -> int:
    return 4 if type_ in _PACKED_TYPES else (4 if size == GL.BGRA else size) * _TYPE_BYTES.get(type_, 1)


@contextlib.contextmanager
def client_unit(gl: Driver, slot: Slot) -> Iterator[None]:
    wanted = GL.TEXTURE0 + slot[1]
    active = gl.integer(GL.CLIENT_ACTIVE_TEXTURE) if slot[0] == TEXTURE_COORD else wanted
    if active != wanted:
        gl.glClientActiveTexture(wanted)
    yield
    if active != wanted:
        gl.glClientActiveTexture(active)


def switching_call(slot: Slot, *, on: bool) -> tuple[str, int]:
    """The function and its argument. For texture coordinates, it acts on the active client unit."""
    (kind, index), verb = slot, "glEnable" if on else "glDisable"
    return (f"{verb}VertexAttribArray", index) if kind == GENERIC else (f"{verb}ClientState", VALUES[f"{kind}_ARRAY"])


def is_enabled(gl: Driver, slot: Slot) -> bool:
    kind, index = slot
    if kind == GENERIC:
        return bool(gl.value("glGetVertexAttribiv", index, GL.VERTEX_ATTRIB_ARRAY_ENABLED))
    with client_unit(gl, slot):
        return bool(gl.glIsEnabled(VALUES[f"{kind}_ARRAY"]))


def enabled_array(gl: Driver, slot: Slot) -> VertexArray | None:
    kind, index = slot
    if not is_enabled(gl, slot):
        return None
    if kind == GENERIC:
        return _generic_array(gl, index)
    with client_unit(gl, slot):
        function, fixed_size = FIXED_ARRAYS[kind]
        stride, buffer = (gl.integer(VALUES[f"{kind}_ARRAY_{field}"]) for field in ("STRIDE", "BUFFER_BINDING"))
        size = fixed_size or gl.integer(VALUES[f"{kind}_ARRAY_SIZE"])
        type_ = 0 if kind == "EDGE_FLAG" else gl.integer(VALUES[f"{kind}_ARRAY_TYPE"])
        pointer = gl.value("glGetPointerv", VALUES[f"{kind}_ARRAY_POINTER"]) or 0
    arguments = (*(() if fixed_size else (size,)), *((type_,) if type_ else ()), stride)
    return VertexArray(function, arguments, pointer, buffer, _element_bytes(size, type_), stride)


def _generic_array(gl: Driver, index: int) -> VertexArray:
    def ask(field: str) -> int:
        return int(gl.value("glGetVertexAttribiv", index, VALUES[f"VERTEX_ATTRIB_ARRAY_{field}"]))

    size, type_, stride, buffer = map(ask, ("SIZE", "TYPE", "STRIDE", "BUFFER_BINDING"))
    pointer = gl.value("glGetVertexAttribPointerv", index, GL.VERTEX_ATTRIB_ARRAY_POINTER) or 0
    if buffer and gl.has("vertex bindings"):
        # glVertexAttribFormat and glBindVertexBuffer leave the pointer as it was.
        binding = gl.value("glGetVertexAttribiv", index, GL.VERTEX_ATTRIB_BINDING)
        stride = gl.value("glGetIntegeri_v", GL.VERTEX_BINDING_STRIDE, binding)
        pointer = gl.value("glGetInteger64i_v", GL.VERTEX_BINDING_OFFSET, binding)
        pointer += gl.value("glGetVertexAttribiv", index, GL.VERTEX_ATTRIB_RELATIVE_OFFSET)
    arguments: tuple[int, ...]
    if gl.version >= (3, 0) and ask("INTEGER"):
        function, arguments = "glVertexAttribIPointer", (index, size, type_, stride)
    else:
        function, arguments = "glVertexAttribPointer", (index, size, type_, ask("NORMALIZED"), stride)
    divisor = ask("DIVISOR") if gl.has("instancing") else 0
    return VertexArray(function, arguments, pointer, buffer, _element_bytes(size, type_), stride, divisor)


def instance_range(args: dict[str, Any]) -> tuple[int, int]:
    is_multi = not isinstance(args.get("count"), int)
    return args.get("baseinstance", 0), args.get("instancecount", 1 if is_multi else args.get("primcount", 1))


def vertex_count(gl: Driver, args: dict[str, Any]) -> int | None:
    """One past the last vertex that a draw reads, from its recorded arguments. None where that cannot be told."""
    if "count" not in args:
        return None

    def each(name: str) -> list[int]:
        value = args.get(name) or 0
        return [value] * len(counts) if isinstance(value, int) else list(_numbers(bytes(value), "i"))

    counts = [args["count"]] if isinstance(args["count"], int) else list(_numbers(bytes(args["count"] or b""), "i"))
    if "indices" not in args:
        return max(
            (first + count for first, count in zip(each("start" if "start" in args else "first"), counts)), default=0
        )
    if args["type"] not in (GL.UNSIGNED_BYTE, GL.UNSIGNED_SHORT, GL.UNSIGNED_INT):
        return 0
    index_type, highest = PIXEL_TYPES[args["type"]], -1
    lists = args["indices"] if isinstance(args["indices"], tuple) else (args["indices"],)
    for indices, count, base in zip(lists, counts, each("basevertex")):
        if not isinstance(indices, int | None):
            data: bytes | None = bytes(indices)
        elif gl.integer(GL.ELEMENT_ARRAY_BUFFER_BINDING):
            data = read_buffer(gl, GL.ELEMENT_ARRAY_BUFFER, indices or 0, count * index_type.bytes)
        else:
            data = b""
        if data is None:
            return None
        numbers = set(_numbers(data, index_type.code)) - _restart_indices(gl, index_type.bytes)
        highest = max(highest, max(numbers, default=-1 - base) + base)
    return highest + 1


def _numbers(data: bytes, code: str) -> "array.array[int]":
    numbers = array.array(code)
    numbers.frombytes(data[: len(data) - len(data) % numbers.itemsize])
    return numbers


def _restart_indices(gl: Driver, index_bytes: int) -> set[int]:
    if gl.has("fixed restart") and gl.glIsEnabled(GL.PRIMITIVE_RESTART_FIXED_INDEX):
        return {(1 << 8 * index_bytes) - 1}
    if gl.has("glPrimitiveRestartIndex") and gl.glIsEnabled(GL.PRIMITIVE_RESTART):
        return {gl.integer(GL.PRIMITIVE_RESTART_INDEX) & 0xFFFFFFFF}
    return set()
