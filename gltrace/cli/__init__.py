"""The `gltrace` command. Each subcommand is a module with `configure` and `run`, imported only when it is used."""

import argparse
import contextlib
import gc
import importlib
import importlib.machinery
import keyword
import os
import sys
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any, NoReturn

import gltrace
from gltrace.eager_imports import eager_imports
from gltrace.errors import GltraceError

COMMANDS = {
    "run": "run a Python program, record its OpenGL calls and report its texture bugs",
    "validate": "report the findings in traces, without OpenGL",
    "report": "write a page that shows a trace's findings, textures and draws",
    "info": "summarise a trace",
    "dump": "list the calls of a trace",
    "replay": "execute a trace again, on the GPU or in software",
    "diff": "compare the GPU with the software sampler, or two runs with each other",
    "trim": "keep some frames of a trace, and what they depend on",
    "export": "write a trace, or one finding of it, as a PyOpenGL program",
    "import": "turn an apitrace capture into a trace",
    "explain": "describe a rule",
    "demo": "do the whole job on a bundled example",
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # Without a width it imports shutil, and so three compression libraries, for every command.
        super().__init__(formatter_class=lambda prog: argparse.HelpFormatter(prog, width=100), **settings)

    def error(self, message: str) -> NoReturn:
        raise GltraceError(f"{message} (see `{self.prog} --help`)")


class _OwnReplay:
    """`replay` is a likely name for a user's own module. These commands need the one installed beside gltrace."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        beside = os.path.dirname(os.path.dirname(gltrace.__file__))
        return importlib.machinery.PathFinder.find_spec(name, [beside]) if name == "replay" else None


def main() -> int:
    if not sys.flags.safe_path:
        del sys.path[0]  # The folder of the `gltrace` script, where `run` will put the program's.
    try:
        with _without_collection(), eager_imports():
            options = _parse(sys.argv[1:])
        if options.command != "run":
            sys.meta_path.insert(0, _OwnReplay)
            return _run_own_command(options)
        start = options.module.prepare(options)
    except GltraceError as error:
        report_error(error)
        return 2
    start()  # Outside the `try`: whatever the program raises is its own affair.
    return 0


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """What gltrace imports lives to the end, so no collection need look at it, now or while the program runs."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def report_error(error: object) -> None:
    from gltrace.spelling import printable

    print(f"gltrace: error: {printable(str(error))}", file=sys.stderr)


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = _Parser(prog="gltrace", description="An OpenGL texture debugger for PyOpenGL programs.")
    parser.add_argument("--version", action="version", version=f"gltrace {gltrace.__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in COMMANDS.keys() & arguments[:1] or COMMANDS:
        command = commands.add_parser(name, help=COMMANDS[name], allow_abbrev=False)
        if arguments[:1] == [name]:
            module = importlib.import_module(f"gltrace.cli.{name}" + "_" * keyword.iskeyword(name))
            command.description = module.__doc__
            command.set_defaults(module=module)
            module.configure(command)
    return parser.parse_args(arguments)


def _run_own_command(options: argparse.Namespace) -> int:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        try:
            status: int = options.module.run(options)
            sys.stdout.flush()
        finally:
            _note_early_ends(options)
    except BrokenPipeError:  # As in `gltrace dump | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0 if options.command in ("dump", "explain") else 2  # A verdict that nobody read is not a pass.
    except OSError as error:
        raise GltraceError(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from None
    except MemoryError:
        raise GltraceError("there is not enough memory for what the trace holds") from None
    except KeyboardInterrupt:
        return 130
    return status


def _note_early_ends(options: argparse.Namespace) -> None:
    from gltrace.report.calls import call_label
    from gltrace.report.caveats import stopped_note
    from gltrace.spelling import printable
    from gltrace.trace.reader import Trace

    given = (*getattr(options, "traces", ()), *(getattr(options, name, None) for name in ("trace", "first", "second")))
    for path in filter(None, given):
        with contextlib.suppress(GltraceError), Trace(path) as trace:
            for _ in trace.events(wanted=lambda function: False) if trace.end == "died" else ():
                pass
            note = stopped_note(path) if trace.end == "stopped" else ""
            if trace.unfinished:
                note = f"{path}: the program died in {call_label(trace.unfinished)}, which never returned"
            if note:
                print(f"gltrace: note: {printable(note)}", file=sys.stderr)
