"""What only a driver can add to the page: frames, the texels that draws wrote, and the diff.

Both jobs open the trace themselves and give plain results, so that they can run in a process of their own.
"""

import contextlib
import tempfile
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.model.textures import Texture
from gltrace.spec.enums import GL
from gltrace.spec.formats import FORMATS, Format
from gltrace.trace.reader import Trace
from gltrace.trace.records import Call, ContextEnd, Event, FrameEnd
from replay.diff import diff_trace
from replay.diff.driver import events_for_both
from replay.diff.inspection import Inspection
from replay.diff.summary import fact_text
from replay.gpu.frames import read_frame
from replay.gpu.host import Host
from replay.gpu.hosts import open_host
from replay.gpu.inspector import Inspector
from replay.gpu.passes import RefusedError
from replay.gpu.player import Player
from replay.page.catalogue import ImageKey, identity, level_weight
from replay.page.driver_results import Compared, Replayed
from replay.page.figures import Tile
from replay.page.sheets import REPLAYED, Album
from replay.soft.texels import FIRST_STABLE, Array, Origin, Texels
from replay.soft.textures import SoftTextures

_FRAME_WEIGHT = 16.0


@np.errstate(all="ignore")  # Texels may be any bits.
def replay_pictures(trace: Trace, frames: Collection[int], images: Collection[ImageKey]) -> Replayed:
    host = open_host()
    with contextlib.closing(Player(host)) as player:
        camera = _Camera(host, player, frames, images)
        for event in events_for_both(trace, player):
            camera.play(event)
        return camera.finish()


class _Camera:
    def __init__(self, host: Host, player: Player, frames: Collection[int], images: Collection[ImageKey]) -> None:
        self._player, self._inspector, self._soft = player, Inspector(host, player), SoftTextures()
        self._frames, self._images = frames, images
        self._result = Replayed()
        self._has_drawn = False

    def play(self, event: Event) -> None:
        if type(event) is Call:
            self._has_drawn |= event.function.draws
        elif type(event) is FrameEnd:
            self._take_frame(event.cause)
        elif type(event) is ContextEnd:
            self._take_the_rest(self._soft.model.live_textures(event))
            self._inspector.end_context(self._soft.model, event)
        is_followed = self._images and not self._soft.takes_quickly(event)
        for _, operation, context in self._soft.operations(event) if is_followed else ():
            if isinstance(operation, op.DeleteTextures):
                self._take_textures((context, texture) for texture in operation.textures(context))
        self._player.play(event)

    def finish(self) -> Replayed:
        self._take_the_rest(self._soft.model.live_textures())
        self._inspector.close()
        summary = self._player.summary
        self._result.driver = summary.backend
        self._result.notes += summary.notes
        self._result.notes += [f"the replay skipped {n:,} of the calls: {why}" for why, n in summary.skipped.items()]
        return self._result

    def _take_the_rest(self, textures: Iterable[tuple[Context, Texture]]) -> None:
        if self._has_drawn:
            self._take_frame("marker")
        self._take_textures(textures)

    def _take_frame(self, cause: str) -> None:
        stage, number, self._has_drawn = self._player.stage, self._player.summary.frames, False
        if number in self._frames and stage and not stage.inside_block:
            stage.gl.take_errors()  # Those of replayed calls would make the reading look failed.
            if (pixels := read_frame(stage, cause)) is not None:
                sheet = self._result.album.add(_everywhere(pixels[None], REPLAYED), FORMATS[GL.RGB8], _FRAME_WEIGHT)
                self._result.frames[number] = sheet

    def _take_textures(self, textures: Iterable[tuple[Context, Texture]]) -> None:
        for context, texture in textures:
            for face, level in texture.images:
                if (key := (identity(texture, context), face, level)) in self._images:
                    with contextlib.suppress(RefusedError), self._inspector.visit(context, texture) as visit:
                        self._result.images[key] = self._image(Inspection(visit, self._soft, texture), face, level)

    def _image(self, look: Inspection, face: int, level: int) -> int:
        """Texels that nothing has written stay unknown, whatever the driver holds there."""
        ours, values = look.expected(face, level).origins, look.source(face, level).values
        origins = np.where((ours >= FIRST_STABLE) & (ours != Origin.EXACT), np.uint8(REPLAYED), ours)
        format_ = look.texture.images[face, level].format
        return self._result.album.add(Texels(values, origins), format_, level_weight(level))


def compare(trace: Trace) -> Compared:
    with tempfile.TemporaryDirectory() as folder:
        compared = Compared(diff_trace(trace, Path(folder)))
        for difference in compared.summary.differences:
            pattern = difference.facts.pop("pictures", "")
            names = ("expected", "actual", "difference") if pattern else ()
            compared.tiles.append([_tile(name, np.load(f"{pattern[:-1]}{name}.npy"), compared.album) for name in names])
            difference.facts.update({label: fact_text(value) for label, value in difference.facts.items()})
    return compared


def _tile(name: str, picture: Array, album: Album) -> Tile:
    """Slices lie one above the other."""
    values = picture.reshape(1, -1, *picture.shape[-2:])
    values = values.astype(np.float32) if values.itemsize > 4 else values
    _, height, width, count = values.shape
    kind = "unorm" if values.dtype == np.uint8 else "float" if values.dtype.kind == "f" else "int"
    sheet = album.add(_everywhere(values, Origin.EXACT), Format("RGBA"[:count], (), kind))
    return Tile(name, "", (width, height), sheet)


def _everywhere(values: Array, origin: int) -> Texels:
    return Texels(values, np.broadcast_to(np.uint8(origin), values.shape[:3]))
