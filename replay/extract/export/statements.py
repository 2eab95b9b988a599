"""One call as Python statements."""

import math
import re
from typing import Any

import numpy as np

from gltrace.spec import calls
from gltrace.spec.calls import GLUT_FONTS, Parameter
from gltrace.spec.enums import GL, bit_names, enum_name, enums
from gltrace.spec.parameters import PARAMETERS, value_text
from gltrace.spec.pixels import PIXEL_FORMATS, PIXEL_TYPES
from gltrace.trace.records import ADDRESS, Blob, Call, ProgramFacts, elements
from replay.extract.effects.programs import uniform_owner
from replay.extract.export.arrays import Arrays
from replay.extract.export.literals import comment, number, string
from replay.extract.export.names import Names, has_plain_wrapper
from replay.extract.state import NOT_OBJECTS, Context, kind_of, names_in

_SCRATCH = 1 << 16
_FONTS = ["GLUT_" + re.sub(r"(?<=[a-z])(?=[A-Z0-9])|(?<=\d)(?=[A-Z])", "_", name[4:]).upper() for name in GLUT_FONTS]
# Parameters that are plain numbers in C, and whose value is an enum.
_ENUM_VALUED = enums(
    """TEXTURE_ENV_MODE TEXTURE_GEN_MODE FOG_MODE COMBINE_RGB COMBINE_ALPHA SRC0_RGB SRC1_RGB SRC2_RGB SRC0_ALPHA
    SRC1_ALPHA SRC2_ALPHA OPERAND0_RGB OPERAND1_RGB OPERAND2_RGB OPERAND0_ALPHA OPERAND1_ALPHA OPERAND2_ALPHA"""
)
_FRONT = {GL.BACK: GL.FRONT, GL.BACK_LEFT: GL.FRONT_LEFT}


class Statements:
    def __init__(self, names: Names, arrays: Arrays) -> None:
        self._names = names
        self._arrays = arrays
        self.is_imported = False

    def of(self, call: Call, c: Context, *, is_single_buffered: bool) -> list[str]:
        """`c` is the state before the call."""
        function, names = call.function, self._names
        if not calls.is_function(function.name):
            return [comment(f"Left out: {function.name}, which is not a function that gltrace knows.")]
        if function.core_name in ("glDrawBuffer", "glReadBuffer") and is_single_buffered and not call.error:
            call.args = (_FRONT.get(call.args[0], call.args[0]),)  # EGL calls a pbuffer's one buffer the back.
        is_raw = not has_plain_wrapper(function.name) or self._confuses_wrapper(call)
        is_raw &= not (call.array and function.role == "readback")
        values = [self._value(call, position, c, is_raw) for position in range(len(call.args))]
        made = self._made(call, c)
        if not is_raw and function.parameters and function.parameters[-1].kind == "out" and function.role == "":
            del values[-1]  # The wrapper returns the names.
        elif not is_raw and function.name == "glShaderSource":
            values = [values[0], values[2]]
        if None in values:
            return [comment(f"Left out: {function.name}, whose data is not in the trace.")]
        callee, listed = names.function(function, is_raw=is_raw), ", ".join(map(str, values))
        is_piled_up = made and call.index in names.piled_up
        text = f"from_one_line({callee}, {listed})" if is_piled_up else f"{callee}({listed})"
        if made and is_raw and not function.result.code:
            lines = [
                f"made = np.zeros({len(made)}, np.uint32)",
                text,
                f"{', '.join(made)}{',' * (len(made) == 1)} = made",
            ]
        else:
            lines = [f"{', '.join(made)} = {text}" if made else text]
        if call.error:
            error = enum_name(call.error, "ErrorCode")
            lines = [f"with suppress(GLError):  # It failed with {error}.\n    {lines[0]}"]
        lines, names.declarations = names.declarations + lines, []
        return lines

    def _confuses_wrapper(self, call: Call) -> bool:
        arguments = call.arguments
        if call.function.role == "upload":
            # The wrapper resets the pack state and knows few types, so it is for calls that came through it.
            is_plain = arguments.get("format") in PIXEL_FORMATS and arguments.get("type") in range(
                GL.BYTE, GL.FLOAT + 1
            )
            return not call.array and (self.is_imported or call.restored or not is_plain)
        has_pointers = any(each.is_pointer for each in call.function.parameters)
        return has_pointers and (bool(call.error) or arguments.get("n") == 0)

    def _made(self, call: Call, c: Context) -> list[str]:
        """The variables that take the call's results."""
        function = call.function
        if call.error or function.role == "query":
            return []
        if re.match("glMap(Named)?Buffer", function.name):
            return [
                f"mappings[{self._names.object('buffer', c.subject(call, 'buffer').value.name, may_be_foreign=False)}]"
            ]
        if function.result.handle not in NOT_OBJECTS and type(call.result) is int:
            is_shader = function.core_name == "glCreateShader"
            return [self._names.define("shader" if is_shader else function.result.handle, call.result)]
        if function.parameters and function.parameters[-1].kind == "out":
            return [
                self._names.define(kind, name)
                for kind, name in names_in(call)
                if kind == function.parameters[-1].handle
            ]
        return []

    def _value(self, call: Call, position: int, c: Context, is_raw: bool) -> str | None:
        parameter, value = call.function.parameters[position], call.args[position]
        if parameter.is_pointer:
            return self._pointer(call, parameter, value, is_raw)
        if parameter.handle:
            return self._handle(call, kind_of(call, position), value, c)
        if parameter.kind == "bool" and value in (0, 1):
            return str(bool(value))
        if parameter.kind == "bits":
            return self._names.enums(bit_names(value, parameter.group))
        if parameter.kind == "enum" and (parameter.group or value >= 0x200):
            return self._names.enums(enum_name(value, parameter.group))
        pname = call.arguments.get("pname") if parameter.name == "param" else None
        if pname in PARAMETERS and PARAMETERS[pname].choices and value % 1 == 0:
            return self._names.enums(value_text(pname, value))
        if pname in _ENUM_VALUED and value % 1 == 0:
            return self._names.enums(enum_name(int(value)))
        return number(value, parameter.code)

    def _handle(self, call: Call, kind: str, value: int, c: Context) -> str:
        names = self._names
        if kind == "font":
            return _FONTS[value - 1] if 0 < value <= len(_FONTS) else "None"
        if kind not in NOT_OBJECTS:
            return str(value) if kind == "display list" else self._object(call, kind, value)
        owner = uniform_owner(c, call).value
        facts: ProgramFacts | None = owner.facts.get("reflection")
        if not facts or not facts.linked:
            return str(value)
        program = self._object(call, "program", owner.name)
        if kind == "location":
            return names.location(program, facts, value)
        blocks = facts.uniform_blocks if kind == "uniform block" else facts.storage_blocks
        name = next((string(name.encode()) for name, index in blocks.items() if index == value), None)
        if name and kind == "uniform block":
            return f"glGetUniformBlockIndex({program}, {name})"
        return f"glGetProgramResourceIndex({program}, GL_SHADER_STORAGE_BLOCK, {name})" if name else str(value)

    def _object(self, call: Call, kind: str, name: int) -> str:
        # To use a texture of a context that does not share it is a bug that gltrace reports.
        return self._names.object(kind, name, may_be_foreign=kind == "texture" and not call.restored)

    def _pointer(self, call: Call, parameter: Parameter, value: Any, is_raw: bool) -> str | None:
        kind, function = parameter.kind, call.function
        if kind == "opaque" or (function.core_name == "glShaderSource" and parameter.name == "length"):
            return "None"
        if kind == "out" and parameter.handle and not function.role and not call.error:
            return "made"
        if value is None or type(value) is int:
            is_offset = value and (parameter.buffer or call.error)
            return f"ctypes.c_void_p({value})" if is_offset else "None"
        if type(value) is tuple:
            return self._pointers(call, parameter, value, is_raw)
        if value is ADDRESS:
            # Client arrays come again with the draws that read them.
            is_harmless = call.error or kind in ("out", "kept") or "Interleaved" in function.name
            return f"keep({_room(parameter, _SCRATCH + 16 * _pixel_count(call))})" if is_harmless else None
        if kind == "text":
            return repr(bytes(value))
        if call.array and (given := self._arrays.as_given(value, call.array, is_output=kind == "out")):
            return given
        if kind == "out":
            return _room(parameter, getattr(value, "wanted", len(value)))
        if parameter.handle:
            listed = ", ".join(self._object(call, parameter.handle, each) for each in elements(value))
            return f"np.array([{listed}], np.uint32)"
        if function.core_name.endswith("DrawBuffers") or parameter.name == "attachments":
            listed = ", ".join(enum_name(each) if each else "GL_NONE" for each in elements(value))
            return self._names.enums(f"np.array([{listed}], np.uint32)")
        return self._data(call, parameter, value)

    def _data(self, call: Call, parameter: Parameter, data: bytes | Blob) -> str:
        code, type_ = parameter.code, call.arguments.get("type")
        if code == "B" and type_ in PIXEL_TYPES and not PIXEL_TYPES[type_].fields and parameter.length != "@pixels":
            code = PIXEL_TYPES[type_].code
        source = self._arrays.flat(data, code, "vertices" if parameter.kind == "vertices" else parameter.name)
        if call.function.role == "upload" and call.arguments.get("type", GL.UNSIGNED_BYTE) != GL.UNSIGNED_BYTE:
            return f"{source}.tobytes()" if "with_room" not in source else f"np.ctypeslib.as_ctypes({source})"
        return f"keep({source})" if parameter.kind in ("vertices", "kept") else source

    def _pointers(self, call: Call, parameter: Parameter, items: tuple[Any, ...], is_raw: bool) -> str | None:
        if parameter.kind == "offsets":
            lists = (
                self._data(call, parameter._replace(code="B"), each) if isinstance(each, bytes | Blob) else each
                for each in items
            )
            return None if ADDRESS in items else f"pointers({', '.join(str(each or 0) for each in lists)})"
        if not all(isinstance(each, bytes | Blob) for each in items):
            return None
        texts = [string(bytes(each)) for each in items]
        if is_raw:
            return f"strings({', '.join(texts)})"
        return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"


def _room(parameter: Parameter, length: int) -> str:
    dtype = np.dtype(parameter.code)
    return f"np.zeros({length // dtype.itemsize + 1}, np.{dtype.name})"


def _pixel_count(call: Call) -> int:
    """None are touched by a call that failed."""
    sizes = (call.arguments.get(axis, 1) for axis in ("width", "height", "depth"))
    return 0 if call.error else math.prod(size for size in sizes if type(size) is int and size > 0)
