"""What `auto` learned about the content, for use on other tasks and in later projects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.content.prior import Prior, Readout
from crowdloom.consensus.fit import as_rows
from crowdloom.data.arrays import Bools, Floats, Ints, softmax, unit_rows
from crowdloom.data.project import Content
from crowdloom.data.views import View, ViewKind
from crowdloom.data.vocabulary import UNKNOWN
from crowdloom.encoders.cells import require_columns
from crowdloom.encoders.table import Encoder
from crowdloom.pipeline.paper import CodeModel
from crowdloom.transfer.lenses import LogOdds


@dataclass(frozen=True, eq=False)
class ContentModel:
    """The views are the encoder's, then those of each borrowed model.

    `axes` place a task on the main axes of this project's content.
    """

    encoder: Encoder
    borrowed: tuple[Borrowed, ...]
    prior: Prior
    axes: tuple[Readout, ...]

    def views(self, content: Content) -> list[View]:
        lent = [view for borrowed in self.borrowed for view in borrowed.views(content)]
        return [*self.encoder.encode(content), *lent]


@dataclass(frozen=True, eq=False)
class Borrowed:
    """An earlier project's model. `classes` has its code for each class of the later project."""

    model: ContentModel | CodeModel
    classes: Ints

    def views(self, content: Content) -> list[View]:
        """Its class scores and its axes as features; and its probabilities, if they apply."""
        rows, known = np.arange(len(content.rows)), np.ones(len(content.rows), bool)
        if isinstance(self.model, CodeModel):
            scores, lent = LogOdds().features(self.model.predict(content).T), []
        else:
            own = self.model.views(content)
            known = np.any([view.known for view in own], axis=0) & known
            scores = self.model.prior.scores(own, rows).T
            lent = [_view("embedding", places(self.model.axes, own, rows), known)]
        lent.append(_view("columns", scores - scores.mean(axis=1, keepdims=True), known))
        if len(self.classes) and (self.classes != UNKNOWN).all():
            chances, _ = softmax(scores[:, self.classes].T)
            lent.append(_view("probabilities", chances.T, known))
        return lent


def predict(model: ContentModel | CodeModel, content: Content) -> csr_array:
    """Rows × classes."""
    if isinstance(model, CodeModel):
        return as_rows(model.predict(content))
    # A source may lack a model's probabilities, but new tasks would silently lose them.
    require_columns(content, [name for part in model.encoder.parts for name in part.columns])
    return model.prior.predict(model.views(content), np.arange(len(content.rows)))


def places(axes: Sequence[Readout], views: Sequence[View], rows: Ints) -> Floats:
    """Rows × axes. Directions count, not lengths, so that short texts do not crowd the middle."""
    spread = np.vstack([np.zeros((0, len(rows))), *(part.scores(views, rows) for part in axes)]).T
    return unit_rows(spread)


def _view(kind: ViewKind, values: Floats, known: Bools) -> View:
    return View("an earlier project", kind, values.astype(np.float32) * known[:, None], known)
