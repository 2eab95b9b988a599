"""An exported program runs by itself, draws what the original drew, and shows the same finding."""

import ast
import ctypes
import re

import numpy as np
import pytest
import stage
from conftest import ROOT
from OpenGL.GL import *
from PIL import Image
from test_contexts import in_a_thread

import gltrace as api
from gltrace.spec import calls
from gltrace.trace.records import Call, ContextFacts, Header, Place, Site
from replay.extract.export.files import write_program
from replay.extract.trim import write_trace

HOSTILE = '"""\\\'\n__import__("os").abort()\r\x1b[2J\u2028<b>{0}\\'


@pytest.fixture
def export(gltrace, display, tmp_path):
    """Exports a scene and traces the program. Gives its source, its findings and its last frame."""

    def run(scene, *options):
        scene.close()
        result = gltrace("export", scene.path, *options, "-o", "program.py")
        assert result.returncode == 0, result.stderr
        result = gltrace("run", "-o", "again.gltrace", "program.py", "--save", "last.png", env=display)
        assert result.returncode == 0, result.stderr
        frame = np.asarray(Image.open(tmp_path / "last.png"))[::-1]
        return (tmp_path / "program.py").read_text(), api.validate(tmp_path / "again.gltrace"), frame

    return run


def upload(pixels, width=8, height=8, format_=GL_RGBA):
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, width, height, 0, format_, GL_UNSIGNED_BYTE, pixels)


def leak():
    for number in range(40):
        stage.texture(stage.noise(4, 4, 4, seed=number))
        stage.draw()
        api.frame()


def resize_immutable():
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4)
    with stage.refused():
        upload(stage.solid(8, 8))


def check_status():
    glBindFramebuffer(GL_FRAMEBUFFER, glGenFramebuffers(1))
    glFramebufferTexture(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, stage.texture(), 0)
    glCheckFramebufferStatus(GL_FRAMEBUFFER)


BUGS = {
    "missing-mip-level": lambda: (stage.texture(min_filter=None), stage.draw()),
    "array-too-short": lambda: upload(stage.noise(400)[:192].reshape(8, 8, 3)),
    "array-shape-mismatch": lambda: upload(stage.noise(4, 16, 4), 4, 16),
    "array-values-lost": lambda: upload(stage.noise(8, 8, 4) / 300),
    "no-current-context": lambda: in_a_thread(stage.texture),
    "incomplete-attachment": check_status,
    "texture-leak": leak,
    "a failed call": resize_immutable,
}


@pytest.mark.parametrize("bug", BUGS)
def test_a_finding_exports_to_a_short_program_that_shows_it(scene, export, bug):
    stage.sampling()
    for _ in range(30):
        glDeleteTextures([stage.texture()])
        stage.texture()
        glBlendFunc(GL_ONE, GL_ONE)
        stage.draw()
    BUGS[bug]()
    (original,) = scene.findings()
    source, (again,), _ = export(scene, "--finding", "0")
    assert again.rule == original.rule
    assert bug == "texture-leak" or again.why == re.sub(r"texture \d+", "texture 1", original.why)
    assert len(re.findall(r"gl[A-Z]\w+\(", re.sub("#.*", "", source))) < 30 and "glBlendFunc" not in source


def test_a_frame_drawn_off_screen_from_mapped_and_large_data_has_the_same_pixels(scene, export, tmp_path):
    block = "layout(std140) uniform Tint { vec4 tint; }; uniform sampler2D tex; uniform float gain[2];"
    program = stage.program(block + "void main() { color = texture(tex, uv) * tint * gain[1]; }")
    glBindFramebuffer(GL_FRAMEBUFFER, glGenFramebuffers(1))
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, stage.texture(stage.solid(32, 32)), 0)
    stage.texture(stage.noise(128, 128, 4))
    glUniformBlockBinding(program, glGetUniformBlockIndex(program, "Tint"), 2)
    glBindBufferBase(GL_UNIFORM_BUFFER, 2, glGenBuffers(1))
    glBufferData(GL_UNIFORM_BUFFER, 16, None, GL_DYNAMIC_DRAW)
    ctypes.memmove(glMapBuffer(GL_UNIFORM_BUFFER, GL_WRITE_ONLY), np.float32([1, 0.5, 0.3, 1]).tobytes(), 16)
    glUnmapBuffer(GL_UNIFORM_BUFFER)
    for gain in (0.2, 0.9):
        glUniform1f(glGetUniformLocation(program, "gain[1]"), gain)
        stage.draw()
        expected = stage.pixels()
    source, findings, frame = export(scene)
    assert (frame == expected[..., :3]).all() and not findings
    assert "glUniform1f(u_gain_1, 0.9)" in source and (tmp_path / "program.npz").exists()


def test_chosen_frames_of_lists_and_client_arrays_have_the_same_pixels(legacy, export):
    glNewList(shape := glGenLists(1), GL_COMPILE)
    glRectf(-1, -1, 0, 0)
    glEndList()
    corners = np.float32([0, 0, 1, 0, 0, 1])
    glEnableClientState(GL_VERTEX_ARRAY)
    glVertexPointer(2, GL_FLOAT, 0, corners)
    for _ in range(5):
        glClear(GL_COLOR_BUFFER_BIT)
        glRotatef(10, 0, 0, 1)
        glCallList(shape)
        glDrawElements(GL_TRIANGLES, 3, GL_UNSIGNED_SHORT, np.uint16([0, 1, 2]))
        expected = stage.pixels()
    source, _, frame = export(legacy, "--frames", "4")
    assert (frame == expected[..., :3]).all() and source.count("\nglDrawElements(") == 1


def test_text_from_a_trace_stays_text(scene, tmp_path):
    program = stage.program("uniform vec4 shade; void main() { color = shade; }")
    glUniform4f(glGetUniformLocation(program, "shade"), 1, 1, 1, 1)
    glShaderSource(glCreateShader(GL_VERTEX_SHADER), HOSTILE)
    glObjectLabel(GL_TEXTURE, stage.texture(), -1, HOSTILE.encode())
    scene.close()

    def poisoned():
        for event in api.open_trace(scene.path):
            if isinstance(event, Call):
                event.site = Site(Place(HOSTILE, event.index + 1, HOSTILE), None)
                event.array = event.array and event.array._replace(dtype=HOSTILE, container=HOSTILE)
            elif hasattr(event, "uniforms"):
                event = event._replace(uniforms=tuple(each._replace(name=HOSTILE) for each in event.uniforms))
            yield event._replace(program=HOSTILE) if isinstance(event, Header) else event
            if isinstance(event, Call) and event.function.name == "glUniform4f":
                yield Call(event.index + 1, 0, calls.function("glFlush")._replace(name=HOSTILE), (), None)

    write_trace(poisoned(), trace := str(tmp_path / "poisoned.gltrace"))
    write_program(api.open_trace(trace), str(path := tmp_path / "program.py"), trace, [HOSTILE])
    source = path.read_bytes().decode()
    nodes = list(ast.walk(ast.parse(source)))
    constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
    assert constants.count(HOSTILE) == 2 and HOSTILE.encode() in constants
    assert not any(isinstance(node, ast.Attribute) and node.attr == "abort" for node in nodes)
    assert source.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("whole.gltrace", "--finding", "40", "-o", "out.py"), "there is no finding 40: whole.gltrace has "),
        (("whole.gltrace", "--frames", "900", "-o", "out.py"), "there is no frame 900"),
        (("whole.gltrace", "-o", "mine.py"), "mine.py exists and is not from `gltrace export`"),
        (("cut.gltrace", "-o", "out.py"), "cut.gltrace is damaged"),
    ],
)
def test_a_job_that_cannot_be_done_says_why_and_writes_nothing(gltrace, tmp_path, arguments, message):
    data = (ROOT / "traces" / "sprites.gltrace").read_bytes()
    files = {"whole.gltrace": data, "cut.gltrace": data[:-100], "mine.py": b"print()"}
    for name, contents in files.items():
        (tmp_path / name).write_bytes(contents)
    result = gltrace("export", *arguments)
    assert result.returncode == 2 and message in result.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_an_es_program_exports_to_one(scenes, export, tmp_path):
    scene = scenes("es")
    stage.program("uniform sampler2D tex; void main() { color = texture(tex, uv); }", version="300 es")
    stage.texture(stage.noise(8, 8, 4))
    stage.draw()
    drawn = stage.pixels()
    _, findings, frame = export(scene)
    assert not findings
    assert np.array_equal(frame[..., :3], drawn[..., :3])
    with api.open_trace(tmp_path / "again.gltrace") as again:
        assert [event.profile for event in again if type(event) is ContextFacts] == ["es"]


def test_a_frame_of_integers_is_not_copied_to_the_window(scene, export):
    glBindTexture(GL_TEXTURE_2D, name := glGenTextures(1))
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_R32UI, 8, 8)
    glBindFramebuffer(GL_FRAMEBUFFER, glGenFramebuffers(1))
    glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, name, 0)
    stage.link((GL_VERTEX_SHADER, stage.COVER), (GL_FRAGMENT_SHADER, "out uint picked; void main() { picked = 7u; }"))
    stage.draw()
    glReadPixels(0, 0, 1, 1, GL_RED_INTEGER, GL_UNSIGNED_INT, np.zeros(1, np.uint32))
    source, findings, _ = export(scene)
    assert "copy_to_window(GL_" in source
    assert not findings


def test_values_that_wrapped_round_export_to_the_same_texels(scene, export):
    stage.sampling()
    stage.texture(np.linspace(-20, 700, 256).astype(int).reshape(8, 8, 4))
    stage.draw()
    picture = stage.pixels()
    _, (again,), frame = export(scene)
    assert "from -20 to 700" in again.why
    assert (frame[..., :3] == picture[..., :3]).all()
