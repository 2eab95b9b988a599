"""Follows a trace's operations, and keeps the texels of every texture."""

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from operator import itemgetter
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gltrace.model import operations as op
from gltrace.model.context import Buffer, Context
from gltrace.model.history import NEVER, At
from gltrace.model.sampling import draw_key
from gltrace.model.shadow import Model, reads
from gltrace.model.textures import ALL_LAYERS, Contents, Image, Texture
from gltrace.spec import calls
from gltrace.spec.calls import Function
from gltrace.spec.enums import GL
from gltrace.spec.formats import FORMATS, Format
from gltrace.spec.pixels import PIXEL_TYPES, PixelStore
from gltrace.spec.targets import TARGETS
from gltrace.trace.limits import BLOB_BYTES
from gltrace.trace.records import Call, Event, MappedWrite, Snapshot, elements
from replay.soft import cells, mipmaps, transfer
from replay.soft.buffers import BYTES, SoftBuffers, span, touches_buffers
from replay.soft.geometry import is_inside, pieces, region_format, slices_first, store_shape, whole_box
from replay.soft.sources import ARITHMETIC_CALLS, Sources
from replay.soft.storage import Box, Content, Store, copy_of
from replay.soft.texels import Origin, Texels

Step = tuple[Call, op.Operation, Context]

_WRITES = (op.DefineImage, op.AllocateStorage, op.WriteRegion, op.Invalidate, op.GenerateMipmap, op.AttachBuffer)

_DISCARDS = ("glInvalidateFramebuffer", "glInvalidateSubFramebuffer", "glInvalidateNamedFrame", "glDiscardFramebuffer")
_MOST_IDLE_DRAWS = 1 << 12
_BETWEEN_DRAWS = frozenset(
    ("glUseProgram", "glUniform1i", "glEnable", "glDisable", "glBindVertexArray", "glBindBuffer", "glBufferSubData")
)
"""What they change is in a draw's key, or else matters only to buffer textures and to seamless cubes."""


class Generation(NamedTuple):
    """The levels that the driver last built for one face."""

    base: int
    versions: tuple[int, ...]
    """Of the base level and of each level after it, as they were then."""


def written_texture(operation: op.Operation) -> Texture | None:
    """The texture whose images an operation changes."""
    if isinstance(operation, op.CopyRegion):
        return operation.destination.texture
    return operation.subject.texture if isinstance(operation, _WRITES) else None


def is_followed(function: Function) -> bool:
    """Whether calls of this function matter to the software back end."""
    return _is_followed(function.name)


@lru_cache(maxsize=1 << 13)
def _is_followed(name: str) -> bool:
    function = calls.function(name) if calls.is_function(name) else None
    return bool(
        function and (reads(function) or touches_buffers(function) or name.startswith((*_DISCARDS, *ARITHMETIC_CALLS)))
    )


class SoftTextures:
    def __init__(self, *, keeps_deleted: bool = False) -> None:
        """With `keeps_deleted`, the texels of a deleted texture stay until `release`."""
        self._keeps_deleted = keeps_deleted
        self.model = Model()
        self.buffers = SoftBuffers()
        self.sources = Sources(self.buffers)
        self.generations: WeakKeyDictionary[Texture, dict[int, Generation]] = WeakKeyDictionary()
        self._stores: WeakKeyDictionary[Contents, Store] = WeakKeyDictionary()
        self._draws_noted: WeakKeyDictionary[Contents, tuple[int, At]] = WeakKeyDictionary()
        self._buffer_ranges: WeakKeyDictionary[Texture, tuple[Buffer | None, tuple[int, int] | None]]
        self._buffer_ranges = WeakKeyDictionary()
        self._last_call = NEVER
        self._idle_draws: set[tuple[object, ...]] = set()
        """The keys of those that wrote nothing of ours, since the last event of any other kind."""

    def takes_quickly(self, event: Event) -> bool:
        """Takes in a call that changes no texel, and that shows no texture in a new way. False if it may be another."""
        context = self.model.context
        if type(event) is not Call or event.error or not context or context.compiling:
            return False
        function, at = event.function, (event.index, event.site)
        if function.role == "draw":
            is_taken = draw_key(context) in self._idle_draws
        elif function.core_name in _BETWEEN_DRAWS and not self._buffer_ranges:
            if is_taken := event.args[0] != GL.TEXTURE_CUBE_MAP_SEAMLESS:
                self.model.feed(event)
                self.buffers.follow(event, context)
        else:
            is_taken = not _is_followed(function.name) or self.model.takes_quickly(event)
        if is_taken:
            self._last_call = at
        return is_taken

    def operations(self, event: Event) -> Iterator[Step]:
        """Takes in an event. Each operation that the driver accepted is yielded just before it is applied."""
        current = self.model.context
        if type(event) is not Call or event.function.role != "draw" or len(self._idle_draws) > _MOST_IDLE_DRAWS:
            self._idle_draws.clear()
        if current and type(event) is Call and not event.error and event.function.name.startswith(_DISCARDS):
            self._invalidate_attachments(event, current)
        for call, operation, context in self.model.operations(event):
            if call.error:
                self.model.apply(call, operation, context)
                continue
            yield call, operation, context
            self._apply(call, operation, context)
        if current and type(event) is Call and not event.error:
            self._last_call = (event.index, event.site)
            self.buffers.follow(event, current)
            self.sources.follow(event, current)
        elif current and type(event) is MappedWrite:
            self.buffers.follow_mapped(event, current, (self._last_call[0] + 1, None))
        elif current and type(event) is Snapshot:
            self._take_snapshot(event, current)

    def feed(self, event: Event) -> None:
        for _ in () if self.takes_quickly(event) else self.operations(event):
            pass

    def store(self, texture: Texture, image: Image) -> Store:
        """A buffer texture's is its buffer's."""
        if texture.target == GL.TEXTURE_BUFFER:
            return self.buffers.store(self._buffer_ranges.get(texture, (None, None))[0])
        contents = image.contents
        store = self._stores.get(contents)
        if store is None:
            format_ = FORMATS.get(contents.format)
            supported = bool(
                format_ and not image.border and math.prod(contents.size) * format_.texel_bytes <= BLOB_BYTES
            )
            store = self._stores[contents] = Store(store_shape(texture, image), supported=supported)
        if contents.drawn and self._draws_noted.get(contents) != (contents.drawn, contents.written_at):
            self._draws_noted[contents] = (contents.drawn, contents.written_at)
            _mark_drawn(store, contents)
        return store

    def release(self, contents: Contents) -> None:
        """Frees texels that will not be read again. The model remembers deleted textures, which would keep them."""
        self._stores.pop(contents, None)

    def written_at(self, texture: Texture, face: int, level: int, slice_: int | None = None) -> At:
        """The last write to an image, or to one of the slices that `read` gives."""
        image = texture.images[face, level]
        (first, _, _), (count, _, _) = whole_box(texture, image)
        if slice_ is not None:
            first, count = first + slice_ // max(image.samples, 1), 1
        return max(self.store(texture, image).last_write(first, count), image.defined_at, key=itemgetter(0))

    def read(self, texture: Texture, face: int, level: int) -> Texels:
        """A multisample image has a slice for each sample of each layer."""
        image = texture.images[face, level]
        if texture.target == GL.TEXTURE_BUFFER:
            return self._read_buffer(texture, image)
        texels = self._read(texture, image, whole_box(texture, image))
        return texels.with_each_slice(image.samples) if image.samples > 1 else texels

    def read_level(self, texture: Texture, level: int) -> Texels | None:
        """The faces that it has, as slices. None if they differ in size or format."""
        faces = [face for face in range(texture.shape.faces) if (face, level) in texture.images]
        if len({(image.size, image.format and image.format.effective) for image in texture.level_images(level)}) != 1:
            return None
        return Texels.joined([self.read(texture, face, level) for face in faces])

    def read_region(self, texture: Texture, region: op.Region, *, as_cells: bool = False) -> Texels | None:
        """None for one that is not all inside the texture."""
        if texture.target not in TARGETS or not is_inside(texture, region):
            return None
        read = self._read_cells if as_cells else self._read
        parts = [read(texture, image, box) for image, box, _ in pieces(texture, region)]
        return Texels.joined(parts) or Texels.unknown(slices_first(texture, region.size), Origin.UNSUPPORTED)

    def versions(self, texture: Texture, face: int, base: int) -> tuple[int, ...]:
        """Of a face's unbroken run of levels from `base` to the last that lookups use."""
        found = []
        for level in range(base, texture.level_range()[1] + 1):
            if (face, level) not in texture.images:
                break
            found.append(self.store(texture, texture.images[face, level]).version)
        return tuple(found)

    def _read_cells(self, texture: Texture, image: Image, box: Box) -> Texels:
        if not texture.known or not image.format:
            return Texels.unknown(box.in_cells(image.format).shape, Origin.UNSUPPORTED)
        return self.store(texture, image).read(box.in_cells(image.format), image.format)

    def _read(self, texture: Texture, image: Image, box: Box) -> Texels:
        found = self._read_cells(texture, image, box)
        return _decoded(found, box, image.format) if image.format else found

    def _read_buffer(self, texture: Texture, image: Image) -> Texels:
        store, (_, given) = self.store(texture, image), self._buffer_ranges.get(texture, (None, None))
        if not image.format or not texture.known:
            return Texels.unknown((1, 1, 1), Origin.UNSUPPORTED)
        size, (dtype, count) = store.whole.shape[2], cells.cell(image.format)
        offset, length = given or (0, size)
        step = dtype.itemsize * count
        texels = min(length, size - offset) // step
        if texels <= 0:
            return Texels.unknown((1, 1, 1), Origin.UNDEFINED)
        values, origins = found = store.read(span(offset, texels * step), BYTES)
        least, best = found.origin_range()
        if least == best and not found.has_values:
            return Texels.unknown((1, 1, texels), least)
        values = np.ascontiguousarray(values).reshape(1, 1, texels, step).view(dtype)
        return Texels(values, origins.reshape(1, 1, texels, step).min(axis=3))

    def _apply(self, call: Call, operation: op.Operation, context: Context) -> None:
        texture, at = written_texture(operation), (call.index, call.site)
        if texture and texture.target in TARGETS:
            self._settle_draws(texture)
        elif isinstance(operation, op.DeleteTextures) and not self._keeps_deleted:
            self._release_deleted(operation, context)
        self.model.apply(call, operation, context)
        if isinstance(operation, op.Draw):
            self._note_draw(operation, context, at)
        elif texture and texture.target in TARGETS:
            self._change(texture, operation, context, at)

    def _release_deleted(self, deletion: op.DeleteTextures, context: Context) -> None:
        """Unless a view, a framebuffer or a binding in another context may keep them in use."""
        if sum(other.share is context.share for other in self.model.contexts.values()) == 1:
            for texture in deletion.textures(context):
                for image in () if texture.attached or len(texture.family) > 1 else texture.images.values():
                    self.release(image.contents)

    def _settle_draws(self, texture: Texture) -> None:
        """Before a write, which makes the model forget which layers were drawn."""
        for image in texture.images.values():
            if image.contents.drawn:
                self.store(texture, image)
                self._draws_noted.pop(image.contents, None)

    def _note_draw(self, draw: op.Draw, context: Context, at: At) -> None:
        writes_buffers, framebuffer = self.buffers.follow_draw(context, at), context.draw_framebuffer
        if not framebuffer.attachments and not context.executable.images and not writes_buffers:
            self._idle_draws.add(draw_key(context))
            return
        self._idle_draws.clear()
        targets = [each for point, each in framebuffer.attachments.items() if framebuffer.draws_to(point)]
        bindings = (context.image_units.get(slot.unit) for slot in context.executable.images)
        stored_to = [binding.attachment for binding in bindings if binding and binding.access != GL.READ_ONLY]
        for attachment in stored_to if draw.compute else targets + stored_to:
            if attachment.texture.target == GL.TEXTURE_BUFFER and attachment.image:
                of_buffer = self.store(attachment.texture, attachment.image)
                of_buffer.write(of_buffer.whole, Origin.DRAWN, at)
            for contents, _ in attachment.layers:
                if store := self._stores.get(contents):
                    store.touch()

    def _invalidate_attachments(self, call: Call, context: Context) -> None:
        given = call.arguments
        framebuffer = (
            context.bound_framebuffer(given["target"]) if "target" in given else context.framebuffer(call.args[0])
        )
        for attachment in framebuffer.wholly_at(elements(given["attachments"])):
            texture, level, layer, _ = attachment
            if image := attachment.image:
                self._settle_draws(texture)
                x, y = max(given.get("x", 0), 0), max(given.get("y", 0), 0)
                _, rows, columns = whole_box(texture, image).shape
                right = min(given.get("x", 0) + given.get("width", columns), columns)
                top = min(given.get("y", 0) + given.get("height", rows), rows)
                for each in texture.level_images(level) if layer == ALL_LAYERS else [image]:
                    (z, _, _), (slices, _, _) = whole_box(texture, each)
                    if layer != ALL_LAYERS and slices > 1:
                        z, slices = z + layer, 1
                    box = Box((z, y, x), (slices, max(top - y, 0), max(right - x, 0)))
                    self.store(texture, each).write(box, Origin.UNDEFINED, (call.index, call.site))

    def _take_snapshot(self, snapshot: Snapshot, context: Context) -> None:
        texture = context.textures.get(snapshot.texture)
        image = texture and texture.target in TARGETS and texture.images.get((snapshot.face, snapshot.level))
        pixels = op.Pixels(snapshot.format, snapshot.type, snapshot.data, PixelStore(), 3, 0)
        if not texture or not image or not (format_ := image.format) or format_.block:
            return
        if min(image.size) <= 0 or transfer.obstacle(pixels, image.size) is not None:
            return
        self._settle_draws(texture)
        texture.end_drawing()
        store, box = self.store(texture, image), whole_box(texture, image)

        def make() -> Texels:
            values, origins = transfer.unpack_cells(pixels, image.size, format_).reshaped(box.shape)
            return Texels(values, np.minimum(origins, np.uint8(Origin.SNAPSHOT)))

        store.write(box, Content(make, format_), store.written_at)

    def _change(self, texture: Texture, operation: op.Operation, context: Context, at: At) -> None:
        if isinstance(operation, op.GenerateMipmap):
            self._generate(texture, range(texture.shape.faces), at)
        elif isinstance(operation, op.AttachBuffer):
            self._buffer_ranges[texture] = (context.share.buffers.get(operation.buffer), operation.span)
        elif isinstance(operation, op.Invalidate):
            self._write(texture, operation.region, Origin.UNDEFINED, at)
        elif isinstance(operation, op.CopyRegion):
            self._copy(texture, operation, at)
        elif isinstance(operation, op.DefineImage):
            self._note_matched_type(texture, operation, context)
            region = op.Region(operation.level, (0, 0, operation.subject.face), operation.size)
            self._upload(texture, region, operation.source if operation.has_data else None, context, at)
        elif isinstance(operation, op.WriteRegion):
            self._upload(texture, operation.region, operation.source, context, at)

    def _note_matched_type(self, texture: Texture, definition: op.DefineImage, context: Context) -> None:
        """Drivers match an unsized format to a packed type, in ES to any type, and to the texture's other levels."""
        image, source = texture.images.get((definition.subject.face, definition.level)), definition.source
        if not image or not image.format or image.format.sized or not image.format.colour:
            return
        type_ = source.type if isinstance(source, op.Pixels) and source.type in PIXEL_TYPES else GL.UNSIGNED_BYTE
        is_matched = set(PIXEL_TYPES[type_].fields) - {8} or (context.capabilities.es and type_ != GL.UNSIGNED_BYTE)
        others = (self.store(texture, other).matched_type for other in texture.images.values())
        self.store(texture, image).matched_type = max(others) or (type_ if is_matched else 0)

    def _upload(self, texture: Texture, region: op.Region, source: op.Source | None, context: Context, at: At) -> None:
        format_ = region_format(texture, region)
        content: Origin | Content = Origin.UNSUPPORTED if source else Origin.UNDEFINED
        if source and format_:
            content = self.sources.content(texture, region.size, format_, source, context)
        for image, _, _ in pieces(texture, region):
            matched = self.store(texture, image).matched_type
            # Data of the matched type fits whichever format the driver chose, unless it is floats.
            fits = matched == getattr(source, "type", 0) and matched in PIXEL_TYPES and PIXEL_TYPES[matched].fields
            if matched and isinstance(content, Content) and not fits:
                is_float = matched in PIXEL_TYPES and PIXEL_TYPES[matched].code in "ef"
                content = Origin.UNSUPPORTED if is_float else Origin.DRIVER_FORMAT
        self._write(texture, region, content, at)
        if texture[GL.GENERATE_MIPMAP] and region.level == texture.level_range()[0]:
            first, count = region.layer_range(texture) if texture.shape.faces > 1 else (0, 1)
            self._generate(texture, range(6)[first : first + count], at)

    def _copy(self, texture: Texture, copy: op.CopyRegion, at: At) -> None:
        source, region = copy.source.texture, copy.destination_region
        if source is None or source.target not in TARGETS:
            is_drawn = copy.source.target == GL.RENDERBUFFER
            self._write(texture, region, Origin.DRAWN if is_drawn else Origin.UNSUPPORTED, at)
            return
        written_as, read_as = region_format(source, copy.source_region), region_format(texture, region)
        found = self.read_region(source, copy.source_region, as_cells=True)
        if not written_as or not read_as or not found:
            self._write(texture, region, Origin.UNSUPPORTED, at)
            return
        # Each cell of the source lands on one of the destination.
        values, origins = found
        landing = (count * step for count, step in zip(origins.shape, cells.extent(read_as)))
        slices, rows, columns = landing
        size = (columns, slices, rows) if texture.target == GL.TEXTURE_1D_ARRAY else (columns, rows, slices)
        self._write(texture, region._replace(size=size), copy_of(Texels(values, origins), written_as), at)

    def _write(self, texture: Texture, region: op.Region, content: Origin | Content, at: At) -> None:
        for image, box, slices in pieces(texture, region):
            part = content if isinstance(content, Origin) else content._replace(make=partial(_part, content, slices))
            self.store(texture, image).write(box.in_cells(image.format), part, at)

    def _generate(self, texture: Texture, faces: range, at: At) -> None:
        base, last = texture.level_range()
        for face in faces:
            source = texture.images.get((face, base))
            if not source or not min(source.size):
                continue
            format_, base_store, box = source.format, self.store(texture, source), whole_box(texture, source)
            chain = format_ and mipmaps.Chain(base_store.frozen(), box, format_, texture.shape.spatial_axes)
            for level in range(base + 1, last + 1):
                if image := texture.images.get((face, level)):
                    store = self.store(texture, image)
                    store.matched_type = base_store.matched_type
                    content: Origin | Content = Origin.REDUCED if source.written else Origin.UNDEFINED
                    if source.written and chain and format_ and not format_.block:
                        content = Content(partial(chain.cells, level - base), format_)
                    store.write(whole_box(texture, image).in_cells(format_), content, at)
        # Faces may share a store, so versions are taken once all are written.
        self.generations[texture] = {face: Generation(base, self.versions(texture, face, base)) for face in faces}


def _decoded(found: Texels, box: Box, format_: Format) -> Texels:
    """The texels of a box, from the cells that hold it."""
    texels = cells.to_texels(found, format_)
    z, y, x = (first % step for first, step in zip(box.start, cells.extent(format_)))
    return texels.part(Box((z, y, x), box.shape).slices) if format_.block else texels


def _part(content: Content, slices: slice) -> Texels:
    return content.make().part(slices)


def _mark_drawn(store: Store, contents: Contents) -> None:
    everything = contents.drawn == (1 << contents.layers) - 1
    layers = [] if everything else [z for z in range(contents.layers) if contents.drawn >> z & 1]
    for box in [Box((z, 0, 0), (1, *store.whole.shape[1:])) for z in layers] or [store.whole]:
        store.write(box, Origin.DRAWN, contents.written_at)
