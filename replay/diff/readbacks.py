"""Compares what two traces read back."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.model.history import At
from gltrace.trace.reader import Trace
from gltrace.trace.records import Blob, Call, MappedRead
from replay.diff.alignment import align
from replay.diff.calls import line_key
from replay.diff.summary import Difference, DiffSummary, plain_numbers
from replay.gpu.doubts import Doubts
from replay.soft import transfer
from replay.soft.comparison import apart
from replay.soft.texels import Array
from replay.soft.textures import SoftTextures


class ReadbackSeen(NamedTuple):
    at: At
    function: str
    pixels: Array | None
    """Slices, rows, columns and elements; buffer data is one row of bytes. None where the data means nothing."""
    doubt: str | None
    """Why it may differ from run to run."""


def compare_readbacks(first: Trace, second: Trace, summary: DiffSummary) -> None:
    """One that only one trace has is a query like any other, and is only counted."""
    sides = (_readbacks(first), _readbacks(second))
    keys_a, keys_b = (zip(_lines(trace), itertools.count()) for trace in (first, second))
    for pair in align(keys_a, keys_b, 1, pairs_leftovers=True):
        a, b = (next(side) if key else None for key, side in zip(pair, sides))
        if a and b and pair[0]:
            _compare_readback(pair[0][1], a, b, summary)
        else:
            summary.skip("image", f"only {'a' if a else 'b'} reads it back")


def _is_readback(event: object) -> bool:
    return isinstance(event, Call) and event.function.role == "readback" and not event.error and not event.restored


def _lines(trace: Trace) -> Iterator[int]:
    for event in trace.events(wanted=lambda function: function.role == "readback"):
        if isinstance(event, MappedRead) or _is_readback(event):
            yield line_key(event) if isinstance(event, Call) else 0


def _readbacks(trace: Trace) -> Iterator[ReadbackSeen]:
    textures, doubts, last = SoftTextures(), Doubts(), None
    for event in trace:
        last = event if isinstance(event, Call) and not event.restored else last
        is_read = isinstance(event, MappedRead) or _is_readback(event)
        doubt = doubts.about(last) if is_read and last else None
        for _ in doubts.steps(event):
            pass
        steps = () if textures.takes_quickly(event) else textures.operations(event)
        reads = [operation for _, operation, _ in steps if isinstance(operation, op.ReadRegion)]
        at, context = (last.index, last.site) if last else (0, None), textures.model.context
        if isinstance(event, MappedRead):
            yield ReadbackSeen(at, "a mapped buffer", _as_row(event.data), doubt)
        elif is_read and last:
            pixels = _texels_read(textures, reads[0]) if reads else _pixels_read(last, context) if context else None
            yield ReadbackSeen(at, last.function.core_name, pixels, doubt)


def _as_row(data: object) -> Array | None:
    return np.frombuffer(bytes(data), np.uint8).reshape(1, 1, -1, 1) if isinstance(data, bytes | Blob) else None


def _pixels_read(call: Call, context: Context) -> Array | None:
    given = call.arguments
    if "format" not in given:
        return _as_row(call.args[-1])
    pixels = op.Pixels(given["format"], given["type"], call.args[-1], context.pack, 2, 0)
    return _without_padding(pixels, (given["width"], given["height"], 1))


def _texels_read(textures: SoftTextures, read: op.ReadRegion) -> Array | None:
    if not isinstance(read.destination, op.Pixels):
        return _as_row(read.destination.data)
    pixels, texture = _without_padding(read.destination, read.region.size), read.subject.texture
    texels = textures.read_region(texture, read.region) if texture and pixels is not None else None
    if pixels is None or texels is None:
        return pixels
    # Texels that nothing wrote may be anything, in each run anew.
    defined = texels.origins.astype(bool).reshape(*pixels.shape[:3], 1)
    return np.where(defined, pixels, pixels.dtype.type(0))


def _without_padding(pixels: op.Pixels, size: tuple[int, int, int]) -> Array | None:
    readable = min(size) > 0 and transfer.obstacle(pixels, size) is None
    return transfer.elements(pixels, size).values if readable else None


def _compare_readback(number: int, a: ReadbackSeen, b: ReadbackSeen, summary: DiffSummary) -> None:
    if a.pixels is None or b.pixels is None:
        summary.skip("image", "the read-back's data is not in the trace")
        return
    shapes = [f"{seen.pixels.shape[::-1]} {seen.pixels.dtype}" for seen in (a, b) if seen.pixels is not None]
    related, cause = (("b reads here", b.at),), ("read-back", a.at[1], b.at[1])
    if shapes[0] != shapes[1]:
        summary.count("images", compared=1, differed=1)
        message = f"read-back {number} from {a.function} differs in shape or type"
        summary.report(cause, Difference("readback", message, dict(zip("ab", shapes)), a.at, related))
        return
    wrong = apart(a.pixels, b.pixels, -1.0)
    if a.doubt and b.doubt and wrong.any():
        summary.skip("image", f"the read-back is undefined in both: in a, {a.doubt}")
        return
    summary.count("images", compared=1, differed=int(wrong.any()))
    if wrong.any():
        place = np.unravel_index(wrong.argmax(), wrong.shape)
        facts = {"pixel": [int(i) for i in place[::-1]], "a": plain_numbers(a.pixels[place])}
        facts["b"] = plain_numbers(b.pixels[place])
        message = f"read-back {number} from {a.function} differs in {int(wrong.sum())} of {wrong.size} pixels"
        summary.report(cause, Difference("readback", message, facts, a.at, related), (a.pixels, b.pixels))
