"""Notices that textures pile up in one of two traces. A lead that does not grow is no difference."""

from typing import NamedTuple

from gltrace.model.context import Context
from gltrace.model.history import NEVER, At
from replay.diff.summary import Difference, DiffSummary

_FEWEST_INCREASES = 3


class _Parting(NamedTuple):
    draw: int
    at: At
    rank: int
    """How many differences came before it."""


class TextureCounts:
    def __init__(self) -> None:
        self._first_gap: int | None = None
        self._widest = self._increases = self._growth = 0
        self._parting: _Parting | None = None
        self._counts = (0, 0)
        self._related: list[tuple[str, At]] = []

    def note(self, draw: int, at: At, a: Context, b: Context, differences_so_far: int) -> None:
        """At each pair of draws."""
        self._counts = (len(a.textures), len(b.textures))
        gap = self._counts[0] - self._counts[1]
        self._first_gap = gap if self._first_gap is None else self._first_gap
        self._growth = abs(gap - self._first_gap)
        if self._growth > self._widest:
            self._widest, self._increases = self._growth, self._increases + 1
            self._parting = self._parting or _Parting(draw, at, differences_so_far)
            self._related = [_last_change(label, context) for label, context in zip("ab", (a, b))]

    def report(self, summary: DiffSummary) -> None:
        if not self._parting or min(self._increases, self._growth) < _FEWEST_INCREASES:
            return
        draw, at, rank = self._parting
        field, (a, b) = "the number of live textures", self._counts
        message = f"{field} parts at draw {draw}, and is {a} in a and {b} in b by the last draw"
        facts = {"draw": draw, "field": field, "a": a, "b": b}
        summary.report(field, Difference("textures", message, facts, at, tuple(self._related)), rank=rank)


def _last_change(label: str, context: Context) -> tuple[str, At]:
    newest = next(reversed(context.textures.values()), None)
    made = (f"{label} last made one here", newest.created_at if newest else NEVER)
    deleted = (f"{label} last deleted one here", context.share.last_deletion)
    return deleted if deleted[1] != NEVER and newest and deleted[1][0] > newest.created_at[0] else made
