"""The experiments' rows as Markdown tables."""

import polars as pl

from benchmarks.markdown import show
from benchmarks.paper.sets import COLUMNS

SKT = ["SKT(1)", "SKT(2)", "SKT(3)"]
MKT = ["MKT(1+2)", "MKT(1+3)", "MKT(2+3)"]
CONTRASTS = {
    "CrowdMKT − MKT": (["CrowdMKT"], MKT),
    "MKT − SKT": (MKT, SKT),
    "CrowdMKT − no source": (["CrowdMKT"], ["No source"]),
    "SKT − PGM": (SKT, ["PGM"]),
    "SKT(1) − STL+ALM": (["SKT(1)"], ["STL+ALM"]),
    "AWMV − MV": (["AWMV"], ["MV"]),
}
STABLE = 0.001  # the paper's bound on the variance of accuracy between runs


def table_2(rows: pl.DataFrame) -> None:
    for (name,), part in rows.group_by("set", maintain_order=True):
        runs = {
            n: group.pivot("method", index="seed", values="accuracy")
            for (n,), group in part.group_by("answers", maintain_order=True)
        }
        paper = {method: getattr(column, name) for method, column in COLUMNS.items()}
        header = ["", "Paper", *(f"{n} a task" for n in runs)]
        show(
            f"Table 2, {name}: accuracy ± standard deviation between runs",
            header,
            (
                [method, _figure(figure), *(_spread(run[method]) for run in runs.values())]
                for method, figure in paper.items()
            ),
        )
        show(
            f"Table 2, {name}: gaps in points ± standard error",
            header,
            (
                [title, *(_gap(run, *sides) for run in (pl.DataFrame([paper]), *runs.values()))]
                for title, sides in CONTRASTS.items()
            ),
        )


def cold_start(rows: pl.DataFrame) -> None:
    shown = rows.filter(pl.col("share").is_in([0.05, 0.1, 0.25, 0.5, 0.75, 1]))
    shown = shown.sort("scored", maintain_order=True)
    _means("Figure 4a: accuracy by the share of tasks answered", shown, ["scored", "method"])
    variances = rows.group_by("scored", "method", "share", maintain_order=True).agg(
        pl.col("accuracy").var()
    )
    last_unstable = pl.col("share").filter(pl.col("accuracy") >= STABLE).max().fill_null(0)
    stable_from = (
        variances.group_by("scored", "method", maintain_order=True)
        .agg(pl.col("share").filter(pl.col("share") > last_unstable).min())
        .pivot("method", index="scored", values="share")
    )
    show(
        f"Figure 4a: the share from which the variance stays under {STABLE}",
        ["Scored", *stable_from.columns[1:]],
        (
            [scored, *("never" if share is None else f"{share:.0%}" for share in shares)]
            for scored, *shares in stable_from.iter_rows()
        ),
    )


def dictionary_size(rows: pl.DataFrame) -> None:
    means = rows.group_by("set", "k", maintain_order=True).mean()
    table = []
    for (name,), part in means.group_by("set", maintain_order=True):
        table.append([f"{name}, accuracy", *map(_figure, part["accuracy"])])
        table.append([f"{name}, CPU seconds", *(f"{s:.1f}" for s in part["seconds"])])
    show("Figure 4b", ["k", *map(str, means["k"].unique(maintain_order=True))], table)


def spammers(rows: pl.DataFrame) -> None:
    _means("Accuracy by the share of spammers", rows, ["set", "answers", "method"])


def _means(title: str, rows: pl.DataFrame, keys: list[str]) -> None:
    wide = rows.pivot("share", index=keys, values="accuracy", aggregate_function="mean")
    shares = [f"{float(share):.0%}" for share in wide.columns[len(keys) :]]
    cells = ([*row[: len(keys)], *map(_figure, row[len(keys) :])] for row in wide.iter_rows())
    show(title, [*map(str.capitalize, keys), *shares], cells)


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}".removeprefix("0")


def _spread(accuracies: pl.Series) -> str:
    return f"{_figure(accuracies.mean())} ± {_figure(accuracies.std())}"


def _gap(runs: pl.DataFrame, first: list[str], second: list[str]) -> str:
    """The runs are paired, as both sides met the same crowds."""
    if any(runs[method].has_nulls() for method in first + second):
        return ""
    gaps = 100 * (runs[first].mean_horizontal() - runs[second].mean_horizontal())
    error = f" ± {gaps.std() / len(gaps) ** 0.5:.1f}" if len(gaps) > 1 else ""
    return f"{gaps.mean():+.1f}{error}"
