"""Making, binding, describing and deleting objects."""

import re
from functools import partial
from typing import Any

from gltrace.spec.enums import GL
from gltrace.spec.targets import TARGETS
from gltrace.trace.records import Call, elements
from replay.extract.effects.registry import effect
from replay.extract.graph import NOTHING, OPTIONAL, VERTICES
from replay.extract.state import Choice, Context, Surface, Thing, face_of, names_in

_PLURALS = (
    "(Buffers|Framebuffers|ProgramPipelines|Queries|Renderbuffers|Samplers|Textures|TransformFeedbacks|VertexArrays)"
)
_WRITTEN_BY_SHADERS = (GL.SHADER_STORAGE_BUFFER, GL.ATOMIC_COUNTER_BUFFER)


@effect(rf"(Gen|Create){_PLURALS}|Create(Program|Shader|ShaderProgramv?)|FenceSync|uNew\w+")
def create(c: Context, call: Call) -> None:
    node = c.node()
    for kind, name in names_in(call):
        thing = c.objects(kind, name)[kind, name] = Thing(c.graph, name)
        thing.origin = thing.facts["made"] = node
        if call.function.core_name.startswith("glCreate"):
            thing.facts["target"] = call.args[0] if kind == "texture" else None


@effect(rf"Delete({_PLURALS}|Sync)|uDelete\w+", OPTIONAL)
def _delete(c: Context, call: Call) -> None:
    for kind, name in names_in(call):
        if not name:
            continue
        # It is detached from the containers that are bound, and from no others.
        containers = [c.bound("vertex array")] if kind == "buffer" else []
        containers += [c.bound("framebuffer", read) for read in (False, True) if kind in ("texture", "renderbuffer")]
        thing = c.thing(kind, name)
        node = c.node(thing.origin, *(each.node for each in containers))
        c.graph.follow(thing.facts.get("made", NOTHING), node)
        for key, choice in c.choices.items():
            if choice.value is thing:
                c.choices[key] = Choice(None, c.graph.join([node, choice.node]))
        for container, _ in containers:
            surfaces = container.facts.get("surfaces", {})
            for point in [point for point, surface in surfaces.items() if surface.owner is thing]:
                del surfaces[point]
        del c.objects(kind)[kind, name]
        c.thing(kind, name).settings["deleted"] = node


def _binding(c: Context, kind: str, name: int, *needs: int, target: int | None = None) -> Choice:
    thing = c.thing(kind, name)
    node = c.node(thing.origin, *needs)
    if name and "target" not in thing.facts:
        thing.origin, thing.facts["target"] = node, target
        thing.facts.setdefault("made", node)
        thing.settings.drop(lambda key: key == "deleted")
    return Choice(thing if name else None, node)


@effect("Bind(Renderbuffer|VertexArray|TransformFeedback|ProgramPipeline)")
def _bind(c: Context, call: Call) -> None:
    kind = call.function.parameters[-1].handle
    c.choose((kind,), *_binding(c, kind, call.args[-1]))


@effect("BindFramebuffer")
def _bind_framebuffer(c: Context, call: Call) -> None:
    binding = _binding(c, "framebuffer", call.args[1])
    for read, other in ((False, GL.READ_FRAMEBUFFER), (True, GL.DRAW_FRAMEBUFFER)):
        if call.args[0] != other:
            c.choose(("framebuffer", read), *binding)


@effect("Bind(Multi)?Texture")
def _bind_texture(c: Context, call: Call) -> None:
    (unit, selected), (target, name) = c.unit(call), call.args[-2:]
    c.choose(("texture", unit, target), *_binding(c, "texture", name, selected, target=target))


def _numbered(call: Call, kind: str) -> list[tuple[int, int]]:
    """The unit or index, and the name, for a bind of one object or of many."""
    arguments, names = call.arguments, [name for each, name in names_in(call) if each == kind]
    if "first" in arguments:
        return list(enumerate(names or [0] * min(arguments["count"], 1024), arguments["first"]))
    return [(arguments["unit" if "unit" in arguments else "index"], names[0])]


def _origins(c: Context, call: Call) -> list[int]:
    return [thing.origin for thing in c.named(call)]


@effect("BindTextureUnit|BindTextures")
def _bind_units(c: Context, call: Call) -> None:
    node = c.node(*_origins(c, call))
    for unit, name in _numbered(call, "texture"):
        texture = c.thing("texture", name) if name else None
        for target in [texture.facts.get("target")] if texture else TARGETS:
            c.choose(("texture", unit, target), texture, node)


@effect("BindSamplers?")
def _bind_samplers(c: Context, call: Call) -> None:
    node = c.node(*_origins(c, call))
    for unit, name in _numbered(call, "sampler"):
        c.choose(("sampler", unit), c.thing("sampler", name) if name else None, node)


@effect("BindImageTextures?")
def _bind_images(c: Context, call: Call) -> None:
    node = c.node(*(node for texture in c.named(call) for node in texture.shape(0)))
    for unit, name in _numbered(call, "texture"):
        is_writable = call.arguments.get("access") != GL.READ_ONLY
        c.indexed["image", unit] = (c.thing("texture", name) if name else None, node, is_writable)


@effect("BindBuffer")
def _bind_buffer(c: Context, call: Call) -> None:
    target, name = call.args
    if target == GL.ELEMENT_ARRAY_BUFFER:
        array, bound = c.bound("vertex array")
        _set_elements(c, array, name, _binding(c, "buffer", name, bound).node)
    else:
        c.choose(("buffer", target), *_binding(c, "buffer", name))


@effect("VertexArrayElementBuffer")
def _element_buffer(c: Context, call: Call) -> None:
    _set_elements(c, c.thing("vertex array", call.args[0]), call.args[1], c.node(*_origins(c, call)))


def _set_elements(c: Context, array: Thing, name: int, node: int) -> None:
    array.links["elements"], array.facts["elements"] = c.thing("buffer", name), c.under_pushes(node)
    c.put(array.settings, "elements", node)


@effect("BindBuffers?(Base|Range)|TransformFeedbackBuffer(Base|Range)")
def _bind_indexed(c: Context, call: Call) -> None:
    by_name = "Feedback" in call.function.name
    target = GL.TRANSFORM_FEEDBACK_BUFFER if by_name else call.args[0]
    feedback, bound = c.subject(call, "transform feedback") if target == GL.TRANSFORM_FEEDBACK_BUFFER else Choice()
    needs = [bound, *(node for thing in c.named(call) for node in thing.shape())]
    for index, name in _numbered(call, "buffer"):
        buffer, node = _binding(c, "buffer", name, *needs)
        if feedback:
            feedback.links[index], feedback.settings[index] = c.thing("buffer", name), node
        else:
            c.indexed[target, index] = (buffer, node, target in _WRITTEN_BY_SHADERS)
        if not by_name and "first" not in call.arguments:
            c.choose(("buffer", target), buffer, node)


@effect(
    r"(En|Dis)able(ClientState|VertexAttribArray|VertexArrayAttrib)|InterleavedArrays|BindVertexBuffers?"
    r"|(Vertex|Normal|(Secondary)?Color|Index|TexCoord|EdgeFlag|FogCoord|VertexAttrib[IL]?)Pointer"
    r"|Vertex(Array)?(Attrib([IL]?Format|Binding|Divisor)|BindingDivisor)|VertexArrayVertexBuffers?",
    VERTICES,
)
def _describe_array(c: Context, call: Call) -> None:
    name, parameters = call.function.core_name, call.function.parameters
    (array, bound), (unit, selected) = c.subject(call, "vertex array"), c.choice("client unit")
    selectors = tuple(
        value for each, value in zip(parameters, call.args) if re.fullmatch(r"\w*index|array|first|count", each.name)
    )[: 2 if name.endswith("Buffers") else 1]
    if name == "glInterleavedArrays":
        selectors = call.args[:1]
    elif "TexCoord" not in name and selectors != (GL.TEXTURE_COORD_ARRAY,):
        unit, selected = None, NOTHING
    key = (name.replace("Disable", "Enable"), unit or 0, selectors)
    source, chosen = c.bound("buffer", GL.ARRAY_BUFFER) if parameters[-1].kind == "vertices" else Choice()
    buffers = [source] if source else [c.thing(*each) for each in names_in(call) if each[0] == "buffer"]
    c.put(array.settings, key, c.node(bound, selected, chosen, *(buffer.origin for buffer in buffers)))
    # A pop may bring an earlier buffer back, so under a push the links only grow.
    for number, buffer in enumerate(buffers):
        array.links[key, id(buffer) if c.pushes["client"] else number] = buffer


@effect(r"(Tex|Texture|MultiTex)ParameterI?u?[fi]v?", OPTIONAL)
def _set_parameter(c: Context, call: Call) -> None:
    (texture, bound), (pname, value) = c.subject(call, "texture"), call.args[-2:]
    # glPopAttrib restores the parameters of the textures that were bound at the push.
    saved = [each.node for push in c.pushes["server"] for each in push.choices.values() if each.value is texture]
    c.put(texture.settings, (pname, bool(saved)), c.node(bound, *saved))
    if pname in (GL.TEXTURE_BASE_LEVEL, GL.TEXTURE_MAX_LEVEL, GL.GENERATE_MIPMAP):
        texture.facts[pname] = (*elements(value), value)[0]


@effect("PrioritizeTextures", OPTIONAL)
def _hint(c: Context, call: Call) -> None:
    c.node(*_origins(c, call))


def _set_by_name(selectors: int, c: Context, call: Call) -> None:
    node = c.node(*_origins(c, call))
    for thing in c.named(call):
        thing.settings[call.function.core_name, *call.args[1 : 1 + selectors]] = node


effect(r"SamplerParameter\w+|uNurbsProperty", OPTIONAL)(partial(_set_by_name, 1))
effect(r"ObjectLabel|uQuadric\w+|uLoadSamplingMatrices", OPTIONAL)(partial(_set_by_name, 0))


@effect(r"(Named)?Framebuffer(Texture([123]D|Layer)?|Renderbuffer)")
def _attach(c: Context, call: Call) -> None:
    (framebuffer, bound), arguments = c.subject(call, "framebuffer"), call.arguments
    kind = "texture" if "texture" in arguments else "renderbuffer"
    owner, point = c.thing(kind, arguments[kind]), arguments["attachment"]
    node = c.node(bound, owner.origin, owner.settings["storage"])
    surfaces: dict[int, Surface] = framebuffer.facts.setdefault("surfaces", {})
    layer = arguments.get("layer", arguments.get("zoffset"))
    for each in (GL.DEPTH_ATTACHMENT, GL.STENCIL_ATTACHMENT) if point == GL.DEPTH_STENCIL_ATTACHMENT else (point,):
        framebuffer.settings[each] = node
        surfaces[each] = Surface(owner, face_of(arguments.get("textarget", 0)), arguments.get("level", 0), layer)
        if not owner.name:
            del surfaces[each]


@effect(r"((Named)?Framebuffer)?(DrawBuffers?|ReadBuffer)|(Named)?FramebufferParameteri")
def _configure_framebuffer(c: Context, call: Call) -> None:
    name = call.function.core_name
    framebuffer, bound = c.bound("framebuffer", True) if name == "glReadBuffer" else c.subject(call, "framebuffer")
    key: Any = call.args[1] if "Parameter" in name else "Read" in name
    c.put(framebuffer.settings, ("buffers", key), c.node(bound))
    is_sure = not c.pushes["server"] and not c.inside_list  # What a pop may undo is not known from here on.
    if "Read" in name:
        framebuffer.facts["reads from"] = call.args[-1] if is_sure else GL.NONE
    elif "Draw" in name:
        buffers = elements(call.args[-1]) if "Buffers" in name else call.args[-1:]
        framebuffer.facts["draws to"] = buffers if is_sure else None
