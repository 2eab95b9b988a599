"""What piglit showed, each as a case of our own."""

import numpy as np
import pytest
import stage
from boundaries import ARRAY, CUBE, ENUM, FACE, FLAT, OPERATION, UNUSED, VALUE, VOLUME, assert_both_sides, cases
from OpenGL.GL import *
from OpenGL.GL.NV.copy_image import glCopyImageSubDataNV
from OpenGL.raw.GL.VERSION import GL_1_0, GL_3_3, GL_4_5

from gltrace import capture, open_trace
from replay.diff import diff_trace

ANSWER = np.zeros(4, np.int32)


def made(target):
    glBindTexture(target, name := int(glGenTextures(1)))
    return name


def attached(call, target, *place, point=GL_COLOR_ATTACHMENT0):
    glBindFramebuffer(GL_FRAMEBUFFER, glGenFramebuffers(1))
    call(GL_FRAMEBUFFER, point, made(target), *place)


def stored_level(level):
    name = made(FLAT)
    glTexStorage2D(FLAT, 2, GL_RGBA8, 4, 4)
    glBindFramebuffer(GL_FRAMEBUFFER, glGenFramebuffers(1))
    glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, name, level)


def level_query(target=FLAT, level=0, pname=GL_TEXTURE_WIDTH):
    GL_1_0.glGetTexLevelParameteriv(target, level, pname, ANSWER)


def copied(name=None, level=0, internal=GL_RGBA8, call=glCopyImageSubData):
    glBindRenderbuffer(GL_RENDERBUFFER, own := glGenRenderbuffers(1))
    glRenderbufferStorage(GL_RENDERBUFFER, internal, 4, 4)
    call(name or own, GL_RENDERBUFFER, level, 0, 0, 0, stage.texture(), FLAT, 0, 0, 0, 0, 4, 4, 1)


# fmt: off
EXPLAINED = {
    "invalid-image-copy": [
        (copied, UNUSED, None, VALUE, "not the name of a renderbuffer"),
        (lambda n: copied(level=n), 1, 0, VALUE, "no level 1"),
        (lambda f: copied(internal=f, call=glCopyImageSubDataNV), GL_R32F, GL_RGBA8, OPERATION, "not the same format"),
    ],
    "invalid-parameter": [
        (lambda p: GL_1_0.glGetTexParameteriv(FLAT, p, ANSWER), GL_TEXTURE_WIDTH, GL_TEXTURE_WRAP_S, ENUM, "WIDTH"),
        (lambda p: level_query(pname=p), GL_TEXTURE_BORDER, GL_TEXTURE_WIDTH, ENUM, "GL_TEXTURE_BORDER"),
        (lambda p: (stage.texture(), level_query(pname=p)), GL_TEXTURE_COMPRESSED_IMAGE_SIZE, GL_TEXTURE_COMPRESSED,
         OPERATION, "only a compressed"),
    ],
    "invalid-target": [
        (level_query, CUBE, FACE, ENUM, "faces"),
        (lambda t: GL_1_0.glGetTexParameteriv(t, GL_TEXTURE_WRAP_S, ANSWER), FACE, CUBE, ENUM, "no texture parameters"),
        (lambda t: attached(glFramebufferTexture, t, 0), GL_TEXTURE_BUFFER, FLAT, OPERATION, "cannot be drawn"),
        (lambda t: attached(glFramebufferTextureLayer, t, 0, 0), FLAT, VOLUME, OPERATION, "no layers"),
    ],
    "negative-count": [(lambda n: GL_3_3.glDeleteSamplers(n, ANSWER.view("u4")), -1, 0, VALUE, "-1")],
    "invalid-level": [(lambda n: level_query(level=n), 40, 3, VALUE, "the level is 40")],
    "not-a-texture": [
        (lambda n: GL_4_5.glGetTextureParameteriv(n or made(FLAT), GL_TEXTURE_WRAP_S, ANSWER), UNUSED, 0,
         OPERATION, "77"),
    ],
    "not-a-sampler": [
        (lambda n: GL_3_3.glGetSamplerParameteriv(n or glGenSamplers(1), GL_TEXTURE_WRAP_S, ANSWER), UNUSED, 0,
         OPERATION, "77"),
    ],
    "region-outside-image": [
        (lambda n: attached(glFramebufferTextureLayer, ARRAY, 0, n), -1, 0, VALUE, "the layer is -1"),
        (lambda n: attached(glFramebufferTextureLayer, CUBE, 0, n), 6, 5, VALUE, "layers 0 to 5"),
        (stored_level, 2, 1, VALUE, "levels 0 to 1"),
    ],
    "incomplete-attachment": [
        (lambda p: attached(glFramebufferTexture, FLAT, 0, point=p), GL_BACK, GL_DEPTH_ATTACHMENT, ENUM, "GL_BACK"),
    ],
    "invalid-unit": [(glClientActiveTexture, GL_TEXTURE31, GL_TEXTURE1, ENUM, "COORDS", "compatibility")],
}
# fmt: on


@pytest.mark.parametrize(("rule", "boundary"), cases(EXPLAINED))
def test_rejected_queries_and_attachments_are_explained(scenes, mesa, rule, boundary):
    assert_both_sides(scenes, rule, boundary)


@pytest.mark.parametrize(
    ("lookup", "found"), [("", []), (" + texelFetch(tex, ivec2(0), 0).xy", ["sampler-format-mismatch"])]
)
def test_a_sampler_that_is_only_measured_need_not_suit_its_texture(scene, lookup, found):
    stage.texture()
    stage.sampling("isampler2D", f"textureSize(tex, 0){lookup}, 0, 1")
    stage.draw()
    assert scene.rules() == found


def diffed(scene):
    scene.close()
    summary = diff_trace(open_trace(scene.path))
    assert summary.clean, summary.text()
    return summary


def test_compressed_mipmaps_are_not_held_to_the_range_of_their_source(legacy, mesa):
    pixels = np.repeat(np.repeat(stage.noise(4, 4, 4) // 128 * 255, 16, 0), 16, 1)
    stage.texture()
    glTexImage2D(FLAT, 0, 0x83F0, 64, 64, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels)
    glGenerateMipmap(FLAT)
    assert diffed(legacy).counts["images"]["generated"] == 6


def test_a_chain_of_emulated_blocks_is_read_back(scene, mesa):
    made(FLAT)
    glTexParameteri(FLAT, GL_TEXTURE_MIN_FILTER, GL_NEAREST)
    for level in range(2):
        size = 16 >> level
        glCompressedTexImage2D(FLAT, level, GL_COMPRESSED_RGBA8_ETC2_EAC, size, size, 0, stage.noise(size * size))
    stage.sampling()
    stage.draw()
    assert diffed(scene).counts["images"]["compared"] == 2


def test_mesas_shifted_values_and_lost_levels_are_named(legacy, mesa):
    stage.texture()
    glTexImage2D(FLAT, 0, GL_R16_SNORM, 32, 32, 0, GL_RED, GL_INT, stage.noise(32, 32, 4).view(np.int32))
    made(FLAT)
    for level in range(6, -1, -1):
        glTexImage2D(
            FLAT, level, GL_RGBA, *[1 << level] * 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, stage.solid(*[1 << level] * 2)
        )
    assert len(diffed(legacy).deviations) == 2


def test_a_copy_between_objects_from_before_the_capture_is_no_finding(driver):
    context = stage.Context()
    name = stage.texture()
    glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer := glGenRenderbuffers(1))
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 4, 4)
    glBindRenderbuffer(GL_RENDERBUFFER, 0)
    glBindTexture(FLAT, 0)
    with capture() as session:
        glCopyImageSubData(renderbuffer, GL_RENDERBUFFER, 0, 0, 0, 0, name, FLAT, 0, 0, 0, 0, 4, 4, 1)
    context.destroy()
    assert session.findings == []
