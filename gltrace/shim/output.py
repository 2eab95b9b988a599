"""Where events go: into the trace and, in the same order, to the live validator."""

from collections.abc import Callable, Iterable
from typing import Any

from gltrace.rules.validator import Validator
from gltrace.shim.fast_lane import Lane
from gltrace.shim.mapped_buffers import Change
from gltrace.spec import calls
from gltrace.trace.records import Call, Event, Gap, MappedWrite, Record, Site
from gltrace.trace.writer import TraceWriter


class Output:
    def __init__(
        self, writer: TraceWriter, validator: Validator, lane: Lane, report_fault: Callable[[str, Exception], None]
    ) -> None:
        self.writer = writer
        self.validator: Validator | None = validator
        """None once it has failed."""
        self.ahead_of_last_call = False
        """Restored calls and records describe the state before the call that was just recorded."""
        self.last_call_failed = False
        self.site: Site | None = None
        """For restored calls that stand for one of the program's own."""
        self._gaps: set[str] = set()
        self._lane = lane
        self._report_fault = report_fault

    def record(self, record: Record) -> None:
        self.writer.record(record, before_last_call=self.ahead_of_last_call)
        self.validate(record)

    def restore(self, name: str, *args: Any, result: Any = None) -> None:
        """Records a call that the program did not make, to reproduce state that was read from the driver."""
        function = calls.function(name)
        stored = (
            self.writer.data(value) if isinstance(value, bytes) and parameter.kind in ("in", "vertices") else value
            for parameter, value in zip(function.parameters, args, strict=True)
        )
        call = Call(self._lane.count - self.ahead_of_last_call, 0, function, tuple(stored), self.site)
        call.restored, call.result = True, result
        self.writer.restored_call(call, before_last_call=self.ahead_of_last_call)
        self.validate(call)

    def gap(self, what: str) -> None:
        if what not in self._gaps:
            self._gaps.add(what)
            self.record(Gap(what))

    def mapped_writes(self, changes: Iterable[Change]) -> None:
        for buffer, offset, view in changes:
            self.record(MappedWrite(buffer, offset, self.writer.data(view)))

    def validate(self, event: Event) -> None:
        self._guarded(Validator.feed, event)

    def finish(self) -> None:
        self._guarded(Validator.finish, self.writer.functions)

    def _guarded(self, step: Callable[[Validator, Any], None], argument: object) -> None:
        try:
            if self.validator:
                step(self.validator, argument)
        except Exception as error:
            self.validator = None
            self._report_fault("validation", error)
