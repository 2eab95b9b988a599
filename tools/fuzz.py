"""Fuzzes the reader, or the model and the software back end, behind valid checksums. Needs `pip install atheris`.

Usage: python tools/fuzz.py reader|model [libFuzzer's options, such as -max_total_time=600] [CORPUS]

An input that gives anything but a GltraceError is saved as crash-*. tests/test_hostile_traces.py runs the same
targets on seeded inputs.
"""

import contextlib
import io
import os
import random
import struct
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

SAMPLES = Path(__file__).resolve().parent.parent / "traces"
_NUMBERS = (0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 4, 5, 6, 8, 12, 16, 64, -1, -7, 1 << 14, 1 << 20, (1 << 31) - 1, -(1 << 31))
_FLOATS = (0.0, 1.0, -1.0, 0.5, 9728.0, 1e30, float("inf"), float("nan"))


def write_records(path: str, records: bytes) -> None:
    from gltrace.trace import container
    from gltrace.trace.chunk_writer import ChunkWriter

    writer = ChunkWriter(open(path, "wb+"))  # noqa: SIM115  The writer closes it.
    writer.append(container.BLOB, bytes(range(256)) * 64)
    writer.append(container.RECORDS, records or b"\x91\x63")
    writer.close(container.CLOSED)


def sample_records() -> list[bytes]:
    from gltrace.trace.chunk_reader import ChunkReader

    return [b"".join(data for data, _ in ChunkReader(str(path)).record_chunks()) for path in SAMPLES.glob("*.gltrace")]


def read_everything(path: str) -> None:
    """What the commands that need no driver do."""
    import gltrace
    from gltrace.report.calls import call_json, call_text
    from gltrace.report.overview import Overview
    from gltrace.report.text import render_text
    from gltrace.spelling import json_text
    from replay.diff import diff_traces
    from replay.soft.run import replay_soft

    with contextlib.suppress(gltrace.GltraceError), gltrace.open_trace(path) as trace:
        for call in trace.calls():
            call_text(call), json_text(call_json(call))
        overview = Overview(trace)
        overview.read()
        overview.text()
        render_text(gltrace.validate(path, notes=True))
        replay_soft(trace, verify=True, until=None, output=None).text()
        if trace.size % 8 == 0:  # It takes as long as all the rest.
            diff_traces(trace, trace).text()


def fuzz_reader(data: bytes, path: str) -> None:
    write_records(path, data)
    read_everything(path)


@cache
def _vocabulary() -> tuple[list, dict[str, list[int]]]:
    """The functions that the model or the software back end follows, and likely values for their parameters."""
    from gltrace.model.shadow import reads
    from gltrace.spec import calls, formats, parameters, pixels, targets
    from gltrace.spec.enums import GL, enums

    functions = [calls.function(name) for name in calls.function_names()]
    kept = [f for f in functions if (reads(f) and f.role != "draw") or "Buffer" in f.name or "PixelTransfer" in f.name]
    common = [f for f in kept if f.name.startswith(("glTex", "glBindTexture", "glGetTex", "glGenerate", "glCopyImage"))]
    draws = [calls.function(name) for name in ("glDrawArrays", "glDispatchCompute")] * 20
    plain = [GL.TEXTURE_2D] * 20
    buffers = enums("PIXEL_UNPACK_BUFFER PIXEL_PACK_BUFFER TEXTURE_BUFFER FRAMEBUFFER RENDERBUFFER")
    choices = [value for row in parameters.PARAMETERS.values() for value in row.choices]
    return kept + common * 4 + draws, {
        "target": [*plain, *targets.TARGETS, *targets.TARGETS, *targets.CUBE_FACES, *targets.PROXIES, *buffers],
        "cap": list(targets.TARGETS),
        "internalformat": [*formats.FORMATS, *[GL.RGBA8] * 40],
        "format": [*pixels.PIXEL_FORMATS, *[GL.RGBA] * 20, GL.COMPRESSED_RED_RGTC1],
        "type": [*pixels.PIXEL_TYPES, *[GL.UNSIGNED_BYTE] * 20],
        "pname": [*parameters.PARAMETERS, *pixels.UNPACK_NAMES, *pixels.PACK_NAMES, *pixels.UNPACK_BLOCK_NAMES],
        "param": [*choices, *_NUMBERS],
        "attachment": enums("COLOR_ATTACHMENT0 COLOR_ATTACHMENT1 DEPTH_ATTACHMENT DEPTH_STENCIL_ATTACHMENT"),
    }


def _calls(data: bytes) -> Iterator:
    """Calls whose arguments have the right types and any values, and which the trace says that the driver took."""
    from gltrace.driver.functions import C_TYPES
    from gltrace.trace.records import ADDRESS, Call

    stream, (functions, likely) = io.BytesIO(data), _vocabulary()

    def pick(values):
        return values[int.from_bytes(stream.read(1 + (len(values) > 256))) % len(values)]

    def argument(parameter):
        name = parameter.name.lower().removeprefix("src").removeprefix("dst").removeprefix("tex")
        if parameter.kind in ("texts", "offsets"):
            return pick([None, (b"uniform sampler2D s; void main() { texture(s, p); }",)])
        if parameter.kind == "text":
            return pick([None, b"label"])
        if parameter.is_pointer:
            noise = random.Random(stream.tell()).randbytes(pick([0, 3, 16, 256, 4096]))
            return pick([None, ADDRESS, 4, struct.pack("2I", 1, 2), struct.pack("I", 3), noise, noise, noise])
        if parameter.code in "fd":
            return pick(_FLOATS)
        number = pick((0, 1, 1, 1, 2, 2, 3) if parameter.handle else likely.get(name, _NUMBERS))
        return C_TYPES[parameter.code](number).value or 0

    for index in range(len(data)):
        if stream.tell() < len(data):
            function = pick(functions)
            call = Call(index, 0, function, tuple(map(argument, function.parameters)), None)
            call.error = pick([0] * 15 + [0x502])
            yield call


def fuzz_model(data: bytes, path: str) -> None:
    from gltrace.spec import calls
    from gltrace.spec.enums import GL
    from gltrace.trace.records import Call, ContextFacts, Drawable, Header, ProgramFacts, Switch, Uniform
    from gltrace.trace.writer import TraceWriter

    writer = TraceWriter(lambda: open(path, "wb+"), Header("fuzz", ""))  # noqa: SIM115  The writer closes it.
    profile = ("compatibility", "core", "es")[len(data) % 3]
    uniforms = (
        Uniform("s", GL.SAMPLER_2D, (0,), (0,)),
        Uniform("c", GL.SAMPLER_CUBE, (1,), (1,)),
        Uniform("i", GL.IMAGE_2D, (2,), (0,)),
    )
    facts = ContextFacts(0, 0, profile, (4, 6), "", "", "", (), {GL.MAX_TEXTURE_SIZE: 1 << 14})
    for record in (facts, Switch(0, 0), Drawable(4, 4), ProgramFacts(1, True, uniforms, {}, {}, {})):
        writer.record(record)
    start = [
        ("glUseProgram", 1),
        ("glBindTexture", GL.TEXTURE_2D, 1),
        ("glTexStorage2D", GL.TEXTURE_2D, 2, GL.RGBA8, 4, 4),
    ]
    for name, *args in start:
        writer.restored_call(Call(0, 0, calls.function(name), tuple(args), None), before_last_call=False)
    for call in _calls(data):
        writer.call(call)
        writer.result(call, {})
    writer.close()
    read_everything(path)
    decode_everything(path)


def decode_everything(path: str) -> None:
    """Writes wait until something reads them. Large images are left out, for speed alone."""
    import math

    import numpy as np

    import gltrace
    from replay.soft.textures import SoftTextures

    textures = SoftTextures()
    with np.errstate(all="ignore"), contextlib.suppress(gltrace.GltraceError), gltrace.open_trace(path) as trace:
        for event in trace:
            textures.feed(event)
        for _, texture in textures.model.live_textures():
            for (face, level), image in texture.images.items():
                if min(image.size) > 0 and math.prod(image.contents.size) < 1 << 16:
                    textures.read(texture, face, level)


def main() -> None:
    import atheris

    with atheris.instrument_imports(include=["gltrace", "replay"]):
        import gltrace.report.overview  # noqa: F401
        import replay.diff
        import replay.soft.run  # noqa: F401

    target = {"reader": fuzz_reader, "model": fuzz_model}[sys.argv.pop(1)]
    with tempfile.TemporaryDirectory() as folder:
        seeds = sample_records() if target is fuzz_reader else [random.Random(n).randbytes(300) for n in range(50)]
        os.mkdir(corpus := f"{folder}/corpus")
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, corpus], lambda data: target(data, f"{folder}/input.gltrace"))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
