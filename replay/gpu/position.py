"""The call that the driver was last given, in memory that a parent process can still read after a crash."""

import mmap
from typing import Final

CURRENT_CALL: Final = memoryview(mmap.mmap(-1, 8)).cast("q")
CURRENT_CALL[0] = -1
