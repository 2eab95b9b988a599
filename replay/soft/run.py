"""`gltrace replay --backend soft`: texture contents from the trace alone."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.model.textures import Texture
from gltrace.spec.formats import Format
from gltrace.trace.records import Call, ContextEnd, Event
from replay.gallery import Gallery
from replay.soft import codec
from replay.soft.readbacks import Readbacks
from replay.soft.texels import REASONS, Origin, Texels
from replay.soft.textures import SoftTextures
from replay.summary import ReplaySummary


@np.errstate(all="ignore")  # Texels may be any bits.
def replay_soft(trace: Iterable[Event], *, verify: bool, until: int | None, output: Path | None) -> ReplaySummary:
    summary = ReplaySummary("the software back end", verified=verify, output=output)
    textures, gallery = SoftTextures(), output and Gallery(output, "soft")
    readbacks = Readbacks(textures, summary)

    def save(context: Context, texture: Texture) -> None:
        for level in sorted({level for _, level in texture.images}):
            if gallery and (reason := _save_level(gallery, textures, context, texture, level)):
                summary.note(f"level {level} of {texture} is not saved: {reason}")

    for event in trace:
        if isinstance(event, Call):
            if until is not None and event.index > until:
                break
            summary.calls += not event.restored
        elif isinstance(event, ContextEnd):
            for context, texture in textures.model.live_textures(event):
                save(context, texture)
        for call, operation, context in () if textures.takes_quickly(event) else textures.operations(event):
            if verify and isinstance(operation, op.ReadRegion) and not call.restored:
                readbacks.download(call, operation, context)
            elif isinstance(operation, op.DeleteTextures):
                for texture in operation.textures(context):
                    save(context, texture)
        readbacks.follow(event)
    readbacks.finish()
    for context, texture in textures.model.live_textures():
        save(context, texture)
    if gallery:
        gallery.close()
    summary.frames = textures.model.frame
    return summary


def _save_level(gallery: Gallery, textures: SoftTextures, context: Context, texture: Texture, level: int) -> str:
    """Returns why nothing was saved, if so."""
    images = texture.level_images(level)
    if not min(images[0].size):
        return "it is empty"
    texels, format_ = textures.read_level(texture, level), images[0].format
    if texels is None:
        return "its faces differ in size or format"
    if not texels.has_values or not format_:
        return REASONS[texels.origin_range()[1]]
    values, shown = codec.portable(texels.values, format_), None if texels.shown.all() else texels.shown
    if shown is not None:
        values = np.where(shown[..., None], values, values.dtype.type(0))
    gallery.save_level(context, texture, level, values, shown, _tolerance(Texels(values, texels.origins), format_))
    return ""


def _tolerance(saved: Texels, format_: Format) -> float | None:
    if (saved.origins == Origin.GENERATED).any():
        return None
    finite = np.where(np.isfinite(saved.values), saved.values, 0).reshape(-1, saved.values.shape[-1])
    largest = codec.decode(np.abs(finite).max(axis=0).astype(saved.values.dtype), format_)
    is_exact = saved.values.dtype.kind != "f" and (saved.origins[saved.shown] == Origin.EXACT).all()
    step = 0 if is_exact else codec.rounding_allowance(largest, format_).max()
    return float(step * 255 if saved.values.dtype == np.uint8 else step)
