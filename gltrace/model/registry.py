"""Finds the handler for a GL function, whichever of its spellings was called."""

import re
from collections.abc import Callable
from typing import Generic, TypeVar

from gltrace.spec.calls import Function

Handler = TypeVar("Handler")


class Registry(Generic[Handler]):
    """Maps patterns over function names, less `gl` and the vendor's suffix, to handlers."""

    def __init__(self) -> None:
        self._patterns: list[tuple[str, Handler]] = []
        self._found: dict[str, Handler | None] = {}

    def __call__(self, pattern: str) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self._patterns.append((pattern, handler))
            return handler

        return register

    def find(self, function: Function) -> Handler | None:
        if function.name not in self._found:
            stem = re.sub(r"^gl|(ARB|EXT|OES|KHR)$", "", function.core_name)
            starts = re.findall("[A-HJ-Z][a-z]", stem)  # An I may be a type's letter.
            matching = (handler for pattern, handler in self._patterns if _matches(pattern, stem, starts))
            self._found[function.name] = next(matching, None)
        return self._found[function.name]


def _matches(pattern: str, stem: str, starts: list[str]) -> bool:
    """Compiling every pattern would be a good part of start-up, and most lack the start of some word."""
    if pattern.isalpha():
        return pattern == stem
    is_likely = "." in pattern or "\\" in pattern or "-" in pattern or all(map(pattern.__contains__, starts))
    return is_likely and bool(re.fullmatch(pattern, stem))
