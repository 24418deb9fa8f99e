"""Made-up rows and a model's answers to them, by which it can check itself after an upgrade."""

from __future__ import annotations

import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from fitrank.analysis import Profile
from fitrank.errors import DataError
from fitrank.tables import Column

if TYPE_CHECKING:
    from fitrank.predictor.model import Model

_ROWS = 48
_MOST_CELLS = 20_000
_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Probe:
    """Dates are held as days since 1970. `answers` is empty if the model refused the rows."""

    rows: dict[str, list[Any]]
    answers: list[float]

    def passed_by(self, model: Model) -> bool:
        try:
            found, stored = _answers(model, self.rows), np.array(self.answers)
        except DataError:
            # A refusal would name a row that the user never gave.
            return False
        if found.shape != stored.shape:
            return False
        return bool(np.allclose(found, stored, rtol=_TOLERANCE, atol=_TOLERANCE / 10))


def make_probe(model: Model) -> Probe:
    """Each cell is drawn by itself, so that no row is anyone's."""
    random, columns = np.random.default_rng(0), model.card.inputs
    n_rows = max(4, min(_ROWS, _MOST_CELLS // len(columns)))
    profiles = model.card.profile
    rows = {c.name: _cells(c, profiles.get(c.name), n_rows, random) for c in columns}
    # A pipeline that takes numbers for categories may refuse all but whole ones.
    whole = {name: [round(x) if isinstance(x, float) else x for x in rows[name]] for name in rows}
    for attempt in (rows, whole):
        with suppress(Exception):
            return Probe(attempt, _answers(model, attempt).tolist())
    return Probe(rows, [])


def _cells(
    column: Column, profile: Profile | None, n_rows: int, random: np.random.Generator
) -> list[Any]:
    if column.kind == "text":
        labels = column.labels or ("?",)
        return [labels[i] for i in random.integers(len(labels), size=n_rows)]
    if column.kind == "date":
        return list(random.integers(15_000, 22_000, n_rows).tolist())
    if profile and profile.cuts:
        # A little beyond the outer cuts, so that a column with one cut has cells on both sides.
        cuts = np.array(profile.cuts)
        cells = np.quantile(cuts, random.random(n_rows))
        spread = np.ptp(cuts) / 20 or abs(cuts[0]) / 2 or 1
        moved = np.nan_to_num(cells + random.uniform(-spread, spread, n_rows))
        return list((moved.clip(min=0) if cuts[0] >= 0 else moved).tolist())
    return list((10 ** random.uniform(-2, 5, n_rows)).round(3).tolist())


def _answers(model: Model, rows: dict[str, list[Any]]) -> np.ndarray:
    readers: dict[str, Any] = {
        "text": pd.Categorical,
        "date": lambda days: pd.to_datetime(days, unit="D"),
        "number": lambda cells: np.array(cells, float),
    }
    frame = pd.DataFrame({c.name: readers[c.kind](rows[c.name]) for c in model.card.inputs})
    # Which of two neighbours at one distance is taken can depend on the number of threads.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        output = model.own_output(frame)
    # A label can turn on the last bit of a score, so scores are compared where there are any.
    scores = [each for each in (output.probabilities, output.margins) if each is not None]
    answers = np.concatenate([each.ravel() for each in scores or [output.predicted]])
    return np.nan_to_num(answers.astype(float))
