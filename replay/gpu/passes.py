"""Full-screen passes, in a context of our own. Results leave as bits, which nothing clamps, rounds or dithers."""

import contextlib
import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gltrace.driver.functions import Driver
from gltrace.errors import GltraceError
from gltrace.spec.enums import GL, enum_name

_HEADER = "#version 330\n#extension GL_ARB_texture_cube_map_array : enable\n"
_VERTEX = "void main() { gl_Position = vec4(4 * (gl_VertexID & 1) - 1, 2 * (gl_VertexID & 2) - 1, 0, 1); }"
_RESULT_DTYPES = {"float": np.float32, "int": np.int32, "uint": np.uint32}


class RefusedError(GltraceError):
    """The driver would not give an image or make a lookup. The message says why."""


def check_errors(gl: Driver, action: str) -> None:
    if errors := gl.take_errors():
        raise RefusedError(f"the driver raised {enum_name(errors[0])} when asked to {action}")


def link(gl: Driver, fragment: str) -> int:
    """A program whose three vertices cover the viewport, or 0."""
    program: int = gl.glCreateProgram()
    for stage, body in ((GL.VERTEX_SHADER, _VERTEX), (GL.FRAGMENT_SHADER, fragment)):
        shader, source = gl.glCreateShader(stage), ctypes.c_char_p(f"{_HEADER}{body}".encode())
        gl.glShaderSource(shader, 1, ctypes.byref(source), None)
        gl.glCompileShader(shader)
        gl.glAttachShader(program, shader)
        gl.glDeleteShader(shader)
    gl.glLinkProgram(program)
    return program if gl.value("glGetProgramiv", program, GL.LINK_STATUS) else 0


@contextlib.contextmanager
def borrowed_name(gl: Driver, kind: str) -> Iterator[int]:
    """Old programs bind names of their own choosing, so ours must be free again when the replay goes on."""
    name = gl.value(f"glGen{kind}", 1)
    try:
        yield name
    finally:
        getattr(gl, f"glDelete{kind}")(1, ctypes.byref(ctypes.c_uint32(name)))


def as_bits(lookup: str, kind: str) -> str:
    return f"floatBitsToUint(vec4({lookup}))" if kind == "float" else f"uvec4({lookup})"


class Passes:
    def __init__(self, gl: Driver) -> None:
        self.gl = gl
        self._programs: dict[str, int] = {}

    def use(self, fragment: str, sampler: str) -> int:
        gl = self.gl
        if gl.version < (3, 3):
            raise RefusedError("lookups need OpenGL 3.3")
        if not self._programs:
            gl.glBindVertexArray(gl.value("glGenVertexArrays", 1))
            gl.glBindFramebuffer(GL.FRAMEBUFFER, gl.value("glGenFramebuffers", 1))
        if fragment not in self._programs:
            self._programs[fragment] = link(gl, fragment)
        if not self._programs[fragment]:
            raise RefusedError(f"the driver does not compile a lookup through {sampler}")
        gl.glUseProgram(self._programs[fragment])
        return self._programs[fragment]

    @contextlib.contextmanager
    def inputs(self, values: NDArray[np.float32]) -> Iterator[None]:
        """Puts rows of four floats on unit 1."""
        gl, (height, width, _) = self.gl, values.shape
        with borrowed_name(gl, "Textures") as texture:
            gl.glActiveTexture(GL.TEXTURE1)
            gl.glBindTexture(GL.TEXTURE_2D, texture)
            gl.glTexImage2D(GL.TEXTURE_2D, 0, GL.RGBA32F, width, height, 0, GL.RGBA, GL.FLOAT, values.ctypes.data)
            for pname in (GL.TEXTURE_MIN_FILTER, GL.TEXTURE_MAG_FILTER):
                gl.glTexParameteri(GL.TEXTURE_2D, pname, GL.NEAREST)
            gl.glActiveTexture(GL.TEXTURE0)
            yield

    def run(self, width: int, height: int, kind: str) -> NDArray[Any]:
        """What the program in use gives at each pixel."""
        gl = self.gl
        results: NDArray[Any] = np.zeros((height, width, 4), _RESULT_DTYPES[kind])
        with borrowed_name(gl, "Renderbuffers") as renderbuffer:
            gl.glBindRenderbuffer(GL.RENDERBUFFER, renderbuffer)
            gl.glRenderbufferStorage(GL.RENDERBUFFER, GL.RGBA32UI, width, height)
            gl.glFramebufferRenderbuffer(GL.FRAMEBUFFER, GL.COLOR_ATTACHMENT0, GL.RENDERBUFFER, renderbuffer)
            gl.glViewport(0, 0, width, height)
            gl.glDrawArrays(GL.TRIANGLES, 0, 3)
            gl.glReadPixels(0, 0, width, height, GL.RGBA_INTEGER, GL.UNSIGNED_INT, results.ctypes.data)
        check_errors(gl, "make lookups")
        return results
