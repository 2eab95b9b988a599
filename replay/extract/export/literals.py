"""Values as Python source. Nothing here lets a trace's text become code."""

import math
import re
import struct

from gltrace.report.text import printable

WIDTH = 120


def comment(text: str) -> str:
    shown = printable(text.strip())
    return f"# {shown if len(shown) <= 4 * WIDTH else shown[: 4 * WIDTH] + '...'}"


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
    if code == "f" and abs(value) < 3e38:
        shorter = (float(f"{value:.{digits}g}") for digits in (6, 7, 8, 9))
        return repr(next((each for each in shorter if struct.pack("f", each) == struct.pack("f", value)), value))
    return repr(value)
