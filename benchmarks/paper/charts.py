"""The experiments' rows as charts of their means."""

import altair as alt
import polars as pl

from benchmarks.paper.sets import COLUMNS

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = {
    "CrowdMKT": "#0072b2",
    "No source": "#56b4e9",
    "PGM": "#d55e00",
    "STL+ALM": "#cc79a7",
    "ZC": "#009e73",
    "AWMV": "#e69f00",
    "MV": "#555555",
}
PANEL = {"width": 280, "height": 200}
ACCURACY = alt.Y("accuracy:Q", title="Accuracy", scale=alt.Scale(zero=False))


def table_2(rows: pl.DataFrame) -> alt.TopLevelMixin:
    ours = _means(rows, "set", "method", "answers").select(
        "set", "method", "accuracy", series=pl.format("ours, {} a task", "answers")
    )
    paper = pl.DataFrame(
        {"set": name, "method": method, "accuracy": getattr(column, name), "series": "the paper"}
        for name in ours["set"].unique(maintain_order=True)
        for method, column in COLUMNS.items()
    )
    colours = alt.Scale(range=["#9ecae1", "#4292c6", "#08306b", "#d55e00"])
    points = alt.Chart(pl.concat([ours, paper.drop_nulls()]), **PANEL).mark_point(
        filled=True, size=50, opacity=1, aria=False
    )
    return points.encode(
        alt.X("accuracy:Q", title="Accuracy").scale(zero=False).axis(tickCount=5),
        alt.Y("method:N", title=None, sort=list(COLUMNS), axis=alt.Axis(grid=True)),
        alt.Color("series:N", title=None, scale=colours),
        alt.Shape("series:N", title=None),
        _panels("set"),
    )


def cold_start(rows: pl.DataFrame) -> alt.TopLevelMixin:
    panels = rows.with_columns(panel=pl.format("Scored on {}", "scored"))
    return _by_share(panels, "Share of the tasks that have answers")


def dictionary_size(rows: pl.DataFrame) -> alt.TopLevelMixin:
    means = _means(rows, "set", "k")
    colours = alt.Scale(range=[COLOURS["CrowdMKT"], COLOURS["PGM"]])
    lines = (
        alt.Chart(means, **PANEL)
        .mark_line(point=True, aria=False)
        .encode(
            alt.X("k:Q", title="Dictionary size k", axis=alt.Axis(values=means["k"].to_list())),
            alt.Color("set:N", title=None, scale=colours),
        )
    )
    return lines.encode(ACCURACY) | lines.encode(alt.Y("seconds:Q", title="CPU seconds"))


def spammers(rows: pl.DataFrame) -> alt.TopLevelMixin:
    panels = rows.with_columns(panel=pl.format("{}, {} answers a task", "set", "answers"))
    return _by_share(panels, "Share of spammers")


def _by_share(rows: pl.DataFrame, title: str) -> alt.TopLevelMixin:
    methods = rows["method"].unique(maintain_order=True).to_list()
    colours = alt.Scale(domain=methods, range=[COLOURS[method] for method in methods])
    lines = alt.Chart(_means(rows, "panel", "method", "share"), **PANEL).mark_line(aria=False)
    return lines.encode(
        alt.X("share:Q", title=title, axis=alt.Axis(format="%")),
        ACCURACY,
        alt.Color("method:N", title=None, scale=colours),
        _panels("panel"),
    )


def _panels(column: str) -> alt.Facet:
    return alt.Facet(f"{column}:N", title=None, columns=2, header=alt.Header(labelFontSize=12))


def _means(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    return rows.group_by(keys, maintain_order=True).agg(pl.col(pl.Float64).exclude(keys).mean())
