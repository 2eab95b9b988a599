"""Immutable storage, and the storage of buffer textures."""

from collections.abc import Iterator

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.rules.base import ENUM, ERROR, OPERATION, VALUE, Problem, checks, rule
from gltrace.rules.subjects import has_bad_subject, usable_shape
from gltrace.spec.enums import GL, enum_name
from gltrace.spec.formats import BUFFER_FORMATS, FORMATS, Format

# fmt: off
IMMUTABLE = rule("TEX401", "immutable-storage-redefined", ERROR, "8.19",
    """glTexStorage and glTextureView fix a texture's size, format and levels for life. Its texels can still be
    replaced with glTexSubImage, but any call that defines an image fails.""")
NO_TEXTURE = rule("TEX417", "storage-without-texture", ERROR, "8.19",
    """glTexStorage needs a texture to be bound. The default texture, name 0, cannot be made immutable.""")
BAD_BUFFER = rule("TEX418", "invalid-texture-buffer", ERROR, "8.9",
    """A buffer texture takes a sized format of table 8.16 and an existing buffer. A range lies inside that buffer, and
    starts at a multiple of GL_TEXTURE_BUFFER_OFFSET_ALIGNMENT.""")
# fmt: on


@checks(op.DefineImage, op.AllocateStorage)
def _check_immutable(call: op.DefineImage | op.AllocateStorage, context: Context) -> Iterator[Problem]:
    texture = call.subject.texture
    if not texture or not usable_shape(call, context):
        return
    if not texture.name and isinstance(call, op.AllocateStorage):
        why = f"no texture is bound to {enum_name(texture.target)} on the active unit"
        yield NO_TEXTURE.error(OPERATION, why, "bind the texture first", (call.subject.bound_at, "it was unbound here"))
    if not texture.immutable_levels:
        return
    level = call.level if isinstance(call, op.DefineImage) and 0 <= call.level < texture.immutable_levels else 0
    image = texture.images[0, level]
    has = f"{texture.shape.size_text(image.size)} {enum_name(image.internal_format)}"
    wants = f"{texture.shape.size_text(call.size)} {enum_name(call.internal_format)}"
    if isinstance(call, op.DefineImage) and call.size == image.size:
        fix = f"upload with glTexSubImage{call.axes}D, which keeps the storage"
    else:
        fix = "make a new texture for the new storage, and delete this one"
    yield IMMUTABLE.error(
        OPERATION,
        f"{texture} has immutable storage of {has}, and this call defines it again as {wants}",
        fix,
        (texture.immutable_at, f"its storage was fixed here at {has}"),
    )


def _is_legacy_buffer_format(format_: Format) -> bool:
    """Those of ARB_texture_buffer_object."""
    is_plain = format_.sized and not format_.srgb and not format_.block and format_.kind != "snorm"
    return format_.legacy and is_plain and set(format_.bits) in ({8}, {16}, {32})


@checks(op.AttachBuffer)
def _check_buffer(call: op.AttachBuffer, context: Context) -> Iterator[Problem]:
    if not usable_shape(call, context) and not has_bad_subject(call, context):
        return
    format_, buffer = FORMATS.get(call.internal_format), context.share.buffers.get(call.buffer)
    if call.internal_format not in BUFFER_FORMATS:
        is_old_form = format_ and _is_legacy_buffer_format(format_) and context.capabilities.legacy
        why = f"{enum_name(call.internal_format)} is not a format for buffer textures"
        yield (BAD_BUFFER.refusal if is_old_form else BAD_BUFFER.error)(
            ENUM, why, "use one such as GL_RGBA8 or GL_R32F"
        )
    if not call.buffer:
        return
    fix = "bind the buffer once, and give it storage, before this call"
    yield (BAD_BUFFER.refusal if buffer else BAD_BUFFER.error)(OPERATION, f"{call.buffer} is not a buffer yet", fix)
    if call.span:
        offset, length = call.span
        alignment = context.capabilities.limits.get(GL.TEXTURE_BUFFER_OFFSET_ALIGNMENT) or 1
        size = buffer.size if buffer and buffer.size is not None else 1 << 63
        if offset < 0 or length <= 0 or offset + length > size:
            why = f"{length} bytes from offset {offset} are not a range inside buffer {call.buffer}"
            yield BAD_BUFFER.error(VALUE, why, "pass a range of at least one byte that the buffer has")
        elif offset % alignment:
            why = f"the offset is {offset}, and GL_TEXTURE_BUFFER_OFFSET_ALIGNMENT is {alignment}"
            yield BAD_BUFFER.error(VALUE, why, f"start the data at a multiple of {alignment}")
