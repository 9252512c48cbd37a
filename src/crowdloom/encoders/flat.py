"""A tasks table as one matrix, for the methods of the CrowdMKT paper."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats
from crowdloom.data.project import Content
from crowdloom.data.views import View
from crowdloom.encoders.cells import require_columns
from crowdloom.encoders.models import PAPER_IMAGE_MODEL, TFIDF, Models
from crowdloom.encoders.parts import Part, Recipe, fit_parts
from crowdloom.errors import require

MOST_COLUMNS = 5000  # the dictionary holds a columns × columns matrix


@dataclass(frozen=True, eq=False)
class FlatEncoder:
    """The views side by side with equal weight, in float64 rows of typical length 1."""

    parts: tuple[Part, ...]
    notes: tuple[str, ...]

    @classmethod
    def fit(
        cls, target: Content, sources: Sequence[Content], models: Models
    ) -> tuple[FlatEncoder, Floats, list[Floats]]:
        """The encoder, the target's rows and each source's."""
        text_model = None if models.text == TFIDF else models.text
        recipe = Recipe(text_model, models.image or PAPER_IMAGE_MODEL, paper=True)
        parts, views, notes = fit_parts(target, sources, (), recipe)
        require(bool(parts), " ".join(reversed(notes)))
        width = sum(view.values.shape[1] for view in views)
        require(
            width <= MOST_COLUMNS,
            f"{target.name}: its content makes {width:,} columns, over this method's limit of "
            f"{MOST_COLUMNS:,}",
        )
        encoder = cls(parts, notes)
        return encoder, _side_by_side(views), [encoder.encode(source) for source in sources]

    def encode(self, content: Content) -> Floats:
        require_columns(content, [name for part in self.parts for name in part.columns])
        return _side_by_side([part.encode(content) for part in self.parts])


def _side_by_side(views: Sequence[View]) -> Floats:
    blocks = [v.values.toarray() if isinstance(v.values, csr_array) else v.values for v in views]
    rows = np.hstack(blocks, dtype=float)
    rows /= np.sqrt(len(views))
    return rows
