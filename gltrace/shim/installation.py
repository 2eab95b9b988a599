"""Installs both layers of hooks, on functions that exist already and on those that come later."""

import ctypes
import functools
import gc
import itertools
import re
import sys
from collections.abc import Callable
from typing import Any

from gltrace.errors import GltraceError
from gltrace.shim.console import hide_own_frames
from gltrace.shim.gl_hooks import GlHook
from gltrace.shim.hooks import C_FUNCTION, Hook, Patches
from gltrace.shim.imports import ImportWatcher
from gltrace.shim.recorder import Recorder
from gltrace.shim.window_systems import IN_ANY_BINDING, IN_PYGAME_DISPLAY, IN_PYOPENGL, WindowCall, window_hook
from gltrace.spec import calls

# These change what is drawn and have no row in the call table: new extensions, GLE's shapes and X fonts.
_UNRECORDED = r"gl[A-WYZ]|gle(?!Get)|glXUseXFont"


def choose_ctypes_dispatch() -> Callable[[], None]:
    """PyOpenGL_accelerate 4's own would bypass every hook. Gives the function that stops waiting for its import."""

    def choose(flags: Any) -> None:
        if hasattr(flags, "DISPATCH"):
            flags.DISPATCH = "ctypes"

    watcher = ImportWatcher({"OpenGL._configflags": choose})
    watcher.start()
    return watcher.stop


def _existing_functions() -> list[Any]:
    """Every ctypes function object. This looks at all objects, so it keeps the loop in C."""
    classes, objects = [C_FUNCTION], gc.get_objects()
    if gc.get_freeze_count():
        objects = _with_frozen(objects)
    for each in classes:
        classes += type.__subclasses__(each)
    return list(itertools.compress(objects, map(set(map(id, classes)).__contains__, map(id, map(type, objects)))))


def _with_frozen(objects: list[Any]) -> list[Any]:
    """After `gc.freeze` the collector lists no older object, but still follows references to them."""
    found: dict[int, Any] = {}
    reached = [*objects, sys.modules]
    while fresh := {id(each): each for each in filter(gc.is_tracked, reached) if id(each) not in found}:
        found |= fresh
        reached = gc.get_referents(*fresh.values())
    return list(found.values())


class Installation:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._patches = Patches()
        self._hooked: set[int] = set()

    def install(self) -> None:
        if getattr(sys.modules.get("OpenGL._dispatch"), "ACTIVE", False):
            raise GltraceError(
                "PyOpenGL_accelerate's C dispatch is already in use, and no capture can see its calls: "
                "set PYOPENGL_DISPATCH=ctypes, or start the capture before importing OpenGL"
            )
        watcher = ImportWatcher(
            {
                "OpenGL.platform.baseplatform": self._hook_new_functions,
                "OpenGL.wrapper": self._hook_wrappers,
                "pygame.display": self._hook_pygame,
            }
        )
        watcher.start()
        self._patches.on_undo(choose_ctypes_dispatch())
        self._patches.on_undo(watcher.stop)
        self._hook_library_lookups()
        if "OpenGL.platform" in sys.modules or "glfw" in sys.modules:
            self._recorder.contexts.distrust_all()
            for function in _existing_functions():
                self._hook(function, was_in_use=True)

    def remove(self) -> None:
        self._patches.undo()
        self._hooked.clear()

    def _hook_new_functions(self, module: Any) -> None:
        """Every function that PyOpenGL constructs passes through here, before any logging wrapper goes round it."""
        original = module.BasePlatform.errorChecking

        def error_checking(platform: Any, function: Any, *args: Any, **keywords: Any) -> Any:
            return self._hook(original(platform, function, *args, **keywords))

        self._patches.replace(module.BasePlatform, "errorChecking", error_checking)

    def _hook_library_lookups(self) -> None:
        original = ctypes.CDLL.__getitem__

        def lookup(library: ctypes.CDLL, name: str) -> Any:
            try:
                function = original(library, name)
            except BaseException as error:
                hide_own_frames(error)
                raise
            return self._hook(function) if name in IN_ANY_BINDING else function

        self._patches.replace(ctypes.CDLL, "__getitem__", lookup)

    def _hook(self, function: Any, *, was_in_use: bool = False) -> Any:
        name, is_pyopengl = getattr(function, "__name__", ""), hasattr(function, "argNames")
        if id(function) in self._hooked:
            return function
        if meaning := (IN_PYOPENGL if is_pyopengl else IN_ANY_BINDING).get(name):
            hook = Hook(function, was_in_use=was_in_use)
            hook.install(window_hook(hook.call_target, meaning, self._recorder, lambda: function))
        elif is_pyopengl and calls.is_function(name) and len(function.argtypes) == len(calls.function(name).parameters):
            hook = GlHook(function, calls.function(name), self._recorder, was_in_use=was_in_use)
            self._recorder.errors.watch(function.DLL)
        elif is_pyopengl and re.match(_UNRECORDED, name):
            hook = Hook(function, was_in_use=was_in_use)
            hook.install(
                window_hook(hook.call_target, WindowCall("unrecorded", name), self._recorder, lambda: function)
            )
        else:
            return function
        self._hooked.add(id(function))
        self._patches.on_undo(hook.remove)
        return function

    def _hook_pygame(self, display: Any) -> None:
        for name, meaning in IN_PYGAME_DISPLAY.items():
            current = functools.partial(getattr, display, name)
            self._patches.replace(display, name, window_hook(current(), meaning, self._recorder, current))

    def _hook_wrappers(self, module: Any) -> None:
        """The outer layer. PyOpenGL makes a class for each wrapper, named after its function."""
        wrapper, uploads = module.Wrapper, self._recorder.uploads
        call_wrapper = wrapper.__call__

        def upload(instance: Any, *args: Any, **keywords: Any) -> Any:
            try:
                if args:
                    uploads.pixels = args[-1]
                return call_wrapper(instance, *args, **keywords)
            except BaseException as error:
                hide_own_frames(error)
                raise
            finally:
                vars(uploads).pop("pixels", None)

        def hook_class(cls: type) -> None:
            if (
                "Image" in cls.__name__
                and calls.is_function(cls.__name__)
                and calls.function(cls.__name__).role == "upload"
            ):
                self._patches.replace(cls, "__call__", upload)

        for cls in wrapper.__subclasses__():
            hook_class(cls)
        self._patches.replace(wrapper, "__init_subclass__", classmethod(hook_class))
