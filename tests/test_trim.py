"""A trimmed trace reads back what the original did, and holds little else."""

import ctypes
from collections import Counter

import numpy as np
import pytest
import stage
from conftest import ROOT
from OpenGL.GL import *
from stage import BLUE, GREEN, RED, SIZE

import gltrace as api
from replay import replay_trace
from replay.extract.trim import Slice, write_trace

FRAMES = 12
SHADE = "uniform vec4 shade; void main() { color = shade; }"


def run(scene, frame):
    """Runs the frames and trims to the last. Gives how often each function is still called."""
    for number in range(FRAMES):
        frame(number)
        stage.pixels()
        api.frame()
    rules = scene.rules()
    path = scene.path.with_name("trimmed.gltrace")
    kept = Slice(api.open_trace(scene.path), range(FRAMES - 1, FRAMES))
    write_trace(kept, str(path))
    summary = replay_trace(path, verify=True)
    assert summary.clean and summary.readbacks["matched"] and not summary.readbacks["undefined"], summary.text()
    assert summary.frames == 1 and {finding.name for finding in api.validate(path)} <= set(rules)
    return Counter(call.function.name for call in api.open_trace(path).calls())


def target(attachment=GL_COLOR_ATTACHMENT0):
    texture, framebuffer = stage.texture(stage.solid(SIZE, SIZE)), glGenFramebuffers(1)
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer)
    glFramebufferTexture2D(GL_FRAMEBUFFER, attachment, GL_TEXTURE_2D, texture, 0)
    return texture, framebuffer


def shade(program, number):
    glUseProgram(program)
    glUniform4f(glGetUniformLocation(program, "shade"), number / 50, 0.02, 0.01, 1)
    stage.draw()


def triangle(*colour):
    glBegin(GL_TRIANGLES)
    if colour:
        glColor3f(*colour)
    for corner in ((0, 0), (1, 0), (0, 1)):
        glVertex2f(*corner)
    glEnd()


def test_passes_that_clear_their_targets_need_no_earlier_frame(scene):
    flat, sampling = stage.program(SHADE), stage.sampling()
    unused = stage.texture()
    (first, first_fbo), (second, second_fbo) = target(), target()

    def frame(number):
        if number == 3:
            glDeleteTextures([unused])
        for framebuffer, source in ((first_fbo, None), (second_fbo, first), (0, second)):
            glBindFramebuffer(GL_FRAMEBUFFER, framebuffer)
            glClear(GL_COLOR_BUFFER_BIT)
            if source:
                glUseProgram(sampling)
                glBindTexture(GL_TEXTURE_2D, source)
                stage.draw()
            else:
                shade(flat, number)  # The last pass's texture is still bound, and is not read.

    kept = run(scene, frame)
    assert (kept["glDrawArrays"], kept["glUniform4f"], kept["glGenTextures"], kept["glReadPixels"]) == (3, 1, 2, 1)


def test_a_target_keeps_the_draws_since_it_was_last_cleared(scene):
    flat, sampling = stage.program(SHADE), stage.sampling()
    _, framebuffer = target()

    def frame(number):
        if number < 5:
            glBindFramebuffer(GL_FRAMEBUFFER, framebuffer)
            glClear(GL_COLOR_BUFFER_BIT)
            shade(flat, number)
        glBindFramebuffer(GL_FRAMEBUFFER, 0)
        glClear(GL_COLOR_BUFFER_BIT)
        glUseProgram(sampling)
        stage.draw()

    assert run(scene, frame)["glDrawArrays"] == 2


PARTIAL_CLEARS = {
    "none": (lambda: None, 0),
    "scissored": (lambda: (glEnable(GL_SCISSOR_TEST), glScissor(0, 0, SIZE - 1, SIZE)), GL_COLOR_BUFFER_BIT),
    "masked": (lambda: glColorMask(False, True, True, True), GL_COLOR_BUFFER_BIT),
    "depth only": (lambda: None, GL_DEPTH_BUFFER_BIT),
}


@pytest.mark.parametrize("clear", PARTIAL_CLEARS)
def test_a_window_that_is_never_wholly_cleared_keeps_every_draw(scene, clear):
    flat, (limit, mask) = stage.program(SHADE), PARTIAL_CLEARS[clear]
    glEnable(GL_BLEND)
    glBlendFunc(GL_ONE, GL_ONE)

    def frame(number):
        limit()
        glClear(mask)
        glDisable(GL_SCISSOR_TEST)
        glColorMask(True, True, True, True)
        shade(flat, number)

    assert run(scene, frame)["glDrawArrays"] == FRAMES


def test_panes_that_clear_their_own_box_need_no_earlier_frame(scene):
    flat = stage.program(SHADE)
    glEnable(GL_SCISSOR_TEST)

    def frame(number):
        for left in (0, 10, 20)[: 3 if number < 5 else 2]:
            glScissor(left, 0, 10, SIZE)
            glClear(GL_COLOR_BUFFER_BIT)
            shade(flat, number + left)

    assert run(scene, frame)["glDrawArrays"] == 3


def test_uploads_go_when_later_ones_cover_them(scene):
    stage.sampling()
    stage.texture(stage.noise(8, 8, 4), GL_LINEAR_MIPMAP_LINEAR)

    def frame(number):
        width = 8 if number == 6 else 1
        left = 0 if number == 6 else number % 8
        pixels = stage.noise(8, width, 4, seed=number)
        glTexSubImage2D(GL_TEXTURE_2D, 0, left, 0, width, 8, GL_RGBA, GL_UNSIGNED_BYTE, pixels)
        glGenerateMipmap(GL_TEXTURE_2D)
        glClear(GL_COLOR_BUFFER_BIT)
        stage.draw()

    kept = run(scene, frame)
    assert (kept["glTexSubImage2D"], kept["glDrawArrays"]) == (FRAMES - 6, 1) and kept["glGenerateMipmap"] <= 2


def test_stacks_and_lists_carry_state_from_frame_to_frame(legacy):
    shape, turn = glGenLists(1), glGenLists(1)
    glNewList(shape, GL_COMPILE)
    triangle(0, 1, 0)
    glEndList()
    glNewList(turn, GL_COMPILE)
    glRotatef(7, 0, 0, 1)
    glEndList()

    def frame(number):
        glClear(GL_COLOR_BUFFER_BIT)
        glCallList(turn)
        glPushAttrib(GL_VIEWPORT_BIT)
        glViewport(0, 0, 20, 20)
        if number == 2:
            glClearColor(0, 0, 1, 1)  # This outlasts the pop.
        glPushMatrix()
        glTranslatef(-0.5, 0, 0)
        glCallList(shape)
        glPopMatrix()
        glPopAttrib()
        triangle()

    kept = run(legacy, frame)
    assert kept["glTranslatef"] == 1 and kept["glCallList"] <= FRAMES + 2
    assert kept["glPushAttrib"] == kept["glPopAttrib"] <= 3


def test_a_colour_outlasts_its_block_and_the_material_that_followed_it(legacy):
    def frame(number):
        glClear(GL_COLOR_BUFFER_BIT)
        if number == 1:
            glEnable(GL_COLOR_MATERIAL)
            triangle(1, 0, 0)
            glDisable(GL_COLOR_MATERIAL)
        if number == 2:
            triangle(0, 1, 1)
        glDisable(GL_LIGHTING)
        triangle()
        glEnable(GL_LIGHTING)
        glRectf(-1, -1, 0, 0)

    assert run(legacy, frame)["glBegin"] == 1


def test_mapped_writes_are_kept_with_their_mapping(scene):
    stage.program("layout(std140, binding = 0) uniform B { vec4 a, b; }; void main() { color = a + b; }")
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, glGenBuffers(1))
    glBufferData(GL_UNIFORM_BUFFER, np.zeros(8, np.float32), GL_DYNAMIC_DRAW)

    def frame(number):
        address = glMapBufferRange(GL_UNIFORM_BUFFER, 16 * (number > 3), 16, GL_MAP_WRITE_BIT)
        ctypes.memmove(address, np.full(4, number / 30, np.float32).tobytes(), 16)
        glUnmapBuffer(GL_UNIFORM_BUFFER)
        glClear(GL_COLOR_BUFFER_BIT)
        stage.draw()

    kept = run(scene, frame)
    assert kept["glMapBufferRange"] == kept["glUnmapBuffer"] == 2


def test_image_stores_and_transform_feedback_are_kept(scene):
    store = "layout(local_size_x = 1) in; layout(rgba8, binding = 0) uniform image2D image;"
    store += "void main() { imageStore(image, ivec2(0), imageLoad(image, ivec2(0)) + 0.04); }"
    compute = stage.link((GL_COMPUTE_SHADER, store))
    feedback = stage.link((GL_VERTEX_SHADER, "layout(xfb_offset = 0) out vec4 v; void main() { v = vec4(0.25); }"))
    block = "layout(std140, binding = 0) uniform B { vec4 fed; }; uniform sampler2D tex;"
    show = stage.program(block + "void main() { color = fed + texture(tex, uv); }")
    glBindImageTexture(0, stage.texture(stage.solid(1, 1, BLUE)), 0, False, 0, GL_READ_WRITE, GL_RGBA8)
    buffer = glGenBuffers(1)
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffer)
    glBufferData(GL_TRANSFORM_FEEDBACK_BUFFER, np.zeros(4, np.float32), GL_DYNAMIC_DRAW)

    def frame(number):
        if number < 4:
            glUseProgram(compute)
            glDispatchCompute(1, 1, 1)
            glMemoryBarrier(GL_ALL_BARRIER_BITS)
        if number == 5:
            glUseProgram(feedback)
            glBeginTransformFeedback(GL_POINTS)
            glDrawArrays(GL_POINTS, 0, 1)
            glEndTransformFeedback()
            glBindBufferBase(GL_UNIFORM_BUFFER, 0, buffer)
        if number > 5:
            glClear(GL_COLOR_BUFFER_BIT)
            glUseProgram(show)
            stage.draw()

    kept = run(scene, frame)
    assert (kept["glDispatchCompute"], kept["glBeginTransformFeedback"], kept["glEndTransformFeedback"]) == (4, 1, 1)


def test_another_context_may_fill_a_shared_texture(scene):
    loader = stage.Context(share=scene.context)
    scene.context.make_current()
    stage.sampling()
    texture = stage.texture()

    def frame(number):
        if number < 6:
            loader.make_current()
            glTextureSubImage2D(
                texture, 0, 0, 0, 4, 4, GL_RGBA, GL_UNSIGNED_BYTE, stage.solid(4, 4, (RED, GREEN)[number % 2])
            )
            glFinish()
            scene.context.make_current()
            glBindTexture(GL_TEXTURE_2D, texture)
        glClear(GL_COLOR_BUFFER_BIT)
        stage.draw()

    assert run(scene, frame)["glTextureSubImage2D"] == 1
    loader.destroy()


def test_a_function_that_is_not_understood_keeps_everything(legacy):
    from OpenGL.GL.EXT.direct_state_access import glMatrixRotatefEXT

    def frame(number):
        glClear(GL_COLOR_BUFFER_BIT)
        glMatrixRotatefEXT(GL_MODELVIEW, 5, 0, 0, 1)
        triangle(1, 1, 0)

    assert run(legacy, frame)["glBegin"] == FRAMES


def test_the_command_keeps_call_numbers_and_source_lines(gltrace, tmp_path):
    original = ROOT / "traces" / "sprites.gltrace"
    result = gltrace("trim", original, "--frames", "1", "-o", "one.gltrace")
    assert result.stdout.startswith("wrote frame 1 to one.gltrace, in "), result.stderr
    before = {call.index: (call.function.name, call.site, call.frame) for call in api.open_trace(original).calls()}
    after = {call.index: (call.function.name, call.site) for call in api.open_trace(tmp_path / "one.gltrace").calls()}
    assert all(before[index][:2] == call for index, call in after.items())
    assert {index for index, call in before.items() if call[2] == 1} <= set(after)


@pytest.mark.parametrize(
    ("trace", "frames", "output", "message"),
    [
        ("whole", "900", "out.gltrace", "there is no frame 900: whole.gltrace has frames 0 to "),
        ("whole", "0-900", "out.gltrace", "there is no frame 900"),
        ("whole", "0", "whole.gltrace", "is an input of this command"),
        ("cut", "0-", "out.gltrace", "cut.gltrace is damaged"),
    ],
)
def test_a_job_that_cannot_be_done_says_why_and_writes_nothing(gltrace, tmp_path, trace, frames, output, message):
    data = (ROOT / "traces" / "sprites.gltrace").read_bytes()
    (tmp_path / "whole.gltrace").write_bytes(data)
    (tmp_path / "cut.gltrace").write_bytes(data[:-100])
    result = gltrace("trim", f"{trace}.gltrace", "--frames", frames, "-o", output)
    assert result.returncode == 2 and message in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut.gltrace", "whole.gltrace"]


def test_a_blit_from_no_buffer_covers_nothing(scene):
    target()
    glReadBuffer(GL_NONE)
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 0)
    source = glGetIntegerv(GL_READ_FRAMEBUFFER_BINDING)
    location = glGetUniformLocation(stage.program(SHADE), "shade")

    def frame(number):
        glBindFramebuffer(GL_READ_FRAMEBUFFER, source)
        if number < FRAMES - 1:
            glUniform4f(location, number / FRAMES, 0, 0, 1), stage.draw()
        glBlitFramebuffer(0, 0, SIZE, SIZE, 0, 0, SIZE, SIZE, GL_COLOR_BUFFER_BIT, GL_NEAREST)
        glBindFramebuffer(GL_READ_FRAMEBUFFER, 0)

    assert run(scene, frame)["glDrawArrays"]
