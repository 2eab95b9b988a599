"""What gltrace costs, beside apitrace. Needs a display and `apitrace`.

Usage: xvfb-run -a python tools/benchmark.py [--rounds N] [--pyopengl VERSION] [--program COMMAND] [WORKLOAD...]

Each round runs every command in turn, as a whole process with default settings. A figure is the median of the rounds,
and what a tracer adds is taken within each round, since a shared machine's speed drifts from one to the next.
"""

import argparse
import mmap
import os
import shlex
import subprocess
import sys
import tempfile
import time
from operator import sub
from pathlib import Path
from statistics import median

TOOLS = Path(__file__).resolve().parent
FRAMES = {"draws": 300, "meshes": 200, "immediate": 400, "video": 300, "overlay": 600}
WRITE_GIGABYTES = ("video", "overlay")
PYOPENGLS = {"3.1.10": ["PyOpenGL==3.1.10", "PyOpenGL_accelerate==3.1.10"], "4.0.0": ["PyOpenGL==4.0.0"]}
GLTRACE = Path(sys.executable).with_name("gltrace")
THEIRS, OURS = "run.trace", "run.gltrace"
MADV_POPULATE_WRITE = 23


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def added(times: list[float], base: list[float]) -> float:
    return median(map(sub, times, base))


def make_resident() -> None:
    """A virtual machine's host takes free memory back, and whichever tracer next meets such pages waits for it."""
    size = min(os.sysconf("SC_AVPHYS_PAGES") * mmap.PAGESIZE // 2, 8 << 30)
    with mmap.mmap(-1, size, mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        memory.madvise(MADV_POPULATE_WRITE)


class Bench:
    def __init__(self, folder: Path, rounds: int) -> None:
        self.folder, self.rounds = folder, rounds
        self.needs_resident_memory = False
        self.search_path: list[str] = []
        # Otherwise llvmpipe's time in the kernel depends on the heap's layout, which a tracer changes by chance.
        self.variables = os.environ | {"MALLOC_TRIM_THRESHOLD_": str(1 << 28), "MALLOC_MMAP_THRESHOLD_": str(1 << 25)}

    def use_pyopengl(self, version: str) -> None:
        target = self.folder / version
        install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, *PYOPENGLS[version]]
        if not target.exists():
            subprocess.run(install, check=True, capture_output=True)
        self.search_path = [str(target)]

    def times(self, *commands: list[object], rounds: int = 0) -> list[list[float]]:
        times: list[list[float]] = [[] for _ in commands]
        for number in range(rounds or self.rounds):
            # A command that follows a large write finds the page cache slower, so they take turns at that.
            for index in (0, *range(1, len(commands))[:: -1 if number % 2 else 1]):
                times[index].append(self._timed(commands[index]))
        return times

    def captures(self, program: list[object], rounds: int = 0) -> tuple[float, float, float]:
        """The plain time, and what apitrace and gltrace add."""
        plain, with_theirs, with_ours = self.times(*self.three_ways(program), rounds=rounds)
        return median(plain), added(with_theirs, plain), added(with_ours, plain)

    def three_ways(self, program: list[object]) -> list[list[object]]:
        api = "egl" if self.variables.get("PYOPENGL_PLATFORM") == "egl" else "gl"
        theirs = ["apitrace", "trace", "--api", api, "-o", self.folder / THEIRS, sys.executable, *program]
        return [[sys.executable, *program], theirs, [GLTRACE, "run", "-o", OURS, *program]]

    def _timed(self, command: list[object]) -> float:
        if "-o" in command:
            (self.folder / str(command[command.index("-o") + 1])).unlink(missing_ok=True)
        os.sync()  # Writing an earlier trace back to the disk is no part of the job, and nor is freeing it.
        if self.needs_resident_memory:
            make_resident()
        hook = [str(TOOLS / "apitrace_hook")] * (command[0] == "apitrace")
        environment = self.variables | {"PYTHONPATH": os.pathsep.join(hook + self.search_path)}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        start = time.perf_counter()
        subprocess.run(list(map(str, command)), env=environment, cwd=self.folder, check=True, **quiet)
        return time.perf_counter() - start


def capture_table(bench: Bench, version: str, programs: dict[str, list[object]], *, cold: bool) -> None:
    bench.use_pyopengl(version)
    heading(f"PyOpenGL {version}", "Workload", "Plain (s)", "apitrace adds", "gltrace adds", "Ratio", "Size ratio")
    for name, program in programs.items():
        bench.needs_resident_memory = name in WRITE_GIGABYTES and not cold
        plain, theirs, ours = bench.captures(program)
        bench.needs_resident_memory = False
        size = (bench.folder / OURS).stat().st_size / (bench.folder / THEIRS).stat().st_size
        row(name, plain, theirs, ours, ours / theirs if theirs > 0.1 else "", f"{size:.3f}")
    start_up_row(bench)


def start_up_row(bench: Bench) -> None:
    imports = [[sys.executable, "-c", source] for source in ("", "import numpy")]
    commands = [*bench.three_ways([TOOLS / "workloads/draws.py", 0]), *imports]
    plain, theirs, ours, bare, numpy = bench.times(*commands, rounds=3 * bench.rounds)
    share = f"{added(ours, plain) / added(numpy, bare):.2f} of `import numpy`"
    row("start-up", median(plain), added(theirs, plain), added(ours, plain), share, "")


def offline_table(bench: Bench, programs: dict[str, list[object]]) -> None:
    columns = ("`apitrace dump`", "`validate`", "Ratio", "`apitrace replay -b`", "`replay`", "Ratio", "`diff`", "Ratio")
    heading("Seconds on a trace", "Workload", *columns)
    # apitrace does not see the GLX calls of glfw, and without them it replays nothing.
    bench.variables["PYOPENGL_PLATFORM"] = "egl"
    for name, program in programs.items():
        bench.captures(program, 1)
        ours = [[GLTRACE, command, OURS] for command in ("validate", "replay", "diff")]
        theirs = [["apitrace", "dump", THEIRS], ["apitrace", "replay", "-b", THEIRS]]
        dump, retrace, validate, replay, diff = map(median, bench.times(*theirs, *ours))
        row(name, dump, validate, validate / dump, retrace, replay, replay / retrace, diff, diff / replay)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(FRAMES)}; default: all")
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--pyopengl", action="append", choices=PYOPENGLS, help="default: each")
    parser.add_argument(
        "--program", action="append", default=[], help="also this script and arguments; may be repeated"
    )
    parser.add_argument("--only", choices=("capture", "offline"))
    parser.add_argument("--cold", action="store_true", help="touch no memory before the runs that write gigabytes")
    options = parser.parse_args()
    chosen = options.workloads or ([] if options.program else FRAMES)
    programs = {name: [TOOLS / f"workloads/{name}.py", FRAMES[name]] for name in chosen}
    for script, *arguments in map(shlex.split, options.program):
        programs[Path(script).stem] = [Path(script).resolve(), *arguments]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.rounds)
        for version in options.pyopengl or PYOPENGLS if options.only != "offline" else ():
            capture_table(bench, version, programs, cold=options.cold)
        if options.only != "capture":
            offline_table(bench, programs)


if __name__ == "__main__":
    main()
