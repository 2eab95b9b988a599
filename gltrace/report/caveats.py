"""What a reader has to know of a trace that is not a whole recording."""

from gltrace.trace.records import Header

WITHOUT_DRIVER = (
    "that rules out the checks of draws with shaders, of limits, versions and extensions, and of leaks and unused "
    "textures, and GL errors are those that the specification requires of texture calls"
)


def stopped_note(path: str) -> str:
    return f"{path}: recording stopped before the program ended, so its later calls are not here"


def import_note(header: Header) -> str:
    """Empty for a trace that gltrace recorded."""
    if not header.imported_from:
        return ""
    if header.has_driver:
        return (
            f"from {header.imported_from}; GL errors, limits, samplers and read-backs are those of a replay at import"
        )
    return f"from {header.imported_from}, without a driver; {WITHOUT_DRIVER}"
