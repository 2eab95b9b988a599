"""Checks what the program read with glGetTexImage and its kin against our texels (OpenGL 4.6 §8.11.4)."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gltrace.model import operations as op
from gltrace.model.context import Buffer, Context
from gltrace.model.lowering import Arguments
from gltrace.spec.formats import Format
from gltrace.spec.targets import TARGETS
from gltrace.trace.records import Blob, Call, Event, MappedRead
from replay.soft import codec, transfer
from replay.soft.comparison import apart, storage_allowance
from replay.soft.geometry import region_format
from replay.soft.texels import FIRST_SHOWN, REASONS, Array, Origin, Texels, row_chunks
from replay.soft.textures import SoftTextures
from replay.summary import ReplaySummary

# The stored channels that may feed each pixel channel (table 8.18).
_FEEDS = {"R": "RLI", "G": "G", "B": "B", "A": "A", "L": "RLI", "D": "D", "S": "S"}


_MOST_WAITING = 256
_ENDLESS = Blob(bytes, 1 << 60, 1 << 60)
Outcome = tuple[str, str]
"""`matched`, `differed` or `undefined`, and the details."""


class _Download(NamedTuple):
    call: Call
    offset: int
    length: int
    judge: Callable[[bytes], Outcome]


class Readbacks:
    """A download into a pixel buffer is judged when the program reads that buffer."""

    def __init__(self, textures: SoftTextures, summary: ReplaySummary) -> None:
        self._textures = textures
        self._summary = summary
        self._waiting: dict[Buffer, list[_Download]] = {}
        self._versions: dict[Buffer, int] = {}
        self._is_download = False

    def download(self, call: Call, read: op.ReadRegion, context: Context) -> None:
        destination, (length, judge) = read.destination, _expect(self._textures, read, context)
        if buffer := context.share.buffers.get(destination.buffer) if destination.buffer else None:
            offset = destination.data if isinstance(destination.data, int) else 0
            self._give_up(buffer, lambda old: old.offset < offset + length and offset < old.offset + old.length)
            self._give_up(buffer, lambda old: len(self._waiting[buffer]) > _MOST_WAITING)
            self._waiting.setdefault(buffer, []).append(_Download(call, offset, length, judge))
            self._is_download = True
        elif isinstance(destination.data, bytes | Blob):
            self._summary.count_readback(call, *judge(bytes(destination.data)))
        else:
            self._summary.count_readback(call, "undefined", REASONS[Origin.NOT_RECORDED])

    def follow(self, event: Event) -> None:
        """Once the textures have taken it in."""
        buffers, context = self._textures.buffers, self._textures.model.context
        if not self._waiting or not context:
            return
        for each in list(self._waiting):
            version = buffers.store(each).version
            if self._versions.get(each) != version and not self._is_download:
                self._give_up(each, lambda old: True)
            self._versions[each] = version
        self._is_download = False
        if isinstance(event, MappedRead):
            buffer = context.share.buffers.get(event.buffer)
            self._judge(buffer, buffers.mapped_from(buffer), event.data)
        elif isinstance(event, Call) and re.fullmatch("glGet(Named)?BufferSubData.*", event.function.name):
            arguments = Arguments(event, context)
            self._judge(buffers.named_by(arguments), arguments["offset"], event.args[-1])

    def finish(self) -> None:
        for buffer in list(self._waiting):
            self._give_up(buffer, lambda old: True)

    def _judge(self, buffer: Buffer | None, offset: int, data: object) -> None:
        if buffer not in self._waiting or not buffer or not isinstance(data, bytes | Blob):
            return
        for download in self._take(buffer, lambda old: offset <= old.offset <= offset + len(data) - old.length):
            self._summary.count_readback(download.call, *download.judge(bytes(data)[download.offset - offset :]))

    def _give_up(self, buffer: Buffer, chosen: Callable[[_Download], bool]) -> None:
        for download in self._take(buffer, chosen):
            reason = "the pixels went to a pixel buffer, and the program did not read them all from there"
            self._summary.count_readback(download.call, "undefined", reason)

    def _take(self, buffer: Buffer, chosen: Callable[[_Download], bool]) -> list[_Download]:
        waiting = self._waiting.get(buffer, [])
        taken = list(filter(chosen, waiting))
        self._waiting[buffer] = [each for each in waiting if each not in taken]
        if not self._waiting[buffer]:
            del self._waiting[buffer]
            self._versions.pop(buffer, None)
        return taken


def _expect(textures: SoftTextures, read: op.ReadRegion, context: Context) -> tuple[int, Callable[[bytes], Outcome]]:
    """How many bytes a download covers, and what judges them."""
    texture, pixels, size = read.subject.texture, read.destination, read.region.size
    format_ = region_format(texture, read.region) if texture and texture.target in TARGETS else None
    if not texture or not format_:
        return _undefined(Origin.UNDEFINED)
    expected = textures.read_region(texture, read.region, as_cells=isinstance(pixels, op.Blocks))
    if not expected or not expected.has_values:
        return _undefined(expected.origin_range()[1] if expected else Origin.UNDEFINED)
    if pixels.buffer:
        expected = Texels(expected.values.copy(), expected.origins.copy())
    if isinstance(pixels, op.Blocks):
        if not format_.block:
            return _undefined(Origin.COMPRESSED)
        blocks = textures.sources.block_layout(format_, size, context, pack=True)

        def judge_blocks(data: bytes) -> Outcome:
            recorded = transfer.gather(data, blocks)
            wrong = (recorded.values != expected.values).any(axis=-1)
            return _outcome(wrong, expected, recorded, f"blocks of {texture}")

        return blocks.end, judge_blocks
    layout, obstacle = pixels.layout(size), transfer.obstacle(pixels._replace(data=_ENDLESS, buffer=0), size)
    if not layout or obstacle is not None:
        return _undefined(Origin.UNSUPPORTED)
    given = transfer.pixel_format(pixels)
    # Drivers disagree on whether luminance is red alone or the sum that glReadPixels gives.
    summed = "L" in given.channels and "G" in format_.channels
    if textures.sources.converts(pixels, context) or summed or "X" in given.channels:
        return _undefined(Origin.DRIVER_CONVERTED)

    def judge(data: bytes) -> Outcome:
        if transfer.obstacle(pixels._replace(data=data, buffer=0), size) is not None:
            return "undefined", REASONS[Origin.NOT_RECORDED]
        recorded = transfer.elements(pixels._replace(data=data), size).reshaped(expected.origins.shape)
        wrong = np.zeros(expected.origins.shape, bool)
        for box in row_chunks(wrong.shape):
            wrong[box] = _wrong(expected.part(box), format_, recorded.part(box), pixels)
        return _outcome(wrong, expected, recorded, f"texels of {texture}")

    return layout.end, judge


def _undefined(origin: Origin) -> tuple[int, Callable[[bytes], Outcome]]:
    return 0, lambda data: ("undefined", REASONS[origin])


def _outcome(wrong: Array, expected: Texels, recorded: Texels, what: str) -> Outcome:
    """Generated levels and snapshots can match, but a difference there is no fault."""
    wrong = wrong & recorded.known
    if count := int((wrong & expected.known).sum()):
        return "differed", f"{count} of {wrong.size} {what} differ"
    least = min(expected.origin_range()[0], recorded.origin_range()[0])
    return ("matched", "") if least >= FIRST_SHOWN and not wrong.any() else ("undefined", REASONS[least])


def _wrong(expected: Texels, format_: Format, recorded: Texels, pixels: op.Pixels) -> Array:
    given = transfer.pixel_format(pixels)
    stored = codec.decode(np.broadcast_to(expected.values, (*expected.origins.shape, len(format_.channels))), format_)
    feeds = transfer.channel_feeds(format_.channels, given.channels, _FEEDS)
    numbers = transfer.pick(stored, feeds, transfer.channel_defaults(given))
    allowance = transfer.pick(storage_allowance(stored, expected.origins, format_), feeds, np.zeros(len(feeds)))
    numbers = np.clip(numbers, *codec.number_range(given))
    if (given.kind, {*given.bits}) != (format_.kind, {*format_.bits}):
        allowance = allowance + codec.rounding_allowance(numbers, given)
    comparable = expected.shown
    if given.kind != format_.kind or given.bits[0] < format_.bits[0]:
        comparable &= ~transfer.left_to_driver(numbers, given)
    actual = transfer.numbers(recorded.values, pixels)
    # Mesa gives the lowest signed code as a little less than -1.
    return np.asarray(
        comparable & apart(numbers, np.maximum(actual, -1) if format_.kind == "snorm" else actual, allowance)
    )
