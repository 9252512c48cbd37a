"""Which witnesses are heard, and how far. Among many, some will fit the answers by luck.

Whatever gains g in log evidence, where luck could gain c, is trusted by 1 − c / g, as in the
James-Stein estimator. A narrow pass is mostly luck, and then changes little.
"""

from dataclasses import dataclass, replace

import numpy as np

from crowdloom.consensus.content.stacking import Stack, Stacked
from crowdloom.data.arrays import Bools, Floats, Ints

# What luck seldom exceeds: with all that the witnesses can learn from pure noise, with a model
# that has nothing to learn, and with one more source.
LEARNED_LUCK, VERBATIM_LUCK, SOURCE_LUCK = 7.0, 2.0, 2.0


@dataclass(frozen=True, eq=False)
class Admission:
    """Stacks with the trust in each; the rest goes to the class shares.

    `gains` has what each party adds to the log evidence.
    """

    stacks: tuple[tuple[float, Stacked], ...]
    gains: Floats

    @classmethod
    def of(cls, problem: Stack, party: Ints, verbatim: Bools, n_parties: int) -> Admission:
        """Party 0 is the project's own content. A source must clearly add to that."""
        silent, own = problem.fit(party < 0), problem.fit(party == 0)
        added = [problem.fit(np.isin(party, (0, n)), own).evidence for n in range(1, n_parties)]
        gains = np.array([own.evidence - silent.evidence, *np.subtract(added, own.evidence)])
        helpful = (party > 0) & (gains > SOURCE_LUCK)[party]
        best = problem.fit((party == 0) | helpful, own) if helpful.any() else own
        trust = _trust(best, silent, LEARNED_LUCK)
        # The better the project's own content, the less room for luck to replace it.
        sourced = 1 - _trust(own, silent, LEARNED_LUCK) * (1 - _trust(best, own, SOURCE_LUCK))
        sourced *= bool(helpful.any())
        stacks = [(trust * (1 - sourced), own), (trust * sourced, best)]
        if verbatim.any():
            given = problem.fit(verbatim)
            if given.evidence - VERBATIM_LUCK > best.evidence - LEARNED_LUCK:
                stacks = [(_trust(given, silent, VERBATIM_LUCK), given)]
                gains[np.unique(party[verbatim])] = given.evidence - silent.evidence
        stacks.append((1 - sum(trust for trust, _ in stacks), silent))
        return cls(tuple(pair for pair in stacks if pair[0] > 0), gains.clip(0))

    def refitted(self, problem: Stack) -> Admission:
        stacks = tuple((trust, problem.fit(old.allowed, old)) for trust, old in self.stacks)
        return replace(self, stacks=stacks)

    @property
    def weights(self) -> Floats:
        return np.sum([trust * stacked.weights for trust, stacked in self.stacks], axis=0)

    @property
    def bias(self) -> Floats:
        return np.sum([trust * stacked.bias for trust, stacked in self.stacks], axis=0)


def _trust(more: Stacked, less: Stacked, luck: float) -> float:
    return 1 - luck / max(more.evidence - less.evidence, luck)
