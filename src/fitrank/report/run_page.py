"""A run as HTML: `report.html`, to pass on, and the summary that a notebook shows."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from fitrank.analysis import Stops
from fitrank.config import dump_config
from fitrank.errors import FitRankError
from fitrank.report.charts import Chart, Plot, Section
from fitrank.report.column_charts import columns_section
from fitrank.report.curve_charts import curves_section, threshold_section, winner_stops
from fitrank.report.html import render
from fitrank.report.mistake_charts import amount, mistakes_section
from fitrank.report.ranking_charts import (
    MOST_CANDIDATES,
    parameters_section,
    ranking_section,
    speed_section,
)
from fitrank.report.scales import x_scale
from fitrank.report.sentences import details, figure, headline
from fitrank.report.terminal import board, cautions, troubles
from fitrank.runs import Run, row_label
from fitrank.tables import replacing

REPORT_FILE = "report.html"

_CELLS = {
    "true_positive": "Caught",
    "false_negative": "Missed",
    "false_positive": "False alarms",
    "true_negative": "Rightly cleared",
}


def write_report(run: Run, folder: Path) -> Path:
    """Into a results folder, whose metadata it quotes. The old report stays until this is whole."""
    path = folder / REPORT_FILE
    text = report_page(run, json.loads((folder / "metadata.json").read_bytes()))
    try:
        with replacing(path) as file:
            file.write(text.encode(errors="replace"))
    except OSError as error:
        raise FitRankError(f"Cannot write to {path}: {error.strerror or error}.") from error
    return path


def report_page(run: Run, metadata: dict[str, Any]) -> str:
    scoring, stops = run.scoring, winner_stops(run)
    parts = _sections(run, stops)
    return render(
        "report.html",
        run=run,
        scoring=scoring,
        headline=headline(run),
        tiles=_tiles(run),
        details=details(run),
        troubles=list(troubles(run.leaderboard))[:MOST_CANDIDATES],
        board=board(run, 2 * MOST_CANDIDATES),
        notes=_notes(run),
        sections=parts,
        slider=_slider(run, stops, parts) if stops else None,
        metadata=metadata,
        config=dump_config(scoring.config),
    )


def _sections(run: Run, stops: Stops | None) -> list[Section]:
    parts = [ranking_section(run), speed_section(run), parameters_section(run)]
    parts.append(mistakes_section(run))
    if stops:
        parts.append(threshold_section(run, stops))
    if run.scoring.truth.n_classes:
        parts.append(curves_section(run, stops))
    return [*parts, columns_section(run)]


def charts_by_name(run: Run) -> dict[str, Chart]:
    parts = _sections(run, winner_stops(run))
    return {chart.name: chart for part in parts for chart in (*part.charts, *part.more)}


def notebook_html(run: Run) -> str:
    paragraphs = [*troubles(run.leaderboard), *cautions(run)]
    paragraphs += [" ".join(headline(run)), " ".join(details(run))]
    paragraphs += [f"[{finding.code}] {finding.message}" for finding in run.verdict.findings]
    shown, choices = filter(None, paragraphs), run.data.choices
    return render("notebook.html", board=board(run), paragraphs=shown, choices=choices)


def _notes(run: Run) -> dict[str, list[str]]:
    """Each of the leaderboard's notes once, with the candidates that it is about."""
    labels: dict[str, list[str]] = {}
    for row in run.leaderboard[: 2 * MOST_CANDIDATES]:
        if row["notes"]:
            labels.setdefault(row["notes"], []).append(row_label(row))
    return labels


def _tiles(run: Run) -> list[tuple[str, str, str]]:
    verdict, lazy = run.verdict, run.ranking.best_baseline
    like, tiles = verdict.expected.value, []
    for name, score in (("Expected score", verdict.expected), ("Test rows", verdict.test)):
        if score:
            value, low, high = (figure(x, like) for x in vars(score).values())
            tiles.append((name, value, f"{low} to {high}" if low != high else ""))
    if lazy and lazy.score is not None:
        tiles.append(("Best baseline", figure(lazy.score, like), lazy.label))
    if run.saved.rule.threshold is not None:
        tiles.append(("Threshold", f"{run.saved.rule.threshold:.3g}", "on the probability"))
    return tiles


def _slider(run: Run, stops: Stops, parts: list[Section]) -> dict[str, Any]:
    """Each stop as finished text, so that the page's script does no arithmetic of its own."""
    table, priced = stops.table, run.scoring.truth.costs is not None
    chart = next(chart for part in parts for chart in part.charts if chart.name == "cost")
    assert isinstance(chart, Plot)
    thresholds, like = table["threshold"], np.abs(table["cost"]).max()
    columns = {
        "threshold": [f"{value:.3g}" for value in thresholds],
        **{name: list(map(amount, table[name].tolist())) for name in _CELLS},
        "cost": [figure(value, like) for value in table["cost"]],
        **{name: [f"{value:.3f}" for value in table[name]] for name in ("precision", "recall")},
    }
    return {
        "columns": columns,
        "positions": x_scale(chart).at(thresholds).clip(0, 100).tolist(),
        "start": int(
            table["cost"].argmin() if stops.used is None else thresholds.searchsorted(stops.used)
        ),
        "names": _CELLS | {"cost": "Cost a row" if priced else "Share wrong"},
    }
