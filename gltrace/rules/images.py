"""The level, size, format and samples of a new image or of new storage."""

from collections.abc import Iterator

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.rules.base import ENUM, ERROR, OPERATION, VALUE, Problem, checks, rule
from gltrace.rules.subjects import has_bad_subject, usable_shape
from gltrace.rules.words import lacking
from gltrace.spec.enums import GL, enum_name
from gltrace.spec.formats import FORMATS, Format
from gltrace.spec.pixels import PIXEL_FORMATS
from gltrace.spec.targets import Target

# fmt: off
BAD_LEVEL = rule("TEX402", "invalid-level", ERROR, "8.5.3",
    """A level runs from 0 to that of a 1x1 image under the largest size. Rectangle, buffer and multisample textures
    have level 0 only. Storage has at least one level, and at most as many as it takes to reach 1x1.""")
BAD_SIZE = rule("TEX403", "invalid-size", ERROR, "8.5.3",
    """A size is negative, or past the context's limit for its target. Storage cannot be empty, a cube's faces are
    square, a cube array has six layers for each cube, and the border is 0.""")
BAD_FORMAT = rule("TEX404", "invalid-internal-format", ERROR, "8.5",
    """The internal format is unknown, missing from this context, or not for this call or target. Core profiles have no
    luminance or alpha formats, storage needs a sized format, and a 3D texture cannot hold depth.""")
BAD_SAMPLES = rule("TEX405", "invalid-sample-count", ERROR, "8.8",
    """A multisample texture has at least one sample, and no more than the context's limit for its kind of format.""")
# fmt: on

_NEVER_RENDERED = (GL.RGB9_E5, GL.SR8_EXT, GL.SRG8_EXT, 1, 2, 3, 4)

Definition = op.DefineImage | op.AllocateStorage


def level_problems(level: int, target: int, shape: Target, context: Context) -> Iterator[Problem]:
    count = context.capabilities.limit(shape.size_limit).bit_length() if shape.mipmaps else 1
    if not 0 <= level < count:
        levels = f"levels 0 to {count - 1}" if count > 1 else "level 0 only"
        yield BAD_LEVEL.error(
            VALUE, f"the level is {level}, and a {enum_name(target)} has {levels}", "pass one of those"
        )


@checks(op.DefineImage, op.AllocateStorage)
def _check_definition(call: Definition, context: Context) -> Iterator[Problem]:
    shape = usable_shape(call, context)
    if shape or has_bad_subject(call, context):
        yield from _argument_problems(call, context)
    if not shape:
        return
    if isinstance(call, op.DefineImage):
        yield from level_problems(call.level, call.subject.target, shape, context)
    else:
        yield from _level_count_problems(call, shape)
    yield from _size_problems(call, shape, context)
    yield from _suitability_problems(call, shape, context)


def _argument_problems(call: Definition, context: Context) -> Iterator[Problem]:
    """Those that are faults whatever the target."""
    size, least = call.size[: call.axes], int(isinstance(call, op.AllocateStorage))
    if isinstance(call, op.AllocateStorage) and call.levels < 1:
        yield BAD_LEVEL.error(VALUE, f"levels is {call.levels}", "pass 1 for a texture without mipmaps", section="8.19")
    if min(size) < least:
        yield BAD_SIZE.error(VALUE, f"the size is {'x'.join(map(str, size))}", f"pass sizes of at least {least}")
    if call.samples is not None and call.samples < 1:
        yield BAD_SAMPLES.error(VALUE, f"samples is {call.samples}", "pass 1 or more, or use GL_TEXTURE_2D")
    yield from _format_problems(call, context)


def _level_count_problems(call: op.AllocateStorage, shape: Target) -> Iterator[Problem]:
    most = shape.full_levels(call.size)
    if call.levels > most and min(call.size) > 0:
        why = f"levels is {call.levels}, and a {shape.size_text(call.size)} {enum_name(call.subject.target)} has {most}"
        yield BAD_LEVEL.error(OPERATION, why, f"pass at most {most}", section="8.19")
        if not shape.mipmaps:
            yield BAD_LEVEL.error(VALUE, why, "pass 1", section="8.19")


def _size_problems(call: Definition, shape: Target, context: Context) -> Iterator[Problem]:
    capabilities, size = context.capabilities, call.size[: call.axes]
    border, level = (call.border, call.level) if isinstance(call, op.DefineImage) else (0, 0)
    text = "x".join(map(str, size))
    takes_border = capabilities.legacy and shape.mipmaps
    if border not in (0, 1 * takes_border):
        yield BAD_SIZE.error(VALUE, f"the border is {border}", "pass 0: this argument is not the border colour")
    if border:
        is_compressed = isinstance(call, op.DefineImage) and isinstance(call.source, op.Blocks)
        yield (BAD_SIZE.error if is_compressed else BAD_SIZE.refusal)(OPERATION, f"the border is {border}", "pass 0")
        yield BAD_SIZE.refusal(VALUE, f"the border is {border}, and the size {text}", "pass 0")
        return
    if shape.cube and size[0] != size[1] and (shape.layered or not call.subject.proxy):
        yield BAD_SIZE.error(VALUE, f"a cube's faces are square, and this is {size[0]}x{size[1]}", "resize the image")
    if shape.cube and shape.layered and size[2] % 6:
        yield BAD_SIZE.error(VALUE, f"the depth is {size[2]}, and counts faces", "pass 6 times the number of cubes")
    for axis, length in enumerate(() if call.subject.proxy else size):
        spatial = axis < shape.spatial_axes
        pname = shape.size_limit if spatial else GL.MAX_ARRAY_TEXTURE_LAYERS
        limit = capabilities.limit(pname)
        why = f"the size is {text}, and {enum_name(pname)} is {limit}"
        if length > limit:
            yield BAD_SIZE.error(VALUE, why, "scale the image down, or split it over several textures")
        elif spatial and level > 0 and length > limit >> level:
            yield BAD_SIZE.refusal(VALUE, f"{why}, which is {limit >> level} at level {level}", "check the level")


def _format_problems(call: Definition, context: Context) -> Iterator[Problem]:
    capabilities, value = context.capabilities, call.internal_format
    format_, name = FORMATS.get(value), enum_name(value)
    source = call.source if isinstance(call, op.DefineImage) else None
    unknown = VALUE if isinstance(source, op.Pixels) else ENUM
    if not format_ or (value in (GL.BGRA, GL.BGRA8_EXT) and not capabilities.es):
        if not capabilities.is_extension_enum(value):
            fix = "pass one such as GL_RGBA8" + f", and {name} as `format`" * (value in PIXEL_FORMATS)
            yield BAD_FORMAT.error(unknown, f"{name} is not an internal format", fix)
        return
    is_old = format_.legacy or value <= 4
    if (is_old and capabilities.profile == "core") or (value <= 4 and capabilities.es):
        fix = f"use GL_{_modern(format_)}8" + ", with GL_TEXTURE_SWIZZLE_RGBA for the old look" * format_.legacy
        yield BAD_FORMAT.error(unknown, f"the internal format {name} exists in compatibility contexts only", fix)
    elif not capabilities.has_enum(value) and value != GL.BGRA:
        yield BAD_FORMAT.error(unknown, lacking(value, context), "use another format")
    elif value <= 4 and isinstance(source, op.FramebufferPixels):
        yield BAD_FORMAT.error(ENUM, f"a copy does not take the number {value} as a format", "name the format")
    if isinstance(call, op.AllocateStorage) and not format_.sized:
        fix = "name the bits too, as in GL_RGBA8 or GL_DEPTH_COMPONENT24"
        yield BAD_FORMAT.error(ENUM, f"{name} is an unsized format, and storage needs a sized one", fix, section="8.19")
    if isinstance(source, op.Blocks) and not format_.block:
        fix = "name the data's own format, such as GL_COMPRESSED_RGBA_S3TC_DXT5_EXT"
        yield BAD_FORMAT.error(ENUM, f"{name} is not a specific compressed format", fix, section="8.7")


def _suitability_problems(call: Definition, shape: Target, context: Context) -> Iterator[Problem]:
    if not (format_ := FORMATS.get(call.internal_format)):
        return
    if call.samples is not None:
        yield from _sample_problems(call, call.samples, format_, context)
    elif not format_.colour and shape.spatial_axes == 3:
        why = f"a 3D texture cannot hold {enum_name(call.internal_format)}"
        yield BAD_FORMAT.error(OPERATION, why, "use GL_TEXTURE_2D_ARRAY")
    elif format_.block:
        yield from _compressed_target_problems(call, shape, format_)


def _modern(format_: Format) -> str:
    return format_.channels if not format_.legacy else "RG"[: len(format_.channels)]


def _compressed_target_problems(call: Definition, shape: Target, format_: Format) -> Iterator[Problem]:
    why = f"a {enum_name(call.subject.target)} cannot hold {enum_name(call.internal_format)}"
    fix = "use a 2D, cube or 2D array texture, or an uncompressed format"
    flat_only = format_.view_class.startswith(("RGTC", "ETC2", "EAC"))
    if call.axes == 1:
        yield BAD_FORMAT.error(ENUM, why, fix, section="8.7")
    elif shape.spatial_axes != 2 or not shape.mipmaps:
        yield (BAD_FORMAT.error if flat_only else BAD_FORMAT.refusal)(OPERATION, why, fix, section="8.7")
        yield BAD_FORMAT.refusal(ENUM, why, fix, section="8.7")
    elif isinstance(call, op.DefineImage) and not isinstance(call.source, op.Blocks):
        why = f"this driver does not compress into {enum_name(call.internal_format)}"
        yield BAD_FORMAT.refusal(OPERATION, why, "compress the image first, and use glCompressedTexImage")


def _sample_problems(call: Definition, samples: int, format_: Format, context: Context) -> Iterator[Problem]:
    name = enum_name(call.internal_format)
    why, fix = f"{name} cannot be rendered to", "use a format such as GL_RGBA8 or GL_DEPTH24_STENCIL8"
    is_never = format_.block or format_.generic or call.internal_format in _NEVER_RENDERED
    yield (BAD_FORMAT.error if is_never else BAD_FORMAT.refusal)(ENUM, why, fix, section="8.8")
    kind = "INTEGER" if format_.integer else "COLOR_TEXTURE" if format_.colour else "DEPTH_TEXTURE"
    limit = context.capabilities.limit(getattr(GL, f"MAX_{kind}_SAMPLES"))
    if samples > limit and not call.subject.proxy:
        why = f"samples is {samples}, and GL_MAX_{kind}_SAMPLES is {limit}"
        yield BAD_SAMPLES.error(OPERATION, why, f"pass at most {limit}")
