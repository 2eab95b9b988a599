"""What an upload, a clear or a download stands for, given the state that surrounds the call."""

from collections import defaultdict
from weakref import WeakSet

import numpy as np

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.model.lowering import lower
from gltrace.model.textures import Texture
from gltrace.spec.enums import GL
from gltrace.spec.formats import Format
from gltrace.spec.pixels import PACK_BLOCK_NAMES, UNPACK_BLOCK_NAMES, Layout, block_layout
from gltrace.spec.targets import Size
from gltrace.trace.records import Address, Call
from replay.soft import transfer
from replay.soft.buffers import SoftBuffers
from replay.soft.geometry import slices_first
from replay.soft.storage import Content
from replay.soft.texels import Origin

ARITHMETIC_CALLS = ("glPixelTransfer", "glColorTable", "glConvolutionFilter", "glSeparableFilter")
_SCALES = {getattr(GL, f"{name}_SCALE") for name in ("RED", "GREEN", "BLUE", "ALPHA", "DEPTH")}


class _Compiled(Address):
    """Takes the place of an upload's pointer in a display list, which holds the data as it was unpacked then."""

    def __init__(self, source: op.Pixels | op.Blocks) -> None:
        self.source = source


class Sources:
    def __init__(self, buffers: SoftBuffers) -> None:
        self._buffers = buffers
        self._converting: WeakSet[Context] = WeakSet()
        self._block_state: defaultdict[tuple[int, int], int] = defaultdict(int)

    def follow(self, call: Call, context: Context) -> None:
        """For a call that the driver accepted, once the model has taken it in."""
        name = call.function.name
        if name.startswith(ARITHMETIC_CALLS):
            # Attribute stacks and display lists can bring such state back, so it counts for the context's life.
            if not ("PixelTransfer" in name and call.args[1] == (call.args[0] in _SCALES)):
                self._converting.add(context)
        elif name.startswith("glPixelStore") and call.args[0] in (*PACK_BLOCK_NAMES, *UNPACK_BLOCK_NAMES):
            self._block_state[context.facts.id, call.args[0]] = int(np.nan_to_num(call.args[1]))
        elif context.compiling and call.function.role == "upload":
            listed, source = context.compiling[2][-1:], getattr(lower(call, context), "source", None)
            is_listed = listed and listed[0].index == call.index
            if is_listed and isinstance(source, op.Pixels | op.Blocks) and (source.data is not None or source.buffer):
                listed[0].args = (*call.args[:-1], _Compiled(self._in_memory(source, context)))

    def converts(self, pixels: op.Pixels, context: Context) -> bool:
        """Whether a transfer does more than the conversions that every driver makes alike."""
        # Before OpenGL 4.2, signed bytes and shorts had two conversions to choose from (§2.3.5.1).
        is_old = context.facts.profile != "es" and context.facts.version < (4, 2)
        return context in self._converting or (is_old and transfer.pixel_format(pixels).kind == "snorm")

    def block_layout(self, format_: Format, size: Size, context: Context, *, pack: bool) -> Layout:
        assert format_.block
        given = [self._block_state[context.facts.id, name] for name in (UNPACK_BLOCK_NAMES, PACK_BLOCK_NAMES)[pack]]
        return block_layout(format_.block, size, context.pack if pack else context.unpack, given)

    def content(
        self, texture: Texture, size: Size, format_: Format, source: op.Source, context: Context
    ) -> Origin | Content:
        """The cells that a call writes."""
        if isinstance(source, op.FramebufferPixels):
            return Origin.DRAWN
        shape = slices_first(texture, size)
        if isinstance(source, op.ClearValue):
            texel = Origin.COMPRESSED if format_.block else transfer.clear_cell(source, format_)
            return texel if isinstance(texel, Origin) else Content(lambda: texel.repeated(shape), format_)
        given = source.data.source if isinstance(source.data, _Compiled) else self._in_memory(source, context)
        if format_.generic or bool(format_.block) != isinstance(given, op.Blocks):
            return Origin.COMPRESSED
        if not transfer.is_recorded(given.data):
            return Origin.NOT_RECORDED
        if isinstance(given, op.Blocks):
            layout = self.block_layout(format_, size, context, pack=False)
            return Content(lambda: transfer.gather(given.data, layout), format_)
        if (obstacle := transfer.obstacle(given, size)) is not None:
            return obstacle
        if self.converts(given, context):
            return Origin.DRIVER_CONVERTED
        return Content(lambda: transfer.unpack_cells(given, size, format_).reshaped(shape), format_)

    def _in_memory(self, source: op.Pixels | op.Blocks, context: Context) -> op.Pixels | op.Blocks:
        if not source.buffer:
            return source
        offset = source.data if isinstance(source.data, int) else 0
        return source._replace(data=self._buffers.memory(context, source.buffer, offset), buffer=0)
