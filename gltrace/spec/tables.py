"""Reads the tables that tools/generate_tables.py writes."""

import os
from bisect import bisect_left
from functools import cache

_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data")


def read_table(name: str) -> str:
    with open(os.path.join(_FOLDER, name), encoding="utf-8") as file:
        return file.read()


def table_row(name: str, key: object) -> list[str]:
    """The fields after `key`, or none. A program uses few rows, so searching beats parsing the table."""
    lines, start = _sorted_lines(name), f"{key}\t"
    found = bisect_left(lines, start)
    return lines[found].split("\t")[1:] if found < len(lines) and lines[found].startswith(start) else []


@cache
def _sorted_lines(name: str) -> list[str]:
    return sorted(read_table(name).split("\n")[1:])


def table_rows(name: str) -> list[list[str]]:
    return [line.split("\t") for line in read_table(name).splitlines()[1:]]
