"""Replays the calls that programs make by the thousand, where their arguments need next to nothing done."""

import ctypes
import math
from collections.abc import Callable
from typing import Any

from gltrace.driver.functions import bare_function
from gltrace.spec.calls import Function
from gltrace.trace.records import Call
from replay.gpu.names import Names, SharedNames

Plan = Callable[[Call], Any]

_BOUND_KINDS = ("texture", "buffer", "program", "sampler", "vertex array", "framebuffer", "display list")


def quick_plan(
    function: Function, target: Any, general: Plan, names: Callable[[str], Names], shared: SharedNames
) -> Plan | None:
    """For binds, uniforms and counted vectors. Any other case of these goes to `general`."""
    if function.result.code or function.role or function.library != "GL" or not function.parameters:
        return None
    *others, last = function.parameters
    if any(p.is_pointer or p.code == "P" or p.handle not in ("", "location") for p in others):
        return None
    driver = bare_function(function, ctypes.cast(target, ctypes.c_void_p).value or 0)
    is_uniform = any(p.handle for p in others)
    moved_locations = shared.indices if is_uniform else {}
    if last.is_pointer:
        positions = {p.name: position for position, p in enumerate(others)}
        factors = last.length.split("*")
        counts = [positions.get(factor) for factor in factors if not factor.isdigit()]
        if (
            last.kind != "in"
            or last.buffer
            or last.handle
            or None in counts
            or len(counts) > 1
            or not _is_vector(function)
        ):
            return None
        size = math.prod(int(factor) for factor in factors if factor.isdigit()) * last.element_size
        count = counts[0] if counts else None

        def with_data(call: Call) -> Any:
            args = call.args
            data = args[-1]
            if (
                moved_locations
                or type(data) is not bytes
                or len(data) < (size if count is None else size * args[count])
            ):
                return general(call)
            return driver(*args)

        return with_data
    if is_uniform and not last.handle:
        return lambda call: general(call) if moved_locations else driver(*call.args)
    if last.handle in _BOUND_KINDS and not is_uniform and len(others) < 2:
        actual = names(last.handle)
        if others:
            return lambda call: driver(call.args[0], actual[call.args[1]])
        return lambda call: driver(actual[call.args[0]])
    return None


def _is_vector(function: Function) -> bool:
    return function.core_name.endswith(("v", "Matrixf", "Matrixd"))
