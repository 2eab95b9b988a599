"""Draws without a program, which sample only the targets that glEnable has turned on."""

from collections.abc import Iterator
from itertools import chain

from gltrace.model.context import Context, Unit
from gltrace.model.history import NEVER, At
from gltrace.model.operations import Draw
from gltrace.model.sampling import Use, uses
from gltrace.model.textures import Texture
from gltrace.rules.base import WARNING, Problem, checks, rule
from gltrace.rules.empty_units import EMPTY_UNIT
from gltrace.spec.enums import enum_name
from gltrace.spec.targets import FIXED_FUNCTION_TARGETS

# fmt: off
NOT_ENABLED = rule("TEX216", "texturing-disabled", WARNING, "OpenGL 4.6 compatibility §16.2",
    """Without a shader, a bound texture shows only after glEnable of its target on its unit, and a cube map or a 3D
    texture that is enabled too takes its place. It is a finding where the program gives texture coordinates, and has
    never sampled the texture by the time it ends.""")
NEEDS_SHADER = rule("TEX217", "array-texture-without-shader", WARNING, "EXT_texture_array",
    """Fixed function cannot sample array textures, and glEnable does not take their targets.""")
# fmt: on

_COORDINATE_FUNCTIONS = (
    "glTexCoord",
    "glMultiTexCoord",
    "glTexGen",
    "glInterleavedArrays",
    "gluQuadricTexture",
    "glutSolidTeapot",
)


@checks(Draw)
def _check_unread_textures(draw: Draw, context: Context) -> Iterator[Problem]:
    if draw.compute or not context.executable.fixed_function:
        return
    read = context.executable.bindings_read
    for unit in context.units.values():
        for target, (texture, bound_at) in unit.bindings.items():
            has_picture = texture.known and (image := texture.base_image) and image.written
            if has_picture and texture.used_at is NEVER and (unit.index, target) not in read:
                yield _unread(texture, unit, bound_at, context)
    if (use := next(iter(uses(context)), None)) and not use.texture.name and not context.refused_bind:
        yield from _left_unbound(use, context)


def _left_unbound(use: Use, context: Context) -> Iterator[Problem]:
    """Binding 0 is the usual way to draw untextured, so it is a finding only if no texture is ever used."""

    def uses_a_texture() -> bool:
        textures = chain(context.textures.values(), context.share.deleted_textures.values())
        return any(each.used_at is not NEVER for each in textures)

    def was_no_mistake() -> bool:
        # A program that binds as it draws may just not have got round to its texture.
        listed = (call.function.core_name for calls in context.share.lists.values() for call in calls)
        binds = use.unit.bindings[use.slot.target][1] != use.bound_at or "glBindTexture" in listed
        return binds or uses_a_texture() or not _has_coordinates(context)

    if use.texture.images or uses_a_texture():
        return
    loaded = next((each for each in context.textures.values() if each.target == use.slot.target and each.images), None)
    if loaded and not any(each.name for each in _bound_textures(context)):
        problem = EMPTY_UNIT.problem(
            "texturing is enabled, and the draw is not textured",
            f"nothing is bound to {enum_name(use.slot.target)} on unit {use.unit.index}, and no draw uses {loaded}",
            "bind the texture before the draw",
            (use.bound_at, "texture 0 was bound here"),
            (loaded.created_at, f"{loaded} was created here"),
        )
        yield problem._replace(unless=was_no_mistake)


def _bound_textures(context: Context) -> set[Texture]:
    return {texture for unit in context.units.values() for texture, _ in unit.bindings.values()}


def _has_coordinates(context: Context) -> bool:
    return any(called.startswith(_COORDINATE_FUNCTIONS) for called in context.functions_called)


def _unread(texture: Texture, unit: Unit, bound_at: At, context: Context) -> Problem:
    target, name = texture.target, enum_name(texture.target)
    headline, bind = (
        f"{texture} is bound, and the draw is not textured with it",
        (bound_at, f"{texture} was bound here"),
    )
    if target not in FIXED_FUNCTION_TARGETS:
        why = f"it is a {name}, and no program is in use"
        problem = NEEDS_SHADER.problem(
            headline, why, "sample it in a shader, or use one GL_TEXTURE_2D for each layer", bind
        )
    elif target in unit.enabled:
        winner = next(each for each in FIXED_FUNCTION_TARGETS if each in unit.enabled)
        why = f"{enum_name(winner)} is enabled on unit {unit.index} too, and comes first"
        clue = (unit.switched_at[winner], f"{enum_name(winner)} was enabled here")
        problem = NOT_ENABLED.problem(headline, why, f"call glDisable({enum_name(winner)}) first", clue, bind)
    else:
        disabled = (unit.switched_at.get(target, NEVER), f"{name} was disabled here")
        several = any(each.index and each.selected_at is not NEVER for each in context.units.values())
        fix = f"call glEnable({name}) before the draw" + f", while unit {unit.index} is active" * several
        problem = NOT_ENABLED.problem(headline, f"{name} is not enabled on unit {unit.index}", fix, disabled, bind)

    def was_no_mistake() -> bool:
        # A program with other textures binds each for use, and may just not have got round to this one.
        bound = _bound_textures(context)
        left_from_loading = not texture.rebound_as and any(
            each.used_at is not NEVER or (each.images and each not in bound) for each in context.textures.values()
        )
        return texture.used_at is not NEVER or left_from_loading or not _has_coordinates(context)

    return problem._replace(unless=was_no_mistake)
