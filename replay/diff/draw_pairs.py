"""Compares the textures of each pair of draws in two traces."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.model.history import NEVER, At
from gltrace.model.shadow import Model, reads
from gltrace.model.textures import Texture
from gltrace.trace.reader import Trace
from gltrace.trace.records import Call
from replay.diff.alignment import align
from replay.diff.calls import line_key
from replay.diff.draws import BINDING, SAVED, UNSAVED, Draws, Field, Sampled, latest, likeness
from replay.diff.summary import Difference, DiffSummary, plain_numbers, slice_facts
from replay.diff.texture_counts import TextureCounts
from replay.soft import codec
from replay.soft.comparison import apart
from replay.soft.texels import Array

_MOST_REMEMBERED = 1 << 12


@dataclass
class _Side:
    draws: Draws
    at: At
    context: Context

    @cached_property
    def slots(self) -> dict[str, Sampled]:
        return self.draws.describe(self.context)


def compare_draws(first: Trace, second: Trace, summary: DiffSummary) -> Difference | None:
    """Gives the first draw that only one trace has, which some other difference usually explains."""
    counts, totals, first_lone = TextureCounts(), [0, 0], None
    seen: dict[str, tuple[int, int]] = {}
    alike: set[object] = set()
    compared = differed = 0
    sides = [_sides(Draws(trace)) for trace in (first, second)]
    for pair in _presences(first, second):
        a, b = (next(side) if is_there else None for is_there, side in zip(pair, sides))
        number, totals = totals[0], [total + is_there for total, is_there in zip(totals, pair)]
        if a and b:
            compared += 1
            if (key := (likeness(a.context), likeness(b.context))) not in alike:
                changes = sum(_compare_slot(number, slot, a, b, summary, seen) for slot in {**a.slots, **b.slots})
                differed += bool(changes)
                if len(alike) > _MOST_REMEMBERED:
                    alike.clear()
                alike.update(() if changes else [key])
            counts.note(number, a.at, a.context, b.context, len(summary.differences))
        elif lone := a or b:
            summary.count("draws", **{f"only_in_{'a' if a else 'b'}": 1})
            first_lone = first_lone or ("a" if a else "b", lone.at)
    summary.count("draws", compared=compared, differed=differed)
    counts.report(summary)
    if not first_lone:
        return None
    message = f"this is the first draw that only {first_lone[0]} has"
    return Difference("count", message, dict(zip("ab", totals)), first_lone[1])


def _sides(draws: Draws) -> Iterator[_Side]:
    return (_Side(draws, (call.index, call.site), context) for call, context in draws)


def _presences(first: Trace, second: Trace) -> Iterator[tuple[bool, bool]]:
    """For each pair of draws, which traces have it.

    Draws from the same lines pair in order. Otherwise what they sample helps to tell which were put in.
    """
    count = 0
    for count, (in_a, in_b) in enumerate(itertools.zip_longest(_lines(first), _lines(second)), 1):  # noqa: B007
        if in_a != in_b:
            pairs = align(_keys(first), _keys(second), 3, pairs_leftovers=True)
            return ((a is not None, b is not None) for a, b in pairs)
    return itertools.repeat((True, True), count)


def _keys(trace: Trace) -> Iterator[tuple[int, int, int]]:
    draws = Draws(trace)
    for call, context in draws:
        state = hash(tuple((slot, sampled.values) for slot, sampled in draws.describe(context).items()))
        yield hash((state, line_key(call))), line_key(call), state


def _lines(trace: Trace) -> Iterator[int]:
    model = Model()
    for event in trace.events(wanted=reads):
        if type(event) is not Call or not model.takes_quickly(event):
            for call, operation, context in model.operations(event):
                if not isinstance(operation, op.Draw):
                    model.apply(call, operation, context)
                elif not call.error:
                    yield line_key(call)


def _compare_slot(
    number: int, slot: str, a: _Side, b: _Side, summary: DiffSummary, seen: dict[str, tuple[int, int]]
) -> bool:
    """`seen` holds the stamps of the render targets that each slot last sampled."""
    in_a, in_b = a.slots.get(slot), b.slots.get(slot)
    if in_a and in_b:
        changes = list(_changes(in_a, in_b))
        if changes and changes[0][0] != BINDING and _is_other_texture(a, b, in_a, in_b):
            changes.insert(0, (BINDING, _as_bound(in_a), _as_bound(in_b)))
        elif (
            not changes
            and _is_unsaved(in_a, in_b)
            and seen.get(slot) != (now := (in_a.texture.stamp, in_b.texture.stamp))
        ):
            seen[slot] = now
            summary.skip("image", "draws wrote the texels, and a trace has no snapshot of them")
            if _is_other_target(a, b, in_a, in_b):
                changes = [(BINDING, _as_bound(in_a), _as_bound(in_b))]
    else:
        changes = [("whether it is sampled", _presence(a, in_a), _presence(b, in_b))]
    if not changes:
        return False
    name, field_a, field_b = changes[0]
    cause = (slot, name, field_a.at[1], field_b.at[1], a.at[1])
    if summary.has_reported(cause):
        return True
    facts: dict[str, Any] = {"draw": number, "field": name, "a": field_a.value, "b": field_b.value}
    facts["textures"] = {label: str(each.texture) for label, each in zip("ab", (in_a, in_b)) if each}
    pictures = _first_texel(a, b, slot, field_a.image, facts) if field_a.image and field_b.image else None
    if pictures and (image := field_a.image):
        slice_ = facts["texels"]["first"][2]
        field_a, field_b = (
            field._replace(at=side.draws.textures.written_at(side.slots[slot].texture, *image, slice_))
            for side, field in ((a, field_a), (b, field_b))
        )
    if changes[1:]:
        facts["others"] = [other for other, _, _ in changes[1:]]
    related = (_setting("a", field_a, in_a), _setting("b", field_b, in_b), ("b draws here", b.at))
    summary.report(
        cause, Difference("state", f"{name} differs for {slot} at draw {number}", facts, a.at, related), pictures
    )
    return True


def _changes(a: Sampled, b: Sampled) -> Iterator[tuple[str, Field, Field]]:
    for group_a, group_b in zip(a.groups, b.groups):
        for name in () if group_a == group_b else {**group_a, **group_b}:
            in_a, in_b = (group.get(name, Field("absent", NEVER)) for group in (group_a, group_b))
            if in_a.value != in_b.value and {in_a.drawn, in_b.drawn} != {SAVED, UNSAVED}:
                yield name, in_a, in_b


def _is_other_texture(a: _Side, b: _Side, in_a: Sampled, in_b: Sampled) -> bool:
    """Whether each side has, unsampled here, a texture with the images that the other side samples."""

    def images(side: _Side, texture: Any) -> list[tuple[str, str]]:
        return [(name, field.value) for name, field in side.draws.images(texture).items()]

    def has(side: _Side, other: _Side, sampled: Sampled) -> bool:
        wanted, keys = images(other, sampled.texture), sampled.texture.images.keys()
        alike = (each for each in side.context.textures.values() if each.target and each.images.keys() == keys)
        return any(images(side, each) == wanted for each in alike)

    return images(a, in_a.texture) != images(b, in_b.texture) and has(a, b, in_b) and has(b, a, in_a)


def _is_unsaved(*pair: Sampled) -> bool:
    return any(field.drawn == UNSAVED for each in pair for field in each.groups[1].values())


def _is_other_target(a: _Side, b: _Side, in_a: Sampled, in_b: Sampled) -> bool:
    """Whether two sides with as many render targets sample different ones, in order both of making and of drawing."""

    def ranks(side: _Side, sampled: Texture) -> tuple[int, int, int]:
        def order(texture: Texture) -> tuple[int, int]:
            written = max((image.contents.written_at[0] for image in texture.images.values()), default=-1)
            return texture.created_at[0] << 32 | texture.name, written

        targets = [order(each) for each in side.context.textures.values() if each.attached and each.images]
        made, drawn = order(sampled)
        return len(targets), sum(other < made for other, _ in targets), sum(other < drawn for _, other in targets)

    if not (in_a.texture.attached and in_b.texture.attached):
        return False
    return [x == y for x, y in zip(ranks(a, in_a.texture), ranks(b, in_b.texture))] == [True, False, False]


def _as_bound(sampled: Sampled) -> Field:
    return sampled.groups[0][BINDING]._replace(value=str(sampled.texture))


def _presence(side: _Side, sampled: Sampled | None) -> Field:
    if sampled:
        return sampled.groups[0][BINDING]._replace(value="yes")
    context = side.context
    switches = (at for unit in context.units.values() for at in unit.switched_at.values())
    return Field("no", context.program.linked_at if context.program else latest(NEVER, *switches))


def _setting(label: str, field: Field, sampled: Sampled | None) -> tuple[str, At]:
    if field.at != NEVER or not sampled:
        return f"{label} set it here", field.at
    if deleted := sampled.texture.predecessor:
        return f"{label} deleted the texture of that name here", deleted.deleted_at
    return f"{label} never set it, and made the texture here", sampled.texture.created_at


def _first_texel(
    a: _Side, b: _Side, slot: str, image: tuple[int, int], facts: dict[str, Any]
) -> tuple[Array, Array] | None:
    """Adds it to the facts, and gives the two images."""
    texture, pictures = a.slots[slot].texture, []
    for side in (a, b):
        own = side.slots[slot].texture
        texels, format_ = side.draws.textures.read(own, *image), own.images[image].format
        if not texels.has_values or not format_:
            return None
        values = codec.portable(texels.values, format_)
        pictures.append(np.where(texels.shown[..., None], values, values.dtype.type(0)))
    if pictures[0].shape != pictures[1].shape or not (wrong := apart(pictures[0], pictures[1], -1.0)).any():
        return None
    place = np.unravel_index(wrong.argmax(), wrong.shape)
    facts |= {"level": image[1], **slice_facts(texture, image[0] + int(place[0]), texture.images[image].samples)}
    facts["texels"] = {"differing": int(wrong.sum()), "of": wrong.size, "first": [int(i) for i in place[::-1]]}
    facts["values"] = {label: plain_numbers(picture[place]) for label, picture in zip("ab", pictures)}
    return pictures[0], pictures[1]
