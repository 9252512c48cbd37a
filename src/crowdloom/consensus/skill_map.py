"""Eq. 6 of CrowdMKT for every answer at once: the linear map from expertise to skills z · e_w."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, csr_array

from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.sparsity import compact

CHUNK = 1 << 14  # numbers gathered at a time, few enough to stay in the cache


@dataclass(frozen=True, eq=False)
class DenseSkills:
    answers: Answers
    features: Floats  # tasks × d

    def skills(self, expertise: Floats) -> Floats:
        """From workers × d to one number an answer."""
        task, worker = self.answers.task, self.answers.worker
        skills, step = np.empty(len(task)), max(1, CHUNK // expertise.shape[1])
        for start in range(0, len(task), step):
            part = slice(start, start + step)
            rows = self.features.take(task[part], axis=0)
            np.vecdot(rows, expertise.take(worker[part], axis=0), out=skills[part])
        return skills

    def gradient(self, slopes: Floats) -> Floats:
        """The transposed map: from one number an answer to workers × d, flat."""
        shape = (self.answers.n_workers, self.answers.n_tasks)
        by_worker = csc_array((slopes, self.answers.worker, self._starts), shape)
        return (by_worker @ self.features).ravel()

    @cached_property
    def _starts(self) -> Ints:
        return np.searchsorted(self.answers.task, np.arange(self.answers.n_tasks + 1))


@dataclass(frozen=True, eq=False)
class SparseSkills:
    """A row of `matrix` holds the features of an answer's task, in its worker's d columns."""

    answers: Answers
    features: csr_array
    matrix: csr_array

    def skills(self, expertise: Floats) -> Floats:
        return self.matrix @ expertise.ravel()

    def gradient(self, slopes: Floats) -> Floats:
        return self.matrix.T @ slopes


SkillMap = DenseSkills | SparseSkills


def features_of(answers: Answers) -> Floats:
    if answers.features is None:
        raise ValueError("the expertise model needs task features")
    return answers.features


def skill_map(answers: Answers) -> SkillMap:
    features = compact(features_of(answers))
    if isinstance(features, np.ndarray):
        return DenseSkills(answers, features)
    rows, width = features[answers.task], features.shape[1]
    columns = rows.indices + np.repeat(answers.worker * np.int64(width), np.diff(rows.indptr))
    shape = (len(answers), answers.n_workers * width)
    return SparseSkills(answers, features, csr_array((rows.data, columns, rows.indptr), shape))
