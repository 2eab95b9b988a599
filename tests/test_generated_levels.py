"""The software back end's mipmaps of images that are too large to reduce at once."""

import numpy as np
import pytest

from gltrace.spec.enums import GL
from gltrace.spec.formats import FORMATS
from replay.soft import mipmaps
from replay.soft.texels import Origin, Texels


@pytest.mark.parametrize(
    ("shape", "axes"), [((1, 30, 18), 2), ((1, 31, 18), 2), ((7, 9, 10), 2), ((12, 10, 9), 3), ((5, 12, 9), 3)]
)
def test_bands_give_what_the_whole_image_does(monkeypatch, shape, axes):
    origins = np.full(shape, Origin.EXACT, np.uint8)
    origins[:2, :12] = Origin.DRAWN
    source = Texels(np.random.default_rng(0).integers(0, 256, (*shape, 4), np.uint8), origins)
    whole = mipmaps.reduce(source, FORMATS[GL.RGBA8], axes)
    monkeypatch.setattr(mipmaps, "_MOST_TEXELS_AT_ONCE", 40)
    banded = mipmaps.reduce(source, FORMATS[GL.RGBA8], axes)
    assert whole.shown.any()
    assert np.array_equal(banded.origins, whole.origins)
    assert np.array_equal(banded.values[whole.shown], whole.values[whole.shown])
