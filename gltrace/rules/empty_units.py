"""A sampler whose unit has no texture, or one without images. The work is in finding how that came about."""

from collections.abc import Callable, Iterator

from gltrace.model.context import Context
from gltrace.model.history import NEVER
from gltrace.model.sampling import Use
from gltrace.model.textures import Texture
from gltrace.rules import words
from gltrace.rules.base import WARNING, Problem, rule
from gltrace.rules.completeness import NO_BASE
from gltrace.rules.strays import stray_image
from gltrace.rules.subjects import SHARE_OR_RELOAD
from gltrace.spec.enums import enum_name
from gltrace.spec.glsl import sampler_name

# fmt: off
EMPTY_UNIT = rule("TEX201", "nothing-bound", WARNING, "11.1.3.5",
    """A sampler reads a unit that has no texture, so it gets black. A sampler that the shader reads only under a
    condition may be an optional map, and is a note unless something points to a mistake. Under fixed function it is a
    finding only in a program that loads a texture, gives texture coordinates, and never binds or uses one again.""")
WRONG_TARGET = rule("TEX202", "sampler-target-mismatch", WARNING, "7.11",
    """A unit has one binding for each target, and the sampler's GLSL type picks which one it reads. A texture at any
    other target of that unit is not seen.""")
DELETED = rule("TEX203", "deleted-texture-sampled", WARNING, "8.1",
    """Deleting a texture unbinds it, and in a compatibility context binding its old name makes a new, empty texture.
    In Python the delete often comes from a `__del__` whose object was dropped.""")
UNSHARED = rule("TEX220", "texture-from-other-context", WARNING, "5",
    """A texture exists only in the context that made it and in those that share with it. A second window, or a window
    that was closed and opened again, starts with none.""")
NEVER_SET = rule("TEX207", "sampler-uniform-never-set", WARNING, "7.11",
    """Every sampler reads unit 0 until glUniform1i or a `binding` says otherwise. It is a finding where two samplers
    read one texture that way, while a texture on another unit is never sampled at all.""")
# fmt: on


def emptiness(use: Use, context: Context) -> Problem | None:
    """For a use whose texture has no image at all."""
    if deleted := _deleted(use, context):
        return deleted
    if use.texture.name and not use.texture.creation and (namesake := context.unshared_namesake(use.texture.name)):
        why = f"{namesake} belongs to another context, and binding its name in this one made a new, empty texture"
        clues = ((namesake.created_at, "it was created here"), words.binding(use))
        return UNSHARED.problem(_headline(use), why, SHARE_OR_RELOAD, *clues)
    if use.texture.name:
        return _without_images(use, context)
    if not use.slot.name:
        return None  # Binding 0 is the usual way to draw untextured with fixed function.
    suspicions = list(_suspicions(use, context))
    unused = [(problem, suspect) for problem, suspect in suspicions if suspect.used_at is NEVER]
    if use.slot.always_read:
        return (unused or suspicions)[0][0] if suspicions else _nothing_bound(use)
    if unused:
        problem, suspect = unused[0]
        return problem._replace(unless=_used_in_the_end(suspect))
    return _nothing_bound(use).as_note()


def never_set(context: Context) -> Problem | None:
    samplers = context.executable.samplers
    read = context.executable.bindings_read
    for position, slot in enumerate(samplers):
        twins = [other for other in samplers if other is not slot and (other.unit, other.target) == (0, slot.target)]
        if (
            slot.unit
            or slot.set_at is not NEVER
            or not twins
            or any(t.set_at is NEVER for t in samplers[position + 1 :] if t in twins)
        ):
            continue
        for unit in context.units.values():
            texture, bound_at = unit.bindings[slot.target]
            if texture.images and texture.used_at is NEVER and (unit.index, slot.target) not in read:
                problem = NEVER_SET.problem(
                    f'"{twins[0].name}" and "{slot.name}" read one texture, and nothing reads {texture}',
                    f'"{slot.name}" was never set, so it reads unit 0, and {texture} is on unit {unit.index}',
                    "give each sampler its unit with glUniform1i, while the program is in use",
                    (bound_at, f"{texture} was bound to unit {unit.index} here"),
                )
                return problem._replace(unless=_used_in_the_end(texture))
    return None


def _used_in_the_end(texture: Texture) -> Callable[[], bool]:
    return lambda: texture.used_at is not NEVER


def _headline(use: Use) -> str:
    if not use.slot.name:
        return "the draw is not textured"
    return f"{words.reader(use)} has no texture and reads " + ("black" if use.slot.type.kind == "float" else "garbage")


def _deleted(use: Use, context: Context) -> Problem | None:
    texture = use.texture
    old = texture.predecessor if texture.name else use.unit.deleted.get(use.slot.target)
    if not old or (not texture.name and old.deleted_at != use.bound_at):
        return None
    clues = [(old.deleted_at, f"{old} was deleted here")]
    if texture.name:
        why = f"{old} was deleted, and binding its old name made a new texture without images"
        clues.append((texture.created_at, "its old name was bound again here"))
    else:
        why = f"{old} was deleted while it was bound to unit {use.unit.index}, and nothing has been bound since"
    fix = "keep the texture, and the Python object that owns it, alive for as long as draws use it"
    problem = DELETED.problem(_headline(use), why, fix, *clues, (old.created_at, "it was created here"))
    # A program that is done with a texture deletes it and stops reading the unit.
    switched_off = not use.slot.name or context.executable.switched_at[0] > old.used_at[0]
    finished = not texture.name and old.used_at is not NEVER and switched_off
    return problem.as_note() if finished and not use.slot.always_read else problem


def _without_images(use: Use, context: Context) -> Problem:
    texture = use.texture
    stray = stray_image(texture, context)
    fix = f"bind {texture} before uploading to it" if stray else "upload its image before this draw"
    headline = f"{texture} is incomplete" + (
        " and samples as black" if use.slot.name else ", so the draw is not textured"
    )
    clues = [*stray, (texture.created_at, f"{texture} was created here"), words.binding(use)]
    problem = NO_BASE.problem(headline, "it has no image", fix, *clues)
    if use.slot.always_read:
        return problem
    return problem._replace(unless=lambda: bool(texture.images)) if stray else problem.as_note()


def _nothing_bound(use: Use) -> Problem:
    target, index = enum_name(use.slot.target), use.unit.index
    return EMPTY_UNIT.problem(
        _headline(use),
        f"nothing is bound to {target} on unit {index}",
        f"before the draw, call glActiveTexture(GL_TEXTURE{index}) and bind a texture to {target}",
        (use.bound_at, f"texture 0 was bound to unit {index} here"),
        (use.slot.set_at, f"the uniform was set to unit {index} here"),
    )


def _suspicions(use: Use, context: Context) -> Iterator[tuple[Problem, Texture]]:
    """Explanations, likeliest first, each with the texture that was probably meant."""
    slot, unit, plain = use.slot, use.unit, _nothing_bound(use)
    read = context.executable.bindings_read
    elsewhere = sorted(
        (
            (other, *other.bindings[slot.target])
            for other in context.units.values()
            if other.bindings[slot.target][0].name
        ),
        key=lambda found: -found[2][0],
    )
    for other, texture, _ in elsewhere:
        if texture.name == slot.unit and slot.set_at is not NEVER and unit.selected_at is NEVER:
            why = f"{plain.why}; {slot.unit} is the name of {texture}, which is on unit {other.index}"
            fix = f"set the uniform to the unit's number, {other.index}, not to the texture's name"
            yield (
                plain._replace(why=why, fix=fix, clues=((slot.set_at, f"the uniform was set to {slot.unit} here"),)),
                texture,
            )
    for target, (texture, bound_at) in unit.bindings.items():
        if texture.name and (unit.index, target) not in read and bound_at[0] > use.bound_at[0]:
            yield _wrong_target(use, texture), texture
    for other, texture, bound_at in elsewhere:
        bind = (bound_at, f"{texture} was bound here, while unit {other.index} was active")
        if 0 < unit.selected_at[0] - bound_at[0] <= 2:
            fix = "call glActiveTexture before glBindTexture: a bind goes to the unit that is active at that moment"
            selection = (unit.selected_at, f"unit {unit.index} was made active only here")
            yield plain._replace(fix=fix, clues=(bind, selection)), texture
        elif (other.index, slot.target) not in read and bound_at[0] > use.bound_at[0]:
            why = f"{plain.why}; {texture} is on unit {other.index}, which no sampler reads"
            fix = f'set "{slot.name}" to {other.index} with glUniform1i, or bind the texture on unit {unit.index}'
            yield plain._replace(why=why, fix=fix, clues=(bind, *plain.clues)), texture


def _wrong_target(use: Use, texture: Texture) -> Problem:
    wanted, bound = enum_name(use.slot.target), enum_name(texture.target)
    fitting = sampler_name(texture.target, use.slot.type.kind, use.slot.type.shadow)
    return WRONG_TARGET.problem(
        _headline(use),
        f"a {use.slot.type.name} reads {wanted}, and unit {use.unit.index} has {texture} at {bound} instead",
        (f"declare the uniform as {fitting}, or " if fitting else "") + f"bind a {wanted} texture",
        (use.unit.bindings[texture.target][1], f"{texture} was bound as {bound} here"),
        (use.slot.linked_at, f"the program with the {use.slot.type.name} was linked here"),
    )
