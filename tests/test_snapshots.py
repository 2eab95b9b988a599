"""Texels that draws wrote: unknown, unless the GPU replay or a snapshot gives them."""

import numpy as np
import pytest

from gltrace.trace.reader import Trace
from replay import texture_at

PROGRAM = """
import sys
import stage
from OpenGL.GL import *

stage.Context()
target = stage.texture()
glBindFramebuffer(GL_FRAMEBUFFER, framebuffer := glGenFramebuffers(1))
glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, target, 0)
for shade in (0.2, float(sys.argv[1])):
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer)
    stage.program(f"void main() {{ color = vec4({shade}); }}")
    for _ in range(40):
        stage.draw()
    glBindFramebuffer(GL_FRAMEBUFFER, 0)
    stage.sampling()
    stage.draw()
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE)
"""


@pytest.fixture
def run(driver, gltrace, script, tmp_path):
    def record(*options, shade=0.6):
        path = tmp_path / f"{shade}{len(options)}.gltrace"
        result = gltrace("run", "-o", path, *options, script(PROGRAM), shade)
        assert result.returncode == 0 and "no findings" in result.stderr, result.stderr
        return path

    return record


def draws(path):
    with Trace(path) as trace:
        return [call.index for call in trace.calls() if call.function.role == "draw"]


def test_without_either_they_are_unknown(run, report, tmp_path):
    path = run()
    assert np.isnan(texture_at(path, "tex").sample([0.5, 0.5])).all()
    assert report("replay", path, "--backend", "soft", "--verify", "-o", "out")["readbacks"]["undefined"] == 2
    assert not list(tmp_path.glob("out/textures/*"))
    assert texture_at(path, "tex", gpu=True).sample([0.5, 0.5]) == pytest.approx([0.6] * 4)


def test_a_snapshot_holds_until_the_next_draw_into_the_texture(run, report):
    path = run("--snapshots")
    first, within_second_pass, second = (texture_at(path, 1, draws(path)[number]).level() for number in (40, 50, 81))
    assert np.allclose(first, 0.2) and np.isnan(within_second_pass).all() and np.allclose(second, 0.6)
    assert report("replay", path, "--backend", "soft", "--verify")["readbacks"]["matched"] == 2
    assert report("replay", path, "--verify")["readbacks"]["matched"] == 2
    assert report("diff", path)["lookups"]["on_texels_from_the_gpu"] == 2048


def test_snapshots_show_where_two_runs_drew_differently(run, report):
    lead = report("diff", run("--snapshots"), run("--snapshots", shade=0.8), status=1)["differences"][0]
    assert (lead["draw"], lead["field"]) == (81, "the content of level 0")
    assert lead["values"] == {"a": [153] * 4, "b": [204] * 4}
