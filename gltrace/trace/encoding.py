"""The numbers and layouts that writer and reader agree on."""

from typing import Final

from gltrace.spec.calls import Function, Parameter
from gltrace.trace import limits, records

SIGNATURE, SITE, CALL, RESULT, RESTORED, EARLIER, NUMBER = range(1, 8)
RECORD_KINDS: Final[dict[type[records.Record], int]] = {
    records.Header: 16,
    records.ContextFacts: 17,
    records.Switch: 18,
    records.ContextEnd: 19,
    records.Drawable: 20,
    records.FrameEnd: 21,
    records.ProgramFacts: 22,
    records.MappedWrite: 23,
    records.MappedRead: 24,
    records.Gap: 25,
    records.Snapshot: 26,
}
ADDRESS_EXTENSION, BLOB_EXTENSION = 0, 1
NO_SITE = 0
BIN_8, BIN_16 = 0xC4, 0xC5
PACKED_PREFIX = "HI"
"""A packed call starts with the ids of its signature and its site."""


def excess_of_numbers(parameter: Parameter, length: int) -> str:
    """Why a trace cannot hold so many bytes for it, if so."""
    if parameter.code == "B" or length <= limits.NUMBERS_BYTES:
        return ""
    return f"`{parameter.name}` is past the limit of {limits.NUMBERS_BYTES >> 20} MiB for an array of numbers"


def packed_layout(function: Function) -> tuple[str, bool] | None:
    """The `struct` codes of a packed call's arguments, and whether the last argument's data follows them.

    None for a function whose calls cannot be packed.
    """
    codes = ""
    for parameter in function.parameters:
        if not parameter.is_pointer and parameter.code != "P":
            codes += parameter.code
        elif parameter.buffer and parameter.kind in ("in", "vertices"):
            codes += "Q"
        elif parameter.kind == "in" and parameter is function.parameters[-1]:
            return codes, True
        else:
            return None
    return codes, False
