"""Has Python child processes traced too, without a change to `os.environ`."""

import functools
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

from gltrace.rules.selection import Selection
from gltrace.shim.console import hide_own_frames
from gltrace.shim.imports import ImportWatcher
from gltrace.shim.process import Settings, start_in_child
from gltrace.shim.session import Session

_VARIABLE = "GLTRACE_CHILD"
_SITE_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "child_site")


def trace_children(settings: Settings) -> None:
    encoded = ascii([tuple(each) if isinstance(each, Selection) else each for each in settings])

    def additions(environment: Mapping[Any, Any]) -> dict[str, str]:
        own = environment.get("PYTHONPATH")
        search_path = _SITE_FOLDER if own is None else f"{_SITE_FOLDER}{os.pathsep}{os.fsdecode(own)}"
        return {"PYTHONPATH": search_path, _VARIABLE: encoded}

    def export() -> None:
        for name, value in additions(os.environ).items():
            os.putenv(name, value)

    def exporting(original: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(original)
        def start(*args: Any, **keywords: Any) -> Any:
            export()
            if keywords.get("env") is not None:
                keywords["env"] = {**keywords["env"], **additions(keywords["env"])}
            try:
                return original(*args, **keywords)
            except BaseException as error:
                hide_own_frames(error)
                raise

        return start

    def hook_popen(subprocess: Any) -> None:
        subprocess.Popen.__init__ = exporting(subprocess.Popen.__init__)

    def hook_spawn(util: Any) -> None:
        util.spawnv_passfds = exporting(util.spawnv_passfds)

    export()
    ImportWatcher({"subprocess": hook_popen, "multiprocessing.util": hook_spawn}).start()


def start_inherited(encoded: str) -> None:
    if not Session.running:  # A child that is `gltrace run` itself has its own.
        from ast import literal_eval

        trace, notes, raises, selection, *rest = literal_eval(encoded)
        settings = Settings(trace, notes, raises, Selection(*selection), *rest)
        start_in_child(settings, sys.argv[0] if sys.argv else "")
        trace_children(settings)
