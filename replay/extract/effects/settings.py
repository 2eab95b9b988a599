"""State of the context itself: switches, fixed function, and the matrix and attribute stacks."""

from functools import partial
from typing import Any

from gltrace.spec.enums import GL, enum_name, enums
from gltrace.spec.targets import FIXED_FUNCTION_TARGETS
from gltrace.trace.records import Call
from replay.extract.effects.registry import effect
from replay.extract.graph import NOTHING, OPTIONAL
from replay.extract.state import Choice, Context, Push

# Plain setters, by how many leading arguments say which piece of state they set.
_SETTERS = {
    0: r"AlphaFunc|Blend(Color|(Equation|Func)(Separate)?)|Clear(Accum|Color|Depthf?|Index|Stencil)|ClipControl"
    r"|CullFace|Depth(Bounds|Func|Rangef?)|FrontFace|IndexMask|Line(Stipple|Width)|LogicOp|MapGrid[12][fd]"
    r"|MinSampleShading|PixelZoom|PointSize|PolygonOffset(Clamp)?|PrimitiveBoundingBox|PrimitiveRestartIndex"
    r"|ProvokingVertex|SampleCoverage|ShadeModel|Stencil(Func|Op)|(Select|Feedback)Buffer",
    1: r"Blend(Equation|Func)(Separate)?i|ClampColor|(DepthRange|Viewport)Indexed(fv?)?|Fog[fi]v?|Hint|Map[12][fd]"
    r"|LightModel[fi]v?|(Patch|Point)Parameter[fi]v?|PolygonMode|SampleMaski|Stencil(Func|Op)Separate",
    2: r"(DepthRange|Viewport)Arrayv",
}
ATTRIBUTES = (
    r"(Color|SecondaryColor|Normal|(Multi)?TexCoord|VertexAttrib[IL]?)P?[1-4]N?[a-z]+|EdgeFlagv?|FogCoord[fd]v?"
    r"|Index(ub|[dfis])v?|Material[fi]v?"
)
_PER_UNIT = FIXED_FUNCTION_TARGETS + enums("TEXTURE_GEN_S TEXTURE_GEN_T TEXTURE_GEN_R TEXTURE_GEN_Q")
# The bits of glPushAttrib that save each choice (OpenGL 4.6 compatibility §21.6), and those of glPushClientAttrib.
_SAVED_BY: dict[str, dict[Any, int]] = {
    "server": {
        **dict.fromkeys(("unit", "texture"), GL.TEXTURE_BIT),
        **dict.fromkeys(_PER_UNIT, GL.TEXTURE_BIT | GL.ENABLE_BIT),
        GL.DEPTH_TEST: GL.DEPTH_BUFFER_BIT | GL.ENABLE_BIT,
        GL.STENCIL_TEST: GL.STENCIL_BUFFER_BIT | GL.ENABLE_BIT,
        GL.SCISSOR_TEST: GL.SCISSOR_BIT | GL.ENABLE_BIT,
        GL.COLOR_MATERIAL: GL.LIGHTING_BIT | GL.ENABLE_BIT,
        "tracked material": GL.LIGHTING_BIT,
        "matrix mode": GL.TRANSFORM_BIT,
        "list base": GL.LIST_BIT,
        "scissor": GL.SCISSOR_BIT,
        "viewport": GL.VIEWPORT_BIT,
        "colour masked": GL.COLOR_BUFFER_BIT,
        "depth masked": GL.DEPTH_BUFFER_BIT,
        "stencil masked": GL.STENCIL_BUFFER_BIT,
    },
    "client": {
        **dict.fromkeys(("client unit", "vertex array", GL.ARRAY_BUFFER), GL.CLIENT_VERTEX_ARRAY_BIT),
        **dict.fromkeys(enums("PIXEL_PACK_BUFFER PIXEL_UNPACK_BUFFER"), GL.CLIENT_PIXEL_STORE_BIT),
    },
    "debug": {},
}
_STACKS = {"Attrib": "server", "ClientAttrib": "client", "DebugGroup": "debug"}


def _set(selectors: int, c: Context, call: Call, *needs: int) -> None:
    c.put(c.settings, (call.function.core_name, *call.args[:selectors]), c.node(*needs))


for _selectors, _pattern in _SETTERS.items():
    effect(_pattern, OPTIONAL)(partial(_set, _selectors))


@effect(
    r"Flush|DebugMessage\w+|ObjectPtrLabel|GenLists|ReleaseShaderCompiler|\w+Marker\w*|FrameTerminator\w+", OPTIONAL
)
def _nothing(c: Context, call: Call) -> None:
    c.node()


def attribute_key(call: Call) -> tuple[Any, ...]:
    name = call.function.core_name
    selectors = 2 if name.startswith("glMaterial") else name.startswith(("glMultiTex", "glVertexAttrib"))
    return name, *call.args[:selectors]


def set_attribute(c: Context, call: Call, position: int | None = None) -> None:
    """`position` is that of a call inside a glBegin block that has now ended."""
    key, needs = attribute_key(call), []
    if call.function.name.startswith("glMaterial"):  # It has no effect on what follows glColor.
        tracking = (c.choice(GL.COLOR_MATERIAL, None), c.choice("tracked material"))
        key, needs = (*key, *(each.value for each in tracking)), [each.node for each in tracking]
    c.put(c.current, key, c.node(*needs) if position is None else c.graph.add(needs, OPTIONAL, position))


effect(ATTRIBUTES, OPTIONAL)(set_attribute)


def _stop_tracking(c: Context, node: int) -> None:
    """The material keeps the last colour that it followed."""
    (is_on, enabled), (mode, chosen) = c.choice(GL.COLOR_MATERIAL, None), c.choice("tracked material")
    if is_on:
        c.put(c.settings, ("material", mode), c.graph.join([node, enabled, chosen, c.current.read()]))


@effect("ColorMaterial", OPTIONAL)
def _track_material(c: Context, call: Call) -> None:
    _stop_tracking(c, node := c.node())
    c.put(c.settings, "tracked material", node)
    c.choose(("tracked material",), call.args, node)


@effect("(En|Dis)ablei?", OPTIONAL)
def _switch(c: Context, call: Call) -> None:
    capability, *index = call.args
    unit, selected = c.unit() if capability in _PER_UNIT and not index else Choice(*index)
    is_on, node = "Enable" in call.function.name, c.node(selected)
    c.put(c.settings, (capability, unit, *index), node)
    if capability == GL.COLOR_MATERIAL and not is_on:
        _stop_tracking(c, node)
    c.has_enabled_textures |= is_on and capability in _PER_UNIT
    if capability in _PER_UNIT or not index:
        c.choose((capability, unit), is_on, node)
    else:
        c.choose((capability, None), "partly", node)


@effect("ColorMaski?|DepthMask|StencilMask(Separate)?", OPTIONAL)
def _mask(c: Context, call: Call) -> None:
    name = call.function.core_name
    is_partial = name.endswith(("i", "Separate"))
    _set(is_partial, c, call)
    values = call.args[is_partial:]
    is_masked = values[0] & 0xFF != 0xFF if "Stencil" in name else not all(values)
    if is_masked or not is_partial or call.args[0] == GL.FRONT_AND_BACK:
        aspect = "colour" if "Color" in name else "depth" if "Depth" in name else "stencil"
        c.choose((f"{aspect} masked",), is_masked, NOTHING)


@effect("Viewport|Scissor(Indexedv?|Arrayv)?", OPTIONAL)
def _rectangle(c: Context, call: Call) -> None:
    name = call.function.core_name
    selectors = 2 if "Array" in name else int("Indexed" in name)
    c.put(c.settings, (name, *call.args[:selectors]), node := c.node())
    c.choose(("viewport" if name == "glViewport" else "scissor",), (0, 0, 0, 0) if selectors else call.args, node)


@effect("Light[fi]v?|ClipPlane|Tex(Env|Gen)[dfi]v?", OPTIONAL)
def _placed(c: Context, call: Call) -> None:
    """Positions and planes are transformed as they are given."""
    name = call.function.core_name
    unit, selected = c.unit() if name.startswith("glTex") else Choice()
    is_placed = name == "glClipPlane" or call.args[1] in (GL.POSITION, GL.SPOT_DIRECTION, GL.EYE_PLANE)
    matrix = c.matrices[GL.MODELVIEW, None][-1] if is_placed else NOTHING
    c.put(c.settings, (name, unit, *call.args[:-1]), c.node(selected, matrix))


@effect("PolygonStipple", OPTIONAL)
def _stipple(c: Context, call: Call) -> None:
    _set(0, c, call, c.unpack.read(), *c.bound_whole("buffer", GL.PIXEL_UNPACK_BUFFER))


@effect("PixelStore[fi]")
def _store(c: Context, call: Call) -> None:
    c.put(c.unpack if "UNPACK" in enum_name(call.args[0]) else c.pack, call.args[0], c.node())


@effect(r"PixelTransfer[fi]|PixelMap\w+", OPTIONAL)
def _transfer(c: Context, call: Call) -> None:
    node = c.node(*c.bound_whole("buffer", GL.PIXEL_UNPACK_BUFFER))
    for cells in (c.pack, c.unpack):
        c.put(cells, call.args[0], node)


@effect(r"(Raster|Window)Pos[234]\w+", OPTIONAL)
def _raster_position(c: Context, call: Call) -> None:
    c.put(c.raster, call.function.core_name, c.node(c.settings.read(), c.current.read(), *c.transforms()))
    if not c.pushes["server"]:
        c.raster.drop(lambda key: key == "moved")


@effect("(Client)?ActiveTexture")
def _select_unit(c: Context, call: Call) -> None:
    c.choose(("client unit" if "Client" in call.function.name else "unit",), call.args[0] - GL.TEXTURE0, c.node())


@effect("MatrixMode|ListBase")
def _select(c: Context, call: Call) -> None:
    c.choose(("list base" if "List" in call.function.name else "matrix mode",), call.args[0], c.node())


def matrix_stack(c: Context) -> tuple[list[int], int, int]:
    """The current one, and the two nodes that made it current."""
    mode, chosen = c.choice("matrix mode")
    unit, selected = c.unit() if mode == GL.TEXTURE else Choice()
    return c.matrices[mode or GL.MODELVIEW, unit], chosen, selected


@effect(
    r"LoadIdentity|(Load|Mult)(Transpose)?Matrix[fd]|(Rotate|Scale|Translate)[fd]|Frustum|Ortho"
    r"|u(Perspective|Ortho2D|LookAt|PickMatrix)",
    OPTIONAL,
)
def _transform(c: Context, call: Call) -> None:
    stack, *chosen = matrix_stack(c)
    stack[-1] = c.node(*chosen, stack[-2], NOTHING if "Load" in call.function.name else stack[-1])


@effect("PushMatrix")
def _push_matrix(c: Context, call: Call) -> None:
    stack, *chosen = matrix_stack(c)
    stack += (c.node(*chosen, stack[-2]), stack[-1])


@effect("PopMatrix")
def _pop_matrix(c: Context, call: Call) -> None:
    stack, *chosen = matrix_stack(c)
    c.graph.follow(stack[-2], c.node(*chosen, stack[-2]))
    del stack[max(2, len(stack) - 2) :]


def _push(name: str, c: Context, call: Call) -> None:
    stack, mask, needs = c.pushes[name], call.args[0], []
    saved = dict(c.choices) if name != "debug" else {}
    if name == "client":  # The contents of the bound vertex array are saved too.
        array, node = c.bound("vertex array")
        saved["elements"], needs = Choice(array.links.get("elements"), array.facts.get("elements", NOTHING)), [node]
    stack.append(Push(c.node(stack[-1].node if stack else NOTHING, *needs), mask, saved))


def _pop(name: str, c: Context, call: Call) -> None:
    push = c.pushes[name].pop() if c.pushes[name] else Push(NOTHING, 0, {})
    c.graph.follow(push.node, c.node(push.node))
    bits = _SAVED_BY[name]
    for key in [key for key in c.choices if bits.get(key[key[0] == "buffer"], 0) & push.mask]:
        del c.choices[key]
        if key in push.choices:
            c.choices[key] = push.choices[key]
    if name == "client" and push.mask & GL.CLIENT_VERTEX_ARRAY_BIT:
        array, (buffer, node) = c.bound("vertex array").value, push.choices["elements"]
        array.links["elements"], array.facts["elements"] = buffer or c.thing("buffer", 0), node


for _suffix, _name in _STACKS.items():
    effect(f"Push{_suffix}")(partial(_push, _name))
    effect(f"Pop{_suffix}")(partial(_pop, _name))


@effect("(Memory|Texture|Blend)Barrier(ByRegion)?", OPTIONAL)
def _barrier(c: Context, call: Call) -> None:
    c.barriers[call.function.core_name, *call.args] = c.node()


@effect("Finish|(Client)?WaitSync", OPTIONAL)
def _wait(c: Context, call: Call) -> None:
    c.waits[call.function.core_name] = c.node(*(sync.origin for sync in c.named(call)))
