"""The images behind a framebuffer, and whether a write leaves anything of what they held."""

from collections.abc import Iterable
from typing import Any

from gltrace.spec.enums import GL, enums
from replay.extract.graph import contains
from replay.extract.state import Choice, Context, Surface, Thing

ASPECTS = {
    "colour": GL.COLOR_BUFFER_BIT,
    "depth": GL.DEPTH_BUFFER_BIT,
    "stencil": GL.STENCIL_BUFFER_BIT,
    "accumulation": GL.ACCUM_BUFFER_BIT,
}
_POINTS = {GL.DEPTH_ATTACHMENT: "depth", GL.STENCIL_ATTACHMENT: "stencil"}
_WHOLE_WINDOW = enums("BACK BACK_LEFT FRONT_AND_BACK LEFT")

_MOST_BOXES = 32

Box = tuple[range, ...]
"""Columns and rows. Empty for the whole image."""
Plane = tuple[Surface, str]
"""An image, and one of ASPECTS."""


def _surfaces(c: Context, framebuffer: Thing) -> dict[int, Surface]:
    if framebuffer.name:
        surfaces: dict[int, Surface] = framebuffer.facts.get("surfaces", {})
        return surfaces
    return dict.fromkeys((GL.BACK, *_POINTS), Surface(c.window))


def draw_buffers(framebuffer: Thing) -> tuple[int, ...] | None:
    """None where they are not known."""
    buffers: tuple[int, ...] | None = framebuffer.facts.get(
        "draws to", (GL.COLOR_ATTACHMENT0 if framebuffer.name else GL.BACK,)
    )
    return buffers


def planes(c: Context, framebuffer: Thing, aspects: Iterable[str], only: tuple[int, ...] | None = None) -> list[Plane]:
    """`only` limits the colour attachments."""
    found = [(Surface(c.window), "accumulation")] if "accumulation" in aspects else []
    for point, surface in _surfaces(c, framebuffer).items():
        aspect = _POINTS.get(point, "colour")
        if aspect in aspects and (aspect != "colour" or only is None or point in only or not framebuffer.name):
            found.append((surface, aspect))
    return found


def completeness(c: Context, chosen: Choice) -> list[int]:
    """What any use of a framebuffer needs."""
    framebuffer, bound = chosen
    shapes = (surface.owner.shape(surface.level) for surface in framebuffer.facts.get("surfaces", {}).values())
    return [bound, *framebuffer.shape(), *(node for shape in shapes for node in shape)]


def scissor(c: Context, planes: list[Plane]) -> Box:
    """Where a draw is confined to, so that the panes of a split window do not need each other."""
    x, y, width, height = c.choice("scissor").value or (0, 0, 0, 0)
    if c.choice(GL.SCISSOR_TEST, None).value is not True or width <= 0 or height <= 0:
        return ()
    is_crowded = any(len(surface.owner.drawn.nodes) > _MOST_BOXES for surface, _ in planes)
    return () if is_crowded else (range(x, x + width), range(y, y + height))


def write(planes: list[Plane], box: Box, node: int) -> None:
    """The node has either replaced or come to need all that was drawn inside the box."""
    for plane in planes:
        drawn, size = plane[0].owner.drawn, plane[0].owner.size(*plane[0][1:3])
        is_whole = not box or (size and contains(box, (range(size[0]), range(size[1]))))
        if len(drawn.nodes) > 1:
            drawn.drop(lambda key: key[:2] == plane and (is_whole or contains(box, key[2])))  # noqa: B023 (used at once)
        drawn[*plane, () if is_whole else box] = node


def held_by(plane: Plane, box: Box = ()) -> list[int]:
    surface, aspect = plane
    overlapping = (
        node
        for (other, kind, area), node in surface.owner.drawn.nodes.items()
        if kind == aspect
        and _overlap(surface, other)
        and all(a.start < b.stop and b.start < a.stop for a, b in zip(box, area))
    )
    return [surface.owner.data.read(), surface.owner.images.read() if surface.level else 0, *overlapping]


def _overlap(a: Surface, b: Surface) -> bool:
    if a.owner is not b.owner:  # Views number their levels and layers in their own ways.
        return True
    apart = (a.face != b.face and min(a.face, b.face) >= 0) or (a.layer != b.layer and None not in (a.layer, b.layer))
    return a.level == b.level and not apart


def read_pixels(c: Context, chosen: Choice, aspects: Iterable[str] = ("colour", "depth", "stencil")) -> list[int]:
    held = (node for plane in planes(c, chosen.value, aspects) for node in held_by(plane))
    return [*completeness(c, chosen), c.barriers.read(), *held]


def aspects_read(format_: Any) -> tuple[str, ...]:
    by_format = {GL.DEPTH_COMPONENT: ("depth",), GL.STENCIL_INDEX: ("stencil",), GL.DEPTH_STENCIL: ("depth", "stencil")}
    return by_format.get(format_, ("colour",))


def is_covered(c: Context, framebuffer: Thing, aspect: str, box: Box, area: tuple[int, ...] | None = None) -> bool:
    """Whether a clear, or a blit to `area`, is sure to replace every pixel of the scissor box."""
    is_held_back = c.choice(GL.RASTERIZER_DISCARD, None).value or "condition" in c.active or "mode" in c.active
    if is_held_back or c.choice(f"{aspect} masked").value:
        return False
    buffers = draw_buffers(framebuffer)
    if aspect == "colour" and (not buffers or not (framebuffer.name or buffers[0] in _WHOLE_WINDOW)):
        return False
    surfaces = set(_surfaces(c, framebuffer).values())
    sizes = {surface.owner.size(surface.face, surface.level) for surface in surfaces}
    if len(surfaces) > 1 and (len(sizes) > 1 or None in sizes):  # Only what they have in common is drawn.
        return False
    limits = [area] if area else []
    if c.choice(GL.SCISSOR_TEST, None).value and not box:
        limits.append(c.choice("scissor").value or (0, 0, 0, 0))
    return all(
        size and x <= 0 and y <= 0 and x + width >= size[0] and y + height >= size[1]
        for size in sizes
        for x, y, width, height in limits
    )


def holds(c: Context, framebuffer: Thing, corners: tuple[int, ...]) -> bool:
    """Whether a blit's source lies inside it. Pixels from outside are not written."""
    sizes = [surface.owner.size(surface.face, surface.level) for surface in _surfaces(c, framebuffer).values()]
    return min(corners) >= 0 and all(s and max(corners[::2]) <= s[0] and max(corners[1::2]) <= s[1] for s in sizes)
