"""Follows GLX and EGL calls to learn which context and surface each thread has."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from gltrace.trace.records import Drawable
from replay.apitrace.source import Captured
from replay.gpu.host import Request

_GLX_MAJOR, _GLX_MINOR, _GLX_FLAGS, _GLX_PROFILE, _GLX_ES_BIT = 0x2091, 0x2092, 0x2094, 0x9126, 4
_EGL_MAJOR, _EGL_MINOR, _EGL_FLAGS, _EGL_PROFILE, _EGL_FORWARD = 0x3098, 0x30FB, 0x30FC, 0x30FD, 0x31B1
_CORE_BIT, _FORWARD_BIT, _EGL_OPENGL_API = 1, 2, 0x30A2
_EGL_COLORSPACE, _EGL_SRGB = 0x309D, 0x3089

# Each property's attribute in GLX and in EGL.
_WIDTH, _HEIGHT = (0x8041, 0x3057), (0x8040, 0x3056)
_COLOURS = ((8, 0x3024), (9, 0x3023), (10, 0x3022), (11, 0x3021))
_DEPTH, _STENCIL, _SAMPLES = (12, 0x3025), (13, 0x3026), (100001, 0x3031)

_USUAL = Drawable(0, 0, depth_bits=24, stencil_bits=8, double_buffered=True)
_MOST_CONFIGS = 1 << 12


@dataclass(eq=False)
class Surface:
    size: tuple[int, int] | None = None
    """A capture does not hold a window's, so viewports have to tell."""
    is_window: bool = True
    srgb: bool = False


@dataclass(eq=False)
class Context:
    number: int
    group: int
    request: Request
    format: Drawable
    surface: Surface | None = None
    drawable: Drawable | None = None
    """As the trace has it. None until the context's first call."""
    is_destroyed: bool = False
    # What gltrace.shim.frames keeps.
    drawn: bool = field(default=False, repr=False)
    swaps: bool = field(default=False, repr=False)
    size_is_stale: bool = field(default=False, repr=False)


def _pairs(attributes: Any) -> dict[int, int]:
    return dict(zip(attributes[::2], attributes[1::2])) if isinstance(attributes, list) else {}


def _either(attributes: dict[int, int], keys: tuple[int, int], default: int) -> int:
    return int(attributes.get(keys[0], attributes.get(keys[1], default)))


def _request(attributes: dict[int, int], *, is_es: bool) -> Request:
    version = (_either(attributes, (_GLX_MAJOR, _EGL_MAJOR), 1), _either(attributes, (_GLX_MINOR, _EGL_MINOR), 0))
    if is_es or attributes.get(_GLX_PROFILE) == _GLX_ES_BIT:
        return Request("es", max(version, (1, 1)))
    flags = _either(attributes, (_GLX_FLAGS, _EGL_FLAGS), 0)
    forward = version >= (3, 0) and bool(flags & _FORWARD_BIT or attributes.get(_EGL_FORWARD))
    is_core = version >= (3, 2) and _either(attributes, (_GLX_PROFILE, _EGL_PROFILE), _CORE_BIT) & _CORE_BIT
    if is_core or forward:
        return Request("core", max(version, (3, 1)), forward)
    return Request("compatibility", version)


class Windows:
    def __init__(self, on_end: Callable[[Context], None]) -> None:
        self.current: dict[int, Context] = {}
        """By thread."""
        self.contexts: dict[int, Context] = {}
        """By handle."""
        self._on_end = on_end
        self._count = 0
        self._surfaces: dict[int, Surface] = {}
        self._configs: dict[int, dict[int, int]] = {}
        self._desktop_threads: set[int] = set()
        """Those that have bound EGL's OpenGL API, in place of OpenGL ES."""

    def follow(self, call: Captured) -> None:
        values = [value for _, value in call.arguments]
        handler = next((handler for pattern, handler in _HANDLERS if re.fullmatch(pattern, call.name)), None)
        if handler:
            handler(self, call, *values)

    def assume_context(self, thread: int) -> bool:
        """apitrace misses the GLX calls of a toolkit that loads libGLX itself, as glfw does."""
        if self._count:
            return False
        self._count, self.current[thread] = 1, Context(0, 0, Request("compatibility", (1, 0)), _USUAL, Surface())
        return True

    def _choose_configs(self, call: Captured, _: Any, *values: Any) -> None:
        """Only the samples are taken from a wish list. Any other size is the least that would do."""
        wishes, chosen = (values[0], values[1]) if call.name.startswith("egl") else (values[1], call.result)
        samples = max(_either(_pairs(wishes), _SAMPLES, 0), 0)
        for config in chosen[:1] if isinstance(chosen, list) else ():
            self._config(config).setdefault(_SAMPLES[call.name.startswith("egl")], samples)

    def _describe_config(self, call: Captured, _: Any, config: int, attribute: int, value: Any) -> None:
        if isinstance(value, list) and value:
            self._config(config)[attribute] = value[0]

    def _config(self, config: int) -> dict[int, int]:
        return self._configs.setdefault(config, {}) if len(self._configs) < _MOST_CONFIGS else {}

    def _bind_api(self, call: Captured, api: int) -> None:
        (self._desktop_threads.add if api == _EGL_OPENGL_API else self._desktop_threads.discard)(call.thread)

    def _create_context(self, call: Captured, _: Any, config: Any, *values: Any) -> None:
        if not call.result:
            return
        is_egl, has_attributes = call.name.startswith("egl"), "Attribs" in call.name
        shared = self.contexts.get(values[0] if is_egl or has_attributes else values[-2])
        request = _request(_pairs(values[-1]), is_es=is_egl and call.thread not in self._desktop_threads)
        known = self._configs.get(config, {}) if isinstance(config, int) else {}
        format_ = _USUAL._replace(
            colour_bits=tuple(_either(known, keys, 8) for keys in _COLOURS),
            depth_bits=_either(known, _DEPTH, _USUAL.depth_bits),
            stencil_bits=_either(known, _STENCIL, _USUAL.stencil_bits),
            samples=_either(known, _SAMPLES, 0),
        )
        self._destroy_context(call, None, call.result)  # Its display was closed, and the handle is in use again.
        number, self._count = self._count, self._count + 1
        self.contexts[call.result] = Context(number, shared.group if shared else number, request, format_)

    def _destroy_context(self, call: Captured, _: Any, handle: int) -> None:
        if context := self.contexts.pop(handle, None):
            context.is_destroyed = True
            self._end_if_unused(context)

    def _end_if_unused(self, context: Context) -> None:
        if context.is_destroyed and context not in self.current.values():
            self._on_end(context)

    def _make_current(self, call: Captured, _: Any = None, draw: int = 0, *values: int) -> None:
        if not call.result:
            return
        old = self.current.pop(call.thread, None)
        if context := self.contexts.get(values[-1]) if values else None:
            self.current[call.thread] = context
            context.surface = self._surfaces.setdefault(draw, Surface()) if draw else None
        if old:
            self._end_if_unused(old)

    def _create_surface(self, call: Captured, *values: Any) -> None:
        attributes, is_window = _pairs(values[-1]), "Pbuffer" not in call.name
        size = None if is_window else (_either(attributes, _WIDTH, 0), _either(attributes, _HEIGHT, 0))
        self._surfaces[call.result] = Surface(size, is_window, attributes.get(_EGL_COLORSPACE) == _EGL_SRGB)

    def _destroy_surface(self, call: Captured, _: Any, handle: int) -> None:
        self._surfaces.pop(handle, None)


_HANDLERS: list[tuple[str, Callable[..., None]]] = [
    ("glXChooseFBConfig(SGIX)?|eglChooseConfig", Windows._choose_configs),
    ("glXGetFBConfigAttrib(SGIX)?|eglGetConfigAttrib", Windows._describe_config),
    ("eglBindAPI", Windows._bind_api),
    ("(glX|egl)Create(New)?Context(AttribsARB|WithConfigSGIX)?", Windows._create_context),
    ("(glX|egl)DestroyContext", Windows._destroy_context),
    ("(glX|egl)Make(Context)?Current(ReadSGI)?|eglReleaseThread", Windows._make_current),
    ("glXCreate(Pbuffer|Window)|eglCreate(Pbuffer|(Platform)?Window)Surface(EXT)?", Windows._create_surface),
    ("glXDestroy(Pbuffer|Window)|eglDestroySurface", Windows._destroy_surface),
]
