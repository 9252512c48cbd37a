"""Each published method against a peer, or against a plain dense version of its equations."""

import numpy as np
import pandas as pd
import pytest
from crowdkit.aggregation import DawidSkene, MajorityVote
from crowds import coded, matrix, table
from scipy.special import digamma, gammaln, softmax
from scipy.stats import dirichlet

import crowdloom


@pytest.fixture(scope="module")
def answers():
    return crowdloom.simulate(n_tasks=200, n_workers=12, n_classes=3, crowd="confusion").answers


def one_hot(answers):
    """Tasks × workers × labels."""
    codes = coded(answers)
    votes = np.zeros((codes.n_tasks, codes.n_workers, codes.n_classes))
    votes[codes.task, codes.worker, codes.label] = 1
    return votes


def shares_of(votes):
    return votes.sum(axis=1) / votes.sum(axis=(1, 2))[:, None]


@pytest.mark.parametrize("rounds", [1, 5, 30])
@pytest.mark.parametrize("peer", ["dawid-skene", "majority"])
def test_posteriors_match_crowd_kit(answers, peer, rounds):
    theirs, ours = MajorityVote(), "majority"
    if peer == "dawid-skene":
        theirs = DawidSkene(n_iter=rounds, tol=-np.inf)
        ours = crowdloom.DawidSkene(smoothing=0, rounds=rounds, tolerance=0)
    result = crowdloom.aggregate(answers, method=ours)
    expected = theirs.fit_predict_proba(pd.DataFrame(answers.to_dict(as_series=False)))
    expected = expected.loc[result.labels["task"].to_list(), result.classes]
    np.testing.assert_allclose(matrix(result), expected, atol=1e-4)


@pytest.mark.parametrize("n_classes", [3, 30])
def test_zencrowd(n_classes):
    """With one accuracy a worker, lumping the unvoted classes together loses nothing."""
    answers = crowdloom.simulate(n_tasks=200, n_workers=12, n_classes=n_classes).answers
    votes = one_hot(answers)
    beliefs = shares_of(votes)
    for _ in range(8):
        right = (np.einsum("iwk,ik->w", votes, beliefs) + 2) / (votes.sum(axis=(0, 2)) + 3)
        odds = np.log(right * (n_classes - 1) / (1 - right))
        beliefs = softmax(np.einsum("iwk,w->ik", votes, odds), axis=1)
    result = crowdloom.aggregate(answers, method=crowdloom.ZenCrowd(rounds=8, tolerance=0))
    np.testing.assert_allclose(matrix(result), beliefs, atol=1e-9 if n_classes == 3 else 3e-5)


def test_bwa(answers):
    votes = one_hot(answers)
    asked, shares = votes.sum(axis=2), shares_of(votes)
    epsilon = np.average((shares * (1 - shares)).mean(axis=1), weights=asked.sum(axis=1))
    scores = []
    for y, z in zip(votes.transpose(2, 0, 1), shares.T, strict=True):
        for _ in range(8 + 1):  # the last weights give the scores once more
            errors = (asked * (z[:, None] - y) ** 2).sum(axis=0)
            v = (15 + asked.sum(axis=0)) / (4 * 15 * epsilon * (1 - 1 / 3) + errors)
            z = (z.mean() + y @ v) / (1 + asked @ v)
        scores.append(z)
    result = crowdloom.aggregate(answers, method=crowdloom.BWA(rounds=8, tolerance=0))
    np.testing.assert_allclose(matrix(result), (scores / np.sum(scores, axis=0)).T, atol=1e-9)


def test_ebcc_and_its_elbo(answers):
    votes, rounds = one_hot(answers), 6
    draws = np.random.default_rng([0, 0, 0]).exponential(size=(4, 3, len(votes)))
    z = shares_of(votes)[:, :, None] * (draws / draws.sum(axis=0)).T  # tasks × classes × subtypes
    alpha, beta = shares_of(votes).sum(axis=0), (1 + 3 * np.eye(3))[None, :, None, :]

    def expected_log(counts):
        return digamma(counts) - digamma(counts.sum(axis=-1, keepdims=True))

    def prior_and_entropy(counts, prior):
        prior = np.broadcast_to(prior, counts.shape)
        density = gammaln(prior.sum(axis=-1)).sum() - gammaln(prior).sum()
        density += ((prior - 1) * expected_log(counts)).sum()
        return density + sum(map(dirichlet.entropy, counts.reshape(-1, counts.shape[-1])))

    for _ in range(rounds):
        nu, eta = alpha + z.sum(axis=(0, 2)), 0.01 + z.sum(axis=0)
        mu = beta + np.einsum("iwl,ikm->wkml", votes, z)
        scores = np.einsum("iwl,wkml->ikm", votes, expected_log(mu))
        scores += expected_log(nu)[:, None] + expected_log(eta)
        z = softmax(scores, axis=(1, 2))
    elbo = (z * (scores - np.log(z))).sum()
    elbo += sum(prior_and_entropy(*pair) for pair in ((nu, alpha), (eta, 0.01), (mu, beta)))

    fit = crowdloom.EBCC(subtypes=4, restarts=1, rounds=rounds, tolerance=0).fit(coded(answers))
    np.testing.assert_allclose(fit.probabilities.toarray(), z.sum(axis=2), atol=1e-9)
    assert fit.objectives[-1] * len(answers) == pytest.approx(elbo)


def test_ebcc_keeps_its_best_restart(answers):
    elbos = [crowdloom.EBCC(restarts=n).fit(coded(answers)).objectives[-1] for n in (1, 3, 6)]
    assert elbos == sorted(elbos)
    assert elbos[0] < elbos[-1]


def test_awmv_lowers_the_bar_for_a_neglected_class():
    yes_votes = [0] * 50 + [6] * 40 + [4]
    rows = [
        (task, w, "yes" if w < n else "no") for task, n in enumerate(yes_votes) for w in range(10)
    ]
    threshold = ((0.6 * 40 + 1) / 41 + 0.4 / 52) / 2
    no_threshold = ((50 + 0.6 + 1) / 52 + 0.4 * 40 / 41) / 2
    result = crowdloom.aggregate(table(rows), method="awmv")
    odds = (0.4 / threshold) / (0.6 / no_threshold)
    assert result.labels.row(-1)[1:3] == ("yes", pytest.approx(odds / (1 + odds)))
