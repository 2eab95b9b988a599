"""Summarises a trace: its calls, frames, contexts and drivers, and how it ended."""

import argparse

from gltrace.cli.options import add_format
from gltrace.report.overview import Overview
from gltrace.spelling import json_text
from gltrace.trace.reader import Trace


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE")
    add_format(parser, "json")


def run(options: argparse.Namespace) -> int:
    with Trace(options.trace) as trace:
        overview = Overview(trace)
        try:
            overview.read()
        finally:
            print(json_text(overview.to_json(), indent=2) if options.format == "json" else overview.text().rstrip())
    return 0
