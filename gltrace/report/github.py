"""Findings as GitHub Actions workflow commands, which become annotations on a pull request."""

from gltrace.report.outcome import Outcome
from gltrace.rules.findings import Finding
from gltrace.spelling import printable

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGES = {ord("%"): "%25"}
_IN_PROPERTIES = _IN_MESSAGES | {ord(":"): "%3A", ord(","): "%2C"}


def annotations(outcomes: list[Outcome]) -> str:
    lines = [_annotation(outcome, finding) for outcome in outcomes for finding in outcome.findings]
    lines += [_command("error", {"title": "gltrace"}, [outcome.failure]) for outcome in outcomes if outcome.failure]
    lines += [_command("warning", {"title": "gltrace"}, [outcome.caveat]) for outcome in outcomes if outcome.caveat]
    return "".join(lines)


def _annotation(outcome: Outcome, finding: Finding) -> str:
    place = outcome.in_project(finding.location, finding.user_location)
    properties = {"file": place.file, "line": str(place.line)} if place else {}
    lines = [finding.message]
    for related in finding.related[:1]:
        cause = outcome.in_project(related.place, related.user_location) or f"call {related.call}"
        lines.append(f"cause: {cause}: {related.note}")
    lines += [f"fix: {finding.fix}", f"call {finding.call} of {outcome.path}"]
    return _command(_COMMANDS[finding.severity], properties | {"title": f"{finding.rule} {finding.name}"}, lines)


def _command(name: str, properties: dict[str, str], lines: list[str]) -> str:
    listed = ",".join(f"{key}={printable(value).translate(_IN_PROPERTIES)}" for key, value in properties.items())
    return f"::{name} {listed}::{'%0A'.join(printable(line).translate(_IN_MESSAGES) for line in lines)}\n"
