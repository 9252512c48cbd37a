"""Charts, as the files that are written."""

from xml.etree import ElementTree

import polars as pl

from crowdloom.formats.writing import write_files
from crowdloom.report.charts import chart_writer, precision_recall_chart


def test_the_precision_recall_chart_has_a_line_for_each_method(tmp_path):
    curves = pl.DataFrame(
        {"method": method, "top_percent": t, "precision": lift / t, "recall": t / 100}
        for method, lift in (("nnls", 0.2), ("a<b", 0.1))
        for t in range(1, 101)
    )
    write_files(tmp_path, {"curve.svg": chart_writer(precision_recall_chart(curves))})
    svg = ElementTree.parse(tmp_path / "curve.svg").getroot()
    text = " ".join(svg.itertext())
    assert all(word in text for word in ("Precision:", "Recall:", "nnls", "a<b"))
    assert sum(part.get("aria-roledescription") == "line mark" for part in svg.iter()) == 2
