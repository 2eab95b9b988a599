"""A texture as it was at one call of a trace, ready to sample."""

import contextlib
import os
from collections.abc import Iterator

import numpy as np

from gltrace.errors import GltraceError
from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.model.sampling import Sampling, uses
from gltrace.model.shadow import Model
from gltrace.spec.enums import GL
from gltrace.spec.targets import TARGETS
from gltrace.trace.reader import Trace
from gltrace.trace.records import Call, Event, ProgramFacts, Snapshot
from replay.soft import codec
from replay.soft.sampled import Level, SamplerState
from replay.soft.texels import FIRST_STABLE, Array, Texels
from replay.soft.texture import Texture
from replay.soft.textures import SoftTextures


@np.errstate(all="ignore")  # Texels may be any bits.
def texture_at(
    trace: str | os.PathLike[str], texture: int | str, call: int | None = None, *, gpu: bool = False
) -> Texture:
    """`texture` is a name, a label, or a sampler uniform of the program in use. It is as `call` left it.

    With `gpu`, the trace is also replayed on the driver, which gives the texels that draws wrote.
    """
    with Trace(trace) as opened, contextlib.ExitStack() as stack:
        textures = SoftTextures()
        if gpu:
            # Imported here, so that the software back end alone needs no driver.
            from replay.gpu.hosts import open_host
            from replay.gpu.inspector import Inspector
            from replay.gpu.player import Player
            from replay.gpu.texels import read_image

            player = stack.enter_context(contextlib.closing(Player(host := open_host())))
            inspector = stack.enter_context(contextlib.closing(Inspector(host, player)))
        for event in _until(opened, _last_use(opened, texture) if call is None else call):
            textures.feed(event)
            if gpu:
                player.play(event)
        if gpu:
            player.end_block()
        context = textures.model.context
        sampling = _find(context, texture) if context else None
        if not context or not sampling:
            raise GltraceError(f"{opened.path} has no texture {texture!r} at call {call}")
        model, levels = sampling.texture, {}
        for level in sorted({level for (_, level), image in model.images.items() if min(image.size)}):
            texels, format_ = textures.read_level(model, level), model.level_images(level)[0].format
            if texels is None or not format_:
                continue
            values, shown = _values(texels, len(format_.channels)), texels.shown
            if gpu and (borrowed := (texels.origins >= FIRST_STABLE) & ~texels.known).any():
                with inspector.visit(context, model) as (passes, name):
                    faces = (face for face in range(6) if (face, level) in model.images)
                    actual = np.concatenate([read_image(passes, model, name, face, level) for face in faces])
                ours = codec.portable(values, format_) if texels.has_values else actual
                values, shown = np.where(borrowed[..., None], actual, ours), shown | borrowed
            levels[level] = Level(values, None if shown.all() else shown)
        level_range = (model[GL.TEXTURE_BASE_LEVEL], model[GL.TEXTURE_MAX_LEVEL])
        return Texture(model, levels, SamplerState.of(sampling, context), level_range)


def _values(texels: Texels, channels: int) -> Array:
    return texels.values if texels.has_values else np.broadcast_to(np.float32(0), (*texels.origins.shape, channels))


def _until(trace: Trace, last: int) -> Iterator[Event]:
    """Up to the call, and then the records that describe what it did."""
    reached = -1
    for event in trace:
        if isinstance(event, Call):
            if event.index > last:
                return
            reached = reached if event.restored else event.index
        elif reached == last and not isinstance(event, Snapshot | ProgramFacts):
            continue
        yield event
    if not 0 <= last <= reached:
        raise GltraceError(f"{trace.path} has calls 0 to {reached}, and no call {last}")


def _last_use(trace: Trace, texture: int | str) -> int:
    """The last draw that has this uniform, or else the last call after which the texture is there."""
    model, last_draw, last = Model(), None, None
    for event in trace:
        for call, operation, context in model.operations(event):
            if isinstance(operation, op.Draw) and any(use.slot.name == texture for use in uses(context)):
                last_draw = call.index
            model.apply(call, operation, context)
        if isinstance(event, Call) and not event.restored and model.context and _find(model.context, texture):
            last = event.index
    if last is None:
        raise GltraceError(f"{trace.path} has no texture, label or sampler uniform {texture!r}")
    return last if last_draw is None else last_draw


def _find(context: Context, wanted: int | str) -> Sampling | None:
    if isinstance(wanted, str):
        labelled = (Sampling(each) for each in context.textures.values() if each.label == wanted and each.target)
        return next((use.sampling for use in uses(context) if use.slot.name == wanted), None) or next(labelled, None)
    found = context.textures.get(wanted) if wanted else context.units.defaults[GL.TEXTURE_2D]
    return Sampling(found) if found and found.target in TARGETS else None
