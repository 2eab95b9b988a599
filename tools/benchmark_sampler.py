"""Lookups for each CPU second: the software sampler's public API against Mesa's softpipe, on the same inputs.

Usage: python tools/benchmark_sampler.py
"""

import os
import time

os.environ.update(GALLIUM_DRIVER="softpipe", LIBGL_ALWAYS_SOFTWARE="1")

import numpy as np

from gltrace.spec.enums import GL
from gltrace.spec.targets import TARGETS, image_target
from gltrace.trace.records import Drawable
from replay import Texture
from replay.gpu.host import Request
from replay.gpu.hosts import open_host
from replay.gpu.passes import Passes

WIDTH, HEIGHT, ROWS_FOR_SOFTPIPE = 2048, 2048, 256
REPEATS = 16
# Target, array shape, GLSL sampler, and whether it has mipmaps.
CASES = {
    "bilinear": (GL.TEXTURE_2D, (256, 256, 4), "sampler2D", False),
    "trilinear": (GL.TEXTURE_2D, (256, 256, 4), "sampler2D", True),
    "array": (GL.TEXTURE_2D_ARRAY, (8, 128, 128, 4), "sampler2DArray", False),
    "cube": (GL.TEXTURE_CUBE_MAP, (6, 128, 128, 4), "samplerCube", False),
    "3D": (GL.TEXTURE_3D, (48, 48, 48, 4), "sampler3D", False),
    "shadow": (GL.TEXTURE_2D, (256, 256, 1), "sampler2DShadow", False),
}
FRAGMENT = """
uniform {sampler} subject;
uniform sampler2D inputs;
out uvec4 result;
void main() {{
    vec4 p = texelFetch(inputs, ivec2(gl_FragCoord.xy), 0), sum = vec4(0);
    {lookups}
    result = floatBitsToUint(sum);
}}
"""
random = np.random.default_rng(0)


def fastest(action) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


def slanted_plane():
    """Coordinates and a LOD that change smoothly, as a picture's do. Random ones would thrash softpipe's cache."""
    y, x = np.mgrid[:HEIGHT, :WIDTH] / WIDTH
    return np.float32(np.dstack([3 * x + y - 1, 3 * y - x + 0.2, 0.9 * x + 0.2 * y - 0.1, 4 * x]))


def ours(target: int, pixels, mipmaps: bool, shadow: bool, inputs) -> float:
    state = {"internal_format": "DEPTH_COMPONENT16", "compare_mode": "COMPARE_REF_TO_TEXTURE"} if shadow else {}
    shape = TARGETS[target]
    coordinates = inputs[..., : shape.spatial_axes + shape.cube + shape.layered].copy()
    options = {"reference": inputs[..., 2].copy()} if shadow else {"lod": inputs[..., 3].copy()} if mipmaps else {}

    def run() -> None:
        Texture.from_array(pixels, target=target, mipmaps=mipmaps, **state).sample(coordinates, **options)

    return WIDTH * HEIGHT / fastest(run)


def upload(gl, target: int, pixels, mipmaps: bool, shadow: bool) -> None:
    gl.glBindTexture(target, gl.value("glGenTextures", 1))
    formats = (GL.DEPTH_COMPONENT16, GL.DEPTH_COMPONENT) if shadow else (GL.RGBA8, GL.RGBA)
    for face, image in enumerate(pixels if target == GL.TEXTURE_CUBE_MAP else [pixels]):
        size = image.shape[-2::-1]
        define = getattr(gl, f"glTexImage{len(size)}D")
        define(image_target(target, face), 0, formats[0], *size, 0, formats[1], GL.UNSIGNED_BYTE, image.tobytes())
    gl.glTexParameteri(target, GL.TEXTURE_MIN_FILTER, GL.LINEAR_MIPMAP_LINEAR if mipmaps else GL.LINEAR)
    gl.glTexParameteri(target, GL.TEXTURE_COMPARE_MODE, GL.COMPARE_REF_TO_TEXTURE * shadow)
    if mipmaps:
        gl.glGenerateMipmap(target)


def softpipe(passes: Passes, sampler: str, mipmaps: bool, inputs, repeats: int) -> float:
    """The same job: an array of coordinates in, and one of floats out. `repeats` spreads the cost of that."""
    gl, place = passes.gl, "p.xy" if sampler == "sampler2D" else "p.xyz"
    lookup = "textureLod(subject, {} + {}, p.w)" if mipmaps else "texture(subject, {} + {})"
    lookups = "".join(f"sum += {lookup.format(place, n / 1000)};" for n in range(repeats))
    program = passes.use(FRAGMENT.format(sampler=sampler, lookups=lookups), sampler)
    gl.glUniform1i(gl.glGetUniformLocation(program, b"inputs"), 1)

    def run() -> None:
        with passes.inputs(inputs[:ROWS_FOR_SOFTPIPE]):
            passes.run(WIDTH, ROWS_FOR_SOFTPIPE, "float")

    return WIDTH * ROWS_FOR_SOFTPIPE * repeats / fastest(run)


def main() -> None:
    gl = open_host().create_context(Request("core", (3, 3)), Drawable(0, 0), None).gl
    assert "softpipe" in gl.text(GL.RENDERER)
    passes, inputs = Passes(gl), slanted_plane()
    print(f"| Lookup | gltrace | softpipe | Ratio | softpipe, {REPEATS} for each input | Ratio |\n{'|---' * 6}|")
    for name, (target, shape, sampler, mipmaps) in CASES.items():
        pixels, shadow = random.integers(0, 256, shape, np.uint8), "Shadow" in sampler
        upload(gl, target, pixels, mipmaps, shadow)
        mine = ours(target, pixels, mipmaps, shadow, inputs)
        theirs = [softpipe(passes, sampler, mipmaps, inputs, repeats) for repeats in (1, REPEATS)]
        print(f"| {name} | {mine / 1e6:.1f} |", *(f"{rate / 1e6:.1f} | {mine / rate:.1f} |" for rate in theirs))


if __name__ == "__main__":
    main()
