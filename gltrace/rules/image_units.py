"""Each image uniform of a draw or a dispatch, against its image unit."""

from collections.abc import Iterator

from gltrace.model.completeness import FilteredInteger, find_incompleteness
from gltrace.model.context import Context, ImageBinding
from gltrace.model.history import NEVER
from gltrace.model.operations import Draw
from gltrace.model.programs import Slot
from gltrace.model.sampling import Sampling, Use
from gltrace.model.textures import ALL_LAYERS
from gltrace.rules import words
from gltrace.rules.base import ERROR, Clue, Problem, checks, rule
from gltrace.rules.completeness import incompleteness
from gltrace.rules.empty_units import EMPTY_UNIT
from gltrace.spec.enums import GL, VALUES, enum_name
from gltrace.spec.formats import FORMATS

# fmt: off
FORMAT = rule("TEX214", "image-format-mismatch", ERROR, "8.26",
    """The format given to glBindImageTexture must be the shader's `layout` format, and have texels of the same size as
    the texture's. Otherwise loads give zeros or garbage, and stores are dropped.""")
ACCESS = rule("TEX215", "image-binding-mismatch", ERROR, "8.26",
    """An image unit must hold what the shader uses: a level and layer that exist, all layers for an image type that has
    them, and an access mode that allows its loads and stores.""")
# fmt: on

_SINGLE_LAYERS = {GL.TEXTURE_1D_ARRAY: GL.TEXTURE_1D, GL.TEXTURE_2D_MULTISAMPLE_ARRAY: GL.TEXTURE_2D_MULTISAMPLE}


@checks(Draw)
def _check_images(draw: Draw, context: Context) -> Iterator[Problem]:
    for slot in context.executable.images:
        binding = context.image_units.get(slot.unit)
        if binding and not binding.attachment.texture.known:
            continue
        if problem := _binding_problem(slot, binding, context) if binding else _unbound(slot, context):
            yield problem._replace(via=f'{slot.type.name} "{slot.name}" on image unit {slot.unit}')


def _unbound(slot: Slot, context: Context) -> Problem:
    read = {each.unit for each in context.executable.images}
    spare = [
        (b.attachment.at, f"an image was bound to unit {unit} here, which the shader does not use")
        for unit, b in context.image_units.items()
        if unit not in read
    ]
    problem = EMPTY_UNIT.problem(
        f'{slot.type.name} "{slot.name}" has no image',
        f"nothing is bound to image unit {slot.unit}; glBindTexture does not bind images",
        f"call glBindImageTexture({slot.unit}, ...) first",
        *sorted(spare, key=lambda clue: -clue[0][0])[:1],
        (slot.set_at, f"the uniform was set to unit {slot.unit} here"),
        section="8.26",
    )
    return problem if slot.always_read else problem.as_note()


def _binding_problem(slot: Slot, binding: ImageBinding, context: Context) -> Problem | None:
    attached, texture = binding.attachment, binding.attachment.texture
    bind: Clue = (attached.at, f"{texture} was bound to image unit {slot.unit} here")
    headline = f'the loads and stores of "{slot.name}" do not reach {texture}'
    base, last = texture.level_range()
    if texture.refused_at is not NEVER:
        return None
    image = texture.images.get((0, attached.level))
    if not image or not base <= attached.level <= last:
        why = f"level {attached.level} is bound, and {texture} " + (
            f"has levels {base} to {last}" if texture.images else "has no storage"
        )
        return ACCESS.problem(headline, why, "allocate that level, or bind one that it has", bind)
    if texture.target != GL.TEXTURE_BUFFER and (fault := find_incompleteness(Sampling(texture))):
        problem = incompleteness(Use(slot, context.units[0], Sampling(texture), NEVER), context)
        # Drivers do not hold an integer image's filters against it.
        if problem and not isinstance(fault, FilteredInteger):
            return problem._replace(
                headline=f'{texture} is incomplete, so a driver may drop the loads and stores of "{slot.name}"',
                spec=FORMAT.spec,
            )
    shape = texture.shape
    layers = attached.layer_count(image)
    one_layer = shape.has_slices and attached.layer != ALL_LAYERS
    seen_as = _SINGLE_LAYERS.get(texture.target, GL.TEXTURE_2D) if one_layer else texture.target
    if seen_as != slot.target:
        what = f"one layer of {texture}" if one_layer else f"{texture}, a {enum_name(texture.target)}"
        fix = (
            "pass GL_TRUE for `layered`"
            if texture.target == slot.target
            else "bind a texture that suits the image type"
        )
        return ACCESS.problem(headline, f"the shader uses an {slot.type.name}, and the unit holds {what}", fix, bind)
    if one_layer and attached.layer >= layers:
        return ACCESS.problem(
            headline, f"layer {attached.layer} is bound, of {layers}", "bind a layer that it has", bind
        )
    if (slot.stores and binding.access == GL.READ_ONLY) or (slot.loads and binding.access == GL.WRITE_ONLY):
        why = (
            f"the shader {'stores to' if binding.access == GL.READ_ONLY else 'loads from'} it, "
            f"and its access is {enum_name(binding.access)}"
        )
        return ACCESS.problem(
            f'"{slot.name}" breaks its access mode, with undefined results', why, "pass GL_READ_WRITE", bind
        )
    return _format_problem(slot, binding, image.internal_format, headline, bind)


def _format_problem(slot: Slot, binding: ImageBinding, internal: int, headline: str, bind: Clue) -> Problem | None:
    own, bound, declared = FORMATS.get(internal), FORMATS.get(binding.format), VALUES.get(slot.qualifier.upper())
    attached, name = binding.attachment, enum_name(binding.format)
    definition = words.definition(attached.texture, 0, attached.level)
    if own and bound and (own.texel_bytes != bound.texel_bytes or not own.colour):
        why = (
            f"the unit's format is {name}, and the texture is {enum_name(internal)}, "
            "with texels of another size or kind"
        )
        is_texture_odd = declared == binding.format
        fix = f"make the texture {name}" if is_texture_odd else f"pass {enum_name(internal)} to glBindImageTexture"
        return FORMAT.problem(headline, why, fix, *([*definition, bind] if is_texture_odd else [bind, *definition]))
    kind = bound.kind if bound and bound.integer else "float"
    if (declared and declared != binding.format) or kind != slot.type.kind:
        why = f"the unit's format is {name}, and the shader declares {slot.qualifier} {slot.type.name}".replace(
            "  ", " "
        )
        linked = (slot.linked_at, "the program was linked here")
        return FORMAT.problem(
            f'the loads and stores of "{slot.name}" are undefined', why, "make the two agree", bind, linked
        )
    return None
