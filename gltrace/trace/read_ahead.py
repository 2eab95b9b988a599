"""Reads chunks before they are asked for, in a second thread and in the caller's while it would wait."""

import contextlib
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

Result = TypeVar("Result")


class ReadAhead(Generic[Result]):
    def __init__(self, read: Callable[[int], Result]) -> None:
        self._read = read
        self._jobs: SimpleQueue[tuple[int, SimpleQueue[Result | None]] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self.pending: dict[int, SimpleQueue[Result | None]] = {}
        """By offset."""

    def start(self, offset: int) -> None:
        if not self._thread.ident:
            self._thread.start()
        self.pending[offset] = SimpleQueue()
        self._jobs.put((offset, self.pending[offset]))

    def take(self, offset: int) -> Result | None:
        """None if it was not started, or failed. Reading it again then raises the error in its proper place."""
        if not (result := self.pending.pop(offset, None)):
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

    def _do(self, offset: int, result: SimpleQueue[Result | None]) -> None:
        try:
            result.put(self._read(offset))
        except Exception:
            result.put(None)
