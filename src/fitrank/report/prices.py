"""The panel where a reader types other prices, and the figures that its script works from."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from fitrank.analysis import Stops, cell_prices
from fitrank.decisions import CELLS, ColumnCost, Constraint
from fitrank.report.mistake_charts import class_names
from fitrank.report.text import amount, clipped, figure, listed, price, rate
from fitrank.runs import Run

_NAMES = frozendict(
    false_negative="A miss",
    false_positive="A false alarm",
    true_positive="A catch",
    true_negative="Rightly clearing",
)


def prices_in_words(run: Run) -> str:
    """What the run took each outcome to cost. It is empty without costs."""
    truth = run.scoring.truth
    if (costs := truth.costs) is None:
        return ""
    if costs.cells is None:
        return f"Each unit too low costs {price(costs.under)}, and too high {price(costs.over)}."
    if truth.n_classes > 2:
        wrong = costs.cells[~np.eye(truth.n_classes, dtype=bool)]
        return f"A mistake costs from {price(wrong.min())} to {price(wrong.max())}, by its kind."
    told = [
        f"{_NAMES[cell].lower()} costs {price(value)}{f' × {column}' if column else ''}"
        for cell, (value, column) in _prices(run).items()
        if value
    ]
    sentence = listed(told)
    return f"{sentence[0].upper()}{sentence[1:]}."


def _prices(run: Run) -> dict[str, tuple[float, str]]:
    """For each outcome, a number and the column that it multiplies, if there is one."""
    prices = {}
    for cell, values in cell_prices(run.scoring.truth).items():
        written = getattr(run.scoring.config.decision.costs, cell, None)
        if isinstance(written, ColumnCost) and written.times:
            prices[cell] = written.times, clipped(written.column)
        else:
            prices[cell] = values.flat[0], ""
    return prices


def price_panel(run: Run, stops: Stops) -> dict[str, Any]:
    prices, table = _prices(run), stops.table
    limit = run.scoring.config.decision.threshold
    code = run.scoring.truth.flagged_class
    columns = {name: np.append(table[name], stops.fixed[name]) for name in table}
    units = {
        cell: columns[f"paid_{cell}"] / value
        for cell, (value, column) in prices.items()
        if column and f"paid_{cell}" in columns
    }
    used, thresholds = stops.used, table["threshold"]
    start = table["cost"].argmin() if used is None else thresholds.searchsorted(used)
    return {
        "fields": [(cell, _NAMES[cell], *prices[cell]) for cell in CELLS],
        "flag": class_names(run)[code],
        "scale": _scale(run, stops),
        "notes": list(_notes(run, stops)),
        "shown": _as_saved(stops),
        "data": {
            "thresholds": thresholds.tolist(),
            "counts": {cell: _short(columns[cell]) for cell in CELLS},
            "units": {cell: _short(values) for cell, values in units.items()},
            "start": int(start),
            "used": used,
            "flagged": code,
            "breakEven": _breaks_even(run),
            "limit": asdict(limit) if isinstance(limit, Constraint) else None,
        },
    }


def _as_saved(stops: Stops) -> dict[str, str]:
    """What the panel shows before its script runs, or where none does."""
    saved = {name: values[1] for name, values in stops.fixed.items()}
    hits = saved["true_positive"]
    flagged, members = hits + saved["false_positive"], hits + saved["false_negative"]
    return {cell: amount(saved[cell]) for cell in CELLS} | {
        "state": "As saved",
        "threshold": "by row" if stops.used is None else f"{stops.used:.3g}",
        "cost": figure(saved["cost"]),
        "precision": rate(hits / flagged if flagged else np.nan),
        "recall": rate(hits / members if members else np.nan),
    }


def _breaks_even(run: Run) -> bool:
    """Whether a threshold follows from the prices alone, as it does in a run."""
    costs = run.scoring.truth.costs
    return bool(run.saved.rule.calibration) and not (costs and costs.by_row)


def _short(values: np.ndarray) -> list[float]:
    return [int(x) if x.is_integer() else float(f"{x:.12g}") for x in values.tolist()]


def _scale(run: Run, stops: Stops) -> str:
    if run.saved.rule.calibration:
        return (
            "A row is flagged when its calibrated probability is at least the threshold. So 0.5 "
            "here is not 0.5 on the estimator's own, uncalibrated probabilities."
        )
    score = "score" if stops.margins else "probability"
    return f"A row is flagged when its {score} is at least the threshold."


def _notes(run: Run, stops: Stops) -> Iterator[str]:
    scoring = run.scoring
    yield "The tables here follow, and so does the ring or solid upright line on each curve."
    if scoring.metric.needs_costs:
        yield (
            "These rows also chose the model, so their cost is often a little below the expected "
            "cost at the top of the page. Plan with that one."
        )
    if not scoring.truth.costs:
        yield "The run had no prices, so each mistake starts at 1."
    if _breaks_even(run):
        yield "Typed prices set the threshold where flagging and not flagging cost the same."
    else:
        yield "Typed prices pick the threshold that is cheapest on these rows, which flatters it."
    if isinstance(limit := scoring.config.decision.threshold, Constraint):
        yield f"They keep to the run's limit, {limit}, on these rows."
    if stops.used is None:
        yield "The saved model goes by each row's own costs. Here one threshold serves all rows."
    elif not stops.agrees and run.saved.rule.threshold is None:
        yield "The model's own answers differ a little, as they do where two classes draw."
    elif not stops.agrees:
        yield (
            "As saved, each fold is judged by a threshold chosen without it. Once you move it, one "
            "threshold serves all rows, so the counts can jump a little."
        )
    yield "The other sections and the saved model do not change. For that: fitrank rerank --costs."
