"""A run as HTML: `report.html`, to pass on, and the summary that a notebook shows."""

import json
from pathlib import Path
from typing import Any

from fitrank.analysis import Stops, threshold_stops
from fitrank.config import dump_config
from fitrank.errors import ConfigError, FitRankError
from fitrank.report.charts import Chart, Section
from fitrank.report.column_charts import columns_section
from fitrank.report.curve_charts import curves_section
from fitrank.report.html import render
from fitrank.report.mistake_charts import mistakes_section
from fitrank.report.opening import opening
from fitrank.report.prices import price_panel
from fitrank.report.ranking_charts import (
    MOST_CANDIDATES,
    parameters_section,
    ranking_section,
    speed_section,
)
from fitrank.report.sentences import details, headline
from fitrank.report.slice_charts import slices_section
from fitrank.report.terminal import board, by_message, cautions, troubles
from fitrank.runs import Run, row_label
from fitrank.tables import replacing

REPORT_FILE = "report.html"


def write_report(run: Run, folder: Path) -> Path:
    """Into a results folder, whose metadata it quotes. The old report stays until this is whole."""
    try:
        _ = run.scoring.metric, run.scoring.secondary
    except ConfigError:
        raise ConfigError(
            f"{folder} used a metric that was registered in Python, and is in format 1, which "
            "lacks the figures for a report. Call register_metric as the run did, and then "
            "load_results(old).export(new). The new folder has a report, and needs no function."
        ) from None
    path = folder / REPORT_FILE
    text = report_page(run, json.loads((folder / "metadata.json").read_bytes()))
    try:
        with replacing(path) as file:
            file.write(text.encode(errors="replace"))
    except OSError as error:
        raise FitRankError(f"Cannot write to {path}: {error.strerror or error}.") from error
    return path


def report_page(run: Run, metadata: dict[str, Any]) -> str:
    stops = threshold_stops(run.scoring.validation, run.saved)
    shown = run.leaderboard[: 2 * MOST_CANDIDATES]
    return render(
        "report.html",
        run=run,
        scoring=run.scoring,
        opening=opening(run),
        verdict=[headline(run), *details(run)],
        troubles=list(troubles(run.leaderboard))[:MOST_CANDIDATES],
        board=board(run, len(shown)),
        notes=by_message((row["notes"], row_label(row)) for row in shown if row["notes"]),
        sections=_sections(run, stops),
        panel=price_panel(run, stops) if stops else None,
        metadata=metadata,
        config=dump_config(run.scoring.config),
    )


def charts_by_name(run: Run) -> dict[str, Chart]:
    parts = _sections(run, threshold_stops(run.scoring.validation, run.saved))
    return {chart.name: chart for part in parts for chart in (*part.charts, *part.more)}


def _sections(run: Run, stops: Stops | None) -> list[Section]:
    """What a decision rests on comes first, and how the model was found after it."""
    parts = [mistakes_section(run)]
    if run.scoring.truth.n_classes:
        parts.append(curves_section(run, stops))
    if stops:
        # The prices move all of these, so they stand together.
        mistakes, curves = parts
        charts, notes = [*mistakes.charts, *curves.charts], [*mistakes.notes, *curves.notes]
        parts = [Section("Mistakes", charts, notes, curves.more)]
    if run.slices:
        parts.append(slices_section(run))
    rest = (columns_section, ranking_section, speed_section, parameters_section)
    return [*parts, *(section(run) for section in rest)]


def notebook_html(run: Run) -> str:
    paragraphs = [*troubles(run.leaderboard), *cautions(run), headline(run), *details(run)]
    paragraphs += [f"[{finding.code}] {finding.message}" for finding in run.verdict.findings]
    return render(
        "notebook.html", board=board(run), paragraphs=paragraphs, choices=run.data.choices
    )
