"""Copies into a texture, from the read framebuffer or from another image."""

from collections.abc import Iterator

from gltrace.model import framebuffer_status
from gltrace.model import operations as op
from gltrace.model.completeness import base_fault, mipmap_fault
from gltrace.model.context import Context
from gltrace.model.sampling import Sampling
from gltrace.model.textures import Image
from gltrace.rules import words
from gltrace.rules.base import ENUM, ERROR, OPERATION, VALUE, Problem, checks, rule
from gltrace.rules.regions import block_problems, bounds_problems, extent
from gltrace.rules.render_targets import incomplete_framebuffer, unsupported_framebuffer
from gltrace.rules.subjects import BAD_TARGET, not_a_texture, usable_shape
from gltrace.rules.transfers import stored_as
from gltrace.spec.enums import GL, enum_name
from gltrace.spec.formats import FORMATS, Format
from gltrace.spec.targets import TARGETS

# fmt: off
BAD_READ_BUFFER = rule("TEX414", "invalid-copy-source", ERROR, "8.6",
    """A copy from the framebuffer needs a single-sampled read framebuffer that has what the texture holds: depth for a
    depth texture, and colours that are integers if and only if the texture's are.""")
BAD_IMAGE_COPY = rule("TEX415", "invalid-image-copy", ERROR, "18.3.2",
    """glCopyImageSubData moves bits between two complete textures, or renderbuffers, with texels or blocks of one size
    and with as many samples. A texture with the default min filter and no mipmaps is not complete.""")
# fmt: on


@checks(op.DefineImage, op.WriteRegion)
def _check_framebuffer_copy(call: op.DefineImage | op.WriteRegion, context: Context) -> Iterator[Problem]:
    if not isinstance(call.source, op.FramebufferPixels):
        return
    framebuffer, (internal, _) = context.read_framebuffer, stored_as(call)
    if problem := incomplete_framebuffer(framebuffer):
        yield problem
    yield from unsupported_framebuffer(framebuffer)
    wanted, source = FORMATS.get(internal), f"framebuffer {framebuffer.name}" if framebuffer.name else "the window"
    attached = framebuffer_status.attachments(framebuffer)
    if any(each.image and each.image.samples for each in attached.values()):
        yield BAD_READ_BUFFER.error(OPERATION, f"{source} is multisampled", "resolve it with glBlitFramebuffer first")
    if (
        not wanted
        or not usable_shape(call, context)
        or len(attached) < len(framebuffer.attachments) + len(framebuffer.renderbuffers)
    ):
        return
    images = {point: each.image for point, each in attached.items() if each.image}
    formats = {point: image.format for point, image in images.items()}
    if not framebuffer.name:
        if not (window := context.drawable) or not window.width:
            return
        formats[framebuffer.read_buffer or -1] = FORMATS[GL.RGBA8]
        formats |= dict.fromkeys(
            [GL.DEPTH_ATTACHMENT] * bool(window.depth_bits) + [GL.STENCIL_ATTACHMENT] * bool(window.stencil_bits)
        )
    needs = {"depth": (wanted.depth, GL.DEPTH_ATTACHMENT), "stencil": (wanted.stencil, GL.STENCIL_ATTACHMENT)}
    for noun, (needed, point) in (needs | {"colour": (wanted.colour, framebuffer.read_buffer)}).items():
        if needed and point not in formats:
            why = f"the texture is {enum_name(internal)}, and {source} has no {noun} buffer to read"
            yield BAD_READ_BUFFER.error(OPERATION, why, f"give it a {noun} buffer, or bind another for reading")
    if wanted.colour and (colours := formats.get(framebuffer.read_buffer)):
        why = f"the texture is {enum_name(internal)}, and {source} holds another kind of colour"
        fix = "give the texture the framebuffer's format, or draw the copy with a shader"
        # Whether a window counts as sRGB is the driver's choice.
        converts = isinstance(call, op.DefineImage) and framebuffer.name and wanted.srgb != colours.srgb
        is_certain = wanted.integer != colours.integer or converts
        if is_certain or context.capabilities.es or wanted.integer:
            yield (BAD_READ_BUFFER.error if is_certain else BAD_READ_BUFFER.refusal)(OPERATION, why, fix)


@checks(op.CopyRegion)
def _check_image_copy(copy: op.CopyRegion, context: Context) -> Iterator[Problem]:
    problems: list[Problem] = []
    source = _side(copy.source, copy.source_region, context, problems)
    destination = _side(copy.destination, copy.destination_region, context, problems)
    yield from problems
    if source:
        yield from _place_problems(copy.source, copy.source_region, source)
    if not source or not destination or not source.format or not destination.format:
        return
    # The size is in the source's texels, each block of which lands on one block or one texel.
    steps = zip(copy.destination_region.size, _block_size(source.format), _block_size(destination.format))
    width, height, depth = (length if old == new else -(-length // old) * new for length, old, new in steps)
    landing = copy.destination_region._replace(size=(width, height, depth))
    yield from _place_problems(copy.destination, landing, destination)
    names = f"{enum_name(source.internal_format)} and {enum_name(destination.internal_format)}"
    clues = [
        (image.defined_at, f"{enum_name(image.internal_format)} was chosen here") for image in (destination, source)
    ]
    if source.internal_format != destination.internal_format and copy.needs_one_format:
        why, fix = f"{names} are not the same format", "use glCopyImageSubData, which takes any two of one class"
        yield BAD_IMAGE_COPY.error(OPERATION, why, fix, *clues, section="NV_copy_image")
    elif source.internal_format != destination.internal_format and not _same_bits(source.format, destination.format):
        is_certain = source.format.sized and destination.format.sized
        report = BAD_IMAGE_COPY.error if is_certain else BAD_IMAGE_COPY.refusal
        yield report(
            OPERATION, f"{names} are not in one class", "give both one sized format, or use glBlitFramebuffer", *clues
        )
    if source.samples != destination.samples:
        why = f"the source has {source.samples} samples, and the destination {destination.samples}"
        report = BAD_IMAGE_COPY.refusal if source.samples and destination.samples else BAD_IMAGE_COPY.error
        yield report(OPERATION, why, "use glBlitFramebuffer to resolve samples", *clues)


def _place_problems(subject: op.Subject, region: op.Region, image: Image) -> Iterator[Problem]:
    size = extent(subject.texture, image) if subject.texture else image.size
    clue = (image.defined_at, "the image was defined here")
    yield from bounds_problems(region, size, subject.texture or "the renderbuffer", VALUE, clue)
    yield from block_problems(region, image, VALUE, clue)


def _block_size(format_: Format) -> tuple[int, int, int]:
    return (*format_.block[:2], 1) if format_.block else (1, 1, 1)


def _same_bits(first: Format, second: Format) -> bool:
    classes = {
        f"{8 * each.block.bytes} bits" if each.block and each.view_class and not other.block else each.view_class
        for each, other in ((first, second), (second, first))
    }
    return len(classes) == 1 and "" not in classes


def _side(subject: op.Subject, region: op.Region, context: Context, problems: list[Problem]) -> Image | None:
    texture, target = subject.texture, subject.target
    if target == GL.RENDERBUFFER:
        renderbuffer = context.share.renderbuffers.get(subject.name or 0)
        if not renderbuffer or not subject.name:
            why, fix = f"{subject.name} is not the name of a renderbuffer", "bind it and give it storage first"
            problems += (BAD_IMAGE_COPY.error(VALUE, why, fix), BAD_IMAGE_COPY.refusal(OPERATION, why, fix))
        elif region.level:
            problems.append(BAD_IMAGE_COPY.error(VALUE, f"{renderbuffer} has no level {region.level}", "pass 0"))
        return renderbuffer.image if renderbuffer else None
    if target not in TARGETS or target == GL.TEXTURE_BUFFER or (texture and texture.target != target):
        own = enum_name(texture.target) if texture and texture.target != GL.TEXTURE_BUFFER else "a texture's own target"
        problems.append(BAD_TARGET.error(ENUM, f"a target is {enum_name(target)}", f"pass {own}", section="18.3.2"))
    if not texture:
        problems.append(not_a_texture(subject.name or 0, context, VALUE, "18.3.2"))
    if not texture or not texture.known or texture.target == GL.TEXTURE_BUFFER:
        return None
    sampling = Sampling(texture)
    if base_fault(texture) or (sampling.uses_mipmaps and mipmap_fault(texture)):
        why = f"{texture} is incomplete under its own min filter, {enum_name(texture[GL.TEXTURE_MIN_FILTER])}"
        fix = "set its min filter to GL_NEAREST, or allocate it with glTexStorage"
        problems.append(BAD_IMAGE_COPY.error(OPERATION, why, fix, *words.base_definition(texture)))
    if texture.target != target:
        return None
    face = region.first_face(texture)
    image = texture.images.get((face, region.level))
    if not image:
        problems.append(
            BAD_IMAGE_COPY.error(VALUE, f"{texture} has no level {region.level}", "copy a level that it has")
        )
    return image
