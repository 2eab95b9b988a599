"""Reads much state again and again, at little more than the cost of the driver's answers."""

import ctypes
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

from gltrace.driver.functions import Driver

T = TypeVar("T")

_MOST_RESULTS = 256


class _Noting(Driver):
    """Keeps each question that it is asked, ready to be put again."""

    def __init__(self, gl: Driver) -> None:
        super().__init__(gl.find_address)
        self._gl = gl
        self.questions: list[Callable[[], int | None]] = []
        self.answers: list[ctypes.Array[Any]] = []

    def has(self, feature: str) -> bool:
        return self._gl.has(feature)

    def __getattr__(self, name: str) -> Any:
        untyped = ctypes.CFUNCTYPE(getattr(self._gl, name).restype)(self.find_address(name) or 0)

        def ask(*args: Any) -> int | None:
            self.questions.append(partial(untyped, *args))
            self.answers += [each for each in args if isinstance(each, ctypes.Array)]
            return self.questions[-1]()

        return ask


class Survey(Generic[T]):
    def __init__(self, gl: Driver, read: Callable[[Driver], T]) -> None:
        """`read` must change nothing, and put the same questions whatever their answers. Its results are shared."""
        self._read = partial(read, gl)
        self._noted = _Noting(gl)
        self._results: dict[object, T] = {}
        read(self._noted)

    def __call__(self) -> T:
        key = (tuple(map(operator.call, self._noted.questions)), b"".join(self._noted.answers))
        if key not in self._results:
            if len(self._results) >= _MOST_RESULTS:
                self._results.clear()
            self._results[key] = self._read()
        return self._results[key]
