"""Reports the findings in traces, exactly as the live run did. Needs no OpenGL."""

import argparse
import os
import sys
from collections.abc import Iterator
from functools import partial

from gltrace.cli import report_error
from gltrace.cli.options import add_format
from gltrace.cli.rule_options import add_selection, chosen_selection
from gltrace.report.caveats import import_note
from gltrace.report.outcome import Outcome, validate_file
from gltrace.report.text import render_text, tally
from gltrace.spelling import json_text, plural, printable

_CAVEATS = {"died": " (the program died)", "stopped": " (recording stopped before the program ended)"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("traces", nargs="+", metavar="TRACE")
    add_format(parser, "json", "sarif", "junit", "github")
    add_selection(parser)


def run(options: argparse.Namespace) -> int:
    outcomes = []
    for outcome in _outcomes(options):
        outcomes.append(outcome)
        if outcome.failure:
            report_error(outcome.failure)
        if options.format == "text":
            print(_text(outcome), end="", flush=True)
    if options.format != "text":
        sys.stdout.write(_document(options.format, outcomes))
    if any(outcome.failure for outcome in outcomes):
        return 2
    return int(any(finding.reaches("warning") for outcome in outcomes for finding in outcome.findings))


def _outcomes(options: argparse.Namespace) -> Iterator[Outcome]:
    """In the order given."""
    validate = partial(validate_file, selection=chosen_selection(options), notes=options.notes)
    workers = min(len(options.traces), os.cpu_count() or 1)
    if workers == 1:
        yield from map(validate, options.traces)
        return
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(workers) as pool:
        yield from pool.map(validate, options.traces)


def _text(outcome: Outcome) -> str:
    lines = []
    if not outcome.failure:
        extent = plural(outcome.calls, "call") + _CAVEATS.get(outcome.end, "")
        lines.append(f"{outcome.path}: {tally(outcome.findings)} in {extent}")
    if note := import_note(outcome.header):
        lines.append(f"imported {note}")
    return (
        render_text(outcome.findings)
        + "\n" * bool(outcome.findings)
        + "".join(f"{printable(each)}\n" for each in lines)
    )


def _document(format_: str, outcomes: list[Outcome]) -> str:
    if format_ == "json":
        findings = [finding.to_json() for outcome in outcomes for finding in outcome.findings]
        was_read = findings or not all(outcome.failure for outcome in outcomes)
        return json_text({"findings": findings}, indent=2) + "\n" if was_read else ""
    from gltrace.report import github, junit, sarif

    return {"sarif": sarif.sarif, "junit": junit.junit, "github": github.annotations}[format_](outcomes)
