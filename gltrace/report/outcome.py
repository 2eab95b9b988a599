"""What validating one trace gave, for the formats that report on many."""

import posixpath
from typing import NamedTuple

from gltrace.errors import GltraceError
from gltrace.report.caveats import stopped_note
from gltrace.rules.findings import Finding, FindingLog
from gltrace.rules.offline import validate_into
from gltrace.rules.selection import Selection
from gltrace.trace.reader import Trace
from gltrace.trace.records import Header, Place


class Outcome(NamedTuple):
    path: str
    header: Header
    findings: list[Finding]
    calls: int = 0
    end: str = ""
    failure: str = ""
    """Why the trace could not be read to its end. The findings are those of the part before."""

    @property
    def caveat(self) -> str:
        return stopped_note(self.path) if self.end == "stopped" else ""

    def in_project(self, place: Place | None, user_place: Place | None) -> Place | None:
        """The line to annotate: the user's own if there is one, with its path from the project's root."""
        if user_place and user_place.line:
            return user_place._replace(file=posixpath.normpath(posixpath.join(self.header.folder, user_place.file)))
        return place if place and place.line else None


def validate_file(path: str, selection: Selection, notes: bool) -> Outcome:
    log = FindingLog(path, selection=selection)
    try:
        with Trace(path) as trace:
            validate_into(log, trace)
    except GltraceError as error:
        return Outcome(path, log.header, log.findings(notes=notes), failure=str(error))
    return Outcome(path, log.header, log.findings(notes=notes), trace.call_count, trace.end)
