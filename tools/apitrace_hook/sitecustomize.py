"""apitrace replaces libGL or libEGL, and PyOpenGL opens others beside it. This leads those to apitrace too."""

import ctypes
import os

_initialise = ctypes.CDLL.__init__


def _through_libgl(library, name, *args, **keywords):
    is_split_library = any(part in str(name) for part in ("libOpenGL", "libGLX", "libGL.", "libGLES"))
    traced = "libEGL.so.1" if os.environ.get("PYOPENGL_PLATFORM") == "egl" else "libGL.so.1"
    _initialise(library, traced if is_split_library else name, *args, **keywords)


ctypes.CDLL.__init__ = _through_libgl
