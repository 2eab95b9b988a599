"""Image uniforms against their units, and the barriers that stores need."""

import pytest
import stage
from OpenGL.GL import *

STORE, LOAD = "imageStore(img, ivec2(0), vec4(1));", "value = imageLoad(img, ivec2(0));"


def compute(body=STORE, declaration="layout(rgba8) uniform image2D"):
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, glGenBuffers(1))
    glBufferData(GL_SHADER_STORAGE_BUFFER, 16, None, GL_DYNAMIC_READ)
    source = f"layout(local_size_x = 1) in; {declaration} img; buffer Out {{ vec4 value; }}; void main() {{ {body} }}"
    stage.link((GL_COMPUTE_SHADER, source))


def storage(format_=GL_RGBA8, levels=1):
    glBindTexture(GL_TEXTURE_2D, name := int(glGenTextures(1)))
    glTexStorage2D(GL_TEXTURE_2D, levels, format_, 4, 4)  # cause
    return name


def layers(target=GL_TEXTURE_2D_ARRAY):
    glBindTexture(target, name := int(glGenTextures(1)))
    if target == GL_TEXTURE_CUBE_MAP:
        glTexStorage2D(target, 1, GL_RGBA8, 4, 4)
    else:
        glTexStorage3D(target, 1, GL_RGBA8, 4, 4, 6)
    return name


def dispatch(name, level=0, layer=None, access=GL_READ_WRITE, format_=GL_RGBA8):
    glBindImageTexture(0, name, level, layer is None, layer or 0, access, format_)  # cause
    glDispatchCompute(1, 1, 1)  # cause


def expect(scene, rule, words):
    """A finding with these words in its reason or its fix. Without words, not even a note."""
    if words:
        finding = scene.finding(rule)
        assert words in finding.why + finding.fix
    else:
        assert scene.rules(notes=True) == []


@pytest.mark.parametrize(
    ("own", "bound", "layout", "words"),
    [
        (GL_RGBA8, GL_RGBA8, "layout(rgba8)", None),
        (GL_RGBA8, GL_R32F, "layout(r32f)", None),
        (GL_SRGB8_ALPHA8, GL_RGBA8, "layout(rgba8)", None),
        (GL_RGBA16F, GL_RGBA16F, "writeonly", None),
        (GL_R11F_G11F_B10F, GL_R11F_G11F_B10F, "layout(r11f_g11f_b10f)", None),
        (GL_RGBA8_SNORM, GL_RGBA8_SNORM, "layout(rgba8_snorm)", None),
        (GL_RGBA8, GL_RGBA32F, "layout(rgba32f)", "make the texture GL_RGBA32F"),
        (GL_RGBA8, GL_RGBA32F, "layout(rgba8)", "pass GL_RGBA8"),
        (GL_RGBA8, GL_RGBA8, "layout(rgba32f)", "declares rgba32f image2D"),
        (GL_RGBA8UI, GL_RGBA8UI, "writeonly", "declares image2D"),
        (GL_DEPTH_COMPONENT32F, GL_R32F, "layout(r32f)", "another size or kind"),
    ],
)
def test_texture_unit_and_shader_agree_on_a_format(scene, own, bound, layout, words):
    compute(declaration=f"{layout} uniform image2D")
    dispatch(storage(own), format_=bound)
    expect(scene, "image-format-mismatch", words)


@pytest.mark.parametrize(
    ("body", "access", "words"),
    [
        (STORE, GL_WRITE_ONLY, None),
        (STORE, GL_READ_ONLY, "stores to it"),
        (LOAD, GL_READ_ONLY, None),
        (LOAD, GL_WRITE_ONLY, "loads from it"),
        (LOAD + STORE, GL_READ_WRITE, None),
        (f"/* {LOAD} */ {STORE}", GL_WRITE_ONLY, None),
        (f"\n#if 0\n{LOAD}\n#endif\n{STORE}", GL_WRITE_ONLY, None),
        ("imageStore(img, imageSize(img) - 1, vec4(1));", GL_WRITE_ONLY, None),
    ],
)
def test_the_access_mode_must_allow_what_the_shader_does(scene, body, access, words):
    compute(body)
    dispatch(stage.texture(), access=access)
    expect(scene, "image-binding-mismatch", words)


@pytest.mark.parametrize(("level", "words"), [(1, None), (2, "has levels 0 to 1")])
def test_the_bound_level_must_exist(scene, level, words):
    compute()
    dispatch(storage(levels=2), level)
    expect(scene, "image-binding-mismatch", words)


@pytest.mark.parametrize(
    ("target", "type_"), [(GL_TEXTURE_2D_ARRAY, "2DArray"), (GL_TEXTURE_3D, "3D"), (GL_TEXTURE_CUBE_MAP, "Cube")]
)
@pytest.mark.parametrize(
    ("whole", "layer", "words"),
    [
        (True, None, None),
        (True, 0, "pass GL_TRUE for `layered`"),
        (False, 5, None),
        (False, 6, "layer 6 is bound, of 6"),
        (False, None, "suits the image type"),
    ],
)
def test_an_image_type_takes_all_layers_or_one(scene, target, type_, whole, layer, words):
    compute(STORE.replace("ivec2", "ivec3"), f"layout(rgba8) uniform image{type_}") if whole else compute()
    dispatch(layers(target), layer=layer)
    expect(scene, "image-binding-mismatch", words)


def test_the_layer_is_ignored_for_a_texture_without_layers(scene):
    compute()
    dispatch(storage(), layer=3)
    assert scene.rules(notes=True) == []


@pytest.mark.parametrize(("min_filter", "rules"), [(GL_LINEAR, []), (None, ["missing-mip-level"])])
def test_an_image_must_be_a_complete_texture(scene, min_filter, rules):
    compute()
    dispatch(stage.texture(min_filter=min_filter))
    assert scene.rules() == rules


def test_an_image_on_another_unit_is_the_cause_of_an_empty_one(scene):
    compute(declaration="layout(rgba8, binding = 1) uniform image2D")
    dispatch(storage())
    assert "glBindImageTexture(1," in scene.finding("nothing-bound").fix


READERS = {
    "GL_TEXTURE_FETCH_BARRIER_BIT": lambda name: (stage.sampling(), stage.draw()),
    "GL_SHADER_IMAGE_ACCESS_BARRIER_BIT": lambda name: (compute(LOAD), dispatch(name)),
    "GL_TEXTURE_UPDATE_BARRIER_BIT": lambda name: glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE),
}


@pytest.mark.parametrize("needed", READERS)
@pytest.mark.parametrize("given", ["none", "too early", "the others", "that one", "all"])
def test_a_store_needs_the_barrier_for_the_way_it_is_read(scene, needed, given):
    bit = int(globals()[needed])
    compute()
    if given == "too early":
        glMemoryBarrier(bit)
    dispatch(name := storage())
    if given == "the others":
        glMemoryBarrier(sum(int(globals()[each]) for each in READERS) - bit)  # cause
    elif given in ("that one", "all"):
        glMemoryBarrier(GL_ALL_BARRIER_BITS if given == "all" else bit)
    READERS[needed](name)
    expect(scene, "missing-memory-barrier", given not in ("that one", "all") and f"glMemoryBarrier({needed})")


@pytest.mark.parametrize("writes", [0, 1])
def test_a_store_under_if_counts_where_it_is_compiled(scene, writes):
    compute(f"\n#define WRITES {writes}\n#if WRITES\n{STORE}\n#endif\n{LOAD}")
    name = stage.texture()
    dispatch(name), dispatch(name)
    assert scene.rules() == ["missing-memory-barrier"] * writes


def test_one_barrier_does_not_serve_later_frames(scene):
    name = storage()
    compute()
    storing, sampling = glGetIntegerv(GL_CURRENT_PROGRAM), stage.sampling()
    for frame in range(4):
        glUseProgram(storing)
        dispatch(name)
        if not frame:
            glMemoryBarrier(GL_ALL_BARRIER_BITS)
        glUseProgram(sampling)
        stage.draw()
    assert scene.finding("missing-memory-barrier").count == 3


@pytest.mark.parametrize("body", [STORE, LOAD])
def test_stores_alone_or_loads_alone_need_no_barrier(scene, body):
    compute(body)
    name = stage.texture()
    dispatch(name), dispatch(name)
    assert scene.rules(notes=True) == []


@pytest.mark.parametrize(("second", "rules"), [(0, ["missing-memory-barrier"]), (1, [])])
def test_layers_are_stored_to_separately(scene, second, rules):
    compute(LOAD + STORE)
    dispatch(name := layers(), layer=0)
    dispatch(name, layer=second)
    assert scene.rules(notes=True) == rules


def test_atomic_sums_over_several_dispatches_need_no_barrier_between_them(scene):
    compute("imageAtomicAdd(img, ivec2(0), 1u);", "layout(r32ui) uniform uimage2D")
    name = storage(GL_R32UI)
    glClearTexImage(name, 0, GL_RED_INTEGER, GL_UNSIGNED_INT, None)
    for _ in range(3):
        dispatch(name, format_=GL_R32UI)
    glMemoryBarrier(GL_TEXTURE_UPDATE_BARRIER_BIT)
    assert glGetTexImage(GL_TEXTURE_2D, 0, GL_RED_INTEGER, GL_UNSIGNED_INT).max() == 3
    assert scene.rules() == []
