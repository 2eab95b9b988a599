"""Judges a driver's lookups: could any implementation of the stated precision have given this result?"""

import itertools
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from gltrace.spec.enums import GL
from replay.soft import codec
from replay.soft.addressing import Places, locate
from replay.soft.deviations import DEVIATIONS, Case
from replay.soft.filtering import footprint
from replay.soft.sampled import FILTERS, Lookups, SampledTexture
from replay.soft.sampler import effective_lod, in_texels, level_shares, sample, to_rgba
from replay.soft.texels import Array

_CHUNK = 1 << 10
_STEEPEST_SRGB = 2.3


class Precision(NamedTuple):
    """In bits. The defaults are what graphics hardware has."""

    coordinate: int = 20
    """Relative, for coordinates and for float arithmetic on texels."""
    subtexel: int = 8
    """Positions within a texel are fixed-point numbers."""
    weight: int = 7
    """Of all of a lookup's weights together, each of which has eight bits."""
    lod: int = 3
    cube_lod: int = 1
    """Derivatives of a direction are projected only roughly."""
    least_filter: int = 8
    most_filter: int = 16
    """Normalised texels are blended in their format's bits, kept between these two."""


HARDWARE = Precision()


class Verdict(IntEnum):
    EXACT = 0
    PERMITTED = 1
    WRONG = 2
    UNDECIDED = 3
    """It reads an unknown or infinite texel, or lies on a tie between layers or cube faces."""
    KNOWN_DEVIATION = 4
    """Not permitted, but what a common driver does by design."""


class Judgement(NamedTuple):
    verdicts: Array
    expected: Array
    """The sampler's RGBA, as are the two bounds on what is permitted."""
    least: Array
    greatest: Array
    deviations: dict[str, int]
    """How many lookups each known one accounts for."""


def judge(texture: SampledTexture, lookups: Lookups, actual: Array) -> Judgement:
    lookups = Lookups(*(None if each is None else each.astype(np.float64) for each in lookups))  # type: ignore[arg-type]
    expected = sample(texture, lookups)
    least, greatest = bounds(texture, lookups)
    permitted = _within(actual, least, greatest)
    if texture.decodes_srgb and (doubted := np.flatnonzero(~permitted)).size:
        # A driver may filter first and decode afterwards (OpenGL 4.6 §8.24).
        late = bounds(texture, lookups.part(doubted), decode_late=True)
        permitted[doubted] = _within(actual[doubted], *late)
    deviations = np.zeros(len(permitted), np.intp)
    if texture.levels and (doubted := np.flatnonzero(~permitted)).size:
        deviations[doubted] = _deviations(texture, lookups.part(doubted), actual[doubted])
    with np.errstate(invalid="ignore"):
        exact = (np.abs(actual - expected) <= np.abs(expected) * 2.0**-HARDWARE.coordinate).all(axis=1)
    decided = np.isfinite(least).all(axis=1) & np.isfinite(greatest).all(axis=1)
    choices = [Verdict.UNDECIDED, Verdict.KNOWN_DEVIATION, Verdict.WRONG, Verdict.EXACT]
    verdicts = np.select([~decided, deviations > 0, ~permitted, exact], choices, Verdict.PERMITTED)
    counts = np.bincount(deviations[decided], minlength=len(DEVIATIONS) + 1)[1:].tolist()
    return Judgement(verdicts, expected, least, greatest, {what: n for what, n in zip(DEVIATIONS, counts) if n})


def _deviations(texture: SampledTexture, lookups: Lookups, actual: Array) -> Array:
    """For each lookup, the position of the first row that explains it, counted from 1, or 0."""
    rows = np.zeros(len(actual), np.intp)
    together: Case = (texture, lookups)
    for number, deviate in enumerate(DEVIATIONS.values(), 1):
        alone, combined = deviate((texture, lookups)), deviate(together)
        for case in filter(None, (alone, combined)):
            rows[(rows == 0) & _within(actual, *bounds(*case))] = number
        together = combined or together
    return rows


def _within(actual: Array, least: Array, greatest: Array) -> Array:
    return np.asarray(((least <= actual) & (actual <= greatest)).all(axis=1))


def bounds(texture: SampledTexture, lookups: Lookups, *, decode_late: bool = False) -> tuple[Array, Array]:
    """The least and the greatest RGBA that each lookup may give."""
    filtered = (
        texture._replace(state=texture.state._replace(srgb_decode=GL.SKIP_DECODE_EXT)) if decode_late else texture
    )
    if not texture.levels:
        return sample(texture, lookups), sample(texture, lookups)
    ends = np.empty((2, len(lookups.lod), 4))
    for span, chunk in lookups.chunks(_CHUNK):
        with np.errstate(invalid="ignore"):
            found = _bounds_over_lod(filtered, locate(texture, chunk), effective_lod(texture, chunk.lod))
        found[:, _on_tie(texture, chunk.coordinates)] = np.nan
        ends[:, span] = [
            to_rgba(texture, codec.from_srgb(end, texture.format) if decode_late else end) for end in found
        ]
    return ends[0], ends[1]


def _on_tie(texture: SampledTexture, coordinates: Array) -> Array:
    tie, margin = np.zeros(len(coordinates), bool), 2.0**-HARDWARE.subtexel
    if texture.shape.layered:
        tie |= np.abs(coordinates[:, -1] % 1 - 0.5) < margin
    if texture.shape.cube:
        _, second, major = np.sort(np.abs(coordinates[:, :3]), axis=1).T
        tie |= second >= major * (1 - margin)
    return tie


def _bounds_over_lod(texture: SampledTexture, places: Places, lod: Array) -> Array:
    """Least and greatest, by lookup and channel. Results are linear between whole LODs, so three LODs hold both."""
    state = texture.state
    error = 2.0 ** -(HARDWARE.cube_lod if texture.shape.cube else HARDWARE.lod)
    low, high = lod - error, lod + error
    minifier, magnifier = FILTERS[state.min_filter], FILTERS[state.mag_filter]
    ends = np.empty((2, len(lod), len(texture.read_channels)))
    ends[0], ends[1] = np.inf, -np.inf

    def admit(rows: Array, found: Array) -> None:
        ends[0, rows], ends[1, rows] = np.minimum(ends[0, rows], found[0]), np.maximum(ends[1, rows], found[1])

    # Older versions of the specification switch filters at 0.5 in this one case.
    switch = 0.5 if magnifier.linear and not minifier.linear and minifier.mipmap else 0.0
    if (rows := np.flatnonzero(low <= switch)).size:
        admit(rows, _bounds_in_level(texture, 0, places.part(rows), linear=magnifier.linear))
    if (rows := np.flatnonzero(high > 0)).size:
        candidates = (low[rows], np.clip(np.rint(lod[rows]), low[rows], high[rows]), high[rows])
        shares = np.stack([level_shares(texture, candidate) for candidate in candidates], axis=1)
        blended = np.zeros((2, len(candidates), len(rows), ends.shape[2]))
        for level, share in enumerate(shares):
            if (users := np.flatnonzero(share.any(axis=0))).size:
                found = _bounds_in_level(texture, level, places.part(rows[users]), linear=minifier.linear)
                blended[:, :, users] += share[:, users, None] * found[:, None]
        admit(rows, np.stack([blended[0].min(axis=0), blended[1].max(axis=0)]))
    return ends


def _bounds_in_level(texture: SampledTexture, level: int, places: Places, *, linear: bool) -> Array:
    """A filter is linear along each axis between texel centres, so a few positions hold the extremes of all."""
    centre, slices, reference = in_texels(texture, level, places)
    error = 2.0**-HARDWARE.subtexel + (np.abs(centre) + texture.size(level)) * 2.0**-HARDWARE.coordinate
    low, high = centre - error, centre + error
    stops = np.stack([low, high, np.clip(np.floor(centre) + 0.5, low, high)] if linear else [low, high])
    axes = np.arange(centre.shape[1])
    positions = [
        stops[choice, :, axes].T for choice in map(list, itertools.product(range(len(stops)), repeat=len(axes)))
    ]
    references: list[Array | None] = [None]
    if texture.compares and reference is not None:
        depth_error = codec.rounding_allowance(reference[:, None], texture.format)[..., 0]
        references = [reference - depth_error, reference, reference + depth_error]
    ends, tiled = [], None if slices is None else np.tile(slices, len(positions))
    for candidate in references:
        repeated = None if candidate is None else np.tile(candidate, len(positions))
        spread = Places(np.concatenate(positions), tiled, repeated)
        found = footprint(texture, level, spread, linear=linear)
        lowest, highest, result = found.texels.min(axis=0), found.texels.max(axis=0), found.blend()
        slack = _value_error(texture, np.maximum(-lowest, highest), found.on_border, linear=linear)
        slack += (highest - lowest) * 2.0**-HARDWARE.weight
        if not linear and texture.state.mixes_filters and texture.format.kind == "float" and not texture.compares:
            # One path may serve both filters, and blend in the neighbours with no weight.
            neighbours = footprint(texture, level, spread, linear=True).texels
            slack += np.abs(neighbours).max(axis=0) * 2.0**-HARDWARE.coordinate
        # How three faces are blended at a corner is only a recommendation (§8.13.1).
        corner = found.on_cube_corner[:, None]
        ends += [np.where(corner, lowest, result) - slack, np.where(corner, highest, result) + slack]
    candidates = np.reshape(ends, (-1, len(centre), ends[0].shape[-1]))
    return np.stack([candidates.min(axis=0), candidates.max(axis=0)])


def _value_error(texture: SampledTexture, magnitudes: Array, on_border: Array, *, linear: bool) -> Array:
    """Each blend, along an axis or between levels, may lose one step. A lookup without any may lose one too."""
    format_ = texture.format
    if texture.kind != "float":
        return np.zeros(magnitudes.shape)
    channels = magnitudes.shape[1]
    blends = linear * texture.shape.spatial_axes + (FILTERS[texture.state.min_filter].mipmap == GL.LINEAR)
    own_step = codec.rounding_allowance(magnitudes, format_._replace(block=None, generic=False))[..., :channels]
    if texture.compares:
        step = own_step = np.asarray(2.0**-HARDWARE.least_filter)
    elif format_.kind == "float":
        step = own_step
    else:
        bits = np.clip(codec.promised_bits(format_), HARDWARE.least_filter, HARDWARE.most_filter)
        step = codec.spacing(magnitudes, format_, tuple(bits))[:channels]
    # A border colour may be rounded to the format, and sRGB is decoded through a table or a polynomial.
    steps = max(blends, 1) + texture.decodes_srgb
    # The decoder that a lookup goes through need not be the one that a download does.
    decoding = codec.decoding_allowance(format_) * (_STEEPEST_SRGB if texture.decodes_srgb else 1)
    return np.asarray(decoding + steps * step + on_border[:, None] * own_step + magnitudes * 2.0**-HARDWARE.coordinate)
