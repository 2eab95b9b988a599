"""Decodes compressed blocks: S3TC, RGTC, LATC and BPTC through Pillow, and ETC2 through texture2ddecoder."""

from collections.abc import Callable
from functools import partial

import numpy as np
import texture2ddecoder
from PIL import Image

from gltrace.spec.formats import Format
from replay.soft import bptc_float
from replay.soft.texels import Array

_MOST_BLOCKS = 1 << 14
Decoder = Callable[[Array], Array]
"""From rows of a block's bytes to their texels, as one image that is four texels wide."""


def _pillow(mode: str, number: int, blocks: Array, variant: str = "") -> Array:
    return np.asarray(Image.frombytes(mode, (4, 4 * len(blocks)), blocks.tobytes(), "bcn", (number, variant)))


def _signed_rgtc(blocks: Array) -> Array:
    """Pillow has the signed form of the two-channel format only, and adds 128."""
    pairs = np.tile(blocks, (1, 16 // blocks.shape[1]))
    return np.asarray(_pillow("RGB", 5, pairs, "BC5S") ^ 128).view(np.int8)


def _etc(name: str, blocks: Array) -> Array:
    bgra = getattr(texture2ddecoder, f"decode_{name}")(blocks.tobytes(), 4, 4 * len(blocks))
    return np.frombuffer(bgra, np.uint8).reshape(-1, 4)[:, [2, 1, 0, 3]]


def _eac(name: str, blocks: Array, *, signed: bool) -> Array:
    """The library keeps the top eight of the eleven bits, and adds 1023 to signed values."""
    if signed:  # A base of -128 stands for -127, which the library overlooks.
        blocks = blocks.copy()
        blocks[:, ::8] += blocks[:, ::8] == 0x80
    codes = _etc(name + "_signed" * signed, blocks) * np.float32(8) + 3.5
    return np.asarray(np.clip(codes / 1023 - 1, -1, 1) if signed else codes / 2047)


def _decoder(format_: Format) -> Decoder | None:
    signed = format_.kind == "snorm"
    decoders: dict[str, Decoder] = {
        "S3TC DXT1 RGB": partial(_pillow, "RGBA", 1),
        "S3TC DXT1 RGBA": partial(_pillow, "RGBA", 1),
        "S3TC DXT3": partial(_pillow, "RGBA", 2),
        "S3TC DXT5": partial(_pillow, "RGBA", 3),
        "RGTC1": _signed_rgtc if signed else partial(_pillow, "L", 4),
        "RGTC2": _signed_rgtc if signed else partial(_pillow, "RGB", 5),
        "BPTC unorm": partial(_pillow, "RGBA", 7),
        "BPTC float": partial(bptc_float.decode_blocks, signed=not format_.unsigned_float),
        "ETC2 RGB": partial(_etc, "etc2"),
        "ETC2 RGBA": partial(_etc, "etc2a1"),
        "ETC2 EAC RGBA": partial(_etc, "etc2a8"),
        "EAC R11": partial(_eac, "eacr", signed=signed),
        "EAC RG11": partial(_eac, "eacrg", signed=signed),
    }
    return decoders.get(format_.family)


def decode(blocks: Array, format_: Format) -> Array | None:
    """From slices, rows and columns of blocks to those of texels. None for a format without a decoder."""
    if not (decoder := _decoder(format_)):
        return None
    (slices, rows, columns, length), channels = blocks.shape, len(format_.channels)
    flat = np.ascontiguousarray(blocks).reshape(-1, length)
    parts = (flat[start : start + _MOST_BLOCKS] for start in range(0, len(flat), _MOST_BLOCKS))
    texels = np.concatenate([decoder(part).reshape(len(part), 16, -1)[..., :channels] for part in parts])
    if format_.view_class == "ETC2 RGBA":
        texels[texels[..., 3] == 0] = 0  # The library leaves a colour in texels that are punched through.
    elif format_.view_class == "BPTC unorm":
        texels[flat[:, 0] == 0] = 0  # A block without a mode is zero, and the library makes it opaque.
    tiles = texels.reshape(slices, rows, columns, 4, 4, channels)
    return tiles.transpose(0, 1, 3, 2, 4, 5).reshape(slices, 4 * rows, 4 * columns, channels)
