"""Which rules to report: from options, from `[tool.gltrace]` in pyproject.toml, and from comments in the program."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gltrace.errors import GltraceError
from gltrace.model.history import At
from gltrace.rules.base import ERROR, RULES, Problem, Rule, rule
from gltrace.spec.capabilities import PROFILES
from gltrace.trace.records import Site

# fmt: off
MISSPELT = rule("TEX002", "unknown-rule-in-comment", ERROR, "docs/usage.md",
    """A `# gltrace: ignore[...]` comment holds a word that is no rule's id, prefix or name, so it silences nothing.
    Comments are read wherever a call is checked or has a finding, which a repeat of a clean call is not.""")
# fmt: on

_COMMENT = r"#\s*gltrace:\s*ignore\b(?:(?:\s*\[|:?\s+(?=(?i:TEX)\d))([^\]#]*))?"


class Selection(NamedTuple):
    """Each word is a rule's id, a prefix of ids such as TEX1, or a rule's name."""

    select: tuple[str, ...] = ()
    """Empty for all rules."""
    ignore: tuple[str, ...] = ()
    profile: str | None = None

    def wants(self, rule: Rule) -> bool:
        """The longer word wins, so that TEX1 can be ignored and TEX101 selected, or the other way round."""
        selected, ignored = (max((_closeness(word, rule) for word in words), default=0) for words in self[:2])
        return selected > ignored if self.select else not ignored

    def checked(self, *, final: bool = True) -> "Selection":
        """Not `final` where an option may yet add a profile."""
        for word in (*self.select, *self.ignore):
            if not names_a_rule(word):
                raise unknown_rule(word)
        if self.profile and self.profile not in PROFILES:
            raise GltraceError(f"there is no profile {self.profile}; choose from {', '.join(PROFILES)}")
        chosen = [rule.id for rule in RULES.values() if self.wants(rule)]
        if final and self.select and chosen and not self.profile and all(rule.startswith("TEX9") for rule in chosen):
            raise GltraceError(f"the selected rules need a profile; choose from {', '.join(PROFILES)}")
        return self


ALL_RULES = Selection()


def _closeness(word: str, rule: Rule) -> int:
    if word.lower() == rule.name:
        return len(rule.id)
    return len(word) if word and rule.id.startswith(word.upper()) else 0


def _comment(line: str) -> re.Match[str] | None:
    return re.search(_COMMENT, line) if "gltrace" in line else None


def has_comment(site: Site | None) -> bool:
    return any(place and _comment(place.text) for place in site or ())


def rules_named(word: str) -> list[Rule]:
    """By id, prefix or name."""
    if not (found := sorted(rule for rule in RULES.values() if _closeness(word, rule))):
        raise unknown_rule(word)
    return found


def nearest_rule(word: str) -> Rule:
    import difflib

    by_word = {key.lower(): rule for rule in RULES.values() for key in (rule.id, rule.name)}
    return by_word[difflib.get_close_matches(word.lower().replace("_", "-"), by_word, n=1, cutoff=0)[0]]


def names_a_rule(word: str) -> bool:
    return any(_closeness(word, rule) for rule in RULES.values())


def unknown_rule(word: str) -> GltraceError:
    nearest = nearest_rule(word)
    return GltraceError(f"there is no rule {word}; the nearest is {nearest.id} {nearest.name}")


def split_words(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(
        word for text in ([texts] if isinstance(texts, str) else texts) for word in re.findall(r"[^\s,]+", text)
    )


def comment_ignores(line: str, rule: Rule) -> bool:
    """A bare `# gltrace: ignore` covers every rule."""
    found = _comment(line)
    if not found:
        return False
    return found[1] is None or any(_closeness(word, rule) for word in split_words(found[1]))


def misspelt_comments(at: At) -> Iterator[Problem]:
    index, site = at
    for place in filter(None, site or ()):
        found = _comment(place.text)
        for word in split_words(found[1] or "") if found else ():
            if not names_a_rule(word):
                nearest = nearest_rule(word)
                yield MISSPELT.problem(
                    "a `gltrace: ignore` comment names a rule that does not exist",
                    str(unknown_rule(word)),
                    f"write {nearest.id} or {nearest.name}, if that is the one meant",
                    ((index, Site(place, place)), "the comment is here"),
                )


def project_selection(folder: str) -> Selection:
    """From the nearest pyproject.toml at or above `folder` that has a [tool.gltrace] table."""
    path = os.path.join(folder, "pyproject.toml")
    table = _read_table(path) if os.path.isfile(path) else None
    if table is None:
        parent = os.path.dirname(folder)
        return ALL_RULES if parent == folder else project_selection(parent)
    try:
        for key, value in table.items():
            if key not in Selection._fields:
                raise GltraceError(f"there is no setting {key}; choose from {', '.join(Selection._fields)}")
            items = value if isinstance(value, list) and key != "profile" else [value]
            if not all(isinstance(item, str) for item in items):
                raise GltraceError(f"{key} must be " + ("a string" if key == "profile" else "a list of strings"))
        words = (split_words(table.get(key, ())) for key in ("select", "ignore"))  # type: ignore[arg-type]
        return Selection(next(words), next(words), str(table.get("profile", "")) or None).checked(final=False)
    except GltraceError as error:
        raise GltraceError(f"{path}, [tool.gltrace]: {error}") from None


def _read_table(path: str) -> dict[str, object] | None:
    try:
        with open(path, "rb") as file:
            content = file.read()
        if b"gltrace" not in content.replace(b"\0", b""):
            return None  # Someone else's file, whatever state it is in, and no parser to import.
        import tomllib

        tools = tomllib.loads(content.decode("utf-8-sig")).get("tool")
    except UnicodeDecodeError:
        raise GltraceError(f"cannot read {path}: TOML allows no other encoding, so save it as UTF-8") from None
    except (OSError, ValueError) as error:
        raise GltraceError(f"cannot read {path}: {error}") from None
    table = tools.get("gltrace") if isinstance(tools, dict) else None
    if table is None or isinstance(table, dict):
        return table
    raise GltraceError(f"{path}: tool.gltrace must be a table, headed [tool.gltrace]")
