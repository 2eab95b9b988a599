"""The sampler's public face. docs/python-api.md describes it."""

from collections.abc import Callable, Sequence, Sized
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gltrace.errors import GltraceError
from gltrace.model.completeness import find_incompleteness
from gltrace.model.history import NEVER
from gltrace.model.sampling import Sampling
from gltrace.model.textures import Texture as ModelTexture
from gltrace.spec.enums import GL, enum_name
from gltrace.spec.formats import Format
from gltrace.spec.parameters import PARAMETERS, SWIZZLES
from replay.soft import arrays, codec
from replay.soft.sampled import SAMPLER_PARAMETERS, Level, Lookups, SampledTexture, SamplerState
from replay.soft.sampler import CHUNK, Sampler, lod_from_gradients
from replay.soft.texels import Array

_PNAMES = {**SAMPLER_PARAMETERS, "depth_mode": GL.DEPTH_TEXTURE_MODE}


class Texture:
    """Levels of texels under one sampler state. It never changes: `with_state` makes another."""

    def __init__(
        self, model: ModelTexture, levels: dict[int, Level], state: SamplerState, level_range: tuple[int, int]
    ) -> None:
        """Use `from_array` or `replay.texture_at`. `model` is a copy that has the images and nothing else."""
        self._model, self._levels, self._level_range = model, levels, level_range
        self.state = state
        self.target = model.target
        outline = ModelTexture(model.name, NEVER)
        outline.target, outline.images, outline.immutable_levels = model.target, model.images, model.immutable_levels
        outline.values = {
            **state.parameters(),
            **dict(zip((GL.TEXTURE_BASE_LEVEL, GL.TEXTURE_MAX_LEVEL), level_range)),
            GL.DEPTH_STENCIL_TEXTURE_MODE: GL.STENCIL_INDEX if state.reads_stencil else GL.DEPTH_COMPONENT,
        }
        sampling = Sampling(outline)
        image = outline.base_image or next(iter(model.images.values()), None)
        self.internal_format = image.internal_format if image else GL.RGBA8
        self.complete = not find_incompleteness(sampling) and not state.breaks_rectangle(model.target)
        format_ = arrays.known_format(self.internal_format)
        used = tuple(levels[level] for level in sampling.levels) if self.complete else ()
        resolved = state._replace(reads_stencil=sampling.reads_stencil)
        if not model.shape.filtered:
            resolved = resolved._replace(compare_mode=GL.NONE)
        samples = max(image.samples, 1) if image else 1
        self._sampler = Sampler(SampledTexture(model.target, format_, used, resolved, samples))

    @classmethod
    def from_array(
        cls,
        pixels: ArrayLike,
        target: int | str = GL.TEXTURE_2D,
        *,
        internal_format: int | str | None = None,
        mipmaps: bool | Sequence[ArrayLike] = False,
        **state: Any,
    ) -> Self:
        model, levels = arrays.build(pixels, target, internal_format, mipmaps)
        format_ = arrays.known_format(model.images[0, 0].internal_format)
        linear = not format_.integer and format_.channels != "S"
        min_filter = (GL.NEAREST, GL.LINEAR, GL.NEAREST_MIPMAP_NEAREST, GL.LINEAR_MIPMAP_LINEAR)
        start = SamplerState(min_filter[linear + 2 * (len(levels) > 1)], min_filter[linear])
        if model.target == GL.TEXTURE_RECTANGLE:
            start = start._replace(wrap_s=GL.CLAMP_TO_EDGE, wrap_t=GL.CLAMP_TO_EDGE, wrap_r=GL.CLAMP_TO_EDGE)
        return cls(model, levels, start, (0, len(levels) - 1)).with_state(**state)

    def with_state(self, *, base_level: int | None = None, max_level: int | None = None, **changes: Any) -> Self:
        if "wrap" in changes:
            changes = {**dict.fromkeys(("wrap_s", "wrap_t", "wrap_r"), changes.pop("wrap")), **changes}
        base, last = (old if new is None else new for old, new in zip(self._level_range, (base_level, max_level)))
        if not all(isinstance(level, int | np.integer) and level >= 0 for level in (base, last)):
            raise GltraceError("base_level and max_level are whole numbers from 0 up")
        state = self.state._replace(**{field: _checked(field, value) for field, value in changes.items()})
        return type(self)(self._model, self._levels, state, (base, last))

    def level(self, number: int = 0) -> Array:
        """Its numbers as stored, with NaN for those that are not known."""
        if number not in self._levels:
            raise GltraceError(f"the texture has no level {number} to show; it has {sorted(self._levels)}")
        values, known = self._levels[number]
        numbers = codec.decode(values, self._format_of(number), self._sampler.dtype)
        if known is not None:
            numbers[~known] = np.nan
        return arrays.as_given(numbers, self.target, self._sampler.texture.samples)

    def sample(
        self,
        coordinates: ArrayLike,
        *,
        lod: ArrayLike | None = None,
        dx: ArrayLike | None = None,
        dy: ArrayLike | None = None,
        bias: ArrayLike = 0.0,
        reference: ArrayLike | None = None,
        offset: Sequence[int] = (),
    ) -> Array:
        sampler, shape = self._filtering(reference, offset), self._model.shape
        if lod is not None and (dx is not None or dy is not None):
            raise GltraceError("give lod, or dx and dy, but not both")
        width = shape.spatial_axes + shape.cube
        gradients = [_rows(each, width, "a gradient") for each in (dx, dy) if each is not None]
        own, most = self.state.lod_bias, self.state.largest_bias

        def work(rows: Array, lods: Array, biases: Array, references: Array, *changes: Array) -> Array:
            if changes and self.complete:
                wide = (np.broadcast_to(each, (len(rows), each.shape[-1])) for each in changes)
                lods = lod_from_gradients(sampler.texture, rows, *wide)
            if biases.any():
                lods = lods + (np.clip(biases + own, -most, most) - np.clip(own, -most, most))
            each = None if reference is None else np.broadcast_to(references, len(rows))
            found = sampler.sample(Lookups(rows, lods, each), offset)
            if np.isnan(np.min(lods) + rows.min()):
                return np.where((np.isnan(lods) | np.isnan(rows).any(axis=-1))[..., None], np.nan, found)
            return found

        scalars = [np.asarray(0.0 if each is None else each) for each in (lod, bias, reference)]
        return self._in_chunks(work, self._coordinates(coordinates), scalars, gradients, single=reference is not None)

    def gather(
        self,
        coordinates: ArrayLike,
        *,
        component: int = 0,
        reference: ArrayLike | None = None,
        offset: Sequence[int] = (),
    ) -> Array:
        sampler = self._filtering(reference, offset)
        if self._model.shape.spatial_axes != 2 or component not in range(4):
            raise GltraceError("gather takes a target with two spatial dimensions, and a component from 0 to 3")

        def work(rows: Array, references: Array) -> Array:
            lookups = Lookups(rows, np.zeros(()), np.broadcast_to(references, len(rows)))
            return sampler.gather(lookups, component, offset)

        references = np.asarray(0.0 if reference is None else reference)
        return self._in_chunks(work, self._coordinates(coordinates), [references])

    def fetch(self, indices: ArrayLike, *, level: ArrayLike = 0, sample: ArrayLike = 0) -> Array:
        shape = self._model.shape
        rows = _rows(indices, shape.spatial_axes + (shape.layered or shape.cube), "each texel's place")
        scalars = [np.asarray(level), np.asarray(sample)]
        if any(each.dtype.kind not in "iu" and each.size for each in (rows, *scalars)):
            raise GltraceError("fetch takes whole numbers")

        def work(places: Array, *numbers: Array) -> Array:
            levels, samples = (np.broadcast_to(each, len(places)).astype(np.intp) for each in numbers)
            return self._sampler.fetch(places.astype(np.intp), levels, samples)

        return self._in_chunks(work, rows, scalars, whole=True)

    def _format_of(self, level: int) -> Format:
        return arrays.known_format(self._model.level_images(level)[0].internal_format)

    def _filtering(self, reference: ArrayLike | None, offset: Sequence[int]) -> Sampler:
        texture, shape = self._sampler.texture, self._model.shape
        if not shape.filtered:
            raise GltraceError(f"a {enum_name(self.target)} is never filtered: use fetch")
        if texture.compares and reference is None:
            raise GltraceError("this texture compares depths: pass `reference`, or use with_state(compare_mode='NONE')")
        if not texture.compares and reference is not None:
            raise GltraceError("`reference` needs a depth texture with compare_mode='COMPARE_REF_TO_TEXTURE'")
        is_whole = isinstance(offset, Sized) and all(isinstance(step, int | np.integer) for step in offset)
        if not is_whole or len(offset) not in (0, 0 if shape.cube else shape.spatial_axes):
            raise GltraceError("`offset` has one whole number for each spatial dimension, and a cube takes none")
        return self._sampler

    def _coordinates(self, given: ArrayLike) -> Array:
        shape = self._model.shape
        return _rows(given, shape.spatial_axes + shape.cube + shape.layered, f"a lookup in a {enum_name(self.target)}")

    def _in_chunks(
        self,
        work: Callable[..., Array],
        rows: Array,
        scalars: list[Array],
        vectors: Sequence[Array] = (),
        *,
        whole: bool = False,
        single: bool = False,
    ) -> Array:
        """Nothing but the results is ever as large as the batch."""
        try:
            batch = np.broadcast_shapes(*(v.shape[:-1] for v in (rows, *vectors)), *(s.shape for s in scalars))
        except ValueError:
            raise GltraceError("the arguments do not have one value, or one for each lookup") from None
        results = np.empty((*batch, *[4] * (not single)), self._sampler.dtype)
        flat = results.reshape(-1, 1 if single else 4)
        cutters = [
            arrays.cutter(rows, batch, rows.shape[-1:], whole=whole, always=True),
            *(arrays.cutter(each, batch, (), whole=whole) for each in scalars),
            *(arrays.cutter(each, batch, each.shape[-1:], whole=whole) for each in vectors),
        ]
        with np.errstate(invalid="ignore", over="ignore"):
            for start in range(0, len(flat), CHUNK):
                span = slice(start, min(start + CHUNK, len(flat)))
                flat[span] = work(*(cut(span) for cut in cutters))[:, : flat.shape[1]]
        return results


def _rows(given: ArrayLike, width: int, noun: str) -> Array:
    array = np.asarray(given)
    if width == 1 and array.shape[-1:] != (1,):
        array = array[..., None]
    if array.shape[-1:] != (width,) or array.dtype.kind not in "iuf":
        raise GltraceError(f"{noun} takes {width} numbers in the last axis, and this is {array.dtype} {array.shape}")
    return array


def _checked(field: str, value: Any) -> Any:
    if field not in SamplerState._fields:
        choices = ", ".join((*SamplerState._fields, "wrap", "base_level", "max_level"))
        raise GltraceError(f"there is no sampler state {field}; choose from {choices}")
    default = SamplerState._field_defaults[field]
    if isinstance(default, tuple) and not (isinstance(value, Sized) and len(value) == 4):
        raise GltraceError(f"{field} takes four values")
    if field == "swizzle":
        return tuple(arrays.enum_value(each, PARAMETERS[SWIZZLES[0]].choices, field) for each in value)
    if field in _PNAMES and (allowed := PARAMETERS[_PNAMES[field]].choices):
        return arrays.enum_value(value, allowed, field)
    try:
        return tuple(map(float, value)) if isinstance(default, tuple) else type(default)(value)
    except (TypeError, ValueError):
        raise GltraceError(f"{field} takes numbers, not {value!r}") from None
