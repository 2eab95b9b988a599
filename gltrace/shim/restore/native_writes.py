"""Looks at the texels before a finding says that they are unwritten or stale: native code may have written them."""

import itertools
import math

import xxhash

from gltrace.driver import textures as driver
from gltrace.driver.textures import ImageFacts
from gltrace.model.history import NEVER
from gltrace.model.sampling import Sampling
from gltrace.model.textures import Image, Texture
from gltrace.rules.pixel_evidence import elements_of, spread
from gltrace.shim.restore.scribe import Scribe
from gltrace.shim.restore.textures import on_spare_unit, upload_step
from gltrace.spec.enums import GL
from gltrace.spec.pixels import PIXEL_TYPES
from gltrace.spec.targets import Size, image_target
from gltrace.trace.records import ADDRESS

_TOLERANCE = 2.5 / 255


def restore_native_writes(scribe: Scribe, texture: Texture) -> None:
    """Anything but zeros in an image that the program left empty is taken for native code's work."""
    is_shared = scribe.tracked.shared_with_native_code or scribe.is_foreign("texture", texture.name)
    found_empty = scribe.ledger("texture").found_empty

    def may_hold_old_texels(image: Image) -> bool:
        return texture.overwritten or image.contents.invalidated_at is not NEVER

    empty = {
        key: image
        for key, image in texture.images.items()
        if not image.written and min(image.size) and image.format
        if is_shared or not (image.contents in found_empty or may_hold_old_texels(image))
    }
    if not empty or not _is_readable(scribe, texture):
        return
    steps, axes = [], texture.shape.call_axes
    for (face, level), image in empty.items():
        texels = _read(scribe, texture, face, level)
        if texels is None and is_shared and image.format and not image.format.block:
            scribe.output.gap(f"the texels of {texture}, which this driver cannot read back")
            texels = driver.Texels(ADDRESS, *driver.lossless_transfer(image.format))  # type: ignore[arg-type]
        elif not texels or not texels.data.strip(b"\0"):
            found_empty.add(image.contents)
            continue
        where = (image_target(texture.target, face), level)
        steps.append(upload_step(texels, axes, where, image.size[:axes], image.internal_format, whole=False))
    if steps:
        with on_spare_unit(scribe, texture.target, texture.name):
            scribe.write(*steps)


def restore_native_mipmaps(scribe: Scribe, sampling: Sampling) -> None:
    texture, found_stale = sampling.texture, scribe.ledger("texture").found_stale
    if texture in found_stale or not texture.known or not sampling.uses_mipmaps:
        return
    if (face := texture.stale_face()) is None or not _is_readable(scribe, texture):
        return
    is_fresh = _is_fresh(scribe, texture, face)
    if is_fresh or (is_fresh is None and scribe.tracked.shared_with_native_code):
        with on_spare_unit(scribe, texture.target, texture.name):
            scribe.write(("glGenerateMipmap", texture.target))
    else:
        found_stale.add(texture)


def _is_readable(scribe: Scribe, texture: Texture) -> bool:
    is_live = texture.deleted_at is NEVER and (not texture.name or scribe.gl.glIsTexture(texture.name))
    return bool(texture.known and texture.shape.filtered and is_live)


def _read(scribe: Scribe, texture: Texture, face: int, level: int) -> driver.Texels | None:
    image = texture.images[face, level]
    with driver.bound(scribe.gl, texture.target, texture.name):
        return driver.read_texels(scribe.gl, texture.target, face, level, ImageFacts(image.size, image.internal_format))


def _is_fresh(scribe: Scribe, texture: Texture, face: int) -> bool | None:
    """Whether the second level is the first one filtered: all over, and where that was last written."""
    base = texture.level_range()[0]
    source, smaller = (texture.images[face, level] for level in (base, base + 1))
    large, small = (_read(scribe, texture, face, level) for level in (base, base + 1))
    if not large or not small or large.format != GL.RGBA or not source.format:
        return None
    found_fresh, digest = scribe.ledger("texture").found_fresh, xxhash.xxh3_128_intdigest(large.data + small.data)
    if found_fresh.get(texture) == digest:
        return True
    large_values, small_values = (elements_of(each.data, PIXEL_TYPES[each.type].code) for each in (large, small))
    scale = 255 if large.type == GL.UNSIGNED_BYTE else 1
    slack = _TOLERANCE + 2.0 ** -min(source.format.bits)
    boxes = [((0, 0, 0), source.size), source.contents.written_box]
    for texel in (texel for box in filter(None, boxes) for texel in _texels_over(*box, source.size, smaller.size)):
        taps = _taps(texel, source.size, smaller.size)
        for channel in range(4):
            values = [(large_values[4 * index + channel] / scale, weight) for index, weight in taps]
            means = [sum(value * weight for value, weight in values)]
            if source.format.srgb:  # Drivers average before decoding or after.
                means.append(sum(value**2.2 * weight for value, weight in values) ** (1 / 2.2))
            actual = small_values[4 * _index(texel, smaller.size) + channel] / scale
            margin = slack * max(1, abs(actual))
            if not min(means) - margin <= actual <= max(means) + margin:
                return False
    found_fresh[texture] = digest
    return True


def _texels_over(offset: Size, size: Size, large: Size, small: Size) -> set[tuple[int, ...]]:
    """Some texels of the small image that cover a box in the large one."""
    width, height, _ = size
    places = ((n % width, n // width % height, n // width // height) for n in spread(math.prod(size)))
    return {
        tuple(min((start + step) * few // many, few - 1) for start, step, many, few in zip(offset, place, large, small))
        for place in places
    }


def _taps(texel: tuple[int, ...], large: Size, small: Size) -> list[tuple[int, float]]:
    """A linear lookup at the texel's centre, which is a box filter where the sizes are even."""
    axes = []
    for position, many, few in zip(texel, large, small):
        first, fraction = divmod((position + 0.5) * many / few - 0.5, 1)
        axes.append([(int(first), 1 - fraction), (min(int(first) + 1, many - 1), fraction)])
    corners = (tuple(zip(*corner)) for corner in itertools.product(*axes))
    return [(_index(place, large), math.prod(weights)) for place, weights in corners if all(weights)]


def _index(place: tuple[int, ...], size: Size) -> int:
    return place[0] + size[0] * (place[1] + size[1] * place[2])
