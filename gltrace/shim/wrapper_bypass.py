"""Puts a fast hook in front of PyOpenGL's wrapper of a uniform call, which has nothing to do for most arrays."""

import operator
import re
import sys
from _thread import get_ident
from collections.abc import Callable
from typing import Any

from gltrace.shim.fast_pointers import Form, is_passed_as_it_is

_UNIFORMS = "gl(Program)?Uniform"
_CONVERTING = {"pyConverters", "pyConverterNames", "cConverters"}
"""A wrapper with any other setting keeps or returns something."""


def plain_wrapper(name: str, leads_to: Callable[..., Any]) -> Any:
    """The wrapper of this name, if all it does is to make an array of its last argument and call `leads_to`."""
    module = sys.modules.get("OpenGL.GL")
    wrapper: Any = vars(module).get(name) if module and re.match(_UNIFORMS, name) else None
    if type(wrapper).__base__ is not getattr(sys.modules.get("OpenGL.wrapper"), "Wrapper", False):
        return None
    if "__call__" in vars(type(wrapper)) or {key for key in vars(wrapper) if key[0] != "_"} != _CONVERTING:
        return None
    *others, last = wrapper.pyConverters
    only_converts = not any(others) and type(last).__name__ == "CallFuncPyConverter"  # The other kinds check sizes.
    return wrapper if only_converts and type(wrapper.wrappedOperation).__call__ is leads_to else None


class WrapperBypass:
    def __init__(self, wrapper: Any, forms: set[Form]) -> None:
        self._wrapper = wrapper
        self._own_call = type(wrapper).__call__
        self._forms = forms
        self._hook: Any = None
        self._failed: dict[int, tuple[Any, ...]] = {}
        """By thread, the arguments of a call that is on its way through the wrapper only for its exception."""

    def install(self, hook: Callable[..., Any]) -> None:
        type(self._wrapper).__call__ = self._hook = staticmethod(hook)

    def remove(self) -> None:
        if vars(type(self._wrapper)).get("__call__") is self._hook:
            del type(self._wrapper).__call__

    def call(self, /, *given: Any, **keywords: Any) -> Any:
        """For what the hook cannot take. A program that needs the wrapper is quicker without the hook."""
        if not given or not is_passed_as_it_is(self._forms, given[-1]):
            self.remove()
        return self._own_call(self._wrapper, *given, **keywords)

    def check(self, result: None, given: tuple[Any, ...]) -> Any:
        """After a call that failed. The wrapper adds to PyOpenGL's exception, so that has to come through it."""
        outer, self._failed[get_ident()] = self._failed.get(get_ident(), ()), given
        try:
            return self._own_call(self._wrapper, *given)
        finally:
            self._failed[get_ident()] = outer

    def was_made(self, given: tuple[Any, ...]) -> bool:
        """A finalizer or a signal handler may call the same function meanwhile, and its call has yet to be made."""
        failed = self._failed.get(get_ident())
        return bool(failed and len(given) == len(failed) and all(map(operator.is_, given, failed)))
