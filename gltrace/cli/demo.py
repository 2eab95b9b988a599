"""Traces a bundled program with a texture bug and shows the finding. Then replays and diffs the corrected program.

It needs no display. Without any OpenGL, it works from bundled traces.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from gltrace.errors import GltraceError
from gltrace.outputs import unused_name

_BUNDLE = Path(__file__).parent.parent / "demo"
_PROGRAM, _BUGGY, _FIXED, _PICTURES = "bricks.py", "bricks.gltrace", "bricks-fixed.gltrace", "pictures"
_HAS_CONTEXT = "from gltrace.demo import headless; headless.open_context(1, 1)"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="default: gltrace-demo, numbered if that exists"
    )


def run(options: argparse.Namespace) -> int:
    folder = options.output or Path(unused_name("gltrace-demo"))
    folder.mkdir(parents=True, exist_ok=True)
    program = folder / _PROGRAM
    if program.exists() and program.read_bytes() != (_BUNDLE / _PROGRAM).read_bytes():
        raise GltraceError(f"{program} has been edited, so it will not be replaced")
    shutil.copyfile(_BUNDLE / _PROGRAM, program)

    def step(explanation: str, command: str, expected: int = 0) -> None:
        print(f"\n== {explanation}\n$ gltrace {command}", flush=True)
        arguments = [sys.executable, "-m", "gltrace", *command.split()]
        if subprocess.run(arguments, cwd=folder, stderr=subprocess.STDOUT, check=False).returncode != expected:
            raise GltraceError(f"the demo stopped at `gltrace {command}`")

    print(f"The demo works in {folder}, on its program {_PROGRAM}.")
    if not subprocess.run(
        [sys.executable, "-c", _HAS_CONTEXT], cwd=folder, capture_output=True, check=False
    ).returncode:
        step("The program draws black, and OpenGL says nothing. gltrace names the line.", f"run -o {_BUGGY} {_PROGRAM}")
        step("With that fix, there is nothing to report.", f"run -o {_FIXED} {_PROGRAM} --fixed")
        step("The trace replays without the program, to the same pixels.", f"replay {_FIXED} --verify -o {_PICTURES}")
        step("The driver samples the texture as the specification permits.", f"diff {_FIXED}")
        picture = "frames"
    else:
        print("There is no OpenGL through EGL here (Debian and Ubuntu: libegl1 libopengl0 libgl1-mesa-dri).")
        print("So this uses bundled traces, and leaves out the live run, the GPU replay and the diff.")
        for trace in (_BUGGY, _FIXED):
            shutil.copyfile(_BUNDLE / trace, folder / trace)
        step("The program drew black, and OpenGL said nothing. gltrace names the line.", f"validate {_BUGGY}", 1)
        step("With that fix, there is nothing to report.", f"validate {_FIXED}")
        step("The software back end rebuilds its texture.", f"replay {_FIXED} --backend soft -o {_PICTURES}")
        picture = "textures"
    print(f"\nThe picture is {min((folder / _PICTURES / picture).glob('*.png'))}.")
    print("Next, try it on a program of your own: gltrace run your_program.py")
    return 0
