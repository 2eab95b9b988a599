"""State that capture did not see being made: from before it began, or by native code."""

import ctypes

import numpy as np
import pytest
import stage
from OpenGL import EGL
from OpenGL.GL import *

import gltrace
from gltrace.driver.functions import Driver
from replay import replay_trace

TINTED = "uniform sampler2D tex; uniform vec4 tints[2]; void main() { color = texture(tex, uv) * tints[1]; }"
ATTRIBUTE = "in vec2 place; out vec2 uv; void main() { uv = place; gl_Position = vec4(place, 0, 1); }"
TRIANGLE = np.float32([[-1, -1], [1, -1], [0, 1]])


def native():
    """Calls that no PyOpenGL shim sees, as those of Qt or a C extension."""
    find = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)(("eglGetProcAddress", EGL.eglGetProcAddress.DLL))
    return Driver(lambda name: find(name.encode()))


@pytest.fixture
def late(driver, tmp_path, capfd):
    """Runs `set_up` in a new context, and only `action` under capture."""

    def run(set_up, action, profile="core"):
        context = stage.Context(profile)
        made = set_up()
        with gltrace.capture(tmp_path / "late.gltrace") as session:
            action(made)
        assert glGetError() == GL_NO_ERROR
        context.destroy()
        assert "fault in gltrace" not in (errors := capfd.readouterr().err), errors
        assert [f.to_json() for f in gltrace.validate(session.path)] == [f.to_json() for f in session.findings]
        return session

    return run


def draw_and_read(_):
    glClear(GL_COLOR_BUFFER_BIT)
    stage.draw()
    assert stage.pixels().std() > 10


def assert_replays(session):
    summary = replay_trace(session.path, verify=True)
    assert summary.readbacks["matched"] and summary.clean and not summary.readbacks["undefined"], summary.text()
    assert not summary.notes and not summary.skipped, summary.text()


def modern_scene():
    program = stage.program(TINTED, ATTRIBUTE)
    glUniform4fv(glGetUniformLocation(program, "tints"), 2, [0, 0, 0, 0, 1, 0.5, 1, 0.7])
    glUniform1i(glGetUniformLocation(program, "tex"), 3)
    glBindBuffer(GL_ARRAY_BUFFER, glGenBuffers(1))
    glBufferData(GL_ARRAY_BUFFER, TRIANGLE, GL_STATIC_DRAW)
    glVertexAttribPointer(glGetAttribLocation(program, "place"), 2, GL_FLOAT, False, 0, None)
    glEnableVertexAttribArray(glGetAttribLocation(program, "place"))
    glBindFramebuffer(GL_FRAMEBUFFER, glGenFramebuffers(1))
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, stage.texture(stage.solid(32, 32)), 0)
    glActiveTexture(GL_TEXTURE3)
    spare = stage.texture(stage.noise(5, 3, 4))
    stage.texture(stage.noise(16, 16, 4))
    glGenerateMipmap(GL_TEXTURE_2D)
    glBindSampler(3, sampler := glGenSamplers(1))
    glSamplerParameteri(sampler, GL_TEXTURE_WRAP_S, GL_MIRRORED_REPEAT)
    glSamplerParameterf(sampler, GL_TEXTURE_LOD_BIAS, 1.25)
    glClearColor(0.1, 0.2, 0.9, 1)
    glEnable(GL_BLEND)
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA)
    glViewport(2, 3, 28, 20)
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 40)
    return program, spare


def test_a_late_capture_replays_to_the_same_pixels(late):
    assert_replays(late(modern_scene, draw_and_read))


def test_objects_are_read_when_a_call_first_names_them(late):
    def set_up():
        program, spare = modern_scene()
        made = program, spare, glGetIntegerv(GL_VERTEX_ARRAY_BINDING), glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING)
        glUseProgram(0), glBindVertexArray(0), glBindFramebuffer(GL_FRAMEBUFFER, 0), glBindSampler(3, 0)
        return made

    def action(made):
        glUseProgram(made[0]), glBindTexture(GL_TEXTURE_2D, made[1])
        glBindVertexArray(made[2]), glBindFramebuffer(GL_FRAMEBUFFER, made[3])
        draw_and_read(None)

    session = late(set_up, action)
    assert session.findings == []
    assert_replays(session)


def test_a_late_capture_of_fixed_function_replays(late):
    def set_up():
        stage.texture(stage.noise(4, 4, 4))
        for capability in (GL_TEXTURE_2D, GL_LIGHTING, GL_LIGHT0):
            glEnable(capability)
        glRotatef(30, 1, 0, 1)
        glLightfv(GL_LIGHT0, GL_POSITION, [1, 1, 1, 0])
        glMaterialfv(GL_FRONT, GL_DIFFUSE, [1, 0.5, 1, 1])
        glEnableClientState(GL_VERTEX_ARRAY), glEnableClientState(GL_TEXTURE_COORD_ARRAY)
        glVertexPointer(2, GL_FLOAT, 0, TRIANGLE), glTexCoordPointer(2, GL_FLOAT, 0, TRIANGLE)

    assert_replays(late(set_up, draw_and_read, "compatibility"))


def test_what_cannot_be_read_is_named(late, report):
    def set_up():
        glNewList(7, GL_COMPILE), glRectf(0, 0, 1, 1), glEndList()
        program = stage.program("void main() { color = vec4(1); }")
        for shader in glGetAttachedShaders(program):
            glDetachShader(program, shader)

    session = late(set_up, lambda _: (glCallList(7), stage.pixels()), "compatibility")
    for said in (report("info", session.path)["missing"], report("replay", "--verify", session.path)["notes"]):
        assert "display list 7" in str(said) and "the source of program 1" in str(said)


def short_chain():
    stage.sampling()
    stage.texture(stage.solid(8, 8), min_filter=None)
    glTexImage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, stage.solid(4, 4))


def small_face():
    stage.sampling("samplerCube", "texture(tex, vec3(uv, 1))")
    glBindTexture(GL_TEXTURE_CUBE_MAP, glGenTextures(1))
    for face, size in enumerate([2, 2, 1, 2, 2, 2]):
        glTexImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, 0, GL_R8, size, size, 0, GL_RED, GL_FLOAT, bytes(16))


def halved_layers():
    stage.sampling("sampler2DArray", "texture(tex, vec3(uv, 1))")
    glBindTexture(GL_TEXTURE_2D_ARRAY, glGenTextures(1))
    for level, size in enumerate([2, 1]):
        glTexImage3D(GL_TEXTURE_2D_ARRAY, level, GL_R8, size, size, size, 0, GL_RED, GL_FLOAT, bytes(32))


def no_compare_mode():
    stage.sampling("sampler2DShadow", "texture(tex, vec3(uv, 1))")
    glBindTexture(GL_TEXTURE_2D, glGenTextures(1))
    glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT32F, 1, 1, 0, GL_DEPTH_COMPONENT, GL_FLOAT, bytes(4))


@pytest.mark.parametrize("set_up", [short_chain, small_face, halved_layers, no_compare_mode])
def test_a_late_capture_finds_what_a_whole_one_does(late, scenes, set_up):
    (found_late,) = late(set_up, lambda _: stage.draw()).findings
    whole = scenes()
    set_up(), stage.draw()
    (found,) = whole.findings()
    assert (found_late.rule, found_late.message, found_late.location) == (found.rule, found.message, found.location)


def test_a_late_capture_knows_immutable_storage(late):
    def set_up():
        glBindTexture(GL_TEXTURE_2D, glGenTextures(1))
        glTexStorage2D(GL_TEXTURE_2D, 2, GL_RGBA8, 4, 4)

    def action(_):
        with stage.refused():
            glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 8, 8, 0, GL_RGBA, GL_UNSIGNED_BYTE, None)

    assert [finding.name for finding in late(set_up, action).findings] == ["immutable-storage-redefined"]


@pytest.mark.parametrize(
    "mend",
    [
        lambda gl: gl.glGenerateMipmap(GL_TEXTURE_2D),
        lambda gl: gl.glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST),
        lambda gl: gl.glBindTexture(GL_TEXTURE_2D, 1),
    ],
)
@pytest.mark.parametrize("immediate", [False, True])
def test_the_driver_is_asked_before_a_finding_is_made(legacy, mend, immediate):
    stage.texture(stage.noise(4, 4, 4))
    stage.texture(stage.noise(4, 4, 4, seed=1), min_filter=None)
    glEnable(GL_TEXTURE_2D) if immediate else stage.sampling()
    mend(native())
    if immediate:
        glBegin(GL_POINTS), glVertex2f(0, 0), glEnd()
    else:
        stage.draw()
    stage.pixels()
    assert legacy.rules(notes=True) == []
    legacy.replays()


def test_native_objects_are_read_again_where_they_may_have_changed(scene):
    gl = native()
    texture, buffer = gl.value("glGenTextures", 1), gl.value("glGenBuffers", 1)
    program = stage.program("uniform sampler2D tex; void main() { color = texture(tex, uv); }", ATTRIBUTE)
    gl.glBindTexture(GL_TEXTURE_2D, texture)
    gl.glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR)
    glBindTexture(GL_TEXTURE_2D, texture)
    for step in range(3):
        gl.glTexImage2D(
            GL_TEXTURE_2D,
            0,
            GL_RGBA8,
            2,
            2 + step // 2,
            0,
            GL_RGBA,
            GL_UNSIGNED_BYTE,
            stage.noise(24, seed=step).tobytes(),
        )
        gl.glBindBuffer(GL_ARRAY_BUFFER, buffer)
        gl.glBufferData(GL_ARRAY_BUFFER, 24, (TRIANGLE / (step + 1)).tobytes(), GL_STREAM_DRAW)
        glVertexAttribPointer(glGetAttribLocation(program, "place"), 2, GL_FLOAT, False, 0, None)
        gl.glEnableVertexAttribArray(glGetAttribLocation(program, "place"))
        gl.glViewport(step, 0, 30, 30)
        gl.glEnable(1)  # Native code's own error is not laid on the next call.
        assert glGetError() == GL_INVALID_ENUM
        draw_and_read(None)
    assert scene.rules() == []
    assert scene.replays().readbacks["matched"] == 3


def test_a_capture_inside_a_capture_takes_over_for_a_while(scene, tmp_path):
    stage.sampling()
    with gltrace.capture(tmp_path / "inner.gltrace") as inner:
        stage.texture(min_filter=None), stage.draw()
        glGenerateMipmap(GL_TEXTURE_2D)
    stage.draw()
    assert [finding.rule for finding in inner.findings] == ["TEX101"]
    assert scene.rules() == []


def filled_buffer(target, data):
    glBindBuffer(target, name := int(glGenBuffers(1)))
    glBufferData(target, data, GL_DYNAMIC_DRAW)
    return name


def test_a_late_capture_of_a_pipeline_and_an_indirect_draw_replays(late):
    def set_up():
        glBindProgramPipeline(pipeline := glGenProgramPipelines(1))
        vertex = "out gl_PerVertex { vec4 gl_Position; };" + stage.COVER
        program = stage.program("uniform sampler2D tex; void main() { color = texture(tex, uv); }", vertex)
        glProgramParameteri(program, GL_PROGRAM_SEPARABLE, 1)
        glLinkProgram(program)
        glUseProgram(0)
        glUseProgramStages(pipeline, GL_ALL_SHADER_BITS, program)
        stage.texture(stage.noise(4, 4, 4))
        filled_buffer(GL_DRAW_INDIRECT_BUFFER, np.uint32([0, 0, 0, 0, 3, 1, 0, 0]))

    def action(_):
        glDrawArraysIndirect(GL_TRIANGLES, ctypes.c_void_p(16))
        assert stage.pixels().std() > 10

    assert_replays(late(set_up, action))


def test_a_late_capture_of_a_dispatch_replays(late):
    def set_up():
        source = """layout(local_size_x = 4) in;
            layout(rgba8, binding = 2) uniform image2D image; layout(binding = 0) uniform atomic_uint count;
            void main() { imageStore(image, ivec2(gl_GlobalInvocationID), vec4(1)); atomicCounterIncrement(count); }"""
        stage.link((GL_COMPUTE_SHADER, source))
        glBindImageTexture(2, stage.texture(), 0, False, 0, GL_READ_WRITE, GL_RGBA8)
        glBindBufferBase(GL_ATOMIC_COUNTER_BUFFER, 0, filled_buffer(GL_COPY_READ_BUFFER, np.uint32([5])))
        filled_buffer(GL_DISPATCH_INDIRECT_BUFFER, np.uint32([1, 1, 1]))

    def action(_):
        glDispatchComputeIndirect(0)
        glMemoryBarrier(GL_ALL_BARRIER_BITS)
        assert glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE)[:16] == b"\xff" * 16
        assert glGetBufferSubData(GL_COPY_READ_BUFFER, 0, 4)[0] == 9

    assert_replays(late(set_up, action))


def test_a_late_capture_of_transform_feedback_replays(late):
    def set_up():
        names = ctypes.cast((ctypes.c_char_p * 1)(b"uv"), ctypes.POINTER(ctypes.POINTER(GLchar)))
        glTransformFeedbackVaryings(program := stage.sampling(), 1, names, GL_INTERLEAVED_ATTRIBS)
        glLinkProgram(program)
        stage.texture()
        glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, filled_buffer(GL_ARRAY_BUFFER, np.zeros(6, np.float32)))

    def action(_):
        glBeginTransformFeedback(GL_TRIANGLES)
        stage.draw()
        glEndTransformFeedback()
        assert glGetBufferSubData(GL_ARRAY_BUFFER, 0, 24).view(np.float32).tolist() == [0, 0, 2, 0, 0, 2]

    assert_replays(late(set_up, action))


def test_a_late_capture_follows_a_mapping_made_before_it(late):
    def set_up():
        stage.program("uniform Block { vec4 tint; }; void main() { color = tint; }")
        glBindBufferBase(GL_UNIFORM_BUFFER, 0, int(glGenBuffers(1)))
        flags = GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT
        glBufferStorage(GL_UNIFORM_BUFFER, 16, None, flags)
        return (ctypes.c_float * 4).from_address(glMapBufferRange(GL_UNIFORM_BUFFER, 0, 16, flags))

    def action(tint):
        for value in (0, 1):
            tint[:] = [value] * 4
            stage.draw()
            assert (stage.pixels() == 255 * value).all()
        glUnmapBuffer(GL_UNIFORM_BUFFER)

    assert_replays(late(set_up, action))


def native_framebuffer(gl, name):
    gl.glBindFramebuffer(GL_FRAMEBUFFER, name)
    gl.glBindTexture(GL_TEXTURE_2D, texture := gl.value("glGenTextures", 1))
    gl.glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 32, 32)
    gl.glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0)
    return texture


def test_a_framebuffer_that_native_code_completes_replays(scene):
    glBindTexture(GL_TEXTURE_2D, native_framebuffer(native(), int(glGenFramebuffers(1))))
    stage.sampling()
    stage.texture(stage.noise(4, 4, 4))
    draw_and_read(None)
    scene.replays()


def test_what_native_code_draws_between_the_programs_draws_is_in_every_frame(scene):
    gl = native()
    glBindTexture(GL_TEXTURE_2D, native_framebuffer(gl, gl.value("glGenFramebuffers", 1)))
    stage.sampling()
    stage.texture()
    for _ in range(3):
        stage.draw()
        gl.glEnable(GL_SCISSOR_TEST)
        gl.glScissor(0, 0, 4, 4)
        gl.glClear(GL_COLOR_BUFFER_BIT)
        glDisable(GL_SCISSOR_TEST)
        glScissor(0, 0, 32, 32)
        assert not stage.pixels()[0, 0].any()
        gltrace.frame()
    scene.replays()


def test_a_late_capture_reads_containers_that_are_named_without_a_bind(late):
    def set_up():
        modern_scene()
        names = int(glGetIntegerv(GL_FRAMEBUFFER_BINDING)), int(glGetIntegerv(GL_VERTEX_ARRAY_BINDING))
        draw_and_read(None)
        glBindFramebuffer(GL_FRAMEBUFFER, 0)
        glBindVertexArray(0)
        return names

    def action(names):
        glBlitNamedFramebuffer(names[0], 0, 0, 0, 32, 32, 0, 0, 32, 32, GL_COLOR_BUFFER_BIT, GL_NEAREST)
        glEnableVertexArrayAttrib(names[1], 0)
        glBindVertexArray(names[1])
        stage.draw()
        assert stage.pixels().std() > 10

    assert_replays(late(set_up, action))


def test_a_late_capture_has_clip_planes_and_reads_texels_unscaled(late):
    def set_up():
        stage.texture()
        glEnable(GL_TEXTURE_2D)
        glPixelTransferf(GL_RED_SCALE, 0.5)
        glClipPlane(GL_CLIP_PLANE0, [1, 0, 0, 0])
        glEnable(GL_CLIP_PLANE0)

    def action(_):
        glClear(GL_COLOR_BUFFER_BIT)
        glRectf(-1, -1, 1, 1)
        assert stage.pixels()[0, [0, -1], 0].tolist() == [0, 100]

    assert_replays(late(set_up, action, "compatibility"))


def native_upload(pixels):
    height, width, _ = pixels.shape
    native().glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels.tobytes())


@pytest.mark.parametrize("filled", [False, True])
def test_texels_are_read_before_they_are_called_unwritten_with_no_other_sign_of_native_code(scene, filled):
    stage.sampling()
    glBindTexture(GL_TEXTURE_2D, glGenTextures(1))
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4)
    if filled:
        native_upload(stage.noise(4, 4, 4))
    stage.draw()
    assert scene.rules() == ["texels-never-written"] * (not filled)


def test_texels_of_a_shared_es_context_are_unknown(scenes):
    scene = scenes("es")
    stage.program("uniform sampler2D tex; void main() { color = texture(tex, uv); }", version="300 es")
    name = native().value("glGenTextures", 1)
    native().glBindTexture(GL_TEXTURE_2D, name)
    native().glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4)
    stage.draw()
    glBindTexture(GL_TEXTURE_2D, glGenTextures(1))
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4)
    native_upload(stage.noise(4, 4, 4))
    stage.draw()
    assert scene.rules() == []


@pytest.mark.parametrize("regenerated", [False, True])
@pytest.mark.parametrize(
    ("internal", "size"), [(GL_RGBA8, 64), (GL_SRGB8_ALPHA8, 64), (GL_RGBA16F, 37), (GL_RGBA4, 21)]
)
def test_mipmaps_that_native_code_made_again_are_not_stale(scene, internal, size, regenerated):
    stage.sampling()
    glBindTexture(GL_TEXTURE_2D, glGenTextures(1))
    glTexImage2D(GL_TEXTURE_2D, 0, internal, size, size, 0, GL_RGBA, GL_UNSIGNED_BYTE, stage.noise(size, size, 4))
    glGenerateMipmap(GL_TEXTURE_2D)
    for frame in (1, 2):
        pixels = stage.noise(size, size, 4, seed=frame)
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, size, size, GL_RGBA, GL_UNSIGNED_BYTE, pixels)
        if regenerated:
            native().glGenerateMipmap(GL_TEXTURE_2D)
        stage.draw()
    assert scene.rules() == ["stale-mipmaps"] * (not regenerated)


def test_a_program_first_noticed_after_its_draw_comes_before_that_draw_in_the_trace(late):
    def action(name):
        stage.sampling()
        native().glUseProgram(name)
        native().glBindTexture(GL_TEXTURE_2D, 1)
        stage.draw()

    def set_up():
        stage.texture()
        glBindTexture(GL_TEXTURE_2D, 0)
        name = stage.sampling()
        glUseProgram(0)
        return name

    assert late(set_up, action).findings == []


def test_a_late_capture_finds_the_functions_of_a_program_that_froze_its_objects(driver, python):
    source = """if True:
        import gc, gltrace, stage
        stage.Context(), stage.sampling(), stage.texture(min_filter=None), stage.draw()
        gc.freeze()
        with gltrace.capture() as session:
            stage.draw()
        print(session.calls, *(finding.name for finding in session.findings))"""
    assert python("-c", source).stdout == "1 missing-mip-level\n"


LIST_ENDINGS = {
    "unbinds": lambda: glBindTexture(GL_TEXTURE_2D, 0),
    "disables texturing": lambda: glDisable(GL_TEXTURE_2D),
    "disables blending": lambda: glDisable(GL_BLEND),
    "sets the filter": lambda: glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR),
    "calls a list that unbinds": lambda: glCallList(2),
}


def draw_in_a_list(ending, before=lambda: None):
    glEnable(GL_TEXTURE_2D)
    glNewList(2, GL_COMPILE), glBindTexture(GL_TEXTURE_2D, 0), glEndList()
    glNewList(1, GL_COMPILE), glRectf(0, 0, 1, 1), LIST_ENDINGS[ending](), glEndList()
    before()
    glCallList(1)
    stage.pixels()


@pytest.mark.parametrize("ending", LIST_ENDINGS)
def test_what_a_list_does_after_its_draw_is_not_taken_for_native_work(legacy, ending):
    stage.texture(min_filter=None)
    draw_in_a_list(ending)
    assert legacy.rules() == ["missing-mip-level"]
    legacy.replays()


@pytest.mark.parametrize(
    ("work", "ending"),
    [
        *(("sets the filter", ending) for ending in ("unbinds", "disables texturing")),
        *(("binds", ending) for ending in ("disables texturing", "sets the filter")),
        *(("disables", ending) for ending in ("unbinds", "disables blending")),
        ("binds a sampler", "disables blending"),
    ],
)
def test_native_work_before_a_list_counts_where_the_list_leaves_it(legacy, work, ending):
    complete, gl = stage.texture(), native()
    stage.texture(min_filter=None)
    glSamplerParameteri(sampler := int(glGenSamplers(1)), GL_TEXTURE_MIN_FILTER, GL_LINEAR)
    works = {
        "sets the filter": lambda: gl.glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR),
        "binds": lambda: gl.glBindTexture(GL_TEXTURE_2D, complete),
        "disables": lambda: gl.glDisable(GL_TEXTURE_2D),
        "binds a sampler": lambda: gl.glBindSampler(0, sampler),
    }
    draw_in_a_list(ending, before=works[work])
    assert legacy.rules() == []
    legacy.replays()
