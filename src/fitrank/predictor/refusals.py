"""Finding the cell that a pipeline cannot take, since its own error names no row or column."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fitrank.analysis import unseen
from fitrank.errors import DataError
from fitrank.metrics import Output
from fitrank.predictor.card import Card
from fitrank.tables import Column, quoted

Answer = Callable[[pd.DataFrame], Output]


class Refused(DataError, ValueError):
    """A row that the model cannot predict. It is a ValueError, as in scikit-learn."""

    def __init__(self, row: int, column: str | None, problem: str) -> None:
        super().__init__(row, column, problem)
        self.row, self.column, self.problem = row, column, problem

    def at(self, place: str) -> str:
        column = "" if self.column is None else f", column {quoted(self.column)}"
        return f"{place}{column}: {self.problem}"

    def __str__(self) -> str:
        return self.at(f"Row {self.row + 1}")


def answer_or_refuse(answer: Answer, typed: pd.DataFrame, card: Card) -> Output:
    """The output for every row, or Refused for the first row that has none."""
    if not isinstance(whole := _attempt(answer, typed), str):
        return whole
    start, stop = 0, len(typed)
    if not stop:
        raise DataError("There are no rows to predict.")
    while stop - start > 1:
        middle = (start + stop) // 2
        fails = isinstance(_attempt(answer, typed.iloc[start:middle]), str)
        start, stop = (start, middle) if fails else (middle, stop)
    row = typed.iloc[start:stop]
    if (column := _culprit(answer, row, card)) is None:
        raise Refused(start, None, f"{card.label} cannot predict this row ({whole}).")
    if row[column.name].isna().any():
        problem = f"the cell is missing, and {card.label} takes no gaps there. Fill it"
        step = "an imputer step"
    else:
        label = quoted(row[column.name].iloc[0])
        problem = f"{label} was not in training, and {card.label} takes no new category. Correct it"
        step = "an encoder step"
    raise Refused(
        start, column.name, f"{problem}, or train again with {step} or preprocessing: auto."
    )


def odd_cells(column: Column, cells: pd.Series) -> np.ndarray:
    """Gaps and new categories."""
    return np.asarray(cells.isna().to_numpy() | unseen(column, cells))


def _attempt(answer: Answer, typed: pd.DataFrame) -> Output | str:
    try:
        output = answer(typed)
    except MemoryError:
        raise
    except Exception as error:  # a user's estimator may raise anything
        return str(error).strip().partition("\n")[0] or type(error).__name__
    numbers = output.predicted if output.probabilities is None else output.probabilities
    return output if np.isfinite(numbers).all() else "its answer is not a finite number"


def _culprit(answer: Answer, row: pd.DataFrame, card: Card) -> Column | None:
    """The odd cell that fails the row when all the others are made ordinary."""
    odd = [column for column in card.inputs if odd_cells(column, row[column.name]).any()]
    ordinary = {column.name: _ordinary(column, card) for column in odd}
    trial = row.assign(**ordinary)
    if isinstance(_attempt(answer, trial), str):
        return None
    for column in odd:
        if isinstance(_attempt(answer, trial.assign(**{column.name: row[column.name]})), str):
            return column
    return None


def _ordinary(column: Column, card: Card) -> object:
    if column.kind == "text":
        return pd.Categorical(column.labels[:1] or [""])
    if column.kind == "date":
        return pd.Timestamp("2000-01-01")
    profile = card.profile.get(column.name)
    return (profile.mean or 0.0) if profile else 0.0
