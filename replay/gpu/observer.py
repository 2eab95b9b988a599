"""Plays a trace while checking its errors and read-backs, and saving its pictures."""

import ctypes
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gltrace.driver.sizes import pixel_block
from gltrace.model.context import Context
from gltrace.model.history import NEVER
from gltrace.model.operations import DeleteTextures, Draw
from gltrace.model.textures import Texture
from gltrace.report.calls import call_label
from gltrace.spec.enums import enum_name
from gltrace.trace.records import Blob, Call, ContextEnd, Event, FrameEnd, MappedRead
from replay.gallery import Gallery
from replay.gpu import readbacks
from replay.gpu.doubts import Doubts
from replay.gpu.frames import read_frame
from replay.gpu.host import Host
from replay.gpu.inspector import Inspector
from replay.gpu.player import Player
from replay.gpu.pointers import SkipError
from replay.gpu.saved_textures import save_texture
from replay.gpu.stage import Stage


class Observer:
    def __init__(self, host: Host, player: Player) -> None:
        self._player = player
        self._summary = player.summary
        self._gallery = player.summary.output and Gallery(player.summary.output, "gpu")
        self._doubts = Doubts()
        self._inspector = Inspector(host, player)
        self._last_draw = NEVER
        self._last_call: Call | None = None
        self._unfinished_frame = False
        self._pictures_of: Counter[int] = Counter()

    def play(self, event: Event) -> None:
        stage = self._player.stage
        doubt = self._doubts.about(event) if isinstance(event, Call) and event.function.role == "readback" else None
        if isinstance(event, ContextEnd):
            self._save_unfinished_frame()
            self._save_textures(self._doubts.model.live_textures(event))
            self._inspector.end_context(self._doubts.model, event)
        for call, operation, context in self._doubts.steps(event):
            if isinstance(operation, DeleteTextures):
                self._save_textures((context, texture) for texture in operation.textures(context))
            elif isinstance(operation, Draw):
                self._last_draw = (call.index, call.site)
        if stage and isinstance(event, Call):
            self._play_call(stage, event, doubt)
            return
        if isinstance(event, FrameEnd):
            self._save_frame(event.cause)
        elif isinstance(event, MappedRead) and self._last_call:
            shown = bytes(self._player.mapping(event.buffer) or b"")
            recorded, replayed = (np.frombuffer(data, np.uint8) for data in (bytes(event.data), shown))
            self._judge(self._last_call, recorded, replayed, self._doubts.about(self._last_call))
        self._player.play(event)

    def finish(self) -> None:
        self._player.end_block()
        self._save_unfinished_frame()
        self._save_textures(self._doubts.model.live_textures())
        self._inspector.close()
        if self._gallery:
            self._gallery.close()

    def _save_textures(self, textures: Iterable[tuple[Context, Texture]]) -> None:
        for context, texture in textures:
            if self._gallery:
                save_texture(self._inspector, self._gallery, self._summary, context, texture)

    def _play_call(self, stage: Stage, call: Call, doubt: str | None) -> None:
        function, self._last_call = call.function, call
        self._unfinished_frame |= function.draws
        if function.name == "glGetError":
            return
        try:
            given = stage.execute(call)
        except SkipError as reason:
            if function.role != "query":
                self._player.skip(call, reason)
                self._doubts.everywhere = self._doubts.everywhere or f"{call_label(call)} was skipped"
            return
        error = 0 if stage.inside_block else stage.gl.glGetError()
        if function.role == "query" and self._player.on_another_driver and error != call.error:
            return  # It asked about what one driver has and the other lacks.
        if self._summary.verified and (error or call.error) and not call.restored:
            recorded, replayed = (enum_name(code, "ErrorCode") if code else "no error" for code in (call.error, error))
            detail = f"the program got {recorded}, and the replay {replayed}"
            self._summary.count_error(call, "matched" if error == call.error else "differed", detail)
        elif error and call.restored:
            self._summary.note(f"restoring state before call {call.index}, {function.name} raised {enum_name(error)}")
        if function.role == "readback" and not call.error and isinstance(call.args[-1], bytes | Blob):
            self._read_back(stage, call, given, doubt)

    def _read_back(self, stage: Stage, call: Call, given: list[Any], doubt: str | None) -> None:
        parameter, recorded = call.function.parameters[-1], bytes(call.args[-1])
        replayed = given[-1].raw if isinstance(given[-1], ctypes.Array) else b""
        arguments = {each.name: value for each, value in zip(call.function.parameters, given)}
        layout = pixel_block(stage.gl, parameter, arguments) if parameter.length in ("@pixels", "@image") else None
        stage.gl.glGetError()
        if isinstance(call.args[-1], Blob) and len(recorded) < call.args[-1].wanted:
            recorded += replayed[len(recorded) :]  # The rest went past the end of the program's array.
        pixels = readbacks.as_array(replayed if recorded else b"", layout, arguments)
        self._judge(call, readbacks.as_array(recorded, layout, arguments), pixels, doubt)
        if self._gallery:
            picture = readbacks.as_picture(pixels, arguments) if pixels.ndim > 1 else pixels
            what = f"what {call.function.name} read"
            self._gallery.save(f"readbacks/call{call.index:06}", what, (call.index, call.site), picture)

    def _judge(self, call: Call, recorded: NDArray[Any], replayed: NDArray[Any], doubt: str | None) -> None:
        if not self._summary.verified:
            return
        detail = readbacks.difference(recorded, replayed)
        if detail is None:
            self._summary.count_readback(call, "matched")
        elif doubt:
            self._summary.count_readback(call, "undefined", f"{doubt}, so {detail}")
        else:
            self._summary.count_readback(call, "differed", detail)

    def _save_unfinished_frame(self) -> None:
        if self._unfinished_frame:
            self._save_frame("marker")

    def _save_frame(self, cause: str) -> None:
        stage, self._unfinished_frame = self._player.stage, False
        if not self._gallery or not stage or stage.inside_block:
            return
        pixels = read_frame(stage, cause)
        if pixels is None:
            self._summary.note("a frame is not saved: its framebuffer holds no colours that can be read as bytes")
        else:
            number = self._summary.frames
            self._pictures_of[number] += 1  # Each context that ends within the frame has one.
            name = f"frames/frame{number:05}" + f"-{self._pictures_of[number]}" * (self._pictures_of[number] > 1)
            self._gallery.save(name, f"frame {number}", self._last_draw, pixels)
