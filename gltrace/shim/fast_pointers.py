"""How a fast hook takes a pointer argument. Each converter raises for whatever the general path has to take."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

from gltrace.driver.functions import C_TYPES
from gltrace.shim import memory
from gltrace.spec.calls import Parameter
from gltrace.trace.writer import BLOB_THRESHOLD

Form = tuple[type, str]
"""An object's type, and the format of its elements."""

_NULL: Form = (type(None), "")
_MOST_FORMS = 32
_LOWEST_ADDRESS = 4096
_join = b"".join  # The quickest copy of a buffer. It refuses one with gaps.


def is_passed_as_it_is(forms: set[Form], value: Any) -> bool:
    try:
        view = memoryview(value)
    except (TypeError, ValueError, BufferError):
        return False
    return view.c_contiguous and (type(value), view.format) in forms


def learn_form(forms: set[Form], value: Any, address: int) -> None:
    """If PyOpenGL has passed this object's memory as it is, it will for any other of that form."""
    try:
        form = _NULL if value is None else (type(value), memoryview(value).format)
    except (TypeError, ValueError, BufferError):
        return
    if form not in forms and len(forms) < _MOST_FORMS and (value is None or memory.starts_at(value, address)):
        forms.add(form)


def offset_converter(is_bound: Callable[[], object]) -> Callable[[Any], int]:
    def offset(value: Any) -> int:
        if value is None:
            return 0
        if type(value) is ctypes.c_void_p:
            number = value.value or 0
            if number < _LOWEST_ADDRESS or is_bound():
                return number
        raise TypeError

    return offset


def text_converter(forms: set[Form]) -> Callable[[Any], bytes]:
    def text(value: Any) -> bytes:
        if (type(value), "B") in forms and type(value) is bytes:
            return value.partition(b"\0")[0]
        raise TypeError

    return text


def output_converter(forms: set[Form]) -> Callable[[Any], Any]:
    def output(value: Any) -> Any:
        view = memoryview(value)
        if (type(value), view.format) in forms and 0 < view.nbytes < BLOB_THRESHOLD:
            return value if isinstance(value, ctypes.Array) else _bytes_of(value, view.nbytes)
        raise TypeError

    return output


def _bytes_of(value: Any, length: int) -> Any:
    if isinstance(value, memory.POINTERS):
        raise TypeError
    return (ctypes.c_char * length).from_buffer(value)


def _leads_into_array(pointer: Any, length: int) -> bool:
    """NumPy's `data_as` keeps its array."""
    array = getattr(pointer, "_arr", None)
    return array is not None and array.flags.forc and array.nbytes >= length


def data_converter(parameter: Parameter, forms: set[Form]) -> Callable[[Any, int], bytes | None]:
    typed_pointer = ctypes.POINTER(C_TYPES[parameter.code])
    # NumPy's own attributes are quicker to ask than a memoryview's.
    numpy = sys.modules.get("numpy")
    array: Any
    array, format_ = next(
        (form for form in forms if numpy and form[0] is numpy.ndarray and len(form[1]) == 1), (None, "")
    )
    dtype = numpy and array and numpy.dtype(format_)

    def data(value: Any, wanted: int) -> bytes | None:
        if type(value) is array and value.dtype is dtype and value.nbytes == wanted < BLOB_THRESHOLD:
            return _join((value,))
        if value is None and _NULL in forms:
            return None
        view = memoryview(value)
        if (type(value), view.format) not in forms or not 0 < wanted < BLOB_THRESHOLD:
            raise TypeError
        if not isinstance(value, memory.POINTERS):
            found = _join((view if view.nbytes == wanted else view.cast("B")[:wanted],))
        elif value and (_leads_into_array(value, wanted) if value._objects else type(value) is typed_pointer):
            found = ctypes.string_at(value, wanted)
        else:
            address = memory.address_of(value)
            found = bytes(memory.read(address, wanted, memory.owned_bytes(value, address)))
        if len(found) < wanted:
            raise TypeError
        return found

    return data
