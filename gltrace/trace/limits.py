"""What a trace may hold. Each is above what programs need, and past it a reader refuses. See docs/limits.md."""

from typing import Final

RECORDS_BYTES: Final = 64 << 20
BLOB_BYTES: Final = 2 << 30
"""Pixels and buffer data. GL gives the size of compressed images in 31 bits."""
NUMBERS_BYTES: Final = 16 << 20
"""An array of names, matrices or other numbers, which readers take apart."""
ARRAY_ITEMS: Final = 1 << 20
MAP_ITEMS: Final = 1 << 16
SITES: Final = 1 << 20
SIGNATURES: Final = 1 << 16
PARAMETERS: Final = 32

DEFAULT_FILE_BYTES: Final = 4 << 30
"""Where recording stops. Readers take any size."""
