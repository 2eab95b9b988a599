"""Every way that data reaches OpenGL: each is recorded, and replays to the same pixels."""

import ctypes
import itertools
import mmap

import numpy as np
import pytest
import stage
from OpenGL import GLU
from OpenGL.arrays import vbo
from OpenGL.GL import *
from OpenGL.raw.GL.VERSION import GL_1_1 as raw
from OpenGL.raw.GL.VERSION import GL_1_5

import gltrace
from replay import replay_trace
from replay.gpu.doubts import Doubts

PICTURE = stage.noise(8, 8, 4)
TRIANGLES = np.float32([[-1, -1], [1, -1], [0, 0], [-1, 1], [1, 1], [0.5, 0]])
COLOURS = stage.noise(6, 4, seed=3)
ATTRIBUTE = (
    "layout(location = 2) in vec2 place; out vec2 uv; void main() { uv = place; gl_Position = vec4(place, 0, 1); }"
)


def recorded(scene, name):
    scene.close()
    return [call for call in gltrace.open_trace(scene.path).calls() if call.function.name == name]


def upload(pixels, function=glTexImage2D, size=(8, 8), format_=GL_RGBA):
    stage.sampling()
    stage.texture()
    function(GL_TEXTURE_2D, 0, GL_RGBA8, *size, 0, format_, GL_UNSIGNED_BYTE, pixels)
    stage.draw()
    return stage.pixels()


def shows_something(scene):
    assert len(np.unique(stage.pixels().view(np.uint32))) > 1
    scene.replays()


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a,
        lambda a: np.asfortranarray(a),
        lambda a: np.repeat(a, 2, axis=1)[:, ::2],
        lambda a: a[::-1].copy()[::-1],
        lambda a: a.astype(np.int64),
        lambda a: a.tobytes(),
        lambda a: bytearray(a.tobytes()),
        lambda a: memoryview(a.tobytes()),
        lambda a: a.tolist(),
        lambda a: (ctypes.c_ubyte * a.size).from_buffer(a),
        lambda a: a.ctypes.data_as(ctypes.POINTER(ctypes.c_ubyte)),
        lambda a: ctypes.c_void_p(a.ctypes.data),
    ],
)
def test_pixels_in_any_container(scene, convert):
    upload(convert(PICTURE))
    scene.replays()
    assert bytes(recorded(scene, "glTexImage2D")[-1].args[-1]) == PICTURE.tobytes()


def test_the_outer_layer_sees_the_array_before_pyopengl_converts_it(scene):
    upload(PICTURE / 256)
    facts = recorded(scene, "glTexImage2D")[-1].array
    assert facts[:6] == ("ndarray", "float64", (8, 8, 4), 256, True, "uint8")
    assert facts.value_range == (PICTURE.min() / 256, PICTURE.max() / 256)


def test_unpack_and_pack_state(scene):
    for pname, value in {GL_UNPACK_ROW_LENGTH: 8, GL_UNPACK_SKIP_ROWS: 2, GL_UNPACK_SKIP_PIXELS: 1}.items():
        glPixelStorei(pname, value)
    stage.sampling()
    glBindTexture(GL_TEXTURE_2D, glGenTextures(1))
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 3, 3, 0, GL_RGBA, GL_UNSIGNED_BYTE, PICTURE)
    glGenerateMipmap(GL_TEXTURE_2D)
    stage.draw()
    glPixelStorei(GL_PACK_ROW_LENGTH, 50)
    glReadPixels(0, 0, 31, 9, GL_RGB, GL_UNSIGNED_BYTE, stage.noise(9, 52, 3))
    glGetTexImage(GL_TEXTURE_2D, 0, GL_BGRA, GL_FLOAT, np.ones((3, 50, 4), np.float32))
    assert scene.replays().readbacks["matched"] == 2
    assert len(recorded(scene, "glTexImage2D")[0].args[-1]) == (4 * 8 + 4) * 4


def test_only_the_callers_own_bytes_are_stored(scene):
    frames = stage.noise(2, 8, 8, 3)
    upload(frames[0])
    data = recorded(scene, "glTexImage2D")[-1].args[-1]
    assert (bytes(data), data.wanted) == (frames[0].tobytes(), 256)
    summary = replay_trace(scene.path, verify=True)
    assert summary.clean and summary.readbacks == {"matched": 0, "differed": 0, "undefined": 1}
    assert "glTexImage2D at" in summary.mismatches[0][2]


@pytest.mark.parametrize("bare_pointer", [False, True])
def test_a_rejected_call_is_not_followed_into_unmapped_memory(scene, bare_pointer):
    pages = mmap.mmap(-1, 2 * mmap.PAGESIZE)
    pixels = np.frombuffer(pages, np.uint8, 64, mmap.PAGESIZE - 64)
    address = ctypes.c_void_p(pixels.ctypes.data + 64)
    assert ctypes.CDLL(None).munmap(address, mmap.PAGESIZE) == 0
    with stage.refused():
        pointer = ctypes.c_void_p(pixels.ctypes.data) if bare_pointer else pixels
        raw.glTexImage2D(GL_TEXTURE_2D, -1, GL_RGBA8, 8, 8, 0, GL_RGBA, GL_UNSIGNED_BYTE, pointer)
    assert len(recorded(scene, "glTexImage2D")[0].args[-1]) == 64


def test_an_array_given_while_a_pixel_buffer_is_bound_is_an_offset(scene):
    stage.texture()
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, glGenBuffers(1))
    glBufferData(GL_PIXEL_UNPACK_BUFFER, 256, None, GL_STREAM_DRAW)
    with stage.refused():
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 8, 8, 0, GL_RGBA, GL_UNSIGNED_BYTE, PICTURE)
    stage.pixels()
    assert scene.replays().errors == {"matched": 1, "differed": 0}
    assert isinstance(recorded(scene, "glTexImage2D")[-1].args[-1], int)


@pytest.mark.parametrize(
    "access",
    [
        None,
        GL_MAP_WRITE_BIT,
        GL_MAP_WRITE_BIT | GL_MAP_FLUSH_EXPLICIT_BIT,
        GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT,
    ],
)
def test_mapped_pixel_buffers(scene, access):
    stage.sampling()
    stage.texture(PICTURE)
    target, persistent = GL_PIXEL_UNPACK_BUFFER, (access or 0) & GL_MAP_PERSISTENT_BIT
    glBindBuffer(target, glGenBuffers(1))
    glBufferStorage(target, 100_000, None, GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT)
    for seed in range(3):
        if not (persistent and seed):
            address = (
                glMapBufferRange(target, 64, 90_000, access) if access else glMapBuffer(target, GL_WRITE_ONLY) + 64
            )
        ctypes.memmove(address + 40_000, stage.noise(256, seed=seed).tobytes(), 256)
        if (access or 0) & GL_MAP_FLUSH_EXPLICIT_BIT:
            glFlushMappedBufferRange(target, 40_000, 256)
        if not persistent:
            glUnmapBuffer(target)
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 8, 8, GL_RGBA, GL_UNSIGNED_BYTE, ctypes.c_void_p(40_064))
        stage.draw()
        shown = stage.pixels()
    assert shown.std() > 10
    assert scene.replays().readbacks["matched"] == 3


def test_a_persistent_vertex_buffer_is_read_at_every_draw(scene):
    stage.program("void main() { color = vec4(uv, 1, 1); }", ATTRIBUTE)
    flags = GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT
    glBindBuffer(GL_ARRAY_BUFFER, glGenBuffers(1))
    glBufferStorage(GL_ARRAY_BUFFER, 24, None, flags)
    address = glMapBufferRange(GL_ARRAY_BUFFER, 0, 24, flags)
    glVertexAttribPointer(2, 2, GL_FLOAT, False, 0, None)
    glEnableVertexAttribArray(2)
    for step in range(40):
        ctypes.memmove(address, (TRIANGLES[:3] * (1 - step / 40)).tobytes(), 24)
        stage.draw()
        glFinish()
    shows_something(scene)


def test_buffers_read_back_are_compared(scene):
    upload(PICTURE)
    glBindBuffer(GL_PIXEL_PACK_BUFFER, glGenBuffers(1))
    glBufferData(GL_PIXEL_PACK_BUFFER, 4096, None, GL_STREAM_READ)
    glReadPixels(0, 0, 32, 32, GL_RGBA, GL_UNSIGNED_BYTE, 0)
    glGetBufferSubData(GL_PIXEL_PACK_BUFFER, 16, 100)
    glMapBuffer(GL_PIXEL_PACK_BUFFER, GL_READ_ONLY)
    glUnmapBuffer(GL_PIXEL_PACK_BUFFER)
    assert scene.replays().readbacks["matched"] == 3


def indices_in_a_buffer():
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, glGenBuffers(1))
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, np.uint16([0, 0, 3, 4, 5]), GL_STATIC_DRAW)
    glDrawElements(GL_TRIANGLES, 3, GL_UNSIGNED_SHORT, ctypes.c_void_p(4))


def one_element_at_a_time():
    glBegin(GL_TRIANGLES)
    for index in (3, 4, 5):
        glArrayElement(index)
    glEnd()


def several_index_lists():
    lists = np.uint8([0, 1, 2]), np.uint8([5, 4, 3])
    pointers = (ctypes.c_void_p * 2)(*(each.ctypes.data for each in lists))
    glMultiDrawElements(GL_TRIANGLES, np.int32([3, 3]), GL_UNSIGNED_BYTE, pointers, 2)


def with_restarts():
    glEnable(GL_PRIMITIVE_RESTART_FIXED_INDEX)
    glDrawElements(GL_TRIANGLE_STRIP, 7, GL_UNSIGNED_INT, np.uint32([0, 1, 2, 0xFFFFFFFF, 3, 4, 5]))


@pytest.mark.parametrize(
    ("draw", "bare_pointers"),
    [
        (draw, bare)
        for draw in (
            lambda: glDrawArrays(GL_TRIANGLES, 3, 3),
            lambda: glDrawElements(GL_TRIANGLES, 3, GL_UNSIGNED_BYTE, [5, 1, 3]),
            lambda: glDrawElementsBaseVertex(GL_TRIANGLES, 3, GL_UNSIGNED_INT, np.uint32([0, 1, 2]), 3),
            lambda: glMultiDrawArrays(GL_TRIANGLES, np.int32([0, 3]), np.int32([3, 3]), 2),
            indices_in_a_buffer,
            several_index_lists,
            with_restarts,
            one_element_at_a_time,
        )
        for bare in (False, True)
    ],
)
def test_client_arrays_are_read_when_they_are_drawn(legacy, draw, bare_pointers):
    places, colours = np.zeros_like(TRIANGLES), COLOURS.copy()
    pointer = (lambda a: ctypes.c_void_p(a.ctypes.data)) if bare_pointers else (lambda a: a)
    glVertexPointer(2, GL_FLOAT, 0, pointer(places))
    glColorPointer(4, GL_UNSIGNED_BYTE, 0, pointer(colours))
    glEnableClientState(GL_VERTEX_ARRAY)
    glEnableClientState(GL_COLOR_ARRAY)
    for step in range(30):
        places[:] = TRIANGLES * (1 - step / 30)
        draw()
    if bare_pointers and draw is one_element_at_a_time:
        stage.pixels(), legacy.close()
        summary = replay_trace(legacy.path, verify=True)
        assert summary.readbacks["undefined"] == 1 and "bare pointers" in summary.notes[0]
    else:
        shows_something(legacy)


def test_interleaved_arrays_and_a_second_texture_unit(legacy):
    glInterleavedArrays(GL_C3F_V3F, 0, np.hstack([COLOURS[:, :3] / 255, TRIANGLES, np.zeros((6, 1))]).astype("f"))
    glActiveTexture(GL_TEXTURE1)
    stage.texture(PICTURE)
    glEnable(GL_TEXTURE_2D)
    glClientActiveTexture(GL_TEXTURE1)
    glEnableClientState(GL_TEXTURE_COORD_ARRAY)
    glTexCoordPointer(2, GL_FLOAT, 0, TRIANGLES)
    glClientActiveTexture(GL_TEXTURE0)
    glDrawArrays(GL_TRIANGLES, 0, 6)
    shows_something(legacy)


@pytest.mark.parametrize("source", ["client", "vbo"])
def test_generic_attributes(legacy, source):
    stage.program("void main() { color = vec4(uv, 1, 1); }", ATTRIBUTE)
    glEnableVertexAttribArray(2)
    if source == "vbo":
        buffer = vbo.VBO(TRIANGLES.copy())
        buffer.bind()
        buffer[3:4] = np.float32([[0, 1]])
        buffer.bind()
    glVertexAttribPointer(2, 2, GL_FLOAT, False, 0, buffer + 24 if source == "vbo" else TRIANGLES)
    stage.draw()
    shows_something(legacy)


def test_display_lists_bitmaps_and_evaluators(legacy):
    first = glGenLists(3)
    glNewList(first, GL_COMPILE)
    glWindowPos2i(2, 2)
    glBitmap(9, 3, 0, 0, 0, 0, stage.noise(12).tobytes())
    glEndList()
    glNewList(first + 2, GL_COMPILE_AND_EXECUTE)
    glMap1f(GL_MAP1_VERTEX_3, 0, 1, np.float32([[-1, 1, 0], [0, -2, 0], [1, 1, 0]]))
    glEnable(GL_MAP1_VERTEX_3)
    glMapGrid1f(9, 0, 1)
    glEvalMesh1(GL_LINE, 0, 9)
    glEndList()
    glListBase(first)
    glColor3fv([1, 0, 0])
    glCallLists(b"\0\2")
    glWindowPos2i(20, 20)
    glDrawPixels(8, 8, GL_RGBA, GL_UNSIGNED_BYTE, PICTURE)
    shows_something(legacy)


def test_glu_draws_again_and_its_textures_come_from_the_driver(legacy):
    glBindTexture(GL_TEXTURE_2D, glGenTextures(1))
    GLU.gluBuild2DMipmaps(GL_TEXTURE_2D, GL_RGB, 7, 7, GL_RGBA, GL_UNSIGNED_BYTE, stage.noise(7, 7, 4))
    glEnable(GL_TEXTURE_2D)
    GLU.gluPerspective(60, 1, 1, 9)
    GLU.gluLookAt(0, 2, 2, 0, 0, 0, 0, 1, 0)
    GLU.gluQuadricTexture(ball := GLU.gluNewQuadric(), True)
    GLU.gluSphere(ball, 1, 9, 9)
    GLU.gluDeleteQuadric(ball)
    glGetTexImage(GL_TEXTURE_2D, 1, GL_RGBA, GL_UNSIGNED_BYTE)
    shows_something(legacy)
    assert legacy.rules(notes=True) == []
    assert replay_trace(legacy.path, backend="soft", verify=True).readbacks["matched"] == 1


def test_a_query_result_goes_into_a_bound_buffer(scene):
    stage.sampling()
    stage.texture()
    glBeginQuery(GL_SAMPLES_PASSED, query := glGenQueries(1)[0])
    stage.draw()
    glEndQuery(GL_SAMPLES_PASSED)
    glBindBuffer(GL_QUERY_BUFFER, glGenBuffers(1))
    glBufferData(GL_QUERY_BUFFER, bytes(8), GL_DYNAMIC_READ)
    GL_1_5.glGetQueryObjectuiv(query, GL_QUERY_RESULT, ctypes.cast(4, ctypes.POINTER(GLuint)))
    assert glGetBufferSubData(GL_QUERY_BUFFER, 0, 8).view(np.uint32).tolist() == [0, stage.SIZE**2]
    scene.replays()


def test_glu_builds_volumes_and_ranges_of_levels(legacy):
    pixels = (GL_RGBA, GL_UNSIGNED_BYTE)
    glEnable(GL_TEXTURE_2D)
    stage.texture(stage.solid(8, 8))
    GLU.gluBuild2DMipmapLevels(GL_TEXTURE_2D, GL_RGBA8, 8, 8, *pixels, 0, 0, 3, PICTURE)
    glRectf(-1, -1, 0, 1)
    glEnable(GL_TEXTURE_3D)
    GLU.gluBuild3DMipmaps(GL_TEXTURE_3D, GL_RGBA8, 4, 4, 4, *pixels, PICTURE)
    glRectf(0, -1, 1, 0)
    shows_something(legacy)
    assert not legacy.findings()


def test_asking_the_size_of_a_faulty_download_does_not_change_its_error(scene):
    with stage.refused():
        glGetTextureImage(glGenTextures(1), 0, GL_RGBA, GL_UNSIGNED_BYTE, 4, np.zeros(4, np.uint8))
    stage.pixels()
    assert scene.replays().errors["matched"] == 1


@pytest.mark.parametrize("call", ["glDrawPixels", "glClearBufferData"])
def test_only_what_reaches_the_framebuffer_makes_it_defined(legacy, call):
    legacy.context.swap()
    glBindBuffer(GL_ARRAY_BUFFER, glGenBuffers(1))
    glBufferData(GL_ARRAY_BUFFER, bytes(4), GL_STATIC_DRAW)
    if call == "glDrawPixels":
        glDrawPixels(8, 8, GL_RGBA, GL_UNSIGNED_BYTE, PICTURE)
    else:
        glClearBufferData(GL_ARRAY_BUFFER, GL_R8, GL_RED, GL_UNSIGNED_BYTE, None)
    stage.pixels()
    (read,), doubts = recorded(legacy, "glReadPixels"), Doubts()
    for event in itertools.takewhile(
        lambda event: getattr(event, "index", 0) != read.index, gltrace.open_trace(legacy.path)
    ):
        list(doubts.steps(event))
    assert (doubts.about(read) is None) == (call == "glDrawPixels")
