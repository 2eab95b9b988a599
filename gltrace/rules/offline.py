"""Validates a trace file."""

from gltrace.model.shadow import reads
from gltrace.rules.findings import FindingLog
from gltrace.rules.validator import Validator
from gltrace.trace.reader import Trace


def validate_into(log: FindingLog, trace: Trace) -> None:
    """If the trace is damaged, the log has the findings of its good part when that is raised."""
    validator = Validator(log)
    try:
        for event in trace.events(wanted=reads, takers=validator.taker):
            validator.feed(event)
    finally:
        validator.finish(trace.functions)
