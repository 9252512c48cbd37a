"""Charts of results. Altair takes a second to import, so it waits until one is drawn."""

from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from crowdloom.formats.writing import Writer
from crowdloom.wording import counted

if TYPE_CHECKING:
    from altair import Chart, LayerChart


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


def replay_chart(curves: pl.DataFrame, orders: int) -> LayerChart:
    """A line for each policy, from the columns policy, answers, accuracy, lowest and highest."""
    import altair as alt

    policies = curves["policy"].unique(maintain_order=True).to_list()
    base = alt.Chart(curves).encode(
        alt.X("answers:Q", title="Answers bought"),
        alt.Color("policy:N", title="Policy", sort=policies).legend(
            orient="bottom-right", symbolOpacity=1, labelLimit=300
        ),
    )
    height = alt.Y("accuracy:Q", title="Accuracy").scale(zero=False).axis(format="%")
    band = base.mark_area(opacity=0.15).encode(alt.Y("lowest:Q"), alt.Y2("highest:Q"))
    line = base.mark_line(point=alt.OverlayMarkDef(size=14)).encode(height)
    title = alt.Title(
        "Accuracy against answers bought",
        subtitle=f"The mean and the range of {counted(orders, 'order')}. Up and left is better.",
    )
    return alt.LayerChart(layer=[line, band], title=title, width=560, height=360)


def chart_writer(chart: Chart | LayerChart) -> Writer:
    """Writes SVG. vl-convert draws it, with no browser and no network."""

    def write(path: Path) -> None:
        chart.save(path, format="svg")

    return write
