"""The paths that frequent calls take, in capture and in readers, give what the general ones do."""

import array
import contextlib
import ctypes
import sys
from types import ModuleType

import numpy as np
import pytest
import stage
from OpenGL.GL import *
from test_data_routes import ATTRIBUTE, TRIANGLES, recorded
from test_foreign_state import native

import gltrace
from gltrace.trace.records import Call, MappedWrite
from replay import replay_trace
from replay.diff.driver import diff_trace
from replay.gpu.hosts import open_host
from replay.gpu.player import Player, is_played

TINTED = "uniform sampler2D tex; uniform vec4 tint; void main() { color = texture(tex, uv) * tint; }"


def test_fast_hooks_record_what_the_general_path_does(scene):
    """Each form is called until its function is fast, so its first and its last record come from different paths."""
    location = glGetUniformLocation(stage.program("uniform vec4 tint; void main() { color = tint; }"), "tint")
    values = np.float32([0.1, 0.2, 0.3, 1])
    forms = [values, values.tolist(), (ctypes.c_float * 4)(*values), np.repeat(values, 2)[::2], np.tile(values, 2)]
    forms += [values.astype(float), values.ctypes.data_as(ctypes.POINTER(ctypes.c_float))]
    for _ in range(40):
        for form in forms:
            glUniform4fv(np.int32(location), 1, form)
        glUniform4f(location, 0.1, 0.2, np.float64(0.3), 1)
    assert {call.args for call in recorded(scene, "glUniform4fv")} == {(location, 1, values.tobytes())}
    assert {call.args for call in recorded(scene, "glUniform4f")} == {(location, *array.array("f", values))}
    assert len({call.site for call in recorded(scene, "glUniform4fv")}) == 1


def test_a_matrix_skips_its_wrapper_until_one_needs_it(scene):
    program = stage.program("uniform mat2 turn; void main() { color = vec4(turn); }")
    location, matrix, stored = glGetUniformLocation(program, "turn"), np.float32([[1, 2], [3, 4]]), np.zeros(4, "f")
    for form, is_skipped in ((matrix, True), (matrix.T, False), (matrix + 1, False)):
        for _ in range(30):
            glUniformMatrix2fv(location, 1, GL_FALSE, form)
        glGetUniformfv(program, location, stored)
        assert stored.tobytes() == form.tobytes()
        assert ("__call__" in vars(type(glUniformMatrix2fv))) == is_skipped
    calls = recorded(scene, "glUniformMatrix2fv")
    assert [call.args[3] for call in calls[::30]] == [form.tobytes() for form in (matrix, matrix.T, matrix + 1)]
    assert (len(calls), len({call.site for call in calls})) == (90, 1)


def test_a_call_that_skips_its_wrapper_and_fails_is_made_once(scene):
    location = glGetUniformLocation(stage.program("uniform vec4 tint; void main() { color = tint; }"), "tint")
    for number in range(40):
        with stage.refused():
            glUniform4fv(location + 9 * (number == 35), 1, np.float32([number] * 4))
    errors = [call.error for call in recorded(scene, "glUniform4fv")]
    assert errors == [GL_INVALID_OPERATION * (number == 35) for number in range(40)]
    assert "__call__" not in vars(type(glUniform4fv))


def test_a_call_from_a_handler_is_made_while_another_raises(scene):
    program = stage.program("uniform vec4 tint; void main() { color = tint; }")
    location, stored = glGetUniformLocation(program, "tint"), np.zeros(4, "f")

    def handler(frame, event, _):
        if frame.f_code.co_name == "glCheckError":
            sys.setprofile(None)
            with stage.refused():
                glUniform4fv(location, 1, np.float32([7] * 4))

    for _ in range(30):
        glUniform4fv(location, 1, stored)
    sys.setprofile(handler)
    with stage.refused():
        glUniform4fv(location + 9, 1, stored)
    glGetUniformfv(program, location, stored)
    assert stored.tolist() == [7] * 4
    assert [call.error for call in recorded(scene, "glUniform4fv")[30:]] == [GL_INVALID_OPERATION, 0]


def test_fast_hooks_record_buffer_data_in_every_form(scene):
    glBindBuffer(GL_ARRAY_BUFFER, glGenBuffers(1))
    values = np.float32([0.1, 0.2, 0.3, 1])
    forms = [values, values.view("f4,f4"), np.tile(values, 2), values.tobytes(), np.frombuffer(values.tobytes(), "u2")]
    forms += [values.ctypes.data_as(ctypes.c_void_p), ctypes.c_void_p(values.ctypes.data), np.repeat(values, 2)[::2]]
    for _ in range(30):
        for form in forms:
            glBufferData(GL_ARRAY_BUFFER, 16, None, GL_STREAM_DRAW)
            glBufferSubData(GL_ARRAY_BUFFER, 0, 16, form)
            glBufferData(GL_ARRAY_BUFFER, 16, form, GL_STREAM_DRAW)
    assert bytes(glGetBufferSubData(GL_ARRAY_BUFFER, 0, 16)) == values.tobytes()
    scene.replays()
    assert [call.args[2] for call in recorded(scene, "glBufferData")] == [None, values.tobytes()] * 30 * len(forms)
    assert {call.args[3] for call in recorded(scene, "glBufferSubData")} == {values.tobytes()}


def test_a_fast_hook_stores_no_more_than_a_short_array_has(scene):
    stage.program("uniform vec4 tint; void main() { color = tint; }")
    for length in [4] * 30 + [2]:
        glUniform4fv(-1, 1, np.ones(8, np.float32)[:length].ctypes.data_as(ctypes.POINTER(ctypes.c_float)))
    assert [len(call.args[2]) for call in recorded(scene, "glUniform4fv")] == [16] * 30 + [8]


def test_fast_queries_keep_their_answers_across_full_tails(scene):
    program = stage.program("uniform vec4 a, b; void main() { color = a + b; }")
    expected = []
    for number in range(20_000):
        glScissor(number, 0, 1, 1)
        glGetIntegerv(GL_SCISSOR_BOX)
        name = "abc"[number % 3]
        expected.append((name.encode(), glGetUniformLocation(program, name)))
    assert {location for _, location in expected} == {-1, 0, 1}
    assert [(call.args[1], call.result) for call in recorded(scene, "glGetUniformLocation")] == expected
    boxes = [call.args[1] for call in recorded(scene, "glGetIntegerv") if call.args[0] == GL_SCISSOR_BOX]
    assert boxes == [np.int32([number, 0, 1, 1]).tobytes() for number in range(20_000)]


def test_new_buffer_data_ends_a_mapping_however_often_it_was_called(scene):
    glBindBuffer(GL_ARRAY_BUFFER, glGenBuffers(1))
    for number in range(60):
        glBufferData(GL_ARRAY_BUFFER, bytes(4), GL_STREAM_DRAW)
        if number > 50:
            ctypes.memset(glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY), number, 4)
    glUnmapBuffer(GL_ARRAY_BUFFER)
    glGetBufferSubData(GL_ARRAY_BUFFER, 0, 4)
    scene.replays()
    assert sum(isinstance(event, MappedWrite) for event in gltrace.open_trace(scene.path)) == 9


def test_a_query_that_is_not_wanted_still_comes_if_it_failed(scene):
    program = stage.sampling()
    for number in range(60):
        with stage.refused():
            glGetUniformLocation(999 if number == 50 else program, "tex")
    glFlush()
    scene.close()
    trace = gltrace.open_trace(scene.path)
    events = trace.events(wanted=lambda function: function.role != "query")
    (query,) = [each for each in events if type(each) is Call and each.function.name == "glGetUniformLocation"]
    assert (query.args, query.result, query.error) == ((999, b"tex"), -1, GL_INVALID_VALUE)
    assert trace.call_count == len(list(trace.calls()))


def test_a_native_error_is_not_laid_on_a_fast_query(scene):
    name, gl = stage.texture(), native()
    for number in range(40):
        if number in (3, 35):
            gl.glEnable(1)
        with stage.refused():
            glIsTexture(name)
    assert {call.error for call in recorded(scene, "glIsTexture")} == {0}


def test_the_call_before_a_record_comes_whole_although_it_is_not_wanted(scene):
    program = stage.sampling()
    for _ in range(40):
        glGetUniformLocation(program, "tex")
    gltrace.frame()
    scene.close()
    calls = [each for each in gltrace.open_trace(scene.path).events(lambda function: False) if type(each) is Call]
    last = recorded(scene, "glGetUniformLocation")[-1]
    assert [(call.index, call.result) for call in calls if call.function is last.function] == [(last.index, 0)]


def test_a_plain_replay_draws_what_the_program_did(legacy):
    program, textures = stage.program(TINTED, ATTRIBUTE), [stage.texture(stage.noise(4, 4, 4, seed=n)) for n in (1, 2)]
    glBindVertexArray(mesh := glGenVertexArrays(1))
    for target, data in ((GL_ELEMENT_ARRAY_BUFFER, np.arange(6, dtype=np.uint32)), (GL_ARRAY_BUFFER, TRIANGLES)):
        glBindBuffer(target, glGenBuffers(1))
        glBufferData(target, data, GL_DYNAMIC_DRAW)
    glEnableVertexAttribArray(2)
    for number in range(64):
        glViewport(number % 8 * 4, number // 8 * 4, 4, 4)
        glUseProgram(program)
        glBindVertexArray(mesh)
        glBindTexture(GL_TEXTURE_2D, textures[number % 2])
        glUniform4fv(glGetUniformLocation(program, "tint"), 1, np.full(4, 1 - number / 100, np.float32))
        glBufferSubData(GL_ARRAY_BUFFER, 0, TRIANGLES.nbytes, np.roll(TRIANGLES, number, 0))
        glVertexAttribPointer(2, 2, GL_FLOAT, False, 0, None)
        glDrawElements(GL_TRIANGLES, 3, GL_UNSIGNED_INT, ctypes.c_void_p(number % 3 * 4))
        glUseProgram(0)
        glBindVertexArray(0)
        glBegin(GL_POINTS), glColor3f(number / 64, 0, 1), glVertex2f(0.3, 0.3), glEnd()
    expected = stage.pixels().tobytes()
    legacy.close()
    trace, pixels, slow_calls = gltrace.open_trace(legacy.path), ctypes.create_string_buffer(len(expected)), 0
    with contextlib.closing(Player(open_host())) as player:
        for event in trace.events(is_played, player.taker):
            slow_calls += type(event) is Call
            if type(event) is Call and event.function.name == "glReadPixels":
                player.gl.glReadPixels(*event.args[:-1], pixels)
            player.play(event)
    assert pixels.raw == expected
    assert slow_calls < 0.7 * trace.call_count
    assert replay_trace(legacy.path).calls == trace.call_count


def test_diff_sees_a_buffer_texture_change_between_draws_that_are_alike(scene):
    stage.sampling("samplerBuffer", "texelFetch(tex, 0)")
    glBindBuffer(GL_TEXTURE_BUFFER, buffer := glGenBuffers(1))
    glBufferData(GL_TEXTURE_BUFFER, bytes(4), GL_DYNAMIC_DRAW)
    glBindTexture(GL_TEXTURE_BUFFER, glGenTextures(1))
    glTexBuffer(GL_TEXTURE_BUFFER, GL_RGBA8, buffer)
    for number in range(1, 6):
        glBufferSubData(GL_TEXTURE_BUFFER, 0, bytes([number] * 4))
        stage.draw()
    scene.close()
    assert diff_trace(gltrace.open_trace(scene.path)).to_json()["images"]["compared"] == 5


@pytest.mark.parametrize("change", ["blending", "a constant attribute", "a uniform buffer"])
def test_native_state_that_alternates_is_restored_at_every_draw(driver, tmp_path, monkeypatch, change):
    monkeypatch.setitem(sys.modules, "moderngl", ModuleType("moderngl"))  # Capture then takes contexts to be shared.
    context, gl = stage.Context(), native()
    stage.program(
        "layout(std140, binding = 1) uniform B { vec4 tint; }; in vec4 shade; void main() { color = shade * tint; }",
        stage.COVER.replace(
            "void main() {", "layout(location = 3) in vec4 given; out vec4 shade; void main() { shade = given;"
        ),
    )
    buffers = glGenBuffers(2)
    for buffer, value in zip(buffers, (0.3, 0.8)):
        glBindBufferBase(GL_UNIFORM_BUFFER, 1, buffer)
        glBufferData(GL_UNIFORM_BUFFER, np.full(4, value, np.float32), GL_STATIC_DRAW)
    glVertexAttrib4f(3, 1, 1, 1, 1)
    glBlendFunc(GL_ONE, GL_ONE)
    with gltrace.capture(tmp_path / "native.gltrace"):
        pictures = set()
        for number in range(6):
            if change == "blending":
                (gl.glEnable if number % 2 else gl.glDisable)(GL_BLEND)
            elif change == "a constant attribute":
                gl.glVertexAttrib4f(3, number % 2, 1, 1, 1)
            else:
                gl.glBindBufferBase(GL_UNIFORM_BUFFER, 1, int(buffers[number % 2]))
            stage.draw()
            pictures.add(stage.pixels().tobytes())
    context.destroy()
    assert len(pictures) == 2
    assert replay_trace(tmp_path / "native.gltrace", verify=True).readbacks["matched"] == 6
