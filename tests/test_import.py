"""`gltrace import`, through the real apitrace."""

import io
import os
import pickle
import shutil

import numpy as np
import pytest
from apitrace_file import Address, File
from conftest import PROGRAMS, ROOT, unavailable

import gltrace as api
from gltrace.spec.enums import GL
from replay import texture_at
from replay.apitrace.source import PlainUnpickler

T2D, BYTES = GL.TEXTURE_2D, (GL.RGBA, GL.UNSIGNED_BYTE)
START = "import ctypes, stage\nimport numpy as np\nfrom OpenGL.GL import *\n"


@pytest.fixture(autouse=True)
def apitrace(driver):
    return shutil.which("apitrace") or unavailable("apitrace is not installed")


@pytest.fixture
def capture(apitrace, python, script, tmp_path):
    def run(source, **env):
        folders = os.pathsep.join(map(str, (ROOT / "tools/apitrace_hook", PROGRAMS)))
        command = ("trace", "--api", "egl", "-o", "app.trace", os.sys.executable, script(START + source))
        result = python(*command, interpreter=apitrace, env={"PYTHONPATH": folders, **env})
        assert result.returncode == 0, result.stderr
        return tmp_path / "app.trace"

    return run


@pytest.fixture
def imported(gltrace, tmp_path):
    def run(source, *options, status=0):
        path = source.save(tmp_path / "made.trace") if isinstance(source, File) else source
        result = gltrace("import", path, "-o", "out.gltrace", *options)
        assert result.returncode == status, result.stdout + result.stderr
        run.said = result.stdout + result.stderr
        return tmp_path / "out.gltrace"

    return run


def last_pixels(path):
    reads = [call for call in api.open_trace(path).calls() if call.function.role == "readback"]
    return np.frombuffer(bytes(reads[-1].args[-1]), np.uint8).reshape(-1, 4)


def test_findings_point_at_apitraces_call_numbers(capture, imported, python, apitrace, gltrace):
    source = capture("stage.Context(); stage.texture(min_filter=None); stage.sampling(); stage.draw()")
    (finding,) = api.validate(path := imported(source))
    listing = python("dump", source, interpreter=apitrace).stdout
    assert finding.name == "missing-mip-level" and f"\n{finding.call} glDrawArrays" in listing
    assert f"\n{finding.related[0].call} glTexImage2D" in listing
    assert f"cause: call {finding.related[0].call}: level 0" in gltrace("validate", path).stdout
    assert "replay at import" in gltrace("info", path).stdout


def test_backtraces_become_locations(capture, imported):
    source = capture(
        "stage.Context(); stage.texture(min_filter=None); stage.sampling(); stage.draw()", APITRACE_BACKTRACE="glDraw*"
    )
    (finding,) = api.validate(imported(source))
    assert "ffi" in finding.location.file and not finding.user_location.file.startswith("/")


def test_mappings_client_arrays_and_frames_come_through(capture, imported, report):
    path = imported(
        capture("""
context = stage.Context("compatibility")
stage.texture()
glBindBuffer(GL_PIXEL_UNPACK_BUFFER, glGenBuffers(1))
glBufferData(GL_PIXEL_UNPACK_BUFFER, 128, None, GL_STREAM_DRAW)
ctypes.memmove(glMapBufferRange(GL_PIXEL_UNPACK_BUFFER, 64, 64, GL_MAP_WRITE_BIT), bytes(stage.BLUE) * 16, 64)
glUnmapBuffer(GL_PIXEL_UNPACK_BUFFER)
glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 4, 4, GL_RGBA, GL_UNSIGNED_BYTE, ctypes.c_void_p(64))
glEnable(GL_TEXTURE_2D); glEnableClientState(GL_VERTEX_ARRAY)
glVertexPointer(2, GL_FLOAT, 0, corners := np.array([-1, -1, 3, -1, -1, 3], "f"))
for _ in range(3):
    glDrawElements(GL_TRIANGLES, 3, GL_UNSIGNED_BYTE, bytes([0, 1, 2]))
    stage.pixels()
    context.swap()
""")
    )
    assert (last_pixels(path) == (30, 30, 200, 255)).all() and len(last_pixels(path)) == 32 * 32
    assert report("info", path)["frames"] == 3
    assert report("replay", path, "--verify")["readbacks"]["matched"] == 3
    assert report("diff", path)["images"]["compared"] == 2


def test_es_and_shared_contexts_are_told_apart(capture, imported):
    path = imported(
        capture("""
first = stage.Context("es"); name = stage.texture()
stage.Context("es", share=first); first.destroy(); stage.Context("es")
""")
    )
    contexts = [event for event in api.open_trace(path) if type(event).__name__ == "ContextFacts"]
    assert [(each.profile, each.share_group) for each in contexts] == [("es", 0), ("es", 0), ("es", 2)]


def textured(file, name=1, colour=(9, 8, 7, 255)):
    file.glBindTexture(T2D, name)
    file.glTexParameteri(T2D, GL.TEXTURE_MIN_FILTER, GL.NEAREST)
    file.glTexImage2D(T2D, 0, GL.RGBA8, 1, 1, 0, *BYTES, bytes(colour))


def test_another_drivers_uniform_locations_are_followed(imported, report):
    file = File()
    file.context()
    file.glActiveTexture(GL.TEXTURE2)
    textured(file)
    file.glCreateShader(GL.FRAGMENT_SHADER, result=40)
    source = "uniform float shade; uniform sampler2D maps[2];\n"
    source += "void main() { gl_FragColor = shade * texture2D(maps[1], vec2(0)); }"
    file.glShaderSource(40, 1, [source], None)
    file.glCompileShader(40)
    file.glCreateProgram(result=41)
    file.glAttachShader(41, 40)
    file.glLinkProgram(41)
    file.glUseProgram(41)
    file.glGetUniformLocation(41, "maps[1]", result=0x10001)
    file.glUniform1i(0x10001, 2)
    file.glGetUniformLocation(41, "shade", result=1)
    file.glUniform1f(1, 1.0)
    file.glRectf(-1.0, -1.0, 1.0, 1.0)
    file.glReadPixels(0, 0, 8, 8, *BYTES, Address(0x5000))
    path = imported(file)
    assert (last_pixels(path) == (9, 8, 7, 255)).all() and api.validate(path) == []
    assert report("replay", path, "--verify")["readbacks"]["matched"] == 1
    assert texture_at(path, "maps[1]").level().shape == (1, 1, 4)


def test_each_thread_has_its_own_context(imported):
    file = File()
    for file.thread in (0, 1):
        file.context(file.thread + 1)
        file.glBindTexture((T2D, GL.TEXTURE_3D)[file.thread], 1)
    file.thread = 0
    file.glBindTexture(T2D, 1)
    file.thread = 1
    wrong = file.glBindTexture(T2D, 1)
    assert [(each.call, each.driver_error) for each in api.validate(imported(file))] == [
        (wrong, "GL_INVALID_OPERATION")
    ]


def test_two_mistakes_without_lines_stay_two_findings(imported):
    file = File()
    file.context()
    for value in (GL.REPEAT, GL.REPEAT, GL.LINEAR_MIPMAP_LINEAR):
        file.glTexParameteri(T2D, GL.TEXTURE_MAG_FILTER, value)
    assert [finding.count for finding in api.validate(imported(file))] == [2, 1]


def test_without_a_driver_errors_are_predicted_and_not_laid_on_one(imported, gltrace):
    file = File()
    file.context()
    textured(file)
    file.glTexImage2D(T2D, 0, GL.RGBA8, -1, 1, 0, *BYTES, None)
    path = imported(file, "--no-driver")
    (finding,) = api.validate(path)
    assert (finding.gl_error, finding.driver_error) == ("GL_INVALID_VALUE", None) and "driver" not in finding.message
    assert "draws with shaders" in imported.said and "draws with shaders" in gltrace("validate", path).stdout
    assert np.allclose(texture_at(path, 1).level() * 255, (9, 8, 7, 255))
    assert gltrace("replay", "--verify", path).returncode == 0


def test_a_machine_without_a_driver_still_imports(gltrace, tmp_path):
    file = File()
    file.context()
    result = gltrace("import", file.save(tmp_path / "a.trace"), env={"__EGL_VENDOR_LIBRARY_FILENAMES": "none"})
    assert result.returncode == 0 and "no driver was used" in result.stdout and (tmp_path / "a.gltrace").exists()


def test_a_cut_capture_gives_its_readable_part_and_says_so(capture, imported, report):
    source = capture("stage.Context()\nfor seed in range(40): stage.texture(stage.noise(128, 128, 4, seed=seed))")
    source.write_bytes(source.read_bytes()[:1_500_000])
    info = report("info", imported(source, status=1))
    assert "cut off" in imported.said and info["end"] == "stopped" and 15 < info["uploads"] < 25


def test_a_call_that_never_returned_is_kept_and_not_executed(imported, report):
    file = File()
    file.context()
    file.glDrawElements(GL.TRIANGLES, 3, GL.UNSIGNED_INT, Address(8), returns=False)
    info = report("info", path := imported(file))
    assert info["end"] == "died" and info["unfinished_call"] and "glDrawElements never returned" in imported.said
    assert report("replay", path)["skipped_calls"] == 1


def test_a_capture_that_lacks_its_context_is_checked_in_an_assumed_one(imported):
    file = File()
    file.glTexParameteri(T2D, GL.TEXTURE_MAG_FILTER, GL.REPEAT)
    assert [each.driver_error for each in api.validate(imported(file))] == ["GL_INVALID_ENUM"]
    assert "context is assumed" in imported.said


def test_calls_that_do_not_fit_are_counted(imported):
    file = File()
    file.context()
    file.glBindTexture("text", [1])
    file.glClear()
    file.glMadeUp(1)
    file.memcpy(Address(64), b"data", 4)
    file.glXMakeCurrent([], [], [], result=1)
    imported(file)
    assert imported.said.count("not executed, 1 call") == 5


def test_refusals_name_their_cause_and_leave_no_file(imported, gltrace, tmp_path):
    file = File()
    file.wglCreateContext(Address(1), result=Address(2))
    (tmp_path / "text.trace").write_text("not a capture")
    for source, cause in ((file, "WGL"), (File(), "no OpenGL call"), (tmp_path / "text.trace", "no capture")):
        assert not imported(source, status=2).exists() and cause in imported.said
    assert "(Debian and Ubuntu: apitrace)" in gltrace("import", "made.trace", env={"PATH": ""}).stderr
    assert "not a trace" in gltrace("import", "made.trace", "-o", "text.trace").stderr
    assert sorted(os.listdir(tmp_path)) == ["made.trace", "text.trace"]


def test_a_pickle_can_name_no_code():
    with pytest.raises(pickle.UnpicklingError, match="not plain data"):
        PlainUnpickler(io.BytesIO(pickle.dumps(print))).load()


def test_a_read_back_of_no_pixels_has_no_bytes(imported):
    file = File()
    file.context()
    file.glReadPixels(0, 0, 4, 0, *BYTES, Address(64))
    with api.open_trace(imported(file)) as trace:
        assert [call.args[-1] for call in trace.calls()][-1] == b""
