"""The paper's two sets and its methods. Codes need no answers, so they are made once."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from crowdloom.consensus.awmv import AWMV
from crowdloom.consensus.fit import Fit, Model, top_classes
from crowdloom.consensus.majority import MajorityVote
from crowdloom.consensus.zencrowd import ZenCrowd
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Bools
from crowdloom.encoders.models import Models
from crowdloom.evaluation.simulate import PAPER_SPAMMERS, paper_crowd
from crowdloom.formats.options import TableOptions
from crowdloom.formats.survey import read_survey
from crowdloom.pipeline.paper import PGM, STLALM, Codes, CrowdMKT, PaperMethod

ENDINGS = {"image": "csv", "text": "parquet"}


@dataclass(frozen=True)
class Column:
    """A column of Table 2: a method, its sources, and the paper's accuracy on each set."""

    method: Model | PaperMethod
    sources: tuple[int, ...]
    image: float | None = None
    text: float | None = None


COLUMNS = {
    "MV": Column(MajorityVote(), (), 0.6100, 0.6688),
    "AWMV": Column(AWMV(), (), 0.6832, 0.7189),
    "ZC": Column(ZenCrowd(), (), 0.6521, 0.6854),
    "PGM": Column(PGM(), (), 0.6638, 0.7263),
    "STL+ALM": Column(STLALM(), (1,), 0.6813, 0.6743),
    "SKT(1)": Column(CrowdMKT(), (1,), 0.7019, 0.7548),
    "SKT(2)": Column(CrowdMKT(), (2,), 0.7106, 0.7440),
    "SKT(3)": Column(CrowdMKT(), (3,), 0.6831, 0.7435),
    "MKT(1+2)": Column(CrowdMKT(), (1, 2), 0.7356, 0.7855),
    "MKT(1+3)": Column(CrowdMKT(), (1, 3), 0.7281, 0.7773),
    "MKT(2+3)": Column(CrowdMKT(), (2, 3), 0.7300, 0.7760),
    "CrowdMKT": Column(CrowdMKT(), (1, 2, 3), 0.7801, 0.8120),
    # The control that the paper lacks: it tells the dictionary's part from the sources'.
    "No source": Column(CrowdMKT(), ()),
}


class PaperSet:
    """`name` is "image" or "text". The truth only simulates crowds and scores fits."""

    def __init__(self, data: Path, name: str) -> None:
        folder = data / "paper" / name
        target, *sources = (
            folder / f"{table}.{ENDINGS[name]}"
            for table in ("target", "source1", "source2", "source3")
        )
        self.name = name
        self.truth = pl.read_csv(folder / "truth.csv")
        # Any crowd will do here: all have the same tasks, workers and classes.
        crowd = paper_crowd(self.truth, 1, seed=0)
        self.project = read_survey([crowd], target, sources, None, TableOptions()).project
        self._codes: dict[str, Codes] = {}

    def crowd(
        self, answers_per_task: int, seed: int, spammers: float = PAPER_SPAMMERS, share: float = 1
    ) -> Answers:
        """A simulated crowd's answers to a random `share` of the tasks; a larger one adds tasks."""
        project, n_tasks = self.project, len(self.truth)
        table = paper_crowd(self.truth, answers_per_task, seed, spammers)
        task = project.tasks.codes(table["task"])
        turn = np.random.default_rng([seed, n_tasks]).permutation(n_tasks)
        asked = turn[task] < round(share * n_tasks)
        return Answers.from_rows(
            task[asked],
            project.workers.codes(table["worker"])[asked],
            project.classes.codes(table["label"])[asked],
            shape=(n_tasks, len(project.workers), len(project.classes)),
        )

    def fit(self, name: str, answers: Answers) -> Fit:
        method, project = COLUMNS[name].method, self.project
        if not isinstance(method, PaperMethod):
            return method.fit(answers)
        if name not in self._codes:
            sources = [project.sources[number - 1] for number in COLUMNS[name].sources]
            self._codes[name] = method.encode(project.content, sources, Models())
        return method.fit_codes(answers, self._codes[name], project.content_tasks)

    def right(self, fit: Fit) -> Bools:
        """For each task, whether the fit gives its true label."""
        true_class = np.empty(len(self.truth), int)
        places = self.project.tasks.codes(self.truth["task"])
        true_class[places] = self.project.classes.codes(self.truth["label"])
        return top_classes(fit.probabilities)[0] == true_class
