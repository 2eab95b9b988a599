"""How many bytes a call reads or writes through a pointer. The state that decides it comes from the driver."""

import math
from collections.abc import Callable
from typing import Any

from gltrace.driver.functions import Driver
from gltrace.driver.targets import find_target
from gltrace.spec.calls import Function, Parameter
from gltrace.spec.enums import GL, VALUES, enums
from gltrace.spec.formats import FORMATS
from gltrace.spec.parameters import VECTOR_LENGTHS
from gltrace.spec.pixels import (
    PACK_BLOCK_NAMES,
    PACK_NAMES,
    PIXEL_TYPES,
    UNPACK_BLOCK_NAMES,
    UNPACK_NAMES,
    Layout,
    PixelStore,
    block_layout,
    padded,
    pixel_bytes,
    pixel_layout,
)
from gltrace.spec.targets import TARGETS, Size

_STIPPLE_SIZE = (32, 32)
_LIST_NAME_BYTES = {VALUES[f"{count}_BYTES"]: count for count in (2, 3, 4)}
_EVALUATOR_COMPONENTS = dict(
    zip(
        enums("""MAP1_COLOR_4 MAP1_INDEX MAP1_NORMAL MAP1_TEXTURE_COORD_1 MAP1_TEXTURE_COORD_2 MAP1_TEXTURE_COORD_3
        MAP1_TEXTURE_COORD_4 MAP1_VERTEX_3 MAP1_VERTEX_4 MAP2_COLOR_4 MAP2_INDEX MAP2_NORMAL MAP2_TEXTURE_COORD_1
        MAP2_TEXTURE_COORD_2 MAP2_TEXTURE_COORD_3 MAP2_TEXTURE_COORD_4 MAP2_VERTEX_3 MAP2_VERTEX_4"""),
        (4, 1, 3, 1, 2, 3, 4, 3, 4) * 2,
    )
)


def pixel_store_names(gl: Driver, *, pack: bool) -> tuple[int, ...]:
    """The leading fields of PixelStore that this context has."""
    names = PACK_NAMES if pack else UNPACK_NAMES
    if not gl.es:
        return names
    return names[: (4 if pack else 6) if gl.has("pixel store") else 1]


def pixel_store(gl: Driver, *, pack: bool) -> PixelStore:
    store = PixelStore(*map(gl.integer, pixel_store_names(gl, pack=pack)))
    return store if store.alignment else PixelStore()  # Inside glBegin, where no query answers and no transfer works.


def wanted_bytes(gl: Driver, function: Function, parameter: Parameter, args: dict[str, Any]) -> int | None:
    """None where the call table does not say. A call whose arguments are no good may want 0."""
    if not parameter.length:
        return None
    if parameter.length in _RULES:
        wanted = _RULES[parameter.length](gl, function, parameter, args)
    else:
        factors = (int(factor) if factor.isdigit() else max(args[factor], 0) for factor in parameter.length.split("*"))
        wanted = math.prod(factors) * parameter.element_size
    if wanted is None:
        return None
    capacity = args.get("bufSize", wanted) if function.role == "readback" else wanted
    return wanted if 0 <= wanted <= capacity else 0


def pixel_block(gl: Driver, parameter: Parameter, args: dict[str, Any]) -> Layout | None:
    """Where the pixels of an `@pixels` or `@image` pointer lie. None for an unknown format or type."""
    if parameter.length == "@image":
        ask, target = _level_query(gl, args)
        is_cube = target == GL.TEXTURE_CUBE_MAP
        size = (ask(GL.TEXTURE_WIDTH), ask(GL.TEXTURE_HEIGHT), 6 if is_cube else ask(GL.TEXTURE_DEPTH))
        is_volume = is_cube or (target in TARGETS and TARGETS[target].call_axes == 3)
    else:
        size, is_volume = (args["width"], args.get("height", 1), args.get("depth", 1)), "depth" in args
    store = pixel_store(gl, pack=parameter.kind == "out")
    return pixel_layout(args["format"], args["type"], size, store, 3 if is_volume else 2)


def _pixels(gl: Driver, function: Function, parameter: Parameter, args: dict[str, Any]) -> int | None:
    if args["type"] == GL.BITMAP and "width" in args:
        return _bitmap(gl, function, parameter, args)
    layout = pixel_block(gl, parameter, args)
    return layout.end if layout else None


def _bitmap(gl: Driver, function: Function, parameter: Parameter, args: dict[str, Any]) -> int | None:
    width, height = (args["width"], args.get("height", 1)) if "width" in args else _STIPPLE_SIZE
    store = pixel_store(gl, pack=parameter.kind == "out")
    row = padded(store.row_length or width, 8 * store.alignment) // 8
    last_row = padded(store.skip_pixels + width, 8) // 8
    return (store.skip_rows + height - 1) * row + last_row if min(width, height) > 0 else 0


def _level_query(gl: Driver, args: dict[str, Any]) -> tuple[Callable[[int], int], int]:
    """A query of the level that a download names, and the texture's target."""
    level = args.get("level", args.get("lod"))
    subject = [args[name] for name in ("texture", "texunit", "target") if name in args]
    family = "Texture" if "texture" in args else "MultiTex" if "texunit" in args else "Tex"
    getter = f"glGet{family}LevelParameteriv" + "EXT" * (len(subject) > 1)

    def ask(pname: int) -> int:
        answer = gl.value(getter, *subject, level, pname)
        gl.glGetError()  # A faulty download has an error of its own, which this one would hide.
        return int(answer)

    if "target" in args:
        return ask, args["target"]
    gl.glGetError()
    return ask, (gl.glIsTexture(args["texture"]) and find_target(gl, args["texture"])) or 0


def _compressed(gl: Driver, function: Function, parameter: Parameter, args: dict[str, Any]) -> int | None:
    ask, target = _level_query(gl, args)
    faces = 6 if target == GL.TEXTURE_CUBE_MAP else 1
    if not ask(GL.TEXTURE_COMPRESSED):
        return 0
    size = (ask(GL.TEXTURE_WIDTH), ask(GL.TEXTURE_HEIGHT), ask(GL.TEXTURE_DEPTH) * faces)
    spread = _spread_blocks(gl, ask(GL.TEXTURE_INTERNAL_FORMAT), size, pack=True)
    return max(ask(GL.TEXTURE_COMPRESSED_IMAGE_SIZE) * faces, spread)


def _blocks(gl: Driver, function: Function, parameter: Parameter, args: dict[str, Any]) -> int | None:
    format_ = args.get("format", args.get("internalformat", args.get("internalFormat", 0)))
    size = (args["width"], args.get("height", 1), args.get("depth", 1))
    return max(int(args["imageSize"]), _spread_blocks(gl, format_, size, pack=False))


def _spread_blocks(gl: Driver, format_: int, size: Size, *, pack: bool) -> int:
    """How far compressed data reaches, where the pixel store state spreads it out."""
    block = FORMATS[format_].block if format_ in FORMATS and gl.has("block store") else None
    state = [gl.integer(name) for name in (PACK_BLOCK_NAMES if pack else UNPACK_BLOCK_NAMES)] if block else []
    return block_layout(block, size, pixel_store(gl, pack=pack), state).end if block and any(state) else 0


def _texel(gl: Driver, function: Function, parameter: Parameter, args: dict[str, Any]) -> int | None:
    return pixel_bytes(args["format"], args["type"])


def _clear(gl: Driver, function: Function, parameter: Parameter, args: dict[str, Any]) -> int | None:
    return 16 if args["buffer"] == GL.COLOR else 4


def _pname(gl: Driver, function: Function, parameter: Parameter, args: dict[str, Any]) -> int | None:
    return VECTOR_LENGTHS.get(args["pname"], 1) * parameter.element_size if parameter.kind == "in" else None


def _draws(gl: Driver, function: Function, parameter: Parameter, args: dict[str, Any]) -> int | None:
    return int(args.get("drawcount", args.get("primcount", 0))) * parameter.element_size


def _indices(gl: Driver, function: Function, parameter: Parameter, args: dict[str, Any]) -> int | None:
    return int(args["count"]) * PIXEL_TYPES[args["type"]].bytes if args["type"] in PIXEL_TYPES else 0


def _commands(gl: Driver, function: Function, parameter: Parameter, args: dict[str, Any]) -> int | None:
    if "Count" in function.name or function.name.endswith("NV"):
        return None
    command = 20 if "Elements" in function.name else 16
    count = args.get("drawcount", args.get("primcount", 1))
    return int((count - 1) * (args.get("stride") or command) + command) if count > 0 else 0


def _lists(gl: Driver, function: Function, parameter: Parameter, args: dict[str, Any]) -> int | None:
    type_ = args["type"]
    return int(args["n"]) * (PIXEL_TYPES[type_].bytes if type_ in PIXEL_TYPES else _LIST_NAME_BYTES.get(type_, 0))


def _control_points(parameter: Parameter, target: int, axes: list[tuple[int, int]]) -> int:
    """`axes` holds each direction's point count and stride. GLU's trim curves have 2 or 3 components."""
    if any(count < 1 or stride < 0 for count, stride in axes):
        return 0
    components = _EVALUATOR_COMPONENTS.get(target, min(3, *(stride for _, stride in axes)))
    return (sum((count - 1) * stride for count, stride in axes) + components) * parameter.element_size


def _evaluator(gl: Driver, function: Function, parameter: Parameter, args: dict[str, Any]) -> int | None:
    axes = [(args[f"{axis}order"], args[f"{axis}stride"]) for axis in ("", "u", "v") if f"{axis}order" in args]
    return _control_points(parameter, args["target"], axes)


def _nurbs(gl: Driver, function: Function, parameter: Parameter, args: dict[str, Any]) -> int | None:
    axes = [(args[f"{a}KnotCount"] - args[f"{a}Order"], args[f"{a}Stride"]) for a in "st" if f"{a}Order" in args]
    return _control_points(parameter, args["type"], axes)


_RULES = {
    "@pixels": _pixels,
    "@bitmap": _bitmap,
    "@image": _pixels,
    "@compressed": _compressed,
    "@blocks": _blocks,
    "@texel": _texel,
    "@clear": _clear,
    "@pname": _pname,
    "@draws": _draws,
    "@indices": _indices,
    "@commands": _commands,
    "@lists": _lists,
    "@evaluator": _evaluator,
    "@nurbs": _nurbs,
}
