"""Reads the program's memory without ever faulting, and never past the object that a pointer came from."""

import ctypes
import os
from types import FrameType
from typing import Any

_READ_ONLY = 0x100
_PAGE = 4096
_LARGEST_READ = 1 << 30
_BY_REFERENCE = type(ctypes.byref(ctypes.c_int()))
POINTERS = (ctypes.c_void_p, ctypes.c_char_p, ctypes._Pointer)

_view = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t, ctypes.c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)


def address_of(converted: Any) -> int:
    """The address that ctypes would pass for the result of a `from_param`."""
    if type(converted) is not ctypes.c_void_p:
        converted = ctypes.cast(converted, ctypes.c_void_p)
    return int(converted.value or 0)


def owned_bytes(value: Any, address: int) -> int | None:
    """How many bytes from `address` on belong to the caller's object. None for a bare pointer."""
    if isinstance(value, bytes):
        return len(value)
    if isinstance(value, _BY_REFERENCE):
        return _within(value._obj, address)  # type: ignore[attr-defined]
    if isinstance(value, POINTERS):
        # NumPy's `data_as`, PyOpenGL's temporary arrays and `ctypes.cast` each keep their source.
        kept = value._objects.values() if isinstance(value._objects, dict) else ()
        sources = (getattr(value, "_arr", None), *getattr(value, "_temporary_array_", ()), *kept)
        return next(filter(None, (_within(source, address) for source in sources)), None)
    try:
        with memoryview(value) as view:
            if view.contiguous or not view.shape or not view.strides:
                return view.nbytes
            return view.itemsize + sum((n - 1) * max(step, 0) for n, step in zip(view.shape, view.strides))
    except (TypeError, ValueError, BufferError):
        return None


def starts_at(value: Any, address: int) -> bool:
    """Whether `address` is that of the object's own data, or for a pointer its value."""
    if isinstance(value, (bytes, *POINTERS)):
        return address_of(value) == address
    return _within(value, address) == memoryview(value).nbytes


def link_to_array(pointer: Any, frame: FrameType | None) -> None:
    """PyOpenGL's image readers pass a bare pointer of their own making, and keep its array in a local variable."""
    while frame and (module := str(frame.f_globals.get("__name__"))).startswith(("OpenGL.", "gltrace.")):
        if module == "OpenGL.GL.images" and type(pointer) is ctypes.c_void_p:
            vars(pointer)["_arr"] = frame.f_locals.get("array")
            return
        frame = frame.f_back


def _within(source: Any, address: int) -> int | None:
    if isinstance(source, ctypes.Array) or (isinstance(source, ctypes._SimpleCData) and source._b_needsfree_):
        start, length = ctypes.addressof(source), ctypes.sizeof(source)
    elif hasattr(type(source), "__array_interface__") and source.flags.forc:
        start, length = source.__array_interface__["data"][0], source.nbytes
    else:
        return None
    return start + length - address if start <= address < start + length else None


def borrow(address: int, length: int) -> memoryview:
    """A view, without a copy, of memory that is known to be there."""
    view: memoryview = _view(address, length, _READ_ONLY)
    return view


def read(address: int, length: int, owned: int | None) -> bytes | memoryview:
    """Up to `length` bytes. Fewer where the caller's object, or the process's memory, ends first."""
    if owned is not None:
        return borrow(address, min(length, owned))
    return copy_if_mapped(address, length)


def copy_if_mapped(address: int, length: int) -> bytes:
    """The kernel does the reading, so a wild pointer gives a short result where it would have been a crash."""
    parts: list[bytes] = []
    descriptor = os.open("/proc/self/mem", os.O_RDONLY)
    try:
        while length > 0 and (part := os.pread(descriptor, min(length, _LARGEST_READ), address)):
            parts.append(part)
            address, length = address + len(part), length - len(part)
    except (OSError, OverflowError):
        pass
    finally:
        os.close(descriptor)
    return b"".join(parts)


def read_text(address: int, length: int, owned: int | None = None) -> bytes:
    """A negative length stands for text that ends in a zero byte."""
    if length >= 0:
        return bytes(read(address, length, owned))
    if owned is not None:
        return bytes(borrow(address, owned)).partition(b"\0")[0]
    text = b""
    while page := copy_if_mapped(address + len(text), _PAGE):
        text += page
        if b"\0" in page:
            break
    return text.partition(b"\0")[0]
