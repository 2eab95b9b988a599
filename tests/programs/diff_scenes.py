"""Small scenes for gltrace diff and the software back end. The first argument names one."""

import ctypes
import sys

import stage

context = stage.Context("es" if sys.argv[1] == "embedded" else "compatibility")

import numpy as np
from diff_tools import draw, new_texture, noise, upload
from OpenGL.GL import *
from OpenGL.raw.GL.VERSION import GL_1_1 as raw

import gltrace

T2D, ARRAY = GL_TEXTURE_2D, GL_TEXTURE_2D_ARRAY
RAMP = np.arange(8 * 8 * 4, dtype=np.uint8).reshape(8, 8, 4)


def read(target=T2D, level=0):
    pixels = np.zeros(1 << 12, np.uint8)
    raw.glGetTexImage(target, level, GL_RGBA, GL_UNSIGNED_BYTE, pixels.ctypes.data_as(ctypes.c_void_p))


def write(x, y, pixels):
    glTexSubImage2D(T2D, 0, x, y, pixels.shape[1], pixels.shape[0], GL_RGBA, GL_UNSIGNED_BYTE, pixels)


def blank(size=8):
    texture = new_texture()
    glTexImage2D(T2D, 0, GL_RGBA8, size, size, 0, GL_RGBA, GL_UNSIGNED_BYTE, None)
    return texture


def render_into(texture):
    glBindFramebuffer(GL_FRAMEBUFFER, int(glGenFramebuffers(1)))
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, T2D, texture, 0)


def mipmapped():
    new_texture(T2D, GL_LINEAR_MIPMAP_LINEAR)
    upload(noise(16, 16, 4))
    glGenerateMipmap(T2D)
    draw()
    draw()


def shadow():
    new_texture()
    glTexImage2D(T2D, 0, GL_DEPTH_COMPONENT24, 8, 8, 0, GL_DEPTH_COMPONENT, GL_FLOAT, noise(8, 8, dtype=np.float32))
    glTexParameteri(T2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE)
    draw(shadow=True)


def atlas():
    """Only a 3x2 box at (4, 1) is ever written."""
    blank()
    for pname, value in ((GL_UNPACK_ROW_LENGTH, 8), (GL_UNPACK_SKIP_PIXELS, 2), (GL_UNPACK_SKIP_ROWS, 5)):
        glPixelStorei(pname, value)
    glTexSubImage2D(T2D, 0, 4, 1, 3, 2, GL_BGRA, GL_UNSIGNED_BYTE, RAMP)
    draw()
    read()


def replaced():
    """Neither of the first two images is there at the end."""
    texture = new_texture()
    upload(RAMP)
    upload(RAMP + 1)
    read()
    glDeleteTextures([texture])
    new_texture()
    upload(RAMP + 2)


def views():
    """Layer 2 of the origin is written through a view of a view, and one texel of it is copied into layer 0."""
    origin = new_texture(ARRAY)
    glTexStorage3D(ARRAY, 1, GL_RGBA8, 8, 8, 3)
    glClearTexImage(origin, 0, GL_RGBA, GL_UNSIGNED_BYTE, np.array([9, 8, 7, 6], np.uint8))
    words, inner = map(int, glGenTextures(2))
    glTextureView(words, ARRAY, origin, GL_R32UI, 0, 1, 1, 2)
    glTextureView(inner, T2D, words, GL_RG16UI, 0, 1, 1, 1)
    glBindTexture(T2D, inner)
    glTexSubImage2D(T2D, 0, 0, 0, 8, 8, GL_RG_INTEGER, GL_UNSIGNED_SHORT, RAMP.view(np.uint16))
    glCopyImageSubData(origin, ARRAY, 0, 1, 0, 2, origin, ARRAY, 0, 5, 6, 0, 1, 1, 1)
    read(ARRAY)
    glDeleteTextures([origin])
    for pname in (GL_TEXTURE_MIN_FILTER, GL_TEXTURE_MAG_FILTER):
        glTexParameteri(T2D, pname, GL_NEAREST)
    draw(prefix="u")


def drawn_over():
    """An upload, a clear over all of it, then an upload into one corner."""
    texture = new_texture()
    upload(RAMP)
    render_into(texture)
    glClear(GL_COLOR_BUFFER_BIT)
    glBindFramebuffer(GL_FRAMEBUFFER, 0)
    write(0, 0, RAMP[:2, :2].copy())
    draw()
    read()


def unknowable():
    new_texture()
    glTexImage2D(T2D, 0, GL_COMPRESSED_RED_RGTC1, 8, 8, 0, GL_RGBA, GL_UNSIGNED_BYTE, RAMP)
    draw()
    new_texture()
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, int(glGenBuffers(1)))
    glBufferData(GL_PIXEL_UNPACK_BUFFER, RAMP.nbytes, None, GL_STATIC_DRAW)
    glTexImage2D(T2D, 0, GL_RGBA8, 8, 8, 0, GL_RGBA, GL_UNSIGNED_BYTE, None)
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0)
    read()
    new_texture()
    glPixelTransferf(GL_RED_SCALE, 0.5)
    upload(RAMP)
    glPixelTransferf(GL_RED_SCALE, 1)
    read()


def embedded():
    stage.program("uniform sampler2D image; void main() { color = texture(image, uv); }", version="300 es")
    for format_, type_, pixels in (
        (GL_LUMINANCE, GL_UNSIGNED_BYTE, RAMP),
        (GL_DEPTH_COMPONENT, GL_UNSIGNED_SHORT, RAMP.view(np.uint16)),
    ):
        new_texture(T2D, GL_NEAREST, GL_NEAREST)
        glTexImage2D(T2D, 0, format_, 8, 8, 0, format_, type_, pixels)
        stage.draw()


def chosen_names():
    """Names that were never generated, and that any texture of gltrace's own would have taken."""
    glEnable(T2D)
    for name in (1, 2, 3, 4):
        glBindTexture(T2D, name)
        glTexParameteri(T2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR)
        upload(noise(8, 8, 4))
        glRectf(0, 0, 1, 1)
    for name in (1, 2, 3, 4):
        glBindTexture(T2D, name)
        glTexParameteri(T2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST)
        glRectf(0, 0, 1, 1)


def contexts():
    """A texture outlives the context that made it, and another ends with a context of its own."""
    texture = new_texture()
    upload(RAMP)
    sharer = stage.Context("compatibility", share=context)
    context.destroy()
    loner = stage.Context("compatibility")
    new_texture()
    upload(RAMP + 1)
    loner.destroy()
    sharer.make_current()
    glBindTexture(T2D, texture)
    draw()


def video():
    frames, size = map(int, sys.argv[2:])
    picture, screen, target = noise(size, size, 4), blank(size), blank(size)
    render_into(target)
    framebuffer = glGetIntegerv(GL_FRAMEBUFFER_BINDING)
    for frame in range(frames):
        picture[0, 0] = frame % 256
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer)
        glBindTexture(T2D, screen)
        write(0, 0, picture)
        draw()
        glBindFramebuffer(GL_FRAMEBUFFER, 0)
        glBindTexture(T2D, target)
        draw()
        gltrace.frame()


def variant():
    """Each further argument changes one thing."""
    if "renamed" in sys.argv:
        blank()
        glGetIntegerv(GL_MAX_TEXTURE_SIZE)
    if "early draw" in sys.argv:
        new_texture()
        upload(RAMP + 5)
        draw()
    for red in (0.2, 0.4)[:: -1 if "reordered" in sys.argv else 1]:
        glClearColor(red, 0, 0.5 * ("argument" in sys.argv), 1)
    if "blended" in sys.argv:
        glEnable(GL_BLEND)
    spare = new_texture()
    upload(RAMP + 1)
    new_texture()
    upload(RAMP)
    draw()
    if "other texture" in sys.argv:
        glBindTexture(T2D, spare)
    if "filter" in sys.argv:
        glTexParameteri(T2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST)
    if "texel" in sys.argv:
        write(1, 2, RAMP[:1, :1].copy())
    for _ in range(2 + ("longer" in sys.argv)):
        draw()
    read()


def frames():
    new_texture()
    upload(RAMP)
    for frame in range(6):
        if "leak" in sys.argv or ("late" in sys.argv and frame == 2):
            glGenTextures(1)
        draw()


globals()[sys.argv[1]]()
