"""OpenGL 4.6 §8.17, on each side of each boundary. The driver's picture confirms every verdict."""

import pytest
import stage
from OpenGL.GL import *
from OpenGL.raw.GL.VERSION import GL_1_1 as raw


def image(level, width, height=None, target=GL_TEXTURE_2D, format_=GL_RGBA8):
    pixels = stage.solid(width, height or width)
    glTexImage2D(target, level, format_, width, height or width, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels)  # cause


def new_texture(target=GL_TEXTURE_2D):
    glBindTexture(target, name := int(glGenTextures(1)))
    return name


def judge(scene, rule):
    stage.draw()
    assert stage.pixels()[..., :3].any() == (rule is None)
    if rule is None:
        assert scene.rules(notes=True) == []
        return None
    return scene.finding(rule)


@pytest.mark.parametrize(
    ("sizes", "max_level", "rule"),
    [
        ([(8, 8)], 1000, "missing-mip-level"),
        ([(8, 8)], 0, None),
        ([(1, 1)], 1000, None),
        ([(8, 8), (4, 4)], 2, "missing-mip-level"),
        ([(8, 8), (4, 4)], 1, None),
        ([(8, 2), (4, 1), (2, 1)], 1000, "missing-mip-level"),
        ([(8, 2), (4, 1), (2, 1), (1, 1)], 1000, None),
        ([(7, 5), (3, 2), (1, 1)], 1000, None),
        ([(7, 5), (4, 3), (1, 1)], 1000, "mismatched-mip-level"),
        ([(2, 2), (1, 1), (9, 9)], 1000, None),
    ],
)
def test_a_mipmap_filter_needs_every_level_up_to_max_level(scene, sizes, max_level, rule):
    stage.sampling()
    new_texture()
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, max_level)
    for level, size in enumerate(sizes):
        image(level, *size)
    judge(scene, rule)


@pytest.mark.parametrize(("format_", "rule"), [(GL_RGBA8, None), (GL_RGBA16F, "mismatched-mip-level")])
def test_all_levels_share_one_format(scene, format_, rule):
    stage.sampling()
    new_texture()
    image(0, 2)
    image(1, 1, format_=format_)
    judge(scene, rule)


def test_a_base_level_defined_again_is_the_cause_of_its_old_mipmaps_not_fitting(scene):
    stage.sampling()
    stage.texture(min_filter=None)
    glGenerateMipmap(GL_TEXTURE_2D)
    image(0, 16)
    assert "glGenerateMipmap again" in judge(scene, "mismatched-mip-level").fix


@pytest.mark.parametrize(("base", "rule"), [(0, None), (1, "no-base-image")])
def test_the_base_level_needs_an_image(scene, base, rule):
    stage.sampling()
    stage.texture()
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, base)  # cause
    judge(scene, rule)


@pytest.mark.parametrize(("max_level", "rule"), [(1, None), (0, "base-level-above-max")])
def test_the_base_level_may_not_pass_the_max_level(scene, max_level, rule):
    stage.sampling()
    stage.texture(min_filter=None)
    glGenerateMipmap(GL_TEXTURE_2D)
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, 1)
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, max_level)  # cause
    judge(scene, rule)


def test_immutable_storage_clamps_its_level_range(scene):
    stage.sampling()
    name = new_texture()
    glTexStorage2D(GL_TEXTURE_2D, 2, GL_RGBA8, 8, 8)
    for level in (0, 1):
        glClearTexImage(name, level, GL_RGBA, GL_UNSIGNED_BYTE, bytes(stage.RED))
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, 9)
    judge(scene, None)


@pytest.mark.parametrize(
    ("sizes", "words"),
    [([4] * 6, None), ([4] * 5, "face -Z of level 0 has no image"), ([2, 4, 4, 4, 4, 4], "face +X of level 0 is 2x2")],
)
def test_a_cube_needs_six_faces_alike(scene, sizes, words):
    stage.sampling("samplerCube", "texture(tex, vec3(uv, 1))")
    new_texture(GL_TEXTURE_CUBE_MAP)
    glTexParameteri(GL_TEXTURE_CUBE_MAP, GL_TEXTURE_MIN_FILTER, GL_LINEAR)
    for face, size in enumerate(sizes):
        image(0, size, target=GL_TEXTURE_CUBE_MAP_POSITIVE_X + face)
    finding = judge(scene, words and "incomplete-cube-map")
    assert not words or words in finding.why


@pytest.mark.parametrize(
    ("target", "sampler", "depth", "rule"),
    [
        (GL_TEXTURE_2D_ARRAY, "sampler2DArray", 2, None),
        (GL_TEXTURE_2D_ARRAY, "sampler2DArray", 1, "mismatched-mip-level"),
        (GL_TEXTURE_3D, "sampler3D", 1, None),
        (GL_TEXTURE_3D, "sampler3D", 2, "mismatched-mip-level"),
    ],
)
def test_depth_halves_and_layers_do_not(scene, target, sampler, depth, rule):
    stage.sampling(sampler, "texture(tex, vec3(uv, 0))")
    new_texture(target)
    for level, size in enumerate([(2, 2, 2), (1, 1, depth)]):
        data = b"\xff" * (4 * size[0] * size[1] * size[2])
        glTexImage3D(target, level, GL_RGBA8, *size, 0, GL_RGBA, GL_UNSIGNED_BYTE, data)  # cause
    judge(scene, rule)


@pytest.mark.parametrize(
    ("minify", "magnify", "rule"),
    [
        (GL_NEAREST, GL_NEAREST, None),
        (GL_NEAREST_MIPMAP_NEAREST, GL_NEAREST, None),
        (GL_NEAREST_MIPMAP_LINEAR, GL_NEAREST, "filtered-integer-texture"),
        (GL_NEAREST, GL_LINEAR, "filtered-integer-texture"),
    ],
)
@pytest.mark.parametrize("stencil", [False, True])
def test_integer_and_stencil_textures_cannot_be_filtered(mesa, scene, stencil, minify, magnify, rule):
    stage.sampling("usampler2D", "texture(tex, uv).r == 7u")
    new_texture()
    layout = (GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8) if stencil else (GL_RED_INTEGER, GL_UNSIGNED_INT)
    raw.glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH24_STENCIL8 if stencil else GL_R32UI, 1, 1, 0, *layout, b"\7\0\0\0")
    glTexParameteri(GL_TEXTURE_2D, GL_DEPTH_STENCIL_TEXTURE_MODE, GL_STENCIL_INDEX)
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, minify)  # cause
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, magnify)  # cause
    judge(scene, rule)


@pytest.mark.parametrize(
    ("own", "samplers", "rule"),
    [(GL_LINEAR, GL_LINEAR_MIPMAP_LINEAR, "missing-mip-level"), (GL_LINEAR_MIPMAP_LINEAR, GL_LINEAR, None)],
)
def test_the_units_sampler_object_decides(scene, own, samplers, rule):
    stage.sampling()
    stage.texture(min_filter=own)
    glSamplerParameteri(sampler := glGenSamplers(1), GL_TEXTURE_MIN_FILTER, samplers)
    glBindSampler(0, sampler)  # cause
    judge(scene, rule)


@pytest.mark.parametrize(
    ("wrap", "rules"), [(GL_CLAMP_TO_EDGE, []), (GL_REPEAT, ["rectangle-under-repeating-sampler"])]
)
def test_a_rectangle_under_a_sampler_object_must_clamp(scene, wrap, rules):
    """Mesa samples it all the same, so the picture says nothing here."""
    stage.sampling("sampler2DRect")
    new_texture(GL_TEXTURE_RECTANGLE)
    image(0, 4, target=GL_TEXTURE_RECTANGLE)
    glBindSampler(0, sampler := glGenSamplers(1))
    glSamplerParameteri(sampler, GL_TEXTURE_MIN_FILTER, GL_LINEAR)
    glSamplerParameteri(sampler, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE)
    glSamplerParameteri(sampler, GL_TEXTURE_WRAP_T, wrap)
    stage.draw()
    assert scene.rules() == rules


def test_each_element_of_a_sampler_array_is_checked(scene):
    program = stage.program(
        "uniform sampler2D maps[2]; void main() { color = texture(maps[0], uv) * texture(maps[1], uv); }"
    )
    glUniform1iv(glGetUniformLocation(program, "maps"), 2, [0, 3])
    stage.texture()
    glActiveTexture(GL_TEXTURE3)
    new_texture()
    image(0, 4)
    assert judge(scene, "missing-mip-level").via == 'sampler2D "maps[1]" on unit 3'


def test_a_texture_that_no_active_sampler_reads_is_not_judged(scene):
    stage.program("uniform sampler2D unused; void main() { color = vec4(1); }")
    stage.texture(min_filter=None)
    judge(scene, None)


def test_a_parameter_set_before_the_bind_is_named_as_the_cause(scene):
    stage.sampling()
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR)  # cause
    stage.texture(min_filter=None)
    assert "default GL_TEXTURE_2D texture" in judge(scene, "missing-mip-level").related[0].note


def test_a_finding_comes_once_with_a_count_and_stops_when_the_fault_is_mended(scene):
    stage.sampling()
    stage.texture(min_filter=None)
    for _ in range(100):
        stage.draw()
    glGenerateMipmap(GL_TEXTURE_2D)
    for _ in range(100):
        stage.draw()
    assert [finding.count for finding in scene.findings()] == [100]


def test_a_fault_that_starts_after_many_clean_draws_is_found(scene):
    stage.sampling()
    first, second = stage.texture(), stage.texture()
    for name in [first, second] * 50:
        glBindTexture(GL_TEXTURE_2D, name)
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR)
        stage.draw()
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR)  # cause
    judge(scene, "missing-mip-level")


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize(("enabled", "count"), [(True, 50), (False, 0)])
def test_fixed_function_draws_are_judged_for_enabled_targets(legacy, listed, enabled, count):
    def quad():
        glBindTexture(GL_TEXTURE_2D, name)
        glBegin(GL_POINTS)
        glVertex2f(0, 0)
        glEnd()

    name = stage.texture(min_filter=None)
    glEnable(GL_TEXTURE_2D)
    glPushAttrib(GL_ENABLE_BIT)
    glDisable(GL_TEXTURE_2D)
    glNewList(1, GL_COMPILE)
    quad()
    glEndList()
    if enabled:
        glPopAttrib()
    for _ in range(50):
        glCallList(1) if listed else quad()
    assert sum(finding.count for finding in legacy.findings() if finding.rule == "TEX101") == count


@pytest.mark.parametrize("nested", [False, True])
def test_a_list_that_was_sound_many_times_is_judged_again_from_where_it_changed(legacy, nested):
    glEnable(GL_TEXTURE_2D)
    spoilt, sound = stage.texture(), stage.texture()
    glNewList(1, GL_COMPILE)
    glRectf(0, 0, 1, 1)
    for _ in range(50):
        glBindTexture(GL_TEXTURE_2D, spoilt)
        glRectf(0, 0, 1, 1)
    glBindTexture(GL_TEXTURE_2D, sound)
    glRectf(0, 0, 1, 1)
    glEndList()
    glNewList(2, GL_COMPILE), glCallList(1), glEndList()
    for number in range(60):
        if number == 50:
            glBindTexture(GL_TEXTURE_2D, spoilt)
            glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR)  # cause
            glBindTexture(GL_TEXTURE_2D, sound)
        glCallList(1 + nested)
    (finding,) = legacy.findings()
    assert (finding.name, finding.location.text, finding.count) == ("missing-mip-level", "glCallList(1 + nested)", 10)
