"""Render targets, invalidation and mappings, as the software back end and two-trace diffs see them."""

import numpy as np
import pytest

from replay import texture_at

PRELUDE = """
import ctypes, sys
import numpy as np
import stage
from OpenGL.GL import *

second = sys.argv[1:] == ["second"]
context = stage.Context(PROFILE)

def target(texture, colour=None):
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer := glGenFramebuffers(1))
    glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 0)
    if colour:
        glClearBufferfv(GL_COLOR, 0, colour)
        glBindFramebuffer(GL_FRAMEBUFFER, 0)
    return framebuffer

def mapped(address, length):
    return np.ctypeslib.as_array((ctypes.c_ubyte * length).from_address(address))
"""


@pytest.fixture
def run(driver, gltrace, script, tmp_path):
    paths = (tmp_path / f"{number}.gltrace" for number in range(9))

    def record(*lines, options=(), second=False, profile="core"):
        source, path = "\n".join((PRELUDE.replace("PROFILE", repr(profile)), *lines)), next(paths)
        result = gltrace("run", "-o", path, *options, script(source), *["second"] * second)
        assert result.returncode == 0, result.stderr
        return path

    return record


SHOW = "stage.sampling(); stage.draw()"


def test_snapshots_in_one_trace_alone_are_no_difference(run, report):
    lines = ("target(stage.texture(), (0, 1, 0, 1))", SHOW)
    assert report("diff", run(*lines), run(*lines, options=["--snapshots"]))["images"]["skipped"] == 1


def test_another_render_target_is_a_difference_without_snapshots(run, report):
    lines = (
        "names = [stage.texture(), stage.texture()]",
        "for name in names: target(name, (name == names[0], 1, 0, 1))",
        "glBindTexture(GL_TEXTURE_2D, names[second])",
        SHOW,
    )
    assert report("diff", run(*lines), run(*lines, second=True), status=1)["differences"][0]["field"] == "the binding"


def test_the_write_of_the_face_that_differs_is_named(run, report, tmp_path):
    upload = "glTexSubImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, 0, 0, 0, 4, 4, GL_RGBA, GL_UNSIGNED_BYTE, {})"
    lines = (
        "glBindTexture(GL_TEXTURE_CUBE_MAP, glGenTextures(1)); glTexStorage2D(GL_TEXTURE_CUBE_MAP, 1, GL_RGBA8, 4, 4)",
        "face = 1; " + upload.format("stage.noise(4, 4, 4, seed=second)"),
        "for face in (0, 2, 3, 4, 5): " + upload.format("stage.solid(4, 4)"),
        "if second: glEnable(GL_TEXTURE_CUBE_MAP_SEAMLESS)",
        "stage.sampling('samplerCube', 'texture(tex, vec3(uv, 1))'); stage.draw()",
    )
    for kept, word in ((lines, "SEAMLESS"), ((*lines[:3], lines[4]), "seed=second")):
        lead = report("diff", run(*kept), run(*kept, second=True), status=1)["differences"][0]
        (in_b,) = (each for each in lead["related"] if each["note"] == "b set it here")
        assert word in (tmp_path / "program.py").read_text().splitlines()[in_b["location"]["line"] - 1]


def test_row_padding_is_no_difference(run, report):
    lines = (
        "stage.texture(); rows = np.full((4, 12), second, np.uint8); rows[:, :9] = 7",
        "glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, 3, 4, 0, GL_RGB, GL_UNSIGNED_BYTE, rows)",
        SHOW,
    )
    assert report("diff", run(*lines), run(*lines, second=True))["calls"]["differed"] == 0


def test_an_invalidated_attachment_is_unknown_and_a_finding(run, report):
    whole, part = (
        run("target(stage.texture())", call, "glBindFramebuffer(GL_FRAMEBUFFER, 0)", SHOW)
        for call in (
            "glInvalidateFramebuffer(GL_FRAMEBUFFER, 1, [GL_COLOR_ATTACHMENT0])",
            "glInvalidateSubFramebuffer(GL_FRAMEBUFFER, 1, [GL_COLOR_ATTACHMENT0], -1, 1, 3, 9)",
        )
    )
    assert np.isnan(texture_at(whole, 1).level()).all()
    assert np.isnan(texture_at(part, 1).level()).all(axis=-1).sum(axis=0).tolist() == [3, 3, 0, 0]
    assert "invalidated" in report("validate", whole, status=1)["findings"][0]["related"][0]["note"]
    assert report("validate", part)["findings"] == []


def test_a_mapping_can_invalidate_the_rest_of_its_buffer(run):
    path = run(
        "glBindBuffer(GL_TEXTURE_BUFFER, buffer := glGenBuffers(1))",
        "glBufferData(GL_TEXTURE_BUFFER, 16, stage.noise(16), GL_STATIC_DRAW)",
        "glBindTexture(GL_TEXTURE_BUFFER, glGenTextures(1)); glTexBuffer(GL_TEXTURE_BUFFER, GL_RGBA8, buffer)",
        "mapped(glMapBufferRange(GL_TEXTURE_BUFFER, 0, 4, GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT), 4)[:] = 7",
        "glUnmapBuffer(GL_TEXTURE_BUFFER)",
    )
    assert np.isnan(texture_at(path, 1).level()).all(axis=-1).tolist() == [False, True, True, True]


def test_old_bytes_put_back_into_a_persistent_mapping_are_recorded(run, report):
    upload = "memory[:] = 5; glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 4, 4, GL_RGBA, GL_UNSIGNED_BYTE, None)"
    path = run(
        "stage.texture(); glBindBuffer(GL_PIXEL_UNPACK_BUFFER, glGenBuffers(1))",
        "flags = GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT",
        "glBufferStorage(GL_PIXEL_UNPACK_BUFFER, 64, None, flags | GL_DYNAMIC_STORAGE_BIT)",
        "memory = mapped(glMapBufferRange(GL_PIXEL_UNPACK_BUFFER, 0, 64, flags), 64)",
        upload,
        "glFinish(); glBufferSubData(GL_PIXEL_UNPACK_BUFFER, 0, 64, stage.noise(64)); glFinish()",
        upload,
        "glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE)",
    )
    for backend in ("gpu", "soft"):
        assert report("replay", path, "--verify", "--backend", backend)["readbacks"]["matched"] == 1


def test_unsized_floats_of_es_are_not_held_to_the_range_of_bytes(run, report):
    path = run(
        "stage.texture(min_filter=GL_NEAREST); glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST)",
        "glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 4, 4, 0, GL_RGBA, GL_FLOAT, np.full((4, 4, 4), 2, 'f4'))",
        "stage.program('uniform sampler2D tex; void main() { color = texture(tex, uv); }', version='300 es')",
        "stage.draw()",
        profile="es",
    )
    assert report("diff", path)["lookups"]["compared"] == 0


@pytest.mark.parametrize(
    "drawing",
    [
        "other = stage.Context(share=context); target(name, (0, 1, 0, 1)); context.make_current()",
        "framebuffer = target(name); glBindFramebuffer(GL_FRAMEBUFFER, 0); glDeleteTextures([name]);"
        "glBindFramebuffer(GL_FRAMEBUFFER, framebuffer); glClearBufferfv(GL_COLOR, 0, (0, 1, 0, 1));"
        "glBindFramebuffer(GL_FRAMEBUFFER, 0)",
    ],
)
def test_snapshots_follow_shared_contexts_and_views(run, drawing):
    path = run(
        "glBindTexture(GL_TEXTURE_2D, name := glGenTextures(1)); glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4)",
        "glTextureView(view := glGenTextures(1), GL_TEXTURE_2D, name, GL_RGBA8, 0, 1, 0, 1)",
        drawing,
        "glBindTexture(GL_TEXTURE_2D, view)",
        SHOW,
        options=["--snapshots"],
    )
    assert texture_at(path, "tex").sample([0.5, 0.5]).tolist() == [0, 1, 0, 1]
