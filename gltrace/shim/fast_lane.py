"""The hooks for calls that programs make by the thousand.

A function starts on the recorder's general path. Once it has been called often it gets a hook made for its exact
parameters, from the one template below. Anything unusual sends a call back to the general path before it has had
any effect, so the two paths differ in speed alone.
"""

import ctypes
import functools
import mmap
import operator
import re
import struct
import sys
from _thread import get_ident
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

from gltrace.driver.buffers import bound_buffer
from gltrace.driver.functions import C_TYPES, Untyped, bare_function
from gltrace.model.context import Context
from gltrace.shim.console import hide_own_frames
from gltrace.shim.contexts import Tracked
from gltrace.spec.calls import Function, Parameter
from gltrace.spec.parameters import VECTOR_LENGTHS
from gltrace.trace import encoding
from gltrace.trace.container import NO_CLAIM, RETURNED_MASK
from gltrace.trace.writer import BLOB_THRESHOLD

_TEMPLATE = """
def make(driver, pack, pack_vector, prefix, general, finish, shortcut, sites, locate, depth, convert):
    def hook({parameters}*extra, **ignored):
        global count, checks_saved
        try:
            if {gate} == get_ident():
                try:
                    {prepare}
                    record = {record}
                    index = count
                    count = index + 1  # Before the write, after which Ctrl-C may strike.
                    try:
                        write(record)
                    except ValueError:
                        count = index
                        raise
                except Exception:
                    pass
                else:
                    driver({passed})
                    {after}
                    if not tracked.inside_block:
                        try:
                            tail[0] = count & {mask}
                        except ValueError:  # A callback from the driver has moved the tail.
                            pass
                        if error := get_error():
                            return finish(({given}*extra,), index, {site}, ({values}), error)
                        checks_saved += 1
                    {apply}
                    return None
            return general((*filter(is_given, ({given})), *extra))
        except BaseException as exception:
            hide_own_frames(exception)
            raise
    return hook
"""
_FIND_SITE = """\
frame = get_frame(depth)
code, site_id, site = sites.get(frame.f_lasti, NO_SITE)
if code is not frame.f_code:
    site_id, site = locate(get_frame(1), frame)"""
_APPLY = """\
try:
    left_over = shortcut(context, (index, {site}), {values})
except Exception:
    left_over = True
if left_over:
    finish(({given}), index, {site}, ({values}), 0)"""
_BLOCK_CHANGES = {
    "glBegin": f"tracked.inside_block = True; tail[0] = {NO_CLAIM}",
    "glEnd": "tracked.inside_block = False",
}
_BEFORE_BLOCK_CHANGES = {
    # Inside, the driver cannot be asked about a finding.
    "glBegin": "if not shortcut(context, count): raise LookupError",
    "glEnd": f"tail[0] = count & {RETURNED_MASK}",
}
_MISSING = object()
_LOWEST_ADDRESS = 4096


class Lane(ModuleType):
    """The globals of the fast hooks. A gate is the thread that may pass it, or None while it is closed."""

    plain_gate: int | None
    model_gate: int | None
    draw_gate: int | None
    count: int
    checks_saved: int
    tracked: Tracked
    context: Context | None
    tail: mmap.mmap
    write: Callable[[bytes], int]
    get_error: Callable[[], int]

    def __init__(self) -> None:
        super().__init__(__name__)
        self.count = self.checks_saved = 0
        self.close()
        self._makers: dict[str, Callable[..., Callable[..., Any]]] = {}
        vars(self).update(get_ident=get_ident, get_frame=sys._getframe, as_int=operator.index, NO_SITE=(None, 0, None))
        vars(self).update(MISSING=_MISSING, is_given=functools.partial(operator.is_not, _MISSING))
        vars(self).update(hide_own_frames=hide_own_frames, vector_length=VECTOR_LENGTHS.get)

    def close(self) -> None:
        self.plain_gate = self.model_gate = self.draw_gate = None

    def compile(self, source: str) -> Callable[..., Callable[..., Any]]:
        if source not in self._makers:
            made: dict[str, Any] = {}
            exec(compile(source, HOOK_FILE, "exec"), vars(self), made)
            self._makers[source] = made["make"]
        return self._makers[source]


HOOK_FILE = "<gltrace hook>"


class Route(NamedTuple):
    """What a fast hook needs from the recorder."""

    address: int
    signature_id: int
    general: Callable[[tuple[Any, ...]], Any]
    finish: Callable[..., Any]
    """Completes a call that is recorded and made, and that raised an error or that the shortcut left over."""
    shortcut: Callable[..., bool | None] | None
    sites: dict[int, Any]
    locate: Callable[..., Any] | None
    depth: int
    """How many frames up the program's own usually is."""
    pointer_types: set[type]
    """Types of object that PyOpenGL has accepted for the pointer."""


def can_be_fast(function: Function) -> bool:
    if function.result.code or function.role in ("upload", "readback") or not encoding.packed_layout(function):
        return False
    pointers = [parameter for parameter in function.parameters if parameter.is_pointer]
    return len(pointers) < 2 and all(p.buffer or p.length == "@pname" or p.length[:1].isalnum() for p in pointers)


def fast_hook(lane: Lane, function: Function, route: Route) -> Callable[..., Any]:
    """In its source, `a0` is the first argument as given, and `v0` the same as the driver and the trace get it."""
    codes, trailing = encoding.packed_layout(function) or ("", False)
    positions = range(len(function.parameters))
    prepare = [_preparation(function, position) for position in positions]
    names = [f"{'v' if line else 'a'}{position}" for position, line in enumerate(prepare)]
    words = {
        "given": "".join(f"a{position}, " for position in positions),
        "values": "".join(f"{name}, " for name in names),
        "site": "site" if route.locate else "None",
    }
    prepare.append(_FIND_SITE if route.locate else "")
    prepare.append(_BEFORE_BLOCK_CHANGES.get(function.name, ""))
    size = struct.calcsize(f">{encoding.PACKED_PREFIX}{codes}")
    site = "site_id" if route.locate else "0"
    if trailing:
        layout, prefix, (*others, data) = f">BHHI{codes}", route.signature_id, names
        record = f"pack({encoding.BIN_16}, {size} + len({data}), prefix, {site}, {', '.join(others)}) + {data}"
    else:
        layout, prefix = f">II{codes}", encoding.BIN_8 << 24 | size << 16 | route.signature_id
        record = f"pack(prefix, {site}, {words['values']})"
    draws, vector = function.role == "draw", _vector_form(function, lane)
    source = _TEMPLATE.format(
        parameters="".join(f"a{position}=MISSING, " for position in positions) + "/, " * bool(positions),
        gate="draw_gate" if draws else "model_gate" if route.shortcut else "plain_gate",
        prepare=_indented(prepare),
        record=record,
        passed=f"pack_vector({words['values']})" if vector else words["values"],
        after=_indented(["tracked.drawn = True"] * draws + [_BLOCK_CHANGES.get(function.name, "")]),
        apply=_indented([_APPLY.format(**words)] if route.shortcut and function.name != "glBegin" else []),
        mask=RETURNED_MASK,
        **words,
    )
    pointer = next((parameter for parameter in function.parameters if parameter.is_pointer), None)
    convert = pointer and (_data_reader if trailing else _offset_reader)(lane, pointer, route.pointer_types)
    return lane.compile(source)(
        Untyped(vector) if vector else bare_function(function, route.address),
        struct.Struct(layout).pack,
        struct.Struct(codes).pack,
        prefix,
        route.general,
        route.finish,
        route.shortcut,
        route.sites,
        route.locate,
        route.depth,
        convert,
    )


def _vector_form(function: Function, lane: Lane) -> int | None:
    """The address of glVertex2fv for glVertex2f. It does the same, and ctypes passes bytes twice as fast as floats."""
    has_one = re.fullmatch("gl(Vertex|TexCoord|Color|Normal)[1-4][fd]", function.name)
    return lane.tracked.gl.find_address(f"{function.name}v") if has_one else None


def _indented(blocks: list[str]) -> str:
    return f"\n{' ' * 20}".join(line for block in blocks for line in block.splitlines())


def _preparation(function: Function, position: int) -> str:
    parameter, name, value = function.parameters[position], f"a{position}", f"v{position}"
    if not parameter.is_pointer:
        return "" if parameter.code in "fd" else f"{value} = as_int({name})"
    if parameter.buffer:
        return f"{value} = convert({name})"
    variables = {other.name: f"as_int(a{index})" for index, other in enumerate(function.parameters)}
    variables["@pname"] = f"vector_length({variables.get('pname')}, 1)"
    factors = [variables.get(factor, factor) for factor in parameter.length.split("*")]
    return f"{value} = convert({name}, {' * '.join(factors)} * {parameter.element_size})"


def _offset_reader(lane: Lane, parameter: Parameter, accepted: set[type]) -> Callable[..., Any]:
    def offset(value: Any) -> int:
        if value is None:
            return 0
        if type(value) is ctypes.c_void_p:
            number = value.value or 0
            if number < _LOWEST_ADDRESS or bound_buffer(lane.tracked.gl, parameter.buffer):
                return number
        raise TypeError

    return offset


def _data_reader(lane: Lane, parameter: Parameter, accepted: set[type]) -> Callable[..., Any]:
    formats = (parameter.code, f"<{parameter.code}")
    typed_pointer = ctypes.POINTER(C_TYPES[parameter.code])

    # NumPy's own attributes are quicker to ask than a memoryview's. Joining refuses an array with gaps.
    numpy, join = sys.modules.get("numpy"), b"".join
    array = next((kind for kind in accepted if numpy and kind is numpy.ndarray), None)
    dtype = numpy and array and numpy.dtype(parameter.code)

    def data(value: Any, wanted: int) -> bytes:
        if type(value) is array and value.dtype is dtype and value.nbytes == wanted < BLOB_THRESHOLD:
            return join((value,))
        if type(value) in accepted and 0 < wanted < BLOB_THRESHOLD:
            if type(value) is typed_pointer and value and not value._objects:
                return ctypes.string_at(value, wanted)
            view = memoryview(value)
            if view.nbytes == wanted and view.format in formats and view.c_contiguous:
                return view.tobytes()
        raise TypeError

    return data
