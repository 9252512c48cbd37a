"""A finished project to what it would have cost."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from crowdloom.api.inputs import Source, read_inputs
from crowdloom.data.survey import parts_of
from crowdloom.errors import require
from crowdloom.evaluation.policies import Visits
from crowdloom.evaluation.replay import Script, mean_curves, play, savings
from crowdloom.evaluation.truth import read_truth
from crowdloom.formats.frames import FrameKind
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import TableLike, as_list
from crowdloom.formats.writing import table_writer, write_files
from crowdloom.report.charts import chart_writer, replay_chart
from crowdloom.routing.stopping import Rules, require_count
from crowdloom.wording import counted, quoted

REPLAY_FILES = ("curves.csv", "runs.csv", "savings.csv", "chart.svg")
ARRIVALS = ("chosen", "random", "file")
MOST_ORDERS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Replay:
    """Accuracy against answers bought. Tables are the caller's kind of frame."""

    _runs: pl.DataFrame
    _kind: FrameKind
    _notes: Sequence[str]

    @cached_property
    def runs(self) -> Any:
        """policy, setting, order, answers, accuracy. The setting: overlap, threshold or round."""
        return self._kind.convert(self._runs)

    @cached_property
    def curves(self) -> Any:
        """policy, setting, answers, accuracy, lowest, highest: the runs, over all orders."""
        return self._kind.convert(mean_curves(self._runs))

    @cached_property
    def savings(self) -> Any:
        """goal, accuracy, policy, answers, saved: what each policy needs for the same accuracy."""
        return self._kind.convert(savings(mean_curves(self._runs)))

    @property
    def summary(self) -> str:
        lines, needs = list(self._notes), savings(mean_curves(self._runs))
        for (goal, accuracy), rows in needs.group_by("goal", "accuracy", maintain_order=True):
            lines.append(f"To reach {accuracy:.1%} ({goal}):")
            for policy, answers, saved in rows.select("policy", "answers", "saved").iter_rows():
                needed = answers and f"{counted(answers, 'answer')}, {saved:.0%} saved"
                lines.append(f"  {policy}: {needed or 'not reached'}")
        return "\n".join(lines)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the three tables and the chart, as `crowdloom replay -o` does."""
        curves = mean_curves(self._runs)
        chart = replay_chart(curves, self._runs["order"].n_unique())
        writers = [*map(table_writer, (curves, self._runs, savings(curves))), chart_writer(chart)]
        write_files(Path(folder), dict(zip(REPLAY_FILES, writers, strict=True)))

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        from crowdloom.report.notebook import summary_view

        return summary_view("Replay", self.summary)


def replay(
    answers: TableLike | Sequence[TableLike],
    truth: TableLike,
    *,
    orders: int = 3,
    arrivals: str = "chosen",
    target_accuracy: float = 1,
    tasks: TableLike | None = None,
    sources: Sequence[Source] = (),
    gold: TableLike | None = None,
    workers: TableLike | None = None,
    encoder: str | os.PathLike[str] | None = None,
    image_encoder: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> Replay:
    """Hide a finished project's answers, and let several policies buy them back.

    truth: task, label. It only scores the policies.
    orders: how often to replay, each time in another order.
    arrivals: "chosen" lets the router pick its workers. With "random" they come in a random order,
        and with "file" in that of the rows; it then picks only their tasks.
    target_accuracy: where the router stops. By default it does not, to give the whole curve.

    The other arguments are those of `aggregate`. Of a worker's answers on a task, the first counts.
    """
    require_count(orders, "the number of orders", 1)
    require(orders <= MOST_ORDERS, f"the number of orders is over the limit of {MOST_ORDERS}")
    require(
        arrivals in ARRIVALS,
        f"arrivals must be one of {', '.join(ARRIVALS)}, not {quoted(arrivals)}",
    )
    reading.setdefault("repeats", "first")
    rules, options = Rules(target_accuracy), TableOptions(**reading)
    require(options.repeats in ("first", "last"), "a replay takes a worker's first or last answer")
    tables = as_list(answers)
    inputs = read_inputs(tables, tasks, sources, gold, workers, encoder, image_encoder, options)
    survey = inputs.survey
    require(
        all(len(part.classes) > 1 for part in parts_of(survey.questions)),
        "every answer to a question has the same label. Declare --classes, or pick a --question.",
    )
    truths, visits = read_truth(truth, survey.questions, options), Visits.of(survey)
    runs = play(inputs.prepared(), visits, Script(rules, orders, arrivals), truths)
    note = (
        f"Replayed {counted(len(visits.task), 'answer')} in {counted(orders, 'order')}, and "
        f"scored {counted(sum(len(known.tasks) for known in truths), 'label')}."
    )
    return Replay(runs, FrameKind.of(tables[0]), [*survey.notes, *survey.project.notes, note])
