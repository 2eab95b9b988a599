"""Keeps the trace told which context and thread the calls belong to, and how large the drawable is."""

import itertools
import sys
from _thread import get_ident
from collections.abc import Callable

from gltrace.driver.facts import context_facts, drawable_format
from gltrace.driver.functions import Driver
from gltrace.model.shadow import Model
from gltrace.shim.client_arrays import ClientArrays
from gltrace.shim.mapped_buffers import MappedBuffers
from gltrace.shim.platforms import Platform, Platforms
from gltrace.spec.enums import GL
from gltrace.trace.records import ContextEnd, Drawable, Record, Switch

# Modules that make GL calls of their own in a context that someone else created.
_NATIVE_RENDERERS = ("moderngl", "zengl", "imgui_bundle", "skia", "mujoco", "vtkmodules", "panda3d", "mpv", "glumpy")
# Modules that may have created, and may go on using, a context that was there before capture began.
_TOOLKITS = ("PySide6", "PySide2", "PyQt6", "PyQt5", "pyglet.window", "wx", "gi", "kivy")
_MOST_VIEWPORTS = 256

Token = tuple[str, int]
"""A window-system library, and its handle for a context or a window."""


class Group:
    """A share group."""

    def __init__(self, number: int, marker: int, origin: object) -> None:
        self.number = number
        self.marker = marker
        """A sync object: the one kind that can be made without using up a name that the program would get."""
        self.origin = origin
        self.mapped = MappedBuffers()


class Tracked:
    """A context, and what capture has to remember about it."""

    def __init__(self, number: int, platform: Platform, gl: Driver, group: Group) -> None:
        self.number = number
        self.platform = platform
        self.gl = gl
        self.group = group
        self.client_arrays = ClientArrays()
        self.token: Token | None = None
        self.drawable: Drawable | None = None
        self.viewports: set[tuple[int, int]] = set()
        """Sizes seen since the drawable last changed. A new one may mean a resize."""
        self.size_is_stale = True
        self.inside_block = False
        """Between glBegin and glEnd, where nothing may be asked of the driver."""
        self.drawn = False
        self.swaps = False
        self.pending_error = 0
        """Read from the driver by gltrace, and still owed to the program."""
        self.shared_with_native_code = False
        self.predates_capture = False

    @property
    def watched(self) -> bool:
        """Whether its state has to be checked against the driver's before calls."""
        return self.shared_with_native_code or self.predates_capture

    def drop_own_errors(self) -> None:
        """After gltrace's queries. A driver that refuses one must not raise an exception in the program."""
        if not self.inside_block:
            self.gl.glGetError()


class Contexts:
    def __init__(self, emit: Callable[[Record], None], model: Model) -> None:
        self.current: Tracked | None = None
        self.thread = 0
        self.threads: dict[int, int] = {}
        self.switches_unseen = False
        """Some library changes contexts natively, so every call has to ask which one is current."""
        self._emit = emit
        self._model = model
        self._started_late = False
        self._platforms = Platforms()
        self._known: dict[tuple[Platform, int], Tracked] = {}
        self._announced: dict[int, Token] = {}
        self._fresh: set[Token] = set()
        self._origins: dict[Token, object] = {}
        """For contexts whose creation was seen, one object for all that share."""
        self._numbers = itertools.count()

    def created(self, library: str, handle: int, shares_with: int | None) -> None:
        """`shares_with` is 0 for no context, and None where the library does not say."""
        self._fresh.add((library, handle))
        self._origins[library, handle] = (
            object() if shares_with == 0 else self._origins.get((library, shares_with or 0))
        )

    def announce(self, library: str, handle: int) -> None:
        """A hooked function has just made a context current in this thread."""
        self._announced[get_ident()] = (library, handle)

    def destroyed(self, library: str, handle: int | None) -> None:
        """Without a handle, all of that library's."""
        for key, tracked in list(self._known.items()):
            if tracked.token and tracked.token[0] == library and handle in (None, tracked.token[1]):
                # EGL and GLX keep a context alive for as long as it is current.
                if key != self._platforms.current():
                    self._end(key)
                else:
                    tracked.token = (library, -1)

    def peek(self) -> Tracked | None:
        """This thread's context, without recording anything."""
        key = self._platforms.current()
        return self._known.get(key) if key else None

    def follow(self, *, measure: bool = True) -> Tracked | None:
        """Records any change of context, thread or drawable, and gives this thread's context."""
        thread, key = get_ident(), self._platforms.current()
        tracked = self._known.get(key) if key else None
        token = self._announced.pop(thread, None) if key else None
        if key and tracked and self._was_replaced(tracked, token):
            self._end(key)
            tracked = None
        if key and not tracked:
            tracked = self._begin(key, token)
        elif tracked and not token and tracked is not self.current and thread == self.thread:
            self.switches_unseen = True
        if tracked and token:
            tracked.token, tracked.size_is_stale = token, True
        if tracked is not self.current or thread != self.thread:
            self.current, self.thread = tracked, thread
            self._emit(Switch(tracked.number if tracked else -1, self.threads.setdefault(thread, len(self.threads))))
        if tracked and tracked.size_is_stale and (measure or not tracked.drawable) and not tracked.inside_block:
            self.measure(tracked)
        return tracked

    def measure(self, tracked: Tracked) -> None:
        tracked.size_is_stale = False
        tracked.shared_with_native_code |= not sys.modules.keys().isdisjoint(_NATIVE_RENDERERS)
        width, height = tracked.platform.drawable_size()
        old = tracked.drawable
        if old is None or (width, height) != old[:2]:
            known_format = old if old and old.width else drawable_format(tracked.gl) if width else Drawable(0, 0)
            tracked.drawable = known_format._replace(width=width, height=height)
            tracked.viewports.clear()
            self._emit(tracked.drawable)

    def saw_viewport(self, tracked: Tracked, width: int, height: int) -> None:
        if (width, height) not in tracked.viewports:
            self.measure(tracked)
            if len(tracked.viewports) >= _MOST_VIEWPORTS:
                tracked.viewports.clear()
            tracked.viewports.add((width, height))

    def distrust_all(self) -> None:
        """For when calls were made that this capture did not see."""
        self._started_late = True
        for tracked in self._known.values():
            tracked.predates_capture = True

    def _was_replaced(self, tracked: Tracked, token: Token | None) -> bool:
        """A new context often gets the address of one that was just destroyed."""
        if token and tracked.token and tracked.token[1] == -1:
            return True
        may_differ = token or tracked.watched or tracked is not self.current
        marker = tracked.group.marker
        return bool(may_differ and marker and not tracked.inside_block and not tracked.gl.glIsSync(marker))

    def _begin(self, key: tuple[Platform, int], token: Token | None) -> Tracked:
        platform, _ = key
        gl, number = Driver(platform.find_address), next(self._numbers)
        earlier_error = gl.glGetError()
        tracked = self._known[key] = Tracked(number, platform, gl, self._group_of(gl, number, token))
        tracked.pending_error = earlier_error
        shares_with_older = any(t.predates_capture for t in self._known.values() if t.group is tracked.group)
        tracked.predates_capture = shares_with_older or (self._started_late and token not in self._fresh)
        self._fresh.discard(token)
        if not token:
            tracked.shared_with_native_code = not self._started_late or any(name in sys.modules for name in _TOOLKITS)
        # GLUT's main loop moves between its windows by itself.
        self.switches_unseen |= len(self._known) > 1 and (not token or token[0] == "glut")
        self._emit(context_facts(gl, number, tracked.group.number))
        return tracked

    def _group_of(self, gl: Driver, number: int, token: Token | None) -> Group:
        """The window system's word where a hook heard it. Otherwise what the new context can see tells."""
        origin = self._origins.get(token) if token else None
        for group in {tracked.group for tracked in self._known.values()}:
            if origin and group.origin:
                if origin is group.origin:
                    return group
            elif group.marker and gl.has("sync") and gl.glIsSync(group.marker) and self._sees_objects(gl, group):
                return group
        markers = {tracked.group.marker for tracked in self._known.values()}
        # A driver may number sync objects from 1 in every group, and markers have to differ.
        count = len(markers) + 1 if gl.has("sync") else 0
        fences = [gl.glFenceSync(GL.SYNC_GPU_COMMANDS_COMPLETE, 0) for _ in range(count)]
        marker = next((fence for fence in fences if fence not in markers), 0)
        for fence in set(fences) - {marker}:
            gl.glDeleteSync(fence)
        return Group(number, marker or 0, origin)

    def _sees_objects(self, gl: Driver, group: Group) -> bool:
        """NVIDIA's sync objects are visible in every context, so the marker alone proves nothing there."""
        objects = self._model.groups[group.number]
        textures = [name for name, texture in objects.textures.items() if texture.target]
        seen = [*map(gl.glIsTexture, textures[:8]), *map(gl.glIsProgram, list(objects.programs)[:8])]
        return 2 * sum(seen) >= len(seen)

    def _end(self, key: tuple[Platform, int]) -> None:
        tracked = self._known.pop(key)
        if tracked is self.current:
            self.current = None
        self._emit(ContextEnd(tracked.number))
