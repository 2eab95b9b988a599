"""The folder that `replay -o` writes: pictures, and an index that says where each came from."""

import json
from pathlib import Path
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from gltrace.model.context import Context
from gltrace.model.history import At
from gltrace.model.textures import Texture
from gltrace.outputs import check_replaceable, whole_file
from replay.pictures import save_array, save_picture

INDEX: Final = "index.json"
KNOWN_SUFFIX: Final = "-known"
"""Ends the name of the mask that is saved beside a picture of which only a part is known."""


class Gallery:
    def __init__(self, folder: Path, backend: str) -> None:
        check_replaceable(folder / INDEX, b'{\n "backend": ', "from `gltrace replay`")
        self._folder = folder
        self._backend = backend
        self._entries: dict[str, dict[str, Any]] = {}

    def save(self, name: str, what: str, at: At, pixels: NDArray[Any], tolerance: float | None = 0.0) -> None:
        """`tolerance` is how far another back end's values may lie from these, or None for any distance."""
        if pixels.ndim > 1:
            save_picture(self._folder / name, pixels)
        else:
            save_array(self._folder / name, pixels)
        place = at[1] and at[1].place._asdict()
        self._entries[f"{name}.npy"] = {"what": what, "call": at[0], "location": place, "tolerance": tolerance}

    def save_level(
        self,
        context: Context,
        texture: Texture,
        level: int,
        values: NDArray[Any],
        known: NDArray[Any] | None = None,
        tolerance: float | None = 0.0,
    ) -> None:
        # Names are reused, so the call that created the texture is part of its file name.
        owner = f"call{texture.created_at[0]:06}" if texture.name else f"context{context.facts.id}-{texture.target:x}"
        name = f"textures/{owner}-texture{texture.name}-level{level}"
        events = (at for image in texture.level_images(level) for at in (image.defined_at, image.contents.written_at))
        self.save(name, f"level {level} of {texture}", max(events, key=lambda at: at[0]), values, tolerance)
        if known is not None:
            save_picture(self._folder / f"{name}{KNOWN_SUFFIX}", known[..., None] * np.uint8(255))
        else:  # The mask of a picture that this one has replaced.
            for extension in ("npy", "png"):
                (self._folder / f"{name}{KNOWN_SUFFIX}.{extension}").unlink(missing_ok=True)

    def close(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        index = {"backend": self._backend, "pictures": self._entries}
        with whole_file(self._folder / INDEX) as unfinished:
            Path(unfinished).write_text(json.dumps(index, indent=1), encoding="utf-8")
