"""Lays statements out in frames and loops."""

from collections import Counter, defaultdict
from typing import IO

from gltrace.trace.records import Call, Event, Site
from replay.extract.export.preamble import words_used
from replay.extract.state import names_in


class Body:
    """The statements, a frame at a time. Equal frames in a row become a loop."""

    def __init__(self, file: IO[str]) -> None:
        self.lines: list[str] = []
        self.used = {"open_window", "show_frame", "save_frame"}
        self.length = 0
        self._file = file
        self._held: list[str] = []
        self._repeats = self._frames = 0
        self._save = ""

    def end_frame(self, save: str) -> None:
        if self.lines != self._held:
            self._flush(self._repeats)
        self._held, self.lines, self._repeats, self._save = self.lines, [], self._repeats + 1, save

    def finish(self) -> None:
        if self._repeats > 2:
            self._flush(self._repeats, f"if frame == {self._frames + self._repeats - 1}:\n    {self._save}")
        elif self._repeats:
            self._flush(self._repeats - 1)
            self._flush(1, self._save)
        self._write(["", *self.lines] if self.lines else [])

    def _flush(self, repeats: int, *before_showing: str) -> None:
        lines, first = [*self._held, *before_showing, "show_frame()"], self._frames
        if repeats > 1:
            self._write(["", f"for frame in range({first}, {first + repeats}):", *map(_indented, lines)])
        elif repeats:
            self._write(["", f"# Frame {first}", *lines])
        self._frames, self._repeats = first + repeats, 0

    def _write(self, lines: list[str]) -> None:
        self.used.update(words_used(text := "".join(f"{line}\n" for line in lines)))
        self._file.write(text)
        self.length += len(lines)


def _indented(statement: str) -> str:
    """Later lines of a statement belong to a string, but for the one line of a block."""
    return "    " + (statement.replace("\n", "\n    ", 1) if statement.startswith(("with ", "if ")) else statement)


def short_lived_textures(events: list[Event]) -> dict[tuple[str, int], str]:
    """Variables for textures that one frame alone uses, if there are many. Sharing them lets frames become a loop."""
    frames: defaultdict[tuple[str, int], set[int]] = defaultdict(set)
    for call in (event for event in events if isinstance(event, Call)):
        for key in (key for key in names_in(call) if key[0] == "texture" and key[1]):
            frames[key].add(call.frame)
    aliases, counts = {}, Counter[int]()
    for key, (frame, *others) in frames.items():
        if not others:
            counts[frame] += 1
            aliases[key] = "new_texture" + f"_{counts[frame]}" * (counts[frame] > 1)
    return aliases if len(counts) > 2 else {}


def piled_up_creations(events: list[Event]) -> set[int]:
    """The numbers of the calls with which one line made textures in many frames."""
    by_site: defaultdict[Site | None, list[Call]] = defaultdict(list)
    for call in events:
        if isinstance(call, Call) and call.function.core_name in ("glGenTextures", "glCreateTextures"):
            by_site[call.site].append(call)
    return {call.index for made in by_site.values() if len({call.frame for call in made}) > 2 for call in made}
