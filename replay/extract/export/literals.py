"""Values as Python source. Nothing here lets a trace's text become code."""

import math
import re

from gltrace.report.calls import shortest_float
from gltrace.spelling import printable

_WIDTH = 120


def comment(text: str) -> str:
    shown = printable(text.strip())
    return f"# {shown if len(shown) <= 4 * _WIDTH else shown[: 4 * _WIDTH] + '...'}"


def identifier(text: str) -> str:
    """Needs a prefix, so that it cannot be a keyword or another variable."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:40]


def string(data: bytes) -> str:
    """Text of several lines keeps them."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return repr(data)
    escaped = "".join(c if c in "\n\t" else "\\" + c if c in '\\"' else printable(c) for c in text)
    return f'"""\\\n{escaped}"""' if "\n" in text else f'"{escaped}"'


def number(value: float, code: str = "d") -> str:
    if not isinstance(value, float):
        return str(int(value))
    if not math.isfinite(value):
        return f'float("{value}")'
    return repr(shortest_float(value) if code == "f" else value)
