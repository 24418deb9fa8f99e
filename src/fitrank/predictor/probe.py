"""Made-up rows and a model's answers to them, by which it can check itself after an upgrade."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fitrank.errors import DataError
from fitrank.predictor.model import Model
from fitrank.predictor.reference import dates_of
from fitrank.tables import Column, Text
from fitrank.training_rows import days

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
        # A library may have gained margins, which come after the probabilities.
        found = found[: len(stored)]
        if found.shape != stored.shape:
            return False
        return bool(np.allclose(found, stored, rtol=_TOLERANCE, atol=_TOLERANCE / 10))


def make_probe(model: Model) -> Probe:
    n_rows = max(4, min(_ROWS, _MOST_CELLS // len(model.card.inputs)))
    rows = {name: _listed(cells) for name, cells in model.reference(n_rows).items()}
    # A pipeline that takes numbers for categories may refuse all but whole ones.
    whole = {name: [round(x) if isinstance(x, float) else x for x in rows[name]] for name in rows}
    for attempt in (rows, whole):
        with suppress(DataError):
            return Probe(attempt, _answers(model, attempt).tolist())
    return Probe(rows, [])


def _listed(cells: np.ndarray | Text) -> list[Any]:
    if isinstance(cells, Text):
        return [cells.labels[code] if code >= 0 else None for code in cells.codes]
    numbers = days(cells) if cells.dtype.kind == "M" else cells
    return [None if np.isnan(number) else number for number in numbers.tolist()]


def _typed(column: Column, cells: list[Any]) -> np.ndarray | Text:
    if column.kind == "text":
        labels = sorted(set(cells) - {None})
        return Text(np.array([-1 if x is None else labels.index(x) for x in cells]), labels)
    numbers = np.array(cells, float)
    return dates_of(numbers) if column.kind == "date" else numbers


def _answers(model: Model, rows: dict[str, list[Any]]) -> np.ndarray:
    values = {column.name: _typed(column, rows[column.name]) for column in model.card.inputs}
    # Which of two neighbours at one distance is taken can depend on the number of threads.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        output = model.own_output(values)
    # A label can turn on the last bit of a score, so scores are compared where there are any.
    scores = [each for each in (output.probabilities, output.margins) if each is not None]
    answers = np.concatenate([each.ravel() for each in scores or [output.predicted]])
    return np.nan_to_num(answers.astype(float))
