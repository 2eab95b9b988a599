"""Finds few calls that still show one finding.

The graph keeps them legal, and the validator says whether the finding is still there.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice

from gltrace.errors import GltraceError
from gltrace.rules.base import NOTE
from gltrace.rules.findings import Finding, FindingLog
from gltrace.rules.selection import Selection
from gltrace.trace.reader import Trace
from gltrace.trace.records import Call, Event, FrameEnd, Place
from replay.extract.analysis import Analysis
from replay.extract.graph import DRAWING, NEEDED, VERTICES
from replay.extract.selection import chosen, findings_in, with_frames_counted

_MOST_VALIDATED_EVENTS = 1_000_000
"""Reduction settles for what it has by then."""
_REPEATS = (12, 100, 1 << 62)
"""How many of a line's latest calls to try, for a finding that takes many frames to show."""
_UNCHECKED = "unexplained-gl-error"
"""The validator only repeats the recorded error, so it cannot tell which calls that rests on."""


class Reduction:
    def __init__(self, trace: Trace, finding: Finding, selection: Selection) -> None:
        self._trace, self._finding, self._selection = trace, finding, selection
        self._analysis = Analysis()
        self._graph = self._analysis.graph
        self._anchors: list[int] = []
        """The nodes of the calls that the finding names."""
        self._shown_at = 0
        self._failures: dict[object, int] = {}
        self._frame_ends: list[int] = []
        self._by_line: defaultdict[tuple[Place | None, str], list[range]] = defaultdict(list)
        """The nodes of each call, by place and function."""
        self._named_lines: set[tuple[Place | None, str]] = set()
        self._events: list[tuple[int, Event]] = []
        self._budget = _MOST_VALIDATED_EVENTS
        self._analyse()

    def events(self) -> list[Event]:
        for fixed, roots, without, stop in self._attempts():
            nodes = self._graph.closure({*fixed, *roots, *self._analysis.always}, without)
            if self._finding.name == _UNCHECKED and self._analysis.not_understood:
                nodes = list(range(1, len(self._graph)))
            nodes = [node for node in nodes if self._graph.starts[node] < stop]
            kept = set(self._graph.positions(nodes))
            self._events = list(chosen(islice(enumerate(self._trace), max(kept, default=0) + 1), kept.__contains__))
            if (others := self._other_findings(nodes)) is not None:
                return self._stream(nodes if self._finding.name == _UNCHECKED else self._shrink(fixed, nodes, others))
        raise GltraceError("no part of the trace shows this finding by itself; export it whole, without --finding")

    def _analyse(self) -> None:
        finding, graph = self._finding, self._graph
        named = {finding.call, *(related.call for related in finding.related)}
        places = {finding.location, *(related.place for related in finding.related)}
        for event in self._trace:
            start, runs = len(graph), self._analysis.open_runs
            is_named = type(event) is Call and event.index in named
            is_new_failure = type(event) is Call and event.error and (event.function, event.site) not in self._failures
            self._analysis.feed(event, is_wanted=bool(is_named or is_new_failure or type(event) is FrameEnd))
            if type(event) is FrameEnd:
                self._frame_ends.append(len(graph) - 1)
            elif type(event) is Call:
                if is_named and not event.restored:
                    self._anchors += runs + [n for n in range(start, len(graph)) if graph.stops[n]]
                    self._shown_at = graph.position if event.index >= finding.call else self._shown_at
                elif is_new_failure and len(graph) > start:
                    self._failures[event.function, event.site] = len(graph) - 1
                if (place := event.site.place if event.site else None) in places:
                    self._by_line[place, event.function.name].append(range(start, len(graph)))
                    self._named_lines |= {(place, event.function.name)} if is_named else set()

    def _attempts(self) -> Iterator[tuple[list[int], list[int], Callable[[int], bool] | None, int]]:
        """Ever larger parts: nodes that stay, nodes that may go, nodes to leave out, and the position to stop at."""
        graph, anchors, failures = self._graph, self._anchors, list(self._failures.values())
        here, end = self._shown_at + 1, graph.position + 1

        def is_picture(node: int) -> bool:
            return graph.roles[node] in (DRAWING, VERTICES)

        if self._finding.name != _UNCHECKED:
            yield anchors, failures, is_picture, here
        yield anchors, failures, None, here
        for count in _REPEATS:
            runs = (run for line in self._named_lines for run in self._by_line[line][-count:])
            repeats = [node for run in runs for node in run if graph.stops[node]]
            first = min(repeats, default=0)
            yield [*anchors, *repeats, *(node for node in self._frame_ends if node > first)], [], is_picture, end
        for stop in (here, end):
            yield anchors, list(range(1, len(graph))), None, stop

    def _stream(self, nodes: list[int]) -> list[Event]:
        """Every frame ends in a swap, as it will in the program."""
        kept = set(self._graph.positions(nodes))
        events = list(with_frames_counted(chosen(self._events, kept.__contains__)))
        events += [FrameEnd("swap")] * (not events or type(events[-1]) is not FrameEnd)
        return [FrameEnd("swap") if type(event) is FrameEnd else event for event in events]

    def _other_findings(self, nodes: list[int]) -> set[str] | None:
        """The rules of the rest, or None if the finding itself is gone."""
        self._budget -= len(self._events)
        found = findings_in(self._stream(nodes), FindingLog(None, selection=self._selection))
        same = [finding for finding in found if _gist(finding) == _gist(self._finding)]
        return {each.rule for each in found if each not in same and each.severity != NOTE} if same else None

    def _shrink(self, fixed: list[int], nodes: list[int], others: set[str]) -> list[int]:
        """Tries to do without ever smaller runs of nodes. A NEEDED one comes back if what stays rests on it."""
        graph, staying = self._graph, {*fixed, *self._analysis.always}
        length = len(nodes)
        while length and self._budget > 0:
            before = len(nodes)
            free = sorted(set(nodes) - staying, reverse=True)
            vertices = [node for node in free if graph.roles[node] == VERTICES]  # Half a set of arrays is unsafe.
            free = [node for node in free if graph.roles[node] != VERTICES]
            for run in (vertices, *(free[start : start + length] for start in range(0, len(free), length))):
                present = set(nodes)
                rest = present.difference(run)
                if len(rest) == len(present) or self._budget <= 0:
                    continue
                allowed = rest | {node for node in run if graph.roles[node] == NEEDED}
                fewer = self._closure_within(staying, {node for node in rest if graph.stops[node]}, allowed)
                if len(fewer) < len(nodes) and (found := self._other_findings(fewer)) is not None and found <= others:
                    nodes, others = fewer, found
            length = length // 2 or int(len(nodes) < before)
        return nodes

    def _closure_within(self, staying: set[int], roots: set[int], allowed: set[int]) -> list[int]:
        # A pop or an end is never a root: it would hold on to its push, which holds on to it.
        roots = roots - self._graph.followers | staying
        return self._graph.closure(roots, lambda node: node not in allowed)


def _gist(finding: Finding) -> tuple[str, ...]:
    """What stays the same when calls, frames and objects are counted differently."""
    return finding.rule, finding.severity, finding.function, re.sub(r"\d+", "", finding.why)
