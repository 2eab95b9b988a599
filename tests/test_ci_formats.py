"""SARIF, JUnit and GitHub annotations."""

import json
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from conftest import ROOT

CLEAN = ROOT / "traces/sprites.gltrace"
LABEL = '<b>&"\x1b[31m\n::error::x ##[group] [a](b) {0} 100%'
FILE = "::odd, name%.py"
SOURCE = f"""
import stage
from OpenGL.GL import *
def render():
    stage.Context()
    glObjectLabel(GL_TEXTURE, stage.texture(min_filter=None), -1, {LABEL.encode()!r})
    stage.sampling()
    glDrawArrays(GL_TRIANGLES, 0, 3)
"""


@pytest.fixture
def trace(driver, gltrace, script, tmp_path):
    """Of a program that starts in one folder of its project, and draws in another."""
    script("", "pyproject.toml")
    script(SOURCE, f"src/{FILE}")
    script(f"import runpy; runpy.run_path('../src/{FILE}')['render']()", "demos/main.py")
    result = gltrace("run", "-o", "../a.gltrace", "main.py", cwd=tmp_path / "demos")
    assert f"../src/{FILE}:7: error TEX101" in result.stderr, result.stderr
    return "a.gltrace"


def test_sarif_has_the_rule_the_line_and_the_cause(trace, gltrace):
    result = gltrace("validate", CLEAN, trace, "absent.gltrace", "--format", "sarif")
    (run,) = json.loads(result.stdout)["runs"]
    (found,) = run["results"]
    place = found["locations"][0]["physicalLocation"]
    assert (unquote(place["artifactLocation"]["uri"]), place["region"]["startLine"]) == (f"src/{FILE}", 7)
    assert run["tool"]["driver"]["rules"][found["ruleIndex"]]["id"] == found["ruleId"] == "TEX101"
    assert "level 0 was defined" in found["relatedLocations"][0]["message"]["text"]
    assert r"\[a\](b) {{0}}" in found["message"]["text"]
    assert result.returncode == 2 and not run["invocations"][0]["executionSuccessful"]


def test_junit_has_a_suite_for_each_trace_in_order(trace, gltrace):
    root = ElementTree.fromstring(gltrace("validate", trace, CLEAN, "absent.gltrace", "--format", "junit").stdout)
    counts = [[each.get(key) for key in ("tests", "failures", "errors")] for each in (root, *root)]
    assert counts == [["3", "1", "1"], ["1", "1", "0"], ["1", "0", "0"], ["1", "0", "1"]]
    assert root[0][0].get("file") == f"src/{FILE}" and '<b>&"' in root[0][0][0].text


def test_an_annotation_is_one_line(trace, gltrace):
    result = gltrace("validate", trace, CLEAN, "--format", "github")
    (line,) = result.stdout.splitlines()
    assert line.startswith("::error file=src/%3A%3Aodd%2C name%25.py,line=7,title=TEX101 missing-mip-level::texture 1")
    assert "100%25" in line and "%0Afix: " in line and result.returncode == 1


def test_no_output_holds_an_escape_or_a_command_from_the_trace(trace, gltrace, tmp_path):
    (tmp_path / "::a.gltrace").symlink_to(trace)
    formats = [("validate", each) for each in ("text", "json", "sarif", "junit")] + [
        ("dump", "text"),
        ("dump", "jsonl"),
    ]
    for command, format_ in formats:
        output = gltrace(command, "::a.gltrace", "--format", format_).stdout
        assert "group" in output and "\x1b" not in output and "##[" not in output
        assert not any(line.lstrip().startswith("::") for line in output.splitlines())
    assert LABEL in json.loads(gltrace("validate", trace, "--format", "json").stdout)["findings"][0]["message"]
