"""Decides when to ask the driver, and about what."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from weakref import WeakKeyDictionary

from gltrace.driver import textures as driver_textures
from gltrace.driver.buffers import BINDINGS, BUFFER_FEATURES
from gltrace.driver.targets import find_target
from gltrace.driver.vertex_arrays import GENERIC
from gltrace.model import operations as op
from gltrace.model.lowering import lower
from gltrace.model.sampling import uses
from gltrace.shim.contexts import Contexts, Group, Tracked
from gltrace.shim.output import Output
from gltrace.shim.restore import bindings, objects
from gltrace.shim.restore.framebuffers import (
    expect_drawing,
    restore_unbound_framebuffer,
    sync_depth_test,
    sync_framebuffers,
)
from gltrace.shim.restore.lists import Part, overwritten_by_rest_of_list
from gltrace.shim.restore.native_writes import note_mipmaps, restore_native_mipmaps, restore_native_writes
from gltrace.shim.restore.programs import restore_pipeline, restore_program
from gltrace.shim.restore.render_state import SETTINGS, Piece, legacy_pieces, pieces_set_by, render_pieces, settings_of
from gltrace.shim.restore.scribe import Ledger, Scribe
from gltrace.shim.restore.textures import accept_texels, restore_texture
from gltrace.spec import calls
from gltrace.spec.enums import GL
from gltrace.spec.features import TARGET_FEATURES
from gltrace.spec.targets import TARGETS, split_face
from gltrace.trace.records import Call, elements

# For each kind of object: how to tell that one exists, and how to restore it.
_RESTORERS: dict[str, tuple[str, Callable[[Scribe, int], None]]] = {
    "buffer": ("glIsBuffer", objects.restore_buffer),
    "sampler": ("glIsSampler", objects.restore_sampler),
    "renderbuffer": ("glIsRenderbuffer", objects.restore_renderbuffer),
    "program pipeline": ("glIsProgramPipeline", restore_pipeline),
    "framebuffer": ("glIsFramebuffer", restore_unbound_framebuffer),
    "vertex array": ("glIsVertexArray", bindings.restore_unbound_vertex_array),
}
_READ_WHEN_USED = ("glBindFramebuffer", "glBindVertexArray")
_USES_FRAMEBUFFER = f"{calls.FILLS_FRAMEBUFFER}|gl(Blit.*|Readn?Pixels|CopyTex.*)"


@cache
def _uses_framebuffer(function_name: str) -> bool:
    return bool(re.fullmatch(_USES_FRAMEBUFFER, function_name))


@cache
def _handles(function_name: str) -> tuple[tuple[int, str, bool], ...]:
    """Position, kind, and whether the call creates it, for each parameter that names objects."""
    creates = function_name.startswith(("glGen", "glCreate"))
    return tuple(
        (position, parameter.handle, parameter.kind == "out")
        for position, parameter in enumerate(calls.function(function_name).parameters)
        if parameter.handle in (*objects.GENERATORS, "program") and (creates or parameter.kind != "out")
    )


def _names(value: object) -> tuple[int, ...]:
    return (value,) if isinstance(value, int) else elements(value)


def _used_objects(call: Call) -> Iterator[tuple[str, int]]:
    """The kind and name of each that it names and does not create."""
    for position, kind, creates in _handles(call.function.name):
        yield from ((kind, name) for name in _names(call.args[position]) if not creates)
    if call.function.name.startswith("glCopyImageSubData"):
        for name, target in (call.args[:2], call.args[6:8]):
            yield "renderbuffer" if target == GL.RENDERBUFFER else "texture", name


class Watcher:
    def __init__(self, output: Output, contexts: Contexts) -> None:
        self._output = output
        self._contexts = contexts
        self._ledgers: WeakKeyDictionary[Group, Ledger] = WeakKeyDictionary()
        self._scribes: dict[int, Scribe] = {}

    def before(self, tracked: Tracked, call: Call) -> None:
        """For a watched context: makes the trace hold whatever the call depends on."""
        scribe = self._askable(tracked)
        if not scribe:
            return
        is_first, is_new_frame = "synced" not in scribe.state, scribe.frame != call.frame
        scribe.state["synced"], scribe.frame = True, call.frame
        if is_first or (is_new_frame and tracked.shared_with_native_code):
            self._sync_frame(scribe, is_first=is_first)
        if not call.function.name.startswith(("glIs", "glDelete")):
            self._adopt_named(scribe, call)
        if call.function.name == "glCallList" and call.args[0] not in scribe.context.share.lists:  # noqa: SIM102
            if tracked.gl.glIsList(call.args[0]):
                scribe.output.gap(f"display list {call.args[0]}, which was compiled unseen and cannot be read back")
        if tracked.shared_with_native_code:
            self._sync_for(scribe, call)
        elif call.function.role in ("draw", "readback") or _uses_framebuffer(call.function.name):
            sync_framebuffers(scribe)
            name = scribe.state.get("vertex array", 0)
            if scribe.pieces("vertex array", name) is not None and ("arrays", name) not in scribe.state:
                bindings.sync_vertex_arrays(scribe)

    def reconsider(self, tracked: Tracked, call: Call) -> None:
        """A call that was accepted with a name that the trace never saw created shows that someone else did."""
        scribe = None if call.error or call.function.name.startswith("glDelete") else self._scribe(tracked)
        for kind, name in _used_objects(call):
            if scribe and not scribe.is_known(kind, name) and self._askable(tracked):
                self._account_for(scribe, call, kind, name)

    def after(self, tracked: Tracked, call: Call) -> None:
        """Notes what an accepted call has put in the trace."""
        function, scribe = call.function, self._scribe(tracked)
        if not scribe:
            return
        named = [(kind, _names(call.args[position]), creates) for position, kind, creates in _handles(function.name)]
        if function.result.handle == "program":
            named.append(("program", (call.result,), True))
        for kind, names, creates in named:
            if creates or (function.name.startswith("glDelete") and kind != "program"):
                ledger = scribe.ledger(kind)
                for name in names:
                    ledger.adopted.pop((kind, name), None)
                    scribe.state.pop(("arrays", name) if kind == "vertex array" else None, None)
                    (ledger.known.add if creates else ledger.known.discard)((kind, name))
        if function.name.startswith("glGenerate") and self._askable(tracked):
            generation = lower(call, scribe.context)
            if isinstance(generation, op.GenerateMipmap) and generation.subject.texture:
                note_mipmaps(scribe, generation.subject.texture)
        if function.name.startswith("gluBuild") and self._askable(tracked):
            target, _ = split_face(call.args[0])
            if target in TARGETS:
                self._output.site = call.site
                restore_texture(scribe, target, tracked.gl.integer(TARGETS[target].binding_query), replaced=True)
                self._output.site = None
        elif tracked.watched:
            self._note_state(scribe, call)

    def frame_ended(self, tracked: Tracked) -> None:
        """What the program's own calls have done needs no restoring, and a replay should have to reproduce it."""
        scribe = self._askable(tracked) if tracked.shared_with_native_code else None
        if not scribe or "synced" not in scribe.state:
            return
        scribe.state.update(legacy_pieces(scribe.gl))
        self._sync_render_state(scribe)
        bindings.sync_program(scribe)
        if scribe.others_drew:
            sync_framebuffers(scribe, texels=True)
        else:
            for attachment in scribe.context.draw_framebuffer.attachments.values():
                accept_texels(scribe, attachment.texture)
        scribe.others_drew = False

    def confirm(self, operation: op.Operation) -> bool:
        """Checks the state that a problem rests on. True if the model had it wrong, and has been corrected."""
        tracked = self._contexts.current
        scribe = self._askable(tracked) if tracked else None
        if not scribe:
            return False
        before = scribe.written
        if isinstance(operation, op.Draw):
            overwritten = overwritten_by_rest_of_list(scribe.context)
            bindings.sync_lookups(scribe, thorough=True, leaving=overwritten)
            sync_framebuffers(scribe)
            if Part.ENABLES not in overwritten:
                sync_depth_test(scribe)
            for use in () if Part.TEXTURES in overwritten else uses(scribe.context):
                restore_native_writes(scribe, use.texture)
                restore_native_mipmaps(scribe, use.sampling)
        elif self._output.last_call_failed:  # Otherwise the driver's state is no longer that before the call.
            self._sync_subjects(scribe, operation)
        elif isinstance(operation, op.DefineImage | op.WriteRegion):
            bindings.sync_pixel_transfer(scribe, pack=False)
        scribe.tracked.shared_with_native_code |= scribe.written != before and not scribe.tracked.predates_capture
        return scribe.written != before

    def _scribe(self, tracked: Tracked) -> Scribe | None:
        validator = self._output.validator
        if not validator:
            return None
        if tracked.number not in self._scribes:
            contexts = validator.model.contexts
            self._scribes = {number: scribe for number, scribe in self._scribes.items() if number in contexts}
            shared = self._ledgers.setdefault(tracked.group, Ledger())
            self._scribes[tracked.number] = Scribe(self._output, tracked, contexts[tracked.number], shared)
        return self._scribes[tracked.number]

    def _askable(self, tracked: Tracked) -> Scribe | None:
        """Reading state takes binds, which an open display list would keep."""
        gl = tracked.gl
        return (
            None if tracked.inside_block or (gl.has("legacy") and gl.integer(GL.LIST_INDEX)) else self._scribe(tracked)
        )

    def _sync_frame(self, scribe: Scribe, *, is_first: bool) -> None:
        bindings.sync_active_unit(scribe)
        sync_framebuffers(scribe, texels=True)
        bindings.sync_fixed_function_units(scribe, environment=True)
        scribe.write_changed(scribe.state, legacy_pieces(scribe.gl))
        if is_first:
            bindings.sync_program(scribe)
            bindings.sync_all_units(scribe)
            bindings.sync_pixel_transfer(scribe, pack=True)
            bindings.sync_pixel_transfer(scribe, pack=False)
            self._sync_draw_state(scribe)
            bindings.sync_all_buffers(scribe)

    def _sync_draw_state(self, scribe: Scribe) -> None:
        bindings.sync_vertex_arrays(scribe)
        bindings.sync_indexed_buffers(scribe)
        self._sync_render_state(scribe)

    def _sync_render_state(self, scribe: Scribe, pieces: Iterable[Piece] | None = None) -> None:
        for key, steps in scribe.survey(render_pieces) if pieces is None else pieces:
            if (known := scribe.state.get(key)) != steps:
                # The program's own call may have set the same state through another function.
                if known and (isinstance(key, int) or known[0][0] == steps[0][0]):
                    scribe.others_drew |= scribe.tracked.drawn
                scribe.write_changed(scribe.state, [(key, steps)])

    def _sync_for(self, scribe: Scribe, call: Call) -> None:
        function, gl = call.function, scribe.gl
        if function.draws or function.role == "dispatch":
            sync_framebuffers(scribe)
            bindings.sync_lookups(scribe, thorough=False)
            self._sync_draw_state(scribe)
            expect_drawing(scribe)
        elif _uses_framebuffer(function.name):
            sync_framebuffers(scribe, texels=not scribe.tracked.drawn)
            self._sync_render_state(scribe)
            if scribe.others_drew and function.role == "readback":
                sync_framebuffers(scribe, texels=True)
            if function.role != "readback":
                expect_drawing(scribe)
        elif re.search("Framebuffer|(Draw|Read)Buffer", function.name):
            sync_framebuffers(scribe)
        elif function.name.startswith("glUniform"):
            bindings.sync_program(scribe)
        elif re.search("VertexAttrib|Pointer|ClientState|BindBuffer", function.name):
            bindings.sync_vertex_array_binding(scribe)
        elif scribe.tracked.drawn and not scribe.others_drew:
            # The call would wipe out the only sign that native code has drawn since the program did.
            self._sync_render_state(scribe, pieces_set_by(gl, function.core_name, call.args))
        if function.role != "query" or "Tex" in function.name:
            bindings.sync_active_unit(scribe)
        target = call.arguments.get("target")
        if not function.name.startswith("glBind") and isinstance(target, int):
            if target in BINDINGS and "Buffer" in function.name and "Tex" not in function.name:
                bindings.sync_buffer(scribe, target)
            elif (own := split_face(target)[0]) in TARGETS and gl.has(TARGET_FEATURES[own]):
                bindings.sync_unit(
                    scribe, scribe.context.unit.index, [own], thorough=False, texels=function.role == "readback"
                )
        for buffer in {parameter.buffer for parameter in function.parameters}:
            if buffer.startswith("PIXEL"):
                bindings.sync_pixel_transfer(scribe, pack=buffer == "PIXEL_PACK_BUFFER")
            elif buffer in ("ARRAY_BUFFER", "DRAW_INDIRECT_BUFFER") and gl.has(BUFFER_FEATURES[buffer]):
                bindings.sync_buffer(scribe, getattr(GL, buffer))

    def _adopt_named(self, scribe: Scribe, call: Call) -> None:
        for kind, name in _used_objects(call):
            if not scribe.is_known(kind, name):
                self._adopt(scribe, call, kind, name)

    def _adopt(self, scribe: Scribe, call: Call, kind: str, name: int) -> None:
        if kind == "program":
            restore_program(scribe, name)
        elif kind in _RESTORERS:
            exists, restore = _RESTORERS[kind]
            if not call.function.name.startswith(_READ_WHEN_USED) and getattr(scribe.gl, exists)(name):
                restore(scribe, name)
        elif kind == "texture" and scribe.gl.glIsTexture(name):
            named_target, _ = split_face(call.arguments.get("textarget") or call.arguments.get("target", 0))
            if target := find_target(scribe.gl, name, named_target):
                restore_texture(scribe, target, name)

    def _account_for(self, scribe: Scribe, call: Call, kind: str, name: int) -> None:
        tracked = scribe.tracked
        # Old programs may bind any number, and that makes an empty object.
        made_by_bind = scribe.context.facts.profile != "core" and kind in (
            "texture",
            "buffer",
            "framebuffer",
            "renderbuffer",
        )
        made_by_bind &= not call.function.name.startswith("glCopyImage")
        made_by_bind &= kind != "buffer" or "Tex" not in call.function.name
        if (
            made_by_bind
            and kind == "texture"
            and call.function.core_name == "glBindTexture"
            and call.args[0] in TARGETS
        ):
            made_by_bind = not (
                tracked.gl.has("level queries") and driver_textures.read_images(tracked.gl, call.args[0])
            )
        if made_by_bind and not (tracked.watched and kind != "texture"):
            scribe.ledger(kind).known.add((kind, name))
            return
        tracked.shared_with_native_code |= not tracked.watched
        self._adopt(scribe, call, kind, name)
        if kind != "program" and not scribe.is_known(kind, name):
            objects.generate(scribe, kind, name)

    def _sync_subjects(self, scribe: Scribe, operation: op.Operation) -> None:
        bindings.sync_active_unit(scribe)
        bindings.sync_pixel_transfer(scribe, pack=isinstance(operation, op.ReadRegion))
        subjects = [field for field in operation if isinstance(field, op.Subject)]
        names = [subject.name for subject in subjects if subject.given_target != GL.RENDERBUFFER]
        if isinstance(operation, op.MakeView):
            names += [operation.name, operation.origin_name]
        elif isinstance(operation, op.BindTexture):
            names.append(operation.texture.name)
        for name in names:
            if name and scribe.gl.glIsTexture(name) and (target := find_target(scribe.gl, name)):
                restore_texture(scribe, target, name, texels=False)
        for subject in subjects:
            if subject.name is None and subject.texture and scribe.gl.has(TARGET_FEATURES[subject.target]):
                bindings.sync_unit(scribe, scribe.context.unit.index, [subject.target], thorough=True, texels=False)

    def _note_state(self, scribe: Scribe, call: Call) -> None:
        """The program's own call is now what the trace has for that state."""
        name, state = call.function.core_name, scribe.state
        step = [(name, *call.args)]
        if name in ("glEnable", "glDisable"):
            state[call.args[0]] = step
        elif name == "glBindVertexArray":
            state["vertex array"] = call.args[0]
        elif name == "glPopAttrib":
            for key in [key for key in state if isinstance(key, int) or key in SETTINGS]:
                del state[key]
        elif "VertexAttrib" in name and call.function.role != "query":
            state.get(("arrays", state.get("vertex array", 0)), {}).pop((GENERIC, call.args[0]), None)
        else:
            state.update((setting, step) for setting in settings_of(name))
