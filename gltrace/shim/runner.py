"""Runs a script or a module as `python` would."""

import atexit
import builtins
import importlib.machinery
import importlib.util
import io
import os
import pkgutil
import runpy
import sys
import types
from collections.abc import Callable
from typing import Any

from gltrace.errors import GltraceError


class Program:
    def __init__(self, target: str, arguments: list[str], *, is_module: bool) -> None:
        self._target = target
        self._arguments = arguments
        self._is_module = is_module
        self._is_package = not is_module and target != "-" and pkgutil.get_importer(target) is not None
        self._source = b""
        if not is_module and not self._is_package:
            try:
                with open(0 if target == "-" else target, "rb", closefd=target != "-") as file:
                    self._source = file.read()
            except OSError as error:
                raise GltraceError(f"cannot open {target}: {error.strerror}") from None

    @property
    def name(self) -> str:
        """For the default trace name."""
        if self._is_module or self._target == "-":
            return self._target.rpartition(".")[2].strip("-") or "stdin"
        return os.path.splitext(os.path.basename(os.path.abspath(self._target)))[0]

    def prepare(self) -> None:
        """Sets up `sys.argv` and `sys.path`. From here on, gltrace can import nothing safely."""
        sys.argv = ["-m" if self._is_module else self._target, *self._arguments]
        interpreter_options = sys.orig_argv[: _first_non_option(sys.orig_argv)]
        sys.orig_argv = [*interpreter_options, *["-m"] * self._is_module, self._target, *self._arguments]
        if self._is_module:
            folder = os.getcwd()
        elif self._is_package:
            folder = os.path.abspath(self._target)
        else:
            folder = "" if self._target == "-" else os.path.dirname(os.path.realpath(self._target))
        if self._is_package or not sys.flags.safe_path:
            sys.path.insert(0, folder)
            _forget_modules_shadowed_by(folder)
        top_level = self._target.partition(".")[0]
        if self._is_module and (not top_level or importlib.util.find_spec(top_level) is None):
            raise GltraceError(f"no module named {self._target}")

    def run(self) -> None:
        main = types.ModuleType("__main__")
        if sys.version_info < (3, 14):
            vars(main).update(__annotations__={})
        vars(main).update(__builtins__=builtins, __loader__=importlib.machinery.BuiltinImporter)
        self._own_main, sys.modules["__main__"] = sys.modules["__main__"], main
        if self._is_module or self._is_package:
            # The function that the interpreter itself calls, so tracebacks show the same runpy frames.
            run_as_main: Callable[..., Any] = runpy._run_module_as_main  # type: ignore[attr-defined]
            run_as_main(self._target if self._is_module else "__main__", alter_argv=self._is_module)
            return
        path = "<stdin>" if self._target == "-" else os.path.join(os.getcwd(), self._target)
        vars(main).update(__file__=path)
        if sys.version_info < (3, 15):
            vars(main).update(__cached__=None)
        if self._source.startswith(importlib.util.MAGIC_NUMBER):
            code = pkgutil.read_code(io.BytesIO(self._source))
            vars(main).update(__loader__=importlib.machinery.SourcelessFileLoader("__main__", path))
        else:
            for_warnings: dict[str, Any] = {"module": "__main__"} if sys.version_info >= (3, 15) else {}
            code = compile(self._source, path, "exec", dont_inherit=True, **for_warnings)
            if self._target != "-":
                vars(main).update(__loader__=importlib.machinery.SourceFileLoader("__main__", path))
        exec(code or "", vars(main))

    def wind_up(self) -> None:
        """Does early what the interpreter does before it exits, so that all of the program's calls have been made."""
        if threading := sys.modules.get("threading"):
            threading._shutdown()
        atexit._run_exitfuncs()


def hide_runner_from_traceback() -> None:
    """For an exception on its way out. The interpreter then reports it, and exits, in its usual way."""
    hook = sys.excepthook

    def report(kind: type[BaseException], error: BaseException, entry: types.TracebackType | None) -> None:
        while entry and entry.tb_frame.f_code is not Program.run.__code__:
            entry = entry.tb_next
        error.__traceback__ = sys.last_traceback = entry = entry.tb_next if entry else error.__traceback__
        sys.excepthook = hook
        hook(kind, error, entry)

    sys.excepthook = report


def _first_non_option(command: list[str]) -> int:
    index = 1
    while index < len(command) and command[index].startswith("-") and not command[index].startswith(("-m", "-c")):
        index += 2 if command[index] in ("-W", "-X") else 1
    return index


def _forget_modules_shadowed_by(folder: str) -> None:
    """The program's own `json.py` must win over the one that gltrace has imported, as it would without gltrace."""
    loaded_at_start = list(sys.modules)[: list(sys.modules).index("site") + 1] if "site" in sys.modules else []
    finder = pkgutil.get_importer(folder or os.getcwd())
    entries = (
        {entry.partition(".")[0] for entry in os.listdir(folder or ".")} if os.path.isdir(folder or ".") else set()
    )
    for name in entries.intersection(sys.modules).difference(loaded_at_start, ("__main__", "gltrace")):
        own = finder.find_spec(name) if finder else None
        loaded = getattr(sys.modules[name], "__spec__", None)
        if own and own.origin and loaded and loaded.has_location and loaded.origin != own.origin:
            for shadowed in [key for key in sys.modules if key.partition(".")[0] == name]:
                del sys.modules[shadowed]
