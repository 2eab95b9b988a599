"""Where Mesa's software drivers are known to sample otherwise than the specification says.

Each row gives the texture and lookups that the driver samples in their place, or None where it does not apply.
"""

from collections.abc import Callable
from typing import Final

import numpy as np

from gltrace.spec.enums import GL
from replay.soft.sampled import FILTERS, Level, Lookups, SampledTexture

Case = tuple[SampledTexture, Lookups]


def _with_state(texture: SampledTexture, **changes: int) -> SampledTexture:
    return texture._replace(state=texture.state._replace(**changes))  # type: ignore[arg-type]


def _rewrapped(case: Case, wraps: dict[int, int], move: Callable[[np.ndarray, int], np.ndarray]) -> Case | None:
    texture, lookups = case
    axes = [axis for axis in range(texture.shape.spatial_axes) if texture.state.wraps[axis] in wraps]
    if texture.shape.cube or not axes:
        return None
    coordinates = lookups.coordinates.copy()
    for axis in axes:
        coordinates[:, axis] = move(coordinates[:, axis], texture.size(0)[axis] // texture.texels_per_unit(0)[axis])
    s, t, r = (wraps.get(wrap, wrap) for wrap in texture.state.wraps)
    return _with_state(texture, wrap_s=s, wrap_t=t, wrap_r=r), lookups._replace(coordinates=coordinates)


def _clamped_face(case: Case) -> Case | None:
    texture, lookups = case
    is_affected = texture.shape.cube and not texture.state.seamless
    return (_with_state(texture, wrap_s=GL.CLAMP_TO_EDGE, wrap_t=GL.CLAMP_TO_EDGE), lookups) if is_affected else None


def _mirrored_coordinate(case: Case) -> Case | None:
    wraps = {GL.MIRROR_CLAMP_EXT: GL.CLAMP, GL.MIRROR_CLAMP_TO_BORDER_EXT: GL.CLAMP_TO_BORDER}
    return _rewrapped(case, wraps, lambda along, _: np.abs(along))


def _border_under_nearest(case: Case) -> Case | None:
    if not case[0].state.mixes_filters:
        return None
    return _rewrapped(case, {GL.CLAMP: GL.CLAMP_TO_BORDER}, lambda along, end: np.clip(along, 0, end))


def _rectangle_minified(case: Case) -> Case | None:
    texture, lookups = case
    is_affected = texture.target == GL.TEXTURE_RECTANGLE and texture.state.mixes_filters
    return (_with_state(texture, mag_filter=texture.state.min_filter), lookups) if is_affected else None


def _integers_mipmapped(case: Case) -> Case | None:
    texture, lookups = case
    if texture.kind == "float" or FILTERS[texture.state.min_filter].mipmap or not texture.unused_levels:
        return None
    levels: tuple[Level, ...] = texture.levels + texture.unused_levels
    return _with_state(texture._replace(levels=levels), min_filter=GL.NEAREST_MIPMAP_NEAREST), lookups


def _stencil_as_luminance(case: Case) -> Case | None:
    texture, lookups = case
    if not texture.state.reads_stencil or texture.state.depth_mode != GL.LUMINANCE:
        return None
    swizzle = tuple(GL.RED if source in (GL.GREEN, GL.BLUE) else source for source in texture.state.swizzle)
    return texture._replace(state=texture.state._replace(swizzle=swizzle)), lookups


DEVIATIONS: Final[dict[str, Callable[[Case], Case | None]]] = {
    "without seamless filtering, it clamps within a cube's face whatever the wrap modes are": _clamped_face,
    "under the two GL_MIRROR_CLAMP*_EXT wraps, it finds the border around 0": _mirrored_coordinate,
    "under GL_CLAMP, a nearest filter finds the border if the other filter is linear": _border_under_nearest,
    "it magnifies a rectangle texture with the min filter": _rectangle_minified,
    "it uses an integer texture's mipmaps under GL_NEAREST": _integers_mipmapped,
    "in a compatibility context, it repeats a stencil index in green and blue": _stencil_as_luminance,
}
