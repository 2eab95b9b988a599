"""Texels that a draw samples, and that were never written or are out of date."""

import numpy as np
import pytest
import stage
from OpenGL.GL import *
from test_foreign_state import native

BYTES = (GL_RGBA, GL_UNSIGNED_BYTE)


def storage(levels=1, target=GL_TEXTURE_2D):
    glBindTexture(target, name := int(glGenTextures(1)))
    glTexStorage2D(target, levels, GL_RGBA8, 4, 4)  # cause
    return name


def upload(level=0, target=GL_TEXTURE_2D, colour=stage.GREEN):
    size = 4 >> level
    glTexSubImage2D(target, level, 0, 0, size, size, *BYTES, stage.solid(size, size, colour))  # cause


def render_into(name, action):
    glBindFramebuffer(GL_FRAMEBUFFER, glGenFramebuffers(1))
    glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, name, 0)
    action()
    glBindFramebuffer(GL_FRAMEBUFFER, 0)


def paint(shade=1):
    stage.program(f"void main() {{ color = vec4({shade}); }}")
    glDrawArrays(GL_TRIANGLES, 0, 3)  # cause


def sample(*arguments):
    stage.sampling(*arguments)
    stage.draw()


def copy_image(name):
    source = stage.texture()
    glCopyImageSubData(source, GL_TEXTURE_2D, 0, 0, 0, 0, name, GL_TEXTURE_2D, 0, 0, 0, 0, 4, 4, 1)
    glBindTexture(GL_TEXTURE_2D, name)


def blit(name):
    def from_the_window():
        glBindFramebuffer(GL_READ_FRAMEBUFFER, 0)
        glBlitFramebuffer(0, 0, 4, 4, 0, 0, 4, 4, GL_COLOR_BUFFER_BIT, GL_NEAREST)

    render_into(name, from_the_window)


def dispatch(name, body):
    declarations = "layout(local_size_x = 1) in; layout(rgba8) uniform image2D img; buffer Out { vec4 value; };"
    stage.link((GL_COMPUTE_SHADER, f"{declarations} void main() {{ {body} }}"))
    glBindImageTexture(0, name, 0, False, 0, GL_READ_WRITE, GL_RGBA8)
    glDispatchCompute(1, 1, 1)  # cause
    glMemoryBarrier(GL_ALL_BARRIER_BITS)


def view_of(name, target=GL_TEXTURE_2D, layer=0, levels=1):
    glTextureView(view := int(glGenTextures(1)), target, name, GL_RGBA8, 0, levels, layer, 1)  # cause
    glBindTexture(target, view)
    return view


WRITES = {
    "upload": lambda name: upload(),
    "upload by name": lambda name: glTextureSubImage2D(name, 0, 0, 0, 4, 4, *BYTES, stage.solid(4, 4)),
    "clear": lambda name: glClearTexImage(name, 0, *BYTES, None),
    "copy from the window": lambda name: glCopyTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 0, 0, 4, 4),
    "copy from a texture": copy_image,
    "blit": blit,
    "draw": lambda name: render_into(name, paint),
    "glClear": lambda name: render_into(name, lambda: glClear(GL_COLOR_BUFFER_BIT)),
    "glClearBuffer": lambda name: render_into(name, lambda: glClearBufferfv(GL_COLOR, 0, [1, 0, 0, 1])),
    "image store": lambda name: dispatch(name, "imageStore(img, ivec2(0), vec4(1));"),
    "through a view": lambda name: (view_of(name), upload(), glBindTexture(GL_TEXTURE_2D, name)),
}


@pytest.mark.parametrize("immutable", [False, True])
def test_storage_that_nothing_wrote_is_a_finding(scene, immutable):
    if immutable:
        storage()
    else:
        stage.texture()
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, *BYTES, None)  # cause
    sample()
    assert "allocated without data" in scene.finding("texels-never-written").why


@pytest.mark.parametrize("way", WRITES)
def test_every_way_of_writing_counts(scene, way):
    WRITES[way](storage())
    sample()
    assert scene.rules(notes=True) == []


def test_attaching_a_texture_does_not_write_it(scene):
    render_into(storage(), lambda: None)
    sample()
    scene.finding("texels-never-written")


def test_offset_zero_in_an_unpack_buffer_is_data(scene):
    stage.texture()
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, glGenBuffers(1))
    glBufferData(GL_PIXEL_UNPACK_BUFFER, stage.solid(4, 4, stage.GREEN), GL_STREAM_DRAW)
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, *BYTES, None)
    sample()
    assert tuple(stage.pixels()[0, 0]) == stage.GREEN
    assert scene.rules(notes=True) == []


def test_a_part_filled_atlas_is_no_mistake(scene):
    storage()
    for x in range(2):
        glTexSubImage2D(GL_TEXTURE_2D, 0, x, 2, 1, 1, *BYTES, stage.solid(1, 1))
        sample()
    assert scene.rules(notes=True) == []


@pytest.mark.parametrize(("viewed", "rules"), [(None, []), (1, []), (2, ["texels-never-written"])])
def test_a_part_filled_array_is_no_mistake_but_a_view_of_an_empty_layer_is(scene, viewed, rules):
    glBindTexture(GL_TEXTURE_2D_ARRAY, name := glGenTextures(1))
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, 1, GL_RGBA8, 4, 4, 3)
    glTexSubImage3D(GL_TEXTURE_2D_ARRAY, 0, 0, 0, 1, 4, 4, 1, *BYTES, stage.solid(4, 4))
    if viewed:
        view_of(name, layer=viewed)
    sample() if viewed else sample("sampler2DArray", "texture(tex, vec3(uv, 1))")
    assert scene.rules(notes=True) == rules


@pytest.mark.parametrize(("faces", "rules"), [(5, ["texels-never-written"]), (6, [])])
def test_each_face_of_a_cube_needs_texels(scene, faces, rules):
    storage(target=GL_TEXTURE_CUBE_MAP)
    for face in range(faces):
        upload(target=GL_TEXTURE_CUBE_MAP_POSITIVE_X + face)
    sample("samplerCube", "texture(tex, vec3(uv, 1))")
    assert scene.rules() == rules


def test_an_unwritten_optional_map_is_a_note(scene):
    storage()
    stage.program(
        "uniform sampler2D tex; uniform int on; void main() { color = on == 1 ? texture(tex, uv) : vec4(1); }"
    )
    stage.draw()
    assert (scene.rules(), scene.rules(notes=True)) == ([], ["texels-never-written"])


@pytest.mark.parametrize("then", ["nothing", "written again"])
def test_an_invalidated_image_is_undefined_until_it_is_written_again(scene, then):
    name = stage.texture()
    sample()
    glInvalidateTexImage(name, 0)  # cause
    if then == "written again":
        upload()
    stage.draw()
    if then == "nothing":
        assert scene.finding("texels-never-written").count == 1
    else:
        assert scene.rules(notes=True) == []


def test_invalidating_a_part_leaves_the_rest(scene):
    glInvalidateTexSubImage(stage.texture(), 0, 0, 0, 0, 2, 4, 1)
    sample()
    assert scene.rules(notes=True) == []


@pytest.mark.parametrize(
    "mend",
    [
        None,
        lambda: glGenerateMipmap(GL_TEXTURE_2D),
        lambda: (upload(1), upload(2)),
        lambda: glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR),
        lambda: glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, 0),
        lambda: glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_MAX_LOD, 0),
    ],
)
@pytest.mark.parametrize("generated", [False, True])
def test_smaller_levels_matter_where_the_filter_reaches_them(scene, generated, mend):
    storage(levels=3)
    upload()
    if generated:
        glGenerateMipmap(GL_TEXTURE_2D)
        upload(colour=stage.BLUE)
    if mend:
        mend()
    sample()
    if mend:
        assert scene.rules(notes=True) == []
    else:
        assert "glGenerateMipmap" in scene.finding("stale-mipmaps" if generated else "texels-never-written").fix


@pytest.mark.parametrize("side", [4, 128])
@pytest.mark.parametrize("redefined", [False, True])
def test_the_same_picture_again_outdates_no_mipmaps(scene, side, redefined):
    pixels = stage.noise(side, side, 4)
    stage.texture(pixels, min_filter=None)
    glGenerateMipmap(GL_TEXTURE_2D)
    for order in (GL_RGBA, GL_RGBA, GL_BGRA):
        if redefined:
            glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, side, side, 0, order, GL_UNSIGNED_BYTE, pixels)  # cause
        else:
            glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, side, side, order, GL_UNSIGNED_BYTE, pixels)  # cause
        sample()
    assert scene.finding("stale-mipmaps").count == 1


def test_the_same_picture_after_a_part_of_another_outdates_them(scene):
    storage(levels=3)
    upload()
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 2, 2, *BYTES, stage.solid(2, 2, stage.BLUE))
    glGenerateMipmap(GL_TEXTURE_2D)
    upload()
    sample()
    assert scene.rules() == ["stale-mipmaps"]


def test_mipmaps_generated_before_the_upload_are_the_cause(scene):
    storage(levels=3)
    glGenerateMipmap(GL_TEXTURE_2D)  # cause
    upload()
    sample()
    assert "before the base level had texels" in scene.finding("texels-never-written").related[0].note


@pytest.mark.parametrize("every_frame", [False, True])
def test_a_render_target_needs_its_mipmaps_again_after_each_pass(scene, every_frame):
    name = storage(levels=3)
    for frame in range(3):
        render_into(name, lambda shade=1 - frame / 4: paint(shade))
        if every_frame or not frame:
            glGenerateMipmap(GL_TEXTURE_2D)
        sample()
    if every_frame:
        assert scene.rules(notes=True) == []
    else:
        assert scene.finding("stale-mipmaps").count == 2


def test_old_mipmaps_are_a_note_where_the_shader_picks_the_level(scene):
    stage.texture(min_filter=None)
    glGenerateMipmap(GL_TEXTURE_2D)
    upload()
    sample("sampler2D", "textureLod(tex, uv, 0)")
    assert (scene.rules(), scene.rules(notes=True)) == ([], ["stale-mipmaps"])


def test_one_changed_texel_outdates_the_mipmaps_and_the_trace_replays_as_it_ran(scene):
    pixels = stage.noise(200, 300, 4)
    stage.texture(pixels, min_filter=None)
    glGenerateMipmap(GL_TEXTURE_2D)
    pixels[51, 77] ^= 128
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 300, 200, *BYTES, pixels)
    sample()
    stage.pixels()
    assert scene.rules() == ["stale-mipmaps"]
    scene.replays()


@pytest.mark.parametrize("internal", [GL_RGB8, GL_R32F, GL_RG16F, GL_LUMINANCE8, GL_INTENSITY8, GL_DEPTH_COMPONENT24])
def test_unwritten_texels_are_found_in_formats_without_alpha(legacy, internal):
    glBindTexture(GL_TEXTURE_2D, glGenTextures(1))
    glTexStorage2D(GL_TEXTURE_2D, 1, internal, 4, 4)  # cause
    sample()
    legacy.finding("texels-never-written")


def test_automatic_mipmaps_follow_each_upload(legacy):
    stage.texture(min_filter=None)
    glTexParameteri(GL_TEXTURE_2D, GL_GENERATE_MIPMAP, True)
    for _ in range(2):
        upload()
        sample()
    assert legacy.rules(notes=True) == []


@pytest.mark.parametrize(
    ("body", "rules"),
    [("value = imageLoad(img, ivec2(0));", []), ("imageStore(img, ivec2(0), vec4(1));", ["stale-mipmaps"])],
)
def test_only_a_store_to_an_image_outdates_its_mipmaps(scene, body, rules):
    name = stage.texture(min_filter=None)
    glGenerateMipmap(GL_TEXTURE_2D)
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, glGenBuffers(1))
    glBufferData(GL_SHADER_STORAGE_BUFFER, 16, None, GL_DYNAMIC_READ)
    dispatch(name, body)
    sample()
    assert scene.rules() == rules


def test_a_view_of_one_layer_keeps_its_mipmaps_when_another_layer_changes(scene):
    glBindTexture(GL_TEXTURE_2D_ARRAY, name := glGenTextures(1))
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, 3, GL_RGBA8, 4, 4, 2)
    glClearTexImage(name, 0, *BYTES, None)
    glGenerateMipmap(GL_TEXTURE_2D_ARRAY)
    glTexSubImage3D(GL_TEXTURE_2D_ARRAY, 0, 0, 0, 1, 4, 4, 1, *BYTES, stage.solid(4, 4))
    view_of(name, layer=0, levels=3)
    sample()
    assert scene.rules() == []


@pytest.mark.parametrize("filled", [False, True])
def test_native_code_may_fill_a_texture_that_the_program_made(mesa, scene, filled):
    gl = native()
    glBindTexture(GL_TEXTURE_2D, gl.value("glGenTextures", 1))  # The sign that native code is at work here.
    storage()
    if filled:
        gl.glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 4, 4, *BYTES, bytes(stage.GREEN) * 16)
    sample()
    if filled:
        assert tuple(stage.pixels()[0, 0]) == stage.GREEN
        assert scene.rules(notes=True) == []
        scene.replays()
    else:
        scene.finding("texels-never-written")


def test_two_faults_drawn_from_one_line_are_two_findings(scene):
    unwritten, outdated = storage(), stage.texture(min_filter=None)
    glGenerateMipmap(GL_TEXTURE_2D)
    upload()
    stage.sampling()
    for name in (unwritten, outdated) * 3:
        glBindTexture(GL_TEXTURE_2D, name)
        stage.draw()
    first, second = scene.findings()
    assert [(each.name, each.count) for each in (first, second)] == [("texels-never-written", 3), ("stale-mipmaps", 3)]
    assert first.location == second.location


def test_one_rule_gives_a_finding_for_each_cause(scene):
    unwritten = storage()
    glInvalidateTexImage(invalidated := stage.texture(), 0)
    stage.sampling()
    for name in (unwritten, invalidated):
        glBindTexture(GL_TEXTURE_2D, name)
        stage.draw()
    first, second = scene.findings()
    assert (first.name, first.location) == (second.name, second.location)
    assert "glTexStorage2D" in first.related[0].text and "glInvalidateTexImage" in second.related[0].text


def test_each_draw_of_a_texture_that_is_refilled_counts(scene):
    stage.texture(min_filter=None)
    stage.sampling()
    for _ in range(40):
        upload()
        stage.draw()
    assert [(finding.name, finding.count) for finding in scene.findings()] == [("missing-mip-level", 40)]


def test_the_array_of_an_upload_that_repeats_is_still_checked(scene):
    storage()
    for _ in range(5):
        upload()
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 4, 4, *BYTES, stage.solid(4, 4, stage.GREEN) / 300)
    assert scene.rules() == ["array-values-lost"]


_NOISE = np.random.default_rng(0).integers(0, 256, (64, 128, 4), np.uint8)
_RAMP = np.indices((128, 64, 4), np.uint8).sum(0, np.uint8)


@pytest.mark.parametrize(
    ("type_", "sound", "faulty", "rule"),
    [
        (GL_FLOAT, _NOISE / np.float32(255), _NOISE.astype(np.float32), "array-values-lost"),
        (GL_UNSIGNED_BYTE, _NOISE, _NOISE / 300, "array-values-lost"),
        (GL_UNSIGNED_BYTE, _NOISE, _RAMP, "array-shape-mismatch"),
        (GL_UNSIGNED_BYTE, _RAMP * 0, _RAMP, "array-shape-mismatch"),
    ],
    ids=["values", "dtype", "shape", "shape that a blank picture hid"],
)
def test_a_large_upload_is_checked_again_where_its_array_or_its_values_matter(scene, type_, sound, faulty, rule):
    glBindTexture(GL_TEXTURE_2D, glGenTextures(1))
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 128, 64)
    for pixels in [sound] * 4 + [faulty]:
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 128, 64, GL_RGBA, type_, pixels)
    assert [(finding.name, finding.count) for finding in scene.findings()] == [(rule, 1)]


@pytest.mark.parametrize("test", ["off", "on", "on later", "restored by a pop", "on natively"])
def test_a_depth_pass_needs_the_depth_test(legacy, test):
    glBindTexture(GL_TEXTURE_2D, name := glGenTextures(1))
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_DEPTH_COMPONENT24, 4, 4)
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer := glGenFramebuffers(1))
    glFramebufferTexture(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, name, 0)
    if test == "restored by a pop":
        glEnable(GL_DEPTH_TEST)
        glPushAttrib(GL_ENABLE_BIT)
        glDisable(GL_DEPTH_TEST)
        glPopAttrib()
    elif test == "on natively":
        native().glEnable(GL_DEPTH_TEST)
    for frame in range(2):
        if test == "on" or (test == "on later" and frame):
            glEnable(GL_DEPTH_TEST)
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer)
        glClear(GL_DEPTH_BUFFER_BIT)
        paint()
        glBindFramebuffer(GL_FRAMEBUFFER, 0)
        glClear(GL_DEPTH_BUFFER_BIT)
        sample()
    assert (stage.pixels()[0, 0, 0] == 255) == (test == "off")
    if test == "off":
        legacy.finding("depth-pass-without-depth-test")
    else:
        assert legacy.rules(notes=True) == []


def test_an_upload_of_no_size_is_the_cause(scene):
    storage()
    glTexSubImage2D(GL_TEXTURE_2D, 0, 4, 4, 0, 0, *BYTES, stage.solid(4, 4))  # cause
    sample()
    assert "size of 0" in scene.finding("texels-never-written").related[0].note


def test_a_framebuffer_that_is_done_with_is_not_the_cause(scene):
    render_into(old := storage(), paint)
    glDeleteTextures([old])
    storage()
    sample()
    assert "upload to it" in scene.finding("texels-never-written").fix


@pytest.mark.parametrize("attached_again", [False, True])
def test_a_framebuffer_keeps_a_deleted_texture(scene, attached_again):
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer := glGenFramebuffers(1))
    glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, old := storage(), 0)
    glBindFramebuffer(GL_FRAMEBUFFER, 0)
    glDeleteTextures([old])  # cause
    new = storage()
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer)
    if attached_again:
        glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, new, 0)
    paint()
    glBindFramebuffer(GL_FRAMEBUFFER, 0)
    sample()
    if attached_again:
        assert scene.rules(notes=True) == []
    else:
        assert "attach the new texture" in scene.finding("texels-never-written").fix
