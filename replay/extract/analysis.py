"""Builds the graph of a trace in one pass: contexts, glBegin blocks, display lists, and calls that failed."""

import re
from collections import defaultdict
from functools import cache
from typing import Any

from gltrace.model.display_lists import DEEPEST_NESTING, is_compiled
from gltrace.spec import calls
from gltrace.spec.calls import Function
from gltrace.spec.enums import GL
from gltrace.spec.pixels import PIXEL_TYPES
from gltrace.trace import records
from gltrace.trace.records import Call, Event, elements
from replay.extract.effects import EFFECTS, drawing, framebuffers, objects, programs, settings, transfers
from replay.extract.graph import DRAWING, NEEDED, NOTHING, OPTIONAL, Graph
from replay.extract.state import Context, Surface, Thing, names_in

_VERTICES = r"gl(VertexP?[234]\w+|Eval(Coord|Point)\w+|ArrayElement\w*|End)"
_MOST_LISTED_CALLS = 1 << 20


@cache
def _kind(name: str) -> str:
    function = calls.function(name) if calls.is_function(name) else None
    if not function:
        return "unknown"
    if function.role in ("query", "readback"):
        return "question"
    if re.fullmatch(_VERTICES, name):
        return "vertex"
    if re.fullmatch(rf"gl({settings.ATTRIBUTES})(ARB|EXT)?", function.core_name):
        return "attribute"
    if re.fullmatch("gl(NewList|EndList|CallLists?|DeleteLists)", name):
        return "list"
    return "other" if EFFECTS.find(function) else "unknown"


def is_understood(function: Function) -> bool:
    return _kind(function.name) != "unknown"


class _Run:
    """The calls from glBegin to glEnd, or from glNewList to glEndList, which are kept or dropped together."""

    def __init__(self, node: int, opening: Call) -> None:
        self.first = self.last = node
        self.opening = opening
        self.attributes: dict[Any, tuple[Call, int]] = {}
        """The latest call that set each, with its position."""
        self.calls: list[Call] = []

    def settle(self) -> None:
        self.calls += (call for call, _ in self.attributes.values())
        self.attributes.clear()


class Analysis:
    def __init__(self) -> None:
        self.graph = Graph()
        self.context: Context | None = None
        self.not_understood: Call | None = None
        """The first call whose effect is not known. With one, the graph cannot show that anything is unneeded."""
        self.always: list[int] = []
        self._contexts: dict[int, Context] = {}
        self._groups: defaultdict[int, dict[tuple[str, int], Thing]] = defaultdict(dict)
        self._blocks: dict[Context, _Run] = {}
        self._lists: dict[Context, _Run] = {}
        self._header = records.Header("", "")
        self._listed_calls = 0

    @property
    def open_runs(self) -> list[int]:
        return [run.first for run in (*self._blocks.values(), *self._lists.values())]

    def closing_calls(self) -> list[str]:
        """What the current context has left open."""
        return ["glEnd()"] * (self.context in self._blocks) + ["glEndList()"] * (self.context in self._lists)

    def feed(self, event: Event, *, is_wanted: bool = True) -> None:
        """Events that change nothing get a node only if they are wanted for their own sake."""
        self.graph.position += 1
        c = self.context
        if type(event) is not Call:
            self._note(event, is_wanted)
        elif c is None:
            self.graph.add([])
        elif c in self._lists and is_compiled(event):
            self._compile(c, self._lists[c], event)
        elif c in self._blocks:
            self._continue_block(c, self._blocks[c], event)
        elif event.error:
            if is_wanted:
                self._fail(c, event)
        elif _kind(event.function.name) == "question":
            c.role = OPTIONAL
            transfers.read_back(c, event, is_wanted=is_wanted)
        elif event.function.name == "glBegin":
            self._blocks[c] = _Run(drawing.draw(c, event), event)
        else:
            self._listed_calls = 0
            self._execute(c, event)

    def _execute(self, c: Context, call: Call, depth: int = 0) -> None:
        kind = _kind(call.function.name)
        if kind == "list":
            self._list_call(c, call, depth)
        elif kind != "unknown" and (effect := EFFECTS.find(call.function)):
            c.role = effect.role
            effect.apply(c, call)
            if effect.apply is objects.create and not any(names_in(call)):
                self.always.append(len(self.graph) - 1)  # Another thread came between the call and its result.
        else:
            c.role = OPTIONAL
            c.node(*(node for thing in c.named(call) for node in thing.whole()))
            self.not_understood = self.not_understood or (call if kind == "unknown" else None)

    def _fail(self, c: Context, call: Call) -> None:
        """Any state may be why it failed, but only some is needed to make the call at all."""
        needs = [c.unit().node]
        if is_understood(call.function):
            needs += [each for thing, node in transfers.subjects(c, call) for each in (node, *thing.whole())]
            if call.function.role in ("draw", "dispatch"):
                needs += drawing.draw_needs(c, call)[0]
            elif any(each.handle == "location" for each in call.function.parameters):
                needs += c.bound_whole("program")
        for target in {each.buffer for each in call.function.parameters if each.buffer.startswith("PIXEL")}:
            needs += [(c.unpack if "UN" in target else c.pack).read(), *c.bound_whole("buffer", getattr(GL, target))]
        around = [framebuffers.completeness(c, c.bound("framebuffer", read)) for read in (False, True)]
        self.graph.add([*needs, self.graph.join([*c.everything(), *around[0], *around[1]], DRAWING)], OPTIONAL)

    def _continue_block(self, c: Context, block: _Run, call: Call) -> None:
        block.last, name = self.graph.extend(block.last), call.function.name
        kind = _kind(name)
        if kind == "attribute":
            block.attributes[settings.attribute_key(call)] = (call, self.graph.position)
        elif name == "glEnd":
            # These outlast the block, and can be kept without it.
            for attribute, position in self._blocks.pop(c).attributes.values():
                settings.set_attribute(c, attribute, position)
        elif name.startswith("glArrayElement") and not block.calls:
            block.calls.append(call)
            self.graph.follow(block.first, self.graph.join(drawing.array_needs(c)))
        elif name.startswith("glCallList"):
            start = len(self.graph)
            self._list_call(c, call, 0)
            self.graph.follow(block.first, self.graph.join([block.first, *range(start, len(self.graph))]))
        elif kind == "other" and (origins := [thing.origin for thing in c.named(call)]):
            self.graph.follow(block.first, self.graph.join(origins))

    def _compile(self, c: Context, run: _Run, call: Call) -> None:
        run.last, function = self.graph.extend(run.last), call.function
        kind = _kind(function.name)
        if kind == "attribute":
            run.attributes[settings.attribute_key(call)] = (call, self.graph.position)
            return
        # Names, pixels and arrays are read now, and not when the list runs.
        needs = [thing.origin for thing in c.named(call)] if kind != "vertex" else []
        needs += (
            transfers.unpacking(c) if any(each.buffer == "PIXEL_UNPACK_BUFFER" for each in function.parameters) else []
        )
        if (function.role == "draw" and function.name != "glBegin") or "ArrayElement" in function.name:
            needs += drawing.array_needs(c)
        if needs:
            self.graph.follow(run.first, self.graph.join(needs))
        # Of a row of blocks, the first reads and writes all that the others do.
        is_repeat = function.name == "glBegin" and run.calls and run.calls[-1].function is function
        if kind != "vertex" and not is_repeat and not call.error:
            run.settle()
            run.calls.append(call)

    def _list_call(self, c: Context, call: Call, depth: int) -> None:
        name, c.role = call.function.name, NEEDED
        if name == "glNewList":
            self._lists[c] = _Run(c.node(), call)
        elif name == "glEndList" and (run := self._lists.pop(c, None)):
            self.graph.extend(run.last)
            run.settle()
            listed = c.thing("list", run.opening.args[0])
            listed.origin, listed.facts["calls"] = run.first, run.calls
            if run.opening.args[1] == GL.COMPILE_AND_EXECUTE:
                self.graph.follow(run.first, self._run_lists(c, [listed], depth))
        elif name == "glDeleteLists":
            node, (first, count), lists = c.node(), call.args, c.objects("list")
            numbers = range(first, first + count)
            for number in numbers if count < len(lists) else [n for k, n in lists if k == "list" and n in numbers]:
                self.graph.follow(lists.pop(("list", number), Thing(self.graph)).origin, node)
        elif name == "glCallList":
            self._run_lists(c, [c.thing("list", call.args[0])], depth)
        elif name == "glCallLists":
            (base, chosen), (_, type_, data) = c.choice("list base"), call.args
            if type_ not in PIXEL_TYPES:
                self.not_understood = self.not_understood or call
            offsets = elements(data, PIXEL_TYPES[type_].code) if type_ in PIXEL_TYPES else ()
            self._run_lists(c, [c.thing("list", (base or 0) + offset) for offset in offsets], depth, chosen)

    def _run_lists(self, c: Context, lists: list[Thing], depth: int, *needs: int) -> int:
        # Whatever it is kept for, it must not draw anywhere that it did not.
        target = [*framebuffers.completeness(c, c.bound("framebuffer", False)), c.choice("scissor").node]
        target += (c.choice(test, None).node for test in (GL.SCISSOR_TEST, GL.DEPTH_TEST, GL.STENCIL_TEST))
        node = c.node(*needs, *target, c.bound("program").node, *(listed.origin for listed in lists))
        outer, c.inside_list = c.inside_list, node
        for call in (call for listed in lists for call in listed.facts.get("calls", ())):
            self._listed_calls += 1
            if depth >= DEEPEST_NESTING or self._listed_calls > _MOST_LISTED_CALLS:
                self.not_understood = self.not_understood or call
                break
            self._execute(c, call, depth + 1)
        c.inside_list = outer
        return node

    def _note(self, record: Any, is_wanted: bool) -> None:
        c, graph = self.context, self.graph
        match record:
            case records.Header():
                self._header = record
            case records.ContextFacts():
                self._contexts[record.id] = Context(graph, self._groups[record.share_group])
            case records.Switch():
                self.context = self._contexts.get(record.context)
            case records.Drawable() if c:
                c.window.facts["size", -1, 0] = record[:2]
            case records.ProgramFacts() if c:
                programs.reflect(c, record, self._header)
            case records.MappedWrite() if c:
                transfers.write_mapped(c, record)
            case records.MappedRead() if c and is_wanted:
                graph.add([*c.thing("buffer", record.buffer).whole(), c.barriers.read()], OPTIONAL)
            case records.Snapshot() if c:
                texture = c.thing("texture", record.texture)
                writer = max([NOTHING, *texture.drawn.nodes.values(), *texture.data.nodes.values()])
                graph.follow(writer, graph.add(texture.whole() if is_wanted else texture.shape(record.level), DRAWING))
            case records.FrameEnd() if is_wanted:
                graph.add([graph.join(self._shown(c, record.cause) if c else [], DRAWING)], OPTIONAL)

    def _shown(self, c: Context, cause: str) -> list[int]:
        """A swap shows the window. Other frames are read from a bound framebuffer, as far as the viewport."""
        if cause == "swap":
            return framebuffers.held_by((Surface(c.window), "colour"))
        return [
            c.settings.read(),
            *framebuffers.read_pixels(c, c.bound("framebuffer", cause == "readback"), ["colour"]),
        ]
