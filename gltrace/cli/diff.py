"""Compare the driver with the software back end, or two traces, or two folders of pictures.

With one trace, it compares each texture image on the GPU with the one rebuilt in software, then samples each texture
on both, in each state that a draw used. With two traces, it compares the textures of each draw, and the read-backs.
With two folders that `gltrace replay -o` wrote, it compares their pictures. The status is 1 if anything differs.
"""

import argparse
import sys
from pathlib import Path

from gltrace.cli.options import add_format
from gltrace.errors import GltraceError
from gltrace.report.text import json_text
from gltrace.trace.reader import Trace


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
    if any(folders):
        summary = diff_folders(first, second, output)
    elif second:
        with Trace(first) as trace_a, Trace(second) as trace_b:
            summary = diff_traces(trace_a, trace_b, output)
    else:
        with Trace(first) as trace:
            summary = diff_trace(trace, output)
    sys.stdout.write(f"{json_text(summary.to_json())}\n" if options.format == "json" else summary.text())
    return 0 if summary.clean else 1
