"""CrowdMKT's crowd model (Han, Tu, Yu, Wang and Domeniconi, IJCAI 2020, Eq. 4 to 11).

With z a task's features and a 1 appended for the intercepts:

    P(class = k | z)        = softmax(Rᵀz)_k,  R ~ N(0, 1/τ)                    Eq. 4, 5
    quality of worker w     = sigmoid(z · e_w)                                  Eq. 6, 7
    P(label | class, z, w)  = quality if they agree, else (1 − quality)/(K − 1)   Eq. 8

R is (d + 1) × classes and the expertise is workers × (d + 1). The paper has no intercepts and
no prior on e_w. Ours is N(0, 1/τ), with the intercept centred on a fair worker.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from crowdloom.consensus.fit import Fit, answer_blocks, as_rows, stack, vote_shares
from crowdloom.consensus.skill_map import SkillMap, features_of, skill_map
from crowdloom.data.answers import NO_GOLD, Answers
from crowdloom.data.arrays import Floats, softmax
from crowdloom.data.sparsity import Rows, numbers_a_row
from crowdloom.driver.blocks import Blocks
from crowdloom.driver.rounds import Stopping, iterate
from crowdloom.driver.threads import one_blas_thread
from crowdloom.errors import require

# Of L-BFGS. EM needs only an improvement, and each round starts from the last one's parameters.
STEPS_A_ROUND = 5


class Parameters(NamedTuple):
    class_weights: Floats
    expertise: Floats

    def flat(self) -> Floats:
        return np.concatenate([self.class_weights.ravel(), self.expertise.ravel()])

    def reshaped(self, flat: Floats) -> Parameters:
        weights, expertise = np.split(flat, [self.class_weights.size])
        return Parameters(
            weights.reshape(self.class_weights.shape), expertise.reshape(self.expertise.shape)
        )


class Believed(NamedTuple):
    """A block of answers with beliefs (classes × tasks) about its tasks."""

    tasks: SkillMap
    beliefs: Floats
    evidence: float = 0.0


class AnswerTerms(NamedTuple):
    """For each answer, log P(label | class) = wrong + gain · [they agree]; slopes are by skill."""

    wrong: Floats
    gain: Floats
    wrong_slope: Floats
    gain_slope: Floats | float


AnswerModel = Callable[[Floats, int], AnswerTerms]


def with_intercept(features: Floats) -> Floats:
    return np.column_stack([features, np.ones(len(features))])


def class_prior(class_weights: Floats, features: Floats) -> Floats:
    """Eq. 4, classes × tasks."""
    return softmax(_class_scores(class_weights, features))[0]


def log_quality(skill: Floats) -> Floats:
    """The logarithm of Eq. 7, where `skill` is z · e_w."""
    return np.minimum(skill, 0) - np.log1p(np.exp(-np.abs(skill)))


def coin_answers(skill: Floats, n_classes: int) -> AnswerTerms:
    """Eq. 8, by way of log σ(−s) = log σ(s) − s."""
    log_right, gain = log_quality(skill), skill + np.log(n_classes - 1)
    return AnswerTerms(log_right - gain, gain, -np.exp(log_right), 1.0)


@dataclass(frozen=True)
class ExpertiseModel:
    """EM, with L-BFGS in the M-step. The answers' features must end with a column of ones."""

    name: ClassVar[str] = "expertise"
    tau: float = 1.0
    answer_model: AnswerModel = coin_answers
    rounds: int = 300
    tolerance: float = 1e-5

    def __post_init__(self) -> None:
        require(self.tau > 0, f"tau must be above 0, not {self.tau}")

    def fit(self, answers: Answers) -> Fit:
        features = features_of(answers)
        width = features.shape[1]
        held = max(numbers_a_row(features), answers.n_classes)
        blocks = answer_blocks(answers, held).map(skill_map)
        centre = Parameters(
            np.zeros((width, answers.n_classes)), np.zeros((answers.n_workers, width))
        )
        # Halfway from chance to perfect: odds of (K + 1) to (K − 1).
        centre.expertise[:, -1] = np.log((answers.n_classes + 1) / (answers.n_classes - 1))

        def step(
            state: tuple[Parameters, Blocks[Believed]],
        ) -> tuple[tuple[Parameters, Blocks[Believed]], float]:
            parameters = self._maximise(*state, centre)
            believed = blocks.map(lambda block: expect(block, parameters, self.answer_model))
            (evidence,) = believed.sum(lambda block: (block.evidence,))
            offset = parameters.flat() - centre.flat()
            objective = float(evidence - self.tau / 2 * offset @ offset) / len(answers)
            return (parameters, believed), objective

        start = (centre, blocks.map(lambda block: Believed(block, vote_shares(block.answers))))
        with one_blas_thread():
            stopping = Stopping(self.rounds, self.tolerance)
            run = iterate(step, start, stopping, "Fitting the crowd model")
        parameters, believed = run.state
        rows = stack(believed.collect(lambda block: as_rows(block.beliefs)))
        return Fit(rows, run.objectives, run.converged, parameters._asdict())

    def _maximise(
        self, start: Parameters, blocks: Blocks[Believed], centre: Parameters
    ) -> Parameters:
        from scipy.optimize import minimize

        def loss(flat: Floats) -> tuple[float, Floats]:
            parameters, offset = start.reshaped(flat), flat - centre.flat()
            value, gradient = blocks.sum(
                lambda block: expected_likelihood(block, parameters, self.answer_model)
            )
            return float(self.tau / 2 * offset @ offset - value), self.tau * offset - gradient

        options = {"maxiter": STEPS_A_ROUND}
        return start.reshaped(
            minimize(loss, start.flat(), jac=True, method="L-BFGS-B", options=options).x
        )


def expect(tasks: SkillMap, parameters: Parameters, answer_model: AnswerModel) -> Believed:
    """The E-step, Eq. 10."""
    answers, scores = tasks.answers, _class_scores(parameters.class_weights, tasks.features)
    scores -= softmax(scores.copy())[1]
    terms = answer_model(tasks.skills(parameters.expertise), answers.n_classes)
    np.add.at(scores, (answers.label, answers.task), answers.weight * terms.gain)
    ruled_out = (answers.gold != NO_GOLD) & (np.arange(answers.n_classes)[:, None] != answers.gold)
    scores[ruled_out] = -np.inf
    beliefs, evidence = softmax(scores)
    return Believed(tasks, beliefs, float(evidence.sum() + answers.weight @ terms.wrong))


def expected_likelihood(
    block: Believed, parameters: Parameters, answer_model: AnswerModel
) -> tuple[float, Floats]:
    """Eq. 11 without its priors, and its gradient."""
    tasks, answers = block.tasks, block.tasks.answers
    # A task with neither answers nor gold adds nothing to the likelihood, and would slow EM.
    informative = answers.informative
    scores = _class_scores(parameters.class_weights, tasks.features)
    prior, normaliser = softmax(scores.copy())
    value = float(np.vdot(block.beliefs * informative, scores - normaliser))
    by_class = ((block.beliefs - prior) * informative @ tasks.features).T

    terms = answer_model(tasks.skills(parameters.expertise), answers.n_classes)
    right = block.beliefs[answers.label, answers.task]
    value += float(answers.weight @ (terms.wrong + right * terms.gain))
    surprise = answers.weight * (terms.wrong_slope + right * terms.gain_slope)
    return value, Parameters(by_class, tasks.gradient(surprise)).flat()


def _class_scores(class_weights: Floats, features: Rows) -> Floats:
    return np.ascontiguousarray((features @ class_weights).T)
