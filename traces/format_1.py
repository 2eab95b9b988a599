"""Made format-1.gltrace, which every later gltrace has to read. It has most kinds of record."""

import ctypes

import numpy as np

import gltrace
from gltrace.demo import headless

headless.open_context(16, 16)
from OpenGL.GL import *

glBindTexture(GL_TEXTURE_2D, glGenTextures(1))
stripes = np.tile(np.array([[255, 0, 0, 255], [0, 0, 255, 255]], np.uint8), (64, 32, 1))
glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 64, 64, 0, GL_RGBA, GL_UNSIGNED_BYTE, stripes)
glBindBuffer(GL_PIXEL_UNPACK_BUFFER, glGenBuffers(1))
glBufferData(GL_PIXEL_UNPACK_BUFFER, 16, None, GL_STREAM_DRAW)
ctypes.memmove(glMapBuffer(GL_PIXEL_UNPACK_BUFFER, GL_WRITE_ONLY), bytes([0, 255, 0, 255] * 4), 16)
glUnmapBuffer(GL_PIXEL_UNPACK_BUFFER)
glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 2, 2, GL_RGBA, GL_UNSIGNED_BYTE, None)
glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE)
program = glCreateProgram()
shader = glCreateShader(GL_FRAGMENT_SHADER)
glShaderSource(shader, "uniform sampler2D stripes; void main() { gl_FragColor = texture2D(stripes, vec2(0.001)); }")
glCompileShader(shader)
glAttachShader(program, shader)
glLinkProgram(program)
glUseProgram(program)
glEnableClientState(GL_VERTEX_ARRAY)
glVertexPointer(2, GL_FLOAT, 0, corners := np.array([-1, -1, 3, -1, -1, 3], "f"))
for _ in range(2):
    for shade in range(40):
        glClearColor(shade / 64, 0, 0, 1)
    glDrawArrays(GL_TRIANGLES, 0, 3)  # Black in the first frame, for lack of mipmaps.
    glReadPixels(0, 0, 16, 16, GL_RGBA, GL_UNSIGNED_BYTE)
    gltrace.frame()
    for pname in (GL_TEXTURE_MIN_FILTER, GL_TEXTURE_MAG_FILTER):
        glTexParameteri(GL_TEXTURE_2D, pname, GL_NEAREST)
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 2, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, None)
