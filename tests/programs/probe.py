"""Prints all that a program can see of its process and of OpenGL. Under gltrace it must print the same."""

import atexit
import ctypes
import gc
import os
import signal
import sys
import threading
import traceback

print(list(globals()), __name__, __file__, __package__, __spec__ and __spec__.name, type(__loader__).__name__)
print(sys.argv, sys.orig_argv[1:], sys.path, sys.modules["__main__"].__dict__ is globals(), os.getcwd())
print(sorted(os.environ.items()), threading.active_count(), signal.getsignal(signal.SIGINT), sys.excepthook)
print("imported already:", [name for name in ("OpenGL", "numpy", "glfw", "replay") if name in sys.modules])
print("stdin:", sys.stdin.read())
atexit.register(print, "at exit")

import OpenGL

for flag in sys.argv[1:]:
    name, _, value = flag.partition("=")
    if value:
        setattr(OpenGL, name, value == "1")

import numpy as np
import stage
from OpenGL.GL import *
from OpenGL.GL.ARB import multitexture
from OpenGL.GL.SGIX import sprite as missing_extension
from OpenGL.raw.GL.VERSION import GL_1_1, GL_2_0


def attempt(action):
    """Both what the program sees when the call first runs, and once gltrace has made it fast."""
    outcomes = []
    for _ in range(40):
        try:
            outcome = repr(action())
        except Exception as error:
            frames = [(os.path.basename(f.filename), f.lineno) for f in traceback.extract_tb(error.__traceback__)]
            details = [getattr(error, name, None) for name in ("err", "result", "description")]
            details += [list(map(type, getattr(error, name, None) or ())) for name in ("pyArgs", "cArgs")]
            function = getattr(getattr(error, "baseOperation", None), "__name__", None)
            outcome = f"{type(error).__name__} {details} {function} {frames} {error.__context__}"
            outcome += f" {error.args[0]}" if isinstance(error, TypeError | ctypes.ArgumentError) else ""
        outcomes.append(f"{outcome} then {glGetError()}")
    print(action.__code__.co_firstlineno, sorted(set(outcomes)), gc.isenabled())


first = stage.Context("compatibility")
location = glGetUniformLocation(stage.program("uniform vec4 tint; void main() { color = tint; }"), "tint")
print([bool(f) for f in (glEnable, glBindTexture, multitexture.glActiveTextureARB)])
for function in (glViewport, glShaderSource, GL_2_0.glUniform4fv, glTexImage2D, glGetError):
    print(function.__name__, type(function).__name__, function.argNames, function.restype, len(function.argtypes))

attempt(lambda: glEnable(GL_BLEND))
attempt(lambda: glEnable(GL_TEXTURE_MIN_FILTER))
attempt(lambda: glEnable(np.uint32(GL_BLEND)))
attempt(lambda: glEnable(ctypes.c_uint(GL_BLEND)))
attempt(lambda: glEnable(GL_BLEND + (1 << 32)))
attempt(lambda: glEnable(GL_BLEND, "more"))
attempt(lambda: glEnable(float(GL_BLEND)))
attempt(lambda: glEnable())
attempt(lambda: glEnable(cap=GL_BLEND))
attempt(lambda: glDisable(GL_BLEND))
attempt(lambda: (glLineWidth(np.float32(2.5)), glGetFloatv(GL_LINE_WIDTH)))
attempt(lambda: (glLineWidth(1e39), glGetFloatv(GL_LINE_WIDTH)))
attempt(lambda: glLineWidth("wide"))
attempt(lambda: (glLineWidth(-1), glEnable(1), glFlush()))
attempt(lambda: glUniform4fv(location, 1, np.float32([1, 0.5, 0, 1])))
attempt(lambda: glUniform4fv(location, 1, np.float32([1, 0.5, 0, 1]), "more"))
attempt(lambda: glUniform4fv(location, 1, np.float32([1, 0.5, 0, 1]), more=1))
attempt(lambda: glUniform4fv(location + 9, 1, np.float32([1, 0.5, 0, 1])))
attempt(lambda: glUniform3fv(location, 1, (GLfloat * 3)()))
attempt(lambda: glUniformMatrix2x3fv(-1, 1, False, np.ones(6, np.float32)))
attempt(lambda: glUniformMatrix2x3fv(-1, 2, False, np.ones(12, np.float32)))
attempt(lambda: glUniformMatrix2fv(-1, 1, False, np.ones((2, 2), np.float32)))
attempt(lambda: glUniformMatrix2fv(-1, 1, False, np.ones((2, 2), np.float32).T))
attempt(lambda: glUniform4fv(location, 1, [1, 0.5, 0, 1]))
attempt(lambda: glUniform4fv(location, -1, [1, 0.5, 0, 1]))
attempt(lambda: GL_2_0.glUniform4fv(location, 1, np.float64([1, 0.5, 0, 1])))
attempt(lambda: (glIsEnabled(GL_BLEND), glGetIntegerv(GL_VIEWPORT), glGetBooleanv(GL_DEPTH_WRITEMASK)))
attempt(lambda: glIsEnabled(1))
attempt(lambda: GL_1_1.glGetIntegerv(1, (GLint * 4)()))
attempt(lambda: (GL_1_1.glGetIntegerv(GL_MAX_LIGHTS, answer := GLint()), answer))
attempt(lambda: (GL_1_1.glGetIntegerv(GL_MAX_LIGHTS, answers := np.zeros(4, np.int32)), answers))
attempt(lambda: (GL_1_1.glGetIntegerv(GL_VIEWPORT, (answers := np.zeros(8, np.int32))[::2]), answers))
attempt(lambda: (GL_1_1.glGetIntegerv(GL_VIEWPORT, answers := np.zeros(4)), answers))
attempt(lambda: [glGetUniformLocation(glGetIntegerv(GL_CURRENT_PROGRAM), name) for name in ("tint", b"none")])
attempt(lambda: glGetUniformLocation(-1, "tint"))
attempt(lambda: glGetUniformLocation(999, "tint"))
attempt(lambda: GL_2_0.glGetUniformLocation(999, "tint"))
attempt(lambda: glBufferData(GL_ARRAY_BUFFER, np.float32([1, 2]), GL_STATIC_DRAW))
attempt(lambda: (glBegin(GL_POINTS), glIsEnabled(GL_BLEND), glEnd()))
attempt(lambda: glCallList(5))
attempt(lambda: glBindTexture(GL_TEXTURE_2D, 3))
attempt(lambda: glBindTexture(GL_TEXTURE_3D, 3))
attempt(lambda: glTexImage2D(GL_TEXTURE_2D, -1, GL_RGBA, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, b"1234"))
attempt(lambda: glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA))
attempt(lambda: GL_1_1.glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 1 << 20, 9, 0, GL_RGBA, GL_FLOAT, ctypes.c_void_p(8)))
attempt(lambda: (glBegin(GL_POINTS), glVertex2f(0, 0), glEnd()))
attempt(lambda: (glBegin(GL_POINTS), glDisable(GL_BLEND), glEnd()))
attempt(lambda: missing_extension.glSpriteParameteriSGIX(1, 1))
attempt(lambda: bool(missing_extension.glSpriteParameteriSGIX))
attempt(lambda: (stage.draw(), stage.pixels()[0, 0]))
print(glGenTextures(2), glGenBuffers(1), glCreateProgram(), glIsEnabled(GL_DEBUG_OUTPUT), glGetString(GL_VERSION))

# An error stays with its context, and PyOpenGL 4 notices those of a second context only at some later call.
second = stage.Context("compatibility")
raised_at = []
for number in range(300):
    try:
        glEnable(1 if number % 100 == 50 else GL_BLEND)
    except GLError:
        raised_at.append(number)
with stage.refused():
    glLineWidth(-1)
first.make_current()
print(raised_at, glGetError())
second.make_current()
print(glGetError(), glGetError())
glEnable(1)
raise SystemExit(7)
