"""Several contexts and threads, and frames."""

import threading

import pytest
import stage
from OpenGL.GL import *

import gltrace
from gltrace.trace.records import ContextFacts, FrameEnd


def events(scene, kind):
    scene.close()
    return [event for event in gltrace.open_trace(scene.path) if isinstance(event, kind)]


def test_shared_contexts_see_one_texture_and_others_their_own(scene):
    name = stage.texture(stage.solid(2, 2, stage.GREEN))
    for context, expected in ((stage.Context(share=scene.context), stage.GREEN), (stage.Context(), stage.BLUE)):
        context.make_current()
        stage.sampling()
        if expected == stage.BLUE:
            assert stage.texture(stage.solid(2, 2, stage.BLUE)) == name
        glBindTexture(GL_TEXTURE_2D, name)
        stage.draw()
        assert tuple(stage.pixels()[0, 0]) == expected
        context.destroy()
    assert [facts.share_group for facts in events(scene, ContextFacts)] == [0, 0, 2]
    assert scene.rules() == []
    scene.replays()


@pytest.mark.parametrize("shared", [False, True])
def test_a_context_made_again_starts_afresh(scene, shared):
    for _ in range(5):
        context = stage.Context(share=scene.context if shared else None)
        stage.sampling()
        stage.draw()
        stage.texture()
        stage.pixels()
        context.destroy()
    assert len(events(scene, ContextFacts)) == 6
    assert [(finding.name, finding.count) for finding in scene.findings()] == [("nothing-bound", 5)]
    scene.replays()


def test_threads_draw_at_once_in_their_own_contexts(scene):
    def work(context, seed):
        context.make_current()
        stage.sampling()
        names = [stage.texture(stage.noise(4, 4, 4, seed=seed + n)) for n in range(3)]
        for step in range(600):
            glBindTexture(GL_TEXTURE_2D, names[step % 3])
            glViewport(step % 29, seed, 3, 9)
            stage.draw()
        glClientWaitSync(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0), GL_SYNC_FLUSH_COMMANDS_BIT, 10**9)
        stage.pixels()
        context.release()

    contexts = [stage.Context(share=scene.context) for _ in range(2)]
    scene.context.make_current()
    threads = [threading.Timer(0.02, work, (context, seed)) for seed, context in enumerate(contexts, 5)]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        work(scene.context, 0)
    assert scene.rules() == []
    assert scene.replays().readbacks["matched"] >= 3


def test_opengl_es(scenes):
    from OpenGL import GLES3

    scene = scenes("es")
    stage.program("uniform sampler2D tex; void main() { color = texture(tex, uv); }", version="300 es")
    GLES3.glBindTexture(GL_TEXTURE_2D, 1)
    GLES3.glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, stage.noise(4, 4, 4))  # cause
    GLES3.glDrawArrays(GL_TRIANGLES, 0, 3)
    GLES3.glGenerateMipmap(GL_TEXTURE_2D)
    GLES3.glDrawArrays(GL_TRIANGLES, 0, 3)
    assert stage.pixels().std() > 10
    scene.finding("missing-mip-level")
    scene.replays()


@pytest.mark.parametrize(
    ("steps", "causes"),
    [
        ("draw swap draw swap", "swap swap"),
        ("draw read read draw read", "readback readback"),
        ("read draw depth", ""),
        ("draw read draw read swap draw read swap", "swap swap"),
        ("draw read mark draw read mark", "marker marker"),
    ],
)
def test_frames_end_at_swaps_or_marks_or_else_at_colour_readbacks(scene, steps, causes):
    stage.sampling()
    actions = {"draw": stage.draw, "read": stage.pixels, "swap": scene.context.swap, "mark": gltrace.frame}
    actions["depth"] = lambda: glReadPixels(0, 0, 1, 1, GL_DEPTH_COMPONENT, GL_FLOAT)
    for number, step in enumerate(steps.split()):
        if number == 2:
            stage.texture(min_filter=None)
        actions[step]()
    assert [end.cause for end in events(scene, FrameEnd)] == causes.split()
    assert scene.findings()  # Which also checks that their frame numbers agree, live and offline.


@pytest.mark.parametrize("version", ["2.1", "3.0"])
def test_an_old_context_is_asked_only_what_it_knows(mesa, python, report, script, version):
    program = script("""
        import gltrace, stage
        from OpenGL.GL import *
        stage.Context("compatibility")
        with gltrace.capture("old.gltrace"):
            glClear(GL_COLOR_BUFFER_BIT)
            glRectf(0, 0, 1, 1)
            stage.pixels()
    """)
    result = python(program, env={"MESA_GL_VERSION_OVERRIDE": version, "MESA_DEBUG": "1"})
    assert result.returncode == 0 and "User error" not in result.stderr, result.stderr
    assert report("replay", "old.gltrace", "--verify")["readbacks"]["matched"] == 1


def test_a_rejected_array_spoils_no_later_draw(legacy):
    with stage.refused():
        glVertexAttribPointer(99, 2, GL_FLOAT, False, 0, bytes(24))
    glRectf(0, 0, 1, 1)
    assert glGetError() == GL_NO_ERROR
    stage.pixels()
    legacy.replays()


def test_a_forward_compatible_context_replays_on_softpipe(mesa, record, report, script):
    program = script("""
        import stage
        stage.Context("forward-compatible")
        stage.pixels()
    """)
    softpipe = {"GALLIUM_DRIVER": "softpipe"}
    assert report("replay", record(program), "--verify", env=softpipe)["readbacks"]["matched"] == 1


def in_a_thread(work):
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()


def load(name):
    glBindTexture(GL_TEXTURE_2D, name)  # cause
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, bytes(stage.RED))


@pytest.mark.parametrize("threaded", [False, True])
def test_a_loader_thread_has_no_context(scene, threaded):
    name = glGenTextures(1)
    for _ in range(2):
        in_a_thread(lambda: load(name)) if threaded else load(name)
    glBindTexture(GL_TEXTURE_2D, name)
    stage.sampling()
    stage.draw()
    assert (tuple(stage.pixels()[0, 0]) == stage.RED) != threaded
    if threaded:
        finding = scene.finding("no-current-context")
        assert finding.count == 2
    else:
        assert scene.rules(notes=True) == []


def test_a_lost_upload_hides_no_fault_of_another_texture(scene):
    in_a_thread(stage.texture)
    stage.sampling()
    for name in (0, glGenTextures(1)):
        glBindTexture(GL_TEXTURE_2D, name)
        stage.draw()
    assert scene.rules() == ["no-current-context", "no-base-image"]


def test_nothing_is_asked_inside_a_block_once_a_second_thread_has_called(driver, tmp_path):
    context = stage.Context("compatibility")  # Before the capture, so that each call checks it.
    with gltrace.capture(tmp_path / "late.gltrace") as session:
        glFlush()
        in_a_thread(glFlush)
        glBegin(GL_POINTS)
        glVertex2f(0, 0)
        glEnd()
    context.destroy()
    assert session.findings == []


def test_a_finalizer_may_delete_with_no_context(scene):
    name = stage.texture()
    scene.context.release()
    glDeleteTextures([name])
    assert scene.rules(notes=True) == []


@pytest.mark.parametrize("opens_a_context", [False, True])
def test_an_upload_before_any_context_counts_once_one_is_seen(record, script, opens_a_context):
    trace = record(script("import stage\nstage.texture()\n" + "stage.Context()" * opens_a_context))
    assert [finding.name for finding in gltrace.validate(trace)] == ["no-current-context"] * opens_a_context
