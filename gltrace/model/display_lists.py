"""Display lists hold calls back until glCallList runs them (OpenGL 4.6 compatibility §21.4)."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain

from gltrace.model.context import Context
from gltrace.spec.calls import LIST_CALLS
from gltrace.spec.pixels import PIXEL_TYPES
from gltrace.spec.targets import PROXIES
from gltrace.trace.records import ADDRESS, Blob, Call, Site, elements

DEEPEST_NESTING = 64

# §21.4.1: these run at once, even while a list is compiled.
_NEVER_COMPILED = (
    r"gl(Gen[A-Z]|Generate|Create|Delete|Attach|Detach|Link|Compile|Validate|Shader|Specialize|PixelStore|Invalidate"
    r"|\w*Client|\w+Pointer|Interleaved|(En|Dis)ableVertex|VertexArray|Vertex(Attrib\w*(Format|Binding)|Binding)"
    r"|Bind(Buffer|Vertex|Framebuffer|Renderbuffer|ProgramPipeline|Textures|Samplers|Image|Attrib|FragData)"
    r"|(Named)?(Buffer|Framebuffer|Renderbuffer)|Tex(ture)?(Storage|View|Buffer)|TexImage.DMultisample|Object\w*Label"
    r"|Clear(Tex|(Named)?Buffer(Sub)?Data)|Copy(Image|(Named)?Buffer)|(Map|Unmap)(Named)?Buffer|Flush|Finish|Fence"
    r"|(Select|Feedback)Buffer|RenderMode|Program(Binary|Parameteri)|TransformFeedback|Debug|\w+DebugGroup"
    r"|NewList|EndList|Blit|Check|Get|u(New|Delete|Quadric|NurbsProperty))"
)


@cache
def _runs_at_once(function_name: str) -> bool:
    return bool(re.match(_NEVER_COMPILED, function_name))


def is_compiled(call: Call) -> bool:
    """Whether an open list would hold it."""
    function = call.function
    is_proxy = function.role == "upload" and call.args[0] in PROXIES
    return not (is_proxy or function.role in ("query", "readback") or _runs_at_once(function.name))


def compile_call(calls: list[Call], call: Call) -> bool:
    """Adds the call to a list. False if it is one that lists never hold."""
    if call.restored or not is_compiled(call):
        return False
    if call.function.role == "draw" and calls and calls[-1].function.role == "draw":
        return True  # It sees the same state as the draw before it.
    if call.function.name == "glBindTexture" and _repeats_last_setting(calls, call):
        return True  # Model loaders bind before every face.
    # Pixels were unpacked under the state of this moment, and a live Blob is the program's own memory.
    args = [ADDRESS if isinstance(value, Blob) else value for value in call.args]
    if call.function.role == "upload" and args[-1] is not None:
        args[-1] = ADDRESS
    calls.append(Call(call.index, call.frame, call.function, tuple(args), call.site))
    return True


def _repeats_last_setting(calls: list[Call], call: Call) -> bool:
    last = next((each for each in calls[:-3:-1] if each.function.role != "draw"), None)
    return bool(last and (last.function, last.args, last.site) == (call.function, call.args, call.site))


def shown_at(listed: Call, caller: Site | None) -> Site | None:
    """A draw shows where its list is called. State keeps the line that set it."""
    return caller if listed.function.draws else listed.site


def listed_calls(call: Call, context: Context) -> Iterator[Call]:
    return chain.from_iterable(context.share.lists.get(name, ()) for name in _called_lists(call, context))


def later_calls(context: Context) -> Iterator[Call]:
    """Those that the running lists have after the operation at hand, in no order."""
    waiting = [calls[start:] for calls, start in context.rest_of_lists]
    seen: set[int] = set()
    while waiting:
        for call in waiting.pop():
            names = set(_called_lists(call, context)) - seen if call.function.name in LIST_CALLS else set()
            seen |= names
            waiting += (context.share.lists.get(name, []) for name in names)
            yield call


def _called_lists(call: Call, context: Context) -> list[int]:
    if call.function.name == "glCallList":
        return [call.args[0]]
    _, type_, data = call.args
    offsets = elements(data, PIXEL_TYPES[type_].code) if type_ in PIXEL_TYPES else ()
    return [context.list_base + offset for offset in offsets]
