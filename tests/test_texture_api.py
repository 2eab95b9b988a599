"""`replay.Texture` and `replay.texture_at`. Lookups are held to the driver's, made from the same arrays."""

import tracemalloc

import numpy as np
import pytest
import stage
from OpenGL.GL import *

import gltrace
from gltrace.spec.glsl import sampler_name
from gltrace.spec.targets import TARGETS
from replay import Texture, texture_at
from replay.soft import addressing, codec, filtering, sampler
from replay.soft.sampled import SAMPLER_PARAMETERS

COUNT = 1024
ARRAY, CUBE, T2D = GL_TEXTURE_2D_ARRAY, GL_TEXTURE_CUBE_MAP, GL_TEXTURE_2D
SHAPES = {
    GL_TEXTURE_1D: (16,),
    GL_TEXTURE_1D_ARRAY: (3, 16),
    T2D: (7, 12),
    ARRAY: (3, 7, 12),
    GL_TEXTURE_3D: (5, 7, 12),
    GL_TEXTURE_RECTANGLE: (7, 12),
    CUBE: (6, 8, 8),
    GL_TEXTURE_CUBE_MAP_ARRAY: (12, 8, 8),
}
SHADOW = {"internal_format": GL_DEPTH_COMPONENT32F, "compare_mode": GL_COMPARE_REF_TO_TEXTURE}
random = np.random.default_rng(3)


@pytest.fixture
def context(mesa):
    made = stage.Context()
    yield
    made.destroy()


def noisy(target=T2D, internal_format=GL_RGBA32F, **state):
    pixels = random.random((*SHAPES[target], 1 if internal_format == GL_DEPTH_COMPONENT32F else 4))
    mipmaps = TARGETS[target].mipmaps
    return Texture.from_array(pixels, target=target, internal_format=internal_format, mipmaps=mipmaps, **state)


def upload(texture):
    target, shape = texture.target, TARGETS[texture.target]
    glBindTexture(target, name := int(glGenTextures(1)))
    size = SHAPES[target][::-1][: shape.call_axes]
    levels = shape.full_levels((*size, 1, 1))
    globals()[f"glTexStorage{len(size)}D"](target, levels, texture.internal_format, *size)
    for level in range(levels):
        values = texture.level(level)
        extent, format_ = values.shape[-2::-1], GL_RGBA if values.shape[-1] == 4 else GL_DEPTH_COMPONENT
        globals()[f"glTextureSubImage{len(extent)}D"](
            name, level, *[0] * len(extent), *extent, format_, GL_FLOAT, values
        )
    for field, pname in SAMPLER_PARAMETERS.items():
        glTexParameterfv(target, pname, np.float32(getattr(texture.state, field)).ravel())
    glTexParameteriv(target, GL_TEXTURE_SWIZZLE_RGBA, texture.state.swizzle)
    (glEnable if texture.state.seamless else glDisable)(GL_TEXTURE_CUBE_MAP_SEAMLESS)


def on_driver(texture, lookup, *arguments):
    """`a[0]`, `a[1]` and so on are the arguments, each padded to four."""
    upload(texture)
    inputs = np.zeros((COUNT, 4, 4), np.float32)
    for position, values in enumerate(np.reshape(each, (COUNT, -1)) for each in arguments):
        inputs[:, position, : values.shape[1]] = values
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, glGenBuffers(1))
    glBufferData(GL_SHADER_STORAGE_BUFFER, inputs, GL_DYNAMIC_READ)
    source = f"""layout(local_size_x = 1) in; buffer Data {{ mat4 rows[]; }};
        uniform {sampler_name(texture.target, "float", texture.state.compare_mode != GL_NONE)} tex;
        void main() {{ mat4 a = rows[gl_WorkGroupID.x]; rows[gl_WorkGroupID.x][0] = vec4({lookup}); }}"""
    stage.link((GL_COMPUTE_SHADER, source))
    glDispatchCompute(COUNT, 1, 1)
    glMemoryBarrier(GL_ALL_BARRIER_BITS)
    return np.frombuffer(glGetBufferSubData(GL_SHADER_STORAGE_BUFFER, 0, inputs.nbytes), "f").reshape(COUNT, 16)[:, :4]


def places(target):
    shape = TARGETS[target]
    scale = 8 if target == GL_TEXTURE_RECTANGLE else 1
    spatial = scale * random.uniform(-1, 1 if shape.cube else 2, (COUNT, shape.spatial_axes + shape.cube))
    found = np.float32(np.hstack([spatial, random.uniform(-1, 4, (COUNT, int(shape.layered)))]))
    return found, "a[0]." + "xyzw"[: found.shape[1]]


def error(ours, theirs):
    """A few lookups lie on a tie between texels or levels."""
    return np.sort(np.abs(ours.reshape(COUNT, -1) - theirs).max(axis=1))[-3]


def level_error(texture):
    (coordinates, place), lod = places(texture.target), np.float32(random.uniform(-1, 4, COUNT))
    lookup = f"textureLod(tex, {place}, a[1].x)" if TARGETS[texture.target].mipmaps else f"texture(tex, {place})"
    return error(texture.sample(coordinates, lod=lod), on_driver(texture, lookup, coordinates, lod))


def shadow_error(function=GL_LESS):
    texture, (coordinates, _) = noisy(compare_function=function, **SHADOW), places(T2D)
    reference = np.float32(random.random(COUNT))
    theirs = on_driver(texture, "textureLod(tex, vec3(a[0].xy, a[1].x), 0.5)", coordinates, reference)
    return error(texture.sample(coordinates, lod=0.5, reference=reference), theirs)


@pytest.mark.parametrize("target", SHAPES)
def test_every_target_is_sampled_as_the_driver_does(context, target):
    assert level_error(noisy(target, seamless=True)) < 1e-4


@pytest.mark.parametrize(
    "wrap", ["REPEAT", "MIRRORED_REPEAT", "CLAMP_TO_EDGE", "CLAMP_TO_BORDER", "MIRROR_CLAMP_TO_EDGE"]
)
@pytest.mark.parametrize("min_filter", ["NEAREST", "LINEAR_MIPMAP_NEAREST", "NEAREST_MIPMAP_LINEAR"])
def test_wraps_and_filters(context, wrap, min_filter):
    assert level_error(noisy(wrap=wrap, min_filter=min_filter, border=(0.1, 0.5, 0.7, 0.9))) < 1e-4


def test_bias_clamps_and_swizzle(context):
    assert level_error(noisy(lod_bias=0.625, min_lod=0.3, max_lod=2.2, swizzle=("ALPHA", "ONE", "RED", "ZERO"))) < 1e-4


@pytest.mark.parametrize("function", range(GL_NEVER, GL_ALWAYS + 1))
def test_depth_comparison(context, function):
    assert shadow_error(function) < 1e-4


def test_gradients_and_offsets(context):
    texture, (coordinates, _) = noisy(), places(T2D)
    dx, dy = np.float32(random.uniform(-0.4, 0.4, (2, COUNT, 2)))
    theirs = on_driver(texture, "textureGradOffset(tex, a[0].xy, a[1].xy, a[2].xy, ivec2(2, -3))", coordinates, dx, dy)
    # llvmpipe's LOD is up to 0.043 too low.
    assert error(texture.sample(coordinates, dx=dx, dy=dy, offset=(2, -3)), theirs) < 0.043


@pytest.mark.parametrize("target", [T2D, ARRAY, CUBE, GL_TEXTURE_RECTANGLE])
def test_gather(context, target):
    texture, (coordinates, place) = noisy(target, seamless=True, swizzle=("RED", "BLUE", "ONE", "ONE")), places(target)
    theirs = on_driver(texture, f"textureGather(tex, {place}, 1)", coordinates)
    assert error(texture.gather(coordinates, component=1), theirs) < 1e-6


def test_gather_compares_each_depth(context):
    texture, (coordinates, _), reference = noisy(**SHADOW), places(T2D), np.float32(random.random(COUNT))
    theirs = on_driver(texture, "textureGather(tex, a[0].xy, a[1].x)", coordinates, reference)
    assert error(texture.gather(coordinates, reference=reference), theirs) == 0


def test_fetch_decodes_srgb_and_is_undefined_outside(context):
    texture, indices = noisy(ARRAY, GL_SRGB8_ALPHA8), random.integers(0, (6, 3, 3), (COUNT, 3))
    assert error(texture.fetch(indices, level=1), on_driver(texture, "texelFetch(tex, ivec3(a[0]), 1)", indices)) < 2e-3
    assert np.isnan(texture.fetch([[6, 0, 0], [0, -1, 0], [0, 0, 3], [0, 0, 0]], level=[1, 1, 1, 4])).all()


def _shifted(texture, level, places, offset=(), in_texels=sampler.in_texels):
    found = in_texels(texture, level, places, offset)
    return found._replace(position=found.position + 0.5)


def _swapped_faces(directions, project=addressing.project):
    faces, position = project(directions)
    return np.where(faces // 2 == 1, faces ^ 1, faces), position


def _next_layer(texture, lookups):
    found = addressing.locate(texture, lookups)
    return found._replace(slice=(found.slice + 1) % texture.layers)


@pytest.mark.parametrize(
    ("measure", "name", "fault"),
    [
        (lambda: level_error(noisy()), "sampler.in_texels", _shifted),
        (lambda: level_error(noisy(CUBE, seamless=True)), "addressing.project", _swapped_faces),
        (
            lambda: level_error(noisy(T2D, GL_SRGB8_ALPHA8)),
            "codec.srgb_to_linear",
            lambda encoded, decode=codec.srgb_to_linear: decode(decode(encoded)),
        ),
        (lambda: level_error(noisy(ARRAY)), "sampler.locate", _next_layer),
        (shadow_error, "filtering.COMPARISONS", {**filtering.COMPARISONS, GL_LESS: np.greater}),
    ],
    ids=["half a texel off", "cube faces swapped", "sRGB decoded twice", "wrong layer", "reversed comparison"],
)
def test_a_fault_put_into_the_sampler_shows(context, monkeypatch, measure, name, fault):
    assert measure() < 2e-3
    monkeypatch.setattr(f"replay.soft.{name}", fault)
    assert measure() > 0.1


@pytest.mark.parametrize("target", SHAPES)
def test_a_small_batch_gives_what_a_large_one_does(target):
    texture, (coordinates, _) = noisy(target, seamless=True), places(target)
    assert np.array_equal(texture.sample(coordinates[:2]), texture.with_state().sample(coordinates)[:2])


def test_memory_beyond_the_results_does_not_grow_with_the_batch():
    texture, extra = noisy(), []
    for count in (1 << 18, 1 << 21):
        coordinates = np.zeros((count, 2))
        tracemalloc.start()
        results = texture.sample(coordinates, lod=0.5)
        extra.append(tracemalloc.get_traced_memory()[1] - results.nbytes)
        tracemalloc.stop()
    assert extra[1] < 1.1 * extra[0]


def test_an_incomplete_texture_is_black_or_undefined():
    one_level = Texture.from_array(stage.solid(4, 4), min_filter="LINEAR_MIPMAP_LINEAR", max_level=1)
    assert (one_level.complete, one_level.sample([0.5, 0.5]).tolist()) == (False, [0, 0, 0, 1])
    assert one_level.with_state(max_level=0).sample([0.5, 0.5]) == pytest.approx(np.divide(stage.RED, 255))
    integers = Texture.from_array(np.uint32([[4_000_000_001]]))
    assert integers.sample([0.5, 0.5]).tolist() == [4_000_000_001, 0, 0, 1]
    assert np.isnan(integers.with_state(mag_filter="LINEAR").sample([0.5, 0.5])).all()


def test_buffer_and_multisample_textures_are_fetched():
    values = np.arange(2 * 3 * 2 * 2, dtype=np.int32).reshape(2, 3, 2, 2)
    assert Texture.from_array(values.ravel(), target="TEXTURE_BUFFER").fetch([5, 7])[:, 0].tolist() == [5, 7]
    samples = Texture.from_array(values, target="TEXTURE_2D_MULTISAMPLE_ARRAY")
    assert samples.fetch([1, 0, 1], sample=[0, 2])[:, 0].tolist() == [values[1, 0, 0, 1], values[1, 2, 0, 1]]


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (lambda: noisy().sample([0.5]), "takes 2 numbers"),
        (lambda: noisy().sample([[0, 0]] * 3, lod=[0, 1]), "one for each lookup"),
        (lambda: noisy().sample([0, 0], reference=0.5), "needs a depth texture"),
        (lambda: noisy(wrap="REPEATED"), "choose from GL_CLAMP_TO_EDGE"),
        (lambda: noisy(filter="LINEAR"), "choose from min_filter"),
        (lambda: noisy().fetch([0.5, 0.5]), "whole numbers"),
        (lambda: Texture.from_array(np.zeros((5, 4, 4, 3)), target=CUBE), "six square faces"),
        (lambda: Texture.from_array([[1, 2]]), "no format holds int64"),
    ],
)
def test_bad_input_is_explained(action, words):
    with pytest.raises(gltrace.GltraceError, match=words):
        action()


def test_a_texture_is_taken_from_a_trace_as_it_was_at_a_call(scene):
    stage.sampling()
    name = stage.texture(min_filter=None)
    glObjectLabel(GL_TEXTURE, name, -1, b"wall")
    stage.draw()
    before = scene.session.calls - 1
    glTexSubImage2D(T2D, 0, 0, 0, 2, 4, GL_RGBA, GL_UNSIGNED_BYTE, stage.solid(2, 4, stage.BLUE))
    glGenerateMipmap(T2D)
    stage.draw()
    scene.close()
    assert texture_at(scene.path, "tex", before).sample([0.5, 0.5]).tolist() == [0, 0, 0, 1]
    assert texture_at(scene.path, name, before).level() * 255 == pytest.approx(stage.solid(4, 4))
    for wanted in ("tex", "wall", name):
        mean = texture_at(scene.path, wanted).sample([0.3, 0.3], lod=2)
        assert mean * 255 == pytest.approx(np.mean([stage.RED, stage.BLUE], axis=0))
    with pytest.raises(gltrace.GltraceError, match="no texture 'floor' at call 3"):
        texture_at(scene.path, "floor", 3)
