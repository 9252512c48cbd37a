"""cleanlab's ActiveLab: it picks the tasks, and each gets its next answer, whoever gave that."""

from collections.abc import Iterator, Sequence

import numpy as np
from cleanlab.multiannotator import (
    get_active_learning_scores,
    get_label_quality_multiannotator,
    get_majority_vote_label,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale

from crowdloom.evaluation.policies import Point, Stage


def activelab(stage: Stage, budgets: Sequence[int]) -> Iterator[tuple[Point, np.ndarray]]:
    """Its labels and the answers bought, after each round. The first round is at random.

    Labels come from CROWDLAB or, for a task with no answers, from the classifier.
    """
    answers, features = stage.hidden[0][0], _features(stage)
    counts, scores = np.zeros(answers.n_tasks, int), stage.briefing.lot
    labels = np.full(answers.n_tasks, -1)
    for budget in budgets:
        order = np.argsort(scores, stable=True)
        counts[order[(counts < answers.voices)[order]][: budget - counts.sum()]] += 1
        bought = stage.place < counts[answers.task]
        known, given = counts > 0, answers.where(bought)
        wide = np.full((answers.n_tasks, answers.n_workers), np.nan)
        wide[given.task, given.worker] = given.label
        wide = wide[known][:, np.unique(given.worker)]
        # As in its tutorial, the last round's consensus teaches the classifier.
        taught = np.where(
            labels[known] < 0, get_majority_vote_label(wide, verbose=False), labels[known]
        )
        chances = _chances(features, known, taught, answers.n_classes)
        labels[known] = get_majority_vote_label(wide, chances[known], verbose=False)
        if counts.max() > 1:  # CROWDLAB takes no table of lone answers
            found = get_label_quality_multiannotator(
                wide,
                chances[known],
                return_detailed_quality=False,
                return_annotator_stats=False,
                verbose=False,
            )
            labels[known] = found["label_quality"]["consensus_label"]
        scores, unlabelled = np.empty(answers.n_tasks), None if known.all() else chances[~known]
        scores[known], scores[~known] = get_active_learning_scores(wide, chances[known], unlabelled)
        yield (
            Point(0, counts.sum(), [np.where(known, labels, chances.argmax(axis=1))[None]]),
            bought,
        )


def _features(stage: Stage) -> np.ndarray:
    """Our text embeddings, or else standardised numbers."""
    prepared = stage.briefing.parts[0]
    dense = [view for view in prepared.encoded[1] if view.kind != "terms"]
    values = np.hstack([v.values if v.kind == "embedding" else scale(v.values) for v in dense])
    return values[np.argsort(prepared.project.content_tasks)]


def _chances(features: np.ndarray, known: np.ndarray, taught: np.ndarray, width: int) -> np.ndarray:
    """Held out in five folds for the `known` tasks; the folds' mean for the others."""
    rows, chances = np.flatnonzero(known), np.full((len(features), width), 1e-6)
    for train, test in KFold(5, shuffle=True, random_state=0).split(rows):
        model = LogisticRegression(max_iter=1000).fit(features[rows[train]], taught[train])
        asked = np.append(rows[test], np.flatnonzero(~known))
        chances[np.ix_(asked, model.classes_)] += model.predict_proba(features[asked])
    return chances / chances.sum(axis=1, keepdims=True)
