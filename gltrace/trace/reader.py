"""Reads a trace as a stream of events, in bounded memory."""

import contextlib
import os
import struct
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, Self

import msgpack

from gltrace.errors import DamagedTraceError
from gltrace.spec import calls
from gltrace.spec.calls import Function
from gltrace.trace import container, encoding, limits
from gltrace.trace.chunk_reader import ChunkReader
from gltrace.trace.decoding import argument_checker, check_data_size, check_signature, typed
from gltrace.trace.records import ADDRESS, ArrayFacts, Blob, Call, Event, FrameEnd, LateResult, Site, Taker

_ENDS = {container.RUNNING: "died", container.CLOSED: "closed", container.STOPPED: "stopped"}
_RECORD_TYPES = {kind: record for record, kind in encoding.RECORD_KINDS.items()}
_MALFORMED = (TypeError, ValueError, LookupError, struct.error, msgpack.UnpackException)
_SITE_ID = struct.Struct(">2xI").unpack_from


class _Signature:
    __slots__ = ("check", "function", "size", "trailing", "unpack")

    def __init__(self, stored: object) -> None:
        function = typed(stored, Function)
        if calls.is_function(function.name):
            # Everything downstream trusts the local row, so the stored one only has to agree on the C types.
            codes, function = [p.code for p in function.parameters], calls.function(function.name)
            if codes != [p.code for p in function.parameters]:
                raise ValueError(f"its signature of {function.name} is not OpenGL's")
        else:
            check_signature(function)
            function = function._replace(core_name=function.name, role="")
        self.function = function
        self.check = argument_checker(function)
        packed, self.trailing = encoding.packed_layout(function) or (f"{1 << 30}x", False)
        layout = struct.Struct(f">{struct.calcsize(f'>{encoding.PACKED_PREFIX}')}x{packed}")
        self.size = layout.size
        self.unpack = layout.unpack_from


_signature = lru_cache(maxsize=4096)(_Signature)


class Trace:
    """An open trace. Iterating gives every event; `calls()` gives the program's calls alone.

    Iteration raises DamagedTraceError at the first damage, after everything before it.
    """

    def __init__(self, path: str | os.PathLike[str], *, defer_damage: bool = False) -> None:
        """With `defer_damage`, iteration just ends at the damage, and `raise_damage` tells later."""
        self._defers_damage = defer_damage
        self.damage = ""
        """What is wrong with the file, once an iteration has come across it."""
        self.unfinished: Call | None = None
        """Once iteration has ended, the call in which the program died, if it died in one."""
        self.path = os.fspath(path)
        self._chunks = ChunkReader(self.path)
        self._load_blob = lru_cache(maxsize=2)(self._chunks.blob)
        self.end = _ENDS.get(self._chunks.state.status, "stopped")
        """`closed`, `died` (every call is there), `stopped` (recording ended early) or, once found, `damaged`."""
        self._returned = container.NO_CLAIM
        self.call_count = 0
        """How many calls the latest iteration passed, once it has ended."""
        self.functions: set[str] = set()
        """The names of those that iteration has come across."""
        self.progress = 0.0
        """How far the latest iteration is through the file, from 0 to 1."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._chunks.close()

    def raise_damage(self) -> None:
        if self.damage:
            raise DamagedTraceError(self.damage)

    def __iter__(self) -> Iterator[Event]:
        return self.events()

    @property
    def size(self) -> int:
        return self._chunks.size

    def calls(self) -> Iterator[Call]:
        return (event for event in self.events() if isinstance(event, Call) and not event.restored)

    def events(
        self, wanted: Callable[[Function], bool] | None = None, takers: Callable[[Function], Taker | None] | None = None
    ) -> Iterator[Event]:
        """Both are hints, about calls that raised no error.

        Those of functions that are not `wanted` may be left out. Others may first be offered to their function's taker.
        """
        signatures: dict[int, _Signature] = {}
        routes: dict[bytes, tuple[_Signature | None, Taker | None]] = {}
        sites: dict[int, Site | None] = {encoding.NO_SITE: None}
        count = frame = numbers_skipped = 0
        # A call is held back until the next record, which may be its result.
        held: Call | None = None
        passed_over: bytes | tuple[Any, ...] | None = None
        unwanted_queries: set[int] = set()
        answer: tuple[Any, ...] = ()
        take: Taker | None = None
        args: tuple[Any, ...] = ()
        site: Site | None = None

        def unpacked(record: bytes | tuple[Any, ...], index: int) -> Call:
            if isinstance(record, tuple):
                signature = signatures[record[1]]
                call = Call(index, frame, signature.function, signature.check(record[3]), sites[record[2]])
                call.array = typed(record[4], ArrayFacts) if len(record) > 4 else None
                if answer and answer[1] == index:
                    _attach_result(call, *answer[2:5])
                return call
            signature = signatures[record[0] << 8 | record[1]]
            args = signature.unpack(record)
            args += (record[signature.size :],) * signature.trailing
            return Call(index, frame, signature.function, args, sites[_SITE_ID(record)[0]])

        try:
            for records in self._record_runs():
                for record in records:
                    if type(record) is bytes or (type(record) is tuple and record[0] == encoding.CALL):
                        if held is not None:
                            yield held
                            held = None
                        elif take and passed_over and take((count - 1, site), args):
                            yield unpacked(passed_over, count - 1)
                        passed_over = None
                        if type(record) is not bytes:
                            if record[1] in unwanted_queries:
                                passed_over, take = record, None
                            else:
                                held = unpacked(record, count)
                            count += 1
                            continue
                        route, take = routes[record[:2]]
                        if route:
                            args, site = route.unpack(record), sites[_SITE_ID(record)[0]]
                            if route.trailing:
                                args += (record[route.size :],)
                        if route and not take:
                            held = Call(count, frame, route.function, args, site)
                        else:
                            passed_over = record
                        count += 1
                        continue
                    if type(record) is not tuple:
                        if record == 0:
                            break
                        raise TypeError("a record is not an array")
                    kind = record[0]
                    if (
                        type(passed_over) is tuple
                        and kind == encoding.RESULT
                        and record[1] == count - 1
                        and not record[3]
                    ):
                        answer = record
                        continue
                    if kind == encoding.SIGNATURE:
                        signature = signatures[_identifier(record[1], limits.SIGNATURES)] = _signature(record[2])
                        self.functions.add(signature.function.name)
                        is_wanted = not wanted or wanted(signature.function)
                        route = signature if is_wanted else None
                        is_unwanted_query = not is_wanted and signature.function.role == "query"
                        (unwanted_queries.add if is_unwanted_query else unwanted_queries.discard)(record[1])
                        routes[record[1].to_bytes(2)] = route, takers(route.function) if route and takers else None
                        continue
                    if kind == encoding.SITE:
                        sites[_identifier(record[1], limits.SITES)] = typed(record[2], Site)
                        continue
                    if passed_over is not None:
                        held, passed_over = unpacked(passed_over, count - 1), None
                    if kind == encoding.RESULT and held is not None and record[1] == held.index:
                        _attach_result(held, *record[2:5])
                        held.site = sites[record[5]] if len(record) > 5 else held.site
                        continue
                    if kind == encoding.RESTORED and record[5] and count:
                        yield _restored_call(count - 1, frame, signatures[record[1]], sites[record[2]], *record[3:5])
                        continue
                    if kind == encoding.EARLIER:
                        kind, record = record[1], record[1:]
                    elif held is not None:
                        yield held
                        held = None
                    if kind == encoding.RESTORED:
                        yield _restored_call(count, frame, signatures[record[1]], sites[record[2]], *record[3:5])
                    elif kind == encoding.NUMBER:
                        if not 0 <= typed(record[1], int) < 1 << 62:
                            raise ValueError("a call number is out of range")
                        count, numbers_skipped = record[1], numbers_skipped + record[1] - count
                    elif kind == encoding.RESULT:
                        yield LateResult(typed(record[1], int), record[2], typed(record[3], int))
                    elif kind in _RECORD_TYPES:
                        event = typed(record[1:], _RECORD_TYPES[kind])
                        if type(event) is FrameEnd:
                            if event.cause == "readback" and count <= self._chunks.state.first_swap:
                                continue
                            frame += 1
                        yield event
                else:
                    raise ValueError("a chunk ends inside a record")
            failure = None
        except DamagedTraceError as error:
            failure = str(error)
        except _MALFORMED as error:
            failure = f"a record is malformed ({error})"
        if passed_over is not None:
            with contextlib.suppress(*_MALFORMED):  # Only one that is not wanted can fail here.
                held = unpacked(passed_over, count - 1)
        self.call_count = count - numbers_skipped
        if (
            not failure
            and self.end == "died"
            and self._returned not in (container.NO_CLAIM, count & container.RETURNED_MASK)
        ):
            self.unfinished = held
            if held:
                held.returned = False
        if held is not None:
            yield held
        if failure:
            self.end = "damaged"
            last_good = f"the last good call is {count - 1}" if count else "no call before that is readable"
            self.damage = f"{self.path} is damaged: {failure}; {last_good}"
            if not self._defers_damage:
                self.raise_damage()

    def _record_runs(self) -> Iterator[Iterable[Any]]:
        for data, end in self._chunks.record_chunks():
            yield (records := _Records(data, self._extension))
            if records.tell() != len(data) + 1:
                raise ValueError("a record is not an array")
            self.progress = end / self._chunks.state.end
        tail = self._chunks.tail()
        self._returned = tail[0] if tail else container.NO_CLAIM
        records = _Records(tail[1:], self._extension)
        if 0 < len(tail) < container.TAIL_BYTES:
            yield [*list(records)[:-1], 0]  # The last one may have been cut.
            raise DamagedTraceError(f"the file is cut off at byte {self.size}")
        yield records

    def _extension(self, code: int, packed: bytes) -> Any:
        if code != encoding.BLOB_EXTENSION:
            return ADDRESS
        stored, length, wanted = msgpack.unpackb(packed)
        if not 0 <= typed(length, int) <= typed(wanted, int):
            raise ValueError("data is longer than its call wanted")
        if type(stored) is bytes:
            return Blob(lambda: stored, len(stored), wanted)
        self._chunks.check_blob(typed(stored, int), length)
        return Blob(partial(self._load_blob, stored), length, wanted, stored)


class _Records(msgpack.Unpacker):  # type: ignore[misc]
    def __init__(self, data: bytes, extension: Callable[[int, bytes], Any]) -> None:
        data += b"\0"  # Records end at the first zero byte, which the tail has anyway.
        most = {
            "max_buffer_size": len(data) or 1,
            "max_array_len": min(len(data), limits.ARRAY_ITEMS),
            "max_map_len": limits.MAP_ITEMS,
        }
        super().__init__(use_list=False, strict_map_key=False, ext_hook=extension, **most)
        self.feed(data)


def _identifier(number: int, limit: int) -> int:
    if not 0 <= typed(number, int) < limit:
        raise ValueError(f"an id is past the limit of {limit}")
    return number


def _restored_call(
    index: int, frame: int, signature: _Signature, site: Site | None, args: tuple[Any, ...], result: Any
) -> Call:
    call = Call(index, frame, signature.function, signature.check(args), site)
    call.restored = True
    call.result = result
    return call


def _attach_result(call: Call, result: Any, error: int, outputs: dict[int, Any]) -> None:
    if not isinstance(result, int | float | bytes | None) and result is not ADDRESS:
        raise TypeError(f"the result does not fit {call.function.name}")
    call.result = result
    call.error = typed(error, int)
    if outputs:
        args = list(call.args)
        for position, data in dict(outputs).items():
            if call.function.parameters[position].kind != "out" or not isinstance(data, bytes | Blob):
                raise TypeError(f"the outputs do not fit {call.function.name}")
            check_data_size(call.function.parameters[position], data)
            args[position] = data
        call.args = tuple(args)
