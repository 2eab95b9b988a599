"""Texture and sampler objects."""

from typing import TYPE_CHECKING, Any, NamedTuple

from gltrace.model.history import NEVER, At, new_stamp
from gltrace.spec.enums import GL
from gltrace.spec.formats import FORMATS, Format
from gltrace.spec.parameters import PARAMETERS, RECTANGLE_DEFAULTS
from gltrace.spec.targets import TARGETS, Size, Target
from gltrace.trace.records import Call

if TYPE_CHECKING:
    from gltrace.model.framebuffers import Framebuffer

ALL_LAYERS = -1


class Contents:
    """The texels of one level, which views share with their origin. Layers are tracked as bit masks."""

    def __init__(self, format_: int, size: Size, layers: int) -> None:
        self.format = format_
        self.size = size
        self.layers = layers
        self.written = 0
        """Layers of which at least one texel is defined."""
        self.drawn = 0
        """Layers that draws or shaders have written since anything else did."""
        self.written_at = NEVER
        self.generated_at = NEVER
        """Equal to `written_at` while they are what glGenerateMipmap made."""
        self.invalidated_at = NEVER
        self.upload: tuple[At, object] = (NEVER, None)
        """The last upload that filled them, and a value that is equal for uploads of the same picture."""
        self.generated_from: object = None
        """The base level's `picture` when they were generated."""

    def invalidate(self, layers: int, at: At) -> None:
        self.written &= ~layers
        self.invalidated_at = at

    @property
    def picture(self) -> object:
        """Equal values mean equal texels. None where that is not known."""
        at, picture = self.upload
        return picture if at == self.written_at else None


class Image(NamedTuple):
    """One face of one level. An array's image holds all its layers."""

    size: Size
    internal_format: int
    defined_at: At
    contents: Contents
    first_layer: int = 0
    """Where this image starts within `contents`."""
    layers: int = 1
    samples: int = 0
    border: int = 0

    @property
    def format(self) -> Format | None:
        return FORMATS.get(self.internal_format)

    def layer_mask(self, first: int = 0, count: int = ALL_LAYERS) -> int:
        if count == ALL_LAYERS or not 0 <= first <= first + count <= self.layers:
            first, count = 0, self.layers
        return ((1 << count) - 1) << self.first_layer + first

    @property
    def written(self) -> bool:
        return bool(self.contents.written & self.layer_mask())


class Parameterised:
    """What textures and sampler objects have in common."""

    noun = ""

    def __init__(self, name: int, created_at: At) -> None:
        self.name = name
        self.created_at = created_at
        self.label = ""
        self.values: dict[int, Any] = {}
        self.set_at: dict[int, At] = {}
        self.stamp = new_stamp()

    def __str__(self) -> str:
        return f"{self.noun} {self.name}" + (f' "{self.label}"' if self.label else "")

    def __getitem__(self, pname: int) -> Any:
        return self.values.get(pname, PARAMETERS[pname].default)

    def set_parameter(self, pname: int, value: Any, at: At) -> None:
        self.set_at[pname] = at
        if self.values.get(pname) != value:
            self.values[pname] = value
            self.touch()

    def touch(self) -> None:
        self.stamp = new_stamp()


class Sampler(Parameterised):
    noun = "sampler object"


class Texture(Parameterised):
    noun = "texture"

    def __init__(self, name: int, created_at: At) -> None:
        super().__init__(name, created_at)
        self.sampling_stamp = self.stamp
        """As `stamp`, but new texels in a lone image that had some leave it alone: no rule of a draw can tell."""
        self.target = 0
        """0 until the first bind fixes it."""
        self.target_at = NEVER
        self.images: dict[tuple[int, int], Image] = {}
        """By face and level."""
        self.immutable_levels = 0
        self.immutable_at = NEVER
        self.origin: str = ""
        """For a view, what it was made from."""
        self._sharers: list[Texture] = []
        """Empty while it is alone, since a list of itself would keep a deleted texture until a full collection."""
        self.buffer = 0
        self.known = True
        """False once something happened to it that the model cannot follow. It then gets no verdict."""
        self.used_at = NEVER
        """Some call that sampled, attached, copied or read it, if any did."""
        self.used_in_frame = -1
        self.creation: Call | None = None
        self.siblings = 0
        """How many live textures its line had made, once it had made this one."""
        self.overwritten = False
        """Its base image was defined more than once."""
        self.sampled_soundly = False
        self.attached = False
        self.passed_over: tuple[Framebuffer, int, At] | None = None
        """A framebuffer, its point there, and a draw that left it out because no draw buffers had been chosen."""
        self.depth_tested = False
        self.empty_write_at = NEVER
        self.rebound_as = 0
        """Its target, once it has been bound again since its last image was defined: for use, not for editing."""
        self.refused_at = NEVER
        """The last call that would have given it images, had the driver not rejected it."""
        self.deleted_at = NEVER
        self.predecessor: Texture | None = None
        """The deleted texture whose name this one was created under, by a bind."""

    @property
    def shape(self) -> Target:
        return TARGETS[self.target]

    @property
    def family(self) -> list["Texture"]:
        """The live textures that share this one's storage, itself among them."""
        return self._sharers or [self]

    def share_storage(self, view: "Texture") -> None:
        view._sharers = self._sharers = self.family
        self._sharers.append(view)

    def leave_family(self) -> None:
        if self._sharers:
            self._sharers.remove(self)
            self._sharers = []

    def fix_target(self, target: int, at: At) -> None:
        self.target, self.target_at = target, at
        self.known = target in TARGETS
        if target == GL.TEXTURE_RECTANGLE:
            self.values.update(RECTANGLE_DEFAULTS)
        self.touch()

    def touch(self) -> None:
        for member in self.family:
            member.stamp = member.sampling_stamp = new_stamp()

    def forget(self) -> None:
        self.known = False
        self.touch()

    def define(
        self, face: int, level: int, format_: int, size: Size, at: At, samples: int = 0, border: int = 0
    ) -> None:
        layers = self.shape.layers(size) // self.shape.faces
        self.rebound_as = 0
        self.overwritten |= not level and (face, level) in self.images
        self.images[face, level] = Image(size, format_, at, Contents(format_, size, layers), 0, layers, samples, border)
        self.touch()

    def level_images(self, level: int) -> list[Image]:
        return [self.images[face, level] for face in range(self.shape.faces) if (face, level) in self.images]

    def layers_at(self, level: int, first: int = 0, count: int = ALL_LAYERS) -> list[tuple[Contents, int]]:
        """The contents and layer masks that a range of this texture's layers, or faces, stands for."""
        if self.shape.faces == 1:
            image = self.images.get((0, level))
            if not self.shape.layered:
                first, count = 0, ALL_LAYERS
            return [(image.contents, image.layer_mask(first, count))] if image else []
        faces = range(6)[first : None if count == ALL_LAYERS else first + count]
        images = (self.images.get((face, level)) for face in faces)
        return [(image.contents, image.layer_mask()) for image in images if image]

    def write(self, level: int, at: At, first: int = 0, count: int = ALL_LAYERS) -> None:
        is_refill, stamp = len(self.images) == len(self.family) == 1 and not self.attached, self.sampling_stamp
        for contents, mask in self.layers_at(level, first, count):
            is_refill &= contents.written & mask == mask and not contents.drawn
            contents.written |= mask
            contents.written_at = at
        self.end_drawing()
        if is_refill:
            self.sampling_stamp = stamp

    def stale_face(self) -> int | None:
        """The first face whose base level has changed since glGenerateMipmap made the next one."""
        base, last = self.level_range()
        for face in range(self.shape.faces if last > base else 0):
            if (face, base) in self.images and (face, base + 1) in self.images:
                source, smaller = (self.images[face, level].contents for level in (base, base + 1))
                is_later = (
                    smaller.generated_at == smaller.written_at and source.written_at[0] > smaller.written_at[0] >= 0
                )
                if is_later and (not source.picture or source.picture != smaller.generated_from):
                    return face
        return None

    def end_drawing(self) -> None:
        """Makes the next draw into any level count as a new write."""
        for image in self.images.values():
            image.contents.drawn = 0
        self.touch()

    def level_range(self) -> tuple[int, int]:
        """The base level and q, the last level that a mipmap filter uses (OpenGL 4.6 §8.14.3)."""
        base, last = max(self[GL.TEXTURE_BASE_LEVEL], 0), self[GL.TEXTURE_MAX_LEVEL]
        if self.immutable_levels:
            base = min(base, self.immutable_levels - 1)
            return base, min(max(base, last), self.immutable_levels - 1)
        image = self.images.get((0, base))
        return base, min(last, base + self.shape.full_levels(image.size) - 1 if image else base)

    @property
    def base_image(self) -> Image | None:
        return self.images.get((0, self.level_range()[0]))
