"""Writes captures in apitrace's format, for what no program on this driver would give."""

import gzip
import struct


class Address(int):
    pass


def _number(value):
    low, high = value & 0x7F, value >> 7
    return bytes([low | 0x80]) + _number(high) if high else bytes([low])


def _text(data):
    return _number(len(data)) + data


def _value(value):
    if value is None:
        return b"\0"
    if isinstance(value, int):
        return (b"\x0d" if isinstance(value, Address) else b"\3" if value < 0 else b"\4") + _number(abs(int(value)))
    if isinstance(value, float):
        return b"\5" + struct.pack("f", value)
    if isinstance(value, list):
        return b"\x0b" + _number(len(value)) + b"".join(map(_value, value))
    return b"\7" + _text(value.encode()) if isinstance(value, str) else b"\x08" + _text(value)


class File:
    """`file.glClear(0x4000)` adds a call, and gives its number."""

    def __init__(self):
        self.thread = 0
        self._parts, self._signatures = [_number(5)], {}

    def __getattr__(self, name):
        def call(*arguments, result=None, returns=True):
            number, is_new = len(self._parts) - 1, name not in self._signatures
            event = b"\0" + _number(self.thread) + _number(self._signatures.setdefault(name, len(self._signatures)))
            if is_new:
                event += _text(name.encode()) + _number(len(arguments)) + _text(b"argument") * len(arguments)
            event += b"".join(b"\1" + _number(index) + _value(each) for index, each in enumerate(arguments)) + b"\0"
            leave = b"\1" + _number(number) + (b"" if result is None else b"\2" + _value(result)) + b"\0"
            self._parts.append(event + leave * returns)
            return number

        return call

    def context(self, handle=1, shared=None):
        self.glXCreateNewContext(Address(9), Address(9), 0x8014, shared, 1, result=Address(handle))
        self.glXMakeCurrent(Address(9), 7, Address(handle), result=1)
        self.glViewport(0, 0, 8, 8)

    def save(self, path):
        path.write_bytes(gzip.compress(b"".join(self._parts)))
        return path
