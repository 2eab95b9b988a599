"""The bytes of buffer objects, which pixel transfers and buffer textures read."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, Final
from weakref import WeakKeyDictionary

import numpy as np

from gltrace.model.context import Buffer, Context
from gltrace.model.history import At
from gltrace.model.lowering import Arguments
from gltrace.model.operations import ClearValue
from gltrace.model.registry import Registry
from gltrace.spec.calls import Function
from gltrace.spec.enums import GL, enums
from gltrace.spec.formats import FORMATS
from gltrace.trace.records import Blob, Call, MappedWrite, elements
from replay.soft import transfer
from replay.soft.storage import Box, Content, Store, copy_of
from replay.soft.texels import Origin, Texels, everywhere

BYTES: Final = FORMATS[GL.R8UI]
_WRITTEN_BY_SHADERS = enums("SHADER_STORAGE_BUFFER ATOMIC_COUNTER_BUFFER")

_follows: Registry[Callable[["SoftBuffers", Arguments], None]] = Registry()


def touches_buffers(function: Function) -> bool:
    return _follows.find(function) is not None


def span(offset: int, length: int) -> Box:
    return Box((0, 0, offset), (1, 1, length))


class BufferBindings:
    """Adds the element array bindings, which belong to vertex arrays, to those that the model follows."""

    def __init__(self) -> None:
        self._vertex_arrays: dict[int, int] = {}
        """By context."""
        self._elements: dict[tuple[int, int], int] = {}
        """By context and vertex array."""

    def follow_elements(self, a: Arguments) -> None:
        context = a.context.facts.id
        if "arrays" in a:
            for name in elements(a["arrays"]):
                self._elements.pop((context, name), None)
        elif "array" in a:
            self._vertex_arrays[context] = a["array"]
        elif "vaobj" in a or a["target"] == GL.ELEMENT_ARRAY_BUFFER:
            self._elements[context, a.get("vaobj", self._vertex_arrays.get(context, 0))] = a["buffer"]

    def name_in(self, a: Arguments, side: str = "") -> int:
        """The buffer that a call names, or that is bound to its target. `side` is `read` or `write`, for a copy."""
        target, context = a.get(f"{side}target"), a.context.facts.id
        if target == GL.ELEMENT_ARRAY_BUFFER:
            return self._elements.get((context, self._vertex_arrays.get(context, 0)), 0)
        return int(a.get(f"{side}buffer", 0) if target is None else a.context.bound_buffer(target)[0])


class _Bindings:
    """The buffers that one context's draws may write."""

    def __init__(self) -> None:
        self.for_shaders: dict[tuple[int, int], int] = {}
        self.for_feedback: set[int] = set()
        """Any transform feedback object may have had these."""
        self.captures = False


class SoftBuffers:
    def __init__(self) -> None:
        self._stores: WeakKeyDictionary[Buffer, Store] = WeakKeyDictionary()
        self._mapped_from: WeakKeyDictionary[Buffer, int] = WeakKeyDictionary()
        self._bindings: defaultdict[int, _Bindings] = defaultdict(_Bindings)
        self._names = BufferBindings()

    def store(self, buffer: Buffer | None) -> Store:
        found = self._stores.get(buffer) if buffer else None
        return found or Store((1, 1, 0))

    def memory(self, context: Context, name: int, offset: int) -> transfer.Memory:
        """A buffer's bytes as they are now, from an offset on."""
        frozen = self.store(context.share.buffers.get(name)).frozen()
        return transfer.Memory(lambda length: frozen.peek(span(offset, length), BYTES), frozen.whole.shape[2])

    def follow(self, call: Call, context: Context) -> None:
        """For a call that the driver accepted, once the model has taken it in."""
        if handler := _follows.find(call.function):
            handler(self, Arguments(call, context))

    def follow_mapped(self, write: MappedWrite, context: Context, at: At) -> None:
        buffer = context.share.buffers.get(write.buffer)
        box = span(self.mapped_from(buffer) + write.offset, len(write.data))
        self.store(buffer).write(box, _given(write.data, len(write.data)), at)

    def mapped_from(self, buffer: Buffer | None) -> int:
        return self._mapped_from.get(buffer, 0) if buffer else 0

    def follow_draw(self, context: Context, at: At) -> bool:
        """True if it may have written to any."""
        bindings = self._bindings[context.facts.id]
        names = (*bindings.for_shaders.values(), *(bindings.for_feedback if bindings.captures else ()))
        for name in names:
            store = self.store(context.share.buffers.get(name))
            store.write(store.whole, Origin.DRAWN, at)
        return bool(names)

    def named_by(self, a: Arguments, side: str = "") -> Buffer | None:
        name = self._names.name_in(a, side)
        return a.context.share.buffers[name] if name else None

    @_follows("(Named)?Buffer(Data|Storage)")
    def _allocate(self, a: Arguments) -> None:
        if buffer := self.named_by(a):
            store = self._stores[buffer] = Store((1, 1, max(a["size"], 0)))
            store.write(store.whole, Origin.UNDEFINED if a["data"] is None else _given(a["data"], a["size"]), a.at)

    @_follows("(Named)?BufferSubData")
    def _write(self, a: Arguments) -> None:
        self.store(self.named_by(a)).write(span(a["offset"], a["size"]), _given(a["data"], a["size"]), a.at)

    @_follows("(Named)?Copy(Named)?BufferSubData")
    def _copy(self, a: Arguments) -> None:
        source = self.store(self.named_by(a, "read")).read(span(a["readoffset"], max(a["size"], 0)), BYTES)
        self.store(self.named_by(a, "write")).write(span(a["writeoffset"], a["size"]), copy_of(source, BYTES), a.at)

    @_follows("Clear(Named)?Buffer(Sub)?Data|InvalidateBuffer(Sub)?Data")
    def _fill(self, a: Arguments) -> None:
        store = self.store(self.named_by(a))
        box = span(a["offset"], a.get("size", a.get("length", 0))) if "offset" in a else store.whole
        store.write(box, _pattern(a, box.shape[2]) if "data" in a else Origin.UNDEFINED, a.at)

    @_follows("Map(Named)?Buffer(Range)?")
    def _map(self, a: Arguments) -> None:
        if buffer := self.named_by(a):
            self._mapped_from[buffer], store = a.get("offset", 0), self.store(buffer)
            if "length" in a and a["access"] & (GL.MAP_INVALIDATE_BUFFER_BIT | GL.MAP_INVALIDATE_RANGE_BIT):
                is_whole = a["access"] & GL.MAP_INVALIDATE_BUFFER_BIT
                store.write(store.whole if is_whole else span(a["offset"], a["length"]), Origin.UNDEFINED, a.at)

    @_follows("Readn?Pixels|Getn?(Compressed)?(Tex|Texture|MultiTex)(Sub)?Image")
    def _download(self, a: Arguments) -> None:
        store, offset = self.store(a.context.share.buffers.get(a.context.bound_buffer(GL.PIXEL_PACK_BUFFER)[0])), 0
        if isinstance(a.call.args[-1], int):
            offset = min(a.call.args[-1], store.whole.shape[2])
        store.write(span(offset, store.whole.shape[2] - offset), Origin.DOWNLOADED, a.at)

    @_follows("GetQuery(Buffer)?Objectu?i(64)?v")
    def _query(self, a: Arguments) -> None:
        name = a.get("buffer") or a.context.bound_buffer(GL.QUERY_BUFFER)[0]
        store = self.store(a.context.share.buffers.get(name))
        store.write(store.whole, Origin.DRAWN, a.at)

    @_follows("DeleteVertexArrays|BindVertexArray|VertexArrayElementBuffer|BindBuffer")
    def _bind_elements(self, a: Arguments) -> None:
        self._names.follow_elements(a)

    @_follows("BindBuffers?(Base|Range)|TransformFeedbackBuffer(Base|Range)")
    def _bind_outputs(self, a: Arguments) -> None:
        bindings, target = self._bindings[a.context.facts.id], a.get("target", GL.TRANSFORM_FEEDBACK_BUFFER)
        names = [a["buffer"]] if "buffer" in a else elements(a["buffers"])
        if target == GL.TRANSFORM_FEEDBACK_BUFFER:
            bindings.for_feedback.update(names)
        elif target in _WRITTEN_BY_SHADERS:
            first = a.get("index", a.get("first", 0))
            bindings.for_shaders.update({(target, index): name for index, name in enumerate(names, first)})

    @_follows("(Begin|End|Resume)TransformFeedback")
    def _capture(self, a: Arguments) -> None:
        self._bindings[a.context.facts.id].captures = "End" not in a.name


def _given(data: Any, length: int) -> Origin | Content:
    if not isinstance(data, bytes | Blob):
        return Origin.NOT_RECORDED
    if transfer.lacks_most_of(len(data), length):
        return Origin.NOT_RECORDED
    return Content(partial(transfer.recorded_bytes, data, length), BYTES)


def _pattern(a: Arguments, length: int) -> Origin | Content:
    format_, value = FORMATS.get(a["internalformat"]), ClearValue(a["format"], a["type"], a["data"])
    texel = transfer.clear_cell(value, format_) if format_ else Origin.UNSUPPORTED
    if isinstance(texel, Origin) or texel.origin_range()[0] != Origin.EXACT:
        return Origin.DRIVER_CONVERTED
    pattern = np.frombuffer(texel.values.tobytes(), np.uint8)
    shape = (1, 1, length)
    return Content(lambda: Texels(np.resize(pattern, (*shape, 1)), everywhere(shape, Origin.EXACT)), BYTES)
