"""The program that the manual's examples call scene.py, and with a missing mip level, app.py."""

import stage


def render(frames=1000, min_filter=stage.GL.GL_LINEAR):
    context = stage.Context()
    stage.sampling()
    stage.GL.glObjectLabel(stage.GL.GL_TEXTURE, stage.texture(min_filter=min_filter), -1, b"albedo")
    for _ in range(frames):
        stage.draw()
        context.swap()
    context.destroy()
