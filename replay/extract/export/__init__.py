"""Writes events as a PyOpenGL program. Text from a trace reaches it only through `literals.py`."""
