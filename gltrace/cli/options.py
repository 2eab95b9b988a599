"""Options that several commands share."""

import argparse
import re


def add_format(parser: argparse.ArgumentParser, *others: str) -> None:
    parser.add_argument("--format", choices=("text", *others), default="text", help="default: text")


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
