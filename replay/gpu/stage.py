"""One replayed context, and how each function is called in it."""

import array
import ctypes
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

from gltrace.spec import calls
from gltrace.spec.calls import UNSHARED_HANDLES, Function, Parameter
from gltrace.spec.enums import GL, enums
from gltrace.spec.features import has_function
from gltrace.trace.records import Blob, Call, ContextFacts, Drawable, elements
from replay.gpu.client_arrays import CHANGES_ARRAYS, DRAWS_ARRAYS, ClientArrays
from replay.gpu.host import HostContext
from replay.gpu.libraries import Libraries
from replay.gpu.names import KINDS_BY_ENUM, POINTER_HANDLES, Names, SharedNames
from replay.gpu.pointers import SkipError, pointer_argument
from replay.gpu.position import CURRENT_CALL
from replay.gpu.quick import Quick, quick_call

_WINDOW_BUFFERS = enums("FRONT BACK FRONT_LEFT BACK_LEFT FRONT_AND_BACK LEFT")
_BUFFER_CHOICES = ("glDrawBuffer", "glReadBuffer")
_FOREIGN_RESOURCES = ("glImport", "glVDPAU", "glEGLImage", "glVertexArrayRange", "glPixelDataRange", "glTextureRange")


class Stage:
    def __init__(
        self, facts: ContextFacts, context: HostContext, drawable: Drawable, shared: SharedNames, libraries: Libraries
    ) -> None:
        self.facts = facts
        self.context = context
        self.gl = context.gl
        self.drawable = drawable
        self.shared = shared
        self.inside_block = False
        self.colour_buffer = GL.BACK if self.gl.es else self.gl.integer(GL.DRAW_BUFFER) or GL.BACK
        """The default framebuffer here has this one, whichever the program's had."""
        self.direct: dict[str, Quick] = {}
        """For functions that have been planned, what a caller may try before `execute`."""
        self._libraries = libraries
        self._own: defaultdict[str, Names] = defaultdict(Names)
        self._plans: dict[str, Callable[[Call], Any]] = {}
        self._arrays = ClientArrays(self.gl)

    def names(self, kind: str) -> Names:
        return (self._own if kind in UNSHARED_HANDLES else self.shared.objects)[kind]

    def execute(self, call: Call) -> Any:
        """Gives the arguments that the driver had, for calls with outputs. Raises SkipError."""
        CURRENT_CALL[0] = call.index
        if not call.returned:
            raise SkipError(f"{call.function.name}: the program died in this call")
        plan = self._plans.get(call.function.name)
        if plan is None:
            plan = self._plans[call.function.name] = self._guarded(call.function, self._plan(call.function))
        return plan(call)

    def _guarded(self, function: Function, plan: Callable[[Call], Any]) -> Callable[[Call], Any]:
        arrays = self._arrays

        def change(call: Call) -> Any:
            given = plan(call)
            if not self.inside_block:
                arrays.follow(function.name, call.args)
            return given

        def draw(call: Call) -> Any:
            if arrays.loose is None and not self.inside_block:
                arrays.look()
            if not arrays.loose or function.name == "glBegin" or not (unsafe := arrays.unsafe(call)):
                return plan(call)
            if self.inside_block:
                raise SkipError(f"{function.name}: the trace does not hold the vertex that it reads")
            with arrays.disabled(unsafe):
                return plan(call)

        return change if CHANGES_ARRAYS(function.name) else draw if DRAWS_ARRAYS(function.name) else plan

    def _plan(self, function: Function) -> Callable[[Call], Any]:
        try:
            target = self._resolve(function)
        except SkipError as error:
            return _refusal(str(error))
        general = self._general_plan(function, target)
        if not (quick := self._quick(function, ctypes.cast(target, ctypes.c_void_p).value or 0)):
            return general
        self.direct[function.name] = self._guarded_quick(function.name, quick)
        return lambda call: general(call) if quick(*call.args) else None

    def _guarded_quick(self, name: str, quick: Quick) -> Quick:
        """It leaves to `execute` whatever is not the plainest case of `_guarded`."""
        arrays = self._arrays

        def change(*args: Any) -> bool:
            if self.inside_block or quick(*args):
                return True
            arrays.follow(name, args)
            return False

        def draw(*args: Any) -> Any:
            return arrays.loose != [] or quick(*args)

        return change if CHANGES_ARRAYS(name) else draw if DRAWS_ARRAYS(name) else quick

    def _quick(self, function: Function, address: int) -> Quick | None:
        if function.core_name in _BUFFER_CHOICES:
            return None
        quick = quick_call(function, self.gl, address, self.names, self.shared)
        if not quick or function.name not in ("glBegin", "glEnd"):
            return quick
        begins = function.name == "glBegin"

        def delimit_block(*args: int) -> None:
            quick(*args)
            self.inside_block = begins

        return delimit_block

    def _general_plan(self, function: Function, target: Any) -> Callable[[Call], Any]:
        mappers = [
            (position, mapper)
            for position, parameter in enumerate(function.parameters)
            if (mapper := self._mapper(function, parameter))
        ]
        pointers = [(position, p) for position, p in enumerate(function.parameters) if p.is_pointer]
        if not mappers and not pointers and not function.result.handle:
            return lambda call: target(*call.args)
        parameter_names = [parameter.name for parameter in function.parameters]

        def run(call: Call) -> list[Any]:
            args = list(call.args)
            for position, mapper in mappers:
                args[position] = mapper(args[position], args)
            if pointers:
                named = dict(zip(parameter_names, args))
                for position, parameter in pointers:
                    args[position] = pointer_argument(self.gl, call, parameter, args[position], named)
                self._adjust(function, pointers, args, named)
            result = target(*args)
            if not call.error and (pointers or function.result.handle):
                self._learn(call, pointers, args, result)
            return args

        return run

    def _resolve(self, function: Function) -> Any:
        name, facts, gl = function.name, self.facts, self.gl
        if not calls.is_function(name):
            raise SkipError(f"{name}: not a function that this gltrace knows")
        if function.library != "GL":
            return self._libraries.function(function)
        if name.startswith(_FOREIGN_RESOURCES):
            raise SkipError(f"{name}: it takes a resource of the recorded process")
        was_there = has_function(name, facts.profile, facts.version, facts.extensions)
        if was_there and not has_function(name, gl.profile, gl.version, gl.extensions):
            if function.core_name != name and has_function(function.core_name, gl.profile, gl.version, gl.extensions):
                return getattr(gl, function.core_name)
            raise SkipError(f"{name}: this driver lacks it (it comes with {' or '.join(calls.providers(name))})")
        if name == "glAccum" and gl.has("legacy") and not gl.integer(GL.ACCUM_RED_BITS):
            raise SkipError(f"{name}: the replay's framebuffer has no accumulation buffer")
        if not gl.find_address(name):
            raise SkipError(f"{name}: this driver lacks it")
        return getattr(gl, name)

    def _mapper(self, function: Function, parameter: Parameter) -> Callable[[Any, list[Any]], Any] | None:
        kind = parameter.handle
        if function.core_name in _BUFFER_CHOICES:
            return lambda value, args: self.colour_buffer if value in _WINDOW_BUFFERS else value
        if not kind and parameter.code == "P" and not parameter.is_pointer:
            return lambda value, args: None  # An address in the recorded process, such as an EGL image's.
        if not kind or parameter.kind == "out":
            return None
        if kind == "font":
            return lambda value, args: self._libraries.font(value, function)
        if kind == "typed":
            position = function.parameters.index(parameter)
            beside = position + 1 if parameter.name.endswith("Name") else position - 1
            return lambda value, args: self.names(KINDS_BY_ENUM.get(args[beside], "texture"))[value]
        if kind in ("location", "uniform block", "storage block"):
            names_program = function.parameters[0].handle == "program"
            return lambda value, args: self._index(kind, value, args[0] if names_program else None)
        names = self.names(kind)
        if kind in POINTER_HANDLES:
            return lambda value, args: self._pointer_handle(function, names, value)
        if parameter.is_pointer:
            return lambda value, args: (
                array.array("I", map(names.__getitem__, elements(value))).tobytes()
                if isinstance(value, bytes | Blob)
                else value
            )
        return lambda value, args: names[value]

    def _index(self, kind: str, recorded: int, program: int | None) -> int:
        if not self.shared.indices:
            return recorded
        gl = self.gl
        if program is None and not (program := gl.integer(GL.CURRENT_PROGRAM)) and gl.has("program binaries"):
            pipeline = gl.integer(GL.PROGRAM_PIPELINE_BINDING)
            program = pipeline and gl.value("glGetProgramPipelineiv", pipeline, GL.ACTIVE_PROGRAM)
        actual = self.shared.indices.get(program or 0, {}).get((kind, recorded), recorded)
        if actual < 0 and kind != "location":
            raise SkipError("a block that this driver has optimised away")
        return actual

    def _pointer_handle(self, function: Function, names: Names, recorded: int) -> int:
        """These are addresses, so only one that this replay was given may be passed."""
        actual = names.pop(recorded, 0) if "Delete" in function.name and recorded else names.get(recorded, 0)
        if not actual and function.library == "GLU":
            raise SkipError(f"{function.name}: its GLU object was made before the capture began")
        return actual

    def _adjust(
        self, function: Function, pointers: list[tuple[int, Parameter]], args: list[Any], named: dict[str, Any]
    ) -> None:
        position, last = pointers[-1]
        if last.name == "length" and any(parameter.kind == "texts" for _, parameter in pointers):
            args[position] = None  # The strings were cut to these lengths, and end in a zero now.
        elif last.kind in ("vertices", "kept") and not isinstance(args[position], int | None):
            has_units = "TexCoord" in function.name
            unit = self.gl.integer(GL.CLIENT_ACTIVE_TEXTURE) if has_units else 0
            self._arrays.keep((function.core_name, named.get("index", unit)), args[position])

    def _learn(self, call: Call, pointers: list[tuple[int, Parameter]], args: list[Any], result: Any) -> None:
        if (kind := call.function.result.handle) and isinstance(call.result, int):
            self.names(kind).enter(call.result, result or 0)
        for position, parameter in pointers if call.function.role != "query" else ():
            if parameter.handle and (exists := _existence_test(call.function.core_name)):
                self.names(parameter.handle).retire(elements(call.args[position]), getattr(self.gl, exists))
            if parameter.kind == "out" and parameter.handle and isinstance(args[position], ctypes.Array):
                for recorded, actual in zip(elements(call.args[position]), elements(args[position].raw)):
                    self.names(parameter.handle).enter(recorded, actual)


@cache
def _existence_test(name: str) -> str | None:
    """glIsTexture for glDeleteTextures."""
    test = re.sub("^glDelete(.*?)(ies|s)$", lambda found: f"glIs{found[1]}" + "y" * (found[2] == "ies"), name)
    return test if test != name and calls.is_function(test) else None


def _refusal(reason: str) -> Callable[[Call], None]:
    def refuse(call: Call) -> None:
        raise SkipError(reason)

    return refuse
