"""Output files, which appear whole or not at all, and never in place of something that cannot be made again."""

import contextlib
import os
from collections.abc import Iterable, Iterator

from gltrace.errors import GltraceError
from gltrace.trace.container import MAGIC


def numbered_names(path: str) -> Iterator[str]:
    """`app.gltrace`, `app-2.gltrace` and so on."""
    stem, extension = os.path.splitext(path)
    yield path
    yield from (f"{stem}-{number}{extension}" for number in range(2, 1 << 62))


def unused_name(path: str) -> str:
    return next(name for name in numbered_names(path) if not os.path.lexists(name))


def check_replaceable(path: str | os.PathLike[str], start: bytes, kind: str, shown: str = "") -> None:
    """An output takes the place only of an empty file, or of one of its own kind, which starts so."""
    if (shown := shown or os.fspath(path)).endswith(os.sep):
        raise GltraceError(f"{shown} names a folder, and this output is a file")
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if file.read(len(start)) in (start, b""):
                return
    if os.path.exists(path):
        raise GltraceError(f"{shown} exists and is not {kind}, so it will not be replaced")


def check_is_trace(path: str, shown: str) -> None:
    check_replaceable(path, MAGIC, "a trace", shown)


@contextlib.contextmanager
def whole_file(path: str | os.PathLike[str], inputs: Iterable[str] = ()) -> Iterator[str]:
    """Gives the name of an empty file to fill, which becomes `path` if the block ends well."""
    target = os.path.realpath(path)
    if os.path.exists(target):
        if any(os.path.exists(each) and os.path.samefile(each, target) for each in inputs):
            raise GltraceError(f"{path} is an input of this command, so it will not be replaced")
        if not os.path.isfile(target):
            raise GltraceError(f"{path} exists and is not a file")
    unfinished = os.path.join(os.path.dirname(target), f".gltrace-{os.urandom(6).hex()}.part")
    try:
        open(unfinished, "xb").close()
        yield unfinished
        os.replace(unfinished, target)
    except OSError as error:
        if error.filename not in (None, unfinished):
            raise
        raise GltraceError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(unfinished)


def whole_trace(path: str, inputs: Iterable[str] = ()) -> contextlib.AbstractContextManager[str]:
    check_is_trace(path, path)
    return whole_file(path, inputs)
