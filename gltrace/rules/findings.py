"""Findings: one for each rule and cause, with a count and the first place where it showed."""

from collections.abc import Callable
from typing import Any, NamedTuple

from gltrace.rules.base import NOTE, SEVERITIES, Problem
from gltrace.rules.selection import ALL_RULES, Selection, comment_ignores
from gltrace.spec.enums import enum_name
from gltrace.trace.records import Call, Header, Place, Site, place_json

_MOST_RELATED = 4
_MOST_EXCUSES = 256
_MOST_WORDINGS = 20


class Related(NamedTuple):
    file: str | None
    """None for an imported call without a backtrace."""
    line: int | None
    call: int
    note: str
    text: str
    user_location: Place | None

    @property
    def place(self) -> Place | None:
        return Place(self.file, self.line or 0, self.text) if self.file else None


class Finding:
    """The attributes are the keys of `gltrace validate --format json`, and the parts of its message."""

    def __init__(
        self, trace: str | None, problem: Problem, call: Call, related: list[Related], has_driver: bool
    ) -> None:
        self.trace = trace
        self.rule = problem.rule.id
        self.name = problem.rule.name
        self.severity = problem.severity
        self.function = call.function.name
        self.call = call.index
        self.frame = call.frame
        self.count = 0
        self.gl_error = enum_name(problem.gl_error, "ErrorCode") if problem.gl_error and problem.required else None
        self.driver_error = enum_name(call.error, "ErrorCode") if call.error and has_driver else None
        self.location = call.site.place if call.site else None
        self.user_location = call.site.user_place if call.site else None
        self.related = related
        self.headline = problem.headline or self._error_headline(has_driver)
        self.why = problem.why
        self.via = problem.via
        self.fix = problem.fix
        self.spec = problem.spec

    def __repr__(self) -> str:
        return f"<{self.severity} {self.rule} {self.name} at {self.location}: {self.message}>"

    @property
    def message(self) -> str:
        return f"{self.headline}: {self.why}" + (f" ({self.via})" if self.via else "")

    def reaches(self, severity: str) -> bool:
        return SEVERITIES.index(self.severity) <= SEVERITIES.index(severity)

    def to_json(self) -> dict[str, Any]:
        keys = ("trace", "rule", "name", "severity", "message", "fix", "spec", "function", "call", "frame", "count")
        return {
            **{key: getattr(self, key) for key in (*keys, "gl_error", "driver_error")},
            "location": place_json(self.location),
            "user_location": place_json(self.user_location),
            "related": [
                {
                    "file": r.file,
                    "line": r.line,
                    "call": r.call,
                    "note": r.note,
                    "user_location": place_json(r.user_location),
                }
                for r in self.related
            ],
        }

    def _error_headline(self, has_driver: bool) -> str:
        if self.driver_error:
            return f"{self.function} failed with {self.driver_error}"
        return f"{self.function} should fail with {self.gl_error}" + ", although this driver accepted it" * has_driver


def _is_ignored_at(site: Site | None, problem: Problem) -> bool:
    return any(place and comment_ignores(place.text, problem.rule) for place in site or ())


def _related(problem: Problem, *, by_number: bool) -> list[Related]:
    by_place: dict[Place | int, Related] = {}
    for (index, site), note in problem.clues:
        if site:
            place = site.place
            by_place.setdefault(place, Related(place.file, place.line, index, note, place.text, site.user_place))
        elif by_number and index >= 0:
            by_place.setdefault(index, Related(None, None, index, note, "", None))
    return list(by_place.values())[:_MOST_RELATED]


class FindingLog:
    def __init__(
        self, trace: str | None, on_finding: Callable[[Finding], None] | None = None, selection: Selection = ALL_RULES
    ) -> None:
        self.selection = selection
        self.trace = trace
        self.header = Header("", "")
        self._on_finding = on_finding
        self._findings: dict[object, Finding] = {}
        self._wordings: dict[object, set[str]] = {}
        self._excuses: dict[Finding, list[Callable[[], bool]]] = {}
        """For findings that wait on the end of the trace, the `unless` of each occurrence."""

    def wants(self, problem: Problem) -> bool:
        """False for a rule that is switched off, altogether or by a comment on the line of the cause."""
        if problem.unless and not self.header.has_driver:
            return False  # It rests on what no draw has used, and what shaders use is not known.
        cause = next((site for (_, site), _ in problem.clues if site), None)
        return self.selection.wants(problem.rule) and not _is_ignored_at(cause, problem)

    def enter(self, problem: Problem, call: Call) -> Finding | None:
        """The finding that this problem is an occurrence of, unless a comment silences it. The caller counts it."""
        if _is_ignored_at(call.site, problem):
            return None
        related = _related(problem, by_number=bool(self.header.imported_from))
        place = related[0].place if related else call.site and call.site.place
        key: tuple[object, ...] = (problem.rule.id, problem.severity, place[:2] if place else call.function.name)
        if self.header.imported_from and not place:
            # With no line to tell mistakes apart, their words have to.
            wordings = self._wordings.setdefault(key, set())
            if len(wordings) < _MOST_WORDINGS:
                wordings.add(problem.headline or problem.why)
            key += tuple(wordings & {problem.headline or problem.why})
        finding = self._findings.get(key)
        if finding is None or (finding in self._excuses and not problem.unless):
            self._excuses.pop(finding, None)  # type: ignore[arg-type]
            finding = self._findings[key] = Finding(
                self.trace, problem, call, related, self.header.has_driver and call.returned
            )
            if problem.unless:
                self._excuses[finding] = []
            elif self._on_finding:
                self._on_finding(finding)
        if problem.unless and finding in self._excuses and len(self._excuses[finding]) < _MOST_EXCUSES:
            self._excuses[finding].append(problem.unless)
        return finding

    def settle(self) -> None:
        """Decides the findings that waited on the end of the trace."""
        excuses, self._excuses = self._excuses, {}
        for finding, reasons in excuses.items():
            if all(excused() for excused in reasons):
                self._findings = {key: other for key, other in self._findings.items() if other is not finding}
            elif self._on_finding:
                self._on_finding(finding)

    def restart_frames(self) -> None:
        for finding in self._findings.values():
            finding.frame = 0

    def findings(self, *, notes: bool = False) -> list[Finding]:
        decided = (finding for finding in self._findings.values() if finding not in self._excuses)
        return sorted((f for f in decided if notes or f.severity != NOTE), key=lambda finding: finding.call)
