"""`gltrace diff TRACE`: silent on a correct driver, and precise about a faulty one."""

import json

import numpy as np
import pytest

from gltrace.trace.reader import Trace
from replay.diff import diff_trace
from replay.soft import transfer


@pytest.fixture
def diff(record, report):
    """For a program on which the driver is right."""
    return lambda *program: report("diff", record(*program))


def skipped(report, what):
    return [entry["count"] for entry in report["skipped"] if entry["what"] == what]


@pytest.mark.parametrize(
    ("part", "images", "states"),
    [
        ("formats", 99, 100),
        ("targets", 49, 56),
        ("shadows", 53, 29),
        ("states", 11, 17),
        ("mipmaps", 57, 9),
        ("legacy", 23, 23),
    ],
)
def test_the_driver_agrees_on_every_format_target_and_state(diff, part, images, states):
    report = diff("diff_matrix.py", part)
    assert report["differences"] == []
    assert (report["images"]["compared"], report["images"]["skipped"]) == (images, 0)
    assert report["lookups"]["compared"] + sum(skipped(report, "lookup")) == states * 1024
    assert sum(skipped(report, "lookup")) < 512


@pytest.mark.parametrize(
    ("fault", "filters"),
    [
        ("no_linear", ("GL_LINEAR", "GL_LINEAR_MIPMAP_LINEAR")),
        ("no_mipmap", ("GL_LINEAR_MIPMAP_LINEAR",)),
        ("no_mip_linear", ("GL_LINEAR_MIPMAP_LINEAR",)),
    ],
)
def test_a_faulty_filter_is_named_with_its_texture_and_line(
    mesa, record, gltrace, monkeypatch, tmp_path, fault, filters
):
    trace = record("diff_scenes.py", "mipmapped")
    monkeypatch.setenv("LIBGL_ALWAYS_SOFTWARE", "1")
    monkeypatch.setenv("LP_PERF", fault)
    result = gltrace("diff", trace, "--format", "json", "-o", tmp_path / "out")
    (difference,) = json.loads(result.stdout)["differences"]
    assert result.returncode == 1
    assert (difference["kind"], difference["texture"]) == ("lookup", 1)
    assert difference["filter"] in filters
    assert difference["location"]["file"].endswith("diff_tools.py")
    assert bool(difference["wrong"]["magnified"]) == (fault == "no_linear")
    expected, actual, gap = (
        np.load(tmp_path / f"out/000-lookup-{n}.npy") for n in ("expected", "actual", "difference")
    )
    assert np.allclose(np.abs(expected - actual).max(axis=2, keepdims=True), gap) and gap.max() > 0.1
    assert f"the driver samples texture 1 wrongly under {difference['filter']}" in gltrace("diff", trace).stdout


def test_softpipe_is_caught_filtering_depths_before_it_compares(mesa, record, gltrace, monkeypatch):
    trace = record("diff_scenes.py", "shadow")
    assert gltrace("diff", trace).returncode == 0
    monkeypatch.setenv("GALLIUM_DRIVER", "softpipe")
    (difference,) = json.loads(gltrace("diff", trace, "--format", "json").stdout)["differences"]
    assert difference["sampler"]["compare_mode"] == "GL_COMPARE_REF_TO_TEXTURE"
    assert difference["actual"][0] in (0, 1)


@pytest.mark.parametrize(
    ("part", "images", "lookups", "readbacks"),
    [
        ("plain", 600, 130_000, 130),
        ("compressed", 190, 26_000, 50),
        ("transfers", 210, 0, 180),
        ("views", 280, 0, 70),
        ("buffers", 38, 0, 2),
        ("multisample", 6, 0, 0),
        ("oddities", 3, 3072, 0),
    ],
)
def test_generated_textures_agree_with_the_driver_and_with_their_read_backs(
    mesa, record, report, part, images, lookups, readbacks
):
    trace = record("diff_storage.py", part)
    found = report("diff", trace, timeout=600)
    assert (found["differences"], found["images"]["skipped"], skipped(found, "sampler state")) == ([], 0, [])
    assert found["images"]["compared"] >= images and found["lookups"]["compared"] >= lookups
    assert report("replay", trace, "--backend", "soft", "--verify")["readbacks"]["matched"] >= readbacks


def test_a_wrong_texel_is_named_even_in_an_image_that_is_gone_by_the_end(record, monkeypatch):
    def faulty(*args, unpack=transfer.unpack):
        texels = unpack(*args)
        values = texels.values.copy()
        values[0, 2, 3, 0] += values[0, 0, 0, 0] == 0
        return texels._replace(values=values)

    path = record("diff_scenes.py", "replaced")
    monkeypatch.setattr(transfer, "unpack", faulty)
    with Trace(path) as trace:
        report = diff_trace(trace).to_json()
    (difference,) = report["differences"]
    assert (report["images"]["compared"], report["images"]["differed"]) == (3, 1)
    assert (difference["level"], difference["texel"]) == (0, [3, 2, 0])
    assert (difference["expected"], difference["actual"]) == ([77, 77, 78, 79], [76, 77, 78, 79])


def test_generated_levels_are_counted_apart_and_nothing_is_checked_twice(diff):
    report = diff("diff_scenes.py", "mipmapped")
    assert report["images"] == {"compared": 1, "differed": 0, "skipped": 0, "generated": 4}
    assert report["lookups"]["compared"] == 1024
    assert 0 < report["lookups"]["on_texels_from_the_gpu"] < 1024


@pytest.mark.parametrize("scene", ["atlas", "views", "drawn_over"])
def test_partly_known_and_shared_images_are_compared_and_sampled(diff, scene):
    report = diff("diff_scenes.py", scene)
    assert report["differences"] == []
    assert report["images"]["compared"] and report["lookups"]["compared"]


@pytest.mark.parametrize(
    ("scene", "images", "states"), [("embedded", 2, 2), ("chosen_names", 4, 8), ("contexts", 2, 1)]
)
def test_es_legacy_and_shared_contexts_are_checked(diff, scene, images, states):
    report = diff("diff_scenes.py", scene)
    assert report["images"] == {"compared": images, "differed": 0, "skipped": 0}
    assert (report["lookups"]["compared"], report["differences"]) == (states * 1024, [])


def test_unknown_images_are_skipped_each_with_its_reason(diff):
    report = diff("diff_scenes.py", "unknowable")
    assert report["images"] == {"compared": 0, "differed": 0, "skipped": 3}
    assert skipped(report, "image") == [1, 1, 1]
    assert report["lookups"]["compared"] == report["lookups"]["on_texels_from_the_gpu"] == 1024


def test_a_video_and_a_render_target_are_checked_less_and_less_often(diff):
    report = diff("diff_scenes.py", "video", "300", "8")
    # Images in the first 256 frames and the last; lookups in frames 1 to 4, 8, 16 and so on.
    assert report["images"] == {"compared": 257, "drawn": 257, "differed": 0, "skipped": 2 * 43}
    assert report["lookups"]["compared"] == 2 * 10 * 1024
    assert skipped(report, "sampler state") == [2 * 290]
