"""The dictionary step beside scikit-learn's DictionaryLearning, on the paper's text set.

scikit-learn penalises every row's code, so for a like comparison all rows are the target. It gets
our start, the leading principal axes, for free. By its own rule it could run 1,000 rounds, so
coordinate descent gets as many rounds as ours took, and LARS, its slow default, only a few.
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.decomposition import DictionaryLearning

from benchmarks.markdown import show
from benchmarks.paper.sets import PaperSet
from crowdloom.data.arrays import Floats
from crowdloom.encoders.flat import FlatEncoder
from crowdloom.encoders.models import Models
from crowdloom.pipeline.paper import CrowdMKT
from crowdloom.transfer.dictionary import Dictionary, learn_dictionary

K, GAMMA = CrowdMKT().k, CrowdMKT().gamma
LARS_ROUNDS = 3

Learned = tuple[Floats, int]  # the atoms (d × k), and the rounds that they took


def dictionary_speed(data: Path) -> None:
    """One function scores every solver's atoms, on settled codes."""
    project = PaperSet(data, "text").project
    _, target, sources = FlatEncoder.fit(project.content, project.sources, Models())
    rows = np.concatenate([target, *sources])
    start = np.linalg.eigh(rows.T @ rows)[1][:, ::-1][:, :K]

    ours = sorted((_timed(partial(_ours, rows)) for _ in range(3)), key=lambda run: run[1])[1]
    (_, rounds), our_seconds, _ = ours
    solvers = {
        "crowdloom": ours,
        "scikit-learn, `cd`": _timed(partial(_theirs, rows, start, "cd", rounds)),
        "scikit-learn, `lars`": _timed(partial(_theirs, rows, start, "lars", LARS_ROUNDS)),
    }
    table = [
        [name, n, f"{wall:.1f}", f"{cpu:.1f}", *_scores(rows, atoms), f"{wall / our_seconds:.0f}×"]
        for name, ((atoms, n), wall, cpu) in solvers.items()
    ]
    header = ["", "Rounds", "Seconds", "CPU seconds", "Objective a row", "Misfit a row", "Time"]
    show(f"A dictionary of {K} atoms for {len(rows):,} × {rows.shape[1]:,}", header, table)


def _ours(rows: Floats) -> Learned:
    run = learn_dictionary(rows, [], K, GAMMA)
    return run.state.atoms, len(run.objectives)


def _theirs(rows: Floats, start: Floats, algorithm: str, rounds: int) -> Learned:
    peer = DictionaryLearning(
        K,
        alpha=GAMMA / 2,  # its objective is half of ours
        max_iter=rounds,
        fit_algorithm=algorithm,
        dict_init=start.T.copy(),
        code_init=rows @ start,
        random_state=0,
    ).fit(rows)
    return peer.components_.T, peer.n_iter_


def _timed(learn: Callable[[], Learned]) -> tuple[Learned, float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    return learn(), time.perf_counter() - wall, time.process_time() - cpu


def _scores(rows: Floats, atoms: Floats) -> list[str]:
    codes = Dictionary(atoms, GAMMA).encode(rows)
    misfit = ((rows - codes @ atoms.T) ** 2).sum()
    return [f"{total / len(rows):.5f}" for total in (misfit + GAMMA * np.abs(codes).sum(), misfit)]
