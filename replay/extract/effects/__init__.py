"""What each function reads and writes. A function that has no effect here is not understood, and nothing is dropped."""

from gltrace.eager_imports import eager_imports

with eager_imports():
    from replay.extract.effects import drawing, objects, programs, settings, transfers
    from replay.extract.effects.registry import EFFECTS

__all__ = ["EFFECTS", "drawing", "objects", "programs", "settings", "transfers"]
