"""Contexts, and the share groups that hold their objects."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from gltrace.model.framebuffers import Attachment, Framebuffer, Renderbuffer
from gltrace.model.history import NEVER, At
from gltrace.model.programs import UNKNOWN_EXECUTABLE, Executable, Pipeline, Program, Shader, Slot
from gltrace.model.textures import Contents, Sampler, Texture
from gltrace.spec.capabilities import Capabilities
from gltrace.spec.enums import GL
from gltrace.spec.glsl import OpaqueType
from gltrace.spec.pixels import PixelStore
from gltrace.spec.targets import FIXED_FUNCTION_TARGETS, TARGETS
from gltrace.trace.records import Call, ContextFacts, Drawable, Site

_REMEMBERED_DELETIONS = 1024


class Buffer:
    def __init__(self) -> None:
        self.size: int | None = None
        self.mapped_at = NEVER
        """Set while it is mapped in a way that forbids other use."""


class ImageBinding(NamedTuple):
    attachment: Attachment
    access: int
    format: int


class Store(NamedTuple):
    texture: Texture
    at: At
    layers: int
    barriers: int = 0
    """The glMemoryBarrier bits given since."""
    barrier_at: At = NEVER


class ShareGroup:
    def __init__(self) -> None:
        self.textures: dict[int, Texture] = {}
        self.deleted_textures: dict[int, Texture] = {}
        self.last_deletion = NEVER
        self.samplers: dict[int, Sampler] = {}
        self.buffers: defaultdict[int, Buffer] = defaultdict(Buffer)
        self.shaders: defaultdict[int, list[Shader]] = defaultdict(list)
        self.programs: defaultdict[int, Program] = defaultdict(Program)
        self.renderbuffers: dict[int, Renderbuffer] = {}
        self.live_by_site: Counter[Site | None] = Counter()
        """Textures, by where they were created."""
        self.lists: dict[int, list[Call]] = {}

    def renderbuffer(self, name: int) -> Renderbuffer:
        return self.renderbuffers.setdefault(name, Renderbuffer(name))

    def remember_deleted(self, texture: Texture) -> None:
        if texture.creation:
            self.live_by_site[texture.creation.site] -= 1
        texture.predecessor = None  # Or a name that is deleted and bound in turn would keep all its past textures.
        self.deleted_textures[texture.name], self.last_deletion = texture, texture.deleted_at
        if len(self.deleted_textures) > _REMEMBERED_DELETIONS:
            del self.deleted_textures[next(iter(self.deleted_textures))]


class Unit:
    __slots__ = ("bindings", "deleted", "enabled", "index", "sampler", "sampler_at", "selected_at", "switched_at")

    def __init__(self, index: int, defaults: dict[int, Texture]) -> None:
        self.index = index
        self.bindings: dict[int, tuple[Texture, At]] = {target: (defaults[target], NEVER) for target in defaults}
        self.deleted: dict[int, Texture] = {}
        """By target, the last texture that was deleted while bound here."""
        self.sampler: Sampler | None = None
        self.sampler_at = NEVER
        self.selected_at = NEVER
        self.enabled: frozenset[int] = frozenset()
        self.switched_at: dict[int, At] = {}
        """By target, the last glEnable or glDisable."""


class Units(dict[int, Unit]):
    def __init__(self) -> None:
        self.defaults = {target: Texture(0, NEVER) for target in TARGETS}
        for target, texture in self.defaults.items():
            texture.fix_target(target, NEVER)

    def __missing__(self, index: int) -> Unit:
        self[index] = Unit(index, self.defaults)
        return self[index]


class Context:
    def __init__(self, facts: ContextFacts, groups: dict[int, ShareGroup], functions_called: set[str]) -> None:
        self.facts = facts
        self.capabilities = Capabilities(facts.profile, facts.version, facts.extensions, facts.limits)
        self.functions_called = functions_called
        """In any context. Complete only at the end of the trace."""
        self.drawable: Drawable | None = None
        self.share = share = groups[facts.share_group]
        self._groups = groups
        self.textures = share.textures
        self.units = Units()
        self.unit = self.units[0]
        self.image_units: dict[int, ImageBinding] = {}
        self.program: Program | None = None
        self.program_name = 0
        self.pipelines: defaultdict[int, Pipeline] = defaultdict(Pipeline)
        self.pipeline: Pipeline | None = None
        self.framebuffers = {0: Framebuffer(0)}
        self.draw_framebuffer = self.read_framebuffer = self.framebuffers[0]
        self.draw_framebuffer_at = NEVER
        self.last_draw = -1
        """Its call's index. For a block, that of glBegin."""
        self.buffers: dict[int, tuple[int, At]] = {}
        self.pack = self.unpack = PixelStore()
        self.scales_pixels = False
        """glPixelTransfer has been called, so uploaded values may be brought into range."""
        self.store_at: dict[int, At] = {}
        self.enabled: set[int] = set()
        self.enabled_at: dict[int, At] = {}
        self.masked: frozenset[str] = frozenset({"depth test"})
        """What is off, of `colour` and `depth` writes, the `depth test`, and `fragments` altogether."""
        self.refused_bind = False
        """A bind or a choice of unit was rejected, which accounts for units that are empty."""
        self.renderbuffer = 0
        self.stores: dict[Contents, Store] = {}
        """Image stores that some kind of access has had no barrier for yet."""
        self.barrier_at = NEVER
        self.attribute_stack: list[Callable[[At], None]] = []
        self.client_attribute_stack: list[Callable[[At], None]] = []
        self.compiling: tuple[int, int, list[Call]] | None = None
        """The name, mode and calls of the display list between glNewList and glEndList."""
        self.list_base = 0
        self.list_progress = (-1, 0)
        """The index of a glCallList, and how many of its list's calls its shortcut took before it gave up."""
        self.rest_of_lists: tuple[tuple[list[Call], int], ...] = ()
        """Where each list goes on after the operation at hand. The driver has run all of that already."""
        self._assembled: dict[object, Executable] = {}
        self.executable = UNKNOWN_EXECUTABLE
        self.refresh_executable()

    def framebuffer(self, name: int) -> Framebuffer:
        if name not in self.framebuffers:
            self.framebuffers[name] = Framebuffer(name)
        return self.framebuffers[name]

    def bound_framebuffer(self, target: int) -> Framebuffer:
        return self.read_framebuffer if target == GL.READ_FRAMEBUFFER else self.draw_framebuffer

    def bound_buffer(self, target: int) -> tuple[int, At]:
        return self.buffers.get(target, (0, NEVER))

    def texture_named(self, name: int, target: int, at: At) -> Texture:
        """The texture that binding `name` would give. A new one is not entered until `adopt`."""
        texture = self.textures.get(name) if name else self.units.defaults.get(target)
        if texture is None:
            texture = Texture(name, at)
            texture.predecessor = self.share.deleted_textures.get(name)
        return texture

    def unshared_namesake(self, name: int) -> Texture | None:
        """A texture with images that has this name in another share group, live or ended."""
        others = (group.textures.get(name) for group in self._groups.values() if group is not self.share)
        return next((texture for texture in others if texture and texture.images), None)

    def adopt(self, texture: Texture, target: int, at: At) -> None:
        if texture.name:
            self.textures[texture.name] = texture
        if not texture.target:
            texture.fix_target(target, at)
        elif texture.target != target:
            texture.forget()

    def refresh_executable(self) -> None:
        if self.program:
            self.executable = self.program.executable
        elif self.pipeline:
            stages = tuple(dict.fromkeys(program.executable for program in self.pipeline.stages.values()))
            self._assemble(stages, lambda: Executable(slot for s in stages for slot in (*s.samplers, *s.images)))
        elif self.capabilities.legacy and GL.FRAGMENT_PROGRAM_ARB not in self.enabled:
            enabled = frozenset((index, unit.enabled) for index, unit in self.units.items() if unit.enabled)
            self._assemble(enabled, lambda: Executable(map(_fixed_slot, sorted(enabled)), fixed_function=True))
        else:
            self.executable = UNKNOWN_EXECUTABLE

    def _assemble(self, key: object, make: Callable[[], Executable]) -> None:
        """Reusing the executable keeps its stamp, and with it the verdicts of its draws."""
        if key not in self._assembled:
            if len(self._assembled) > 256:
                self._assembled.clear()
            self._assembled[key] = make()
        self.executable = self._assembled[key]


def _fixed_slot(unit: tuple[int, frozenset[int]]) -> Slot:
    index, enabled = unit
    target = next(target for target in FIXED_FUNCTION_TARGETS if target in enabled)
    return Slot("", OpaqueType("", target, "float", shadow=False, image=False), index, always_read=False)
