"""From a table's columns to the fitted parts of an encoder, one for each view."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from crowdloom.data.project import Content
from crowdloom.data.views import View
from crowdloom.encoders.cells import require_columns, text_cells
from crowdloom.encoders.columns import Category, Columns, mean_and_spread
from crowdloom.encoders.embedded import Embedded
from crowdloom.encoders.identifiers import id_numbers, numbers_repeat_id
from crowdloom.encoders.models import MULTILINGUAL_MODEL, TEXT_MODEL
from crowdloom.encoders.numerals import number_blocks
from crowdloom.encoders.probabilities import Probabilities, find_probabilities
from crowdloom.encoders.survey import Kind, survey
from crowdloom.encoders.terms import Terms, Unit
from crowdloom.encoders.vectors import Vectors
from crowdloom.encoders.words import is_english
from crowdloom.wording import counted, quoted, some

Part = Columns | Probabilities | Vectors | Terms | Embedded

NAMES_A_NOTE = 5


@dataclass(frozen=True)
class Recipe:
    """How to read text and images. With `paper`, text gets TF-IDF or a model but never both."""

    text_model: str | None
    image_model: str
    paper: bool = False


def fit_parts(
    target: Content, sources: Sequence[Content], classes: Sequence[str], recipe: Recipe
) -> tuple[tuple[Part, ...], tuple[View, ...], tuple[str, ...]]:
    """The parts, the target's views and the notes. Sources have a say in the terms alone."""
    kinds = survey(target)
    models = find_probabilities(target, _of(kinds, Kind.NUMBER), classes)
    for model in models:
        for name in model.columns:
            del kinds[name]
    columns = _fit_columns(target, kinds)
    simple: list[Part] = [columns, *models] if columns.columns else [*models]
    simple += [Vectors.fit(target, name) for name in _of(kinds, Kind.VECTOR)]
    fitted = [(part, part.encode(target)) for part in simple]
    fitted += _fit_media(target, sources, kinds, recipe)
    if not fitted and (lost := _of(kinds, Kind.LOST)):
        # These images are all that there is, so the first is reported as an error.
        Embedded(lost[0], "images", recipe.image_model, 0).check(target)
    parts = tuple(part for part, _ in fitted)
    return parts, tuple(view for _, view in fitted), tuple(_notes(target, kinds, parts))


def _of(kinds: dict[str, Kind], *wanted: Kind) -> list[str]:
    return [name for name, kind in kinds.items() if kind in wanted]


def _fit_columns(target: Content, kinds: dict[str, Kind]) -> Columns:
    """Numbers that turn out to be of no use get another kind in `kinds`."""
    names = _of(kinds, Kind.NUMBER, Kind.DATE)
    counts = id_numbers(target.ids, len(target.rows))
    mean, spread, is_id = np.zeros(len(names)), np.zeros(len(names)), np.zeros(len(names), bool)
    for span, block in number_blocks(target, names):
        is_id[span] = numbers_repeat_id(block, counts)
        mean[span], spread[span] = mean_and_spread(block)
    useful = (spread > 0) & ~is_id
    for place in np.flatnonzero(~useful):
        kinds[names[place]] = Kind.ID if is_id[place] else Kind.CONSTANT
    categories = tuple(Category.fit(target, name) for name in _of(kinds, Kind.CATEGORY))
    numbers = tuple(_of(kinds, Kind.NUMBER, Kind.DATE))
    return Columns(numbers, mean[useful], spread[useful], categories)


def _fit_media(
    target: Content, sources: Sequence[Content], kinds: dict[str, Kind], recipe: Recipe
) -> Iterator[tuple[Part, View]]:
    names = _of(kinds, Kind.FEATURES, Kind.TEXT, Kind.IMAGE)
    for source in sources:
        require_columns(source, names)
    for name in names:
        kind = kinds[name]
        if kind == Kind.IMAGE:
            yield Embedded.fit(target, name, "images", recipe.image_model)
            continue
        model = recipe.text_model if kind == Kind.TEXT else None
        if not (recipe.paper and model):
            unit: Unit = "features"
            if kind == Kind.TEXT:
                unit = "words" if is_english(text_cells(target, name, "text")) else "pieces"
            terms, view = Terms.fit([target, *sources], name, unit, recipe.paper)
            if terms.names:
                yield terms, view
            elif not model:
                kinds[name] = Kind.CONSTANT
        if model:
            yield Embedded.fit(target, name, "text", model)


def _notes(target: Content, kinds: dict[str, Kind], parts: Sequence[Part]) -> Iterator[str]:
    details: dict[str, list[str]] = {}
    for part in parts:
        if isinstance(part, Probabilities):
            yield f"A model's class probabilities: {some(part.columns, NAMES_A_NOTE)}."
        elif not isinstance(part, Columns):
            details.setdefault(part.column, []).append(_detail(part))
    for kind in Kind:
        names = _of(kinds, kind)
        if names and names[0] in details:
            shown = [f"{quoted(name)} ({' and '.join(details[name])})" for name in names]
            more = f" and {len(names) - NAMES_A_NOTE:,} more" if len(names) > NAMES_A_NOTE else ""
            yield f"{kind.value}: {', '.join(shown[:NAMES_A_NOTE])}{more}."
        elif names:
            yield f"{kind.value}: {some(names, NAMES_A_NOTE)}."
    in_english = {p.column for p in parts if isinstance(p, Embedded) and p.model == TEXT_MODEL}
    pieced = [p.column for p in parts if isinstance(p, Terms) and p.unit == "pieces"]
    if foreign := [name for name in pieced if name in in_english]:
        yield (
            f"{some(foreign, NAMES_A_NOTE)} may not be in English, which is all that this model "
            f"knows. For other languages, try --encoder {MULTILINGUAL_MODEL}."
        )
    if not parts:
        yield f"{target.name} has no column that can be used."


def _detail(part: Vectors | Terms | Embedded) -> str:
    if isinstance(part, Vectors):
        return counted(part.width, "number")
    if isinstance(part, Embedded):
        return f"embeddings from {part.model}"
    if part.unit == "features":
        return counted(len(part.names), "feature")
    return f"TF-IDF of {counted(len(part.names), 'term')}"
