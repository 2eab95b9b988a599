"""Restores buffers, samplers and renderbuffers, and the bare names of other objects."""

import struct
from typing import Any

from gltrace.driver.buffers import BINDINGS, buffer_parameter, mapped_range, read_buffer
from gltrace.driver.textures import read_parameters
from gltrace.model.textures import Parameterised
from gltrace.shim.restore.scribe import Scribe, Step, is_new
from gltrace.spec.enums import GL, enums

GENERATORS = {
    "texture": "glGenTextures",
    "buffer": "glGenBuffers",
    "sampler": "glGenSamplers",
    "renderbuffer": "glGenRenderbuffers",
    "framebuffer": "glGenFramebuffers",
    "vertex array": "glGenVertexArrays",
    "query": "glGenQueries",
    "transform feedback": "glGenTransformFeedbacks",
    "program pipeline": "glGenProgramPipelines",
}


def generate(scribe: Scribe, kind: str, name: int) -> dict[Any, Any]:
    if name:
        scribe.write((GENERATORS[kind], 1, struct.pack("I", name)))
    return scribe.enter(kind, name)


def pieces_to_refresh(scribe: Scribe, kind: str, name: int) -> dict[Any, Any] | None:
    """None for an object that the trace saw being made."""
    return scribe.pieces(kind, name) if scribe.is_known(kind, name) else generate(scribe, kind, name)


def parameter_steps(function: str, owner: int, values: dict[int, Any], model: Parameterised) -> list[Step]:
    steps: list[Step] = []
    for pname, value in values.items():
        if isinstance(value, tuple):
            if struct.pack("4f", *value) != struct.pack("4f", *model[pname]):
                steps.append((f"{function}fv", owner, pname, struct.pack("4f", *value)))
        elif value != model[pname]:
            steps.append((function + ("f" if isinstance(value, float) else "i"), owner, pname, value))
    return steps


def restore_sampler(scribe: Scribe, name: int) -> None:
    if name and name not in scribe.context.share.samplers:
        generate(scribe, "sampler", name)
    if name:
        values = read_parameters(scribe.gl, name, of_sampler=True)
        scribe.write(*parameter_steps("glSamplerParameter", name, values, scribe.context.share.samplers[name]))


def restore_buffer(scribe: Scribe, name: int) -> None:
    gl, pieces = scribe.gl, pieces_to_refresh(scribe, "buffer", name)
    if pieces is None or not scribe.is_due(pieces, pieces.get("size", 0)):
        return
    target = GL.ARRAY_BUFFER
    before = gl.integer(BINDINGS[target])
    gl.glBindBuffer(target, name)
    pieces["size"], data = buffer_parameter(gl, {"target": target}, GL.BUFFER_SIZE), read_buffer(gl, target)
    usage = buffer_parameter(gl, {"target": target}, GL.BUFFER_USAGE)
    immutable = gl.has("buffer storage") and buffer_parameter(gl, {"target": target}, GL.BUFFER_IMMUTABLE_STORAGE)
    flags = buffer_parameter(gl, {"target": target}, GL.BUFFER_STORAGE_FLAGS) if immutable else 0
    # Native code could unmap it unseen, and leave us reading memory that is gone.
    mapping = None if scribe.tracked.shared_with_native_code else mapped_range(gl, target)
    gl.glBindBuffer(target, before)
    if data is None:
        scribe.output.gap(f"the contents of buffer {name}, which was mapped or cannot be read back")
    size, is_first = pieces["size"], "data" not in pieces
    if is_new(pieces, "data", data or b""):
        if not immutable:
            fill: Step = ("glBufferData", target, size, data or None, usage)
        elif is_first:
            fill = ("glBufferStorage", target, size, data, flags | GL.DYNAMIC_STORAGE_BIT)
        else:
            fill = ("glBufferSubData", target, 0, size, data)
        back = scribe.context.bound_buffer(target)[0]
        scribe.write(("glBindBuffer", target, name), fill)
        if mapping:
            scribe.write(("glMapBufferRange", target, mapping.offset, mapping.length, mapping.access))
            scribe.tracked.group.mapped.add(name, mapping.address, mapping.length, mapping.access)
        scribe.write(("glBindBuffer", target, back))


def restore_renderbuffer(scribe: Scribe, name: int) -> None:
    gl, pieces = scribe.gl, pieces_to_refresh(scribe, "renderbuffer", name)
    if pieces is None:
        return
    before = gl.integer(GL.RENDERBUFFER_BINDING)
    gl.glBindRenderbuffer(GL.RENDERBUFFER, name)
    fields = enums("RENDERBUFFER_SAMPLES RENDERBUFFER_INTERNAL_FORMAT RENDERBUFFER_WIDTH RENDERBUFFER_HEIGHT")
    storage = [gl.value("glGetRenderbufferParameteriv", GL.RENDERBUFFER, field) for field in fields]
    gl.glBindRenderbuffer(GL.RENDERBUFFER, before)
    if pieces.get("storage") != storage:
        pieces["storage"] = storage
        scribe.write(("glBindRenderbuffer", GL.RENDERBUFFER, name))
        scribe.write(("glRenderbufferStorageMultisample", GL.RENDERBUFFER, *storage))
        scribe.write(("glBindRenderbuffer", GL.RENDERBUFFER, before if scribe.is_known("renderbuffer", before) else 0))
