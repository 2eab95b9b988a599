"""Textures that are drawn to: completeness, draw buffers and feedback loops."""

import pytest
import stage
from OpenGL.GL import *

COLOUR, DEPTH = GL_COLOR_ATTACHMENT0, GL_DEPTH_ATTACHMENT
PAINT = "void main() { color = vec4(1); }"


def storage(format_=GL_RGBA8, levels=1):
    glBindTexture(GL_TEXTURE_2D, name := int(glGenTextures(1)))
    glTexStorage2D(GL_TEXTURE_2D, levels, format_, 4, 4)  # cause
    return name


def layered(target=GL_TEXTURE_2D_ARRAY):
    glBindTexture(target, name := int(glGenTextures(1)))
    glTexStorage3D(target, 1, GL_RGBA8, 4, 4, 2)
    glClearTexImage(name, 0, GL_RGBA, GL_UNSIGNED_BYTE, None)
    return name


def multisampled(format_):
    glBindTexture(GL_TEXTURE_2D_MULTISAMPLE, name := int(glGenTextures(1)))
    glTexStorage2DMultisample(GL_TEXTURE_2D_MULTISAMPLE, 4, format_, 4, 4, True)  # cause
    return name


def attach(name, point=COLOUR, level=0, layer=None):
    if layer is None:
        glFramebufferTexture(GL_FRAMEBUFFER, point, name, level)  # cause
    else:
        glFramebufferTextureLayer(GL_FRAMEBUFFER, point, name, level, layer)  # cause


@pytest.fixture
def target(scene):
    """A scene with a new framebuffer bound, and a program that samples nothing."""
    glBindFramebuffer(GL_FRAMEBUFFER, glGenFramebuffers(1))
    stage.program(PAINT)
    return scene


def draws(scene, fault):
    """The driver must agree on whether the framebuffer is complete. `fault` is part of the finding's reason."""
    with stage.refused():
        stage.draw()
    if fault:
        finding = scene.finding("incomplete-attachment")
        assert fault in finding.why and finding.driver_error == "GL_INVALID_FRAMEBUFFER_OPERATION"
    else:
        assert glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE
        assert scene.rules(notes=True) == []


@pytest.mark.parametrize(
    ("format_", "point", "fault"),
    [
        (GL_RGBA8, COLOUR, None),
        (GL_RGBA8, DEPTH, "needs depth"),
        (GL_DEPTH_COMPONENT24, DEPTH, None),
        (GL_DEPTH_COMPONENT24, COLOUR, "needs a colour format"),
        (GL_DEPTH_COMPONENT24, GL_DEPTH_STENCIL_ATTACHMENT, "needs stencil"),
        (GL_DEPTH24_STENCIL8, GL_DEPTH_STENCIL_ATTACHMENT, None),
        (GL_DEPTH24_STENCIL8, DEPTH, None),
    ],
)
def test_a_format_must_suit_its_attachment_point(target, format_, point, fault):
    attach(storage(format_), point)
    draws(target, fault)


@pytest.mark.parametrize(("width", "fault"), [(None, "has no image"), (0, "is 0x4"), (1, None)])
def test_an_attachment_needs_texels_by_the_time_of_the_draw(target, width, fault):
    glBindTexture(GL_TEXTURE_2D, name := glGenTextures(1))
    attach(name)
    if width is not None:
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, width, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, None)  # cause
    draws(target, fault)


@pytest.mark.parametrize(("layer", "fault"), [(1, None), (2, "has no layer 2")])
def test_an_attached_layer_must_exist(target, layer, fault):
    attach(layered(), layer=layer)
    draws(target, fault)


@pytest.mark.parametrize(("depth", "fault"), [(multisampled, None), (storage, "multisampled, unlike")])
def test_all_attachments_are_multisampled_or_none(target, depth, fault):
    attach(multisampled(GL_RGBA8))
    attach(depth(GL_DEPTH_COMPONENT24), DEPTH)
    draws(target, fault)


@pytest.mark.parametrize(("default_size", "rules"), [(0, ["incomplete-attachment"]), (4, [])])
def test_a_framebuffer_without_attachments_needs_a_default_size(target, default_size, rules):
    for pname in (GL_FRAMEBUFFER_DEFAULT_WIDTH, GL_FRAMEBUFFER_DEFAULT_HEIGHT) if default_size else ():
        glFramebufferParameteri(GL_FRAMEBUFFER, pname, default_size)
    with stage.refused():
        stage.draw()
    assert target.rules() == rules


def test_a_status_check_is_explained(target):
    attach(storage(), DEPTH)
    assert glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_INCOMPLETE_ATTACHMENT
    assert target.finding("incomplete-attachment").gl_error is None


@pytest.mark.parametrize(
    ("immutable", "max_level", "notes"), [(False, 0, ["attached-level-out-of-range"]), (False, 2, []), (True, 0, [])]
)
def test_a_level_beyond_the_max_level_is_a_note_for_mutable_storage(mesa, target, immutable, max_level, notes):
    name = storage(levels=3) if immutable else stage.texture()
    glGenerateMipmap(GL_TEXTURE_2D)
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, max_level)
    attach(name, level=1)
    stage.draw()
    assert (target.rules(), target.rules(notes=True)) == ([], notes)


@pytest.mark.parametrize("then", ["nothing", "listed", "uploaded", "not sampled"])
def test_a_second_colour_attachment_must_be_a_draw_buffer(target, then):
    first, second = storage(), storage()
    attach(first)
    attach(second, GL_COLOR_ATTACHMENT1)
    if then == "listed":
        glDrawBuffers(2, [COLOUR, GL_COLOR_ATTACHMENT1])
    stage.draw()
    glBindFramebuffer(GL_FRAMEBUFFER, 0)
    if then == "uploaded":
        glClearTexImage(second, 0, GL_RGBA, GL_UNSIGNED_BYTE, None)
    glBindTexture(GL_TEXTURE_2D, first if then == "not sampled" else second)
    stage.sampling()
    stage.draw()
    if then == "nothing":
        assert "glDrawBuffers" in target.finding("attachment-not-a-draw-buffer").fix
    else:
        assert target.rules(notes=True) == []


@pytest.mark.parametrize(
    "way_out",
    [
        None,
        lambda: glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 0),
        lambda: attach(spare_texture()),
        lambda: glColorMask(False, False, False, False),
        lambda: glDrawBuffer(GL_NONE),
        lambda: glEnable(GL_RASTERIZER_DISCARD),
    ],
    ids=["none", "window", "detached", "masked", "no draw buffer", "discarded"],
)
def test_a_draw_may_not_sample_what_it_writes(target, way_out):
    attach(stage.texture())
    stage.sampling()
    if way_out:
        way_out()
    stage.draw()
    if way_out:
        assert target.rules(notes=True) == []
    else:
        assert "GL_COLOR_ATTACHMENT0" in target.finding("texture-rendered-and-sampled").why


def spare_texture():
    glActiveTexture(GL_TEXTURE1)
    return stage.texture()


def test_feedback_that_starts_after_clean_draws_is_found(target):
    attach(stage.texture())
    stage.sampling()
    glEnable(GL_RASTERIZER_DISCARD)
    stage.draw(), stage.draw()
    glDisable(GL_RASTERIZER_DISCARD)
    stage.draw()
    assert target.finding("texture-rendered-and-sampled").count == 1


def test_two_textures_may_take_turns(target):
    pair = stage.texture(), storage()
    stage.sampling()
    for turn in range(4):
        glBindTexture(GL_TEXTURE_2D, pair[turn % 2])
        attach(pair[1 - turn % 2])
        stage.draw()
    assert tuple(stage.pixels(4, 4)[0, 0]) == stage.RED
    assert target.rules(notes=True) == []


@pytest.mark.parametrize(("test", "writes"), [(True, True), (True, False), (False, True)])
def test_a_depth_attachment_may_be_sampled_while_nothing_writes_it(target, test, writes):
    attach(storage())
    attach(storage(GL_DEPTH_COMPONENT24), DEPTH)
    glClear(GL_DEPTH_BUFFER_BIT)
    (glEnable if test else glDisable)(GL_DEPTH_TEST)
    glDepthMask(writes)
    stage.sampling()
    stage.draw()
    assert target.rules(notes=True) == ["texture-rendered-and-sampled"] * (test and writes)


@pytest.mark.parametrize(("max_level", "notes"), [(0, []), (1, ["texture-rendered-and-sampled"])])
def test_one_level_may_be_drawn_from_another(target, max_level, notes):
    name = storage(levels=2)
    glClearTexImage(name, 0, GL_RGBA, GL_UNSIGNED_BYTE, None)
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, max_level)
    attach(name, level=1)
    stage.sampling()
    stage.draw()
    assert (target.rules(), target.rules(notes=True)) == ([], notes)


@pytest.mark.parametrize(("kind", "sampler"), [(GL_TEXTURE_2D_ARRAY, "sampler2DArray"), (GL_TEXTURE_3D, "sampler3D")])
def test_drawing_to_one_layer_of_a_sampled_texture_is_a_note(target, kind, sampler):
    attach(layered(kind), layer=1)
    stage.sampling(sampler, "texelFetch(tex, ivec3(0), 0)")
    stage.draw()
    assert (target.rules(), target.rules(notes=True)) == ([], ["texture-rendered-and-sampled"])


@pytest.mark.parametrize("drawn", [0, 1])
@pytest.mark.parametrize("attach_a_view", [False, True])
def test_feedback_is_followed_through_views(target, drawn, attach_a_view):
    array, views = layered(), glGenTextures(2)
    for layer, view in enumerate(views):
        glTextureView(view, GL_TEXTURE_2D, array, GL_RGBA8, 0, 1, layer, 1)
    glTextureView(sampled := glGenTextures(1), GL_TEXTURE_2D, array, GL_RGBA8, 0, 1, 1, 1)
    attach(views[drawn]) if attach_a_view else attach(array, layer=drawn)
    glBindTexture(GL_TEXTURE_2D, sampled)
    stage.sampling()
    stage.draw()
    if drawn == 1:
        assert "its storage" in target.finding("texture-rendered-and-sampled").why
    else:
        assert target.rules(notes=True) == []


@pytest.mark.parametrize("barrier", [False, True])
@pytest.mark.parametrize("lookup", ["texelFetch(tex, ivec2(gl_FragCoord), 0)", "texture(tex, uv)"])
def test_a_texture_barrier_lets_a_fragment_fetch_its_own_texel(target, barrier, lookup):
    attach(stage.texture())
    stage.sampling("sampler2D", lookup)
    for _ in range(2):
        stage.draw()
        if barrier:
            glTextureBarrier()
    assert target.rules() == ([] if barrier else ["texture-rendered-and-sampled"])


def test_a_dispatch_does_not_use_the_framebuffer(target):
    result = storage()
    attach(stage.texture())
    attach(spare_texture(), DEPTH)
    source = "layout(local_size_x = 1) in; uniform sampler2D tex; layout(rgba8) uniform image2D img;"
    stage.link((GL_COMPUTE_SHADER, source + "void main() { imageStore(img, ivec2(0), texture(tex, vec2(0))); }"))
    glBindImageTexture(0, result, 0, False, 0, GL_WRITE_ONLY, GL_RGBA8)
    glDispatchCompute(1, 1, 1)
    assert target.rules(notes=True) == []
