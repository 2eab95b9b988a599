"""Writes restored calls for one context, and remembers what the trace already has."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary, WeakSet

import xxhash

from gltrace.driver.functions import Driver
from gltrace.driver.survey import Survey
from gltrace.model.context import Context
from gltrace.model.textures import Contents, Texture
from gltrace.shim.contexts import Tracked
from gltrace.shim.output import Output
from gltrace.spec.calls import UNSHARED_HANDLES

T = TypeVar("T")
Step = tuple[Any, ...]
"""A function's name, then its arguments."""

_LARGEST_ALWAYS_REREAD = 256 << 10


class MipmapNote(NamedTuple):
    generations: int
    digest: int | None
    """Of one level, as the program's last glGenerateMipmap left it."""
    is_native: bool = False
    """Native code has been seen to generate them."""


class Ledger:
    """For the objects of a share group, or for a context's own objects and state."""

    def __init__(self) -> None:
        self.known: set[tuple[str, int]] = set()
        """Names that the trace has seen created."""
        self.adopted: dict[tuple[str, int], dict[Any, Any]] = {}
        """For each object that was read from the driver, its pieces as they were written."""
        self.found_empty: WeakSet[Contents] = WeakSet()
        """Read back once, and the model was right."""
        self.mipmaps: WeakKeyDictionary[Texture, MipmapNote] = WeakKeyDictionary()


class Scribe:
    def __init__(self, output: Output, tracked: Tracked, context: Context, shared: Ledger) -> None:
        self.output = output
        self.tracked = tracked
        self.gl = tracked.gl
        self.context = context
        """The model's, and so what a replay will have at this point."""
        self.state: dict[Any, Any] = {}
        self.frame = 0
        self.written = 0
        self.others_drew = False
        """Native code has changed drawing state since the program's first draw of this frame, as QPainter does."""
        self._ledgers = (shared, Ledger())
        self._surveys: dict[object, Survey[Any]] = {}

    def survey(self, read: Callable[[Driver], T]) -> T:
        """For state that is read before every draw. See Survey for what `read` may do."""
        if read not in self._surveys:
            self._surveys[read] = Survey(self.gl, read)
        result: T = self._surveys[read]()
        return result

    def ledger(self, kind: str) -> Ledger:
        return self._ledgers[kind in UNSHARED_HANDLES]

    def is_known(self, kind: str, name: int) -> bool:
        return not name or (kind, name) in self.ledger(kind).known

    def pieces(self, kind: str, name: int) -> dict[Any, Any] | None:
        return self.ledger(kind).adopted.get((kind, name))

    def is_foreign(self, kind: str, name: int) -> bool:
        """The trace did not see it being made, whether or not it has been read from the driver since."""
        return not self.is_known(kind, name) or self.pieces(kind, name) is not None

    def enter(self, kind: str, name: int) -> dict[Any, Any]:
        """Starts an object's entry afresh."""
        ledger = self.ledger(kind)
        ledger.known.add((kind, name))
        pieces = ledger.adopted[kind, name] = {}
        return pieces

    def write(self, *steps: Step, result: Any = None) -> None:
        for name, *args in steps:
            self.written += 1
            self.output.restore(name, *args, result=result)

    def write_changed(self, pieces: dict[Any, Any], current: Iterable[tuple[Any, list[Step]]]) -> None:
        for key, steps in current:
            if pieces.get(key) != steps:
                pieces[key] = steps
                self.write(*steps)

    def is_due(self, pieces: dict[Any, Any], size: int) -> bool:
        """Whether to read an object's data now: small ones at every use, and large ones once a frame."""
        last, pieces["read in frame"] = pieces.get("read in frame"), self.frame
        return last is None or (
            self.tracked.shared_with_native_code and (size <= _LARGEST_ALWAYS_REREAD or last != self.frame)
        )


def is_new(pieces: dict[Any, Any], key: Any, data: bytes) -> bool:
    digest, old = xxhash.xxh3_128_intdigest(data), pieces.get(key)
    pieces[key] = digest
    return digest != old
