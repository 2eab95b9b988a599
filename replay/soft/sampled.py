"""What a lookup reads: levels of texels, and the state that says how."""

from typing import Any, Final, NamedTuple, Self

from gltrace.model.context import Context
from gltrace.model.sampling import Sampling
from gltrace.spec.enums import GL, enums
from gltrace.spec.formats import Format
from gltrace.spec.parameters import CLAMPING_WRAPS, PARAMETERS, SWIZZLES
from gltrace.spec.targets import TARGETS, Target
from replay.soft.texels import Array


class Filter(NamedTuple):
    linear: bool
    """Within a level."""
    mipmap: int | None = None
    """GL_NEAREST or GL_LINEAR: between levels."""


FILTERS: Final = {
    GL.NEAREST: Filter(False),
    GL.LINEAR: Filter(True),
    GL.NEAREST_MIPMAP_NEAREST: Filter(False, GL.NEAREST),
    GL.LINEAR_MIPMAP_NEAREST: Filter(True, GL.NEAREST),
    GL.NEAREST_MIPMAP_LINEAR: Filter(False, GL.LINEAR),
    GL.LINEAR_MIPMAP_LINEAR: Filter(True, GL.LINEAR),
}


class SamplerState(NamedTuple):
    """The defaults are OpenGL's."""

    min_filter: int = GL.NEAREST_MIPMAP_LINEAR
    mag_filter: int = GL.LINEAR
    wrap_s: int = GL.REPEAT
    wrap_t: int = GL.REPEAT
    wrap_r: int = GL.REPEAT
    min_lod: float = -1000.0
    max_lod: float = 1000.0
    lod_bias: float = 0.0
    border: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)
    compare_mode: int = GL.NONE
    compare_function: int = GL.LEQUAL
    srgb_decode: int = GL.DECODE_EXT
    swizzle: tuple[int, ...] = enums("RED GREEN BLUE ALPHA")
    depth_mode: int = GL.RED
    reads_stencil: bool = False
    seamless: bool = False
    largest_bias: float = 16.0
    """GL_MAX_TEXTURE_LOD_BIAS, which clamps the sum of the texture's bias and the shader's."""

    @classmethod
    def of(cls, sampling: Sampling, context: Context) -> Self:
        texture = sampling.texture
        seamless = context.facts.profile == "es" or GL.TEXTURE_CUBE_MAP_SEAMLESS in context.enabled
        format_ = (image := texture.base_image) and image.format
        is_old_es_depth = context.capabilities.es and format_ and not format_.sized
        return cls(
            **{field: sampling.value(pname) for field, pname in SAMPLER_PARAMETERS.items()},
            swizzle=tuple(texture[pname] for pname in SWIZZLES),
            depth_mode=texture[GL.DEPTH_TEXTURE_MODE] if context.capabilities.legacy or is_old_es_depth else GL.RED,
            reads_stencil=sampling.reads_stencil,
            seamless=seamless and texture.shape.cube,
        )

    @property
    def wraps(self) -> tuple[int, int, int]:
        return self.wrap_s, self.wrap_t, self.wrap_r

    @property
    def mixes_filters(self) -> bool:
        return FILTERS[self.min_filter].linear != FILTERS[self.mag_filter].linear

    def breaks_rectangle(self, target: int) -> bool:
        """Whether it makes a texture of this target incomplete (OpenGL 4.6 §8.2)."""
        is_allowed = {self.wrap_s, self.wrap_t} <= set(CLAMPING_WRAPS) and not FILTERS[self.min_filter].mipmap
        return target == GL.TEXTURE_RECTANGLE and not is_allowed

    def parameters(self) -> dict[int, Any]:
        """What to set on a new sampler object to give it this state."""
        values = {pname: getattr(self, field) for field, pname in SAMPLER_PARAMETERS.items()}
        return {pname: value for pname, value in values.items() if value != PARAMETERS[pname].default}


SAMPLER_PARAMETERS: Final = {
    "min_filter": GL.TEXTURE_MIN_FILTER,
    "mag_filter": GL.TEXTURE_MAG_FILTER,
    "wrap_s": GL.TEXTURE_WRAP_S,
    "wrap_t": GL.TEXTURE_WRAP_T,
    "wrap_r": GL.TEXTURE_WRAP_R,
    "min_lod": GL.TEXTURE_MIN_LOD,
    "max_lod": GL.TEXTURE_MAX_LOD,
    "lod_bias": GL.TEXTURE_LOD_BIAS,
    "border": GL.TEXTURE_BORDER_COLOR,
    "compare_mode": GL.TEXTURE_COMPARE_MODE,
    "compare_function": GL.TEXTURE_COMPARE_FUNC,
    "srgb_decode": GL.TEXTURE_SRGB_DECODE_EXT,
}


class Level(NamedTuple):
    values: Array
    """Slices, rows, columns and the format's channels. A cube's faces are slices, in OpenGL's order."""
    known: Array | None = None
    """None if every texel is."""


class SampledTexture(NamedTuple):
    """A texture under one sampler state. An incomplete one has no levels."""

    target: int
    format: Format
    levels: tuple[Level, ...]
    """From the base level to the last that the state uses."""
    state: SamplerState = SamplerState()
    samples: int = 1
    """A multisample level has so many slices for each layer."""
    unused_levels: tuple[Level, ...] = ()
    """Of an integer texture, those that a mipmap filter would add. Mesa reads them unasked."""

    @property
    def shape(self) -> Target:
        return TARGETS[self.target]

    @property
    def compares(self) -> bool:
        return self.format.depth and not self.state.reads_stencil and self.state.compare_mode != GL.NONE

    @property
    def is_seamless(self) -> bool:
        return self.state.seamless and self.shape.cube

    @property
    def decodes_srgb(self) -> bool:
        return self.format.srgb and self.state.srgb_decode == GL.DECODE_EXT

    @property
    def kind(self) -> str:
        """What lookups return: `float`, `int` or `uint`."""
        return "uint" if self.state.reads_stencil else self.format.kind if self.format.integer else "float"

    @property
    def read_channels(self) -> str:
        return self.format.channels if self.format.colour else "S" if self.state.reads_stencil else "D"

    def size(self, level: int) -> tuple[int, ...]:
        """Along s, t and r, as far as the target has them."""
        return tuple(self.levels[level].values.shape[2::-1][: self.shape.spatial_axes])

    def texels_per_unit(self, level: int) -> tuple[int, ...]:
        return (1, 1) if self.target == GL.TEXTURE_RECTANGLE else self.size(level)

    @property
    def layers(self) -> int:
        """Array layers. Those of a cube array are whole cubes."""
        return len(self.levels[0].values) // (6 if self.shape.cube else self.samples) if self.shape.layered else 1


class Lookups(NamedTuple):
    coordinates: Array
    """A row for each lookup: the spatial coordinates, or a cube's direction, then an array's layer."""
    lod: Array
    """Before the state's bias and clamps. One value may stand for all."""
    reference: Array | None = None
    """For depth comparison."""

    def part(self, rows: slice | Array) -> "Lookups":
        lod = self.lod[rows] if self.lod.ndim else self.lod
        return Lookups(self.coordinates[rows], lod, None if self.reference is None else self.reference[rows])

    def chunks(self, most: int) -> list[tuple[slice, "Lookups"]]:
        spans = (slice(start, start + most) for start in range(0, len(self.coordinates), most))
        return [(span, self.part(span)) for span in spans]
