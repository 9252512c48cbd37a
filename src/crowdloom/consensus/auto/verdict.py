"""Each task's probabilities, from a blend of readings and, if it has a voice, the content."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.auto.blend import Blend
from crowdloom.consensus.fit import stack, top_classes
from crowdloom.consensus.grid import Crowd, Sheet
from crowdloom.data.arrays import Floats, log, softmax

# A change of labels may risk a loss of this many tasks, or this share of them, and no more.
BEARABLE_TASKS, BEARABLE_SHARE = 2.0, 0.005
BAD_LUCK = 2.0  # standard deviations


@dataclass(frozen=True, eq=False)
class Verdict:
    """`discount` is what each task's log odds were divided by; `tested` is that of `Sheet`."""

    crowd: Crowd
    blend: Blend
    rows: csr_array
    discount: Floats
    tested: Floats
    voice: float
    strength: float

    @classmethod
    def of(cls, crowd: Crowd, blend: Blend, voice: float = 0.0, strength: float = 0.0) -> Verdict:
        """The content counts as `voice` workers of skill² = `strength`.

        It learned from this crowd and errs on the same tasks, so it shares their discount.
        """

        def judge(sheet: Sheet) -> tuple[csr_array, Floats, Floats]:
            discount = blend.discount(sheet.answers)
            beliefs = blend.beliefs(sheet, discount)
            if sheet.leaning is not None:
                scores = log(beliefs) * discount + voice * sheet.leaning
                discount += blend.doubt * voice * strength * (np.ptp(sheet.leaning, axis=0) > 1e-9)
                beliefs, _ = softmax(scores / discount)
            return sheet.rows(beliefs, blend.shares), discount, sheet.tested.astype(float)

        rows, discount, tested = zip(*crowd.sheets.collect(judge), strict=True)
        per_task = np.concatenate(discount), np.concatenate(tested)
        return cls(crowd, blend, stack(rows), *per_task, voice, strength)


def safe_change(old: csr_array, new: csr_array, answered: Floats) -> bool:
    """Whether the labels that `new` changes are no worse for it, even with bad luck.

    By the new beliefs a change wins a task with chance p_new and loses it with chance p_old.
    Changing many near ties gains little on average, and can easily lose a handful.
    """
    (before, _), (after, wins) = top_classes(old), top_classes(new)
    changed = np.flatnonzero((before != after) & (answered > 0))
    if not len(changed):
        return True
    wins, losses = wins[changed], new[changed, before[changed]]
    luck = np.sqrt((wins + losses - (wins - losses) ** 2).sum())
    bearable = max(BEARABLE_TASKS, BEARABLE_SHARE * np.count_nonzero(answered))
    return bool((wins - losses).sum() - BAD_LUCK * luck >= -bearable)
