"""Uploads, read-backs, clears and copies: each error beside the nearest legal call."""

import pytest
import stage
from boundaries import *
from OpenGL.GL import *
from OpenGL.raw.GL.VERSION import GL_1_0 as raw

UNPACK, PACK = GL_PIXEL_UNPACK_BUFFER, GL_PIXEL_PACK_BUFFER


def pair(format_=GL_RGBA, type_=GL_UNSIGNED_BYTE, internal=GL_RGBA8):
    """Goes round PyOpenGL's wrapper, which stops at formats and types that it does not know."""
    raw.glTexImage2D(FLAT, 0, internal, 8, 8, 0, format_, type_, None)


def write(texture=None, at=(0, 0), size=(8, 8), level=0, format_=GL_RGBA, type_=GL_UNSIGNED_BYTE, data=None):
    glTextureSubImage2D(texture or stored(), level, *at, *size, format_, type_, zeros() if data is None else data)


def write_layer(texture, layer):
    glTextureSubImage3D(texture, 0, 0, 0, layer, 8, 8, 1, GL_RGBA, GL_UNSIGNED_BYTE, zeros())


def write_bound(name):
    glBindTexture(FLAT, name)
    glTexSubImage2D(FLAT, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, zeros())


def write_blocks(at=(0, 0), size=(4, 4), format_=RGTC, length=8, image_size=(8, 8)):
    stored(RGTC, image_size)
    glCompressedTexSubImage2D(FLAT, 0, *at, *size, format_, zeros(length))


def read(internal=GL_RGBA8, format_=GL_RGBA, capacity=4096, x=0):
    texture = stored(internal)
    glGetTextureSubImage(texture, 0, x, 0, 0, 8, 8, 1, format_, GL_UNSIGNED_BYTE, capacity, zeros())


def clear(internal=GL_RGBA8, format_=GL_RGBA, x=0):
    glClearTexSubImage(stored(internal), 0, x, 0, 0, 8, 8, 1, format_, GL_UNSIGNED_BYTE, None)


def unpack(length=256, start=0, **options):
    buffer(UNPACK, length)
    write(data=offset(start), **options)


def pack(length):
    stored()
    buffer(PACK, length)
    raw.glGetTexImage(FLAT, 0, GL_RGBA, GL_UNSIGNED_BYTE, offset(0))


def after_buffer(target, still_bound, transfer):
    glBindBuffer(target, buffer(target, 4096) * still_bound)
    transfer()


def mapped(unmap=False, flags=0):
    glBindBuffer(UNPACK, glGenBuffers(1))
    glBufferStorage(UNPACK, 256, zeros(256), GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT)
    glMapBufferRange(UNPACK, 0, 256, GL_MAP_WRITE_BIT | flags)
    if unmap:
        glUnmapBuffer(UNPACK)
    write(data=offset(0))


def copy_screen(internal=GL_RGBA8, source=None, target=FLAT):
    """From the window, or from a framebuffer with one texture of the format `source`."""
    if source:
        framebuffer(stored(source, levels=4 if target == MULTISAMPLE else 1, target=target), target)
    stored(internal)
    glCopyTexSubImage2D(FLAT, 0, 0, 0, 0, 0, 4, 4)


def copy(source=None, destination=None, target=FLAT, level=0, at=(0, 0), size=(4, 4)):
    origin = (source or stored(), target, level, 0, 0, 0)
    glCopyImageSubData(*origin, destination or stored(), FLAT, 0, *at, 0, *size, 1)


# Each row is a Boundary: the call, its faulty value, its legal value, the error, and words of the finding.
def read_second_cube_level(base_faces):
    name = cube(base_faces)
    for face in range(6):
        image(target=FACE + face, level=1, size=(4, 4))
    glGetTextureImage(name, 1, GL_RGBA, GL_UNSIGNED_BYTE, 4096, zeros())


# fmt: off
BOUNDARIES = {
    "invalid-target": [
        (lambda t: copy(target=t), RECTANGLE, FLAT, ENUM, "pass GL_TEXTURE_2D"),
    ],
    "not-a-texture": [
        (copy, UNUSED, None, VALUE, "77 is not the name of a texture"),
    ],
    "invalid-format-or-type": [
        (pair, GL_RGBA8, GL_RGBA, ENUM, "GL_RGBA8, which is not a pixel format; pass GL_RGBA"),
        (lambda t: pair(type_=t), GL_DOUBLE, GL_FLOAT, ENUM, "convert the array to float32"),
        (lambda f: pair(f, GL_UNSIGNED_SHORT_5_6_5), GL_RGBA, GL_RGB, OPERATION, "it packs 3 channels"),
        (lambda f: pair(f, GL_UNSIGNED_INT_8_8_8_8), GL_RGB, GL_BGRA, OPERATION, "it packs 4 channels"),
        (lambda t: pair(GL_DEPTH_STENCIL, t, GL_DEPTH24_STENCIL8),
         GL_UNSIGNED_INT, GL_UNSIGNED_INT_24_8, ENUM, "pass GL_UNSIGNED_INT_24_8"),
    ],
    "pixel-format-mismatch": [
        (lambda f: image(GL_R32UI, f, GL_UNSIGNED_INT), GL_RED, GL_RED_INTEGER, OPERATION, "pass GL_RED_INTEGER"),
        (lambda f: write(format_=f), GL_RGBA_INTEGER, GL_RGBA, OPERATION, "the texture is GL_RGBA8"),
        (lambda f: image(DEPTH, f, GL_FLOAT), GL_RED, GL_DEPTH_COMPONENT, OPERATION, "pass GL_DEPTH_COMPONENT"),
        (lambda f: read(DEPTH, f), GL_STENCIL_INDEX, GL_DEPTH_COMPONENT, OPERATION, "is GL_STENCIL_INDEX"),
        (lambda f: read(GL_RG8UI, f), GL_RG, GL_RG_INTEGER, OPERATION, "pass GL_RG_INTEGER"),
        (lambda f: clear(DEPTH, f), GL_RED, GL_DEPTH_COMPONENT, OPERATION, "pass GL_DEPTH_COMPONENT"),
        (lambda f: glGetCompressedTextureImage(stored(f), 0, 4096, zeros()), GL_R8, RGTC, OPERATION, "not compressed"),
        (lambda t: image(type_=t), GL_FLOAT, GL_UNSIGNED_BYTE, OPERATION, "does not fill GL_RGBA8", "es"),
        (lambda f: image(format_=f), GL_RGB, GL_RGBA, OPERATION, "pass GL_RGBA with GL_UNSIGNED_BYTE", "es", False),
    ],
    "transfer-past-buffer": [
        (unpack, 255, 256, OPERATION, "it takes 256 bytes from offset 0"),
        (lambda n: unpack(260, n), 5, 4, OPERATION, "from offset 5"),
        # The first row of three bytes is padded to four, and the last is not.
        (lambda n: unpack(n, size=(1, 2), format_=GL_RGB), 6, 7, OPERATION, "it takes 7 bytes"),
        (lambda n: unpack(4096, n, type_=GL_FLOAT), 2, 4, OPERATION, "not a multiple of the 4 bytes"),
        (pack, 255, 256, OPERATION, "has 255"),
        (lambda n: read(capacity=n), 255, 256, OPERATION, "bufSize is 255, and the image takes 256"),
    ],
    "pixel-buffer-left-bound": [
        (lambda on: after_buffer(UNPACK, on, stage.texture), True, False, OPERATION, "(GL_PIXEL_UNPACK_BUFFER, 0)"),
        (lambda on: after_buffer(PACK, on, read), True, False, OPERATION, "(GL_PIXEL_PACK_BUFFER, 0)"),
    ],
    "wrong-compressed-size": [
        (lambda n: glCompressedTexImage2D(FLAT, 0, RGTC, 5, 4, 0, zeros(n)), 10, 16, VALUE, "takes 16 bytes"),
        (lambda n: write_blocks(length=n), 9, 8, VALUE, "imageSize is 9"),
        (lambda f: write_blocks(format_=f), GL_COMPRESSED_SIGNED_RED_RGTC1, RGTC, OPERATION, "texture's own format"),
    ],
    "region-outside-image": [
        (lambda x: write(at=(x, 0)), 1, 0, VALUE, "from x = 1 to 9"),
        (lambda y: write(at=(0, y)), -1, 0, VALUE, "from y = -1 to 7"),
        (lambda n: write(size=(8, n)), -1, 0, VALUE, "the height is -1"),
        (lambda s: write(stored(size=(8, 4)), size=s), (4, 8), (8, 4), VALUE, "swap width and height"),
        (lambda n: write(stored(levels=2), size=(n, 4), level=1), 5, 4, VALUE, "is 4"),
        (lambda z: write_layer(stored(size=(8, 8, 3), target=ARRAY), z), 3, 2, VALUE, "from z = 3 to 4"),
        (lambda z: write_layer(stored(target=CUBE), z), 6, 5, VALUE, "from z = 6 to 7"),
        (lambda x: read(x=x), 1, 0, VALUE, "from x = 1 to 9"),
        (lambda x: clear(x=x), 1, 0, OPERATION, "from x = 1 to 9"),
        (lambda x: write_blocks(at=(x, 0)), 2, 4, OPERATION, "has blocks of 4"),
        (lambda n: write_blocks((4, 0), (2, 4), image_size=(n, 8)), 8, 6, OPERATION, "from x = 4 to 6"),
        (lambda x: copy(at=(x, 0)), 5, 4, VALUE, "from x = 5 to 9"),
        (lambda x: copy(stored(RGTC), stored(GL_RG32UI), at=(x, 0), size=(8, 8)), 7, 6, VALUE, "from x = 7 to 9"),
    ],
    "image-not-defined": [
        (read_second_cube_level, 5, 6, OPERATION, "the base level of"),
        (lambda make: write(make()), fresh, stored, OPERATION, "has not been defined"),
        (lambda n: write(stored(levels=n), size=(1, 1), level=1), 1, 2, OPERATION, "has 1 level, and this is level 1"),
        (lambda n: write_bound(n * stored()), 0, 1, OPERATION, "no texture is bound to GL_TEXTURE_2D"),
        (lambda n: write_layer(cube(n), 0), 5, 6, OPERATION, "does not have six faces alike"),
        (lambda make: glClearTexImage(make(), 0, GL_RGBA, GL_FLOAT, None), fresh, stored, OPERATION, "not been def"),
    ],
    "compressed-texture-cleared": [
        (lambda f: clear(f, GL_RED), RGTC, GL_R8, OPERATION, "is GL_COMPRESSED_RED_RGTC1"),
        (lambda f: glClearTexImage(stored(f), 0, GL_RED, GL_FLOAT, None), RGTC, GL_R8, OPERATION, "upload blocks"),
    ],
    "invalid-copy-source": [
        (copy_screen, GL_RGBA8UI, GL_RGBA16F, OPERATION, "the window holds another kind of colour"),
        (lambda f: copy_screen(f, GL_RGBA8UI), GL_RGBA8, GL_RGBA16UI, OPERATION, "another kind of colour"),
        (lambda f: copy_screen(DEPTH, f), GL_RGBA8, None, OPERATION, "has no depth buffer"),
        (lambda t: copy_screen(source=GL_RGBA8, target=t), MULTISAMPLE, FLAT, OPERATION, "is multisampled"),
        (lambda b: glReadBuffer(b) or copy_screen(), GL_NONE, GL_BACK, OPERATION, "has no colour buffer"),
    ],
    "invalid-image-copy": [
        (lambda f: copy(stored(f)), GL_RG8, GL_R32F, OPERATION, "GL_RG8 and GL_RGBA8 are not in one class"),
        (lambda f: copy(stored(RGTC), stored(f)), GL_RGBA32UI, GL_RG32UI, OPERATION, "not in one class"),
        (lambda f: copy(stored(f), stored(GL_RG32UI)), 0x8C70, RGTC, OPERATION, "LATC1_EXT and", "compatibility"),
        (lambda f: copy(stage.texture(min_filter=f)), None, GL_NEAREST, OPERATION, "GL_NEAREST_MIPMAP_LINEAR"),
        (lambda n: copy(stored(levels=n), level=1), 1, 2, VALUE, "has no level 1"),
        (lambda t: copy(stored(levels=4, target=t), target=t), MULTISAMPLE, FLAT, OPERATION, "source has 4 samples"),
    ],
    "invalid-pixel-store": [
        (lambda n: glPixelStorei(GL_UNPACK_ALIGNMENT, n), 3, 2, VALUE, "GL_UNPACK_ALIGNMENT cannot be 3"),
        (lambda n: glPixelStorei(GL_PACK_ALIGNMENT, n), 16, 8, VALUE, "GL_PACK_ALIGNMENT cannot be 16"),
        (lambda n: glPixelStoref(GL_UNPACK_ROW_LENGTH, n), -1, 0, VALUE, "GL_UNPACK_ROW_LENGTH cannot be -1"),
    ],
    "pixel-buffer-still-mapped": [
        (mapped, False, True, OPERATION, "call glUnmapBuffer"),
        (lambda bit: mapped(flags=bit), 0, GL_MAP_PERSISTENT_BIT, OPERATION, "is still mapped"),
    ],
}
# fmt: on


@pytest.mark.parametrize(("rule", "boundary"), cases(BOUNDARIES))
def test_the_faulty_call_is_explained_and_its_legal_twin_is_quiet(mesa, scenes, rule, boundary):
    assert_both_sides(scenes, rule, boundary)


@pytest.mark.parametrize(
    ("rule", "boundary"),
    cases(
        {
            "pixel-format-mismatch": [
                (lambda f: clear(f, GL_DEPTH_COMPONENT), GL_DEPTH24_STENCIL8, DEPTH, OPERATION, "GL_DEPTH24_STENCIL8")
            ],
            "invalid-format-or-type": [(pair, GL_LUMINANCE, GL_RED, ENUM, "which core profiles lack")],
        }
    ),
)
def test_a_forbidden_call_is_reported_even_if_the_driver_accepts_it(scenes, rule, boundary):
    assert outcome(scenes, boundary, boundary.legal) == []
    (finding,) = outcome(scenes, boundary, boundary.faulty)
    assert (finding.name, finding.gl_error) == (rule, boundary.error), finding
    assert boundary.text in finding.message
    assert ("although this driver accepted it" in finding.message) == (finding.driver_error is None)
