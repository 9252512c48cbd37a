"""The truth, coded as each question's parts are. Only the scoring sees it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from crowdloom.data.answers import NO_GOLD
from crowdloom.data.arrays import Bools, Ints
from crowdloom.data.project import Project
from crowdloom.data.survey import Question
from crowdloom.data.vocabulary import UNKNOWN, as_text
from crowdloom.errors import require
from crowdloom.formats.ids import no_match, refuse_near_misses
from crowdloom.formats.label_map import read_label_map, relabelled
from crowdloom.formats.labelled import by_question, read_labelled
from crowdloom.formats.labels import label_codes, label_key, new_labels
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import TableLike
from crowdloom.formats.table import Table
from crowdloom.formats.ticks import Ticks
from crowdloom.wording import quoted, some


@dataclass(frozen=True, eq=False)
class Truth:
    """For the question of this `number`: the `tasks` to score, and their `classes` in each part.

    A task is `beyond` reach if it truly has an option that nobody ever ticked.
    """

    number: int
    tasks: Ints
    classes: Ints
    beyond: Bools

    def right(self, classes: Ints) -> Bools:
        """Of each scored task, given the classes of all (parts × tasks)."""
        return (classes[:, self.tasks] == self.classes).all(axis=0) & ~self.beyond


def read_truth(
    source: TableLike, questions: Sequence[Question[Project]], options: TableOptions
) -> list[Truth]:
    """Answered tasks are scored. Gold tasks are not: the methods see them."""
    table, exact = read_labelled(source, "truth", options), options.exact_labels
    refuse_near_misses(table, questions[0].parts[0].tasks)
    renamed = read_label_map(options)
    labels = {
        q.name: list(q.options) or as_text(q.parts[0].classes.values).to_list() for q in questions
    }
    tables = by_question(table, {**labels}, exact, all_named=not options.questions)
    truths = []
    classes: Ints | Bools
    for number, question in enumerate(questions):
        if question.name not in tables:
            continue
        tasks, rows = _scored(question.parts[0], tables[question.name])
        if question.kind == "multi":
            ticks = Ticks.of(rows.frame["label"], renamed, exact)
            keys = [label_key(option, exact) for option in question.options]
            classes, beyond = np.stack([ticks.ticked(key) for key in keys]), ticks.outside(keys)
        else:
            classes = _classes(question.parts[0], relabelled(rows, renamed, exact), exact)[None]
            beyond = np.zeros(len(tasks), bool)
        truths.append(Truth(number, tasks, classes.astype(int), beyond))
    require(bool(truths), f"{table.name}: it has none of the questions {some([*labels])}")
    return truths


def _scored(project: Project, truth: Table) -> tuple[Ints, Table]:
    tasks = project.tasks.codes(truth.frame["task"])
    answered = (tasks != UNKNOWN) & (project.answers.voices[tasks] > 0)
    if not answered.any():
        raise no_match(truth, project.tasks)
    scored = answered & (project.answers.gold[tasks] == NO_GOLD)
    require(
        bool(scored.any()), f"{truth.name}: all its answered tasks are gold, so none can be scored"
    )
    return tasks[scored], truth.where(pl.Series(scored))


def _classes(project: Project, truth: Table, exact: bool) -> Ints:
    labels = truth.frame["label"]
    classes = project.classes.extended(new_labels(project.classes, labels, exact))
    true_classes = label_codes(classes, labels, exact)
    require(
        bool((true_classes < len(project.classes)).any()),
        f"{truth.name}: its labels, such as {quoted(labels[0])}, are not those of the answers: "
        f"{some(project.classes.values.to_list())}",
    )
    return true_classes
