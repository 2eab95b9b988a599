"""Faults that only Python can see: the caller's array against the call that was given it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.rules import pixel_evidence
from gltrace.rules.array_values import value_problem
from gltrace.rules.base import ERROR, WARNING, Clue, Problem, checks, rule
from gltrace.rules.subjects import usable_shape
from gltrace.rules.transfers import Transfer, data_of, size_of, stored_as
from gltrace.spec.enums import GL, VALUES, enum_name
from gltrace.spec.pixels import PIXEL_FORMATS, PIXEL_TYPES, Layout, PixelStore
from gltrace.spelling import plural
from gltrace.trace.records import ArrayFacts, Blob

# fmt: off
TOO_SHORT = rule("TEX701", "array-too-short", ERROR, "8.4.4",
    """GL takes the length of the data from the call's size, format and type and from the pixel store state, and never
    from the array. Past a short array's end it reads, or writes, whatever memory is there.""")
WRONG_SHAPE = rule("TEX702", "array-shape-mismatch", WARNING, "8.4.4",
    """The array is long enough, but its rows or its channels are not those that GL reads, so the picture comes out
    skewed or striped. NumPy's shape is (height, width, channels). Flat bytes, packed words, and rows that agree with
    the pixel store state are taken to be meant, and so is data that looks right the way GL reads it.""")
# fmt: on

_FORMATS_BY_CHANNELS = {1: "GL_RED", 2: "GL_RG", 3: "GL_RGB", 4: "GL_RGBA"}


class Upload(NamedTuple):
    pixels: op.Pixels
    array: ArrayFacts
    layout: Layout
    context: Context

    @property
    def element(self) -> int:
        return PIXEL_TYPES[self.pixels.type].bytes

    @property
    def components(self) -> int:
        return self.layout.pixel // self.element

    @property
    def extent(self) -> tuple[int, ...]:
        """The call's size, in an array's order."""
        return self.layout.size[: max(self.pixels.axes, 2)][::-1]

    @property
    def shape(self) -> tuple[int, ...]:
        """The array's, with a list of pixels cut into the call's rows."""
        shape = self.array.shape
        is_list = len(shape) == 2 and shape != self.extent and shape[0] == math.prod(self.extent) and shape[1] <= 4
        return (*self.extent, shape[1]) if is_list else shape

    @property
    def is_planar(self) -> bool:
        channels, extent = self.components, self.extent
        is_exact = self.array.nbytes == math.prod(extent) * self.layout.pixel
        return is_exact and min(channels, *extent) > 1 and (channels, *extent) == self.shape != (*extent, channels)

    @property
    def description(self) -> str:
        array = self.array
        return (
            f"the {array.dtype} array has shape {array.shape}"
            if len(array.shape) > 1
            else f"the data is {array.nbytes} bytes"
        )


class Misreading(NamedTuple):
    why: str
    fix: str
    pixel: int
    row: int
    """The bytes from one pixel, and from one row, to the next in the array as the caller meant it."""
    clues: tuple[Clue, ...] = ()


@checks(op.DefineImage, op.WriteRegion, op.ReadRegion)
def check_array(call: Transfer, context: Context) -> Iterator[Problem]:
    pixels, size = data_of(call), size_of(call)
    if not isinstance(pixels, op.Pixels | op.Blocks) or not isinstance(pixels.data, bytes | Blob):
        return
    if not usable_shape(call, context) or call.subject.proxy or min(size) <= 0:
        return
    data, layout = pixels.data, pixels.layout(size) if isinstance(pixels, op.Pixels) else None
    upload = (
        Upload(pixels, pixels.array, layout, context)
        if isinstance(pixels, op.Pixels) and pixels.array and layout
        else None
    )
    wrong_values = upload and value_problem(upload.pixels, upload.array, upload.layout, stored_as(call)[0], context)
    misreading = upload and next(misreadings(upload), None)
    if isinstance(data, Blob) and data.length < data.wanted:
        verb = "writes" if isinstance(call, op.ReadRegion) else "reads"
        cause = wrong_values or misreading
        plain_why = (
            f"{'x'.join(map(str, size))} pixels take {data.wanted} bytes with this format, type and pixel store state"
        )
        yield TOO_SHORT.problem(
            f"GL {verb} {plural(data.wanted - data.length, 'byte')} past the end of the array",
            f"{cause.why if cause else plain_why}; the array has {data.length} bytes",
            cause.fix if cause else "make the size, format and type agree with the array",
            *(cause.clues if cause else ()),
        )
    elif wrong_values:
        yield wrong_values
    elif upload and misreading and not _reads_well(upload, misreading):
        headline = "the array is not laid out as GL reads it, so the picture is scrambled"
        yield WRONG_SHAPE.problem(headline, misreading.why, misreading.fix, *misreading.clues)


def misreadings(upload: Upload) -> Iterator[Misreading]:
    """Likeliest first. Nothing where the array does not look like the picture at all."""
    array, layout, extent, shape = upload.array, upload.layout, upload.extent, upload.shape
    width, count = layout.size[0], math.prod(layout.size)
    is_shaped = len(shape) in (len(extent), len(extent) + 1)
    own_extent = shape[: len(extent)] if is_shaped else extent
    own_pixel, remainder = divmod(array.nbytes, math.prod(own_extent) or 1)
    own_row = own_extent[-1] * own_pixel
    if not array.contiguous:
        if own_extent == extent and not upload.pixels.store.row_length:
            why = "the array is a view with gaps or in another order, and this function passes its memory as it lies"
            yield Misreading(why, "pass numpy.ascontiguousarray(array)", 0, 0)
        return
    if upload.is_planar:
        why = f"{upload.description}, with its channels first, and GL reads each pixel's channels together"
        yield Misreading(why, "pass numpy.moveaxis(array, 0, -1)", upload.element, width * upload.element)
        return
    if remainder or (count == width and own_extent != extent):
        return
    if own_extent == extent and own_pixel == layout.pixel:
        yield from _store_misreadings(upload, own_row)
    elif own_extent == extent and (own_row != layout.row or count == width):
        yield from _channel_misreadings(upload, own_pixel, is_shaped=is_shaped)
    elif own_pixel == layout.pixel and sorted(own_extent) == sorted(extent):
        why = f"{upload.description}, and the call's size is {'x'.join(map(str, extent[::-1]))}"
        order = "height, width" if len(extent) == 2 else "depth, height, width"
        yield Misreading(why, f"an array's shape is ({order}): swap the sizes, or transpose it", own_pixel, own_row)
    elif (
        own_pixel == layout.pixel
        and own_row != layout.row
        and own_extent[-2] >= extent[-2] > 1
        and own_extent[-1] >= width > 1
    ):
        why = f"{upload.description}, and GL reads rows {layout.row} bytes apart, where the array's are {own_row}"
        fix = (
            "pass just the part that is meant, "
            f"or set GL_UNPACK_ROW_LENGTH to {own_extent[-1]} and GL_UNPACK_ALIGNMENT to 1"
        )
        yield Misreading(why, fix, own_pixel, own_row)


def _store_misreadings(upload: Upload, own_row: int) -> Iterator[Misreading]:
    """For an array that is exactly the picture."""
    layout, store = upload.layout, upload.pixels.store
    if layout.end == upload.array.nbytes:
        return
    leftovers = {
        field: value for field, value in store._asdict().items() if value and field not in ("alignment", "swap_bytes")
    }
    for field, value in leftovers.items():
        if upload.pixels._replace(store=store._replace(**{field: 0})).layout(layout.size) != layout:
            name = f"UNPACK_{field.upper()}"
            clue = (upload.context.store_at[VALUES[name]], f"GL_{name} was set to {value} here")
            why = f"GL_{name} is still {value}, and {upload.description}, which is just the picture"
            yield Misreading(
                why, f"set GL_{name} back to 0 after the upload that needed it", layout.pixel, own_row, (clue,)
            )
    why = (
        f"its rows are {own_row} bytes, and with GL_UNPACK_ALIGNMENT {store.alignment} GL reads them {layout.row} apart"
    )
    clues = (
        ()
        if store.alignment == PixelStore().alignment
        else ((upload.context.store_at[GL.UNPACK_ALIGNMENT], "it was set here"),)
    )
    yield Misreading(why, "call glPixelStorei(GL_UNPACK_ALIGNMENT, 1) before the upload", layout.pixel, own_row, clues)


def _channel_misreadings(upload: Upload, own_pixel: int, *, is_shaped: bool) -> Iterator[Misreading]:
    layout, pixels, width = upload.layout, upload.pixels, upload.layout.size[0]
    channels, remainder = divmod(own_pixel, upload.element)
    # Flat data may be longer on purpose, so only four channels read as three count.
    suspicious = is_shaped or own_pixel < layout.pixel or (channels, upload.components) == (4, 3)
    if remainder or channels not in _FORMATS_BY_CHANNELS or not suspicious or pixels.store[1:6] != PixelStore()[1:6]:
        return
    name = enum_name(pixels.format)
    if PIXEL_TYPES[pixels.type].fields:
        why = f"{upload.description}, and {enum_name(pixels.type)} packs a pixel into one element"
        yield Misreading(
            why, f"pass array.view(numpy.uint{8 * upload.element}), or GL_UNSIGNED_BYTE", own_pixel, width * own_pixel
        )
        return
    why = f"{upload.description}, with {plural(channels, 'channel')} a pixel, and {name} has {upload.components}"
    fitting = _FORMATS_BY_CHANNELS[channels] + "_INTEGER" * PIXEL_FORMATS[pixels.format].integer
    yield Misreading(
        why, f"pass {fitting} as `format`, or convert the image to {name[3:]}", own_pixel, width * own_pixel
    )


def _reads_well(upload: Upload, misreading: Misreading) -> bool:
    """Whether the data is uniform, or clearly smoother as GL reads it. PyOpenGL's read-backs have swapped shapes."""
    if not misreading.row or not isinstance(upload.pixels.data, bytes | Blob):
        return False
    values = pixel_evidence.elements_of(bytes(upload.pixels.data), PIXEL_TYPES[upload.pixels.type].code)
    layout, size = upload.layout, upload.element
    rows = layout.size[1] > 2 and len(values) * size > 2 * max(layout.row, misreading.row)
    steps = [(layout.pixel, misreading.pixel)] * (layout.pixel != misreading.pixel) + [
        (layout.row, misreading.row)
    ] * rows
    if not steps:
        return layout.pixel == misreading.pixel and not pixel_evidence.roughness(values, layout.pixel // size)
    as_read, as_meant = (pixel_evidence.roughness(values, *(step // size for step in each)) for each in zip(*steps))
    return as_read <= 0.6 * as_meant
