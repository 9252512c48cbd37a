"""All witnesses together: who is heard, how loudly, and what they then say of each task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.content.prior import Prior
from crowdloom.consensus.content.stacking import Stack, Stacked
from crowdloom.consensus.content.witnesses import Testimony, Witness
from crowdloom.consensus.fit import as_rows, filled, placed, stack
from crowdloom.data.arrays import Bools, Floats, Ints, evenly, softmax
from crowdloom.driver.blocks import spans

# Gains in log evidence. Scores from pure noise reach about 1, and rarely 5.
CLEAR_CONTENT = 6.0
CLEAR_SOURCE = 2.0
# The weights are fitted on this many tasks times classes, but on no fewer tasks than this.
SAMPLE_NUMBERS, SAMPLE_TASKS = 40_000, 2000


@dataclass(frozen=True, eq=False)
class Opinion:
    """What the content says. Party 0 is the project's own content; the sources follow.

    `rows` (tasks × classes) is held out, and empty where a task has no content or no answers.
    `gains` has what each party adds to the log evidence, and `shares` its part of the weight.
    """

    rows: csr_array
    prior: Prior
    gains: Floats
    shares: Floats
    stacked: Stacked

    @property
    def heard(self) -> bool:
        return bool(self.shares.any())


@dataclass(frozen=True, eq=False)
class Panel:
    """The witnesses of each party. They know the `tasks`, which have content and answers."""

    parties: Sequence[Sequence[Witness]]
    tasks: Ints
    lone: Bools

    def consult(
        self,
        beliefs: csr_array,
        posterior: csr_array,
        shares: Floats,
        last: Opinion | None,
        admit: bool,
    ) -> Opinion:
        """Teach the witnesses `beliefs`, and weigh them against the answers.

        `posterior` is what the answers alone say of each task, given the class `shares`.
        Unless it is to `admit` parties afresh, it hears those of the `last` opinion.
        """
        hearing = _Hearing.of(self, beliefs)
        most = max(SAMPLE_TASKS, SAMPLE_NUMBERS / len(shares))
        sample = np.flatnonzero(evenly(len(self.tasks), most / len(self.tasks)))
        sets = hearing.scores(sample)
        sizes = [len(scores) for scores in sets]
        owners = [party for party, witnesses in enumerate(self.parties) for _ in witnesses]
        party = np.repeat(np.array(owners, int), sizes)
        scores = np.concatenate([np.zeros((0, len(shares), len(sample)), np.float32), *sets])
        spread = scores.std(axis=(1, 2)).clip(1e-6)
        scores /= spread[:, None, None]
        ratios = filled(posterior[self.tasks[sample]], shares) / shares[:, None] + 1e-9
        problem = Stack(scores, ratios, self.lone[sample], np.log(shares))
        if last is not None and not (admit and len(self.parties) > 1):
            heard = (party == 0) | (last.shares > 0)[party]
            stacked, gains = problem.fit(heard, last.stacked), last.gains
        else:
            stacked, gains = _admit(problem, party, len(self.parties))
        weights = np.split(
            (stacked.weights / spread).astype(np.float32), np.cumsum(sizes, dtype=int)
        )[:-1]
        rows = hearing.rows(weights, stacked.bias)
        loudness = np.bincount(party, stacked.weights, len(self.parties))
        prior = hearing.prior(weights, stacked.bias)
        return Opinion(rows, prior, gains, loudness / max(loudness.sum(), 1e-9), stacked)


def _admit(problem: Stack, party: Ints, n_parties: int) -> tuple[Stacked, Floats]:
    """Hear a source if it clearly adds to the project's own content, and anyone only if the
    whole panel clearly beats the class shares."""
    silent = problem.fit(party < 0)
    own = problem.fit(party == 0)
    fits = [problem.fit(np.isin(party, (0, source)), own) for source in range(1, n_parties)]
    gains = np.array([own.evidence - silent.evidence, *(f.evidence - own.evidence for f in fits)])
    helpful = np.flatnonzero(gains[1:] >= CLEAR_SOURCE) + 1
    best = problem.fit(np.isin(party, (0, *helpful)), own) if len(helpful) else own
    return (best if best.evidence - silent.evidence >= CLEAR_CONTENT else silent), gains.clip(0)


@dataclass(frozen=True, eq=False)
class _Hearing:
    tasks: Ints
    n_tasks: int
    beliefs: csr_array
    mean: Floats
    testimonies: list[Testimony]

    @classmethod
    def of(cls, panel: Panel, beliefs: csr_array) -> "_Hearing":
        taught = beliefs[panel.tasks].astype(np.float32)
        said = [witness.learn(taught) for party in panel.parties for witness in party]
        mean = taught.sum(axis=0) / taught.shape[0]
        return cls(panel.tasks, beliefs.shape[0], taught, mean, said)

    def scores(self, tasks: Ints | slice) -> list[Floats]:
        own = np.ascontiguousarray((self.beliefs[tasks].toarray() - self.mean).T)
        return [testimony.scores(tasks, own) for testimony in self.testimonies]

    def rows(self, weights: list[Floats], bias: Floats) -> csr_array:
        heard = [(w, said) for w, said in zip(weights, self.testimonies, strict=True) if w.any()]
        few = replace(self, testimonies=[said for _, said in heard])

        def block(start: int, stop: int) -> csr_array:
            logits = np.repeat(bias[:, None], stop - start, axis=1)
            for (weight, _), scores in zip(heard, few.scores(slice(start, stop)), strict=True):
                logits += np.tensordot(weight, scores, 1)
            return as_rows(softmax(logits)[0])

        parts = spans(0, len(self.tasks), lambda a, b: (b - a) * len(bias) * 4)
        return placed(stack([block(*part) for part in parts]), self.tasks, self.n_tasks)

    def prior(self, weights: list[Floats], bias: Floats) -> Prior:
        pairs = zip(weights, self.testimonies, strict=True)
        return Prior(tuple(said.readout(weight) for weight, said in pairs if weight.any()), bias)
