"""Restores the bound framebuffers and their attachments."""

from collections.abc import Iterator
from typing import Any

from gltrace.driver.targets import find_target
from gltrace.shim.restore import objects
from gltrace.shim.restore.scribe import Scribe, Step
from gltrace.shim.restore.textures import restore_texture
from gltrace.spec.enums import GL
from gltrace.spec.targets import TARGETS

_BINDINGS = {GL.DRAW_FRAMEBUFFER: GL.DRAW_FRAMEBUFFER_BINDING, GL.READ_FRAMEBUFFER: GL.READ_FRAMEBUFFER_BINDING}


def sync_framebuffers(scribe: Scribe, *, texels: bool = False) -> None:
    """`texels` is for the start of a frame. Later on, the trace's own draws are what has changed them."""
    gl, context = scribe.gl, scribe.context
    if not gl.has("framebuffers"):
        return
    for target, query in _BINDINGS.items():
        name = gl.integer(query)
        pieces = objects.pieces_to_refresh(scribe, "framebuffer", name)
        if pieces is None and _is_filled_natively(scribe, target, name):
            pieces = scribe.enter("framebuffer", name)
        modelled = context.draw_framebuffer if target == GL.DRAW_FRAMEBUFFER else context.read_framebuffer
        if name != modelled.name or pieces == {}:
            scribe.write(("glBindFramebuffer", target, name))
        if pieces is not None and (texels or ("described", target) not in pieces):
            pieces["described", target] = True
            for key, step, identity in _attachments(scribe, target):
                # A name may stand for a new object by now, which then has to be attached again.
                if pieces.get(key) != (step[2:], identity):
                    pieces[key] = (step[2:], identity)
                    scribe.write(step)
            scribe.write_changed(pieces, [(target, [_buffer_choice(scribe, target)])])


def sync_depth_test(scribe: Scribe) -> None:
    """Where it decides whether a draw writes a texture."""
    if GL.DEPTH_ATTACHMENT in scribe.context.draw_framebuffer.attachments:
        is_on = bool(scribe.gl.glIsEnabled(GL.DEPTH_TEST))
        if is_on == ("depth test" in scribe.context.masked):
            scribe.write(("glEnable" if is_on else "glDisable", GL.DEPTH_TEST))


def restore_unbound_framebuffer(scribe: Scribe, name: int) -> None:
    gl = scribe.gl
    before = {target: gl.integer(query) for target, query in _BINDINGS.items()}
    gl.glBindFramebuffer(GL.FRAMEBUFFER, name)
    sync_framebuffers(scribe)
    for target, bound in before.items():
        gl.glBindFramebuffer(target, bound)
    sync_framebuffers(scribe)


def expect_drawing(scribe: Scribe) -> None:
    """The trace is about to change the attachments, so texels like those last read would no longer be old news."""
    for attachment in scribe.context.draw_framebuffer.attachments.values():
        (scribe.pieces("texture", attachment.texture.name) or {}).pop("texels", None)


def _is_filled_natively(scribe: Scribe, target: int, name: int) -> bool:
    """Some programs take only the name from PyOpenGL, and attach through a binding of their own."""
    modelled = scribe.context.framebuffers.get(name)
    is_bare = not modelled or modelled.is_bare
    if not (name and is_bare and scribe.tracked.shared_with_native_code):
        return False
    return bool(scribe.gl.glCheckFramebufferStatus(target) == GL.FRAMEBUFFER_COMPLETE)


def _attachments(scribe: Scribe, target: int) -> Iterator[tuple[int, Step, Any]]:
    colours = range(min(scribe.context.facts.limits.get(GL.MAX_COLOR_ATTACHMENTS, 1), 8))
    for point in (*(GL.COLOR_ATTACHMENT0 + index for index in colours), GL.DEPTH_ATTACHMENT, GL.STENCIL_ATTACHMENT):
        yield point, *_attachment(scribe, target, point)


def _attachment(scribe: Scribe, target: int, point: int) -> tuple[Step, Any]:
    def ask(field: str) -> int:
        pname = getattr(GL, f"FRAMEBUFFER_ATTACHMENT_{field}")
        return int(scribe.gl.value("glGetFramebufferAttachmentParameteriv", target, point, pname))

    kind = ask("OBJECT_TYPE")
    name = ask("OBJECT_NAME") if kind else 0
    if kind != GL.TEXTURE or not scribe.gl.glIsTexture(name):
        name = name if kind == GL.RENDERBUFFER and scribe.gl.glIsRenderbuffer(name) else 0
        if name and scribe.is_known("renderbuffer", name) and scribe.pieces("renderbuffer", name) is None:
            scribe.enter("renderbuffer", name)  # Whoever attached it may have given it its storage too.
        objects.restore_renderbuffer(scribe, name)
        return ("glFramebufferRenderbuffer", target, point, GL.RENDERBUFFER, name), None
    level, face = ask("TEXTURE_LEVEL"), ask("TEXTURE_CUBE_MAP_FACE")
    own_target = find_target(scribe.gl, name, GL.TEXTURE_CUBE_MAP if face else GL.TEXTURE_2D)
    if own_target is None:
        scribe.output.gap(f"texture {name}, whose target gltrace does not know")
        return ("glFramebufferRenderbuffer", target, point, GL.RENDERBUFFER, 0), None
    if scribe.is_foreign("texture", name):
        (scribe.pieces("texture", name) or {}).pop("read in frame", None)
        restore_texture(scribe, own_target, name)
    step: Step
    if scribe.gl.has("seamless") and (ask("LAYERED") or TARGETS[own_target].call_axes == 1):
        step = ("glFramebufferTexture", target, point, name, level)
    elif TARGETS[own_target].layered or own_target == GL.TEXTURE_3D:
        step = ("glFramebufferTextureLayer", target, point, name, level, ask("TEXTURE_LAYER"))
    else:
        step = ("glFramebufferTexture2D", target, point, face or own_target, name, level)
    return step, scribe.context.textures.get(name)


def _buffer_choice(scribe: Scribe, target: int) -> Step:
    gl = scribe.gl
    if target == GL.READ_FRAMEBUFFER:
        return "glReadBuffer", gl.integer(GL.READ_BUFFER)
    count = min(gl.integer(GL.MAX_DRAW_BUFFERS), 8)
    return "glDrawBuffers", count, b"".join(gl.integer(GL.DRAW_BUFFER0 + i).to_bytes(4, "little") for i in range(count))
