"""The whole shadow state, and the one way in: `Model.operations`."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from gltrace.model import display_lists
from gltrace.model.context import Context, ShareGroup
from gltrace.model.lowering import is_operation, lower
from gltrace.model.operations import (
    APPLIED_DESPITE_ERRORS,
    DEFINITIONS,
    WRITES,
    BindTexture,
    BindUnits,
    CreateTextures,
    MakeView,
    Operation,
    SelectUnit,
)
from gltrace.model.setters import sets
from gltrace.model.shortcuts import SHORTCUTS
from gltrace.model.textures import Texture
from gltrace.spec import calls
from gltrace.spec.calls import LIST_CALLS, Function
from gltrace.spec.enums import GL
from gltrace.trace.records import Call, ContextEnd, ContextFacts, Drawable, Event, FrameEnd, ProgramFacts, Switch

LAST_ENDED = -1
"""The key of the share group that ended last, whose names a program may go on using."""
_MOST_LISTED_CALLS = 1 << 18


def reads(function: Function) -> bool:
    """Whether calls of this function matter to the model."""
    return _reads(function.name)


@lru_cache(maxsize=1 << 13)
def _reads(name: str) -> bool:
    function = calls.function(name) if calls.is_function(name) else None
    return bool(function and (is_operation(function) or sets.find(function) or name in LIST_CALLS))


class Model:
    def __init__(self) -> None:
        self.contexts: dict[int, Context] = {}
        self.groups: defaultdict[int, ShareGroup] = defaultdict(ShareGroup)
        self.context: Context | None = None
        self.frame = 0
        self.functions_called: set[str] = set()
        self._listed_calls = 0

    def operations(self, event: Event) -> Iterator[tuple[Call, Operation, Context]]:
        """Takes in an event, and yields the operations that it stands for. Pass each to `apply` before the next."""
        if not isinstance(event, Call):
            self._note(event)
        elif self.context and reads(event.function):
            context = self.context
            if context.compiling and display_lists.compile_call(context.compiling[2], event):  # noqa: SIM102
                if context.compiling[1] != GL.COMPILE_AND_EXECUTE:
                    return
            self._listed_calls = 0
            yield from self._execute(event, context)

    def preview(self, call: Call) -> Operation | None:
        """The operation that a call stands for, without taking it in."""
        context = self.context
        is_now = context and not context.compiling and is_operation(call.function)
        return lower(call, context) if context and is_now else None

    def apply(self, call: Call, operation: Operation, context: Context) -> None:
        """State follows the driver: a call that it rejected changes nothing."""
        if call.restored and isinstance(operation, DEFINITIONS) and operation.subject.texture:
            operation.subject.texture.known = True
        if not call.error or (isinstance(operation, APPLIED_DESPITE_ERRORS) and operation.number):
            operation.apply(context, (call.index, call.site))
            if isinstance(operation, CreateTextures) and not call.restored:
                operation.note_creation(context, call)
        elif isinstance(operation, WRITES) and operation.subject.texture:
            operation.subject.texture.refused_at = (call.index, call.site)
            if call.error == GL.OUT_OF_MEMORY:  # The one error that leaves state undefined (OpenGL 4.6 §2.3.1).
                operation.subject.texture.forget()
        elif isinstance(operation, BindTexture | BindUnits | SelectUnit):
            context.refused_bind = True
        elif isinstance(operation, MakeView) and operation.name in context.textures:
            context.textures[operation.name].refused_at = (call.index, call.site)

    def takes_quickly(self, call: Call) -> bool:
        """Takes in a bind or a setting of the kind that programs repeat. False, with nothing done, for any other."""
        context, shortcut = self.context, SHORTCUTS.get(call.function.core_name)
        is_plain = shortcut and context and not context.compiling and not call.error
        return bool(is_plain and not shortcut(context, (call.index, call.site), *call.args))  # type: ignore[misc]

    def feed(self, event: Event) -> None:
        for step in () if type(event) is Call and self.takes_quickly(event) else self.operations(event):
            self.apply(*step)

    def restart_frames(self) -> None:
        self.frame = 0
        for texture in (texture for share in self.groups.values() for texture in share.textures.values()):
            texture.used_in_frame = min(texture.used_in_frame, 0)
            if texture.creation:
                texture.creation.frame = 0

    def ending_group(self, end: ContextEnd) -> ShareGroup | None:
        """The share group whose last context this is."""
        ended = self.contexts.get(end.context)
        is_last = ended and all(other is ended or other.share is not ended.share for other in self.contexts.values())
        return ended.share if ended and is_last else None

    def live_textures(self, ending: ContextEnd | None = None) -> Iterator[tuple[Context, Texture]]:
        """Those that have images, each with a context that sees it; or only those that end with a context."""
        contexts = list(self.contexts.values())
        for context in contexts:
            sharers = [other for other in contexts if other.share is context.share]
            if ending is None or ending.context == context.facts.id:
                owns_group = sharers == [context] if ending else sharers[0] is context
                textures = (*context.units.defaults.values(), *(context.textures.values() if owns_group else ()))
                yield from ((context, texture) for texture in textures if texture.images)

    def _execute(
        self, call: Call, context: Context, rest: tuple[tuple[list[Call], int], ...] = ()
    ) -> Iterator[tuple[Call, Operation, Context]]:
        if setter := sets.find(call.function):
            if not call.error:
                setter(context, (call.index, call.site), *call.args)
        elif call.function.name not in LIST_CALLS:
            context.rest_of_lists = rest
            yield call, lower(call, context), context
            context.rest_of_lists = ()
        elif len(rest) < display_lists.DEEPEST_NESTING:
            listed = list(islice(display_lists.listed_calls(call, context), _MOST_LISTED_CALLS + 1))
            index, taken = context.list_progress
            for position in range(taken if index == call.index and not rest else 0, len(listed)):
                self._listed_calls += 1
                if self._listed_calls > _MOST_LISTED_CALLS:
                    context.share.lists.clear()  # They call each other without end.
                    return
                each = listed[position]
                run = Call(call.index, call.frame, each.function, each.args, display_lists.shown_at(each, call.site))
                yield from self._execute(run, context, (*rest, (listed, position + 1)))

    def _note(self, record: Event) -> None:
        if isinstance(record, Switch):
            self.context = self.contexts.get(record.context)
        elif isinstance(record, FrameEnd):
            self.frame += 1
        elif isinstance(record, ContextFacts):
            self.contexts[record.id] = Context(record, self.groups, self.functions_called)
        elif isinstance(record, Drawable) and self.context:
            self.context.drawable = record
        elif isinstance(record, ContextEnd) and record.context in self.contexts:
            if self.ending_group(record):
                self.groups[LAST_ENDED] = self.groups.pop(self.contexts[record.context].facts.share_group)
            if self.contexts.pop(record.context) is self.context:
                self.context = None
        elif isinstance(record, ProgramFacts) and record.linked and self.context:
            self.context.share.programs[record.name].reflect(record)
            for context in self.contexts.values():
                context.refresh_executable()
