"""What the jobs of `replayed` hand back. Sheets are numbered within each result's own album."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from replay.page.catalogue import ImageKey
from replay.page.figures import Tile
from replay.page.sheets import Album

if TYPE_CHECKING:
    from replay.diff import DiffSummary


@dataclass
class Replayed:
    driver: str = ""
    notes: list[str] = field(default_factory=list)
    frames: dict[int, int] = field(default_factory=dict)
    images: dict[ImageKey, int] = field(default_factory=dict)
    album: Album = field(default_factory=Album)


@dataclass
class Compared:
    summary: "DiffSummary"
    tiles: list[list[Tile]] = field(default_factory=list)
    """For each difference."""
    album: Album = field(default_factory=Album)
