"""Random texture calls, legal and illegal, for differential.py."""

import random
import re
import struct
from collections.abc import Iterator

from gltrace.model.context import Context
from gltrace.model.framebuffers import Attachment
from gltrace.model.textures import Texture
from gltrace.rules.transfers import fitting_format
from gltrace.spec import calls
from gltrace.spec.enums import GL, enums
from gltrace.spec.formats import BUFFER_FORMATS, FORMATS, IMAGE_FORMATS
from gltrace.spec.parameters import PARAMETERS
from gltrace.spec.pixels import PIXEL_FORMATS, PIXEL_TYPES
from gltrace.spec.targets import CUBE_FACES, PROXIES, TARGETS
from gltrace.trace.records import ADDRESS

Step = tuple[str, dict[str, object]]
MEMORY = bytes(1 << 22)

_COMMON_FORMATS = enums("""RGBA8 RGBA8 RGBA8 RGB8 R8 RGBA RGBA16F R32F RGBA8UI R32I SRGB8_ALPHA8 DEPTH_COMPONENT24
    DEPTH24_STENCIL8 STENCIL_INDEX8 COMPRESSED_RED_RGTC1 COMPRESSED_RGBA_S3TC_DXT5_EXT RG32F""")
_DEPTH_STENCIL_TYPES = enums("UNSIGNED_INT_24_8 FLOAT_32_UNSIGNED_INT_24_8_REV")
_FAMILIES = {
    "Image": "glTexImage{n}D " * 5 + "glCompressedTexImage{n}D glCopyTexImage{n}D glTextureImage{n}DEXT",
    "Storage": "glTexStorage{n}D glTextureStorage{n}D",
    "Multisample": "glTexImage{n}DMultisample glTexStorage{n}DMultisample glTextureStorage{n}DMultisample",
    "Sub": """glTexSubImage{n}D glTextureSubImage{n}D glCompressedTexSubImage{n}D glCompressedTextureSubImage{n}D
        glCopyTexSubImage{n}D glCopyTextureSubImage{n}D""",
    "Whole": """glClearTexImage glClearTexSubImage glInvalidateTexImage glInvalidateTexSubImage glGetTexImage
        glGetTextureImage glGetTextureSubImage glGetCompressedTexImage glGetCompressedTextureImage glGenerateMipmap
        glGenerateTextureMipmap glBindImageTexture""",
    "Parameter": """glTexParameteri glTexParameteri glTexParameterf glTexParameteriv glTexParameterfv
        glTextureParameteri glTexParameterIuiv glSamplerParameteri glSamplerParameterfv""",
    "Buffer": "glTexBuffer glTexBufferRange glTextureBuffer glTextureBufferRange",
}


def _has_odd_faces(texture: Texture) -> bool:
    """Whether a cube has a level with some faces missing, or with faces of different formats."""
    levels = [texture.level_images(level) for _, level in texture.images]
    return any(len(faces) < 6 or len({face.internal_format for face in faces}) > 1 for faces in levels)


def _is_unsound(attached: Attachment) -> bool:
    image = attached.image
    return not image or image.defined_at[0] > attached.at[0] or bool(attached.texture[GL.TEXTURE_BASE_LEVEL])


class Generator:
    """Starts from a legal call on a texture that the model knows, and spoils some of its arguments."""

    def __init__(self, seed: int, context: Context) -> None:
        self.random = random.Random(seed)
        self.context = context

    def steps(self) -> Iterator[Step]:
        yield "glGenSamplers", {"count": 2}
        yield "glGenBuffers", {"n": 1}
        yield "glBindBuffer", {"target": GL.ARRAY_BUFFER, "buffer": 1}
        yield "glBufferData", {"target": GL.ARRAY_BUFFER, "size": 512, "data": None, "usage": GL.STATIC_DRAW}
        yield "glGenFramebuffers", {"n": 1}
        while True:
            scenes = (self._new_texture, self._edit, self._view, self._copy, self._bind, self._surroundings)
            yield from self.random.choices(scenes, (2, 24, 1, 2, 2, 1))[0]()

    def _maybe(self, legal: object, *others: object, chance: float = 0.06) -> object:
        return self.random.choice(others) if self.random.random() < chance else legal

    def _texture(self) -> Texture | None:
        live = [texture for texture in self.context.textures.values() if texture.target in TARGETS and texture.known]
        return self.random.choice(live[-6:]) if live else None

    def _name(self, texture: Texture) -> object:
        return self._maybe(texture.name, 0, 777, *self.context.textures, chance=0.04)

    def _target(self, target: int) -> object:
        return self._maybe(target, *TARGETS, *CUBE_FACES[:2], *PROXIES, GL.TEXTURE_MIN_FILTER)

    def _new_texture(self) -> Iterator[Step]:
        target = self.random.choice([*TARGETS, GL.TEXTURE_2D, GL.TEXTURE_2D, GL.TEXTURE_CUBE_MAP])
        if self.random.random() < 0.3:
            yield "glCreateTextures", {"target": self._target(target), "n": self._maybe(1, -1)}
        else:
            yield "glGenTextures", {"n": self._maybe(1, -1, 2)}
            yield "glBindTexture", {"target": self._target(target), "texture": max(self.context.textures, default=0)}
        if (texture := self._texture()) and self.random.random() < 0.5:
            yield from self._chain(texture)

    def _chain(self, texture: Texture) -> Iterator[Step]:
        """A whole mip chain, or nearly."""
        shape, base = texture.shape, self._arguments(texture)
        size = (base["width"], base["height"], base["depth"])
        yield "glBindTexture", {"target": texture.target, "texture": texture.name}
        for level in range(shape.full_levels(size) if shape.filtered else 0):
            sizes = dict(zip(("width", "height", "depth"), shape.mip_size(size, level)))
            for target in CUBE_FACES if shape.faces > 1 else [texture.target]:
                spoiled = {"internalformat": self._maybe(base["internalformat"], GL.RGBA16F, chance=0.02)}
                spoiled["width"] = self._maybe(sizes["width"], 3, chance=0.02)
                yield f"glTexImage{shape.call_axes}D", base | sizes | spoiled | {"target": target, "level": level}

    def _arguments(self, texture: Texture) -> dict[str, object]:
        """Legal for most calls on this texture."""
        choose, shape = self.random.choice, texture.shape
        image = choose(list(texture.images.items())) if texture.images and self.random.random() < 0.9 else None
        internal = image[1].internal_format if image else choose(choose([_COMMON_FORMATS] * 2 + [list(FORMATS)]))
        row = FORMATS.get(internal, FORMATS[GL.RGBA8])
        side = choose([1, 2, 4, 5, 8])
        size = (
            image[1].size
            if image
            else (side, side if shape.cube else choose([1, 4, 8]), 6 if shape.cube else choose([1, 3]))
        )
        size = (*size[: shape.call_axes or 1], 1, 1)[:3]
        type_ = (
            GL.UNSIGNED_INT_24_8
            if row.channels == "DS"
            else choose([GL.UNSIGNED_BYTE, GL.INT, GL.INT if row.integer else GL.FLOAT])
        )
        pname = choose(
            [*PARAMETERS, *enums("TEXTURE_MIN_FILTER TEXTURE_MAG_FILTER TEXTURE_BASE_LEVEL TEXTURE_MAX_LEVEL") * 3]
        )
        level = image[0][1] if image else 0
        return {
            **dict(zip(("width", "height", "depth"), size)),
            **dict.fromkeys(
                ("xoffset", "yoffset", "zoffset", "x", "y", "border", "layer", "layered", "offset", "unit"), 0
            ),
            **{
                "target": texture.target,
                "texture": texture.name,
                "level": level,
                "lod": level,
                "levels": choose([1, 1, 2, 3]),
            },
            **{"internalformat": internal, "format": getattr(GL, fitting_format(row)[3:], GL.RGBA), "type": type_},
            **{"samples": choose([1, 4]), "fixedsamplelocations": 1, "bufsize": len(MEMORY), "access": GL.READ_WRITE},
            **{
                "pname": pname,
                "param": choose(PARAMETERS[pname].choices or (0, 1, 1, 2, 9)),
                "sampler": choose([1, 2]),
            },
            **{"buffer": 1, "size": 64, "texunit": GL.TEXTURE0 + self.context.unit.index},
        }

    def _spoil(self, a: dict[str, object], texture: Texture) -> None:
        spoilers: dict[str, tuple[object, ...]] = {
            **dict.fromkeys(("width", "height", "depth"), (-1, 0, 1, 2, 3, 4, 6, 7, 12)),
            **dict.fromkeys(("xoffset", "yoffset", "zoffset", "layer"), (-1, 1, 4, 5)),
            **dict.fromkeys(("level", "lod", "levels", "samples"), (-1, 0, 1, 2, 5, 20)),
            "internalformat": (*FORMATS, *_COMMON_FORMATS * 8, *[GL.BGR, GL.FLOAT, 0] * 9),
            "format": (*PIXEL_FORMATS, GL.RGBA8, GL.INTENSITY, 0),
            "type": (*PIXEL_TYPES, GL.DOUBLE, GL.RGBA),
            "pname": (*PARAMETERS, *enums("TEXTURE_SWIZZLE_RGBA TEXTURE_ENV_MODE TEXTURE_WIDTH TEXTURE_PRIORITY")),
            "param": (-1, 0, 3, GL.CLAMP, GL.REPEAT, GL.LINEAR_MIPMAP_LINEAR, GL.RED),
            **{"border": (-1, 2), "bufsize": (0, 3, 16), "sampler": (0, 99), "buffer": (0, 99), "unit": (1, 9999)},
            **{"offset": (-16, 3, 256, 512), "size": (0, 1024), "access": (GL.READ_ONLY, GL.RGBA)},
        }
        for name, values in spoilers.items():
            a[name] = self._maybe(a[name], *values, chance=0.05)
        if a["pname"] == GL.TEXTURE_BASE_LEVEL:
            a["param"] = min(a["param"], 9)  # Mesa crashes on a base level past its last.
        if a["type"] in _DEPTH_STENCIL_TYPES and a["format"] != GL.DEPTH_STENCIL:
            a["type"] = GL.UNSIGNED_INT  # Mesa 22 lets some such pairs through, and then hangs.
        if self.random.random() < 0.01:
            a.update({"width": 1, "height": 1, "depth": 1, self.random.choice(["width", "height", "depth"]): 1 << 17})
        a["target"], a["texture"] = self._target(a["target"]), self._name(texture)

    def _edit(self) -> Iterator[Step]:
        texture = self._texture()
        if not texture:
            return
        shape, a, choose = texture.shape, self._arguments(texture), self.random.choice
        fitting = (
            ["Buffer"]
            if not shape.call_axes
            else ["Multisample", "Whole"]
            if shape.multisample
            else ["Image", "Storage", "Sub", "Sub", "Whole", "Whole", "Parameter", "Parameter"]
        )
        pattern = choose(_FAMILIES[self._maybe(choose(fitting), *_FAMILIES)].split())
        whole_cube = shape.faces > 1 and "TextureSub" in pattern
        name = pattern.format(n=self._maybe(shape.call_axes + whole_cube, 1, 2, 3))
        if not calls.is_function(name):
            return
        if shape.faces > 1 and "Image" in name:
            a["target"] = choose(CUBE_FACES)
        if "Buffer" in name or name == "glBindImageTexture":
            a["internalformat"] = a["format"] = choose(sorted(BUFFER_FORMATS if "Buffer" in name else IMAGE_FORMATS))
        if "Compressed" in name:
            a["format"] = a["internalformat"]
        if "Sub" in name and self.random.random() < 0.5:
            a["width"] = self.random.randint(0, max(a["width"], 0))
        self._spoil(a, texture)
        if self._crashes_mesa(name, a, texture):
            return
        block = FORMATS.get(a["format" if "Sub" in name else "internalformat"], FORMATS[GL.RGBA8]).block
        size = (a["width"], a["height"] if "1D" not in name else 1, a["depth"] if "3D" in name else 1)
        a["imagesize"] = self._maybe(min(block.data_bytes(size), len(MEMORY)) if block else 16, -1, 0, 24)
        if self.context.unit.bindings[texture.target][0] is not texture and self.random.random() < 0.97:
            yield "glBindTexture", {"target": texture.target, "texture": texture.name}
        yield name, a

    def _crashes_mesa(self, name: str, a: dict[str, object], texture: Texture) -> bool:
        texture = self.context.textures.get(a["texture"], texture)
        is_by_name = bool(re.match("gl(Get(Compressed)?|Copy)Texture", name))
        formats = [image.format for image in texture.images.values() if image.format]
        if name == "glInvalidateTexSubImage":
            is_there = a["texture"] == texture.name and (0, a["level"]) in texture.images
            return not is_there or a["level"] > texture[GL.TEXTURE_MAX_LEVEL]
        if texture.target == GL.TEXTURE_CUBE_MAP and is_by_name:
            level_exists = (0, a["level"]) in texture.images or not texture.immutable_levels
            if _has_odd_faces(texture) or not level_exists:
                return True
        if name.startswith("glGet") and texture.origin and any(row.block for row in formats):
            return True
        if a["pname"] == GL.GENERATE_MIPMAP and "Parameter" in name:
            return GL.TEXTURE_CUBE_MAP in (a["target"], texture.target)
        if name.startswith("glGet") and a["format"] == GL.COLOR_INDEX:
            return any(not row.colour for row in formats)
        if name.startswith("glCopyTex") and any(map(_is_unsound, self.context.read_framebuffer.attachments.values())):
            return True
        if "Mipmap" in name and texture.target in (GL.TEXTURE_2D_ARRAY, GL.TEXTURE_CUBE_MAP_ARRAY):
            return any(row.block for row in formats)
        if name.startswith("glClearTex"):
            return any(row.generic for row in formats)
        return name.startswith("glCopyTex") and "Sub" in name and bool(texture[GL.TEXTURE_BASE_LEVEL])

    def _view(self) -> Iterator[Step]:
        if not (origin := self._texture()):
            return
        yield "glGenTextures", {"n": 1}
        own = origin.images[0, 0].internal_format if (0, 0) in origin.images else GL.RGBA8
        target = self._target(self.random.choice(origin.shape.views or (GL.TEXTURE_2D,)))
        # Mesa 22 crashes on a view of no levels.
        counts = {
            "numlevels": self.random.choice([1, 2, 99]),
            "numlayers": self._maybe(
                6 if target in (GL.TEXTURE_CUBE_MAP, GL.TEXTURE_CUBE_MAP_ARRAY) else 1, 0, 2, 99, chance=0.2
            ),
        }
        starts = {name: self._maybe(0, 1, 2, 9, chance=0.2) for name in ("minlevel", "minlayer")}
        names = {
            "texture": self._maybe(max(self.context.textures), 0, 777, origin.name),
            "origtexture": self._name(origin),
        }
        yield (
            "glTextureView",
            {"target": target, "internalformat": self._maybe(own, *_COMMON_FORMATS, chance=0.4)}
            | counts
            | starts
            | names,
        )

    def _copy(self) -> Iterator[Step]:
        source = self._texture()
        if not source:
            return
        a = self._arguments(source)
        self._spoil(a, source)
        step = {f"src{name}": a[name] for name in ("width", "height", "depth")}
        for side, texture in (("src", source), ("dst", self.random.choice([source, self._texture()]))):
            step |= {
                f"{side}name": self._name(texture),
                f"{side}target": self._target(texture.target),
                f"{side}level": a["level"],
            }
            step |= {f"{side}{axis}": self._maybe(0, -1, 1, 4) for axis in "xy"}
            step[f"{side}z"] = self._maybe(0, 1, 4)  # Mesa crashes on a negative cube face.
        if all(min(image.size) for each in self.context.textures.values() for image in each.images.values()):
            yield "glCopyImageSubData", step  # Mesa 26 crashes on an empty image.

    def _bind(self) -> Iterator[Step]:
        if not (texture := self._texture()):
            return
        unit, name = self._maybe(self.random.randrange(3), 9999), self._name(texture)
        many = {"first": unit, "count": 2, "names": struct.pack("2I", name, self._maybe(0, 777))}
        yield self.random.choice(
            [
                ("glBindTexture", {"target": self._target(texture.target), "texture": name}),
                ("glActiveTexture", {"texture": self._maybe(GL.TEXTURE0 + unit, 1)}),
                ("glBindTextureUnit", {"unit": unit, "texture": name}),
                ("glBindSampler", {"unit": unit, "sampler": self.random.choice([0, 0, 1, 2, 99])}),
                ("glDeleteTextures", {"n": self._maybe(1, -1), "names": many["names"]}),
                *((function, many) for function in ("glBindTextures", "glBindSamplers", "glBindImageTextures")),
            ]
        )

    def _surroundings(self) -> Iterator[Step]:
        choose, texture = self.random.choice, self._texture()
        yield (
            "glBindBuffer",
            {"target": choose([GL.PIXEL_PACK_BUFFER, GL.PIXEL_UNPACK_BUFFER]), "buffer": choose([0, 0, 0, 1])},
        )
        yield (
            "glPixelStorei",
            {"pname": choose(enums("UNPACK_ALIGNMENT PACK_ALIGNMENT UNPACK_ROW_LENGTH")), "param": choose([1, 4, 8])},
        )
        framebuffer = choose([0, 1])
        yield "glBindFramebuffer", {"target": GL.READ_FRAMEBUFFER, "framebuffer": framebuffer}
        if framebuffer and texture and texture.target in (GL.TEXTURE_2D, GL.TEXTURE_2D_MULTISAMPLE):
            point = {
                "target": GL.READ_FRAMEBUFFER,
                "attachment": self._maybe(GL.COLOR_ATTACHMENT0, GL.DEPTH_ATTACHMENT, chance=0.2),
            }
            yield "glFramebufferTexture", point | {"texture": texture.name, "level": 0}

    def positional(self, step: Step) -> tuple[object, ...]:
        """The arguments as a trace would hold them."""
        function, given = calls.function(step[0]), step[1]
        values = []
        for parameter in function.parameters:
            name = parameter.name.lower()
            if not parameter.is_pointer:
                values.append(float(given[name]) if parameter.code == "f" else given[name])
            elif parameter.buffer and self.context.bound_buffer(getattr(GL, parameter.buffer))[0]:
                values.append(self.random.choice([0, 0, 1, 256, 4096]))
            elif parameter.kind == "out":
                values.append(ADDRESS)
            elif parameter.length == "@pname":
                number = given["param"] % (1 << 31) if parameter.code == "I" else given["param"]
                values.append(struct.pack(f"4{parameter.code}", *[number] * 4))
            else:
                values.append(given.get(name, given.get("names", MEMORY)))
        return tuple(values)
