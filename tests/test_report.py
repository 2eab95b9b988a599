"""`gltrace report` as a command, and the pages of long traces. test_report_page.py drives the page."""

import shutil

import numpy as np
import pytest
from conftest import ROOT

from gltrace.spec.enums import GL
from gltrace.spec.formats import FORMATS
from replay.page import limits
from replay.page.sheets import Album
from replay.soft.texels import Origin, Texels, everywhere

SPRITES = ROOT / "traces" / "sprites.gltrace"
BRICKS = ROOT / "gltrace" / "demo" / "bricks.gltrace"
FIXED = ROOT / "gltrace" / "demo" / "bricks-fixed.gltrace"


@pytest.mark.parametrize(
    ("trace", "options", "status"), [(FIXED, [], 0), (BRICKS, [], 1), (BRICKS, ["--ignore=TEX"], 0)]
)
def test_the_status_and_the_page_follow_the_selected_findings(gltrace, tmp_path, trace, options, status):
    result = gltrace("report", trace, "-o", "page.html", "--no-driver", *options)
    assert result.returncode == status, result.stderr
    assert ('id="finding-0"' in (tmp_path / "page.html").read_text()) == bool(status)


def test_no_driver_loads_no_opengl(python):
    source = f"""if True:
        import sys
        from gltrace.cli import main
        sys.argv[1:] = ["report", {str(SPRITES)!r}, "-o", "page.html", "--no-driver"]
        main()
        print([name for name in sys.modules if name.startswith(("OpenGL", "glfw", "gltrace.driver", "replay.gpu"))])"""
    assert python("-c", source).stdout.splitlines()[-1] == "[]"


def test_a_machine_without_a_driver_gets_a_page_that_says_so(gltrace, tmp_path):
    result = gltrace("report", FIXED, "-o", "page.html", env={"__EGL_VENDOR_LIBRARY_FILENAMES": "none"})
    assert result.returncode == 0 and "no OpenGL driver" in result.stderr
    assert "Frames have no pictures: no OpenGL driver" in (tmp_path / "page.html").read_text()


def test_a_damaged_trace_gives_a_page_of_its_good_part(record, script, gltrace, tmp_path):
    program = """
        import stage
        stage.Context(); stage.sampling(); stage.texture(min_filter=None); stage.draw()
        for seed in range(40000):
            stage.GL.glClearColor(seed, 0, 0, 1)
        stage.texture(stage.noise(64, 64, 4))
        """
    trace = record(script(program))
    trace.write_bytes(trace.read_bytes()[:-40])
    result = gltrace("report", trace, "-o", "page.html")
    assert result.returncode == 2 and "is damaged" in result.stderr
    page = (tmp_path / "page.html").read_text()
    assert "This page shows the part before that" in page and "missing-mip-level" in page
    assert "Pictures are from a replay" in page


@pytest.mark.parametrize(
    ("output", "cause"),
    [("a.gltrace", "an input"), ("b.gltrace", "not a page"), ("new/", "a folder"), ("none/page.html", "cannot write")],
)
def test_a_bad_output_is_refused_and_nothing_changes(gltrace, tmp_path, output, cause):
    for name in ("a.gltrace", "b.gltrace"):
        shutil.copy(SPRITES, tmp_path / name)
    result = gltrace("report", "a.gltrace", "-o", output)
    assert result.returncode == 2 and cause in result.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [SPRITES.read_bytes()] * 2


def test_a_large_sheet_is_kept_whole_and_gets_a_preview():
    album, shape = Album(), (3, 512, 1024)
    album.add(Texels(np.zeros((*shape, 1), np.float32), everywhere(shape, Origin.EXACT)), FORMATS[GL.R32F])
    (whole, preview), _ = album.published()
    assert (whole["kept"], whole["preview"], preview["kept"]) == (shape, 1, (1, 32, 64))


def test_a_full_album_thins_its_large_sheets_and_leaves_the_small_ones(monkeypatch):
    monkeypatch.setattr(limits, "TEXEL_BYTES", 200_000)
    album, random = Album(), np.random.default_rng(0)
    for side in [8, *[128] * 50]:
        values = random.integers(0, 256, (1, side, side, 4), np.uint8)
        album.add(Texels(values, everywhere((1, side, side), Origin.EXACT)), FORMATS[GL.RGBA8])
        assert sum(len(sheet.data) for sheet in album.sheets) <= 200_000
    assert [sheet.steps != (1, 1, 1) for sheet in album.sheets] == [False, *[True] * 50]
    assert album.shortenings()[0].startswith("50 of the 51 pictures")
