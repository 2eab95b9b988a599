"""Choosing rules, silencing lines, raising at a fault and checking against a profile."""

import re

import pytest
import stage
from conftest import ROOT
from OpenGL.GL import *

import gltrace as api

SKYBOX = ROOT / "traces" / "skybox.gltrace"  # Its one finding is TEX103.
PRELUDE = "import numpy as np, stage\nfrom OpenGL.GL import *\ncontext = stage.Context()\n"
WRONG_SHAPE = "glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, 8, 8, 0, GL_RGB, GL_UNSIGNED_BYTE, stage.noise(8, 8, 4))"
BLACK = "glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, 4, 4, 0, GL_RED, GL_UNSIGNED_BYTE, np.full((4, 4), 0.5))"
FAULTS = f"{PRELUDE}stage.sampling()\nstage.texture(min_filter=None)\nstage.draw()\n{WRONG_SHAPE}\n{BLACK}\n"
UPLOAD = f"{PRELUDE}stage.texture()\n"


def printed(result):
    """The rules of the findings that `run` or `validate` printed."""
    return re.findall(r"^\S+: (?:error|warning) (TEX\d+)", result.stdout + result.stderr, re.MULTILINE)


def refusal(result):
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    (line,) = result.stderr.splitlines()
    return line


def ids(findings):
    return [finding.rule for finding in findings]


@pytest.fixture
def run(driver, gltrace, script):
    return lambda source, *options: gltrace("run", "-o", "run.gltrace", *options, script(source))


def test_validate_selects_and_ignores_by_id_prefix_and_name(run, gltrace):
    assert printed(run(FAULTS, "--ignore", "TEX")) == []  # The trace keeps everything all the same.
    for options, expected in {
        "": ["TEX101", "TEX702", "TEX704"],
        "--select TEX702": ["TEX702"],
        "--select tex7": ["TEX702", "TEX704"],
        "--select array-values-lost,TEX1": ["TEX101", "TEX704"],
        "--ignore TEX1 --ignore array-shape-mismatch": ["TEX704"],
        "--select TEX7 --ignore TEX704": ["TEX702"],
        "--select TEX704 --ignore TEX7": ["TEX704"],
        "--select TEX704 --ignore array-values-lost": [],
    }.items():
        result = gltrace("validate", "run.gltrace", *options.split())
        assert (printed(result), result.returncode) == (expected, bool(expected)), options


def test_run_fails_only_on_the_rules_that_are_chosen(run):
    result = run(FAULTS, "--select", "TEX7", "--ignore", "array-values-lost", "--fail-on", "warning")
    assert (printed(result), result.returncode) == (["TEX702"], 1)
    result = run(FAULTS, "--ignore", "TEX1", "--fail-on", "error")
    assert (printed(result), result.returncode) == (["TEX702", "TEX704"], 0)


def test_a_child_process_inherits_the_choice(run, script):
    script(FAULTS, "child.py")
    result = run("import subprocess, sys\nsubprocess.run([sys.executable, 'child.py'])", "--select", "TEX704")
    assert printed(result) == ["TEX704"]


@pytest.mark.parametrize(
    ("word", "nearest"),
    [("texture-leek", "TEX801 texture-leak"), ("array_too_short", "TEX701 array-too-short"), ("TXE801", "TEX801")],
)
def test_an_unknown_rule_suggests_the_nearest(gltrace, word, nearest):
    for command in (["validate", SKYBOX, "--ignore", word], ["explain", word]):
        assert f"there is no rule {word}; the nearest is {nearest}" in refusal(gltrace(*command))


def test_a_bad_choice_stops_run_before_the_program_starts(gltrace, script, tmp_path):
    program = script("print('started')")
    assert "no rule TEX1234" in refusal(gltrace("run", "--select", "TEX1234", program))
    assert "choose from gl3.3, gl4.1, gl4.6, gles3.0" in refusal(gltrace("run", "--profile", "gl33", program))
    assert not list(tmp_path.glob("*.gltrace"))


def test_selecting_only_portability_needs_a_profile(gltrace, script):
    assert "need a profile" in refusal(gltrace("validate", SKYBOX, "--select", "TEX9"))
    script('[tool.gltrace]\nselect = ["TEX9"]', "pyproject.toml")
    assert gltrace("validate", SKYBOX, "--profile", "gl4.6").returncode == 0


SETTINGS = '[project]\nname = "café"\n\n[tool.gltrace]\nignore = [\n  "TEX103",  # known\n]\n'


@pytest.mark.parametrize(
    "content",
    [
        SETTINGS.encode(),
        SETTINGS.encode("utf-8-sig"),
        SETTINGS.replace("\n", "\r\n").encode("utf-8-sig"),
        b'[tool.gltrace]\nignore = "TEX7, incomplete-cube-map"',
        b'tool.gltrace.select = ["TEX7"]',
    ],
    ids=["clean", "bom", "crlf", "string", "dotted"],
)
def test_pyproject_is_read_as_users_save_it(report, tmp_path, content):
    (tmp_path / "pyproject.toml").write_bytes(content)
    assert report("validate", SKYBOX) == {"findings": []}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'[tool.gltrace]\nignore = ["texture-leek"]', "the nearest is TEX801"),
        (b'[tool.gltrace]\nignored = ["TEX1"]', "no setting ignored; choose from select, ignore, profile"),
        (b"[tool.gltrace]\nignore = [103]", "ignore must be a list of strings"),
        (b"[tool.gltrace]\nprofile = 3.3", "profile must be a string"),
        (b'[tool.gltrace]\nprofile = "gl5"', "no profile gl5"),
        (b"[tool.gltrace]\nignore = [TEX103]", "line 2"),
        (b'[[tool.gltrace]]\nignore = ["TEX103"]', "must be a table"),
        (SETTINGS.encode("utf-16"), "save it as UTF-8"),
        (SETTINGS.encode("cp1252"), "save it as UTF-8"),
    ],
    ids=["rule", "key", "number", "float", "profile", "syntax", "array", "utf-16", "cp1252"],
)
def test_a_bad_pyproject_is_named_with_its_fault(gltrace, tmp_path, content, message):
    (tmp_path / "pyproject.toml").write_bytes(content)
    line = refusal(gltrace("validate", SKYBOX))
    assert message in line and str(tmp_path / "pyproject.toml") in line


@pytest.mark.parametrize("nearer", ["[project", '[project]\ndependencies = ["gltrace"]', 'tool = "gltrace"'])
def test_a_pyproject_without_the_table_is_passed_over(gltrace, script, nearer):
    script('[tool.gltrace]\nignore = ["TEX103"]', "pyproject.toml")
    assert gltrace("validate", SKYBOX, cwd=script(nearer, "part/pyproject.toml").parent).returncode == 0


def test_options_add_to_pyproject_or_replace_it(run, gltrace, script):
    script('[tool.gltrace]\nignore = ["TEX702"]', "pyproject.toml")
    assert printed(run(FAULTS)) == ["TEX101", "TEX704"]
    assert printed(gltrace("validate", "run.gltrace", "--ignore", "TEX1")) == ["TEX704"]
    assert printed(gltrace("validate", "run.gltrace", "--select", "TEX7")) == ["TEX702", "TEX704"]


def test_a_comment_silences_its_own_line_and_rule_even_without_the_source(run, gltrace, tmp_path):
    silent = [
        "ignore[TEX702]",
        "ignore[TEX101, array-shape-mismatch]",
        "ignore[TEX7] as agreed",
        "ignore TEX702",
        "ignore",
    ]
    heard = ["ignore[TEX704]", "ignore[]", "ignored", "ignore[TEX704", "ignore TEX704"]
    result = run(UPLOAD + "".join(f"{WRONG_SHAPE}  # gltrace: {comment}\n" for comment in silent + heard))
    assert printed(result) == ["TEX702"] * len(heard)
    (tmp_path / "program.py").unlink()
    assert [f.location.text.partition("gltrace: ")[2] for f in api.validate(tmp_path / "run.gltrace")] == heard


def test_a_misspelt_rule_in_a_comment_is_an_error_that_names_the_nearest(scene):
    stage.sampling()
    stage.texture()
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR)  # gltrace: ignore[missing-mip]
    stage.draw()
    comment, unsilenced = scene.findings()
    assert (comment.name, unsilenced.name) == ("unknown-rule-in-comment", "missing-mip-level")
    assert "there is no rule missing-mip; the nearest is TEX101 missing-mip-level" in comment.message


def test_a_comment_may_stand_at_the_cause(scene):
    stage.sampling()
    stage.texture()
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR)  # gltrace: ignore[TEX101]
    stage.draw()
    assert scene.rules() == []


def test_a_comment_on_one_draw_leaves_the_same_draw_elsewhere_alone(scene):
    stage.sampling()
    stage.texture(min_filter=None)
    for _ in range(3):
        glDrawArrays(GL_TRIANGLES, 0, 3)  # gltrace: ignore[TEX101]
    glDrawArrays(GL_TRIANGLES, 0, 3)  # heard
    (finding,) = scene.findings()
    assert finding.location.text.endswith("# heard")


def test_raise_stops_the_program_at_the_faulty_call(run, tmp_path):
    result = run(f"{UPLOAD}print('before')\n{WRONG_SHAPE}\nprint('after')", "--raise")
    assert (result.returncode, result.stdout) == (1, "before\n")
    assert "FindingError: TEX702 array-shape-mismatch" in result.stderr
    assert 'program.py", line 6' in result.stderr
    assert ids(api.validate(tmp_path / "run.gltrace")) == ["TEX702"]


def test_raise_comes_from_a_draw_once_and_can_be_caught(run):
    source = f"""{PRELUDE}import gltrace
stage.sampling()
stage.texture()
for frame in range(6):
    if frame == 3:
        stage.texture(min_filter=None)
    try:
        stage.draw()
    except gltrace.FindingError as error:
        print(frame, str(error).split()[0])
    context.swap()
"""
    result = run(source, "--raise")
    assert (result.returncode, result.stdout) == (0, "3 TEX101\n"), result.stderr


def test_raise_passes_over_notes_and_ignored_rules(run):
    mask = BLACK.replace("0.5", "True")
    result = run(f"{UPLOAD}{mask}\n{WRONG_SHAPE}\n", "--raise", "--notes", "--ignore", "TEX702")
    assert result.returncode == 0 and "note TEX704" in result.stderr, result.stderr


def test_raise_does_not_lay_a_leak_on_an_innocent_call(run):
    leak = "for _ in range(30):\n    stage.texture()\n    context.swap()\n"
    result = run(f"{PRELUDE}{leak}context.destroy()\nstage.Context()\nstage.texture()\n", "--raise")
    assert (printed(result), result.returncode) == (["TEX801"], 0), result.stderr


def allocate(width=4, internal=GL_RGBA8, layout=GL_RGBA):
    glTexImage2D(GL_TEXTURE_2D, 0, internal, width, 1, 0, layout, GL_UNSIGNED_BYTE, None)


@pytest.mark.parametrize(
    ("action", "rule", "lacking"),
    [
        (lambda: glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4), "TEX901", ["gl3.3", "gl4.1"]),
        (lambda: allocate(1024), None, []),
        (lambda: allocate(1025), "TEX902", ["gl3.3"]),
        (lambda: allocate(2049), "TEX902", ["gl3.3", "gles3.0"]),
        (lambda: allocate(layout=GL_BGRA), "TEX902", ["gles3.0"]),
        (lambda: glBindTexture(GL_TEXTURE_CUBE_MAP_ARRAY, glGenTextures(1)), "TEX902", ["gl3.3", "gles3.0"]),
        (lambda: glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_BORDER), "TEX902", ["gles3.0"]),
        (lambda: glTexParameterf(GL_TEXTURE_2D, 0x84FE, 2), "TEX902", ["gl3.3", "gl4.1", "gles3.0"]),
        (lambda: glActiveTexture(GL_TEXTURE0 + 31), None, []),
        (lambda: glActiveTexture(GL_TEXTURE0 + 32), "TEX902", ["gles3.0"]),
    ],
    ids=["storage", "1024", "1025", "2049", "bgra", "cube-array", "border", "anisotropy", "unit-31", "unit-32"],
)
def test_a_profile_reports_what_its_version_does_not_promise(scene, action, rule, lacking):
    stage.sampling()
    stage.texture()
    stage.draw()
    action()
    assert scene.rules() == []
    for profile in ("gl3.3", "gl4.1", "gl4.6", "gles3.0"):
        assert ids(api.validate(scene.path, profile=profile)) == [rule] * (profile in lacking), profile


def test_a_profile_comes_from_the_option_or_from_pyproject(run, gltrace, script):
    source = f"{UPLOAD}for unit in [*range(8), 50]:\n    glActiveTexture(GL_TEXTURE0 + unit)\n"
    source += "glBindTexture(GL_TEXTURE_2D, glGenTextures(1))\nglTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4)"
    assert printed(run(source, "--profile", "gl3.3")) == ["TEX902", "TEX901"]
    script('[tool.gltrace]\nprofile = "gl4.1"', "pyproject.toml")
    result = gltrace("validate", "run.gltrace")
    assert printed(result) == ["TEX901"] and "it needs OpenGL 4.2" in result.stdout
    assert gltrace("validate", "run.gltrace", "--profile", "gl4.6").returncode == 0


def test_the_api_takes_lists_or_strings_and_reads_no_pyproject(script, monkeypatch):
    monkeypatch.chdir(script('[tool.gltrace]\nignore = ["TEX103"]', "pyproject.toml").parent)
    assert ids(api.validate(SKYBOX)) == ids(api.validate(SKYBOX, select="TEX7, TEX1")) == ["TEX103"]
    assert api.validate(SKYBOX, select=["TEX7"]) == api.validate(SKYBOX, ignore={"incomplete-cube-map"}) == []


@pytest.mark.parametrize("keywords", [{"select": "TEX1234"}, {"ignore": ["leak"]}, {"profile": "3.3"}])
def test_the_api_refuses_a_bad_choice(keywords):
    with pytest.raises(api.GltraceError, match="there is no"):
        api.validate(SKYBOX, **keywords)
    with pytest.raises(api.GltraceError, match="there is no"):
        api.capture(**keywords)


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [({"select": ["TEX7"]}, []), ({"ignore": "TEX101"}, []), ({"profile": "gl3.3"}, ["TEX101", "TEX902"])],
)
def test_capture_takes_the_same_keywords(driver, keywords, expected):
    with api.capture(**keywords) as session:
        context = stage.Context()
        stage.sampling()
        stage.texture(min_filter=None)
        stage.draw()
        allocate(1025)
        context.destroy()
    assert ids(session.findings) == expected


def test_draws_on_a_silenced_line_are_not_counted(scene):
    stage.sampling()
    stage.texture(min_filter=None)
    glDrawArrays(GL_POINTS, 0, 1)
    for _ in range(40):
        glDrawArrays(GL_POINTS, 0, 1)  # gltrace: ignore
    assert [finding.count for finding in scene.findings()] == [1]
