"""`gltrace diff A B` on two `replay -o` folders: their .npy files, name by name."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gltrace.errors import GltraceError
from gltrace.model.history import NEVER, At
from gltrace.trace.records import Place, Site
from replay.diff.summary import Difference, DiffSummary, plain_numbers
from replay.gallery import INDEX, KNOWN_SUFFIX
from replay.soft.comparison import apart
from replay.soft.texels import Array


class _Entry(NamedTuple):
    what: str
    at: At = NEVER
    tolerance: float | None = 0.0


def diff_folders(first: Path, second: Path, output: Path | None = None) -> DiffSummary:
    """In the order of the calls that made the pictures."""
    summary = DiffSummary(f"{first} and {second}", output)
    (first_is_soft, index_a), (second_is_soft, index_b) = _index(first), _index(second)
    in_first, in_second = _pictures(first, index_a), _pictures(second, index_b)
    pairs = {name: [index.get(name, _Entry(name)) for index in (index_a, index_b)] for name in in_first | in_second}
    for name, entries in sorted(pairs.items(), key=lambda pair: (max(entry.at[0] for entry in pair[1]), pair[0])):
        if name in in_first and name in in_second:
            _compare(name, first, second, entries, summary)
        elif second_is_soft if name in in_first else first_is_soft:
            summary.skip("image", "the software back end has no values for it")
        else:
            summary.count("images", differed=1)
            message = f"{name} is only in {first if name in in_first else second}"
            summary.report(name, Difference("file", message, {"file": name}, entries[name not in in_first].at))
    return summary


def _index(folder: Path) -> tuple[bool, dict[str, _Entry]]:
    """Whether the software back end wrote the folder, and what it says of each picture."""
    if not (folder / INDEX).exists():
        return False, {}
    try:
        index = json.loads((folder / INDEX).read_bytes())
        return index["backend"] == "soft", {name: _entry(**entry) for name, entry in index["pictures"].items()}
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise GltraceError(f"{folder / INDEX} is not as gltrace replay -o wrote it: {error!r}") from None


def _entry(what: str, call: int, location: dict[str, Any] | None, tolerance: float | None) -> _Entry:
    place = location and Place(str(location["file"]), int(location["line"]), str(location["text"]))
    site = Site(place, None) if place else None
    return _Entry(str(what), (int(call), site), None if tolerance is None else float(tolerance))


def _pictures(folder: Path, index: dict[str, _Entry]) -> set[str]:
    """Those that the index lacks are left from an earlier replay."""
    paths = (path for path in folder.rglob("*.npy") if not path.stem.endswith(KNOWN_SUFFIX))
    names = {path.relative_to(folder).as_posix() for path in paths}
    names &= set(index or names)
    if not names:
        raise GltraceError(f"{folder} holds no pictures; make them with gltrace replay -o")
    return names


def _load(path: Path) -> Array:
    try:
        picture = np.load(path, mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise GltraceError(f"{path} is not a NumPy array: {error}") from None
    if not isinstance(picture, np.ndarray) or picture.dtype.kind not in "uif" or not picture.ndim:
        raise GltraceError(f"{path} is not an array of numbers")
    return picture


def _compare(name: str, first: Path, second: Path, entries: list[_Entry], summary: DiffSummary) -> None:
    tolerances = [entry.tolerance for entry in entries]
    if None in tolerances:
        summary.skip("image", "the software back end generated the level, and a driver may use another filter")
        return
    tolerance, at, related = (
        max(filter(None, tolerances), default=0),
        entries[0].at,
        (("b made it here", entries[1].at),),
    )
    expected, actual = _load(first / name), _load(second / name)
    if (expected.shape, expected.dtype) != (actual.shape, actual.dtype):
        summary.count("images", compared=1, differed=1)
        facts = {label: f"{picture.shape} {picture.dtype}" for label, picture in (("a", expected), ("b", actual))}
        summary.report(name, Difference("file", f"{name} differs in shape or type", {"file": name, **facts}, at))
        return
    if expected.ndim == 1:  # The bytes of a buffer.
        expected, actual = expected[:, None], actual[:, None]
    wrong = apart(expected.astype(np.float64), actual, tolerance)
    for mask in (folder / f"{name.removesuffix('.npy')}{KNOWN_SUFFIX}.npy" for folder in (first, second)):
        if mask.exists() and (known := _load(mask)[..., 0]).shape == wrong.shape:
            wrong = wrong & (known > 0)
    summary.count("images", compared=1, differed=int(wrong.any()))
    if wrong.any():
        place = np.unravel_index(wrong.argmax(), wrong.shape)
        with np.errstate(invalid="ignore"):
            largest = np.abs(expected[wrong].astype(np.float64) - actual[wrong]).max()
        values = {"a": plain_numbers(expected[place]), "b": plain_numbers(actual[place])}
        message = f"{entries[0].what} differs in {int(wrong.sum())} of {wrong.size} pixels, by up to {largest:g}"
        difference = Difference(
            "image", message, {"file": name, "pixel": [int(i) for i in place[::-1]], **values}, at, related
        )
        drawable = expected.ndim in (3, 4) and expected.shape[-1] <= 4
        summary.report(name, difference, (expected, actual) if drawable else None)
