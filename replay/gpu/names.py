"""Recorded object names and uniform locations, and the ones that this driver gave in their place."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from gltrace.spec.enums import GL
from gltrace.trace.records import ProgramFacts

POINTER_HANDLES = ("sync", "quadric", "nurbs")
_REMEMBERED_DELETIONS = 1024

# What the enum beside a `typed` name says about it. Any other is a texture target.
KINDS_BY_ENUM = {
    GL.BUFFER: "buffer",
    GL.SHADER: "program",
    GL.PROGRAM: "program",
    GL.VERTEX_ARRAY: "vertex array",
    GL.QUERY: "query",
    GL.PROGRAM_PIPELINE: "program pipeline",
    GL.TRANSFORM_FEEDBACK: "transform feedback",
    GL.SAMPLER: "sampler",
    GL.RENDERBUFFER: "renderbuffer",
    GL.FRAMEBUFFER: "framebuffer",
    GL.DISPLAY_LIST: "display list",
}


class Names(dict[int, int]):
    """For one kind of object."""

    def __init__(self) -> None:
        super().__init__({0: 0})
        self._recorded = {0: 0}
        self._retired: dict[int, None] = {}

    def __missing__(self, recorded: int) -> int:
        """Old programs bind names of their own choosing, and wrong ones have to stay wrong."""
        actual = recorded
        while actual in self._recorded:
            actual = (actual + 0x3FF) & 0xFFFFFFFF
        self.enter(recorded, actual)
        return actual

    def enter(self, recorded: int, actual: int) -> None:
        if recorded and actual:
            self._retired.pop(recorded, None)
            self._recorded.pop(self.get(recorded, -1), None)
            self.pop(self._recorded.get(actual, -1), None)
            self[recorded], self._recorded[actual] = actual, recorded

    def retire(self, deleted: Iterable[int], exists: Callable[[int], bool]) -> None:
        """The latest stay mapped, since programs do go on using names that they have deleted."""
        self._retired.update(dict.fromkeys(filter(None, deleted)))
        while len(self._retired) > _REMEMBERED_DELETIONS:
            del self._retired[recorded := next(iter(self._retired))]
            if (actual := self.get(recorded)) and not exists(actual):  # A bind may have made it again.
                del self[recorded], self._recorded[actual]


class SharedNames:
    """Of one share group."""

    def __init__(self) -> None:
        self.objects: defaultdict[str, Names] = defaultdict(Names)
        self.indices: dict[int, dict[tuple[str, int], int]] = {}
        """By the replay's program name: the locations and block indices that are not as recorded."""

    def match_program(self, recorded: ProgramFacts, actual: ProgramFacts) -> None:
        """Pairs them by name. One that this driver has optimised away gets -1, which GL ignores."""
        locations = {uniform.name: uniform.locations for uniform in actual.uniforms}
        pairs = {
            ("location", location): (*locations.get(uniform.name, ())[element:], -1)[0]
            for uniform in recorded.uniforms
            for element, location in enumerate(uniform.locations)
        }
        for kind, old, new in (
            ("uniform block", recorded.uniform_blocks, actual.uniform_blocks),
            ("storage block", recorded.storage_blocks, actual.storage_blocks),
        ):
            pairs.update({(kind, index): new.get(name, -1) for name, index in old.items()})
        self.indices[actual.name] = {key: value for key, value in pairs.items() if key[1] != value}
        if not self.indices[actual.name]:
            del self.indices[actual.name]
