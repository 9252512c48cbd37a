"""All witnesses together: who is heard, how loudly, and what they then say of each task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.content.admission import Admission
from crowdloom.consensus.content.prior import Prior
from crowdloom.consensus.content.stacking import Stack
from crowdloom.consensus.content.witnesses import Ridge, Testimony, Verbatim, Witness
from crowdloom.consensus.fit import as_rows, filled, placed, stack
from crowdloom.data.arrays import Bools, Floats, Ints, evenly, softmax, totals
from crowdloom.driver.blocks import spans
from crowdloom.transfer.lenses import Rarity

# The weights are fitted on this many tasks times classes, but on no fewer tasks than this.
SAMPLE_NUMBERS, SAMPLE_TASKS = 40_000, 2000


@dataclass(frozen=True, eq=False)
class Opinion:
    """What the content says. Party 0 is the project's own content; the sources follow.

    `rows` (tasks × classes) is held out, and empty where a task has no content or no answers.
    `shares` has each party's part of the weight, and `background` what of it is for rare terms.
    """

    rows: csr_array
    prior: Prior
    shares: Floats
    background: Floats
    admission: Admission

    @property
    def heard(self) -> bool:
        return bool(self.shares.any())


@dataclass(frozen=True, eq=False)
class Panel:
    """The witnesses of each party. They know the `tasks`, which have content and answers.

    The content is `raw` if it is all text, images or their embeddings.
    """

    parties: Sequence[Sequence[Witness]]
    tasks: Ints
    lone: Bools
    raw: bool

    def consult(
        self, beliefs: csr_array, posterior: csr_array, shares: Floats, last: Opinion | None
    ) -> Opinion:
        """Teach the witnesses `beliefs`, and weigh them against the answers.

        `posterior` is what the answers alone say of each task, given the class `shares`.
        Who is heard is settled the first time, before the workers are fitted to the content.
        """
        hearing = _Hearing.of(self, beliefs)
        most = max(SAMPLE_TASKS, SAMPLE_NUMBERS / len(shares))
        sample = np.flatnonzero(evenly(len(self.tasks), most / len(self.tasks)))
        sets = hearing.scores(sample)
        scores = np.concatenate([np.zeros((0, len(shares), len(sample)), np.float32), *sets])
        spread = scores.std(axis=(1, 2)).clip(1e-6)
        scores /= spread[:, None, None]
        ratios = filled(posterior[self.tasks[sample]], shares) / shares[:, None] + 1e-9
        problem = Stack(scores, ratios, self.lone[sample], np.log(shares))

        owners = [(party, w) for party, witnesses in enumerate(self.parties) for w in witnesses]
        witness = np.repeat(np.arange(len(sets)), [len(part) for part in sets])
        party = np.array([party for party, _ in owners], int)[witness]
        if last is None:
            verbatim = np.array([isinstance(w, Verbatim) for _, w in owners], bool)[witness]
            admission = Admission.of(problem, party, verbatim, len(self.parties))
        else:
            admission = last.admission.refitted(problem)

        scaled, bias = (admission.weights / spread).astype(np.float32), admission.bias
        weights = [scaled[witness == number] for number in range(len(sets))]
        parts = admission.weights / np.maximum(admission.weights.sum(), 1e-9)
        rarity = [isinstance(w, Ridge) and isinstance(w.lens, Rarity) for _, w in owners]
        by_party = totals(
            party, np.stack([parts, parts * np.array(rarity)[witness]]), len(self.parties)
        )
        if len(sample) == len(self.tasks):  # all scores are at hand
            logits = np.tensordot(admission.weights.astype(np.float32), scores, 1) + bias[:, None]
            rows = as_rows(softmax(logits)[0])
        else:
            rows = hearing.rows(weights, bias)
        rows, prior = placed(rows, self.tasks, beliefs.shape[0]), hearing.prior(weights, bias)
        return Opinion(rows, prior, by_party[0], by_party[1], admission)


@dataclass(frozen=True, eq=False)
class _Hearing:
    beliefs: csr_array
    testimonies: list[Testimony]

    @classmethod
    def of(cls, panel: Panel, beliefs: csr_array) -> _Hearing:
        taught = beliefs[panel.tasks].astype(np.float32)
        said = [witness.learn(taught) for party in panel.parties for witness in party]
        return cls(taught, said)

    def scores(self, tasks: Ints | slice) -> list[Floats]:
        own = np.ascontiguousarray(self.beliefs[tasks].toarray().T)
        return [testimony.scores(tasks, own) for testimony in self.testimonies]

    def rows(self, weights: list[Floats], bias: Floats) -> csr_array:
        heard = [(w, said) for w, said in zip(weights, self.testimonies, strict=True) if w.any()]
        few = replace(self, testimonies=[said for _, said in heard])

        def block(start: int, stop: int) -> csr_array:
            logits = np.repeat(bias[:, None], stop - start, axis=1)
            for (weight, _), scores in zip(heard, few.scores(slice(start, stop)), strict=True):
                logits += np.tensordot(weight, scores, 1)
            return as_rows(softmax(logits)[0])

        parts = spans(0, self.beliefs.shape[0], lambda a, b: (b - a) * len(bias) * 4)
        return stack([block(*part) for part in parts])

    def prior(self, weights: list[Floats], bias: Floats) -> Prior:
        pairs = zip(weights, self.testimonies, strict=True)
        readouts = tuple(said.readout(weight) for weight, said in pairs if weight.any())
        return Prior(readouts, bias, floor=np.zeros(len(bias)))
