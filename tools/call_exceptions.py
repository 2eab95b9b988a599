"""What gl.xml leaves out or gets wrong, and the GLU and GLUT functions that it does not list.

Patterns match the whole of `function` or `function.parameter`, under the function's own name or its core
alias. The first matching row wins. gltrace/spec/calls.py explains each field.
"""

VENDOR = r"(ARB|EXT|OES|KHR|NV|AMD|APPLE|ANGLE|ATI|IMG)?"
TEX = r"(Tex|Texture|MultiTex)"
UPLOAD = rf"gl(Compressed)?{TEX}(Sub)?Image[123]D{VENDOR}"
DOWNLOAD = rf"gl(Readn?Pixels|Getn?(Compressed)?{TEX}(Sub)?Image){VENDOR}"
DRAW = r"gl(Multi)?Draw(Range)?(Arrays|Elements|TransformFeedback|MeshTasks)\w*"
VERTEX_POINTER = (
    r"gl((Vertex|Normal|Color|SecondaryColor|Index|TexCoord|MultiTexCoord|EdgeFlag|FogCoord|VertexAttrib[IL]?"
    rf"|Weight|MatrixIndex|PointSize)Pointer|InterleavedArrays){VENDOR}"
)
SHAPE = r"glu(Cylinder|Sphere|Disk|PartialDisk|EndSurface|EndCurve)|glut(Solid|Wire|Stroke)\w+"

ROLES = {
    rf"{DRAW}|glBegin|glRect[dfis]v?|glEvalMesh[12]|{SHAPE}": "draw",
    r"glDispatchCompute\w*": "dispatch",
    UPLOAD: "upload",
    rf"{DOWNLOAD}|glGet(Named)?BufferSubData{VENDOR}": "readback",
    r"gl(Get|Is|Are|Check)\w+": "query",
}

KINDS = {
    rf"{VERTEX_POINTER}\.pointer": "vertices",
    r"glMultiDrawElements\w*\.indices": "offsets",
    r"gl(Select|Feedback)Buffer\.buffer": "kept",
    r"\w+\.(userParam|ptr)": "opaque",
    r"\w+\.internal[fF]ormat": "enum",
}

BUFFERS = {
    rf"({UPLOAD}|glDrawPixels|glBitmap|glPolygonStipple|glPixelMap\w+)\.\w+": "PIXEL_UNPACK_BUFFER",
    rf"({DOWNLOAD}|glGetn?(PolygonStipple|PixelMap)\w*)\.\w+": "PIXEL_PACK_BUFFER",
    rf"{DRAW}\.indices": "ELEMENT_ARRAY_BUFFER",
    rf"{DRAW}\.indirect": "DRAW_INDIRECT_BUFFER",
    rf"{VERTEX_POINTER}\.pointer": "ARRAY_BUFFER",
    r"glGetQueryObjectu?i(64)?v\.params": "QUERY_BUFFER",
}

LENGTHS = {
    rf"glCompressed{TEX}(Sub)?Image[123]D{VENDOR}\.\w+": "@blocks",
    rf"({UPLOAD}|glDrawPixels|glReadn?Pixels|glGetTextureSubImage|gluBuild[123]DMipmap\w+)\.\w+": "@pixels",
    rf"glGetn?{TEX}Image{VENDOR}\.\w+": "@image",
    rf"glGetn?Compressed{TEX}Image{VENDOR}\.\w+": "@compressed",
    r"glGetCompressedTextureSubImage\.\w+": "bufSize",
    rf"glClear(Tex(Sub)?Image|(Named)?Buffer(Sub)?Data){VENDOR}\.data": "@texel",
    r"glClear(Buffer|NamedFramebuffer)(f|i|ui)v\.value": "@clear",
    rf"gl(Get)?NamedBuffer(Sub)?(Data|Storage){VENDOR}\.data": "size",
    r"glMultiDraw\w+\.(first|count|indices|basevertex)": "@draws",
    rf"{DRAW}\.indices": "@indices",
    rf"{DRAW}\.indirect": "@commands",
    r"glCallLists\.lists": "@lists",
    r"glBitmap\.bitmap|gl(Get)?PolygonStipple\.mask": "@bitmap",
    r"glMap[12][df]\.points": "@evaluator",
    r"gluNurbs(Curve|Surface)\.control": "@nurbs",
    r"glTextureParameter\w+\.params?|gl(Multi)?Tex(Env|Gen|Parameter)\w+\.params": "@pname",
    r"gl(Viewport|Scissor)Arrayv\.v": "count*4",
    r"glDepthRangeArrayv\.v": "count*2",
    r"glInvalidateNamedFramebuffer(Sub)?Data\.attachments": "numAttachments",
    r"glNamedFramebufferDrawBuffers\.bufs": "n",
    r"glVertexArrayVertexBuffers\.\w+": "count",
    r"gl(Named)?FramebufferSampleLocationsfv\w+\.v": "count*2",
    r"glDebugMessageControl\.ids": "count",
    r"glSpecializeShader\.pConstant\w+": "numSpecializationConstants",
    r"glGetUniformIndices\.\w+|glGetActiveUniformsiv\.\w+": "uniformCount",
    r"glMatrix(Load|Mult)(Transpose)?[fd]EXT\.m": "16",
}

HANDLES = {
    r"gl(Program|Getn?)?Uniform(?!Subroutine)\w+\.location": "location",
    r"gl(UniformBlockBinding|GetActiveUniformBlock\w+)\.uniformBlockIndex": "uniform block",
    r"glShaderStorageBlockBinding\.storageBlockIndex": "storage block",
    r"glCopyImageSubData\.(src|dst)Name|gl(Get)?ObjectLabel\.name": "typed",
    r"glBeginConditionalRender\.id": "query",
    # Display lists and assembly programs may have any name, so replay uses the recorded ones.
    r"gl(GenLists|\w+List|DeleteLists)\.\w+|gl(Gen|Delete)Programs(ARB|NV)\.\w+|gl(Bind|Is)Program(ARB|NV)\.\w+": "",
    r"glNamedProgram\w+EXT\.program": "",
    r"\w+\.(\w+Obj|obj)|glCreate(Program|Shader)ObjectARB\.return": "program",
}

# Shaders and programs share one name space (OpenGL 4.6 §7.1).
HANDLE_SYNONYMS = {"shader": "program"}

# In C, less the parts that gl.xml would give as attributes: `name[length]`, and a type for each handle.
LIBRARY_HANDLES = {"GLUquadric": "quadric", "GLUnurbs": "nurbs", "GLUTfont": "font"}
LIBRARY_FUNCTIONS = """
void gluPerspective(GLdouble fovy, GLdouble aspect, GLdouble zNear, GLdouble zFar)
void gluOrtho2D(GLdouble left, GLdouble right, GLdouble bottom, GLdouble top)
void gluLookAt(GLdouble eyeX, GLdouble eyeY, GLdouble eyeZ, GLdouble centerX, GLdouble centerY, GLdouble centerZ, \
GLdouble upX, GLdouble upY, GLdouble upZ)
void gluPickMatrix(GLdouble x, GLdouble y, GLdouble delX, GLdouble delY, const GLint *viewport[4])
GLUquadric gluNewQuadric()
void gluDeleteQuadric(GLUquadric quad)
void gluQuadricDrawStyle(GLUquadric quad, GLuint draw)
void gluQuadricNormals(GLUquadric quad, GLuint normal)
void gluQuadricOrientation(GLUquadric quad, GLuint orientation)
void gluQuadricTexture(GLUquadric quad, GLboolean texture)
void gluCylinder(GLUquadric quad, GLdouble base, GLdouble top, GLdouble height, GLint slices, GLint stacks)
void gluSphere(GLUquadric quad, GLdouble radius, GLint slices, GLint stacks)
void gluDisk(GLUquadric quad, GLdouble inner, GLdouble outer, GLint slices, GLint loops)
void gluPartialDisk(GLUquadric quad, GLdouble inner, GLdouble outer, GLint slices, GLint loops, GLdouble start, \
GLdouble sweep)
GLUnurbs gluNewNurbsRenderer()
void gluDeleteNurbsRenderer(GLUnurbs nurb)
void gluNurbsProperty(GLUnurbs nurb, GLuint property, GLfloat value)
void gluLoadSamplingMatrices(GLUnurbs nurb, const GLfloat *model[16], const GLfloat *perspective[16], \
const GLint *view[4])
void gluBeginSurface(GLUnurbs nurb)
void gluEndSurface(GLUnurbs nurb)
void gluBeginCurve(GLUnurbs nurb)
void gluEndCurve(GLUnurbs nurb)
void gluBeginTrim(GLUnurbs nurb)
void gluEndTrim(GLUnurbs nurb)
void gluPwlCurve(GLUnurbs nurb, GLint count, const GLfloat *data[count*stride], GLint stride, GLuint type)
void gluNurbsCurve(GLUnurbs nurb, GLint sKnotCount, const GLfloat *sKnots[sKnotCount], GLint sStride, \
const GLfloat *control, GLint sOrder, GLenum type)
void gluNurbsSurface(GLUnurbs nurb, GLint sKnotCount, const GLfloat *sKnots[sKnotCount], GLint tKnotCount, \
const GLfloat *tKnots[tKnotCount], GLint sStride, GLint tStride, const GLfloat *control, GLint sOrder, \
GLint tOrder, GLenum type)
void glutBitmapCharacter(GLUTfont font, GLint character)
void glutBitmapString(GLUTfont font, const GLchar *string)
void glutStrokeCharacter(GLUTfont font, GLint character)
void glutStrokeString(GLUTfont font, const GLchar *string)
""".strip().splitlines()

LIBRARY_FUNCTIONS += [
    f"GLint gluBuild{axes}D{form}(GLenum target, GLint internalformat, "
    + "".join(f"GLsizei {axis}, " for axis in ("width", "height", "depth")[:axes])
    + f"GLenum format, GLenum type, {levels}const void *data)"
    for axes in (1, 2, 3)
    for form, levels in (("Mipmaps", ""), ("MipmapLevels", "GLint level, GLint base, GLint max, "))
]

GLUT_SHAPES = {
    "Cube": "GLdouble size",
    "Sphere": "GLdouble radius, GLint slices, GLint stacks",
    "Cone": "GLdouble base, GLdouble height, GLint slices, GLint stacks",
    "Cylinder": "GLdouble radius, GLdouble height, GLint slices, GLint stacks",
    "Torus": "GLdouble innerRadius, GLdouble outerRadius, GLint sides, GLint rings",
    "Teapot": "GLdouble size",
    "Teacup": "GLdouble size",
    "Teaspoon": "GLdouble size",
    "SierpinskiSponge": "GLint levels, const GLdouble *offset[3], GLdouble scale",
    **dict.fromkeys(["Tetrahedron", "Octahedron", "Dodecahedron", "Icosahedron", "RhombicDodecahedron"], ""),
}
LIBRARY_FUNCTIONS += [
    f"void glut{style}{shape}({parameters})" for shape, parameters in GLUT_SHAPES.items() for style in ("Solid", "Wire")
]

# Enums of extensions that the registry does not describe.
UNLISTED_PROVIDERS = {"COMPRESSED_LUMINANCE_ALPHA_3DC_ATI": "ATI_texture_compression_3dc"}
