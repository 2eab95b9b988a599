"""The texels that a lookup reads in one level, for every number of dimensions (OpenGL 4.6 §8.14.2, §8.23 and §8.24)."""

from typing import Final, NamedTuple

import numpy as np

from gltrace.spec.enums import GL
from replay.soft import codec
from replay.soft.addressing import Places, cross_seams, taps, wraps
from replay.soft.sampled import SampledTexture
from replay.soft.texels import Array, texels_at

# Table 8.23: whether `reference` passes against `depth`.
COMPARISONS: Final = {
    GL.NEVER: lambda reference, depth: np.zeros(depth.shape, bool),
    GL.LESS: np.less,
    GL.EQUAL: np.equal,
    GL.LEQUAL: np.less_equal,
    GL.GREATER: np.greater,
    GL.NOTEQUAL: np.not_equal,
    GL.GEQUAL: np.greater_equal,
    GL.ALWAYS: lambda reference, depth: np.ones(depth.shape, bool),
}
_BORDER_COMPONENTS = {"R": 0, "G": 1, "B": 2, "A": 3, "L": 0, "I": 0, "D": 0, "S": 0}


class Footprint(NamedTuple):
    """The texels that each lookup reads. Arrays are indexed by tap, then by lookup."""

    texels: Array
    """Ready to blend: decoded, or compared. NaN where a texel is not known."""
    weights: Array
    on_border: Array
    """By lookup alone, as is the next."""
    on_cube_corner: Array

    def blend(self) -> Array:
        with np.errstate(invalid="ignore"):
            return np.asarray(np.einsum("tn,tnc->nc", self.weights, self.texels))


def footprint(texture: SampledTexture, level: int, places: Places, *, linear: bool) -> Footprint:
    """By the specification's equations, tap by tap. `places` has its positions in texels of this level."""
    count = len(places.position)
    indices, weights = list[Array](), np.ones((1, count))
    for axis, (length, wrap) in enumerate(zip(texture.size(level), wraps(texture, linear=linear))):
        # Each spatial axis multiplies the taps found so far by its own.
        along, shares = taps(places.position[:, axis], length, wrap, linear=linear)
        indices = [*(np.tile(index, (len(along), 1)) for index in indices), np.repeat(along, len(weights), axis=0)]
        weights = (shares[:, None] * weights).reshape(-1, count)
    texels, axes_outside = read_texels(texture, level, indices, places.slice)
    if texture.compares and places.reference is not None:
        texels = compare(texture, places.reference, texels)
    outside = axes_outside.max(axis=0)
    return Footprint(texels, weights, (outside > 0) & (not texture.is_seamless), (outside > 1) & texture.is_seamless)


def read_texels(
    texture: SampledTexture, level: int, indices: list[Array], slices: Array | None, dtype: type = np.float64
) -> tuple[Array, Array]:
    """The numbers at wrapped indices along s, t and r, and along how many axes each lies outside the image."""
    (values, known), size = texture.levels[level], texture.size(level)
    axes_outside = np.asarray(sum(((index < 0) | (index >= n)).astype(np.uint8) for index, n in zip(indices, size)))
    outside, zero = axes_outside > 0, np.zeros(1, np.intp)
    depth = indices[2] if len(indices) == 3 else zero if slices is None else slices
    place = np.broadcast_arrays(depth, indices[1] if len(indices) > 1 else zero, indices[0])
    where = [np.minimum(np.maximum(index, 0), n - 1) for index, n in zip(place, values.shape)]
    if texture.is_seamless:
        own_slices, rows, columns = (index[outside] for index in place)
        for index, crossed in zip(where, cross_seams(own_slices, rows, columns, size[0])):
            index[outside] = crossed
    texels = _prepare(texture, codec.decode(texels_at(values, *where), texture.format, dtype))
    if known is not None:
        texels[~known[tuple(where)]] = np.nan
    if not texture.is_seamless and outside.any():
        texels[outside] = _border(texture)
    elif (corner := axes_outside > 1).any():
        texels[corner] = _corner(texture, level, *(index[corner] for index in place))
    return texels, axes_outside


def _corner(texture: SampledTexture, level: int, slices: Array, rows: Array, columns: Array) -> Array:
    """The texel that a cube's corner lacks is the mean of the other three."""
    column, row = (np.clip(index, 0, texture.size(level)[0] - 1) for index in (columns, rows))
    three, _ = read_texels(texture, level, [np.stack([column, column, columns]), np.stack([row, rows, row])], slices)
    return np.asarray(three.mean(axis=0))


def _prepare(texture: SampledTexture, numbers: Array) -> Array:
    if texture.decodes_srgb:
        return codec.from_srgb(numbers, texture.format)
    return numbers[..., _read_channels(texture)]


def _read_channels(texture: SampledTexture) -> slice:
    if texture.format.colour:
        return slice(None)
    return slice(-1, None) if texture.state.reads_stencil else slice(1)


def _border(texture: SampledTexture) -> Array:
    given = np.array([texture.state.border[_BORDER_COMPONENTS[channel]] for channel in texture.format.channels], float)
    clamped = np.clip(given, *codec.number_range(texture.format))
    if texture.format.kind not in ("unorm", "snorm") or texture.state.reads_stencil:
        # Drivers differ on a colour that a float or an integer format cannot hold.
        fits = (clamped == given) & ((given % 1 == 0) | (texture.kind == "float"))
        clamped = np.where(fits, given, np.nan)
    return np.asarray(clamped[_read_channels(texture)])


def compare(texture: SampledTexture, reference: Array, depths: Array) -> Array:
    if texture.format.kind != "float":
        reference = np.clip(reference, 0, 1)
    passed = COMPARISONS[texture.state.compare_function](reference[:, None], depths)  # type: ignore[operator]
    return np.where(np.isnan(depths), depths, passed)
