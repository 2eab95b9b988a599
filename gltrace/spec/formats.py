"""Internal formats (OpenGL 4.6 tables 8.11 to 8.14 and 8.22, with the legacy ones and common extensions)."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from gltrace.spec.enums import GL, VALUES, enums


class Block(NamedTuple):
    width: int
    height: int
    bytes: int

    def data_bytes(self, size: tuple[int, int, int]) -> int:
        width, height, depth = size
        return -(-width // self.width) * -(-height // self.height) * depth * self.bytes


class Format(NamedTuple):
    channels: str
    """In storage order: R, G, B, A, L(uminance), I(ntensity), D(epth) and S(tencil)."""
    bits: tuple[int, ...]
    """For each channel. An unsized format has what drivers give it, and a compressed one what it decodes to."""
    kind: str = "unorm"
    """`unorm`, `snorm`, `float`, `int` or `uint`. For depth with stencil, that of the depth."""
    sized: bool = True
    srgb: bool = False
    block: Block | None = None
    generic: bool = False
    """The driver chooses a compressed format, or none."""
    view_class: str = ""
    unsigned_float: bool = False
    """Tells the two BPTC float formats apart."""

    @property
    def integer(self) -> bool:
        return self.kind in ("int", "uint") and self.colour

    @property
    def depth(self) -> bool:
        return "D" in self.channels

    @property
    def stencil(self) -> bool:
        return "S" in self.channels

    @property
    def colour(self) -> bool:
        return not self.depth and not self.stencil

    @property
    def legacy(self) -> bool:
        return self.channels in ("A", "L", "LA", "I")

    @property
    def texel_bytes(self) -> float:
        return self.block.bytes / (self.block.width * self.block.height) if self.block else sum(self.bits) / 8

    @property
    def family(self) -> str:
        """How a compressed format is decoded. LATC has RGTC's blocks, and no view class."""
        return self.view_class or f"RGTC{len(self.channels)}"

    @property
    def effective(self) -> "Format":
        """Equal for formats that store alike, such as GL_RGBA and GL_RGBA8 (OpenGL 4.6 §8.5.1)."""
        return self._replace(sized=True, view_class=self.view_class if self.block else "")


_CORE = {"R": "R", "RG": "RG", "RGB": "RGB", "RGBA": "RGBA"}
_LEGACY = {"ALPHA": "A", "LUMINANCE": "L", "LUMINANCE_ALPHA": "LA", "INTENSITY": "I"}
_UNSIZED = {"RED": "R", "RG": "RG", "RGB": "RGB", "RGBA": "RGBA", **_LEGACY}
_SUFFIXES = {
    "": ("unorm", (2, 4, 5, 8, 10, 12, 16)),
    "_SNORM": ("snorm", (8, 16)),
    "F": ("float", (16, 32)),
    "I": ("int", (8, 16, 32)),
    "UI": ("uint", (8, 16, 32)),
}


def _uniform(channels: str, bits: int, kind: str = "unorm") -> Format:
    return Format(channels, (bits,) * len(channels), kind)


def _regular() -> Iterator[tuple[str, Format]]:
    """Every name of the shape RGBA16F or LUMINANCE8_ALPHA8. Those that the registry lacks are dropped later."""
    for suffix, (kind, widths) in _SUFFIXES.items():
        for bits in widths:
            for prefix, channels in _CORE.items():
                view_class = f"{bits * len(channels)} bits" if bits in (8, 16, 32) else ""
                yield f"{prefix}{bits}{suffix}", _uniform(channels, bits, kind)._replace(view_class=view_class)
            for prefix, channels in _LEGACY.items():
                yield f"{prefix}{bits}{suffix}", _uniform(channels, bits, kind)
            yield f"LUMINANCE{bits}_ALPHA{bits}{suffix}", _uniform("LA", bits, kind)
    for name, channels in _UNSIZED.items():
        plain = _uniform(channels, 8)._replace(sized=False)
        yield name, plain
        yield f"{name}_SNORM", plain._replace(kind="snorm")
        yield f"COMPRESSED_{name}", plain._replace(generic=True)
    for name, sized_name, channels in (
        ("SRGB", "SRGB8", "RGB"),
        ("SRGB_ALPHA", "SRGB8_ALPHA8", "RGBA"),
        ("SLUMINANCE", "SLUMINANCE8", "L"),
        ("SLUMINANCE_ALPHA", "SLUMINANCE8_ALPHA8", "LA"),
    ):
        srgb = _uniform(channels, 8)._replace(srgb=True)
        yield sized_name, srgb._replace(view_class="" if srgb.legacy else f"{8 * len(channels)} bits")
        yield name, srgb._replace(sized=False)
        yield f"COMPRESSED_{name}", srgb._replace(sized=False, generic=True)


_IRREGULAR = {
    "R3_G3_B2": Format("RGB", (3, 3, 2)),
    "RGB565": Format("RGB", (5, 6, 5)),
    "RGB5_A1": Format("RGBA", (5, 5, 5, 1)),
    "RGB10_A2": Format("RGBA", (10, 10, 10, 2), view_class="32 bits"),
    "RGB10_A2UI": Format("RGBA", (10, 10, 10, 2), "uint", view_class="32 bits"),
    "R11F_G11F_B10F": Format("RGB", (11, 11, 10), "float", view_class="32 bits"),
    "RGB9_E5": Format("RGB", (9, 9, 9), "float", view_class="32 bits"),
    "LUMINANCE6_ALPHA2": Format("LA", (6, 2)),
    "LUMINANCE12_ALPHA4": Format("LA", (12, 4)),
    "SR8": Format("R", (8,), srgb=True, view_class="8 bits"),
    "SRG8": Format("RG", (8, 8), srgb=True, view_class="16 bits"),
    "BGRA": Format("RGBA", (8, 8, 8, 8), sized=False),
    "BGRA8": Format("RGBA", (8, 8, 8, 8)),
    "DEPTH_COMPONENT": Format("D", (24,), sized=False),
    "DEPTH_COMPONENT16": Format("D", (16,)),
    "DEPTH_COMPONENT24": Format("D", (24,)),
    "DEPTH_COMPONENT32": Format("D", (32,)),
    "DEPTH_COMPONENT32F": Format("D", (32,), "float"),
    "DEPTH_STENCIL": Format("DS", (24, 8), sized=False),
    "DEPTH24_STENCIL8": Format("DS", (24, 8)),
    "DEPTH32F_STENCIL8": Format("DS", (32, 8), "float"),
    "STENCIL_INDEX": Format("S", (8,), "uint", sized=False),
    **{f"STENCIL_INDEX{bits}": Format("S", (bits,), "uint") for bits in (1, 4, 8, 16)},
}

# Name less COMPRESSED_, then the name of its sRGB twin; channels, bits, kind, bytes per 4x4 block, view class.
_COMPRESSED = (
    ("RGB_S3TC_DXT1", "SRGB_S3TC_DXT1", "RGB", 8, "unorm", 8, "S3TC DXT1 RGB"),
    ("RGBA_S3TC_DXT1", "SRGB_ALPHA_S3TC_DXT1", "RGBA", 8, "unorm", 8, "S3TC DXT1 RGBA"),
    ("RGBA_S3TC_DXT3", "SRGB_ALPHA_S3TC_DXT3", "RGBA", 8, "unorm", 16, "S3TC DXT3"),
    ("RGBA_S3TC_DXT5", "SRGB_ALPHA_S3TC_DXT5", "RGBA", 8, "unorm", 16, "S3TC DXT5"),
    ("RED_RGTC1", "", "R", 8, "unorm", 8, "RGTC1"),
    ("SIGNED_RED_RGTC1", "", "R", 8, "snorm", 8, "RGTC1"),
    ("RG_RGTC2", "", "RG", 8, "unorm", 16, "RGTC2"),
    ("SIGNED_RG_RGTC2", "", "RG", 8, "snorm", 16, "RGTC2"),
    ("LUMINANCE_LATC1", "", "L", 8, "unorm", 8, ""),
    ("SIGNED_LUMINANCE_LATC1", "", "L", 8, "snorm", 8, ""),
    ("LUMINANCE_ALPHA_LATC2", "", "LA", 8, "unorm", 16, ""),
    ("SIGNED_LUMINANCE_ALPHA_LATC2", "", "LA", 8, "snorm", 16, ""),
    ("LUMINANCE_ALPHA_3DC_ATI", "", "LA", 8, "unorm", 16, ""),
    ("RGBA_BPTC_UNORM", "SRGB_ALPHA_BPTC_UNORM", "RGBA", 8, "unorm", 16, "BPTC unorm"),
    ("RGB_BPTC_SIGNED_FLOAT", "", "RGB", 16, "float", 16, "BPTC float"),
    ("RGB_BPTC_UNSIGNED_FLOAT", "", "RGB", 16, "float", 16, "BPTC float"),
    ("RGB8_ETC2", "SRGB8_ETC2", "RGB", 8, "unorm", 8, "ETC2 RGB"),
    ("RGB8_PUNCHTHROUGH_ALPHA1_ETC2", "SRGB8_PUNCHTHROUGH_ALPHA1_ETC2", "RGBA", 8, "unorm", 8, "ETC2 RGBA"),
    ("RGBA8_ETC2_EAC", "SRGB8_ALPHA8_ETC2_EAC", "RGBA", 8, "unorm", 16, "ETC2 EAC RGBA"),
    ("R11_EAC", "", "R", 11, "unorm", 8, "EAC R11"),
    ("SIGNED_R11_EAC", "", "R", 11, "snorm", 8, "EAC R11"),
    ("RG11_EAC", "", "RG", 11, "unorm", 16, "EAC RG11"),
    ("SIGNED_RG11_EAC", "", "RG", 11, "snorm", 16, "EAC RG11"),
)
_ASTC_BLOCKS = "4x4 5x4 5x5 6x5 6x6 8x5 8x6 8x8 10x5 10x6 10x8 10x10 12x10 12x12"


def _compressed() -> Iterator[tuple[str, Format]]:
    for name, srgb_name, channels, bits, kind, block_bytes, view_class in _COMPRESSED:
        linear = _uniform(channels, bits, kind)._replace(block=Block(4, 4, block_bytes), view_class=view_class)
        yield f"COMPRESSED_{name}", linear._replace(unsigned_float="UNSIGNED_FLOAT" in name)
        yield f"COMPRESSED_{srgb_name}", linear._replace(srgb=True)
    for size in _ASTC_BLOCKS.split():
        width, height = map(int, size.split("x"))
        linear = _uniform("RGBA", 8)._replace(block=Block(width, height, 16), view_class=f"ASTC {size}")
        yield f"COMPRESSED_RGBA_ASTC_{size}", linear
        yield f"COMPRESSED_SRGB8_ALPHA8_ASTC_{size}", linear._replace(srgb=True)


def _table() -> dict[int, Format]:
    table = {}
    for name, row in (*_regular(), *_IRREGULAR.items(), *_compressed()):
        spelling = next((name + suffix for suffix in ("", "_ARB", "_EXT") if name + suffix in VALUES), None)
        if spelling:
            table[VALUES[spelling]] = row
    # OpenGL 1.0 gave the number of components in place of a format.
    table.update(enumerate((table[enum] for enum in enums("LUMINANCE LUMINANCE_ALPHA RGB RGBA")), start=1))
    del table[GL.RGB2_EXT]
    return table


FORMATS: Final = _table()
"""A format that is not here is unknown, and gets no verdict."""


_REGULAR_ELEMENTS = "8 16 16F 32F 8I 16I 32I 8UI 16UI 32UI"
_REGULAR = enums(" ".join(f"{name}{element}" for name in ("R", "RG", "RGBA") for element in _REGULAR_ELEMENTS.split()))
BUFFER_FORMATS: Final = frozenset(_REGULAR + enums("RGB32F RGB32I RGB32UI"))
"""Table 8.16."""
IMAGE_FORMATS: Final = frozenset(
    _REGULAR
    + enums("R11F_G11F_B10F RGB10_A2 RGB10_A2UI R8_SNORM RG8_SNORM RGBA8_SNORM R16_SNORM RG16_SNORM RGBA16_SNORM")
)
"""Table 8.26."""
