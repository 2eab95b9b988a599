"""Generates gltrace/spec/data from the Khronos gl.xml (Debian: khronos-api) and call_exceptions.py.

Usage: python tools/generate_tables.py [GL_XML]
"""

import re
import sys
import xml.etree.ElementTree as ET
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import call_exceptions as exceptions

REGISTRY = Path("/usr/share/khronos-api/gl.xml")
REGISTRY_SHA256 = "8a94d21200a2ebc8aae39db0fd445c8ecfff4a424d8fb8cddf37ce770f81defc"
"""Of the gl.xml that the committed tables come from, dated 2022-05-05."""
DATA = Path(__file__).parent.parent / "gltrace" / "spec" / "data"

# The struct code of each C type, on a 64-bit machine.
TYPES_BY_CODE = {
    "": "void",
    "b": "GLbyte",
    "B": "GLubyte GLboolean GLchar GLcharARB",
    "h": "GLshort",
    "H": "GLushort GLhalfNV",
    "i": "GLint GLsizei GLfixed GLclampx",
    "I": "GLuint GLenum GLbitfield GLhandleARB",
    "q": "GLint64 GLint64EXT GLintptr GLintptrARB GLsizeiptr GLsizeiptrARB GLvdpauSurfaceNV",
    "Q": "GLuint64 GLuint64EXT",
    "f": "GLfloat GLclampf",
    "d": "GLdouble GLclampd",
    "P": "GLsync GLUquadric GLUnurbs GLUTfont",
}
CODES = {name: code for code, names in TYPES_BY_CODE.items() for name in names.split()}
SCALAR_KINDS = {"GLenum": "enum", "GLbitfield": "bits", "GLboolean": "bool"}


class Declared(NamedTuple):
    """A parameter or a result as its source declares it."""

    name: str
    c_type: str
    group: str = ""
    handle: str = ""
    length: str = ""


class Command(NamedTuple):
    name: str
    alias: str
    result: Declared
    parameters: list[Declared]


def registry_commands(registry: ET.Element) -> Iterator[Command]:
    def declared(element: ET.Element) -> Declared:
        name = element.findtext("name", "")
        c_type = "".join(element.itertext()).rpartition(name)[0]
        return Declared(name, c_type, element.get("group", ""), element.get("class", ""), element.get("len", ""))

    for command in registry.iterfind("commands/command"):
        result, *parameters = (declared(part) for part in command if part.tag in ("proto", "param"))
        alias = "".join(alias.attrib["name"] for alias in command.iterfind("alias"))
        yield Command(result.name, alias, result._replace(name="return"), parameters)


def library_commands() -> Iterator[Command]:
    def declared(text: str) -> Declared:
        c_type, name, length = re.findall(r"(.*?)(\w+)(?:\[(.*)\])?$", text)[0]
        return Declared(name, c_type, handle=exceptions.LIBRARY_HANDLES.get(c_type.strip(), ""), length=length)

    for line in exceptions.LIBRARY_FUNCTIONS:
        result, name, parameters = re.findall(r"(\w+) (\w+)\((.*)\)", line)[0]
        yield Command(name, "", declared(f"{result} return"), [declared(p) for p in parameters.split(", ") if p])


def exception(table: dict[str, str], command: Command, suffix: str = "", default: str = "") -> str:
    names = (command.name + suffix, command.alias + suffix)
    return next((value for pattern, value in table.items() for name in names if re.fullmatch(pattern, name)), default)


def code_and_kind(c_type: str) -> tuple[str, str]:
    base = re.sub(r"const|\*", "", c_type).strip()
    depth = c_type.count("*")
    if base not in CODES:
        return "P", "opaque"
    if not depth:
        return CODES[base], SCALAR_KINDS.get(base, "value")
    code = "P" if depth > 1 else CODES[base] or "B"
    if "const" not in c_type:
        return code, "out"
    if base.startswith("GLchar"):
        return code, "text" if depth == 1 else "texts"
    return code, "in" if depth == 1 else "opaque"


def registry_length(command: Command, declared: Declared) -> str:
    """The registry's `len` where it is a plain product, and for uniforms what the function's name says."""
    if shape := re.match(r"gl(?:Program)?Uniform(Matrix)?([1-4])(?:x([2-4]))?\w+v", command.name):
        is_matrix, columns, rows = shape.groups()
        return f"count*{int(columns) * int(rows or columns) if is_matrix else columns}"
    if declared.length == "COMPSIZE(pname)":
        return "@pname"
    length = re.sub(r"^COMPSIZE\((count|n)\)$", r"\1", declared.length)
    scalars = {parameter.name for parameter in command.parameters if "*" not in parameter.c_type}
    return length if all(factor.isdigit() or factor in scalars for factor in length.split("*")) else ""


def describe(command: Command, declared: Declared, core: Declared) -> str:
    suffix = f".{declared.name}"
    code, kind = code_and_kind(declared.c_type)
    kind = exception(exceptions.KINDS, command, suffix, kind)
    handle = declared.handle or core.handle
    handle = exception(exceptions.HANDLES, command, suffix, exceptions.HANDLE_SYNONYMS.get(handle, handle))
    length = buffer = ""
    if declared.name == "return":
        if "*" in declared.c_type:
            code, kind = "P", "text" if "GLubyte" in declared.c_type else "opaque"
    elif kind == "text":
        length = next((p.name for p in command.parameters if re.fullmatch(r"length|(name|string)?len", p.name)), "")
    elif "*" in declared.c_type:
        length = exception(exceptions.LENGTHS, command, suffix, registry_length(command, declared))
        buffer = exception(exceptions.BUFFERS, command, suffix)
    group = declared.group if kind in ("enum", "bits") else ""
    return ",".join((declared.name, code, kind, group, handle, length, buffer)).rstrip(",")


def providers(registry: ET.Element, tag: str) -> dict[str, list[str]]:
    """For each `command` or `enum`, the versions (`gl4.5`, `es3.0`) and extensions that bring it."""
    found = defaultdict(list)
    for source in (*registry.iterfind("feature"), *registry.iterfind("extensions/extension")):
        api = {"gl": "gl", "gles1": "es", "gles2": "es"}.get(source.get("api", ""))
        is_extension = source.tag == "extension"
        label = source.attrib["name"].removeprefix("GL_") if is_extension else f"{api}{source.get('number')}"
        for name in {item.attrib["name"] for item in source.iterfind(f"require/{tag}")}:
            if is_extension or api:
                found[name].append(label)
    return found


def enum_providers(registry: ET.Element, values: dict[str, int]) -> dict[int, str]:
    by_value = defaultdict(set)
    for name, sources in providers(registry, "enum").items():
        if 0x200 <= (value := values[name.removeprefix("GL_")]) < 0x10000:
            by_value[value].update(sources)
    for name, extension in exceptions.UNLISTED_PROVIDERS.items():
        by_value[values[name]].add(extension)
    return {value: " ".join(sorted(sources)) for value, sources in sorted(by_value.items())}


def two_columns(heading: str, rows: dict) -> str:
    return f"{heading}\n" + "".join(f"{key}\t{value}\n" for key, value in rows.items())


def call_table(registry: ET.Element) -> str:
    commands = {command.name: command for command in (*registry_commands(registry), *library_commands())}
    lines, sources = [], providers(registry, "command")
    for command in commands.values():
        core = commands.get(command.alias, command)
        if len(core.parameters) != len(command.parameters):
            core, command = command, command._replace(alias="")
        pairs = zip((command.result, *command.parameters), (core.result, *core.parameters))
        described = (describe(command, *pair) for pair in pairs)
        lines.append(
            "\t".join(
                (
                    command.name,
                    command.alias,
                    exception(exceptions.ROLES, command),
                    " ".join(sources[command.name]),
                    *described,
                )
            )
        )
    return "\n".join(sorted(lines)) + "\n"


def enum_tables(registry: ET.Element) -> tuple[dict[str, int], dict[str, str]]:
    """Each enum's value, and each group's members. Of several names for one value, the newest core one leads."""
    core = dict.fromkeys(enum.attrib["name"] for enum in registry.iterfind("feature[@api='gl']/require/enum"))
    age = {name: -position for position, name in enumerate(core)}

    def preference(enum: ET.Element) -> tuple[int, bool]:
        name = enum.attrib["name"]
        return 0 if name.endswith("_BINDING") and name in age else age.get(name, 1), not name.endswith(
            ("_ARB", "_EXT", "_KHR")
        )

    enums = sorted(registry.iterfind("enums/enum"), key=preference)
    values: dict[str, int] = {}
    groups = defaultdict(list)
    for enum in enums:
        name = enum.attrib["name"].removeprefix("GL_")
        values.setdefault(name, int(enum.attrib["value"], 0))
        for group in filter(None, enum.get("group", "").split(",")):
            groups[group].append(name)
    return values, {group: " ".join(names) for group, names in sorted(groups.items())}


def generate(registry_path: Path = REGISTRY) -> dict[Path, str]:
    registry = ET.parse(registry_path).getroot()
    values, groups = enum_tables(registry)
    return {
        DATA / "calls.tsv": "function\tcore name\trole\tproviders\tresult\tparameters\n" + call_table(registry),
        DATA / "enums.tsv": two_columns("name\tvalue", values),
        DATA / "providers.tsv": two_columns("enum\tproviders", enum_providers(registry, values)),
        DATA / "groups.tsv": two_columns("group\tenums", groups),
    }


if __name__ == "__main__":
    for path, text in generate(*map(Path, sys.argv[1:])).items():
        path.write_text(text, encoding="utf-8")
