"""The eleven texture targets (OpenGL 4.6 §8.5.3, §8.14.3 and table 8.21)."""

from typing import Final, NamedTuple

from gltrace.spec.enums import GL, enums

Size = tuple[int, int, int]
"""Width, height and depth. Axes that a target lacks are 1, and array layers take the axis after the spatial ones."""


class Target(NamedTuple):
    call_axes: int
    """The 2 of glTexImage2D and glTexStorage2D."""
    spatial_axes: int
    """Leading axes that halve at each level; array layers never do."""
    size_limit: int
    binding_query: int
    proxy: int
    views: tuple[int, ...]
    faces: int = 1
    mipmaps: bool = True
    multisample: bool = False
    cube: bool = False

    @property
    def layered(self) -> bool:
        return self.call_axes > self.spatial_axes

    @property
    def has_slices(self) -> bool:
        """Layers, faces or depth, of which an attachment or an image unit can take one."""
        return self.layered or self.faces > 1 or self.spatial_axes == 3

    @property
    def filtered(self) -> bool:
        """Whether lookups go through sampler state at all."""
        return self.call_axes > 0 and not self.multisample

    def mip_size(self, base: Size, step: int) -> Size:
        width, height, depth = (max(1, n >> step) if i < self.spatial_axes else n for i, n in enumerate(base))
        return width, height, depth

    def full_levels(self, base: Size) -> int:
        return max(base[: self.spatial_axes]).bit_length() if self.mipmaps else 1

    def layers(self, size: Size) -> int:
        """Array layers, or faces, or layer-faces: what a view's `numlayers` counts."""
        return size[self.spatial_axes] if self.layered else self.faces

    def size_text(self, size: Size) -> str:
        text = "x".join(map(str, size[: self.spatial_axes]))
        text += " wide" * (self.spatial_axes == 1)
        layers = self.layers(size)
        return f"{text} with {layers} layer{'s' * (layers != 1)}" if self.layered else text


def _row(name: str, axes: tuple[int, int], limit: int, views: str, **traits: int) -> tuple[int, Target]:
    target = Target(
        *axes,
        size_limit=limit,
        binding_query=getattr(GL, f"TEXTURE_BINDING_{name}"),
        proxy=getattr(GL, f"PROXY_TEXTURE_{name}", 0),
        views=enums(" ".join(f"TEXTURE_{view}" for view in views.split())),
    )
    return getattr(GL, f"TEXTURE_{name}"), target._replace(**traits)  # type: ignore[arg-type]


_LAYERED_2D = "2D 2D_ARRAY CUBE_MAP CUBE_MAP_ARRAY"
_MULTISAMPLE = "2D_MULTISAMPLE 2D_MULTISAMPLE_ARRAY"

TARGETS: Final[dict[int, Target]] = dict(
    [
        _row("1D", (1, 1), GL.MAX_TEXTURE_SIZE, "1D 1D_ARRAY"),
        _row("1D_ARRAY", (2, 1), GL.MAX_TEXTURE_SIZE, "1D 1D_ARRAY"),
        _row("2D", (2, 2), GL.MAX_TEXTURE_SIZE, "2D 2D_ARRAY"),
        _row("2D_ARRAY", (3, 2), GL.MAX_TEXTURE_SIZE, _LAYERED_2D),
        _row("CUBE_MAP", (2, 2), GL.MAX_CUBE_MAP_TEXTURE_SIZE, _LAYERED_2D, faces=6, cube=True),
        _row("CUBE_MAP_ARRAY", (3, 2), GL.MAX_CUBE_MAP_TEXTURE_SIZE, _LAYERED_2D, cube=True),
        _row("3D", (3, 3), GL.MAX_3D_TEXTURE_SIZE, "3D"),
        _row("RECTANGLE", (2, 2), GL.MAX_RECTANGLE_TEXTURE_SIZE, "RECTANGLE", mipmaps=False),
        _row("BUFFER", (0, 1), GL.MAX_TEXTURE_BUFFER_SIZE, "", mipmaps=False),
        _row("2D_MULTISAMPLE", (2, 2), GL.MAX_TEXTURE_SIZE, _MULTISAMPLE, mipmaps=False, multisample=True),
        _row("2D_MULTISAMPLE_ARRAY", (3, 2), GL.MAX_TEXTURE_SIZE, _MULTISAMPLE, mipmaps=False, multisample=True),
    ]
)

CUBE_FACES: Final = range(GL.TEXTURE_CUBE_MAP_POSITIVE_X, GL.TEXTURE_CUBE_MAP_NEGATIVE_Z + 1)
FACE_NAMES: Final = ("+X", "-X", "+Y", "-Y", "+Z", "-Z")
PROXIES: Final = {target.proxy: enum for enum, target in TARGETS.items() if target.proxy}

# What glEnable takes, highest priority first (OpenGL 4.6 compatibility §16.2).
FIXED_FUNCTION_TARGETS: Final = enums("TEXTURE_CUBE_MAP TEXTURE_3D TEXTURE_RECTANGLE TEXTURE_2D TEXTURE_1D")


def split_face(image_target: int) -> tuple[int, int]:
    """The binding target and the face index that a call's `target` stands for."""
    if image_target in CUBE_FACES:
        return GL.TEXTURE_CUBE_MAP, image_target - CUBE_FACES.start
    return image_target, 0


def image_target(target: int, face: int) -> int:
    return CUBE_FACES[face] if target == GL.TEXTURE_CUBE_MAP else target
