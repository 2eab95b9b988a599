"""`gltrace diff A B` on two traces: the textures of each pair of draws, then the read-backs, then the calls."""

from pathlib import Path

import numpy as np

from gltrace.trace.reader import Trace
from replay.diff.calls import compare_calls
from replay.diff.draw_pairs import compare_draws
from replay.diff.readbacks import compare_readbacks
from replay.diff.summary import DiffSummary


@np.errstate(all="ignore")  # Texels may be any bits.
def diff_traces(first: Trace, second: Trace, output: Path | None = None) -> DiffSummary:
    summary = DiffSummary(f"{first.path} (a) and {second.path} (b)", output)
    lone_draw = compare_draws(first, second, summary)
    compare_readbacks(first, second, summary)
    compare_calls(first, second, summary)
    if lone_draw:
        summary.report("draw", lone_draw)
    return summary
