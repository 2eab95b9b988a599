"""The window, program and textures that the workloads share."""

import os
import sys

import glfw
import numpy as np
from OpenGL.GL import *
from OpenGL.GL.shaders import compileProgram, compileShader

FRAMES = int(sys.argv[1])
_VERTEX = """#version 330
uniform mat4 transform;
out vec2 uv;
void main() { uv = vec2(gl_VertexID & 1, gl_VertexID >> 1); gl_Position = transform * vec4(uv, 0, 1); }"""
_FRAGMENT = """#version 330
uniform samplerKIND picture;
in vec2 uv;
out vec4 color;
void main() { color = texture(picture, PLACE); }"""

glfw.init()
glfw.window_hint(glfw.VISIBLE, False)
if os.environ.get("PYOPENGL_PLATFORM") == "egl":
    glfw.window_hint(glfw.CONTEXT_CREATION_API, glfw.EGL_CONTEXT_API)
window = glfw.create_window(64, 64, "workload", None, None)
glfw.make_context_current(window)
glfw.swap_interval(0)
random = np.random.default_rng(0)


def use_program(kind="2D"):
    """Gives the location of its matrix."""
    fragment = _FRAGMENT.replace("KIND", kind).replace("PLACE", "uv" if kind == "2D" else "vec3(uv, 0.5)")
    program = compileProgram(compileShader(_VERTEX, GL_VERTEX_SHADER), compileShader(fragment, GL_FRAGMENT_SHADER))
    glUseProgram(program)
    glBindVertexArray(glGenVertexArrays(1))
    location = glGetUniformLocation(program, "transform")
    glUniformMatrix4fv(location, 1, GL_FALSE, np.eye(4, dtype=np.float32))
    return location


def texture(width, height):
    name = glGenTextures(1)
    glBindTexture(GL_TEXTURE_2D, name)
    pixels = random.integers(0, 256, (height, width, 4), np.uint8)
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels)
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR)
    return name


def frames():
    for number in range(FRAMES):
        glClear(GL_COLOR_BUFFER_BIT)
        yield number
        glfw.swap_buffers(window)


def footage():
    """A 720p picture that compresses as camera frames do: smooth, with noise in the low bits."""
    y, x = np.mgrid[:720, :1280]
    picture = np.dstack([x // 6, y // 3, (x + y) // 9, np.full_like(x, 255)]).astype(np.uint8)
    picture[..., :3] += random.integers(0, 8, (720, 1280, 3), np.uint8)
    return picture
