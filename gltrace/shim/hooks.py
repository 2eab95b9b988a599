"""Puts a Python function in front of a ctypes function, leaving it the same object with the same attributes."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

C_FUNCTION: Any = ctypes._CFuncPtr  # type: ignore[attr-defined]


class Hook:
    def __init__(self, target: Any, *, was_in_use: bool) -> None:
        self.target = target
        self._was_in_use = was_in_use
        own: Any = type(target)
        self._own_class = own
        inherited = {name: getattr(own, name) for name in ("_flags_", "_argtypes_", "_restype_") if hasattr(own, name)}
        self._class = type(own)(own.__name__, (own,), {**inherited, "__module__": own.__module__, "__slots__": ()})
        self._entry: Callable[..., Any] | None = None
        self.call_target: Callable[..., Any] = C_FUNCTION.__call__.__get__(target)
        """The function as it was, error check and all."""

    def install(self, entry: Callable[..., Any]) -> None:
        self._class.__call__ = staticmethod(entry)
        self.target.__class__ = self._class
        if self._entry or self._was_in_use:
            self._redirect_stand_ins(entry)
        self._entry = entry

    def remove(self) -> None:
        self.target.__class__ = self._own_class
        self._redirect_stand_ins(self.call_target)
        self._entry = None

    def _redirect_stand_ins(self, entry: Callable[..., Any]) -> None:
        """Most of PyOpenGL's functions are stand-ins that copy the real one's `__call__` when first used."""
        for stand_in in stand_ins(self.target.__name__):
            current = stand_in.__call__
            if current is self._entry or getattr(current, "__self__", None) is self.target:
                stand_in.__call__ = staticmethod(entry)  # type: ignore[method-assign]


def stand_ins(name: str) -> list[type]:
    base = getattr(sys.modules.get("OpenGL.platform.baseplatform"), "_NullFunctionPointer", None)
    return [cls for cls in base.__subclasses__() if cls.__name__ == name] if base else []


class Patches:
    """Attribute changes that can be taken back."""

    def __init__(self) -> None:
        self._undo: list[Callable[[], None]] = []

    def replace(self, owner: Any, name: str, value: Any) -> None:
        if name in vars(owner):
            original = vars(owner)[name]
            self._undo.append(lambda: setattr(owner, name, original))
        else:
            self._undo.append(lambda: delattr(owner, name))
        setattr(owner, name, value)

    def on_undo(self, action: Callable[[], None]) -> None:
        self._undo.append(action)

    def undo(self) -> None:
        while self._undo:
            self._undo.pop()()
