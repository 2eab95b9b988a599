"""OpenGL's constants: `GL.TEXTURE_2D` is the number, and `enum_name` goes back."""

from functools import lru_cache
from itertools import compress, repeat
from operator import eq
from typing import TYPE_CHECKING

from gltrace.spec.tables import read_table, table_row


def _values() -> dict[str, int]:
    words = read_table("enums.tsv").split()
    return dict(zip(words[2::2], map(int, words[3::2])))


VALUES = _values()
_NUMBERS = frozenset(VALUES.values())


class _Constants:
    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> int: ...


GL = _Constants()
GL.__dict__ = VALUES

# Below this, numbers are reused with unrelated meanings, so a name from another group would mislead.
_FIRST_UNAMBIGUOUS = 0x200


def enums(names: str) -> tuple[int, ...]:
    """The values of names separated by white space, for tables."""
    return tuple(VALUES[name] for name in names.split())


@lru_cache(maxsize=1024)
def _names_by_value(group: str) -> dict[int, str]:
    names = "".join(table_row("groups.tsv", group)).split()
    return dict(zip(map(VALUES.__getitem__, reversed(names)), reversed(names)))


@lru_cache(maxsize=1 << 13)
def _first_name(value: int) -> str | None:
    """Of those that are no bit. A program needs few, so searching beats building the reverse of VALUES."""
    names = compress(VALUES, map(eq, VALUES.values(), repeat(value)))
    return next((name for name in names if "BIT" not in name.split("_")), None)


def enum_name(value: int, group: str = "") -> str:
    """`GL_LINEAR` for 0x2601. `group` is the registry's, and settles numbers that have several names."""
    name = _names_by_value(group).get(value) if group else None
    if name is None and value >= _FIRST_UNAMBIGUOUS and value in _NUMBERS:
        name = _first_name(value)
    return f"GL_{name}" if name else f"0x{value:04X}" if value >= _FIRST_UNAMBIGUOUS else str(value)


def bit_names(value: int, group: str) -> str:
    names = _names_by_value(group) if group else {}
    bits = [value] if value in names or value <= 0 else [1 << n for n in range(value.bit_length()) if value >> n & 1]
    return " | ".join(f"GL_{names[bit]}" if bit in names else hex(bit) if bit > 0 else str(bit) for bit in bits)
