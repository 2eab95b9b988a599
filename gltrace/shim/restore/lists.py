"""What the driver can no longer tell of a draw in a display list, since it has run the rest of the list too."""

from enum import Flag, auto

from gltrace.model.context import Context
from gltrace.model.display_lists import later_calls
from gltrace.model.lowering import is_operation
from gltrace.spec.enums import GL
from gltrace.spec.targets import FIXED_FUNCTION_TARGETS
from gltrace.trace.records import Call


class Part(Flag):
    NOTHING = 0
    PROGRAM = auto()
    ENABLES = auto()
    BINDINGS = auto()
    TEXTURES = auto()


_CAPABILITIES = (*FIXED_FUNCTION_TARGETS, GL.DEPTH_TEST)


def overwritten_by_rest_of_list(context: Context) -> Part:
    parts = Part.NOTHING
    for call in later_calls(context):
        parts |= _part_set_by(call)
    return parts


def _part_set_by(call: Call) -> Part:
    function, name = call.function, call.function.core_name
    if name == "glPopAttrib":
        return Part.ENABLES | Part.BINDINGS | Part.TEXTURES
    if name.startswith(("glEnable", "glDisable")):
        return Part.ENABLES if call.args[0] in _CAPABILITIES else Part.NOTHING
    if name.startswith(("glUseProgram", "glUniform1i", "glProgramUniform1i", "glActiveShader")):
        return Part.PROGRAM
    if not is_operation(function) or function.draws or name == "glActiveTexture":
        return Part.NOTHING
    return Part.BINDINGS if name.startswith("glBind") else Part.TEXTURES
