"""Damaged and made-up traces: each gives a message, and none a traceback, a hang or a wild read."""

import random
import resource
import shutil
import struct
import sys

import fuzz
import msgpack
import pytest
import zstandard
from conftest import ROOT

import gltrace as api
from gltrace.cli import main
from gltrace.driver.functions import C_TYPES
from gltrace.spec import calls
from gltrace.spec.enums import GL
from gltrace.trace import container
from gltrace.trace.chunk_writer import ChunkWriter
from gltrace.trace.records import ADDRESS, Blob, Call, ContextFacts, Drawable, Header, Place, Site, Switch
from gltrace.trace.writer import TraceWriter

STORED = ROOT / "traces/format-1.gltrace"
CAPPED = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30)), "timeout": 60}
OFFLINE = ("validate", "info", "dump", "replay --backend soft --verify -o out")
T2D, BYTES = GL.TEXTURE_2D, (GL.RGBA, GL.UNSIGNED_BYTE)


@pytest.fixture
def made(tmp_path):
    """Writes calls, each a name and arguments, into a trace with one context."""

    def write(*steps):
        writer = TraceWriter(lambda: open(tmp_path / "made.gltrace", "wb+"), Header("a test", ""))  # noqa: SIM115
        for record in (ContextFacts(0, 0, "compatibility", (4, 5), "", "", "", (), {}), Switch(0, 0), Drawable(8, 8)):
            writer.record(record)
        for name, *args in steps:
            writer.call(Call(0, 0, calls.function(name), tuple(args), Site(Place("made.py", 1), None)))
        writer.close()
        return tmp_path / "made.gltrace"

    return write


def test_the_stored_trace_of_format_1_opens_validates_and_replays(driver, report):
    assert STORED.read_bytes()[8:12] == (1).to_bytes(4)
    assert [each["rule"] for each in report("validate", STORED, status=1)["findings"]] == ["TEX101"]
    assert report("info", STORED).items() >= {"end": "closed", "frames": 2, "gl_errors": 0}.items()
    assert report("replay", STORED, "--verify")["readbacks"] == {"matched": 3, "differed": 0, "undefined": 0}
    assert report("replay", STORED, "--verify", "--backend", "soft")["readbacks"]["matched"] == 1


def test_no_flip_or_cut_passes_as_clean(tmp_path, monkeypatch, capsys):
    whole, generator, path = STORED.read_bytes(), random.Random(0), tmp_path / "damaged.gltrace"
    monkeypatch.setattr("sys.meta_path", list(sys.meta_path))
    monkeypatch.setattr("gc.freeze", lambda: None)  # It would outlast this test.
    for number in range(1200):
        at = generator.randrange(len(whole) if number % 4 else 200)
        path.write_bytes(
            whole[:at] + (bytes([whole[at] ^ generator.randrange(1, 256)]) + whole[at + 1 :]) * (number % 3 > 0)
        )
        monkeypatch.setattr("sys.argv", ["gltrace", *OFFLINE[number // 3 % 4].split()[:3], str(path)])
        monkeypatch.setattr("sys.path", ["", *sys.path])
        assert main() == 2 and "gltrace: error: " in capsys.readouterr().err


def test_what_lies_before_damage_is_replayed_and_compared(driver, gltrace, tmp_path):
    shutil.copy(STORED, path := tmp_path / "cut.gltrace")
    path.write_bytes(path.read_bytes()[:-10])
    for command, words in (("replay -o out", "replayed"), ("diff", "images: ")):
        result = gltrace(*command.split(), path)
        assert result.returncode == 2 and words in result.stdout and "the last good call is" in result.stderr
    assert list(tmp_path.glob("out/textures/*.png"))


def test_missing_data_is_damage_even_for_a_command_that_would_not_load_it(made):
    path = made(("glFlush",), ("glBufferData", GL.ARRAY_BUFFER, 99_999, Blob(bytes, 99_999, 99_999, key=45), 0))
    with pytest.raises(api.DamagedTraceError, match=r"not there; the last good call is 0"):
        api.validate(path)


def bomb(path, length):
    writer = ChunkWriter(open(path, "wb+"))  # noqa: SIM115
    payload = zstandard.compress(bytes(64))
    head = struct.pack(">BII", container.RECORDS, len(payload), length)
    writer._write_at(writer.state.end, head + container.checksum(writer.state.end, head, payload) + payload)
    writer.commit(end=writer.state.end + len(head) + 8 + len(payload))
    writer.close(container.CLOSED)


REFUSED = {
    "chunk": (lambda path: bomb(path, 4_000_000_000), "limit of 64 MiB"),
    "length": (lambda path: bomb(path, 1000), "does not decompress"),
    "nesting": (lambda path: fuzz.write_records(path, b"\x91" * 100_000), "malformed"),
    "array": (lambda path: fuzz.write_records(path, b"\xdd\xff\xff\xff\xff"), "malformed"),
    "half a record": (lambda path: fuzz.write_records(path, b"\x93\x12\x00"), "ends inside a record"),
    "type": (
        lambda path: fuzz.write_records(
            path, msgpack.packb([1, 0, ["f", "f", "", ["", "", ""], [["a", "999999999q", "value"]]]])
        ),
        "unknown type",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_past_a_limit_comes_a_refusal(gltrace, tmp_path, case):
    make, words = REFUSED[case]
    make(tmp_path / "a.gltrace")
    result = gltrace("validate", "a.gltrace", **CAPPED)
    assert result.returncode == 2 and words in result.stderr and "Traceback" not in result.stderr


def test_huge_claims_cost_nothing(made, gltrace):
    doubling = [
        step
        for n in range(2, 60)
        for step in (("glNewList", n, GL.COMPILE), *[("glCallList", n - 1)] * 2, ("glEndList",))
    ]
    path = made(
        ("glTexImage2D", T2D, 0, GL.RGBA8, 1 << 30, 1 << 30, 0, *BYTES, b"tiny"),
        ("glTexImage2D", T2D, 0, GL.RGBA8, 1 << 14, 1 << 14, 0, *BYTES, b"tiny"),
        ("glTexStorage3D", GL.TEXTURE_2D_ARRAY, 1 << 30, GL.RGBA8, 1, 1, 1 << 30),
        ("glShaderSource", 1, 1, (b"/*" * 100_000 + b"(" * 100_000,), None),
        *doubling,
        *[("glCallList", 59)] * 1000,
    )
    for command in OFFLINE:
        result = gltrace(*command.split(), path, **CAPPED)
        assert result.returncode < 2, result.stderr


def test_replay_passes_no_address_and_reads_past_no_array(driver, made, report):
    wild = 0x7000_0000_0000
    path = made(
        ("glEnableClientState", GL.VERTEX_ARRAY),
        ("glVertexPointer", 2, GL.FLOAT, 0, wild),
        ("glDrawArrays", GL.POINTS, 1 << 28, 3),
        ("glVertexPointer", 2, GL.FLOAT, 4096, bytes(8)),
        ("glDrawElements", GL.POINTS, 1, GL.UNSIGNED_INT, struct.pack("I", 1 << 19)),
        ("glDrawElementsBaseVertex", GL.POINTS, 1, GL.UNSIGNED_INT, bytes(4), -(1 << 18)),
        *[("glBegin", GL.POINTS), ("glArrayElement", 1 << 19), ("glEnd",)],
        # The offset outlives its buffer.
        *[("glBindBuffer", GL.ARRAY_BUFFER, 1), ("glVertexPointer", 2, GL.FLOAT, 0, wild)],
        *[("glDeleteBuffers", 1, struct.pack("I", 1)), ("glDrawArrays", GL.POINTS, 0, 3)],
        ("glDrawElements", GL.POINTS, 3, GL.UNSIGNED_INT, wild),
        ("glTexImage2D", T2D, 0, GL.RGBA8, 512, 512, 0, *BYTES, b"tiny"),
        ("glTexImage2D", T2D, 0, GL.RGBA8, 512, 512, 0, *BYTES, wild),
        ("glReadPixels", 0, 0, 512, 512, *BYTES, wild),
        ("glEGLImageTargetTexture2DOES", T2D, wild),
        ("glDeleteSync", wild),
        ("glDebugMessageCallback", wild, wild),
        ("glEnable", GL.DEBUG_OUTPUT),
        ("glEnable", 1),
    )
    assert report("replay", path)["skipped_calls"] == 5


def test_a_crash_of_the_driver_is_a_message_with_the_call(driver, made, python):
    """No known call crashes every driver, so one is swapped for abort()."""
    source = """import ctypes, sys, gltrace.cli, gltrace.driver.functions as f
f.Driver.glFlush = ctypes.CDLL(None).abort
sys.exit(gltrace.cli.main())"""
    for command in ("replay", "diff"):
        result = python("-c", source, command, made(("glEnable", GL.BLEND), ("glFlush",)))
        assert result.returncode == 2 and "the driver crashed (Aborted) in call 1 glFlush at made.py:1" in result.stderr


def random_value(generator, parameter):
    if parameter.kind in ("text", "texts"):
        text = generator.randbytes(generator.randrange(9))
        return generator.choice([None, (text, text) if parameter.kind == "texts" else text])
    if parameter.is_pointer:
        return generator.choice(
            [None, ADDRESS, generator.getrandbits(40), generator.randbytes(generator.choice([0, 8, 20_000]))]
        )
    c_type = C_TYPES[parameter.code]
    return c_type(generator.uniform(-9, 9) if parameter.code in "fd" else generator.getrandbits(64)).value or 0


@pytest.mark.parametrize("seed", range(3))
def test_any_call_comes_back_as_written(tmp_path, seed):
    generator, written = random.Random(seed), []
    writer = TraceWriter(lambda: open(tmp_path / "a.gltrace", "wb+"), Header("a test", ""))  # noqa: SIM115
    writer.open()
    for index, name in enumerate(generator.choices(calls.function_names(), k=3000)):
        function = calls.function(name)
        args = tuple(random_value(generator, parameter) for parameter in function.parameters)
        site = generator.choice([None, Site(Place("é.py", index % 7, "text"), None)])
        stored = (
            writer.data(v) if type(v) is bytes and p.kind != "text" else v for p, v in zip(function.parameters, args)
        )
        call = Call(index, 0, function, tuple(stored), site)
        call.error = generator.choice([0, 0, 0x500])
        writer.call(call)
        writer.result(call, {})
        written.append((name, args, site, call.error))
    writer.close() if seed else writer.abandon()
    read = api.open_trace(tmp_path / "a.gltrace").calls()
    plain = (
        (c.function.name, tuple(bytes(v) if type(v) is Blob else v for v in c.args), c.site, c.error) for c in read
    )
    assert list(plain) == written


@pytest.mark.parametrize("seed", range(2))
def test_the_fuzz_targets_survive_seeded_inputs(tmp_path, seed):
    generator, path = random.Random(seed), str(tmp_path / "a.gltrace")
    for _ in range(60):
        fuzz.fuzz_model(generator.randbytes(400), path)
        records = bytearray(generator.choice(fuzz.sample_records()))
        records[generator.randrange(len(records))] = generator.randrange(256)
        fuzz.fuzz_reader(bytes(records), path)
    assert api.open_trace(path).size


BOUND = ("glBindTexture", T2D, 1)
STORAGE = ("glTexStorage2D", T2D, 2, GL.RGBA8, 4, 4)
VIEW = ("glTextureView", 2, T2D, 1, GL.RGBA8, 0, 2, 0, 1)
FOUND_BY_FUZZING = {
    "no levels": [BOUND, ("glTexStorage2D", T2D, -1, GL.RGBA8, 4, 4), VIEW, STORAGE],
    "a buffer in place of storage": [BOUND, STORAGE, ("glTexBuffer", T2D, GL.R8, 0), VIEW, STORAGE],
    "mipmaps past the storage": [BOUND, STORAGE, ("glTexBuffer", T2D, GL.R8, 1), ("glGenerateMipmap", T2D)],
    "no target": [
        ("glBindTexture", 5, 1),
        ("glGetTextureImage", 1, 0, *BYTES, 4, ADDRESS),
        ("glClearTexImage", 1, 0, *BYTES, None),
    ],
    "a second target": [("glBindTexture", 5, 1), BOUND, ("glEnable", T2D), ("glDrawArrays", GL.POINTS, 0, 1)],
    "a clear of blocks": [
        BOUND,
        ("glTexStorage2D", T2D, 1, GL.COMPRESSED_RGBA_S3TC_DXT3_EXT, 8, 8),
        ("glClearTexImage", 1, 0, *BYTES, None),
    ],
    "a level far below zero": [
        BOUND,
        ("glTexImage2D", T2D, -(1 << 31), GL.RGBA8, 4, 4, 0, *BYTES, None),
        ("glTexParameteri", T2D, GL.TEXTURE_BASE_LEVEL, -(1 << 31)),
        ("glGenerateMipmap", T2D),
    ],
    "an image in a buffer texture": [
        ("glBindTexture", GL.TEXTURE_BUFFER, 1),
        ("glTexImage2D", GL.TEXTURE_BUFFER, 1, GL.RGBA8, 4, 4, 0, *BYTES, None),
    ],
    "a download from a face as a target": [
        ("glBindTexture", GL.TEXTURE_CUBE_MAP_POSITIVE_X, 1),
        ("glGetTextureSubImage", 1, 0, 0, 0, 0, 1, 1, 1, *BYTES, 4, bytes(4)),
    ],
    "a download far past the image": [
        ("glBindTexture", GL.TEXTURE_CUBE_MAP, 1),
        ("glTexStorage2D", GL.TEXTURE_CUBE_MAP, 1, GL.RGBA8, 4, 4),
        ("glGetTextureSubImage", 1, 0, 0, 0, 0, (1 << 31) - 1, (1 << 31) - 1, 2, *BYTES, 4, ADDRESS),
    ],
    "a huge, empty buffer texture": [
        ("glNamedBufferData", 1, 1 << 30, None, GL.STATIC_DRAW),
        ("glBindTexture", GL.TEXTURE_BUFFER, 1),
        ("glTexBuffer", GL.TEXTURE_BUFFER, GL.RG8, 1),
    ],
    "a copy of nothing": [("glCopyNamedBufferSubData", 1, 2, 0, 0, 1 << 40)],
}


@pytest.mark.parametrize("case", FOUND_BY_FUZZING)
def test_what_fuzzing_found(made, case):
    from replay.diff import diff_traces

    path = made(*FOUND_BY_FUZZING[case])
    fuzz.read_everything(str(path))
    fuzz.decode_everything(str(path))
    assert diff_traces(api.open_trace(path), api.open_trace(path)).clean
