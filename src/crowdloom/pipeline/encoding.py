"""The tasks' content as views, encoded once for all the questions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdloom.data.project import Content, Project
from crowdloom.data.views import View
from crowdloom.data.vocabulary import as_text
from crowdloom.encoders.models import TFIDF, Models
from crowdloom.encoders.table import Encoder
from crowdloom.errors import InputError

Encoded = tuple[Encoder, Sequence[View]]
FEWEST_TASKS = 20  # with fewer, content that was only found is not worth a model's download


class Encodings:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._known: dict[tuple[str, ...], tuple[Encoded | None, list[str]]] = {}

    def of(self, project: Project) -> tuple[Project, Encoded | None]:
        """The project, with a note if its content is of no use; and the views."""
        content = project.content
        if content is None or (
            content.found
            and np.count_nonzero(project.answers.voices) < FEWEST_TASKS
            and len(project.answers)
        ):
            return project, None
        classes = as_text(project.classes.values).to_list()
        # The classes matter only to columns of probabilities, which are named after them.
        header = "\n".join(content.columns.columns).casefold()
        key = tuple(classes) if any(name.casefold() in header for name in classes) else ()
        if key not in self._known:
            self._known[key] = self._encoded(content, classes)
        encoded, notes = self._known[key]
        return replace(project, notes=(*project.notes, *notes)), encoded

    def _encoded(
        self, content: Content, classes: Sequence[str]
    ) -> tuple[Encoded | None, list[str]]:
        """Content that was only found is read without a pretrained text model, or else not at all,
        before it may stop the fit."""
        try:
            return Encoder.fit(content, self._models, classes), []
        except InputError as error:
            if not content.found or self._models not in (Models(), Models(TFIDF)):
                raise
            try:
                return Encoder.fit(content, Models(TFIDF), classes), [
                    f"Text has no embeddings: {error}"
                ]
            except InputError:
                return None, [f"The content beside the answers is not used: {error}"]
