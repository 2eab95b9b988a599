"""Objects drawn as tutorials draw them: uniforms found by name, indexed draws, and a streamed buffer."""

import numpy as np
import scene
from OpenGL.GL import *

scene.use_program()
program = glGetIntegerv(GL_CURRENT_PROGRAM)
textures = [scene.texture(8, 8) for _ in range(16)]
meshes = glGenVertexArrays(8)
for mesh in meshes:
    glBindVertexArray(mesh)
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, glGenBuffers(1))
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, np.uint32([0, 1, 2, 2, 1, 3]), GL_STATIC_DRAW)
glBindBuffer(GL_UNIFORM_BUFFER, glGenBuffers(1))
glBufferData(GL_UNIFORM_BUFFER, 64, None, GL_DYNAMIC_DRAW)
matrices = np.tile(np.diag([0.03, 0.03, 1, 1]).astype(np.float32), (500, 1, 1))
for _ in scene.frames():
    matrices[:, 3, :2] = scene.random.uniform(-1, 1, (500, 2))
    for index, matrix in enumerate(matrices):
        glUseProgram(program)
        glActiveTexture(GL_TEXTURE0)
        glBindTexture(GL_TEXTURE_2D, textures[index % 16])
        glUniform1i(glGetUniformLocation(program, "picture"), 0)
        glUniformMatrix4fv(glGetUniformLocation(program, "transform"), 1, GL_FALSE, matrix)
        glBufferSubData(GL_UNIFORM_BUFFER, 0, 64, matrix)
        glBindVertexArray(meshes[index % 8])
        glDrawElements(GL_TRIANGLES, 6, GL_UNSIGNED_INT, None)
