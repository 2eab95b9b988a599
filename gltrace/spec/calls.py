"""The call table: one row for each function of OpenGL, and for those of GLU and GLUT that draw or upload."""

import struct
from functools import cache, lru_cache
from typing import NamedTuple

from gltrace.spec.tables import table_row, table_rows

SCALAR_KINDS = frozenset({"value", "enum", "bits", "bool"})
FILLS_FRAMEBUFFER = (
    r"gl(Clear(Buffer[fiu].*)?|BlitFramebuffer.*|(Draw|Copy)Pixels|Bitmap|utBitmap(Character|String)|Accum)"
)
"""The names of the functions, draws apart, that write to the bound framebuffer."""
LIST_CALLS = frozenset({"glCallList", "glCallLists"})
UNSHARED_HANDLES = frozenset({"framebuffer", "vertex array", "query", "transform feedback", "program pipeline"})
"""Objects that belong to one context, not to its share group (OpenGL 4.6 chapter 5)."""

GLUT_FONTS = (
    *(f"glutBitmap{name}" for name in ("8By13", "9By15", "TimesRoman10", "TimesRoman24")),
    *(f"glutBitmapHelvetica{size}" for size in (10, 12, 18)),
    *("glutStrokeRoman", "glutStrokeMonoRoman"),
)
"""A font argument is the address of one of these symbols. A trace holds its position here, counted from 1."""


class Parameter(NamedTuple):
    name: str
    code: str
    """The `struct` code of the value, or of one element behind the pointer. Empty for a void result."""
    kind: str
    """One of SCALAR_KINDS, or a pointer:

    `in` and `out`: data that the call reads or writes. `text`, `texts`: one string, an array of them.
    `offsets`: an array of pointers to indices. `vertices`: an array that later draws read.
    `kept`: memory that later calls write. `opaque`: an address that is never followed.
    """
    group: str = ""
    """The registry's group of an enum or a bit field."""
    handle: str = ""
    """The kind of object that the value or the elements name. `typed`: an enum beside it says which."""
    length: str = ""
    """Elements behind the pointer: a product such as `count*16`, an `@rule` of driver/sizes.py, or unknown."""
    buffer: str = ""
    """The buffer target whose binding turns the pointer into an offset."""

    @property
    def is_pointer(self) -> bool:
        return self.kind not in SCALAR_KINDS

    @property
    def element_size(self) -> int:
        return struct.calcsize(self.code)


class Function(NamedTuple):
    name: str
    core_name: str
    """The name under which the function entered the core, such as glActiveTexture for glActiveTextureARB."""
    role: str
    """`draw`, `dispatch`, `upload` (of texels), `readback`, `query` (changes nothing), or empty."""
    result: Parameter
    parameters: tuple[Parameter, ...]

    @property
    def draws(self) -> bool:
        """Whether it may, which a display list does."""
        return self.role == "draw" or self.name in LIST_CALLS

    @property
    def library(self) -> str:
        return "GLUT" if self.name.startswith("glut") else "GLU" if self.name.startswith("glu") else "GL"


@lru_cache(maxsize=1 << 13)
def _row(name: str) -> list[str]:
    return table_row("calls.tsv", name) if name.isidentifier() else []


def function_names() -> list[str]:
    return [row[0] for row in table_rows("calls.tsv")]


def is_function(name: str) -> bool:
    return bool(_row(name))


def providers(name: str) -> list[str]:
    """The versions (`gl4.5`, `es3.0`) and the extensions (`ARB_sync`) that bring a function."""
    return _row(name)[2].split()


@cache
def function(name: str) -> Function:
    alias, role, _, *fields = _row(name)
    result, *parameters = (Parameter(*field.split(",")) for field in fields)
    return Function(name, alias or name, role, result, tuple(parameters))
