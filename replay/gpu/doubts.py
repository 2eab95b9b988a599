"""Follows data that the trace lacks, or that OpenGL leaves undefined, to the read-backs that it can spoil."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.model.framebuffers import Framebuffer, Renderbuffer
from gltrace.model.sampling import Use, draw_key, uses
from gltrace.model.shadow import Model
from gltrace.model.textures import Contents, Texture
from gltrace.report.calls import call_label
from gltrace.rules.sampler_types import type_mismatch
from gltrace.spec.calls import FILLS_FRAMEBUFFER
from gltrace.spec.enums import GL
from gltrace.spec.targets import TARGETS
from gltrace.trace.records import ADDRESS, Blob, Call, Event, FrameEnd, Gap

_fills_framebuffer = lru_cache(1 << 13)(re.compile(FILLS_FRAMEBUFFER + "|gl(Clear|Blit)NamedFramebuffer.*").fullmatch)


class _Surface:
    """Stands for a renderbuffer or a default framebuffer, as Contents does for a texture's level."""

    written = False


class Doubts:
    def __init__(self) -> None:
        self.model = Model()
        self.everywhere: str | None = None
        """A reason that may affect anything from here on."""
        self._reasons: WeakKeyDictionary[Contents | _Surface, str] = WeakKeyDictionary()
        self._part_filled: WeakKeyDictionary[Contents, str] = WeakKeyDictionary()
        self._surfaces: WeakKeyDictionary[Context | Renderbuffer, _Surface] = WeakKeyDictionary()
        self._settled_draws: set[tuple[object, ...]] = set()

    def steps(self, event: Event) -> Iterator[tuple[Call, op.Operation, Context]]:
        """Takes in an event, and yields each of its operations before it is applied."""
        if type(event) is Call and self.model.takes_quickly(event):
            return
        for step in self.model.operations(event):
            yield step
            self.model.apply(*step)
            if not step[0].error:
                self._follow(*step)
        context = self.model.context
        if isinstance(event, Gap):
            self.everywhere = self.everywhere or f"the trace lacks {event.what}"
        elif context and isinstance(event, FrameEnd) and event.cause == "swap":
            self._surface(context).written = False
            self._settled_draws.clear()
        elif context and isinstance(event, Call) and not event.error:
            self._follow_call(event, context)

    def about(self, call: Call) -> str | None:
        """Why this read-back, not yet taken in, may differ."""
        context = self.model.context
        if not context or self.everywhere:
            return self.everywhere
        if "Pixels" in call.function.name:
            return self._about_framebuffer(context, context.read_framebuffer)
        for _, operation, _ in self.model.operations(call):
            if isinstance(operation, op.ReadRegion) and (texture := operation.subject.texture) and texture.images:
                contents = [image.contents for image in texture.level_images(operation.region.level)]
                return _first(self._reasons.get(each) or self._part_filled.get(each) for each in contents)
        return _first(self._reasons.values())  # A buffer may have been filled from any of them.

    def _follow_call(self, call: Call, context: Context) -> None:
        name, is_transfer = call.function.name, call.function.role in ("upload", "readback", "query")
        if _fills_framebuffer(name):
            source = (
                self._about_framebuffer(context, context.read_framebuffer) if "Blit" in name or "Copy" in name else None
            )
            clears_colour = name == "glClear" and call.args[0] & GL.COLOR_BUFFER_BIT
            self._mark(self._targets(context, context.draw_framebuffer), source, replaces=bool(clears_colour))
        elif Blob in map(type, call.args) and not is_transfer and any(map(_is_short, call.args)):
            self.everywhere = self.everywhere or f"{call_label(call)} read past the end of its array"

    def _follow(self, call: Call, operation: op.Operation, context: Context) -> None:
        subjects = (part.texture for part in operation if isinstance(part, op.Subject))
        if type(operation) is not op.Draw and any(each and each.target not in TARGETS for each in subjects):
            return
        if isinstance(operation, op.Draw):
            if (key := draw_key(context)) not in self._settled_draws:
                reason = _first(self._about_use(call, use, context) for use in uses(context))
                images = (binding.attachment.layers for binding in context.image_units.values())
                targets = [contents for layers in images for contents, _ in layers]
                self._mark([*targets, *self._targets(context, context.draw_framebuffer)], reason)
                self._settled_draws.add(key)
        elif isinstance(operation, op.DefineImage | op.WriteRegion) and (texture := operation.subject.texture):
            self._follow_write(call, operation, texture, context)
        elif isinstance(operation, op.AllocateStorage) and (texture := operation.subject.texture):
            for image in texture.images.values():
                self._part_filled[image.contents] = f"{call_label(call)} left texels undefined"
        elif isinstance(operation, op.GenerateMipmap) and (texture := operation.subject.texture):
            self._mark([image.contents for image in texture.images.values()], self._about_texture(texture))
        elif isinstance(operation, op.CopyRegion) and (texture := operation.destination.texture):
            source = operation.source.texture
            written = texture.level_images(operation.destination_region.level)
            self._mark([image.contents for image in written], self._about_texture(source) if source else None)

    def _follow_write(
        self, call: Call, write: op.DefineImage | op.WriteRegion, texture: Texture, context: Context
    ) -> None:
        level = write.level if isinstance(write, op.DefineImage) else write.region.level
        image = texture.images.get((write.subject.face, level))
        if not image:
            return
        reason = None
        if isinstance(write.source, op.FramebufferPixels):
            reason = self._about_framebuffer(context, context.read_framebuffer)
        elif write.source and (
            _is_short(write.source.data) or (write.source.data is ADDRESS and call.function.role == "")
        ):
            reason = f"{call_label(call)} read past the end of its array"
        is_whole = write.has_data if isinstance(write, op.DefineImage) else write.region.size == image.contents.size
        self._mark([image.contents], reason, replaces=is_whole)
        if is_whole:
            self._part_filled.pop(image.contents, None)
        elif isinstance(write, op.DefineImage):
            self._part_filled[image.contents] = f"{call_label(call)} left texels undefined"

    def _about_use(self, call: Call, use: Use, context: Context) -> str | None:
        texture = use.texture
        if not texture.known or not (image := texture.base_image):
            return None
        if not image.written:
            return f"{call_label(call)} sampled {texture}, which was never written"
        if type_mismatch(use, context):
            return f"{call_label(call)} made lookups that OpenGL leaves undefined"
        if any(attachment.texture in texture.family for attachment in context.draw_framebuffer.attachments.values()):
            return f"{call_label(call)} sampled {texture} while drawing to it"
        return self._about_texture(texture)

    def _about_texture(self, texture: Texture) -> str | None:
        return _first(self._reasons.get(image.contents) for image in texture.images.values())

    def _about_framebuffer(self, context: Context, framebuffer: Framebuffer) -> str | None:
        targets = self._targets(context, framebuffer)
        if targets and not any(target.written for target in targets):
            return "nothing had been drawn or cleared there"
        return _first(map(self._reasons.get, targets))

    def _targets(self, context: Context, framebuffer: Framebuffer) -> list[Contents | _Surface]:
        levels = (contents for attachment in framebuffer.attachments.values() for contents, _ in attachment.layers)
        return [*levels, *map(self._surface, framebuffer.renderbuffers.values() if framebuffer.name else [context])]

    def _surface(self, owner: Context | Renderbuffer) -> _Surface:
        return self._surfaces.setdefault(owner, _Surface())

    def _mark(self, targets: list[Any], reason: str | None, *, replaces: bool = False) -> None:
        for target in targets:
            if isinstance(target, _Surface):
                target.written = True
            elif target.drawn:
                self._part_filled.pop(target, None)
            before = self._reasons.pop(target, None)
            if after := reason if replaces else before or reason:
                self._reasons[target] = after
            if after != before:
                self._settled_draws.clear()
        if len(self._settled_draws) > 1 << 15:
            self._settled_draws.clear()


def _is_short(value: object) -> bool:
    return isinstance(value, Blob) and value.length < value.wanted


def _first(reasons: Any) -> str | None:
    return next(filter(None, reasons), None)
