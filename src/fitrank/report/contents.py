"""Every chart that applies to a run, in the order of the page."""

from fitrank.analysis import Stops
from fitrank.report.charts import Chart, Section
from fitrank.report.column_charts import columns_section
from fitrank.report.curve_charts import curves_section, threshold_section, winner_stops
from fitrank.report.mistake_charts import mistakes_section
from fitrank.report.ranking_charts import parameters_section, ranking_section, speed_section
from fitrank.runs import Run


def sections(run: Run, stops: Stops | None) -> list[Section]:
    parts = [ranking_section(run), speed_section(run), parameters_section(run)]
    parts.append(mistakes_section(run))
    if stops:
        parts.append(threshold_section(run, stops))
    if run.scoring.truth.n_classes:
        parts.append(curves_section(run, stops))
    return [*parts, columns_section(run)]


def charts_by_name(run: Run) -> dict[str, Chart]:
    parts = sections(run, winner_stops(run))
    return {chart.name: chart for part in parts for chart in (*part.charts, *part.more)}
