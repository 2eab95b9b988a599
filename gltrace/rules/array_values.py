"""The caller's dtype and values against the call's `type` and the texture's format."""

import math

from gltrace.model.context import Context
from gltrace.model.operations import Pixels
from gltrace.rules import pixel_evidence
from gltrace.rules.base import WARNING, Problem, rule
from gltrace.spec.enums import GL, enum_name
from gltrace.spec.formats import FORMATS, Format
from gltrace.spec.pixels import PIXEL_TYPES, Layout
from gltrace.trace.records import ArrayFacts, Blob

# fmt: off
WRONG_DTYPE = rule("TEX703", "array-dtype-mismatch", WARNING, "8.4.4",
    """The array has one element for each component, but of another type than the call names, and nothing cast it.
    GL then reads its bits as something else. NumPy makes float64 and int64 by default, and GL has neither.""")
VALUES_LOST = rule("TEX704", "array-values-lost", WARNING, "8.4.4",
    """PyOpenGL casts an array to the call's `type` without scaling it, and GL clamps floats for a normalised texture.
    Floats from 0 to 1 become bytes of 0, large numbers wrap round, and floats from 0 to 255 become white.
    Unsigned data passed as GL_BYTE or GL_SHORT turns black where it was bright.""")
# fmt: on

_TYPES = {
    **{"uint8": "UNSIGNED_BYTE", "int8": "BYTE", "uint16": "UNSIGNED_SHORT", "int16": "SHORT"},
    **{"uint32": "UNSIGNED_INT", "int32": "INT", "float16": "HALF_FLOAT", "float32": "FLOAT"},
}
_UNSIGNED = {GL.BYTE: "uint8", GL.SHORT: "uint16"}


def value_problem(pixels: Pixels, array: ArrayFacts, layout: Layout, internal: int, context: Context) -> Problem | None:
    stored = FORMATS.get(internal)
    if not stored or PIXEL_TYPES[pixels.type].fields:
        return None
    found = _cast_problem(pixels, array, stored) if array.cast_to else _dtype_problem(pixels, array, layout, stored)
    if found or context.scales_pixels:
        return found
    return _sign_problem(pixels, array, stored, internal) or _clamping_problem(pixels, layout, stored, internal)


def _bits(dtype: str) -> int:
    digits = dtype.lstrip("abcdefghijklmnopqrstuvwxyz")
    return int(digits) if digits.isdigit() else 0


def _own_type(array: ArrayFacts, pixels: Pixels) -> str:
    wanted = next((dtype for dtype, name in _TYPES.items() if getattr(GL, name) == pixels.type), "float16")
    if array.dtype in _TYPES:
        return f"pass GL_{_TYPES[array.dtype]} as `type`"
    if array.dtype.startswith("float"):
        return "pass array.astype(numpy.float32) with GL_FLOAT"
    return f"pass array.astype(numpy.{wanted})"


def _dtype_problem(pixels: Pixels, array: ArrayFacts, layout: Layout, stored: Format) -> Problem | None:
    element, count = PIXEL_TYPES[pixels.type], math.prod(array.shape)
    components = math.prod(layout.size) * layout.pixel // element.bytes
    dtype, itemsize = array.dtype, array.nbytes // (count or 1)
    if len(array.shape) == 1 and itemsize == 1:  # Bytes say nothing of their type, except by their length.
        is_wide = array.nbytes == 8 * components and element.bytes == 1 and _looks_like_int64(pixels)
        dtype, itemsize, count = ("int64", 8, components) if is_wide else (dtype, element.bytes, 0)
    is_float, takes_floats = dtype.startswith("float"), element.code in "ef"
    carries_bits = (element.code == "e" and not is_float) or (is_float and stored.integer)
    if (
        count != components
        or not _bits(dtype)
        or (itemsize == element.bytes and (is_float == takes_floats or carries_bits))
    ):
        return None
    why = f"the data is {dtype}, and `type` is {enum_name(pixels.type)}"
    return WRONG_DTYPE.problem(
        "GL reads the array's bits as another type", why, _own_type(array._replace(dtype=dtype), pixels)
    )


def _looks_like_int64(pixels: Pixels) -> bool:
    values = pixel_evidence.elements_of(bytes(pixels.data), "Q") if isinstance(pixels.data, bytes | Blob) else ()
    return bool(values) and 0 < max(values[place] for place in pixel_evidence.spread(len(values))) < 256


def _cast_problem(pixels: Pixels, array: ArrayFacts, stored: Format) -> Problem | None:
    if not array.value_range or array.cast_to.startswith("float"):
        return None
    (least, greatest), bits = array.value_range, _bits(array.cast_to)
    lowest = 0 if array.cast_to.startswith("u") else -(1 << bits - 1)
    highest = lowest + (1 << bits) - 1
    cast = (
        f"PyOpenGL cast {array.dtype} values from {least:g} to "
        f"{greatest:g} to {array.cast_to}, for {enum_name(pixels.type)}"
    )
    is_fraction = array.dtype.startswith(("float", "bool")) and 0 < max(greatest, -least) < 1.5
    is_exact_mask = array.dtype == "bool" or (least in (0, 1) and greatest == 1 and array.is_whole)
    if is_fraction and not (stored.integer and is_exact_mask):
        fix = f"multiply by {highest} first" + ("" if array.dtype == "bool" else f", or {_own_type(array, pixels)}")
        problem = VALUES_LOST.problem("the array's values were lost, and the texture is black", cast, fix)
        return problem.as_note() if is_exact_mask else problem
    if (least <= lowest - 1 or greatest >= highest + 1) and (
        _bits(array.dtype) != bits or array.dtype.startswith("float")
    ):
        fix = f"scale or clip the values to {lowest}..{highest} first, or {_own_type(array, pixels)}"
        return VALUES_LOST.problem("the array's values have wrapped round", cast, fix)
    if array.dtype == "uint8" and bits > 8 and greatest and stored.kind == "unorm":
        return VALUES_LOST.problem(
            "the texture is nearly black", f"{cast}, where white is {highest}", _own_type(array, pixels)
        )
    return None


def _sign_problem(pixels: Pixels, array: ArrayFacts, stored: Format, internal: int) -> Problem | None:
    unsigned = _UNSIGNED.get(pixels.type)
    if array.dtype != unsigned or stored.kind != "unorm" or not isinstance(pixels.data, bytes | Blob):
        return None
    values = pixel_evidence.elements_of(bytes(pixels.data), PIXEL_TYPES[pixels.type].code)
    places = pixel_evidence.spread(len(values))
    if 16 * sum(values[place] < 0 for place in places) <= len(places):
        return None
    why = (
        f"{enum_name(pixels.type)} reads {unsigned} values from {1 << _bits(array.dtype) - 1} up as negative, "
        f"and {enum_name(internal)} clamps those to 0"
    )
    return VALUES_LOST.problem("the array's bright values became black", why, _own_type(array, pixels))


def _clamping_problem(pixels: Pixels, layout: Layout, stored: Format, internal: int) -> Problem | None:
    if pixels.type != GL.FLOAT or stored.kind != "unorm" or not isinstance(pixels.data, bytes | Blob):
        return None
    values = pixel_evidence.elements_of(bytes(pixels.data), "f")
    lit = [value for place in pixel_evidence.spread(len(values)) if (value := values[place]) > 0]
    if layout.start or 4 * sum(value > 1.5 for value in lit) <= len(lit):
        return None
    why = f"the floats reach {max(lit):g}, and {enum_name(internal)} clamps them to 1"
    fix = "scale them to 0..1, or use a floating-point internal format such as GL_RGBA16F"
    return VALUES_LOST.problem("the array's values were clamped", why, fix)
