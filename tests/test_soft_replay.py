"""`gltrace replay --backend soft` on recorded programs."""

import ctypes
import tracemalloc

import numpy as np
import pytest
import stage
from OpenGL.GL import *

from gltrace import GltraceError
from gltrace.trace.reader import Trace
from replay import Texture, replay_trace, texture_at
from replay.soft.run import replay_soft

RAMP = np.arange(8 * 8 * 4, dtype=np.uint8).reshape(8, 8, 4)


def replayed(path, output, until=None):
    """The read-back counts, and the saved pictures in the order in which their textures were made."""
    with Trace(path) as trace:
        summary = replay_soft(trace, verify=True, until=until, output=output)
    return summary.readbacks, [np.load(file) for file in sorted(output.glob("textures/*.npy"))]


def test_a_sub_upload_follows_the_unpack_state_and_leaves_the_rest_unknown(record, tmp_path):
    readbacks, (mask, picture) = replayed(record("diff_scenes.py", "atlas"), tmp_path)
    assert np.array_equal(picture[1:3, 4:7], RAMP[5:7, 2:5, [2, 1, 0, 3]])
    assert np.argwhere(mask[..., 0]).tolist() == [[y, x] for y in (1, 2) for x in (4, 5, 6)]
    assert readbacks == {"matched": 0, "differed": 0, "undefined": 1}


def test_a_texture_is_saved_as_it_was_when_deleted_or_at_the_chosen_call(record, tmp_path):
    path = record("diff_scenes.py", "replaced")
    readbacks, pictures = replayed(path, tmp_path / "end")
    assert np.array_equal(pictures, [RAMP + 1, RAMP + 2])
    assert readbacks == {"matched": 1, "differed": 0, "undefined": 0}

    with Trace(path) as trace:
        first_upload = next(call.index for call in trace.calls() if call.function.role == "upload")
    assert np.array_equal(replayed(path, tmp_path / "at", first_upload)[1], [RAMP])
    assert replayed(path, tmp_path / "before", first_upload - 1)[1] == []


def test_a_write_through_a_view_of_a_view_shows_in_the_origin_and_outlives_it(record, tmp_path):
    readbacks, (origin, words, inner) = replayed(record("diff_scenes.py", "views"), tmp_path)
    expected = np.full((3, 8, 8, 4), (9, 8, 7, 6), np.uint8)
    expected[2], expected[0, 6, 5] = RAMP, RAMP[0, 1]
    assert np.array_equal(origin, expected)
    assert np.array_equal(words, expected[1:].view(np.uint32))
    assert np.array_equal(inner, RAMP.view(np.uint16))
    assert readbacks["matched"] == 1


def test_a_clear_makes_texels_unknown_until_they_are_uploaded_again(record, tmp_path):
    readbacks, (mask, picture) = replayed(record("diff_scenes.py", "drawn_over"), tmp_path)
    assert np.count_nonzero(mask) == 4
    assert np.array_equal(picture[:2, :2], RAMP[:2, :2])
    assert not picture[2:].any()
    assert readbacks == {"matched": 0, "differed": 0, "undefined": 1}


def test_what_the_trace_does_not_give_is_neither_compared_nor_saved(record, tmp_path):
    assert replayed(record("diff_scenes.py", "unknowable"), tmp_path) == (
        {"matched": 0, "differed": 0, "undefined": 2},
        [],
    )


def test_read_backs_match_in_every_format(record):
    with Trace(record("diff_matrix.py", "formats")) as trace:
        readbacks = replay_soft(trace, verify=True, until=None, output=None).readbacks
    # The one that is undefined has NaNs among its packed floats.
    assert readbacks == {"matched": 98, "differed": 0, "undefined": 1}


def test_a_read_back_that_differs_fails_verification(record):
    with Trace(record("diff_scenes.py", "replaced")) as trace:
        events = list(trace)
        read = next(event for event in events if getattr(event, "function", None) and event.function.role == "readback")
        data = bytes(read.args[-1])
        read.args = (*read.args[:-1], bytes([data[0] + 1]) + data[1:])
        summary = replay_soft(events, verify=True, until=None, output=None)
    assert summary.readbacks == {"matched": 0, "differed": 1, "undefined": 0}
    assert not summary.clean


@pytest.mark.parametrize("backend", ["gpu", "soft"])
def test_a_view_of_a_view_keeps_the_write_after_the_origin_has_gone(record, tmp_path, backend):
    replay_trace(record("diff_scenes.py", "views"), backend=backend, output=tmp_path)
    origin, words, inner = (np.load(file) for file in sorted(tmp_path.glob("textures/*.npy")))
    assert np.array_equal(origin[2], RAMP) and np.array_equal(words[1], RAMP.view(np.uint32))
    assert np.array_equal(inner, RAMP.view(np.uint16))


def test_uploads_from_parts_of_a_pixel_buffer_have_its_bytes_of_that_moment(scene):
    stage.texture(RAMP)
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, glGenBuffers(1))
    glBufferData(GL_PIXEL_UNPACK_BUFFER, stage.noise(4096), GL_STREAM_DRAW)
    for number in range(80):
        glBufferSubData(GL_PIXEL_UNPACK_BUFFER, number * 37 % 900, stage.noise(100 + number * 7, seed=number))
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 8, 8, GL_RGBA, GL_UNSIGNED_BYTE, ctypes.c_void_p(number * 52 % 2000))
        glBufferSubData(GL_PIXEL_UNPACK_BUFFER, 500, stage.noise(400, seed=number))
        glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE)
    scene.close()
    assert replay_trace(scene.path, backend="soft", verify=True).readbacks == {
        "matched": 80,
        "differed": 0,
        "undefined": 0,
    }


def test_the_texels_of_deleted_textures_are_freed(scene):
    for seed in range(40):
        name = stage.texture(stage.noise(512, 512, 4, seed=seed))
        glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE)
        glDeleteTextures([name])
    scene.close()
    tracemalloc.start()
    matched = replay_trace(scene.path, backend="soft", verify=True).readbacks["matched"]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert matched == 40 and peak < 30 << 20


def test_a_texture_is_read_from_the_driver_at_a_draw_in_immediate_mode(legacy):
    name = stage.texture()
    glBindFramebuffer(GL_FRAMEBUFFER, glGenFramebuffers(1))
    glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, name, 0)
    glClearColor(0, 1, 0, 1), glClear(GL_COLOR_BUFFER_BIT), glBindFramebuffer(GL_FRAMEBUFFER, 0)
    stage.sampling()
    glBegin(GL_POINTS), glVertex2f(0, 0), glEnd()
    legacy.close()
    assert texture_at(legacy.path, "tex", gpu=True).fetch([0, 0]).tolist() == [0, 1, 0, 1]


def test_a_coordinate_that_is_no_number_gives_none():
    texture = Texture.from_array(RAMP).with_state(min_filter="NEAREST", mag_filter="NEAREST")
    assert np.isnan(texture.sample([[np.nan, 0], [0, 0]])).all(axis=1).tolist() == [True, False]


@pytest.mark.parametrize("state", [{"border": 0}, {"min_lod": "x"}])
def test_sampler_state_of_the_wrong_kind_is_refused_by_name(state):
    with pytest.raises(GltraceError, match=next(iter(state))):
        Texture.from_array(RAMP).with_state(**state)
