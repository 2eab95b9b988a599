"""Follows #define and #if through a shader. None stands for "cannot tell", as with a macro of the driver's."""

import operator
import re

_COMPARISONS = {
    **{"==": operator.eq, "!=": operator.ne, "<=": operator.le},
    **{">=": operator.ge, "<": operator.lt, ">": operator.gt},
}
_LONGEST_CONDITION = 400
Truth = bool | None


def _any(values: list[Truth]) -> Truth:
    return True if True in values else None if None in values else False


def _not(value: Truth) -> Truth:
    return None if value is None else not value


def _all(values: list[Truth]) -> Truth:
    return _not(_any([_not(value) for value in values]))


class Conditions:
    def __init__(self) -> None:
        self.compiled: Truth = True
        """For the text after the last directive."""
        self._macros: dict[str, str | None] = {}
        self._texts: dict[str, str] = {}
        self._includes = False
        self._blocks: list[list[Truth]] = []
        """For each open #if, the conditions of its branches so far."""

    def take(self, directive: str) -> None:
        word, rest = re.findall(r"#\s*(\w*)\s*(.*)", directive.replace("\\\n", ""), flags=re.DOTALL)[0]
        name = re.split(r"\W", rest)[0]
        condition = {"ifdef": f"defined {name}", "ifndef": f"!defined {name}", "else": "1"}.get(word, rest)
        if word in ("if", "ifdef", "ifndef"):
            self._blocks.append([self._evaluate(condition)])
        elif word in ("elif", "else") and self._blocks:
            self._blocks[-1].append(self._evaluate(condition))
        elif word == "endif" and self._blocks:
            self._blocks.pop()
        elif word in ("define", "undef") and self.compiled is not False:
            self._macros[name] = rest[len(name) :].strip() if self.compiled else None
            inner = (self.expansion(each)[:_LONGEST_CONDITION] for each in set(re.findall(r"\w+", rest)))
            self._texts[name] = " ".join([rest, *inner])
            if word == "undef" and self.compiled:
                del self._macros[name]
        elif word == "version":
            number, *profile = rest.split() or [""]
            self._macros["__VERSION__"] = number
            self._macros.update({"GL_ES": "1"} if profile == ["es"] or number == "100" else {})
        self._includes |= word == "include"
        self.compiled = _all([_all([last, _not(_any(earlier))]) for *earlier, last in self._blocks])

    def expansion(self, name: str) -> str:
        """All that a macro was ever defined as."""
        return self._texts.get(name, "")

    def _is_defined(self, name: str) -> Truth:
        if name in self._macros:
            return self._macros[name] is not None or None
        return None if self._includes or (name.startswith(("GL_", "__")) and name != "GL_ES") else False

    def _evaluate(self, text: str) -> Truth:
        """Takes `defined`, whole numbers, comparisons and logic, and reduces the innermost brackets first."""
        if len(text) > _LONGEST_CONDITION:
            return None
        words = {True: " 1 ", False: " 0 ", None: " ? "}
        text = re.sub(
            r"\bdefined\s*(?:\(\s*(\w+)\s*\)|(\w+))", lambda found: words[self._is_defined(found[1] or found[2])], text
        )
        text = re.sub(r"\b[A-Za-z_]\w*", lambda found: self._number(found[0]), text)
        while found := re.search(r"\(([^()]*)\)", text):
            inner = found[1] if found[1].strip().isdecimal() else words[_logic(found[1])]
            text = text[: found.start()] + inner + text[found.end() :]
        return _logic(text)

    def _number(self, name: str) -> str:
        value = self._macros.get(name) or ""
        value = self._macros.get(value) or value
        return value if re.fullmatch(r"[0-9]{1,9}", value) else "0" if self._is_defined(name) is False else "?"


def _logic(text: str) -> Truth:
    return _any([_all([_comparison(term) for term in either.split("&&")]) for either in text.split("||")])


def _comparison(text: str) -> Truth:
    if found := re.fullmatch(r"\s*([0-9]+)\s*([=!<>]=|[<>])\s*([0-9]+)\s*", text):
        return bool(_COMPARISONS[found[2]](int(found[1]), int(found[3])))
    found = re.fullmatch(r"\s*(!?)\s*([0-9]+)\s*", text)
    return bool(int(found[2])) != bool(found[1]) if found else None
