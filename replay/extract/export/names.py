"""The program's names: imported functions, constants, and variables for objects and uniform locations."""

import re
from collections import defaultdict
from functools import cache

from gltrace.spec import calls
from gltrace.spec.calls import UNSHARED_HANDLES, Function
from gltrace.spec.capabilities import enum_providers
from gltrace.spec.enums import VALUES
from gltrace.trace.records import ContextFacts, ProgramFacts
from replay.extract.export.literals import identifier, string
from replay.gpu.names import POINTER_HANDLES

# PyOpenGL's wrappers of these take arrays as C does. Those of other functions with pointers change the parameters,
# the data or the pixel store state, so the raw functions are used.
_PLAIN_WRAPPERS = (
    r"gl(Tex(ture)?(Sub)?Image[123]D|(Program)?Uniform\w+|(Tex|Texture|Sampler)Parameter\w+|Buffer(Sub)?Data"
    r"|Gen(Textures|(Frameb|Renderb|B)uffers|VertexArrays)|ShaderSource|Bind(Attrib|FragData)Location|ObjectLabel|DrawElements\w*|DrawBuffers"
    r"|(Load|Mult)Matrix[fd]|(Light|LightModel|Material|Fog|TexEnv|TexGen)[dfi]v|Delete(Textures|Buffers))"
)
_HAS_VENDOR = re.compile(
    r"_(ARB|EXT|OES|KHR|NVX?|AMD|APPLE|ANGLE|ATI|IMG|SGI[SX]?|QCOM|INTEL|PGI|SUNX?|IBM|MESAX?|[A-Z]?3DFX|ARM|OVR|HUAWEI|HP|OML|INGR|WIN|REND|S3|DMP|VIV|FJ)$"
)
_FIRST_INVENTED = 100_000


@cache
def has_plain_wrapper(name: str) -> bool:
    function = calls.function(name)
    if function.library == "GL" and not any(re.match(r"gl\d", each) for each in calls.providers(name)):
        return False
    has_pointers = any(each.is_pointer for each in function.parameters) or function.result.is_pointer
    is_odd = function.role == "query" or name in ("glRenderMode", "glTexParameter") or "Nurbs" in name
    return function.library == "GLUT" or (
        not is_odd and (not has_pointers or bool(re.fullmatch(_PLAIN_WRAPPERS, name)))
    )


class Names:
    def __init__(self) -> None:
        self.imports: defaultdict[str, set[str]] = defaultdict(set)
        self.constants: dict[str, int] = {}
        """Those that `from OpenGL.GL import *` does not bring."""
        self.context = ContextFacts(0, 0, "", (), "", "", "", (), {})
        self.declarations: list[str] = []
        """Statements that have to come before the one being written."""
        self.aliases: dict[tuple[str, int], str] = {}
        self.piled_up: set[int] = set()
        """The numbers of calls that have to come from one line."""
        self._objects: defaultdict[tuple[str, int], dict[int, str]] = defaultdict(dict)
        self._locations: dict[tuple[str, int], tuple[ProgramFacts, str]] = {}
        self._addresses: dict[int, int] = {}
        self._uniforms: dict[str, tuple[str, int]] = {}

    def function(self, function: Function, *, is_raw: bool) -> str:
        name = function.name
        if function.library != "GL":
            self.imports[f"OpenGL.{function.library}"].add("*")
        if not is_raw:
            return name
        spelling = f"raw_{name}" if has_plain_wrapper(name) or name.startswith(("glGet", "glRead")) else name
        self.imports[self._raw_module(function)].add(name if spelling == name else f"{name} as {spelling}")
        return spelling

    def _raw_module(self, function: Function) -> str:
        if function.library != "GL":
            return f"OpenGL.raw.{function.library}"
        first = min(calls.providers(function.name), key=lambda each: not re.match(r"gl\d", each), default="gl1.0")
        if version := re.fullmatch(r"(gl|es)(\d)\.(\d)", first):
            api = "GL" if version[1] == "gl" else f"GLES{version[2]}"
            return f"OpenGL.raw.{api}.VERSION.{api}_{version[2]}_{version[3]}"
        known = (
            each
            for each in calls.providers(function.name)
            if f"GL_{each}" in self.context.extensions or each in self.context.extensions
        )
        vendor, extension = next(known, first).split("_", 1)
        vendor, extension = vendor.replace("3DFX", "DFX"), extension + "_" * (extension == "async")
        return f"OpenGL.raw.{'GLES2' if self.context.profile == 'es' else 'GL'}.{vendor}.{extension}"

    def enums(self, text: str) -> str:
        """Takes note of the constants in an expression."""
        for name in re.findall(r"GL_(\w+)", text):
            if not _is_core(name):
                self.constants[f"GL_{name}"] = VALUES[name]
        return text

    def _scope(self, kind: str) -> int:
        return self.context.id if kind in UNSHARED_HANDLES else self.context.share_group

    def define(self, kind: str, name: int) -> str:
        """Variables carry the recorded names, which are those in findings and in `gltrace dump`."""
        scopes = self._objects[kind, name]
        stem = "shader" if kind == "shader" else kind.replace(" ", "_")
        label = (
            f"{stem}_{self._addresses.setdefault(name, len(self._addresses) + 1) if kind in POINTER_HANDLES else name}"
        )
        is_first = next(iter(scopes), self._scope(kind)) == self._scope(kind)
        variable = self.aliases.get((kind, name)) or label + f"_in_{abs(self._scope(kind))}" * (not is_first)
        self._objects["program" if kind == "shader" else kind, name][self._scope(kind)] = scopes[self._scope(kind)] = (
            variable
        )
        return variable

    def object(self, kind: str, name: int, *, may_be_foreign: bool) -> str:
        scopes = self._objects[kind, name]
        if name <= 0 or (not scopes and kind in POINTER_HANDLES):
            return "None" if kind in POINTER_HANDLES else str(name)
        if self._scope(kind) not in scopes and not (scopes and may_be_foreign):
            # It must not be one that the driver gives out for something else.
            invented = name + _FIRST_INVENTED * (name < _FIRST_INVENTED)
            self.declarations.append(
                f"{self.define(kind, name)} = {invented}  # The program never generated this name."
            )
        return scopes.get(self._scope(kind)) or next(iter(scopes.values()))

    def location(self, program: str, facts: ProgramFacts, location: int) -> str:
        known = self._locations.get((program, location))
        if known and known[0] is facts:
            return known[1]
        for uniform in facts.uniforms if location >= 0 else ():
            if location in uniform.locations:
                name = uniform.name + f"[{uniform.locations.index(location)}]" * (len(uniform.locations) > 1)
                variable = f"u_{identifier(name)}"
                while self._uniforms.setdefault(variable, (program, location)) != (program, location):
                    variable += f"_{program.rpartition('_')[2]}"
                self.declarations.append(f"{variable} = glGetUniformLocation({program}, {string(name.encode())})")
                self._locations[program, location] = (facts, variable)
                return variable
        return str(location)


@cache
def _is_core(name: str) -> bool:
    value = VALUES[name]
    is_provided = value < 0x200 or "BIT" in name or any(re.match(r"gl\d", each) for each in enum_providers(value))
    return is_provided and not _HAS_VENDOR.search(name)
