"""Keeps a range of frames, and what they depend on."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from gltrace.errors import GltraceError
from gltrace.rules.base import NOTE
from gltrace.rules.findings import Finding, FindingLog
from gltrace.rules.offline import validate_into
from gltrace.spec import calls
from gltrace.trace import container
from gltrace.trace.reader import Trace
from gltrace.trace.records import Blob, Call, Event, FrameEnd, Header, LateResult
from gltrace.trace.writer import TraceWriter
from replay.extract.analysis import Analysis
from replay.extract.selection import chosen, findings_in, with_frames_counted

_OPEN_ENDED = 1 << 62


class Slice:
    """The events of some frames, after those that they need. The first frame takes in all that comes before it."""

    def __init__(self, trace: Trace, frames: range) -> None:
        self.trace = trace
        self.notes: list[str] = []
        self.frames = frames
        """As asked for, but ending where the trace does."""
        self.end = trace.end
        """How a trace of these events ends."""
        self._analysis = Analysis()
        self._starts, self._first_nodes = array("Q", [0]), array("Q", [1])
        """The position and the first node of each frame."""
        self._failures: dict[object, int] = {}
        self._roots: list[int] = []
        self._analyse()
        if (odd := self._analysis.not_understood) and frames.start:
            self.notes.append(f"no earlier call was dropped, because what {odd.function.name} affects is not known")
        self._kept = self._choose(frames.start, ())
        self._avoid_new_findings()

    def __str__(self) -> str:
        first, last = self.frames[0], self.frames[-1]
        return f"frame {first}" if first == last else f"frames {first} to {last}"

    def __iter__(self) -> Iterator[Event]:
        return with_frames_counted(chosen(islice(enumerate(self.trace), len(self._kept)), self._kept.__getitem__))

    def _analyse(self) -> None:
        analysis, graph, frames = self._analysis, self._analysis.graph, self.frames
        frame, last = 0, -1
        for event in self.trace:
            is_new_failure = False
            if type(event) is Call:
                last = frame if event.function.draws or not frame else last  # As `gltrace info` counts.
                is_new_failure = bool(event.error) and (event.function.name, event.site) not in self._failures
            analysis.feed(event, is_wanted=frame >= frames.start or is_new_failure)
            if is_new_failure and isinstance(event, Call):
                self._failures[event.function.name, event.site] = len(graph) - 1
            if type(event) is FrameEnd:
                last, frame = frame, frame + 1
                self._starts.append(graph.position + 1)
                self._first_nodes.append(len(graph))
                if frame == frames.start:
                    self._roots = analysis.open_runs
                if frame == frames.stop:
                    self.end = "closed"
                    break
        if frames.start > last or last < frames.stop - 1 < _OPEN_ENDED:
            have = "no calls" if last < 0 else f"frames 0 to {last}" if last else "only frame 0"
            missing = frames.start if frames.start > last else frames.stop - 1
            raise GltraceError(f"there is no frame {missing}: {self.trace.path} has {have}")
        self.frames = range(frames.start, last + 1)

    def _choose(self, whole_from: int, more: Iterable[int]) -> bytearray:
        """A flag for each position. Frames from `whole_from` keep all their calls."""
        analysis, graph = self._analysis, self._analysis.graph
        whole_from = 0 if analysis.not_understood else whole_from
        kept = bytearray(graph.position + 1)
        if whole_from:
            roots = [*self._roots, *analysis.always, *more, *range(self._first_nodes[whole_from], len(graph))]
            for position in graph.positions(graph.closure(roots)):
                kept[position] = True
        start = self._starts[self.frames.start] if whole_from else 0
        kept[start:] = b"\1" * (len(kept) - start)
        for position in self._starts[1 : self.frames.start + 1]:
            kept[position - 1] = False
        return kept

    def _avoid_new_findings(self) -> None:
        """Rules weigh evidence that no pixel depends on, such as a failed upload or an earlier use of a texture."""
        known: set[object] | None = None
        start, narrowest, first_new = self.frames.start, self._kept, None
        for whole_from in (None, *dict.fromkeys((start, max(start - 1, 0), 0))) if start else (None,):
            if whole_from is not None:
                self._kept = self._choose(whole_from, self._failures.values())
            found = [finding for finding in findings_in(self) if finding.severity != NOTE]
            if found and known is None:
                validate_into(log := FindingLog(None), self.trace)
                known = set(map(_identity, log.findings()))
            new = [finding for finding in found if _identity(finding) not in (known or ())]
            if not new:
                if first_new and whole_from != start:
                    self.notes.append(f"more calls were kept, or the trace would falsely show {first_new.rule}")
                return
            first_new = first_new or new[0]
        self._kept = narrowest
        if first_new:
            self.notes.append(f"these frames show {first_new.rule} {first_new.name}, which only the others excuse")


def _identity(finding: Finding) -> object:
    return finding.rule, finding.severity


def write_trace(events: Iterable[Event], path: str, end: str = "closed") -> int:
    """Calls keep their numbers. Gives how many there are."""
    events = iter(events)
    header = next(events, None)
    if not isinstance(header, Header):
        raise GltraceError("the trace is damaged: it does not start with a header")
    writer = TraceWriter(lambda: open(path, "wb+"), header)  # noqa: SIM115 (the writer closes it)
    writer.open()
    number = count = returned = 0
    for event in events:
        if type(event) is Call:
            if event.index != number:
                writer.renumber(number := event.index)
            _write_call(writer, event)
            number, count = number + (not event.restored), count + (not event.restored)
            returned = number if event.returned else event.index
        elif type(event) is LateResult:
            call = Call(event.call, 0, calls.function("glFlush"), (), None)
            call.result, call.error = event.result, event.error
            writer.result(call, {})
        else:
            record: Any = event
            writer.record(type(record)(*(_stored(writer, field) for field in record)))
    if end == "died":
        writer.close_as_died(returned)
    writer.close(container.STOPPED if end == "stopped" else container.CLOSED)
    if writer.failure:
        raise GltraceError(f"cannot write the trace: {writer.failure}")
    return count


def _write_call(writer: TraceWriter, call: Call) -> None:
    call.args = tuple(_stored(writer, value) for value in call.args)
    if call.restored:
        writer.restored_call(call, before_last_call=False)
    else:
        writer.call(call)
        writer.result(call, {})


def _stored(writer: TraceWriter, value: Any) -> Any:
    if type(value) is tuple:
        return tuple(_stored(writer, item) for item in value)
    return writer.data(bytes(value), value.wanted) if type(value) is Blob else value
