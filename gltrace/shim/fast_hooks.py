"""The hooks for calls that programs make by the thousand.

A function starts on the recorder's general path. Once it has been called often it gets a hook made for its exact
parameters, from the one template below. Anything unusual sends a call back to the general path before it has had
any effect, so the two paths differ in speed alone.
"""

import struct
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from gltrace.driver.buffers import bound_buffer
from gltrace.driver.functions import bare_function, vector_form
from gltrace.shim import fast_pointers
from gltrace.shim.fast_lane import Lane
from gltrace.spec.calls import Function, Parameter
from gltrace.spec.enums import GL
from gltrace.trace import encoding
from gltrace.trace.container import NO_CLAIM, RETURNED_MASK

_TEMPLATE = """
def make(driver, pack, pack_vector, prefix, general, finish, shortcut, sites, locate, depth, convert):
    def hook({parameters}*extra, **keywords):
        global count, checks_saved
        try:
            if {gate} == get_ident(){only_exact}:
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
                    result = driver({passed})
                    {after}
                    if not tracked.inside_block:
                        try:
                            tail[0] = count & {mask}
                        except ValueError:  # A callback from the driver has moved the tail.
                            pass
                        if error := get_error():
                            return finish(({given}*extra,), index, {site}, ({values}), error, result)
                        checks_saved += 1
                    {apply}
                    return result
            return general(*filter(is_given, ({given})), *extra, **keywords)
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
_BEFORE_QUERY = """\
if tracked.inside_block: raise LookupError
if error := get_error():  # Native code's, which programs often follow with a query.
    keep_error(tracked, error)
    raise LookupError"""
_ANSWER = f"""\
record = encode(({encoding.RESULT}, index, result, 0, {{{{{{outputs}}}}}}))
try:
    write(record)
except ValueError:
    spill(record)"""
_APPLY = """\
try:
    left_over = shortcut(context, (index, {site}), {values})
except Exception:
    left_over = True
if left_over:
    finish(({given}), index, {site}, ({values}))"""
_BLOCK_CHANGES = {
    "glBegin": f"tracked.inside_block = True; tail[0] = {NO_CLAIM}",
    "glEnd": "tracked.inside_block = False",
}
_PRECONDITIONS = {
    # Inside, the driver cannot be asked about a finding.
    "glBegin": "if not shortcut(context, count): raise LookupError",
    "glEnd": f"tail[0] = count & {RETURNED_MASK}",
    # This driver would go on using the hook's copy of the data.
    **dict.fromkeys(
        ("glBufferData", "glBufferStorage"), f"if v0 == {GL.EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD}: raise LookupError"
    ),
}


class Route(NamedTuple):
    """What a fast hook needs from the recorder."""

    address: int
    driver: Callable[..., Any]
    """Gives results as PyOpenGL's function does."""
    signature_id: int
    general: Callable[..., Any]
    finish: Callable[..., Any]
    """Completes a call that is recorded and made, and that raised an error or that the shortcut left over."""
    shortcut: Callable[..., bool | None] | None
    sites: dict[int, Any]
    locate: Callable[..., Any] | None
    depth: int
    """How many frames up the program's own usually is."""
    forms: set[fast_pointers.Form]
    minds_mappings: bool
    """While a buffer is mapped, the general path has more to record."""
    replaces_wrapper: bool = False
    """Unlike ctypes, PyOpenGL's wrappers may refuse further arguments."""


class _Argument(NamedTuple):
    """Source text. `a0` is the first argument as given."""

    preparation: str
    passed: str
    recorded: str
    validated: str


def can_be_fast(function: Function) -> bool:
    pointers, is_query = [each for each in function.parameters if each.is_pointer], function.role == "query"
    if function.role in ("upload", "readback") or function.name.startswith("glDelete") or len(pointers) > 1:
        return False
    if function.result.code and not (is_query and function.result.code in "bBhHiIqQ"):
        return False
    needs_packing = any(p.buffer if p.is_pointer else p.code in "fdP" for p in function.parameters)
    if needs_packing and not encoding.packed_layout(function):
        return False
    return all(_is_simple(pointer, is_query=is_query) for pointer in pointers)


def _is_simple(pointer: Parameter, *, is_query: bool) -> bool:
    if pointer.kind == "out":
        return is_query and pointer.length == "@pname" and pointer.code != "P"
    if pointer.kind == "text":
        return is_query and not pointer.length
    return bool(pointer.buffer) or (
        pointer.kind == "in" and (pointer.length == "@pname" or pointer.length[:1].isalnum())
    )


def fast_hook(lane: Lane, function: Function, route: Route) -> Callable[..., Any]:
    arguments = [_argument(function, position) for position in range(len(function.parameters))]
    is_query, draws = function.role == "query", function.draws
    passed, vector = _listed(each.passed for each in arguments), vector_form(function, lane.tracked.gl)
    words = {
        "given": _listed(f"a{position}" for position in range(len(arguments))),
        "values": _listed(each.validated for each in arguments),
        "site": "site" if route.locate else "None",
    }
    layout, prefix, record = _record(function, route, arguments)
    prepare = [
        *(each.preparation for each in arguments),
        _FIND_SITE if route.locate else "",
        _BEFORE_QUERY if is_query else "",
        "if tracked.group.mapped: raise LookupError" if route.minds_mappings else "",
        _PRECONDITIONS.get(function.core_name, ""),
    ]
    outputs = _listed(f"{at}: bytes(v{at})" for at, each in enumerate(function.parameters) if each.kind == "out")
    has_answer = is_query and (outputs or function.result.code)
    source = _TEMPLATE.format(
        parameters=words["given"].replace(",", "=MISSING,") + "/, " * bool(arguments),
        gate="draw_gate" if draws else "model_gate" if route.shortcut else "plain_gate",
        only_exact=" and not extra and not keywords" * route.replaces_wrapper,
        prepare=_indented(prepare),
        record=record,
        passed=f"pack_vector({passed})" if vector else passed,
        after=_indented(["tracked.drawn = True"] * draws + [_BLOCK_CHANGES.get(function.name, "")]),
        apply=_indented(
            [_ANSWER.format(outputs=outputs)]
            if has_answer
            else [_APPLY.format(**words)] * bool(route.shortcut and function.name != "glBegin")
        ),
        mask=RETURNED_MASK,
        **words,
    )
    pointer = next((parameter for parameter in function.parameters if parameter.is_pointer), None)
    driver, pack_vector = vector or (route.driver if is_query else bare_function(function, route.address), None)
    return lane.compile(source)(
        driver,
        struct.Struct(layout).pack,
        pack_vector,
        prefix,
        route.general,
        route.finish,
        route.shortcut,
        route.sites,
        route.locate,
        route.depth,
        pointer and _converter(lane, pointer, route.forms),
    )


def _record(function: Function, route: Route, arguments: list[_Argument]) -> tuple[str, int, str]:
    """The layout of `pack`, the value of `prefix`, and the source of the call's record."""
    site, names = "site_id" if route.locate else "0", [each.recorded for each in arguments]
    if not (packed := encoding.packed_layout(function)):
        # Packing the numbers only shows that they are in range.
        numbers = {name: p.code for name, p in zip(names, function.parameters) if not p.is_pointer}
        record = f"pack(0, {_listed(numbers)}) and encode(({encoding.CALL}, prefix, {site}, ({_listed(names)})))"
        return f">B{''.join(numbers.values())}", route.signature_id, record
    codes, trailing = packed
    size = struct.calcsize(f">{encoding.PACKED_PREFIX}{codes}")
    if trailing:
        *others, data = names
        record = f"pack({encoding.BIN_16}, {size} + len({data}), prefix, {site}, {_listed(others)}) + {data}"
        return f">BHHI{codes}", route.signature_id, record
    return (
        f">II{codes}",
        encoding.BIN_8 << 24 | size << 16 | route.signature_id,
        f"pack(prefix, {site}, {_listed(names)})",
    )


def _listed(items: Iterable[str]) -> str:
    return "".join(f"{item}, " for item in items)


def _indented(blocks: list[str]) -> str:
    return f"\n{' ' * 20}".join(line for block in blocks for line in block.splitlines())


def _argument(function: Function, position: int) -> _Argument:
    parameter, given, value = function.parameters[position], f"a{position}", f"v{position}"
    if not parameter.is_pointer and parameter.code in "fd":
        return _Argument("", given, given, given)
    if parameter.kind == "out":
        return _Argument(f"{value} = convert({given})", value, "PACKED_ADDRESS", "ADDRESS")
    if not parameter.is_pointer:
        conversion = f"as_int({given})"
    elif parameter.buffer or parameter.kind == "text":
        conversion = f"convert({given})"
    else:
        variables = {other.name: f"as_int(a{index})" for index, other in enumerate(function.parameters)}
        variables["@pname"] = f"vector_length({variables.get('pname')}, 1)"
        factors = [variables.get(factor, factor) for factor in parameter.length.split("*")]
        conversion = f"convert({given}, {' * '.join(factors)} * {parameter.element_size})"
    return _Argument(f"{value} = {conversion}", value, value, value)


def _converter(lane: Lane, pointer: Parameter, forms: set[fast_pointers.Form]) -> Callable[..., Any]:
    if pointer.buffer:
        return fast_pointers.offset_converter(lambda: bound_buffer(lane.tracked.gl, pointer.buffer))
    if pointer.kind == "in":
        return fast_pointers.data_converter(pointer, forms)
    return (fast_pointers.text_converter if pointer.kind == "text" else fast_pointers.output_converter)(forms)
