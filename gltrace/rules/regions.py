"""Calls that write, read, clear or invalidate part of an image."""

from collections.abc import Iterator

from gltrace.model import operations as op
from gltrace.model.completeness import base_fault
from gltrace.model.context import Context
from gltrace.model.textures import Image, Texture
from gltrace.rules import words
from gltrace.rules.base import ERROR, OPERATION, VALUE, Clue, Problem, checks, rule
from gltrace.rules.images import level_problems
from gltrace.rules.subjects import usable_shape
from gltrace.spec.enums import GL, enum_name
from gltrace.spec.targets import Size
from gltrace.spelling import plural

# fmt: off
OUTSIDE = rule("TEX411", "region-outside-image", ERROR, "8.6",
    """A sub-image call changes texels and never an image's size, so its region must lie inside the image. In a
    compressed image the region must also follow the block grid, except where it ends at the image's edge.""")
NO_IMAGE = rule("TEX412", "image-not-defined", ERROR, "8.6",
    """A sub-image call needs an image that glTexImage or glTexStorage has made at that level. A by-name call on a cube
    needs all six faces.""")
NOT_CLEARABLE = rule("TEX413", "compressed-texture-cleared", ERROR, "8.21",
    """glClearTexImage and glClearTexSubImage do not work on compressed textures.""")
# fmt: on

_EXTENTS = ("width", "height", "depth")


def extent(texture: Texture, image: Image) -> Size:
    return (*image.size[:2], 6) if texture.shape.faces > 1 else image.size


def bounds_problems(region: op.Region, size: Size, owner: object, gl_error: int, *clues: Clue) -> Iterator[Problem]:
    for axis, noun in enumerate(_EXTENTS):
        start, length = region.offset[axis], region.size[axis]
        if length < 0:
            yield OUTSIDE.error(VALUE, f"the {noun} is {length}", "pass a size of 0 or more")
        elif start < 0 or start + length > size[axis]:
            why = (
                f"the region runs from {'xyz'[axis]} = {start} to {start + length}, "
                f"and the {noun} of {owner} is {size[axis]}"
            )
            swapped = region.size[1::-1] == size[:2]
            fix = "swap width and height" if swapped else "keep it inside, or define the image again at the larger size"
            yield OUTSIDE.error(gl_error, why, fix, *clues)


def block_problems(region: op.Region, image: Image, gl_error: int, *clues: Clue) -> Iterator[Problem]:
    block = image.format.block if image.format else None
    for axis, step in enumerate(block[:2] if block else ()):
        start, end = region.offset[axis], region.offset[axis] + region.size[axis]
        if start % step or (end % step and end != image.size[axis]):
            why = (
                f"the region runs from {'xy'[axis]} = {start} to {end}, "
                f"and {enum_name(image.internal_format)} has blocks of {step}"
            )
            yield OUTSIDE.error(gl_error, why, f"round it to multiples of {step}", *clues, section="8.7")


@checks(op.WriteRegion, op.ReadRegion, op.Invalidate)
def _check_region(call: op.WriteRegion | op.ReadRegion | op.Invalidate, context: Context) -> Iterator[Problem]:
    shape, texture, region = usable_shape(call, context), call.subject.texture, call.region
    if not shape or not texture or not texture.target:
        return
    yield from level_problems(region.level, texture.target, shape, context)
    if texture.target == GL.TEXTURE_BUFFER:
        return
    is_clear = isinstance(call, op.WriteRegion) and isinstance(call.source, op.ClearValue)
    outside = OPERATION if is_clear or isinstance(call, op.Invalidate) else VALUE
    face = region.first_face(texture)
    image, name = texture.images.get((face, region.level)), words.image_name(texture, face, region.level)
    if shape.faces > 1 and call.subject.given_target is None and not isinstance(call, op.Invalidate):
        faces = texture.level_images(region.level)
        if len(faces) < 6 or len({(each.size, each.internal_format) for each in faces}) > 1:
            why = f"level {region.level} of {texture} does not have six faces alike"
            touched = range(6)[face : face + max(region.size[2], 0)]
            needs_all = isinstance(getattr(call, "source", None), op.Pixels | op.Blocks | None)
            kinds = {_kind(texture.images.get((each, region.level))) for each in touched}
            is_certain = needs_all or None in kinds or len(kinds) > 1
            report = NO_IMAGE.error if is_certain else NO_IMAGE.refusal
            yield report(OPERATION, why, "allocate the cube with glTextureStorage2D")
        elif isinstance(call, op.ReadRegion) and base_fault(texture):
            why = f"the base level of {texture} does not have six faces alike, which a download of any level needs"
            yield NO_IMAGE.error(OPERATION, why, "complete the base level, or read one face with glGetTexImage")
    if isinstance(call, op.ReadRegion) and not call.whole and shape.faces == 1:
        for axis in range(shape.call_axes, 3):
            if not region.size[axis]:
                why = f"the {_EXTENTS[axis]} is 0, and that of a {enum_name(texture.target)} is always 1"
                yield OUTSIDE.error(VALUE, why, "pass 1", section="8.11.4")
    if not image:
        if isinstance(call, op.WriteRegion):
            yield _undefined(call, texture, name)
        yield from bounds_problems(region, (0, 0, 6 * (shape.faces > 1)), f"the missing {name}", outside)
        return
    clues = words.definition(texture, face, region.level)
    for each in texture.level_images(region.level)[face : face + max(region.size[2], 1)] if is_clear else ():
        if each.format and (each.format.block or each.format.generic):
            report = NOT_CLEARABLE.error if each.format.block else NOT_CLEARABLE.refusal
            why = f"{texture} is {enum_name(each.internal_format)}"
            yield report(OPERATION, why, "upload blocks in its place", *clues)
    yield from bounds_problems(region, extent(texture, image), f"{name} of {texture}", outside, *clues)
    if isinstance(call, op.WriteRegion):
        yield from block_problems(region, image, OPERATION, *clues)
        if image.format and (image.format.generic or image.format.block) and not isinstance(call.source, op.Blocks):
            why = f"{texture} is {enum_name(image.internal_format)}, which this driver does not update like this"
            yield OUTSIDE.refusal(OPERATION, why, "define the whole image again", *clues, section="8.7")
    elif isinstance(call, op.ReadRegion) and isinstance(call.destination, op.Blocks):
        yield from block_problems(region, image, VALUE, *clues)


def _kind(image: Image | None) -> tuple[bool, ...] | None:
    """No one value can be written to images of two kinds."""
    format_ = image and image.format
    return (format_.integer, format_.depth, format_.stencil) if format_ else None


def _undefined(call: op.WriteRegion, texture: Texture, name: str) -> Problem:
    if not texture.name:
        why = f"no texture is bound to {enum_name(texture.target)} on the active unit"
        return NO_IMAGE.error(OPERATION, why, "bind the texture first", (call.subject.bound_at, "it was unbound here"))
    if texture.immutable_levels:
        why = f"{texture} has {plural(texture.immutable_levels, 'level')}, and this is level {call.region.level}"
        return NO_IMAGE.error(
            OPERATION, why, "ask glTexStorage for more levels", (texture.immutable_at, "its storage was fixed here")
        )
    fix = "allocate it first, with glTexStorage or with glTexImage and None for the data"
    return NO_IMAGE.error(OPERATION, f"{name} of {texture} has not been defined", fix)
