"""Framebuffer objects, and the writes that reach textures through them."""

from typing import NamedTuple

from gltrace.model.history import At, new_stamp
from gltrace.model.textures import ALL_LAYERS, Contents, Image, Texture
from gltrace.spec.enums import GL

COLOUR_ATTACHMENTS = range(GL.COLOR_ATTACHMENT0, GL.COLOR_ATTACHMENT31 + 1)
_DEPTH_AND_STENCIL = {GL.DEPTH_ATTACHMENT, GL.STENCIL_ATTACHMENT}


class Attachment(NamedTuple):
    """Layers of a texture level, attached to a framebuffer or bound to an image unit."""

    texture: Texture
    level: int
    layer: int
    """A layer or a cube face, or ALL_LAYERS."""
    at: At

    @property
    def image(self) -> Image | None:
        return self.texture.images.get((max(self.layer, 0) if self.texture.shape.faces > 1 else 0, self.level))

    @property
    def layers(self) -> list[tuple[Contents, int]]:
        if self.layer == ALL_LAYERS:
            return self.texture.layers_at(self.level)
        return self.texture.layers_at(self.level, self.layer, 1)

    def layer_count(self, image: Image) -> int:
        """How many there are to choose from. A 3D texture's slices count as layers here."""
        shape = self.texture.shape
        return image.size[2] if shape.spatial_axes == 3 else shape.layers(image.size)

    def mark_drawn(self, at: At) -> None:
        """Only the first of a run of draws changes anything, which lets the others use a cached verdict."""
        for contents, mask in self.layers:
            if mask & ~contents.drawn:
                contents.drawn |= mask
                contents.written |= mask
                contents.written_at = at
                self.texture.touch()


class Renderbuffer:
    def __init__(self, name: int) -> None:
        self.name = name
        self.image: Image | None = None
        """None until the model has seen it given storage."""

    def __str__(self) -> str:
        return f"renderbuffer {self.name}"


class Framebuffer:
    def __init__(self, name: int) -> None:
        self.name = name
        self.attachments: dict[int, Attachment] = {}
        """Textures only."""
        self.renderbuffers: dict[int, Renderbuffer] = {}
        self.draw_buffers: tuple[int, ...] = (GL.COLOR_ATTACHMENT0,)
        self.draw_buffers_chosen = False
        self.has_default_size = False
        self.read_buffer = GL.COLOR_ATTACHMENT0
        self.stamp = new_stamp()

    def attach(self, point: int, attachment: Attachment | None, renderbuffer: Renderbuffer | None = None) -> None:
        for each in (GL.DEPTH_ATTACHMENT, GL.STENCIL_ATTACHMENT) if point == GL.DEPTH_STENCIL_ATTACHMENT else (point,):
            self.attachments.pop(each, None)
            self.renderbuffers.pop(each, None)
            if attachment:
                self.attachments[each] = attachment
            elif renderbuffer:
                self.renderbuffers[each] = renderbuffer
        self.stamp = new_stamp()

    @property
    def is_bare(self) -> bool:
        return not self.attachments and not self.renderbuffers

    def wholly_at(self, points: tuple[int, ...]) -> list[Attachment]:
        """The textures at these points, but for depth with stencil of which only one is named."""
        named = {*points, *(_DEPTH_AND_STENCIL if GL.DEPTH_STENCIL_ATTACHMENT in points else ())}
        return [
            attachment
            for point, attachment in self.attachments.items()
            if (image := attachment.image)
            and named >= (_DEPTH_AND_STENCIL if image.format and image.format.channels == "DS" else {point})
        ]

    def draws_to(self, point: int) -> bool:
        return point in self.draw_buffers or point not in COLOUR_ATTACHMENTS

    def mark_drawn(self, at: At) -> None:
        for point, attachment in self.attachments.items():
            if self.draws_to(point):
                attachment.mark_drawn(at)
            elif not self.draw_buffers_chosen and not attachment.texture.passed_over:
                attachment.texture.passed_over = (self, point, at)
                attachment.texture.touch()
