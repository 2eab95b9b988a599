"""Samples a texture on the GPU and in software at the same coordinates, and has the verifier judge."""

from typing import Any, NamedTuple

import numpy as np

from gltrace.model.completeness import RectangleState, find_incompleteness, mipmap_fault
from gltrace.model.history import At
from gltrace.model.sampling import Sampling, Use
from gltrace.model.textures import Texture
from gltrace.spec.enums import GL, enum_name
from gltrace.spec.formats import FORMATS, Format
from gltrace.spec.parameters import PARAMETERS, SWIZZLES, value_text
from replay.diff.inspection import Inspection
from replay.diff.placement import place_probes
from replay.diff.summary import Difference, DiffSummary, plain_numbers, slice_facts
from replay.gpu.probes import Subject, probe
from replay.soft.addressing import locate
from replay.soft.sampled import SAMPLER_PARAMETERS, Level, Lookups, SampledTexture, SamplerState
from replay.soft.sampler import effective_lod, level_shares
from replay.soft.texels import FIRST_STABLE, REASONS, Array
from replay.soft.verifier import Judgement, Verdict, judge

_PROBE_GRID = (32, 32)
_ALWAYS_NAMED = ("min_filter", "mag_filter", "wrap_s", "wrap_t")


class Trial(NamedTuple):
    """A texture in the state in which a draw sampled it."""

    sampling: Sampling
    state: SamplerState
    levels: range
    """Empty if it is incomplete."""
    at: At


def obstacle(use: Use, state: SamplerState) -> str:
    """Why the specification gives this use no result to hold a driver to, or an empty string."""
    texture, type_ = use.texture, use.slot.type
    fault, format_ = find_incompleteness(use.sampling), _format(texture)
    if not texture.known or not format_:
        return "the software back end does not know this texture or its format"
    if not texture.name:
        return "texture 0 cannot be sampled from a second context"
    if fault and (type_.kind != "float" or not type_.name):
        return "the texture is incomplete, which leaves integer lookups undefined and fixed function untextured"
    if isinstance(fault, RectangleState):
        return "drivers differ on a rectangle texture under a sampler object that repeats or uses mipmaps"
    sampled = SampledTexture(texture.target, format_, (), state)
    # Fixed function has no sampler type, and compares if the texture says so.
    if sampled.kind != type_.kind or (type_.name and sampled.compares != type_.shadow):
        return "the sampler's type does not suit the texture, so lookups are undefined"
    if format_.depth and state.depth_mode == GL.ALPHA:
        return "GL_DEPTH_TEXTURE_MODE is GL_ALPHA, which GLSL versions treat differently"
    if not state.min_lod <= state.max_lod or not np.isfinite(state.lod_bias):
        return "the LOD range is undefined"
    settings = (*state.parameters().items(), *zip(SWIZZLES, state.swizzle), (GL.DEPTH_TEXTURE_MODE, state.depth_mode))
    if any(PARAMETERS[pname].choices and value not in PARAMETERS[pname].choices for pname, value in settings):
        return "a filter, wrap or swizzle comes from an extension that the sampler does not know"
    return ""


def _format(texture: Texture) -> Format | None:
    return image.format if (image := texture.base_image) else FORMATS[GL.RGBA8]


def compare_lookups(look: Inspection, trial: Trial, summary: DiffSummary) -> None:
    texture, faces = look.texture, range(look.texture.shape.faces)
    origins = [look.expected(face, level).origin_range()[1] for face in faces for level in trial.levels]
    if origins and max(origins) < FIRST_STABLE:
        summary.skip("sampler state", REASONS[max(origins)])
        return
    format_, largest_bias = _format(texture), look.passes.gl.value("glGetFloatv", GL.MAX_TEXTURE_LOD_BIAS)
    assert format_
    levels = tuple(_level(look, level) for level in trial.levels)
    sampled = SampledTexture(texture.target, format_, levels, trial.state._replace(largest_bias=largest_bias))
    if levels and sampled.kind != "float" and not mipmap_fault(texture):
        unused = range(trial.levels.stop, texture.level_range()[1] + 1)
        sampled = sampled._replace(unused_levels=tuple(_level(look, level) for level in unused))
    lookups, neighbours = place_probes(sampled, _PROBE_GRID[0] * _PROBE_GRID[1])
    subject = Subject(look.name, texture.target, sampled.kind, trial.state.parameters(), trial.state.seamless)
    actual = probe(look.passes, subject, lookups.coordinates, neighbours, lookups.reference)
    judgement = judge(sampled, lookups, actual)

    exact, permitted, wrong, undecided, deviating = np.bincount(judgement.verdicts, minlength=len(Verdict)).tolist()
    borrowed = [any(look.borrows(face, level) for face in faces) for level in trial.levels]
    on_borrowed = level_shares(sampled, effective_lod(sampled, lookups.lod))[np.array(borrowed, bool)].any(axis=0)
    from_gpu = int((on_borrowed & (judgement.verdicts != Verdict.UNDECIDED)).sum())
    summary.count("lookups", compared=len(actual) - undecided, differed=wrong, exact=exact, permitted=permitted)
    summary.count("lookups", known_deviations=deviating, on_texels_from_the_gpu=from_gpu)
    summary.deviations.update(judgement.deviations)
    if undecided:
        summary.skip("lookup", "a texel within reach is not known or not finite, or two cube faces tie", undecided)
    if wrong:
        pictures = (np.where(np.isnan(judgement.expected), 0, rgba) for rgba in (judgement.expected, actual))
        expected_grid, actual_grid = (rgba.reshape(*_PROBE_GRID, 4).astype(np.float32) for rgba in pictures)
        difference = _describe(look, trial, sampled, lookups, actual, judgement)
        summary.report((texture.created_at, texture.name, trial.state), difference, (expected_grid, actual_grid))


def _level(look: Inspection, level: int) -> Level:
    faces = [look.source(face, level) for face in range(look.texture.shape.faces)]
    if len(faces) == 1:
        return faces[0]
    masks = [np.ones(values.shape[:3], bool) if known is None else known for values, known in faces]
    return Level(np.concatenate([face.values for face in faces]), np.concatenate(masks))


def _describe(
    look: Inspection, trial: Trial, sampled: SampledTexture, lookups: Lookups, actual: Array, judgement: Judgement
) -> Difference:
    texture, wrong = look.texture, np.flatnonzero(judgement.verdicts == Verdict.WRONG)
    excess = np.maximum(judgement.least[wrong] - actual[wrong], actual[wrong] - judgement.greatest[wrong])
    worst = wrong[np.nan_to_num(excess, nan=np.inf).max(axis=1).argmax()]
    if not trial.levels:
        values = {"expected": plain_numbers(judgement.expected[worst]), "actual": plain_numbers(actual[worst])}
        message = f"the driver samples {texture}, which is incomplete, as if it were not"
        return Difference(
            "lookup", message, {"texture": texture.name, "sampler": _state_facts(trial.state), **values}, trial.at
        )
    lod, slices = effective_lod(sampled, lookups.lod), locate(sampled, lookups).slice
    level = trial.levels[int(level_shares(sampled, lod[[worst]]).argmax())]
    pname = GL.TEXTURE_MIN_FILTER if lod[worst] > 0 else GL.TEXTURE_MAG_FILTER
    filter_ = enum_name(sampled.state.min_filter if lod[worst] > 0 else sampled.state.mag_filter)
    minified = int((lod[wrong] > 0).sum())
    facts: dict[str, Any] = {
        "texture": texture.name,
        "level": level,
        **slice_facts(texture, 0 if slices is None else int(slices[worst])),
        "format": enum_name(texture.images[0, level].internal_format),
        "filter": filter_,
        "sampler": _state_facts(trial.state),
        "wrong": {"magnified": len(wrong) - minified, "minified": minified, "of": len(actual)},
        "lookup": {"coordinates": plain_numbers(lookups.coordinates[worst]), "lod": float(lod[worst])},
        "expected": plain_numbers(judgement.expected[worst]),
        "permitted": {"from": plain_numbers(judgement.least[worst]), "to": plain_numbers(judgement.greatest[worst])},
        "actual": plain_numbers(actual[worst]),
    }
    if lookups.reference is not None:
        facts["lookup"]["reference"] = float(lookups.reference[worst])
    related = (
        (f"{enum_name(pname)} was set here", trial.sampling.set_at(pname)),
        (f"level {level} was written here", look.written_at(0, level)),
    )
    return Difference("lookup", f"the driver samples {texture} wrongly under {filter_}", facts, trial.at, related)


def _state_facts(state: SamplerState) -> dict[str, Any]:
    changed = state.parameters()
    named = {field: pname for field, pname in SAMPLER_PARAMETERS.items() if field in _ALWAYS_NAMED or pname in changed}
    facts: dict[str, Any] = {}
    for field, pname in named.items():
        value = getattr(state, field)
        facts[field] = plain_numbers(np.array(value)) if isinstance(value, tuple) else value_text(pname, value)
    if state.swizzle != SamplerState().swizzle:
        facts["swizzle"] = list(map(value_text, SWIZZLES, state.swizzle))
    return facts | ({"seamless": True} if state.seamless else {})
