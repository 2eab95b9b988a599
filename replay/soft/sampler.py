"""The result that the specification's equations give for a lookup (OpenGL 4.6 §8.14, §11.1.3 and §15.2.1)."""

from collections.abc import Sequence

import numpy as np

from gltrace.spec.enums import GL, enums
from replay.soft.addressing import FACE_AXES, Places, locate, project
from replay.soft.filtering import footprint, read_texels
from replay.soft.padded import PaddedLevel, widened
from replay.soft.sampled import FILTERS, Lookups, SampledTexture
from replay.soft.texels import Array, take_rows

CHUNK = 1 << 16
"""So many lookups at once repay the cost of each NumPy call."""
# Table 15.1: where red, green, blue and alpha come from, for channels that are not simply those.
_EXPANSIONS = {"L": "LLL1", "LA": "LLLA", "I": "IIII", "A": "000A", "S": "S001"}
_DEPTH_EXPANSIONS = {GL.RED: "D001", GL.LUMINANCE: "DDD1", GL.INTENSITY: "DDDD", GL.ALPHA: "000D"}
_SWIZZLE_SOURCES = enums("RED GREEN BLUE ALPHA ZERO ONE")
_GATHER_ORDER = [2, 3, 1, 0]


class Sampler:
    """Each method gives a row of four for each lookup, with NaN where the result is undefined or not known."""

    def __init__(self, texture: SampledTexture) -> None:
        self.texture = texture
        self.dtype = np.float32 if texture.kind == "float" else np.float64
        """float64 holds every 32-bit integer."""
        self._padded = [PaddedLevel(texture, level) for level in range(len(texture.levels))]

    def sample(self, lookups: Lookups, offset: Sequence[int] = ()) -> Array:
        texture, state = self.texture, self.texture.state
        if not texture.levels:
            return self._incomplete(len(lookups.coordinates))
        places, lod = locate(texture, lookups), effective_lod(texture, lookups.lod)
        depth = level_depth(texture, lod)
        # Lookups that read the same levels through the same filter are done together.
        groups = (2 * np.floor(depth) + ((lod > 0) & state.mixes_filters)).astype(np.uint8)
        if groups.min() == groups.max():
            return to_rgba(texture, self._between_levels(places, depth, lod.max() > 0, offset))
        order, counts = groups.argsort(kind="stable"), np.bincount(groups)
        parts = []
        for rows in np.split(order, np.cumsum(counts[counts > 0])[:-1]):
            parts.append(self._between_levels(places.part(rows), depth.take(rows), lod[rows[0]] > 0, offset))
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        return to_rgba(texture, take_rows(np.concatenate(parts), ranks))

    def gather(self, lookups: Lookups, component: int, offset: Sequence[int] = ()) -> Array:
        """One component of the four texels that a linear filter would read in the base level."""
        texture, count = self.texture, len(lookups.coordinates)
        if not texture.levels:
            return self._incomplete(count)[:, [component] * 4]
        texels = footprint(texture, 0, in_texels(texture, 0, locate(texture, lookups), offset), linear=True).texels
        if not texture.compares:
            texels = to_rgba(texture, texels.reshape(4 * count, -1))[:, component]
        return np.asarray(texels.reshape(4, count)[_GATHER_ORDER].T)

    def fetch(self, indices: Array, levels: Array, samples: Array) -> Array:
        """Each row of `indices` has the spatial ones, then a layer or a face. Levels count from the base."""
        results = np.full((len(indices), 4), np.nan)
        # Fetches compare nothing, and decode sRGB whatever the state says (EXT_texture_sRGB_decode).
        plain = self.texture.state._replace(compare_mode=GL.NONE, seamless=False, srgb_decode=GL.DECODE_EXT)
        texture, axes = self.texture._replace(state=plain), self.texture.shape.spatial_axes
        for level, (values, _) in enumerate(texture.levels):
            extent = (*texture.size(level), len(values) // texture.samples)[: indices.shape[1]]
            is_there = ((indices >= 0) & (indices < extent)).all(axis=1) & (samples >= 0) & (samples < texture.samples)
            if (rows := np.flatnonzero(is_there & (levels == level))).size:
                slices = indices[rows, axes:].sum(axis=1) * texture.samples + samples[rows]
                texels, _ = read_texels(texture, level, list(indices[rows, :axes].T), slices)
                results[rows] = to_rgba(texture, texels)
        return results

    def _between_levels(self, places: Places, depth: Array, minified: bool, offset: Sequence[int]) -> Array:
        state = self.texture.state
        level, linear = int(depth.flat[0]), FILTERS[state.min_filter if minified else state.mag_filter].linear
        result, fraction = self._in_level(level, places, offset, linear=linear), depth - level
        if fraction.any():
            change = self._in_level(level + 1, places, offset, linear=linear)
            change -= result
            change *= widened(fraction, result.shape[1]) if fraction.ndim else fraction
            if not fraction.all():
                change[fraction == 0] = 0  # A level that has no weight must not bring in its unknown texels.
            result += change
        return result

    def _in_level(self, level: int, places: Places, offset: Sequence[int], *, linear: bool) -> Array:
        reached = in_texels(self.texture, level, places, offset)
        if linear:
            return self._padded[level].filter(reached)
        return np.asarray(footprint(self.texture, level, reached, linear=False).texels[0])

    def _incomplete(self, count: int) -> Array:
        """§11.1.3.5."""
        result = np.nan if self.texture.kind != "float" else 0 if self.texture.compares else (0, 0, 0, 1)
        return np.full((count, 4), result, self.dtype)


def sample(texture: SampledTexture, lookups: Lookups) -> Array:
    sampler = Sampler(texture)
    with np.errstate(invalid="ignore"):
        return np.concatenate([sampler.sample(chunk) for _, chunk in lookups.chunks(CHUNK)])


def level_depth(texture: SampledTexture, lod: Array) -> Array:
    """The level that a lookup reads, with the next one's share as its fraction (§8.14.3)."""
    mipmap = FILTERS[texture.state.min_filter].mipmap
    depth = lod if mipmap == GL.LINEAR else np.ceil(lod + 0.5) - 1
    return np.asarray(np.fmin(np.fmax(depth, 0), len(texture.levels) - 1 if mipmap else 0))


def level_shares(texture: SampledTexture, lod: Array) -> Array:
    """By level, then lookup: what the level adds to the result."""
    return np.asarray(np.maximum(1 - np.abs(level_depth(texture, lod) - np.arange(len(texture.levels))[:, None]), 0))


def effective_lod(texture: SampledTexture, lod: Array) -> Array:
    state = texture.state
    bias = min(max(state.lod_bias, -state.largest_bias), state.largest_bias)
    return np.asarray(np.clip(lod + bias, state.min_lod, state.max_lod))


def lod_from_gradients(texture: SampledTexture, coordinates: Array, *gradients: Array) -> Array:
    """§8.14.1. Each gradient has a row like the coordinates' for each lookup; a layer's column is ignored."""
    if texture.shape.cube:
        faces, position = project(coordinates[:, :3])
        major = np.abs(coordinates[:, :3]).max(axis=1, keepdims=True)
        changes = (np.einsum("nij,nj->ni", FACE_AXES[faces], gradient[:, :3]) for gradient in gradients)
        gradients = tuple((along[:, :2] - (2 * position - 1) * along[:, 2:]) / (2 * major) for along in changes)
    scales = texture.texels_per_unit(0)
    squares = [sum((gradient[:, axis] * scale) ** 2 for axis, scale in enumerate(scales)) for gradient in gradients]
    with np.errstate(divide="ignore"):
        return np.asarray(np.log2(np.max(squares, axis=0)) / 2)


def in_texels(texture: SampledTexture, level: int, places: Places, offset: Sequence[int] = ()) -> Places:
    scales = texture.texels_per_unit(level)
    position = np.empty((len(scales), len(places.position)), places.position.dtype)
    for axis, scale in enumerate(scales):
        np.multiply(places.position[:, axis], scale, out=position[axis])
    for along, step in zip(position, offset):
        along += step
    return places._replace(position=position.T)


def to_rgba(texture: SampledTexture, filtered: Array) -> Array:
    """Fills in missing channels and swizzles. A comparison's one result is repeated in all four."""
    channels = texture.read_channels
    plain = "".join(name if name in channels else fill for name, fill in zip("RGBA", "0001"))
    expansion = _DEPTH_EXPANSIONS[texture.state.depth_mode] if channels == "D" else _EXPANSIONS.get(channels, plain)
    swizzle = texture.state.swizzle[:1] * 4 if texture.compares else texture.state.swizzle
    picks = "".join(f"{expansion}01"[_SWIZZLE_SOURCES.index(source)] for source in swizzle)
    if picks == channels:
        return filtered
    rgba, unknown = np.empty((len(filtered), 4), filtered.dtype), np.isnan(filtered[:, 0])
    for column, pick in zip(rgba.T, picks):
        column[:] = int(pick) if pick in "01" else filtered[:, channels.index(pick)]
    rgba[unknown] = np.nan
    return rgba
