"""Captures each test by itself, so that its trace stands alone whichever fixture made the context."""

import contextlib
import re
import sys
from collections.abc import Generator
from pathlib import Path

import pytest
import xxhash

from gltrace.errors import GltraceError
from gltrace.report.text import render_text
from gltrace.rules.base import RULES
from gltrace.rules.findings import Finding
from gltrace.rules.selection import Selection, project_selection, split_words
from gltrace.shim.session import Session

Hook = Generator[None, None, None]

_LONGEST_NAME = 120


class Tracing:
    def __init__(self, config: pytest.Config) -> None:
        try:
            self._selection = project_selection(str(config.rootpath)).checked()
            self._folder: Path = config.invocation_params.dir / config.getoption("gltrace_dir")
            self._folder.mkdir(parents=True, exist_ok=True)
        except (GltraceError, OSError) as error:
            raise pytest.UsageError(f"gltrace: {error}") from None
        self._session: Session | None = None
        self._expected: tuple[str, ...] = ()
        self._ignored: tuple[str, ...] = ()
        self._used_opengl = False

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Hook:
        self._read_markers(item)
        self._start(item, "")
        try:
            yield
        except BaseException as error:
            self._judge(item, "setup", error)
            raise

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Hook:
        yield from self._judged(item, "call")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> Hook:
        may_end_shared_fixtures = nextitem is None or nextitem.parent is not item.parent
        if (self._used_opengl or (may_end_shared_fixtures and "OpenGL" in sys.modules)) and not self._session:
            self._start(item, "-teardown")
        yield from self._judged(item, "teardown")

    def pytest_unconfigure(self, config: pytest.Config) -> None:
        if not hasattr(config, "workerinput"):  # Other workers may still need it.
            with contextlib.suppress(OSError):
                self._folder.rmdir()

    def _read_markers(self, item: pytest.Item) -> None:
        self._expected = self._ignored = ()
        self._used_opengl = False
        for marker in item.iter_markers("gltrace"):
            if marker.args or marker.kwargs.keys() - {"expect", "ignore"}:
                pytest.fail("the gltrace marker takes expect=RULES and ignore=RULES", pytrace=False)
            self._expected += split_words(marker.kwargs.get("expect", ()))
            self._ignored += split_words(marker.kwargs.get("ignore", ()))
        try:
            Selection(ignore=self._expected + self._ignored).checked()
        except GltraceError as error:
            raise pytest.fail.Exception(f"gltrace marker: {error}", pytrace=False) from None

    def _start(self, item: pytest.Item, suffix: str) -> None:
        name = re.sub(r"[^\w.]+", "-", item.nodeid, flags=re.ASCII).strip("-.")[-_LONGEST_NAME:]
        path = self._folder / f"{name}-{xxhash.xxh32_hexdigest(ascii(item.nodeid).encode())}{suffix}.gltrace"
        path.unlink(missing_ok=True)  # That of an earlier run.
        # What a test expects is looked for, whatever the project leaves out.
        wanted = Selection(ignore=self._expected)
        select = tuple(rule.id for rule in RULES.values() if self._selection.wants(rule) or not wanted.wants(rule))
        self._session = Session(
            str(path),
            program=item.name,
            selection=Selection(select, () if select else ("TEX",), self._selection.profile),
        )
        self._session.start(lazily=True)

    def _judged(self, item: pytest.Item, phase: str) -> Hook:
        try:
            yield
        except BaseException as error:
            self._judge(item, phase, error)
            raise
        self._judge(item, phase, None)

    def _judge(self, item: pytest.Item, phase: str, raised: BaseException | None) -> None:
        session, self._session = self._session, None
        if not session:
            return
        session.close()
        self._used_opengl, found = bool(session.calls), session.findings + session.notes
        unwanted = [each for each in session.findings if not _matches(each, self._expected + self._ignored)]
        absent = [word for word in self._expected if not any(_matches(each, (word,)) for each in found)]
        text = render_text(unwanted)
        if phase == "call" and not raised:
            text += "".join(f"expected a finding of {word}, and there was none\n" for word in absent)
        has_failed = raised and not isinstance(raised, pytest.skip.Exception | pytest.xfail.Exception)
        if session.calls and (text or has_failed):
            text += f"\nthe trace is {session.path}"
        elif session.path:
            Path(session.path).unlink(missing_ok=True)
        if text and raised:
            item.add_report_section(phase, "gltrace", text.strip())
        elif text:
            pytest.fail(text.strip(), pytrace=False)


def _matches(finding: Finding, words: tuple[str, ...]) -> bool:
    return not Selection(ignore=words).wants(RULES[finding.rule])
