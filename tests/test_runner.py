"""`gltrace run` is `python`: each program here runs both ways."""

import os
import py_compile
import resource
import sys
import zipfile

import pytest
from conftest import PROGRAMS

import gltrace as api

DRAWS_BLACK = """
    import stage
    stage.Context(), stage.sampling(), stage.texture(min_filter=None), stage.draw()
"""


def without_our_words(stderr):
    """Findings and the summary are gltrace's only additions, and each is a block of its own."""
    kept, ours = [], False
    for line in stderr.splitlines():
        ours = line.startswith("gltrace:") or " TEX" in line or (ours and line[:1] in ("", " "))
        kept += [] if ours else [line]
    return kept


@pytest.fixture
def both_ways(python, gltrace):
    def run(*arguments, **options):
        plain, traced = python(*arguments, **options), gltrace("run", *arguments, **options)
        assert traced.stdout.splitlines() == plain.stdout.splitlines()
        assert without_our_words(traced.stderr) == plain.stderr.splitlines()
        assert traced.returncode == plain.returncode
        return traced

    return run


@pytest.mark.parametrize("flags", [[], ["ERROR_CHECKING=0"], ["ERROR_DEBUG_OUTPUT=0"], ["CONTEXT_CHECKING=1"]])
@pytest.mark.parametrize("program", [[PROGRAMS / "probe.py"], ["-m", "probe"]])
def test_the_probe_cannot_tell(driver, both_ways, program, flags):
    traced = both_ways(*program, *flags, "-o", "--help", input="typed")
    assert "at exit" in traced.stdout and "stdin: typed" in traced.stdout


@pytest.mark.parametrize(
    "ending",
    [
        "raise ValueError('no') from KeyError(1)",
        "raise SystemExit('a message')",
        "raise KeyboardInterrupt",
        "import sys; sys.excepthook = lambda *a: print('hooked', a[2].tb_lineno); 1 / 0",
        "def broken(:",
        "import gltrace; gltrace.open_trace('missing')",
        "import threading, time; threading.Thread(target=lambda: (time.sleep(0.1), print('late'))).start()",
    ],
)
def test_a_program_ends_as_it_would(both_ways, script, ending):
    assert "gltrace: no OpenGL call was recorded" in both_ways(script(ending).name).stderr


def test_folders_zip_files_packages_and_stdin_run(both_ways, script, tmp_path):
    source = "import sys; print(__name__, sys.argv, sys.path[0], __file__); 1 / 0"
    script(source, "tool/__main__.py")
    with zipfile.ZipFile(tmp_path / "tool.zip", "w") as archive:
        archive.writestr("__main__.py", source)
    for program in (["tool"], ["tool.zip"], ["-m", "tool"], ["-"]):
        assert "ZeroDivisionError" in both_ways(*program, "argument", input=source).stderr


@pytest.mark.parametrize("encoded", [b"\xef\xbb\xbfprint('\xc3\xa9')\r\n", b"# coding: latin-1\nprint('\xe9')"])
def test_scripts_are_decoded_as_python_does(both_ways, tmp_path, encoded):
    (tmp_path / "my script.py").write_bytes(encoded)
    assert both_ways("my script.py").stdout == "é\n"


@pytest.mark.parametrize("module", ["replay", "json", "msgpack", "argparse"])
def test_a_program_may_have_modules_named_like_ours(driver, both_ways, gltrace, script, module):
    script("print('mine')", f"{module}.py")
    script(f"import {module}\nimport stage\nstage.Context(), stage.pixels()")
    assert both_ways("program.py").stdout == "mine\n"
    replayed = gltrace("replay", "--verify", "program.gltrace")
    assert replayed.returncode == 0 and "mine" not in replayed.stdout and "1 matched" in replayed.stdout


@pytest.mark.skipif(sys.version_info < (3, 15), reason="needs lazy imports")
def test_lazy_imports_stay_the_programs_own_affair(driver, both_ways, python, gltrace, script):
    lazy = {"env": {"PYTHON_LAZY_IMPORTS": "all"}}
    script("raise SystemExit('not for gltrace')", "xxhash.py")
    script(DRAWS_BLACK + "    import sys, this; print(sys.get_lazy_imports(), 'this' in sys.modules)")
    traced = both_ways("program.py", **lazy)
    assert traced.stdout == "all False\n" and "error TEX101" in traced.stderr
    assert "error TEX101" in gltrace("validate", "program.gltrace", **lazy).stdout
    source = "import gltrace; print(*(finding.name for finding in gltrace.validate('program.gltrace')))"
    assert python("-P", "-c", source, **lazy).stdout == "missing-mip-level\n"


def test_a_warning_filter_for_main_applies_to_its_syntax(both_ways, script):
    both_ways(script("print(1 is 1)").name, env={"PYTHONWARNINGS": "ignore:::__main__"})


def test_a_compiled_script_has_its_loader(both_ways, script, tmp_path):
    py_compile.compile(script("print(type(__loader__).__name__)"), tmp_path / "program.pyc")
    assert both_ways("program.pyc").stdout == "SourcelessFileLoader\n"


def test_a_forked_child_keeps_the_context_that_it_inherits(mesa, both_ways, script):
    source = """
        import os, stage
        stage.Context()
        if not os.fork():
            stage.GL.glEnable(stage.GL.GL_BLEND)
            print(int(stage.GL.glIsEnabled(stage.GL.GL_BLEND)), flush=True)
            os._exit(0)
        os.wait()
    """
    assert both_ways(script(source).name, env={"PYTHONWARNINGS": "ignore"}).stdout == "1\n"


def test_a_finding_is_printed_when_it_first_happens(driver, gltrace, script):
    source = DRAWS_BLACK + "    import sys; print('marker', file=sys.stderr); stage.draw()"
    before, after = gltrace("run", script(source)).stderr.split("marker\n")
    assert "error TEX101" in before and "why:" not in after
    assert "1 error in" in after and "(2 draws)" in after and "trace written to program.gltrace" in after


@pytest.mark.parametrize(
    ("options", "ending", "status"),
    [
        ([], "", 0),
        (["--fail-on", "error"], "", 1),
        (["--fail-on", "warning"], "exit(0)", 1),
        (["--fail-on", "error"], "exit(5)", 5),
    ],
)
def test_fail_on_changes_only_a_status_of_zero(driver, gltrace, script, options, ending, status):
    assert gltrace("run", *options, script(f"{DRAWS_BLACK}    {ending}")).returncode == status


def test_no_trace_validates_and_writes_nothing(driver, gltrace, script, tmp_path):
    result = gltrace("run", "--no-trace", script(DRAWS_BLACK + "    for _ in range(30000): stage.draw()"))
    assert "(30,001 draws)" in result.stderr and not list(tmp_path.glob("*.gltrace"))


def test_no_earlier_file_is_lost(gltrace, script, tmp_path):
    program = script("")
    for _ in range(2):
        gltrace("run", program)
    assert sorted(path.name for path in tmp_path.glob("*.gltrace")) == ["program-2.gltrace", "program.gltrace"]
    program.write_text("print(1)")
    result = gltrace("run", "-o", program, program)
    assert (result.returncode, result.stdout, program.read_text()) == (2, "", "print(1)")


def test_a_change_of_folder_and_a_c_exit_still_close_the_trace(driver, gltrace, script, tmp_path):
    result = gltrace("run", script(DRAWS_BLACK + "    import os, ctypes; os.chdir('/'); ctypes.CDLL(None).exit(3)"))
    assert result.returncode == 3 and f"trace written to {tmp_path / 'program.gltrace'}" in result.stderr
    assert api.open_trace(tmp_path / "program.gltrace").end == "closed"


def test_a_full_disk_stops_the_recording_and_nothing_else(driver, gltrace, script, report):
    source = "import stage\nstage.Context()\nfor n in range(40): stage.texture(stage.noise(256, 256, 4, seed=n))"
    source += "\nstage.sampling(), stage.texture(min_filter=None), stage.draw(), print('finished')"
    limit = (resource.RLIMIT_FSIZE, (3 << 20, 3 << 20))
    options = {"preexec_fn": lambda: resource.setrlimit(*limit), "env": {"MESA_SHADER_CACHE_DISABLE": "true"}}
    result = gltrace("run", script(source), **options)
    assert (result.returncode, result.stdout, result.stderr.count("recording stopped")) == (0, "finished\n", 1)
    assert "TEX101" in result.stderr
    info = report("info", "program.gltrace")
    assert info["end"] == "stopped" and 0 < info["uploads"] < 40


@pytest.mark.parametrize("how", ["fork", "spawn", "forkserver", "subprocess", "subprocess with env"])
def test_python_children_that_use_opengl_get_a_trace_each(driver, gltrace, script, tmp_path, how):
    source = f"""
        import multiprocessing, os, subprocess, sys
        import stage

        def work(draws):
            assert "GLTRACE_CHILD" not in os.environ and "child_site" not in str([os.environ, sys.path])
            if draws:
                stage.Context(), stage.sampling(), stage.texture(min_filter=None)
            for _ in range(draws):
                stage.draw()

        if __name__ == "__main__" and sys.argv[1:]:
            work(int(sys.argv[1]))
        elif __name__ == "__main__":
            os.environ["PYTHONPATH"] += ""  # Which replaces what the process would hand on.
            for draws in (0, 2, 3):
                if {how!r}.startswith("subprocess"):
                    env = dict(os.environ) if {how!r}.endswith("env") else None
                    subprocess.run([sys.executable, __file__, str(draws)], check=True, env=env)
                else:
                    child = multiprocessing.get_context({how!r}).Process(target=work, args=[draws])
                    child.start(), child.join()
                    assert child.exitcode == 0
    """
    result = gltrace("run", script(source))
    assert result.returncode == 0, result.stderr
    children = list(tmp_path.glob("program.*.gltrace"))
    assert sorted(finding.count for child in children for finding in api.validate(child)) == [2, 3]
    assert [api.open_trace(child).end for child in children] == ["closed"] * 2
    assert not list(api.open_trace(tmp_path / "program.gltrace").calls())


def test_a_finding_in_an_installed_library_names_the_users_line_too(record, script, report, tmp_path):
    script("import stage\ndef render():\n    stage.GL.glDrawArrays(4, 0, 3)", "env/site-packages/engine/core.py")
    source = """
        import sys; sys.path.append("env/site-packages")
        import stage, engine.core
        stage.Context(), stage.sampling(), stage.texture(min_filter=None)
        for _ in range(50): engine.core.render()
        engine.core.render()
    """
    trace = record(script(source))
    (finding,) = report("validate", trace, status=1)["findings"]
    assert finding["location"] == {"file": "engine/core.py", "line": 3}
    assert finding["user_location"] == {"file": "program.py", "line": 4}
    sites = [call.site for call in api.open_trace(trace).calls() if call.site]
    assert sites[-1].user_place.line == 5
    assert not any(os.path.isabs(site.place.file) or ".." in site.place.file for site in sites)


@pytest.mark.parametrize("broken", ["gltrace.rules.validator.find_problems", "gltrace.shim.recorder.describe_array"])
def test_a_fault_in_gltrace_is_reported_once_and_the_program_goes_on(driver, gltrace, script, broken):
    source = (
        f"import sys, stage\nsetattr(sys.modules[{broken.rpartition('.')[0]!r}], {broken.rpartition('.')[2]!r}, None)\n"
    )
    source += "stage.Context(), stage.sampling()\nfor _ in range(50): stage.texture(), stage.draw()\n"
    source += "print(stage.pixels()[0, 0, 0])"
    result = gltrace("run", script(source))
    assert (result.returncode, result.stdout, result.stderr.count("fault in gltrace itself")) == (0, "200\n", 1)


def test_ctrl_c_at_any_moment_leaves_the_program_and_the_trace_whole(record, report, script):
    program = script("""
        import ctypes, gc, signal, stage
        from OpenGL.GL import *
        stage.Context("compatibility")
        glColor3f(1, 1, 1), glGetIntegerv(GL_VIEWPORT), glRectf(0, 0, 1, 1)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for number in range(400):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.0005 + number * 1e-6, 0.5)
                while True:
                    glColor3f(1, 1, 1), glGetIntegerv(GL_VIEWPORT), glRectf(0, 0, 0.1, 0.1)
            except (KeyboardInterrupt, ctypes.ArgumentError):
                signal.setitimer(signal.ITIMER_REAL, 0)
        assert gc.isenabled()
        stage.pixels()
    """)
    assert report("replay", record(program), "--verify")["readbacks"]["matched"] == 1
