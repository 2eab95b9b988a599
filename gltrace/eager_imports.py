"""Keeps `-X lazy_imports=all`, which is the program's choice, away from gltrace's own modules."""

import contextlib
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def eager_imports() -> Iterator[None]:
    """Importing registers the rules. And once a traced program runs, its `json.py` could stand in for ours."""
    with contextlib.ExitStack() as undo:
        if sys.version_info >= (3, 15):
            undo.callback(sys.set_lazy_imports, sys.get_lazy_imports())
            sys.set_lazy_imports("normal")
        yield
