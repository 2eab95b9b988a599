"""Runs the rules over a stream of events. Live capture and offline validation both feed this."""

from collections.abc import Callable, Iterable
from typing import cast

from gltrace.model import operations as op
from gltrace.model.context import Context, ShareGroup
from gltrace.model.display_lists import shown_at
from gltrace.model.framebuffers import Framebuffer
from gltrace.model.history import At
from gltrace.model.lowering import lower
from gltrace.model.sampling import draw_key, uses
from gltrace.model.setters import sets
from gltrace.model.shadow import Model, reads
from gltrace.model.shortcuts import SHORTCUTS, Shortcut
from gltrace.model.textures import Sampler, Texture
from gltrace.rules.arrays import check_array
from gltrace.rules.base import CHECKS, Problem
from gltrace.rules.empty_units import EMPTY_UNIT
from gltrace.rules.findings import Finding, FindingLog
from gltrace.rules.leaks import leaks
from gltrace.rules.no_context import LostUploads
from gltrace.rules.portability import portability_problems
from gltrace.rules.rejections import explain_rejection
from gltrace.rules.selection import has_comment, misspelt_comments
from gltrace.rules.words import route
from gltrace.spec.calls import Function
from gltrace.trace.records import Blob, Call, ContextEnd, Event, Header, Taker

_FEWEST_VERDICTS, _MOST_VERDICTS = 256, 1 << 16


class _Verdict:
    """What a draw found, for the draws that repeat it."""

    __slots__ = ("findings", "frame", "parts", "stamps", "textures")

    def __init__(self, findings: tuple[Finding, ...], textures: list[Texture], context: Context, frame: int) -> None:
        self.findings = findings
        self.textures = textures
        self.frame = frame
        samplers = (context.units[slot.unit].sampler for slot in context.executable.samplers)
        self.parts: list[Framebuffer | Sampler] = [context.draw_framebuffer, *filter(None, samplers)]
        self.stamps = self.present_stamps()
        """Once these differ, no draw can have its key again."""

    def present_stamps(self) -> list[int]:
        return [each.sampling_stamp for each in self.textures] + [each.stamp for each in self.parts]


class Validator:
    def __init__(self, log: FindingLog) -> None:
        self.model = Model()
        self.log = log
        self.consult_driver: Callable[[op.Operation], bool] | None = None
        """Live only: checks the state that a problem rests on, feeds any correction, and says if there was one."""
        self._verdicts: dict[tuple[object, ...], _Verdict] = {}
        self._room = _FEWEST_VERDICTS
        self._sound_uploads: dict[tuple[object, ...], object] = {}
        """With each, the kind of array that is sound whatever its values."""
        self._shortcuts: dict[str, Shortcut | None] = {}
        self._lost_uploads = LostUploads()

    def shortcut(self, function: Function) -> Shortcut | None:
        """Takes the common case of an accepted call, outside display lists, without building anything."""
        if function.name not in self._shortcuts:
            found = None
            if reads(function):
                quick = self._run_list if function.name == "glCallList" else SHORTCUTS.get(function.core_name)
                quick = self._repeat_draw if function.role == "draw" else quick
                found = sets.find(function) or (None if self.log.selection.profile else quick)
            self._shortcuts[function.name] = found
        return self._shortcuts[function.name]

    def taker(self, function: Function) -> Taker | None:
        """The shortcut, for a reader."""
        model, shortcut = self.model, self.shortcut(function)

        def take(at: At, args: tuple[object, ...]) -> bool | None:
            context = model.context
            try:
                return not context or bool(context.compiling) or shortcut(context, at, *args)  # type: ignore[misc]
            except Exception:
                return True  # The reader would take it for damage, and `feed` will raise it again.

        return take if shortcut else None

    def feed(self, event: Event) -> None:
        context = self.model.context
        if type(event) is Call and context and not event.error and not context.compiling:
            if not self._is_left_over(context, (event.index, event.site), event):
                return
        elif type(event) is ContextEnd and (ending := self.model.ending_group(event)):
            self._judge_leaks(ending)
        elif type(event) is Header:
            self.log.header = event
        elif not context or type(event) is not Call:
            lost = self._lost_uploads.feed(event)
            if lost and type(event) is Call and any(self._report([lost], event)):
                self._lost_uploads.account_for(event, self.model)
        explained = False
        for call, operation, context in self.model.operations(event):
            if call.restored:
                self.model.apply(call, operation, context)
            elif call is event or self._is_left_over(context, (call.index, call.site), call):
                explained |= self._judge(call, operation, context)
        if type(event) is Call and event.error and not explained:
            self._report([explain_rejection(event, self.model.context)], event)

    def finish(self, functions_called: Iterable[str]) -> None:
        """Decides what only the end of the trace can."""
        self.model.functions_called.update(functions_called)
        for share in dict.fromkeys(context.share for context in self.model.contexts.values()):
            self._judge_leaks(share)
        self.log.settle()

    def restart_frames(self) -> None:
        """All calls so far turn out to belong to frame 0."""
        # The verdicts stay: an offline run, which knows the frames from the start, keeps them too.
        for verdict in self._verdicts.values():
            verdict.frame = 0
        self.model.restart_frames()
        self.log.restart_frames()

    def is_clean_draw(self, context: Context, index: int) -> bool:
        """Takes a draw that repeats one with no finding."""
        context.last_draw = index
        verdict = self._verdicts.get(draw_key(context))
        if verdict is None or verdict.findings:
            return False
        verdict.frame = self.model.frame
        return True

    def consult_before_draw(self, context: Context) -> None:
        """For glBegin, after which the driver answers no question."""
        draw = op.Draw(compute=False)
        if (
            self.consult_driver
            and draw_key(context) not in self._verdicts
            and _are_faults(find_problems(draw, context))
        ):
            self.consult_driver(draw)

    def _is_left_over(self, context: Context, at: At, call: Call) -> bool:
        shortcut = self.shortcut(call.function)
        return not shortcut or bool(shortcut(context, at, *call.args))

    def _run_list(self, context: Context, at: At, name: int) -> bool:
        """Goes as far as the shortcuts of the list's calls do. The model goes on from there."""
        index, site = at
        if context.list_progress[0] == index:
            return True
        for taken, listed in enumerate(context.share.lists.get(name, ())):
            if listed.function.name == "glCallList" or self._is_left_over(
                context, (index, shown_at(listed, site)), listed
            ):
                context.list_progress = (index, taken)
                return True
        return False

    def _repeat_draw(self, context: Context, at: At, *_: object) -> bool:
        context.last_draw = at[0]
        verdict = self._verdicts.get(draw_key(context))
        if verdict is None or (verdict.findings and has_comment(at[1])):
            return True
        verdict.frame = self.model.frame
        for finding in verdict.findings:
            finding.count += 1
        return False

    def _judge(self, call: Call, operation: op.Operation, context: Context) -> bool:
        """Checks and applies one operation. True if a rule accounts for the driver's error."""
        problems = find_problems(operation, context) if call.error else self._problems(operation, context)
        if (call.error or _are_faults(problems)) and self.consult_driver and self.consult_driver(operation):
            operation = lower(call, context)
            problems = find_problems(operation, context)
        error = choose_error(problems, call.error)
        problems = [error] if error else [] if call.error else [p for p in problems if not p.gl_error]
        if (profile := self.log.selection.profile) and not error and not call.error:
            problems += portability_problems(profile, call, operation, context, find_problems)
        findings = self._report(problems, call)
        if isinstance(operation, op.Draw) and not call.error:
            self._remember_draw(operation, context, problems, findings)
        self.model.apply(call, operation, context)
        return bool(error)

    def _problems(self, operation: op.Operation, context: Context) -> list[Problem]:
        """Of an accepted call. An upload that repeats a sound one can be at fault only in its array."""
        if not isinstance(operation, op.WriteRegion) or not (key := _upload_key(operation, context)):
            return find_problems(operation, context)
        pixels, is_repeat = cast(op.Pixels, operation.source), key in self._sound_uploads
        blob = pixels.data if isinstance(pixels.data, Blob) else None
        array = blob and (pixels.array, blob.length, blob.wanted, context.scales_pixels)
        if is_repeat and array and array == self._sound_uploads[key]:
            return []
        problems = list(check_array(operation, context)) if is_repeat else find_problems(operation, context)
        if not _are_faults(problems):
            if len(self._sound_uploads) >= _FEWEST_VERDICTS:
                self._sound_uploads.clear()
            self._sound_uploads[key] = None if problems or (blob and blob.was_read) else array
        return problems

    def _report(self, problems: list[Problem], call: Call) -> tuple[Finding | None, ...]:
        """None stands for a problem that a comment on this call's line has silenced."""
        causes = [at for problem in problems for at, _ in problem.clues[:1]]
        misspelt = [problem for at in ((call.index, call.site), *causes) for problem in misspelt_comments(at)]
        if self._lost_uploads.has_lost_a_name:
            problems = [problem for problem in problems if problem.rule is not EMPTY_UNIT]
        wanted = (problem for problem in problems + misspelt if self.log.wants(problem))
        findings = tuple(dict.fromkeys(self.log.enter(problem, call) for problem in wanted))
        for finding in filter(None, findings):
            finding.count += 1
        return findings

    def _remember_draw(
        self, draw: op.Draw, context: Context, problems: list[Problem], findings: tuple[Finding | None, ...]
    ) -> None:
        faulty, used = {problem.via for problem in problems}, uses(context)
        for use in used:
            use.texture.sampled_soundly |= not faulty or route(use) not in faulty
        textures = [use.texture for use in used] + [
            each.texture for each in context.draw_framebuffer.attachments.values()
        ]
        for texture in textures + [binding.attachment.texture for binding in context.image_units.values()]:
            texture.used_in_frame = self.model.frame
        if not draw.compute and not context.executable.images and None not in findings:
            if len(self._verdicts) >= self._room:
                self._forget_verdicts()
            self._verdicts[draw_key(context)] = _Verdict(
                tuple(filter(None, findings)), textures, context, self.model.frame
            )

    def _forget_verdicts(self) -> None:
        self._date_uses()
        live = {key: each for key, each in self._verdicts.items() if each.stamps == each.present_stamps()}
        self._verdicts = live if 2 * len(live) <= _MOST_VERDICTS else {}
        self._room = max(2 * len(self._verdicts), _FEWEST_VERDICTS)

    def _date_uses(self) -> None:
        for verdict in self._verdicts.values():
            for texture in verdict.textures:
                texture.used_in_frame = max(texture.used_in_frame, verdict.frame)

    def _judge_leaks(self, share: ShareGroup) -> None:
        self._date_uses()
        for call, problem, count in leaks(share, self.model.frame):
            for finding in filter(None, self._report([problem], call)):
                finding.count += count - 1


def find_problems(operation: op.Operation, context: Context) -> list[Problem]:
    return [problem for check in CHECKS[type(operation)] for problem in check(operation, context)]


def choose_error(problems: list[Problem], driver_error: int) -> Problem | None:
    """Of several errors the driver's, and otherwise the first that the specification requires."""
    errors = sorted((problem for problem in problems if problem.gl_error), key=lambda problem: not problem.required)
    required = (problem for problem in errors if problem.required)
    agreeing = [problem for problem in errors if problem.gl_error == driver_error]
    return agreeing[0] if agreeing and agreeing[0].required else next(required, agreeing[0] if agreeing else None)


def _upload_key(write: op.WriteRegion, context: Context) -> tuple[object, ...] | None:
    subject, source = write.subject, write.source
    if not subject.texture or not isinstance(source, op.Pixels) or source.buffer:
        return None
    state = (context.facts.id, subject.texture.sampling_stamp, subject.given_target, subject.name)
    return *state, write.axes, write.region, source.format, source.type, source.store


def _are_faults(problems: list[Problem]) -> bool:
    return any(problem.required for problem in problems)
