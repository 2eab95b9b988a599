"""Runs a program as `python` would, records its OpenGL calls and prints findings to stderr as they happen.

Everything after SCRIPT or `-m MODULE` goes to the program. The exit status is the program's own.
"""

import argparse
import sys
from collections.abc import Callable

from gltrace.cli.options import byte_count
from gltrace.cli.rule_options import add_selection, chosen_selection
from gltrace.errors import GltraceError
from gltrace.rules.base import SEVERITIES
from gltrace.shim.children import trace_children
from gltrace.shim.process import ProcessCapture, Settings
from gltrace.shim.runner import Program, hide_runner_from_traceback
from gltrace.trace.limits import DEFAULT_FILE_BYTES


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "gltrace run [options] (SCRIPT | -m MODULE) [ARGS...]"
    output = parser.add_mutually_exclusive_group()
    output.add_argument("-o", "--output", metavar="TRACE", help="default: SCRIPT.gltrace, numbered if that exists")
    output.add_argument("--no-trace", action="store_true", help="validate only, and write no file")
    parser.add_argument(
        "--fail-on", choices=SEVERITIES, metavar="LEVEL", help="exit 1 on a finding of this level or above: %(choices)s"
    )
    parser.add_argument("--raise", dest="raises", action="store_true", help="raise an exception from a call at fault")
    parser.add_argument("--snapshots", action="store_true", help="also save the texels that draws write; slower")
    parser.add_argument(
        "--max-size", type=byte_count, default=DEFAULT_FILE_BYTES, metavar="SIZE", help="such as 500M; default: 4G"
    )
    add_selection(parser)
    parser.add_argument("-m", dest="is_module", action="store_true", help="the program is a module")
    parser.add_argument("program", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)


def prepare(options: argparse.Namespace) -> Callable[[], None]:
    """Does all that can fail for reasons of ours, and gives the function that runs the program."""
    words = options.program[1:] if options.program[:1] == ["--"] else options.program
    if not words:
        raise GltraceError("name a script, or a module after -m (see `gltrace run --help`)")
    program = Program(words[0], words[1:], is_module=options.is_module)
    trace = None if options.no_trace else options.output or f"{program.name}.gltrace"
    if options.snapshots and not trace:
        raise GltraceError("--snapshots go into the trace, and --no-trace writes none")
    notes = options.notes or options.fail_on == "note"
    settings = Settings(trace, notes, options.raises, chosen_selection(options), options.snapshots, options.max_size)
    capture = ProcessCapture(settings, words[0], replace=bool(options.output), fail_on=options.fail_on)
    program.prepare()
    capture.start()
    trace_children(capture.settings)

    def start() -> None:
        try:
            program.run()
        except SystemExit as request:
            if request.code not in (None, 0) or not options.fail_on:
                raise
        except BaseException:
            hide_runner_from_traceback()
            raise
        if options.fail_on:
            program.wind_up()
            sys.exit(int(capture.failed))

    return start
