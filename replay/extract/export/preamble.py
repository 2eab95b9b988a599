"""What comes before and after an exported program's calls: only the imports and helpers that it uses."""

import re
from collections.abc import Iterable
from importlib import resources

from gltrace.trace.records import ContextFacts, Drawable
from replay.extract.export.literals import comment
from replay.extract.export.names import Names

HELPERS = {
    source[4 : source.index("(")]: source.strip()
    for source in resources.files(__package__).joinpath("helpers.txt").read_text("utf-8").split("\n\n\n")
}
FIRST_LINE = '"""OpenGL calls from a trace, written by `gltrace export`. It needs PyOpenGL, glfw and NumPy."""'
_START = """\
{first_line}

{about}

import argparse
{ctypes}import os
import struct
import zlib
from contextlib import suppress
from pathlib import Path

os.environ.setdefault("PYOPENGL_ERROR_DEBUG_OUTPUT", "0")  # Or PyOpenGL 4 may raise an error at a later call.

import glfw
import numpy as np
from OpenGL.GL import *
{imports}


{helpers}


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--save", metavar="FILE.png", help="save the last frame")
parser.add_argument("--wait", action="store_true", help="stay until the window is closed")
options = parser.parse_args()
{variables}if not glfw.init():
    raise SystemExit("glfw cannot start: is there a display?")
"""
_GLUT_START = """\
glutInit()  # GLUT draws its shapes into any context, but only once it has a window.
glutCreateWindow(b"GLUT")
glutHideWindow()
"""
END = """
while options.wait and glfw.get_current_context() and not glfw.window_should_close(glfw.get_current_context()):
    glfw.wait_events()
glfw.terminate()
"""


def preamble(about: Iterable[str], names: Names, used: set[str], side_file: str) -> str:
    """`used` are the helpers and variables that the calls mention."""
    modules = sorted(names.imports, key=lambda module: ("raw" in module, module))
    imports = [f"from {module} import {', '.join(sorted(names.imports[module]))}" for module in modules]
    constants = [f"{name} = 0x{value:04X}" for name, value in sorted(names.constants.items())]
    variables = {"data": f"np.load(Path(__file__).with_name({side_file!a}), allow_pickle=False)", "mappings": "{}"}
    return _START.format(
        first_line=FIRST_LINE,
        about="\n".join(map(comment, about)),
        ctypes="import ctypes\n" * bool(used & {"ctypes", "pointers", "strings", "write_mapped"}),
        imports="\n".join(["from OpenGL.error import GLError", *imports, *[""] * bool(constants), *constants]),
        helpers="\n\n\n".join(source for name, source in HELPERS.items() if name in used),
        variables="".join(f"{name} = {value}\n" for name, value in variables.items() if name in used),
    ) + _GLUT_START * ("OpenGL.GLUT" in names.imports)


def words_used(statement: str) -> list[str]:
    """A word in a string may add a helper that is not needed, and no more."""
    return _WORDS.findall(statement)


_WORDS = re.compile(rf"\b({'|'.join(HELPERS)}|ctypes(?=\.)|data(?=\[\")|mappings)\b")


def window_arguments(facts: ContextFacts, drawable: Drawable, share: str | None) -> str:
    """Those of `open_window`, after the size."""
    version = (*facts.version, 0, 0)[:2]
    is_es = facts.profile == "es"
    older = (each for each in (((3, 0), (2, 0)) if is_es else ((4, 1), (3, 3))) if each < version)
    hints: dict[str, object] = {"share": share} if share else {}
    if facts.profile == "core":
        hints["OPENGL_PROFILE"] = "glfw.OPENGL_CORE_PROFILE"
    elif not is_es and version >= (3, 2):
        hints["OPENGL_PROFILE"] = "glfw.OPENGL_COMPAT_PROFILE"
    if facts.forward_compatible:
        hints["OPENGL_FORWARD_COMPAT"] = True
    if drawable.width:
        hints |= {"ALPHA_BITS": (*drawable.colour_bits, 0, 0, 0, 0)[3], "DEPTH_BITS": drawable.depth_bits}
        hints |= {"STENCIL_BITS": drawable.stencil_bits}
        hints |= {"SAMPLES": drawable.samples} if drawable.samples else {}
        hints |= {"SRGB_CAPABLE": True} if drawable.srgb else {}
        hints |= {} if drawable.double_buffered else {"DOUBLEBUFFER": False}
    api = "glfw.OPENGL_ES_API" if is_es else "glfw.OPENGL_API"
    return f"{api}, {[version, *older]},\n    " + ", ".join(f"{name}={value}" for name, value in hints.items())
