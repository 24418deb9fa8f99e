"""Showing a run: on a terminal, in a notebook and as a page. No arithmetic."""

lazy from fitrank.report.charts import (
    Axis,
    Chart,
    Grid,
    Guide,
    Plot,
    Section,
    Series,
    Strip,
    Strips,
)
lazy from fitrank.report.figures import draw
lazy from fitrank.report.html import render
lazy from fitrank.report.progress import progress_bar
lazy from fitrank.report.run_page import charts_by_name, notebook_html, write_report
lazy from fitrank.report.terminal import summary
lazy from fitrank.report.text import clipped, figure, span, wrapped
