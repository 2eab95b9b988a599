"""Draws, dispatches, clears and blits, and the queries and feedback that watch them."""

import re
from collections.abc import Iterable

from gltrace.spec.enums import GL, enums
from gltrace.spec.targets import FIXED_FUNCTION_TARGETS
from gltrace.trace.records import Call
from replay.extract.effects import framebuffers as fb
from replay.extract.effects.programs import running_programs
from replay.extract.effects.registry import effect
from replay.extract.effects.settings import matrix_stack
from replay.extract.graph import DRAWING, NOTHING
from replay.extract.state import Choice, Context, Thing

_COMMAND_BUFFERS = enums("DRAW_INDIRECT_BUFFER DISPATCH_INDIRECT_BUFFER PARAMETER_BUFFER")
_CLEARED = {GL.COLOR: ("colour",), GL.DEPTH: ("depth",), GL.STENCIL: ("stencil",)}
_PIXEL_DRAW = re.compile("Pixels|Bitmap|Accum")


def _sampled(c: Context, programs: list[Thing]) -> Iterable[tuple[int, int]]:
    """Units and targets. A texture that is merely left bound must not count, or each frame would need the last."""
    if not all("samplers" in program.facts for program in programs):
        return [key[1:] for key in c.choices if key[0] == "texture"]
    used = [(unit, target) for program in programs for unit, target, _ in program.facts["samplers"].values()]
    if c.has_enabled_textures:
        used += [key[::-1] for key, (is_on, _) in c.choices.items() if key[0] in FIXED_FUNCTION_TARGETS and is_on]
    return used


def _shader_needs(c: Context) -> tuple[list[int], list[Thing]]:
    """What the shaders read, and the objects that they may write."""
    programs = running_programs(c)
    needs = [*c.bound_whole("program"), *c.bound_whole("program pipeline"), c.barriers.read()]
    for unit, target in _sampled(c, programs):
        needs += c.bound_whole("texture", unit, target) + c.bound_whole("sampler", unit)
    written = [thing for thing, _ in c.active.values() if thing]
    needs += (node for _, node in c.active.values())
    for (target, _), (thing, node, is_writable) in c.indexed.items():
        if any(program.facts.get(target, True) for program in programs):
            needs += [node, *thing.whole()] if thing else [node]
            written += [thing] if thing and is_writable else []
    written += [linked for thing in written for linked in thing.links.values()]
    return needs + [node for thing in written for node in thing.whole()], written


def array_needs(c: Context) -> list[int]:
    array, bound = c.bound("vertex array")
    attributes = (node for key, buffer in array.links.items() if key != "elements" for node in buffer.whole())
    indices = array.links["elements"].whole() if "elements" in array.links else []
    return [bound, *array.shape(), *indices, c.graph.join(list(attributes), DRAWING)]


def draw_needs(c: Context, call: Call) -> tuple[list[int], list[Thing], list[fb.Plane]]:
    name = call.function.core_name
    needs, written = _shader_needs(c)
    needs += (node for thing in c.named(call) for node in thing.whole())
    if "Indirect" in name:
        needs += (node for target in _COMMAND_BUFFERS for node in c.bound_whole("buffer", target))
    if call.function.role == "dispatch":
        return needs, written, []
    tests = {
        "colour": True,
        "depth": c.choice(GL.DEPTH_TEST, None).value,
        "stencil": c.choice(GL.STENCIL_TEST, None).value,
    }
    aspects = [aspect for aspect, is_on in tests.items() if is_on]
    if _PIXEL_DRAW.search(name):
        needs += [c.raster.read(), c.unpack.read(), *c.bound_whole("buffer", GL.PIXEL_UNPACK_BUFFER)]
        if "Bitmap" not in name:
            aspects = list(fb.ASPECTS if name == "glAccum" else tests)
            needs += fb.read_pixels(c, c.bound("framebuffer", True)) if name != "glDrawPixels" else []
    elif name != "glBegin":
        needs += array_needs(c)
    target = c.bound("framebuffer", False)
    planes = fb.planes(c, target.value, aspects, fb.draw_buffers(target.value))
    needs += [c.settings.read(), c.current.read(), *c.transforms(), *fb.completeness(c, target)]
    box = fb.scissor(c, planes)
    return needs + [node for plane in planes for node in fb.held_by(plane, box)], written, planes


def draw(c: Context, call: Call) -> int:
    needs, written, planes = draw_needs(c, call)
    # A list that is kept for the state that it sets may draw anything, so long as it is drawn over later.
    node = c.node(*needs) if written else c.graph.add([c.inside_list, *needs], DRAWING)
    for thing in written:
        thing.data["shaders", ()] = node
    fb.write(planes, fb.scissor(c, planes), node)
    return node


@effect(
    r"(Multi)?Draw(Range)?(Arrays|Elements|TransformFeedback)\w*|Rect[dfis]v?|EvalMesh[12]|DispatchCompute\w*|Accum"
    r"|(Draw|Copy)Pixels|Bitmap|u(Cylinder|Sphere|(Partial)?Disk)|ut(Solid|Wire|Stroke|Bitmap)\w+|Begin",
    DRAWING,
)
def _draw(c: Context, call: Call) -> None:
    name, node = call.function.name, draw(c, call)
    if "Bitmap" in name:
        c.raster["moved"] = c.under_pushes(node)
    elif "Stroke" in name:
        stack, *chosen = matrix_stack(c)
        stack[-1] = c.graph.join([node, stack[-2], *chosen])


@effect(r"u(Begin|End)(Surface|Curve|Trim)|u(Nurbs|Pwl)(Curve|Surface)")
def _nurbs(c: Context, call: Call) -> None:
    renderer = c.thing("nurbs", call.args[0])
    if call.function.name in ("gluBeginSurface", "gluBeginCurve"):
        renderer.facts["begun"] = c.node(renderer.origin)
    begun = renderer.facts.get("begun", NOTHING)
    c.graph.follow(begun, c.node(begun, draw(c, call)))


def _fill(
    c: Context,
    target: Choice,
    planes: list[fb.Plane],
    needs: list[int],
    sure: Iterable[str],
    area: tuple[int, ...] | None = None,
) -> None:
    """`sure` are the aspects for which the call has a value to write at every pixel of `area`."""
    needs += [c.settings.read(), *fb.completeness(c, target), *(node for _, node in c.active.values())]
    box = fb.scissor(c, planes)
    left = (plane for plane in planes if not (plane[1] in sure and fb.is_covered(c, target.value, plane[1], box, area)))
    fb.write(planes, box, c.node(*needs, *(node for plane in left for node in fb.held_by(plane, box))))


@effect(r"Clear|Clear(Buffer|NamedFramebuffer)(u?iv|fv|fi)", DRAWING)
def _clear(c: Context, call: Call) -> None:
    target, arguments = c.subject(call, "framebuffer"), call.arguments
    buffers = fb.draw_buffers(target.value)
    if "mask" in arguments:
        aspects = tuple(aspect for aspect, bit in fb.ASPECTS.items() if arguments["mask"] & bit)
    else:
        aspects = _CLEARED.get(arguments["buffer"], ("depth", "stencil"))
        buffers = buffers and buffers[arguments["drawbuffer"] :][:1]
    _fill(c, target, fb.planes(c, target.value, aspects, buffers), [], aspects if buffers != () else ())


@effect("Blit(Named)?Framebuffer", DRAWING)
def _blit(c: Context, call: Call) -> None:
    *names, sx0, sy0, sx1, sy1, x0, y0, x1, y1, mask, _ = call.args
    by_name = [Choice(c.thing("framebuffer", name)) for name in names]
    source, target = by_name or [c.bound("framebuffer", read) for read in (True, False)]
    aspects = [aspect for aspect, bit in fb.ASPECTS.items() if mask & bit]
    planes = fb.planes(c, target.value, aspects, fb.draw_buffers(target.value))
    area = (min(x0, x1), min(y0, y1), abs(x1 - x0), abs(y1 - y0))
    is_whole = fb.holds(c, source.value, (sx0, sy0, sx1, sy1)) and sx0 != sx1 and sy0 != sy1
    is_whole &= all(surface.layer is not None or not surface.owner.facts.get("layered") for surface, _ in planes)
    read = source.value.facts.get("reads from", GL.COLOR_ATTACHMENT0)
    offered = [aspect for _, aspect in fb.planes(c, source.value, aspects, (read,)) if read or aspect != "colour"]
    _fill(c, target, planes, fb.read_pixels(c, source, aspects), offered if is_whole else (), area)


@effect(r"Invalidate(Sub|Named)?Framebuffer((Sub)?Data)?|DiscardFramebuffer", DRAWING)
def _invalidate(c: Context, call: Call) -> None:
    target = c.subject(call, "framebuffer")
    node = c.node(*fb.completeness(c, target))
    for surface, _ in fb.planes(c, target.value, fb.ASPECTS):
        surface.owner.drawn[surface, "invalidated", ()] = node


def _begin(c: Context, key: object, thing: Thing | None, *needs: int) -> int:
    c.active[key] = Choice(thing, node := c.node(*needs))
    if thing:
        thing.data.drop()
        thing.data["begun", ()] = node
    return node


def _end(c: Context, key: object, *needs: int) -> None:
    begun = c.active.pop(key, Choice()).node
    c.graph.follow(begun, c.node(begun, *needs))


@effect("(Begin|End)Query(Indexed)?")
def _query(c: Context, call: Call) -> None:
    key = (call.args[0], call.arguments.get("index", 0))
    if "End" in call.function.name:
        _end(c, key)
    else:
        query = c.thing("query", call.args[-1])
        _begin(c, key, query, query.origin)


@effect("QueryCounter")
def _count(c: Context, call: Call) -> None:
    query = c.thing("query", call.args[0])
    query.data["begun", ()] = c.node(query.origin)


@effect("(Begin|End)ConditionalRender")
def _condition(c: Context, call: Call) -> None:
    if call.args:
        _begin(c, "condition", None, *c.thing("query", call.args[0]).whole())
    else:
        _end(c, "condition")


@effect("(Begin|End|Pause|Resume)TransformFeedback")
def _feedback(c: Context, call: Call) -> None:
    feedback, bound = c.bound("transform feedback")
    needs = [bound, *feedback.shape(), *(node for buffer in feedback.links.values() for node in buffer.shape())]
    needs += c.bound_whole("program") + c.bound_whole("program pipeline")
    if "Begin" in call.function.name:
        _begin(c, feedback, feedback, *needs)
        return
    _end(c, feedback, *needs)
    if "End" not in call.function.name:
        c.active[feedback] = Choice(feedback, len(c.graph) - 1)


@effect("RenderMode")
def _render_mode(c: Context, call: Call) -> None:
    _end(c, "mode")
    if call.args[0] != GL.RENDER:
        c.graph.follow(len(c.graph) - 1, _begin(c, "mode", None, c.settings.read()))


@effect("InitNames|(Push|Pop|Load)Name|PassThrough")
def _name_stack(c: Context, call: Call) -> None:
    """Outside selection and feedback these do nothing."""
    begun = c.active.get("mode", Choice()).node
    c.graph.follow(begun, c.node(begun))
