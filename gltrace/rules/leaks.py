"""Textures that pile up frame after frame. Only the end of the trace, or of their share group, can tell."""

from collections import defaultdict
from collections.abc import Iterator

from gltrace.model.context import ShareGroup
from gltrace.model.textures import Texture
from gltrace.rules import words
from gltrace.rules.base import WARNING, Problem, rule
from gltrace.trace.records import Call, Site

# fmt: off
LEAK = rule("TEX801", "texture-leak", WARNING, "8.1",
    """One line goes on making textures up to the last frames, their number keeps growing, and the earlier ones are no
    longer used. Python's garbage collector frees no GL object. A cache that fills and stops is no leak.""")
# fmt: on

_FEWEST_FRAMES = 8
"""In which the line must have made a texture that is now idle."""


def leaks(share: ShareGroup, last_frame: int) -> Iterator[tuple[Call, Problem, int]]:
    """Each with the latest call that made one, and their number."""
    by_site: defaultdict[Site | None, list[tuple[Call, Texture]]] = defaultdict(list)
    for texture in share.textures.values():
        if texture.creation:
            by_site[texture.creation.site].append((texture.creation, texture))
    for made in by_site.values():
        made.sort(key=lambda pair: pair[0].index)
        frames = sorted({call.frame for call, _ in made})
        if len(frames) <= _FEWEST_FRAMES:
            continue
        pace = sorted(later - earlier for earlier, later in zip(frames[-9:], frames[-8:]))[4]
        recently = last_frame - 2 * pace - 1
        idle = [(call, texture) for call, texture in made if max(call.frame, texture.used_in_frame) < recently]
        count_by_frame = {call.frame: texture.siblings for call, texture in made}
        is_growing = frames[-1] >= recently and count_by_frame[frames[-1]] > count_by_frame[frames[-3]]
        if is_growing and 2 * len(idle) >= len(made) and len({call.frame for call, _ in idle}) >= _FEWEST_FRAMES:
            yield made[-1][0], _problem([texture for _, texture in made], len(idle), frames), len(made)


def _problem(textures: list[Texture], idle: int, frames: list[int]) -> Problem:
    sizes = (
        (image.size, image.format.texel_bytes if image.format else 4)
        for each in textures
        for image in each.images.values()
    )
    megabytes = sum(width * height * depth * texel for (width, height, depth), texel in sizes) / 1e6
    newest = textures[-1]
    whence = " from this line" if newest.created_at[1] else ""
    problem = LEAK.problem(
        f"{len(textures)} textures{whence} are alive, holding {megabytes:.3g} MB",
        f"they were made from frame {frames[0]} to frame {frames[-1]}, and {idle} are no longer used",
        "make one texture and update it with glTexSubImage, or call glDeleteTextures on each when it is done with",
        (newest.created_at, "they are created here"),
        *words.base_definition(newest),
    )
    # It waits for the end of the trace even if its context goes sooner, or `--raise` would blame the next call.
    return problem._replace(unless=lambda: False)
