"""A trace that ends quietly where its damage begins."""

from collections.abc import Callable, Iterator

from gltrace.errors import DamagedTraceError
from gltrace.spec.calls import Function
from gltrace.trace.reader import Trace
from gltrace.trace.records import Event


class GoodPart(Trace):
    damage = ""
    """What is wrong with the file, once an iteration has come across it."""

    def events(self, wanted: Callable[[Function], bool] | None = None) -> Iterator[Event]:
        try:
            yield from super().events(wanted)
        except DamagedTraceError as error:
            self.damage = str(error)
