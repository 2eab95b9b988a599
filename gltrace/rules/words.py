"""Phrases that many rules use."""

from collections.abc import Iterable

from gltrace.model.context import Context
from gltrace.model.history import NEVER
from gltrace.model.sampling import Sampling, Use
from gltrace.model.textures import Texture
from gltrace.rules.base import Clue
from gltrace.spec.capabilities import enum_providers, first_version
from gltrace.spec.enums import GL, enum_name
from gltrace.spec.parameters import value_text
from gltrace.spec.targets import FACE_NAMES


def either(values: Iterable[int]) -> str:
    *others, last = map(enum_name, values)
    return f"{', '.join(others)} or {last}" if others else last


def lacking(value: int, context: Context) -> str:
    needed = first_version(enum_providers(value), context.capabilities.profile)
    return f"{enum_name(value)} needs {needed}, and this is {context.capabilities}"


def image_name(texture: Texture, face: int, level: int) -> str:
    return f"face {FACE_NAMES[face]} of level {level}" if texture.shape.faces > 1 else f"level {level}"


def definition(texture: Texture, face: int, level: int) -> list[Clue]:
    image = texture.images.get((face, level))
    if not image:
        return []
    what = f"{texture.shape.size_text(image.size)}, {enum_name(image.internal_format)}"
    return [(image.defined_at, f"{image_name(texture, face, level)} was defined here as {what}")]


def base_definition(texture: Texture) -> list[Clue]:
    return definition(texture, 0, texture.level_range()[0])


def setting(sampling: Sampling, pname: int) -> Clue:
    value = value_text(pname, sampling.value(pname))
    return sampling.set_at(pname), f"{enum_name(pname)} of {sampling.owner(pname)} was set to {value} here"


def filter_state(sampling: Sampling, pname: int = GL.TEXTURE_MIN_FILTER) -> str:
    owner = f" of {sampling.sampler}" if sampling.sampler else ""
    default = "still the default, " if sampling.set_at(pname) is NEVER else ""
    return f"{enum_name(pname)}{owner} is {default}{enum_name(sampling.value(pname))}"


def state_clues(use: Use, pname: int) -> list[Clue]:
    """Where a piece of sampler state came from. A sampler object's bind leads: it overrides the texture's own."""
    sampler = use.sampling.sampler
    bind = [(use.unit.sampler_at, f"{sampler} was bound to unit {use.unit.index} here")] if sampler else []
    return [*bind, setting(use.sampling, pname)]


def binding(use: Use) -> Clue:
    return use.bound_at, f"{use.texture} was bound to unit {use.unit.index} here"


def reader(use: Use) -> str:
    return f'{use.slot.type.name} "{use.slot.name}"' if use.slot.name else "fixed-function texturing"


def route(use: Use) -> str:
    sampler = f", with {use.sampling.sampler}" if use.sampling.sampler else ""
    return f"{reader(use)} on unit {use.unit.index}{sampler}"
