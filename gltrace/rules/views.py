"""glTextureView."""

from collections.abc import Iterator

from gltrace.model.context import Context
from gltrace.model.operations import MakeView
from gltrace.model.textures import Texture
from gltrace.rules.base import ERROR, OPERATION, VALUE, Clue, Problem, checks, rule
from gltrace.rules.words import base_definition, either
from gltrace.spec.enums import enum_name
from gltrace.spec.formats import FORMATS
from gltrace.spec.targets import TARGETS
from gltrace.spelling import plural

# fmt: off
NAME = rule("TEX501", "view-name-not-fresh", ERROR, "8.18",
    """A view needs a name from glGenTextures that has never been bound. Names from glCreateTextures already have a
    target, so they fail too.""")
ORIGIN = rule("TEX502", "view-origin-not-immutable", ERROR, "8.18",
    """Only an existing texture with immutable storage, from glTexStorage or glTextureView, can be viewed.""")
TARGET = rule("TEX503", "view-target-incompatible", ERROR, "8.18",
    """A view's target must be one that table 8.21 allows for its origin's, and a cube view needs square images.""")
FORMAT = rule("TEX504", "view-format-incompatible", ERROR, "8.18",
    """A view reinterprets its origin's bits, so both formats must be in one class of table 8.22. A format in no class,
    such as a depth format, can be viewed only as itself.""")
RANGE = rule("TEX505", "view-range-outside-origin", ERROR, "8.18",
    """A view's levels and layers must start inside its origin, and the layers must suit its target: six for a cube, a
    multiple of six for a cube array, and one for a target without layers.""")
# fmt: on


@checks(MakeView)
def _check_name(view: MakeView, context: Context) -> Iterator[Problem]:
    fix = "take the view's name from glGenTextures, and do not bind it before glTextureView"
    texture = context.textures.get(view.name)
    if not view.name:
        yield NAME.error(VALUE, "the view's name is 0", fix)
    elif not texture:
        yield NAME.error(OPERATION, f"{view.name} is not a name from glGenTextures", fix)
    elif texture.target:
        target = enum_name(texture.target)
        clue = (texture.target_at, f"it became a {target} here")
        yield NAME.error(OPERATION, f"{texture} is already a {target}, so it cannot become a view", fix, clue)


@checks(MakeView)
def _check_origin(view: MakeView, context: Context) -> Iterator[Problem]:
    origin = context.textures.get(view.origin_name)
    allocate = "allocate the origin with glTexStorage before making the view"
    if not origin or not origin.target:
        deleted = context.share.deleted_textures.get(view.origin_name)
        clues = [(deleted.deleted_at, f"{deleted} was deleted here")] if deleted else []
        yield ORIGIN.error(VALUE, f"the origin, {view.origin_name}, is not a texture", allocate, *clues)
        if origin:  # A name that was never bound is no texture yet, but some drivers count it as a mutable one.
            yield ORIGIN.refusal(OPERATION, f"the origin, {origin}, has no storage", allocate)
    elif origin.known and not origin.immutable_levels:
        why = f"the origin, {origin}, does not have immutable storage"
        yield ORIGIN.error(OPERATION, why, f"{allocate}, in place of glTexImage", *base_definition(origin))
    elif origin.known:
        image = origin.images[0, 0]
        storage = f"{plural(origin.immutable_levels, 'level')} of {origin.shape.size_text(image.size)}"
        clue = (origin.immutable_at, f"the origin was allocated here: {storage}, {enum_name(image.internal_format)}")
        yield from _target_problems(view, origin, clue)
        yield from _format_problems(view, origin, clue)
        yield from _range_problems(view, origin, clue)


def _target_problems(view: MakeView, origin: Texture, clue: Clue) -> Iterator[Problem]:
    width, height, _ = origin.images[0, min(view.min_level, origin.immutable_levels - 1)].size
    if view.target not in origin.shape.views:
        why = f"{origin} is a {enum_name(origin.target)}, which cannot be viewed as {enum_name(view.target)}"
        yield TARGET.error(OPERATION, why, f"view it as {either(origin.shape.views)}", clue)
    elif TARGETS[view.target].cube and width != height:
        why = f"a cube's faces are square, and {origin} is {width}x{height}"
        yield TARGET.error(OPERATION, why, "give the origin equal width and height", clue)


def _format_problems(view: MakeView, origin: Texture, clue: Clue) -> Iterator[Problem]:
    original = origin.images[0, 0].internal_format
    if view.internal_format == original or original not in FORMATS:
        return
    view_class = FORMATS[original].view_class
    wanted_class = FORMATS[view.internal_format].view_class if view.internal_format in FORMATS else ""
    if view_class and view_class == wanted_class:
        return
    sides = [
        f"{enum_name(format_)} is in " + (f'the class "{name}"' if name else "no class")
        for format_, name in ((original, view_class), (view.internal_format, wanted_class))
    ]
    peers = [enum for enum, row in FORMATS.items() if view_class and row.view_class == view_class and enum != original]
    fix = f"view it as {either([original, *peers[:4]])}"
    yield FORMAT.error(OPERATION, f"the origin's {sides[0]}, and the view's {sides[1]}", fix, clue)


def _range_problems(view: MakeView, origin: Texture, clue: Clue) -> Iterator[Problem]:
    for noun, first, count, available in (
        ("level", view.min_level, view.levels, origin.immutable_levels),
        ("layer", view.min_layer, view.layers, origin.shape.layers(origin.images[0, 0].size)),
    ):
        if first >= available:
            why = f"min{noun} is {first}, and {origin} has {plural(available, noun)}"
            yield RANGE.error(VALUE, why, f"start at a {noun} from 0 to {available - 1}", clue)
        elif not count:
            yield RANGE.error(OPERATION, f"num{noun}s is 0", f"view at least one {noun}")
    shape = TARGETS.get(view.target)
    _, layers = view.clamped(origin)
    if not shape or layers < 0:
        return
    if shape.cube:
        fits, needed = (layers % 6 == 0, "a multiple of 6 layers") if shape.layered else (layers == 6, "6 layers")
    else:
        fits, needed, layers = shape.layered or view.layers == 1, "1 layer", view.layers
    if not fits:
        given = f"numlayers is {layers}" if layers == view.layers else f"{layers} remain from layer {view.min_layer}"
        why = f"a {enum_name(view.target)} view needs {needed}, and {given}"
        yield RANGE.error(VALUE, why, f"choose minlayer and numlayers that give {needed}", clue)
