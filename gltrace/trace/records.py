"""What a trace holds. A record's fields are stored in order, so new ones go last and have a default."""

import struct
from collections.abc import Callable
from typing import Any, Final, NamedTuple

from gltrace.spec.calls import Function


class Place(NamedTuple):
    file: str
    line: int
    """0 where `file` is a place in a native library."""
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


def place_json(place: Place | None) -> dict[str, Any] | None:
    return {"file": place.file, "line": place.line} if place else None


class Site(NamedTuple):
    place: Place
    """The innermost frame outside PyOpenGL and gltrace."""
    user_place: Place | None
    """The nearest frame outside installed packages."""


class ArrayFacts(NamedTuple):
    """The caller's pixel data as it was before PyOpenGL converted it."""

    container: str
    """The Python type's name, such as `ndarray`, `bytes` or `list`."""
    dtype: str
    shape: tuple[int, ...]
    nbytes: int
    contiguous: bool = True
    """False only where GL was given the scattered memory itself, without a copy."""
    cast_to: str = ""
    """The dtype that PyOpenGL converted the values to, if it did."""
    value_range: tuple[float, ...] = ()
    """Least and greatest value, where that conversion was to integers."""
    is_whole: bool = True
    """False if that conversion cut off the fractions of values up to 1."""


class Blob:
    """Data that is large, or shorter than GL wanted. In a trace that is being read, it loads on use."""

    __slots__ = ("_load", "key", "length", "wanted", "was_read")

    def __init__(self, load: Callable[[], bytes], length: int, wanted: int, key: int | None = None) -> None:
        self._load = load
        self.length = length
        self.wanted = wanted
        self.key = key
        """Where the bytes are stored in the file, if apart from the call. Equal keys mean equal bytes."""
        self.was_read = False

    def __bytes__(self) -> bytes:
        self.was_read = True
        return self._load()

    def __len__(self) -> int:
        return self.length


Data = bytes | Blob


def elements(data: object, code: str = "I") -> tuple[Any, ...]:
    """The numbers behind a pointer argument. Empty where they were not recorded."""
    if not isinstance(data, bytes | Blob):
        return ()
    return struct.unpack_from(f"{len(data) // struct.calcsize(code)}{code}", bytes(data))


class Address:
    """Stands for a pointer that was not followed. Its address is not stored."""

    def __repr__(self) -> str:
        return "<address>"


ADDRESS: Final = Address()


class Call:
    """One GL call.

    A pointer argument is None, an int (an offset into a bound buffer), Data, a tuple of these, or ADDRESS.
    For an output pointer, it holds what the call wrote.
    """

    __slots__ = ("args", "array", "error", "frame", "function", "index", "restored", "result", "returned", "site")

    def __init__(self, index: int, frame: int, function: Function, args: tuple[Any, ...], site: Site | None) -> None:
        self.index = index
        self.frame = frame
        self.function = function
        self.args = args
        self.site = site
        self.result: Any = None
        self.error = 0
        self.array: ArrayFacts | None = None
        self.restored = False
        """Written by gltrace to reproduce state that it read from the driver. It has the next call's index."""
        self.returned = True
        """False for a call in which the program died, whose result and error are not known."""

    @property
    def arguments(self) -> dict[str, Any]:
        return {parameter.name: value for parameter, value in zip(self.function.parameters, self.args)}

    def __repr__(self) -> str:
        return f"<call {self.index}: {self.function.name}>"


class Header(NamedTuple):
    writer: str
    program: str
    imported_from: str = ""
    """The tool that made the calls' record, if not gltrace. Driver facts then come from a replay at import."""
    has_driver: bool = True
    """False for an import without one, whose errors are predicted and whose contexts are assumed."""
    folder: str = ""
    """Where the program started, from its project's root. The paths of the project's files start there."""


class ContextFacts(NamedTuple):
    """Comes before the first switch to a context."""

    id: int
    share_group: int
    profile: str
    """`core`, `compatibility` or `es`."""
    version: tuple[int, ...]
    version_text: str
    vendor: str
    renderer: str
    extensions: tuple[str, ...]
    limits: dict[int, int]
    forward_compatible: bool = False


class Switch(NamedTuple):
    """What follows happened in this context, or in none if it is -1."""

    context: int
    thread: int


class ContextEnd(NamedTuple):
    context: int


class Drawable(NamedTuple):
    """The current context's default framebuffer. Its size is 0 by 0 where there is none."""

    width: int
    height: int
    colour_bits: tuple[int, ...] = (8, 8, 8, 8)
    depth_bits: int = 0
    stencil_bits: int = 0
    samples: int = 0
    double_buffered: bool = False
    srgb: bool = False


class FrameEnd(NamedTuple):
    cause: str
    """`swap`, `marker` (gltrace.frame()), `paint` (a toolkit's paint method returned) or `readback`."""


class Uniform(NamedTuple):
    name: str
    type: int
    locations: tuple[int, ...]
    """One for each array element."""
    units: tuple[int, ...] = ()
    """For samplers and images, each element's unit at the time of the query."""


class ProgramFacts(NamedTuple):
    """The driver's reflection of a program, after each attempt to link it."""

    name: int
    linked: bool
    uniforms: tuple[Uniform, ...]
    attributes: dict[str, int]
    uniform_blocks: dict[str, int]
    storage_blocks: dict[str, int]


class MappedWrite(NamedTuple):
    """The program changed these bytes of a mapped buffer. The offset counts from the mapping's start."""

    buffer: int
    offset: int
    data: Data


class MappedRead(NamedTuple):
    """What the program was shown when it mapped a buffer for reading."""

    buffer: int
    data: Data


class Gap(NamedTuple):
    """State that the calls depend on and that could not be recorded."""

    what: str


class Snapshot(NamedTuple):
    """An image that draws have written, as the driver gave it, under the default pixel store state."""

    texture: int
    face: int
    level: int
    format: int
    type: int
    data: Data


class LateResult(NamedTuple):
    """The result of a call that other records have followed since."""

    call: int
    result: Any
    error: int


Record = (
    Header
    | ContextFacts
    | Switch
    | ContextEnd
    | Drawable
    | FrameEnd
    | ProgramFacts
    | MappedWrite
    | MappedRead
    | Gap
    | Snapshot
)
Event = Call | Record | LateResult

Taker = Callable[[tuple[int, Site | None], tuple[Any, ...]], bool | None]
"""Takes a call's number and site, and its arguments. True if it leaves the call to be yielded."""
