"""Values as the page shows them, and tables that hold each repeated one once."""

from collections.abc import Hashable
from typing import Any

from gltrace.spelling import printable
from gltrace.trace.records import Site

Json = dict[str, Any]


class Table(dict[Any, int]):
    """Gives each value a number. The script finds the value at that place in `list(table)`."""

    def __missing__(self, value: Hashable) -> int:
        self[value] = len(self)
        return self[value]


def bytes_text(count: float) -> str:
    for unit, size in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= 0.9995 * size:
            return f"{count / size:.3g} {unit}"
    return f"{count:.0f} B"


def site_lines(site: Site | None) -> list[tuple[str, str]]:
    """The place and the text of the call's line, then of the user's own line if that is another."""
    places = {place[:2]: place for place in site or () if place}
    return [(printable(str(place)), printable(place.text)) for place in places.values()]
