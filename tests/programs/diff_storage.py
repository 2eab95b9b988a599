"""Generated textures: every format, target and transfer, in random states. The argument names the part."""

import itertools
import os
import sys

import stage

stage.Context("compatibility")

import numpy as np
from diff_tools import SHAPES, draw, new_texture, noise, random
from OpenGL.GL import *
from OpenGL.raw.GL.VERSION import GL_1_0, GL_1_1, GL_1_2, GL_1_3, GL_4_5

from gltrace.rules.transfers import fitting_format
from gltrace.spec.enums import GL, VALUES
from gltrace.spec.formats import BUFFER_FORMATS, FORMATS
from gltrace.spec.parameters import PARAMETERS, SWIZZLES
from gltrace.spec.pixels import PIXEL_FORMATS, PIXEL_TYPES
from gltrace.spec.targets import TARGETS

T2D, ARRAY, BYTES = GL_TEXTURE_2D, GL_TEXTURE_2D_ARRAY, (GL_RGBA, GL_UNSIGNED_BYTE)
FULL = bool(os.environ.get("GLTRACE_FULL_MATRIX"))
DECODED = [enum for enum, row in FORMATS.items() if row.block and "ASTC" not in row.view_class]
PLAIN = [enum for enum, row in FORMATS.items() if row.sized and not row.block and enum != GL.BGRA8_EXT]
ROOM = np.zeros(1 << 16, np.uint8)


def choose(values):
    return values[random.integers(len(values))]


def is_supported(target, internal):
    return glGetInternalformativ(target, internal, GL_INTERNALFORMAT_SUPPORTED, 1)


def prefix(row):
    return {"int": "i", "uint": "u"}.get(row.kind, "")


def transfer(row):
    """A format and type that fill it, and a function that makes their data."""
    format_ = VALUES.get(fitting_format(row)[3:]) or VALUES[fitting_format(row)[3:] + "_EXT"]
    if row.channels == "DS":
        return format_, GL_UNSIGNED_INT_24_8, lambda *shape: noise(*shape, dtype=np.uint32)
    if row.channels == "S":
        return format_, GL_UNSIGNED_BYTE, lambda *shape: noise(*shape, 4) >> max(8 - row.bits[0], 0)
    type_, dtype = {"int": (GL_BYTE, np.int8), "uint": (GL_UNSIGNED_BYTE, np.uint8)}.get(row.kind, (GL_FLOAT, "f"))
    return format_, type_, lambda *shape: noise(*shape, 4, dtype=dtype)


def blocks(row, size):
    data = noise(row.block.data_bytes(size))
    data[0] *= row.view_class != "BPTC unorm"  # A block without a mode bit is reserved.
    return data


def storage(target, internal, levels=3):
    """Every level is noise of its own."""
    texture, shape, row = new_texture(target), TARGETS[target], FORMATS[internal]
    size = (12, 12, 12) if shape.cube else (12, 7, 3) if shape.spatial_axes > 1 else (12, 3, 1)
    size, levels = (*size[: shape.call_axes], 1, 1)[:3], levels if shape.mipmaps else 1
    globals()[f"glTexStorage{shape.call_axes}D"](target, levels, internal, *size[: shape.call_axes])
    axes = shape.call_axes + (shape.faces > 1)
    for level in range(levels):
        width, height, depth = shape.mip_size(size, level)
        extent = (width, height, depth * shape.faces)
        place = (texture, level, *[0] * axes, *extent[:axes])
        if row.block:
            data = blocks(row, extent)
            getattr(GL_4_5, f"glCompressedTextureSubImage{axes}D")(*place, internal, len(data), data)
        else:
            format_, type_, make = transfer(row)
            getattr(GL_4_5, f"glTextureSubImage{axes}D")(*place, format_, type_, make(*extent).view(np.uint8))
    return texture


def download(texture, row, level=0):
    format_, type_, _ = transfer(row._replace(block=None))
    GL_4_5.glGetTextureImage(texture, level, format_, type_, ROOM.nbytes, ROOM)


def draw_in_a_random_state(target, row):
    is_rectangle, is_unfiltered = target == GL_TEXTURE_RECTANGLE, row.kind in ("int", "uint")
    filters = PARAMETERS[GL.TEXTURE_MIN_FILTER].choices
    min_filter = choose((filters[:3:2] if is_unfiltered else filters)[: 2 - is_unfiltered if is_rectangle else None])
    mag_filter = GL_NEAREST if is_unfiltered else choose(filters[:2])
    state = {GL_TEXTURE_MIN_FILTER: min_filter, GL_TEXTURE_MAG_FILTER: mag_filter}
    for pname in (GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T, GL_TEXTURE_WRAP_R):
        state[pname] = choose(PARAMETERS[pname].choices[: 3 if is_rectangle else None])
    if random.random() < 0.3:
        state |= {pname: choose(PARAMETERS[pname].choices) for pname in SWIZZLES}
    if random.random() < 0.3 and not is_rectangle:
        state |= {GL_TEXTURE_BASE_LEVEL: choose([0, 1]), GL_TEXTURE_LOD_BIAS: random.uniform(-1, 1)}
        state |= {GL_TEXTURE_MIN_LOD: choose([-1000, 0.4]), GL_TEXTURE_MAX_LOD: choose([1000, 1.3])}
    if shadow := row.depth and random.random() < 0.6:
        function = choose(PARAMETERS[GL.TEXTURE_COMPARE_FUNC].choices)
        state |= {GL_TEXTURE_COMPARE_MODE: GL_COMPARE_REF_TO_TEXTURE, GL_TEXTURE_COMPARE_FUNC: function}
    for pname, value in state.items():
        glTexParameterf(target, pname, value)
    if is_unfiltered:
        glTexParameterIiv(target, GL_TEXTURE_BORDER_COLOR, np.int32([1, 0, 1, 1]))
    else:
        glTexParameterfv(target, GL_TEXTURE_BORDER_COLOR, random.random(4))
    choose([glEnable, glDisable])(GL_TEXTURE_CUBE_MAP_SEAMLESS)
    draw(target, prefix(row), shadow)


def matrix(internals):
    for number, internal in enumerate(internals):
        row = FORMATS[internal]
        targets = [
            target
            for target, shape in zip(SHAPES, map(TARGETS.get, SHAPES))
            if (row.colour or shape.spatial_axes < 3) and (not row.block or (shape.spatial_axes == 2 and shape.mipmaps))
        ]
        for target in targets if FULL else [targets[number % len(targets)]]:
            if is_supported(target, internal):
                texture = storage(target, internal)
                download(texture, row)
                draw_in_a_random_state(target, row)
                glDeleteTextures([texture])


def plain():
    matrix(PLAIN)


def compressed():
    matrix(DECODED)
    for internal in DECODED:
        row, texture = FORMATS[internal], new_texture()
        data = blocks(row, (128, 128, 1))
        GL_1_3.glCompressedTexImage2D(T2D, 0, internal, 128, 128, 0, len(data), data)
        GL_1_3.glCompressedTexSubImage2D(T2D, 0, 8, 4, 4, 8, internal, 2 * row.block.bytes, blocks(row, (4, 8, 1)))
        GL_4_5.glGetCompressedTextureImage(texture, 0, ROOM.nbytes, ROOM)
    spread = {"COMPRESSED_BLOCK_WIDTH": 4, "COMPRESSED_BLOCK_HEIGHT": 4, "COMPRESSED_BLOCK_SIZE": 8}
    for name, value in (spread | {"ROW_LENGTH": 16, "SKIP_PIXELS": 4, "SKIP_ROWS": 8}).items():
        glPixelStorei(VALUES[f"UNPACK_{name}"], value)
        glPixelStorei(VALUES[f"PACK_{name}"], value)
    new_texture()
    GL_1_3.glCompressedTexImage2D(T2D, 0, GL_COMPRESSED_RED_RGTC1, 8, 8, 0, 32, noise(128))
    GL_1_3.glGetCompressedTexImage(T2D, 0, ROOM)


def transfers():
    """Every format with every type that it takes, under random pack and unpack state."""
    for format_, (type_, element) in itertools.product(PIXEL_FORMATS, PIXEL_TYPES.items()):
        channels, integer = PIXEL_FORMATS[format_]
        internals = {"D": GL_DEPTH_COMPONENT24, "DS": GL_DEPTH24_STENCIL8, "S": GL_STENCIL_INDEX8}
        internal = internals.get(channels, GL_RGBA32I if integer else GL_RGBA32F)
        if channels == "X" or type_ == GL.HALF_FLOAT_OES or (channels == "S" and element.code != "B"):
            continue
        if channels == "D" and element.code in "bh":
            continue  # Mesa converts these by the rule of OpenGL 4.1.
        for direction in ("PACK", "UNPACK"):
            state = {"ALIGNMENT": choose([1, 2, 4, 8]), "ROW_LENGTH": choose([0, 9]), "IMAGE_HEIGHT": choose([0, 5])}
            state |= {f"SKIP_{name}": choose([0, 1]) for name in ("ROWS", "IMAGES")}
            state |= {"SKIP_PIXELS": state["ROW_LENGTH"] // 4, "SWAP_BYTES": 0}
            if element.code in "BHI" and channels != "DS" and random.random() < 0.4:
                # Mesa swaps the wrong bytes once anything is skipped, and in depth with stencil.
                state = dict.fromkeys(state, 0) | {"ALIGNMENT": state["ALIGNMENT"], "SWAP_BYTES": 1}
            for name, value in state.items():
                glPixelStorei(VALUES[f"{direction}_{name}"], value)
        dtype = "f" if element.code == "Q" else element.code
        texture, data = new_texture(ARRAY), noise(2048, dtype=dtype).view(np.uint8)
        with stage.refused():
            GL_1_2.glTexImage3D(ARRAY, 0, internal, 5, 3, 2, 0, format_, type_, data.ctypes.data_as(GLvoidp))
            GL_4_5.glGetTextureImage(texture, 0, format_, type_, ROOM.nbytes, ROOM)


def views():
    """Each format is written through one of its class and read through the next, and copied raw."""
    classes = itertools.groupby(sorted(FORMATS.items(), key=lambda pair: pair[1].view_class), lambda p: p[1].view_class)
    for name, members in classes:
        internals = [enum for enum, row in members if name and enum in PLAIN + DECODED and is_supported(T2D, enum)]
        internals = [enum for enum in internals if enum not in (GL.SR8_EXT, GL.SRG8_EXT) and name[0] != "E"]
        for first, second in zip(internals, internals[1:] + internals[:1]):
            origin, view = storage(ARRAY, second, levels=1), int(glGenTextures(1))
            whole = [enum for enum in internals if FORMATS[enum].integer and len(set(FORMATS[enum].bits)) == 1]
            source = storage(ARRAY, (whole or [first])[0], levels=1)
            glCopyImageSubData(source, ARRAY, 0, 0, 0, 0, origin, ARRAY, 0, 0, 0, 0, 12, 7, 3)
            glTextureView(view, T2D, origin, first, 0, 1, 1, 1)
            download(view, FORMATS[first])
    words, packed = storage(T2D, GL_RG32UI, levels=1), storage(T2D, GL_COMPRESSED_RED_RGTC1, levels=1)
    glCopyImageSubData(words, T2D, 0, 3, 2, 0, packed, T2D, 0, 4, 0, 0, 2, 1, 1)
    glCopyImageSubData(packed, T2D, 0, 0, 0, 0, words, T2D, 0, 7, 5, 0, 8, 4, 1)
    download(words, FORMATS[GL.RG32UI])
    download(packed, FORMATS[GL.COMPRESSED_RED_RGTC1])


def new_buffer(target, data):
    glBindBuffer(target, name := int(glGenBuffers(1)))
    glBufferData(target, data.nbytes, data, GL_DYNAMIC_DRAW)
    return name


def buffers():
    """Pixel buffers that are filled in each way, and a buffer texture of each format."""
    unpack, other = GL_PIXEL_UNPACK_BUFFER, GL_COPY_READ_BUFFER
    new_buffer(other, noise(64))
    new_buffer(unpack, noise(512))

    def mapped():
        address = glMapBufferRange(unpack, 100, 50, GL_MAP_WRITE_BIT)
        (GLubyte * 50).from_address(address)[:] = noise(50)
        glUnmapBuffer(unpack)

    for change in (
        lambda: glBufferSubData(unpack, 40, 30, noise(30)),
        lambda: glCopyBufferSubData(other, unpack, 8, 200, 40),
        lambda: glClearBufferSubData(unpack, GL_RG8, 60, 20, GL_RG, GL_UNSIGNED_BYTE, noise(2)),
        mapped,
        lambda: glBufferData(unpack, 400, noise(400), GL_STREAM_DRAW),
    ):
        change()
        new_texture()
        GL_1_1.glTexImage2D(T2D, 0, GL_RGBA8, 8, 8, 0, *BYTES, GLvoidp(16))
    glBindBuffer(unpack, 0)
    new_buffer(GL_PIXEL_PACK_BUFFER, noise(1024))
    for offset in (0, 512):
        GL_1_0.glGetTexImage(T2D, 0, *BYTES, GLvoidp(offset))
    glGetBufferSubData(GL_PIXEL_PACK_BUFFER, 0, 1024)
    for internal in sorted(BUFFER_FORMATS):
        row = FORMATS[internal]
        data = noise(5000 * 4, dtype=f"f{row.bits[0] // 8}" if row.kind == "float" else np.uint8)
        buffer = new_buffer(GL_TEXTURE_BUFFER, data)
        glBindTexture(GL_TEXTURE_BUFFER, int(glGenTextures(1)))
        if choose([True, False]):
            glTexBuffer(GL_TEXTURE_BUFFER, internal, buffer)
        else:
            glTexBufferRange(GL_TEXTURE_BUFFER, internal, buffer, 256, 1000)
        glBufferSubData(GL_TEXTURE_BUFFER, 300, 8, np.zeros(8, np.uint8))


def multisample():
    for internal in (GL_RGBA8, GL_SRGB8_ALPHA8, GL_RG16F, GL_R32I, GL_DEPTH24_STENCIL8, GL_DEPTH_COMPONENT32F):
        format_, type_, make = transfer(FORMATS[internal])
        glBindTexture(GL_TEXTURE_2D_MULTISAMPLE_ARRAY, texture := int(glGenTextures(1)))
        glTexStorage3DMultisample(GL_TEXTURE_2D_MULTISAMPLE_ARRAY, 4, internal, 6, 5, 2, True)
        glTexParameteri(GL_TEXTURE_2D_MULTISAMPLE_ARRAY, GL_TEXTURE_SWIZZLE_R, GL_ONE)
        for layer, (x, y) in itertools.product((0, 1), ((0, 0), (2, 1))):
            value = make(4).ctypes.data_as(GLvoidp)
            glClearTexSubImage(texture, 0, x, y, layer, 6 - x, 5 - y, 1, format_, type_, value)


def oddities():
    """Texture 0, an upload in a display list, packed data in an unsized format, and an incomplete texture."""
    glTexImage2D(T2D, 0, GL_RGBA8, 3, 3, 0, *BYTES, noise(3, 3, 4))
    new_texture()
    glNewList(1, GL_COMPILE)
    glTexImage2D(T2D, 0, GL_RGBA8, 3, 3, 0, *BYTES, noise(3, 3, 4))
    glEndList()
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 4)
    glCallList(1)
    draw()
    new_texture(T2D, GL_LINEAR_MIPMAP_LINEAR)
    glTexImage2D(T2D, 0, GL_RGB, 4, 4, 0, GL_RGB, GL_UNSIGNED_SHORT_5_6_5, noise(4, 4, dtype=np.uint16))
    draw()
    glGenerateMipmap(T2D)
    draw()


glPixelStorei(GL_UNPACK_ALIGNMENT, 1)
globals()[sys.argv[1]]()
