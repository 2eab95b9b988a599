"""Restores a texture: its images, its texels and its parameters."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

from gltrace.driver import textures as driver
from gltrace.driver.pixel_state import arithmetic_to_default, changes_to_default
from gltrace.driver.targets import bound, find_target
from gltrace.driver.textures import ImageFacts, Texels
from gltrace.model.textures import Texture
from gltrace.shim.restore.objects import generate, parameter_steps, restore_buffer
from gltrace.shim.restore.scribe import Scribe, Step, is_new
from gltrace.spec.enums import GL
from gltrace.spec.formats import FORMATS
from gltrace.spec.targets import TARGETS, image_target

Images = dict[tuple[int, int], ImageFacts]


def restore_texture(scribe: Scribe, target: int, name: int, *, texels: bool = True, replaced: bool = False) -> None:
    """Writes whatever the model lacks. `replaced` says that a library has just given it new images."""
    gl, context = scribe.gl, scribe.context
    with bound(gl, target, name):
        model = context.textures.get(name) if name else context.units.defaults[target]
        if not gl.has("level queries"):
            if model is None:
                generate(scribe, "texture", name)
                scribe.output.gap(f"texture {name}, which OpenGL ES before 3.1 cannot describe")
                context.textures[name].refused_at = (0, None)
            return
        images = driver.read_images(gl, target)
        levels = driver.immutable_levels(gl, target, images)
        reshaped = replaced or not model or not _same_images(model, images, levels)
        if name and (not model or model.target not in (0, target) or (reshaped and model.immutable_levels)):
            generate(scribe, "texture", name)
        elif reshaped and not replaced:
            scribe.enter("texture", name)
        pieces = scribe.pieces("texture", name)
        steps: list[Step] = []
        if target == GL.TEXTURE_BUFFER:
            steps += _buffer_steps(scribe, images)
        elif reshaped:
            steps += _image_steps(scribe, target, name, images, levels, {} if pieces is None else pieces, define=True)
        elif (
            texels and pieces is not None and scribe.is_due(pieces, 4 * sum(math.prod(i.size) for i in images.values()))
        ):
            steps += _image_steps(scribe, target, name, images, levels, pieces, define=False)
        values = driver.read_parameters(gl, target, of_sampler=False)
    model = context.texture_named(name, target, (0, None))
    if levels and not reshaped:  # Some drivers report these as they clamp them.
        values = {
            pname: value
            for pname, value in values.items()
            if pname not in (GL.TEXTURE_BASE_LEVEL, GL.TEXTURE_MAX_LEVEL)
        }
    if not context.capabilities.legacy or not model.target:
        values.pop(GL.DEPTH_TEXTURE_MODE, None)
    if steps or not model.target or parameter_steps("glTexParameter", target, values, model):
        with on_spare_unit(scribe, target, name):
            scribe.write(*steps, *parameter_steps("glTexParameter", target, values, model))


def accept_texels(scribe: Scribe, texture: Texture) -> None:
    """Takes the texels that it has now as ones that the trace accounts for."""
    gl, pieces = scribe.gl, scribe.pieces("texture", texture.name)
    if (
        pieces is None
        or not gl.has("downloads")
        or not gl.glIsTexture(texture.name)
        or find_target(gl, texture.name, texture.target) != texture.target
    ):
        return
    with bound(gl, texture.target, texture.name):
        for key, image in driver.read_images(gl, texture.target).items():
            if texels := driver.read_texels(gl, texture.target, *key, image):
                is_new(pieces.setdefault("texels", {}), key, texels.data)


def _same_images(model: Texture, images: Images, levels: int) -> bool:
    """Drivers may name a format otherwise than the program did, so only its kind is compared."""
    if not model.known or model.target == GL.TEXTURE_BUFFER:
        return True

    def outline(format_: int) -> tuple[bool, ...]:
        row = FORMATS.get(format_)
        return (row.integer, row.depth, row.stencil) if row else (False, False, False)

    modelled = {
        key: (image.size, outline(image.internal_format)) for key, image in model.images.items() if min(image.size)
    }
    actual = {key: (image.size, outline(image.internal_format)) for key, image in images.items() if min(image.size)}
    return modelled == actual and bool(levels) == bool(model.immutable_levels)


def _buffer_steps(scribe: Scribe, images: Images) -> list[Step]:
    gl = scribe.gl
    buffer = gl.value("glGetTexLevelParameteriv", GL.TEXTURE_BUFFER, 0, GL.TEXTURE_BUFFER_DATA_STORE_BINDING)
    model = scribe.context.textures.get(gl.integer(GL.TEXTURE_BINDING_BUFFER))
    restore_buffer(scribe, buffer)
    if not images or (model and model.buffer == buffer):
        return []
    return [("glTexBuffer", GL.TEXTURE_BUFFER, images[0, 0].internal_format, buffer)]


def _image_steps(
    scribe: Scribe, target: int, name: int, images: Images, levels: int, pieces: dict[Any, Any], *, define: bool
) -> Iterator[Step]:
    shape = TARGETS[target]
    axes = shape.call_axes
    if define and images and (levels or shape.multisample):
        base, format_, samples = images[0, 0]
        if shape.multisample:
            yield (
                f"glTex{'Storage' if levels else 'Image'}{axes}DMultisample",
                target,
                samples,
                format_,
                *base[:axes],
                1,
            )
        else:
            yield f"glTexStorage{axes}D", target, levels, format_, *base[:axes]
    for (face, level), image in images.items():
        texels = driver.read_texels(scribe.gl, target, face, level, image)
        where, size = (image_target(target, face), level), image.size[:axes]
        if texels is None:
            scribe.output.gap(f"the texels of texture {name}, which this driver cannot read back")
            if define and not levels and not shape.multisample and image.internal_format in FORMATS:
                transfer = driver.lossless_transfer(FORMATS[image.internal_format])
                yield f"glTexImage{axes}D", *where, image.internal_format, *size, 0, *transfer, None
        elif is_new(pieces.setdefault("texels", {}), (face, level), texels.data) or define:
            yield upload_step(texels, axes, where, size, image.internal_format, whole=define and not levels)


def upload_step(texels: Texels, axes: int, where: Step, size: Step, format_: int, *, whole: bool) -> Step:
    data: Step
    prefix, data = ("glTex", texels[1:]) if texels.format else ("glCompressedTex", (len(texels.data),))
    if whole:
        return f"{prefix}Image{axes}D", *where, format_, *size, 0, *data, texels.data
    data = data if texels.format else (format_, *data)
    return f"{prefix}SubImage{axes}D", *where, *(0,) * axes, *size, *data, texels.data


@contextlib.contextmanager
def on_spare_unit(scribe: Scribe, target: int, name: int) -> Iterator[None]:
    """The program's own binds keep their place in the model, and so can still be named as a cause."""
    context = scribe.context
    limits = context.facts.limits
    spare = min(limits.get(GL.MAX_COMBINED_TEXTURE_IMAGE_UNITS) or limits.get(GL.MAX_TEXTURE_UNITS, 1), 32) - 1
    active, before = context.unit.index, context.units[spare].bindings[target][0].name
    unpacking = changes_to_default(context.unpack, context.bound_buffer(GL.PIXEL_UNPACK_BUFFER)[0], pack=False)
    unpacking += arithmetic_to_default(scribe.gl)
    scribe.write(("glActiveTexture", GL.TEXTURE0 + spare), ("glBindTexture", target, name))
    scribe.write(*((function, first, default) for function, first, _, default in unpacking))
    yield
    scribe.write(*((function, first, value) for function, first, value, _ in unpacking))
    scribe.write(("glBindTexture", target, before), ("glActiveTexture", GL.TEXTURE0 + active))
