"""The state around textures: programs, framebuffers, buffers, pixel store and enables.

Each setter takes the context, the call's place and its arguments, and runs only for calls that the driver accepted.
"""

from collections.abc import Callable
from typing import Any

from gltrace.model.context import Context, Unit
from gltrace.model.framebuffers import Attachment, Framebuffer
from gltrace.model.history import NEVER, At, new_stamp
from gltrace.model.programs import Executable, Shader
from gltrace.model.registry import Registry
from gltrace.model.textures import ALL_LAYERS, Contents, Image, Sampler
from gltrace.spec.enums import GL, enums
from gltrace.spec.pixels import PACK_NAMES, UNPACK_NAMES, PixelStore
from gltrace.spec.targets import CUBE_FACES, FIXED_FUNCTION_TARGETS, TARGETS
from gltrace.trace.records import Blob, elements

Setter = Callable[..., None]
sets: Registry[Setter] = Registry()

_TRACKED_CAPABILITIES = frozenset(enums("FRAGMENT_PROGRAM_ARB TEXTURE_CUBE_MAP_SEAMLESS"))
_PIXEL_BUFFERS = enums("PIXEL_PACK_BUFFER PIXEL_UNPACK_BUFFER")
_TEXTURE_BARRIERS = sum(
    enums(
        "TEXTURE_FETCH_BARRIER_BIT SHADER_IMAGE_ACCESS_BARRIER_BIT TEXTURE_UPDATE_BARRIER_BIT FRAMEBUFFER_BARRIER_BIT"
    )
)
_MASK_GROUPS = {
    "colour": GL.COLOR_BUFFER_BIT,
    "depth": GL.DEPTH_BUFFER_BIT,
    "depth test": GL.DEPTH_BUFFER_BIT | GL.ENABLE_BIT,
}
"""The attribute groups that save each of `Context.masked`."""
_STAGE_BITS = [1 << shift for shift in range(6)]


def _text(data: object) -> str:
    return bytes(data).decode("utf-8", "replace") if isinstance(data, bytes | Blob) else ""


@sets("(Gen|Create)Samplers")
def _create_samplers(context: Context, at: At, count: int, names: object) -> None:
    context.share.samplers.update((name, Sampler(name, at)) for name in elements(names) if name)


@sets("DeleteSamplers")
def _delete_samplers(context: Context, at: At, count: int, names: object) -> None:
    for sampler in filter(None, (context.share.samplers.pop(name, None) for name in elements(names))):
        for unit in context.units.values():
            if unit.sampler is sampler:
                unit.sampler, unit.sampler_at = None, at


@sets("ObjectLabel|LabelObject")
def _label(context: Context, at: At, identifier: int, name: int, length: int, label: object) -> None:
    objects = context.textures if identifier == GL.TEXTURE else context.share.samplers
    if identifier in (GL.TEXTURE, GL.SAMPLER) and name in objects:
        objects[name].label = _text(label)


@sets("ShaderSource")
def _shader_source(context: Context, at: At, name: int, count: int, strings: object, lengths: object) -> None:
    source = "".join(map(_text, strings)) if isinstance(strings, tuple) else ""
    context.share.shaders[name][:] = [Shader(source, at)]


@sets("AttachShader")
def _attach_shader(context: Context, at: At, program: int, shader: int) -> None:
    context.share.programs[program].shaders[shader] = context.share.shaders[shader]


@sets("DetachShader")
def _detach_shader(context: Context, at: At, program: int, shader: int) -> None:
    context.share.programs[program].shaders.pop(shader, None)


@sets("Delete(Shader|Object|Program)")
def _delete_program(context: Context, at: At, name: int) -> None:
    context.share.shaders.pop(name, None)
    context.share.programs.pop(name, None)


@sets("LinkProgram")
def _link(context: Context, at: At, name: int) -> None:
    context.share.programs[name].linked_at = at


@sets("UseProgram")
def _use_program(context: Context, at: At, name: int) -> None:
    if name != context.program_name or name in context.share.programs:  # A deleted one lives while it is current.
        context.program, context.program_name = context.share.programs[name] if name else None, name
    context.refresh_executable()


@sets("BindProgramPipeline")
def _bind_pipeline(context: Context, at: At, name: int) -> None:
    context.pipeline = context.pipelines[name] if name else None
    context.refresh_executable()


@sets("UseProgramStages")
def _use_stages(context: Context, at: At, pipeline: int, stages: int, program: int) -> None:
    for bit in _STAGE_BITS:
        if stages & bit and program:
            context.pipelines[pipeline].stages[bit] = context.share.programs[program]
        elif stages & bit:
            context.pipelines[pipeline].stages.pop(bit, None)
    context.refresh_executable()


@sets("ActiveShaderProgram")
def _activate_stage(context: Context, at: At, pipeline: int, program: int) -> None:
    context.pipelines[pipeline].active = context.share.programs[program] if program else None


@sets("DeleteProgramPipelines")
def _delete_pipelines(context: Context, at: At, count: int, names: object) -> None:
    if context.pipeline in [context.pipelines.pop(name, None) for name in elements(names)]:
        _bind_pipeline(context, at, 0)


def _set_units(executable: Executable, at: At, location: int, units: tuple[int, ...]) -> None:
    slot = executable.by_location.get(location)
    for unit in units:
        if slot is None:
            return
        slot.unit, slot.set_at = unit, at
        slot = slot.following


@sets("Uniform1iv?")
def _uniform(context: Context, at: At, location: int, value: int, values: object = NEVER) -> None:
    program = context.program or (context.pipeline and context.pipeline.active)
    if not program:
        return
    executable = program.executable
    if location in executable.by_location:
        _set_units(executable, at, location, (value,) if values is NEVER else elements(values, "i"))
    elif executable.switches.get(location) != value:
        executable.switches[location], executable.switched_at = value, at


@sets("ProgramUniform1iv?")
def _program_uniform(context: Context, at: At, name: int, location: int, value: int, values: object = NEVER) -> None:
    units = (value,) if values is NEVER else elements(values, "i")
    _set_units(context.share.programs[name].executable, at, location, units)


@sets("BindFramebuffer")
def _bind_framebuffer(context: Context, at: At, target: int, name: int) -> None:
    if target != GL.READ_FRAMEBUFFER:
        context.draw_framebuffer, context.draw_framebuffer_at = context.framebuffer(name), at
    if target != GL.DRAW_FRAMEBUFFER:
        context.read_framebuffer = context.framebuffer(name)


@sets("DeleteFramebuffers")
def _delete_framebuffers(context: Context, at: At, count: int, names: object) -> None:
    for framebuffer in (context.framebuffers.pop(name, None) for name in elements(names) if name):
        if framebuffer:
            framebuffer.stamp = new_stamp()
        if framebuffer is context.draw_framebuffer:
            _bind_framebuffer(context, at, GL.DRAW_FRAMEBUFFER, 0)
        if framebuffer is context.read_framebuffer:
            _bind_framebuffer(context, at, GL.READ_FRAMEBUFFER, 0)


def _framebuffer_setter(bound: str, named: str) -> Callable[[Setter], Setter]:
    """Registers both spellings of a setter, which takes the framebuffer in place of the first argument."""

    def register(setter: Setter) -> Setter:
        def by_target(context: Context, at: At, target: int, *args: Any) -> None:
            setter(context, at, context.bound_framebuffer(target), *args)

        sets(bound)(by_target)
        sets(named)(lambda context, at, name, *args: setter(context, at, context.framebuffer(name), *args))
        return setter

    return register


@_framebuffer_setter("FramebufferTexture(Layer)?", "NamedFramebufferTexture(Layer)?")
def _attach(
    context: Context, at: At, framebuffer: Framebuffer, point: int, name: int, level: int, layer: int = ALL_LAYERS
) -> None:
    texture = context.textures.get(name)
    if texture and texture.target in TARGETS:
        texture.used_at, texture.attached = at, True
        framebuffer.attach(point, Attachment(texture, level, layer, at))
    else:
        framebuffer.attach(point, None)


@_framebuffer_setter("FramebufferTexture[123]D(Multisample)?", "NamedFramebufferTexture[123]D")
def _attach_image(
    context: Context, at: At, framebuffer: Framebuffer, point: int, target: int, name: int, level: int, layer: int = 0
) -> None:
    _attach(context, at, framebuffer, point, name, level, CUBE_FACES.index(target) if target in CUBE_FACES else layer)


@_framebuffer_setter("FramebufferTextureMultiviewOVR", "NamedFramebufferTextureMultiviewOVR")
def _attach_views(context: Context, at: At, framebuffer: Framebuffer, *args: int) -> None:
    _attach(context, at, framebuffer, *args[:3])


@_framebuffer_setter("FramebufferRenderbuffer", "NamedFramebufferRenderbuffer")
def _attach_renderbuffer(context: Context, at: At, framebuffer: Framebuffer, point: int, _: int, name: int) -> None:
    framebuffer.attach(point, None, context.share.renderbuffer(name) if name else None)


@_framebuffer_setter("FramebufferParameteri", "NamedFramebufferParameteri")
def _framebuffer_parameter(context: Context, at: At, framebuffer: Framebuffer, pname: int, value: int) -> None:
    if pname == GL.FRAMEBUFFER_DEFAULT_WIDTH:
        framebuffer.has_default_size, framebuffer.stamp = value > 0, new_stamp()


@_framebuffer_setter("(Invalidate|Discard)Framebuffer", "InvalidateNamedFramebufferData")
def _invalidate(context: Context, at: At, framebuffer: Framebuffer, count: int, points: object) -> None:
    for attachment in framebuffer.wholly_at(elements(points)):
        for contents, mask in attachment.layers:
            contents.invalidate(mask, at)
        attachment.texture.end_drawing()


@sets("BindRenderbuffer")
def _bind_renderbuffer(context: Context, at: At, target: int, name: int) -> None:
    context.renderbuffer = name
    context.share.renderbuffer(name)  # A bind makes the object.


@sets("CreateRenderbuffers")
def _create_renderbuffers(context: Context, at: At, count: int, names: object) -> None:
    for name in elements(names):
        context.share.renderbuffer(name)


@sets("NamedRenderbufferStorage(Multisample)?")
def _named_renderbuffer_storage(context: Context, at: At, name: int, *args: int) -> None:
    *samples, format_, width, height = args
    size = (width, height, 1)
    context.share.renderbuffer(name).image = Image(size, format_, at, Contents(format_, size, 1), samples=sum(samples))
    for framebuffer in context.framebuffers.values():
        framebuffer.stamp = new_stamp()


@sets("RenderbufferStorage(Multisample)?")
def _renderbuffer_storage(context: Context, at: At, target: int, *args: int) -> None:
    _named_renderbuffer_storage(context, at, context.renderbuffer, *args)


@sets("DeleteRenderbuffers")
def _delete_renderbuffers(context: Context, at: At, count: int, names: object) -> None:
    deleted = [context.share.renderbuffers.pop(name, None) for name in elements(names)]
    for framebuffer in (context.draw_framebuffer, context.read_framebuffer):
        for point in [point for point, each in framebuffer.renderbuffers.items() if each in deleted]:
            framebuffer.attach(point, None)


@sets("PixelTransfer[if]")
def _pixel_transfer(context: Context, at: At, *_: object) -> None:
    context.scales_pixels = True


@sets("DepthMask")
def _depth_mask(context: Context, at: At, on: int) -> None:
    context.masked = context.masked - {"depth"} if on else context.masked | {"depth"}


@sets("ColorMask")
def _colour_mask(context: Context, at: At, *channels: int) -> None:
    context.masked = context.masked - {"colour"} if any(channels) else context.masked | {"colour"}


@sets("MemoryBarrier(ByRegion)?")
def _memory_barrier(context: Context, at: At, bits: int) -> None:
    context.barrier_at = at
    for contents, store in list(context.stores.items()):
        context.stores[contents] = store._replace(barriers=store.barriers | bits, barrier_at=at)
        store.texture.touch()
        if store.texture.deleted_at is not NEVER or not _TEXTURE_BARRIERS & ~(store.barriers | bits):
            del context.stores[contents]


@sets("(Named)?FramebufferDrawBuffers?")
def _named_draw_buffers(context: Context, at: At, name: int, buffer: int, buffers: object = NEVER) -> None:
    framebuffer = context.framebuffer(name)
    chosen = (buffer,) if buffers is NEVER else elements(buffers)
    framebuffer.draw_buffers_chosen = True
    if chosen != framebuffer.draw_buffers:
        framebuffer.draw_buffers, framebuffer.stamp = chosen, new_stamp()


@sets("DrawBuffers?")
def _draw_buffers(context: Context, at: At, *args: Any) -> None:
    _named_draw_buffers(context, at, context.draw_framebuffer.name, *args)


@sets("(Named)?FramebufferReadBuffer")
def _named_read_buffer(context: Context, at: At, name: int, buffer: int) -> None:
    context.framebuffer(name).read_buffer = buffer


@sets("ReadBuffer")
def _read_buffer(context: Context, at: At, buffer: int) -> None:
    context.read_framebuffer.read_buffer = buffer


@sets("Clear|ClearBuffer(fv|iv|uiv|fi)|BlitFramebuffer|DrawPixels|CopyPixels|Bitmap|Accum|utBitmap(Character|String)")
def _fill_framebuffer(context: Context, at: At, *_: object) -> None:
    context.draw_framebuffer.mark_drawn(at)


@sets("ClearNamedFramebuffer(fv|iv|uiv|fi)")
def _fill_named_framebuffer(context: Context, at: At, name: int, *_: object) -> None:
    context.framebuffer(name).mark_drawn(at)


@sets("BlitNamedFramebuffer")
def _blit_named(context: Context, at: At, source: int, destination: int, *_: object) -> None:
    context.framebuffer(destination).mark_drawn(at)


@sets("BindBuffer")
def _bind_buffer(context: Context, at: At, target: int, name: int) -> None:
    context.buffers[target] = (name, at)
    context.share.buffers[name]  # A bind makes the object.


@sets("BindBuffer(Base|Range)")
def _bind_indexed_buffer(context: Context, at: At, target: int, index: int, name: int, *_: int) -> None:
    _bind_buffer(context, at, target, name)


@sets("(Gen|Create)Buffers")
def _create_buffers(context: Context, at: At, count: int, names: object) -> None:
    for name in elements(names):
        context.share.buffers[name].size = 0


@sets("NamedBuffer(Data|Storage)")
def _named_buffer_data(context: Context, at: At, name: int, size: int | None, *_: object) -> None:
    buffer = context.share.buffers[name]
    buffer.size, buffer.mapped_at = size, NEVER


@sets("Buffer(Data|Storage)")
def _buffer_data(context: Context, at: At, target: int, size: int, *_: object) -> None:
    # The element array binding belongs to the vertex array, which the model does not follow.
    _named_buffer_data(
        context, at, context.bound_buffer(target)[0], None if target == GL.ELEMENT_ARRAY_BUFFER else size
    )


@sets("(Map|Unmap)NamedBuffer(Range)?")
def _map_named_buffer(context: Context, at: At, name: int, *args: int) -> None:
    is_locked = len(args) == 1 or (len(args) == 3 and not args[2] & GL.MAP_PERSISTENT_BIT)
    context.share.buffers[name].mapped_at = at if is_locked else NEVER


@sets("(Map|Unmap)Buffer(Range)?")
def _map_buffer(context: Context, at: At, target: int, *args: int) -> None:
    if target != GL.ELEMENT_ARRAY_BUFFER:
        _map_named_buffer(context, at, context.bound_buffer(target)[0], *args)


@sets("DeleteBuffers")
def _delete_buffers(context: Context, at: At, count: int, names: object) -> None:
    for name in elements(names):
        context.share.buffers.pop(name, None)
        context.buffers.update({target: (0, at) for target, (bound, _) in context.buffers.items() if bound == name})


@sets("PixelStore[if]")
def _pixel_store(context: Context, at: At, pname: int, value: float) -> None:
    for direction, names in (("unpack", UNPACK_NAMES), ("pack", PACK_NAMES)):
        if pname in names:
            store, position = getattr(context, direction), names.index(pname)
            context.store_at[pname] = at
            if store[position] != value and 0 <= value < 1 << 31 and (position or value in (1, 2, 4, 8)):
                setattr(context, direction, store._replace(**{PixelStore._fields[position]: round(value)}))


def _switch_unit(context: Context, at: At, unit: Unit, enabled: frozenset[int]) -> None:
    unit.switched_at.update(dict.fromkeys(enabled ^ unit.enabled, at))
    unit.enabled = enabled
    context.refresh_executable()


def _switch(context: Context, at: At, capability: int, index: int | None, *, on: bool) -> None:
    if capability in FIXED_FUNCTION_TARGETS:
        unit = context.unit if index is None else context.units[index]
        if (capability in unit.enabled) != on:
            _switch_unit(context, at, unit, unit.enabled ^ {capability})
    elif capability in _TRACKED_CAPABILITIES and (capability in context.enabled) != on:
        context.enabled ^= {capability}
        context.enabled_at[capability] = at
        context.refresh_executable()
    elif capability == GL.DEPTH_TEST:
        context.masked = context.masked - {"depth test"} if on else context.masked | {"depth test"}
    elif capability == GL.RASTERIZER_DISCARD:
        context.masked = context.masked | {"fragments"} if on else context.masked - {"fragments"}


@sets("Enablei?")
def _enable(context: Context, at: At, capability: int, index: int | None = None) -> None:
    _switch(context, at, capability, index, on=True)


@sets("Disablei?")
def _disable(context: Context, at: At, capability: int, index: int | None = None) -> None:
    _switch(context, at, capability, index, on=False)


@sets("PushAttrib")
def _push_attributes(context: Context, at: At, mask: int) -> None:
    """OpenGL 4.6 compatibility §21.6."""
    active, capabilities, masked = context.unit, set(context.enabled), context.masked
    saved = {index: (unit.enabled, dict(unit.bindings)) for index, unit in context.units.items()}
    bound = {texture for _, bindings in saved.values() for texture, _ in bindings.values()}
    parameters = [(t, dict(t.values), dict(t.set_at)) for t in bound] if mask & GL.TEXTURE_BIT else []

    def restore(at: At) -> None:
        if mask & GL.ENABLE_BIT:
            context.enabled = capabilities
        popped = {name for name, groups in _MASK_GROUPS.items() if mask & groups}
        context.masked = context.masked - popped | masked & popped
        for index, unit in context.units.items():
            enabled, bindings = saved.get(index) or (frozenset(), Unit(index, context.units.defaults).bindings)
            if mask & GL.TEXTURE_BIT:
                unit.bindings.update({t: b for t, b in bindings.items() if b[0].deleted_at is NEVER})
                context.unit = active
            if mask & (GL.TEXTURE_BIT | GL.ENABLE_BIT):
                _switch_unit(context, at, unit, enabled)
        for texture, values, set_at in parameters:
            if texture.values != values:
                texture.values, texture.set_at = values, set_at
                texture.touch()

    context.attribute_stack.append(restore)


@sets("PushClientAttrib")
def _push_client_attributes(context: Context, at: At, mask: int) -> None:
    saved = context.pack, context.unpack, dict(context.store_at)
    buffers = {target: context.bound_buffer(target) for target in _PIXEL_BUFFERS}

    def restore(at: At) -> None:
        if mask & GL.CLIENT_PIXEL_STORE_BIT:
            context.pack, context.unpack, context.store_at = saved
            context.buffers.update(buffers)

    context.client_attribute_stack.append(restore)


@sets("PopAttrib")
def _pop_attributes(context: Context, at: At) -> None:
    if context.attribute_stack:
        context.attribute_stack.pop()(at)


@sets("PopClientAttrib")
def _pop_client_attributes(context: Context, at: At) -> None:
    if context.client_attribute_stack:
        context.client_attribute_stack.pop()(at)


@sets("NewList")
def _new_list(context: Context, at: At, name: int, mode: int) -> None:
    context.compiling = (name, mode, [])


@sets("EndList")
def _end_list(context: Context, at: At) -> None:
    if context.compiling:
        name, _, calls = context.compiling
        context.share.lists[name] = calls
        context.compiling = None


@sets("DeleteLists")
def _delete_lists(context: Context, at: At, first: int, count: int) -> None:
    lists = context.share.lists
    for name in range(first, first + count) if count < len(lists) else [n for n in lists if 0 <= n - first < count]:
        lists.pop(name, None)


@sets("ListBase")
def _list_base(context: Context, at: At, base: int) -> None:
    context.list_base = base
