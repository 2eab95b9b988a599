"""Runs the manual's commands and examples as they are written."""

import os
import re
import shutil
import sys
from pathlib import Path

import conformance
import pytest
from conftest import ROOT

from gltrace.cli import COMMANDS

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PLACEHOLDER = re.compile(r" (TRACE|SCRIPT|MODULE)\b")
FOR_CONTRIBUTORS = re.compile(r"\btools/")
PROGRAMS = {
    "scene.py": "import manual; manual.render()",
    "app.py": "import manual; manual.render(min_filter=None)",
    "test_scene.py": "import manual\ndef test_scene(): manual.render(1)",
    "game": f"#!/bin/sh\nPIGLIT_PLATFORM=glx exec {conformance.PIGLIT}/bin/1-1-linear-texture -auto",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    return [line for line in lines if not PLACEHOLDER.search(line) and not FOR_CONTRIBUTORS.search(line)]


@pytest.fixture
def shell(python, display, script, tmp_path):
    for name, source in PROGRAMS.items():
        script(source, name).chmod(0o755)
    variables = display | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return lambda line: python("-c", line, interpreter="bash", env=variables)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_run(page, shell, tmp_path):
    for name in ("app", "scene"):
        if f"{name}.gltrace" in page.read_text():
            assert shell(f"gltrace run {name}.py").returncode == 0
    for line in commands(page):
        result = shell(line)
        may_find_the_bug = re.match(r"gltrace (validate|report) app\.", line)
        assert result.returncode == bool(may_find_the_bug), f"{line}\n{result.stdout}{result.stderr}"
        for output in re.findall(r"(?:-o|--save|>) (\S+)", line):
            assert (tmp_path / output).stat().st_size


def test_the_readme_shows_real_output(shell, tmp_path):
    shutil.copy(ROOT / "gltrace/demo/bricks.py", tmp_path)
    command, _, shown = blocks(PAGES[0], "console")[0].rpartition("$ ")[2].partition("\n")
    assert shell(f"PYTHONUNBUFFERED=1 {command} 2>&1").stdout == shown


def test_the_python_examples_run(driver, python):
    given = "from manual import render\ncoordinates = [0.5, 0.5]\n"
    check = "import stage; assert np.allclose(255 * colours, stage.RED)"
    result = python("-c", given + "".join(blocks(ROOT / "docs/python-api.md", "python")) + check)
    assert result.returncode == 0 and not result.stderr, result.stderr


def test_the_marker_examples_run(shell, script):
    (example,) = blocks(ROOT / "docs/ci.md", "python")
    script("import manual\n" + example.replace("...", "manual.render(1, None)", 1), "test_scene.py")
    assert "2 passed" in shell("pytest --gltrace").stdout


def test_the_settings_example_is_taken(shell, script):
    script(blocks(ROOT / "docs/usage.md", "toml")[0], "pyproject.toml")
    assert "TEX901" not in (errors := shell("gltrace run app.py").stderr) and "error TEX101" in errors


def test_the_manual_and_the_help_name_the_same_options(gltrace):
    manual = "".join(page.read_text() for page in PAGES)
    for command in COMMANDS:
        offered = set(re.findall(r"--[\w-]+", gltrace(command, "--help").stdout)) - {"--help", "--output"}
        shown = re.findall(rf"gltrace {command} [^`\n]*", manual)
        assert set(re.findall(r"--[\w-]+", " ".join(shown))) <= offered, command
        assert offered <= set(re.findall(r"--[\w-]+", manual)), command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
    assert page == PAGES[0] or f"docs/{page.name}" in PAGES[0].read_text()
