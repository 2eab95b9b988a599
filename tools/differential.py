"""Sends random texture calls to the model and to the driver, and compares every error and many completeness verdicts.

Usage: python tools/differential.py [--calls N] [--seed N]

It exits with 1 on a disagreement that is not in driver_deviations.py.
"""

import argparse
import ctypes
import functools
import itertools
import multiprocessing
import signal
import sys
from collections import Counter
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import dataclass, field

from driver_deviations import (
    DEVIATIONS,
    MADE_BY_FAILED_CALL,
    NOTHING_GENERATED,
    Audit,
    Deviation,
    is_clamped,
    textures_in,
)
from random_calls import MEMORY, Generator, Step

from gltrace.driver.facts import context_facts
from gltrace.driver.pixel_state import default_packing
from gltrace.model.completeness import find_incompleteness
from gltrace.model.history import NEVER
from gltrace.model.operations import WRITES, GenerateMipmap, Operation
from gltrace.model.sampling import Sampling
from gltrace.model.shadow import Model
from gltrace.report.calls import call_text
from gltrace.rules.base import Problem
from gltrace.rules.validator import find_problems
from gltrace.spec import calls
from gltrace.spec.enums import GL, enum_name
from gltrace.spec.glsl import sampler_name
from gltrace.trace.records import ADDRESS, Call, Drawable, Switch
from replay.gpu.host import Request
from replay.gpu.hosts import open_host

EPISODE = 400
_HANG_SECONDS = 15
_WINDOW = Drawable(16, 16, depth_bits=24, stencil_bits=8)
_VERTEX = b"#version 450\nvoid main() { gl_Position = vec4(0, 0, 0, 1); }"
_FRAGMENT = "#version 450\nuniform {} s; out vec4 color; void main() {{ color = vec4(texture(s, {}(0.5)).r == 1); }}"


@dataclass
class Tally:
    calls: int = 0
    errors: int = 0
    verdicts: Counter[str] = field(default_factory=Counter)
    deviations: Counter[str] = field(default_factory=Counter)
    disagreements: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    crashed_seeds: list[int] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        self.calls += other.calls
        self.errors += other.errors
        self.verdicts += other.verdicts
        self.deviations += other.deviations
        self.disagreements += other.disagreements
        self.examples = other.examples | self.examples

    def disagree(self, rows: list[Deviation], case: str, example: str) -> None:
        """`case` is the function, what the model said and what the driver did. `rows` excuse it."""
        self.deviations.update(map(str, rows))
        if not rows:
            self.disagreements[case] += 1
            self.examples.setdefault(case, example)


class Episode:
    """A fresh context, and its model."""

    def __init__(self, host, seed: int, tally: Tally) -> None:
        self.seed, self.tally = seed, tally
        self.host_context = host.create_context(Request(("core", "compatibility")[seed % 2], (4, 6)), _WINDOW, None)
        self.gl, self.model = self.host_context.gl, Model()
        for record in (context_facts(self.gl, 0, 0), Switch(0, 0), _WINDOW):
            self.model.feed(record)
        self.context = self.model.context
        self.generator = Generator(seed, self.context)
        self.audit = Audit()
        self.programs: dict[str, int] = {}
        self.output = ctypes.create_string_buffer(len(MEMORY))
        self.gl.glBindVertexArray(self.gl.value("glGenVertexArrays", 1))
        self.gl.glPointSize(64)

    def run(self) -> None:
        for number, step in enumerate(itertools.islice(self.generator.steps(), EPISODE)):
            self.send(step)
            if number % 8 == 7:
                self.sample()
        self.host_context.destroy()

    def send(self, step: Step) -> None:
        function = calls.function(step[0])
        if not self.context.capabilities.has_function(function.name):
            return
        call = Call(self.tally.calls, 0, function, self.generator.positional(step), None)
        getattr(self.gl, function.name)(*(self.output if value is ADDRESS else value for value in call.args))
        call.error = self.gl.glGetError()
        if function.name.startswith(("glGen", "glCreate")) and call.args[-1] is ADDRESS and not call.error:
            call.args = (*call.args[:-1], self.output[: 4 * call.args[-2]])
        for _, operation, _ in self.model.operations(call):
            self.compare(call, operation, find_problems(operation, self.context))
            may_skip = isinstance(operation, WRITES) and _may_skip_generation(operation)
            self.model.apply(call, operation, self.context)
            if may_skip and not call.error:
                self.check_generation(operation.subject.texture)
            if call.error and function.name.endswith("EXT"):
                self.check_name(call.args[0])

    def check_name(self, name: int) -> None:
        texture = self.context.texture_named(name, GL.TEXTURE_2D, NEVER)
        if not texture.target and self.gl.glIsTexture(name):
            self.tally.disagree([MADE_BY_FAILED_CALL], "", "")
            self.context.adopt(texture, GL.TEXTURE_2D, NEVER)
            texture.forget()

    def check_generation(self, texture) -> None:
        widths = {level: image.size[0] for (face, level), image in texture.images.items() if not face}
        query = functools.partial(self.gl.value, "glGetTextureLevelParameteriv", texture.name)
        if any(query(level, GL.TEXTURE_WIDTH) != width for level, width in widths.items()):
            self.tally.disagree([NOTHING_GENERATED], "", "")
            texture.forget()

    def compare(self, call: Call, operation: Operation, problems: list[Problem]) -> None:
        if not (verdict := self.audit.judge(call, operation, problems, self.context)):
            return
        self.tally.calls += 1
        self.tally.errors += bool(call.error)
        if not verdict.agrees:
            said = "+".join(sorted({f"{each.rule.id}:{_short(each.gl_error)}" for each in verdict.required})) or "none"
            subjects = self.describe(textures_in(operation, self.context))
            self.tally.disagree(
                verdict.excuses,
                f"{call.function.name} {said} driver:{_short(call.error)}",
                f"seed {self.seed}: {verdict.said} [{subjects}] {call_text(call).strip()}",
            )

    def describe(self, textures: list) -> str:
        words = [self.context.facts.profile]
        for texture in textures:
            if getattr(texture, "target", 0):
                base, last = texture[GL.TEXTURE_BASE_LEVEL], texture[GL.TEXTURE_MAX_LEVEL]
                words += [enum_name(texture.target), f"levels:{texture.immutable_levels}:{base}-{last}"]
                words += ["view"] * bool(texture.origin)
                words += ["clamped"] * is_clamped(texture)
                words += dict.fromkeys(enum_name(image.internal_format) for image in texture.images.values())
                words += [f"{key}:{image.size}" for key, image in list(texture.images.items())[:7]]
        return " ".join(words)

    def sample(self) -> None:
        """With red swizzled to one, a complete texture gives 1 whatever it holds, and an incomplete one does not."""
        gl, unit = self.gl, self.context.unit
        bound = [
            texture
            for texture, _ in unit.bindings.values()
            if texture.name and texture.known and texture.shape.filtered
        ]
        if not bound:
            return
        texture = self.generator.random.choice(bound)
        self.send(("glTexParameteri", {"target": texture.target, "pname": GL.TEXTURE_SWIZZLE_R, "param": GL.ONE}))
        sampling = Sampling(texture, unit.sampler)
        kind = sampling.result_kind
        if texture[GL.DEPTH_STENCIL_TEXTURE_MODE] == GL.STENCIL_INDEX and (
            find_incompleteness(sampling) or kind != "uint"
        ):
            return  # Mesa 22 crashes.
        if sampling.value(GL.TEXTURE_MAX_ANISOTROPY) > 1:
            return  # Here too.
        is_reversed = texture[GL.TEXTURE_BASE_LEVEL] > texture[GL.TEXTURE_MAX_LEVEL]
        if is_clamped(texture) or (is_reversed and texture.shape.cube):
            return  # Here, Mesa 26 does as well.
        gl.glUseProgram(self.program(texture.target, kind))
        gl.glUniform1i(0, unit.index)
        gl.glDrawArrays(GL.POINTS, 0, 1)
        gl.glUseProgram(0)  # Or copies would validate its texture, and some states of that crash Mesa.
        gl.glBindFramebuffer(GL.READ_FRAMEBUFFER, 0)
        with default_packing(gl):
            gl.glReadPixels(8, 8, 1, 1, GL.RED, GL.UNSIGNED_BYTE, self.output)
        gl.glBindFramebuffer(GL.READ_FRAMEBUFFER, self.context.read_framebuffer.name)
        assert not gl.glGetError()
        fault, lit = find_incompleteness(sampling), self.output[0] != b"\0"
        self.tally.verdicts["incomplete" if fault else "complete"] += 1
        if lit == bool(fault):
            state = {
                enum_name(name): sampling.value(name)
                for name in {**texture.values, **(unit.sampler.values if unit.sampler else {})}
            }
            case = (
                f"sampling {type(fault).__name__ if fault else 'complete'} driver:{'complete' if lit else 'incomplete'}"
            )
            rows = [row for row in DEVIATIONS if row.sampled(sampling)]
            self.tally.disagree(rows[:1], case, f"seed {self.seed}: [{self.describe([texture])}] {state}")

    def program(self, target: int, kind: str) -> int:
        gl, name = self.gl, sampler_name(target, kind)
        if name not in self.programs:
            shape = self.context.units.defaults[target].shape
            vector = ("float", "vec2", "vec3", "vec4")[shape.call_axes + shape.cube - 1]
            program = self.programs[name] = gl.glCreateProgram()
            for stage, source in (
                (GL.VERTEX_SHADER, _VERTEX),
                (GL.FRAGMENT_SHADER, _FRAGMENT.format(name, vector).encode()),
            ):
                shader = gl.glCreateShader(stage)
                gl.glShaderSource(shader, 1, (ctypes.c_char_p * 1)(source), None)
                gl.glCompileShader(shader)
                gl.glAttachShader(program, shader)
            gl.glLinkProgram(program)
        return self.programs[name]


def _may_skip_generation(write) -> bool:
    texture = write.subject.texture
    if not texture or not texture.name or not texture.target or texture.immutable_levels:
        return False
    has_higher_levels = any(level > texture[GL.TEXTURE_BASE_LEVEL] for _, level in texture.images)
    return bool(texture[GL.GENERATE_MIPMAP] or (isinstance(write, GenerateMipmap) and has_higher_levels))


def _short(error: int) -> str:
    return enum_name(error, "ErrorCode").removeprefix("GL_").removeprefix("INVALID_") if error else "none"


_worker_host = functools.cache(open_host)


def _run_episode(seed: int) -> Tally:
    signal.alarm(_HANG_SECONDS)
    tally = Tally()
    Episode(_worker_host(), seed, tally).run()
    signal.alarm(0)
    return tally


def compare_with_driver(count: int, first_seed: int = 0) -> Tally:
    """The driver runs in another process, because illegal calls can crash it or hang it."""
    tally, seeds = Tally(), itertools.count(first_seed)
    while tally.calls < count:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
            try:
                while tally.calls < count:
                    tally.add(worker.submit(_run_episode, seed := next(seeds)).result())
            except BrokenProcessPool:
                tally.crashed_seeds.append(seed)
                if len(tally.crashed_seeds) > 3 + (seed - first_seed) // 10:
                    raise
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calls", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    tally = compare_with_driver(options.calls, options.seed)
    print(f"{tally.calls} calls, of which {tally.errors} failed; verdicts {dict(tally.verdicts)}")
    print(f"seeds on which the driver crashed or hung, not counted: {tally.crashed_seeds}")
    for what, count in sorted(tally.deviations.items()):
        print(f"{count:6} known: {what}")
    for case, count in tally.disagreements.most_common():
        print(f"{count:6} DISAGREES: {case}: {tally.examples[case]}")
    return int(bool(tally.disagreements))


if __name__ == "__main__":
    sys.exit(main())
