"""Samples a texture on the GPU at chosen coordinates, as a program's fragment shader would."""

import ctypes
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gltrace.driver.functions import Driver
from gltrace.driver.targets import bound
from gltrace.spec.enums import GL
from gltrace.spec.glsl import sampler_name
from gltrace.spec.targets import TARGETS
from replay.gpu.passes import Passes, as_bits, borrowed_name

_COLUMNS = 32

_FRAGMENT = """
uniform {sampler} subject;
uniform sampler2D inputs;
out uvec4 result;
void main() {{
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 p = texelFetch(inputs, pixel, 0);
    float reference = texelFetch(inputs, pixel + ivec2(0, textureSize(inputs, 0).y / 2), 0).x;
    result = {result};
}}
"""


class Subject(NamedTuple):
    """A texture, and how to sample it. Its levels and swizzle are its own."""

    name: int
    target: int
    kind: str
    """What lookups return: `float`, `int` or `uint`."""
    parameters: dict[int, Any]
    """Sampler state that is not the default."""
    seamless: bool = False


def probe(
    passes: Passes,
    subject: Subject,
    coordinates: NDArray[Any],
    neighbours: NDArray[Any],
    reference: NDArray[Any] | None,
) -> NDArray[np.float64]:
    """RGBA at each row of `coordinates`, where the next pixel's are `neighbours`. A `reference` compares depth.

    Each lookup takes a 2x2 block of pixels, whose neighbouring coordinates give it its LOD. That is how programs
    reach a LOD, and unlike textureLod it works with every sampler type.
    """
    gl, shadow = passes.gl, reference is not None
    sampler = sampler_name(subject.target, subject.kind, shadow)
    result = as_bits(f"texture(subject, {_arguments(subject.target, shadow=shadow)})", subject.kind)
    program = passes.use(_FRAGMENT.format(sampler=sampler, result=result), sampler)
    gl.glUniform1i(gl.glGetUniformLocation(program, b"inputs"), 1)
    inputs = _pixel_inputs(coordinates, neighbours, reference)
    with passes.inputs(inputs), borrowed_name(gl, "Samplers") as name, bound(gl, subject.target, subject.name):
        _set_state(gl, subject, name)
        results = passes.run(2 * _COLUMNS, len(inputs) // 2, subject.kind)
    with np.errstate(invalid="ignore"):
        return results[::2, ::2].reshape(-1, 4)[: len(coordinates)].astype(np.float64)


def _set_state(gl: Driver, subject: Subject, sampler: int) -> None:
    for pname, value in subject.parameters.items():
        if not isinstance(value, tuple):
            (gl.glSamplerParameterf if isinstance(value, float) else gl.glSamplerParameteri)(sampler, pname, value)
        elif subject.kind == "float":
            gl.glSamplerParameterfv(sampler, pname, (ctypes.c_float * 4)(*value))
        else:
            words = (int(number) if np.isfinite(number) else 0 for number in value)
            gl.glSamplerParameterIuiv(sampler, pname, (ctypes.c_uint32 * 4)(*words))
    gl.glBindSampler(0, sampler)
    (gl.glEnable if subject.seamless else gl.glDisable)(GL.TEXTURE_CUBE_MAP_SEAMLESS)


def _arguments(target: int, *, shadow: bool) -> str:
    shape = TARGETS[target]
    count = shape.spatial_axes + shape.cube + shape.layered
    if not shadow:
        return f"p.{'xyzw'[:count]}"
    # The reference is never before the third component, and after a fourth it is an argument of its own.
    count = max(count, 2)
    return "p, reference" if count == 4 else f"vec{count + 1}(p.{'xyzw'[:count]}, reference)"


def _pixel_inputs(coordinates: NDArray[Any], neighbours: NDArray[Any], reference: NDArray[Any] | None) -> NDArray[Any]:
    """An image of every pixel's coordinates, below one of its reference. Lookups take turns to vary along x and y."""
    count, components = coordinates.shape
    rows = -(-count // _COLUMNS)
    blocks = np.zeros((2, rows * _COLUMNS, 2, 2, 4), np.float32)
    blocks[0, :count, ..., :components] = coordinates[:, None, None]
    blocks[0, 0:count:2, :, 1, :components] = neighbours[0::2, None]
    blocks[0, 1:count:2, 1, :, :components] = neighbours[1::2, None]
    if reference is not None:
        blocks[1, :count] = reference[:, None, None, None]
    return blocks.reshape(2 * rows, _COLUMNS, 2, 2, 4).transpose(0, 2, 1, 3, 4).reshape(4 * rows, 2 * _COLUMNS, 4)
