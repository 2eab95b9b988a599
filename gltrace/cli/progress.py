"""A progress bar on the terminal, for a job that turns out to be long."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator

from gltrace.trace.reader import Trace

_PATIENCE = 1.0
_INTERVAL = 0.2


def progress_bar(trace: Trace, verb: str) -> contextlib.AbstractContextManager[None]:
    return _shown(lambda: (verb, trace.progress), total=1.0)


def progress_count(calls: Callable[[], int], verb: str) -> contextlib.AbstractContextManager[None]:
    """For a job whose length is not known."""
    return _shown(lambda: (f"{verb}, {calls():,} calls so far", 0.0), total=None)


@contextlib.contextmanager
def _shown(state: Callable[[], tuple[str, float]], total: float | None) -> Iterator[None]:
    done = threading.Event()

    def show() -> None:
        if not sys.stderr.isatty() or done.wait(_PATIENCE):
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False) as bar:
            task = bar.add_task(state()[0], total=total)
            while not done.wait(_INTERVAL):
                description, completed = state()
                bar.update(task, description=description, completed=completed, refresh=True)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
