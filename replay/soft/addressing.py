"""From coordinates to texel indices: cube faces, array layers and wrap modes (OpenGL 4.6 §8.13 and §8.14.2)."""

import builtins
from collections.abc import Callable
from typing import Final, NamedTuple

import numpy as np

from gltrace.spec.enums import GL
from replay.soft.sampled import Lookups, SampledTexture
from replay.soft.texels import Array, take_rows

# Table 8.19: for each face, the directions in which s and t grow, and its major axis.
FACE_AXES: Final = np.array(
    [
        [(0, 0, -1), (0, -1, 0), (1, 0, 0)],
        [(0, 0, 1), (0, -1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, 1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(1, 0, 0), (0, -1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, -1, 0), (0, 0, -1)],
    ],
    np.float64,
)
# The same for s and for t: by face, which component of the direction it follows, and with which sign.
_FACE_COMPONENTS = [
    (np.abs(FACE_AXES[:, row]).argmax(axis=1), FACE_AXES[:, row].sum(axis=1).astype(np.float32)) for row in (0, 1)
]
_FARTHEST = 2.0**40


def _mirror(index: Array) -> Array:
    return np.where(index < 0, -1 - index, index)


def _fold_repeating(u: Array, size: int) -> Array:
    whole = u / size
    np.floor(whole, out=whole)
    whole *= size
    return np.asarray(np.subtract(u, whole, out=whole))


class Wrap(NamedTuple):
    texel: Callable[[Array, int], Array]
    """Table 8.20. An index that stays outside the image means the border colour."""
    fold: Callable[[Array, int], Array]
    """Moves a position to one within half a texel of the image, at which a linear filter gives the same result."""
    folds_first: bool = False
    """The legacy modes clamp the position before any filter, and reach the border under a linear one only."""


WRAPS: Final = {
    GL.REPEAT: Wrap(lambda i, n: i % n, _fold_repeating),
    GL.MIRRORED_REPEAT: Wrap(
        lambda i, n: n - 1 - _mirror(i % (2 * n) - n), lambda u, n: np.abs(u - 2 * n * np.rint(u / (2 * n)))
    ),
    GL.CLAMP_TO_EDGE: Wrap(lambda i, n: np.clip(i, 0, n - 1), lambda u, n: np.clip(u, 0, n)),
    GL.CLAMP_TO_BORDER: Wrap(lambda i, n: i, lambda u, n: np.clip(u, -0.5, n + 0.5)),
    GL.MIRROR_CLAMP_TO_EDGE: Wrap(lambda i, n: np.minimum(_mirror(i), n - 1), lambda u, n: np.minimum(np.abs(u), n)),
    GL.CLAMP: Wrap(lambda i, n: i, lambda u, n: np.clip(u, 0, n), folds_first=True),
    GL.MIRROR_CLAMP_EXT: Wrap(lambda i, n: _mirror(i), lambda u, n: np.minimum(np.abs(u), n), folds_first=True),
    GL.MIRROR_CLAMP_TO_BORDER_EXT: Wrap(lambda i, n: _mirror(i), lambda u, n: np.minimum(np.abs(u), n + 0.5)),
}


def wraps(texture: SampledTexture, *, linear: bool) -> list[Wrap]:
    """For each spatial axis. A seamless cube ignores its own (§8.13.1)."""
    modes = (GL.CLAMP_TO_BORDER if linear else GL.CLAMP_TO_EDGE,) * 2 if texture.is_seamless else texture.state.wraps
    return [WRAPS[mode] for mode in modes[: texture.shape.spatial_axes]]


class Places(NamedTuple):
    """Lookups with their layers and faces settled."""

    position: Array
    """A row of s, t and r for each, as far as the target has them."""
    slice: Array | None
    """None where the texture has neither layers nor faces."""
    reference: Array | None

    def part(self, rows: Array | builtins.slice) -> "Places":
        slices, reference = (None if each is None else take_rows(each, rows) for each in self[1:])
        return Places(take_rows(self.position, rows), slices, reference)


def locate(texture: SampledTexture, lookups: Lookups) -> Places:
    shape, coordinates, slices = texture.shape, lookups.coordinates, None
    if shape.layered:
        layers = np.floor(coordinates[:, -1] + 0.5)
        slices = np.fmin(np.fmax(layers, 0), texture.layers - 1).astype(np.intp)
    position = coordinates[:, : shape.spatial_axes]
    if shape.cube:
        faces, position = project(coordinates[:, :3])
        slices = faces if slices is None else 6 * slices + faces
    return Places(position, slices, lookups.reference)


def project(directions: Array) -> tuple[Array, Array]:
    """The cube face that each direction meets, and s and t on it."""
    x, y, z = np.abs(directions.T, order="C")
    major = np.maximum(np.maximum(x, y), z)
    axis = (x < major) * (1 + (y < major))
    flat, starts = np.ravel(directions), np.arange(0, directions.size, 3)
    faces = 2 * axis + (flat.take(starts + axis) < 0)
    position = np.empty((2, len(faces)), directions.dtype)
    for along, (axes, signs) in zip(position, _FACE_COMPONENTS):
        along[:] = flat.take(starts + axes.take(faces)) * signs.take(faces)
    with np.errstate(invalid="ignore", divide="ignore"):
        return faces, ((position / major + 1) / 2).T


def direction(faces: Array, position: Array) -> Array:
    """The inverse of `project`."""
    along = np.column_stack([2 * position - 1, np.ones(len(position))])
    return np.asarray(np.einsum("ni,nij->nj", along, FACE_AXES[faces]))


def taps(u: Array, size: int, wrap: Wrap, *, linear: bool) -> tuple[Array, Array]:
    """Along one axis, the indices that a filter reads at texel coordinates `u`, and their weights. Taps come first."""
    if wrap.folds_first:
        u = wrap.fold(u, size) if linear else np.minimum(wrap.fold(u, size), size - 0.5)
    first = np.floor(u - 0.5 * linear)
    with np.errstate(invalid="ignore"):
        indices = np.clip(first, -_FARTHEST, _FARTHEST).astype(np.intp) + np.arange(1 + linear)[:, None]
    fraction = u - 0.5 - first
    return wrap.texel(indices, size), np.stack([1 - fraction, fraction]) if linear else np.ones(indices.shape)


def cross_seams(slices: Array, rows: Array, columns: Array, size: int) -> tuple[Array, Array, Array]:
    """The texels on neighbouring faces that indices just past a face's edge stand for (§8.13.1)."""
    faces, position = project(direction(slices % 6, (np.column_stack([columns, rows]) + 0.5) / size))
    columns, rows = np.clip(position * size, 0, size - 1).astype(np.intp).T
    return slices - slices % 6 + faces, rows, columns
