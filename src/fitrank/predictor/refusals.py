"""Finding the cell that a pipeline cannot take, since its own error names no row or column."""

from collections.abc import Callable

import numpy as np

from fitrank.errors import DataError
from fitrank.metrics import Output
from fitrank.predictor.card import Card
from fitrank.predictor.doubts import AboutRow
from fitrank.predictor.member import numbers_of
from fitrank.tables import Column, Text, Values, count_rows, quoted, take
lazy from fitrank.predictor.reference import reference_rows
lazy from fitrank.training_rows import gaps, unseen

type Answer = Callable[[Values], Output]


class Refused(AboutRow, DataError, ValueError):
    """A row that the model cannot predict. It is a ValueError, as in scikit-learn."""


def answer_or_refuse(answer: Answer, values: Values, card: Card) -> Output:
    """The output for every row, or Refused for the first row that has none."""
    start, stop = 0, count_rows(values)
    if not stop:
        raise DataError("There are no rows to predict.")
    if not isinstance(whole := _attempt(answer, values), str):
        return whole
    while stop - start > 1:
        middle = (start + stop) // 2
        fails = isinstance(_attempt(answer, take(values, slice(start, middle))), str)
        start, stop = (start, middle) if fails else (middle, stop)
    row = take(values, slice(start, stop))
    if (column := _culprit(answer, row, card)) is None:
        raise Refused(start, None, f"{card.label} cannot predict this row ({whole}).")
    if isinstance(cell := row[column.name], Text) and not gaps(cell).any():
        label = quoted(cell.labels[cell.codes[0]])
        problem = f"{label} was not in training, and {card.label} takes no new category. Correct it"
        step = "an encoder step"
    else:
        problem = f"the cell is missing, and {card.label} takes no gaps there. Fill it"
        step = "an imputer step"
    raise Refused(
        start, column.name, f"{problem}, or train again with {step} or preprocessing: auto."
    )


def _attempt(answer: Answer, values: Values) -> Output | str:
    try:
        with np.errstate(all="ignore"):
            output = answer(values)
    except MemoryError:
        raise
    except Exception as error:  # a user's estimator may raise anything
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return output if np.isfinite(numbers_of(output)).all() else "its answer is not a finite number"


def _culprit(answer: Answer, row: Values, card: Card) -> Column | None:
    """The gap or new category that fails the row when all the others are made ordinary."""
    odd = [c for c in card.inputs if (gaps(row[c.name]) | unseen(c, row[c.name])).any()]
    trial = row | reference_rows(odd, card.profile, 1)
    if isinstance(_attempt(answer, trial), str):
        return None
    for column in odd:
        if isinstance(_attempt(answer, trial | {column.name: row[column.name]}), str):
            return column
    return None
