"""`gltrace diff TRACE`: replays on both back ends in step, and decides when to look at which texture."""

import math
from collections.abc import Hashable, Iterator
from pathlib import Path

import numpy as np

from gltrace.model import operations as op
from gltrace.model.completeness import find_incompleteness
from gltrace.model.context import Context
from gltrace.model.history import At
from gltrace.model.sampling import Use, uses
from gltrace.model.textures import Texture
from gltrace.spec.enums import GL
from gltrace.spec.targets import TARGETS
from gltrace.trace.reader import Trace
from gltrace.trace.records import ContextEnd, Event
from replay.diff.images import compare_images
from replay.diff.inspection import Inspection
from replay.diff.lookups import Trial, compare_lookups, obstacle
from replay.diff.summary import DiffSummary
from replay.diff.thinning import Thinning
from replay.gpu.host import Host
from replay.gpu.hosts import open_host
from replay.gpu.inspector import Inspector
from replay.gpu.passes import RefusedError
from replay.gpu.player import Player, is_played
from replay.soft.sampled import SamplerState
from replay.soft.textures import SoftTextures, is_followed, written_texture

# How many of each are checked before thinning starts. Small images are cheap, and get more occasions.
_FEWEST_OCCASIONS, _MOST_OCCASIONS, _TEXELS_OF_ALL_OCCASIONS = 4, 256, 1 << 22
_STATES_OF_A_TEXTURE = 64
_FRAMES_OF_LIKE_TEXTURES = 16
_MOST_REMEMBERED = 1 << 12

_THINNED = "it recurs, and only some occasions are checked"


@np.errstate(all="ignore")  # Texels may be any bits.
def diff_trace(trace: Trace, output: Path | None = None) -> DiffSummary:
    host = open_host()
    player = Player(host)
    comparison = _Comparison(host, player, DiffSummary("the driver and the software back end", output))
    try:
        for event in events_for_both(trace, player):
            comparison.play(event)
        comparison.finish()
    finally:
        comparison.close()
    return comparison.summary


def events_for_both(trace: Trace, player: Player) -> Iterator[Event]:
    """Calls that the software back end has no use for may go straight to the player."""
    return trace.events(
        wanted=lambda function: is_played(function) or is_followed(function),
        takers=lambda function: None if is_followed(function) else player.taker(function),
    )


class _Watch:
    """What has been checked of one texture."""

    def __init__(self, context: Context, excuse: str, occasions: int, *, probed: bool) -> None:
        self.context = context
        self.excuse = excuse
        """Why it is not checked at all, if so."""
        self.probed = probed
        self.seen: dict[tuple[int, int], int] = {}
        """By face and level, the version that was last compared or passed over."""
        self.passed_over: set[tuple[int, int]] = set()
        self.changes = Thinning(occasions)
        self.new_states = Thinning(_STATES_OF_A_TEXTURE)
        self.states: dict[Hashable, tuple[Hashable, Thinning]] = {}
        self.last_uses: dict[Hashable, Hashable] = {}


class _Comparison:
    def __init__(self, host: Host, player: Player, summary: DiffSummary) -> None:
        self.summary = summary
        self._inspector = Inspector(host, player)
        self._player = player
        self._textures = SoftTextures()
        self._watches: dict[Texture, _Watch] = {}
        self._like_textures: dict[Hashable, tuple[Thinning, Thinning]] = {}
        """For textures that one line makes alike, frame after frame: of their images, and of their lookups."""

    def play(self, event: Event) -> None:
        if self._textures.takes_quickly(event):
            self._player.play(event)
            return
        if isinstance(event, ContextEnd):
            self._end_context(event)
        changed: list[tuple[Context, Texture]] = []
        views: list[tuple[Context, int]] = []
        listed: dict[Hashable, tuple[Use, Context, At, int]] = {}
        for call, operation, context in self._textures.operations(event):
            if isinstance(operation, op.Draw):
                for use in uses(context):
                    if call is event:
                        self._check_use(use, context, (call.index, call.site))
                    else:
                        listed[use.sampling, use.slot] = use, context, (call.index, call.site), use.texture.stamp
            elif isinstance(operation, op.MakeView) and operation.name:
                views.append((context, operation.name))
            elif texture := written_texture(operation):
                changed.append((context, texture))
                if call is event and _overwrites(operation, texture):
                    self._check(texture)
            elif isinstance(operation, op.DeleteTextures):
                for texture in operation.textures(context):
                    self._retire(texture)
        skipped_before = self._player.summary.skipped.total() if changed else 0
        self._player.play(event)
        for context, texture in changed:
            if self._player.summary.skipped.total() > skipped_before:
                texture.forget()  # The GPU was never given what we were.
            self._watch(context, texture)
        for context, name in views:
            self._watch(context, context.textures[name])
        # The GPU runs a display list in one go, so what its draws sampled can only be looked at afterwards.
        for use, context, at, stamp in listed.values():
            if use.texture.stamp == stamp:
                self._check_use(use, context, at)
            else:
                self.summary.skip("sampler state", "a display list changes the texture after it draws")

    def finish(self) -> None:
        for texture in list(self._watches):
            self._retire(texture)
        for reason, count in self._player.summary.skipped.items():
            self.summary.skip("call", reason, count)

    def close(self) -> None:
        self._inspector.close()
        self._player.close()

    def _end_context(self, end: ContextEnd) -> None:
        for _, texture in list(self._textures.model.live_textures(end)):
            self._retire(texture)
        self._inspector.end_context(self._textures.model, end)

    def _watch(self, context: Context, texture: Texture) -> None:
        if texture in self._watches or not texture.images or not self._player.context:
            return
        image = next(iter(texture.images.values()))
        likeness = (image.defined_at[1], texture.target, image.internal_format, image.size)
        affordable = _TEXELS_OF_ALL_OCCASIONS // max(math.prod(image.size), 1)
        occasions = min(max(affordable, _FEWEST_OCCASIONS), _MOST_OCCASIONS)
        if len(self._like_textures) > _MOST_REMEMBERED:
            self._like_textures.clear()
        thinnings = self._like_textures.setdefault(likeness, (Thinning(occasions), Thinning(_FRAMES_OF_LIKE_TEXTURES)))
        compared, probed = (thinning.admits(self._textures.model.frame) for thinning in thinnings)
        self._watches[texture] = _Watch(context, "" if compared else _THINNED, occasions, probed=probed)

    def _retire(self, texture: Texture) -> None:
        """A texture's last contents are always compared."""
        self._check(texture, last=True)
        self._watches.pop(texture, None)

    def _check_use(self, use: Use, context: Context, at: At) -> None:
        texture, sampler = use.sampling
        watch, image = self._watches.get(texture), texture.base_image
        if watch is None:
            return
        # This much runs for every draw.
        version = image and self._textures.store(texture, image).version
        stamps = (texture.stamp, sampler and sampler.stamp, version, GL.TEXTURE_CUBE_MAP_SEAMLESS in context.enabled)
        if watch.last_uses.get((sampler, use.slot.type)) != stamps:
            watch.last_uses[sampler, use.slot.type] = stamps
            self._check(texture, self._trial(watch, use, context, at))

    def _trial(self, watch: _Watch, use: Use, context: Context, at: At) -> Trial | None:
        """None where this state has been tried on these texels, or is not to be."""
        texture, state = use.texture, SamplerState.of(use.sampling, context)
        if not texture.shape.filtered:
            return None  # Its image is read through texelFetch, which is all that a shader can do with it.
        levels = use.sampling.levels
        versions = tuple(version for (_, level), version in self._versions(texture).items() if level in levels)
        key = (state, levels, use.slot.type.kind, use.slot.type.shadow)
        tried, changes = watch.states.get(key) or (None, Thinning(_FEWEST_OCCASIONS))
        if tried == versions:
            return None
        watch.states[key] = versions, changes
        for cache in (watch.states, watch.last_uses):
            if len(cache) > _MOST_REMEMBERED:
                cache.clear()
        admitted = watch.probed and changes.admits() and (tried is not None or watch.new_states.admits())
        if reason := watch.excuse or ("" if admitted else _THINNED) or obstacle(use, state):
            self.summary.skip("sampler state", reason)
            return None
        return Trial(use.sampling, state, range(0) if find_incompleteness(use.sampling) else levels, at)

    def _versions(self, texture: Texture) -> dict[tuple[int, int], int]:
        images = texture.images.items()
        return {key: self._textures.store(texture, image).version for key, image in images if min(image.size) > 0}

    def _check(self, texture: Texture, trial: Trial | None = None, *, last: bool = False) -> None:
        watch = self._watches.get(texture)
        keys = self._images_due(watch, texture, last=last) if watch else []
        if not watch or not (keys or trial):
            return
        try:
            with self._inspector.visit(watch.context, texture) as visit:
                look = Inspection(visit, self._textures, texture)
                keys, due = [], keys
                compare_images(look, due, self.summary)
                if trial:
                    compare_lookups(look, trial, self.summary)
        except RefusedError as refusal:
            self.summary.skip("image", str(refusal), len(keys))
            self.summary.skip("sampler state", str(refusal), int(trial is not None))

    def _images_due(self, watch: _Watch, texture: Texture, *, last: bool) -> list[tuple[int, int]]:
        versions = self._versions(texture)
        changed = {key for key, version in versions.items() if watch.seen.get(key) != version}
        watch.seen = versions
        watch.passed_over = (watch.passed_over & versions.keys()) - changed
        if not changed and not (last and watch.passed_over):
            return []
        if watch.excuse or not (last or watch.changes.admits()):
            self.summary.skip("image", watch.excuse or _THINNED, len(changed))
            watch.passed_over |= set() if watch.excuse else changed
            return []
        caught_up, watch.passed_over = watch.passed_over, set()
        if caught_up:
            self.summary.skip("image", _THINNED, -len(caught_up))
        return sorted(changed | caught_up)


def _overwrites(operation: op.Operation, texture: Texture) -> bool:
    """Whether it replaces a whole layer that was written before."""
    if texture.target not in TARGETS:
        return False
    if isinstance(operation, op.DefineImage):
        image = texture.images.get((operation.subject.face, operation.level))
        return bool(image and image.written)
    if isinstance(operation, op.WriteRegion | op.Invalidate | op.CopyRegion):
        region = operation.destination_region if isinstance(operation, op.CopyRegion) else operation.region
        axes, layers = texture.shape.spatial_axes, texture.layers_at(region.level, *region.layer_range(texture))
        return any(contents.written & mask and contents.size[:axes] == region.size[:axes] for contents, mask in layers)
    kept = texture.level_range()[0] if isinstance(operation, op.GenerateMipmap) else -1
    return any(image.written for (_, level), image in texture.images.items() if level > kept)
