"""Looks at the texels before a finding says that they are unwritten or stale: native code may have written them."""

import math

import xxhash

from gltrace.driver import textures as driver
from gltrace.driver.targets import bound
from gltrace.driver.textures import ImageFacts
from gltrace.model.history import NEVER
from gltrace.model.sampling import Sampling
from gltrace.model.textures import Image, Texture
from gltrace.shim.restore.scribe import MipmapNote, Scribe
from gltrace.shim.restore.textures import on_spare_unit, upload_step
from gltrace.spec.enums import GL
from gltrace.spec.formats import Format
from gltrace.spec.pixels import pixel_bytes
from gltrace.spec.targets import image_target
from gltrace.trace.records import ADDRESS

_WATCHED_GENERATIONS = 2
_MOST_DIGESTED_TEXELS = 128 * 128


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
        elif not texels or not image.format or _is_blank(texels, image.format):
            found_empty.add(image.contents)
            continue
        where = (image_target(texture.target, face), level)
        steps.append(upload_step(texels, axes, where, image.size[:axes], image.internal_format, whole=False))
    if steps:
        with on_spare_unit(scribe, texture.target, texture.name):
            scribe.write(*steps)


def note_mipmaps(scribe: Scribe, texture: Texture) -> None:
    """After glGenerateMipmap. A program that leaves later generations to native code does so from the start."""
    notes = scribe.ledger("texture").mipmaps
    count = notes[texture].generations + 1 if texture in notes else 1
    is_due = count <= _WATCHED_GENERATIONS or scribe.tracked.shared_with_native_code
    notes[texture] = MipmapNote(count, _mipmap_digest(scribe, texture) if is_due else None)


def restore_native_mipmaps(scribe: Scribe, sampling: Sampling) -> None:
    """Only native code can have changed a generated level that the program has not written."""
    texture, notes = sampling.texture, scribe.ledger("texture").mipmaps
    note = notes.get(texture)
    if not note or note.digest is None or not texture.known or texture.stale_face() is None:
        return
    if note.is_native or _mipmap_digest(scribe, texture) not in (None, note.digest):
        notes[texture] = note._replace(is_native=True)
        with on_spare_unit(scribe, texture.target, texture.name):
            scribe.write(("glGenerateMipmap", texture.target))


def _mipmap_digest(scribe: Scribe, texture: Texture) -> int | None:
    """Of the first generated level that is cheap to read."""
    if not _is_readable(scribe, texture):
        return None
    base, last = texture.level_range()
    for level in range(base + 1, last + 1):
        images = texture.level_images(level)
        if any(image.contents.written_at != image.contents.generated_at for image in images):
            return None
        if len(images) == texture.shape.faces and math.prod(images[0].size) <= _MOST_DIGESTED_TEXELS:
            faces = [_read(scribe, texture, face, level) for face in range(len(images))]
            return xxhash.xxh3_64_intdigest(b"".join(each.data for each in faces if each)) if all(faces) else None
    return None


def _is_blank(texels: driver.Texels, format_: Format) -> bool:
    """A download gives an alpha of one where the format has none."""
    length = pixel_bytes(texels.format, texels.type) or 1
    has_filler = texels.format in (GL.RGBA, GL.RGBA_INTEGER) and "A" not in format_.channels
    first = texels.data[:length]
    return not any(first[: 3 * length // 4 if has_filler else length]) and texels.data == first * (
        len(texels.data) // length
    )


def _is_readable(scribe: Scribe, texture: Texture) -> bool:
    is_live = texture.deleted_at is NEVER and (not texture.name or scribe.gl.glIsTexture(texture.name))
    return bool(texture.known and texture.shape.filtered and is_live)


def _read(scribe: Scribe, texture: Texture, face: int, level: int) -> driver.Texels | None:
    image = texture.images[face, level]
    with bound(scribe.gl, texture.target, texture.name):
        return driver.read_texels(scribe.gl, texture.target, face, level, ImageFacts(image.size, image.internal_format))
