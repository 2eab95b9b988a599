"""Binds a texture for a moment, and finds the target of one."""

import contextlib
from collections.abc import Iterator

from gltrace.driver.functions import Driver
from gltrace.spec.enums import GL
from gltrace.spec.features import TARGET_FEATURES
from gltrace.spec.targets import TARGETS


@contextlib.contextmanager
def bound(gl: Driver, target: int, name: int) -> Iterator[None]:
    before = gl.integer(TARGETS[target].binding_query)
    if before != name:
        gl.glBindTexture(target, name)
    try:
        yield
    finally:
        if before != name:
            gl.glBindTexture(target, before)


def find_target(gl: Driver, name: int, guess: int = GL.TEXTURE_2D) -> int | None:
    """Of an existing texture, by trying to bind it: GL_TEXTURE_TARGET is recent, and Mesa 22 has it in core only.

    No error may be waiting in the driver.
    """
    debugging = gl.has("labels") and gl.glIsEnabled(GL.DEBUG_OUTPUT)
    if debugging:
        gl.glDisable(GL.DEBUG_OUTPUT)
    try:
        for target in sorted(TARGETS, key=lambda target: target != guess):
            if gl.has(TARGET_FEATURES[target]):
                with bound(gl, target, name):
                    if not gl.glGetError():
                        return target
        return None
    finally:
        if debugging:
            gl.glEnable(GL.DEBUG_OUTPUT)
