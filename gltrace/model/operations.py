"""The few things that the many texture calls do. Rules check them; `apply` is for calls that the driver accepted."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from gltrace.model.context import Context, ImageBinding, Store, Unit
from gltrace.model.framebuffers import Attachment, Framebuffer
from gltrace.model.history import NEVER, At
from gltrace.model.textures import ALL_LAYERS, Contents, Image, Sampler, Texture
from gltrace.spec.enums import GL
from gltrace.spec.parameters import PARAMETERS, SWIZZLES
from gltrace.spec.pixels import Layout, PixelStore, pixel_layout
from gltrace.spec.targets import TARGETS, Size
from gltrace.trace.records import Address, ArrayFacts, Blob, Call, Data

_MOST_LEVELS = 32
_MOST_LAYERS = 1 << 15
_LONGEST_SIDE = 1 << 18


class Subject(NamedTuple):
    """The texture that a call acts on, and how the call named it."""

    texture: Texture | None
    """None for a proxy, and where the name or the target is no good."""
    target: int
    """The binding target: for a face or a proxy, the one that it belongs to."""
    given_target: int | None
    """None in the by-name forms."""
    name: int | None = None
    """None in the bind-to-edit forms. EXT_direct_state_access gives both a name and a target."""
    face: int = 0
    proxy: bool = False
    bound_at: At = NEVER

    def editable(self, context: Context, at: At) -> Texture | None:
        texture = self.texture
        if texture and self.name is not None and self.given_target is not None:
            context.adopt(texture, self.target, at)
        return texture if texture and texture.target in TARGETS else None


class Pixels(NamedTuple):
    """Pixels in the caller's memory or in a pixel buffer."""

    format: int
    type: int
    data: Data | int | Address | None
    store: PixelStore
    axes: int
    buffer: int
    array: ArrayFacts | None = None

    def layout(self, size: Size) -> Layout | None:
        return pixel_layout(self.format, self.type, size, self.store, self.axes)


class Blocks(NamedTuple):
    """Compressed data."""

    format: int
    image_size: int
    data: Data | int | Address | None
    buffer: int
    array: ArrayFacts | None = None


class FramebufferPixels(NamedTuple):
    x: int
    y: int


class ClearValue(NamedTuple):
    format: int
    type: int
    data: Data | int | Address | None


Source = Pixels | Blocks | FramebufferPixels | ClearValue


class Region(NamedTuple):
    """A box in one level. A cube's faces count along z, whichever way the call named them."""

    level: int
    offset: Size
    size: Size

    def layer_range(self, texture: Texture) -> tuple[int, int]:
        axis = min(texture.shape.spatial_axes, 2)
        return self.offset[axis], self.size[axis]

    def first_face(self, texture: Texture) -> int:
        """The nearest one that exists."""
        return min(max(self.offset[2], 0), texture.shape.faces - 1)


def whole_level(subject: Subject, level: int) -> Region:
    texture = subject.texture
    image = texture.images.get((subject.face, level)) if texture else None
    if not texture or not image:
        return Region(level, (0, 0, subject.face), (0, 0, 0))
    all_faces = texture.shape.faces > 1 and subject.given_target is None
    return Region(level, (0, 0, subject.face), (*image.size[:2], 6) if all_faces else image.size)


def _possible(texture: Texture, size: Size, level: int = 0) -> bool:
    """No driver accepts other images, but a trace can claim that one did."""
    fits = 0 <= min(size) <= max(size) <= _LONGEST_SIDE and texture.shape.layers(size) <= _MOST_LAYERS
    if not fits or not 0 <= level < _MOST_LEVELS or texture.target == GL.TEXTURE_BUFFER:
        texture.forget()
        return False
    return True


def _build_mipmaps(texture: Texture, at: At, faces: range) -> None:
    base, last = texture.level_range()
    for face in faces:
        source = texture.images.get((face, base))
        if not source or not min(source.size):
            continue
        for level in range(base + 1, last + 1):
            size = texture.shape.mip_size(source.size, level - base)
            if not texture.immutable_levels:
                texture.define(face, level, source.internal_format, size, at)
            if source.written:
                texture.write(level, at, *((face, 1) if texture.shape.faces > 1 else ()))
            if image := texture.images.get((face, level)):
                image.contents.generated_at, image.contents.generated_from = at, source.contents.picture


def _picture(source: Source | None) -> object:
    if not isinstance(source, Pixels):
        return None
    data = source.data
    identity = hash(data) if isinstance(data, bytes) else data.key if isinstance(data, Blob) else None
    return (identity, source.format, source.type, source.store) if identity else None


def _write(texture: Texture, region: Region, source: Source | None, at: At) -> None:
    if min(region.size) <= 0:
        texture.empty_write_at = at
        return
    first, count = region.layer_range(texture)
    texture.write(region.level, at, first, count)
    image = texture.images.get((region.first_face(texture), region.level))
    if image and region.size == image.size and image.layers == image.contents.layers:
        image.contents.upload = (at, _picture(source))
    if texture[GL.GENERATE_MIPMAP] and region.level == texture.level_range()[0]:
        _build_mipmaps(texture, at, range(6)[first : first + count] if texture.shape.faces > 1 else range(1))


def _bind(unit: Unit, target: int, texture: Texture, at: At) -> None:
    unit.bindings[target] = (texture, at)
    if texture.images and not texture.rebound_as:
        texture.rebound_as = texture.target
        texture.touch()


def _entries(bind: "BindUnits | BindSamplers | BindImages", context: Context) -> Iterable[tuple[int, int]]:
    """None at all where the range of units is no good."""
    limit = context.capabilities.unit_limit(of_images=isinstance(bind, BindImages))
    return enumerate(bind.names, bind.first) if bind.first + len(bind.names) <= limit else ()


class CreateTextures(NamedTuple):
    number: int
    names: tuple[int, ...]
    target: int | None

    def apply(self, context: Context, at: At) -> None:
        for name in filter(None, self.names):
            context.share.deleted_textures.pop(name, None)
            context.textures[name] = texture = Texture(name, at)
            if self.target is not None:
                texture.fix_target(self.target, at)

    def note_creation(self, context: Context, call: Call) -> None:
        for texture in filter(None, map(context.textures.get, self.names)):
            context.share.live_by_site[call.site] += 1
            texture.creation, texture.siblings = call, context.share.live_by_site[call.site]


class DeleteTextures(NamedTuple):
    number: int
    names: tuple[int, ...]

    def apply(self, context: Context, at: At) -> None:
        for texture in self.textures(context):
            del context.textures[texture.name]
            texture.deleted_at = at
            texture.end_drawing()
            texture.leave_family()
            context.share.remember_deleted(texture)
            # Only this context lets go, and only its bound framebuffers do (OpenGL 4.6 §5.1.2).
            for unit in context.units.values():
                if texture.target in TARGETS and unit.bindings[texture.target][0] is texture:
                    unit.bindings[texture.target] = (context.units.defaults[texture.target], at)
                    unit.deleted[texture.target] = texture
            for framebuffer in (context.draw_framebuffer, context.read_framebuffer):
                for point, attachment in list(framebuffer.attachments.items()):
                    if attachment.texture is texture:
                        framebuffer.attach(point, None)
            for index, binding in list(context.image_units.items()):
                if binding.attachment.texture is texture:
                    del context.image_units[index]

    def textures(self, context: Context) -> list[Texture]:
        return [context.textures[name] for name in dict.fromkeys(self.names) if name in context.textures]


class SelectUnit(NamedTuple):
    enum: int

    def apply(self, context: Context, at: At) -> None:
        context.unit = context.units[self.enum - GL.TEXTURE0]
        context.unit.selected_at = at


class BindTexture(NamedTuple):
    unit: Unit
    target: int
    texture: Texture

    def apply(self, context: Context, at: At) -> None:
        context.adopt(self.texture, self.target, at)
        if self.target in TARGETS and self.texture.target in TARGETS:
            _bind(self.unit, self.target, self.texture, at)


class BindUnits(NamedTuple):
    """Binds each texture at its own target. Name 0 clears all of a unit's targets."""

    first: int
    names: tuple[int, ...]
    number: int | None = None
    """None unless the call is a multi-bind one."""

    def apply(self, context: Context, at: At) -> None:
        for index, name in _entries(self, context):
            textures = [context.textures.get(name)] if name else context.units.defaults.values()
            for texture in textures:
                if texture and texture.target in TARGETS:
                    _bind(context.units[index], texture.target, texture, at)


class BindSamplers(NamedTuple):
    first: int
    names: tuple[int, ...]
    number: int | None = None
    """None unless the call is a multi-bind one."""

    def apply(self, context: Context, at: At) -> None:
        for index, name in _entries(self, context):
            if not name or name in context.share.samplers:
                unit = context.units[index]
                unit.sampler, unit.sampler_at = context.share.samplers.get(name), at


class BindImages(NamedTuple):
    first: int
    names: tuple[int, ...]
    number: int | None = None
    level: int = 0
    layer: int | None = None
    """None for all layers."""
    access: int = GL.READ_WRITE
    format: int | None = None
    """None for each texture's own."""
    given_layer: int = 0

    def apply(self, context: Context, at: At) -> None:
        for index, name in _entries(self, context):
            texture = context.textures.get(name)
            if texture and texture.target in TARGETS:
                texture.used_at = at
                attachment = Attachment(texture, self.level, ALL_LAYERS if self.layer is None else self.layer, at)
                own_format = attachment.image.internal_format if attachment.image else 0
                context.image_units[index] = ImageBinding(attachment, self.access, self.format or own_format)
            elif not name:
                context.image_units.pop(index, None)


class DefineImage(NamedTuple):
    subject: Subject
    axes: int
    level: int
    internal_format: int
    size: Size
    border: int
    source: Source | None
    samples: int | None = None
    """None unless the call is a multisample one."""

    @property
    def has_data(self) -> bool:
        if isinstance(self.source, Pixels | Blocks):
            return self.source.data is not None or bool(self.source.buffer)
        return self.source is not None

    def apply(self, context: Context, at: At) -> None:
        texture = self.subject.editable(context, at)
        if not texture or not _possible(texture, self.size, self.level):
            return
        if texture.immutable_levels or self.border:
            texture.forget()
        face = self.subject.face
        texture.define(face, self.level, self.internal_format, self.size, at, self.samples or 0, self.border)
        if self.has_data:
            _write(texture, Region(self.level, (0, 0, face), self.size), self.source, at)
        elif texture[GL.GENERATE_MIPMAP] and self.level == texture.level_range()[0]:
            _build_mipmaps(texture, at, range(face, face + 1))


class AllocateStorage(NamedTuple):
    subject: Subject
    axes: int
    levels: int
    internal_format: int
    size: Size
    samples: int | None = None

    def apply(self, context: Context, at: At) -> None:
        texture = self.subject.editable(context, at)
        if not texture or not _possible(texture, self.size):
            return
        if self.levels < 1:
            texture.forget()
            return
        shape = texture.shape
        texture.images, texture.rebound_as = {}, 0
        texture.immutable_levels, texture.immutable_at = min(self.levels, _MOST_LEVELS), at
        for level in range(texture.immutable_levels):
            size = shape.mip_size(self.size, level)
            contents = Contents(self.internal_format, size, shape.layers(size))
            layers = contents.layers // shape.faces
            for face in range(shape.faces):
                texture.images[face, level] = Image(
                    size, self.internal_format, at, contents, face, layers, self.samples or 0
                )
        texture.touch()


class WriteRegion(NamedTuple):
    subject: Subject
    axes: int
    """0 where the call suits every target."""
    region: Region
    source: Source

    def apply(self, context: Context, at: At) -> None:
        if texture := self.subject.editable(context, at):
            _write(texture, self.region, self.source, at)


class ReadRegion(NamedTuple):
    subject: Subject
    region: Region
    whole: bool
    destination: Pixels | Blocks
    capacity: int | None
    """The call's `bufSize`."""

    def apply(self, context: Context, at: At) -> None:
        if texture := self.subject.editable(context, at):
            texture.used_at = at


class CopyRegion(NamedTuple):
    """A renderbuffer on either side has no texture."""

    source: Subject
    source_region: Region
    destination: Subject
    destination_region: Region
    needs_one_format: bool = False
    """As NV_copy_image does."""

    def apply(self, context: Context, at: At) -> None:
        if source := self.source.texture:
            source.used_at = at
        if (texture := self.destination.texture) and texture.target in TARGETS:
            _write(texture, self.destination_region, None, at)


class Invalidate(NamedTuple):
    subject: Subject
    region: Region

    def apply(self, context: Context, at: At) -> None:
        texture = self.subject.editable(context, at)
        if not texture:
            return
        axes = texture.shape.spatial_axes
        if self.region.size[:axes] == whole_level(self.subject, self.region.level).size[:axes]:
            for contents, mask in texture.layers_at(self.region.level, *self.region.layer_range(texture)):
                contents.invalidate(mask, at)
        texture.end_drawing()


class GenerateMipmap(NamedTuple):
    subject: Subject

    def apply(self, context: Context, at: At) -> None:
        if texture := self.subject.editable(context, at):
            _build_mipmaps(texture, at, range(texture.shape.faces))


class MakeView(NamedTuple):
    name: int
    target: int
    origin_name: int
    internal_format: int
    min_level: int
    levels: int
    min_layer: int
    layers: int

    def clamped(self, origin: Texture) -> tuple[int, int]:
        """The level and layer counts, cut to what the origin has."""
        available = origin.shape.layers(origin.images[0, 0].size)
        return min(self.levels, origin.immutable_levels - self.min_level), min(self.layers, available - self.min_layer)

    def apply(self, context: Context, at: At) -> None:
        view = context.texture_named(self.name, self.target, at)
        origin = context.textures.get(self.origin_name)
        context.adopt(view, self.target, at)
        if not origin or not origin.known or not origin.immutable_levels or not view.known:
            view.forget()
            return
        levels, layers = self.clamped(origin)
        if min(levels, layers) <= 0 or min(self.min_level, self.min_layer) < 0 or view.images or view is origin:
            view.forget()
            return
        shape = view.shape
        view.immutable_levels, view.immutable_at, view.origin = levels, at, str(origin)
        origin.share_storage(view)
        origin.used_at = at
        for level in range(levels):
            source = origin.images[0, self.min_level + level]
            width, height, depth = (*source.size[: shape.spatial_axes], layers if shape.layered else 1, 1, 1)[:3]
            for face in range(shape.faces):
                view.images[face, level] = source._replace(
                    size=(width, height, depth),
                    internal_format=self.internal_format,
                    defined_at=at,
                    first_layer=source.first_layer + self.min_layer + face,
                    layers=layers if shape.layered else 1,
                )
        view.touch()


class AttachBuffer(NamedTuple):
    subject: Subject
    internal_format: int
    buffer: int
    span: tuple[int, int] | None
    """Offset and size, or None for the whole buffer."""

    def apply(self, context: Context, at: At) -> None:
        texture = self.subject.editable(context, at)
        if texture and (texture.target != GL.TEXTURE_BUFFER or texture.immutable_levels):
            texture.forget()
        elif texture:
            texture.buffer = self.buffer
            texture.images = {}
            if self.buffer:
                texture.define(0, 0, self.internal_format, (1, 1, 1), at)  # The size follows the buffer's.
            texture.write(0, at)


class SetParameter(NamedTuple):
    subject: Subject | None
    sampler_name: int | None
    pname: int
    values: tuple[Any, ...]
    vector: bool
    normalised: bool
    """Integers stand for fractions of their range, if they are a colour."""

    @property
    def settings(self) -> dict[int, Any]:
        """The values as the object will hold them, by parameter."""
        if self.pname == GL.TEXTURE_SWIZZLE_RGBA:
            return dict(zip(SWIZZLES, map(_nearest_int, self.values)))
        if self.pname not in PARAMETERS or not self.values:
            return {}
        default = PARAMETERS[self.pname].default
        if isinstance(default, tuple):
            colour = [max(value / 0x7FFFFFFF, -1.0) for value in self.values] if self.normalised else self.values
            return {self.pname: (*colour, 0, 0, 0)[:4]}
        return {self.pname: (float if isinstance(default, float) else _nearest_int)(self.values[0])}

    def apply(self, context: Context, at: At) -> None:
        owner: Texture | Sampler | None
        owner = (
            self.subject.editable(context, at) if self.subject else context.share.samplers.get(self.sampler_name or 0)
        )
        if owner:
            for pname, value in self.settings.items():
                owner.set_parameter(pname, value, at)


def _nearest_int(value: float) -> int:
    return round(max(-0x80000000, min(0x7FFFFFFF, value)))


class ReplaceStorage(NamedTuple):
    """Gives a texture images that the model cannot describe, from EGL or GLU for example."""

    subject: Subject

    def apply(self, context: Context, at: At) -> None:
        if texture := self.subject.editable(context, at):
            texture.forget()


class CheckFramebuffer(NamedTuple):
    framebuffer: Framebuffer

    def apply(self, context: Context, at: At) -> None:
        pass


class Draw(NamedTuple):
    compute: bool

    def apply(self, context: Context, at: At) -> None:
        executable, context.last_draw = context.executable, at[0]
        for slot in executable.samplers:
            context.units[slot.unit].bindings[slot.target][0].used_at = at
        for slot in executable.images:
            binding = context.image_units.get(slot.unit)
            if binding and binding.access != GL.READ_ONLY:
                if slot.loads and not slot.stores and (image := binding.attachment.image) and image.written:
                    continue
                binding.attachment.mark_drawn(at)
                for contents, layers in binding.attachment.layers if slot.stores else ():
                    context.stores[contents] = Store(binding.attachment.texture, at, layers)
                    binding.attachment.texture.touch()
        if not self.compute:
            context.draw_framebuffer.mark_drawn(at)
            if depth := context.draw_framebuffer.attachments.get(GL.DEPTH_ATTACHMENT):
                depth.texture.depth_tested |= "depth test" not in context.masked


Operation = (
    CreateTextures
    | DeleteTextures
    | SelectUnit
    | BindTexture
    | BindUnits
    | BindSamplers
    | BindImages
    | DefineImage
    | AllocateStorage
    | WriteRegion
    | ReadRegion
    | CopyRegion
    | Invalidate
    | GenerateMipmap
    | MakeView
    | AttachBuffer
    | SetParameter
    | ReplaceStorage
    | CheckFramebuffer
    | Draw
)

DEFINITIONS = (DefineImage, AllocateStorage, GenerateMipmap, AttachBuffer)
WRITES = (*DEFINITIONS, WriteRegion)
APPLIED_DESPITE_ERRORS = (BindUnits, BindSamplers, BindImages)
"""Multi-bind calls skip their bad entries and bind the rest (OpenGL 4.6 §2.3.1)."""
