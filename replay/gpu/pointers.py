"""Memory for a call's pointer arguments, never smaller than what the driver will read or write."""

import ctypes
import mmap
from typing import Any

from gltrace.driver.buffers import bound_buffer
from gltrace.driver.functions import Driver
from gltrace.driver.sizes import wanted_bytes
from gltrace.spec.calls import Function, Parameter
from gltrace.spec.enums import GL
from gltrace.spec.pixels import PIXEL_TYPES
from gltrace.trace.records import ADDRESS, Blob, Call, elements

_WIDEST_PIXEL = {"format": GL.RGBA, "type": GL.FLOAT}
_LONGEST_VECTOR = 128
_SCRATCH = 1 << 16
_LARGEST_HEAP_BLOCK = 1 << 20


class SkipError(Exception):
    """This call cannot be replayed, for the reason given."""


def zeros(length: int) -> "ctypes.Array[ctypes.c_char]":
    """Large blocks cost nothing until they are touched, and a call that fails never touches them."""
    if length <= _LARGEST_HEAP_BLOCK:
        return ctypes.create_string_buffer(length)
    try:
        return (ctypes.c_char * length).from_buffer(mmap.mmap(-1, length, mmap.MAP_PRIVATE | 0x4000))  # MAP_NORESERVE
    except (OSError, OverflowError):
        raise SkipError(f"a call needs {length} bytes of memory") from None


def padded(data: bytes, length: int) -> Any:
    if len(data) >= length:
        return data
    block = zeros(length)
    ctypes.memmove(block, data, len(data))
    return block


def pointer_argument(gl: Driver, call: Call, parameter: Parameter, value: Any, args: dict[str, Any]) -> Any:
    """`args` are the call's arguments with names mapped."""
    function, kind = call.function, parameter.kind
    if kind == "opaque":
        return None
    if kind == "texts":
        return _texts(function, value, args[parameter.length])
    if kind == "text":
        return padded(bytes(value) + b"\0", args.get(parameter.length, 0)) if isinstance(value, bytes | Blob) else None
    if kind == "offsets":
        return _index_lists(gl, function, value, args)
    if parameter.buffer and bound_buffer(gl, parameter.buffer):
        if isinstance(value, int | None):
            return value
        raise SkipError(f"{function.name}: a buffer is bound that was not when it was recorded")
    if kind == "vertices":
        # Client arrays arrive with the draws that read them.
        return bytes(value) if isinstance(value, bytes | Blob) else value and zeros(_SCRATCH)
    if isinstance(value, int) and value and not call.error:
        raise SkipError(f"{function.name}: its pointer is an offset, and no buffer is bound")
    if value is None and function.role not in ("draw", "readback") and (kind != "in" or _may_be_null(function)):
        return None
    wanted = wanted_bytes(gl, function, parameter, args)
    if wanted is None and parameter.length in ("@pixels", "@image", "@texel"):
        # A format or a type that gltrace does not know, and that the driver may.
        wanted = 2 * (wanted_bytes(gl, function, parameter, args | _WIDEST_PIXEL) or 0)
    if args.get("target") == GL.EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD and kind == "in":
        raise SkipError(f"{function.name}: the buffer is to live in the recorded process's memory")
    if wanted is not None and parameter.length == "@pname":
        wanted = max(wanted, _LONGEST_VECTOR)  # The driver may know a parameter that gltrace does not.
    if function.role == "query" or (wanted is None and call.error):
        wanted = (wanted or 0) + _SCRATCH
    if wanted is None or (kind == "in" and value is ADDRESS and not call.error):
        raise SkipError(f"{function.name}: the length of its data is unknown")
    return padded(bytes(value), wanted) if kind == "in" and isinstance(value, bytes | Blob) else zeros(wanted)


def _may_be_null(function: Function) -> bool:
    words = ("Image", "BufferData", "BufferStorage", "BufferSubData", "Bind", "ShaderSource", "Bitmap", "VertexBuffers")
    return any(word in function.name for word in words)


def _texts(function: Function, value: Any, count: int) -> Any:
    if not isinstance(value, tuple) or len(value) < count or not all(isinstance(text, bytes) for text in value):
        raise SkipError(f"{function.name}: its strings were not recorded")
    return (ctypes.c_char_p * len(value))(*value)


def _index_lists(gl: Driver, function: Function, value: Any, args: dict[str, Any]) -> Any:
    counts = elements(args["count"], "i")
    lists = value if isinstance(value, tuple) else ()
    in_buffer = bool(bound_buffer(gl, "ELEMENT_ARRAY_BUFFER"))
    drawn = args.get("drawcount", args.get("primcount", 0))
    if min(len(lists), len(counts)) < drawn or any(isinstance(item, int | None) != in_buffer for item in lists):
        raise SkipError(f"{function.name}: its indices are not where they were when it was recorded")
    if in_buffer:
        return (ctypes.c_void_p * len(lists))(*lists)
    size = PIXEL_TYPES[args["type"]].bytes if args["type"] in PIXEL_TYPES else 4
    blocks = [padded(bytes(item), count * size) for item, count in zip(lists, counts)]
    array = (ctypes.c_void_p * len(blocks))(*(ctypes.cast(block, ctypes.c_void_p) for block in blocks))
    array.blocks = blocks  # type: ignore[attr-defined]
    return array
