"""Programs that are large in one way. The arguments are the number of frames and the case."""

import sys

import numpy as np
import scene
from OpenGL.GL import *


def draw():
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4)


def many_textures():
    scene.use_program()
    textures = [scene.texture(64, 64) for _ in range(1000)]
    for _ in scene.frames():
        for texture in textures:
            glBindTexture(GL_TEXTURE_2D, texture)
            draw()


def many_programs():
    scene.texture(8, 8)
    programs = [(scene.use_program(), glGetIntegerv(GL_CURRENT_PROGRAM))[1] for _ in range(1000)]
    for _ in scene.frames():
        for program in programs:
            glUseProgram(program)
            draw()


def one_large(target, width, height, depth=None):
    kind = {GL_TEXTURE_2D: "2D", GL_TEXTURE_3D: "3D", GL_TEXTURE_2D_ARRAY: "2DArray"}[target]
    scene.use_program(kind)
    size = (width, height, depth)[: 3 if depth else 2]
    pixels = scene.random.integers(0, 256, (*size[::-1], 4), np.uint8)
    glBindTexture(target, glGenTextures(1))
    (glTexImage3D if depth else glTexImage2D)(target, 0, GL_RGBA8, *size, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels)
    glGenerateMipmap(target)
    for _ in scene.frames():
        draw()


def long_run():
    """Each frame has 1,000 calls, and makes and deletes a texture, a buffer and a framebuffer."""
    location, matrix = scene.use_program(), np.diag([0.03, 0.03, 1, 1]).astype(np.float32)
    kept = [scene.texture(8, 8) for _ in range(15)]
    for _ in scene.frames():
        textures, buffer, framebuffer = [*kept, scene.texture(8, 8)], glGenBuffers(1), glGenFramebuffers(1)
        glBindBuffer(GL_ARRAY_BUFFER, buffer)
        glBufferData(GL_ARRAY_BUFFER, matrix, GL_STREAM_DRAW)
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer)
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, textures[-1], 0)
        glBindFramebuffer(GL_FRAMEBUFFER, 0)
        for index in range(328):
            glBindTexture(GL_TEXTURE_2D, textures[index % 16])
            glUniformMatrix4fv(location, 1, GL_FALSE, matrix)
            draw()
        glDeleteFramebuffers(1, [framebuffer])
        glDeleteBuffers(1, [buffer])
        glDeleteTextures(textures[-1:])


CASES = {
    "textures": many_textures,
    "programs": many_programs,
    "8k": lambda: one_large(GL_TEXTURE_2D, 8192, 8192),
    "volume": lambda: one_large(GL_TEXTURE_3D, 512, 512, 512),
    "layers": lambda: one_large(GL_TEXTURE_2D_ARRAY, 64, 64, 2048),
    "long": long_run,
}
CASES[sys.argv[2]]()
