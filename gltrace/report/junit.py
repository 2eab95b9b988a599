"""Findings as JUnit XML: a suite for each trace, and a case for each finding."""

from xml.etree import ElementTree

from gltrace.report.outcome import Outcome
from gltrace.report.text import render_finding
from gltrace.rules.findings import Finding
from gltrace.spelling import printable

_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit(outcomes: list[Outcome]) -> str:
    root = ElementTree.Element("testsuites", name="gltrace")
    for outcome in outcomes:
        suite = ElementTree.SubElement(root, "testsuite", name=printable(outcome.path))
        for finding in outcome.findings:
            _add_finding(suite, outcome, finding)
        if outcome.failure:
            ElementTree.SubElement(_case(suite, "the trace can be read"), "error", message=printable(outcome.failure))
        elif not outcome.findings:
            _case(suite, "no findings")
        if outcome.caveat:
            ElementTree.SubElement(_case(suite, "the rest of the run"), "skipped", message=printable(outcome.caveat))
    for element in (root, *root):
        element.attrib.update({count: str(len(element.findall(f".//{tag}"))) for count, tag in _COUNTS.items()})
    ElementTree.indent(root)
    return ElementTree.tostring(root, "us-ascii", xml_declaration=True).decode() + "\n"  # type: ignore[no-any-return]


def _case(suite: ElementTree.Element, name: str) -> ElementTree.Element:
    return ElementTree.SubElement(suite, "testcase", classname=suite.attrib["name"], name=printable(name))


def _add_finding(suite: ElementTree.Element, outcome: Outcome, finding: Finding) -> None:
    place = outcome.in_project(finding.location, finding.user_location)
    case = _case(suite, f"{finding.rule} {finding.name} at {place or 'no line'}, call {finding.call}")
    if place:
        case.attrib.update(file=printable(place.file), line=str(place.line))
    if finding.reaches("warning"):
        details = ElementTree.SubElement(case, "failure", type=finding.severity, message=printable(finding.message))
    else:
        details = ElementTree.SubElement(case, "system-out")
    details.text = render_finding(finding)
