"""Uploads and texture memory over time."""

import math
from collections import Counter
from dataclasses import dataclass

from gltrace.model import operations as op
from gltrace.model.textures import Contents, Image, Texture
from gltrace.rules.transfers import size_of
from gltrace.spec.enums import GL
from gltrace.spec.pixels import pixel_bytes
from replay.page import limits
from replay.soft.geometry import store_shape

_FEWEST_FRAMES = 8
"""With fewer, the charts run over calls."""


def storage_bytes(texture: Texture) -> dict[Contents, int]:
    """What the formats need, without a driver's padding. A buffer texture's memory is its buffer's."""
    images = () if texture.target == GL.TEXTURE_BUFFER else texture.images.values()
    return {image.contents: _image_bytes(texture, image) for image in images}


def _image_bytes(texture: Texture, image: Image) -> int:
    if not (format_ := image.format):
        return 0
    cell = format_.block.bytes if format_.block else format_.texel_bytes
    return math.ceil(math.prod(store_shape(texture, image)) * cell * max(image.samples, 1))


def uploaded_bytes(operation: op.Operation) -> int:
    """0 for a call that passes no texels."""
    if isinstance(operation, op.WriteRegion) or (isinstance(operation, op.DefineImage) and operation.has_data):
        if isinstance(source := operation.source, op.Pixels):
            return math.prod(size_of(operation)) * (pixel_bytes(source.format, source.type) or 0)
        if isinstance(source, op.Blocks):
            return source.image_size
    return 0


@dataclass(slots=True)
class Step:
    memory: int
    """The most at any moment."""
    uploads: int = 0
    uploaded: int = 0


class Timeline:
    def __init__(self, frames: int, last_call: int) -> None:
        self.unit = "frame" if frames >= _FEWEST_FRAMES else "call"
        self.last = frames - 1 if self.unit == "frame" else last_call
        self.stride = self.last // limits.CHART_STEPS + 1
        self.steps = [Step(0)]
        self.memory = 0
        self._held: dict[Texture, dict[Contents, int]] = {}
        self._holders: Counter[Contents] = Counter()
        """Views share their origin's contents, which count once and go with the last of them."""

    def advance(self, frame: int, call: int) -> None:
        position = min(frame if self.unit == "frame" else call, self.last)
        while len(self.steps) <= position // self.stride:
            self.steps.append(Step(self.memory))

    def note_upload(self, size: int) -> None:
        self.steps[-1].uploads += 1
        self.steps[-1].uploaded += size

    def account(self, texture: Texture, *, is_gone: bool = False) -> list[Contents]:
        """After a change to a texture's images. Gives the contents that no texture holds any longer."""
        before, now = self._held.pop(texture, {}), {} if is_gone else storage_bytes(texture)
        if now:
            self._held[texture] = now
        for contents in now.keys() - before.keys():
            self.memory += 0 if self._holders[contents] else now[contents]
            self._holders[contents] += 1
        freed = []
        for contents in before.keys() - now.keys():
            self._holders[contents] -= 1
            if not self._holders[contents]:
                del self._holders[contents]
                self.memory -= before[contents]
                freed.append(contents)
        self.steps[-1].memory = max(self.steps[-1].memory, self.memory)
        return freed
