"""Chooses where to sample a texture, so that a wrong filter, wrap, level or layer has to show."""

from typing import NamedTuple

import numpy as np

from gltrace.spec.enums import GL
from replay.soft import codec
from replay.soft.addressing import direction
from replay.soft.sampled import Level, Lookups, SampledTexture
from replay.soft.sampler import lod_from_gradients
from replay.soft.texels import Array, texels_at

_CANDIDATES_PER_PROBE = 8
_CUBE_MARGIN = 1 / 256
"""Keeps directions off the ties between faces."""


class Probes(NamedTuple):
    lookups: Lookups
    neighbours: Array
    """The next pixel's coordinates, from which the GPU finds each LOD."""


def place_probes(texture: SampledTexture, count: int) -> Probes:
    """The same texture and count give the same probes."""
    random = np.random.default_rng(0)
    if not texture.levels:  # Where an incomplete texture is sampled makes no difference.
        stand_in = Level(np.zeros((6, 1, 1, len(texture.format.channels)), np.float32))
        texture = texture._replace(levels=(stand_in,))
    shape, size = texture.shape, np.array(texture.size(0))
    texels = _telling_texels(texture, count, random)
    position, slices = _positions(texels[:, ::-1][:, : len(size)], size, random), texels[:, 0]
    step = _steps(texture, count, random)
    if shape.cube:
        position = np.clip(position % 1, _CUBE_MARGIN, 1 - _CUBE_MARGIN)
        step = np.minimum(step, 0.45) * np.where(position > 0.5, -1, 1)
        pair = [direction(slices % 6, on_face) for on_face in (position, position + step)]
    else:
        pair = [p * (size if texture.target == GL.TEXTURE_RECTANGLE else 1) for p in (position, position + step)]
    if shape.layered:
        # Some lie past either end of the array, and none on a tie.
        layers = slices // (6 if shape.cube else 1) + random.uniform(-0.45, 0.45, count)
        layers[::16] += random.choice([-texture.layers, texture.layers], len(layers[::16]))
        pair = [np.column_stack([coordinates, layers]) for coordinates in pair]
    coordinates, neighbours = (array.astype(np.float32) for array in pair)
    lod = lod_from_gradients(texture, coordinates, neighbours.astype(np.float64) - coordinates)
    return Probes(Lookups(coordinates, lod, _references(texture, texels, random)), neighbours)


def _telling_texels(texture: SampledTexture, count: int, random: np.random.Generator) -> Array:
    """Slices, rows and columns. Atlases and shadow maps are mostly flat, so half are taken where values change."""
    values, known = texture.levels[0]
    extent = np.array(values.shape[:3])
    candidates = random.integers(0, extent, (count * _CANDIDATES_PER_PROBE, 3))
    here = tuple(candidates.T)
    diagonal = np.array([texture.shape.spatial_axes == 3, 1, 1])
    beside = tuple(np.minimum(candidates + diagonal, extent - 1).T)
    usable = np.ones(len(candidates), bool) if known is None else known[here]
    varied = usable & (texels_at(values, *here) != texels_at(values, *beside)).any(axis=1)
    pools = [candidates[mask] if mask.any() else candidates for mask in (varied if varied.any() else usable, usable)]
    return random.permutation(np.concatenate([random.choice(pool, (count + 1) // 2) for pool in pools]))[:count]


def _positions(texels: Array, size: Array, random: np.random.Generator) -> Array:
    """Of eight: three near a chosen texel, one at its centre, one on its edge, one at the image's, two anywhere."""
    position = (texels + random.uniform(0, 1.5, texels.shape)) / size
    position[1::8] = (texels[1::8] + 0.5) / size
    position[7::8, 0] = texels[7::8, 0] / size[0]
    edge = position[3::8]
    edge[np.arange(len(edge)), random.integers(0, len(size), len(edge))] = random.integers(0, 2, len(edge))
    edge += random.uniform(-1, 1, edge.shape) / size
    for start in (5, 6):
        position[start::8] = random.uniform(-1.25, 2.25, position[start::8].shape)
    return np.asarray(position)


def _steps(texture: SampledTexture, count: int, random: np.random.Generator) -> Array:
    """Each runs along one axis, where all the approximations that §8.14.1 allows give the same LOD."""
    size, state = np.array(texture.size(0)), texture.state
    magnified = random.random(count) < 0.4
    lod = np.where(magnified, random.uniform(-2, -0.25, count), random.uniform(0, len(texture.levels) + 0.5, count))
    # Some lie around each LOD at which a level or a filter takes over.
    lod[::5] = np.rint(2 * lod[::5]) / 2 + random.choice([-0.14, 0, 0.14], len(lod[::5]))
    texels = 2 ** np.clip(lod - state.lod_bias, -4, 16)
    return np.asarray(np.eye(len(size))[random.integers(0, len(size), count)] * texels[:, None] / size)


def _references(texture: SampledTexture, texels: Array, random: np.random.Generator) -> Array | None:
    """Mostly close to the depth nearby, so that some of a lookup's comparisons pass and some fail."""
    if not texture.compares:
        return None
    depths = np.nan_to_num(codec.decode(texture.levels[0].values[tuple(texels.T)], texture.format)[:, 0])
    reference = depths + random.choice([-1, 1], len(depths)) * 2 ** random.uniform(-14, -2, len(depths))
    reference[::5] = random.uniform(-0.25, 1.25, len(reference[::5]))
    return np.asarray(reference, np.float32)
