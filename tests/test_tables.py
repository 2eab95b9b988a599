import gc
import hashlib
import importlib
import re

import generate_rule_page
import generate_tables
import pytest
from conftest import unavailable

from gltrace.driver import sizes
from gltrace.model.registry import Registry
from gltrace.spec import calls
from gltrace.spec.enums import GL, bit_names, enum_name
from gltrace.spec.pixels import PixelStore, pixel_layout


def test_the_committed_tables_are_what_the_generator_writes():
    registry = generate_tables.REGISTRY
    if not registry.exists() or hashlib.sha256(registry.read_bytes()).hexdigest() != generate_tables.REGISTRY_SHA256:
        unavailable("needs the gl.xml of 2022-05-05 (Debian 12: khronos-api)")
    stale = [path.name for path, text in generate_tables.generate().items() if path.read_text("utf-8") != text]
    assert not stale, "run tools/generate_tables.py"


def test_the_rule_page_is_what_the_rules_say():
    assert generate_rule_page.PAGE.read_text("utf-8") == generate_rule_page.generate(), "run generate_rule_page.py"


def test_every_length_can_be_worked_out():
    for function in map(calls.function, calls.function_names()):
        scalars = {parameter.name for parameter in function.parameters if not parameter.is_pointer}
        for length in filter(None, (parameter.length for parameter in function.parameters)):
            factors = [factor for factor in length.split("*") if not factor.isdigit()]
            assert length in sizes._RULES or scalars.issuperset(factors), (function.name, length)


def test_every_input_of_a_core_function_has_a_length():
    core = (name for name in calls.function_names() if any(p.startswith(("gl", "es")) for p in calls.providers(name)))
    unsized = [name for name in core for p in calls.function(name).parameters if p.kind == "in" and not p.length]
    assert unsized == []


def test_numbers_get_the_name_that_their_place_gives_them():
    assert [enum_name(1, "PrimitiveType"), enum_name(1, "BlendingFactor"), enum_name(1)] == ["GL_LINES", "GL_ONE", "1"]
    assert enum_name(GL.COMPARE_R_TO_TEXTURE) == "GL_COMPARE_REF_TO_TEXTURE"
    assert bit_names(0x4100, "ClearBufferMask") == "GL_DEPTH_BUFFER_BIT | GL_COLOR_BUFFER_BIT"


@pytest.mark.parametrize(
    ("store", "axes", "end"),
    [
        (PixelStore(), 2, 16 + 15),
        (PixelStore(alignment=1), 2, 30),
        (PixelStore(row_length=8, skip_rows=1, skip_pixels=2), 2, 24 + 6 + 24 + 15),
        (PixelStore(image_height=9, skip_images=1), 2, 16 + 15),
        (PixelStore(image_height=9, skip_images=1), 3, 9 * 16 + 16 + 15),
    ],
)
def test_a_transfer_pads_every_row_but_the_last(store, axes, end):
    assert pixel_layout(GL.RGB, GL.UNSIGNED_BYTE, (5, 2, 1), store, axes).end == end


def test_a_registry_finds_what_its_patterns_match():
    for module in ("gltrace.shim.session", "replay.soft.run", "replay.extract.analysis"):
        importlib.import_module(module)
    registries = [each for each in gc.get_objects() if type(each) is Registry]
    assert len(registries) > 5
    for function in map(calls.function, calls.function_names()):
        stem = re.sub(r"^gl|(ARB|EXT|OES|KHR)$", "", function.core_name)
        for registry in registries:
            matching = (handler for pattern, handler in registry._patterns if re.fullmatch(pattern, stem))
            assert registry.find(function) is next(matching, None), function.name
