"""Between the arrays and names that users bring, and levels of texels."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
from numpy.typing import ArrayLike

from gltrace.errors import GltraceError
from gltrace.model.history import NEVER
from gltrace.model.textures import Texture
from gltrace.spec.enums import VALUES, enum_name
from gltrace.spec.formats import FORMATS, Format
from gltrace.spec.targets import TARGETS
from replay.soft import codec, mipmaps
from replay.soft.sampled import Level
from replay.soft.texels import Array, Origin, Texels, everywhere

_ELEMENTS = {
    **{"uint8": "8", "int8": "8_SNORM", "uint16": "16", "int16": "16_SNORM", "uint32": "32UI", "int32": "32I"},
    **{"float16": "16F", "float32": "32F", "float64": "32F"},
}


def enum_value(given: int | str, choices: Collection[int], noun: str) -> int:
    """Takes the number, or the name with or without `GL_`."""
    value = VALUES.get(given.upper().removeprefix("GL_")) if isinstance(given, str) else given
    if value is None or value not in choices:
        listed = f"; choose from {', '.join(map(enum_name, choices))}" if len(choices) < 12 else ""
        raise GltraceError(f"{noun} cannot be {given!r}{listed}")
    return int(value)


def known_format(internal: int) -> Format:
    if internal not in FORMATS:
        raise GltraceError(f"the software back end does not know the format {enum_name(internal)}")
    return FORMATS[internal]


def _axes(target: int) -> list[str]:
    """Of a user's array, before the channels."""
    shape = TARGETS[target]
    slices = ["layers"] * (shape.layered and not shape.cube) + ["faces"] * shape.cube + ["samples"] * shape.multisample
    return slices + ["depth", "height", "width"][-shape.spatial_axes :]


def as_given(values: Array, target: int, samples: int) -> Array:
    """From slices, rows and columns to the axes that `build` takes."""
    slices, rows, columns, channels = values.shape
    lengths: dict[str, int] = {"layers": slices // samples, "samples": samples, "height": rows, "width": columns}
    return values.reshape(*(lengths.get(axis, int(slices)) for axis in _axes(target)), channels)


def build(
    pixels: ArrayLike, target: int | str, internal: int | str | None, chain: bool | Sequence[ArrayLike]
) -> tuple[Texture, dict[int, Level]]:
    model = Texture(0, NEVER)
    model.fix_target(enum_value(target, TARGETS, "target"), NEVER)
    shape, axes = model.shape, _axes(model.target)
    given = [_with_channels(np.asarray(each), axes) for each in (pixels, *(() if isinstance(chain, bool) else chain))]
    if chain is not False and not shape.mipmaps:
        raise GltraceError(f"a {enum_name(model.target)} has no mipmaps")
    number = enum_value(_format_name(given[0]) if internal is None else internal, FORMATS, "internal_format")
    format_, samples = FORMATS[number], given[0].shape[-4] if shape.multisample else 1
    levels = [_stored(each, format_, shape.spatial_axes) for each in given]
    if chain is True and format_.integer:
        raise GltraceError("integers cannot be averaged: give the smaller levels as `mipmaps`")
    while chain is True and max(levels[-1].shape[3 - shape.spatial_axes : 3]) > 1:
        source = Texels(levels[-1], everywhere(levels[-1].shape[:3], Origin.EXACT))
        levels.append(mipmaps.reduce(source, format_._replace(block=None), shape.spatial_axes).values)
    for level, values in enumerate(levels):
        slices, rows, columns, _ = values.shape
        if shape.cube and (rows != columns or slices % 6 or (slices > 6 and not shape.layered)):
            raise GltraceError(f"a cube has six square faces, and this has {slices} of {columns}x{rows}")
        size = (columns, slices, 1) if shape.spatial_axes == 1 else (columns, rows, slices // shape.faces // samples)
        for face in range(shape.faces):
            model.define(face, level, number, size, NEVER, samples * shape.multisample)
    return model, dict(enumerate(map(Level, levels)))


def _with_channels(array: Array, axes: list[str]) -> Array:
    array = array[..., None] if array.ndim == len(axes) else array
    if array.ndim != len(axes) + 1 or not array.size or array.shape[-1] > 4 or array.dtype.kind not in "iuf":
        raise GltraceError(f"expected numbers as ({', '.join(axes)}, channels), not {array.dtype} {array.shape}")
    return array


def _format_name(array: Array) -> str:
    if array.dtype.name not in _ELEMENTS:
        raise GltraceError(f"no format holds {array.dtype}: convert the array, or name an internal_format")
    return "RGBA"[: array.shape[-1]] + _ELEMENTS[array.dtype.name]


def _stored(array: Array, format_: Format, spatial_axes: int) -> Array:
    """Integers count as fractions of their type's range, unless the format holds integers."""
    if array.shape[-1] != len(format_.channels):
        raise GltraceError(f"the format has {len(format_.channels)} channels, and the array {array.shape[-1]}")
    if array.dtype.itemsize == 8 and array.dtype.kind != "f" and format_.kind not in ("int", "uint"):
        raise GltraceError(f"{array.dtype} has no range that this format could use: convert the array to floats")
    values = array.reshape(-1, array.shape[-3] if spatial_axes > 1 else 1, *array.shape[-2:])
    if values.dtype == codec.storage_dtype(format_) and codec.is_bytewise(format_):
        return values.copy()
    kind = format_.kind if format_.kind in ("int", "uint") else "snorm" if values.dtype.kind == "i" else "unorm"
    return codec.encode(codec.decode(values, format_._replace(kind=kind)), format_)


def cutter(
    array: Array, batch: tuple[int, ...], tail: tuple[int, ...], *, whole: bool, always: bool = False
) -> Callable[[slice], Array]:
    """Gives an argument's part for a span of the flattened batch. One value for all stays one, unless `always`."""
    dtype = array.dtype if whole else np.promote_types(array.dtype, np.float32)
    if array.size == np.prod(tail) and not always:
        single = array.reshape(tail).astype(dtype)
        return lambda span: single
    wide = np.broadcast_to(array, (*batch, *tail))
    if len(batch) <= 1 or wide.flags.c_contiguous:
        flat = wide.reshape(-1, *tail)
        return lambda span: flat[span].astype(dtype, copy=False)
    return lambda span: wide[np.unravel_index(np.arange(span.start, span.stop), batch)].astype(dtype, copy=False)
