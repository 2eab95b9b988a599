"""apitrace records a write to a mapped buffer as a `memcpy` to an address. This finds the buffer."""

import re

from gltrace.model.context import Context
from gltrace.model.lowering import Arguments
from gltrace.trace.records import Call, MappedWrite
from replay.soft.buffers import BufferBindings

FOLLOWED = re.compile(
    r"gl((Un)?[mM]ap(Named)?Buffer|(Named)?BufferData|DeleteBuffers|BindBuffer|BindVertexArray|VertexArrayElement).*"
)


class Mappings:
    def __init__(self) -> None:
        self._bindings = BufferBindings()
        self._starts: dict[tuple[int, int], int] = {}
        """By share group and buffer."""

    def follow(self, call: Call, context: Context, address: object) -> int:
        """For an accepted call that matches FOLLOWED. Gives the buffer, if the call mapped one at `address`."""
        arguments, group = Arguments(call, context), context.facts.share_group
        if arguments.name.startswith("glDelete"):
            for name in arguments.names(arguments["n"]):
                self._starts.pop((group, name), None)
        elif arguments.name.startswith(("glBind", "glVertexArray")):
            self._bindings.follow_elements(arguments)
        elif name := self._bindings.name_in(arguments):
            self._starts.pop((group, name), None)
            if arguments.name.startswith("glMap") and isinstance(address, int) and address:
                self._starts[group, name] = address
                return name
        return 0

    def write(self, context: Context, address: int, data: bytes) -> MappedWrite | None:
        group = context.facts.share_group
        below = [(start, name) for (own, name), start in self._starts.items() if own == group and start <= address]
        start, name = max(below, default=(0, 0))
        return MappedWrite(name, int(address - start), data) if name else None
