"""Compares a texture's images on the GPU with ours."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from gltrace.spec.enums import enum_name
from replay.diff.inspection import Inspection
from replay.diff.summary import Difference, DiffSummary, plain_numbers, slice_facts
from replay.gpu.passes import RefusedError
from replay.soft import codec
from replay.soft.comparison import mipmap_ranges, outside_range, wrong_texels
from replay.soft.deviations import IMAGE_DEVIATIONS
from replay.soft.texels import FIRST_KNOWN, FIRST_STABLE, REASONS, Array, Origin

_COUNTED_APART = {
    **dict.fromkeys((Origin.DRAWN, Origin.SNAPSHOT), "drawn"),
    **dict.fromkeys((Origin.GENERATED, Origin.REDUCED), "generated"),
}


def compare_images(look: Inspection, keys: Collection[tuple[int, int]], summary: DiffSummary) -> None:
    """`keys` are faces and levels."""
    generated = set()
    for face, level in keys:
        least, best = look.expected(face, level).origin_range()
        if best >= FIRST_KNOWN:
            try:
                _compare(look, face, level, summary)
            except RefusedError as refusal:
                summary.skip("image", str(refusal))
                continue
            if least < FIRST_KNOWN:
                summary.skip("image part", REASONS[least])
        elif best in _COUNTED_APART:
            summary.count("images", **{_COUNTED_APART[best]: 1})
            if _COUNTED_APART.get(least) == _COUNTED_APART[best] == "generated":
                generated.add((face, level))
        else:
            summary.skip("image", REASONS[best])
    for face in sorted({face for face, _ in generated}):
        try:
            _check_generated(look, face, {level for own, level in generated if own == face}, summary)
        except RefusedError as refusal:
            summary.skip("mipmap check", str(refusal))


def _compare(look: Inspection, face: int, level: int, summary: DiffSummary) -> None:
    expected, actual = look.expected(face, level), look.actual(face, level)
    format_ = look.texture.images[face, level].format
    assert format_
    wrong = wrong_texels(expected, actual, format_)
    for what, explains in IMAGE_DEVIATIONS.items() if wrong.any() else ():
        if (explained := wrong & explains(look.texture, level, expected, actual)).any():
            summary.deviations[what] += int(explained.sum())
            wrong &= ~explained
    summary.count("images", compared=1, differed=int(wrong.any()))
    if wrong.any():
        known = expected.known[..., None]
        ours, theirs = (np.where(known, v, v.dtype.type(0)) for v in (codec.portable(expected.values, format_), actual))
        _report(look, face, level, "other values than were written", wrong, (ours, theirs), summary)


def _check_generated(look: Inspection, face: int, levels: set[int], summary: DiffSummary) -> None:
    base = look.texture.base_image
    if base and base.format and (base.format.block or base.format.generic):
        summary.skip("mipmap check", "the driver compresses generated levels, with losses of its choice", len(levels))
        return
    for level, (least, greatest, usable), steps in _ranges(look, face):
        format_ = look.texture.images[face, level].format
        if level not in levels or not format_:
            continue
        levels.remove(level)
        actual = look.actual(face, level)
        wrong = usable & outside_range(actual, least, greatest, format_, steps)
        if wrong.any():
            summary.count("images", differed=1)
            pictures = np.where(wrong[..., None], np.clip(actual, least, greatest), actual), actual
            _report(look, face, level, "values outside the range of their source texels", wrong, pictures, summary)
    if levels:
        summary.skip("mipmap check", "the level's source has changed since it was generated", len(levels))


def _ranges(look: Inspection, face: int) -> Iterator[tuple[int, tuple[Array, Array, Array], int]]:
    """Each level that is as it was generated from a base level that is as it was then."""
    generation = look.textures.generations.get(look.texture, {}).get(face)
    versions = look.textures.versions(look.texture, face, generation.base) if generation else ()
    if not generation or not versions or versions[:1] != generation.versions[:1]:
        return
    base = look.actual(face, generation.base)
    usable = look.expected(face, generation.base).origins >= FIRST_STABLE
    ranges = mipmap_ranges(base, usable, look.texture.shape.spatial_axes)
    for steps, (then, now, found) in enumerate(zip(generation.versions[1:], versions[1:], ranges), 1):
        if then == now:
            yield generation.base + steps, found, steps


def _report(
    look: Inspection,
    face: int,
    level: int,
    fault: str,
    wrong: Array,
    pictures: tuple[Array, Array],
    summary: DiffSummary,
) -> None:
    texture, image = look.texture, look.texture.images[face, level]
    first = np.unravel_index(wrong.argmax(), wrong.shape)
    facts: dict[str, Any] = {"texture": texture.name, "level": level, "format": enum_name(image.internal_format)}
    facts |= slice_facts(texture, face + int(first[0]), image.samples)
    facts |= {
        "texel": [int(index) for index in first[::-1]],
        "expected": plain_numbers(pictures[0][first]),
        "actual": plain_numbers(pictures[1][first]),
    }
    message = f"level {level} of {texture} holds {fault}, in {int(wrong.sum())} of {wrong.size} texels"
    difference = Difference("image", message, facts, look.written_at(face, level))
    summary.report((texture.created_at, texture.name, level), difference, pictures)
