"""Traces piglit tests with apitrace, and imports, validates and diffs each.

Usage: xvfb-run -a python tools/conformance.py [--slice N] [--tests FILE] [--keep DIR] [--findings] [PATTERN]

It exits with 1 on an error, texel or lookup where the model and the driver disagree, outside the known deviations.
"""

import argparse
import multiprocessing
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures.process import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import xxhash
from driver_deviations import Audit

import gltrace
from gltrace.model.operations import CheckFramebuffer, Draw
from gltrace.model.shadow import Model, reads
from gltrace.report.calls import call_text
from gltrace.report.text import render_finding
from gltrace.rules.rejections import UNEXPLAINED, explain_rejection
from gltrace.rules.validator import find_problems
from gltrace.trace.records import Call
from replay import replay_trace
from replay.apitrace.importer import ImportSummary, import_capture
from replay.apitrace.source import Capture
from replay.diff import diff_trace

PIGLIT = Path(os.environ.get("PIGLIT_SOURCE_DIR", f"/usr/lib/{os.uname().machine}-linux-gnu/piglit"))
TESTS = Path(__file__).with_name("piglit-tests.txt")
_ABOUT_TEXTURES = re.compile("Tex(?!Env|Gen|Coord)|Sampler|Mipmap").search
_LONGEST_TEST = 20


@dataclass
class Outcome:
    counts: Counter[str] = field(default_factory=Counter)
    skips: Counter[str] = field(default_factory=Counter)
    deviations: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    """Those of silent faults, for a reader to judge."""


def commands(path: Path = TESTS) -> list[str]:
    return [line for line in path.read_text().splitlines() if line.strip() and not line.startswith("#")]


def varied(lines: list[str], count: int) -> list[str]:
    """Evenly spaced among the first tests of each program."""
    firsts = list({line.split()[0]: line for line in reversed(lines)}.values())[::-1]
    return [firsts[index * len(firsts) // count] for index in range(min(count, len(firsts)))]


def capture(command: str, path: Path) -> str:
    """Gives what went wrong, if anything did."""
    program, *arguments = shlex.split(command)
    tracing = [
        "timeout",
        str(_LONGEST_TEST),
        "apitrace",
        "trace",
        "--api",
        "gl",
        "-o",
        str(path),
        str(PIGLIT / "bin" / program),
        *arguments,
    ]
    environment = os.environ | {"PIGLIT_SOURCE_DIR": str(PIGLIT), "PIGLIT_PLATFORM": "glx"}
    run = subprocess.run(tracing, env=environment, capture_output=True, cwd=path.parent)
    return (
        ""
        if b'{"result": "pass" }' in run.stdout
        else f"the test does not pass: {run.stdout[-200:] + run.stderr[-200:]}"
    )


def compare_errors(path: str, outcome: Outcome) -> None:
    model, audit = Model(), Audit()
    for event in gltrace.open_trace(path).events(wanted=reads):
        is_predicted = False
        for call, operation, context in model.operations(event):
            # An error inside a display list belongs to glCallList.
            if call is event and not call.restored and not isinstance(operation, Draw | CheckFramebuffer):
                is_predicted = True
                if verdict := audit.judge(call, operation, find_problems(operation, context), context):
                    outcome.counts.update({"texture calls checked": 1, "errors": bool(call.error)})
                    outcome.counts["errors predicted"] += bool(call.error and verdict.agrees)
                    outcome.deviations.update(map(str, verdict.excuses))
                    if not verdict.agrees and not verdict.excuses:
                        outcome.failures.append(f"{call_text(call).strip()}: the model says {verdict.said}")
                else:
                    outcome.skips["texture call: the model has given its texture up"] += 1
            model.apply(call, operation, context)
        if type(event) is Call and event.error and not is_predicted and _ABOUT_TEXTURES(event.function.name):
            outcome.counts["errors of queries and attachments"] += 1
            if explain_rejection(event, model.context).rule is UNEXPLAINED:
                outcome.failures.append(f"{call_text(event).strip()}: no rule explains it")


def compare_texels(path: str, outcome: Outcome) -> None:
    summary = diff_trace(gltrace.open_trace(path))
    for group, counts in summary.counts.items():
        outcome.counts.update({f"{group} {key.replace('_', ' ')}": count for key, count in counts.items()})
    outcome.skips.update({f"{what}: {reason}": count for (what, reason), count in summary.skipped.items()})
    outcome.deviations += summary.deviations
    outcome.failures += ["\n".join(difference.lines()) for difference in summary.differences]
    downloads = replay_trace(path, backend="soft", verify=True)
    outcome.counts.update({f"downloads {key}": count for key, count in downloads.readbacks.items()})
    outcome.failures += [
        f"{call_text(call).strip()}: {detail}" for kind, call, detail in downloads.mismatches if kind == "differed"
    ]


def examine(command: str, folder: Path) -> Outcome:
    outcome, source = Outcome(Counter(tests=1)), folder / f"{xxhash.xxh32_hexdigest(command.encode())}.trace"
    if not source.exists() and (fault := capture(command, source)):
        source.unlink(missing_ok=True)
        return Outcome(failures=[fault])
    path, imported = str(source.with_suffix(".gltrace")), ImportSummary()
    import_capture(Capture(str(source)), path, imported)
    outcome.counts["calls"] = imported.calls
    outcome.skips.update({f"call: {reason}": count for reason, count in imported.missing.items()})
    if imported.no_driver or imported.damage or imported.other_errors:
        outcome.failures.append(f"the import is not faithful: {imported}")
    compare_errors(path, outcome)
    compare_texels(path, outcome)
    silent = [finding for finding in gltrace.validate(path) if not finding.gl_error and not finding.driver_error]
    outcome.findings = [render_finding(finding) for finding in silent]
    outcome.counts["findings of silent faults"] = len(silent)
    outcome.failures = [f"{source.name}: {failure}" for failure in outcome.failures]
    return outcome


def _isolated(command: str, folder: Path) -> Outcome:
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
            return pool.submit(examine, command, folder).result()
    except Exception as error:
        return Outcome(failures=[str(error.__cause__ or error)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pattern", nargs="?", default="", help="only the commands that match")
    parser.add_argument("--slice", type=int, metavar="N", help="only a varied N of them")
    parser.add_argument("--tests", type=Path, default=TESTS, metavar="FILE", help="other commands")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep captures and traces here, and reuse the captures"
    )
    parser.add_argument("--findings", action="store_true", help="print the findings of silent faults")
    options = parser.parse_args()
    lines = [line for line in commands(options.tests) if re.search(options.pattern, line)]
    lines, total = varied(lines, options.slice) if options.slice else lines, Outcome()
    multiprocessing.set_forkserver_preload(["__main__"])
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as threads:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for line, outcome in zip(lines, threads.map(lambda line: _isolated(line, folder), lines)):
            total.counts.update(outcome.counts)
            total.skips += outcome.skips
            total.deviations += outcome.deviations
            total.failures += outcome.failures
            for text in (*(f"FAILS {each}" for each in outcome.failures[:8]), *outcome.findings * options.findings):
                print(f"[{line}] {text}", flush=True)
    for label, counts in (("", total.counts), ("skipped ", total.skips), ("known deviation: ", total.deviations)):
        print("".join(f"{count:>9} {label}{name}\n" for name, count in sorted(counts.items())), end="")
    print(f"{len(total.failures):>9} disagreements")
    return int(bool(total.failures))


if __name__ == "__main__":
    sys.exit(main())
