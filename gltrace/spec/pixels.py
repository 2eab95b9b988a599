"""Pixel transfers: the `format` and `type` arguments, and where each pixel lies in memory (OpenGL 4.6 §8.4)."""

from collections.abc import Sequence
from typing import Final, NamedTuple

from gltrace.spec.enums import GL, VALUES
from gltrace.spec.formats import Block
from gltrace.spec.targets import Size


class PixelFormat(NamedTuple):
    channels: str
    """In memory order, lettered as in formats.py; X is a colour index."""
    integer: bool = False


class PixelType(NamedTuple):
    code: str
    """The `struct` and NumPy code of one element."""
    bytes: int
    fields: tuple[int, ...] = ()
    """A packed type's bits for each component, first component first. One element then holds a pixel."""
    reversed: bool = False
    """The first component is in the lowest bits."""


_CHANNELS = {
    **{name: name[0] for name in ("RED", "GREEN", "BLUE", "ALPHA", "LUMINANCE")},
    **{name: name for name in ("RG", "RGB", "BGR", "RGBA", "BGRA")},
    "LUMINANCE_ALPHA": "LA",
}

PIXEL_FORMATS: Final[dict[int, PixelFormat]] = {
    **{VALUES[name]: PixelFormat(channels) for name, channels in _CHANNELS.items()},
    **{
        VALUES.get(f"{name}_INTEGER") or VALUES[f"{name}_INTEGER_EXT"]: PixelFormat(channels, integer=True)
        for name, channels in _CHANNELS.items()
    },
    GL.ABGR_EXT: PixelFormat("ABGR"),
    GL.COLOR_INDEX: PixelFormat("X"),
    GL.DEPTH_COMPONENT: PixelFormat("D"),
    GL.STENCIL_INDEX: PixelFormat("S"),
    GL.DEPTH_STENCIL: PixelFormat("DS"),
}

PIXEL_TYPES: Final[dict[int, PixelType]] = {
    GL.UNSIGNED_BYTE: PixelType("B", 1),
    GL.BYTE: PixelType("b", 1),
    GL.UNSIGNED_SHORT: PixelType("H", 2),
    GL.SHORT: PixelType("h", 2),
    GL.UNSIGNED_INT: PixelType("I", 4),
    GL.INT: PixelType("i", 4),
    GL.HALF_FLOAT: PixelType("e", 2),
    GL.HALF_FLOAT_OES: PixelType("e", 2),
    GL.FLOAT: PixelType("f", 4),
    GL.UNSIGNED_BYTE_3_3_2: PixelType("B", 1, (3, 3, 2)),
    GL.UNSIGNED_BYTE_2_3_3_REV: PixelType("B", 1, (3, 3, 2), reversed=True),
    GL.UNSIGNED_SHORT_5_6_5: PixelType("H", 2, (5, 6, 5)),
    GL.UNSIGNED_SHORT_5_6_5_REV: PixelType("H", 2, (5, 6, 5), reversed=True),
    GL.UNSIGNED_SHORT_4_4_4_4: PixelType("H", 2, (4, 4, 4, 4)),
    GL.UNSIGNED_SHORT_4_4_4_4_REV: PixelType("H", 2, (4, 4, 4, 4), reversed=True),
    GL.UNSIGNED_SHORT_5_5_5_1: PixelType("H", 2, (5, 5, 5, 1)),
    GL.UNSIGNED_SHORT_1_5_5_5_REV: PixelType("H", 2, (5, 5, 5, 1), reversed=True),
    GL.UNSIGNED_INT_8_8_8_8: PixelType("I", 4, (8, 8, 8, 8)),
    GL.UNSIGNED_INT_8_8_8_8_REV: PixelType("I", 4, (8, 8, 8, 8), reversed=True),
    GL.UNSIGNED_INT_10_10_10_2: PixelType("I", 4, (10, 10, 10, 2)),
    GL.UNSIGNED_INT_2_10_10_10_REV: PixelType("I", 4, (10, 10, 10, 2), reversed=True),
    GL.UNSIGNED_INT_10F_11F_11F_REV: PixelType("I", 4, (11, 11, 10), reversed=True),
    GL.UNSIGNED_INT_5_9_9_9_REV: PixelType("I", 4, (9, 9, 9), reversed=True),
    GL.UNSIGNED_INT_24_8: PixelType("I", 4, (24, 8)),
    GL.FLOAT_32_UNSIGNED_INT_24_8_REV: PixelType("Q", 8, (32, 8), reversed=True),
}


class PixelStore(NamedTuple):
    """The glPixelStore state of one direction. Each field is GL_PACK_ or GL_UNPACK_ and its name in capitals."""

    alignment: int = 4
    row_length: int = 0
    skip_pixels: int = 0
    skip_rows: int = 0
    image_height: int = 0
    skip_images: int = 0
    swap_bytes: int = 0


UNPACK_NAMES: Final = tuple(VALUES[f"UNPACK_{field.upper()}"] for field in PixelStore._fields)
PACK_NAMES: Final = tuple(VALUES[f"PACK_{field.upper()}"] for field in PixelStore._fields)
_BLOCK_FIELDS = ("WIDTH", "HEIGHT", "DEPTH", "SIZE")
UNPACK_BLOCK_NAMES: Final = tuple(VALUES[f"UNPACK_COMPRESSED_BLOCK_{field}"] for field in _BLOCK_FIELDS)
PACK_BLOCK_NAMES: Final = tuple(VALUES[f"PACK_COMPRESSED_BLOCK_{field}"] for field in _BLOCK_FIELDS)


class Layout(NamedTuple):
    """Byte positions of a block of pixels, counted from the call's pointer."""

    size: Size
    start: int
    pixel: int
    row: int
    image: int

    @property
    def end(self) -> int:
        """How many bytes GL touches. The last row is not padded."""
        width, height, depth = self.size
        if min(self.size) <= 0:
            return 0
        return self.start + (depth - 1) * self.image + (height - 1) * self.row + width * self.pixel


def pixel_bytes(format_: int, type_: int) -> int | None:
    if format_ not in PIXEL_FORMATS or type_ not in PIXEL_TYPES:
        return None
    element = PIXEL_TYPES[type_]
    return element.bytes * (1 if element.fields else len(PIXEL_FORMATS[format_].channels))


def padded(length: int, alignment: int) -> int:
    return -(-length // alignment) * alignment


def pixel_layout(format_: int, type_: int, size: Size, store: PixelStore, axes: int) -> Layout | None:
    """None for an unknown format or type. Only transfers of three `axes` use the image height and skip."""
    pixel = pixel_bytes(format_, type_)
    if pixel is None:
        return None
    width, height, _ = size
    row = padded((store.row_length or width) * pixel, store.alignment)
    image = row * ((store.image_height if axes == 3 else 0) or height)
    start = store.skip_pixels * pixel + store.skip_rows * row + (store.skip_images * image if axes == 3 else 0)
    return Layout(size, start, pixel, row, image)


def block_layout(block: Block, size: Size, store: PixelStore, block_state: Sequence[int]) -> Layout:
    """Of compressed blocks. The store counts along each axis only once `block_state` gives that axis (§8.7)."""
    *extents, length = block_state
    in_x, in_y, in_z = (bool(length) and all(extents[: axis + 1]) for axis in range(3))
    columns, rows = -(-size[0] // block.width), -(-size[1] // block.height)
    row = (-(-store.row_length * in_x // block.width) or columns) * block.bytes
    image = (-(-store.image_height * in_y // block.height) or rows) * row
    start = store.skip_pixels * in_x // block.width * block.bytes + store.skip_rows * in_y // block.height * row
    return Layout((columns, rows, size[2]), start + store.skip_images * in_z * image, block.bytes, row, image)
