"""Which textures an operation touches, and a word for how."""

from collections.abc import Iterator
from typing import Final

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.model.textures import Texture
from gltrace.spec.enums import GL
from gltrace.trace.records import Call

_WORDS: Final[dict[type, str]] = {
    op.CreateTextures: "created",
    op.DeleteTextures: "deleted",
    op.BindTexture: "bound",
    op.BindUnits: "bound",
    op.BindImages: "bound as an image",
    op.DefineImage: "image defined",
    op.AllocateStorage: "storage allocated",
    op.WriteRegion: "written",
    op.ReadRegion: "read back",
    op.Invalidate: "invalidated",
    op.GenerateMipmap: "mipmaps generated",
    op.AttachBuffer: "buffer attached",
    op.SetParameter: "parameter set",
    op.ReplaceStorage: "storage replaced",
}


def touches(operation: op.Operation, context: Context) -> Iterator[tuple[Texture, str]]:
    """For a call that makes textures, ask once it has been applied."""
    return ((texture, word) for texture, word in _candidates(operation, context) if texture)


def named_by(call: Call, context: Context) -> Iterator[tuple[Texture, str]]:
    """For the calls that name a texture, and are no operation."""
    if "FramebufferTexture" in call.function.name:
        name, word = call.arguments.get("texture"), "attached"
    elif call.function.name.startswith(("glObjectLabel", "glLabelObject")) and call.args[0] == GL.TEXTURE:
        name, word = call.args[1], "labelled"
    else:
        return
    if name in context.textures:
        yield context.textures[name], word


def _candidates(operation: op.Operation, context: Context) -> Iterator[tuple[Texture | None, str]]:
    word, named = _WORDS.get(type(operation), ""), context.textures.get
    if isinstance(operation, op.BindTexture):
        yield operation.texture, word
    elif isinstance(operation, op.Draw):
        yield from _of_draw(operation, context)
    elif isinstance(operation, op.CreateTextures | op.DeleteTextures | op.BindUnits | op.BindImages):
        yield from ((named(name), word) for name in dict.fromkeys(operation.names))
    elif isinstance(operation, op.CopyRegion):
        yield from ((operation.destination.texture, "copied to"), (operation.source.texture, "copied from"))
    elif isinstance(operation, op.MakeView):
        yield from ((named(operation.origin_name), "viewed"), (named(operation.name), "made a view"))
    elif subject := getattr(operation, "subject", None):
        yield subject.texture, word


def _of_draw(draw: op.Draw, context: Context) -> Iterator[tuple[Texture, str]]:
    executable, framebuffer = context.executable, context.draw_framebuffer
    # A sampler's texture is not always read, so the words claim no more than that it was there.
    found = {(context.units[slot.unit].bindings[slot.target][0], "under a sampler") for slot in executable.samplers}
    images = (context.image_units.get(slot.unit) for slot in executable.images)
    found.update((binding.attachment.texture, "under an image uniform") for binding in images if binding)
    if not draw.compute:
        found.update((attachment.texture, "attached in a draw") for attachment in framebuffer.attachments.values())
    yield from sorted(found, key=lambda pair: (pair[0].name, pair[1])) if len(found) > 1 else found
