"""Trying methods out: against truth, and on simulated crowds."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crowdloom.api.inputs import Source, read_inputs
from crowdloom.evaluation.compare import compare, usable_methods
from crowdloom.evaluation.simulate import Design, simulate_crowd
from crowdloom.evaluation.truth import read_truth
from crowdloom.formats.frames import FrameKind, to_polars
from crowdloom.formats.labelled import read_labelled
from crowdloom.formats.labels import find_classes, label_codes
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import TableLike, as_list
from crowdloom.formats.writing import refuse_existing, table_writer, write_files
from crowdloom.pipeline.methods import Method, resolve


def evaluate(
    answers: TableLike | Sequence[TableLike],
    truth: TableLike,
    *,
    methods: Sequence[str | Method] = (),
    tasks: TableLike | None = None,
    sources: Sequence[Source] = (),
    gold: TableLike | None = None,
    workers: TableLike | None = None,
    encoder: str | os.PathLike[str] | None = None,
    image_encoder: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> Any:
    """A table of each method's accuracy, macro F1, calibration error and seconds.

    `truth` has the columns task and label, and no method sees it. Without `methods`, all that
    the input allows are run. The other arguments are those of `aggregate`.
    """
    chosen = [resolve(method) for method in as_list(methods)]
    options, tables = TableOptions(**reading), as_list(answers)
    inputs = read_inputs(tables, tasks, sources, gold, workers, encoder, image_encoder, options)
    truths = read_truth(truth, inputs.survey.questions, options)
    scores = compare(inputs, truths, chosen or usable_methods(inputs.survey.project))
    return FrameKind.of(tables[0]).convert(scores)


@dataclass(frozen=True, eq=False)
class Simulation:
    """A simulated crowd's tables. Only a crowd with topics has `tasks`."""

    answers: Any
    truth: Any
    workers: Any
    tasks: Any = None

    def files(self) -> dict[str, Any]:
        """The tables, by the names under which they are saved."""
        return {f"{name}.csv": table for name, table in vars(self).items() if table is not None}

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Real answers often have the same file name, so nothing is replaced unless asked."""
        tables = self.files().items()
        if not overwrite:
            refuse_existing(Path(folder), self.files())
        write_files(Path(folder), {name: table_writer(to_polars(t, name)) for name, t in tables})


def simulate(
    *,
    n_tasks: int = 1000,
    n_workers: int = 50,
    n_classes: int = 4,
    answers_per_task: int = 5,
    crowd: str = "paper",
    n_topics: int = 4,
    truth: TableLike | None = None,
    seed: int = 0,
) -> Simulation:
    """Simulate the four worker types of the CrowdMKT paper's Table 3.

    crowd: "paper" gives a worker one accuracy; "confusion" one for each class, and a favourite
        wrong answer; "topics" one for each topic, and a tasks table that shows the topics.
    truth: your own tasks and their labels, in place of `n_tasks` and `n_classes`.
    """
    design, known = (
        Design(n_tasks, n_workers, n_classes, answers_per_task, crowd, n_topics, seed),
        None,
    )
    if truth is not None:
        table = read_labelled(truth, "truth", TableOptions())
        classes = find_classes([table], None, TableOptions()).vocabulary
        labels = classes.decode(label_codes(classes, table.frame["label"], exact=False))
        known = table.frame.select("task", label=labels)
        design = replace(design, n_tasks=len(known), n_classes=len(classes))
    kind = FrameKind.of(truth)
    return Simulation(
        **{name: kind.convert(t) for name, t in simulate_crowd(design, known).items()}
    )
