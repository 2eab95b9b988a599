"""The file around the records: a header, checksummed chunks, and while recording a memory-mapped tail."""

import struct
from collections.abc import Iterable
from typing import NamedTuple

import xxhash

from gltrace.trace import limits

MAGIC = b"\x89GLTRACE"
FORMAT_VERSION = 1
RUNNING, CLOSED, STOPPED = range(3)
RECORDS, BLOB = 1, 2
TAIL_BYTES = 256 << 10
MAX_CHUNK_BYTES = {RECORDS: limits.RECORDS_BYTES, BLOB: limits.BLOB_BYTES}
RETURNED_MASK, NO_CLAIM = 0x7F, 0xFF
"""The tail's first byte is the low bits of the number of calls that have returned, or else NO_CLAIM."""

START = struct.Struct(">8sI")
STATE = struct.Struct(">BQQQ")
CHUNK = struct.Struct(">BII")
CHECKSUM = struct.Struct(">Q")
FIRST_CHUNK = START.size + STATE.size + CHECKSUM.size


class State(NamedTuple):
    status: int
    end: int
    """Where the last whole chunk ends."""
    tail: int
    """Where unsealed records start, or 0."""
    first_swap: int
    """Frame ends at read-backs do not count up to this call: their context turned out to swap."""


class Stored(NamedTuple):
    """A chunk that has been written."""

    offset: int
    head: bytes

    @property
    def end(self) -> int:
        return self.offset + len(self.head) + int(CHUNK.unpack_from(self.head)[1])

    @property
    def is_plain(self) -> bool:
        _, stored, length = CHUNK.unpack_from(self.head)
        return bool(stored == length)

    def holds(self, data: bytes | memoryview) -> bool:
        """Never for one that is compressed."""
        return checksum(self.offset, self.head[: CHUNK.size], data) == self.head[CHUNK.size :]


def checksum(offset: int, head: bytes, payload: bytes | memoryview = b"") -> bytes:
    return checksum_of_parts(offset, head, (payload,))


def checksum_of_parts(offset: int, head: bytes, parts: Iterable[bytes | memoryview]) -> bytes:
    # Seeding with the offset exposes chunks that were moved or repeated.
    digest = xxhash.xxh3_64(head, seed=offset)
    for part in parts:
        digest.update(part)
    return digest.digest()


def is_trace(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC
