import conformance
from conftest import ROOT, unavailable


def test_a_varied_slice_of_piglit_agrees(python, display, mesa):
    if not conformance.PIGLIT.exists():
        unavailable("piglit is not installed")
    result = python(ROOT / "tools/conformance.py", "--slice", 30, env=display, timeout=600)
    assert result.returncode == 0 and " 30 tests" in result.stdout, result.stdout + result.stderr
