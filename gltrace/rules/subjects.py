"""Whether a call names a texture, and a target that it can work on."""

from collections.abc import Iterator

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.rules.base import ENUM, ERROR, OPERATION, Clue, Problem, checks, rule
from gltrace.rules.words import either, lacking
from gltrace.spec.enums import GL, enum_name
from gltrace.spec.targets import CUBE_FACES, TARGETS, Target

# fmt: off
BAD_TARGET = rule("TEX302", "invalid-target", ERROR, "8.1",
    """Each texture call works on some targets only. Images go to a cube's faces, and parameters, storage and mipmaps
    to GL_TEXTURE_CUBE_MAP itself. The 2D or 3D in a function's name counts array layers as a dimension.""")
NOT_A_TEXTURE = rule("TEX303", "not-a-texture", ERROR, "8.1",
    """The name is not that of a texture: it was never made, it was deleted, or it comes from glGenTextures and has not
    been bound yet, so that no object stands behind it.""")
# fmt: on

SHARE_OR_RELOAD = "create the contexts as sharing, or make the texture again in this one"

OnSubject = (
    op.DefineImage
    | op.AllocateStorage
    | op.WriteRegion
    | op.ReadRegion
    | op.Invalidate
    | op.GenerateMipmap
    | op.AttachBuffer
    | op.SetParameter
)


def not_a_texture(name: int, context: Context, gl_error: int = OPERATION, section: str = "") -> Problem:
    texture, deleted = context.textures.get(name), context.share.deleted_textures.get(name)
    clues: list[Clue] = []
    if texture:
        why = f"{name} comes from glGenTextures and has never been bound, so it is a name without a texture"
        fix = "make the texture with glCreateTextures, or bind the name once first"
        clues.append((texture.created_at, "the name was generated here"))
    elif deleted:
        why, fix = f"{deleted} has been deleted", "keep the texture, and the Python object that owns it, alive"
        clues.append((deleted.deleted_at, "it was deleted here"))
    elif namesake := context.unshared_namesake(name):
        why, fix = f"{namesake} belongs to another context, which does not share with this one", SHARE_OR_RELOAD
        clues.append((namesake.created_at, "it was created here"))
    else:
        why = f"{name} is not the name of a texture in this context"
        elsewhere = ", in this context or one that shares with it" if name else ""
        fix = f"pass a name that glGenTextures or glCreateTextures gave{elsewhere}"
    return NOT_A_TEXTURE.error(gl_error, why, fix, *clues, section=section)


def _takes(call: OnSubject, target: int, shape: Target) -> bool:
    by_name = call.subject is not None and call.subject.given_target is None
    match call:
        case op.DefineImage() | op.AllocateStorage():
            compressed = isinstance(call, op.DefineImage) and isinstance(call.source, op.Blocks)
            fits = shape.call_axes == call.axes and shape.multisample == (call.samples is not None)
            return fits and not (compressed and target == GL.TEXTURE_RECTANGLE)
        case op.WriteRegion(axes=0):
            return target != GL.TEXTURE_BUFFER
        case op.WriteRegion():
            fits = shape.filtered and call.axes == shape.call_axes + (by_name and shape.faces > 1)
            return fits and not (isinstance(call.source, op.Blocks) and target == GL.TEXTURE_RECTANGLE)
        case op.ReadRegion():
            return shape.filtered
        case op.GenerateMipmap():
            return shape.mipmaps
        case op.AttachBuffer() | op.SetParameter():
            return isinstance(call, op.AttachBuffer) == (target == GL.TEXTURE_BUFFER)
    return True


def usable_shape(call: OnSubject, context: Context) -> Target | None:
    """The target's traits, if the call names a texture or a proxy that it can work on. Other checks need that."""
    subject = call.subject
    if not subject or not context.capabilities.has_target(subject.target) or _problem(call, subject, context):
        return None
    return TARGETS[subject.target] if not subject.texture or subject.texture.known else None


def has_bad_subject(call: OnSubject, context: Context) -> bool:
    """Such a call fails anyway, but the driver may raise the error of a fault in its other arguments."""
    return bool(call.subject and _problem(call, call.subject, context))


@checks(*OnSubject.__args__)
def _check_subject(call: OnSubject, context: Context) -> Iterator[Problem]:
    if call.subject and (problem := _problem(call, call.subject, context)):
        yield problem


def _problem(call: OnSubject, subject: op.Subject, context: Context) -> Problem | None:
    texture, given, shape = subject.texture, subject.given_target, TARGETS.get(subject.target)
    if given is None:
        if not texture:
            return not_a_texture(subject.name or 0, context)
        if not shape or _takes(call, subject.target, shape):
            return None
        why = f"{texture} is a {enum_name(texture.target)}, and this function works on {_taken(call, context)}"
        clue = (texture.target_at, f"it became a {enum_name(texture.target)} here")
        return BAD_TARGET.error(OPERATION, why, _other_function(call, shape, by_name=True), clue)
    if texture and texture.target not in (0, subject.target):
        why = f"{texture} is a {enum_name(texture.target)}, not a {enum_name(subject.target)}"
        return BAD_TARGET.error(OPERATION, why, "pass its own target", (texture.target_at, "its target was fixed here"))
    if not shape and context.capabilities.is_extension_enum(given):
        return None
    if shape and not context.capabilities.has_target(subject.target):
        return BAD_TARGET.error(ENUM, lacking(subject.target, context), "use another target, or a newer context")
    takes_proxy = isinstance(call, op.AllocateStorage | op.DefineImage) and not isinstance(
        getattr(call, "source", None), op.FramebufferPixels
    )
    if not shape or not _takes(call, subject.target, shape) or (subject.proxy and not takes_proxy):
        why = f"the target is {enum_name(given)}, and this function works on {_taken(call, context)}"
        return BAD_TARGET.error(ENUM, why, _other_function(call, shape, by_name=False))
    needs_face = isinstance(call, op.DefineImage | op.WriteRegion | op.ReadRegion)
    if shape.faces > 1 and not subject.proxy and needs_face != (given in CUBE_FACES):
        wanted = "one face" if needs_face else "the whole cube"
        fix = (
            "pass GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, for each of the six"
            if needs_face
            else "pass GL_TEXTURE_CUBE_MAP"
        )
        return BAD_TARGET.error(ENUM, f"the target is {enum_name(given)}, and this function works on {wanted}", fix)
    return None


def _taken(call: OnSubject, context: Context) -> str:
    targets = [t for t, shape in TARGETS.items() if context.capabilities.has_target(t) and _takes(call, t, shape)]
    return either(targets) if targets else "no target of this context"


def _other_function(call: OnSubject, shape: Target | None, *, by_name: bool) -> str:
    axes = getattr(call, "axes", 0)
    needed = shape.call_axes + (by_name and shape.faces > 1 and isinstance(call, op.WriteRegion)) if shape else 0
    return f"use the {needed}D form of the function" if axes and needed and axes != needed else "use one of those"
