"""How far to trust each set of scores: the weights under which the answers are most probable.

    P(class k | content of task i) = p_ik = softmax(bias + Σ_s weight_s · score_sik), weights ≥ 0
    evidence = Σ_i log Σ_k p_ik · L_ik,   L_ik = P(answers on i | class k) / P(answers on i)

No score has seen its own task's answers, so the evidence is held out and needs no gold.

A lone answer's L rests on an assumed accuracy. If the workers are better than that, the weights
would overshoot and overrule them. So a share u of the floor m_i = min_k L_ik is taken off,
L' = (L − u·m) / (1 − u·m), and u is fitted with the weights.
"""

from dataclasses import dataclass

import numpy as np

from crowdloom.data.arrays import Bools, Floats, softmax

WEIGHT_PRECISION = 0.02  # of the Gaussian prior on a weight, for scores of unit spread
BIAS_PRECISION = 1.0
MOST_FLOOR_OFF = 0.95


@dataclass(frozen=True, eq=False)
class Stacked:
    allowed: Bools
    weights: Floats
    bias: Floats
    floor_off: float
    evidence: float


@dataclass(frozen=True, eq=False)
class Stack:
    scores: Floats  # sets × classes × tasks, each set of unit spread
    ratios: Floats  # L, as classes × tasks
    lone: Bools
    log_shares: Floats

    def fit(self, allowed: Bools, start: Stacked | None = None) -> Stacked:
        """The best weights for the `allowed` sets; the others get none."""
        from scipy.optimize import minimize

        n_sets = int(allowed.sum())
        scores = self.scores[allowed].reshape(n_sets, self.ratios.size)
        floor = (self.ratios.min(axis=0) * self.lone).clip(max=1)
        # In these units the loss curves about equally in every direction.
        unit = 4 / np.sqrt(len(self.lone))

        def loss(point: Floats) -> tuple[float, Floats]:
            weights, shift, (off,) = np.split(point * unit, [n_sets, len(point) - 1])
            logits = (weights.astype(np.float32) @ scores).reshape(self.ratios.shape)
            prior, _ = softmax(logits + (self.log_shares + shift)[:, None])
            joint = prior * self.ratios
            chance = joint.sum(axis=0)
            above, room = chance - off * floor, 1 - off * floor
            pull = (joint - prior * chance) / above
            cost = WEIGHT_PRECISION * weights @ weights + BIAS_PRECISION * shift @ shift
            slope = (
                WEIGHT_PRECISION * weights - scores @ pull.ravel().astype(np.float32),
                BIAS_PRECISION * shift - pull.sum(axis=1),
                [floor @ (1 / above - 1 / room)],
            )
            return cost / 2 - np.log(above / room).sum(), np.concatenate(slope) * unit

        first = np.zeros(n_sets + len(self.log_shares) + 1)
        if start is not None:
            first = np.r_[start.weights[allowed], start.bias - self.log_shares, start.floor_off]
        bounds = [(0, None)] * n_sets + [(None, None)] * len(self.log_shares)
        best = minimize(
            loss,
            first / unit,
            jac=True,
            method="L-BFGS-B",
            bounds=[*bounds, (0, MOST_FLOOR_OFF / unit)],
            options={"ftol": 1e-5, "gtol": 1e-2, "maxiter": 200},
        )
        found, shift, (off,) = np.split(best.x * unit, [n_sets, len(first) - 1])
        weights = np.zeros(len(allowed))
        weights[allowed] = found
        return Stacked(allowed, weights, self.log_shares + shift, float(off), -float(best.fun))
