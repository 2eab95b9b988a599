"""How much of a long trace a page holds. Whatever applies a limit also says so on the page."""

from typing import Final

PAGE_BYTES: Final = 24_000_000
TEXEL_BYTES: Final = 16_000_000
"""Compressed, and before base64 adds a third."""
SHEET_BYTES: Final = 64 << 20
SLICE_TEXELS: Final = 4096 * 4096
SHEET_SIDE: Final = 16384
"""These three are what a browser unpacks and paints without a wait."""
TEXTURES: Final = 5000
HISTORY_ROWS: Final = 40
ILLUSTRATED_FINDINGS: Final = 200
FRAMES: Final = 2000
FRAME_PICTURES: Final = 24
FIRST_FRAMES_WITH_FINDINGS: Final = 8
"""Which get a picture, beside those that are spread over the trace."""
DRAW_ROWS: Final = 60_000
DRAW_ROWS_OF_A_FRAME: Final = 1000
SHADER_CHARACTERS: Final = 2_000_000
CHART_STEPS: Final = 240


def spread(count: int, most: int) -> set[int]:
    """At most `most` of the numbers below `count`, evenly apart, with the first and the last."""
    return set(range(count)) if count <= most else {step * (count - 1) // (most - 1) for step in range(most)}
