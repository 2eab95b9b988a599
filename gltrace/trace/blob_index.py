"""Finds the data that a trace has already. New video frames are told apart without being hashed."""

from collections.abc import Callable
from typing import TypeVar

import xxhash

from gltrace.trace.container import Stored

_REMEMBERED = 1 << 14
_WORTH_A_GLIMPSE = 1 << 20
_GLIMPSED_BYTES = 250

Value = TypeVar("Value")


class BlobIndex:
    def __init__(self) -> None:
        self._keys: dict[int, int] = {}
        """By digest."""
        self._firsts: dict[int, Stored | None] = {}
        """By a few of its bytes, the first large data that had them. Its checksum stands in for a digest."""

    def key(self, data: bytes | memoryview, store: Callable[[bytes | memoryview], Stored | None]) -> int:
        """The data's offset in the file, or its digest where `store` gives nothing. Equal data gets equal keys."""
        first = stored = None
        if len(data) >= _WORTH_A_GLIMPSE:
            glimpse = hash((len(data), bytes(data[:: len(data) // _GLIMPSED_BYTES | 1])))
            if glimpse not in self._firsts:
                stored = store(data)
                _remember(self._firsts, glimpse, stored if stored and stored.is_plain else None)
                if stored and stored.is_plain:
                    return stored.offset
            _remember(self._firsts, glimpse, first := self._firsts[glimpse])
        digest = xxhash.xxh3_128_intdigest(data)
        if not (key := self._keys.get(digest)):
            stored = stored or (first if first and first.holds(data) else store(data))
            key = stored.offset if stored else digest
        _remember(self._keys, digest, key)
        return key


def _remember(table: dict[int, Value], key: int, value: Value) -> None:
    table.pop(key, None)
    table[key] = value
    if len(table) > _REMEMBERED:
        del table[next(iter(table))]
