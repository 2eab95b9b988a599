"""Reads a texture's description and texels from the driver. The texture must be bound on the active unit."""

import ctypes
from typing import Any, NamedTuple

from gltrace.driver.functions import Driver
from gltrace.driver.pixel_state import default_packing
from gltrace.spec.enums import GL
from gltrace.spec.formats import FORMATS, Format
from gltrace.spec.parameters import PARAMETERS, SWIZZLES
from gltrace.spec.pixels import PixelStore, pixel_layout
from gltrace.spec.targets import TARGETS, Size, image_target

_PARAMETER_FEATURES = {
    **dict.fromkeys((GL.TEXTURE_WRAP_R, GL.TEXTURE_MIN_LOD, GL.TEXTURE_MAX_LOD), "3D textures"),
    **dict.fromkeys((GL.TEXTURE_BASE_LEVEL, GL.TEXTURE_MAX_LEVEL), "3D textures"),
    **dict.fromkeys((GL.TEXTURE_COMPARE_MODE, GL.TEXTURE_COMPARE_FUNC), "3D textures"),
    **dict.fromkeys((GL.TEXTURE_LOD_BIAS, GL.TEXTURE_BORDER_COLOR), "downloads"),
    **dict.fromkeys((GL.DEPTH_TEXTURE_MODE, GL.GENERATE_MIPMAP), "legacy"),
    **dict.fromkeys(SWIZZLES, "swizzle"),
    GL.TEXTURE_MAX_ANISOTROPY: "anisotropy",
    GL.TEXTURE_SRGB_DECODE_EXT: "sRGB decode",
    GL.DEPTH_STENCIL_TEXTURE_MODE: "stencil textures",
}


class ImageFacts(NamedTuple):
    size: Size
    internal_format: int
    samples: int = 0


class Texels(NamedTuple):
    """Lossless, under the default pixel store. Compressed data has no format and type."""

    data: bytes
    format: int = 0
    type: int = 0


def read_parameters(gl: Driver, owner: int, *, of_sampler: bool) -> dict[int, Any]:
    """`owner` is a sampler's name or a texture's target."""
    getter = "glGetSamplerParameter" if of_sampler else "glGetTexParameter"
    values: dict[int, Any] = {}
    for pname, row in PARAMETERS.items():
        applies = row.sampler_state if of_sampler else TARGETS[owner].filtered
        if applies and gl.has(_PARAMETER_FEATURES.get(pname, "textures")):
            if isinstance(row.default, tuple):
                values[pname] = tuple(gl.values(f"{getter}fv", 4, owner, pname))
            else:
                values[pname] = gl.value(getter + ("fv" if isinstance(row.default, float) else "iv"), owner, pname)
    return values


def read_images(gl: Driver, target: int) -> dict[tuple[int, int], ImageFacts]:
    """By face and level. Needs the feature "level queries"."""
    shape, images = TARGETS[target], {}
    for face in range(shape.faces):
        for level in range(gl.integer(shape.size_limit).bit_length() if shape.mipmaps else 1):
            query = ("glGetTexLevelParameteriv", image_target(target, face), level)
            if width := gl.value(*query, GL.TEXTURE_WIDTH):
                size = (width, gl.value(*query, GL.TEXTURE_HEIGHT), gl.value(*query, GL.TEXTURE_DEPTH))
                samples = gl.value(*query, GL.TEXTURE_SAMPLES) if shape.multisample else 0
                images[face, level] = ImageFacts(size, gl.value(*query, GL.TEXTURE_INTERNAL_FORMAT), samples)
    return images


def immutable_levels(gl: Driver, target: int, images: dict[tuple[int, int], ImageFacts]) -> int:
    immutable = images and gl.has("storage") and gl.value("glGetTexParameteriv", target, GL.TEXTURE_IMMUTABLE_FORMAT)
    return max(level for _, level in images) + 1 if immutable else 0


def lossless_transfer(format_: Format) -> tuple[int, int]:
    """The `format` and `type` that hold every bit of such texels."""
    if format_.depth and format_.stencil:
        return GL.DEPTH_STENCIL, GL.FLOAT_32_UNSIGNED_INT_24_8_REV if format_.kind == "float" else GL.UNSIGNED_INT_24_8
    if format_.depth:
        return GL.DEPTH_COMPONENT, GL.FLOAT if format_.kind == "float" else GL.UNSIGNED_INT
    if format_.stencil:
        return GL.STENCIL_INDEX, GL.UNSIGNED_BYTE
    if format_.integer:
        return GL.RGBA_INTEGER, GL.INT if format_.kind == "int" else GL.UNSIGNED_INT
    return GL.RGBA, GL.UNSIGNED_BYTE if format_.kind == "unorm" and max(format_.bits) <= 8 else GL.FLOAT


def read_texels(gl: Driver, target: int, face: int, level: int, image: ImageFacts) -> Texels | None:
    """None where the driver has no way to give them."""
    where = (image_target(target, face), level)
    if not gl.has("downloads") or TARGETS[target].multisample:
        return None
    with default_packing(gl):
        if gl.value("glGetTexLevelParameteriv", *where, GL.TEXTURE_COMPRESSED):
            data = ctypes.create_string_buffer(
                gl.value("glGetTexLevelParameteriv", *where, GL.TEXTURE_COMPRESSED_IMAGE_SIZE)
            )
            gl.glGetCompressedTexImage(*where, data)
            return Texels(data.raw)
        if image.internal_format not in FORMATS:
            return None
        transfer = lossless_transfer(FORMATS[image.internal_format])
        layout = pixel_layout(*transfer, image.size, PixelStore(), 3)
        data = ctypes.create_string_buffer(layout.end if layout else 0)
        gl.glGetTexImage(*where, *transfer, data)
        return Texels(data.raw, *transfer)
