"""Reads chunks before they are asked for, in a second thread and in the caller's while it would wait."""

import contextlib
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

Chunk = TypeVar("Chunk")


class ReadAhead(Generic[Chunk]):
    def __init__(self, read: Callable[[Chunk], Chunk]) -> None:
        """`read` gives a chunk its payload."""
        self._read = read
        self._jobs: SimpleQueue[tuple[Chunk, SimpleQueue[Chunk | None]] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self.pending: dict[Chunk, SimpleQueue[Chunk | None]] = {}

    def start(self, chunk: Chunk) -> None:
        if not self._thread.ident:
            self._thread.start()
        self.pending[chunk] = SimpleQueue()
        self._jobs.put((chunk, self.pending[chunk]))

    def take(self, chunk: Chunk) -> Chunk | None:
        """None if it was not started, or failed. Reading it again then raises the error in its proper place."""
        if not (result := self.pending.pop(chunk, None)):
            return None
        with contextlib.suppress(Empty):
            while result.empty() and (job := self._jobs.get_nowait()):
                self._do(*job)
        return result.get()

    def close(self) -> None:
        self._jobs.put(None)

    def _work(self) -> None:
        while job := self._jobs.get():
            self._do(*job)

    def _do(self, chunk: Chunk, result: SimpleQueue[Chunk | None]) -> None:
        try:
            result.put(self._read(chunk))
        except Exception:
            result.put(None)
