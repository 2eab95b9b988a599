"""Sets pixel transfers to their defaults for a moment, and puts them back."""

import contextlib
from collections.abc import Iterator

from gltrace.driver.buffers import bound_buffer
from gltrace.driver.functions import Driver
from gltrace.driver.sizes import pixel_store
from gltrace.spec.enums import GL, VALUES
from gltrace.spec.pixels import PACK_BLOCK_NAMES, PACK_NAMES, UNPACK_NAMES, PixelStore

Change = tuple[str, int, float, float]
"""A function, its first argument, and its second before and after."""

_ARITHMETIC = {
    VALUES[f"{channel}_{operation}"]: default
    for channel in ("RED", "GREEN", "BLUE", "ALPHA", "DEPTH")
    for operation, default in (("SCALE", 1.0), ("BIAS", 0.0))
}


def arithmetic_to_default(gl: Driver) -> list[Change]:
    """Fixed function scales and biases pixels on their way in and on their way out."""
    values = ((pname, gl.value("glGetFloatv", pname)) for pname in _ARITHMETIC if gl.has("legacy"))
    return [("glPixelTransferf", pname, now, _ARITHMETIC[pname]) for pname, now in values if now != _ARITHMETIC[pname]]


def changes_to_default(store: PixelStore, buffer: int, *, pack: bool) -> list[Change]:
    fields = zip(PACK_NAMES if pack else UNPACK_NAMES, store, PixelStore())
    changes: list[Change] = [("glPixelStorei", pname, value, default) for pname, value, default in fields]
    changes.append(("glBindBuffer", GL.PIXEL_PACK_BUFFER if pack else GL.PIXEL_UNPACK_BUFFER, buffer, 0))
    return [change for change in changes if change[2] != change[3]]


@contextlib.contextmanager
def default_packing(gl: Driver, alignment: int = 4) -> Iterator[None]:
    store = pixel_store(gl, pack=True)
    changes = changes_to_default(store._replace(alignment=4), bound_buffer(gl, "PIXEL_PACK_BUFFER"), pack=True)
    changes += [("glPixelStorei", GL.PACK_ALIGNMENT, store.alignment, alignment)] * (store.alignment != alignment)
    changes += arithmetic_to_default(gl)
    blocks = ((pname, gl.integer(pname)) for pname in PACK_BLOCK_NAMES if gl.has("block store"))
    changes += [("glPixelStorei", pname, value, 0) for pname, value in blocks if value]
    for function, name, _, default in changes:
        getattr(gl, function)(name, default)
    try:
        yield
    finally:
        for function, name, value, _ in changes:
            getattr(gl, function)(name, value)
