"""Names, units and binding targets."""

from collections.abc import Iterator

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.rules.base import ENUM, ERROR, OPERATION, VALUE, Problem, checks, rule
from gltrace.rules.subjects import BAD_TARGET, not_a_texture
from gltrace.rules.words import lacking
from gltrace.spec.enums import GL, enum_name
from gltrace.spec.formats import IMAGE_FORMATS
from gltrace.spec.targets import CUBE_FACES, TARGETS

# fmt: off
SECOND_TARGET = rule("TEX301", "bound-to-second-target", ERROR, "8.1",
    """The first bind of a texture fixes its target for life. Binding it to another target fails, and leaves the
    earlier binding in place.""")
BAD_UNIT = rule("TEX304", "invalid-unit", ERROR, "8",
    """The unit does not exist. glActiveTexture takes GL_TEXTURE0 + n, and every other call, glUniform1i included,
    takes the plain number n.""")
NOT_A_SAMPLER = rule("TEX305", "not-a-sampler", ERROR, "8.2",
    """The name is not that of a sampler object from glGenSamplers or glCreateSamplers.""")
NEGATIVE_COUNT = rule("TEX306", "negative-count", ERROR, "8.1", """A number of objects cannot be negative.""")
BAD_IMAGE_BINDING = rule("TEX307", "invalid-image-binding", ERROR, "8.26",
    """An image unit takes a level and a layer from 0 up, an access mode, and a format of table 8.26. That table has no
    format with three channels, no sRGB or depth format, and no unsized one.""")
# fmt: on

_ACCESSES = (GL.READ_ONLY, GL.WRITE_ONLY, GL.READ_WRITE)


def unit_fix(number: int, limit: int) -> str:
    if 0 <= number - GL.TEXTURE0 < limit:
        return f"pass the plain number {number - GL.TEXTURE0}, not GL_TEXTURE{number - GL.TEXTURE0}"
    return f"use a unit from 0 to {limit - 1}"


def not_a_sampler(name: int, context: Context) -> Problem:
    fix = "pass a name that glGenSamplers gave" + ", not a texture's" * (name in context.textures)
    return NOT_A_SAMPLER.error(OPERATION, f"{name} is not the name of a sampler object", fix)


def _target_problems(target: int, context: Context) -> Iterator[Problem]:
    if target in TARGETS and not context.capabilities.has_target(target):
        yield BAD_TARGET.error(ENUM, lacking(target, context), "use another target, or a newer context")
    elif target not in TARGETS and not context.capabilities.is_extension_enum(target):
        fix = "pass GL_TEXTURE_CUBE_MAP" if target in CUBE_FACES else "pass a target such as GL_TEXTURE_2D"
        yield BAD_TARGET.error(ENUM, f"{enum_name(target)} is not a target that textures are bound to", fix)


def negative_count(number: int) -> Problem:
    return NEGATIVE_COUNT.error(VALUE, f"the count is {number}", "pass the number of names")


@checks(op.CreateTextures, op.DeleteTextures, op.BindUnits, op.BindSamplers, op.BindImages)
def _check_count(call: op.CreateTextures | op.DeleteTextures | op.BindUnits, context: Context) -> Iterator[Problem]:
    if call.number is not None and call.number < 0:
        yield negative_count(call.number)
    if isinstance(call, op.CreateTextures) and call.target is not None:
        yield from _target_problems(call.target, context)


@checks(op.SelectUnit)
def _check_selection(call: op.SelectUnit, context: Context) -> Iterator[Problem]:
    limit = context.capabilities.units
    if not 0 <= call.enum - GL.TEXTURE0 < limit:
        is_plain = call.enum < GL.TEXTURE0
        why = (
            f"{call.enum} is not GL_TEXTURE0 + n"
            if is_plain
            else f"unit {call.enum - GL.TEXTURE0} is past the {limit} units"
        )
        yield BAD_UNIT.error(
            ENUM, why, f"pass GL_TEXTURE0 + {call.enum}" if call.enum < limit else f"use a unit below {limit}"
        )


@checks(op.BindTexture)
def _check_bind(bind: op.BindTexture, context: Context) -> Iterator[Problem]:
    texture = bind.texture
    yield from _target_problems(bind.target, context)
    if texture.name and texture.name not in context.textures and context.capabilities.profile == "core":
        yield not_a_texture(texture.name, context)
    if bind.target in TARGETS and texture.target not in (0, bind.target):
        first, second = enum_name(texture.target), enum_name(bind.target)
        yield SECOND_TARGET.error(
            OPERATION,
            f"{texture} is a {first} for life, and this call binds it as {second}",
            f"bind it as {first}, or make a separate texture for {second}",
            (texture.target_at, f"its target was fixed as {first} here"),
        )


@checks(op.BindUnits, op.BindSamplers, op.BindImages)
def _check_units(bind: op.BindUnits | op.BindSamplers | op.BindImages, context: Context) -> Iterator[Problem]:
    is_image, is_single = isinstance(bind, op.BindImages), bind.number is None
    limit = context.capabilities.unit_limit(of_images=is_image)
    end = bind.first + (1 if bind.number is None else bind.number)
    if end > limit:
        # For glBindTextureUnit the specification lists no error.
        report = BAD_UNIT.refusal if is_single and isinstance(bind, op.BindUnits) else BAD_UNIT.error
        why = f"unit {end - 1} is past the {limit} {'image' if is_image else 'texture'} units"
        yield report(VALUE if is_single else OPERATION, why, unit_fix(bind.first, limit))
    for name in filter(None, bind.names):
        texture = context.textures.get(name)
        if isinstance(bind, op.BindSamplers):
            if name not in context.share.samplers:
                yield not_a_sampler(name, context)
        elif not texture or not texture.target:
            yield not_a_texture(name, context, VALUE if is_image and is_single else OPERATION)


@checks(op.BindImages)
def _check_image_binding(bind: op.BindImages, context: Context) -> Iterator[Problem]:
    pick_format = "use a sized format with one, two or four channels, such as GL_RGBA8 or GL_R32F"
    if min(bind.level, bind.given_layer) < 0:
        yield BAD_IMAGE_BINDING.error(
            VALUE, f"the level is {bind.level} and the layer {bind.given_layer}", "count from 0"
        )
    if bind.access not in _ACCESSES:
        why, fix = (
            f"{enum_name(bind.access)} is not an access mode",
            "pass GL_READ_ONLY, GL_WRITE_ONLY or GL_READ_WRITE",
        )
        yield BAD_IMAGE_BINDING.error(ENUM, why, fix)
        yield BAD_IMAGE_BINDING.refusal(VALUE, why, fix)
    if bind.format is not None and bind.format not in IMAGE_FORMATS:
        yield BAD_IMAGE_BINDING.error(VALUE, f"{enum_name(bind.format)} is not an image format", pick_format)
    for texture in filter(None, map(context.textures.get, bind.names)):
        if texture.target not in TARGETS or not texture.known:
            continue
        image = texture.images.get((0, 0))
        if context.capabilities.es and not texture.immutable_levels and texture.target != GL.TEXTURE_BUFFER:
            why = f"{texture} does not have immutable storage, which OpenGL ES needs for images"
            yield BAD_IMAGE_BINDING.error(
                OPERATION, why, "allocate it with glTexStorage", section="OpenGL ES 3.2 §8.23"
            )
        elif bind.format is None and texture.target == GL.TEXTURE_BUFFER:
            why = f"the format of {texture} is not an image format" if texture.buffer else f"{texture} has no buffer"
            if not image or image.internal_format not in IMAGE_FORMATS:
                yield BAD_IMAGE_BINDING.error(OPERATION, why, f"call glTexBuffer first, and {pick_format}")
        elif bind.format is None:
            if not image or not min(image.size):
                yield BAD_IMAGE_BINDING.error(OPERATION, f"{texture} has no level 0", "give it storage first")
            elif image.internal_format not in IMAGE_FORMATS:
                why = f"{texture} is {enum_name(image.internal_format)}, which is not an image format"
                yield BAD_IMAGE_BINDING.error(OPERATION, why, pick_format, (image.defined_at, "it was defined here"))
