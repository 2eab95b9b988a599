"""`pytest --gltrace`, on a suite whose tests share one context."""

import re

import pytest

CONFTEST = """
import pytest, stage
from OpenGL.GL import *

@pytest.fixture(scope="session", autouse=True)
def context():
    stage.Context()
    stage.sampling()
    return stage.texture()

@pytest.fixture
def sloppy():
    yield
    with stage.refused():
        glBindTexture(GL_TEXTURE_2D, 999)
"""
SUITE = """
import pytest, stage
from OpenGL.GL import *

def black():
    name = stage.texture(min_filter=None)
    stage.draw()
    glDeleteTextures([name])

@pytest.mark.parametrize("turn", range(3))
def test_clean(context, turn):
    glBindTexture(GL_TEXTURE_2D, context)
    stage.draw()
    assert (stage.pixels() == stage.RED).all()

def test_black(): black()

def test_raises(): glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_REPEAT)

def test_teardown(sloppy): glFlush()

@pytest.mark.gltrace(expect="missing-mip-level")
def test_expected(): black()

@pytest.mark.gltrace(expect="TEX101")
def test_absent(): pass

@pytest.mark.gltrace(ignore=["TEX1"])
def test_ignored(): black()

@pytest.mark.gltrace(ignore="missing-mip-levl")
def test_misspelt(): pass

@pytest.mark.xfail(strict=False)
def test_known(): black()

def test_skipped(): glFlush(); pytest.skip()
"""


@pytest.fixture
def run(driver, python, script):
    script(CONFTEST, "conftest.py")
    script(SUITE, "test_scene.py")

    def run(*options):
        plugins = ("-p", "gltrace.pytest_plugin", "-p", "xdist.plugin", "--strict-markers")
        result = python("-m", "pytest", *plugins, "-rfE", *options, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
        return result.stdout, set(re.findall(r"^(?:FAILED|ERROR) test_scene.py::test_(\w+)", result.stdout, re.M))

    return run


def test_without_the_option_it_does_nothing(run, tmp_path):
    assert run()[1] == {"raises"} and not (tmp_path / "gltrace-traces").exists()


@pytest.mark.parametrize("workers", ["0", "2"])
def test_tests_fail_with_their_findings_and_keep_their_traces(run, report, tmp_path, workers):
    output, failed = run("--gltrace", "-n", workers)
    assert failed == {"black", "raises", "teardown", "absent", "misspelt"}, output
    for words in (
        "error TEX101",
        "error TEX602",
        "error TEX303",
        "expected a finding of TEX101",
        "the nearest is TEX101",
    ):
        assert words in output
    kept = {re.search(r"py-test_([a-z]+)", path.name)[1]: path for path in tmp_path.glob("gltrace-traces/*")}
    assert kept.keys() - {"absent"} == {"black", "raises", "teardown", "known"}
    assert report("validate", kept["black"], status=1)["findings"][0]["rule"] == "TEX101"
    assert report("replay", kept["black"], "--verify")["skipped_calls"] == 0


def test_the_projects_settings_hold_and_a_clean_run_leaves_nothing(run, script, tmp_path):
    script('[tool.gltrace]\nignore = ["TEX101"]', "pyproject.toml")
    output, failed = run("--gltrace", "-k", "black or clean or expected")
    assert "5 passed" in output and not failed and not (tmp_path / "gltrace-traces").exists()


def test_a_shared_fixtures_teardown_is_checked_after_a_test_without_opengl(run, script):
    fixture = CONFTEST.replace("@pytest.fixture\n", '@pytest.fixture(scope="module")\n')
    script(fixture + "def test_first(sloppy): pass\ndef test_last(): pass", "test_scene.py")
    output, failed = run("--gltrace")
    assert failed == {"last"} and "error TEX303" in output
