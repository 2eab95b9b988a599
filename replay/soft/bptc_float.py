"""Decodes BPTC float blocks (ARB_texture_compression_bptc). The libraries that do so clamp them to eight bits."""

import re
from typing import NamedTuple

import numpy as np

from replay.soft.texels import Array


class _Mode(NamedTuple):
    precision: int
    fields: str
    """Where each bit after the mode's own goes. `gy0-3` is bits 0 to 3 of the green of the third endpoint."""
    deltas: bool = True


_TEN = "rw0-9 gw0-9 bw0-9"
_MODES = {
    0: _Mode(10, f"gy4 by4 bz4 {_TEN} rx0-4 gz4 gy0-3 gx0-4 bz0 gz0-3 bx0-4 bz1 by0-3 ry0-4 bz2 rz0-4 bz3"),
    1: _Mode(
        7,
        "gy5 gz4-5 rw0-6 bz0-1 by4 gw0-6 by5 bz2 gy4 bw0-6 bz3 bz5-4 rx0-5 gy0-3 gx0-5 gz0-3 bx0-5 by0-3 ry0-5 rz0-5",
    ),
    2: _Mode(11, f"{_TEN} rx0-4 rw10 gy0-3 gx0-3 gw10 bz0 gz0-3 bx0-3 bw10 bz1 by0-3 ry0-4 bz2 rz0-4 bz3"),
    6: _Mode(11, f"{_TEN} rx0-3 rw10 gz4 gy0-3 gx0-4 gw10 gz0-3 bx0-3 bw10 bz1 by0-3 ry0-3 bz0 bz2 rz0-3 gy4 bz3"),
    10: _Mode(11, f"{_TEN} rx0-3 rw10 by4 gy0-3 gx0-3 gw10 bz0 gz0-3 bx0-4 bw10 by0-3 ry0-3 bz1-2 rz0-3 bz4-3"),
    14: _Mode(9, "rw0-8 by4 gw0-8 gy4 bw0-8 bz4 rx0-4 gz4 gy0-3 gx0-4 bz0 gz0-3 bx0-4 bz1 by0-3 ry0-4 bz2 rz0-4 bz3"),
    18: _Mode(8, "rw0-7 gz4 by4 gw0-7 bz2 gy4 bw0-7 bz3-4 rx0-5 gy0-3 gx0-4 bz0 gz0-3 bx0-4 bz1 by0-3 ry0-5 rz0-5"),
    22: _Mode(
        8, "rw0-7 bz0 by4 gw0-7 gy5-4 bw0-7 gz5 bz4 rx0-4 gz4 gy0-3 gx0-5 gz0-3 bx0-4 bz1 by0-3 ry0-4 bz2 rz0-4 bz3"
    ),
    26: _Mode(
        8, "rw0-7 bz1 by4 gw0-7 by5 gy4 bw0-7 bz5-4 rx0-4 gz4 gy0-3 gx0-4 bz0 gz0-3 bx0-5 by0-3 ry0-4 bz2 rz0-4 bz3"
    ),
    30: _Mode(
        6,
        "rw0-5 gz4 bz0-1 by4 gw0-5 gy5 by5 bz2 gy4 bw0-5 gz5 bz3 bz5-4 rx0-5 gy0-3 gx0-5 gz0-3 bx0-5 by0-3 ry0-5 rz0-5",
        deltas=False,
    ),
    3: _Mode(10, f"{_TEN} rx0-9 gx0-9 bx0-9", deltas=False),
    7: _Mode(11, f"{_TEN} rx0-8 rw10 gx0-8 gw10 bx0-8 bw10"),
    11: _Mode(12, f"{_TEN} rx0-7 rw11-10 gx0-7 gw11-10 bx0-7 bw11-10"),
    15: _Mode(16, f"{_TEN} rx0-3 rw15-10 gx0-3 gw15-10 bx0-3 bw15-10"),
}
# For each partition: a bit for each texel that is in the second subset, and that subset's anchor texel.
_SUBSETS = np.frombuffer(
    bytes.fromhex(
        "CCCC8888EEEEECC8C880FEECFEC8EC80C800FFECFE80E800FFE8FF00FFF0F000"
        "F710008E710008CE008C731031008CCE088C31106666366C17E80FF0718E399C"
    ),
    ">u2",
)
_ANCHORS = np.array([15] * 17 + [2, 8, 2, 2, 8, 8, 15, 2, 8, 2, 2, 8, 8, 2, 2])
_TEXELS = np.arange(16)


def decode_blocks(blocks: Array, *, signed: bool) -> Array:
    """From rows of 16 bytes to rows of 16 RGB half floats. A reserved mode gives black."""
    bits = np.unpackbits(blocks, axis=1, bitorder="little")
    numbers = np.where(blocks[:, 0] & 2, blocks[:, 0] & 31, blocks[:, 0] & 1)
    halves = np.zeros((len(blocks), 16, 3), np.uint16)
    for number, mode in _MODES.items():
        if (rows := np.flatnonzero(numbers == number)).size:
            own = bits[rows].astype(np.int32)
            endpoints = _endpoints(own[:, 2 if number < 2 else 5 :], mode, signed=signed)
            values = _interpolate(own, endpoints, has_subsets=number & 3 != 3)
            halves[rows] = (np.abs(values) * 31 >> 5) | (values < 0) << 15 if signed else values * 31 >> 6
    return halves.view(np.float16)


def _endpoints(bits: Array, mode: _Mode, *, signed: bool) -> Array:
    """By block, endpoint and channel, scaled to 16 bits."""
    codes, widths, position = np.zeros((len(bits), 4, 3), np.int32), np.zeros((4, 3), np.int32), 0
    for channel, endpoint, first, last in re.findall(r"(\w)(\w)(\d+)-?(\d*)", mode.fields):
        place, (start, end) = ("wxyz".index(endpoint), "rgb".index(channel)), map(int, (first, last or first))
        for bit in range(start, end + 1) if start <= end else range(start, end - 1, -1):
            codes[:, place[0], place[1]] |= bits[:, position] << bit
            widths[place] += 1
            position += 1
    precision = mode.precision
    if mode.deltas:
        codes[:, 1:] = (codes[:, :1] + _extend_sign(codes[:, 1:], widths[1])) & (1 << precision) - 1
    codes = _extend_sign(codes, precision) if signed else codes
    if precision == 16:
        return codes
    magnitudes, precision, full = np.abs(codes), precision - signed, 16 - signed
    scaled = ((magnitudes << full) + (1 << full - 1)) >> precision
    return np.asarray(np.sign(codes) * np.where(magnitudes >= (1 << precision) - 1, (1 << full) - 1, scaled))


def _extend_sign(codes: Array, width: Array | int) -> Array:
    return np.asarray(codes - ((codes >> (width - 1)) << width))


def _interpolate(bits: Array, endpoints: Array, *, has_subsets: bool) -> Array:
    partition = bits[:, 77:82] @ (1 << np.arange(5))
    subset = (_SUBSETS[partition, None] >> _TEXELS & 1) * has_subsets
    is_anchor = (_TEXELS == 0) | ((_ANCHORS[partition, None] == _TEXELS) & has_subsets)
    start, width = (82, 3) if has_subsets else (65, 4)
    widths = width - is_anchor
    starts = start + np.cumsum(widths, axis=1) - widths
    indices = sum(
        np.take_along_axis(bits, np.minimum(starts + bit, 127), axis=1) * (bit < widths) << bit for bit in range(width)
    )
    weights = np.asarray(np.rint(indices * 64 / ((1 << width) - 1)), np.int32)[..., None]
    first, second = (np.take_along_axis(endpoints, 2 * subset[..., None] + end, axis=1) for end in (0, 1))
    return np.asarray((first * (64 - weights) + second * weights + 32) >> 6)
