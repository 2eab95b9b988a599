"""Which events need which. Nodes are numbers and edges lie in flat arrays, so a million calls take tens of MB."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

NOTHING = 0
"""The node of state that no call has set."""

NEEDED, OPTIONAL, DRAWING, VERTICES = range(4)
"""A node's role. Without any but a NEEDED one, the calls that rest on it draw something else, but stay legal."""

_SMALL = 256


class Graph:
    def __init__(self) -> None:
        self.position = -1
        """Of the event being analysed, counted over all events of the trace."""
        self.roles = bytearray(1)
        self.starts, self.stops = array("I", [0]), array("I", [0])
        """The positions of the events that each node stands for."""
        self._edges, self._ends = array("I"), array("Q", [0])
        self._followers: defaultdict[int, list[int]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self.roles)

    @cached_property
    def followers(self) -> set[int]:
        """Of the finished graph."""
        return {node for nodes in self._followers.values() for node in nodes}

    def add(self, needs: Iterable[int], role: int = NEEDED, position: int | None = None) -> int:
        """A node for the current event."""
        node = self.join(needs, role)
        self.starts[node] = start = self.position if position is None else position
        self.stops[node] = start + 1
        return node

    def join(self, needs: Iterable[int], role: int = NEEDED) -> int:
        """A node for no event, which stands for all of `needs`."""
        self._edges.extend(needs)
        self._ends.append(len(self._edges))
        self.starts.append(0)
        self.stops.append(0)
        self.roles.append(role)
        return len(self.roles) - 1

    def follow(self, leader: int, follower: int) -> int:
        """Whatever keeps `leader` keeps this later node too, as a push does its pop."""
        if leader:
            self._followers[leader].append(follower)
        return follower

    def extend(self, node: int) -> int:
        """Makes the current event part of a run, such as glBegin to glEnd. Gives the node to extend next."""
        if self.stops[node] != self.position:
            return self.follow(node, self.add([node]))
        self.stops[node] += 1
        return node

    def closure(self, roots: Iterable[int], without: Callable[[int], bool] | None = None) -> list[int]:
        """The roots and all that they need, but not by way of nodes that `without` names."""
        seen, found = bytearray(len(self)), list(roots)
        for node in (NOTHING, *found):
            seen[node] = True
        for node in found:
            for other in (*self._edges[self._ends[node - 1] : self._ends[node]], *self._followers.get(node, ())):
                if not seen[other]:
                    seen[other] = True
                    if not (without and without(other)):
                        found.append(other)
        return found

    def positions(self, nodes: Iterable[int]) -> Iterable[int]:
        return (position for node in nodes for position in range(self.starts[node], self.stops[node]))


class Cells:
    """Pieces of state that are read together, each with the node that set it last.

    A key must be shared only by calls that overwrite each other wholly. Different keys may overlap, as glBlendFunc
    and glBlendFuncSeparate do: a reader keeps the last of each, and they run in their order.
    """

    __slots__ = ("_graph", "_joined", "_new", "_stale", "nodes")

    def __init__(self, graph: Graph) -> None:
        self.nodes: dict[Any, int] = {}
        self._graph = graph
        self._joined = NOTHING
        self._new: list[int] = []
        self._stale = 0

    def __setitem__(self, key: Any, node: int) -> None:
        self._stale += key in self.nodes
        self.nodes[key] = node
        if self._joined:
            self._new.append(node)

    def __getitem__(self, key: Any) -> int:
        return self.nodes.get(key, NOTHING)

    def drop(self, test: Callable[[Any], bool] = lambda key: True) -> None:
        for key in [key for key in self.nodes if test(key)]:
            del self.nodes[key]
            self._stale += 1

    def cover(self, place: Any, box: tuple[range, ...], node: int) -> None:
        """A write to a box of texels or bytes. It overwrites those that lie inside it."""
        if len(self.nodes) < _SMALL or not any(axis.start for axis in box):
            self.drop(lambda key: key[0] == place and contains(box, key[1]))
        self[place, box] = node

    def read(self) -> int:
        if not self._stale and not self._new and (self._joined or not self.nodes):
            return self._joined
        # A large set is joined afresh only now and then, or an atlas would cost its size at every draw.
        if not self._joined or self._stale > (len(self.nodes) // 4 if len(self.nodes) > _SMALL else 0):
            self._joined, self._stale = self._graph.join(self.nodes.values()) if self.nodes else NOTHING, 0
        elif self._new:
            self._joined = self._graph.join([self._joined, *self._new])
        self._new.clear()
        return self._joined


def contains(outer: tuple[range, ...], inner: tuple[range, ...]) -> bool:
    return len(outer) == len(inner) and all(a.start <= b.start and b.stop <= a.stop for a, b in zip(outer, inner))
