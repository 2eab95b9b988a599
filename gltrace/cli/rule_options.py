"""The options that choose which findings are reported."""

import argparse
import os

from gltrace.rules.selection import Selection, project_selection, split_words
from gltrace.spec.capabilities import PROFILES


def add_selection(parser: argparse.ArgumentParser) -> None:
    for option, meaning in (("--select", "report only these"), ("--ignore", "do not report these")):
        words = f"{meaning}: ids, prefixes such as TEX1, or names, with commas between"
        parser.add_argument(option, action="append", default=[], metavar="RULES", help=words)
    parser.add_argument(
        "--profile", metavar="NAME", help=f"also report what this does not guarantee: {', '.join(PROFILES)}"
    )
    parser.add_argument("--notes", action="store_true", help="show notes too")


def chosen_selection(options: argparse.Namespace) -> Selection:
    """`--select` replaces what pyproject.toml selects and ignores. `--ignore` adds to it."""
    project, select = project_selection(os.getcwd()), split_words(options.select)
    ignore = (() if select else project.ignore) + split_words(options.ignore)
    return Selection(select or project.select, ignore, options.profile or project.profile).checked()
