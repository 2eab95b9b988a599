"""The commands as a user meets them: their output, their status and their refusals."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT, unavailable
from PIL import Image

import gltrace as api

SKYBOX, SPRITES = ROOT / "traces" / "skybox.gltrace", ROOT / "traces" / "sprites.gltrace"
NO_DRIVER = {"__EGL_VENDOR_LIBRARY_FILENAMES": "none"}


def test_the_report_names_the_draw_the_cause_and_the_fix(gltrace):
    result = gltrace("validate", "skybox.gltrace", cwd=SKYBOX.parent)
    assert result.returncode == 1
    assert result.stdout.splitlines() == [
        "skybox.py:31: error TEX103 texture 1 is incomplete and samples as black",
        "    31 | glDrawArrays(GL_TRIANGLE_STRIP, 0, 4)",
        "   why: face -Y of level 0 is 4x4, and other faces are 16x16 (OpenGL 4.6 §8.17)",
        '   via: samplerCube "sky" on unit 0',
        " cause: skybox.py:30: face -Y of level 0 was defined here as 4x4, GL_RGBA8",
        f"    30 | {SKYBOX.with_suffix('.py').read_text().splitlines()[29].strip()}",
        "  also: skybox.py:25: texture 1 was bound to unit 0 here",
        "   fix: make all six faces 16x16",
        "  seen: 1 draw, at call 66 in frame 0",
        "",
        "skybox.gltrace: 1 error in 73 calls",
    ]


def test_validate_gives_the_keys_of_the_contract(report):
    (finding,) = report("validate", SPRITES, SKYBOX, status=1)["findings"]
    place = {"file": "skybox.py", "line": 31}
    expected = {"trace": str(SKYBOX), "rule": "TEX103", "name": "incomplete-cube-map", "severity": "error", "count": 1}
    expected |= {"function": "glDrawArrays", "call": 66, "frame": 0, "gl_error": None, "driver_error": None}
    assert (
        finding.items() >= (expected | {"location": place, "user_location": place, "spec": "OpenGL 4.6 §8.17"}).items()
    )
    assert [(related["line"], related["call"] < 66) for related in finding["related"]] == [(30, True), (25, True)]
    assert report("validate", SPRITES) == {"findings": []}


def test_info_and_dump_agree(gltrace, report):
    info = report("info", SPRITES)
    lines = list(map(json.loads, gltrace("dump", SPRITES, "--format", "jsonl").stdout.splitlines()))
    assert (info["frames"], info["contexts"], info["end"]) == (3, 1, "closed")
    assert [line["call"] for line in lines] == list(range(info["calls"]))
    (upload,) = [line for line in lines if line["function"] == "glTexImage2D"]
    assert upload["args"].items() >= {"target": "GL_TEXTURE_2D", "internalformat": "GL_RGB8", "width": 8}.items()
    assert upload["location"] == {"file": "sprites.py", "line": 12}


def test_dump_filters_by_frame_and_function(gltrace):
    lines = gltrace(
        "dump", SPRITES, "--frames", "1-", "--function", "glBeg*", "--function", "glNone"
    ).stdout.splitlines()
    assert [line.split(maxsplit=1)[1] for line in lines] == [
        text for frame in "12" for text in (frame, "glBegin(mode=GL_QUADS)  # sprites.py:17")
    ]


@pytest.mark.parametrize("command", [["validate"], ["info"], ["dump"], ["replay", "--backend", "soft", "-o", "out"]])
def test_offline_commands_load_no_opengl(python, command):
    source = (
        "import sys, gltrace.cli; gltrace.cli.main(); print(open('/proc/self/maps').read(), 'OpenGL' in sys.modules)"
    )
    loaded = python("-c", source, *command, SPRITES).stdout
    assert "libc" in loaded and loaded.endswith("False\n")
    assert not [name for name in ("libGL", "libEGL", "libOpenGL", "glfw", "_dri") if name in loaded]


def test_replay_saves_frames_readbacks_and_textures(driver, report, tmp_path):
    summary = report("replay", SPRITES, "-o", "out")
    assert (summary["frames"], summary["skipped_calls"]) == (3, 0)
    frames = [np.load(path) for path in sorted((tmp_path / "out" / "frames").glob("*.npy"))]
    assert [frame.any(axis=(0, 2)).argmax() for frame in frames] == [0, 16, 32]
    assert np.array_equal(np.asarray(Image.open(tmp_path / "out" / "frames" / "frame00002.png"))[::-1], frames[2])
    assert np.array_equal(np.load(max((tmp_path / "out" / "readbacks").glob("*.npy"))), frames[2])
    report("replay", SPRITES, "--backend", "soft", "-o", "soft")
    (texture,) = (tmp_path / "out" / "textures").glob("*.npy")
    assert (
        np.load(texture)[3, 2].tolist()
        == np.load(tmp_path / "soft" / "textures" / texture.name)[3, 2].tolist()
        == [64, 96, 255]
    )


def test_replay_stops_after_the_call_given(driver, report):
    assert report("replay", SPRITES, "--until", "20")["calls"] == 21


def test_verify_notices_other_pixels(mesa, record, report):
    trace = record(SPRITES.with_suffix(".py"))
    assert report("replay", trace, "--verify")["readbacks"]["matched"] == 3
    summary = report("replay", trace, "--verify", status=1, env={"LP_PERF": "no_linear"})
    assert summary["readbacks"] == {"matched": 0, "differed": 3, "undefined": 0}


def test_a_query_that_fails_on_another_driver_is_no_difference(mesa, record, report, script):
    source = """import stage
from OpenGL.GL import *
stage.Context(), glGetStringi(GL_EXTENSIONS, int(glGetIntegerv(GL_NUM_EXTENSIONS)) - 1)"""
    poorer = {"MESA_GL_VERSION_OVERRIDE": "4.4", "MESA_EXTENSION_OVERRIDE": "-GL_ARB_clip_control"}
    assert report("replay", record(script(source)), "--verify", env=poorer)["errors"]["differed"] == 0


def test_replay_says_what_another_driver_lacks(mesa, record, report, script):
    source = "import stage\nstage.Context(), stage.texture(), stage.GL.glClipControl(0x8CA1, 0x935E), stage.sampling()"
    older = {
        "MESA_GL_VERSION_OVERRIDE": "3.3",
        "MESA_GLSL_VERSION_OVERRIDE": "330",
        "MESA_EXTENSION_OVERRIDE": "-GL_ARB_clip_control",
    }
    summary = report("replay", record(script(source)), env=older)
    assert "glClipControl: this driver lacks it" in str(summary["skipped"])
    assert "gives OpenGL 3.3 core, and the program had OpenGL 4." in str(summary["notes"])
    assert "does not link on this driver" in str(summary["notes"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "missing.py"], "cannot open missing.py"),
        (["run", "-m", "missing"], "no module named missing"),
        (["run"], "name a script"),
        (["run", "-o", "no/folder.gltrace", "notes.txt"], "cannot write no/folder.gltrace"),
        *(
            ([command, "notes.txt"], "notes.txt is not a gltrace trace")
            for command in ("validate", "info", "dump", "replay", "diff")
        ),
        (["info", "missing.gltrace"], "cannot read missing.gltrace"),
        (["info", "."], "is not a file"),
        (["dump", SPRITES, "--frames", "3-1"], "not a range"),
        (["replay", SPRITES, "--backend", "soft", "-o", "notes.txt"], "notes.txt"),
        (["replay", SPRITES], "no OpenGL driver"),
        (["diff", SPRITES], "no OpenGL driver"),
        (["explain", "missing-mip-levels"], "the nearest is TEX101"),
        (["frobnicate"], "invalid choice"),
    ],
)
def test_bad_input_gets_one_clear_line(gltrace, tmp_path, arguments, words):
    (tmp_path / "notes.txt").write_text("print(1)")
    result = gltrace(*arguments, env=NO_DRIVER)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1), result.stderr
    assert words in result.stderr


def test_a_damaged_trace_is_never_clean(gltrace, report, tmp_path):
    (tmp_path / "cut.gltrace").write_bytes(SPRITES.read_bytes()[:-9])
    assert report("info", "cut.gltrace", status=2)["end"] == "damaged"
    for command in (["validate"], ["dump"], ["replay", "--backend", "soft"]):
        result = gltrace(*command, "cut.gltrace")
        assert result.returncode == 2 and "cut off" in result.stderr


def test_a_users_text_cannot_steer_the_terminal(record, gltrace, script):
    source = "import stage\nstage.Context(), stage.sampling()\nname = stage.texture(min_filter=None)\n"
    source += "stage.GL.glObjectLabel(stage.GL.GL_TEXTURE, name, -1, b'\\x1b[2J\\nbricks'), stage.draw()"
    trace = record(script(source))
    assert r'texture 1 "\x1b[2J\nbricks"' in gltrace("validate", trace).stdout
    assert "\x1b" not in gltrace("dump", trace).stdout


def test_the_python_names_work_outside_a_capture():
    api.frame()
    with api.open_trace(SKYBOX) as trace:
        assert sum(call.function.name == "glTexImage2D" for call in trace.calls()) == 6
    assert [finding.location.line for finding in api.validate(SKYBOX)] == [31]


@pytest.mark.parametrize(("variables", "folder"), [({}, "frames"), (NO_DRIVER, "textures")])
def test_the_demo_does_the_whole_job_or_says_what_it_left_out(driver, gltrace, tmp_path, variables, folder):
    result = gltrace("demo", env=variables)
    assert result.returncode == 0 and "error TEX101" in result.stdout, result.stdout
    assert ("leaves out" in result.stdout) == bool(variables) == ("no difference" not in result.stdout)
    picture = min((tmp_path / "gltrace-demo" / "pictures" / folder).glob("*.png"))
    assert np.asarray(Image.open(picture)).std() > 10


def test_the_wheel_holds_all_that_the_demo_needs(driver, python, tmp_path):
    command = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", ROOT]
    if subprocess.run(command, capture_output=True).returncode:
        unavailable("pip cannot build the wheel")
    variables = {"PYTHONPATH": str(tmp_path / "site")}
    assert python("-c", "import gltrace; print(gltrace.__file__)", env=variables).stdout.startswith(str(tmp_path))
    for extra in ({}, NO_DRIVER):
        assert python("-m", "gltrace", "demo", env=variables | extra).returncode == 0
    shutil.rmtree(tmp_path / "site")


def test_saved_pictures_do_not_replace_another_index(gltrace, script):
    index = script('{"mine": 1}', "site/index.json")
    assert gltrace("replay", SKYBOX, "--backend", "soft", "-o", "site").returncode == 2
    assert index.read_text() == '{"mine": 1}'


def test_findings_that_nobody_reads_are_no_pass(gltrace):
    read_end, write_end = os.pipe()
    os.close(read_end)
    options = {"capture_output": False, "stdout": write_end}
    assert [gltrace(command, SKYBOX, **options).returncode for command in ("validate", "dump")] == [2, 0]
    os.close(write_end)


def test_explain_lists_the_rules_of_a_prefix(gltrace):
    lines = gltrace("explain", "tex7").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["TEX701", "TEX702", "TEX703", "TEX704"]


def test_export_takes_a_rule_for_its_first_finding(gltrace, tmp_path):
    assert "(TEX103 " in gltrace("export", SKYBOX, "--finding", "tex103", "-o", "bug.py").stdout
    refused = gltrace("export", SKYBOX, "--finding", "TEX101")
    assert refused.returncode == 2 and "there is no finding TEX101" in refused.stderr


def test_every_command_counts_a_last_frame_that_only_calls_a_list(record, report, gltrace, script):
    source = """
        import gltrace, stage
        from OpenGL.GL import *
        stage.Context("compatibility")
        glNewList(1, GL_COMPILE), glRectf(0, 0, 1, 1), glEndList()
        gltrace.frame()
        glCallList(1)
    """
    trace = record(script(source))
    assert report("info", trace)["frames"] == 2
    assert gltrace("trim", trace, "--frames", "1", "-o", "last.gltrace").returncode == 0


def test_each_context_that_ends_within_a_frame_keeps_its_picture(record, display, gltrace, script, tmp_path):
    source = """
        import glfw
        from OpenGL.GL import *
        glfw.init()
        for number in range(3):
            glfw.make_context_current(window := glfw.create_window(16, 16, "", None, None))
            glColor3ub(number, 0, 0), glRectf(-1, -1, 1, 1)
            glfw.destroy_window(window)
    """
    gltrace("replay", record(script(source), env=display), "-o", "out")
    assert sorted(np.load(path)[0, 0, 0] for path in tmp_path.glob("out/frames/*.npy")) == [0, 1, 2]
