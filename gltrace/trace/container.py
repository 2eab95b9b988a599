"""The file around the records: a header, checksummed chunks, and while recording a memory-mapped tail."""

import contextlib
import mmap
import os
import struct
import time
import weakref
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import xxhash
import zstandard

from gltrace.errors import DamagedTraceError, GltraceError
from gltrace.trace import limits

MAGIC = b"\x89GLTRACE"
FORMAT_VERSION = 1
RUNNING, CLOSED, STOPPED = range(3)
RECORDS, BLOB = 1, 2
TAIL_BYTES = 256 << 10
MAX_CHUNK_BYTES = {RECORDS: limits.RECORDS_BYTES, BLOB: limits.BLOB_BYTES}
RETURNED_MASK, NO_CLAIM = 0x7F, 0xFF
"""The tail's first byte is the low bits of the number of calls that have returned, or else NO_CLAIM."""

_START = struct.Struct(">8sI")
_STATE = struct.Struct(">BQQQ")
_CHUNK = struct.Struct(">BII")
_CHECKSUM = struct.Struct(">Q")
_FIRST_CHUNK = _START.size + _STATE.size + _CHECKSUM.size
_ROOM_BEFORE_TAIL = 256 << 10
_LARGE_CHUNK = 1 << 20
_SAMPLE = 8 << 10
_CHUNKS_OF_ROOM, _MOST_ROOM = 16, 64 << 20
_QUICK, _THOROUGH = -5, 1
"""Zstandard levels. The first only finds repeats, and so gives up quickly on noisy pictures."""
_SHARE_OF_TIME = 0.02
"""How much of the run may go into thorough compression."""


class SizeLimitError(OSError):
    pass


class State(NamedTuple):
    status: int
    end: int
    """Where the last whole chunk ends."""
    tail: int
    """Where unsealed records start, or 0."""
    first_swap: int
    """Frame ends at read-backs do not count up to this call: their context turned out to swap."""


def _checksum(offset: int, head: bytes, payload: bytes | memoryview = b"") -> bytes:
    # Seeding with the offset exposes chunks that were moved or repeated.
    digest = xxhash.xxh3_64(head, seed=offset)
    digest.update(payload)
    return digest.digest()


def is_trace(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


class ChunkWriter:
    """Whenever the process dies, the header describes a whole trace: it is rewritten only after what it names."""

    def __init__(self, file: BinaryIO, most_bytes: int | None = None) -> None:
        self._file = file
        self._most_bytes = most_bytes
        self._quick, self._thorough = (zstandard.ZstdCompressor(level=level) for level in (_QUICK, _THOROUGH))
        self._thorough_again_at = 0.0
        self.state = State(RUNNING, _FIRST_CHUNK, 0, 0)
        self.tail = mmap.mmap(-1, TAIL_BYTES)
        """Records go here. Its `write` raises ValueError when it is full, and when it has been replaced."""
        self.tail.write_byte(NO_CLAIM)
        self._move_tail(_FIRST_CHUNK)

    def append(self, kind: int, data: bytes | memoryview) -> int:
        """Stores a chunk after all records so far, and returns its offset."""
        self.seal()
        offset = self.state.end
        end = self._write_chunk(kind, data)
        self.commit(end=end)
        return offset

    def seal(self) -> None:
        """Turns the tail's records into a chunk."""
        used = self.tail.tell()
        if used == 1:
            return
        end = self._write_chunk(RECORDS, self.tail[1:used])
        tail = self.state.tail
        try:
            self.commit(end=end, tail=0)
        finally:  # Ctrl-C here must not leave the records in both places.
            self.tail[1:used] = bytes(used - 1)
            self.tail.seek(1)
            self.commit(end=end, tail=tail)

    def commit(self, **changes: int) -> None:
        self.state = self.state._replace(**changes)
        head = _START.pack(MAGIC, FORMAT_VERSION) + _STATE.pack(*self.state)
        self._write_at(0, head + _checksum(0, head))

    def close(self, status: int) -> None:
        try:
            self.seal()
        except SizeLimitError:
            self._finish(STOPPED)
            raise
        except Exception:  # As a rule there is no room for a chunk, so the records stay in the tail.
            self.commit(status=STOPPED)
            self.abandon()
            raise
        self._finish(status)

    def _finish(self, status: int) -> None:
        self.commit(status=status, tail=0)
        self.tail.close()
        self._file.truncate(self.state.end)
        self._file.close()

    def abandon(self) -> None:
        """Lets go of the file without writing to it."""
        self.tail.close()
        self._file.close()

    def _write_chunk(self, kind: int, data: bytes | memoryview) -> int:
        if len(data) > MAX_CHUNK_BYTES[kind]:
            raise GltraceError(f"one call has {len(data)} bytes of data, and a trace holds {MAX_CHUNK_BYTES[kind]}")
        payload = self._compress(data)
        head = _CHUNK.pack(kind, len(payload), len(data))
        head += _checksum(self.state.end, head, payload)
        end = self.state.end + len(head) + len(payload)
        room = min(_CHUNKS_OF_ROOM * len(payload), _MOST_ROOM) * (len(data) >= _LARGE_CHUNK)
        if self._most_bytes is not None:
            if end > self._most_bytes:
                raise SizeLimitError(
                    0, f"the trace has reached its size limit of {self._most_bytes:,} bytes (--max-size)"
                )
            room = min(room, self._most_bytes - end)
        if end > self.state.tail:
            self._move_tail(end + room)
        self._write_at(self.state.end, head, payload)
        return end

    def _compress(self, data: bytes | memoryview) -> bytes | memoryview:
        """Gives the data itself where compression does not pay. For large data, a few samples tell."""
        start, compressor = time.monotonic(), self._quick
        if start >= self._thorough_again_at:
            compressor = self._thorough
        if len(data) >= _LARGE_CHUNK:
            samples = b"".join(data[at : at + _SAMPLE] for at in range(0, len(data), len(data) // 4))
            if len(compressor.compress(samples)) > 0.95 * len(samples):
                return data
        payload = compressor.compress(data)
        if compressor is self._thorough:
            self._thorough_again_at = start + (time.monotonic() - start) / _SHARE_OF_TIME
        return payload if len(payload) < len(data) else data

    def _move_tail(self, past: int) -> None:
        offset = max(past + _ROOM_BEFORE_TAIL, self.state.tail + TAIL_BYTES)
        offset += -offset % mmap.ALLOCATIONGRANULARITY
        used = self.tail.tell()
        # Writing every byte reserves the disk space now. A store into a hole on a full disk would be SIGBUS.
        self._write_at(offset, self.tail[:used].ljust(TAIL_BYTES, b"\0"))
        moved = mmap.mmap(self._file.fileno(), TAIL_BYTES, offset=offset)
        moved.seek(used)
        self.tail, old = moved, self.tail
        self.commit(tail=offset)
        old.close()

    def _write_at(self, offset: int, *parts: bytes | memoryview) -> None:
        self._file.seek(offset)
        for part in parts:
            self._file.write(part)
        self._file.flush()


class ChunkReader:
    def __init__(self, path: str) -> None:
        self._path = path
        self._decompressor = zstandard.ZstdDecompressor()
        self._latest_blob: dict[int, tuple[bytes, int]] = {}
        """As a rule the next call wants it."""
        try:
            if not os.path.isfile(path) and os.path.exists(path):
                raise GltraceError(f"{path} is not a file")
            self._file = open(path, "rb")  # noqa: SIM115  Blobs load after iteration has ended.
        except OSError as error:
            raise GltraceError(f"cannot read {path}: {error.strerror}") from None
        self.close = weakref.finalize(self, self._file.close)
        self.size = os.fstat(self._file.fileno()).st_size
        self.state = self._read_header()

    def record_chunks(self) -> Iterator[tuple[bytes, int]]:
        """Each chunk of records, with the offset where it ends. Blobs between them are checked, not unpacked."""
        offset = _FIRST_CHUNK
        while offset < self.state.end:
            kind, payload, length = self._read_chunk(offset)
            end = offset + _CHUNK.size + _CHECKSUM.size + len(payload)
            if kind == RECORDS:
                yield self._decompress(offset, payload, length), end
            else:
                self._latest_blob = {offset: (payload, length)}
            offset = end
        if not self.state.tail and self.state.status != RUNNING and self.size > offset:
            raise DamagedTraceError(f"{self.size - offset} stray bytes follow its end")

    def tail(self) -> bytes:
        """As much of it as the file has."""
        length = min(TAIL_BYTES, self.size - self.state.tail)
        return self._read_at(self.state.tail, max(length, 1)) if self.state.tail else b""

    def check_blob(self, offset: int, length: int) -> None:
        is_inside = _FIRST_CHUNK <= offset <= self.state.end - _CHUNK.size
        if not is_inside or _CHUNK.unpack(self._read_at(offset, _CHUNK.size))[::2] != (BLOB, length):
            raise DamagedTraceError(f"a call refers to data at byte {offset} that is not there")

    def blob(self, offset: int) -> bytes:
        return self._decompress(offset, *(self._latest_blob.get(offset) or self._read_chunk(offset)[1:]))

    def _read_header(self) -> State:
        head = self._file.read(_FIRST_CHUNK)
        if not head.startswith(MAGIC):
            is_apitrace = head.startswith((b"at", b"\x1f\x8b"))
            hint = "; `gltrace import` reads apitrace's" if is_apitrace else "" if head else ": it is empty"
            raise GltraceError(f"{self._path} is not a gltrace trace{hint}")
        if len(head) < _FIRST_CHUNK:
            raise DamagedTraceError(f"{self._path} is cut off inside its header")
        _, version = _START.unpack_from(head)
        if version > FORMAT_VERSION:
            raise GltraceError(
                f"{self._path} has trace format {version}, and this gltrace reads up to {FORMAT_VERSION}: upgrade it"
            )
        if head[-_CHECKSUM.size :] != _checksum(0, head[: -_CHECKSUM.size]):
            raise DamagedTraceError(f"{self._path} is damaged: its header fails its checksum")
        return State(*_STATE.unpack_from(head, _START.size))

    def _read_chunk(self, offset: int) -> tuple[int, bytes, int]:
        head = self._read_at(offset, _CHUNK.size + _CHECKSUM.size)
        kind, stored, length = _CHUNK.unpack_from(head)
        if offset + len(head) + stored > self.state.end:
            raise DamagedTraceError(f"the chunk at byte {offset} has an impossible length")
        if max(stored, length) > (most := MAX_CHUNK_BYTES.get(kind, limits.BLOB_BYTES)):
            raise DamagedTraceError(f"the chunk at byte {offset} claims more than the limit of {most >> 20} MiB")
        payload = self._read_at(offset + len(head), stored)
        if head[_CHUNK.size :] != _checksum(offset, head[: _CHUNK.size], payload):
            raise DamagedTraceError(f"the chunk at byte {offset} fails its checksum")
        return kind, payload, length

    def _decompress(self, offset: int, payload: bytes, length: int) -> bytes:
        if len(payload) == length:
            return payload
        with contextlib.suppress(zstandard.ZstdError):
            if zstandard.frame_content_size(payload) == length:
                return self._decompressor.decompress(payload)
        raise DamagedTraceError(f"the chunk at byte {offset} does not decompress to its stated length")

    def _read_at(self, offset: int, length: int) -> bytes:
        if not 0 <= offset <= self.size - length:
            raise DamagedTraceError(f"the file is cut off at byte {self.size}")
        self._file.seek(offset)
        return self._file.read(length)
