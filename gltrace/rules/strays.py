"""Finds the call that was probably meant for a texture, and reached another one because that was bound or attached."""

from gltrace.model.context import Context
from gltrace.model.history import NEVER, At
from gltrace.model.sampling import Sampling
from gltrace.model.textures import Texture
from gltrace.rules.base import Clue
from gltrace.spec.enums import enum_name

_NEARBY_CALLS = 16


def stray_setting(sampling: Sampling, pname: int, context: Context) -> list[Clue]:
    if sampling.sampler or sampling.set_at(pname) is not NEVER:
        return []
    texture = sampling.texture
    near = _set_up(texture, lead=_NEARBY_CALLS)
    strays = [
        (other.set_at[pname], f"{enum_name(pname)} was set here on {_bound_then(other)}, not on {texture}")
        for other in (*context.units.defaults.values(), *context.textures.values())
        if other is not texture
        and pname in other.set_at
        and other.set_at[pname][0] in near
        and _idle(other, texture, other.set_at[pname])
    ]
    return sorted(strays, key=lambda clue: abs(clue[0][0] - texture.target_at[0]))[:1]


def stray_image(texture: Texture, context: Context) -> list[Clue]:
    set_up = _set_up(texture)
    strays = [
        (image.defined_at, f"this image went to {_bound_then(other)}, not to {texture}")
        for other in (*context.units.defaults.values(), *context.textures.values())
        if (other.overwritten or not other.name)
        and (image := other.images.get((0, 0)))
        and image.defined_at[0] in set_up
    ]
    return strays[:1]


def stray_draw(texture: Texture, context: Context) -> list[Clue]:
    """Into a deleted texture that this one replaced, and that a framebuffer still holds."""
    if texture.attached:
        return []
    for framebuffer in context.framebuffers.values():
        for attachment in framebuffer.attachments.values():
            old, drawn_at = attachment.texture, attachment.image.contents.written_at if attachment.image else NEVER
            if drawn_at[0] > old.deleted_at[0] >= 0 and _replaces(texture, old):
                return [
                    (old.deleted_at, f"the texture of framebuffer {framebuffer.name} was deleted here"),
                    (drawn_at, "this call still drew to the deleted texture"),
                    (attachment.at, "the deleted texture was attached here"),
                ]
    return []


def _replaces(texture: Texture, old: Texture) -> bool:
    is_next = 0 < texture.created_at[0] - old.deleted_at[0] <= 2
    return is_next or old.name == texture.name or old.created_at[1] == texture.created_at[1]


def _idle(other: Texture, texture: Texture, at: At) -> bool:
    """Whether `other` had no reason to be edited by a call that came about when `texture` was set up."""
    if not other.name and not other.images:
        return True
    finished = max((image.defined_at[0] for image in other.images.values()), default=at[0])
    return finished < texture.created_at[0] and at[0] in _set_up(texture)


def _set_up(texture: Texture, lead: int = 0) -> range:
    """The calls among which it was made and filled."""
    last_edit = max([texture.target_at[0], *(image.defined_at[0] for image in texture.images.values())])
    return range(texture.created_at[0] - lead + 1, last_edit + _NEARBY_CALLS)


def _bound_then(other: Texture) -> str:
    return f"{other}" if other.name else f"the default {enum_name(other.target)} texture (name 0)"
