"""Textures that are drawn to: their framebuffer's completeness, and feedback loops."""

from collections.abc import Iterator

from gltrace.model import framebuffer_status
from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.model.framebuffers import COLOUR_ATTACHMENTS, Attachment, Framebuffer, Renderbuffer
from gltrace.model.history import NEVER
from gltrace.model.sampling import Use
from gltrace.rules import words
from gltrace.rules.base import ERROR, NOTE, WARNING, Clue, Problem, checks, rule
from gltrace.spec.enums import GL, enum_name

# fmt: off
INCOMPLETE = rule("TEX210", "incomplete-attachment", ERROR, "9.4",
    """A framebuffer can be used only if each attachment has an image with texels, in a format that suits its
    attachment point, and all are multisampled or none is.""")
FEEDBACK = rule("TEX211", "texture-rendered-and-sampled", WARNING, "9.3.1",
    """A draw that samples texels which it also writes has undefined results, through a view as well. Many drivers hide
    it. Reading a depth attachment with depth writes off is fine, and so is sampling other levels or layers.""")
LEVEL_OUT_OF_RANGE = rule("TEX212", "attached-level-out-of-range", NOTE, "9.4.1",
    """A level of a texture from glTexImage can be attached only while it lies between the base and max levels. Common
    drivers do not hold programs to this. Storage from glTexStorage has no such rule.""")
NOT_TESTED = rule("TEX221", "depth-pass-without-depth-test", WARNING, "17.3.4",
    """While GL_DEPTH_TEST is off, draws write no depth, so a shadow map keeps the value that it was cleared to. It is
    a finding where the texture is a framebuffer's only attachment, is sampled, and is never tested against.""")
# fmt: on

_FRAMEBUFFER_ERROR = GL.INVALID_FRAMEBUFFER_OPERATION


def _title(attached: Attachment | Renderbuffer) -> str:
    return f"level {attached.level} of {attached.texture}" if isinstance(attached, Attachment) else str(attached)


def _clues(attached: Attachment | Renderbuffer, point: int) -> list[Clue]:
    image = attached.image
    definition = [(image.defined_at, f"{_title(attached)} was defined here")] if image else []
    attach = [(attached.at, f"it was attached to {enum_name(point)} here")] if isinstance(attached, Attachment) else []
    return definition + attach


def incomplete_framebuffer(framebuffer: Framebuffer) -> Problem | None:
    fault = framebuffer_status.find_fault(framebuffer)
    if framebuffer.name and framebuffer.is_bare and not framebuffer.has_default_size:
        why = f"framebuffer {framebuffer.name} has no attachment"
        return INCOMPLETE.error(_FRAMEBUFFER_ERROR, why, "attach a texture while the framebuffer is bound")
    if not fault:
        return None
    kind, point, attached, other = fault
    image, clues = attached.image, _clues(attached, point)
    subject = f"{_title(attached)}, at {enum_name(point)} of framebuffer {framebuffer.name},"
    if not image:
        why, fix = f"{subject} has no image", "define that level, with None for the data, while the texture is bound"
    elif kind == "empty":
        why, fix = f"{subject} is {image.size[0]}x{image.size[1]}", "give it a size of at least 1x1"
    elif kind == "layer" and isinstance(attached, Attachment):
        why, fix, clues = f"{subject} has no layer {attached.layer}", "attach a layer that it has", clues[::-1]
    elif other:
        why = f"{subject} is {'not ' * (not image.samples)}multisampled, unlike {_title(other)}"
        fix = "give all attachments the same number of samples"
    else:
        colour = "an uncompressed format" if image.format and image.format.block else "a colour format"
        needed = colour if point in COLOUR_ATTACHMENTS else "depth" if point == GL.DEPTH_ATTACHMENT else "stencil"
        why = f"{subject} is {enum_name(image.internal_format)}, and that attachment point needs {needed}"
        fix = "attach it at the point that suits its format, or change the format"
    return INCOMPLETE.error(_FRAMEBUFFER_ERROR, why, fix, *clues)


def unsupported_framebuffer(framebuffer: Framebuffer) -> Iterator[Problem]:
    """Drivers render to the formats that they choose, beyond a required few."""
    images = {point: each.image for point, each in framebuffer_status.attachments(framebuffer).items() if each.image}
    if images:
        listed = ", ".join(
            f"{enum_name(image.internal_format)} at {enum_name(point)}" for point, image in images.items()
        )
        why = f"this driver does not take framebuffer {framebuffer.name}, with {listed}"
        fix = "use formats that every driver renders to, such as GL_RGBA8, GL_RGBA16F and GL_DEPTH24_STENCIL8"
        clues = ((image.defined_at, f"{enum_name(image.internal_format)} was chosen here") for image in images.values())
        yield INCOMPLETE.refusal(_FRAMEBUFFER_ERROR, why, fix, *clues)


def _has_own_finding(framebuffer: Framebuffer) -> bool:
    """Whether its fault may only follow from a call that the driver rejected."""
    return framebuffer.is_bare or any(
        each.texture.refused_at is not NEVER and not each.image for each in framebuffer.attachments.values()
    )


@checks(op.Draw, op.CheckFramebuffer)
def _check_framebuffer(call: op.Draw | op.CheckFramebuffer, context: Context) -> Iterator[Problem]:
    if isinstance(call, op.Draw) and call.compute:
        return
    framebuffer = context.draw_framebuffer if isinstance(call, op.Draw) else call.framebuffer
    if problem := incomplete_framebuffer(framebuffer):
        if isinstance(call, op.CheckFramebuffer):
            problem = problem._replace(gl_error=0, headline=f"framebuffer {framebuffer.name} is incomplete")
        yield problem.as_note() if _has_own_finding(framebuffer) and not problem.gl_error else problem
    elif isinstance(call, op.Draw):
        yield from unsupported_framebuffer(framebuffer)
    for point, attached in framebuffer.attachments.items():
        base, last = attached.texture.level_range()
        if attached.image and not attached.texture.immutable_levels and not base <= attached.level <= last:
            why = f"{_title(attached)} is attached, and its base and max levels allow {base} to {last}"
            headline = f"framebuffer {framebuffer.name} is incomplete on a strict driver"
            yield LEVEL_OUT_OF_RANGE.problem(
                headline, why, "allocate the texture with glTexStorage", *_clues(attached, point)
            )


@checks(op.Draw)
def _check_depth_pass(draw: op.Draw, context: Context) -> Iterator[Problem]:
    framebuffer = context.draw_framebuffer
    if draw.compute or "depth test" not in context.masked or framebuffer.renderbuffers:
        return
    if set(framebuffer.attachments) == {GL.DEPTH_ATTACHMENT}:
        texture = framebuffer.attachments[GL.DEPTH_ATTACHMENT].texture
        if not texture.depth_tested and not context.executable.images:
            problem = NOT_TESTED.problem(
                f"the draw writes no depth to {texture}, which is sampled",
                "GL_DEPTH_TEST is off, and that turns depth writes off too",
                "call glEnable(GL_DEPTH_TEST) before the depth pass",
            )
            yield problem._replace(unless=lambda: texture.depth_tested or not texture.sampled_soundly)


def feedback(use: Use, context: Context) -> Problem | None:
    """For a use whose texture is complete."""
    texture, framebuffer = use.texture, context.draw_framebuffer
    levels = use.sampling.levels
    for point, attached in framebuffer.attachments.items():
        if attached.texture not in texture.family or not _is_written(point, framebuffer, context):
            continue
        for level in levels:
            read = texture.layers_at(level)
            if any(contents is drawn and mask & layers for contents, mask in read for drawn, layers in attached.layers):
                return _feedback_problem(use, attached, point, context, is_base=level == levels.start)
    return None


def _is_written(point: int, framebuffer: Framebuffer, context: Context) -> bool:
    if "fragments" in context.masked:
        return False
    if point in COLOUR_ATTACHMENTS:
        return framebuffer.draws_to(point) and "colour" not in context.masked
    return point == GL.DEPTH_ATTACHMENT and context.masked.isdisjoint(("depth", "depth test"))


def _feedback_problem(use: Use, attached: Attachment, point: int, context: Context, *, is_base: bool) -> Problem:
    texture, framebuffer = use.texture, context.draw_framebuffer
    shared = "it" if attached.texture is texture else f"its storage, as {attached.texture},"
    attach = (attached.at, f"it was attached to framebuffer {framebuffer.name} here")
    rebind = (context.draw_framebuffer_at, f"framebuffer {framebuffer.name} was bound for drawing here")
    problem = FEEDBACK.problem(
        f"{texture} is sampled by a draw that writes it, so the result is undefined",
        f"{shared} is at {enum_name(point)} of framebuffer {framebuffer.name}, which this draw renders to",
        "draw into a second texture and swap the two, or bind another framebuffer first",
        attach,
        words.binding(use),
        rebind,
    )
    # The shader may choose another level or layer than the one that is drawn.
    may_read_elsewhere = (use.sampling.uses_mipmaps and (use.slot.picks_level or not is_base)) or texture.shape.layers(
        texture.images[0, texture.level_range()[0]].size
    ) > 1
    # With texture barriers, a fragment may read the texel that it writes, if no draw has written it before.
    is_first_pass = use.slot.fetches_own_pixel and not any(each.drawn & layers for each, layers in attached.layers)
    if (
        (is_first_pass and context.capabilities.has_function("glTextureBarrier"))
        or may_read_elsewhere
        or use.slot.may_be_skipped
    ):
        return problem.as_note()

    def uses_barriers() -> bool:
        return any(name.startswith("glTextureBarrier") for name in context.functions_called)

    return problem._replace(unless=uses_barriers)
