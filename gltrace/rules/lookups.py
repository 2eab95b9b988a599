"""Judges each sampler of a draw. The first fault found stands for the rest, since one mistake gives one finding."""

from collections.abc import Iterator

from gltrace.model.context import Context
from gltrace.model.history import NEVER
from gltrace.model.operations import Draw
from gltrace.model.sampling import Use, uses
from gltrace.rules import words
from gltrace.rules.base import Problem, checks
from gltrace.rules.completeness import incompleteness, unfilterable_in_es
from gltrace.rules.contents import content_problem
from gltrace.rules.empty_units import emptiness, never_set
from gltrace.rules.render_targets import feedback
from gltrace.rules.sampler_types import COMPARE_MISMATCH, shared_unit, type_mismatch


@checks(Draw)
def _check_lookups(draw: Draw, context: Context) -> Iterator[Problem]:
    if clash := shared_unit(context):
        yield clash
        return
    if problem := never_set(context):
        yield problem
    for use in uses(context):
        if use.texture.known and (problem := _lookup_problem(use, draw, context)):
            yield problem._replace(via=words.route(use))


def _lookup_problem(use: Use, draw: Draw, context: Context) -> Problem | None:
    texture = use.texture
    problem = incompleteness(use, context) if texture.images else emptiness(use, context)
    if problem and (texture.refused_at is not NEVER or (not texture.name and context.refused_bind)):
        return None  # The rejected call has its own finding.
    if not texture.images or use.slot.only_measured:
        return problem
    mismatch = type_mismatch(use, context)
    if not (found := mismatch or problem or unfilterable_in_es(use, context)):
        return (None if draw.compute else feedback(use, context)) or content_problem(use, context)
    if not use.slot.may_be_skipped:
        return found
    # The shader may skip this lookup, so the texture may just be left over on the unit.
    if texture.attached and not texture.rebound_as:
        return found.as_note()
    if mismatch and not (mismatch.rule is COMPARE_MISMATCH and use.slot.type.shadow):
        return mismatch._replace(unless=lambda: texture.sampled_soundly)
    return found
