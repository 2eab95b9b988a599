"""Gets the file ready for large chunks. Most of a write's time goes on new pages, which can be made beforehand."""

import ctypes
import errno
import os
import sys
import weakref
from collections.abc import Iterator
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from functools import partial
from os import getpid  # The program's tests may mock `os.getpid`.
from typing import Any, BinaryIO

PIECE = 512 << 10
"""Aligned pieces fill whole folios of the page cache. In a virtual machine, larger ones often take much longer."""
_STREAM = 8
"""So many large chunks suggest that more will come."""
_CHUNKS_ALLOCATED_AHEAD = 4
_LIO_WRITE = _LIO_NOWAIT = _SIGEV_NONE = 1

_libc: Any = ctypes.CDLL(None) if sys.platform == "linux" else None
_allocate = getattr(_libc, "fallocate64", lambda *_: 0)
"""A hint that halves the time of a large write. Where `os.posix_fallocate` cannot, it writes to every block."""
_PROCESS = getpid()
"""In a forked child, requests may belong to a thread that is gone."""


class _Request(ctypes.Structure):
    """glibc's `struct aiocb64`. A Python thread would show in crash dumps, and could run the program's finalizers."""

    _fields_ = (
        *(("file", c_int), ("operation", c_int), ("priority", c_int), ("data", c_char_p), ("length", c_size_t)),
        *(("signal_value", c_void_p), ("signal", c_int), ("notify", c_int)),
        ("rest_of_sigevent", ctypes.c_byte * (56 - ctypes.sizeof(c_void_p))),
        *(("next", c_void_p), ("private", c_int * 3), ("result", ctypes.c_ssize_t)),
        *(("offset", c_int64), ("reserved", ctypes.c_byte * 32)),
    )


def pieces(start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        yield start, (start := min(start + PIECE - start % PIECE, end))


class FileSpace:
    """Only zeros are written in the background, and only where the trace has nothing, so a crash loses nothing."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._requests: list[_Request] = []
        self._zeros = b""
        self._allocated = self._zeroed = self._large_chunks = 0

    def claim(self, start: int, end: int) -> None:
        """Must come before anything is written there."""
        self.wait()
        self._requests = []
        if end - start >= PIECE:
            self._allocate(start, end)

    def expect(self, start: int, length: int, limit: int) -> None:
        """Another large chunk may come here, just past one that has been written. Up to `limit` the file is unused."""
        self._large_chunks += 1
        if self._large_chunks < _STREAM or getpid() != _PROCESS or not hasattr(_libc, "aio_init"):
            return
        self.wait()
        if not self._zeros:
            os.register_at_fork(before=partial(_end_thread, weakref.ref(self)))
            self._zeros = bytes(PIECE)
        end = min(start + length + -(start + length) % PIECE, limit)
        self._requests = [
            _Request(self._file.fileno(), _LIO_WRITE, 0, self._zeros, past - first, notify=_SIGEV_NONE, offset=first)
            for first, past in pieces(max(start, self._zeroed), end)
        ]
        self._zeroed = max(self._zeroed, end)
        if end > self._allocated:
            self._allocate(start, min(end + _CHUNKS_ALLOCATED_AHEAD * length, limit))
        addresses = (c_void_p * len(self._requests))(*map(ctypes.addressof, self._requests))
        _libc.lio_listio64(_LIO_NOWAIT, addresses, len(addresses), None)  # If it fails, the chunk's write is slower.

    def wait(self) -> None:
        """Must come before the file is cut or closed."""
        if self._requests and getpid() == _PROCESS:
            for request in reversed(self._requests):
                _await(request)

    __del__ = wait

    def _allocate(self, start: int, end: int) -> None:
        if (start := max(start, self._allocated)) < end:
            _allocate(self._file.fileno(), 0, c_int64(start), c_int64(end - start))
            self._allocated = end


def _await(request: _Request) -> None:
    while _libc.aio_error64(ctypes.byref(request)) == errno.EINPROGRESS:
        _libc.aio_suspend64(ctypes.byref(ctypes.pointer(request)), 1, None)


def _end_thread(user: weakref.ref[FileSpace]) -> None:
    """Before a fork. Python would warn of glibc's idle thread, and the child's own AIO would wait for it."""
    if getpid() != _PROCESS:
        return
    if space := user():
        space.wait()
    last = _Request(file=-1, notify=_SIGEV_NONE)
    try:
        _set_idle_seconds(-1)
        _libc.aio_write64(ctypes.byref(last))
    finally:
        _await(last)
        _set_idle_seconds(1)


def _set_idle_seconds(seconds: int) -> None:
    """The rest of this `struct aioinit` is glibc's defaults, as one second is."""
    _libc.aio_init((c_int * 8)(20, 64, 0, 0, 0, 0, seconds, 0))
