"""What rules are made of."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from gltrace.model.context import Context
from gltrace.model.history import At
from gltrace.spec.enums import GL

ERROR, WARNING, NOTE = SEVERITIES = ("error", "warning", "note")
ENUM, VALUE, OPERATION = GL.INVALID_ENUM, GL.INVALID_VALUE, GL.INVALID_OPERATION

Clue = tuple[At, str]
"""A call that bears on a problem, and what it did. One without a source line is left out, but for imports."""


class Problem(NamedTuple):
    """One fault at one call."""

    rule: "Rule"
    headline: str
    why: str
    fix: str
    clues: tuple[Clue, ...]
    """Likeliest cause first."""
    severity: str
    spec: str
    gl_error: int = 0
    required: bool = True
    """False where a driver may raise `gl_error`, though the specification lists none."""
    via: str = ""
    unless: Callable[[], bool] | None = None
    """Set where only the rest of the trace can tell: true at its end if this was no fault after all."""

    def as_note(self) -> "Problem":
        return self._replace(severity=NOTE, unless=None)


class Rule(NamedTuple):
    id: str
    name: str
    severity: str
    section: str
    about: str

    @property
    def spec(self) -> str:
        return _citation(self.section)

    def problem(self, headline: str, why: str, fix: str, *clues: Clue, section: str = "") -> Problem:
        return Problem(self, headline, why, fix, clues, self.severity, _citation(section or self.section))

    def error(self, gl_error: int, why: str, fix: str, *clues: Clue, section: str = "") -> Problem:
        """A call that the specification forbids. Its headline is made from the call and the driver's answer."""
        return self.problem("", why, fix, *clues, section=section)._replace(gl_error=gl_error)

    def refusal(self, gl_error: int, why: str, fix: str, *clues: Clue, section: str = "") -> Problem:
        """A call that drivers are known to reject unasked. It is a finding only where this one did."""
        return self.error(gl_error, why, fix, *clues, section=section)._replace(required=False)


def _citation(section: str) -> str:
    return f"OpenGL 4.6 §{section}" if section[0].isdigit() else section


RULES: dict[str, Rule] = {}


def rule(rule_id: str, name: str, severity: str, section: str, about: str) -> Rule:
    RULES[rule_id] = Rule(rule_id, name, severity, section, " ".join(about.split()))
    return RULES[rule_id]


Check = TypeVar("Check", bound=Callable[[Any, Context], Iterable[Problem]])
CHECKS: defaultdict[type, list[Callable[[Any, Context], Iterable[Problem]]]] = defaultdict(list)


def checks(*operations: type) -> Callable[[Check], Check]:
    """Registers a check of these operations. It sees the state before the call, and changes nothing."""

    def register(check: Check) -> Check:
        for operation in operations:
            CHECKS[operation].append(check)
        return check

    return register
