"""Writes an exported program and its side file."""

import contextlib
import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from typing import NamedTuple

from gltrace.errors import GltraceError
from gltrace.outputs import whole_file
from gltrace.trace.records import Event
from replay.extract.export.arrays import Arrays
from replay.extract.export.body import Body, piled_up_creations, short_lived_textures
from replay.extract.export.preamble import END, FIRST_LINE, preamble
from replay.extract.export.program import Program

_LONG_PROGRAM = 300_000
"""In statements and comments."""


class Exported(NamedTuple):
    calls: int
    side_file: str | None
    notes: list[str]


def write_program(
    events: Iterable[Event], path: str, trace_path: str, about: list[str], marks: dict[int, str] | None = None
) -> Exported:
    """`about` opens the program, and `marks` stand above the calls with those numbers."""
    side_path = os.path.splitext(path)[0] + ".npz"
    if side_path == path:
        raise GltraceError(f"{path} is the name of the side file for data; end the program's name in .py")
    _check_replaceable(path, _starts_as_export)
    with tempfile.TemporaryFile("w+", encoding="utf-8") as spool, tempfile.TemporaryFile() as side:
        with zipfile.ZipFile(side, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            body, arrays = Body(spool), Arrays(archive)
            program = Program(body, arrays, marks or {})
            if isinstance(events, list):
                program.names.aliases = short_lived_textures(events)
                program.names.piled_up = piled_up_creations(events)
            for event in events:
                program.feed(event)
            program.finish()
            archive.comment = FIRST_LINE.encode()
        if arrays.keys:
            _check_replaceable(side_path, _is_side_file)
        used = body.used - {"data"} | ({"data"} if arrays.keys else set())
        with whole_file(path, [trace_path]) as unfinished, open(unfinished, "w", encoding="utf-8") as file:
            file.write(preamble([*about, *(f"Note: {note}." for note in program.notes)], program.names, used))
            file.writelines(f"{name} = {size}\n" for name, size in program.sizes.items())
            spool.seek(0)
            shutil.copyfileobj(spool, file)
            file.write(END)
            if arrays.keys:
                with whole_file(side_path, [trace_path]) as unfinished_side, open(unfinished_side, "wb") as side_file:
                    side.seek(0)
                    shutil.copyfileobj(side, side_file)
    advice = ["Python needs gigabytes to compile a program this long; --frames or --finding gives a shorter one"]
    notes = [*program.notes, *advice * (body.length > _LONG_PROGRAM)]
    return Exported(program.calls, side_path if arrays.keys else None, notes)


def _check_replaceable(path: str, is_ours: Callable[[str], bool]) -> None:
    if os.path.isfile(path) and os.path.getsize(path) and not is_ours(path):
        raise GltraceError(f"{path} exists and is not from `gltrace export`, so it will not be replaced")


def _starts_as_export(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(len(FIRST_LINE)) == FIRST_LINE.encode()


def _is_side_file(path: str) -> bool:
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return archive.comment == FIRST_LINE.encode()
    return False
