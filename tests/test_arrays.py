"""The caller's array against the call: each mistake, and the nearest upload that is meant."""

import ctypes

import numpy as np
import pytest
import stage
from OpenGL.GL import *


def picture(height, width, channels=4):
    """Smooth along its rows and columns, with channels that differ, as a photograph is."""
    y, x, channel = np.indices((height, width, channels))
    return (10 + 4 * x + y + 40 * channel).astype(np.uint8)


def upload(data, width=16, height=8, layout=GL_RGBA, type_=GL_UNSIGNED_BYTE, internal=GL_RGBA8, **store):
    glBindTexture(GL_TEXTURE_2D, glGenTextures(1))
    for name, value in store.items():
        glPixelStorei(globals()[f"GL_UNPACK_{name.upper()}"], value)  # cause
    glTexImage2D(GL_TEXTURE_2D, 0, internal, width, height, 0, layout, type_, data)  # cause


def cases(**by_name):
    return pytest.mark.parametrize("case", by_name.values(), ids=by_name)


RGBA, RGB, ODD = picture(8, 16), picture(8, 16, 3), picture(8, 15, 3)
FLOATS = RGBA.astype(np.float32)
INTEGER = {"layout": GL_RGBA_INTEGER, "internal": GL_RGBA8UI}


def roomy(array):
    """The same array with memory after it, for the driver to read past its end."""
    return np.concatenate([array] * 8)[: len(array)]


@cases(
    one_byte=(lambda: upload(roomy(RGBA.ravel()[:-1])), "1 byte past"),
    three_channels_as_four=(lambda: upload(roomy(RGB)), "pass GL_RGB as"),
    unaligned_rows=(lambda: upload(roomy(ODD), 15, layout=GL_RGB), "GL_UNPACK_ALIGNMENT, 1"),
    row_length_left_set=(lambda: upload(roomy(RGBA), row_length=32), "GL_UNPACK_ROW_LENGTH back to 0"),
    skip_left_set=(lambda: upload(roomy(RGBA), skip_rows=1), "GL_UNPACK_SKIP_ROWS back to 0"),
)
def test_an_array_that_is_too_short(scene, case):
    case[0]()
    finding = scene.finding("array-too-short")
    assert finding.severity == "error" and case[1] in finding.message + finding.fix, finding.fix


@pytest.mark.parametrize("rows", [7, 8])
@pytest.mark.parametrize("by_name", [False, True])
def test_a_download_needs_room_too(scene, rows, by_name):
    name, room = stage.texture(RGBA), roomy(RGBA[:rows])
    read, subject, size = (glGetTextureImage, name, [RGBA.nbytes]) if by_name else (glGetTexImage, GL_TEXTURE_2D, [])
    read(subject, 0, GL_RGBA, GL_UNSIGNED_BYTE, *size, room)  # cause
    if rows == 8:
        assert scene.rules() == []
    else:
        assert "writes 64 bytes past" in scene.finding("array-too-short").message


@cases(
    swapped_sizes=(lambda: upload(RGBA, 8, 16), "swap the sizes"),
    four_channels_as_three=(lambda: upload(RGBA, layout=GL_RGB), "pass GL_RGBA as"),
    flat_four_channels_as_three=(lambda: upload(RGBA.tobytes(), layout=GL_RGB), "pass GL_RGBA as"),
    list_of_four_channels_as_three=(lambda: upload(RGBA.reshape(-1, 4), layout=GL_RGB), "pass GL_RGBA as"),
    channels_first=(lambda: upload(np.moveaxis(RGB, -1, 0).copy(), layout=GL_RGB), "moveaxis(array, 0, -1)"),
    colour_as_grey=(lambda: upload(RGB, layout=GL_RED), "pass GL_RGB as"),
    part_without_row_length=(lambda: upload(RGBA, 10, 6), "GL_UNPACK_ROW_LENGTH to 16"),
    bytes_cast_to_words=(lambda: upload(RGBA, type_=GL_UNSIGNED_INT_8_8_8_8_REV), "view(numpy.uint32)"),
)
def test_an_array_of_another_shape(scene, case):
    case[0]()
    assert case[1] in scene.finding("array-shape-mismatch").fix


@pytest.mark.parametrize("swapped", [False, True])
def test_a_volume_is_depth_height_width(scene, swapped):
    glBindTexture(GL_TEXTURE_3D, glGenTextures(1))
    size = (4, 8, 16) if swapped else (16, 8, 4)
    glTexImage3D(GL_TEXTURE_3D, 0, GL_R8, *size, 0, GL_RED, GL_UNSIGNED_BYTE, stage.noise(4, 8, 16))
    assert scene.rules() == ["array-shape-mismatch"] * swapped


@cases(
    float64=(lambda: upload(memoryview(RGBA / 255), type_=GL_FLOAT), "astype(numpy.float32)"),
    float32_as_bytes=(lambda: upload(memoryview(FLOATS / 255)), "GL_FLOAT"),
    ctypes_ints=(lambda: upload((ctypes.c_int32 * RGBA.size)(*RGBA.ravel())), "GL_INT"),
    bytes_of_int64=(lambda: upload(RGBA.astype(np.int64).tobytes()), "astype(numpy.uint8)"),
)
def test_an_array_of_another_type(scene, case):
    case[0]()
    assert case[1] in scene.finding("array-dtype-mismatch").fix


@cases(
    fractions_as_bytes=(lambda: upload(RGBA / 255), "multiply by 255"),
    above_255=(lambda: upload(np.full(RGBA.shape, 256)), "0..255"),
    below_0=(lambda: upload(np.full(RGBA.shape, -1)), "0..255"),
    bytes_as_shorts=(lambda: upload(RGBA, type_=GL_UNSIGNED_SHORT), "GL_UNSIGNED_BYTE"),
    unsigned_as_signed=(lambda: upload(RGBA.tobytes(), type_=GL_BYTE), "GL_UNSIGNED_BYTE"),
    unsigned_cast_to_signed=(lambda: upload(RGBA.astype(np.uint16) * 256, type_=GL_SHORT), "GL_UNSIGNED_SHORT"),
    floats_to_255=(lambda: upload(FLOATS, type_=GL_FLOAT), "0..1"),
    bytes_as_floats=(lambda: upload(RGBA, type_=GL_FLOAT), "0..1"),
)
def test_values_that_are_lost(scene, case):
    case[0]()
    assert case[1] in scene.finding("array-values-lost").fix


@pytest.mark.parametrize(("data", "type_"), [(FLOATS, GL_FLOAT), (RGBA, GL_BYTE)])
def test_pixel_transfer_may_bring_values_into_range(legacy, data, type_):
    glPixelTransferf(GL_RED_SCALE, 1 / 255)
    upload(data, type_=type_)
    assert legacy.rules(notes=True) == []


def test_a_mask_of_ones_is_only_a_note(scene):
    upload(RGBA > 100)
    assert [(finding.rule, finding.severity) for finding in scene.findings(notes=True)] == [("TEX704", "note")]


@cases(
    exact=lambda: upload(RGBA),
    flat_bytes=lambda: upload(RGBA.tobytes()),
    flat_with_spare_bytes=lambda: upload(RGBA.tobytes() + bytes(100)),
    list_of_pixels=lambda: upload(RGBA.reshape(-1, 4)),
    column_of_four_colours=lambda: upload(RGBA[:4, :1].copy(), 4, 1),
    palette=lambda: upload(RGB[0], 16, 1, GL_RGB),
    interleaved_in_a_planar_shape=lambda: upload(RGB.reshape(3, 8, 16), layout=GL_RGB),
    signed_into_signed=lambda: upload(RGBA.tobytes(), type_=GL_BYTE, internal=GL_RGBA8_SNORM),
    signed_and_positive=lambda: upload((RGBA // 2).tobytes(), type_=GL_BYTE),
    rows_of_bytes=lambda: upload(RGBA.reshape(8, 64)),
    grey=lambda: upload(RGBA[..., 0], layout=GL_RED),
    tight_rows=lambda: upload(ODD, 15, layout=GL_RGB, alignment=1),
    padded_rows=lambda: upload(np.pad(ODD.reshape(8, 45), ((0, 0), (0, 3))), 15, layout=GL_RGB),
    last_row_unpadded=lambda: upload(np.pad(ODD.reshape(8, 45), ((0, 0), (0, 3))).ravel()[:-3], 15, layout=GL_RGB),
    sub_rectangle=lambda: upload(RGBA, 10, 6, row_length=16, skip_pixels=6, skip_rows=2),
    top_rows=lambda: upload(RGBA, 16, 4),
    flipped_view=lambda: upload(RGBA[::-1]),
    packed_words=lambda: upload(RGBA.view(np.uint32)[..., 0], type_=GL_UNSIGNED_INT_8_8_8_8_REV),
    words_as_bytes=lambda: upload(memoryview(RGBA.view(np.uint32)[..., 0])),
    read_back_shape=lambda: upload(RGBA.reshape(16, 8, 4)),
    zeros_in_any_shape=lambda: upload(np.zeros((16, 8, 4), np.uint8)),
    bytes_of_floats=lambda: upload((FLOATS / 255).tobytes(), type_=GL_FLOAT),
    float32_buffer=lambda: upload(memoryview(FLOATS / 255), type_=GL_FLOAT),
    float64_cast=lambda: upload(RGBA / 255, type_=GL_FLOAT),
    half_float_bits=lambda: upload(np.float16(RGBA / 255).view(np.uint16).data, type_=GL_HALF_FLOAT),
    int64_in_range=lambda: upload(np.arange(RGBA.size).reshape(RGBA.shape) % 256),
    floats_to_255_cast=lambda: upload(FLOATS),
    high_dynamic_range=lambda: upload(FLOATS, type_=GL_FLOAT, internal=GL_RGBA16F),
    slight_overshoot=lambda: upload(FLOATS / 150, type_=GL_FLOAT),
    integer_mask=lambda: upload(RGBA > 100, **INTEGER),
)
def test_an_upload_that_is_meant_is_quiet(scene, case):
    case()
    assert scene.rules(notes=True) == []
