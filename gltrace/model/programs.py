"""Programs, as far as textures care: their sampler and image uniforms."""

from collections.abc import Iterable
from typing import NamedTuple

from gltrace.model.glsl_scan import describe_uses, names_always_reached
from gltrace.model.history import NEVER, At, new_stamp
from gltrace.spec.glsl import OPAQUE_TYPES, OpaqueType
from gltrace.trace.records import ProgramFacts


class Shader(NamedTuple):
    source: str
    at: At


class Slot:
    """One element of a sampler or image uniform, or a unit that fixed function has enabled."""

    def __init__(self, name: str, type_: OpaqueType, unit: int, *, always_read: bool, linked_at: At = NEVER) -> None:
        self.name = name
        """Empty for fixed function."""
        self.type = type_
        self.target = type_.target
        self.unit = unit
        self.always_read = always_read
        """The shader's text shows a lookup that no condition guards. An active uniform alone may never be read."""
        self.linked_at = linked_at
        self.set_at = NEVER
        self.following: Slot | None = None
        self.picks_level = False
        """The shader may name the level that it reads."""
        self.fetches_own_pixel = False
        self.only_measured = False
        """The shader asks for its size, and reads no texel."""
        self.loads = self.stores = False
        """For an image, what the shader's text is seen to do with it."""
        self.qualifier = ""
        """For an image, the format in its `layout`."""

    @property
    def may_be_skipped(self) -> bool:
        """Fixed function reads every unit that it has enabled."""
        return bool(self.name) and not self.always_read


class Executable:
    """What a draw runs: a linked program, the stages of a pipeline, or fixed function."""

    __slots__ = ("by_location", "fixed_function", "images", "samplers", "stamp", "switched_at", "switches")

    def __init__(self, slots: Iterable[Slot] = (), *, fixed_function: bool = False) -> None:
        slots = list(slots)
        self.samplers = [slot for slot in slots if not slot.type.image]
        self.images = [slot for slot in slots if slot.type.image]
        self.by_location: dict[int, Slot] = {}
        self.switches: dict[int, int] = {}
        """Other integer uniforms, by location. They may turn lookups on and off."""
        self.switched_at = NEVER
        self.fixed_function = fixed_function
        self.stamp = new_stamp()

    @property
    def bindings_read(self) -> set[tuple[int, int]]:
        """The unit and target of each sampler."""
        return {(slot.unit, slot.target) for slot in self.samplers}


UNKNOWN_EXECUTABLE = Executable()


class Program:
    def __init__(self) -> None:
        self.shaders: dict[int, list[Shader]] = {}
        """By name. Each list is the shader object's own, with its current source as the one item."""
        self.linked_at = NEVER
        self.executable = UNKNOWN_EXECUTABLE

    def reflect(self, facts: ProgramFacts) -> None:
        opaque = [uniform for uniform in facts.uniforms if uniform.type in OPAQUE_TYPES]
        sources = [shader.source for holder in self.shaders.values() for shader in holder] if opaque else []
        always = set().union(*map(names_always_reached, sources))
        by_location = {}
        # An import describes one link again when it learns the locations that the program was told.
        same_link = {s.name: s for s in self.executable.by_location.values() if s.linked_at == self.linked_at}
        for uniform in opaque:
            is_array = len(uniform.locations) > 1
            previous, uses = None, describe_uses(uniform.name, sources)
            for index, (location, unit) in enumerate(zip(uniform.locations, uniform.units)):
                name = f"{uniform.name}[{index}]" if is_array else uniform.name
                slot = Slot(
                    name, OPAQUE_TYPES[uniform.type], unit, always_read=name in always, linked_at=self.linked_at
                )
                by_location[location] = slot
                slot.set_at = same_link.get(name, slot).set_at
                for field, value in uses._asdict().items():
                    setattr(slot, field, value)  # Through `vars`, every later read of a slot would be slower.
                if previous:
                    previous.following = slot
                previous = slot
        self.executable = Executable(by_location.values())
        self.executable.by_location = by_location


class Pipeline:
    def __init__(self) -> None:
        self.stages: dict[int, Program] = {}
        self.active: Program | None = None
        """The program that glUniform sets."""
