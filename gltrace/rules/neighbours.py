"""Why the driver rejected a call that works on a texture without changing it: a query, or an attachment."""

from collections.abc import Iterator

from gltrace.model.context import Context
from gltrace.model.framebuffers import COLOUR_ATTACHMENTS
from gltrace.model.lowering import Arguments
from gltrace.model.textures import Texture
from gltrace.rules.base import ENUM, OPERATION, VALUE, Problem
from gltrace.rules.bindings import BAD_UNIT, not_a_sampler
from gltrace.rules.images import level_problems
from gltrace.rules.parameters import BAD_NAME
from gltrace.rules.regions import OUTSIDE
from gltrace.rules.render_targets import INCOMPLETE
from gltrace.rules.subjects import BAD_TARGET, not_a_texture
from gltrace.rules.words import lacking
from gltrace.spec.enums import GL, enum_name, enums
from gltrace.spec.targets import CUBE_FACES, TARGETS, split_face

_OTHER_POINTS = enums("DEPTH_ATTACHMENT STENCIL_ATTACHMENT DEPTH_STENCIL_ATTACHMENT")


def _either(problem: Problem, *errors: int) -> Iterator[Problem]:
    """Versions of the specification, and so drivers, differ on which of these it is."""
    return (problem._replace(gl_error=error, required=error == problem.gl_error) for error in errors)


def query_problems(a: Arguments) -> Iterator[Problem]:
    """Likeliest first. The parameter comes last, as what is left when all else is right."""
    context, is_of_level = a.context, "level" in a
    if "sampler" in a and a["sampler"] not in context.share.samplers:
        yield from _either(not_a_sampler(a["sampler"], context), OPERATION, VALUE)
    elif "sampler" not in a:
        subject, own = a.subject(), context.textures.get(a.get("texture", 0))
        given, shape = subject.given_target, TARGETS.get(subject.target)
        if given is None and not subject.texture:
            yield from _either(not_a_texture(a["texture"], context), OPERATION, ENUM)
        elif own and own.target not in (0, subject.target):
            why = f"{own} is a {enum_name(own.target)}, not a {enum_name(subject.target)}"
            yield BAD_TARGET.error(OPERATION, why, "pass its own target", section="8.11")
        elif not shape or not context.capabilities.has_target(subject.target):
            why = lacking(subject.target, context) if shape else f"{enum_name(subject.target)} is not a texture target"
            yield BAD_TARGET.error(ENUM, why, "pass the texture's own target", section="8.11")
        elif not is_of_level and (subject.proxy or given in CUBE_FACES or subject.target == GL.TEXTURE_BUFFER):
            why = f"a {enum_name(given or subject.target)} has no texture parameters"
            yield from _either(BAD_TARGET.error(ENUM, why, "ask a whole texture", section="8.11.2"), ENUM, OPERATION)
        elif is_of_level and given == GL.TEXTURE_CUBE_MAP:
            why = "the levels of a cube belong to its faces"
            yield BAD_TARGET.error(ENUM, why, "pass GL_TEXTURE_CUBE_MAP_POSITIVE_X + face", section="8.11.3")
        elif is_of_level:
            yield from level_problems(a["level"], subject.target, shape, context)
    if a["pname"] == GL.TEXTURE_COMPRESSED_IMAGE_SIZE:
        why = "only a compressed image that is no proxy has a GL_TEXTURE_COMPRESSED_IMAGE_SIZE"
        yield BAD_NAME.error(OPERATION, why, "ask for GL_TEXTURE_COMPRESSED first", section="8.11.3")
    why = f"{enum_name(a['pname'])} is not a parameter that {a.name} gives in {context.capabilities}"
    yield BAD_NAME.error(ENUM, why, "ask for another, or use the query that suits it", section="8.11")


def client_unit_problems(a: Arguments) -> Iterator[Problem]:
    why = f"{enum_name(a['texture'])} is not GL_TEXTURE0 + n, with n below GL_MAX_TEXTURE_COORDS"
    yield BAD_UNIT.error(ENUM, why, "use a lower unit", section="OpenGL 4.6 compatibility §10.3")


def attachment_problems(a: Arguments) -> Iterator[Problem]:
    context, name, point = a.context, a["texture"], a["attachment"]
    if not (a["framebuffer"] if "framebuffer" in a else context.bound_framebuffer(a["target"]).name):
        why, fix = "the default framebuffer takes no attachments", "bind a framebuffer object first"
        yield INCOMPLETE.error(OPERATION, why, fix, section="9.2.8")
    limit = context.capabilities.limit(GL.MAX_COLOR_ATTACHMENTS)
    if point not in _OTHER_POINTS and point not in COLOUR_ATTACHMENTS[:limit]:
        why, fix = f"{enum_name(point)} is not an attachment point here", "pass one such as GL_COLOR_ATTACHMENT0"
        yield INCOMPLETE.error(OPERATION if point in COLOUR_ATTACHMENTS else ENUM, why, fix, section="9.2.8")
    texture = context.textures.get(name)
    if name and (not texture or not texture.target):
        yield from _either(not_a_texture(name, context, OPERATION, "9.2.8"), OPERATION, VALUE)
    elif texture and texture.target in TARGETS:
        yield from _kind_problems(a, texture)
        yield from _place_problems(texture, a["level"], a.get("layer", a.get("zoffset", 0)), context)


def _kind_problems(a: Arguments, texture: Texture) -> Iterator[Problem]:
    shape, own, given = texture.shape, enum_name(texture.target), a.get("textarget")
    clue = (texture.target_at, f"it became a {own} here")
    if texture.target == GL.TEXTURE_BUFFER:
        why, fix = f"{texture} is a {own}, which cannot be drawn to", "write its buffer instead"
    elif given is None:
        if "layer" not in a or shape.has_slices:
            return
        why, fix = f"{texture} is a {own}, which has no layers", "use glFramebufferTexture"
    elif shape.layered or shape.call_axes != a.axes:
        why = f"{texture} is a {own}, and `textarget` is {enum_name(given)}"
        fix = "use glFramebufferTextureLayer" if shape.layered else f"use glFramebufferTexture{shape.call_axes}D"
    elif split_face(given)[0] != texture.target or (shape.faces > 1 and given not in CUBE_FACES):
        why = f"{texture} is a {own}, and `textarget` is {enum_name(given)}"
        fix = "pass one of its faces" if shape.faces > 1 else f"pass {own}"
    else:
        return
    yield from _either(BAD_TARGET.error(OPERATION, why, fix, clue, section="9.2.8"), OPERATION, ENUM)


def _place_problems(texture: Texture, level: int, layer: int, context: Context) -> Iterator[Problem]:
    shape = texture.shape
    yield from level_problems(level, texture.target, shape, context)
    if 0 < texture.immutable_levels <= level:
        why = f"the level is {level}, and {texture} has levels 0 to {texture.immutable_levels - 1}"
        yield OUTSIDE.error(
            VALUE, why, "pass one of those", (texture.immutable_at, "it got them here"), section="9.2.8"
        )
    pname = GL.MAX_ARRAY_TEXTURE_LAYERS if shape.layered else GL.MAX_3D_TEXTURE_SIZE
    limit = 6 if shape.faces > 1 else context.capabilities.limit(pname)
    if not 0 <= layer < limit:
        why = f"the layer is {layer}, and a {enum_name(texture.target)} has at most layers 0 to {limit - 1}"
        yield OUTSIDE.error(VALUE, why, "pass a layer that it has", section="9.2.8")
