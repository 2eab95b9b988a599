"""Turns an apitrace capture of GLX or EGL into a trace, with apitrace's call numbers.

It replays the capture once on the local driver, for what the file lacks: GL errors, limits, the samplers of each
program and read-back data. The status is 1 if the capture is cut off, and only its readable part was imported.
"""

import argparse
import os

from gltrace.cli.driver_process import in_driver_process
from gltrace.cli.progress import progress_count
from gltrace.outputs import unused_name, whole_trace
from gltrace.report.caveats import WITHOUT_DRIVER
from gltrace.spelling import plural, printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("capture", metavar="FILE.trace")
    parser.add_argument("-o", "--output", metavar="TRACE", help="default: FILE.gltrace here, numbered if that exists")
    parser.add_argument("--no-driver", action="store_true", help="do not replay it, and do without what that gives")


def run(options: argparse.Namespace) -> int:
    from replay.apitrace.importer import ImportSummary, import_capture
    from replay.apitrace.source import Capture

    capture = Capture(options.capture)
    output = options.output or unused_name(os.path.splitext(os.path.basename(options.capture))[0] + ".gltrace")

    def work() -> ImportSummary:
        summary = ImportSummary()
        with progress_count(lambda: summary.calls, "importing"):
            import_capture(capture, unfinished, summary, use_driver=not options.no_driver)
        return summary

    with whole_trace(output, [options.capture]) as unfinished:
        summary = in_driver_process(work, advice="; --no-driver imports without it")
    lines = [f"not executed, {plural(count, 'call')}: {reason}" for reason, count in summary.missing.items()]
    if summary.no_driver:
        lines.append(f"no driver was used ({summary.no_driver}); {WITHOUT_DRIVER}")
    elif summary.driver:
        lines.append(f"GL errors, limits, samplers and read-backs come from a replay on {summary.driver}")
    if summary.assumed_context:
        lines.append("note: the capture lacks the calls that made its context, so a compatibility context is assumed")
    if summary.other_errors:
        lines.append(
            f"note: glGetError gave the captured program another answer, {plural(summary.other_errors, 'time')}"
        )
    if summary.unfinished:
        lines.append(f"note: {summary.unfinished} never returned, and was not executed here")
    if summary.damage:
        fault = f"{options.capture} is cut off or damaged (apitrace: {summary.damage})"
        lines.append(f"warning: {fault}, and this is its readable part")
    lines.append(f"imported {plural(summary.calls, 'call')} and {plural(summary.frames, 'frame')} into {output}")
    print("\n".join(map(printable, lines)))
    return int(bool(summary.damage))
