"""Where Mesa departs from the specification, which the model follows. The checks excuse these and no others.

A row says which faults Mesa may overlook and which errors it may raise, for the calls that it applies to. The rest of
the model's prediction must still hold for such a call.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from gltrace.model import operations as op
from gltrace.model.completeness import RectangleState, base_fault, find_incompleteness
from gltrace.model.context import Context
from gltrace.model.sampling import Sampling
from gltrace.model.textures import Image, Texture
from gltrace.rules.base import ENUM, OPERATION, VALUE, Problem
from gltrace.spec.enums import GL, enum_name
from gltrace.spec.formats import FORMATS, Format
from gltrace.spec.parameters import CLAMPING_WRAPS
from gltrace.spec.targets import PROXIES
from gltrace.trace.records import Call

_PLAIN = FORMATS[GL.RGBA8]


class Case(NamedTuple):
    """A call, with the state before it."""

    call: Call
    operation: Any
    faults: list[Problem]
    replaced_levels: set[tuple[Texture, int]]
    """Those that a texture had when it was given storage."""
    reads_attachments: bool

    def has(self, pattern: str) -> bool:
        return any(matches(pattern, fault) for fault in self.faults)

    def argument(self, name: str) -> Any:
        return self.call.arguments.get(name, 0)

    @property
    def textures(self) -> list[Texture]:
        subjects = [part for part in self.operation if isinstance(part, op.Subject)]
        return [subject.texture for subject in subjects if subject.texture and subject.texture.target]

    @property
    def target(self) -> int:
        return next((part.target for part in self.operation if isinstance(part, op.Subject)), 0)

    @property
    def regions(self) -> list[op.Region]:
        return [part for part in self.operation if isinstance(part, op.Region)]

    @property
    def images(self) -> list[Image]:
        """At the level that the call works on."""
        levels = [region.level for region in self.regions] or [each.level_range()[0] for each in self.textures]
        return [image for texture, level in zip(self.textures, levels) for image in texture.level_images(level)]

    @property
    def formats(self) -> list[Format]:
        if hasattr(self.operation, "internal_format"):
            return [FORMATS.get(self.operation.internal_format, _PLAIN)]
        return [image.format or _PLAIN for image in self.images]

    @property
    def has_buffer(self) -> bool:
        return any(isinstance(part, op.Pixels | op.Blocks) and part.buffer for part in self.operation)

    @property
    def is_empty(self) -> bool:
        return any(min(region.size) <= 0 for region in self.regions)


def matches(pattern: str, fault: Problem) -> bool:
    return bool(pattern and re.search(pattern, f"{fault.rule.id} {fault.why}"))


class Effect(NamedTuple):
    functions: str
    """A pattern over names, less `gl`."""
    when: Callable[[Case], object] = lambda case: True
    raises: tuple[int, ...] = ()
    overlooks: str = ""
    """A pattern over a fault's rule id and reason."""


class Deviation(NamedTuple):
    section: str
    what: str
    effects: tuple[Effect, ...] = ()
    sampled: Callable[[Sampling], object] = lambda sampling: False
    """Where the completeness verdict may differ."""

    def __str__(self) -> str:
        return f"§{self.section} {self.what}"


def _max_level(texture: Texture) -> int:
    return min(texture[GL.TEXTURE_MAX_LEVEL], (texture.immutable_levels or 1001) - 1)


def is_clamped(texture: Texture) -> bool:
    return bool(texture.immutable_levels and texture[GL.TEXTURE_BASE_LEVEL] > _max_level(texture))


def _is_mobile_format(format_: Format) -> bool:
    return format_.view_class.startswith(("ETC2", "EAC", "ASTC"))


def _never_bound(case: Case) -> bool:
    name = case.argument("origtexture")
    return case.has("never been bound") or (case.has("TEX502.*not a texture") and name not in (0, 777))


def _lacks_image(case: Case) -> bool:
    faces = 6 if case.target == GL.TEXTURE_CUBE_MAP else 1
    return bool(case.textures) and (case.is_empty or case.target == GL.TEXTURE_BUFFER or len(case.images) < faces)


def _is_left_open(case: Case) -> bool:
    """The driver also rounds sample counts as it likes."""
    images = [image for texture in case.textures for image in texture.images.values()]
    return not all((image.format or _PLAIN).sized for image in images) or len({i.samples for i in images} - {0}) > 1


def _stops_at_base(case: Case) -> bool:
    texture = case.textures[0]
    is_empty = any(not min(image.size) for image in case.images)
    return is_empty or texture[GL.TEXTURE_BASE_LEVEL] >= texture[GL.TEXTURE_MAX_LEVEL]


def _past_max_level(case: Case) -> bool:
    return any(case.regions[0].level > _max_level(texture) for texture in case.textures)


def _sets(case: Case, pname: int) -> Any:
    return case.operation.settings.get(pname) if case.target == GL.TEXTURE_RECTANGLE else None


_DEFINES = "(Compressed|Copy)?Tex(ture)?(Image|Storage)"
_TAKES_PLAIN_DATA = "(Copy)?Tex(ture)?(Sub)?Image.D"
_FLAT_TARGETS = (GL.TEXTURE_1D, GL.TEXTURE_1D_ARRAY, GL.TEXTURE_RECTANGLE, GL.TEXTURE_3D)

# fmt: off
DEVIATIONS = [
    Deviation("8.1", "A name that was never bound counts as an object, without a target or storage", (
        Effect("BindImageTexture|Invalidate", _never_bound, overlooks="TEX303"),
        Effect("CompressedTextureSub|GenerateTexture|TextureStorage|GetTextureImage", _never_bound, (ENUM,)),
        Effect("GetTextureSub", _never_bound, (VALUE,)),
        Effect("CopyImage|TextureView", _never_bound, (OPERATION,)),
        Effect("CopyImage", lambda case: case.has("not the name of a renderbuffer"), (OPERATION,)),
    )),
    Deviation("8.1, 8.26", "A bad unit or access mode is INVALID_VALUE, and an image needs no buffer", (
        Effect("BindImageTextures", overlooks="has no buffer"),
        Effect("BindTextureUnit", lambda case: case.argument("unit") >= 80, (VALUE,)),
        Effect("BindImageTexture$", lambda case: case.has("not an access mode"), (VALUE,)),
    )),
    Deviation("8.2, 8.10, 8.18", "Rectangles get more checks in glTexParameter, and none as views or under samplers", (
        Effect("Tex.*Parameter", lambda case: _sets(case, GL.TEXTURE_MAX_LEVEL), (VALUE,)),
        Effect("Tex.*Parameter", lambda case: _sets(case, GL.TEXTURE_WRAP_R) not in (None, *CLAMPING_WRAPS), (ENUM,)),
        Effect("Tex.*Parameter", lambda case: case.textures and case.textures[0].origin,
               overlooks="RECTANGLE cannot be GL_(REPEAT|NEAREST_MIPMAP_LINEAR)"),
    ), lambda sampling: isinstance(find_incompleteness(sampling), RectangleState)),
    Deviation("8.4.4", "Core profiles take legacy pixel formats, and a float type that does not fit is INVALID_ENUM", (
        Effect("", overlooks="TEX406.*(which core profiles lack|GL_HALF_FLOAT_OES needs)"),
        Effect("", lambda case: case.has("HALF_FLOAT_OES needs"), (OPERATION,)),
        Effect("", lambda case: case.has("TEX406.*(FLOAT|9_9_9_REV|11F_REV) does not go"), (ENUM,)),
    )),
    Deviation("8.5, 8.6, 8.21", "Stencil takes colour data, clears mix depth with depth-stencil, copies ignore sRGB", (
        Effect("Tex|Clear", overlooks="TEX407.*the texture is GL_STENCIL_INDEX"),
        Effect("Clear", overlooks="TEX407.*is GL_DEPTH.*is GL_DEPTH"),
        Effect("CopyTexImage", lambda case: not case.formats[0].integer, overlooks="another kind of colour"),
    )),
    Deviation("8.5, 9.4", "Left to the driver: what unsized and generic formats become, and what it renders to", (
        Effect("CopyImage", _is_left_open, (OPERATION,)),
        Effect(".*Multisample", lambda case: case.formats[0].legacy or case.formats[0].srgb, (ENUM,)),
        Effect("CopyTex", lambda case: case.reads_attachments, (GL.INVALID_FRAMEBUFFER_OPERATION,)),
        Effect("Get|Clear|Cop|.*Sub|Generate", lambda case: any(each.generic for each in case.formats),
               (OPERATION, VALUE)),
    ), lambda sampling: any(not image.format.sized for image in sampling.texture.images.values())
        and not find_incompleteness(sampling)),
    Deviation("8.5, 8.14.4", "Nothing is compressed into ETC2, EAC or ASTC", (
        Effect(_TAKES_PLAIN_DATA, lambda case: any(map(_is_mobile_format, case.formats)), (OPERATION,)),
        Effect("Generate", lambda case: any(map(_is_mobile_format, case.formats)), (OPERATION, GL.OUT_OF_MEMORY)),
    )),
    Deviation("8.5, 8.8, 8.19", "GL_BGRA and some unsized, legacy and unrenderable formats are taken where none is", (
        Effect(_DEFINES, lambda case: case.argument("internalformat") in (GL.BGRA, GL.BGRA8_EXT), (ENUM, OPERATION),
               "TEX404"),
        Effect(".*Storage", overlooks=r"(_SNORM|\b[1-4]|COMPRESSED\w+|GL_S(RGB|LUM|TENCIL)\w*) is an unsized format"),
        Effect(".*Multisample", overlooks=r"TEX404.*(contexts only|(RGB9_E5|\b[1-4]) cannot be rendered)"),
    )),
    Deviation("8.5.3, 8.6, 8.22", "Proxies get the checks of a real texture, or none; cube levels go by width", (
        Effect(".*SubImage|TextureImage|TexStorage.DMulti", lambda case: case.argument("target") in PROXIES,
               (OPERATION, VALUE)),
        Effect(_DEFINES, lambda case: case.argument("target") in PROXIES and case.has_buffer, (OPERATION,)),
        Effect(_DEFINES, lambda case: case.argument("target") == GL.PROXY_TEXTURE_CUBE_MAP_ARRAY,
               overlooks="TEX403.*(square|counts faces)"),
        Effect(".*Storage", lambda case: case.target in (GL.TEXTURE_CUBE_MAP, GL.TEXTURE_CUBE_MAP_ARRAY)
               and case.operation.levels > case.operation.size[0].bit_length(), (OPERATION,)),
    )),
    Deviation("8.7", "Compressed data for a 1D, rectangle or 3D target, or of a negative size, raises another error", (
        Effect(_DEFINES, lambda case: case.target in _FLAT_TARGETS and case.formats[0].block, (ENUM,)),
        Effect("Compressed", lambda case: case.target in _FLAT_TARGETS[:2], (ENUM,)),
        Effect("Compressed", lambda case: case.target == GL.TEXTURE_3D, (OPERATION,)),
        Effect("Compressed", lambda case: case.has_buffer and case.argument("imageSize") < 0, (OPERATION,)),
    )),
    Deviation("8.7, 8.14.4, 8.19", "Some by-name calls on the wrong target raise INVALID_ENUM", (
        Effect("CompressedTextureSub|GenerateTexture|TextureStorage", lambda case: case.has("TEX302"), (ENUM,)),
    )),
    Deviation("8.11.4, 18.3.2", "Downloads and copies of compressed texels go by whole blocks", (
        Effect("GetTextureSub|CopyImage", lambda case: any(each.block for each in case.formats), (VALUE,)),
        Effect("CopyImage", lambda case: any(each.block for each in case.formats), overlooks="TEX411"),
    )),
    Deviation("8.11.4, 8.21, 18.3.2", "A missing image or an empty region ends the checks early", (
        Effect("Get", _lacks_image, overlooks="TEX(302|407|408|411|412)"),
        Effect("GetCompressed", _lacks_image, (VALUE,)),
        Effect("Clear", _lacks_image, overlooks="TEX412.*not been defined"),
        Effect("Get", overlooks="TEX412.*six faces alike"),
        Effect("ClearTexSub", lambda case: case.is_empty, overlooks="TEX4(0[67]|1[123])"),
        Effect("Clear", lambda case: case.has("TEX411 the \\w+ is -") or _lacks_image(case), (OPERATION,)),
        Effect("CopyImage", lambda case: case.is_empty, overlooks="TEX41[15]"),
    )),
    Deviation("8.14.3", "An immutable level range is clamped when it is set, and a reversed one passes a copy", (
        Effect("CopyImage|Generate|Get(Compressed)?Texture", lambda case: any(map(is_clamped, case.textures)),
               (OPERATION,)),
        Effect("CopyImage", lambda case: any(each[GL.TEXTURE_BASE_LEVEL] > each[GL.TEXTURE_MAX_LEVEL]
               for each in case.textures), overlooks="TEX415.*incomplete"),
    )),
    Deviation("8.14.4", "Mipmap generation needs a base image that can be filtered, and may stop before checking", (
        Effect("Generate", lambda case: case.textures and base_fault(case.textures[0]), (OPERATION, GL.OUT_OF_MEMORY)),
        Effect("Generate", lambda case: any(each.integer or each.stencil for each in case.formats), (OPERATION,)),
        Effect("Generate", lambda case: case.textures and _stops_at_base(case), overlooks="TEX416"),
    )),
    Deviation("8.18", "A view may have no layers", (
        Effect("TextureView", overlooks="numlayers is 0"),
    )),
    Deviation("8.19", "Storage leaves the higher levels of an earlier glTexImage in place", (
        Effect("", lambda case: any((texture, region.level) in case.replaced_levels
               for texture, region in zip(case.textures, case.regions)), (VALUE, OPERATION), "TEX4(07|1[125])"),
    )),
    Deviation("8.20", "Invalidation raises INVALID_VALUE only, goes by the max level, and gives a cube one layer", (
        Effect("Invalidate", lambda case: case.has("TEX303|TEX411 the region") or _past_max_level(case), (VALUE,)),
        Effect("InvalidateTexSub", lambda case: case.target == GL.TEXTURE_CUBE_MAP, (VALUE,)),
        Effect("Invalidate", overlooks=r"TEX402.*has levels|TEX411 the \w+ is -"),
    )),
]
# fmt: on
# differential.py asks the driver about these two, and the model then gives the texture up.
MADE_BY_FAILED_CALL = Deviation("2.3.1", "An EXT_direct_state_access call makes its texture even if it fails")
NOTHING_GENERATED = Deviation("8.14.4", "Mipmap generation may do nothing if it is automatic, or higher levels exist")


def excuses(case: Case) -> list[Deviation]:
    """The rows that it takes to turn the model's prediction into the driver's answer. Empty if they cannot."""
    name, error = case.call.function.name[2:], case.call.error
    applying = [
        (row, effect)
        for row in DEVIATIONS
        for effect in row.effects
        if re.match(effect.functions, name) and effect.when(case)
    ]
    if error:
        return [row for row, effect in applying if error in effect.raises][:1]
    rows = [next((row for row, effect in applying if matches(effect.overlooks, each)), None) for each in case.faults]
    return [] if None in rows else list(dict.fromkeys(filter(None, rows)))


class Verdict(NamedTuple):
    agrees: bool
    required: list[Problem]
    excuses: list[Deviation]

    @property
    def said(self) -> str:
        return (
            "; ".join(f"{enum_name(each.gl_error)}, {each.rule.id} {each.why}" for each in self.required) or "no error"
        )


class Audit:
    """Holds the model's prediction of each call in a run against the driver's error."""

    def __init__(self) -> None:
        self._replaced_levels: set[tuple[Texture, int]] = set()

    def judge(self, call: Call, operation: op.Operation, problems: list[Problem], context: Context) -> Verdict | None:
        """Before the operation is applied. None where the model has given up a texture that the call uses."""
        if not all(texture.known for texture in textures_in(operation, context)):
            return None
        required = [problem for problem in problems if problem.gl_error and problem.required]
        agrees = call.error in {problem.gl_error for problem in required} or not (required or call.error)
        case = Case(call, operation, required, self._replaced_levels, bool(context.read_framebuffer.attachments))
        verdict = Verdict(agrees, required, [] if agrees else excuses(case))
        if isinstance(operation, op.AllocateStorage) and not call.error and (texture := operation.subject.texture):
            self._replaced_levels |= {(texture, level) for _, level in texture.images if level >= operation.levels}
        return verdict


def textures_in(operation: op.Operation, context: Context) -> list[Texture]:
    found = [getattr(part, "texture", None) for part in operation]
    found += [context.textures.get(getattr(operation, field, 0)) for field in ("origin_name", "name")]
    return [each for each in (*found, getattr(operation, "texture", None)) if isinstance(each, Texture)]
