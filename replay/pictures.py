"""Saves texels and pixels as an exact .npy and a PNG to look at."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gltrace.outputs import whole_file


def save_picture(stem: Path, pixels: NDArray[Any]) -> None:
    """`pixels` is (height, width, channels) or (layers, height, width, channels), bottom row first as in GL.

    The .npy keeps that order. The PNG is upright, with the layers one below the other.
    """
    save_array(stem, pixels[0] if pixels.ndim == 4 and len(pixels) == 1 else pixels)
    shown = _to_bytes(pixels[..., ::-1, :, :].reshape(-1, *pixels.shape[-2:]))
    if shown.shape[2] == 2:
        shown = np.pad(shown, ((0, 0), (0, 0), (0, 1)))
    with whole_file(f"{stem}.png") as unfinished:
        Image.fromarray(shown[..., 0] if shown.shape[2] == 1 else shown).save(unfinished, "PNG", compress_level=1)


def save_array(stem: Path, values: NDArray[Any]) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(f"{stem}.npy") as unfinished, open(unfinished, "wb") as file:
        np.save(file, values)


def _to_bytes(pixels: NDArray[Any]) -> NDArray[np.uint8]:
    if pixels.dtype == np.uint8:
        return pixels
    # Integers have no natural white, so their largest value serves.
    white = 1.0 if pixels.dtype.kind == "f" else max(float(pixels.max()), 1.0)
    shown: NDArray[np.uint8] = (np.clip(np.nan_to_num(pixels / np.float32(white)), 0, 1) * 255 + 0.5).astype(np.uint8)
    return shown
