"""Accuracy and calibration on real and simulated crowds."""

import time
from pathlib import Path

import pandas as pd
from crowdkit.aggregation import DawidSkene, MajorityVote

import crowdloom
from benchmarks.markdown import show
from crowdloom.metrics.labels import accuracy, calibration_error

# The sets of the EBCC paper.
PUBLISHED = (
    *("cf", "cf-amt", "ms", "sp", "sp-amt", "zc-all", "zc-in", "zc-us", "product"),
    *("possent", "face", "adult", "bird", "dog", "rte", "trec", "web"),
)
OURS = ["auto", "majority", "awmv", "zencrowd", "dawid-skene", "bwa"]
PEERS = {"crowd-kit MV": MajorityVote, "crowd-kit DS": DawidSkene}


def score(answers: pd.DataFrame, truth: pd.DataFrame, methods: list[str]) -> pd.DataFrame:
    """Our methods and the peers on one set, a row each."""
    scores = crowdloom.evaluate(answers, truth, methods=methods).set_index("method")
    known = truth[truth["task"].isin(answers["task"])]
    for name, peer in PEERS.items():
        started = time.perf_counter()
        probabilities = peer().fit_predict_proba(answers)
        seconds = time.perf_counter() - started
        rows = probabilities.loc[known["task"]].to_numpy()
        right, labels = probabilities.columns.get_indexer(known["label"]), rows.argmax(axis=1)
        scores.loc[name, ["accuracy", "calibration_error", "seconds", "tasks"]] = (
            accuracy(right, labels),
            calibration_error(right, labels, rows.max(axis=1)),
            seconds,
            len(known),
        )
    return scores


def read(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    return pd.read_csv(folder / "answers.csv"), pd.read_csv(folder / "truth.csv")


def percent(values: pd.Series, digits: int = 2) -> list[str]:
    return [f"{100 * value:.{digits}f}" for value in values]


def answer_sets(data: Path) -> None:
    folders = sorted((data / "answers").iterdir())
    scores = pd.concat({folder.name: score(*read(folder), OURS) for folder in folders})
    table = {column: scores[column].unstack()[[*OURS, *PEERS]] for column in scores}
    right, error = table["accuracy"], table["calibration_error"]
    published = right.index.isin(PUBLISHED)
    groups = {"published": published, "other": ~published, "all": published | True}
    groups = {f"{chosen.sum()} {name}": chosen for name, chosen in groups.items()}
    rows = [[f"Accuracy, %, {name}", *percent(right[sets].mean())] for name, sets in groups.items()]
    rows += [
        [f"Calibration error, {name}", *(f"{value:.3f}" for value in error[sets].mean())]
        for name, sets in groups.items()
    ]
    best_vote = right[["majority", "crowd-kit MV"]].max(axis=1)
    rows.append(["Worst set against voting, points", *percent(right.sub(best_vote, axis=0).min())])
    rows.append(["Seconds, all sets", *(f"{value:.1f}" for value in table["seconds"].sum())])
    show("Means over the answer sets", ["", *right.columns], rows)
    show(
        "Each answer set: accuracy, %",
        ["Set", *right.columns, "auto's calibration error"],
        (
            [name, *percent(row, 1), f"{error.loc[name, 'auto']:.3f}"]
            for name, row in right.iterrows()
        ),
    )


def ebcc(data: Path) -> None:
    """Apart from the rest, since its 40 restarts take minutes."""
    sets = (read(data / "answers" / name) for name in PUBLISHED)
    scores = pd.concat(crowdloom.evaluate(*tables, methods=["ebcc"]) for tables in sets)
    row = [
        f"{100 * scores['accuracy'].mean():.2f}",
        f"{scores['calibration_error'].mean():.3f}",
        f"{scores['seconds'].sum():.0f}",
    ]
    show("ebcc on the published sets", ["Accuracy, %", "Calibration error", "Seconds"], [row])


def simulated_crowds(data: Path) -> None:
    rows = []
    for crowd in ("paper", "confusion", "topics"):
        for n_tasks in (300, 10_000):
            runs = (
                crowdloom.simulate(n_tasks=n_tasks, crowd=crowd, seed=seed) for seed in range(5)
            )
            tables = ([pd.DataFrame(t.to_dict()) for t in (run.answers, run.truth)] for run in runs)
            means = (
                pd.concat(score(*pair, OURS) for pair in tables).groupby(level=0, sort=False).mean()
            )
            error = f"{means.loc['auto', 'calibration_error']:.3f}"
            rows.append([crowd, f"{n_tasks:,}", *percent(means["accuracy"], 1), error])
    header = ["Crowd", "Tasks", *OURS, *PEERS, "auto's calibration error"]
    show("Simulated crowds: accuracy, %, over five seeds", header, rows)
