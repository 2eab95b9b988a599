"""Reads and checks the chunks of a trace file."""

import contextlib
import os
import queue
import weakref
from collections import deque
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import zstandard

from gltrace.errors import DamagedTraceError, GltraceError
from gltrace.trace import limits
from gltrace.trace.container import (
    BLOB,
    CHECKSUM,
    CHUNK,
    FIRST_CHUNK,
    FORMAT_VERSION,
    MAGIC,
    MAX_CHUNK_BYTES,
    RECORDS,
    RUNNING,
    START,
    STATE,
    TAIL_BYTES,
    State,
    checksum,
)
from gltrace.trace.read_ahead import ReadAhead

_HEAD = CHUNK.size + CHECKSUM.size
_READ_AHEAD = range(1 << 20, 64 << 20)
"""The lengths of chunks that repay another thread, and of which a few fit in memory."""
_CHUNKS_AHEAD = 4


class _Chunk(NamedTuple):
    offset: int
    end: int
    kind: int
    length: int
    head: bytes
    payload: bytes = b""

    def unpacked(self) -> bytes:
        if len(self.payload) == self.length:
            return self.payload
        with contextlib.suppress(zstandard.ZstdError):
            if zstandard.frame_content_size(self.payload) == self.length:
                return zstandard.decompress(self.payload)
        raise DamagedTraceError(f"the chunk at byte {self.offset} does not decompress to its stated length")


class ChunkReader:
    def __init__(self, path: str) -> None:
        self._path = path
        self._idle_files: queue.SimpleQueue[BinaryIO] = queue.SimpleQueue()
        """One for each thread, since a file has one position."""
        self._blobs_are_used = False
        self._latest_blob: _Chunk | None = None
        """As a rule the next call wants it."""
        files = contextlib.ExitStack()
        self.close = weakref.finalize(self, files.close)
        try:
            if not os.path.isfile(path) and os.path.exists(path):
                raise GltraceError(f"{path} is not a file")
            for _ in range(2):
                self._idle_files.put(file := files.enter_context(open(path, "rb")))  # noqa: SIM115
        except OSError as error:
            raise GltraceError(f"cannot read {path}: {error.strerror}") from None
        self.size = os.fstat(file.fileno()).st_size
        self.state = self._parse_header(file.read(FIRST_CHUNK))

    def record_chunks(self) -> Iterator[tuple[bytes, int]]:
        """Each chunk of records, with the offset where it ends. Blobs between them are checked."""
        end = FIRST_CHUNK
        for chunk in self._chunks():
            end = chunk.end
            if chunk.kind == RECORDS:
                yield chunk.unpacked(), end
            elif chunk.kind == BLOB:
                self._latest_blob = chunk
        if not self.state.tail and self.state.status != RUNNING and self.size > end:
            raise DamagedTraceError(f"{self.size - end} stray bytes follow its end")

    def tail(self) -> bytes:
        """As much of it as the file has."""
        length = min(TAIL_BYTES, self.size - self.state.tail)
        return self._read_at(self.state.tail, max(length, 1)) if self.state.tail else b""

    def check_blob(self, offset: int, length: int) -> None:
        if (latest := self._latest_blob) and (offset, length) == (latest.offset, latest.length):
            return
        is_inside = FIRST_CHUNK <= offset <= self.state.end - CHUNK.size
        if not is_inside or CHUNK.unpack(self._read_at(offset, CHUNK.size))[::2] != (BLOB, length):
            raise DamagedTraceError(f"a call refers to data at byte {offset} that is not there")

    def blob(self, offset: int) -> bytes:
        latest = self._latest_blob
        self._blobs_are_used = True
        is_at_hand = latest and latest.offset == offset and latest.payload
        return (latest if latest and is_at_hand else self._with_payload(self._read_head(offset))).unpacked()

    def _chunks(self) -> Iterator[_Chunk]:
        offset = FIRST_CHUNK
        scouted: deque[_Chunk] = deque()
        with contextlib.closing(ReadAhead(self._prepare_chunk)) as ahead:
            while offset < self.state.end:
                chunk = scouted.popleft() if scouted else self._read_head(offset)
                offset = chunk.end
                if chunk.length in _READ_AHEAD:
                    with contextlib.suppress(DamagedTraceError):  # It is raised again in its turn.
                        self._scout(scouted[-1].end if scouted else offset, scouted, ahead)
                yield ahead.take(chunk) or self._with_payload(chunk)

    def _scout(self, offset: int, scouted: deque[_Chunk], ahead: ReadAhead[_Chunk]) -> None:
        while offset < self.state.end and len(ahead.pending) <= _CHUNKS_AHEAD and len(scouted) < 4 * _CHUNKS_AHEAD:
            scouted.append(chunk := self._read_head(offset))
            if chunk.length in _READ_AHEAD and chunk.end - offset - _HEAD <= chunk.length:
                ahead.start(chunk)
            offset = chunk.end

    def _prepare_chunk(self, chunk: _Chunk) -> _Chunk:
        chunk = self._with_payload(chunk)
        if chunk.kind == BLOB and not self._blobs_are_used:
            return chunk._replace(payload=b"")  # Memory that is freed at once is used again, and fresh pages are slow.
        with contextlib.suppress(DamagedTraceError):  # That is for whoever uses the chunk to find.
            return chunk._replace(payload=chunk.unpacked())
        return chunk

    def _parse_header(self, head: bytes) -> State:
        if not head.startswith(MAGIC):
            is_apitrace = head.startswith((b"at", b"\x1f\x8b"))
            hint = "; `gltrace import` reads apitrace's" if is_apitrace else "" if head else ": it is empty"
            raise GltraceError(f"{self._path} is not a gltrace trace{hint}")
        if len(head) < FIRST_CHUNK:
            raise DamagedTraceError(f"{self._path} is cut off inside its header")
        _, version = START.unpack_from(head)
        if version > FORMAT_VERSION:
            raise GltraceError(
                f"{self._path} has trace format {version}, and this gltrace reads up to {FORMAT_VERSION}: upgrade it"
            )
        if head[-CHECKSUM.size :] != checksum(0, head[: -CHECKSUM.size]):
            raise DamagedTraceError(f"{self._path} is damaged: its header fails its checksum")
        return State(*STATE.unpack_from(head, START.size))

    def _read_head(self, offset: int) -> _Chunk:
        head = self._read_at(offset, _HEAD)
        kind, stored, length = CHUNK.unpack_from(head)
        if offset + len(head) + stored > self.state.end:
            raise DamagedTraceError(f"the chunk at byte {offset} has an impossible length")
        if max(stored, length) > (most := MAX_CHUNK_BYTES.get(kind, limits.BLOB_BYTES)):
            raise DamagedTraceError(f"the chunk at byte {offset} claims more than the limit of {most >> 20} MiB")
        return _Chunk(offset, offset + _HEAD + stored, kind, length, head)

    def _with_payload(self, chunk: _Chunk) -> _Chunk:
        offset, end, kind, length, head, _ = chunk
        payload = self._read_at(offset + _HEAD, end - offset - _HEAD)
        if head[CHUNK.size :] != checksum(offset, head[: CHUNK.size], payload):
            raise DamagedTraceError(f"the chunk at byte {offset} fails its checksum")
        return _Chunk(offset, end, kind, length, head, payload)

    def _read_at(self, offset: int, length: int) -> bytes:
        if not 0 <= offset <= self.size - length:
            raise DamagedTraceError(f"the file is cut off at byte {self.size}")
        file = self._idle_files.get()
        try:
            file.seek(offset)
            return file.read(length)
        finally:
            self._idle_files.put(file)
