"""Reaches a traced program's Python children through PYTHONPATH (see ../children.py), and then leaves no mark.

The child may be any Python, with or without gltrace, so this imports nothing until OpenGL is about to be.
"""

import os
import sys


class StartAtOpenGL:
    def __init__(self, settings):  # type: ignore[no-untyped-def]
        self.settings = settings

    def find_spec(self, name, path=None, target=None):  # type: ignore[no-untyped-def]
        if name in ("OpenGL", "glfw") and self.settings is not None:
            settings, self.settings = self.settings, None
            try:
                from gltrace.eager_imports import eager_imports

                with eager_imports():
                    from gltrace.shim.children import start_inherited
            except (ImportError, SyntaxError):
                return
            start_inherited(settings)


def main() -> None:
    folder = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    settings, search_path = os.environ.pop("GLTRACE_CHILD", None), os.environ.pop("PYTHONPATH", "")
    if os.pathsep in search_path:
        os.environ["PYTHONPATH"] = search_path.replace(folder + os.pathsep, "", 1)
    if settings is not None:
        os.putenv("GLTRACE_CHILD", settings)
        os.putenv("PYTHONPATH", search_path)
        sys.meta_path.insert(0, StartAtOpenGL(settings))  # type: ignore[no-untyped-call]
    this = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # type: ignore[import-not-found]  # noqa: F401  The one that this stands in front of.
    except ImportError:
        sys.modules["sitecustomize"] = this


if __name__ == "sitecustomize":
    main()
