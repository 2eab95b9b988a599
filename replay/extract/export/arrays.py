"""Data as NumPy expressions: small arrays in the program, and large ones in its side file."""

import math
import zipfile
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from gltrace.trace.records import ArrayFacts, Blob, Data
from replay.extract.export.literals import number

_MOST_INLINE = 36
_MOST_PADDING = 1 << 30
_DTYPES = {name: name for name in ("bool", "float16", "float32", "float64")}
_DTYPES |= {f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
_DTYPES |= {"int": "int64", "float": "float64"}  # Those of a list.


class Arrays:
    def __init__(self, side_file: zipfile.ZipFile) -> None:
        self._side_file = side_file
        self.keys: dict[object, str] = {}

    def expression(self, array: NDArray[Any], hint: str) -> str:
        dtype, flat, raw = f"np.{array.dtype.name}".replace("np.bool", "bool"), array.ravel(), array.tobytes()
        shape = array.shape if array.ndim != 1 else array.size
        if not raw.strip(b"\0"):
            return f"np.zeros({shape}, {dtype})"
        code = array.dtype.char
        is_exact = array.dtype.kind != "f" or bool(np.isfinite(flat).all())  # Text has one NaN, and memory many.
        if is_exact and array.size <= _MOST_INLINE:
            listed = f"np.array([{', '.join(number(each, code) for each in flat.tolist())}], {dtype})"
            return listed + f".reshape{array.shape}" * (array.ndim != 1)
        pixel = flat[: array.shape[-1] if array.ndim > 1 and array.shape[-1] <= 4 else 1]
        if is_exact and raw == pixel.tobytes() * (array.size // pixel.size):
            values = ", ".join(number(each, code) for each in pixel.tolist())
            return f"np.full({shape}, {f'[{values}]' if pixel.size > 1 else values}, {dtype})"
        identity = (xxhash.xxh3_128_intdigest(raw), array.shape, dtype)
        if identity not in self.keys:
            key = self.keys[identity] = f"{hint}_{len(self.keys)}"
            with self._side_file.open(f"{key}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)
        return f'data["{self.keys[identity]}"]'

    def flat(self, data: Data, code: str, hint: str) -> str:
        """Zeros stand for what GL read past the end of the data."""
        raw = bytes(data)
        dtype = np.dtype(code if len(raw) % np.dtype(code).itemsize == 0 else "B")
        return _with_room(self.expression(np.frombuffer(raw, dtype), hint), data)

    def as_given(self, data: Data, facts: ArrayFacts, *, is_output: bool) -> str | None:
        """The caller's array as it was, faults and all. None where NumPy has no such array."""
        own, passed = _DTYPES.get(facts.dtype), _DTYPES.get(facts.cast_to or facts.dtype)
        if not own or not passed or min(facts.shape, default=0) <= 0 or len(facts.shape) > 8:
            return None
        if (
            math.prod(facts.shape) * np.dtype(passed).itemsize != facts.nbytes
            or facts.nbytes > len(data) + _MOST_PADDING
        ):
            return None
        raw = bytes(facts.nbytes) if is_output else bytes(data)[: facts.nbytes].ljust(facts.nbytes, b"\0")
        array = np.frombuffer(raw, passed)
        if facts.cast_to:
            array = _before_cast(array, own, facts)
        shape = facts.shape if facts.contiguous else facts.shape[::-1]
        source = self.expression(array.reshape(shape), "pixels")
        if facts.container in ("list", "tuple"):
            return f"{source}.tolist()"
        roomy = source if facts.cast_to else _with_room(source, data)
        if not facts.contiguous:
            return f"{roomy}.T"
        if facts.container == "ndarray" or own == "float16":
            return roomy
        # PyOpenGL casts NumPy's arrays, and passes other buffers as they are.
        return (
            f"{source}.tobytes()"
            if roomy == source and facts.container == "bytes"
            else f"np.ctypeslib.as_ctypes({roomy})"
        )


def _with_room(source: str, data: Data) -> str:
    return f"with_room({source}, {data.wanted})" if isinstance(data, Blob) and data.length < data.wanted else source


def _before_cast(cast: NDArray[Any], dtype: str, facts: ArrayFacts) -> NDArray[Any]:
    """Values with the recorded range, which PyOpenGL casts to the recorded ones."""
    with np.errstate(all="ignore"):
        if len(facts.value_range) != 2 or not np.isfinite(facts.value_range).all():
            return cast.astype(dtype)
        least, greatest = facts.value_range
        span, values = 2.0 ** (8 * cast.itemsize), cast.astype(np.float64)
        values += span * np.ceil((math.trunc(least) - values) / span).clip(0 if least >= 0 else -np.inf, None)
        values = values.clip(least, greatest)
        if not facts.is_whole and least == 0:
            values[values == 0] = greatest / 2
        is_free = np.ones(values.size, bool)
        for extreme in (least, greatest):
            fits = is_free & (cast == np.array(extreme).astype(dtype).astype(cast.dtype))
            place = (fits if fits.any() else is_free).argmax()
            values[place], is_free[place] = extreme, False
        return values.astype(dtype)
