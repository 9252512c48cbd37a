"""Charts of results. Altair takes a second to import, so it waits until one is drawn."""

from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from crowdloom.formats.writing import Writer

if TYPE_CHECKING:
    from altair import Chart


def precision_recall_chart(curves: pl.DataFrame) -> Chart:
    """A line for each method, from the columns method, top_percent, precision and recall."""
    import altair as alt

    methods = curves["method"].unique(maintain_order=True).to_list()
    title = alt.Title(
        "Precision and recall on held-out tasks",
        subtitle="Each worker is offered their top 1%, 2%, … 100% of tasks. Higher is better.",
    )
    return (
        alt.Chart(curves, title=title, width=560, height=360)
        .mark_line(point=alt.OverlayMarkDef(size=12))
        .encode(
            alt.X("recall:Q", title="Recall: held-out tasks that were offered")
            .scale(domain=[0, 1])
            .axis(format="%"),
            alt.Y("precision:Q", title="Precision: offered tasks that were held out").axis(
                format="~%"
            ),
            alt.Color("method:N", title="Method", sort=methods),
            alt.Order("top_percent:Q"),
        )
    )


def chart_writer(chart: Chart) -> Writer:
    """Writes SVG. vl-convert draws it, with no browser and no network."""

    def write(path: Path) -> None:
        chart.save(path, format="svg")

    return write
