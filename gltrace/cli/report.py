"""Writes one self-contained HTML page about a trace: its findings, textures, draws and memory.

It needs no OpenGL. With a driver, the page also has the replayed frames, the texels that draws wrote, and the diff.
The status is 1 if there is an error, a warning or a difference.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from gltrace.cli import report_error
from gltrace.cli.driver_process import in_driver_process
from gltrace.cli.progress import progress_bar
from gltrace.cli.rule_options import add_selection, chosen_selection
from gltrace.errors import GltraceError
from gltrace.outputs import check_replaceable, whole_file
from gltrace.report.overview import Overview
from gltrace.report.text import tally
from gltrace.rules.findings import FindingLog
from gltrace.rules.offline import validate_into
from gltrace.spelling import plural, printable
from gltrace.trace.reader import Trace

if TYPE_CHECKING:
    from replay.page.page import Page

T = TypeVar("T")
_START = b"<!doctype html>\n<!-- gltrace report -->"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE")
    parser.add_argument("-o", "--output", metavar="FILE.html", required=True, help="the page to write")
    parser.add_argument("--no-driver", action="store_true", help="load no OpenGL: no replayed frames and no diff")
    parser.add_argument("--no-diff", action="store_true", help="leave out the diff, which is slow with many textures")
    add_selection(parser)


def run(options: argparse.Namespace) -> int:
    from replay.page.page import Page
    from replay.page.survey import Survey
    from replay.page.wording import bytes_text

    log, output = FindingLog(options.trace, selection=chosen_selection(options)), Path(options.output)
    with Trace(options.trace, defer_damage=True) as trace, whole_file(output, [options.trace]) as unfinished:
        check_replaceable(options.output, _START, "a page of `gltrace report`")
        overview = Overview(trace)
        with progress_bar(trace, "counting"):
            overview.read()
        with progress_bar(trace, "validating"):
            validate_into(log, trace)
        findings = log.findings(notes=options.notes)
        page = Page(Survey(trace, overview, findings))
        with progress_bar(trace, "reading textures"):
            page.survey.read()
        _consult_driver(page, options)
        size = Path(unfinished).write_bytes(page.html())
    differences = len(page.compared.summary.differences) + page.compared.summary.unlisted if page.compared else 0
    found = tally(findings) + f", {plural(differences, 'difference')} from the driver" * bool(differences)
    print(printable(f"{output}: {found}, {plural(len(page.survey.catalogue.entries), 'texture')} ({bytes_text(size)})"))
    for words in page.shortenings():
        print(f"shortened: {words}")
    if trace.damage:
        report_error(f"{trace.damage}; the page shows the part before that")
        return 2
    return int(bool(differences) or any(finding.reaches("warning") for finding in findings))


def _consult_driver(page: "Page", options: argparse.Namespace) -> None:
    if options.no_driver:
        page.no_replay = page.no_diff = "the page was made with --no-driver"
        return
    from replay.page.replayed import compare, replay_pictures

    frames, images = page.survey.pictured_frames, page.survey.catalogue.wanting.keys()
    replayed, page.no_replay = _attempt(options.trace, "replaying", lambda each: replay_pictures(each, frames, images))
    page.no_diff = page.no_replay or "the page was made with --no-diff" * options.no_diff
    if replayed:
        page.add_replay(replayed)
    if not page.no_diff:
        compared, page.no_diff = _attempt(options.trace, "comparing", compare)
        if compared:
            page.add_diff(compared)


def _attempt(path: str, verb: str, job: Callable[[Trace], T]) -> tuple[T | None, str]:
    """The result, or why there is none. A driver that is missing or crashes costs only this part of the page."""

    def work() -> T:
        with Trace(path, defer_damage=True) as trace, progress_bar(trace, verb):
            return job(trace)

    try:
        return in_driver_process(work, trace=path), ""
    except GltraceError as error:
        print(printable(f"gltrace: the page is made without {verb}: {error}"), file=sys.stderr)
        return None, str(error)
