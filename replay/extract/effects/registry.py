"""Ties patterns of function names to their effects. No function may match two patterns."""

from collections.abc import Callable
from typing import NamedTuple

from gltrace.model.registry import Registry
from gltrace.trace.records import Call
from replay.extract.graph import NEEDED
from replay.extract.state import Context

Apply = Callable[[Context, Call], None]


class Effect(NamedTuple):
    apply: Apply
    role: int


EFFECTS: Registry[Effect] = Registry()


def effect(pattern: str, role: int = NEEDED) -> Callable[[Apply], Apply]:
    return lambda apply: EFFECTS(pattern)(Effect(apply, role)).apply
