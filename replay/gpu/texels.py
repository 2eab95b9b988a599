"""Reads texture images from the driver."""

import contextlib
import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gltrace.driver.functions import Driver
from gltrace.driver.pixel_state import default_packing
from gltrace.driver.targets import bound
from gltrace.model.textures import Image, Texture
from gltrace.spec.enums import GL, enums
from gltrace.spec.formats import Format
from gltrace.spec.glsl import sampler_name
from gltrace.spec.targets import TARGETS, image_target
from replay.gpu.passes import Passes, RefusedError, as_bits, borrowed_name, check_errors

# By stored channels: the pixel format that gives just those, and its integer twin.
_PIXEL_FORMATS = {
    **dict.fromkeys("RLI", enums("RED RED_INTEGER")),
    **{channels: enums(f"{channels} {channels}_INTEGER") for channels in ("RG", "RGB", "RGBA")},
    "A": enums("ALPHA ALPHA_INTEGER"),
    "LA": enums("LUMINANCE_ALPHA LUMINANCE_ALPHA_INTEGER_EXT"),
    "D": enums("DEPTH_COMPONENT"),
    "DS": enums("DEPTH_STENCIL"),
    "S": enums("STENCIL_INDEX"),
}
_SIZE_QUERIES = enums("TEXTURE_WIDTH TEXTURE_HEIGHT TEXTURE_DEPTH")
_BUFFER_ROW = 4096
_FETCHES = {
    GL.TEXTURE_BUFFER: f"min(pixel.y * {_BUFFER_ROW} + pixel.x, textureSize(subject) - 1)",
    GL.TEXTURE_2D_MULTISAMPLE: "pixel, place.y",
    GL.TEXTURE_2D_MULTISAMPLE_ARRAY: "ivec3(pixel, place.x), place.y",
}
_FETCH = """
uniform {sampler} subject;
uniform ivec2 place;
out uvec4 result;
void main() {{
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    result = {result};
}}
"""


def read_image(passes: Passes, texture: Texture, name: int, face: int, level: int) -> NDArray[Any]:
    """Slices, rows, columns and stored channels. `name` is the replay's name of the texture.

    8-bit normalised formats come as bytes, integer ones as 32-bit integers, and the rest as float32. A multisample
    image has a slice for each sample of each layer.
    """
    gl, image, target = passes.gl, texture.images[face, level], image_target(texture.target, face)
    if not image.format or not texture.known or gl.es or not (name or texture.shape.filtered):
        raise RefusedError("this kind of image cannot be read back")
    with bound(gl, texture.target, name):
        size = tuple(gl.value("glGetTexLevelParameteriv", target, level, query) for query in _SIZE_QUERIES)
        check_errors(gl, "describe the image")
        if target == GL.TEXTURE_BUFFER:
            return _read_buffer(passes, image.format, size[0])
        if size != image.size:
            raise RefusedError("the replay did not make an image of the recorded size")
        if texture.shape.multisample:
            return _read_samples(passes, target, name, image, image.format)
        if name and image.format.block:
            return _decode_copy(gl, target, level, image, image.format)
        return _download(gl, target, level, image, image.format)


def _decode_copy(gl: Driver, target: int, level: int, image: Image, format_: Format) -> NDArray[Any]:
    """Mesa downloads nothing from the formats that it emulates, unless the image is a plain texture's only one."""
    assert format_.block
    stored = gl.value("glGetTexLevelParameteriv", target, level, GL.TEXTURE_COMPRESSED_IMAGE_SIZE)
    internal = gl.value("glGetTexLevelParameteriv", target, level, GL.TEXTURE_INTERNAL_FORMAT)
    length = format_.block.data_bytes(image.size)
    blocks = ctypes.create_string_buffer(max(stored, length))
    gl.glGetCompressedTexImage(target, level, blocks)
    with borrowed_name(gl, "Textures") as copy, bound(gl, GL.TEXTURE_2D_ARRAY, copy):
        gl.glTexParameteri(GL.TEXTURE_2D_ARRAY, GL.TEXTURE_MAX_LEVEL, 0)
        gl.glCompressedTexImage3D(GL.TEXTURE_2D_ARRAY, 0, internal, *image.size, 0, length, blocks)
        check_errors(gl, "copy the compressed image")
        return _download(gl, GL.TEXTURE_2D_ARRAY, 0, image, format_)


def _download(gl: Driver, target: int, level: int, image: Image, format_: Format) -> NDArray[Any]:
    if format_.block and format_.channels == "RGB":  # Asked for three channels of ETC2, Mesa 22 gives garbage.
        return _download(gl, target, level, image, format_._replace(channels="RGBA"))[..., :3]
    # Asked for wider stencil indices, Mesa still writes bytes.
    dtype, pixel_type = (np.uint8, GL.UNSIGNED_BYTE) if format_.channels == "S" else _element(format_)
    width, height, depth = image.size
    shape = (height, 1, width) if target == GL.TEXTURE_1D_ARRAY else (depth, height, width)
    values: NDArray[Any] = np.zeros((*shape, len(format_.channels)), dtype)
    with default_packing(gl, alignment=1):
        pixel_format = _PIXEL_FORMATS[format_.channels][format_.integer]
        gl.glGetTexImage(target, level, pixel_format, pixel_type, values.ctypes.data)
    check_errors(gl, "read the image")
    if format_.kind == "snorm":
        np.maximum(values, -1, out=values)  # Mesa gives the lowest code as a little less.
    if format_.channels == "DS":
        values[..., 1] = values.view(np.uint32)[..., 1] & 0xFF
    return values.astype(_element(format_)[0], copy=False)


def _element(format_: Format) -> tuple[type, int]:
    if format_.channels == "DS":
        return np.float32, GL.FLOAT_32_UNSIGNED_INT_24_8_REV
    if format_.kind in ("int", "uint"):
        return (np.int32, GL.INT) if format_.kind == "int" else (np.uint32, GL.UNSIGNED_INT)
    in_bytes = format_.kind == "unorm" and set(format_.bits) == {8}
    return (np.uint8, GL.UNSIGNED_BYTE) if in_bytes else (np.float32, GL.FLOAT)


def _fetch(passes: Passes, target: int, kind: str, size: tuple[int, int], place: tuple[int, int]) -> NDArray[Any]:
    sampler, result = sampler_name(target, kind), as_bits(f"texelFetch(subject, {_FETCHES[target]})", kind)
    program = passes.use(_FETCH.format(sampler=sampler, result=result), sampler)
    passes.gl.glUniform2i(passes.gl.glGetUniformLocation(program, b"place"), *place)
    return passes.run(*size, kind)


def _kind(format_: Format) -> str:
    return format_.kind if format_.kind in ("int", "uint") else "float"


def _own_channels(rgba: NDArray[Any], format_: Format) -> NDArray[Any]:
    values = rgba[..., [max("RGBA".find(channel), 0) for channel in format_.channels]]
    dtype, _ = _element(format_)
    return np.asarray(np.rint(values * 255) if dtype is np.uint8 else values, dtype)


def _read_buffer(passes: Passes, format_: Format, length: int) -> NDArray[Any]:
    if length <= 0:
        raise RefusedError("the buffer texture has no texels")
    size = (min(length, _BUFFER_ROW), -(-length // _BUFFER_ROW))
    rgba = _fetch(passes, GL.TEXTURE_BUFFER, _kind(format_), size, (0, 0))
    return _own_channels(rgba.reshape(1, 1, -1, 4)[:, :, :length], format_)


def _read_samples(passes: Passes, target: int, name: int, image: Image, format_: Format) -> NDArray[Any]:
    places = [(layer, sample) for layer in range(image.size[2]) for sample in range(max(image.samples, 1))]
    with _plain_copy(passes.gl, target, name, image, format_):
        slices = [_own_channels(_fetch(passes, target, _kind(format_), image.size[:2], at), format_) for at in places]
        if format_.channels == "DS":
            passes.gl.glTexParameteri(target, GL.DEPTH_STENCIL_TEXTURE_MODE, GL.STENCIL_INDEX)
            for values, place in zip(slices, places):
                values[..., 1] = _fetch(passes, target, "uint", image.size[:2], place)[..., 0]
    return np.stack(slices)


@contextlib.contextmanager
def _plain_copy(gl: Driver, target: int, name: int, image: Image, format_: Format) -> Iterator[None]:
    """Binds a copy of the bound multisample texture, without its swizzle, its stencil mode and sRGB decoding."""
    if not gl.has("glCopyImageSubData"):
        raise RefusedError("reading a multisample texture needs glCopyImageSubData")
    queries = (GL.TEXTURE_SAMPLES, GL.TEXTURE_FIXED_SAMPLE_LOCATIONS)
    samples, fixed = (gl.value("glGetTexLevelParameteriv", target, 0, query) for query in queries)
    internal = (GL.RGBA8 if "A" in format_.channels else GL.RGB8) if format_.srgb else image.internal_format
    axes = TARGETS[target].call_axes
    with borrowed_name(gl, "Textures") as copy, bound(gl, target, copy):
        getattr(gl, f"glTexImage{axes}DMultisample")(target, samples, internal, *image.size[:axes], fixed)
        gl.glCopyImageSubData(name, target, 0, 0, 0, 0, copy, target, 0, 0, 0, 0, *image.size)
        check_errors(gl, "copy the multisample image")
        yield
