"""Pictures as the page holds them: stored values, compressed, and thinned out only where the page would be too large.

Thinning keeps every second texel and never averages, so each value on the page is the value of a real texel.
"""

import math
import zlib
from dataclasses import dataclass
from typing import Final

import numpy as np
import xxhash

from gltrace.spec.formats import Format
from replay.page import limits
from replay.page.wording import Json
from replay.soft.texels import FIRST_SHOWN, REASONS, Array, Origin, Shape, Texels

REPLAYED: Final = max(Origin) + 1
"""The origin of a value that was read from the driver while the page was made."""
ORIGIN_NOTES: Final[dict[int, str]] = {
    **{int(origin): reason for origin, reason in REASONS.items()},
    Origin.SNAPSHOT: "drawn, and read from the driver during the recording",
    Origin.GENERATED: "generated here with a box filter; the driver's filter may differ",
    Origin.ROUNDED: "converted or decoded here; a driver may round it differently",
    Origin.EXACT: "",
    REPLAYED: "read from the replay on the driver that made this page",
}
_SAMPLE_ROWS = 16
_FEW_SLICES = 6
_LARGEST_THUMBNAIL_SOURCE, _PREVIEW_SIDE = 512 * 512, 64


@dataclass(slots=True)
class Sheet:
    """Slices of one size. `data` holds the kept texels, then their origins unless all have the same."""

    shape: Shape
    channels: str
    kind: str
    weight: float
    """Its share of the page, against other sheets."""
    steps: Shape = (1, 1, 1)
    dtype: str = "uint8"
    origin: int | None = None
    data: bytes = b""

    @property
    def kept(self) -> Shape:
        slices, rows, columns = (-(-count // step) for count, step in zip(self.shape, self.steps))
        return slices, rows, columns

    def to_json(self) -> Json:
        return {key: getattr(self, key) for key in ("shape", "channels", "kind", "steps", "kept", "dtype", "origin")}

    def fill(self, values: Array, origins: Array, allowance: float) -> None:
        """With as many of these texels as fit in `allowance` bytes."""
        texel_bytes = values.itemsize * values.shape[3]
        ratio = _likely_ratio(values) / 2  # Hopeful, since it only spares us attempts that are sure to fail.
        while True:
            size = texel_bytes * origins.size
            is_last = max(self.kept[1:]) == 1 and self.kept[0] <= _FEW_SLICES
            is_paintable = math.prod(self.kept[1:]) <= limits.SLICE_TEXELS and max(self.kept) <= limits.SHEET_SIDE
            if is_last or (is_paintable and size <= limits.SHEET_BYTES and size * ratio <= allowance):
                self._pack(values, origins)
                if is_last or len(self.data) <= allowance:
                    return
            values, origins = self._thin(values, origins)

    def shrink(self, allowance: float) -> None:
        self.fill(*self._unpack(), allowance)

    def preview(self) -> "Sheet | None":
        """The middle slice of a sheet that is too large to unpack for a thumbnail."""
        if not self.data or math.prod(self.kept) <= _LARGEST_THUMBNAIL_SOURCE:
            return None
        middle, step = self.kept[0] // 2, -(-max(self.kept[1:]) // _PREVIEW_SIDE)
        values, origins = (each[middle : middle + 1, ::step, ::step] for each in self._unpack())
        preview = Sheet((1, origins.shape[1], origins.shape[2]), self.channels, self.kind, 0)
        preview._pack(values, origins)
        return preview

    def _unpack(self) -> tuple[Array, Array]:
        raw, count = np.frombuffer(zlib.decompress(self.data), np.uint8), math.prod(self.kept)
        length = count * len(self.channels) * np.dtype(self.dtype).itemsize
        values = raw[:length].reshape(count, -1).cumsum(axis=0, dtype=np.uint8).view(self.dtype)
        origins = raw[length:] if self.origin is None else np.full(count, self.origin, np.uint8)
        return values.reshape(*self.kept, -1), origins.reshape(self.kept)

    def _thin(self, values: Array, origins: Array) -> tuple[Array, Array]:
        slices, rows, columns = self.kept
        z, y, x = (2, 1, 1) if slices > max(rows, columns, _FEW_SLICES) else (1, 1 + (rows > 1), 1 + (columns > 1))
        self.steps = (self.steps[0] * z, self.steps[1] * y, self.steps[2] * x)
        return values[::z, ::y, ::x], origins[::z, ::y, ::x]

    def _pack(self, values: Array, origins: Array) -> None:
        least, best = int(origins.min()), int(origins.max())
        if least < FIRST_SHOWN:
            values = np.where((origins >= FIRST_SHOWN)[..., None], values, values.dtype.type(0))
        if values.dtype == np.float16:  # Browsers have no array for these, and float32 holds each exactly.
            values = values.astype(np.float32)
        self.dtype, self.origin = values.dtype.name, least if least == best else None
        self.data = zlib.compress(_differences(values) + (b"" if least == best else origins.tobytes()), 4)


def _differences(values: Array) -> bytes:
    """Each texel's bytes less those of the one before, which is what makes PNG compress well."""
    texels = np.ascontiguousarray(values).reshape(-1, values.shape[-1]).view(np.uint8)
    return np.concatenate([texels[:1], np.diff(texels, axis=0)]).tobytes()


def _likely_ratio(values: Array) -> float:
    slices, rows = values.shape[:2]
    sample = _differences(values[:: -(-slices // 4), :: -(-rows // _SAMPLE_ROWS), : limits.SHEET_SIDE])
    return len(zlib.compress(sample, 1)) / len(sample) if len(sample) > 1024 else 0.0


class Album:
    """The sheets of a page. When it is full, the largest give way, so its memory is bounded too."""

    def __init__(self) -> None:
        self.sheets: list[Sheet] = []
        self._numbers: dict[object, int] = {}
        self._bytes = 0
        self._allowance = float(limits.TEXEL_BYTES)
        """For a sheet of weight 1."""

    def add(self, texels: Texels, format_: Format | None, weight: float = 1.0) -> int:
        """Gives the sheet's number. The texels must not be empty."""
        slices, rows, columns = texels.origins.shape
        channels, kind = (format_.channels, format_.kind) if format_ else ("R", "unorm")
        sheet = Sheet((slices, rows, columns), channels, kind, weight)
        origins = texels.origins if any(texels.origins.strides) else texels.origins[:1, :1, :1]
        if origins.max() < FIRST_SHOWN:
            sheet.channels = channels[:1]
            sheet.origin = int(origins.max()) if origins.min() == origins.max() else None
        if sheet.origin is None:
            values = texels.values[..., : len(sheet.channels)]
            sheet.fill(values, texels.origins, min(self._allowance * weight, limits.TEXEL_BYTES))
        return self.keep(sheet)

    def keep(self, sheet: Sheet) -> int:
        likeness = (*sheet.to_json().values(), xxhash.xxh3_128_digest(sheet.data))
        number = self._numbers.setdefault(likeness, len(self.sheets))
        if number == len(self.sheets):
            self.sheets.append(sheet)
            self._bytes += len(sheet.data)
            self.fit(limits.TEXEL_BYTES)
        self.sheets[number].weight = max(self.sheets[number].weight, sheet.weight)
        return number

    def fit(self, most_bytes: int) -> None:
        while self._bytes > most_bytes and self._allowance > 1:
            self._allowance = 0.7 * min(self._allowance, max(len(sheet.data) / sheet.weight for sheet in self.sheets))
            for sheet in self.sheets:
                if (before := len(sheet.data)) > self._allowance * sheet.weight:
                    sheet.shrink(self._allowance * sheet.weight)
                    self._bytes += len(sheet.data) - before

    def published(self) -> tuple[list[Json], list[bytes]]:
        """The description and the data of each sheet. Previews follow those that have numbers."""
        sheets, descriptions = list(self.sheets), []
        for number, sheet in enumerate(self.sheets):
            preview = sheet.preview()
            descriptions.append({**sheet.to_json(), "preview": len(sheets) if preview else number})
            sheets += filter(None, [preview])
        descriptions += (preview.to_json() for preview in sheets[len(self.sheets) :])
        return descriptions, [sheet.data for sheet in sheets]

    def shortenings(self) -> list[str]:
        thinned = sum(sheet.steps != (1, 1, 1) for sheet in self.sheets)
        words = (
            f"{thinned:,} of the {len(self.sheets):,} pictures keep only some of their texels, and the viewer says "
            "which. `gltrace replay TRACE -o DIR` saves them whole."
        )
        return [words] if thinned else []
