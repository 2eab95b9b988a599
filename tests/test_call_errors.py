"""Targets, names, units, new images and parameters: each error beside the nearest legal call."""

import pytest
import stage
from boundaries import *
from OpenGL.GL import *
from OpenGL.raw.GL.VERSION import GL_1_1 as raw


def deleted(is_deleted):
    name = stored()
    glDeleteTextures([name] if is_deleted else [UNUSED])
    return name


def units():
    return limit(GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS)


def bind_image(texture=None, unit=0, level=0, layer=0, access=GL_READ_ONLY, format_=GL_RGBA8):
    glBindImageTexture(unit, texture or stored(), level, False, layer, access, format_)


def uniform():
    return glGetUniformLocation(stage.sampling(), "tex")


def multisample(samples=4, internal=GL_RGBA8):
    fresh(MULTISAMPLE)
    glTexImage2DMultisample(MULTISAMPLE, samples, internal, 8, 8, True)


def attach_buffer(internal=GL_R8, name=None, span=None):
    fresh(GL_TEXTURE_BUFFER)
    made = buffer(GL_TEXTURE_BUFFER, 1024)
    (glTexBufferRange if span else glTexBuffer)(GL_TEXTURE_BUFFER, internal, name or made, *span or ())


def bind_buffer_image(internal):
    attach_buffer(internal)
    glBindImageTextures(0, 1, [limit(GL_TEXTURE_BINDING_BUFFER)])


def aligned(extra):
    attach_buffer(span=(limit(GL_TEXTURE_BUFFER_OFFSET_ALIGNMENT) + extra, 16))


def generate(target, define):
    define()
    glGenerateMipmap(target)


def parameter(pname, value, target=FLAT):
    fresh(target)
    (glTexParameterf if isinstance(value, float) else glTexParameteri)(target, pname, value)


def sets(pname, target=FLAT):
    return lambda value: parameter(pname, value, target)


MIN, MAG, WRAP = GL_TEXTURE_MIN_FILTER, GL_TEXTURE_MAG_FILTER, GL_TEXTURE_WRAP_S
BASE, BORDER = GL_TEXTURE_BASE_LEVEL, GL_TEXTURE_BORDER_COLOR

# Each row is a Boundary: the call, its faulty value, its legal value, the error, and words of the finding.
# fmt: off
BOUNDARIES = {
    "invalid-target": [
        (fresh, FACE, CUBE, ENUM, "pass GL_TEXTURE_CUBE_MAP"),
        (fresh, GL_TEXTURE0, FLAT, ENUM, "GL_TEXTURE0 is not a target"),
        (fresh, RECTANGLE, FLAT, ENUM, "GL_TEXTURE_RECTANGLE", "es"),
        (lambda t: glCreateTextures(t, 1, (GLuint * 1)()), FACE, CUBE, ENUM, "POSITIVE_X is not a target"),
        (lambda t: image(target=t), CUBE, FACE, ENUM, "works on one face"),
        (lambda t: image(target=t), ARRAY, GL_TEXTURE_1D_ARRAY, ENUM, "use the 3D form"),
        (lambda t: glTexParameteri(t, MIN, GL_LINEAR), FACE, CUBE, ENUM, "works on the whole cube"),
        (lambda t: glTexParameteri(t, MIN, GL_LINEAR), GL_PROXY_TEXTURE_2D, FLAT, ENUM, "GL_PROXY_TEXTURE_2D"),
        (lambda t: generate(t, lambda: stored(target=t)), RECTANGLE, FLAT, ENUM, "target is GL_TEXTURE_RECTANGLE"),
        (lambda t: glTextureSubImage2D(stored(target=t), 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, zeros()),
         CUBE, FLAT, OPERATION, "use the 3D form"),
        (lambda t: framebuffer(stored(target=CUBE), t), FLAT, FACE, OPERATION, "pass one of its faces"),
    ],
    "not-a-texture": [
        (lambda n: glBindTexture(FLAT, n), UNUSED, 0, OPERATION, "77 is not the name of a texture"),
        (lambda gone: glBindTexture(FLAT, deleted(gone)), True, False, OPERATION, "has been deleted"),
        (lambda make: glTextureParameteri(make(), MIN, GL_LINEAR),
         lambda: glGenTextures(1), fresh, OPERATION, "has never been bound"),
        (lambda n: glBindTextureUnit(0, n), UNUSED, 0, OPERATION, "77 is not the name"),
        (bind_image, UNUSED, None, VALUE, "77 is not the name"),
        (lambda gone: framebuffer(deleted(gone)), True, False, OPERATION, "has been deleted"),
    ],
    "invalid-unit": [
        (glActiveTexture, 1, GL_TEXTURE1, ENUM, "pass GL_TEXTURE0 + 1"),
        (lambda n: glActiveTexture(GL_TEXTURE0 + units() + n), 0, -1, ENUM, "is past the"),
        (lambda n: glBindSampler(units() + n, sampler()), 0, -1, VALUE, "use a unit from 0 to"),
        (lambda n: glBindTextureUnit(n, stored()), GL_TEXTURE1, 1, VALUE, "plain number 1", "core", False),
        (lambda n: glBindTextures(units() + n, 2, [0, 0]), -1, -2, OPERATION, "texture units"),
        (lambda n: bind_image(unit=limit(GL_MAX_IMAGE_UNITS) + n), 0, -1, VALUE, "image units"),
        (lambda n: glUniform1i(uniform(), n), GL_TEXTURE2, 2, VALUE, "plain number 2, not GL_TEXTURE2"),
        (lambda n: glUniform1iv(uniform(), 1, [n]), -1, 0, VALUE, '"tex" is set to unit -1'),
    ],
    "not-a-sampler": [
        (lambda make: glBindSampler(0, make()), fresh, sampler, OPERATION, "not a texture's"),
        (lambda n: glBindSamplers(0, 2, [sampler(), n]), UNUSED, 0, OPERATION, "77 is not the name of a sampler"),
        (lambda n: glSamplerParameteri(n or sampler(), MIN, GL_LINEAR), UNUSED, None, OPERATION, "77 is not"),
    ],
    "negative-count": [
        (lambda n: raw.glGenTextures(n, (GLuint * 1)()), -1, 0, VALUE, "the count is -1"),
        (lambda n: raw.glDeleteTextures(n, (GLuint * 1)()), -1, 0, VALUE, "the count is -1"),
    ],
    "invalid-image-binding": [
        (bind_buffer_image, GL_RGB32F, GL_RGBA32F, OPERATION, "is not an image format"),
        (lambda n: bind_image(level=n), -1, 0, VALUE, "the level is -1"),
        (lambda n: bind_image(layer=n), -1, 0, VALUE, "the layer -1"),
        (lambda f: bind_image(format_=f), GL_RGB8, GL_RGBA8, VALUE, "GL_RGB8 is not an image format"),
        (lambda make: glBindImageTextures(0, 1, [make()]), fresh, stored, OPERATION, "has no level 0"),
        (lambda f: glBindImageTextures(0, 1, [stored(f)]), GL_RGB8, GL_RGBA8, OPERATION, "is GL_RGB8"),
        (lambda make: bind_image(make()), stage.texture, stored, OPERATION, "immutable storage", "es"),
    ],
    "sampler-uniform-not-integer": [
        (lambda set_: set_(uniform(), 1), glUniform1f, glUniform1i, OPERATION, '"tex" is a sampler2D'),
        (lambda set_: set_(uniform(), 1, [1]), glUniform1uiv, glUniform1iv, OPERATION, "set it with glUniform1i"),
    ],
    "invalid-level": [
        (lambda n: image(level=n), -1, 0, VALUE, "the level is -1"),
        (lambda n: image(level=limit(GL_MAX_TEXTURE_SIZE).bit_length() + n, size=(1, 1)), 0, -1, VALUE, "levels 0 to"),
        (lambda n: image(target=RECTANGLE, level=n), 1, 0, VALUE, "level 0 only"),
        (lambda n: stored(levels=n), 0, 1, VALUE, "levels is 0"),
        (lambda n: stored(size=(15, 3), levels=n), 5, 4, OPERATION, "pass at most 4"),
        (lambda t: stored(size=(2, 2, 8), levels=4, target=t), ARRAY, VOLUME, OPERATION, "pass at most 2"),
        (lambda n: framebuffer(stored(target=RECTANGLE), RECTANGLE, n), 1, 0, VALUE, "level 0 only"),
    ],
    "invalid-size": [
        (lambda n: image(size=(n, 8)), -1, 0, VALUE, "the size is -1x8"),
        (lambda n: stored(size=(8, n)), 0, 1, VALUE, "at least 1"),
        (lambda n: image(size=(limit(GL_MAX_TEXTURE_SIZE) + n, 1)), 1, 0, VALUE, "GL_MAX_TEXTURE_SIZE is"),
        (lambda t: image(target=t, size=(1 << 20, 1)), FLAT, GL_PROXY_TEXTURE_2D, VALUE, "1048576x1"),
        (lambda n: image(target=ARRAY, size=(1, 1, limit(GL_MAX_ARRAY_TEXTURE_LAYERS) + n)), 1, 0, VALUE, "_LAYERS is"),
        (lambda n: image(level=n, size=(limit(GL_MAX_TEXTURE_SIZE), 1)), 1, 0, VALUE, "at level 1", "core", False),
        (lambda n: image(target=FACE, size=(8, n)), 7, 8, VALUE, "square, and this is 8x7"),
        (lambda n: image(target=CUBES, size=(8, 8, n)), 7, 6, VALUE, "the depth is 7"),
        (lambda n: image(border=n), 1, 0, VALUE, "the border is 1"),
        (lambda n: image(size=(10, 10), border=n), 2, 1, VALUE, "the border is 2", "compatibility"),
    ],
    "invalid-internal-format": [
        (image, GL_BGR, GL_RGB, VALUE, "and GL_BGR as `format`"),
        (image, GL_LUMINANCE8, GL_R8, VALUE, "use GL_R8, with GL_TEXTURE_SWIZZLE_RGBA"),
        (image, 4, GL_RGBA, VALUE, "use GL_RGBA8"),
        (image, 5, 4, VALUE, "is not an internal format", "compatibility"),
        (stored, GL_RGBA, GL_RGBA8, ENUM, "GL_RGBA is an unsized format"),
        (lambda f: glCopyTexImage2D(FLAT, 0, f, 0, 0, 4, 4, 0), 3, GL_RGB, ENUM, "the number 3", "compatibility"),
        (lambda t: image(DEPTH, GL_DEPTH_COMPONENT, target=t, size=(4, 4, 4)), VOLUME, ARRAY, OPERATION, "3D texture"),
        (lambda f: glCompressedTexImage2D(FLAT, 0, f, 4, 4, 0, zeros(8)), GL_COMPRESSED_RED, RGTC, ENUM, "specific"),
        (lambda f: multisample(internal=f), RGTC, GL_R8, ENUM, "cannot be rendered to"),
    ],
    "invalid-sample-count": [
        (multisample, 0, 1, VALUE, "samples is 0"),
        (lambda n: multisample(limit(GL_MAX_COLOR_TEXTURE_SAMPLES) + n), 1, 0, OPERATION, "COLOR_TEXTURE_SAMPLES"),
        (lambda n: multisample(limit(GL_MAX_INTEGER_SAMPLES) + n, GL_R8UI), 1, 0, OPERATION, "INTEGER_SAMPLES"),
        (lambda n: multisample(limit(GL_MAX_DEPTH_TEXTURE_SAMPLES) + n, DEPTH), 1, 0, OPERATION, "DEPTH_TEXTURE_SAM"),
    ],
    "mipmaps-cannot-be-generated": [
        (lambda n: generate(CUBE, lambda: cube(n)), 5, 6, OPERATION, "does not have six faces alike"),
        (lambda f: generate(FLAT, lambda: stored(f, levels=2)), GL_R8UI, GL_R8, OPERATION, "GL_R8UI", "core", False),
    ],
    "storage-without-texture": [
        (lambda n: glBindTexture(FLAT, n * fresh()) or glTexStorage2D(FLAT, 1, GL_RGBA8, 4, 4),
         0, 1, OPERATION, "no texture is bound to GL_TEXTURE_2D"),
    ],
    "invalid-texture-buffer": [
        (attach_buffer, GL_RGB8, GL_RGB32F, ENUM, "GL_RGB8 is not a format for buffer textures"),
        (attach_buffer, 0x8C70, GL_R8, ENUM, "LATC1_EXT is not a format for buffer textures", "compatibility"),
        (lambda n: attach_buffer(name=n), UNUSED, None, OPERATION, "77 is not a buffer"),
        (lambda n: attach_buffer(span=(0, n)), 1025, 1024, VALUE, "1025 bytes from offset 0"),
        (lambda n: attach_buffer(span=(0, n)), 0, 1, VALUE, "0 bytes from offset 0"),
        (aligned, 1, 0, VALUE, "GL_TEXTURE_BUFFER_OFFSET_ALIGNMENT is"),
    ],
    "invalid-parameter": [
        (lambda p: parameter(p, GL_LINEAR), GL_TEXTURE_WIDTH, MIN, ENUM, "GL_TEXTURE_WIDTH is not a texture parameter"),
        (lambda p: parameter(p, 1), GL_TEXTURE_ENV_MODE, GL_GENERATE_MIPMAP, ENUM, "glTexEnv", "compatibility"),
        (lambda p: parameter(p, 1), GL_GENERATE_MIPMAP, GL_TEXTURE_MAX_LEVEL, ENUM, "call glGenerateMipmap"),
        (lambda p: parameter(p, 1.0), GL_TEXTURE_LOD_BIAS, GL_TEXTURE_MIN_LOD, ENUM, "GL_TEXTURE_LOD_BIAS", "es"),
        (lambda p: glSamplerParameteri(sampler(), p, 1), BASE, GL_TEXTURE_MIN_LOD, ENUM, "belongs to the texture"),
        (lambda t: parameter(MIN, GL_NEAREST, t), MULTISAMPLE, FLAT, ENUM, "is sampler state"),
        (lambda t: glTextureParameteri(fresh(t), MIN, GL_NEAREST), MULTISAMPLE, FLAT, OPERATION, "is sampler state"),
        (lambda v: (glTexParameterfv if v else glTexParameterf)(FLAT, BORDER, v), 0, [0] * 4, ENUM, "four values"),
    ],
    "invalid-parameter-value": [
        (sets(MAG), GL_LINEAR_MIPMAP_LINEAR, GL_LINEAR, ENUM, "cannot be GL_LINEAR_MIPMAP_LINEAR"),
        (sets(WRAP), GL_LINEAR, GL_REPEAT, ENUM, "GL_TEXTURE_WRAP_S cannot be GL_LINEAR"),
        (sets(WRAP), GL_CLAMP, GL_CLAMP_TO_EDGE, ENUM, "use GL_CLAMP_TO_EDGE"),
        (sets(WRAP), GL_NEAREST, GL_CLAMP, ENUM, "GL_CLAMP,", "compatibility"),
        (sets(BASE), -1, 0, VALUE, "GL_TEXTURE_BASE_LEVEL cannot be -1"),
        (sets(GL_TEXTURE_MAX_LEVEL), -1, 0, VALUE, "pass 0 or more"),
        (sets(GL_TEXTURE_MAX_ANISOTROPY), 0.5, 1.0, VALUE, "cannot be 0.5"),
        (sets(GL_TEXTURE_COMPARE_MODE), GL_LEQUAL, GL_COMPARE_REF_TO_TEXTURE, ENUM, "cannot be GL_LEQUAL"),
        (sets(GL_TEXTURE_SWIZZLE_R), GL_RGB, GL_ONE, ENUM, "cannot be GL_RGB"),
        (sets(WRAP, RECTANGLE), GL_REPEAT, GL_CLAMP_TO_BORDER, ENUM, "GL_TEXTURE_RECTANGLE cannot be GL_REPEAT"),
        (sets(MIN, RECTANGLE), GL_NEAREST_MIPMAP_NEAREST, GL_NEAREST, ENUM, "use GL_LINEAR or GL_NEAREST"),
        (sets(BASE, RECTANGLE), 1, 0, OPERATION, "leave it at 0"),
        (sets(BASE, MULTISAMPLE), 1, 0, OPERATION, "leave it at 0"),
        (lambda v: glSamplerParameteri(sampler(), MAG, v), GL_NEAREST_MIPMAP_LINEAR, GL_NEAREST, ENUM, "MAG_FILTER"),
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
            "invalid-internal-format": [
                (lambda t: stored(RGTC, (4, 4, 4), target=t), VOLUME, ARRAY, OPERATION, "GL_TEXTURE_3D cannot hold")
            ],
            "invalid-image-binding": [(lambda a: bind_image(access=a), GL_READ_BUFFER, GL_READ_WRITE, ENUM, "access")],
            "invalid-level": [(lambda n: stored(levels=n, target=RECTANGLE), 2, 1, OPERATION, "levels is 2")],
        }
    ),
)
def test_the_specification_names_the_error_where_drivers_differ(scenes, rule, boundary):
    assert outcome(scenes, boundary, boundary.legal) == []
    (finding,) = outcome(scenes, boundary, boundary.faulty)
    assert (finding.name, finding.gl_error) == (rule, boundary.error), finding
    assert finding.driver_error and boundary.text in finding.message
