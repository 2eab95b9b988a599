"""Lists the calls of a trace, with enums by name and the line that made each."""

import argparse
import fnmatch
import sys
from functools import cache

from gltrace.cli.options import add_format, number_range
from gltrace.report.calls import call_json, call_text
from gltrace.spelling import json_text
from gltrace.trace.reader import Trace
from gltrace.trace.records import Call


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE")
    add_format(parser, "jsonl")
    parser.add_argument("--frames", type=number_range, metavar="A-B", help="only these frames, from 0")
    parser.add_argument(
        "--function", action="append", metavar="PATTERN", help="only such functions, as in 'glTex*'; may be repeated"
    )
    parser.add_argument(
        "--restored", action="store_true", help="also the calls that restore state read from the driver"
    )


def run(options: argparse.Namespace) -> int:
    patterns = [pattern for group in options.function or ["*"] for pattern in group.split(",")]

    @cache
    def is_wanted(name: str) -> bool:
        return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)

    frame = None
    with Trace(options.trace) as trace:
        for call in trace.events(lambda function: is_wanted(function.name)):
            if (
                not isinstance(call, Call)
                or not is_wanted(call.function.name)
                or (call.restored and not options.restored)
            ):
                continue
            if options.frames and call.frame not in options.frames:
                if call.frame >= options.frames.stop:
                    break
                continue
            if options.format == "jsonl":
                sys.stdout.write(json_text(call_json(call)) + "\n")
                continue
            if call.frame != frame:
                frame = call.frame
                sys.stdout.write(f"frame {frame}\n")
            sys.stdout.write(call_text(call) + "\n")
    return 0
