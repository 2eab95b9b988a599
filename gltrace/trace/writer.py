"""Turns calls and records into the msgpack stream."""

import mmap
import os
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO, Protocol

import msgpack

from gltrace.errors import GltraceError
from gltrace.spec.calls import Function
from gltrace.trace import container, encoding, limits
from gltrace.trace.blob_index import BlobIndex
from gltrace.trace.chunk_writer import ChunkWriter
from gltrace.trace.records import ADDRESS, Blob, Call, Data, Header, Record, Site

BLOB_THRESHOLD = 16 << 10
"""Smaller data stays with its call, where compression finds its repeats."""
PACKED_ADDRESS = msgpack.ExtType(encoding.ADDRESS_EXTENSION, b"")


def _extension(value: object) -> msgpack.ExtType:
    if value is ADDRESS:
        return PACKED_ADDRESS
    if isinstance(value, Blob):
        stored = bytes(value) if value.key is None else value.key
        return msgpack.ExtType(encoding.BLOB_EXTENSION, msgpack.packb((stored, value.length, value.wanted)))
    raise TypeError(f"a trace cannot hold a {type(value).__name__}")


class Counter(Protocol):
    count: int


class TraceWriter:
    """Without a file it keeps nothing, and so serves validation alone."""

    def __init__(
        self,
        create: Callable[[], BinaryIO] | None,
        header: Header,
        on_stop: Callable[[str], None] | None = None,
        most_bytes: int | None = None,
    ) -> None:
        self._most_bytes = most_bytes
        self._create = create
        self._header = header
        self._on_stop = on_stop
        self._chunks: ChunkWriter | None = None
        self._scratch = mmap.mmap(-1, container.TAIL_BYTES)
        self._pack = msgpack.Packer(default=_extension, unicode_errors="backslashreplace").pack
        self._signatures: dict[str, int] = {}
        self._sites: dict[Site | None, int] = {None: encoding.NO_SITE}
        self._blobs = BlobIndex()
        self.failure: str | None = None
        """Why recording stopped early. What was written until then stays readable."""

    @property
    def tail(self) -> mmap.mmap:
        """Takes packed calls directly. Any other method may replace it."""
        return self._chunks.tail if self._chunks else self._scratch

    @property
    def functions(self) -> list[str]:
        return list(self._signatures)

    def open(self) -> None:
        """Creates the file now, where otherwise the first record would."""
        create, self._create = self._create, None
        if create:
            file = create()
            try:
                self._chunks = ChunkWriter(file, self._most_bytes)
            except OSError as error:
                os.unlink(file.name)
                raise GltraceError(f"cannot write {os.path.basename(file.name)}: {error.strerror}") from None
            self.record(self._header)

    def signature_id(self, function: Function) -> int:
        if function.name not in self._signatures:
            self._write((encoding.SIGNATURE, len(self._signatures), function))
            self._signatures[function.name] = len(self._signatures)
        return self._signatures[function.name]

    def site_id(self, site: Site | None) -> int:
        if site not in self._sites:
            if len(self._sites) >= limits.SITES:
                return encoding.NO_SITE
            self._write((encoding.SITE, len(self._sites), site))
            self._sites[site] = len(self._sites)
        return self._sites[site]

    def record(self, record: Record, *, before_last_call: bool = False) -> None:
        self._write((encoding.EARLIER,) * before_last_call + (encoding.RECORD_KINDS[type(record)], *record))

    def call(self, call: Call, calls: Counter | None = None) -> None:
        """Results name their call by number, so it is counted and written with no moment for Ctrl-C in between."""
        fields = (encoding.CALL, self.signature_id(call.function), self.site_id(call.site), call.args)
        self._write((*fields, call.array) if call.array else fields, calls)

    def mark_returned(self, count: int | None) -> None:
        """Says how many calls have returned, or with None that it is not known."""
        self.tail[0] = container.NO_CLAIM if count is None else count & container.RETURNED_MASK

    def renumber(self, index: int) -> None:
        """Gives the next call this number."""
        self._write((encoding.NUMBER, index))

    def restored_call(self, call: Call, *, before_last_call: bool) -> None:
        signature, site = self.signature_id(call.function), self.site_id(call.site)
        self._write((encoding.RESTORED, signature, site, call.args, call.result, before_last_call))

    def result(self, call: Call, outputs: dict[int, Any]) -> None:
        """A call that has no result record returned nothing and raised no error."""
        if call.error:
            self._write((encoding.RESULT, call.index, call.result, call.error, outputs, self.site_id(call.site)))
        elif call.result is not None or outputs:
            self._write((encoding.RESULT, call.index, call.result, 0, outputs))

    def encoded(self, record: bytes) -> None:
        """For one that did not fit into `tail`."""
        self._append(container.RECORDS, record)

    def data(self, view: bytes | memoryview, wanted: int = 0) -> Data:
        """Stores the bytes behind a pointer. The value holds on to `view`, so it must not outlive the call."""
        length = len(view)
        if length < BLOB_THRESHOLD and length >= wanted:
            return bytes(view)
        key = self._blobs.key(view, partial(self._append, container.BLOB)) if length >= BLOB_THRESHOLD else None
        return Blob(lambda: bytes(view), length, max(length, wanted), key)

    def discount_readback_frames(self, first_swap: int) -> None:
        if self._chunks:
            self._chunks.commit(first_swap=first_swap)

    def close(self, status: int = container.CLOSED) -> None:
        chunks, self._chunks, self._create = self._chunks, None, None
        try:
            if chunks:
                chunks.close(status)
        except Exception as error:
            self._fail(getattr(error, "strerror", None) or repr(error))

    def close_as_died(self, returned: int) -> None:
        """For a copy of a run that died, after the calls with numbers below this one had returned."""
        self.mark_returned(returned)
        self.abandon()

    def stop(self, reason: str) -> None:
        if self._chunks:
            self._fail(reason)
            self.close(container.STOPPED)

    def abandon(self) -> None:
        chunks, self._chunks, self._create = self._chunks, None, None
        if chunks:
            chunks.abandon()

    def _fail(self, reason: str) -> None:
        if not self.failure:
            self.failure = reason
            if self._on_stop:
                self._on_stop(reason)

    def _write(self, fields: tuple[Any, ...], counter: Counter | None = None) -> None:
        if self._create:
            self.open()
        packed = self._pack(fields) if self._chunks else b""
        if counter:
            counter.count += 1
        if not self._chunks:
            self._scratch.seek(0)
            return
        try:
            self._chunks.tail.write(packed)
        except ValueError:
            # Ctrl-C may strike at any point below, so the call counts only once its chunk does.
            chunks = self._chunks
            if counter:
                counter.count -= 1
            self._store(chunks.seal)
            end = chunks.state.end
            try:
                self._append(container.RECORDS, packed)
            finally:
                if counter and (chunks.state.end != end or not self._chunks):
                    counter.count += 1

    def _append(self, kind: int, data: bytes | memoryview) -> container.Stored | None:
        return self._store(self._chunks.append, kind, data) if self._chunks else None

    def _store(self, step: Callable[..., container.Stored | None], *args: object) -> container.Stored | None:
        try:
            return step(*args)
        except (OSError, GltraceError) as error:
            self.stop(getattr(error, "strerror", None) or str(error))
            return None
