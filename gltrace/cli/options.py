"""Options that several commands share."""

import argparse
import os
import re

from gltrace.rules.selection import Selection, project_selection, split_words
from gltrace.spec.capabilities import PROFILES


def add_format(parser: argparse.ArgumentParser, *others: str) -> None:
    parser.add_argument("--format", choices=("text", *others), default="text", help="default: text")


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


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 up")
    return int(text)


def number_range(text: str) -> range:
    """`N`, `A-B` or `A-`, ends included."""
    found = re.fullmatch(r"(\d+)(-(\d*))?", text)
    last = int(found[3] or (1 << 62 if found[2] else found[1])) if found else -1
    if not found or last < int(found[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a range such as 3, 2-5 or 10-")
    return range(int(found[1]), last + 1)


def byte_count(text: str) -> int:
    """K, M, G and T are powers of 1,024, with or without B or iB."""
    found = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) *(?:([KMGT])I?)?B?", text.strip().upper())
    count = int(float(found[1]) * 1024 ** " KMGT".index(found[2] or " ")) if found else 0
    if count < 1024:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size of 1K or more, such as 500M or 2G")
    return count
