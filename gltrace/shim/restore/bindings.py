"""Brings the trace's bindings into line with the driver's, restoring each object that they lead to."""

import contextlib
from collections.abc import Iterable, Iterator

from gltrace.driver.buffers import BINDINGS, BUFFER_FEATURES
from gltrace.driver.functions import Driver
from gltrace.driver.sizes import pixel_store, pixel_store_names
from gltrace.driver.targets import find_target
from gltrace.driver.vertex_arrays import (
    FIXED_ARRAYS,
    GENERIC,
    TEXTURE_COORD,
    Slot,
    enabled_array,
    is_enabled,
    switching_call,
)
from gltrace.model.history import NEVER
from gltrace.shim.restore import objects
from gltrace.shim.restore.lists import Part
from gltrace.shim.restore.programs import restore_pipeline, restore_program, restore_uniforms
from gltrace.shim.restore.render_state import legacy_unit_steps
from gltrace.shim.restore.scribe import Scribe, Step
from gltrace.shim.restore.textures import restore_texture
from gltrace.spec.enums import GL, VALUES, enums
from gltrace.spec.features import TARGET_FEATURES
from gltrace.spec.targets import FIXED_FUNCTION_TARGETS, TARGETS

_MOST_UNITS = 32
_INDEXED_BUFFERS = {
    "UNIFORM_BUFFER": (GL.MAX_UNIFORM_BUFFER_BINDINGS, 24),
    "SHADER_STORAGE_BUFFER": (GL.MAX_SHADER_STORAGE_BUFFER_BINDINGS, 8),
    "ATOMIC_COUNTER_BUFFER": (GL.MAX_ATOMIC_COUNTER_BUFFER_BINDINGS, 4),
    "TRANSFORM_FEEDBACK_BUFFER": (GL.MAX_TRANSFORM_FEEDBACK_SEPARATE_ATTRIBS, 4),
}
"""The driver's limit, and how many bindings are worth asking about before every draw."""
_IMAGE_FIELDS = enums("""IMAGE_BINDING_NAME IMAGE_BINDING_LEVEL IMAGE_BINDING_LAYERED IMAGE_BINDING_LAYER
    IMAGE_BINDING_ACCESS IMAGE_BINDING_FORMAT""")


def sync_active_unit(scribe: Scribe) -> None:
    if (active := scribe.gl.integer(GL.ACTIVE_TEXTURE)) != GL.TEXTURE0 + scribe.context.unit.index:
        scribe.write(("glActiveTexture", active))


@contextlib.contextmanager
def _visiting(scribe: Scribe, index: int) -> Iterator[list[Step]]:
    """Makes a unit active in the driver. Steps added to the list are written for that unit."""
    gl, steps = scribe.gl, list[Step]()
    active = gl.integer(GL.ACTIVE_TEXTURE)
    gl.glActiveTexture(GL.TEXTURE0 + index)
    try:
        yield steps
    finally:
        gl.glActiveTexture(active)
    selected = scribe.context.unit.index
    if steps and index != selected:
        steps = [("glActiveTexture", GL.TEXTURE0 + index), *steps, ("glActiveTexture", GL.TEXTURE0 + selected)]
    scribe.write(*steps)


def sync_unit(scribe: Scribe, index: int, targets: Iterable[int], *, thorough: bool, texels: bool = True) -> None:
    """Unless `thorough`, objects that the trace saw being made are taken on trust."""
    gl, context = scribe.gl, scribe.context
    unit = context.units[index]
    with _visiting(scribe, index) as steps:
        for target in targets:
            name = gl.integer(TARGETS[target].binding_query)
            modelled = unit.bindings[target][0]
            if modelled.name == name and modelled.deleted_at is not NEVER:
                continue  # Deleted in another context, and kept alive by this binding.
            if thorough or scribe.is_foreign("texture", name):
                restore_texture(scribe, target, name, texels=texels)
            if unit.bindings[target][0] is not context.texture_named(name, target, NEVER):
                steps.append(("glBindTexture", target, name))
        if gl.has("samplers"):
            sampler = gl.integer(GL.SAMPLER_BINDING)
            if thorough or scribe.is_foreign("sampler", sampler):
                objects.restore_sampler(scribe, sampler)
            if sampler != (unit.sampler.name if unit.sampler else 0):
                scribe.write(("glBindSampler", index, sampler))


def sync_all_units(scribe: Scribe) -> None:
    gl, limits = scribe.gl, scribe.context.facts.limits
    targets = [target for target in TARGETS if gl.has(TARGET_FEATURES[target])]
    for index in range(min(limits.get(GL.MAX_COMBINED_TEXTURE_IMAGE_UNITS, 1), _MOST_UNITS)):
        sync_unit(scribe, index, targets, thorough=not index)
    for index in range(min(limits.get(GL.MAX_IMAGE_UNITS, 0), _MOST_UNITS)):
        sync_image_unit(scribe, index)


def sync_image_unit(scribe: Scribe, index: int) -> None:
    gl, modelled = scribe.gl, scribe.context.image_units.get(index)
    name, *rest = (gl.value("glGetIntegeri_v", field, index) for field in _IMAGE_FIELDS)
    if scribe.is_foreign("texture", name):
        if not name or not gl.glIsTexture(name) or not (target := find_target(gl, name)):
            return
        restore_texture(scribe, target, name)
    if name != (modelled.attachment.texture.name if modelled else 0):
        scribe.write(("glBindImageTexture", index, name, *rest))


def sync_fixed_function_units(scribe: Scribe, *, environment: bool) -> None:
    gl = scribe.gl
    for index in range(min(scribe.context.facts.limits.get(GL.MAX_TEXTURE_UNITS, 0), 8)):
        with _visiting(scribe, index) as steps:
            enabled = {t for t in FIXED_FUNCTION_TARGETS if gl.has(TARGET_FEATURES[t]) and gl.glIsEnabled(t)}
            changed = enabled ^ scribe.context.units[index].enabled
            steps += [("glEnable" if target in enabled else "glDisable", target) for target in changed]
            if (
                environment
                and (enabled or not index)
                and scribe.state.get(("unit", index)) != (now := legacy_unit_steps(gl))
            ):
                scribe.state["unit", index] = now
                steps += now


def sync_program(scribe: Scribe) -> int:
    name = scribe.gl.integer(GL.CURRENT_PROGRAM) if scribe.gl.has("shaders") else 0
    before = scribe.written
    restore_program(scribe, name)
    if name != scribe.context.program_name or scribe.written != before:
        scribe.others_drew |= scribe.tracked.drawn
        scribe.write(("glUseProgram", name))
    if not name and scribe.gl.has("glBindProgramPipeline"):
        pipeline, context = scribe.gl.integer(GL.PROGRAM_PIPELINE_BINDING), scribe.context
        restore_pipeline(scribe, pipeline)
        if context.pipeline is not (context.pipelines[pipeline] if pipeline else None):
            scribe.write(("glBindProgramPipeline", pipeline))
    return name


def sync_lookups(scribe: Scribe, *, thorough: bool, leaving: Part = Part.NOTHING) -> None:
    """Everything that a draw samples."""
    context, limits = scribe.context, scribe.context.facts.limits
    if Part.PROGRAM not in leaving and (program := sync_program(scribe)):
        restore_uniforms(scribe, program)
    elif not context.program_name and scribe.gl.has("legacy") and Part.ENABLES not in leaving:
        sync_fixed_function_units(scribe, environment=False)
    for index, target in context.executable.bindings_read:
        if not 0 <= index < limits.get(GL.MAX_COMBINED_TEXTURE_IMAGE_UNITS, _MOST_UNITS):
            continue
        if Part.BINDINGS not in leaving:
            sync_unit(scribe, index, [target], thorough=thorough and Part.TEXTURES not in leaving)
        elif Part.TEXTURES not in leaving and (texture := context.units[index].bindings[target][0]).deleted_at is NEVER:
            restore_texture(scribe, target, texture.name)
    for index in () if Part.BINDINGS in leaving else {slot.unit for slot in context.executable.images}:
        if 0 <= index < limits.get(GL.MAX_IMAGE_UNITS, 0):
            sync_image_unit(scribe, index)


def sync_buffer(scribe: Scribe, target: int) -> None:
    name = scribe.gl.integer(BINDINGS[target])
    objects.restore_buffer(scribe, name)
    if name != scribe.context.bound_buffer(target)[0] or target == GL.ELEMENT_ARRAY_BUFFER:
        scribe.write(("glBindBuffer", target, name))


def sync_all_buffers(scribe: Scribe) -> None:
    for kind, feature in BUFFER_FEATURES.items():
        if scribe.gl.has(feature) and kind != "ELEMENT_ARRAY_BUFFER":  # That one belongs to the vertex array.
            sync_buffer(scribe, VALUES[kind])


def _is_feeding_back(gl: Driver) -> bool:
    """Its buffers cannot be bound again meanwhile."""
    return gl.has("glPauseTransformFeedback") and bool(gl.integer(GL.TRANSFORM_FEEDBACK_ACTIVE))


def _indexed_buffers(gl: Driver) -> list[tuple[str, int, int]]:
    """The kind, index and name of each that is bound."""
    return [
        (kind, index, name)
        for kind, (limit, count) in _INDEXED_BUFFERS.items()
        for index in range(min(count, gl.integer(limit)) if gl.has(BUFFER_FEATURES[kind]) else 0)
        if (name := gl.value("glGetIntegeri_v", VALUES[f"{kind}_BINDING"], index))
    ]


def sync_indexed_buffers(scribe: Scribe) -> None:
    gl = scribe.gl
    for kind, index, name in scribe.survey(_indexed_buffers):
        if not (kind.startswith("TRANSFORM") and _is_feeding_back(gl)):
            objects.restore_buffer(scribe, name)
            start, size = (gl.value("glGetIntegeri_v", VALUES[f"{kind}_{field}"], index) for field in ("START", "SIZE"))
            where = (VALUES[kind], index, name)
            step = ("glBindBufferRange", *where, start, size) if size else ("glBindBufferBase", *where)
            scribe.write_changed(scribe.state, [((kind, index), [step])])


def sync_pixel_transfer(scribe: Scribe, *, pack: bool) -> None:
    gl, context = scribe.gl, scribe.context
    fields = zip(pixel_store_names(gl, pack=pack), pixel_store(gl, pack=pack), context.pack if pack else context.unpack)
    scribe.write(*(("glPixelStorei", pname, value) for pname, value, modelled in fields if value != modelled))
    if gl.has("pixel buffers"):
        sync_buffer(scribe, GL.PIXEL_PACK_BUFFER if pack else GL.PIXEL_UNPACK_BUFFER)


def sync_vertex_array_binding(scribe: Scribe) -> int:
    name = scribe.gl.integer(GL.VERTEX_ARRAY_BINDING) if scribe.gl.has("vertex arrays") else 0
    if not scribe.is_known("vertex array", name):
        objects.generate(scribe, "vertex array", name)
    if scribe.state.get("vertex array", 0) != name:
        scribe.state["vertex array"] = name
        scribe.write(("glBindVertexArray", name))
    return name


def sync_vertex_arrays(scribe: Scribe) -> None:
    gl, name = scribe.gl, sync_vertex_array_binding(scribe)
    if not name and scribe.context.facts.profile == "core":
        return
    pieces = scribe.state.setdefault(("arrays", name), {})
    scribe.write_changed(pieces, ((slot, idle or _array_steps(scribe, slot)) for slot, idle in scribe.survey(_slots)))
    indices = gl.integer(GL.ELEMENT_ARRAY_BUFFER_BINDING)
    objects.restore_buffer(scribe, indices)
    scribe.write_changed(pieces, [("indices", [("glBindBuffer", GL.ELEMENT_ARRAY_BUFFER, indices)])])
    sync_buffer(scribe, GL.ARRAY_BUFFER)


def restore_unbound_vertex_array(scribe: Scribe, name: int) -> None:
    before = scribe.gl.integer(GL.VERTEX_ARRAY_BINDING)
    scribe.gl.glBindVertexArray(name)
    sync_vertex_arrays(scribe)
    scribe.gl.glBindVertexArray(before)
    sync_vertex_array_binding(scribe)


def _slots(gl: Driver) -> list[tuple[Slot, list[Step]]]:
    """Each with its steps if it is disabled. Texture coordinates have none, since asking about them changes state."""
    slots: list[Slot] = [(GENERIC, index) for index in range(16 if gl.has("shaders") else 0)]
    slots += [*((kind, 0) for kind in FIXED_ARRAYS), (TEXTURE_COORD, 1)] * gl.has("legacy")
    found = []
    for slot in slots:
        kind, index = slot
        steps: list[Step] = [switching_call(slot, on=False)]
        if kind == GENERIC and index:
            current = gl.values("glGetVertexAttribfv", 4, index, GL.CURRENT_VERTEX_ATTRIB)
            steps.append(("glVertexAttrib4f", index, *current))
        found.append((slot, [] if kind == TEXTURE_COORD or is_enabled(gl, slot) else steps))
    return found


def _array_steps(scribe: Scribe, slot: Slot) -> list[Step]:
    kind, index = slot
    array = enabled_array(scribe.gl, slot)
    steps: list[Step] = [switching_call(slot, on=bool(array))]
    if array and array.buffer:
        objects.restore_buffer(scribe, array.buffer)
        steps += [("glBindBuffer", GL.ARRAY_BUFFER, array.buffer), (array.function, *array.arguments, array.pointer)]
    elif array:
        scribe.tracked.client_arrays.slots.add(slot)
    if kind == GENERIC and array and scribe.gl.has("instancing"):
        steps.append(("glVertexAttribDivisor", index, array.divisor))
    elif kind == TEXTURE_COORD:
        active = scribe.gl.integer(GL.CLIENT_ACTIVE_TEXTURE)
        steps = [("glClientActiveTexture", GL.TEXTURE0 + index), *steps, ("glClientActiveTexture", active)]
    return steps
