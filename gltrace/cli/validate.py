"""Reports the findings in traces, exactly as the live run did. Needs no OpenGL."""

import argparse
import json

from gltrace.cli import report_error
from gltrace.cli.options import add_format, add_selection, chosen_selection
from gltrace.errors import GltraceError
from gltrace.report.text import import_note, printable, render_text, tally
from gltrace.rules.findings import Finding, FindingLog
from gltrace.rules.offline import validate_into
from gltrace.rules.words import plural
from gltrace.trace.reader import Trace

_CAVEATS = {"died": " (the program died)", "stopped": " (recording stopped before the program ended)"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("traces", nargs="+", metavar="TRACE")
    add_format(parser, "json")
    add_selection(parser)


def run(options: argparse.Namespace) -> int:
    findings: list[Finding] = []
    failures, selection = 0, chosen_selection(options)
    for path in options.traces:
        log, extent = FindingLog(path, selection=selection), ""
        try:
            with Trace(path) as trace:
                validate_into(log, trace)
            extent = f"{plural(trace.call_count, 'call')}{_CAVEATS.get(trace.end, '')}"
        except GltraceError as error:
            report_error(error)
            failures += 1
        found = log.findings(notes=options.notes)
        findings += found
        if options.format == "text":
            print(render_text(found), end="\n" * bool(found))
            if extent:
                print(f"{printable(path)}: {tally(found)} in {extent}")
                if note := import_note(log.header):
                    print(f"imported {printable(note)}")
    if options.format == "json" and (findings or failures < len(options.traces)):
        print(json.dumps({"findings": [finding.to_json() for finding in findings]}, indent=2))
    return 2 if failures else int(any(finding.reaches("warning") for finding in findings))
