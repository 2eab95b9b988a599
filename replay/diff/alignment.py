"""Pairs the items of two sequences that are mostly alike. The time is linear where they are."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item", bound=tuple[Any, ...])
Pair = tuple[int | None, int | None]
Keys = Sequence[Sequence[int]]
"""For each way of telling items apart, strictest first: every item's key."""

_RUNS = (4, 1)
"""Agreement is taken up again at a run of equal keys. A longer one is less likely to be chance."""
_PATIENCE = 64
_WINDOW = 1 << 15
"""How far it looks ahead, which bounds both its memory and the longest insertion that it follows."""


def align(
    a: Iterable[Item], b: Iterable[Item], keys: int, *, pairs_leftovers: bool
) -> Iterator[tuple[Item | None, Item | None]]:
    """An item starts with so many keys, strictest first. Pairs come in order, with None for what one side lacks."""
    sources, windows = (iter(a), iter(b)), (list[Item](), list[Item]())
    is_last = False
    while not is_last:
        for source, window in zip(sources, windows):
            window += itertools.islice(source, _WINDOW - len(window))
        (first, second), used = windows, [0, 0]
        is_last = max(len(first), len(second)) < _WINDOW
        keys_a, keys_b = ([[item[key] for item in window] for key in range(keys)] for window in windows)
        pairing = _align_to_end if is_last else _align
        for i, j in pairing(keys_a, keys_b, range(len(first)), range(len(second)), pairs_leftovers):
            yield None if i is None else first[i], None if j is None else second[j]
            used = [used[0] + (i is not None), used[1] + (j is not None)]
            if not is_last and max(used) == _WINDOW // 2:  # The rest is paired once more of what follows is in sight.
                break
        del first[: used[0]], second[: used[1]]


def _align_to_end(a: Keys, b: Keys, in_a: range, in_b: range, pairs_leftovers: bool) -> Iterable[Pair]:
    """A common end counts only if more agrees that way: runs of a loop end alike, however many turns each had."""
    forwards = _align(a, b, in_a, in_b, pairs_leftovers)
    if not (tail := _common(a[0], b[0], in_a[::-1], in_b[::-1])):
        return forwards
    backwards = [*_align(a, b, in_a[:-tail], in_b[:-tail], pairs_leftovers), *zip(in_a[-tail:], in_b[-tail:])]

    def agreement(pairs: list[Pair]) -> int:
        return sum(x[i] == y[j] for i, j in pairs if i is not None and j is not None for x, y in zip(a, b))

    return max(list(forwards), backwards, key=agreement)


def _align(a: Keys, b: Keys, in_a: range, in_b: range, pairs_leftovers: bool) -> Iterable[Pair]:
    if not a or not in_a or not in_b:
        paired = min(len(in_a), len(in_b)) * pairs_leftovers
        yield from zip(in_a[:paired], in_b[:paired])
        yield from ((index, None) for index in in_a[paired:])
        yield from ((None, index) for index in in_b[paired:])
        return
    first, second = a[0], b[0]
    rest_a, rest_b = in_a, in_b
    while rest_a or rest_b:
        equal = _common(first, second, rest_a, rest_b)
        yield from zip(rest_a[:equal], rest_b[:equal])
        rest_a, rest_b = rest_a[equal:], rest_b[equal:]
        skip_a, skip_b = _next_agreement(first, second, rest_a, rest_b)
        yield from _align(a[1:], b[1:], rest_a[:skip_a], rest_b[:skip_b], pairs_leftovers)
        rest_a, rest_b = rest_a[skip_a:], rest_b[skip_b:]


def _common(a: Sequence[int], b: Sequence[int], in_a: range, in_b: range) -> int:
    return next((n for n, (i, j) in enumerate(zip(in_a, in_b)) if a[i] != b[j]), min(len(in_a), len(in_b)))


def _next_agreement(a: Sequence[int], b: Sequence[int], in_a: range, in_b: range) -> tuple[int, int]:
    """How many items to pass over on each side."""
    seen: list[dict[tuple[int, ...], int]] = [{}, {}]
    best: tuple[int, int] | None = None
    for step in range(max(len(in_a), len(in_b))):
        if best and step > 2 * max(best) + _PATIENCE:
            break
        for length in _RUNS:
            for side, (keys, span) in enumerate(((a, in_a), (b, in_b))):
                if len(run := tuple(keys[index] for index in span[step : step + length])) < length:
                    continue
                seen[side].setdefault(run, step)
                if run in seen[1 - side]:
                    found = (seen[0][run], seen[1][run])
                    if length == _RUNS[0]:
                        return found
                    best = best or found
    return best or (len(in_a), len(in_b))
