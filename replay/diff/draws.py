"""What each draw samples, described without object names."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import xxhash

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.model.history import NEVER, At
from gltrace.model.programs import Slot
from gltrace.model.sampling import Sampling, Use, draw_key, uses
from gltrace.model.textures import ALL_LAYERS, Texture
from gltrace.rules.words import image_name
from gltrace.spec.enums import GL, enum_name
from gltrace.spec.parameters import PARAMETERS, value_text
from gltrace.trace.reader import Trace
from gltrace.trace.records import Call
from replay.soft.texels import FIRST_SHOWN, REASONS, Origin, Texels
from replay.soft.textures import SoftTextures, is_followed

_REMEMBERED_DESCRIPTIONS = 4096
BINDING = "the binding"
UNSAVED, SAVED = "unsaved", "saved"
_DRAWN = {Origin.DRAWN: UNSAVED, Origin.REDUCED: UNSAVED, Origin.SNAPSHOT: SAVED, Origin.GENERATED: SAVED}


class Field(NamedTuple):
    value: str
    at: At
    """The call that last set it."""
    image: tuple[int, int] | None = None
    """The face and level, for texels."""
    drawn: str = ""
    """For texels that may stem from draws: UNSAVED or SAVED, as the trace has no snapshot of them or may have one."""


Fields = dict[str, Field]


class Sampled(NamedTuple):
    texture: Texture
    groups: tuple[Fields, ...]
    """Likeliest causes first."""

    @property
    def values(self) -> tuple[tuple[str, str], ...]:
        return tuple((name, field.value) for group in self.groups for name, field in group.items())


def latest(*events: At) -> At:
    return max(events, key=lambda at: at[0])


def likeness(context: Context) -> Hashable:
    """Equal only for draws of one trace that have the same description, its calls apart."""
    textures = [context.units[slot.unit].bindings[slot.target][0] for slot in context.executable.samplers]
    if context.executable.images or any(texture.target == GL.TEXTURE_BUFFER for texture in textures):
        return object()
    return draw_key(context), GL.TEXTURE_CUBE_MAP_SEAMLESS in context.enabled, *[each.stamp for each in textures]


class Draws:
    """Steps through a trace. While a draw is the current item, `textures` is as that draw found it."""

    def __init__(self, trace: Trace) -> None:
        self.textures = SoftTextures()
        self._trace = trace
        self._images: dict[tuple[int, int], Fields] = {}
        self._parameters: dict[tuple[object, ...], Fields] = {}
        self._digests: WeakKeyDictionary[Texture, dict[tuple[int, int], tuple[int, str, str]]] = WeakKeyDictionary()

    def __iter__(self) -> Iterator[tuple[Call, Context]]:
        for event in self._trace.events(wanted=is_followed):
            if self.textures.takes_quickly(event):
                if type(event) is Call and event.function.role == "draw" and self.textures.model.context:
                    yield event, self.textures.model.context
                continue
            for call, operation, context in self.textures.operations(event):
                if isinstance(operation, op.Draw):
                    yield call, context

    def describe(self, context: Context) -> dict[str, Sampled]:
        found = {}
        for use in uses(context):
            groups = (_binding(use, context), self.images(use.texture), self._state(use))
            found[_slot_name(use.slot)] = Sampled(use.texture, groups)
        for slot in context.executable.images:
            if binding := context.image_units.get(slot.unit):
                texture, level, layer, at = binding.attachment
                values = {
                    BINDING: "a texture",
                    "the image's type": slot.type.name,
                    "the bound level": str(level),
                    "the bound layer": "all" if layer == ALL_LAYERS else str(layer),
                    "the bound format": enum_name(binding.format),
                    "the access mode": enum_name(binding.access),
                }
                fields = {name: Field(value, at) for name, value in values.items()}
                fields |= _barriers(texture, context, GL.SHADER_IMAGE_ACCESS_BARRIER_BIT) if slot.loads else {}
                found[_slot_name(slot)] = Sampled(texture, (fields, self.images(texture)))
        return found

    def images(self, texture: Texture) -> Fields:
        is_buffer = texture.target == GL.TEXTURE_BUFFER and texture.images
        key = (texture.stamp, self.textures.store(texture, texture.images[0, 0]).version if is_buffer else 0)
        if key not in self._images:
            if len(self._images) > _REMEMBERED_DESCRIPTIONS:
                self._images.clear()
            shapes, contents = {}, {}
            for (face, level), image in sorted(texture.images.items(), key=lambda item: item[0][::-1]):
                name = image_name(texture, face, level)
                shapes[f"the size of {name}"] = Field(texture.shape.size_text(image.size), image.defined_at)
                shapes[f"the format of {name}"] = Field(enum_name(image.internal_format), image.defined_at)
                if min(image.size) > 0:
                    contents[f"the content of {name}"] = self._content(texture, face, level)
            self._images[key] = shapes | contents
        return self._images[key]

    def _content(self, texture: Texture, face: int, level: int) -> Field:
        image, known = texture.images[face, level], self._digests.setdefault(texture, {})
        store = self.textures.store(texture, image)
        if known.get((face, level), (0,))[0] != store.version:
            texels = self.textures.read(texture, face, level)
            drawn = max(_DRAWN.get(origin, "") for origin in texels.origin_range())
            known[face, level] = store.version, _digest(texels), drawn
        _, digest, drawn = known[face, level]
        return Field(digest, self.textures.written_at(texture, face, level), (face, level), drawn)

    def _state(self, use: Use) -> Fields:
        texture, sampler = use.sampling
        key = (texture.stamp, sampler and sampler.stamp, sampler and use.unit.sampler_at)
        if key not in self._parameters:
            if len(self._parameters) > _REMEMBERED_DESCRIPTIONS:
                self._parameters.clear()
            self._parameters[key] = _parameters(use.sampling, use.unit.sampler_at)
        return self._parameters[key]


def _slot_name(slot: Slot) -> str:
    return f'uniform "{slot.name}"' if slot.name else f"unit {slot.unit}"


def _binding(use: Use, context: Context) -> Fields:
    texture, attachments = use.texture, context.draw_framebuffer.attachments.values()
    attached = [each.at for each in attachments if each.texture in texture.family]
    is_seamless = texture.shape.cube and GL.TEXTURE_CUBE_MAP_SEAMLESS in context.enabled
    seamless_at = context.enabled_at.get(GL.TEXTURE_CUBE_MAP_SEAMLESS, NEVER)
    bound_at = latest(use.bound_at, use.slot.set_at, use.unit.switched_at.get(texture.target, NEVER))
    return {
        "the sampler's type": Field(use.slot.type.name or enum_name(texture.target), use.slot.linked_at),
        BINDING: Field("a texture" if texture.name else "texture 0", bound_at),
        "whether the draw also renders to it": Field(
            "yes" if attached else "no", latest(context.draw_framebuffer_at, *attached)
        ),
        "GL_TEXTURE_CUBE_MAP_SEAMLESS": Field("on" if is_seamless else "off", seamless_at),
        **_barriers(texture, context, GL.TEXTURE_FETCH_BARRIER_BIT),
    }


def _barriers(texture: Texture, context: Context, bit: int) -> Fields:
    stores = [context.stores.get(image.contents) for image in texture.images.values()] if context.stores else []
    unseen = [latest(store.at, store.barrier_at) for store in stores if store and not store.barriers & bit]
    at = latest(*unseen) if unseen else context.barrier_at
    return {"whether an image store awaits its barrier": Field("yes" if unseen else "no", at)}


def _digest(texels: Texels) -> str:
    least, best = texels.origin_range()
    if best < FIRST_SHOWN:
        return f"unknown ({REASONS[best]})"
    is_whole = least >= FIRST_SHOWN
    digest = xxhash.xxh3_64(np.ascontiguousarray(texels.values if is_whole else texels.values[texels.shown]).data)
    if not is_whole:
        digest.update(np.packbits(texels.shown).data)
    return f"{'partly known ' * (not is_whole)}texels with checksum {digest.hexdigest()}"


def _parameters(sampling: Sampling, sampler_at: At) -> Fields:
    def set_at(pname: int) -> At:
        """A sampler object's state takes effect when that is bound."""
        return latest(sampling.set_at(pname), sampler_at if sampling.owner(pname) is sampling.sampler else NEVER)

    pnames = (pname for pname in PARAMETERS if pname != GL.GENERATE_MIPMAP)
    return {enum_name(pname): Field(value_text(pname, sampling.value(pname)), set_at(pname)) for pname in pnames}
