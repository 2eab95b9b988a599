"""What a draw samples, and a key that is equal for draws that sample alike."""

from typing import Any, NamedTuple

from gltrace.model.context import Context, Unit
from gltrace.model.history import NEVER, At
from gltrace.model.programs import Slot
from gltrace.model.textures import Parameterised, Sampler, Texture
from gltrace.spec.enums import GL
from gltrace.spec.parameters import MIPMAP_FILTERS, PARAMETERS

_TEXTURE_2D = GL.TEXTURE_2D


class Sampling(NamedTuple):
    """A texture under the sampler state in effect for it."""

    texture: Texture
    sampler: Sampler | None = None

    def owner(self, pname: int) -> Parameterised:
        return self.sampler if self.sampler and PARAMETERS[pname].sampler_state else self.texture

    def value(self, pname: int) -> Any:
        return self.owner(pname)[pname]

    def set_at(self, pname: int) -> At:
        return self.owner(pname).set_at.get(pname, NEVER)

    @property
    def uses_mipmaps(self) -> bool:
        return self.texture.shape.filtered and self.value(GL.TEXTURE_MIN_FILTER) in MIPMAP_FILTERS

    @property
    def levels(self) -> range:
        """Those that its lookups can read."""
        base, last = self.texture.level_range()
        return range(base, (last if self.uses_mipmaps else base) + 1)

    @property
    def reads_stencil(self) -> bool:
        format_ = (image := self.texture.base_image) and image.format
        if not format_ or not format_.stencil:
            return False
        return not format_.depth or bool(self.texture[GL.DEPTH_STENCIL_TEXTURE_MODE] == GL.STENCIL_INDEX)

    @property
    def result_kind(self) -> str:
        """What lookups return: `float`, `int` or `uint`."""
        format_ = (image := self.texture.base_image) and image.format
        return "uint" if self.reads_stencil else format_.kind if format_ and format_.integer else "float"


class Use(NamedTuple):
    slot: Slot
    unit: Unit
    sampling: Sampling
    bound_at: At

    @property
    def texture(self) -> Texture:
        return self.sampling.texture


def uses(context: Context) -> list[Use]:
    found = []
    for slot in context.executable.samplers:
        unit = context.units[slot.unit]
        texture, bound_at = unit.bindings[slot.target]
        found.append(Use(slot, unit, Sampling(texture, unit.sampler), bound_at))
    return found


def draw_key(context: Context) -> tuple[object, ...]:
    """Covers all that a verdict on a draw may depend on, image units apart. It is built for every draw."""
    executable, framebuffer, units = context.executable, context.draw_framebuffer, context.units
    key: tuple[object, ...] = (executable.stamp, framebuffer.stamp)
    for slot in executable.samplers:
        unit = units[slot.unit]
        texture, bound_at = unit.bindings[slot.target]
        # An empty unit is judged by how it came to be empty.
        key += (unit, texture.sampling_stamp, unit.sampler and unit.sampler.stamp, texture.name or bound_at[1])
    if framebuffer.attachments:
        key += (context.masked, *[attachment.texture.stamp for attachment in framebuffer.attachments.values()])
    if executable.fixed_function and not executable.samplers:
        key += (context.unit.bindings[_TEXTURE_2D][0].stamp,)
    return key
