"""The calls for which capture has more to record than arguments and results."""

from collections.abc import Callable
from typing import Any

from gltrace.driver.buffers import subject_buffer
from gltrace.driver.facts import program_facts
from gltrace.model.registry import Registry
from gltrace.shim.contexts import Tracked
from gltrace.shim.output import Output
from gltrace.trace.records import Call, MappedRead, elements

Before = Callable[[Output, Tracked, dict[str, Any]], None]
After = Callable[[Output, Tracked, Call, Any], None]

before: Registry[Before] = Registry()
"""Each takes the arguments as they will be recorded, by name. None does anything unless a buffer is mapped."""
after: Registry[After] = Registry()
"""Each takes a call that the driver accepted, and the value that it returned."""


@before("Unmap(Named)?Buffer|(Named)?Buffer(Data|Storage)")
def _unmap(output: Output, tracked: Tracked, arguments: dict[str, Any]) -> None:
    if mapped := tracked.group.mapped:
        output.mapped_writes(mapped.unmapping(subject_buffer(tracked.gl, arguments)))


@before("DeleteBuffers")
def _delete_buffers(output: Output, tracked: Tracked, arguments: dict[str, Any]) -> None:
    for name in elements(arguments["buffers"]):
        output.mapped_writes(tracked.group.mapped.unmapping(name))


@before("FlushMapped(Named)?BufferRange")
def _flush(output: Output, tracked: Tracked, arguments: dict[str, Any]) -> None:
    output.mapped_writes(tracked.group.mapped.flushed(tracked.gl, arguments))


@before("(Named)?Copy(Named)?BufferSubData|CallLists?")
def read_persistent_mappings(output: Output, tracked: Tracked, arguments: dict[str, Any]) -> None:
    output.mapped_writes(tracked.group.mapped.changes())


@after("Map(Named)?Buffer(Range)?")
def _map(output: Output, tracked: Tracked, call: Call, address: Any) -> None:
    if address and (shown := tracked.group.mapped.mapped(tracked.gl, call, address)):
        output.record(MappedRead(shown[0], output.writer.data(shown[2])))


@after("LinkProgram|ProgramBinary|CreateShaderProgramv?")
def _link(output: Output, tracked: Tracked, call: Call, result: Any) -> None:
    if program := result if call.function.result.code else call.args[0]:
        output.record(program_facts(tracked.gl, program))


@after("Finish|ClientWaitSync")
def _wait(output: Output, tracked: Tracked, call: Call, result: Any) -> None:
    # What GL wrote into a mapping is there now. Noting it shows when the program puts the old bytes back.
    read_persistent_mappings(output, tracked, {})
