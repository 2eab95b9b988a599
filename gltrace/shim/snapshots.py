"""`--snapshots`: saves the texels that draws wrote, once a run of draws into them has ended."""

import re
from weakref import WeakKeyDictionary

from gltrace.driver import textures as driver
from gltrace.driver.targets import bound
from gltrace.model import operations as op
from gltrace.model.context import Context, ShareGroup
from gltrace.model.framebuffers import Attachment
from gltrace.model.history import NEVER
from gltrace.model.lowering import lower
from gltrace.model.sampling import uses
from gltrace.model.textures import Texture
from gltrace.shim.contexts import Tracked
from gltrace.shim.output import Output
from gltrace.spec.calls import FILLS_FRAMEBUFFER
from gltrace.spec.enums import GL
from gltrace.trace.records import Call, Snapshot

_DRAWS = f"{FILLS_FRAMEBUFFER}|gl(Blit.*|CallLists?|End)"
_DRAWS_BY_NAME = r"gl(Clear|Blit)NamedFramebuffer.*"
_ENDS_A_RUN = (
    r"gl(.*Framebuffer.*|.*Barrier.*|Finish|Flush|FenceSync|Generate.*|Delete.*|Copy(Image|Tex).*|Invalidate.*)"
)


class Snapshots:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._drawn: WeakKeyDictionary[ShareGroup, set[tuple[Texture, int]]] = WeakKeyDictionary()
        """Textures and levels."""

    def before(self, tracked: Tracked, call: Call) -> None:
        context, function = self._context(), call.function
        if not context or not (drawn := self._drawn.get(context.share)):
            return
        if function.role in ("draw", "dispatch"):
            attached = {each.texture for each in context.draw_framebuffer.attachments.values()}
            sampled = {member for use in uses(context) for member in use.texture.family}
            is_due = any(texture in sampled and texture not in attached for texture, _ in drawn)
        else:
            is_due = function.role in ("readback", "upload") or bool(re.fullmatch(_ENDS_A_RUN, function.name))
        if is_due:
            self.save(tracked)

    def after(self, call: Call) -> None:
        """For a call that the driver accepted."""
        context, function = self._context(), call.function
        if not context:
            return
        written: list[Attachment] = []
        if re.fullmatch(_DRAWS_BY_NAME, function.name):
            written += context.framebuffer(call.args["Blit" in function.name]).attachments.values()
        elif function.role == "draw" or re.fullmatch(_DRAWS, function.name):
            written += context.draw_framebuffer.attachments.values()
        if function.role in ("draw", "dispatch") and context.executable.images:
            written += (each.attachment for each in context.image_units.values() if each.access != GL.READ_ONLY)
        levels = {level for each in written for level in _named_levels(each, context)}
        if re.match("glCopy(Multi)?Tex|glCopyImage", function.name):
            levels |= _copied_from_framebuffer(lower(call, context))
        self._drawn.setdefault(context.share, set()).update(levels)

    def save(self, tracked: Tracked) -> None:
        context, gl = self._context(), tracked.gl
        if not context or context.compiling or not (drawn := self._drawn.pop(context.share, None)):
            return
        if context.stores:
            gl.glMemoryBarrier(GL.TEXTURE_UPDATE_BARRIER_BIT)
        for texture, level in sorted(drawn, key=lambda pair: (pair[0].name, pair[1])):
            if texture.known and texture.shape.filtered and context.textures.get(texture.name) is texture:
                with bound(gl, texture.target, texture.name):
                    self._save_level(tracked, texture, level)

    def _save_level(self, tracked: Tracked, texture: Texture, level: int) -> None:
        for face in range(texture.shape.faces):
            image = texture.images.get((face, level))
            if image and image.written and min(image.size):
                facts = driver.ImageFacts(image.size, image.internal_format)
                texels = driver.read_texels(tracked.gl, texture.target, face, level, facts)
                if texels and texels.format:
                    data = self._output.writer.data(texels.data)
                    self._output.record(Snapshot(texture.name, face, level, texels.format, texels.type, data))

    def _context(self) -> Context | None:
        return self._output.validator.model.context if self._output.validator else None


def _named_levels(attachment: Attachment, context: Context) -> list[tuple[Texture, int]]:
    """A deleted texture that is still attached can be read through its views alone."""
    if attachment.texture.deleted_at is NEVER or not attachment.image:
        return [(attachment.texture, attachment.level)]
    images = ((view, key, image) for view in context.textures.values() for key, image in view.images.items())
    return [(view, level) for view, (_, level), image in images if image.contents is attachment.image.contents]


def _copied_from_framebuffer(operation: op.Operation) -> set[tuple[Texture, int]]:
    texture, level = None, 0
    if isinstance(operation, op.DefineImage):
        texture, level = operation.subject.texture, operation.level
    elif isinstance(operation, op.WriteRegion):
        texture, level = operation.subject.texture, operation.region.level
    elif isinstance(operation, op.CopyRegion) and operation.source.target == GL.RENDERBUFFER:
        texture, level = operation.destination.texture, operation.destination_region.level
    return {(texture, level)} if texture else set()
