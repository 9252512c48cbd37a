"""The recommenders' inner loops beside their peers, at the size of the paper's data."""

from functools import partial
from pathlib import Path

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls
from scipy.sparse import csr_matrix

from benchmarks.markdown import show
from benchmarks.speed import medians, timed
from crowdloom.data.history import History, with_values
from crowdloom.driver.threads import one_blas_thread
from crowdloom.evaluation.simulated_history import simulate_observations
from crowdloom.recommend.als import ALS
from crowdloom.recommend.nnls import NNLS
from crowdloom.recommend.top import best

ROUNDS = 15  # implicit's default


def kernels(data: Path) -> None:
    history = simulate_observations()
    # implicit asks for this, and the SciPy loop is quicker with it too.
    with one_blas_thread():
        rows = [_nnls(history, "objective"), _nnls(history, "paper"), *_als(history)]
    title = (
        f"{history.n_workers:,} simulated workers, {history.n_tasks:,} tasks,"
        f" {history.n_places} places, {len(history.records.task):,} observations"
    )
    show(title, ["", "Peer", "Peer, s", "Crowdloom, s", "Speed", "Agreement"], rows)


def _race(theirs, ours, runs: int = 5) -> tuple[list[str], object, object]:
    """The times and their ratio, then what each side gave."""
    results = {"ours": ours()}  # this first run compiles

    def keep(side, work) -> None:
        results[side] = work()

    turns = partial(keep, "theirs", theirs), partial(keep, "ours", ours)
    slow, quick = medians(*(partial(timed, turn) for turn in turns), runs=runs)
    figures = [f"{slow:.3f}", f"{quick:.3f}", f"{slow / quick:.1f}×"]
    return figures, results["theirs"], results["ours"]


def _nnls(history: History, form: str) -> list[str]:
    method = NNLS(form=form)
    loop = partial(scipy_loop, history, method)
    figures, theirs, model = _race(loop, partial(method.fit, history), runs=3)
    gap = np.abs(model.preferences.toarray() - theirs).max()
    agreement = f"largest gap {gap:.0e}, largest value {theirs.max():.2f}"
    return [f"nnls, {form} form", "SciPy loop", *figures, agreement]


def scipy_loop(history: History, method: NNLS) -> np.ndarray:
    """A careful loop: YᵀY is shared, and each worker's problem is only features × features."""
    features, counts = history.features.toarray().astype(float), history.counts
    shared = features.T @ features + method.regularization * np.eye(features.shape[1])
    solutions = np.zeros((history.n_workers, features.shape[1]))
    for worker in range(history.n_workers):
        entries = slice(counts.indptr[worker], counts.indptr[worker + 1])
        own, extra = features[counts.indices[entries]], method.alpha * counts.data[entries]
        matrix, wanted = shared + own.T * extra @ own, own.T @ (1 + extra)
        if method.form == "objective":
            # With A = RᵀR, xᵀAx − 2bᵀx is ‖Rx − R⁻ᵀb‖² and a constant.
            matrix = cholesky(matrix, check_finite=False)
            wanted = solve_triangular(matrix, wanted, trans="T", check_finite=False)
        solutions[worker] = nnls(matrix, wanted, maxiter=30 * len(wanted))[0]
    return solutions


def _als(history: History) -> list[list[str]]:
    method, counts = (
        ALS(factors=64, regularization=ALS.usual_ridge, rounds=ROUNDS, tolerance=0),
        history.counts,
    )
    confidence = csr_matrix(with_values(counts, 1 + method.alpha * counts.data))
    everyone = np.arange(history.n_workers)

    def fit_peer() -> AlternatingLeastSquares:
        peer = AlternatingLeastSquares(
            method.factors, method.regularization, iterations=ROUNDS, random_state=0
        )
        peer.fit(confidence, show_progress=False)
        return peer

    def loss(workers: np.ndarray, tasks: np.ndarray) -> float:
        workers, tasks, dense = workers.astype(float), tasks.astype(float), counts.toarray()
        misfit = np.sum((1 + method.alpha * dense) * ((dense > 0) - workers @ tasks.T) ** 2)
        return misfit + method.regularization * (np.sum(workers**2) + np.sum(tasks**2))

    fit = partial(method.factorise, history, np.ones(history.n_tasks), "als")
    fits, peer, model = _race(fit_peer, fit)
    losses = loss(peer.user_factors, peer.item_factors), loss(model.workers, model.tasks)

    peer.user_factors, peer.item_factors = model.workers, model.tasks
    lists, (theirs, _), ours = _race(
        partial(peer.recommend, everyone, confidence, N=10),
        lambda: list(best(model, history, everyone, 10, counts)),
    )
    same = np.mean(np.concatenate([chunk.task for chunk in ours]) == theirs.ravel())
    name = f"ALS, {method.factors} factors, {ROUNDS} rounds"
    return [
        [name, "implicit", *fits, "loss {:,.0f} (peer), {:,.0f}".format(*losses)],
        ["Top ten for all workers", "implicit", *lists, f"{same:.2%} of places"],
    ]
