"""Turns the arguments of one ctypes call into what the driver gets and what the trace holds."""

import ctypes
from typing import Any

from gltrace.driver.buffers import bound_buffer
from gltrace.driver.functions import C_TYPES, Driver
from gltrace.driver.sizes import wanted_bytes
from gltrace.shim import memory
from gltrace.spec.calls import Function, Parameter
from gltrace.spec.pixels import PIXEL_TYPES
from gltrace.trace.encoding import excess_of_numbers
from gltrace.trace.records import ADDRESS, Data, elements
from gltrace.trace.writer import TraceWriter

_LARGEST_ANSWER = 1 << 16
"""Queries are recorded to be read in a dump, and are never replayed from."""


def is_scalar_type(argument_type: Any) -> bool:
    is_simple = isinstance(argument_type, type) and issubclass(argument_type, ctypes._SimpleCData)
    return is_simple and argument_type._type_ not in "PzZO"


def _number(value: Any, argument_type: Any, code: str) -> Any:
    """As ctypes converts it. Raises what ctypes would."""
    if not isinstance(value, int):
        argument_type.from_param(value)
        while hasattr(value, "_as_parameter_"):
            value = value._as_parameter_
    value = value.value if isinstance(value, ctypes._SimpleCData) else argument_type(value).value
    if type(value) is bytes:
        value = value[0]
    return C_TYPES[code](value if code in "fd" else int(value)).value or (0.0 if code in "fd" else 0)


def _stored(writer: TraceWriter, parameter: Parameter, address: int, wanted: int, owned: int | None) -> Data:
    view = memory.read(address, wanted, owned)
    if excess := excess_of_numbers(parameter, len(view)):
        writer.stop(excess)
    return writer.data(view, wanted)


class Arguments:
    """Pointers are converted once, here, so that the trace holds exactly what the driver was given."""

    __slots__ = ("_converted", "_function", "_given", "for_driver", "values")

    def __init__(self, function: Function, argument_types: list[tuple[Any, bool]], given: tuple[Any, ...]) -> None:
        """Raises whatever the conversion raises. Each of PyOpenGL's argument types comes with `is_scalar_type`."""
        self._function = function
        self._given = given
        self._converted: dict[int, Any] = {}
        self.for_driver = list(given[: len(argument_types)])
        self.values: dict[str, Any] = {}
        """By parameter name. Pointers are addresses."""
        for position, (parameter, (argument_type, is_scalar)) in enumerate(zip(function.parameters, argument_types)):
            if is_scalar:
                value = _number(given[position], argument_type, "P" if parameter.is_pointer else parameter.code)
            else:
                self._converted[position] = argument_type.from_param(given[position])
                value = self.for_driver[position] = memory.address_of(self._converted[position])
                if not parameter.is_pointer and parameter.code != "P":
                    value = C_TYPES[parameter.code](value).value
            self.values[parameter.name] = value

    @property
    def pointers(self) -> list[tuple[Any, int]]:
        """Each as it was given, with its address."""
        return [(self._given[position], self.for_driver[position]) for position in self._converted]

    def owned(self, position: int) -> int | None:
        address = self.values[self._function.parameters[position].name]
        owned = memory.owned_bytes(self._given[position], address)
        if owned is None and position in self._converted and self._converted[position] is not self._given[position]:
            return memory.owned_bytes(self._converted[position], address)
        return owned

    def recorded(self, gl: Driver | None, writer: TraceWriter) -> tuple[Any, ...]:
        return tuple(
            self._pointer(position, parameter, gl, writer) if parameter.is_pointer else self.values[parameter.name]
            for position, parameter in enumerate(self._function.parameters)
        )

    def outputs(self, recorded: tuple[Any, ...], gl: Driver, writer: TraceWriter) -> dict[int, Any]:
        """What an accepted call wrote, by position."""
        found = {}
        for position, parameter in enumerate(self._function.parameters):
            if parameter.kind != "out" or recorded[position] is not ADDRESS or parameter.code == "P":
                continue
            wanted, owned = wanted_bytes(gl, self._function, parameter, self.values), self.owned(position)
            if self._function.role == "query":
                wanted = min(wanted or owned or parameter.element_size, owned or _LARGEST_ANSWER, _LARGEST_ANSWER)
            if wanted is not None:
                found[position] = _stored(writer, parameter, self.values[parameter.name], wanted, owned)
        return found

    def _pointer(self, position: int, parameter: Parameter, gl: Driver | None, writer: TraceWriter) -> Any:
        address = self.values[parameter.name]
        if not address:
            return None
        if not gl:
            return ADDRESS
        if parameter.kind == "offsets":
            return self._index_lists(parameter, gl, writer)
        if bound_buffer(gl, parameter.buffer):
            return address
        if parameter.kind == "text":
            return memory.read_text(address, self.values.get(parameter.length, -1), self.owned(position))
        if parameter.kind == "texts":
            return self._texts(parameter, gl)
        if parameter.kind != "in":
            return ADDRESS
        owned = self.owned(position)
        wanted = wanted_bytes(gl, self._function, parameter, self.values)
        if wanted is None and (wanted := owned) is None:
            return ADDRESS
        return _stored(writer, parameter, address, wanted, owned)

    def _array(self, name: str, gl: Driver) -> tuple[int, ...]:
        for position, parameter in enumerate(self._function.parameters):
            if parameter.name == name and self.values[name]:
                wanted = wanted_bytes(gl, self._function, parameter, self.values) or 0
                return elements(bytes(memory.read(self.values[name], wanted, self.owned(position))), parameter.code)
        return ()

    def _texts(self, parameter: Parameter, gl: Driver) -> tuple[bytes, ...]:
        addresses = self._array(parameter.name, gl)
        lengths = self._array("length", gl) + (-1,) * len(addresses)
        return tuple(map(memory.read_text, addresses, lengths))

    def _index_lists(self, parameter: Parameter, gl: Driver, writer: TraceWriter) -> tuple[Any, ...]:
        addresses = self._array(parameter.name, gl)
        if bound_buffer(gl, parameter.buffer):
            return addresses
        index_bytes = PIXEL_TYPES[self.values["type"]].bytes if self.values["type"] in PIXEL_TYPES else 0
        sizes = (max(count, 0) * index_bytes for count in self._array("count", gl))
        return tuple(writer.data(memory.copy_if_mapped(address, size), size) for address, size in zip(addresses, sizes))
