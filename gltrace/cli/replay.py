"""Executes a trace again: on the GPU, with no display needed, or in software, which rebuilds textures only."""

import argparse
from pathlib import Path

from gltrace.cli.driver_process import in_driver_process
from gltrace.cli.options import add_format, whole_number
from gltrace.cli.progress import progress_bar
from gltrace.spelling import json_text
from gltrace.trace.reader import Trace


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE")
    parser.add_argument("--backend", choices=("gpu", "soft"), default="gpu", help="default: gpu")
    parser.add_argument(
        "--verify", action="store_true", help="compare each read-back and GL error with the recorded one"
    )
    parser.add_argument("--until", type=whole_number, metavar="CALL", help="stop after this call")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="save frames/, readbacks/ and textures/ here")
    parser.add_argument("--window", action="store_true", help="show the frames in a window")
    add_format(parser, "json")


def run(options: argparse.Namespace) -> int:
    from replay import replay_trace

    settings = {name: getattr(options, name) for name in ("backend", "verify", "until", "output", "window")}

    def work() -> int:
        with Trace(options.trace, defer_damage=True) as trace:
            with progress_bar(trace, "replaying"):
                summary = replay_trace(trace, **settings)
            print(json_text(summary.to_json(), indent=2) if options.format == "json" else summary.text().rstrip())
        trace.raise_damage()
        return int(not summary.clean)

    return in_driver_process(work, trace=options.trace) if options.backend == "gpu" else work()
