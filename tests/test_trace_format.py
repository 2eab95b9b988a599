"""The writer and the reader, with no OpenGL."""

import gc
import itertools
import os
import platform
import random
import sys
from functools import partial
from types import SimpleNamespace

import msgpack
import numpy as np
import pytest

from gltrace import DamagedTraceError, GltraceError, open_trace
from gltrace.shim.trace_file import create_file
from gltrace.spec import calls
from gltrace.trace import container
from gltrace.trace.file_space import FileSpace
from gltrace.trace.records import ADDRESS, Blob, Call, Drawable, FrameEnd, Header, LateResult, Place, Site, Switch
from gltrace.trace.writer import TraceWriter

HEADER = Header("a test", "scene.py")
SITE = Site(Place("library/gl.py", 3, "upload(ü)"), Place("scene.py", 9, "load()"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "test.gltrace"


@pytest.fixture
def writer(path):
    writer = TraceWriter(lambda: create_file(str(path), str(path), replace=True)[0], HEADER)
    writer.open()
    yield writer
    writer.abandon()


def write_call(writer, name, *args, index=0, site=None):
    call = Call(index, 0, calls.function(name), args, site)
    writer.call(call)
    return call


def write_data(writer, data):
    write_call(writer, "glBufferData", 0x8892, len(data), writer.data(data), 0x88E4)


def test_records_and_calls_come_back_as_written(writer, path):
    writer.record(Switch(0, 1))
    writer.record(Drawable(640, 480, (5, 6, 5, 0), samples=4))
    call = write_call(writer, "glGenTextures", 1, ADDRESS, site=SITE)
    writer.result(call, {1: b"\7\0\0\0"})
    writer.record(FrameEnd("swap"))
    call = write_call(writer, "glCreateShader", 1, index=1)
    call.result, call.error = 0, 0x500
    writer.result(call, {})
    writer.close()
    header, switch, drawable, first, end, second = trace = open_trace(path)
    assert (header, switch, drawable, end) == (HEADER, (0, 1), Drawable(640, 480, (5, 6, 5, 0), samples=4), ("swap",))
    assert (first.index, first.frame, first.arguments, first.site) == (0, 0, {"n": 1, "textures": b"\7\0\0\0"}, SITE)
    assert (second.index, second.frame, second.site, second.result, second.error) == (1, 1, None, 0, 0x500)
    assert trace.end == "closed"


def test_a_result_may_come_apart_from_its_call(writer, path):
    waiting = write_call(writer, "glClientWaitSync", 1, 0, 0)
    write_call(writer, "glFlush", index=1)
    waiting.result = 0x911A
    writer.result(waiting, {})
    writer.close()
    assert list(open_trace(path))[-1] == LateResult(0, 0x911A, 0)


def test_repeated_data_is_stored_once(writer, path):
    data = random.Random(0).randbytes(1 << 20)
    for _ in range(50):
        write_data(writer, data)
    writer.close()
    assert path.stat().st_size < 1.01 * len(data)
    assert [bytes(call.args[2]) for call in open_trace(path).calls()] == [data] * 50


def test_short_data_keeps_the_length_that_gl_wanted(writer, path):
    write_call(writer, "glBufferData", 0x8892, 8, writer.data(b"abc", 8), 0x88E4)
    writer.close()
    (call,) = open_trace(path).calls()
    assert isinstance(call.args[2], Blob)
    assert (bytes(call.args[2]), call.args[2].wanted) == (b"abc", 8)


def test_the_file_is_a_whole_trace_after_every_call(writer, path):
    """What another process would find if this one died there, while tails fill, seal and move."""
    generator = random.Random(1)
    sizes = [generator.choice([10, 16_000, 16_000, 40_000, 700_000]) for _ in range(60)]
    for count, size in enumerate(sizes, 1):
        write_data(writer, generator.randbytes(size))
        with open_trace(path) as trace:
            assert [len(bytes(call.args[2])) for call in trace.calls()] == sizes[:count]
            assert trace.end == "died"


def test_records_and_fields_of_later_versions_are_skipped(writer, path):
    writer.tail.write(msgpack.packb([99, "a new kind of record", {"with": [1, 2]}]))
    writer.tail.write(msgpack.packb([18, 4, 5, "a new field"]))
    writer.close()
    assert list(open_trace(path)) == [HEADER, Switch(4, 5)]


def test_arguments_of_the_wrong_type_are_damage(writer, path):
    write_call(writer, "glFlush")
    write_call(writer, "glEnable", "GL_BLEND")
    writer.close()
    with pytest.raises(DamagedTraceError, match=r"do not fit glEnable.*last good call is 0"):
        list(open_trace(path))


def test_no_flipped_or_cut_byte_goes_unnoticed(writer, path):
    for size in (100, 20_000, 100):
        write_data(writer, bytes(size))
    writer.close()
    whole = path.read_bytes()
    flipped = (whole[:i] + bytes([whole[i] ^ 1 << i % 8]) + whole[i + 1 :] for i in range(len(whole)))
    for damaged in (*flipped, *(whole[:i] for i in range(len(whole))), whole + b"\0"):
        path.write_bytes(damaged)
        with pytest.raises(GltraceError), open_trace(path) as trace:
            list(trace)


def test_what_lies_before_damage_is_read(writer, path):
    for size in (100, 200, 20_000):
        write_data(writer, bytes(size))
    writer.close()
    os.truncate(path, path.stat().st_size - 1)
    trace, seen = open_trace(path), []
    with pytest.raises(DamagedTraceError, match=r"cut off.*last good call is 1"):
        seen.extend(call.args[1] for call in trace.calls())
    assert (seen, trace.end) == ([100, 200], "damaged")


def test_a_newer_format_is_named(path):
    path.write_bytes(container.MAGIC + (2).to_bytes(4, "big") + bytes(100))
    with pytest.raises(GltraceError, match="has trace format 2, and this gltrace reads up to 1"):
        open_trace(path)


def pictures(noise, count=12):
    y, x = np.mgrid[:512, :1024]
    smooth, random = np.dstack([x // 6, y // 3, (x + y) // 9, 0 * x]).astype(np.uint8), np.random.default_rng(0)
    return [(smooth + random.integers(0, noise, smooth.shape, np.uint8)).tobytes() for _ in range(count)]


@pytest.mark.parametrize(("noise", "largest_share"), [(256, 1.001), (16, 0.995), (2, 0.7)])
def test_large_data_is_compressed_by_its_repeats_and_comes_back_whole(writer, path, noise, largest_share):
    given = pictures(noise)
    for data in given:
        write_data(writer, data)
    writer.close()
    assert path.stat().st_size < largest_share * sum(map(len, given))
    assert [bytes(call.args[2]) for call in open_trace(path).calls()] == given
    assert [bytes(call.args[2]) for call in list(open_trace(path).calls())] == given


@pytest.mark.parametrize("is_cut", [False, True])
def test_damage_in_data_that_is_read_ahead_shows_at_its_own_place(writer, path, is_cut):
    for data in pictures(256):
        write_data(writer, data)
    writer.close()
    whole = path.read_bytes()
    at = len(whole) * 15 // 24
    path.write_bytes(whole[:at] if is_cut else whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    with pytest.raises(DamagedTraceError, match="the last good call is 6"):
        list(open_trace(path))


@pytest.mark.parametrize("stops", [False, True])
def test_large_data_has_one_key_whether_or_not_a_glimpse_tells_it_apart(writer, path, stops):
    noise = [random.Random(seed).randbytes(1 << 20) for seed in range(4)]
    alike = [each[:1] + bytes([each[1] ^ 1]) + each[2:] for each in noise[2:]]
    pictures = [*noise, *alike, bytes(1 << 20), b"\0\1" + bytes((1 << 20) - 2)]
    keys = [writer.data(each).key for each in pictures]
    if stops:
        writer.stop("for a test")
    assert [writer.data(each).key for each in pictures * 2] == keys * 2 and len(set(keys)) == len(pictures)
    for each in pictures:
        write_data(writer, each)
    writer.close()
    assert [bytes(call.args[2]) for call in open_trace(path).calls()] == pictures * (not stops)
    assert path.stat().st_size < 6.1 * (1 << 20)


def interrupted(action, moment):
    """Python runs signal handlers as a function starts and as a C function returns. False once past the last."""
    moments = itertools.count()

    def strike(frame, event, argument):
        if event in ("call", "c_return") and next(moments) == moment:
            raise KeyboardInterrupt

    try:
        gc.disable()  # A finalizer would swallow the exception.
        sys.setprofile(strike)
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
        gc.enable()
    return False


def test_ctrl_c_while_a_full_tail_is_sealed_keeps_the_count_of_calls(tmp_path):
    function = calls.function("glClear")
    for moment in itertools.count():
        path, counter = tmp_path / f"{moment}.gltrace", SimpleNamespace(count=0)
        writer = TraceWriter(partial(open, path, "xb+"), Header("test", ""))
        write = partial(writer.call, Call(0, 0, function, (0,), None), counter)
        write()
        while len(writer.tail) - writer.tail.tell() > 16:
            writer.record(FrameEnd("marker"))
        was_struck = interrupted(lambda write=write: [write() for _ in range(4)], moment)
        write()
        writer.close()
        with open_trace(path) as trace:
            assert len(list(trace.calls())) == counter.count, moment
        if not was_struck:
            break
    assert moment > 20


def test_ctrl_c_while_the_tail_moves_loses_nothing_to_a_later_crash(tmp_path):
    data = random.Random(0).randbytes(600 << 10)
    for moment in itertools.count():
        path = tmp_path / "moved.gltrace"
        writer = TraceWriter(partial(open, path, "wb+"), HEADER)
        write_call(writer, "glClear", 1)
        was_struck = interrupted(partial(writer.data, data), moment)
        write_call(writer, "glClear", 2)
        writer.abandon()
        with open_trace(path) as trace:
            assert [call.args for call in trace.calls()] == [(1,), (2,)], moment
        if not was_struck:
            break
    assert moment > 40


def test_ctrl_c_in_a_stream_of_pictures_loses_nothing_to_a_later_crash(tmp_path):
    *stream, struck, last = (random.Random(seed).randbytes(1100 << 10) for seed in range(11))
    for moment in itertools.count():
        writer = TraceWriter(partial(open, tmp_path / "stream.gltrace", "wb+"), HEADER)
        writer.open()
        for data in stream:
            write_data(writer, data)
        was_struck = interrupted(partial(writer.data, struck), moment)
        write_data(writer, last)
        writer.abandon()
        with open_trace(tmp_path / "stream.gltrace") as trace:
            assert [bytes(call.args[2]) for call in trace.calls()] == [*stream, last], moment
        if not was_struck:
            break
    assert moment > 40


def test_zeros_written_ahead_of_a_stream_never_land_on_it(writer, path):
    generator = random.Random(2)
    sizes = [generator.choice([10, 17_000, 530_000, 1 << 20, 3_000_000]) for _ in range(200)]
    given = [generator.randbytes(size) for size in sizes]
    for data in given:
        write_data(writer, data)
    writer.close()
    with open_trace(path) as trace:
        assert all(bytes(call.args[2]) == data for call, data in zip(trace.calls(), given, strict=True))


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_a_stream_has_its_next_pages_made_and_no_other_byte_touched(path):
    path.write_bytes(ones := b"\1" * (2 << 20))
    with path.open("rb+") as file:
        space = FileSpace(file)
        for _ in range(7):
            space.expect(100, 2_000_000, 1_500_000)
        space.wait()
        assert path.read_bytes() == ones
        space.expect(100, 2_000_000, 1_500_000)
        space.wait()
    assert path.read_bytes() == ones[:100] + bytes(1_500_000 - 100) + ones[1_500_000:]
