"""Writes an exported program and its side file."""

import contextlib
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from typing import NamedTuple

from gltrace.errors import GltraceError
from gltrace.outputs import check_replaceable, whole_file
from gltrace.trace.records import Event
from replay.extract.export.arrays import Arrays
from replay.extract.export.body import Body, piled_up_creations, short_lived_textures
from replay.extract.export.preamble import END, FIRST_LINE, preamble
from replay.extract.export.program import Program

_KIND = "from `gltrace export`"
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
    check_replaceable(path, FIRST_LINE.encode(), _KIND)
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
        if arrays.keys and not _is_side_file(side_path):
            check_replaceable(side_path, FIRST_LINE.encode(), _KIND)
        used = body.used - {"data"} | ({"data"} if arrays.keys else set())
        with whole_file(path, [trace_path]) as unfinished, open(unfinished, "w", encoding="utf-8") as file:
            lines = [*about, *(f"Note: {note}." for note in program.notes)]
            file.write(preamble(lines, program.names, used, os.path.basename(side_path)))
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


def _is_side_file(path: str) -> bool:
    with contextlib.suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
        return archive.comment == FIRST_LINE.encode()
    return False
