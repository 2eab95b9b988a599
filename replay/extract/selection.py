"""Turns the nodes that are kept back into a stream of events."""

from collections.abc import Callable, Iterable, Iterator

from gltrace.rules.findings import Finding, FindingLog
from gltrace.rules.validator import Validator
from gltrace.trace import records
from gltrace.trace.records import Call, Event, FrameEnd

_SCENERY = (records.Header, records.ContextFacts, records.Drawable, records.ContextEnd, records.Gap)
"""Kept whatever else is."""


def chosen(events: Iterable[tuple[int, Event]], keeps: Callable[[int], object]) -> Iterator[tuple[int, Event]]:
    """Takes and gives events with their positions. A switch of context is kept only if something happens after it."""
    switch: tuple[int, Event] | None = None
    written: Event | None = None
    for position, event in events:
        if type(event) is records.Switch:
            switch = (position, event)
        elif keeps(position) or type(event) in _SCENERY:
            if switch and switch[1] != written:
                yield switch
                written = switch[1]
            switch = None
            yield position, event


def with_frames_counted(events: Iterable[tuple[int, Event]]) -> Iterator[Event]:
    frame = 0
    for _, event in events:
        if type(event) is Call:
            event.frame = frame
        frame += type(event) is FrameEnd
        yield event


def findings_in(events: Iterable[Event], log: FindingLog | None = None) -> list[Finding]:
    validator, functions = Validator(log or FindingLog(None)), set()
    for event in events:
        validator.feed(event)
        if type(event) is Call:
            functions.add(event.function.name)
    validator.finish(functions)
    return validator.log.findings(notes=True)
