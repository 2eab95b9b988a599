"""Draws without a program, and glEnable of texture targets."""

import pytest
import stage
from OpenGL.GL import *

import gltrace


def quad(coordinates=True):
    """Gives the colour that it drew."""
    glBegin(GL_QUADS)
    for x, y in ((0, 0), (1, 0), (1, 1), (0, 1)):
        if coordinates:
            glTexCoord2f(x, y)
        glVertex2f(2 * x - 1, 2 * y - 1)
    glEnd()
    return tuple(stage.pixels()[0, 0])


def use(name, target=GL_TEXTURE_2D):
    glBindTexture(target, name)  # cause


def volume(target):
    use(name := glGenTextures(1), target)
    glTexImage3D(target, 0, GL_RGBA8, 1, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, bytes(stage.BLUE))
    return name


@pytest.mark.parametrize("enabled_on", [None, 0, 1])
def test_a_texture_shows_only_where_its_unit_is_enabled(legacy, enabled_on):
    use(stage.texture())
    if enabled_on is not None:
        glActiveTexture(GL_TEXTURE0 + enabled_on)
        glEnable(GL_TEXTURE_2D)
    assert (quad() == stage.RED) == (enabled_on == 0)
    if enabled_on == 0:
        assert legacy.rules(notes=True) == []
    else:
        fix = legacy.finding("texturing-disabled").fix
        assert "glEnable(GL_TEXTURE_2D)" in fix and ("unit 0" in fix) == (enabled_on == 1)


def test_a_glDisable_is_the_cause(legacy):
    glEnable(GL_TEXTURE_2D)
    stage.texture()
    glDisable(GL_TEXTURE_2D)  # cause
    quad()
    legacy.finding("texturing-disabled")


@pytest.mark.parametrize("order", [(False, True), (True, False)])
def test_untextured_draws_may_come_before_or_after_textured_ones(legacy, order):
    use(stage.texture())
    for textured in order:
        (glEnable if textured else glDisable)(GL_TEXTURE_2D)
        assert (quad() == stage.RED) == textured
    assert legacy.rules(notes=True) == []


def test_a_program_without_texture_coordinates_did_not_mean_to_texture(legacy):
    use(stage.texture())
    quad(coordinates=False)
    assert legacy.rules(notes=True) == []


def test_a_texture_may_be_left_bound_from_loading(legacy):
    shown, _ = stage.texture(), stage.texture()
    quad()
    use(shown)
    glEnable(GL_TEXTURE_2D)
    assert quad() == stage.RED
    assert legacy.rules(notes=True) == []


@pytest.mark.parametrize("bound_for_use", [False, True])
def test_the_last_of_several_loaded_textures_counts_only_once_it_is_bound_for_use(legacy, bound_for_use):
    _, last = stage.texture(), stage.texture()
    if bound_for_use:
        use(last)
    quad()
    assert legacy.rules(notes=True) == ["texturing-disabled"] * bound_for_use


def test_a_finding_is_not_split_by_the_first_frame_end(legacy):
    """Until then, read-backs stand for frame ends. The scene also checks that the offline findings are equal."""
    use(stage.texture())
    quad()
    gltrace.frame()
    glEnable(GL_TEXTURE_2D)
    glDisable(GL_TEXTURE_2D)
    quad()
    assert legacy.finding("texturing-disabled").count == 2


def test_a_texture_may_wait_for_a_shader(legacy):
    use(stage.texture())
    quad()
    stage.sampling()
    stage.draw()
    assert legacy.rules(notes=True) == []


def test_glPopAttrib_turns_texturing_on_again(legacy):
    use(stage.texture())
    glEnable(GL_TEXTURE_2D)
    glPushAttrib(GL_ENABLE_BIT)
    glDisable(GL_TEXTURE_2D)
    quad()
    glPopAttrib()
    assert quad() == stage.RED
    assert legacy.rules(notes=True) == []


@pytest.mark.parametrize("left_on", [False, True])
def test_an_enabled_3d_texture_takes_the_place_of_a_2d_one(legacy, left_on):
    volume(GL_TEXTURE_3D)
    glEnable(GL_TEXTURE_3D)  # cause
    quad()
    if not left_on:
        glDisable(GL_TEXTURE_3D)
    use(stage.texture())
    glEnable(GL_TEXTURE_2D)
    assert quad() == (stage.BLUE if left_on else stage.RED)
    if left_on:
        assert "glDisable(GL_TEXTURE_3D)" in legacy.finding("texturing-disabled").fix
    else:
        assert legacy.rules(notes=True) == []


@pytest.mark.parametrize("shader", [False, True])
def test_an_array_texture_needs_a_shader(legacy, shader):
    volume(GL_TEXTURE_2D_ARRAY)
    quad()
    if shader:
        stage.sampling("sampler2DArray", "texture(tex, vec3(uv, 0))")
        stage.draw()
        assert legacy.rules(notes=True) == []
    else:
        legacy.finding("array-texture-without-shader")


@pytest.mark.parametrize(
    ("profile", "target", "rule"),
    [
        ("compatibility", GL_TEXTURE_2D, None),
        ("compatibility", GL_TEXTURE_2D_ARRAY, "array-texture-without-shader"),
        ("core", GL_TEXTURE_2D, "texture-enabled-in-core"),
        ("core", GL_TEXTURE_CUBE_MAP_SEAMLESS, None),
        ("es", GL_TEXTURE_2D, "texture-enabled-in-core"),
    ],
)
@pytest.mark.parametrize("enable", [False, True])
def test_only_fixed_function_targets_can_be_enabled(scenes, profile, target, rule, enable):
    scene = scenes(profile)
    with stage.refused():
        (glEnable if enable else glDisable)(target)  # cause
    if rule:
        assert scene.finding(rule).driver_error == "GL_INVALID_ENUM"
    else:
        assert scene.rules(notes=True) == []


@pytest.mark.parametrize(
    "fate", ["forgotten", "used later", "used and deleted", "no coordinates", "bound as it draws", "listed"]
)
def test_a_texture_that_is_never_bound_again(legacy, fate):
    name = stage.texture()
    use(0)
    glEnable(GL_TEXTURE_2D)
    assert quad(coordinates=fate != "no coordinates") != stage.RED
    if fate.startswith("used"):
        use(name)
        quad()
    elif fate == "bound as it draws":
        use(0)
    elif fate == "listed":
        glNewList(1, GL_COMPILE)
        use(name)
        glEndList()
    if fate.endswith("deleted"):
        glDeleteTextures([name])
    if fate == "forgotten":
        legacy.finding("nothing-bound")
    else:
        assert legacy.rules(notes=True) == []


def set_filter():
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST)  # cause


@pytest.mark.parametrize("earlier_blocks", [0, 40])
@pytest.mark.parametrize("change", ["bind", "parameter", "no texture call"])
def test_a_texture_call_inside_a_block_is_named(legacy, change, earlier_blocks):
    name = stage.texture()
    glEnable(GL_TEXTURE_2D)
    for _ in range(earlier_blocks):
        quad()
    glBindTexture(GL_TEXTURE_2D, name)
    glBegin(GL_QUADS)
    {"bind": lambda: use(name), "parameter": set_filter, "no texture call": lambda: glLineWidth(2)}[change]()
    with stage.refused():
        glEnd()
    if change == "no texture call":
        assert legacy.rules() == ["unexplained-gl-error"]
    else:
        assert len(legacy.finding("begin-end-misuse").related) == 1
