"""The local driver's reflection of each program, renumbered to the locations that the captured program was told."""

import re

from gltrace.spec.enums import GL
from gltrace.trace.records import Call, ProgramFacts, Uniform

QUERIES = (
    "glGetUniformLocation",
    "glGetUniformBlockIndex",
    "glGetProgramResourceLocation",
    "glGetProgramResourceIndex",
)

_UNASKED = 1 << 24
"""Added to a local number that turns out to be another uniform's or block's in the capture."""
_INVALID_INDEX = 0xFFFFFFFF


class Numbering:
    """What the capture's queries have said about one link of a program."""

    def __init__(self) -> None:
        self._locations: dict[str, dict[int, int]] = {}
        """By uniform and array element."""
        self._blocks: dict[int, dict[str, int]] = {GL.UNIFORM_BLOCK: {}, GL.SHADER_STORAGE_BLOCK: {}}

    def learn(self, query: Call) -> bool:
        """Whether the answer to one of QUERIES is news."""
        name, answer = query.args[-1], query.result
        if not isinstance(name, bytes) or answer in (None, -1, _INVALID_INDEX):
            return False
        text, default = (
            name.decode(errors="replace"),
            GL.UNIFORM_BLOCK if "Block" in query.function.name else GL.UNIFORM,
        )
        interface = query.arguments.get("programInterface", default)
        if interface in self._blocks:
            is_news, self._blocks[interface][text] = text not in self._blocks[interface], answer
            return is_news
        if interface != GL.UNIFORM or "Location" not in query.function.name:
            return False
        found = re.fullmatch(r"(.*)\[(\d{1,9})\]", text)
        elements, element = self._locations.setdefault(found[1] if found else text, {}), int(found[2]) if found else 0
        is_news, elements[element] = element not in elements, answer
        return is_news

    def applied_to(self, local: ProgramFacts, name: int) -> ProgramFacts:
        asked = {each.name: self._captured(each) for each in local.uniforms if each.name in self._locations}
        taken = {location for locations in asked.values() for location in locations}
        uniforms = tuple(
            each._replace(locations=asked.get(each.name) or tuple(n + _UNASKED * (n in taken) for n in each.locations))
            for each in local.uniforms
        )
        uniform_blocks, storage_blocks = (
            {block: told.get(block, index + _UNASKED * (index in told.values())) for block, index in blocks.items()}
            for blocks, told in zip((local.uniform_blocks, local.storage_blocks), self._blocks.values())
        )
        return ProgramFacts(name, local.linked, uniforms, local.attributes, uniform_blocks, storage_blocks)

    def _captured(self, uniform: Uniform) -> tuple[int, ...]:
        """Elements that were not asked for follow the first that was."""
        told = self._locations[uniform.name]
        start = told[min(told)] - min(told)
        return tuple(told.get(element, start + element) for element in range(len(uniform.locations)))
