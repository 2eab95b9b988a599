"""OpenGL's state as far as dependencies go: not what it is, but which call made it so."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from gltrace.spec.calls import UNSHARED_HANDLES, Parameter
from gltrace.spec.enums import GL
from gltrace.spec.targets import CUBE_FACES, split_face
from gltrace.trace.records import Call, elements
from replay.extract.graph import NEEDED, NOTHING, Cells, Graph
from replay.gpu.names import KINDS_BY_ENUM

NOT_OBJECTS = frozenset({"", "location", "uniform block", "storage block", "font"})
_HAVE_DEFAULTS = ("texture", "framebuffer", "vertex array", "transform feedback")


class Choice(NamedTuple):
    """A value that decides what other calls touch, such as a binding."""

    value: Any = None
    node: int = NOTHING


class Surface(NamedTuple):
    """An image that draws can write."""

    owner: "Thing"
    face: int = -1
    level: int = 0
    layer: int | None = None


class Thing:
    """An object of any kind."""

    def __init__(self, graph: Graph, name: int = 0) -> None:
        self.name = name
        self.origin = NOTHING
        """What brought it into being: its creation, and then its first bind."""
        self.settings, self.images = Cells(graph), Cells(graph)
        self.data, self.drawn = Cells(graph), Cells(graph)
        """Its contents: what transfers and shaders stored, and what draws left. Views share both."""
        self.links: dict[Any, Thing] = {}
        """Objects that are read along with it."""
        self.facts: dict[Any, Any] = {}

    def shape(self, level: int | None = None) -> list[int]:
        """All but its contents. Generated mipmaps rest on those, so they count only where they define `level`."""
        if level is None:
            return [self.origin, self.settings.read(), self.images.read()]
        is_generated = level and "levels" not in self.facts
        images = (node for key, node in self.images.nodes.items() if key[0] == level or is_generated)
        return [self.origin, self.settings.read(), *images]

    def whole(self) -> list[int]:
        own = [*self.shape(), self.data.read(), self.drawn.read()]
        return own + [node for linked in self.links.values() for node in linked.whole()]

    def size(self, face: int, level: int) -> tuple[int, ...] | None:
        if "levels" in self.facts and not level:
            face = -1
        return self.facts.get(("size", face, level))


class Push(NamedTuple):
    node: int
    mask: int
    choices: dict[Any, Choice]


class Context:
    def __init__(self, graph: Graph, shared: dict[tuple[str, int], Thing]) -> None:
        self.graph = graph
        self.role = NEEDED
        """Of the call being analysed."""
        self.inside_list = NOTHING
        """The node that runs a display list, while its calls are analysed."""
        self.choices: dict[Any, Choice] = {}
        self.settings, self.current, self.raster = Cells(graph), Cells(graph), Cells(graph)
        """What every draw reads, the current vertex attributes, and the raster position."""
        self.pack, self.unpack, self.barriers, self.waits = (Cells(graph) for _ in range(4))
        self.matrices: defaultdict[Any, list[int]] = defaultdict(lambda: [NOTHING, NOTHING])
        """Each stack alternates the push that opened a level and the matrix on it."""
        self.pushes: dict[str, list[Push]] = {"server": [], "client": [], "debug": []}
        self.indexed: dict[tuple[Any, int], tuple[Thing | None, int, bool]] = {}
        """Indexed buffers and image units: the object, the bind, and whether shaders may write it."""
        self.active: dict[Any, Choice] = {}
        """Queries, transform feedback and the like, between their beginning and their end."""
        self.has_enabled_textures = False
        self.window = Thing(graph)
        self._shared = shared
        self._own: dict[tuple[str, int], Thing] = {}

    def node(self, *needs: int) -> int:
        if self.inside_list:  # A list runs whole or not at all.
            return self.graph.follow(self.inside_list, self.graph.add((self.inside_list, *needs)))
        return self.graph.add(needs, self.role)

    def objects(self, kind: str, name: int = 1) -> dict[tuple[str, int], Thing]:
        return self._own if kind in UNSHARED_HANDLES or not name else self._shared

    def thing(self, kind: str, name: int) -> Thing:
        objects = self.objects(kind, name)
        if (kind, name) not in objects:
            objects[kind, name] = Thing(self.graph, name)
        return objects[kind, name]

    def named(self, call: Call) -> Iterator[Thing]:
        return (self.thing(kind, name) for kind, name in names_in(call) if name)

    def choice(self, *key: Any) -> Choice:
        return self.choices.get(key, _UNSET)

    def choose(self, key: tuple[Any, ...], value: Any, node: int) -> None:
        """Choosing what is chosen already changes nothing, so nothing comes to need it."""
        if self.choices.get(key, _DEFAULTS.get(key[0], _NO_DEFAULT)).value != value:
            self.choices[key] = Choice(value, self.under_pushes(node))

    def under_pushes(self, node: int) -> int:
        """A pop may undo this node, and then must be kept with it."""
        tops = [stack[-1].node for name, stack in self.pushes.items() if stack and name != "debug"]
        return self.graph.join([node, *tops]) if tops else node

    def put(self, cells: Cells, key: Any, node: int) -> None:
        """Under equal pushes, a pop undoes both of two such calls or neither. So no table of masks is needed."""
        server, client = self.pushes["server"], self.pushes["client"]
        if server or client:
            key = (key, frozenset(push.mask for push in server), frozenset(push.mask for push in client))
            node = self.under_pushes(node)
        cells[key] = node

    def unit(self, call: Call | None = None) -> Choice:
        if call and "texunit" in (arguments := call.arguments):
            return Choice(arguments["texunit"] - GL.TEXTURE0)
        return self.choices.get(("unit",), _DEFAULTS["unit"])

    def bound(self, kind: str, *where: Any) -> Choice:
        if kind == "buffer" and where == (GL.ELEMENT_ARRAY_BUFFER,):
            array, node = self.bound("vertex array")
            return Choice(array.links.get("elements"), self.graph.join([node, array.facts.get("elements", NOTHING)]))
        found = self.choices.get((kind, *where), _UNSET)
        if found.value or kind not in _HAVE_DEFAULTS:
            return found
        return Choice(self.thing(f"{kind} {where[-1]}" if kind == "texture" else kind, 0), found.node)

    def subject(self, call: Call, kind: str) -> Choice:
        """The object that a call edits, by name or by binding."""
        first, value = call.function.parameters[0], call.args[0]
        if first.handle == kind and (value or kind != "texture"):
            return Choice(thing := self.thing(kind, value), thing.origin)
        target = call.arguments.get("target", 0)
        if kind == "texture":
            unit, selected = self.unit(call)
            thing, node = self.bound(kind, -1 if first.handle else unit, split_face(target)[0])
            return Choice(thing, self.graph.join([node, selected]))
        if kind == "framebuffer":
            return self.bound(kind, target == GL.READ_FRAMEBUFFER)
        thing, node = self.bound(kind, target) if kind == "buffer" else self.bound(kind)
        return Choice(thing or self.thing(kind, 0), node)

    def bound_whole(self, kind: str, *where: Any) -> list[int]:
        thing, node = self.bound(kind, *where)
        return [node, *thing.whole(), self.barriers.read()] if thing else [node]

    def transforms(self) -> list[int]:
        return [stack[-1] for stack in self.matrices.values()]

    def everything(self) -> list[int]:
        """All that the context has set or bound."""
        cells = (self.settings, self.current, self.raster, self.pack, self.unpack, self.barriers)
        nodes = [each.read() for each in cells] + [node for stack in self.matrices.values() for node in stack]
        nodes += (stack[-1].node for stack in self.pushes.values() if stack)
        for value, node in (
            *self.choices.values(),
            *(each[:2] for each in self.indexed.values()),
            *self.active.values(),
        ):
            nodes += [node, *value.whole()] if isinstance(value, Thing) else [node]
        return nodes + [node for (_, name), thing in self._own.items() if not name for node in thing.whole()]


_UNSET, _NO_DEFAULT = Choice(), Choice(object())
_DEFAULTS = {
    **dict.fromkeys(("unit", "client unit"), Choice(0)),
    **dict.fromkeys(("buffer", "framebuffer", "vertex array", "renderbuffer", "program"), _UNSET),
}


def face_of(target: int) -> int:
    return target - CUBE_FACES.start if target in CUBE_FACES else -1


def kind_of(call: Call, position: int) -> str:
    """The kind of object that an argument names."""
    parameter = call.function.parameters[position]
    if parameter.handle != "typed":
        return parameter.handle
    return KINDS_BY_ENUM.get(call.args[position + (1 if parameter.name.endswith("Name") else -1)], "texture")


def names_in(call: Call) -> Iterator[tuple[str, int]]:
    """The objects among a call's arguments and result."""
    for position, parameter in enumerate(call.function.parameters):
        if parameter.handle not in NOT_OBJECTS and not (parameter.kind == "out" and call.function.role == "query"):
            yield from ((kind_of(call, position), name) for name in _names(parameter, call.args[position]))
    if call.function.result.handle not in NOT_OBJECTS and type(call.result) is int:
        yield call.function.result.handle, call.result


def _names(parameter: Parameter, value: Any) -> tuple[int, ...]:
    return elements(value) if parameter.is_pointer else (value,)
