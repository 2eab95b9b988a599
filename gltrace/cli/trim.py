"""Keeps some frames of a trace, and of the earlier calls only those that these frames depend on. Needs no OpenGL.

Calls keep their numbers and source lines. Frames are counted afresh, from 0.
"""

import argparse
import os

from gltrace.cli.options import number_range
from gltrace.cli.progress import progress_bar
from gltrace.outputs import unused_name, whole_trace
from gltrace.spelling import plural, printable
from gltrace.trace.reader import Trace


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE")
    parser.add_argument("--frames", type=number_range, required=True, metavar="A-B", help="such as 3, 2-5 or 10-")
    parser.add_argument(
        "-o", "--output", metavar="TRACE", help="default: NAME-trimmed.gltrace, numbered if that exists"
    )


def run(options: argparse.Namespace) -> int:
    from replay.extract.trim import Slice, write_trace

    output = options.output or unused_name(os.path.splitext(os.path.basename(options.trace))[0] + "-trimmed.gltrace")
    with Trace(options.trace) as trace, whole_trace(output, [options.trace]) as path, progress_bar(trace, "trimming"):
        kept = Slice(trace, options.frames)
        count = write_trace(kept, path, kept.end)
    lines = [*(f"note: {note}" for note in kept.notes), f"wrote {kept} to {output}, in {plural(count, 'call')}"]
    print("\n".join(map(printable, lines)))
    return 0
