"""Drives the page in Chromium. Every test also checks that it logs no error and asks for nothing."""

import argparse
import shutil

import numpy as np
import pytest
import stage
from conftest import unavailable
from OpenGL.GL import *
from playwright.sync_api import expect, sync_playwright

import gltrace as api
from gltrace.cli import report as command
from replay.page import limits

HOSTILE = "</script><img src=x onerror=alert(1)>\"'&amp;{{7*7}}"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        unavailable("Chromium is not installed (Debian: chromium)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens page.html at this address."""
    page, complaints, url = browser.new_page(), [], (tmp_path / "page.html").as_uri()
    page.set_default_timeout(10_000)
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: request.url.startswith((url, "data:")) or complaints.append(request.url))

    def go(address=""):
        page.goto(f"{url}#{address}")
        page.wait_for_selector("body[data-ready]")
        return page

    yield go
    page.close()
    assert not complaints


@pytest.fixture
def show(scene, visit, gltrace):
    """Ends the scene, and opens its page."""

    def make(address="", options=("--no-driver",)):
        scene.close()
        result = gltrace("report", scene.path, "-o", "page.html", *options)
        assert result.returncode in (0, 1) and not result.stderr, result.stderr
        return visit(address)

    return make


def point_at(page, x, y, width, height):
    """Gives the line that says what is there."""
    page.wait_for_selector("section:not([hidden]) .viewer[aria-busy=false]")
    picture = page.locator(".stage .picture:visible")
    box = picture.bounding_box()
    picture.hover(position={"x": (x + 0.5) * box["width"] / width, "y": (height - y - 0.5) * box["height"] / height})
    return page.locator(".readout:visible")


def painted(picture):
    """Its colours, bottom row first."""
    picture.scroll_into_view_if_needed()
    read = "c => [c.height, [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data]]"
    height, values = picture.locator("canvas").evaluate(read)
    return np.array(values, np.uint8).reshape(height, -1, 4)[::-1]


def upload(internal, format_, type_, pixels):
    glBindTexture(GL_TEXTURE_2D, glGenTextures(1))
    glTexImage2D(GL_TEXTURE_2D, 0, internal, pixels.shape[1], pixels.shape[0], 0, format_, type_, pixels)


def cube(sides):
    glBindTexture(GL_TEXTURE_CUBE_MAP, glGenTextures(1))
    glTexParameteri(GL_TEXTURE_CUBE_MAP, GL_TEXTURE_MIN_FILTER, GL_LINEAR)
    for face, side in enumerate(sides):
        target, pixels = GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, stage.solid(side, side, (face, 0, 0, 255))
        glTexImage2D(target, 0, GL_RGBA8, side, side, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels)


def test_findings_mark_the_fault_in_the_texture_as_it_was_and_can_be_filtered(show):
    stage.sampling()
    name = stage.texture(stage.solid(4, 4, stage.RED), min_filter=None)
    stage.draw()
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 4, 4, GL_RGBA, GL_UNSIGNED_BYTE, stage.solid(4, 4, stage.GREEN))
    glGenerateMipmap(GL_TEXTURE_2D)
    glDeleteTextures([name])
    stage.sampling("samplerCube", "texture(tex, vec3(uv, 1))")
    cube([4, 4, 4, 2, 4])
    stage.draw()
    page = show()
    expect(page.locator("#finding-0 .tile .fault")).to_have_text(["", "missing", "missing"])
    expect(page.locator("#finding-1 .tile .fault")).to_have_text(["", "", "", "should be 4x4", "", "missing"])
    assert (painted(page.locator("#finding-0 .picture").first) == stage.RED).all()

    page.get_by_label("Filter findings").fill("cube")
    expect(page.locator(".finding:visible .anchor")).to_have_text(["finding 1"])
    page.get_by_label("errors").uncheck()
    expect(page.locator("#finding-count")).to_have_text("0 of 2 shown")
    page.evaluate("location.hash = 'finding-0'")
    page.locator("#finding-0").get_by_role("link", name="texture 1").click()
    expect(page.locator("#texture-detail")).to_contain_text("as it was when it was deleted")
    expect(point_at(page, 1, 1, 4, 4)).to_contain_text("R 30, G 200, B 30")


def test_a_skewed_upload_is_shown_beside_the_intended_one(show):
    pixels = stage.noise(9, 5, 3)[:6]
    upload(GL_RGB8, GL_RGB, GL_UNSIGNED_BYTE, pixels)
    as_read, as_meant = map(painted, show().locator("#finding-0 .picture").all())
    assert (as_meant[..., :3] == pixels).all()
    assert (as_read[1, 0, :3] == pixels.ravel()[16:19]).all()
    assert not as_read[-1, -1].any(), "it lies past the array's end"


def test_the_viewer_reads_a_texel_of_the_chosen_level_layer_and_face(show):
    levels = [stage.noise(3, 8 >> level, 16 >> level, 4, seed=level) for level in range(2)]
    glBindTexture(GL_TEXTURE_2D_ARRAY, glGenTextures(1))
    for level, each in enumerate(levels):
        glTexImage3D(GL_TEXTURE_2D_ARRAY, level, GL_RGBA8, *each.shape[2::-1], 0, GL_RGBA, GL_UNSIGNED_BYTE, each)
    cube([2] * 6)
    page = show()
    page.get_by_role("link", name="Textures 2").click()
    page.get_by_label("Level").select_option("1")
    page.get_by_label("Layer").fill("2")
    expect(point_at(page, 5, 1, 8, 4)).to_contain_text("(5, 1): R {}, G {}, B {}, A {}".format(*levels[1][2, 1, 5]))
    page.locator(".stage").press("ArrowUp")
    expect(page.locator(".readout")).to_contain_text(f"(5, 2): R {levels[1][2, 2, 5, 0]},")
    page.get_by_label("Channels").select_option("G")
    assert (painted(page.locator(".stage .picture"))[..., 0] == levels[1][2, ..., 1]).all()
    width = page.locator(".stage .picture").bounding_box()["width"]
    page.get_by_label("Zoom out").click()
    assert page.locator(".stage .picture").bounding_box()["width"] == width / 2

    page.locator("#texture-list a").first.press("ArrowDown")
    page.get_by_label("Face").select_option(label="+Z")
    expect(point_at(page, 0, 0, 2, 2)).to_contain_text("R 4, G 0")


def test_values_are_those_that_are_stored(show, visit):
    cases = [
        (GL_RG32F, GL_RG, GL_FLOAT, np.float32([0.1, -1234.5677]), "R 0.1, G -1234.5677"),
        (GL_RG32F, GL_RG, GL_FLOAT, np.float32([np.nan, np.inf]), "R NaN, G Infinity"),
        (GL_RG16F, GL_RG, GL_FLOAT, np.float32([65504, 0.25]), "R 65504, G 0.25"),
        (GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT, np.uint32([4294967295]), "R 4294967295"),
        (GL_RG16I, GL_RG_INTEGER, GL_SHORT, np.int16([-32768, 7]), "R -32768, G 7"),
        (GL_RG16, GL_RG, GL_UNSIGNED_SHORT, np.uint16([65535, 257]), "R 65535, G 257 (1, 0.00392)"),
        (GL_DEPTH_COMPONENT32F, GL_DEPTH_COMPONENT, GL_FLOAT, np.float32([0.99999994]), "D 0.99999994"),
    ]
    for *formats, texel, _ in cases:
        upload(*formats, np.stack([np.zeros_like(texel), texel])[None])
    upload(GL_R32F, GL_RED, GL_FLOAT, np.float32([[0, 8]]))
    page = show()
    for number, (*_, text) in enumerate(cases):
        visit(f"texture-{number}")
        expect(page.locator("#texture-detail h2")).to_have_text(f"texture {number + 1}")
        expect(point_at(page, 1, 0, 2, 1).locator("b")).to_have_text(text)
    page.get_by_label("Filter textures").fill("gl_r32f")
    page.locator("#texture-list a").click()
    expect(page.get_by_label("White")).to_have_value("8")
    page.get_by_label("Exposure").fill("-2")
    assert painted(page.locator(".stage .picture"))[0, :, 0].tolist() == [0, 64]


def test_unknown_texels_are_never_data_and_a_view_shares_its_memory(show):
    origin, view = glGenTextures(2)
    glBindTexture(GL_TEXTURE_2D, origin)
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4)
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 2, 2, GL_RGBA, GL_UNSIGNED_BYTE, stage.solid(2, 2, (1, 1, 0, 0)))
    glTextureView(view, GL_TEXTURE_2D, origin, GL_R32UI, 0, 1, 0, 1)
    glDeleteTextures([origin])
    page = show("texture-0")
    expect(point_at(page, 3, 3, 4, 4)).to_contain_text("not knownthe texels were never written")
    page.locator("#texture-detail dl").get_by_role("link", name="texture 2").click()
    expect(page.locator("#texture-detail")).to_contain_text("whose memory it shares")
    expect(point_at(page, 0, 0, 4, 4)).to_contain_text("R 257")
    expect(page.locator(".chart.memory > span")).to_have_text("64 B")


def test_a_driver_adds_frames_and_render_targets(scene, show, visit):
    target = stage.texture(stage.solid(32, 32))
    glBindFramebuffer(GL_FRAMEBUFFER, glGenFramebuffers(1))
    glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, target, 0)
    glClearColor(0, 0.2, 1, 1)
    glClear(GL_COLOR_BUFFER_BIT)
    glBindFramebuffer(GL_FRAMEBUFFER, 0)
    glUniform1i(glGetUniformLocation(stage.sampling(), "tex"), 3)
    glBindTextureUnit(3, target)
    glBindSampler(3, sampler := glGenSamplers(1))
    glSamplerParameteri(sampler, GL_TEXTURE_MIN_FILTER, GL_NEAREST)
    stage.draw()
    scene.context.swap()
    page = show("frame-0", options=())
    expect(point_at(page, 9, 9, 32, 32)).to_contain_text("R 0, G 51, B 255")
    row = ["sampler2D tex", "3", "texture 1", "sampler object 1: GL_NEAREST / GL_LINEAR"]
    expect(page.locator(".draw td")).to_have_text(row)
    page.locator(".draw").get_by_role("link").click()
    expect(page.locator("#texture-detail")).to_contain_text("attachedglFramebufferTexture(")
    expect(point_at(page, 9, 9, 32, 32)).to_contain_text("A 255 (0, 0.2, 1, 1)read from the replay")
    expect(visit("diff").locator("#diff h2")).to_contain_text("No difference")


def test_a_difference_comes_with_its_pictures(mesa, record, visit, gltrace):
    trace, faulty = record("diff_scenes.py", "mipmapped"), {"LIBGL_ALWAYS_SOFTWARE": "1", "LP_PERF": "no_linear"}
    assert gltrace("report", trace, "-o", "page.html", env=faulty).returncode == 1
    page = visit("diff")
    expect(page.locator("#diff article h2")).to_contain_text("the driver samples texture 1 wrongly")
    expected, actual, _ = map(painted, page.locator("#diff .picture").all())
    assert (actual != expected).any()


def test_markup_and_escapes_in_labels_paths_and_shaders_stay_text(record, script, gltrace, visit):
    program = f"""
        import stage
        stage.Context()
        stage.program("uniform sampler2D tex; void main() {{ color = texture(tex, uv); }} // " + {HOSTILE!r})
        label = {HOSTILE!r} + "\\x1b[2J"
        stage.GL.glObjectLabel(stage.GL.GL_TEXTURE, stage.texture(min_filter=None), -1, label.encode())
        stage.GL.glDrawArrays(stage.GL.GL_TRIANGLES, 0, 3)  # {HOSTILE}
        """
    name = '<img src=x>"&lt;.py'
    assert gltrace("report", record(script(program, name)), "-o", "page.html", "--no-driver").returncode == 1
    for address in ("finding-0", "texture-0", "frame-0"):
        section = (page := visit(address)).locator(f"#{address.split('-')[0]}s")
        for text in (f"{HOSTILE}\\x1b[2J", f"# {HOSTILE}", f"{name}:6"):
            expect(section).to_contain_text(text)
    page.get_by_text("Shaders", exact=True).click()
    expect(page.locator("pre").last).to_contain_text(f"// {HOSTILE}")
    assert name in page.title() and not page.locator("img").count()


def test_a_long_trace_keeps_to_the_size_and_says_what_was_shortened(scene, visit, tmp_path, monkeypatch):
    small = {"PAGE_BYTES": 150_000, "TEXTURES": 8, "FRAMES": 3, "DRAW_ROWS_OF_A_FRAME": 4, "HISTORY_ROWS": 2}
    for name, value in small.items():
        monkeypatch.setattr(limits, name, value)
    monkeypatch.setattr(limits, "FRAME_PICTURES", 2)
    stage.sampling()
    names = [stage.texture(stage.noise(128, 128, 4, seed=seed)) for seed in range(10)]
    for _ in range(10):
        for name in names:
            glBindTexture(GL_TEXTURE_2D, name)
            stage.draw()
        api.frame()
    scene.close()
    command.configure(parser := argparse.ArgumentParser())
    command.run(parser.parse_args([str(scene.path), "-o", str(tmp_path / "page.html"), "--no-driver"]))
    assert (tmp_path / "page.html").stat().st_size <= 150_000
    said = ["leaves out 2 textures", "history of 8 textures", "3 of the 10 frames", "18 draws", "8 of the 8 pictures"]
    expect(visit("trace").locator("#shortened li")).to_contain_text(said)
    page = visit("texture-0")
    expect(page.locator(".viewer")).to_contain_text("one texel of each 4x4")
    expect(point_at(page, 3, 5, 32, 32)).to_contain_text(f"(12, 20): R {stage.noise(128, 128, 4)[20, 12, 0]},")
