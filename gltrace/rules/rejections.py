"""Errors that no check of a texture operation predicted. Where a texture is the reason, that is said."""

from collections.abc import Callable, Iterator

from gltrace.model.context import Context
from gltrace.model.lowering import Arguments
from gltrace.model.registry import Registry
from gltrace.rules.base import ENUM, ERROR, OPERATION, VALUE, Clue, Problem, rule
from gltrace.rules.bindings import BAD_UNIT, negative_count, unit_fix
from gltrace.rules.fixed_function import NEEDS_SHADER
from gltrace.rules.neighbours import attachment_problems, client_unit_problems, query_problems
from gltrace.rules.render_targets import incomplete_framebuffer, unsupported_framebuffer
from gltrace.spec import calls
from gltrace.spec.enums import GL, enum_name, enums
from gltrace.spec.targets import TARGETS
from gltrace.trace.records import Call, elements

# fmt: off
UNEXPLAINED = rule("TEX001", "unexplained-gl-error", ERROR, "2.3.1",
    """The driver raised an error that no rule predicted, and ignored the call. gltrace explains texture calls only;
    for one of those, this is a gap in gltrace worth reporting.""")
NO_FIXED_FUNCTION = rule("TEX218", "texture-enabled-in-core", ERROR, "E.2.2",
    """glEnable(GL_TEXTURE_2D) belongs to fixed function. Shaders never need it, and core and ES contexts reject it.""")
BAD_SAMPLER_UNIFORM = rule("TEX308", "sampler-uniform-not-integer", ERROR, "7.6.1",
    """A sampler uniform is set with glUniform1i or glUniform1iv, while its program is in use.""")
BAD_PIXEL_STORE = rule("TEX419", "invalid-pixel-store", ERROR, "8.4.1",
    """An alignment is 1, 2, 4 or 8, and lengths and skips are not negative.""")
BAD_BLOCK = rule("TEX310", "begin-end-misuse", ERROR, "OpenGL 4.6 compatibility §10.7.5",
    """Between glBegin and glEnd only vertices and their attributes may be given. Any other call is ignored, and since
    errors cannot be read there, PyOpenGL raises its error at glEnd. So it does for a glEnd without a glBegin.""")
# fmt: on

_ERROR_MEANINGS = {
    GL.INVALID_ENUM: "an enum argument is not one that this function takes in this context",
    GL.INVALID_VALUE: "a number, or an object's name, is out of range",
    GL.INVALID_OPERATION: "the call is not allowed in the current state",
    GL.INVALID_FRAMEBUFFER_OPERATION: "the framebuffer is incomplete",
    GL.OUT_OF_MEMORY: "the driver ran out of memory",
    GL.STACK_OVERFLOW: "a push found its stack full",
    GL.STACK_UNDERFLOW: "a pop found its stack empty",
}
# PyOpenGL makes these calls by itself, knowing that they may fail, and handles the error.
_PYOPENGL_PROBES = {
    "glGetString": enums("EXTENSIONS"),
    "glPixelStorei": enums("PACK_SWAP_BYTES PACK_LSB_FIRST PACK_SKIP_IMAGES PACK_IMAGE_HEIGHT"),
}

explains: Registry[Callable[[Call, Context], Problem | None]] = Registry()


def explain_rejection(call: Call, context: Context | None) -> Problem:
    explain = explains.find(call.function) if calls.is_function(call.function.name) else None
    problem = explain(call, context) if explain and context else None
    return problem if problem and problem.gl_error == call.error else _unexplained(call)


def _unexplained(call: Call) -> Problem:
    name = call.function.name
    problem = UNEXPLAINED.problem(
        f"{name} failed with {enum_name(call.error, 'ErrorCode')}",
        _ERROR_MEANINGS.get(call.error, "the driver rejected the call"),
        f"see the errors on the reference page of {name}; `gltrace dump --function {name}` shows its arguments",
    )
    return problem.as_note() if name in _PYOPENGL_PROBES and call.args[0] in _PYOPENGL_PROBES[name] else problem


@explains("(En|Dis)able")
def _enable(call: Call, context: Context) -> Problem | None:
    name = enum_name(target := call.args[0])
    if target not in TARGETS:
        return None
    if not context.capabilities.legacy:
        return NO_FIXED_FUNCTION.error(
            ENUM, f"{name} is not a capability in {context.capabilities}", "remove this call"
        )
    why = f"fixed function cannot sample a {name}, so there is nothing to enable"
    return NEEDS_SHADER.error(ENUM, why, "remove this call, and sample it in a shader")._replace(severity=ERROR)


@explains("Uniform1(i|ui|f)v?")
def _uniform(call: Call, context: Context) -> Problem | None:
    slot = context.executable.by_location.get(call.args[0])
    if not slot:
        return None
    if not call.function.core_name.startswith("glUniform1i"):
        return BAD_SAMPLER_UNIFORM.error(OPERATION, f'"{slot.name}" is a {slot.type.name}', "set it with glUniform1i")
    limit = context.capabilities.unit_limit(of_images=slot.type.image)
    for unit in elements(call.args[-1], "i") if len(call.args) > 2 else call.args[1:]:
        if not 0 <= unit < limit:
            why = f'"{slot.name}" is set to unit {unit}, and there are {limit}'
            return BAD_UNIT.error(VALUE, why, unit_fix(unit, limit), section="7.11")
    return None


@explains("PixelStore[if]")
def _pixel_store(call: Call, context: Context) -> Problem | None:
    pname, value = call.args
    is_alignment = pname in enums("PACK_ALIGNMENT UNPACK_ALIGNMENT")
    if value < 0 or (is_alignment and value not in (1, 2, 4, 8)):
        fix = "pass 1 for rows without padding" if is_alignment else "pass 0 or more"
        return BAD_PIXEL_STORE.error(VALUE, f"{enum_name(pname)} cannot be {value:g}", fix)
    return None


@explains("Clear|ClearBuffer(fv|iv|uiv|fi)|BlitFramebuffer|Readn?Pixels|DrawPixels")
def _use_framebuffer(call: Call, context: Context) -> Problem | None:
    name = call.function.name
    used = [context.read_framebuffer] * ("Read" in name or "Blit" in name) + [context.draw_framebuffer] * (
        "Read" not in name
    )
    unsupported = (problem for framebuffer in used for problem in unsupported_framebuffer(framebuffer))
    return next(filter(None, map(incomplete_framebuffer, used)), None) or next(unsupported, None)


@explains("End")
def _end(call: Call, context: Context) -> Problem | None:
    if call.error != OPERATION or context.compiling:
        return _use_framebuffer(call, context)
    recent = [(at, what) for at, what in _changes(context) if 0 <= context.last_draw < at[0] < call.index]
    recent.sort(key=lambda change: change[0][0])
    clues = [(at, f"{what} here, after the last draw began") for at, what in recent]
    why = "texture state cannot change between glBegin and glEnd, and each glEnd needs a glBegin of its own"
    fix = "bind, upload, set parameters and enable before glBegin, and start a new block for each texture"
    return BAD_BLOCK.error(OPERATION, why, fix, *clues) if clues else None


def _changes(context: Context) -> Iterator[Clue]:
    """The calls that last set the units and their textures."""
    for unit in context.units.values():
        yield unit.selected_at, f"unit {unit.index} was chosen"
        yield from ((at, f"{enum_name(target)} was switched") for target, at in unit.switched_at.items())
        for texture, bound_at in unit.bindings.values():
            yield bound_at, f"a bind of {texture} was tried"
            yield from ((at, f"{enum_name(pname)} was given") for pname, at in texture.set_at.items())
            yield from ((image.contents.written_at, "texels were given") for image in texture.images.values())


def _first_with_its_error(
    problems: Callable[[Arguments], Iterator[Problem]],
) -> Callable[[Call, Context], Problem | None]:
    return lambda call, context: next((p for p in problems(Arguments(call, context)) if p.gl_error == call.error), None)


explains("(Named)?FramebufferTexture([123]D|Layer)?")(_first_with_its_error(attachment_problems))
explains("Get((Tex|Texture|MultiTex)(Level)?|Sampler)ParameterI?(u?i|f)v")(_first_with_its_error(query_problems))
explains("(Gen|Create|Delete)Samplers")(lambda call, context: negative_count(call.args[0]))
explains("ClientActiveTexture")(_first_with_its_error(client_unit_problems))
