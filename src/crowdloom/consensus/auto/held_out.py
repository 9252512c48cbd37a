"""How well a reading predicts each answer from the task's other answers. This needs no gold."""

from dataclasses import dataclass

import numpy as np

from crowdloom.consensus.auto.profiles import LeftOut
from crowdloom.consensus.auto.readings import Reading
from crowdloom.consensus.grid import Crowd, Sheet
from crowdloom.data.arrays import Floats, evenly, softmax, totals

# Enough to settle two numbers; more would only cost time.
SAMPLE_ANSWERS = 50_000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A block's sampled answers. The first three arrays are kinds × slots × answers."""

    chance: Floats  # of the answer itself, from counts that leave it out
    others: Floats  # the log likelihood of the task's other answers
    log_prior: Floats
    weight: Floats
    voices: Floats  # of its task

    @classmethod
    def of(cls, crowd: Crowd, sheet: Sheet, reading: Reading) -> HeldOut:
        answers = sheet.answers
        chosen = evenly(answers.n_tasks, SAMPLE_ANSWERS / crowd.n_answers, sheet.first_task)
        chosen &= sheet.tested > 0
        sample = np.flatnonzero(chosen[answers.task])
        task, weight = answers.task[sample], answers.weight[sample]
        classes = np.broadcast_to(sheet.classes, sheet.start.shape)[:, task]
        slot, answer = np.nonzero(classes >= 0)
        beliefs = softmax(reading.tables.scores(sheet).take(task, axis=2))[0]
        out = LeftOut(
            answers.worker[sample],
            crowd.grid.find(sheet.cell[sample][answer], classes[slot, answer]),
            answer,
            (beliefs * weight * sheet.tested[task])[:, slot, answer],
        )
        chance = np.ones(beliefs.shape)
        expected = reading.profiles.expected(out)
        chance[:, slot, answer] = reading.profiles.chances(out, expected, reading.shrinkage)
        own = (np.log(chance) * weight).reshape(len(chance) * len(classes), -1)
        among_chosen = (np.cumsum(chosen) - 1)[task]
        others = totals(among_chosen, own, 0).take(among_chosen, axis=1) - own
        log_prior = sheet.log_prior(reading.tables.prior)
        log_prior = log_prior if log_prior.shape[2] == 1 else log_prior.take(task, axis=2)
        return cls(chance, others.reshape(chance.shape), log_prior, weight, answers.voices[task])

    def predicted(self, correlation: float = 0.0) -> Floats:
        """The chance of each answer, if n others count as n / (1 + correlation · (n − 1))."""
        discount = 1 + correlation * (self.voices - 2).clip(0)
        beliefs, _ = softmax(self.others / discount + self.log_prior)
        return (beliefs * self.chance).sum(axis=(0, 1))

    def score(self, predicted: Floats) -> float:
        return float((self.weight * np.log(predicted)).sum())
