"""Has Python child processes traced too, without a change to `os.environ`."""

import functools
import json
import os
import sys
from collections.abc import Mapping
from typing import Any

from gltrace.rules.selection import Selection
from gltrace.shim.console import hide_own_frames
from gltrace.shim.imports import ImportWatcher
from gltrace.shim.process import Settings, start_in_child
from gltrace.shim.session import Session

_VARIABLE = "GLTRACE_CHILD"
_SITE_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "child_site")


def trace_children(settings: Settings) -> None:
    def additions(environment: Mapping[Any, Any]) -> dict[str, str]:
        own = environment.get("PYTHONPATH")
        search_path = _SITE_FOLDER if own is None else f"{_SITE_FOLDER}{os.pathsep}{os.fsdecode(own)}"
        return {"PYTHONPATH": search_path, _VARIABLE: json.dumps(settings)}

    def export() -> None:
        for name, value in additions(os.environ).items():
            os.putenv(name, value)

    def hook_popen(subprocess: Any) -> None:
        original = subprocess.Popen.__init__

        @functools.wraps(original)
        def initialise(*args: Any, **keywords: Any) -> None:
            export()
            if keywords.get("env") is not None:
                keywords["env"] = {**keywords["env"], **additions(keywords["env"])}
            try:
                original(*args, **keywords)
            except BaseException as error:
                hide_own_frames(error)
                raise

        subprocess.Popen.__init__ = initialise

    def hook_spawn(util: Any) -> None:
        original = util.spawnv_passfds

        def spawn(*args: Any) -> Any:
            export()
            return original(*args)

        util.spawnv_passfds = spawn

    export()
    ImportWatcher({"subprocess": hook_popen, "multiprocessing.util": hook_spawn}).start()


def start_inherited(encoded: str) -> None:
    if not Session.running:  # A child that is `gltrace run` itself has its own.
        trace, notes, raises, selection, *rest = json.loads(encoded)
        settings = Settings(trace, notes, raises, Selection(*selection), *rest)
        start_in_child(settings, sys.argv[0] if sys.argv else "")
        trace_children(settings)
