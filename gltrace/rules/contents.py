"""Texels that a draw samples, and that were never written or are out of date."""

from gltrace.model.context import Context
from gltrace.model.history import NEVER
from gltrace.model.sampling import Use
from gltrace.model.textures import Texture
from gltrace.rules import words
from gltrace.rules.base import WARNING, Problem, rule
from gltrace.rules.strays import stray_draw
from gltrace.spec.enums import GL, enum_name

# fmt: off
UNWRITTEN = rule("TEX208", "texels-never-written", WARNING, "8.5",
    """Storage from glTexStorage, or from glTexImage with None, holds whatever was in memory until it is written, and so
    does an invalidated image. Many drivers show zeros. A partly filled atlas or array is no finding.""")
STALE = rule("TEX209", "stale-mipmaps", WARNING, "8.14.4",
    """glGenerateMipmap copies the base level down once. After the base changes, the smaller levels still show the old
    picture wherever the texture is minified. Uploading the same whole picture again is no change.""")
NOT_DRAWN = rule("TEX219", "attachment-not-a-draw-buffer", WARNING, "17.4.1",
    """A framebuffer draws to its first colour attachment only, until glDrawBuffers lists the others.""")
# fmt: on


def content_problem(use: Use, context: Context) -> Problem | None:
    """For a use whose texture is complete."""
    texture = use.texture
    if texture.refused_at is not NEVER or texture.target == GL.TEXTURE_BUFFER:
        return None
    base, last = texture.level_range()
    is_read = not use.slot.may_be_skipped
    if problem := _passed_over(use):
        return problem if is_read or texture.rebound_as else problem.as_note()
    if problem := _unwritten(use, base):
        problem = _with_lost_write(problem, texture, context)
        # One face of a cube may be drawn while the others wait their turn.
        partly = any(image.written for image in texture.level_images(base)) and texture.attached
        return problem if is_read and not partly and not (use.slot.picks_level and last > base) else _if_read(problem)
    if not use.sampling.uses_mipmaps or use.sampling.value(GL.TEXTURE_MAX_LOD) <= 0:
        return None
    problem = next(filter(None, (_unwritten(use, level) for level in range(base + 1, last + 1))), None) or _stale(
        use, base
    )
    if problem and problem.rule is STALE and _sees_only_some_layers(texture, base):
        return problem.as_note()  # The change may have been to another layer.
    is_certain = not use.slot.picks_level and (is_read or not texture.attached)
    return problem if is_certain or not problem else _if_read(problem)


def _if_read(problem: Problem) -> Problem:
    return problem._replace(why=f"{problem.why}; the shader may not read those texels").as_note()


def _with_lost_write(problem: Problem, texture: Texture, context: Context) -> Problem:
    """Leads with a write that was probably meant for the texture."""
    if texture.base_image and texture.empty_write_at[0] > texture.base_image.defined_at[0]:
        clues = [(texture.empty_write_at, "this write had a size of 0, and did nothing")]
        fix = "check the width, height and depth of that write"
    elif clues := stray_draw(texture, context):
        fix = "attach the new texture to the framebuffer: an attachment holds the object, not its name"
    else:
        return problem
    return problem._replace(fix=fix, clues=(*clues, *problem.clues))


def _sees_only_some_layers(texture: Texture, level: int) -> bool:
    image = texture.images[0, level]
    return texture.shape.layers(image.size) < image.contents.layers


def _passed_over(use: Use) -> Problem | None:
    if not use.texture.passed_over:
        return None
    framebuffer, point, drawn_at = use.texture.passed_over
    attached = framebuffer.attachments.get(point)
    if framebuffer.draw_buffers_chosen or not attached or not attached.image or attached.texture is not use.texture:
        return None
    if attached.image.contents.written_at[0] > attached.at[0]:
        return None
    return NOT_DRAWN.problem(
        f"{use.texture} is sampled, and the draws into its framebuffer did not write it",
        f"it is at {enum_name(point)} of framebuffer {framebuffer.name}, which draws to GL_COLOR_ATTACHMENT0 only",
        "call glDrawBuffers with every colour attachment, while the framebuffer is bound",
        (attached.at, "it was attached here"),
        (drawn_at, "this draw left it out"),
    )


def _unwritten(use: Use, level: int) -> Problem | None:
    texture = use.texture
    face = next((face for face in range(texture.shape.faces) if not texture.images[face, level].written), None)
    if face is None:
        return None
    contents, name = texture.images[face, level].contents, words.image_name(texture, face, level)
    clues = words.definition(texture, face, level)
    if contents.invalidated_at is not NEVER:
        why, fix = f"{name} was invalidated, and nothing has written it since", "invalidate it only after its last use"
        clues.insert(0, (contents.invalidated_at, "it was invalidated here"))
    elif level == texture.level_range()[0]:
        why, fix = (
            f"{name} was allocated without data, and no recorded call has written it since",
            "upload to it or clear it first",
        )
    else:
        why = f"{name} has never been written, and {words.filter_state(use.sampling)}"
        fix = "call glGenerateMipmap after the base level is written, or set the min filter to GL_LINEAR"
        if contents.generated_at is not NEVER:
            clues.insert(0, (contents.generated_at, "mipmaps were generated here, before the base level had texels"))
    return UNWRITTEN.problem(
        f"{texture} is sampled, and its texels are undefined", why, fix, *clues, words.binding(use)
    )


def _stale(use: Use, base: int) -> Problem | None:
    texture = use.texture
    if (face := texture.stale_face()) is None:
        return None
    source, smaller = (texture.images[face, level].contents for level in (base, base + 1))
    return STALE.problem(
        f"{texture} shows an older picture where it is minified",
        f"level {base} has been written since its mipmaps were generated, and {words.filter_state(use.sampling)}",
        "call glGenerateMipmap again after each change, or set the min filter to GL_LINEAR",
        (source.written_at, f"level {base} was written here"),
        (smaller.generated_at, "the mipmaps were generated here"),
    )
