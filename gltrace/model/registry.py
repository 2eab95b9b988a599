"""Finds the handler for a GL function, whichever of its spellings was called."""

import re
from collections.abc import Callable
from typing import Generic, TypeVar

from gltrace.spec.calls import Function

Handler = TypeVar("Handler")

_WILDCARD = re.compile(r"[.\\]|-[zZ]").search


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
            # Compiling every pattern would be a good part of start-up, and most lack the start of some word.
            # An I may be a type's letter.
            starts = re.findall("[A-HJ-Z][a-z]", stem)
            likely = (pair for pair in self._patterns if _WILDCARD(pair[0]) or all(map(pair[0].__contains__, starts)))
            matching = (handler for pattern, handler in likely if re.fullmatch(pattern, stem))
            self._found[function.name] = next(matching, None)
        return self._found[function.name]
