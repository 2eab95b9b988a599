"""Lowers each spelling of a texture call (bind-to-edit, by name, EXT, 1D to 3D) to one operation."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from gltrace.model import operations as op
from gltrace.model.context import Context, Unit
from gltrace.model.history import At
from gltrace.model.registry import Registry
from gltrace.spec import calls
from gltrace.spec.calls import Function
from gltrace.spec.enums import GL
from gltrace.spec.pixels import PixelStore
from gltrace.spec.targets import PROXIES, TARGETS, Size, split_face
from gltrace.trace.records import Call, elements

_TEX = "(Tex|Texture|MultiTex)"
_MOST_UNITS = 4096


@cache
def _argument_names(function_name: str) -> tuple[str, ...]:
    return tuple(parameter.name.lower() for parameter in calls.function(function_name).parameters)


@cache
def _axes(function_name: str) -> int:
    found = re.search("([123])D", function_name)
    return int(found[1]) if found else 0


class Arguments(dict[str, Any]):
    """A call's arguments by lower-case name. The registry names them alike in all spellings."""

    def __init__(self, call: Call, context: Context) -> None:
        super().__init__(zip(_argument_names(call.function.name), call.args))
        self.call = call
        self.context = context
        self.name = call.function.name
        self.at: At = (call.index, call.site)

    @property
    def axes(self) -> int:
        return _axes(self.name)

    @property
    def size(self) -> Size:
        return self["width"], self.get("height", 1), self.get("depth", 1)

    @property
    def unit(self) -> Unit:
        return self.context.units[self["texunit"] - GL.TEXTURE0] if "texunit" in self else self.context.unit

    def names(self, count: int) -> tuple[int, ...]:
        """The last argument as object names. Multi-bind calls take NULL for all zeros."""
        data = self.call.args[-1]
        return (0,) * min(count, _MOST_UNITS) if data is None else elements(data)[: max(count, 0)]

    def subject(self) -> op.Subject:
        if "target" not in self:
            return self.named(self["texture"])
        given = self["target"]
        if given in PROXIES:
            return op.Subject(None, PROXIES[given], given, proxy=True)
        target, face = split_face(given)
        if target not in TARGETS:
            return op.Subject(None, target, given)
        if "texture" in self:
            texture = self.context.texture_named(self["texture"], target, self.at)
            return op.Subject(texture, target, given, self["texture"], face)
        texture, bound_at = self.unit.bindings[target]
        return op.Subject(texture, target, given, None, face, bound_at=bound_at)

    def named(self, name: int) -> op.Subject:
        texture = self.context.textures.get(name)
        return (
            op.Subject(texture, texture.target, None, name)
            if texture and texture.target
            else op.Subject(None, 0, None, name)
        )

    def region(self, subject: op.Subject) -> op.Region:
        level = self.get("level", self.get("lod", 0))
        if "xoffset" not in self:
            return op.whole_level(subject, level)
        return op.Region(level, (self["xoffset"], self.get("yoffset", 0), self.get("zoffset", subject.face)), self.size)

    def transfer(self, axes: int, store: PixelStore, buffer_target: int) -> op.Pixels | op.Blocks:
        data, (buffer, _) = self.call.args[-1], self.context.bound_buffer(buffer_target)
        if "Compressed" in self.name:
            format_ = self.get("format", self.get("internalformat", 0))
            return op.Blocks(format_, self.get("imagesize", 0), data, buffer, self.call.array)
        return op.Pixels(self["format"], self["type"], data, store, axes, buffer, self.call.array)

    def source(self) -> op.Source:
        if "Copy" in self.name:
            return op.FramebufferPixels(self["x"], self["y"])
        return self.transfer(self.axes, self.context.unpack, GL.PIXEL_UNPACK_BUFFER)


lowers: Registry[Callable[[Arguments], op.Operation]] = Registry()


def is_operation(function: Function) -> bool:
    return function.role in ("draw", "dispatch") or lowers.find(function) is not None


def lower(call: Call, context: Context) -> op.Operation:
    lowering = lowers.find(call.function)
    return lowering(Arguments(call, context)) if lowering else op.Draw(compute=call.function.role == "dispatch")


@lowers("(Gen|Create)Textures")
def _create(a: Arguments) -> op.Operation:
    return op.CreateTextures(a["n"], elements(a["textures"]), a.get("target"))


@lowers("DeleteTextures")
def _delete(a: Arguments) -> op.Operation:
    return op.DeleteTextures(a["n"], a.names(a["n"]))


@lowers("ActiveTexture")
def _select(a: Arguments) -> op.Operation:
    return op.SelectUnit(a["texture"])


@lowers("Bind(Multi)?Texture")
def _bind(a: Arguments) -> op.Operation:
    return op.BindTexture(a.unit, a["target"], a.context.texture_named(a["texture"], a["target"], a.at))


@lowers("BindTextureUnit")
def _bind_unit(a: Arguments) -> op.Operation:
    return op.BindUnits(a["unit"], (a["texture"],))


@lowers("BindSampler")
def _bind_sampler(a: Arguments) -> op.Operation:
    return op.BindSamplers(a["unit"], (a["sampler"],))


@lowers("Bind(Textures|Samplers|ImageTextures)")
def _bind_many(a: Arguments) -> op.Operation:
    operation = op.BindImages if "Image" in a.name else op.BindSamplers if "Sampler" in a.name else op.BindUnits
    return operation(a["first"], a.names(a["count"]), a["count"])


@lowers("BindImageTexture")
def _bind_image(a: Arguments) -> op.Operation:
    layer = None if a["layered"] else a["layer"]
    return op.BindImages(a.call.args[0], (a["texture"],), None, a["level"], layer, a["access"], a["format"], a["layer"])


@lowers(f"(Compressed|Copy)?{_TEX}Image[123]D")
def _define(a: Arguments) -> op.Operation:
    return op.DefineImage(a.subject(), a.axes, a["level"], a["internalformat"], a.size, a["border"], a.source())


@lowers("TexImage[23]DMultisample")
def _define_multisample(a: Arguments) -> op.Operation:
    return op.DefineImage(a.subject(), a.axes, 0, a["internalformat"], a.size, 0, None, a["samples"])


@lowers(f"{_TEX}Storage[123]D(Multisample)?")
def _allocate(a: Arguments) -> op.Operation:
    return op.AllocateStorage(a.subject(), a.axes, a.get("levels", 1), a["internalformat"], a.size, a.get("samples"))


@lowers(f"(Compressed|Copy)?{_TEX}SubImage[123]D")
def _write(a: Arguments) -> op.Operation:
    subject = a.subject()
    return op.WriteRegion(subject, a.axes, a.region(subject), a.source())


@lowers("ClearTex(Sub)?Image")
def _clear(a: Arguments) -> op.Operation:
    subject = a.subject()
    return op.WriteRegion(subject, 0, a.region(subject), op.ClearValue(a["format"], a["type"], a["data"]))


@lowers("InvalidateTex(Sub)?Image")
def _invalidate(a: Arguments) -> op.Operation:
    subject = a.subject()
    return op.Invalidate(subject, a.region(subject))


@lowers(f"Getn?(Compressed)?{_TEX}(Sub)?Image")
def _read(a: Arguments) -> op.Operation:
    subject = a.subject()
    shape = TARGETS.get(subject.target)
    axes = 3 if shape and shape.faces > 1 and subject.given_target is None else shape.call_axes if shape else 2
    destination = a.transfer(axes, a.context.pack, GL.PIXEL_PACK_BUFFER)
    return op.ReadRegion(subject, a.region(subject), "xoffset" not in a, destination, a.get("bufsize"))


@lowers("CopyImageSubData(NV)?")
def _copy(a: Arguments) -> op.Operation:
    *sides, width, height, depth = a.call.args

    def side(name: int, target: int, level: int, x: int, y: int, z: int) -> tuple[op.Subject, op.Region]:
        texture = None if target == GL.RENDERBUFFER else a.named(name).texture
        # This call alone counts a 1D array's layers along z.
        offset, size = (
            ((x, z, y), (width, depth, height))
            if target == GL.TEXTURE_1D_ARRAY
            else ((x, y, z), (width, height, depth))
        )
        return op.Subject(texture, target, target, name), op.Region(level, offset, size)

    return op.CopyRegion(*side(*sides[:6]), *side(*sides[6:]), a.name.endswith("NV"))


@lowers("Generate(Texture|MultiTex)?Mipmap")
def _generate_mipmap(a: Arguments) -> op.Operation:
    return op.GenerateMipmap(a.subject())


@lowers("TextureView")
def _view(a: Arguments) -> op.Operation:
    return op.MakeView(*a.call.args)


@lowers(f"{_TEX}Buffer(Range)?")
def _attach_buffer(a: Arguments) -> op.Operation:
    span = (a["offset"], a["size"]) if "offset" in a else None
    return op.AttachBuffer(a.subject(), a["internalformat"], a["buffer"], span)


@lowers(f"({_TEX}|Sampler)Parameter(I?u?i|f)v?")
def _set_parameter(a: Arguments) -> op.Operation:
    last, value = a.call.function.parameters[-1], a.call.args[-1]
    values = elements(value, last.code) if last.is_pointer else (value,)
    subject = None if "sampler" in a else a.subject()
    return op.SetParameter(subject, a.get("sampler"), a["pname"], values, last.is_pointer, "Parameteriv" in a.name)


@lowers("Check(Named)?FramebufferStatus")
def _check_framebuffer(a: Arguments) -> op.Operation:
    bound = a.context.bound_framebuffer(a["target"])
    return op.CheckFramebuffer(a.context.framebuffers.get(a.get("framebuffer", -1), bound))


@lowers(f"uBuild[123]DMipmap.+|EGLImageTargetTex.*|{_TEX}(StorageMem|StorageSparse|Image[23]DMultisample.).*")
def _replace_storage(a: Arguments) -> op.Operation:
    return op.ReplaceStorage(a.subject())
