"""Tasks that the content alone would settle. Some are asked anyway, to see whether it may."""

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.fit import top_classes
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Bools, Floats
from crowdloom.routing.beliefs import boost_of

CHECKED = 3.0  # times the root of the number of tasks
FEWEST_CHECKS = 10
ACCURACIES = np.linspace(0.02, 0.999, 50)
CLEARLY, DECISIVE = 2.0, 30.0  # in log likelihood


def spot_checked(lot: Floats) -> Bools:
    """The tasks that need an answer whatever their content says."""
    return lot < CHECKED / np.sqrt(len(lot))


def borne_out(
    opinion: csr_array, answers: Answers, skill: Floats, shares: Floats, target: float
) -> bool:
    """Whether the answers leave it credible that content this sure is right as often as `target`.

    `opinion` is held out, and has rows for answered tasks only. `skill` is by answer. If r is
    the likelihood ratio that a task's answers give the content's class, an accuracy a has the
    likelihood Π(a · r + 1 − a).
    """
    tasks = np.flatnonzero(np.diff(opinion.indptr))
    label, chance = top_classes(opinion[tasks]) if len(tasks) else (tasks, np.zeros(0))
    tasks, label = tasks[chance >= target], label[chance >= target]
    if len(tasks) < FEWEST_CHECKS:
        return False
    boost = answers.weight * boost_of(shares[answers.label], skill)
    boosts = csr_array((boost, (answers.task, answers.label)), opinion.shape)[tasks]
    # Each class's likelihood, less that of a class which nobody chose.
    boosts.data = np.expm1(boosts.data.clip(max=DECISIVE))
    own = boosts[np.arange(len(tasks)), label]
    rivals = (boosts @ shares - own * shares[label]).clip(0) / (1 - shares[label])
    ratio = (1 + own) / (1 + rivals)
    evidence = np.array([np.log(a * ratio + 1 - a).sum() for a in ACCURACIES])
    enough = np.searchsorted(ACCURACIES[:-1], target)
    return bool(evidence.max() - evidence[enough:].max() < CLEARLY)
