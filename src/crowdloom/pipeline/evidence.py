"""The tasks table, the sources and the earlier projects' models, as one panel of witnesses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crowdloom.consensus.content.panel import Panel
from crowdloom.consensus.content.prior import Prior, Readout
from crowdloom.consensus.content.witnesses import Ridge, source_witnesses, witnesses_of
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Ints, evenly
from crowdloom.data.project import Content
from crowdloom.data.views import View
from crowdloom.encoders.table import Encoder
from crowdloom.pipeline.predictor import Borrowed, ContentModel
from crowdloom.transfer.lenses import Plain

SOURCE_ROWS = 5000  # enough to settle a source's main axes; more would only take long to embed
MAIN_AXES = 16  # of each view


@dataclass(frozen=True, eq=False)
class Evidence:
    """The panel's parties are the project's own content, each source, and each lender."""

    encoder: Encoder
    own: Sequence[View]
    lenders: Sequence[tuple[Borrowed, list[View]]]
    panel: Panel

    @classmethod
    def of(
        cls,
        answers: Answers,
        tasks: Ints,
        encoded: tuple[Encoder, Sequence[View]],
        sources: Sequence[Content],
        lenders: Sequence[tuple[Borrowed, list[View]]],
    ) -> Evidence:
        """`tasks` has the code of each row of the views."""
        encoder, own = encoded
        rows = np.flatnonzero(answers.informative[tasks])
        rows = rows[np.argsort(tasks[rows])]
        taught = [view.rows(rows) for view in own]
        parties = [[w for number, view in enumerate(taught) for w in witnesses_of(number, view)]]
        for source in sources:
            pairs = enumerate(zip(taught, encoder.encode(_sample(source)), strict=True))
            parties.append([w for number, pair in pairs for w in source_witnesses(number, *pair)])
        first = len(own)
        for _, views in lenders:
            lent = enumerate((view.rows(rows) for view in views), first)
            parties.append([w for number, view in lent for w in witnesses_of(number, view)])
            first += len(views)
        raw = all(view.kind in ("terms", "embedding") for view in own)
        panel = Panel(parties, tasks[rows], ~answers.checkable[tasks[rows]], raw)
        return cls(encoder, own, lenders, panel)

    @property
    def views(self) -> list[View]:
        return [*self.own, *(view for _, views in self.lenders for view in views)]

    @property
    def axes(self) -> tuple[Readout, ...]:
        ridges = [witness for witness in self.panel.parties[0] if isinstance(witness, Ridge)]
        return tuple(ridge.main_axes(MAIN_AXES) for ridge in ridges if ridge.lens == Plain())

    def model(self, prior: Prior) -> ContentModel:
        """It keeps only the lenders that the prior listens to."""
        heard = {readout.view for readout in prior.readouts}
        kept, borrowed, first = list(range(len(self.own))), [], len(self.own)
        for lender, views in self.lenders:
            numbers, first = range(first, first + len(views)), first + len(views)
            if heard.intersection(numbers):
                kept += numbers
                borrowed.append(lender)
        readouts = tuple(replace(part, view=kept.index(part.view)) for part in prior.readouts)
        return ContentModel(
            self.encoder, tuple(borrowed), replace(prior, readouts=readouts), self.axes
        )


def _sample(source: Content) -> Content:
    keep = evenly(len(source.rows), SOURCE_ROWS / len(source.rows))
    ids = None if source.ids is None else source.ids.filter(keep)
    columns = source.columns.filter(keep) if source.columns.width else source.columns
    return replace(source, columns=columns, rows=source.rows.filter(keep), ids=ids)
