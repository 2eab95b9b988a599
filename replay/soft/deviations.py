"""Where Mesa's software drivers are known to store or sample otherwise than the specification says."""

from collections.abc import Callable
from typing import Final

import numpy as np

from gltrace.model.textures import Texture
from gltrace.spec.enums import GL
from replay.soft import codec
from replay.soft.sampled import FILTERS, Level, Lookups, SampledTexture
from replay.soft.texels import Array, Origin, Texels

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
    "without seamless filtering, it clamps within a cube's face whatever the wrap modes are (§8.13.1)": _clamped_face,
    "its two EXT mirror wraps find the border around 0 (EXT_texture_mirror_clamp)": _mirrored_coordinate,
    "under GL_CLAMP, nearest finds the border if the other filter is linear (§8.14.2)": _border_under_nearest,
    "it magnifies a rectangle texture with the min filter (§8.15)": _rectangle_minified,
    "it uses an integer texture's mipmaps under GL_NEAREST (§8.14.2)": _integers_mipmapped,
    "in a compatibility context, it repeats a stencil index in green and blue (§15.2.1)": _stencil_as_luminance,
}
"""Each gives the texture and lookups that the driver samples in their place, or None where it does not apply."""


def _shifted_down(texture: Texture, level: int, expected: Texels, actual: Array) -> Array | bool:
    format_ = texture.level_images(level)[0].format
    if not format_ or format_.kind != "snorm" or format_.block:
        return False
    ours, theirs = (codec.decode(values, format_) for values in (expected.values, actual))
    steps = np.rint((ours - theirs) / codec.spacing(ours, format_, codec.promised_bits(format_)))
    return np.asarray(
        ((np.abs(steps) <= 1) | ((steps == 2) & (ours <= 0))).all(axis=-1) & (expected.origins == Origin.ROUNDED)
    )


def _lost_level(texture: Texture, level: int, expected: Texels, actual: Array) -> Array | bool:
    sizes = sorted((number, image.size) for (_, number), image in texture.images.items())
    first, largest = sizes[0]
    return not actual.any() and any(size != texture.shape.mip_size(largest, number - first) for number, size in sizes)


IMAGE_DEVIATIONS: Final[dict[str, Callable[[Texture, int, Texels, Array], Array | bool]]] = {
    "it narrows signed data by a shift, which leaves negative values up to two steps low (§2.3.5)": _shifted_down,
    "it downloads zeros for some levels of a texture whose levels are no mipmap chain (§8.11.4)": _lost_level,
}
"""Each says which texels it accounts for."""
