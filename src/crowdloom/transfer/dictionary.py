"""CrowdMKT's shared dictionary (Han, Tu, Yu, Wang and Domeniconi, IJCAI 2020, Eq. 3).

    minimise  Σ_s ‖Xˢ − BZˢ‖² + ‖Xᵗ − BZᵗ‖² + γ‖Zᵗ‖₁   with ‖b_j‖ ≤ 1

B is d × k. Source codes have no penalty, so Zˢ = B⁺Xˢ, and the sources enter only through
the sum of their d × d Gram matrices.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crowdloom.data.arrays import Floats
from crowdloom.data.sparsity import Rows, compact
from crowdloom.driver.blocks import Blocks, spans
from crowdloom.driver.rounds import Run, Stopping, iterate
from crowdloom.transfer.lasso import lasso

STOPPING = Stopping(rounds=300, tolerance=1e-5)
SWEEPS_A_ROUND = 2  # the codes start from the last round's, so few are needed
SWEEPS_TO_SETTLE = 500


@dataclass(frozen=True, eq=False)
class Dictionary:
    atoms: Floats  # d × k
    gamma: float

    def encode(self, rows: Floats) -> Floats:
        """The sparse codes of rows × d, as rows × k."""

        def settled(block: Floats) -> Floats:
            start = _Coded.blank(compact(block), self.atoms.shape[1])
            return self.improve(start, SWEEPS_TO_SETTLE).codes.T

        return np.concatenate(_blocks(rows).collect(settled))

    def improve(self, block: _Coded, sweeps: int) -> _Coded:
        gram, overlaps = self.atoms.T @ self.atoms, (block.rows @ self.atoms).T.copy()
        return _Coded(block.rows, lasso(gram, overlaps, self.gamma, block.codes, sweeps))


class _Coded(NamedTuple):
    rows: Rows  # rows × d
    codes: Floats  # k × rows

    @classmethod
    def blank(cls, rows: Rows, k: int) -> _Coded:
        return cls(rows, np.zeros((k, rows.shape[0])))

    def sums(self) -> tuple[Floats, Floats, float]:
        return (self.codes @ self.rows).T, self.codes @ self.codes.T, np.abs(self.codes).sum()


def learn_dictionary(
    target: Floats, sources: Sequence[Floats], k: int, gamma: float, stopping: Stopping = STOPPING
) -> Run[Dictionary]:
    """Alternate between the codes and the atoms, from the leading principal axes of all rows."""
    n_rows, width = len(target) + sum(map(len, sources)), target.shape[1]
    k = min(k, width)
    target_gram = _gram(target)
    source_gram = sum(map(_gram, sources), np.zeros((width, width)))
    energy = float(np.trace(target_gram + source_gram))
    first = _principal_axes(target_gram + source_gram, k)

    def step(state: tuple[Floats, Blocks[_Coded]]) -> tuple[tuple[Floats, Blocks[_Coded]], float]:
        atoms, blocks = state
        blocks = blocks.map(lambda block: Dictionary(atoms, gamma).improve(block, SWEEPS_A_ROUND))
        rows_by_codes, codes_by_codes, size = blocks.sum(_Coded.sums)
        if sources:
            inverse = np.linalg.pinv(atoms)
            sources_by_codes = source_gram @ inverse.T  # Xˢ Zˢᵀ
            rows_by_codes = rows_by_codes + sources_by_codes
            codes_by_codes = codes_by_codes + inverse @ sources_by_codes
        atoms = _improve_atoms(atoms, rows_by_codes, codes_by_codes)
        misfit = energy + np.vdot(atoms, atoms @ codes_by_codes - 2 * rows_by_codes)
        return (atoms, blocks), float(misfit + gamma * size) / n_rows

    blocks = _blocks(target).map(lambda rows: _Coded.blank(compact(rows), k))
    run = iterate(step, (first, blocks), stopping, "Learning the dictionary")
    return Run(Dictionary(run.state[0], gamma), run.objectives, run.converged)


def _blocks(rows: Floats) -> Blocks[Floats]:
    ranges = spans(0, len(rows), lambda start, stop: (stop - start) * rows.shape[1])
    return Blocks([rows[start:stop] for start, stop in ranges])


def _gram(rows: Floats) -> Floats:
    def of_block(block: Floats) -> tuple[Floats]:
        block = block.astype(float, copy=False)
        return (block.T @ block,)

    return _blocks(rows).sum(of_block)[0]


def _principal_axes(gram: Floats, k: int) -> Floats:
    from scipy.linalg import eigh

    axes = eigh(gram, subset_by_index=(len(gram) - k, len(gram) - 1))[1][:, ::-1]
    # An eigenvector's sign is arbitrary; fix it so that every machine starts alike.
    return axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(k)])


def _improve_atoms(atoms: Floats, rows_by_codes: Floats, codes_by_codes: Floats) -> Floats:
    """Each atom in turn: its least-squares value, pulled back into the unit ball."""
    atoms = atoms.copy()
    for atom in np.flatnonzero(np.diag(codes_by_codes) > 1e-12):
        residual = rows_by_codes[:, atom] - atoms @ codes_by_codes[atom]
        best = atoms[:, atom] + residual / codes_by_codes[atom, atom]
        atoms[:, atom] = best / max(1.0, float(np.linalg.norm(best)))
    return atoms
