"""Reads the tables that tools/generate_tables.py writes."""

import os
from functools import cache

_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data")


@cache
def read_table(name: str) -> str:
    with open(os.path.join(_FOLDER, name), encoding="utf-8") as file:
        return file.read()


def table_row(name: str, key: object) -> list[str]:
    """The fields after `key`, or none. A program uses few rows, so searching beats parsing the table."""
    table = read_table(name)
    start = table.find(f"\n{key}\t") + 1
    return table[start : table.index("\n", start)].split("\t")[1:] if start else []


def table_rows(name: str) -> list[list[str]]:
    return [line.split("\t") for line in read_table(name).splitlines()[1:]]
