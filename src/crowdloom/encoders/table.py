"""A tasks table as several views, for a model that weighs each by its evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

from crowdloom.data.project import Content
from crowdloom.data.views import View
from crowdloom.encoders.cells import lacking, require_columns
from crowdloom.encoders.columns import Category, Columns
from crowdloom.encoders.embedded import Embedded
from crowdloom.encoders.flat import FlatEncoder
from crowdloom.encoders.models import IMAGE_MODEL, TEXT_MODEL, TFIDF, Models
from crowdloom.encoders.parts import Part, Recipe, fit_parts
from crowdloom.encoders.probabilities import Probabilities
from crowdloom.encoders.terms import Terms
from crowdloom.encoders.vectors import Vectors
from crowdloom.errors import InputError


@dataclass(frozen=True, eq=False)
class Encoder:
    """Each part makes one view. `notes` say how each column was read."""

    parts: tuple[Part, ...]
    notes: tuple[str, ...]

    @classmethod
    def fit(
        cls, target: Content, models: Models, classes: Sequence[str]
    ) -> tuple[Encoder, tuple[View, ...]]:
        """The encoder and the target's views, of which there may be none."""
        text_model = None if models.text == TFIDF else models.text or TEXT_MODEL
        recipe = Recipe(text_model, models.image or IMAGE_MODEL)
        parts, views, notes = fit_parts(target, (), classes, recipe)
        return cls(parts, notes), views

    def encode(self, content: Content) -> tuple[View, ...]:
        """The same views of another table, in the same order and widths."""
        require_columns(content, self._needed(content))
        return tuple(part.encode(content) for part in self.parts)

    def names(self, view_index: int) -> Sequence[str] | None:
        """What each column of a `terms` or `columns` view stands for."""
        return self.parts[view_index].names

    def misfit(self, content: Content) -> str | None:
        """Why a table cannot be encoded, if it cannot. Nothing is embedded to find out."""
        try:
            require_columns(content, self._needed(content))
            for part in self.parts:
                part.check(content)
        except InputError as error:
            return str(error)
        return None

    def _needed(self, content: Content) -> list[str]:
        """A model's probabilities may be wholly absent, as a source has other classes."""
        present = [
            part
            for part in self.parts
            if not isinstance(part, Probabilities)
            or len(lacking(content, part.columns)) < len(part.columns)
        ]
        return list(dict.fromkeys(name for part in present or self.parts for name in part.columns))


# Every type that a fitted encoder is made of.
STORED = (Encoder, FlatEncoder, Columns, Category, Probabilities, Vectors, Terms, Embedded)
