"""Shaders, programs, pipelines and uniforms."""

from gltrace.spec.enums import GL
from gltrace.spec.glsl import OPAQUE_TYPES
from gltrace.trace.records import Call, Header, ProgramFacts, elements
from replay.extract.effects.registry import effect
from replay.extract.graph import OPTIONAL
from replay.extract.state import Choice, Context, Thing


@effect(
    r"Shader(Source|Binary)|(Compile|Specialize|Attach|Detach)Shader|LinkProgram|Program(Binary|Parameteri)"
    r"|Bind(Attrib|FragData)Location(Indexed)?|TransformFeedbackVaryings"
)
def _build(c: Context, call: Call) -> None:
    """Building is a chain, kept whole up to the step that is needed."""
    things, name = list(c.named(call)) or [c.thing("program", 0)], call.function.core_name
    attached = things[0].facts.setdefault("shaders", set())
    if name == "glAttachShader":
        attached.add(things[-1])
    elif name == "glDetachShader":
        attached.discard(things[-1])
    node = c.node(*(thing.origin for thing in (*things, *attached)))
    for thing in things:
        thing.origin = node


@effect("Delete(Program|Shader|Object)", OPTIONAL)
def _delete(c: Context, call: Call) -> None:
    """It lives on while it is attached or in use, so those calls have to come first."""
    thing = c.thing("program", call.args[0])
    node = thing.settings["deleted"] = c.node(thing.origin, c.choice("program").node)
    if call.function.core_name == "glDeleteProgram":
        c.graph.follow(thing.origin, node)


@effect("ValidateProgram(Pipeline)?", OPTIONAL)
def _validate(c: Context, call: Call) -> None:
    c.node(*(thing.origin for thing in c.named(call)))


def reflect(c: Context, facts: ProgramFacts, header: Header) -> None:
    program = c.thing("program", facts.name)
    program.origin = c.graph.follow(program.origin, c.graph.add([program.origin]))
    program.facts["reflection"] = facts
    if facts.linked and header.has_driver:
        opaque = [uniform for uniform in facts.uniforms if uniform.type in OPAQUE_TYPES]
        program.facts[GL.SHADER_STORAGE_BUFFER] = bool(facts.storage_blocks or header.imported_from)
        program.facts["image"] = any(OPAQUE_TYPES[uniform.type].image for uniform in opaque)
        program.facts["samplers"] = {
            location: [unit, OPAQUE_TYPES[uniform.type].target, uniform.locations[element:]]
            for uniform in opaque
            if not OPAQUE_TYPES[uniform.type].image
            for element, (location, unit) in enumerate(zip(uniform.locations, uniform.units))
        }


@effect("UseProgram")
def _use(c: Context, call: Call) -> None:
    program = c.thing("program", call.args[0])
    c.choose(("program",), program if program.name else None, c.node(program.origin))


@effect("UseProgramStages|ActiveShaderProgram")
def _assemble(c: Context, call: Call) -> None:
    pipeline, program = c.thing("program pipeline", call.args[0]), c.thing("program", call.args[-1])
    stages = call.args[1:-1]
    pipeline.links[stages], pipeline.settings[stages] = program, c.node(pipeline.origin, program.origin)


def uniform_owner(c: Context, call: Call) -> Choice:
    """The program whose uniform a call sets."""
    if call.function.parameters[0].handle == "program":
        return Choice(c.thing("program", call.args[0]))
    (program, used), (pipeline, bound) = c.bound("program"), c.bound("program pipeline")
    if program or not pipeline:
        return Choice(program or c.thing("program", 0), used)
    return Choice(pipeline.links.get((), c.thing("program", 0)), c.graph.join([used, bound, pipeline.settings[()]]))


@effect(r"(Program)?Uniform(Matrix[234](x[234])?|[1-4])(u?i(64)?|f|d)v?", OPTIONAL)
def _set_uniform(c: Context, call: Call) -> None:
    program, used = uniform_owner(c, call)
    location, first, *rest = call.args[call.function.parameters[0].handle == "program" :]
    is_array = call.function.parameters[-1].is_pointer
    program.data[location, first if is_array else 1] = c.node(used, program.origin)
    samplers = program.facts.get("samplers", ())
    if location in samplers:
        for each, unit in zip(samplers[location][2], elements(rest[-1], "i") if is_array else [first]):
            if each in samplers:
                samplers[each][0] = unit


@effect("(Uniform|ShaderStorage)BlockBinding")
def _bind_block(c: Context, call: Call) -> None:
    program = c.thing("program", call.args[0])
    program.data[call.function.core_name, call.args[1]] = c.node(program.origin)


def running_programs(c: Context) -> list[Thing]:
    program, pipeline = c.bound("program").value, c.bound("program pipeline").value
    return [program] if program else [each for each in pipeline.links.values() if each.name] if pipeline else []
