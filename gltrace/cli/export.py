"""Writes a trace as a standalone PyOpenGL and glfw program, with large data in FILE.npz beside it. Needs no OpenGL.

With --finding it keeps only the calls that the finding needs, and with --frames those that the frames depend on.
"""

import argparse
import os
from collections.abc import Iterable

from gltrace.cli.options import number_range
from gltrace.cli.progress import progress_bar
from gltrace.cli.rule_options import add_selection, chosen_selection
from gltrace.errors import GltraceError
from gltrace.outputs import unused_name
from gltrace.rules.findings import Finding, FindingLog
from gltrace.rules.offline import validate_into
from gltrace.rules.selection import rules_named
from gltrace.spelling import plural, printable
from gltrace.trace.reader import Trace
from gltrace.trace.records import Event


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE")
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--finding", metavar="N", help="as `validate` lists them, from 0; or a rule, for its first")
    part.add_argument("--frames", type=number_range, metavar="A-B", help="such as 3, 2-5 or 10-")
    parser.add_argument("-o", "--output", metavar="FILE.py", help="default: NAME_export.py, numbered if that exists")
    add_selection(parser)


def run(options: argparse.Namespace) -> int:
    from replay.extract.export.files import write_program
    from replay.extract.reduction import Reduction
    from replay.extract.trim import Slice

    name = os.path.basename(options.trace)
    output = options.output or unused_name(os.path.splitext(name)[0] + "_export.py")
    what, about, marks, notes = "the whole trace", [], {}, []
    with Trace(options.trace) as trace, progress_bar(trace, "exporting"):
        events: Iterable[Event] = trace
        if options.finding is not None:
            finding = _finding(trace, options)
            events = Reduction(trace, finding, chosen_selection(options)).events()
            what = f"finding {options.finding} ({finding.rule} {finding.name})"
            about = [f"{finding.severity}: {finding.headline}", f"why: {finding.why}", f"fix: {finding.fix}"]
            marks = {each.call: f"vvv {each.note}" for each in finding.related}
            marks[finding.call] = f"vvv {finding.rule} shows here"
        elif options.frames is not None:
            events = kept = Slice(trace, options.frames)
            what, notes = str(kept), kept.notes
        exported = write_program(events, output, options.trace, [f"From {name}: {what}.", *about], marks)
    data = f", with its data in {exported.side_file}" if exported.side_file else ""
    lines = [f"note: {note}" for note in notes + exported.notes]
    lines.append(f"wrote {what} to {output}, in {plural(exported.calls, 'call')}{data}")
    print("\n".join(map(printable, lines)))
    return 0


def _finding(trace: Trace, options: argparse.Namespace) -> Finding:
    validate_into(log := FindingLog(trace.path, selection=chosen_selection(options)), trace)
    found = log.findings(notes=options.notes)
    ids = [] if options.finding.isdecimal() else [rule.id for rule in rules_named(options.finding)]
    number = next((n for n, each in enumerate(found) if each.rule in ids), len(found)) if ids else int(options.finding)
    if number >= len(found):
        have = f"{plural(len(found), 'finding')}, counted from 0" if found else "no findings"
        raise GltraceError(f"there is no finding {options.finding}: {trace.path} has {have} (see `gltrace validate`)")
    return found[number]
