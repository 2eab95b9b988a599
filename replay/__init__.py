"""Re-executes gltrace traces on a GPU or in software, and diffs the two."""

import contextlib
import importlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gltrace.errors import GltraceError
from gltrace.trace.reader import Trace

if TYPE_CHECKING:
    from replay.diff.texture_at import texture_at
    from replay.soft.texture import Texture
    from replay.summary import ReplaySummary

__all__ = ["Texture", "replay_trace", "texture_at"]
_HOMES = {"Texture": "replay.soft.texture", "texture_at": "replay.diff.texture_at"}


def __getattr__(name: str) -> Any:
    """These bring NumPy, which a plain replay does without."""
    if name not in _HOMES:
        raise AttributeError(f"module 'replay' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def replay_trace(
    trace: Trace | str | os.PathLike[str],
    *,
    backend: str = "gpu",
    verify: bool = False,
    until: int | None = None,
    output: str | os.PathLike[str] | None = None,
    window: bool = False,
) -> "ReplaySummary":
    """What `gltrace replay` does. The gpu back end makes its own contexts current, and leaves none."""
    if backend not in ("gpu", "soft"):
        raise GltraceError(f"the back end is gpu or soft, not {backend}")
    if window and backend == "soft":
        raise GltraceError("a window needs the gpu back end: the software one draws no frames")
    with contextlib.nullcontext(trace) if isinstance(trace, Trace) else Trace(trace) as opened:
        folder = None if output is None else _made_folder(output)
        if backend == "soft":
            from replay.soft.run import replay_soft

            return replay_soft(opened, verify=verify, until=until, output=folder)
        from replay.gpu.run import replay_gpu

        return replay_gpu(opened, verify=verify, until=until, output=folder, window=window)


def _made_folder(path: str | os.PathLike[str]) -> Path:
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise GltraceError(f"cannot make the folder {path}: {error.strerror}") from None
    return Path(path)
