"""Pixel transfers into texels, and how far a driver's texels may lie from them."""

import struct

import numpy as np
import pytest

from gltrace.model.operations import Pixels
from gltrace.spec.enums import GL
from gltrace.spec.formats import FORMATS
from gltrace.spec.pixels import PixelStore
from gltrace.trace.records import ADDRESS, Blob
from replay.soft import codec, transfer
from replay.soft.comparison import mipmap_ranges, outside_range, wrong_texels
from replay.soft.texels import Origin


def upload(data, size=(1, 1, 1), internal=GL.R8, format_=GL.RED, type_=GL.UNSIGNED_BYTE, axes=2, **store):
    return transfer.unpack(Pixels(format_, type_, data, PixelStore(**store), axes, 0), size, FORMATS[internal])


def test_rows_are_padded_to_the_alignment():
    assert upload(bytes(range(7)), (3, 2, 1)).values[0, ..., 0].tolist() == [[0, 1, 2], [4, 5, 6]]
    assert upload(bytes(range(6)), (3, 2, 1), alignment=1).values[0, ..., 0].tolist() == [[0, 1, 2], [3, 4, 5]]


def test_skips_and_lengths_choose_a_box():
    store = {"row_length": 10, "image_height": 10, "skip_pixels": 3, "skip_rows": 2, "skip_images": 1, "alignment": 1}
    box = upload(bytes(range(256)), (2, 2, 2), axes=3, **store)
    assert box.values.ravel().tolist() == [123, 124, 133, 134, 223, 224, 233, 234]
    assert upload(bytes(range(256)), **store).values.item() == 23


def test_texels_past_the_end_of_short_data_are_unknown():
    short = upload(Blob(lambda: bytes(range(11)), 11, 16), (2, 2, 1), GL.RGBA8, GL.RGBA)
    assert short.known.ravel().tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    ("data", "buffer", "expected"),
    [
        (b"1234", 0, None),
        (ADDRESS, 0, Origin.NOT_RECORDED),
        (0, 5, Origin.NOT_RECORDED),
        (None, 5, Origin.NOT_RECORDED),
    ],
)
def test_only_recorded_bytes_can_be_read(data, buffer, expected):
    assert transfer.obstacle(Pixels(GL.RGBA, GL.UNSIGNED_BYTE, data, PixelStore(), 2, buffer), (1, 1, 1)) == expected


@pytest.mark.parametrize(
    ("internal", "format_", "type_", "data", "expected"),
    [
        ("RGBA8", "BGRA", "UNSIGNED_BYTE", bytes([51, 102, 153, 204]), [0.6, 0.4, 0.2, 0.8]),
        ("RGBA8", "RGBA", "UNSIGNED_INT_8_8_8_8", bytes([51, 102, 153, 204]), [0.8, 0.6, 0.4, 0.2]),
        ("RGBA8", "RG", "UNSIGNED_BYTE", bytes([51, 102]), [0.2, 0.4, 0, 1]),
        ("RGBA8", "LUMINANCE_ALPHA", "UNSIGNED_BYTE", bytes([51, 102]), [0.2, 0.2, 0.2, 0.4]),
        ("LUMINANCE8_ALPHA8", "RGBA", "UNSIGNED_BYTE", bytes([51, 102, 153, 204]), [0.2, 0.8]),
        ("ALPHA8", "RGB", "UNSIGNED_BYTE", bytes(3), [1]),
        ("RGB8", "RGB", "FLOAT", struct.pack("3f", -1, 0.199, 7), [0, 0.2, 1]),
        ("RG8_SNORM", "RG", "BYTE", struct.pack("2b", -128, 127), [-1, 1]),
        ("RG16F", "RG", "FLOAT", struct.pack("2f", -3, 2049.5), [-3, 2050]),
        ("RGB8", "RGB", "UNSIGNED_SHORT_5_6_5", struct.pack("H", 0xF800), [1, 0, 0]),
        ("RGB10_A2", "RGBA", "UNSIGNED_INT_2_10_10_10_REV", struct.pack("I", 1 << 30 | 1023), [1, 0, 0, 1 / 3]),
        ("RGB32F", "RGB", "UNSIGNED_INT_5_9_9_9_REV", struct.pack("I", 25 << 27 | 3 << 9 | 1), [2, 6, 0]),
        ("RGB32F", "RGB", "UNSIGNED_INT_10F_11F_11F_REV", struct.pack("I", 16 << 27 | 15 << 6 | 32), [1.5, 0, 2]),
        ("RG8I", "RG_INTEGER", "INT", struct.pack("2i", -500, 7), [-128, 7]),
        ("DEPTH_COMPONENT32F", "DEPTH_COMPONENT", "FLOAT", struct.pack("f", 1.5), [1]),
        ("DEPTH24_STENCIL8", "DEPTH_STENCIL", "UNSIGNED_INT_24_8", struct.pack("I", 0x33333307), [0.2, 7]),
    ],
)
def test_pixels_are_converted_to_the_internal_format(internal, format_, type_, data, expected):
    texels = upload(data, (1, 1, 1), *(getattr(GL, name) for name in (internal, format_, type_)))
    assert texels.known.all()
    assert codec.decode(texels.values, FORMATS[getattr(GL, internal)]).ravel().tolist() == pytest.approx(expected)


def test_bytes_are_swapped_within_each_element():
    assert upload(b"\1\2", internal=GL.R16, type_=GL.UNSIGNED_SHORT, swap_bytes=1).values.item() == 0x0102


def test_a_driver_may_round_a_converted_texel_either_way_but_must_keep_a_copied_one():
    """OpenGL 4.6 §2.3.5.2."""
    copied, converted = upload(bytes([100])), upload(struct.pack("f", 100.4 / 255), type_=GL.FLOAT)

    def wrong(texels):
        return [
            wrong_texels(texels, np.full((1, 1, 1, 1), n, np.uint8), FORMATS[GL.R8]).item() for n in (100, 101, 102)
        ]

    assert wrong(copied) == [False, True, True]
    assert wrong(converted) == [False, False, True]


def test_a_generated_texel_is_wrong_only_outside_the_range_of_the_texels_around_it():
    base = np.array([10, 20, 30, 40, 50, 60, 70, 80], np.uint8).reshape(1, 1, 8, 1)
    least, greatest, _ = next(mipmap_ranges(base, np.ones((1, 1, 8), bool), 2))
    assert (least.ravel().tolist(), greatest.ravel().tolist()) == ([10, 20, 40, 60], [30, 50, 70, 80])
    generated = np.array([31, 52, 39, 58], np.uint8).reshape(1, 1, 4, 1)
    assert outside_range(generated, least, greatest, FORMATS[GL.R8], 1).ravel().tolist() == [False, True, False, True]
