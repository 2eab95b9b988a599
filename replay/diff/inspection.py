"""One look at a texture, on both back ends."""

import numpy as np

from gltrace.model.history import At
from gltrace.model.textures import Texture
from replay.gpu.inspector import Visit
from replay.gpu.passes import RefusedError
from replay.gpu.texels import read_image
from replay.soft import codec
from replay.soft.sampled import Level
from replay.soft.texels import FIRST_KNOWN, FIRST_STABLE, Array, Origin, Texels
from replay.soft.textures import SoftTextures


class Inspection:
    """Holds during a visit, while no call is replayed. It reads each image at most once."""

    def __init__(self, visit: Visit, textures: SoftTextures, texture: Texture) -> None:
        self.passes, self.name = visit
        self.textures = textures
        self.texture = texture
        self._ours: dict[tuple[int, int], Texels] = {}
        self._on_gpu: dict[tuple[int, int], Array] = {}

    def expected(self, face: int, level: int) -> Texels:
        if (face, level) not in self._ours:
            self._ours[face, level] = self.textures.read(self.texture, face, level)
        return self._ours[face, level]

    def actual(self, face: int, level: int) -> Array:
        if (face, level) not in self._on_gpu:
            self._on_gpu[face, level] = read_image(self.passes, self.texture, self.name, face, level)
        if self._on_gpu[face, level].shape[:3] != self.expected(face, level).origins.shape:
            raise RefusedError("the driver's image has another size than the trace gives")
        return self._on_gpu[face, level]

    def written_at(self, face: int, level: int) -> At:
        return self.textures.written_at(self.texture, face, level)

    def borrows(self, face: int, level: int) -> bool:
        """Whether `source` has texels that only the GPU knows."""
        expected = self.expected(face, level)
        least, best = expected.origin_range()
        if least >= FIRST_STABLE or best < FIRST_STABLE:
            return FIRST_STABLE <= least < FIRST_KNOWN
        return bool(((expected.origins >= FIRST_STABLE) & ~expected.known).any())

    def source(self, face: int, level: int) -> Level:
        """As input to lookups: our texels where they are exact, and the GPU's where it has a say in them."""
        expected, format_ = self.expected(face, level), self.texture.images[face, level].format
        assert format_
        least, best = expected.origin_range()
        if least == Origin.EXACT:
            return Level(codec.portable(expected.values, format_))
        values = self.actual(face, level)
        if best == Origin.EXACT:
            exact = (expected.origins == Origin.EXACT)[..., None]
            values = np.where(exact, codec.portable(expected.values, format_), values)
        return Level(values, None if least >= FIRST_STABLE else expected.origins >= FIRST_STABLE)
