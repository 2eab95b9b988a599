"""How counts, and text from a trace, are written in any output."""


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def printable(text: str) -> str:
    """Text from a trace on one line, spelled so that no terminal obeys it, and no CI runner that reads the log."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    if text.lstrip().startswith("::"):
        text = text.replace(":", r"\x3a", 1)
    return _without_log_commands(text, r"\x23") if "##" in text else text


def json_text(value: object, indent: int | None = None) -> str:
    import json  # Not for the traced process.

    return _without_log_commands(json.dumps(value, indent=indent), r"\u0023")


def _without_log_commands(text: str, hash_sign: str) -> str:
    """GitHub and Azure obey these anywhere in a line."""
    return text.replace("##[", f"#{hash_sign}[").replace("##vso[", f"#{hash_sign}vso[")
