"""`gltrace replay` on the GPU."""

import contextlib
from pathlib import Path

from gltrace.trace.reader import Trace
from gltrace.trace.records import Call
from replay.gpu.hosts import open_host
from replay.gpu.player import Player, is_played
from replay.summary import ReplaySummary


def replay_gpu(trace: Trace, *, verify: bool, until: int | None, output: Path | None, window: bool) -> ReplaySummary:
    summary, host = ReplaySummary("the GPU", verified=verify, output=output), open_host(visible=window)
    with contextlib.closing(Player(host, summary)) as player:
        observer = None
        if verify or output:
            from replay.gpu.observer import Observer  # It brings NumPy, which a plain replay does without.

            observer = Observer(host, player)
        play = observer.play if observer else player.play
        is_plain = not observer and until is None
        for event in trace.events(is_played, player.taker) if is_plain else trace:
            if type(event) is Call:
                if until is not None and event.index > until:
                    break
                summary.calls += not event.restored
            play(event)
        if is_plain:
            summary.calls = trace.call_count
        if observer:
            observer.finish()
        if player.stage and not player.stage.inside_block:
            player.stage.gl.glFinish()
    return summary
