"""glTexParameter and glSamplerParameter."""

from collections.abc import Iterator
from typing import Any

from gltrace.model.context import Context
from gltrace.model.operations import SetParameter
from gltrace.rules.base import ENUM, ERROR, OPERATION, VALUE, Problem, checks, rule
from gltrace.rules.bindings import not_a_sampler
from gltrace.rules.subjects import usable_shape
from gltrace.rules.words import lacking
from gltrace.spec.enums import GL, enum_name, enums
from gltrace.spec.parameters import CLAMPING_WRAPS, MIPMAP_FILTERS, PARAMETERS, VECTOR_LENGTHS, value_text
from gltrace.spec.targets import TARGETS

# fmt: off
BAD_NAME = rule("TEX601", "invalid-parameter", ERROR, "8.10",
    """The parameter is unknown, missing from this context, or not for this object. Sampler objects have no levels or
    swizzle, multisample textures have no sampler state, and a colour needs the vector form of the call.""")
BAD_VALUE = rule("TEX602", "invalid-parameter-value", ERROR, "8.10",
    """The value is not one that this parameter takes, here or for this target. The mag filter never uses mipmaps, core
    profiles have no GL_CLAMP, and a rectangle neither repeats nor has mipmaps.""")
# fmt: on

_LEGACY = enums("GENERATE_MIPMAP DEPTH_TEXTURE_MODE TEXTURE_PRIORITY CLAMP")
_KNOWN_VALUES = {value for row in PARAMETERS.values() for value in row.choices}
_LEAST = {GL.TEXTURE_BASE_LEVEL: 0, GL.TEXTURE_MAX_LEVEL: 0, GL.TEXTURE_MAX_ANISOTROPY: 1}


@checks(SetParameter)
def _check_parameter(call: SetParameter, context: Context) -> Iterator[Problem]:
    if not call.subject and call.sampler_name not in context.share.samplers:
        yield not_a_sampler(call.sampler_name or 0, context)
    elif not call.subject or usable_shape(call, context):
        yield from _name_problems(call, context)
        for pname, value in call.settings.items():
            yield from _value_problems(pname, value, context)
            if call.subject:
                yield from _target_problems(call.subject.target, pname, value)


def _name_problems(call: SetParameter, context: Context) -> Iterator[Problem]:
    pname, name, capabilities = call.pname, enum_name(call.pname), context.capabilities
    row = PARAMETERS.get(GL.TEXTURE_SWIZZLE_R if pname == GL.TEXTURE_SWIZZLE_RGBA else pname)
    if pname in _LEGACY and not capabilities.legacy:
        fix = "call glGenerateMipmap after each upload" if pname == GL.GENERATE_MIPMAP else "remove this call"
        yield BAD_NAME.error(ENUM, f"{name} exists in compatibility contexts only", fix)
    elif not row:
        is_possible = pname == GL.TEXTURE_CUBE_MAP_SEAMLESS or capabilities.is_extension_enum(pname)
        is_possible |= pname == GL.TEXTURE_PRIORITY and call.subject is not None
        fix = "set it with glTexEnv" if pname == GL.TEXTURE_ENV_MODE else "pass one such as GL_TEXTURE_MIN_FILTER"
        yield (BAD_NAME.refusal if is_possible else BAD_NAME.error)(ENUM, f"{name} is not a texture parameter", fix)
    elif not capabilities.has_enum(pname):
        yield BAD_NAME.error(ENUM, lacking(pname, context), "set it only where the context has it")
    elif not call.subject and not row.sampler_state:
        yield BAD_NAME.error(ENUM, f"{name} belongs to the texture", "set it with glTexParameter", section="8.2")
    elif call.subject and TARGETS[call.subject.target].multisample and row.sampler_state:
        why = f"{name} is sampler state, and a multisample texture is never filtered"
        yield BAD_NAME.error(ENUM if call.subject.given_target else OPERATION, why, "remove this call")
    if pname in VECTOR_LENGTHS and row and not call.vector:
        yield BAD_NAME.error(ENUM, f"{name} takes four values", "use the form of the call that ends in fv or iv")


def _value_problems(pname: int, value: Any, context: Context) -> Iterator[Problem]:
    capabilities, choices = context.capabilities, PARAMETERS[pname].choices
    stated = f"{enum_name(pname)} cannot be {value_text(pname, value)}"
    if pname in _LEAST and value < _LEAST[pname]:
        yield BAD_VALUE.error(VALUE, stated, f"pass {_LEAST[pname]} or more")
    elif choices and value not in choices:
        usable = [
            each for each in choices if capabilities.has_enum(each) and (capabilities.legacy or each not in _LEGACY)
        ]
        fix = (
            "pass "
            + ", ".join(value_text(pname, each) for each in usable[:-1])
            + f" or {value_text(pname, usable[-1])}"
            if usable
            else "remove this call"
        )
        is_possible = value not in _KNOWN_VALUES and capabilities.is_extension_enum(value)
        yield (BAD_VALUE.refusal if is_possible else BAD_VALUE.error)(ENUM, stated, fix)
    elif choices and value == GL.CLAMP and not capabilities.legacy:
        yield BAD_VALUE.error(ENUM, "GL_CLAMP exists in compatibility contexts only", "use GL_CLAMP_TO_EDGE")
    elif choices and not capabilities.has_enum(value):
        yield BAD_VALUE.error(ENUM, lacking(value, context), "use another value")
    elif value == GL.MIRROR_CLAMP_EXT or value == GL.MIRROR_CLAMP_TO_BORDER_EXT:
        yield BAD_VALUE.refusal(ENUM, f"{stated} in this context", "use GL_MIRROR_CLAMP_TO_EDGE")


def _target_problems(target: int, pname: int, value: Any) -> Iterator[Problem]:
    if TARGETS[target].mipmaps:
        return
    stated = f"{enum_name(pname)} of a {enum_name(target)} cannot be {value_text(pname, value)}"
    if pname == GL.TEXTURE_BASE_LEVEL and value:
        yield BAD_VALUE.error(OPERATION, stated, "leave it at 0")
    elif target != GL.TEXTURE_RECTANGLE:
        return
    elif pname == GL.TEXTURE_MAX_LEVEL and value:
        yield BAD_VALUE.refusal(VALUE, stated, "leave it alone")
    elif pname == GL.TEXTURE_MIN_FILTER and value in MIPMAP_FILTERS:
        yield BAD_VALUE.error(ENUM, stated, "use GL_LINEAR or GL_NEAREST")
    elif pname in (GL.TEXTURE_WRAP_S, GL.TEXTURE_WRAP_T, GL.TEXTURE_WRAP_R) and value not in CLAMPING_WRAPS:
        report = BAD_VALUE.refusal if pname == GL.TEXTURE_WRAP_R else BAD_VALUE.error
        yield report(ENUM, stated, "use GL_CLAMP_TO_EDGE, or a GL_TEXTURE_2D")
