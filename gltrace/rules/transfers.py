"""The `format`, `type` and length of the data that goes into or out of a texture, and pixel buffers."""

from collections.abc import Iterator

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.model.history import NEVER, At
from gltrace.rules.base import ENUM, ERROR, OPERATION, VALUE, Clue, Problem, checks, rule
from gltrace.rules.subjects import usable_shape
from gltrace.rules.words import either, lacking
from gltrace.spec.enums import GL, enum_name, enums
from gltrace.spec.es_transfers import ES_TRANSFERS
from gltrace.spec.formats import FORMATS, Format
from gltrace.spec.pixels import PIXEL_FORMATS, PIXEL_TYPES, PixelFormat
from gltrace.spec.targets import Size

# fmt: off
BAD_PIXELS = rule("TEX406", "invalid-format-or-type", ERROR, "8.4.4",
    """`format` names the channels of the data, as GL_RGBA does, and `type` their elements, as GL_UNSIGNED_BYTE does. A
    sized name such as GL_RGBA8 is neither. A packed type needs a format with as many channels as it has fields.""")
KIND_MISMATCH = rule("TEX407", "pixel-format-mismatch", ERROR, "8.5",
    """GL converts between normalised and floating-point colours only. An integer texture needs a `format` that ends in
    _INTEGER, and a depth or stencil texture needs its own, even where no data is passed. OpenGL ES converts less.""")
BUFFER_OVERRUN = rule("TEX408", "transfer-past-buffer", ERROR, "8.4.4",
    """A transfer does not fit the bound pixel buffer or the `bufSize` given, or starts at a misaligned offset.""")
LEFT_BOUND = rule("TEX409", "pixel-buffer-left-bound", ERROR, "8.4.4",
    """While a pixel buffer is bound, a pointer is an offset into it. An array's address is far past its end.""")
BAD_IMAGE_SIZE = rule("TEX410", "wrong-compressed-size", ERROR, "8.7",
    """`imageSize` must be exactly the bytes of the blocks that cover the image, and `format` the texture's own.""")
STILL_MAPPED = rule("TEX420", "pixel-buffer-still-mapped", ERROR, "6.3.2",
    """GL cannot use a buffer while it is mapped, unless the mapping is persistent.""")
# fmt: on

Transfer = op.DefineImage | op.WriteRegion | op.ReadRegion

_RGB_ONLY = enums("UNSIGNED_INT_10F_11F_11F_REV UNSIGNED_INT_5_9_9_9_REV")
_DEPTH_STENCIL_TYPES = enums("UNSIGNED_INT_24_8 FLOAT_32_UNSIGNED_INT_24_8_REV")
_NOT_IN_CORE = enums("""ALPHA LUMINANCE LUMINANCE_ALPHA COLOR_INDEX ALPHA_INTEGER LUMINANCE_INTEGER_EXT
    LUMINANCE_ALPHA_INTEGER_EXT""")


def data_of(call: Transfer) -> op.Source | None:
    return call.destination if isinstance(call, op.ReadRegion) else call.source


def size_of(call: Transfer) -> Size:
    return call.size if isinstance(call, op.DefineImage) else call.region.size


def stored_as(call: Transfer) -> tuple[int, At]:
    """The internal format that the data meets, or 0, and the earlier call that chose it."""
    if isinstance(call, op.DefineImage):
        return call.internal_format, NEVER
    texture = call.subject.texture
    face = call.region.first_face(texture) if texture and texture.target == GL.TEXTURE_CUBE_MAP else 0
    image = texture and texture.images.get((face, call.region.level))
    return (image.internal_format, image.defined_at) if image else (0, NEVER)


@checks(op.DefineImage, op.WriteRegion, op.ReadRegion)
def _check_transfer(call: Transfer, context: Context) -> Iterator[Problem]:
    data = data_of(call)
    if not isinstance(data, op.Pixels | op.Blocks | op.ClearValue) or not usable_shape(call, context):
        return
    internal, defined_at = stored_as(call)
    clue = (defined_at, f"the texture was defined here as {enum_name(internal)}")
    if isinstance(data, op.Blocks):
        yield from _block_problems(call, data, internal, clue, context)
        return
    yield from _pair_problems(data.format, data.type, context)
    if internal in FORMATS and data.format in PIXEL_FORMATS:
        yield from _kind_problems(call, data, internal, clue)
        if context.capabilities.es and isinstance(data, op.Pixels):
            yield from _es_problems(data, internal, clue, context)
    if isinstance(data, op.Pixels) and (layout := data.layout(size_of(call))) and not call.subject.proxy:
        yield from _memory_problems(call, data, layout.end, min(PIXEL_TYPES[data.type].bytes, 4), context)


def _pair_problems(format_: int, type_: int, context: Context) -> Iterator[Problem]:
    capabilities, format_name, type_name = context.capabilities, enum_name(format_), enum_name(type_)
    if (
        format_ not in PIXEL_FORMATS
        and not capabilities.is_extension_enum(format_)
        and not (capabilities.es and format_ in (GL.SRGB, GL.SRGB_ALPHA))
    ):
        fix = f"pass {fitting_format(FORMATS[format_])}" if format_ in FORMATS else "pass one such as GL_RGBA"
        yield BAD_PIXELS.error(ENUM, f"`format` is {format_name}, which is not a pixel format", fix)
    elif format_ in _NOT_IN_CORE and capabilities.profile == "core":
        yield BAD_PIXELS.error(ENUM, f"`format` is {format_name}, which core profiles lack", "use GL_RED or GL_RG")
    elif format_ in PIXEL_FORMATS and not capabilities.has_enum(format_):
        yield BAD_PIXELS.error(ENUM, lacking(format_, context), "convert the data to GL_RGBA")
    if type_ in PIXEL_TYPES and not capabilities.has_enum(type_):
        yield BAD_PIXELS.error(ENUM, lacking(type_, context), "convert the data to another type")
    if (
        type_ not in PIXEL_TYPES
        and not capabilities.is_extension_enum(type_)
        and (type_, format_) != (GL.BITMAP, GL.COLOR_INDEX)
    ):
        fix = (
            "convert the array to float32, and pass GL_FLOAT"
            if type_ == GL.DOUBLE
            else "pass one such as GL_UNSIGNED_BYTE"
        )
        yield BAD_PIXELS.error(ENUM, f"`type` is {type_name}, which is not a pixel type", fix)
    if type_ not in PIXEL_TYPES or (format_ not in PIXEL_FORMATS and capabilities.is_extension_enum(format_)):
        return
    row, element = PIXEL_FORMATS.get(format_, PixelFormat("")), PIXEL_TYPES[type_]
    why = f"{type_name} does not go with {format_name}"
    if format_ == GL.DEPTH_STENCIL and type_ not in _DEPTH_STENCIL_TYPES:
        yield BAD_PIXELS.error(ENUM, why, f"pass {either(_DEPTH_STENCIL_TYPES)}")
    if row.integer and (element.code in "ef" or type_ in _RGB_ONLY):
        yield BAD_PIXELS.error(OPERATION, why, "pass an integer type")
        yield BAD_PIXELS.refusal(ENUM, why, "pass an integer type")
    allowed = {2: ("DS",), 3: ("RGB",), 4: ("RGBA", "BGRA", "ABGR")}.get(len(element.fields))
    if allowed and row.channels not in allowed:
        yield BAD_PIXELS.error(OPERATION, why, f"it packs {len(element.fields)} channels: use a format with as many")
    elif allowed and row.channels == "ABGR":
        yield BAD_PIXELS.refusal(OPERATION, why, "use GL_RGBA")


def fitting_format(format_: Format) -> str:
    names = {"R": "RED", "D": "DEPTH_COMPONENT", "DS": "DEPTH_STENCIL", "S": "STENCIL_INDEX"}
    names |= {"A": "ALPHA", "L": "LUMINANCE", "I": "LUMINANCE", "LA": "LUMINANCE_ALPHA"}
    return f"GL_{names.get(format_.channels, format_.channels)}" + "_INTEGER" * format_.integer


def _kind_problems(call: Transfer, data: op.Pixels | op.ClearValue, internal: int, clue: Clue) -> Iterator[Problem]:
    stored, given = FORMATS[internal], PIXEL_FORMATS[data.format]
    if given.channels not in ("D", "DS", "S"):
        fits = stored.colour and stored.integer == given.integer
    elif isinstance(call, op.ReadRegion):
        fits = set(given.channels) <= set(stored.channels)
    elif isinstance(data, op.ClearValue):
        fits = given.channels == stored.channels
    else:
        fits = stored.depth if "D" in given.channels else stored.channels == "S"
    why = f"`format` is {enum_name(data.format)}, and the texture is {enum_name(internal)}"
    fix = f"pass {fitting_format(stored)} as `format`"
    if not fits:
        yield KIND_MISMATCH.error(OPERATION, why, fix, clue)
    elif given.channels == "X":
        yield KIND_MISMATCH.refusal(ENUM if isinstance(call, op.ReadRegion) else OPERATION, why, fix, clue)


def _es_problems(data: op.Pixels, internal: int, clue: Clue, context: Context) -> Iterator[Problem]:
    if internal not in ES_TRANSFERS or data.type not in PIXEL_TYPES:
        return
    format_, *types = ES_TRANSFERS[internal]
    if data.format != format_ or data.type not in types:
        # Extensions add many more combinations, nearly all for the unsized formats.
        is_certain = not context.capabilities.extensions or (
            FORMATS[internal].sized and data.format == format_ and data.type in (GL.FLOAT, GL.UNSIGNED_BYTE)
        )
        why = f"OpenGL ES does not fill {enum_name(internal)} from {enum_name(data.format)} and {enum_name(data.type)}"
        fix = f"pass {enum_name(format_)} with {either(types)}"
        yield (KIND_MISMATCH.error if is_certain else KIND_MISMATCH.refusal)(
            OPERATION, why, fix, clue, section="OpenGL ES 3.2 §8.4.2"
        )


def _block_problems(call: Transfer, data: op.Blocks, internal: int, clue: Clue, context: Context) -> Iterator[Problem]:
    size, stored = size_of(call), FORMATS.get(internal)
    if isinstance(call, op.ReadRegion):
        if stored and stored.block:
            yield from _memory_problems(call, data, stored.block.data_bytes(size), 1, context)
        elif stored or not internal:
            why = f"level {call.region.level} of {call.subject.texture} is not compressed"
            report = KIND_MISMATCH.refusal if stored and stored.generic else KIND_MISMATCH.error
            yield report(OPERATION, why, "read it with glGetTexImage", clue, section="8.11.4")
        return
    given = FORMATS.get(data.format)
    if isinstance(call, op.WriteRegion):
        why = f"`format` is {enum_name(data.format)}, and the texture is {enum_name(internal)}"
        if (given and not given.block) or not (given or context.capabilities.is_extension_enum(data.format)):
            yield BAD_IMAGE_SIZE.error(
                ENUM, f"{enum_name(data.format)} is not a specific compressed format", "name the data's own"
            )
        if internal and (data.format != internal or (stored and not stored.block)):
            report = BAD_IMAGE_SIZE.refusal if stored and stored.generic else BAD_IMAGE_SIZE.error
            yield report(OPERATION, why, "pass the texture's own format", clue)
    if given and given.block and min(size) >= 0 and data.image_size != (needed := given.block.data_bytes(size)):
        why = (
            f"imageSize is {data.image_size}, "
            f"and {'x'.join(map(str, size[: call.axes]))} of {enum_name(data.format)} takes {needed} bytes"
        )
        blocks = f"{given.block.bytes} bytes for each {given.block.width}x{given.block.height} block, rounding up"
        yield BAD_IMAGE_SIZE.error(VALUE, why, f"pass {blocks}")
    if not call.subject.proxy:
        yield from _memory_problems(call, data, data.image_size, 1, context)


def _memory_problems(
    call: Transfer, data: op.Pixels | op.Blocks, length: int, element: int, context: Context
) -> Iterator[Problem]:
    reading = isinstance(call, op.ReadRegion)
    if not data.buffer:
        if isinstance(call, op.ReadRegion) and call.capacity is not None and call.capacity < length:
            why = f"bufSize is {call.capacity}, and the image takes {length} bytes"
            yield BUFFER_OVERRUN.error(OPERATION, why, "pass a larger array", section="8.11.4")
        return
    target = GL.PIXEL_PACK_BUFFER if reading else GL.PIXEL_UNPACK_BUFFER
    buffer = context.share.buffers.get(data.buffer)
    size = buffer.size if buffer else None
    offset = data.data if isinstance(data.data, int) else 0
    bind = (context.bound_buffer(target)[1], f"buffer {data.buffer} was bound to {enum_name(target)} here")
    unbind = f"call glBindBuffer({enum_name(target)}, 0) once the buffer has done its job"
    overruns = size is not None and (length > 0 or isinstance(data, op.Blocks)) and offset + length > size
    if overruns and (data.array or offset >> 32):
        why = f"buffer {data.buffer} is still bound to {enum_name(target)}, so the array's address counts as an offset"
        yield LEFT_BOUND.error(OPERATION, why, unbind, bind)
    elif overruns:
        why = f"it takes {length} bytes from offset {offset}, and the bound buffer {data.buffer} has {size}"
        yield BUFFER_OVERRUN.error(OPERATION, why, f"make the buffer larger; or, if None means no data, {unbind}", bind)
    elif offset % element:
        why = f"the offset, {offset}, is not a multiple of the {element} bytes of an element"
        yield BUFFER_OVERRUN.error(OPERATION, why, "align the data in the buffer", bind)
    if buffer and buffer.mapped_at is not NEVER:
        clue = (buffer.mapped_at, "it was mapped here")
        why = f"buffer {data.buffer}, at {enum_name(target)}, is still mapped"
        yield STILL_MAPPED.error(OPERATION, why, "call glUnmapBuffer before the transfer", clue)
