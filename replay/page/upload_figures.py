"""An upload as GL reads it, beside the picture that the array holds."""

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.rules.arrays import Upload, misreadings
from gltrace.rules.findings import Finding
from gltrace.rules.transfers import size_of, stored_as
from gltrace.spec.formats import FORMATS
from gltrace.spec.pixels import PIXEL_FORMATS, PIXEL_TYPES, PixelFormat, PixelStore
from replay.page.figures import FIGURE_WEIGHT, Figure, Tile
from replay.page.sheets import Album
from replay.soft import cells, transfer

_PIXEL_FORMATS = {pixel_format: value for value, pixel_format in PIXEL_FORMATS.items()}
_SIDE = 200

Reading = tuple[op.Pixels, int, int]
"""With a width and a height."""


def upload_figure(finding: Finding, operation: op.Operation, context: Context, album: Album) -> Figure | None:
    """None unless the finding is about the array of an upload that can be drawn."""
    if not finding.name.startswith("array-") or not isinstance(operation, op.DefineImage | op.WriteRegion):
        return None
    pixels, size, format_ = operation.source, size_of(operation), FORMATS.get(stored_as(operation)[0])
    if not isinstance(pixels, op.Pixels) or not format_ or format_.block or finding.driver_error:
        return None
    readings = {"as GL reads it": (pixels, size[0], size[1])}
    if pixels.array and (layout := pixels.layout(size)):
        readings |= _as_meant(Upload(pixels, pixels.array, layout, context), finding)
    tiles = []
    for title, (source, width, height) in readings.items():
        if min(width, height) > 0 and transfer.obstacle(source, (width, height, 1)) is None:
            texels = cells.to_texels(transfer.unpack_cells(source, (width, height, 1), format_), format_)
            sheet = album.add(texels, format_, FIGURE_WEIGHT)
            tiles.append(Tile(title, f"{width}x{height}", (width, height), sheet, side=_SIDE))
    what = "The first slice of the upload" if size[2] > 1 else "The upload"
    return Figure(f"{what} at call {finding.call}", tiles) if tiles else None


def _as_meant(upload: Upload, finding: Finding) -> dict[str, Reading]:
    """Read in the way that the finding's fix would bring about."""
    misreading, pixels, shape = next(misreadings(upload), None), upload.pixels, upload.shape
    if not misreading or not misreading.row or misreading.why not in finding.why:
        return {}
    if misreading.pixel != upload.layout.pixel:
        own = PixelFormat("RGBA"[: misreading.pixel // upload.element], PIXEL_FORMATS[pixels.format].integer)
        if PIXEL_TYPES[pixels.type].fields or own not in _PIXEL_FORMATS:
            return {}
        pixels = pixels._replace(format=_PIXEL_FORMATS[own])
    axes = len(upload.extent)
    height = shape[axes - 2] if len(shape) in (axes, axes + 1) else upload.layout.size[1]
    height = shape[0] * shape[-2] if upload.is_planar else height
    tight = pixels._replace(store=PixelStore(alignment=1, swap_bytes=pixels.store.swap_bytes))
    return {"as the array holds it": (tight, misreading.row // misreading.pixel, height)}
