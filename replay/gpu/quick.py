"""Replays the calls that programs make by the thousand, where their arguments need next to nothing done."""

import math
from collections.abc import Callable
from typing import Any

from gltrace.driver.buffers import bound_buffer
from gltrace.driver.functions import Driver, bare_function, vector_form
from gltrace.spec.calls import Function, Parameter
from replay.gpu.names import Names, SharedNames

Quick = Callable[..., Any]
"""Takes a call's recorded arguments. It gives something true if it has left the call to the general plan."""

_BOUND_KINDS = ("texture", "buffer", "program", "sampler", "vertex array", "framebuffer")


def quick_call(
    function: Function, gl: Driver, address: int, names: Callable[[str], Names], shared: SharedNames
) -> Quick | None:
    """For plain numbers, binds, uniforms, counted data and offsets."""
    if function.result.code or function.role not in ("", "draw") or function.library != "GL":
        return None
    if vector := vector_form(function, gl):
        with_vector, pack = vector
        return lambda *args: with_vector(pack(*args))
    driver: Quick = bare_function(function, address)
    if all(_is_number(each) and not each.handle for each in function.parameters):
        return driver
    *others, last = function.parameters
    if not all(_is_number(each) and each.handle in ("", "location") for each in others):
        return None
    is_uniform = any(each.handle for each in others)
    moved_locations = shared.indices if is_uniform else {}
    if last.buffer and last.kind in ("in", "vertices"):
        return lambda *args: type(args[-1]) is not int or not bound_buffer(gl, last.buffer) or driver(*args)
    if last.is_pointer:
        return _with_data(function, driver, moved_locations)
    if is_uniform and _is_number(last) and not last.handle:
        return lambda *args: moved_locations or driver(*args)
    if last.handle in _BOUND_KINDS and not is_uniform and len(others) < 2:
        actual = names(last.handle)
        return (lambda target, name: driver(target, actual[name])) if others else lambda name: driver(actual[name])
    return None


def _is_number(parameter: Parameter) -> bool:
    return not parameter.is_pointer and parameter.code != "P"


def _with_data(function: Function, driver: Quick, moved_locations: object) -> Quick | None:
    *others, last = function.parameters
    positions = {each.name: position for position, each in enumerate(others)}
    factors = last.length.split("*")
    counts = [positions.get(factor) for factor in factors if not factor.isdigit()]
    is_copied_at_once = function.core_name.endswith(("v", "Matrixf", "Matrixd", "BufferSubData"))
    if last.kind != "in" or last.handle or None in counts or len(counts) > 1 or not is_copied_at_once:
        return None
    size = math.prod(int(factor) for factor in factors if factor.isdigit()) * last.element_size
    count = counts[0] if counts else None

    def with_data(*args: Any) -> Any:
        data = args[-1]
        is_whole = type(data) is bytes and len(data) >= (size if count is None else size * args[count])
        return moved_locations or not is_whole or driver(*args)

    return with_data
