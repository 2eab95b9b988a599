"""The sampler and the verifier, against values worked out from the specification's equations."""

import numpy as np
import pytest

from gltrace.spec.enums import GL
from gltrace.spec.formats import FORMATS
from replay.soft.sampled import Level, Lookups, SampledTexture, SamplerState
from replay.soft.sampler import lod_from_gradients, sample
from replay.soft.verifier import Verdict, judge

RAMP = [[[10, 20, 30, 40]]]


def texture(*levels, target=GL.TEXTURE_2D, format_=GL.R32F, **state):
    """Each level is slices of rows of texels."""
    stored = FORMATS[format_]
    arrays = [np.array(level, np.float32) for level in levels]
    arrays = [array[..., None] if array.ndim == 3 else array for array in arrays]
    state = SamplerState(**{"min_filter": GL.LINEAR, **state})
    return SampledTexture(target, stored, tuple(map(Level, arrays)), state)


def at(*coordinates, lod=0.0, reference=None):
    return Lookups(
        np.array([coordinates], float), np.array([lod]), None if reference is None else np.array([reference])
    )


def rgba(sampled, *coordinates, **options):
    return pytest.approx(sample(sampled, at(*coordinates, **options))[0].tolist(), abs=1e-6)


def red(sampled, *coordinates, **options):
    return pytest.approx(rgba(sampled, *coordinates, **options).expected[0], abs=1e-6)


def verdict(sampled, lookups, value):
    return judge(sampled, lookups, np.array([[value, 0, 0, 1]], float)).verdicts[0]


def chain(**state):
    return texture(np.zeros((1, 4, 4)), np.full((1, 2, 2), 10), [[[20]]], **state)


def test_a_linear_filter_gives_a_texel_at_its_centre_and_the_mean_at_its_edge():
    assert [red(texture(RAMP), s, 0.5) for s in (0.125, 0.25, 0.3125, 0.375)] == [10, 15, 17.5, 20]


def test_a_nearest_filter_changes_texel_at_the_edge():
    nearest = texture(RAMP, mag_filter=GL.NEAREST)
    assert [red(nearest, s, 0.5) for s in (0.249, 0.25)] == [10, 20]


def test_weights_multiply_across_three_axes():
    cube = texture([[[0, 1], [10, 11]], [[100, 101], [110, 111]]], target=GL.TEXTURE_3D)
    assert red(cube, 0.25 + 0.1 / 2, 0.25 + 0.2 / 2, 0.25 + 0.3 / 2) == pytest.approx(0.1 + 2 + 30)


@pytest.mark.parametrize(
    ("wrap", "expected"),
    [
        (GL.REPEAT, [40, 30, 40, 10, 20]),
        (GL.MIRRORED_REPEAT, [40, 20, 10, 40, 30]),
        (GL.CLAMP_TO_EDGE, [10, 10, 10, 40, 40]),
        (GL.CLAMP_TO_BORDER, [6, 6, 6, 6, 6]),
        (GL.MIRROR_CLAMP_TO_EDGE, [40, 20, 10, 40, 40]),
        (GL.CLAMP, [8, 8, 8, 23, 23]),
    ],
)
def test_wrap_modes_act_on_texel_indices(wrap, expected):
    """OpenGL 4.6 table 8.20."""
    wrapped = texture(RAMP, wrap_s=wrap, border=(6, 0, 0, 0))
    assert [red(wrapped, (index + 0.5) / 4, 0.5) for index in (-5, -2, -1, 4, 5)] == expected


def test_the_border_colour_is_clamped_and_has_only_the_formats_channels():
    bordered = texture([[[0]]], format_=GL.R8, wrap_s=GL.CLAMP_TO_BORDER, border=(3, 0.5, 0.5, 0.5))
    assert rgba(bordered, -2, 0.5) == [1, 0, 0, 1]


def test_the_mag_filter_holds_up_to_lod_zero():
    mixed = texture(RAMP, min_filter=GL.NEAREST)
    assert [red(mixed, 0.25, 0.5, lod=lod) for lod in (0, 0.01)] == [15, 20]


def test_mipmap_filters_choose_or_blend_levels():
    """OpenGL 4.6 §8.14.3."""
    lods = (0.5, 0.51, 1.25, 9)
    assert [red(chain(min_filter=GL.LINEAR_MIPMAP_NEAREST), 0, 0, lod=lod) for lod in lods] == [0, 10, 10, 20]
    assert [red(chain(min_filter=GL.LINEAR_MIPMAP_LINEAR), 0, 0, lod=lod) for lod in lods] == [5, 5.1, 12.5, 20]
    assert [red(chain(min_filter=GL.LINEAR), 0, 0, lod=lod) for lod in lods] == [0, 0, 0, 0]


def test_the_bias_is_added_before_the_lod_is_clamped():
    limited = chain(min_filter=GL.LINEAR_MIPMAP_LINEAR, lod_bias=1.0, min_lod=0.5, max_lod=1.5)
    assert [red(limited, 0, 0, lod=lod) for lod in (-3, 0, 3)] == [5, 10, 15]


def test_the_lod_is_that_of_the_longer_gradient():
    flat, origin = texture(np.zeros((1, 8, 16))), np.zeros((1, 2))
    assert lod_from_gradients(flat, origin, np.array([[3 / 16, 4 / 8]]), np.array([[0, 1 / 8]])) == np.log2(5)


def test_the_layer_is_rounded_and_clamped_and_never_filtered():
    array = texture([[[1]], [[2]], [[3]]], target=GL.TEXTURE_2D_ARRAY)
    assert [red(array, 0, 0, layer) for layer in (-4, 0.49, 0.51, 1.6, 9)] == [1, 1, 2, 3, 3]


def test_cube_faces_follow_the_table():
    """OpenGL 4.6 table 8.19. A texel holds 10 * face + 2 * row + column."""
    faces = 10 * np.arange(6)[:, None, None] + [[0, 1], [2, 3]]
    cube = texture(faces, target=GL.TEXTURE_CUBE_MAP, mag_filter=GL.NEAREST)
    directions = [(2, 1, 1), (-2, 1, 1), (1, 2, 1), (1, -2, 1), (1, 1, 2), (1, 1, -2)]
    assert [red(cube, *direction) for direction in directions] == [0, 11, 23, 31, 41, 50]


def test_a_seamless_cube_blends_across_edges_and_corners():
    faces = np.broadcast_to(np.array([3, 0, 30, 0, 300, 0])[:, None, None], (6, 2, 2))
    cube = texture(faces, target=GL.TEXTURE_CUBE_MAP, wrap_s=GL.CLAMP_TO_EDGE, wrap_t=GL.CLAMP_TO_EDGE)
    seamless = cube._replace(state=cube.state._replace(seamless=True))
    assert [red(cube, 1, 0, 1), red(seamless, 1, 0, 1), red(seamless, 1, 1, 1)] == pytest.approx([3, 151.5, 111])


def test_rectangle_coordinates_are_in_texels():
    assert red(texture(RAMP, target=GL.TEXTURE_RECTANGLE, wrap_s=GL.CLAMP_TO_EDGE), 2, 0.5) == 25


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        ("NEVER", [0, 0, 0]),
        ("LESS", [1, 0, 0]),
        ("LEQUAL", [1, 1, 0]),
        ("EQUAL", [0, 1, 0]),
        ("NOTEQUAL", [1, 0, 1]),
        ("GEQUAL", [0, 1, 1]),
        ("GREATER", [0, 0, 1]),
        ("ALWAYS", [1, 1, 1]),
    ],
)
def test_comparison_is_reference_against_texel(function, expected):
    shadow = depth([[[0.5]]], compare_function=getattr(GL, function))
    assert [red(shadow, 0.5, 0.5, reference=reference) for reference in (0.25, 0.5, 0.75)] == expected


def depth(level, format_=GL.DEPTH_COMPONENT32F, **state):
    return texture(level, format_=format_, compare_mode=GL.COMPARE_REF_TO_TEXTURE, **state)


def test_the_reference_is_clamped_for_fixed_point_depth_only():
    """OpenGL 4.6 §8.23.1."""
    formats = (GL.DEPTH_COMPONENT24, GL.DEPTH_COMPONENT32F)
    assert [red(depth([[[1]]], format_), 0.5, 0.5, reference=1.5) for format_ in formats] == [1, 0]


def test_comparisons_are_filtered_and_depths_are_not():
    shadow, lookups = depth([[[0.25, 0.75]]]), at(0.375, 0.5, reference=0.5)
    assert sample(shadow, lookups)[0, 0] == 0.25
    assert [judge(shadow, lookups, np.full((1, 4), value)).verdicts[0] for value in (0.25, 0)] == [
        Verdict.EXACT,
        Verdict.WRONG,
    ]


def test_srgb_is_decoded_once_before_filtering_and_alpha_is_not():
    srgb = texture([[[(0.5, 0.04, 0, 0.5), (0.5, 0.04, 1, 0.5)]]], format_=GL.SRGB8_ALPHA8)
    assert rgba(srgb, 0.5, 0.5) == [0.214041, 0.04 / 12.92, 0.5, 0.5]
    assert rgba(srgb._replace(state=srgb.state._replace(srgb_decode=GL.SKIP_DECODE_EXT)), 0.5, 0.5) == [
        0.5,
        0.04,
        0.5,
        0.5,
    ]


@pytest.mark.parametrize(
    ("format_", "state", "expected"),
    [
        (GL.R8, {}, [0.5, 0, 0, 1]),
        (GL.ALPHA8, {}, [0, 0, 0, 0.5]),
        (GL.LUMINANCE8, {}, [0.5, 0.5, 0.5, 1]),
        (GL.INTENSITY8, {}, [0.5, 0.5, 0.5, 0.5]),
        (GL.DEPTH_COMPONENT16, {}, [0.5, 0, 0, 1]),
        (GL.DEPTH_COMPONENT16, {"depth_mode": GL.LUMINANCE}, [0.5, 0.5, 0.5, 1]),
        (GL.R8, {"swizzle": (GL.ALPHA, GL.ZERO, GL.GREEN, GL.RED)}, [1, 0, 0, 0.5]),
    ],
)
def test_missing_channels_are_filled_in_before_the_swizzle(format_, state, expected):
    assert rgba(texture([[[0.5]]], format_=format_, **state), 0.5, 0.5) == expected


def test_eight_bit_weights_are_permitted_and_coarser_ones_are_wrong():
    edge, lookups = texture([[[0, 1]]]), at(0.25 + 0.3 / 2, 0.5)
    results = (0.3, round(0.3 * 256) / 256, 0.3 + 1 / 64, 0.3 - 1 / 64)
    expected = [Verdict.EXACT, Verdict.PERMITTED, Verdict.WRONG, Verdict.WRONG]
    assert [verdict(edge, lookups, result) for result in results] == expected


def test_tolerance_shrinks_with_the_contrast_of_the_texels():
    flat, lookups = texture([[[0.5, 0.5]]]), at(0.4, 0.5)
    assert [verdict(flat, lookups, 0.5 + error) for error in (1e-7, 1e-5)] == [Verdict.EXACT, Verdict.WRONG]


def test_a_nearest_lookup_may_take_the_neighbour_only_at_the_edge():
    nearest = texture(RAMP, mag_filter=GL.NEAREST, min_filter=GL.NEAREST)
    found = [verdict(nearest, at(0.25 + texels / 4, 0.5), 10) for texels in (1 / 512, 1 / 128)]
    assert found == [Verdict.PERMITTED, Verdict.WRONG]


def test_the_lod_may_be_an_eighth_off():
    trilinear, lookups = chain(min_filter=GL.LINEAR_MIPMAP_LINEAR), at(0, 0, lod=1.05)
    found = [verdict(trilinear, lookups, 10 * lod) for lod in (0.91, 0.93, 1.17, 1.19)]
    assert found == [Verdict.WRONG, Verdict.PERMITTED, Verdict.PERMITTED, Verdict.WRONG]


def test_srgb_may_be_decoded_after_filtering_but_not_twice():
    srgb, lookups = texture([[[0, 1]]], format_=GL.SR8_EXT), at(0.5, 0.5)
    found = [verdict(srgb, lookups, value) for value in (0.5, 0.214, 0.35, 0.0376)]
    assert found == [Verdict.EXACT, Verdict.PERMITTED, Verdict.WRONG, Verdict.WRONG]


def test_a_lookup_that_reaches_an_unknown_texel_gets_no_verdict():
    partial = texture(RAMP)
    partial = partial._replace(levels=(partial.levels[0]._replace(known=np.array([[[True, True, False, True]]])),))
    assert [verdict(partial, at(s, 0.5), 99) for s in (0.25, 0.5)] == [Verdict.WRONG, Verdict.UNDECIDED]


def test_nan_from_the_driver_is_wrong():
    assert verdict(texture(RAMP), at(0.3, 0.5), np.nan) == Verdict.WRONG
