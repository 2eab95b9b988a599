"""Findings as SARIF 2.1.0, which code-scanning services show beside the source."""

import re
from typing import Any
from urllib.parse import quote

import xxhash

from gltrace.report.outcome import Outcome
from gltrace.rules.base import RULES, Rule
from gltrace.rules.findings import Finding
from gltrace.spelling import json_text, printable
from gltrace.trace.records import Place
from gltrace.version import VERSION

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def sarif(outcomes: list[Outcome]) -> str:
    ids = sorted({finding.rule for outcome in outcomes for finding in outcome.findings})
    failures = [{"level": "error", "message": _message(each.failure)} for each in outcomes if each.failure]
    caveats = [{"level": "warning", "message": _message(each.caveat)} for each in outcomes if each.caveat]
    driver = {"name": "gltrace", "version": VERSION, "rules": [_rule(RULES[each]) for each in ids]}
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": failures + caveats}],
        "results": [_result(outcome, finding, ids) for outcome in outcomes for finding in outcome.findings],
    }
    return json_text({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _message(text: str) -> dict[str, str]:
    """Brackets would make a link, and braces a placeholder (SARIF §3.11.5 and §3.11.6)."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]]", r"\\\g<0>", printable(text)))}


def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "name": rule.name,
        "shortDescription": _message(rule.name.replace("-", " ")),
        "fullDescription": _message(rule.about),
        "help": _message(f"{rule.about} ({rule.spec})"),
        "defaultConfiguration": {"level": rule.severity},
    }


def _location(place: Place | None, trace: str) -> dict[str, Any]:
    """A call without a source line lies in its trace."""
    artifact = {"uri": quote(place.file if place else trace, errors="backslashreplace")}
    if not place:
        return {"physicalLocation": {"artifactLocation": artifact}}
    region = {"startLine": max(place.line, 1), "snippet": {"text": printable(place.text)}}
    return {"physicalLocation": {"artifactLocation": artifact | {"uriBaseId": "%SRCROOT%"}, "region": region}}


def _result(outcome: Outcome, finding: Finding, ids: list[str]) -> dict[str, Any]:
    place = outcome.in_project(finding.location, finding.user_location)
    causes = [outcome.in_project(each.place, each.user_location) for each in finding.related]
    # Line numbers are left out, so that a finding keeps its identity when lines are added above it.
    identity = [finding.rule, *((each.file, each.text) if each else finding.message for each in (place, *causes[:1]))]
    return {
        "ruleId": finding.rule,
        "ruleIndex": ids.index(finding.rule),
        "level": finding.severity,
        "message": _message(f"{finding.message}. Fix: {finding.fix}."),
        "locations": [_location(place, outcome.path)],
        "relatedLocations": [
            {
                "id": number,
                "message": _message(f"call {related.call}: {related.note}"),
                **_location(cause, outcome.path),
            }
            for number, (related, cause) in enumerate(zip(finding.related, causes))
        ],
        "occurrenceCount": max(finding.count, 1),
        "partialFingerprints": {"gltrace/v1": xxhash.xxh3_64_hexdigest(ascii(identity).encode())},
        "properties": {"trace": printable(outcome.path), "call": finding.call, "frame": finding.frame},
    }
