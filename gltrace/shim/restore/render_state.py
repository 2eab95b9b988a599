"""The state that decides what a draw produces, as the calls that would set it."""

import struct
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from gltrace.driver.functions import C_TYPES, Driver
from gltrace.shim.restore.scribe import Step
from gltrace.spec import calls
from gltrace.spec.enums import GL, enums
from gltrace.spec.parameters import VECTOR_LENGTHS

Piece = tuple[Any, list[Step]]


class Setting(NamedTuple):
    function: str
    queries: tuple[int, ...]
    """One for each remaining argument, or a single one that gives them all."""
    leading: tuple[int, ...]
    feature: str


def _row(function: str, queries: str, leading: str = "", feature: str = "textures") -> Setting:
    return Setting(function, enums(queries), enums(leading), feature)


SETTINGS = (
    _row("glViewport", "VIEWPORT"),
    _row("glScissor", "SCISSOR_BOX"),
    _row("glClearColor", "COLOR_CLEAR_VALUE"),
    _row("glClearDepth", "DEPTH_CLEAR_VALUE", feature="downloads"),
    _row("glClearStencil", "STENCIL_CLEAR_VALUE"),
    _row("glColorMask", "COLOR_WRITEMASK"),
    _row("glDepthMask", "DEPTH_WRITEMASK"),
    _row("glDepthFunc", "DEPTH_FUNC"),
    _row("glDepthRange", "DEPTH_RANGE", feature="downloads"),
    _row("glBlendFuncSeparate", "BLEND_SRC_RGB BLEND_DST_RGB BLEND_SRC_ALPHA BLEND_DST_ALPHA", feature="shaders"),
    _row("glBlendEquationSeparate", "BLEND_EQUATION_RGB BLEND_EQUATION_ALPHA", feature="shaders"),
    _row("glBlendColor", "BLEND_COLOR", feature="shaders"),
    _row("glCullFace", "CULL_FACE_MODE"),
    _row("glFrontFace", "FRONT_FACE"),
    _row("glLineWidth", "LINE_WIDTH"),
    _row("glPointSize", "POINT_SIZE", feature="downloads"),
    _row("glPolygonOffset", "POLYGON_OFFSET_FACTOR POLYGON_OFFSET_UNITS"),
    _row("glPolygonMode", "POLYGON_MODE", "FRONT_AND_BACK", "downloads"),
    _row("glPrimitiveRestartIndex", "PRIMITIVE_RESTART_INDEX", feature="glPrimitiveRestartIndex"),
    *(
        _row(
            f"glStencil{part}Separate", " ".join(f"STENCIL_{side}{field}" for field in fields.split()), face, "shaders"
        )
        for face, side in (("FRONT", ""), ("BACK", "BACK_"))
        for part, fields in (
            ("Func", "FUNC REF VALUE_MASK"),
            ("Op", "FAIL PASS_DEPTH_FAIL PASS_DEPTH_PASS"),
            ("Mask", "WRITEMASK"),
        )
    ),
)

CAPABILITIES = {
    "textures": enums("""BLEND CULL_FACE DEPTH_TEST DITHER POLYGON_OFFSET_FILL SCISSOR_TEST STENCIL_TEST
        SAMPLE_ALPHA_TO_COVERAGE"""),
    "downloads": enums("MULTISAMPLE LINE_SMOOTH POLYGON_OFFSET_LINE PROGRAM_POINT_SIZE"),
    "1D arrays": enums("FRAMEBUFFER_SRGB"),
    "glPrimitiveRestartIndex": enums("PRIMITIVE_RESTART"),
    "seamless": enums("TEXTURE_CUBE_MAP_SEAMLESS DEPTH_CLAMP"),
    "fixed restart": enums("PRIMITIVE_RESTART_FIXED_INDEX"),
}

_LEGACY_SETTINGS = (
    _row("glShadeModel", "SHADE_MODEL"),
    _row("glAlphaFunc", "ALPHA_TEST_FUNC ALPHA_TEST_REF"),
    _row("glColorMaterial", "COLOR_MATERIAL_FACE COLOR_MATERIAL_PARAMETER"),
    _row("glColor4f", "CURRENT_COLOR"),
    _row("glNormal3f", "CURRENT_NORMAL"),
    _row("glTexCoord4f", "CURRENT_TEXTURE_COORDS"),
    _row("glLineStipple", "LINE_STIPPLE_REPEAT LINE_STIPPLE_PATTERN"),
    _row("glLogicOp", "LOGIC_OP_MODE"),
    _row("glPixelZoom", "ZOOM_X ZOOM_Y"),
    _row("glListBase", "LIST_BASE"),
    _row("glClientActiveTexture", "CLIENT_ACTIVE_TEXTURE"),
    _row("glHint", "PERSPECTIVE_CORRECTION_HINT", "PERSPECTIVE_CORRECTION_HINT"),
    *(_row("glFogfv", f"FOG_{field}", f"FOG_{field}") for field in ("MODE", "DENSITY", "START", "END", "COLOR")),
    *(
        _row("glLightModelfv", f"LIGHT_MODEL_{field}", f"LIGHT_MODEL_{field}")
        for field in ("AMBIENT", "LOCAL_VIEWER", "TWO_SIDE", "COLOR_CONTROL")
    ),
)
_LIGHTS = range(GL.LIGHT0, GL.LIGHT7 + 1)
_CLIP_PLANES = range(GL.CLIP_PLANE0, GL.CLIP_PLANE5 + 1)
_LEGACY_CAPABILITIES = (
    *enums("LIGHTING COLOR_MATERIAL NORMALIZE RESCALE_NORMAL FOG ALPHA_TEST POINT_SMOOTH POINT_SPRITE LINE_STIPPLE"),
    GL.COLOR_LOGIC_OP,
    *_LIGHTS,
    *_CLIP_PLANES,
)
_LIGHT_FIELDS = enums("""AMBIENT DIFFUSE SPECULAR POSITION SPOT_DIRECTION SPOT_EXPONENT SPOT_CUTOFF CONSTANT_ATTENUATION
    LINEAR_ATTENUATION QUADRATIC_ATTENUATION""")
_MATERIAL_FIELDS = enums("AMBIENT DIFFUSE SPECULAR EMISSION SHININESS")
_MATRICES = {GL.PROJECTION: GL.PROJECTION_MATRIX, GL.MODELVIEW: GL.MODELVIEW_MATRIX}


def _floats(gl: Driver, getter: str, count: int, *args: int) -> bytes:
    return struct.pack(f"{count}f", *gl.values(getter, count, *args))


def _setting_piece(gl: Driver, setting: Setting) -> Piece:
    parameters = calls.function(setting.function).parameters[len(setting.leading) :]
    if parameters[0].is_pointer:
        values: list[Any] = [_floats(gl, "glGetFloatv", VECTOR_LENGTHS.get(setting.queries[0], 1), *setting.queries)]
    else:
        getters = ["glGetFloatv" if parameter.code in "fd" else "glGetIntegerv" for parameter in parameters]
        if len(setting.queries) == 1:
            values = gl.values(getters[0], len(parameters), *setting.queries)
        else:
            values = list(map(gl.value, getters, setting.queries))
        values = [C_TYPES[parameter.code](value).value for parameter, value in zip(parameters, values)]
    return setting, [(setting.function, *setting.leading, *values)]


def capability_piece(gl: Driver, capability: int) -> Piece:
    return capability, [("glEnable" if gl.glIsEnabled(capability) else "glDisable", capability)]


def render_pieces(gl: Driver) -> list[Piece]:
    pieces = [_setting_piece(gl, setting) for setting in SETTINGS if gl.has(setting.feature)]
    for feature, capabilities in CAPABILITIES.items():
        pieces += (capability_piece(gl, capability) for capability in capabilities if gl.has(feature))
    return pieces


@cache
def settings_of(function: str) -> tuple[Setting, ...]:
    """Those that a function may set, as glBlendFunc does that of glBlendFuncSeparate."""
    return tuple(setting for setting in SETTINGS if setting.function[:9] == function[:9])


def pieces_set_by(gl: Driver, function: str, args: tuple[Any, ...]) -> Iterator[Piece]:
    """The part of `render_pieces` that a call is about to overwrite."""
    yield from (_setting_piece(gl, setting) for setting in settings_of(function) if gl.has(setting.feature))
    if function in ("glEnable", "glDisable") and args[0] in CAPABILITIES["textures"]:
        yield capability_piece(gl, args[0])


def legacy_pieces(gl: Driver) -> Iterator[Piece]:
    """Fixed-function state, less that of the texture units."""
    if not gl.has("legacy"):
        return
    for face in (GL.FRONT, GL.BACK):
        fields = (
            (field, _floats(gl, "glGetMaterialfv", VECTOR_LENGTHS.get(field, 1), face, field))
            for field in _MATERIAL_FIELDS
        )
        yield ("material", face), [("glMaterialfv", face, *field) for field in fields]
    yield from (_setting_piece(gl, setting) for setting in _LEGACY_SETTINGS)
    yield from (capability_piece(gl, capability) for capability in _LEGACY_CAPABILITIES)
    # The driver keeps light positions and clip planes in eye space, so they are set under the identity.
    steps: list[Step] = [("glMatrixMode", GL.MODELVIEW), ("glLoadIdentity",)]
    for light in filter(gl.glIsEnabled, _LIGHTS):
        for field in _LIGHT_FIELDS:
            steps.append(
                ("glLightfv", light, field, _floats(gl, "glGetLightfv", VECTOR_LENGTHS.get(field, 1), light, field))
            )
    for plane in filter(gl.glIsEnabled, _CLIP_PLANES):
        steps.append(("glClipPlane", plane, struct.pack("4d", *gl.values("glGetClipPlane", 4, plane))))
    for mode, matrix in _MATRICES.items():
        steps += [("glMatrixMode", mode), ("glLoadMatrixf", _floats(gl, "glGetFloatv", 16, matrix))]
    yield "transforms", [*steps, ("glMatrixMode", gl.integer(GL.MATRIX_MODE))]


def legacy_unit_steps(gl: Driver) -> list[Step]:
    """The texture environment, generated coordinates and texture matrix of the active unit."""
    steps: list[Step] = [
        (
            "glTexEnvi",
            GL.TEXTURE_ENV,
            GL.TEXTURE_ENV_MODE,
            gl.value("glGetTexEnviv", GL.TEXTURE_ENV, GL.TEXTURE_ENV_MODE),
        ),
        (
            "glTexEnvfv",
            GL.TEXTURE_ENV,
            GL.TEXTURE_ENV_COLOR,
            _floats(gl, "glGetTexEnvfv", 4, GL.TEXTURE_ENV, GL.TEXTURE_ENV_COLOR),
        ),
    ]
    for offset in range(4):
        coordinate = GL.S + offset
        steps.append(
            ("glTexGeni", coordinate, GL.TEXTURE_GEN_MODE, gl.value("glGetTexGeniv", coordinate, GL.TEXTURE_GEN_MODE))
        )
        steps.append(
            ("glTexGenfv", coordinate, GL.OBJECT_PLANE, _floats(gl, "glGetTexGenfv", 4, coordinate, GL.OBJECT_PLANE))
        )
        steps += capability_piece(gl, GL.TEXTURE_GEN_S + offset)[1]
    matrix = _floats(gl, "glGetFloatv", 16, GL.TEXTURE_MATRIX)
    return [
        *steps,
        ("glMatrixMode", GL.TEXTURE),
        ("glLoadMatrixf", matrix),
        ("glMatrixMode", gl.integer(GL.MATRIX_MODE)),
    ]
