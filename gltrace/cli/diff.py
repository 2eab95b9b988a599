"""Compare the driver with the software back end, or two traces, or two folders of pictures.

With one trace, it compares each texture image on the GPU with the one rebuilt in software, then samples each texture
on both, in each state that a draw used. With two traces, it compares the textures of each draw, and the read-backs.
With two folders that `gltrace replay -o` wrote, it compares their pictures. The status is 1 if anything differs.
"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from gltrace.cli.driver_process import in_driver_process
from gltrace.cli.options import add_format
from gltrace.cli.progress import progress_bar
from gltrace.errors import GltraceError
from gltrace.spelling import json_text
from gltrace.trace.reader import Trace

if TYPE_CHECKING:
    from replay.diff.summary import DiffSummary


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", type=Path, help="a trace, or a folder of pictures")
    parser.add_argument("second", metavar="B", type=Path, nargs="?", help="another of the same kind")
    add_format(parser, "json")
    parser.add_argument(
        "-o", "--output", metavar="DIR", type=Path, help="save expected, actual and difference pictures"
    )


def run(options: argparse.Namespace) -> int:
    from replay.diff import diff_folders, diff_trace, diff_traces

    first, second, output = options.first, options.second, options.output
    folders = [path.is_dir() for path in (first, second) if path]
    if any(folders) and folders != [True, True]:
        raise GltraceError("diff takes one trace, two traces, or two folders that gltrace replay -o wrote")

    def show(summary: "DiffSummary", *traces: Trace) -> int:
        sys.stdout.write(f"{json_text(summary.to_json())}\n" if options.format == "json" else summary.text())
        for trace in traces:
            trace.raise_damage()
        return int(not summary.clean)

    def against_driver() -> int:
        with Trace(first, defer_damage=True) as trace:
            with progress_bar(trace, "comparing"):
                summary = diff_trace(trace, output)
            return show(summary, trace)

    if any(folders):
        return show(diff_folders(first, second, output))
    if not second:
        return in_driver_process(against_driver, trace=first)
    with Trace(first, defer_damage=True) as trace_a, Trace(second, defer_damage=True) as trace_b:
        return show(diff_traces(trace_a, trace_b, output), trace_a, trace_b)
