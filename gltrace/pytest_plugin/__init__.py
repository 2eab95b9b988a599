"""pytest loads this wherever gltrace is installed, so without `--gltrace` it only declares its options."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

_MARKER = "gltrace(expect=RULES, ignore=RULES): under --gltrace, findings that the test must have, or may have"


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("gltrace")
    group.addoption("--gltrace", action="store_true", help="fail the tests that have an OpenGL texture fault")
    group.addoption(
        "--gltrace-dir", default="gltrace-traces", metavar="DIR", help="where their traces are kept: %(default)s"
    )


def pytest_load_initial_conftests(early_config: "pytest.Config") -> None:
    if early_config.known_args_namespace.gltrace:
        from gltrace.shim.installation import choose_ctypes_dispatch

        early_config.add_cleanup(choose_ctypes_dispatch())  # A conftest.py may be about to import PyOpenGL.


def pytest_configure(config: "pytest.Config") -> None:
    config.addinivalue_line("markers", _MARKER)
    if config.getoption("gltrace"):
        from gltrace.pytest_plugin.tracing import Tracing

        config.pluginmanager.register(Tracing(config), "gltrace-tracing")
