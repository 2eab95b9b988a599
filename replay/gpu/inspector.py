"""Reaches a replay's textures through contexts of our own, so that replayed state is left alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gltrace.errors import NoDriverError
from gltrace.model.context import Context
from gltrace.model.shadow import Model
from gltrace.model.textures import Texture
from gltrace.trace.records import ContextEnd, Drawable
from replay.gpu.host import Host, HostContext, Request
from replay.gpu.passes import Passes, RefusedError
from replay.gpu.player import Player


class Visit(NamedTuple):
    passes: Passes
    name: int
    """The replay's name of the texture."""


class Inspector:
    def __init__(self, host: Host, player: Player) -> None:
        self._host = host
        self._player = player
        self._sides: dict[int, tuple[HostContext, Passes] | None] = {}
        """By share group, a desktop context in it."""

    @contextmanager
    def visit(self, context: Context, texture: Texture) -> Iterator[Visit]:
        """Makes a context that sees the texture current for a while. For a default texture, that is its own."""
        stages, group = self._player.stages, context.facts.share_group
        peers = (stage for stage in stages.values() if stage.facts.share_group == group and texture.name)
        stage, current = stages.get(context.facts.id) or next(peers, None), self._player.stage
        if not stage or (current and current.inside_block):
            raise RefusedError("no context can reach the texture at this point")
        if texture.name and context.textures.get(texture.name) is not texture:
            raise RefusedError("the texture has been deleted, and has no name to reach it by")
        if current:
            current.gl.glFinish()
        try:
            host_context, passes = (
                self._side(group, stage.context) if texture.name else (stage.context, Passes(stage.gl))
            )
            host_context.make_current()
            passes.gl.take_errors()  # Those of replayed calls.
            yield Visit(passes, stage.names("texture")[texture.name])
        finally:
            self._return()

    def end_context(self, model: Model, end: ContextEnd) -> None:
        """Before the model takes it in. A context of ours would keep the whole share group alive."""
        if model.ending_group(end):
            self._leave(model.contexts[end.context].facts.share_group)

    def close(self) -> None:
        for group in list(self._sides):
            self._leave(group)

    def _leave(self, group: int) -> None:
        if side := self._sides.pop(group, None):
            side[0].destroy()
            self._return()

    def _side(self, group: int, replayed: HostContext) -> tuple[HostContext, Passes]:
        if group not in self._sides:
            replayed.make_current()
            profile = "core" if replayed.gl.profile == "core" else "compatibility"
            try:
                context = self._host.create_context(Request(profile, (4, 6)), Drawable(0, 0), replayed)
                self._sides[group] = context, Passes(context.gl)
            except NoDriverError:
                self._sides[group] = None
        if not (side := self._sides[group]):
            raise RefusedError("the driver gives no second context that shares the texture")
        return side

    def _return(self) -> None:
        if self._player.context:
            self._player.context.make_current()
        else:
            self._host.release()
