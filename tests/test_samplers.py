"""A sampler uniform against what its unit holds."""

import numpy as np
import pytest
import stage
from OpenGL.GL import *

from gltrace.model.glsl_scan import names_always_reached

OPTIONAL = "uniform sampler2D tex; uniform int on; void main() { color = on == 1 ? texture(tex, uv) : vec4(1); }"


def depth_texture():
    glBindTexture(GL_TEXTURE_2D, glGenTextures(1))
    depths = np.float32([0.5])
    glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT24, 1, 1, 0, GL_DEPTH_COMPONENT, GL_FLOAT, depths)  # cause


def array_texture():
    glBindTexture(GL_TEXTURE_2D_ARRAY, glGenTextures(1))  # cause
    glTexImage3D(GL_TEXTURE_2D_ARRAY, 0, GL_RGBA8, 1, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, bytes(4))


@pytest.mark.parametrize("shadow", [False, True])
@pytest.mark.parametrize("mode", [None, GL_NONE, GL_COMPARE_REF_TO_TEXTURE])
@pytest.mark.parametrize("through_sampler_object", [False, True])
def test_shadow_samplers_and_compare_mode_go_together(scene, shadow, mode, through_sampler_object):
    stage.sampling(*(("sampler2DShadow", "texture(tex, vec3(uv, 0.2))") if shadow else ()))
    depth_texture()
    if through_sampler_object:
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_NONE if mode else GL_COMPARE_REF_TO_TEXTURE)
        glBindSampler(0, sampler := glGenSamplers(1))  # cause
        glSamplerParameteri(sampler, GL_TEXTURE_COMPARE_MODE, mode or GL_NONE)
    elif mode is not None:
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, mode)  # cause
    stage.draw()
    if shadow == bool(mode):
        assert scene.rules() == []
    else:
        scene.finding("compare-mode-mismatch")


@pytest.mark.parametrize("sampler", ["sampler2D", "isampler2D", "usampler2D", "sampler2DShadow"])
@pytest.mark.parametrize(
    ("format_", "layout", "fitting"),
    [(GL_R8, GL_RED, "sampler2D"), (GL_R8I, GL_RED_INTEGER, "isampler2D"), (GL_R8UI, GL_RED_INTEGER, "usampler2D")],
)
def test_a_sampler_type_must_fit_the_format(scene, sampler, format_, layout, fitting):
    stage.sampling(sampler, "texture(tex, vec3(uv, 0))" if "Shadow" in sampler else "texture(tex, uv)")
    glBindTexture(GL_TEXTURE_2D, glGenTextures(1))
    glTexImage2D(GL_TEXTURE_2D, 0, format_, 1, 1, 0, layout, GL_UNSIGNED_BYTE, b"\1")  # cause
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST)
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST)
    stage.draw()
    if sampler == fitting:
        assert scene.rules() == []
    else:
        assert f"declare the uniform as {fitting}," in scene.finding("sampler-format-mismatch").fix


@pytest.mark.parametrize("optional", [False, True])
def test_a_texture_at_another_target_is_not_seen(scene, optional):
    stage.program(OPTIONAL) if optional else stage.sampling()
    array_texture()
    stage.draw()
    assert "sampler2DArray" in scene.finding("sampler-target-mismatch").fix


def test_an_optional_map_may_share_its_unit_with_a_texture_for_a_later_pass(scene):
    stage.program(OPTIONAL)
    array_texture()
    stage.draw()
    stage.sampling("sampler2DArray", "texture(tex, vec3(uv, 0))")
    stage.draw()
    assert scene.rules() == []


def test_an_empty_unit_is_a_note_for_an_optional_map(scene):
    stage.program(OPTIONAL)
    stage.draw()
    assert [(finding.name, finding.severity) for finding in scene.findings(notes=True)] == [("nothing-bound", "note")]


def test_an_empty_unit_is_a_warning_where_the_shader_always_reads_it(scene):
    stage.sampling()
    stage.texture()
    glBindTexture(GL_TEXTURE_2D, 0)  # cause
    stage.draw()
    assert scene.finding("nothing-bound").severity == "warning"


def test_a_uniform_set_to_a_textures_name_is_the_cause(scene):
    program = stage.program(OPTIONAL)
    glUniform1i(glGetUniformLocation(program, "tex"), stage.texture())  # cause
    stage.draw()
    assert "not to the texture's name" in scene.finding("nothing-bound").fix


def test_a_bind_before_its_glActiveTexture_is_the_cause(scene):
    program, name = stage.sampling(), stage.texture()
    glUniform1i(glGetUniformLocation(program, "tex"), 2)
    glBindTexture(GL_TEXTURE_2D, name)  # cause
    glActiveTexture(GL_TEXTURE2)
    stage.draw()
    assert "glActiveTexture before glBindTexture" in scene.finding("nothing-bound").fix


@pytest.mark.parametrize("bound_again", [False, True])
def test_a_delete_is_the_cause_of_the_empty_unit_that_it_leaves(legacy, bound_again):
    stage.sampling()
    glDeleteTextures([name := stage.texture()])  # cause
    if bound_again:
        glBindTexture(GL_TEXTURE_2D, name)
    stage.draw()
    legacy.finding("deleted-texture-sampled")


def test_an_optional_map_may_be_deleted_and_switched_off(scene):
    switch = glGetUniformLocation(stage.program(OPTIONAL), "on")
    name = stage.texture()
    glUniform1i(switch, 1)
    stage.draw()
    glDeleteTextures([name])
    glUniform1i(switch, 0)
    stage.draw()
    assert scene.rules() == []


@pytest.mark.parametrize(("bound_for_use", "rules"), [(False, []), (True, ["missing-mip-level"])])
def test_a_render_target_left_on_an_optional_maps_unit_is_no_mistake(scene, bound_for_use, rules):
    stage.program(OPTIONAL)
    name = stage.texture(min_filter=None)
    glBindFramebuffer(GL_FRAMEBUFFER, glGenFramebuffers(1))
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, name, 0)
    glBindFramebuffer(GL_FRAMEBUFFER, 0)
    stage.draw()
    if bound_for_use:
        glBindTexture(GL_TEXTURE_2D, name)
    stage.draw()
    assert scene.rules() == rules


@pytest.mark.parametrize(
    ("body", "always"),
    [
        ("c = texture(a, uv);", True),
        ("c = vec4(texture2D(a, uv).rgb, 1.0) * 2.0; if (x) c = d;", True),
        ("if (texture(a, uv).a < 0.5) discard;", True),
        ("c = fetch(a);", True),
        ("c = own();", True),
        ("if (x) { c = d; } c = texture(a, uv);", True),
        ("if (x) c = texture(a, uv);", False),
        ("if (x) c = d; else c = texture(a, uv);", False),
        ("if (x) { c = d; } else { c = texture(a, uv); }", False),
        ("c = x ? texture(a, uv) : d;", False),
        ("b = x && texture(a, uv).a > 0.0;", False),
        ("for (int i = 0; i < n; i++) c += texture(a, uv);", False),
        ("if (x) { c = d; return; } c = texture(a, uv);", False),
        ("if (x) c = fetch(a);", False),
        ("c = vec4(textureSize(a, 0), 0, 0);", False),
        ("/* c = texture(a, uv); */ // texture(a, uv)\n", False),
        ("\n#ifdef GL_ARB_gpu_shader5\nif (x)\n#endif\nc = texture(a, uv);", False),
        ("c =\n#ifdef GL_ARB_gpu_shader5\n!x ? vec4(1) :\n#endif\ntexture(a, uv);", False),
        ("\n#define WHEN(x) if (x)\n#define MAYBE WHEN(x)\nMAYBE c = texture(a, uv);", False),
        ("\n#define HALF 0.5\nc = HALF * texture(a, uv);", True),
        ("\n#ifdef X\nif (x)\n#endif\nc = texture(a, uv);", True),
        ("\n#define X\n#ifdef X\nif (x)\n#endif\nc = texture(a, uv);", False),
        *(
            (
                f"\n#define N 3\n#define F(x) x\n#define U\n#undef U\n#if {condition}\nc = texture(a, uv);\n#endif\n",
                always,
            )
            for condition, always in {
                "N > 2 && !defined(U)": True,
                "(N) == 3 || GL_ES": True,
                "!(N < 3 || defined U)": True,
                "0\n#elif N": True,
                "U\n#else": True,
                "N\n#else": False,
                "N > 3": False,
                "N + 1": False,
                "F(0)": False,
                "__VERSION__ < 330 || defined(GL_ES)\n#else": True,
                "__LINE__ < 100\n#else": False,
                "1\n#if 0": False,
            }.items()
        ),
    ],
)
def test_a_lookup_counts_as_certain_only_where_nothing_guards_it(body, always):
    helpers = "vec4 fetch(in sampler2D s) { return texture(s, uv); } vec4 own() { return texture(a, uv); }"
    source = f"#version 330\nlayout(binding = 0) uniform sampler2D a; {helpers} void main() {{ {body} }}"
    assert ("a" in names_always_reached(source)) == always


def test_a_deleted_program_is_judged_for_as_long_as_it_is_current(scene):
    program = stage.sampling()
    stage.texture(min_filter=None)
    glDeleteProgram(program)
    glUseProgram(program)
    stage.draw()
    assert scene.rules() == ["missing-mip-level"]
