"""However a program ends, and whatever the disk does, its trace keeps what it can."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from conftest import PROGRAMS, ROOT

import gltrace as api
from gltrace.trace.reader import Trace

CALLS = 40_000
START = f"""
import ctypes, mmap, os, signal, sys, time, stage
import numpy as np
from OpenGL.GL import *
stage.Context("compatibility")
for number in range({CALLS}): glClearStencil(number)
"""
# Its last byte is the last one that can be read.
GUARDED = """
pages = mmap.mmap(-1, 2 * mmap.PAGESIZE)
memory = np.frombuffer(pages, np.uint8)
ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + mmap.PAGESIZE), mmap.PAGESIZE, 0)
short = memory[mmap.PAGESIZE - 48 : mmap.PAGESIZE]
"""
ENDINGS = {
    "ctypes.string_at(1)": (-signal.SIGSEGV, "died"),
    "os.abort()": (-signal.SIGABRT, "died"),
    "os.kill(os.getpid(), signal.SIGKILL)": (-signal.SIGKILL, "died"),
    "os.kill(os.getpid(), signal.SIGTERM); time.sleep(9)": (-signal.SIGTERM, "died"),
    "signal.signal(signal.SIGINT, signal.default_int_handler); signal.raise_signal(2)": (-signal.SIGINT, "closed"),
    "os._exit(4)": (4, "died"),
    "os.execv('/bin/sh', ['sh', '-c', 'exit 5'])": (5, "died"),
    "1 / 0": (1, "closed"),
    "if not os.fork(): sys.exit()\nos.wait(); os.kill(os.getpid(), 9)": (-signal.SIGKILL, "died"),
}


def numbers(trace):
    return [call.args[0] for call in trace.calls() if call.function.name == "glClearStencil"]


@pytest.mark.parametrize("ending", ENDINGS)
def test_no_ending_loses_a_call_or_blames_one(record, script, ending):
    status, end = ENDINGS[ending]
    trace = api.open_trace(record(script(START + ending), status=status))
    assert (numbers(trace), trace.end, trace.unfinished) == (list(range(CALLS)), end, None)


def test_a_crash_in_an_upload_is_named_by_every_command_and_explained(driver, gltrace, script, report):
    upload = "glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 256, 256, 0, GL_RGBA, GL_UNSIGNED_BYTE, short)"
    result = gltrace("run", "-o", "a.gltrace", script(f"{START}{GUARDED}stage.texture()\n{upload}"))
    assert result.returncode == -signal.SIGSEGV and "from an array of 48, which may crash" in result.stderr
    assert report("info", "a.gltrace")["unfinished_call"]["args"]["pixels"] == {"bytes": 48, "wanted": 1 << 18}
    assert report("validate", "a.gltrace", status=1)["findings"][0]["name"] == "array-too-short"
    for command in ("validate", "info", "dump", "replay --verify", "replay --backend soft", "diff", "diff a.gltrace"):
        result = gltrace(*command.split(), "a.gltrace")
        assert result.returncode < 2 and "glTexImage2D at program.py:12, which never returned" in result.stderr
    assert gltrace("trim", "a.gltrace", "--frames", "0-", "-o", "b.gltrace").returncode == 0
    assert report("info", "b.gltrace")["unfinished_call"] == report("info", "a.gltrace")["unfinished_call"]


def test_a_cut_in_the_tail_leaves_the_calls_before_it(record, script):
    path = record(script(START + "os.abort()"), status=-signal.SIGABRT)
    path.write_bytes(path.read_bytes().rstrip(b"\0")[:-1])
    trace = Trace(path, defer_damage=True)
    assert list(trace.calls())[-1].args[0] in range(CALLS - 3, CALLS - 1) and trace.end == "damaged"


def test_a_crash_in_a_frequent_call_is_named(record, script):
    source = """
glEnableClientState(GL_VERTEX_ARRAY)
glBindBuffer(GL_ARRAY_BUFFER, glGenBuffers(1)); glBufferData(GL_ARRAY_BUFFER, 64, None, GL_STATIC_DRAW)
glVertexPointer(2, GL_FLOAT, 0, None)
for count in [0] * 50 + [3]: glDrawElements(GL_TRIANGLES, count, GL_UNSIGNED_INT, ctypes.c_void_p(8))
"""
    trace = api.open_trace(record(script(START + source), status=-signal.SIGSEGV))
    assert [call.returned for call in trace.calls()][-2:] == [True, False] and trace.unfinished.args[1] == 3


def test_a_death_between_vertices_blames_none(record, script):
    source = "for last in [0] * 50 + [1]:\n  glBegin(GL_POINTS); glVertex2f(0, 0); last and os.abort(); glEnd()"
    trace = api.open_trace(record(script(START + source), status=-signal.SIGABRT))
    assert sum(call.function.name == "glEnd" for call in trace.calls()) == 50 and not trace.unfinished


def test_capture_reads_no_byte_past_an_array(record, script):
    """The driver refuses these calls before it reads, so only gltrace could crash."""
    source = """
from OpenGL.raw.GL.VERSION import GL_1_1, GL_1_5, GL_2_0
for _ in range(40):
    with stage.refused(): glTexImage2D(GL_TEXTURE_2D, -1, GL_RGBA8, 64, 64, 0, GL_RGBA, GL_UNSIGNED_BYTE, short)
    with stage.refused(): GL_1_5.glBufferData(GL_ARRAY_BUFFER, 4096, short, GL_STATIC_DRAW)
    with stage.refused(): GL_2_0.glUniformMatrix4fv(0, 9, False, short.view("f"))
    glEnableClientState(GL_VERTEX_ARRAY); glVertexPointer(2, GL_FLOAT, 0, short.view("f"))
    with stage.refused(): glDrawArrays(99, 0, 4096)
    with stage.refused(): GL_1_1.glDrawElements(99, 4096, GL_UNSIGNED_BYTE, short)
"""
    calls = [event for event in api.open_trace(record(script(START + GUARDED + source))) if hasattr(event, "args")]
    assert max(len(value) for call in calls for value in call.args if hasattr(value, "wanted")) == 48


@pytest.mark.parametrize("size", ["1M", "20k"])
def test_recording_stops_at_the_size_limit_and_validation_goes_on(driver, gltrace, script, report, tmp_path, size):
    source = START + "for n in range(40): stage.texture(stage.noise(128, 128, 4, seed=n))\n"
    source += "stage.sampling(), stage.texture(min_filter=None), stage.draw(), print('finished')"
    result = gltrace("run", "--max-size", size, script(source))
    assert (result.returncode, result.stdout, result.stderr.count("recording stopped")) == (0, "finished\n", 1)
    assert "TEX101" in result.stderr and "--max-size" in result.stderr
    assert (tmp_path / "program.gltrace").stat().st_size <= {"1M": 1 << 20, "20k": 20 << 10}[size]
    assert report("info", "program.gltrace")["end"] == "stopped"
    for format_ in ("junit", "sarif", "github"):
        result = gltrace("validate", "program.gltrace", "--format", format_)
        assert "recording stopped" in result.stdout and "recording stopped" in result.stderr


def test_a_run_does_not_take_the_file_of_one_that_is_still_going(driver, gltrace, script, tmp_path):
    program = script(START + "print(flush=True); sys.stdin.read()")
    environment = os.environ | {"PYTHONPATH": f"{PROGRAMS}{os.pathsep}{ROOT}"}
    command = [sys.executable, "-m", "gltrace", "run", "-o", "same.gltrace", program]
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as first:
        first.stdout.readline()
        assert "trace written to same-2.gltrace" in gltrace(*command[3:], input="").stderr
    assert [len(numbers(api.open_trace(path))) for path in tmp_path.glob("same*")] == [CALLS, CALLS]


def test_a_writer_that_raises_is_reported_once(driver, gltrace, script):
    source = (
        "import gltrace.trace.chunk_writer as c; c.ChunkWriter._write_chunk = None\n"
        + START
        + "print(stage.pixels().sum())"
    )
    result = gltrace("run", script(source))
    assert (result.returncode, result.stdout, result.stderr.count("fault in gltrace itself")) == (0, "0\n", 1)
    assert len(numbers(api.open_trace(script("").with_suffix(".gltrace")))) > 10_000


def test_a_picture_is_still_known_again_once_recording_has_stopped(driver, gltrace, script):
    source = """
        import stage
        from OpenGL.GL import *
        stage.Context(), stage.sampling()
        name = stage.texture(picture := stage.noise(128, 128, 4), min_filter=None)
        glGenerateMipmap(GL_TEXTURE_2D)
        for seed in range(1, 9):
            stage.texture(stage.noise(128, 128, 4, seed=seed))
            glBindTexture(GL_TEXTURE_2D, name)
            glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 128, 128, GL_RGBA, GL_UNSIGNED_BYTE, picture)
            stage.draw()
    """
    result = gltrace("run", "--max-size", "300K", script(source))
    assert "recording stopped" in result.stderr and "no findings" in result.stderr, result.stderr


def test_an_array_past_the_limit_stops_the_recording_before_it_spoils_the_trace(record, report, script):
    source = "import numpy, stage\nstage.Context()\nstage.GL.glDeleteTextures(numpy.zeros(4_200_000, 'u4'))"
    assert report("info", record(script(source)))["end"] == "stopped"


STREAM = """
for seed in range(24): stage.texture(stage.noise(512, 512, 4, seed=seed))
"""


def is_the_whole_stream(trace):
    uploads = [bytes(call.args[-1]) for call in trace.calls() if call.function.name == "glTexImage2D"]
    return uploads == [np.random.default_rng(seed).integers(0, 256, 1 << 20, np.uint8).tobytes() for seed in range(24)]


@pytest.mark.parametrize("ending", ENDINGS)
def test_no_ending_loses_a_picture_of_a_stream(record, script, ending):
    status, end = ENDINGS[ending]
    trace = api.open_trace(record(script(START + STREAM + ending), status=status))
    assert is_the_whole_stream(trace) and trace.end == end


def test_a_stream_adds_no_python_thread(driver, gltrace, script):
    result = gltrace("run", script(f"{START}{STREAM}print(len(sys._current_frames()))"))
    assert (result.returncode, result.stdout) == (0, "1\n")


def test_a_fork_in_a_stream_leaves_the_child_its_own_aio(record, script):
    source = """
if not os.fork():
    import gltrace.trace.file_space as module
    module._PROCESS = os.getpid()
    signal.alarm(10)
    space = module.FileSpace(open("other", "wb"))
    for _ in range(8): space.expect(0, 100, 100)
    space.wait()
    os._exit(os.path.getsize("other"))
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert is_the_whole_stream(api.open_trace(record(script(START + STREAM + source), status=100)))


def test_a_trace_that_died_is_not_much_longer_than_its_data(record, script):
    path = record(script(START + STREAM.replace("24", "2") + "os.abort()"), status=-signal.SIGABRT)
    assert path.stat().st_size < 3 << 20


def test_a_signal_handler_that_uploads_during_an_upload_leaves_the_trace_whole(record, report, script):
    source = """
import gltrace.trace.chunk_writer as writer
signal.signal(signal.SIGUSR1, lambda *_: stage.texture(stage.noise(512, 512, 4, seed=99)))
def strike(frame, event, argument):
    if frame.f_code is writer.ChunkWriter._write_at.__code__ and len(frame.f_locals["data"]) >= 1 << 19:
        sys.setprofile(None)
        signal.raise_signal(signal.SIGUSR1)
sys.setprofile(strike)
"""
    path = record(script(START + source + STREAM))
    assert is_the_whole_stream(api.open_trace(path))
    assert report("info", path)["missing"] == ["calls that a signal handler made in the middle of another call"]


def test_a_child_forked_during_a_stream_records_one_of_its_own(record, script, tmp_path):
    """Without a context, since a driver's own threads do not survive a fork."""
    source = """
from gltrace.trace.writer import Header, TraceWriter
if not os.fork():
    writer = TraceWriter(lambda: open("child.gltrace", "wb+"), Header("a test", ""))
    writer.open()
    for seed in range(24): writer.data(stage.noise(512, 512, 4, seed=seed).tobytes())
    writer.close()
    os._exit(0)
sys.exit(os.wait()[1])
"""
    assert is_the_whole_stream(api.open_trace(record(script(START + STREAM + source))))
    child = api.open_trace(tmp_path / "child.gltrace")
    assert list(child) and child.end == "closed" and child.size > 24 << 20
