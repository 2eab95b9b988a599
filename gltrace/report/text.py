"""Findings for a terminal."""

from collections import Counter
from collections.abc import Iterable

from gltrace.rules.base import SEVERITIES
from gltrace.rules.findings import Finding, Related
from gltrace.spec import calls
from gltrace.spelling import plural, printable
from gltrace.trace.records import Place


def render_finding(finding: Finding, *, counted: bool = True) -> str:
    """Leave out the count while the program still runs."""
    place = finding.location
    lines = [f"{place or f'call {finding.call}'}: {finding.severity} {finding.rule} {finding.headline}"]
    lines += _source(place, finding.user_location)
    lines.append(f"   why: {finding.why} ({finding.spec})")
    if finding.via:
        lines.append(f"   via: {finding.via}")
    for position, related in enumerate(finding.related):
        lines.append(f"{'  also' if position else ' cause'}: {_where(related)}: {related.note}")
        if not position:
            lines += _source(related.place, related.user_location)
    lines.append(f"   fix: {finding.fix}")
    if counted:
        first = "first " * (finding.count > 1)
        lines.append(f"  seen: {occurrences(finding)}, {first}at call {finding.call} in frame {finding.frame}")
    return "".join(f"{printable(line)}\n" for line in lines)


def render_text(findings: Iterable[Finding]) -> str:
    return "\n".join(map(render_finding, findings))


def summary_line(finding: Finding) -> str:
    place, call = (
        (finding.related[0].place, finding.related[0].call) if finding.related else (finding.location, finding.call)
    )
    where = place or f"call {call}"
    return f"{where}: {finding.severity} {finding.rule} {finding.name} ({occurrences(finding)})"


def occurrences(finding: Finding) -> str:
    is_draw = calls.is_function(finding.function) and calls.function(finding.function).role == "draw"
    return plural(finding.count, "draw" if is_draw else "call")


def tally(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(plural(counts[severity], severity) for severity in SEVERITIES if counts[severity]) or "no findings"


def _where(related: Related) -> str:
    call = f"call {related.call}"
    return str(related.place) if related.line else f"{related.file}, {call}" if related.file else call


def _source(place: Place | None, user_place: Place | None) -> list[str]:
    lines = [f"{place.line:>6} | {place.text}"] if place and place.text else []
    if place and user_place and user_place[:2] != place[:2]:
        lines.append(f"  from: {user_place}" + f": {user_place.text}" * bool(user_place.text))
    return lines
