"""The calls that touched one texture, with repeats folded together."""

from dataclasses import dataclass

from gltrace.model.history import At
from gltrace.report.calls import call_words
from gltrace.trace.records import Blob, Call, Site
from replay.page import limits
from replay.page.wording import Table

_LONGEST_COMPARED_DATA = 64


@dataclass(slots=True)
class _Row:
    what: str
    text: str
    site: Site | None
    restored: bool
    failed: bool
    first: int
    last: int = 0
    count: int = 0


class History:
    def __init__(self) -> None:
        self._rows: dict[tuple[object, ...], _Row] = {}
        self.left_out = 0

    def note(self, call: Call, what: str) -> None:
        """Draws from one line share a row whatever their arguments, and so do other calls once there are many rows."""
        line = (what, call.function.name, call.site, call.error, call.restored)
        key = line if call.function.role == "draw" else (*line, *map(_comparable, call.args))
        if key not in self._rows and len(self._rows) >= limits.HISTORY_ROWS:
            key = line
        row = self._rows.get(key)
        if row is None:
            if len(self._rows) >= 2 * limits.HISTORY_ROWS:
                self.left_out += 1
                return
            text = f"{call.function.name}(…)" if key is line else call_words(call)
            row = self._rows[key] = _Row(what, text, call.site, call.restored, bool(call.error), call.index)
        row.last = call.index
        row.count += 1

    def is_restored(self, at: At) -> bool:
        """Whether state that was set there was in fact read from the driver, after code that gltrace cannot see."""
        return any(row.restored and row.site == at[1] and at[0] in (row.first, row.last) for row in self._rows.values())

    def to_json(self, sites: Table) -> list[tuple[object, ...]]:
        return [
            (row.first, row.last, row.count, row.what, row.text, sites[row.site], row.restored, row.failed)
            for row in self._rows.values()
        ]


def _comparable(argument: object) -> object:
    if type(argument) is int:
        return argument
    is_long = isinstance(argument, Blob) or (isinstance(argument, bytes) and len(argument) > _LONGEST_COMPARED_DATA)
    return len(argument) if is_long else repr(argument)  # type: ignore[arg-type]
