"""The calls that programs repeat in every frame, in the cases where no rule can object."""

from collections.abc import Callable

from gltrace.model.context import Context
from gltrace.model.history import NEVER, At
from gltrace.spec.enums import GL
from gltrace.spec.targets import TARGETS

Shortcut = Callable[..., bool | None]
"""Takes the context, the call's place and its arguments. True if it left the call for the full check."""

_FIRST_UNIT = GL.TEXTURE0


def _bind_texture(context: Context, at: At, target: int, name: int) -> bool:
    texture = context.textures.get(name) if name else context.units.defaults.get(target)
    if texture is None or (name and texture.rebound_as != target) or not target:
        return True
    context.unit.bindings[target] = (texture, at)
    return False


def _bind_texture_unit(context: Context, at: At, index: int, name: int) -> bool:
    texture = context.textures.get(name)
    if texture is None or not texture.rebound_as or index not in context.units:
        return True
    context.units[index].bindings[texture.target] = (texture, at)
    return False


def _active_texture(context: Context, at: At, enum: int) -> bool:
    unit = context.units.get(enum - _FIRST_UNIT)
    if unit is None or unit.selected_at is NEVER:
        return True
    context.unit = unit
    unit.selected_at = at
    return False


def _bind_sampler(context: Context, at: At, index: int, name: int) -> bool:
    unit, sampler = context.units.get(index), context.share.samplers.get(name)
    if unit is None or (name and sampler is None):
        return True
    unit.sampler, unit.sampler_at = sampler, at
    return False


def _set_parameter_again(context: Context, at: At, target: int, pname: int, value: float) -> bool:
    if target not in TARGETS:
        return True
    texture = context.unit.bindings[target][0]
    if pname not in texture.set_at or texture.values[pname] != value:
        return True
    texture.set_at[pname] = at
    return False


SHORTCUTS: dict[str, Shortcut] = {
    "glBindTexture": _bind_texture,
    "glBindTextureUnit": _bind_texture_unit,
    "glActiveTexture": _active_texture,
    "glBindSampler": _bind_sampler,
    "glTexParameteri": _set_parameter_again,
    "glTexParameterf": _set_parameter_again,
}
