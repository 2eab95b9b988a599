"""Goes through a trace with the software back end, and gathers all that the page shows without a driver."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from gltrace.model import operations as op
from gltrace.model.context import Context
from gltrace.model.history import NEVER, At
from gltrace.model.textures import Texture
from gltrace.report.overview import Overview
from gltrace.rules.findings import Finding
from gltrace.rules.validator import find_problems
from gltrace.spec.targets import TARGETS
from gltrace.trace.reader import Trace
from gltrace.trace.records import Call, ContextEnd, Event, ProgramFacts
from replay.page import limits
from replay.page.catalogue import Catalogue
from replay.page.draws import Draws
from replay.page.figures import Figure, TextureFigures, subjects
from replay.page.sheets import Album
from replay.page.timeline import Timeline, uploaded_bytes
from replay.page.touches import named_by, touches
from replay.page.upload_figures import upload_figure
from replay.page.wording import Table
from replay.soft.textures import SoftTextures, written_texture


@dataclass(slots=True)
class Card:
    """A finding, and what the page adds to it."""

    number: int
    finding: Finding
    figures: list[Figure] = field(default_factory=list)
    textures: dict[int, str] = field(default_factory=dict)
    """Their titles, by their numbers in the catalogue."""


class Survey:
    def __init__(self, trace: Trace, overview: Overview, findings: list[Finding]) -> None:
        self.trace, self.overview = trace, overview
        self.cards = [Card(number, finding) for number, finding in enumerate(findings)]
        self.album, self.sites, self._soft = Album(), Table(), SoftTextures(keeps_deleted=True)
        self.catalogue = Catalogue(self._soft, self.album, self.sites)
        self.timeline = Timeline(overview.frames, overview.last_call.index if overview.last_call else 0)
        illustrated = self.cards[: limits.ILLUSTRATED_FINDINGS]
        of_findings = sorted({card.finding.frame for card in illustrated if card.finding.frame < overview.frames})
        self.pictured_frames = limits.spread(overview.frames, limits.FRAME_PICTURES)
        self.pictured_frames.update(of_findings[: limits.FIRST_FRAMES_WITH_FINDINGS])
        listed = self.pictured_frames.union(of_findings)
        self.draws = Draws(self.catalogue, self.sites, overview.frames, overview.roles["draw"], listed)
        self._figures = TextureFigures(self._soft, self.album)
        self._waiting: defaultdict[int, list[Card]] = defaultdict(list)
        for card in illustrated:
            self._waiting[card.finding.call].append(card)

    @np.errstate(all="ignore")  # Texels may be any bits.
    def read(self) -> None:
        for event in self.trace:
            self._feed(event)
        self.timeline.advance(self.timeline.last, self.timeline.last)
        for texture in list(self.catalogue.live):
            self._retire(texture, "alive")

    def shortenings(self) -> list[str]:
        plain = [f"Only the first {limits.ILLUSTRATED_FINDINGS} findings have pictures."]
        found = plain if len(self.cards) > limits.ILLUSTRATED_FINDINGS else []
        return found + self.catalogue.shortenings() + self.draws.shortenings() + self.album.shortenings()

    def _feed(self, event: Event) -> None:
        model = self._soft.model
        if type(event) is Call:
            self.timeline.advance(event.frame, event.index)
            if event.error and model.context and (rejected := model.preview(event)):
                self._before(event, rejected, model.context, event)
                self._enter(event, rejected, model.context)
        elif type(event) is ContextEnd:
            self._end_context(event)
        # Each step is applied when the next is asked for.
        previous = None
        for step in self._soft.operations(event):
            if previous:
                self._after(*previous)
            self._before(*step, event)
            previous = step
        if previous:
            self._after(*previous)
        elif type(event) is Call and model.context and not model.context.compiling:
            self._note(event, named_by(event, model.context), model.context)
        if type(event) is ProgramFacts and event.linked and model.context:
            self.draws.note_link(model.context.share.programs[event.name])

    def _before(self, call: Call, operation: op.Operation, context: Context, event: Event) -> None:
        if call.index in self._waiting and not call.restored:
            self._illustrate(call, operation, context, is_listed=call is not event)
        if isinstance(operation, op.Draw):
            self.draws.note_draw(call, operation, context)
        if not call.error and isinstance(operation, op.Draw | op.DeleteTextures):
            self._enter(call, operation, context)
            for texture in operation.textures(context) if isinstance(operation, op.DeleteTextures) else ():
                self._retire(texture, "deleted", (call.index, call.site))
        elif not call.error and isinstance(operation, op.CreateTextures):
            # A name is only given out again once its texture has gone, here through code that was not traced.
            for texture in self.catalogue.live.keys() & [context.textures.get(name) for name in operation.names]:
                self._retire(texture, "deleted")

    def _after(self, call: Call, operation: op.Operation, context: Context) -> None:
        if isinstance(operation, op.Draw | op.DeleteTextures):
            return
        self._enter(call, operation, context)
        changed = written_texture(operation)
        if isinstance(operation, op.MakeView):
            changed, origin = (context.textures.get(name) for name in (operation.name, operation.origin_name))
            view, source = (each and self.catalogue.entry(each, context) for each in (changed, origin))
            if view and source:
                view.origin = source.number
        if changed in self.catalogue.live and changed.target in TARGETS:
            self.timeline.account(changed)
        if changed and not call.restored and (size := uploaded_bytes(operation)):
            self.timeline.note_upload(size)
            self.draws.note_upload(call, size)

    def _enter(self, call: Call, operation: op.Operation, context: Context) -> None:
        self._note(call, touches(operation, context), context)

    def _note(self, call: Call, touched: Iterable[tuple[Texture, str]], context: Context) -> None:
        for texture, what in touched:
            if entry := self.catalogue.entry(texture, context):
                entry.history.note(call, "rejected" if call.error else what)

    def _end_context(self, end: ContextEnd) -> None:
        ended, group = self._soft.model.contexts.get(end.context), self._soft.model.ending_group(end)
        for texture, context in list(self.catalogue.live.items()):
            if context.share is group if texture.name else context is ended:
                self._retire(texture, "ended with its context")

    def _retire(self, texture: Texture, fate: str, at: At = NEVER) -> None:
        self.catalogue.retire(texture, fate, at)
        for contents in self.timeline.account(texture, is_gone=True):
            self._soft.release(contents)

    def _illustrate(self, call: Call, operation: op.Operation, context: Context, *, is_listed: bool) -> None:
        for card in list(self._waiting[call.index]):
            finding = card.finding
            # All the calls of a display list have its number, so the one at fault has to be found again.
            if is_listed and not any(each.why == finding.why for each in find_problems(operation, context)):
                continue
            self._waiting[call.index].remove(card)
            of_upload = upload_figure(finding, operation, context, self.album)
            card.figures += filter(None, [of_upload])
            for texture in subjects(finding, operation, context):
                if entry := self.catalogue.entry(texture, context, insist=True):
                    entry.findings.append(card.number)
                    card.textures[entry.number] = str(texture)
                if not of_upload and texture in self.catalogue.live:
                    card.figures += filter(None, [self._figures.figure(finding, texture)])
