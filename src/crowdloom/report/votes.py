"""The votes on a task, and how far each of them moved its label."""

from dataclasses import dataclass

import numpy as np

from crowdloom.consensus.auto.copies import merged
from crowdloom.consensus.auto.influence import CONTENT, NOTHING, Influence, rows_of
from crowdloom.consensus.auto.model import Study
from crowdloom.consensus.majority import MajorityVote
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats, Ints, softmax, totals
from crowdloom.pipeline.fitted import Fitted
from crowdloom.pipeline.skills import Skills
from crowdloom.report.text import names

MOST_WEIGHED = 300_000  # each vote shown has all its task's votes weighed again


@dataclass(frozen=True)
class Vote:
    """`moved` is the label's probability, less what it would be without this vote.

    The `worker` stands for the `others` of a group. A `split` vote is one of several that differ.
    """

    worker: str
    others: int
    split: bool
    label: int
    accuracy: float
    moved: float


@dataclass(frozen=True)
class Ballot:
    """`chance` is the label's probability with gold hidden. `content` is what that moved it by,
    if it has a say. The greatest of the `votes` come first, as do the commonest classes of the
    `tally`."""

    chance: float
    content: float | None
    votes: list[Vote]
    unshown: int
    tally: list[tuple[int, float]]


def ballots(
    skills: Skills, study: Study | None, tasks: Ints, labels: Ints, most: int
) -> list[Ballot]:
    """For answered tasks of one part, with the `most` votes each. A group casts one vote."""
    fitted, given = skills.fitted, skills.fitted.answers
    voice = study.groups if study else np.arange(given.n_workers)
    answers = merged(given, voice) if study else given
    # As if each had also given one right answer and one wrong, so that no lone answer is certain.
    hits, seen = (totals(voice, counts.sum(axis=1), 0) for counts in (skills.hits, skills.seen))
    accuracy = (hits + 1) / (seen + 2)

    owner, row = rows_of(answers, tasks)
    rows = np.split(row, np.flatnonzero(np.diff(owner)) + 1)
    most = min(max(MOST_WEIGHED // len(row), 2), most)
    shown = [_telling(answers, own, accuracy)[:most] for own in rows]
    cases = [np.append([NOTHING, CONTENT], own) for own in shown]
    sizes = [len(case) for case in cases]
    if study:
        influence = Influence(study, answers)
        flat = influence.chances(tasks.repeat(sizes), labels.repeat(sizes), np.concatenate(cases))
        chances = np.split(flat, np.cumsum(sizes)[:-1])
    else:
        chances = [_rough(fitted, accuracy, *one) for one in zip(rows, labels, cases, strict=True)]

    _, leader, members = np.unique(voice, return_index=True, return_counts=True)
    found = []
    for own, chosen, (whole, bare, *without) in zip(rows, shown, chances, strict=True):
        workers, votes = names(fitted.workers.decode(leader[answers.worker[chosen]])), []
        for name, one, rest in zip(workers, chosen, without, strict=True):
            who, said = answers.worker[one], answers.label[one]
            figures = float(hits[who] / seen[who]), float(whole - rest)
            split = bool(answers.weight[one] < 1)
            votes.append(Vote(name, int(members[who]) - 1, split, int(said), *figures))
        votes.sort(key=lambda vote: -round(abs(vote.moved), 9))
        counts = totals(answers.label[own], answers.weight[own], 0)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        tally = list(zip(order.tolist(), counts[order].tolist(), strict=True))
        content = float(whole - bare) if study and study.uses_content else None
        found.append(Ballot(float(whole), content, votes, len(own) - len(chosen), tally))
    return found


def _telling(answers: Answers, rows: Ints, accuracy: Floats) -> Ints:
    """The best worker for each label, then the second best for each, and so on."""
    rows = rows[np.argsort(answers.label[rows] - accuracy[answers.worker[rows]], kind="stable")]
    rank = np.arange(len(rows)) - np.searchsorted(answers.label[rows], answers.label[rows])
    return rows[np.argsort(rank, kind="stable")]


def _rough(fitted: Fitted, accuracy: Floats, rows: Ints, label: int, without: Ints) -> Floats:
    """As `Influence.chances`, if each worker had one accuracy and the classes were equally common.

    For a majority vote it is the share of the votes, which is exact.
    """
    answers, k = fitted.answers, fitted.answers.n_classes
    weights = answers.weight[rows] * (rows != without[:, None])
    if fitted.method == MajorityVote.name:
        votes = totals(answers.label[rows], weights, k) + 1e-12
        return votes[:, label] / votes.sum(axis=1)
    right = accuracy[answers.worker[rows]]
    log_odds = np.log(right / (1 - right) * max(k - 1, 1))
    return softmax(totals(answers.label[rows], weights * log_odds, k).T)[0][label]
