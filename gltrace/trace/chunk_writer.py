"""Appends chunks to a trace file, and keeps its tail ahead of them."""

import mmap
from collections.abc import Callable, Iterator
from typing import BinaryIO

from gltrace.errors import GltraceError
from gltrace.trace.compression import Compressor
from gltrace.trace.container import (
    CHECKSUM,
    CHUNK,
    FIRST_CHUNK,
    FORMAT_VERSION,
    MAGIC,
    MAX_CHUNK_BYTES,
    NO_CLAIM,
    RECORDS,
    RUNNING,
    START,
    STATE,
    STOPPED,
    TAIL_BYTES,
    State,
    Stored,
    checksum,
    checksum_of_parts,
)
from gltrace.trace.file_space import PIECE, FileSpace, pieces

_ROOM_BEFORE_TAIL = 256 << 10
_CHUNKS_OF_ROOM, _MOST_ROOM = 16, 64 << 20
"""Room spares moves of the tail. A trace that dies keeps it, so it is also a quarter of the trace at most."""


class SizeLimitError(OSError):
    pass


def _to_its_end(step: Callable[..., None], *args: object) -> None:
    """For a step that may be repeated, and that Ctrl-C must not leave half done."""
    try:
        step(*args)
    except BaseException:
        step(*args)
        raise


class ChunkWriter:
    """Whenever the process dies, the header describes a whole trace: it is rewritten only after what it names."""

    def __init__(self, file: BinaryIO, most_bytes: int | None = None) -> None:
        self._file = file
        self._space = FileSpace(file)
        self._most_bytes = most_bytes
        self._compress = Compressor().compress
        self.state = State(RUNNING, FIRST_CHUNK, 0, 0)
        self.tail = mmap.mmap(-1, TAIL_BYTES)
        """Records go here. Its `write` raises ValueError when it is full, and when it has been replaced."""
        self.tail.write_byte(NO_CLAIM)
        self._move_tail(FIRST_CHUNK)

    def append(self, kind: int, data: bytes | memoryview) -> Stored:
        """Stores a chunk after all records so far."""
        self.seal()
        stored = self._write_chunk(kind, data)
        self.commit(end=stored.end)
        if (length := stored.end - stored.offset) >= PIECE:
            self._space.expect(stored.end, length, self.state.tail)
        return stored

    def seal(self) -> None:
        """Turns the tail's records into a chunk."""
        used = self.tail.tell()
        if used == 1:
            return
        end = self._write_chunk(RECORDS, self.tail[1:used]).end
        _to_its_end(self._empty_tail, used, end, self.state.tail)

    def _empty_tail(self, used: int, end: int, tail: int) -> None:
        """The chunk that ends at `end` has its records."""
        self.commit(end=end, tail=0)
        self.tail[1:used] = bytes(used - 1)
        self.tail.seek(1)
        self.commit(tail=tail)

    def commit(self, **changes: int) -> None:
        self.state = self.state._replace(**changes)
        head = START.pack(MAGIC, FORMAT_VERSION) + STATE.pack(*self.state)
        self._write_at(0, head + checksum(0, head))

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
        self._space.wait()
        self._file.truncate(self.state.end)
        self._file.close()

    def abandon(self) -> None:
        """Lets go of the file without writing to it."""
        self.tail.close()
        self._space.wait()
        self._file.close()

    def _write_chunk(self, kind: int, data: bytes | memoryview) -> Stored:
        if len(data) > MAX_CHUNK_BYTES[kind]:
            raise GltraceError(f"one call has {len(data)} bytes of data, and a trace holds {MAX_CHUNK_BYTES[kind]}")
        payload = self._compress(data)
        head = CHUNK.pack(kind, len(payload), len(data))
        start = self.state.end + CHUNK.size + CHECKSUM.size
        end = start + len(payload)
        room = min(_CHUNKS_OF_ROOM * len(payload), _MOST_ROOM, self.state.end // 4) * (len(data) >= PIECE)
        if self._most_bytes is not None:
            if end > self._most_bytes:
                raise SizeLimitError(
                    0, f"the trace has reached its size limit of {self._most_bytes:,} bytes (--max-size)"
                )
            room = min(room, self._most_bytes - end)
        if end + min(len(payload), room) > self.state.tail:
            self._move_tail(end + room)
        self._space.claim(self.state.end, end)
        if len(payload) < PIECE:
            head += checksum(self.state.end, head, payload)
            self._write_at(self.state.end, head + payload)
        else:
            head += checksum_of_parts(self.state.end, head, self._written(start, memoryview(payload)))
            self._write_at(self.state.end, head)
        return Stored(self.state.end, head)

    def _written(self, start: int, payload: memoryview) -> Iterator[memoryview]:
        """Gives each piece and then writes it, while it is still in the CPU's cache."""
        for first, past in pieces(start, start + len(payload)):
            yield (piece := payload[first - start : past - start])
            self._write_at(first, piece)

    def _move_tail(self, past: int) -> None:
        offset = max(past + _ROOM_BEFORE_TAIL, self.state.tail + TAIL_BYTES)
        offset += -offset % mmap.ALLOCATIONGRANULARITY
        used = self.tail.tell()
        # Writing every byte reserves the disk space now. A store into a hole on a full disk would be SIGBUS.
        self._write_at(offset, self.tail[:used].ljust(TAIL_BYTES, b"\0"))
        moved = mmap.mmap(self._file.fileno(), TAIL_BYTES, offset=offset)
        moved.seek(used)
        _to_its_end(self._change_tail, self.tail, moved, offset)

    def _change_tail(self, old: mmap.mmap, new: mmap.mmap, offset: int) -> None:
        self.tail = new
        self.commit(tail=offset)
        old.close()

    def _write_at(self, offset: int, data: bytes | memoryview) -> None:
        self._file.seek(offset)
        self._file.write(data)
        self._file.flush()
