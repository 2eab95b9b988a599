"""Every command's CPU time and peak memory on inputs that are large in one way. Needs a display.

Usage: xvfb-run -a python tools/benchmark_width.py [CASE[:FRAMES]...] [--commands NAME...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmark import GLTRACE, TOOLS, heading, row

CASES = ("textures:10", "programs:10", "8k:10", "volume:10", "layers:10", "long:1000")
COMMANDS = {
    "validate": "validate t.gltrace",
    "info": "info t.gltrace",
    "dump": "dump t.gltrace",
    "replay": "replay t.gltrace",
    "verify": "replay t.gltrace --verify",
    "soft": "replay t.gltrace --backend soft",
    "diff": "diff t.gltrace",
    "pair": "diff t.gltrace t.gltrace",
    "report": "report t.gltrace -o t.html",
    "trim": "trim t.gltrace --frames 9 -o short.gltrace",
    "export": "export t.gltrace --frames 9 -o short.py",
}


def cost(folder: str, *command: str | Path) -> str:
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    failure = f", status {child.returncode}" * bool(status)
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss >> 10} MB{failure}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=CASES, metavar="CASE[:FRAMES]", help=f"default: {' '.join(CASES)}")
    parser.add_argument("--commands", nargs="+", default=COMMANDS, choices=COMMANDS, metavar="NAME")
    options = parser.parse_args()
    heading("CPU time and peak memory", "Case", "plain", "run", *options.commands)
    for case in options.cases:
        name, _, frames = case.partition(":")
        program = (TOOLS / "workloads/wide.py", frames or "10", name)
        with tempfile.TemporaryDirectory() as folder:
            runs = cost(folder, sys.executable, *program), cost(folder, GLTRACE, "run", "-o", "t.gltrace", *program)
            row(case, *runs, *(cost(folder, GLTRACE, *COMMANDS[each].split()) for each in options.commands))


if __name__ == "__main__":
    main()
