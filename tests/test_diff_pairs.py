"""`gltrace diff A B`, on traces and on folders."""

import json
from pathlib import Path

import numpy as np
import pytest

from replay.diff.alignment import align
from replay.pictures import save_picture

SCENES = (Path(__file__).parent / "programs/diff_scenes.py").read_text().splitlines()


@pytest.fixture
def diff(gltrace):
    def run(first, second):
        result = gltrace("diff", first, second, "--format", "json")
        report = json.loads(result.stdout)
        assert result.returncode == bool(report["differences"]), result.stderr
        return report

    return run


@pytest.fixture
def against(record, diff):
    return lambda *changes: diff(record("diff_scenes.py", "variant"), record("diff_scenes.py", "variant", *changes))


def test_other_names_and_unrelated_calls_are_no_difference(against):
    report = against("renamed")
    assert report["differences"] == []
    assert (report["draws"]["compared"], report["images"]["compared"]) == (3, 1)


def test_a_parameter_is_named_once_with_the_call_that_set_it_in_each_trace(against):
    report = against("renamed", "filter")
    (difference,) = report["differences"]
    assert [difference[key] for key in ("draw", "field", "a", "b")] == [
        1,
        "GL_TEXTURE_MAG_FILTER",
        "GL_LINEAR",
        "GL_NEAREST",
    ]
    in_a, in_b, _ = (related["location"] for related in difference["related"])
    assert in_a["file"].endswith("diff_tools.py")
    assert "GL_TEXTURE_MAG_FILTER, GL_NEAREST" in SCENES[in_b["line"] - 1]
    assert report["draws"] == {"compared": 3, "differed": 2}


def test_one_texel_shows_at_the_draw_and_then_in_the_read_back(against):
    state, readback = against("texel")["differences"]
    assert (state["draw"], state["field"]) == (1, "the content of level 0")
    assert (readback["pixel"], readback["a"], readback["b"]) == ([1, 2, 0], [68, 69, 70, 71], [0, 1, 2, 3])


def test_a_draw_that_only_one_trace_has_is_a_difference(against):
    difference = against("longer")["differences"][-1]
    assert (difference["kind"], difference["a"], difference["b"]) == ("count", 3, 4)


def test_a_draw_put_in_from_the_same_line_does_not_shift_the_pairs(against):
    report = against("early draw", "filter")
    assert [(each["kind"], each.get("field")) for each in report["differences"][:1]] == [
        ("state", "GL_TEXTURE_MAG_FILTER")
    ]
    assert report["draws"] == {"compared": 3, "differed": 2, "only_in_b": 1}


def test_another_texture_is_a_difference_in_the_binding(against):
    lead = against("other texture")["differences"][0]
    assert (lead["field"], lead["a"], lead["b"]) == ("the binding", "texture 2", "texture 1")
    assert "glBindTexture(T2D, spare)" in SCENES[lead["related"][1]["location"]["line"] - 1]


def test_a_changed_argument_is_a_difference_and_a_changed_order_is_not(against):
    (difference,) = against("argument", "renamed")["differences"]
    assert "glClearColor is the first call that differs, in blue" in difference["message"]
    assert against("reordered")["differences"] == []


def test_a_call_that_one_trace_lacks_is_named_once_results_differ(against):
    assert against("blended")["differences"] == []
    assert against("blended", "texel")["differences"][-1]["b"] == "glEnable(cap=GL_BLEND)"


def test_textures_that_keep_piling_up_are_a_difference_and_one_more_is_not(record, diff):
    plain, leaking, late = (record("diff_scenes.py", "frames", word) for word in ("", "leak", "late"))
    (difference,) = diff(leaking, plain)["differences"]
    assert [difference[key] for key in ("kind", "draw", "a", "b")] == ["textures", 1, 7, 1]
    assert diff(late, plain)["differences"] == []


@pytest.mark.parametrize("start", [[], [(7,)]])
def test_a_longer_run_of_a_loop_is_paired_from_its_start(start):
    a, b = ([(call, turn) for turn in range(turns) for call in range(3)] for turns in (5, 8))
    assert [y for x, y in align(start + a, b, 1, pairs_leftovers=False) if x and y] == a


@pytest.mark.parametrize("seed", range(20))
def test_alignment_keeps_the_order_and_pairs_nearly_all_that_is_common(seed):
    random = np.random.default_rng(seed)
    a = random.integers(0, 30, 2000).tolist()
    b = list(a)
    for place in random.integers(0, 1900, 5):
        b[place : place + random.integers(4)] = random.integers(30, 60, random.integers(300)).tolist()
    found = align(zip(a, range(len(a))), zip(b, range(len(b))), 1, pairs_leftovers=False)
    pairs = [[item and item[1] for item in pair] for pair in found]
    assert [i for i, _ in pairs if i is not None] == list(range(len(a)))
    assert [j for _, j in pairs if j is not None] == list(range(len(b)))
    assert sum(None not in (i, j) and a[i] == b[j] for i, j in pairs) >= len(a) - 30


def test_two_folders_name_the_first_picture_that_differs_with_its_line(mesa, record, gltrace, diff, tmp_path):
    trace = record("diff_scenes.py", "mipmapped")
    for folder, fault in (("a", ""), ("b", "no_linear")):
        assert gltrace("replay", trace, "-o", folder, env={"LP_PERF": fault}).returncode == 0
    differences = diff("a", "b")["differences"]
    assert [each["call"] for each in differences] == sorted(each["call"] for each in differences)
    assert "glGenerateMipmap" in SCENES[differences[0]["location"]["line"] - 1]


def test_folders_are_compared_file_by_file(diff, tmp_path):
    picture = np.full((2, 3, 1), np.nan, np.float32)
    for folder in "ab":
        save_picture(tmp_path / folder / "frames/same", picture)
    assert diff(tmp_path / "a", tmp_path / "b")["images"]["compared"] == 1

    save_picture(tmp_path / "a/textures/changed", picture)
    picture[1, 2] = 0.5
    save_picture(tmp_path / "b/textures/changed", picture)
    save_picture(tmp_path / "b/textures/extra", picture)
    changed, extra = diff(tmp_path / "a", tmp_path / "b")["differences"]
    assert [changed[key] for key in ("file", "pixel", "a", "b")] == ["textures/changed.npy", [2, 1], ["nan"], [0.5]]
    assert (extra["kind"], extra["file"]) == ("file", "textures/extra.npy")


def test_both_back_ends_save_the_same_known_texels(record, gltrace, diff, tmp_path):
    scenes = [("diff_scenes.py", scene) for scene in ("views", "atlas")]
    for program, scene in scenes + [
        ("diff_storage.py", part) for part in ("compressed", "buffers", "multisample", "oddities")
    ]:
        trace = record(program, scene)
        for backend in ("gpu", "soft"):
            assert gltrace("replay", trace, "--backend", backend, "-o", tmp_path / scene / backend).returncode == 0
        report = diff(tmp_path / scene / "gpu", tmp_path / scene / "soft")
        assert (report["differences"], report["images"]["compared"] > 0) == ([], True)


@pytest.mark.parametrize("names", [["empty"], ["empty", "empty"], ["broken", "broken"], ["empty", "broken/a.npy"]])
def test_bad_input_gets_one_line_and_status_2(gltrace, tmp_path, names):
    for folder in ("empty", "broken"):
        (tmp_path / folder).mkdir()
    (tmp_path / "broken/a.npy").write_text("no array")
    result = gltrace("diff", *(tmp_path / name for name in names))
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)


@pytest.fixture
def variants(record, script):
    """Records one source twice, with `choice` set to each of two words."""

    def run(source, *choices):
        prelude = "import sys, numpy as np, stage\nfrom OpenGL.GL import *\nchoice = sys.argv[1]\n"
        program = script(f"{prelude}stage.Context('compatibility')\n{source}")
        return [record(program, choice) for choice in choices]

    return run


@pytest.mark.parametrize(
    ("other", "function"), [("b moved", "glShaderSource"), ("c", "glUniform1f"), ("misspelt", "glUniform1f")]
)
def test_a_uniform_is_told_by_its_name_and_not_by_its_location(variants, diff, other, function):
    source = """
first, second = (2, 0) if "moved" in choice else (1, 2)
uniforms = f"layout(location = {first}) uniform float b; layout(location = {second}) uniform float c;"
program = stage.program(uniforms + "void main() { color = vec4(b, c, 0, 1); }")
glUniform1f(glGetUniformLocation(program, choice.split()[0]), 1)
"""
    report = diff(*variants(source, "b", other))
    assert report["calls"]["differed"] == 1 and function in report["differences"][0]["message"]


def test_the_names_of_display_lists_are_no_difference(variants, diff):
    source = "choice and glGenLists(1)\nglNewList(shape := glGenLists(1), GL_COMPILE), glEndList(), glCallList(shape)"
    assert diff(*variants(source, "", "one more"))["differences"] == []


def test_folders_differ_in_buffer_data_and_not_in_what_an_earlier_replay_left(variants, gltrace, diff, tmp_path):
    source = """
glBindBuffer(GL_ARRAY_BUFFER, glGenBuffers(1))
glBufferData(GL_ARRAY_BUFFER, np.uint8([1, 2, int(choice), 4]), GL_STATIC_DRAW)
glGetBufferSubData(GL_ARRAY_BUFFER, 0, 4)
"""
    save_picture(tmp_path / "a/frames/frame00007", np.zeros((2, 2, 4), np.uint8))
    for trace, folder in zip(variants(source, "3", "9"), "ab"):
        assert gltrace("replay", trace, "-o", folder).returncode == 0
    (difference,) = diff("a", "b")["differences"]
    assert (difference["pixel"], difference["a"], difference["b"]) == ([2], [3], [9])


def test_the_mask_of_an_earlier_replay_hides_nothing(variants, gltrace, diff):
    source = """
glBindTexture(GL_TEXTURE_2D, glGenTextures(1)), glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4)
side = 1 if choice == "part" else 4
pixels = stage.solid(side, side)
pixels[1:] = choice == "whole"
glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, side, side, GL_RGBA, GL_UNSIGNED_BYTE, pixels)
"""
    for trace, folder in zip(variants(source, "part", "whole", "other"), "aab"):
        gltrace("replay", trace, "-o", folder, "--backend", "soft" if "trace0" in trace.name else "gpu")
    assert len(diff("a", "b")["differences"]) == 1
