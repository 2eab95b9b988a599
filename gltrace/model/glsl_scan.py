"""What a shader's text says about its samplers and images. It errs towards "cannot tell"."""

import itertools
import re
from functools import lru_cache
from typing import NamedTuple

from gltrace.model.glsl_conditions import Conditions

_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_TOKEN = r"^[ \t]*#(?:\\\n|[^\n])*|\w+(?:\.\w+|\[\d+\])*|&&|\|\||\S"
_GUARDS = frozenset({"if", "else", "for", "while", "do", "switch"})
_SHORT_CIRCUITS = frozenset({"?", "&&", "||"})
_EXITS = frozenset({"return", "discard"})
_DEEPEST_CALL = 32
_DEEPEST_NESTING, _LONGEST_STATEMENT, _LONGEST_SOURCE = 64, 1 << 16, 1 << 20
_CLOSERS = {"(": ")", "{": "}"}
_NO_TEXELS = frozenset({"textureSize", "textureQueryLevels", "textureSamples", "imageSize", "imageSamples"})


def names_always_reached(source: str) -> set[str]:
    """Those looked up on every run. They are named as by the driver: `material.normals`, `maps[0]`."""
    functions = _functions(_tokens(source)) if _is_tractable(source) else {}
    reached: set[str] = set()
    _visit("main", functions, {}, reached, 0)
    return reached


class Uses(NamedTuple):
    picks_level: bool
    fetches_own_pixel: bool
    loads: bool
    stores: bool
    qualifier: str
    only_measured: bool


def describe_uses(name: str, sources: list[str]) -> Uses:
    """Lookups may go through the shader's own functions, so their kinds are judged by the whole text."""
    sources = sources if all(map(_is_tractable, sources)) else []
    text = "\n".join(map(_possible_text, sources))
    word = re.escape(name) + r"\b"
    qualifiers = set(re.findall(rf"\b(r[gba]*\d\w*)\b[^;()]*\)[^;(){{}}]*\b{word}", text))
    compiled = " ".join(token for source in sources for token in _tokens(source)) if "image" in text else ""
    return Uses(
        picks_level=not sources or bool(re.search(r"texelFetch|tex\w*(Lod|Grad)|textureGather", text)),
        fetches_own_pixel="texelFetch" in text and "gl_FragCoord" in text,
        loads=bool(re.search(rf"imageLoad\s*\(\s*{word}", compiled)),
        stores=bool(re.search(rf"image(Store|Atomic\w+)\s*\(\s*{word}", compiled)),
        qualifier=qualifiers.pop() if len(qualifiers) == 1 else "",
        only_measured=_is_only_measured(word, text),
    )


@lru_cache(maxsize=16)
def _is_tractable(source: str) -> bool:
    """Scanning takes the square of the nesting, and of a statement's length."""
    if len(source) > _LONGEST_SOURCE:
        return False
    code = re.sub(_COMMENT, " ", source, flags=re.DOTALL)
    depths = itertools.accumulate(1 if bracket in "({" else -1 for bracket in re.findall("[(){}]", code))
    return max(depths, default=0) <= _DEEPEST_NESTING and max(map(len, re.split("[;()]", code))) <= _LONGEST_STATEMENT


def _is_only_measured(word: str, text: str) -> bool:
    """Whether each mention but its declarations asks for its size, levels or samples."""
    measured = len(re.findall(rf"\b(?:{'|'.join(_NO_TEXELS)})\w*\s*\(\s*{word}", text))
    declared = len(re.findall(rf"\buniform\b[^;()]*\b{word}", text))
    return 0 < measured == len(re.findall(rf"\b{word}", text)) - declared


@lru_cache(maxsize=16)
def _possible_text(source: str) -> str:
    """Without comments, and without code that is certainly not compiled."""
    conditions, kept = Conditions(), []
    for line in re.sub(_COMMENT, " ", source, flags=re.DOTALL).replace("\\\n", "").splitlines():
        if line.lstrip().startswith("#"):
            conditions.take(line)
        kept += [line] * (conditions.compiled is not False)
    return "\n".join(kept)


def _tokens(source: str) -> list[str]:
    """Code that may not be compiled is dropped. Where it could skip what follows, a guarded return takes its place."""
    tokens: list[str] = []
    braces, conditions = 0, Conditions()
    for token in re.findall(_TOKEN, re.sub(_COMMENT, " ", source, flags=re.DOTALL), flags=re.MULTILINE):
        if token.lstrip().startswith("#"):
            conditions.take(token)
        elif conditions.compiled and not (braces and _diverts(conditions.expansion(token))):
            braces += (token == "{") - (token == "}")
            tokens.append(token)
        elif conditions.compiled is not False and braces and _diverts(f"{token} {conditions.expansion(token)}"):
            tokens += ["if", "(", ")", "return", ";"]
    return tokens


def _diverts(text: str) -> bool:
    return not (_EXITS | _GUARDS | _SHORT_CIRCUITS).isdisjoint(re.findall(_TOKEN, text))


def _closing(tokens: list[str], start: int) -> int:
    """The index of the bracket that closes the one at `start`."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += (tokens[index] == tokens[start]) - (tokens[index] == _CLOSERS[tokens[start]])
        if not depth:
            return index
    return len(tokens)


def _split_arguments(tokens: list[str]) -> list[list[str]]:
    arguments: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token == "(") - (token == ")")
        if token == "," and not depth:
            arguments.append([])
        else:
            arguments[-1].append(token)
    return arguments


def _functions(tokens: list[str]) -> dict[str, tuple[list[str], list[str]]]:
    """Each function's parameter names, and the part of its body that always runs."""
    functions: dict[str, tuple[list[str], list[str]]] = {}
    index = 1
    while index < len(tokens):
        if tokens[index] == "(":
            name, close = tokens[index - 1], _closing(tokens, index)
            parameters = [words[-1] for words in _split_arguments(tokens[index + 1 : close]) if words]
            index = close
            if tokens[close + 1 : close + 2] == ["{"]:
                index = _closing(tokens, close + 1)
                overloaded = name in functions
                functions[name] = (parameters, [] if overloaded else _unguarded(tokens[close + 2 : index]))
        index += 1
    return functions


def _statement_end(body: list[str], index: int) -> int:
    while index < len(body) and body[index] != ";":
        if body[index] == "{":
            return _closing(body, index)
        index = (_closing(body, index) if body[index] == "(" else index) + 1
    return index


def _unguarded(body: list[str]) -> list[str]:
    kept: list[str] = []
    index = 0
    while index < len(body):
        end = _statement_end(body, index)
        statement = body[index : end + 1]
        head = statement
        if statement[0] in _GUARDS:
            has_condition = statement[0] in ("if", "switch") and statement[1:2] == ["("]
            head = statement[1 : _closing(statement, 1) + 1] if has_condition else []
        cut = next((i for i, token in enumerate(head) if token in _SHORT_CIRCUITS or token == "{"), len(head))
        kept += [*head[:cut], *")" * (head[:cut].count("(") - head[:cut].count(")"))]
        if _EXITS.intersection(statement):
            break
        index = end + 1
    return kept


def _visit(
    name: str, functions: dict[str, tuple[list[str], list[str]]], aliases: dict[str, str], reached: set[str], depth: int
) -> None:
    """Adds the first argument of each built-in call, following the calls to the shader's own functions."""
    _, body = functions.get(name, ([], []))
    for index, token in enumerate(body[:-1]):
        if body[index + 1] != "(" or token in _NO_TEXELS:
            continue
        arguments = _split_arguments(body[index + 2 : _closing(body, index + 1)])
        names = [aliases.get(words[0], words[0]) if len(words) == 1 else "" for words in arguments]
        visit = f"{token}({','.join(names)})"
        if token not in functions:
            if token.startswith(("tex", "shadow", "image")):
                reached.add(names[0])
        elif depth < _DEEPEST_CALL and visit not in reached:
            reached.add(visit)
            _visit(token, functions, dict(zip(functions[token][0], names)), reached, depth + 1)
