"""A sampler's GLSL type against the texture's format and compare mode."""

from gltrace.model.context import Context
from gltrace.model.history import NEVER
from gltrace.model.programs import Slot
from gltrace.model.sampling import Use
from gltrace.rules import words
from gltrace.rules.base import ERROR, OPERATION, Problem, rule
from gltrace.rules.strays import stray_setting
from gltrace.spec.enums import GL, enum_name
from gltrace.spec.glsl import sampler_name

# fmt: off
FORMAT_MISMATCH = rule("TEX204", "sampler-format-mismatch", ERROR, "11.1.3.5",
    """A sampler's type must fit the texture's format: usampler for unsigned integers and stencil, isampler for signed
    integers, a shadow sampler only for depth, and sampler for the rest. Any other lookup is undefined.""")
COMPARE_MISMATCH = rule("TEX205", "compare-mode-mismatch", ERROR, "11.1.3.5",
    """A shadow sampler needs GL_TEXTURE_COMPARE_MODE on, and a plain sampler on a depth texture needs it off.
    GL_TEXTURE_COMPARE_FUNC alone turns nothing on.""")
SHARED_UNIT = rule("TEX206", "sampler-types-share-unit", ERROR, "7.11",
    """Samplers of different types in one program must be on different units, even where one is never read. Every
    sampler starts on unit 0.""")
# fmt: on

_HOLDS = {"float": "normalised or floating-point values", "int": "signed integers", "uint": "unsigned integers"}


def shared_unit(context: Context) -> Problem | None:
    first_on: dict[int, Slot] = {}
    for slot in context.executable.samplers:
        if (other := first_on.setdefault(slot.unit, slot)).type != slot.type:
            pair = sorted((slot, other), key=lambda each: -each.set_at[0])
            names = " and ".join(f'{each.type.name} "{each.name}"' for each in (other, slot))
            unset = [each for each in pair if each.set_at is NEVER]
            why = f"{names} are both on unit {slot.unit}" + "".join(
                f'; "{each.name}" was never set' for each in unset[:1]
            )
            fix = f'give "{(unset or pair)[0].name}" a unit of its own with glUniform1i, while the program is in use'
            clues = [(each.set_at, f'"{each.name}" was set to unit {each.unit} here') for each in pair]
            return SHARED_UNIT.error(OPERATION, why, fix, *clues, (slot.linked_at, "the program was linked here"))
    return None


def type_mismatch(use: Use, context: Context) -> Problem | None:
    """For a use whose texture has a base image."""
    texture, type_ = use.texture, use.slot.type
    image = texture.base_image
    if not image or not image.format or not use.slot.name:
        return None
    format_, stencil = image.format, use.sampling.reads_stencil
    kind = use.sampling.result_kind
    depth = format_.depth and not stencil
    if type_.kind == kind and (depth or not type_.shadow):
        return _compare_mismatch(use, context) if depth and texture.shape.filtered else None
    name = enum_name(image.internal_format)
    needed = "depth values" if type_.shadow else _HOLDS[type_.kind]
    mode = [words.setting(use.sampling, GL.DEPTH_STENCIL_TEXTURE_MODE)] if stencil else []
    holds = "stencil values" if stencil else "depth values" if depth else _HOLDS[kind]
    return FORMAT_MISMATCH.problem(
        f"{words.reader(use)} does not fit {texture}, so its lookups are undefined",
        f"{type_.name} reads {needed}, and {name} gives {holds}",
        f"declare the uniform as {sampler_name(texture.target, kind)}, or use a format that holds {needed}",
        *mode,
        *words.base_definition(texture),
        words.binding(use),
        (use.slot.linked_at, f"the program with the {type_.name} was linked here"),
    )


def _compare_mismatch(use: Use, context: Context) -> Problem | None:
    sampling, texture, mode = use.sampling, use.texture, GL.TEXTURE_COMPARE_MODE
    if (sampling.value(mode) != GL.NONE) == use.slot.type.shadow:
        return None
    owner = sampling.owner(mode)
    clues = [*stray_setting(sampling, mode, context), *words.state_clues(use, mode)]
    if use.slot.type.shadow:
        why = f"a {use.slot.type.name} compares depths, and GL_TEXTURE_COMPARE_MODE of {owner} is GL_NONE"
        fix = f"set GL_TEXTURE_COMPARE_MODE of {owner} to GL_COMPARE_REF_TO_TEXTURE"
        if sampling.set_at(mode) is NEVER:
            clues.append(
                (sampling.set_at(GL.TEXTURE_COMPARE_FUNC), "the compare function was set here, but not the mode")
            )
    else:
        why = f"a {use.slot.type.name} reads plain depths, and GL_TEXTURE_COMPARE_MODE of {owner} is on"
        shadow_type = sampler_name(texture.target, "float", shadow=True)
        fix = f"set GL_TEXTURE_COMPARE_MODE to GL_NONE for this draw, or declare the uniform as {shadow_type}"
    headline = f"{words.reader(use)} does not fit the compare mode of {texture}, so its lookups are undefined"
    return COMPARE_MISMATCH.problem(headline, why, fix, *clues, *words.base_definition(texture), words.binding(use))
