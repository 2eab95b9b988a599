"""Storage and contents of textures, renderbuffers and buffers."""

from typing import Any

from gltrace.spec.enums import GL
from gltrace.spec.formats import FORMATS
from gltrace.spec.targets import PROXIES
from gltrace.trace.records import Call, MappedWrite
from replay.extract.effects import framebuffers as fb
from replay.extract.effects.registry import effect
from replay.extract.graph import NOTHING, OPTIONAL
from replay.extract.state import Choice, Context, Thing, face_of, kind_of

_TEX = "(Tex|Texture|MultiTex)"
_AXES = (("xoffset", "width"), ("yoffset", "height"), ("zoffset", "depth"))
_ALL = range(1 << 62)


def _span(start: int, length: int) -> range:
    return range(start, start + length)


def unpacking(c: Context) -> list[int]:
    return [c.unpack.read(), *c.bound_whole("buffer", GL.PIXEL_UNPACK_BUFFER)]


def _source(c: Context, call: Call, texture: Thing) -> list[int]:
    """Where a write's texels come from."""
    if "Copy" in call.function.name:
        stored = FORMATS.get(call.arguments.get("internalformat", texture.facts.get("format", 0)))
        aspects = ("colour",) if stored and not stored.depth and not stored.stencil else fb.ASPECTS
        return [c.unpack.read(), *fb.read_pixels(c, c.bound("framebuffer", True), aspects)]
    return [] if "Clear" in call.function.name or "Multisample" in call.function.name else unpacking(c)


def _describe(thing: Thing, face: int, level: int, arguments: dict[str, Any]) -> None:
    thing.facts["size", face, level] = (arguments["width"], arguments.get("height", 1))
    thing.facts["format"] = arguments["internalformat"]
    thing.facts["layered"] = "depth" in arguments or arguments.get("target") not in (GL.TEXTURE_2D, GL.RENDERBUFFER)


@effect(rf"(Compressed|Copy)?{_TEX}Image[123]D(Multisample)?")
def _define(c: Context, call: Call) -> None:
    arguments = call.arguments
    if arguments["target"] in PROXIES:
        c.node()
        return
    texture, bound = c.subject(call, "texture")
    face, level = face_of(arguments["target"]), arguments.get("level", 0)
    node = c.node(bound, texture.origin, texture.settings.read(), *_source(c, call, texture))
    texture.images[level, face] = node
    texture.data.drop(lambda key: key[0] == (texture, face, level))
    texture.drawn.drop(lambda key: key[0][:3] == (texture, face, level))
    _describe(texture, face, level, arguments)
    _follow_with_mipmaps(c, texture)


@effect(rf"(Compressed|Copy)?{_TEX}SubImage[123]D|ClearTex(Sub)?Image", OPTIONAL)
def _write(c: Context, call: Call) -> None:
    (texture, bound), arguments = c.subject(call, "texture"), call.arguments
    box = tuple(
        _span(arguments.get(at, 0), arguments.get(size, 1)) if "width" in arguments else _ALL for at, size in _AXES
    )
    node = c.node(bound, *texture.shape(arguments["level"]), c.barriers.read(), *_source(c, call, texture))
    texture.data.cover((texture, face_of(arguments.get("target", 0)), arguments["level"]), box, node)
    _follow_with_mipmaps(c, texture)


@effect(r"Invalidate(Tex(Sub)?Image|Buffer(Sub)?Data)", OPTIONAL)
def _invalidate(c: Context, call: Call) -> None:
    for thing in c.named(call):
        thing.data[("invalidated", *call.args), ()] = c.node(*thing.shape(call.arguments.get("level")))


def _follow_with_mipmaps(c: Context, texture: Thing) -> None:
    if texture.facts.get(GL.GENERATE_MIPMAP):
        _generate_from(c, texture)


def _generate_from(c: Context, texture: Thing, *needs: int) -> None:
    key = ("mipmaps", texture.facts.get(GL.TEXTURE_BASE_LEVEL), texture.facts.get(GL.TEXTURE_MAX_LEVEL))
    texture.images.drop(lambda each: each == key)
    node = texture.images[key] = c.node(*needs, *texture.whole(), c.barriers.read())
    if "viewed" in texture.facts:  # Its views see the new levels, and do not share its images.
        texture.data[(texture, key), ()] = node


@effect(rf"Generate({_TEX})?Mipmap|uBuild[123]DMipmap\w+")
def _generate(c: Context, call: Call) -> None:
    texture, bound = c.subject(call, "texture")
    _generate_from(c, texture, bound, *(unpacking(c) if call.function.library == "GLU" else ()))


@effect(rf"{_TEX}Storage[123]D(Multisample)?|(Named)?RenderbufferStorage(Multisample)?")
def _allocate(c: Context, call: Call) -> None:
    thing, bound = c.subject(call, "renderbuffer" if "Renderbuffer" in call.function.name else "texture")
    node = c.node(bound, thing.origin)
    if call.arguments.get("target") not in PROXIES:
        thing.settings["storage"], thing.facts["levels"] = node, True
        for cells in (thing.images, thing.data, thing.drawn):
            cells.drop()
        _describe(thing, -1, 0, {"target": thing.facts.get("target") or GL.RENDERBUFFER, **call.arguments})


@effect("TextureView")
def _view(c: Context, call: Call) -> None:
    view, parent = c.thing("texture", call.args[0]), c.thing("texture", call.args[2])
    view.origin = c.node(view.origin, parent.origin, parent.settings.read())
    view.data, view.drawn, parent.facts["viewed"] = parent.data, parent.drawn, True
    view.facts.update(target=call.args[1], levels=True, layered=True, viewed=True)


@effect(rf"{_TEX}Buffer(Range)?")
def _texture_buffer(c: Context, call: Call) -> None:
    (texture, bound), buffer = c.subject(call, "texture"), c.thing("buffer", call.arguments["buffer"])
    texture.links["buffer"], texture.settings["storage"] = buffer, c.node(bound, *buffer.shape())


@effect("CopyImageSubData", OPTIONAL)
def _copy_image(c: Context, call: Call) -> None:
    source, target = (c.thing(kind_of(call, position), call.args[position]) for position in (0, 6))
    # Both have to be complete. The size counts the source's texels, which may be blocks of the target's.
    shape = target.shape() if "levels" not in target.facts else target.shape(0)
    target.data[(target, source.facts.get("format"), *call.args[8:]), ()] = c.node(
        *source.whole(), *shape, c.barriers.read()
    )


@effect("(Named)?Buffer(Data|Storage)")
def _allocate_buffer(c: Context, call: Call) -> None:
    buffer, bound = c.subject(call, "buffer")
    buffer.settings["storage"] = node = c.node(bound, buffer.origin)
    buffer.data.drop()
    _end_mapping(c, buffer, node)


@effect("(Named)?BufferSubData|Clear(Named)?Buffer(Sub)?Data")
def _write_buffer(c: Context, call: Call) -> None:
    (buffer, bound), arguments = c.subject(call, "buffer"), call.arguments
    span = _span(arguments["offset"], arguments["size"]) if "size" in arguments else _ALL
    buffer.data.cover("bytes", (span,), c.node(bound, *buffer.shape(), c.barriers.read()))


@effect("(Copy(Named)?|NamedCopy)BufferSubData")
def _copy_buffer(c: Context, call: Call) -> None:
    source, target = (
        Choice(c.thing("buffer", each)) if "Named" in call.function.name else c.bound("buffer", each)
        for each in call.args[:2]
    )
    read, written = (each.value or c.thing("buffer", 0) for each in (source, target))
    node = c.node(source.node, target.node, *read.whole(), *written.shape(), c.barriers.read())
    written.data.cover("bytes", (_span(*call.args[3:]),), node)


@effect("Map(Named)?Buffer(Range)?")
def _map(c: Context, call: Call) -> None:
    buffer, bound = c.subject(call, "buffer")
    buffer.settings["mapped"] = c.node(bound, *buffer.shape(), c.waits.read())
    buffer.facts["mapped from"] = call.arguments.get("offset", 0)


def write_mapped(c: Context, write: MappedWrite) -> None:
    buffer = c.thing("buffer", write.buffer)
    span = _span(buffer.facts.get("mapped from", 0) + write.offset, len(write.data))
    buffer.data.cover("bytes", (span,), c.graph.add([*buffer.shape(), c.waits.read()]))


@effect("FlushMapped(Named)?BufferRange")
def _flush(c: Context, call: Call) -> None:
    buffer, bound = c.subject(call, "buffer")
    span = _span(buffer.facts.get("mapped from", 0) + call.args[1], call.args[2])
    buffer.data.cover("flushed", (span,), c.node(bound, *buffer.shape()))


@effect("Unmap(Named)?Buffer")
def _unmap(c: Context, call: Call) -> None:
    buffer, bound = c.subject(call, "buffer")
    _end_mapping(c, buffer, c.node(bound, *buffer.shape()))


def _end_mapping(c: Context, buffer: Thing, node: int) -> None:
    c.graph.follow(buffer.settings["mapped"], node)
    buffer.settings.drop(lambda key: key == "mapped")


def subjects(c: Context, call: Call) -> list[Choice]:
    """The objects that any call is about: those that it names, and the one bound to its target."""
    found, name = [Choice(thing) for thing in c.named(call)], call.function.core_name
    kinds = {"Tex": "texture", "Mipmap": "texture", "Framebuffer": "framebuffer", "Renderbuffer": "renderbuffer"}
    kind = next((kind for word, kind in {**kinds, "Buffer": "buffer"}.items() if word in name), None)
    if "Framebuffer" in name:
        kind = "framebuffer"
    return [*found, c.subject(call, kind)] if kind and "target" in call.arguments else found


def read_back(c: Context, call: Call, *, is_wanted: bool) -> None:
    """Read-backs and queries. They change nothing, unless their answer goes into a buffer."""
    target = next((each.buffer for each in call.function.parameters if each.buffer), None)
    buffer, bound = c.bound("buffer", getattr(GL, target)) if target else Choice()
    if "QueryBufferObject" in call.function.name:
        buffer = c.thing("buffer", call.args[1])
    if not buffer and not is_wanted:
        return
    needs = [bound, c.barriers.read(), c.pack.read() if target == "PIXEL_PACK_BUFFER" else NOTHING]
    for thing, node in subjects(c, call):
        has_contents = call.function.role == "readback" or "Query" in call.function.name
        needs += [node, *(thing.whole() if has_contents else thing.shape())]
    if "Pixels" in call.function.name:
        needs += fb.read_pixels(c, c.bound("framebuffer", True), fb.aspects_read(call.arguments.get("format")))
    elif "Vertex" in call.function.name:
        needs.append(c.bound("vertex array").node)
    elif "Framebuffer" in call.function.name and call.args:
        needs += fb.completeness(c, c.subject(call, "framebuffer"))
    node = c.node(*needs, *(buffer.shape() if buffer else ()))
    if buffer:  # The same call under the same pack state writes the same bytes.
        place = (call.function.name, c.pack.read(), *(each for each in call.args if type(each) is int))
        buffer.data[place, ()] = node
