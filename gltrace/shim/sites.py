"""Finds the Python line that made a call, and words its path so that it says nothing of this machine."""

import linecache
import os
import sys
from types import CodeType, FrameType
from typing import NamedTuple

from gltrace.trace.records import Place, Site

_OWN_PACKAGES = frozenset({"OpenGL", "OpenGL_accelerate", "gltrace"})
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
_LONGEST_LINE = 240
_MOST_CODES = 1 << 14


class _Code(NamedTuple):
    code: CodeType
    """Held, so that its id stays its own."""
    file: str
    own: bool
    installed: bool
    places: dict[int, Place]


def _project_root(start: str) -> str:
    """The nearest repository, or else the nearest Python project, at or above `start`; or else that itself."""
    folders = [start]
    while (parent := os.path.dirname(folders[-1])) not in (folders[-1], os.sep, os.path.expanduser("~")):
        folders.append(parent)
    marked = (each for mark in (".git", "pyproject.toml") for each in folders if os.path.exists(f"{each}/{mark}"))
    return next(marked, start)


class SiteFinder:
    def __init__(self) -> None:
        self._start = os.path.realpath(os.getcwd())
        self._project = _project_root(self._start)
        self.folder = os.path.relpath(self._start, self._project)
        self._standard_library = os.path.realpath(os.path.dirname(linecache.__file__))
        self._codes: dict[int, _Code] = {}

    def find(self, frame: FrameType | None) -> tuple[Site | None, FrameType | None]:
        """Also gives the calling frame, where the site depends on that frame alone."""
        codes = self._codes
        place = None
        while frame:
            code = codes.get(id(frame.f_code)) or self._describe(frame)
            if not code.own and not (place and code.installed):
                here = code.places.get(frame.f_lasti) or self._place(code, frame)
                if not code.installed:
                    return Site(place or here, here), None if place else frame
                place = here
            frame = frame.f_back
        return Site(place, None) if place else None, None

    def relative(self, path: str) -> tuple[str, bool]:
        """The path as a trace holds it, and whether it belongs to an installed package."""
        if path.startswith("<"):
            return path, path.startswith("<frozen")
        parts = os.path.realpath(path).split(os.sep)
        if inside := [index for index, part in enumerate(parts) if part in _PACKAGE_FOLDERS]:
            return "/".join(parts[inside[-1] + 1 :]), True
        search_path = sorted((os.path.realpath(entry) for entry in sys.path if isinstance(entry, str)), key=len)
        for root in (self._standard_library, self._project, *reversed(search_path)):
            prefix = root.split(os.sep)
            if parts[: len(prefix)] == prefix:
                if root == self._project:
                    return os.path.relpath(os.sep.join(parts), self._start), False
                return "/".join(parts[len(prefix) :]), root == self._standard_library
        return parts[-1], False

    def _describe(self, frame: FrameType) -> _Code:
        if len(self._codes) >= _MOST_CODES:
            self._codes.clear()
        own = str(frame.f_globals.get("__name__")).partition(".")[0] in _OWN_PACKAGES
        file, installed = ("", True) if own else self.relative(frame.f_code.co_filename)
        code = self._codes[id(frame.f_code)] = _Code(frame.f_code, file, own, installed, {})
        return code

    def _place(self, code: _Code, frame: FrameType) -> Place:
        line = frame.f_lineno or 0
        text = linecache.getline(code.code.co_filename, line, frame.f_globals).strip()
        place = code.places[frame.f_lasti] = Place(code.file, line, text[:_LONGEST_LINE])
        return place
