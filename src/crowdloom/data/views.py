"""Task content as numbers."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Bools, Floats, Ints

ViewKind = Literal["columns", "embedding", "terms", "probabilities"]


@dataclass(frozen=True, eq=False)
class View:
    """One way of seeing some tasks: `values` is float32, tasks × width, and zero where not `known`.

    columns: standardised numbers and one-hot categories, in rows of typical length 1.
    embedding: vectors of length 1, from a pretrained model or from the user.
    terms: sparse rows of length 1, of TF-IDF weights or yes/no features.
    probabilities: a model's probability for each of the project's classes.
    """

    name: str
    kind: ViewKind
    values: Floats | csr_array
    known: Bools

    def rows(self, rows: Ints) -> View:
        if np.array_equal(rows, np.arange(len(self.known))):  # spares a copy
            return self
        return replace(self, values=self.values[rows], known=self.known[rows])
