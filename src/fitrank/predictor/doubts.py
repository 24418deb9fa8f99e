"""Signs that new rows were not read as they were meant: another unit, mark or spelling."""

from collections.abc import Iterator

import numpy as np

from fitrank.data import is_free_text
from fitrank.predictor.card import Card
from fitrank.tables import Column, Text, Values, quoted
from fitrank.training_rows import unseen

# A number is far out at this many times the training range beyond it, or, in a column that kept
# well clear of zero, at this many times under its least value.
_RANGES, _TIMES_UNDER = 3, 10
_NEARLY_ALL = 0.9
# Where this share of the training rows had a label to itself, new labels are no surprise.
_OFTEN_NEW = 0.1


class AboutRow(Exception):
    """A problem that shows first in this `row`, counted from 0."""

    def __init__(self, row: int, column: str | None, problem: str) -> None:
        super().__init__(row, column, problem)
        self.row, self.column, self.problem = row, column, problem

    def at(self, place: str) -> str:
        column = "" if self.column is None else f", column {quoted(self.column)}"
        return f"{place}{column}: {self.problem}"

    def __str__(self) -> str:
        return self.at(f"Row {self.row + 1}")


class Doubt(AboutRow, UserWarning):
    """The row is predicted all the same."""


class Limits:
    """What training showed of each column, laid out so that one row is checked at once."""

    def __init__(self, card: Card) -> None:
        self._ranges: dict[str, tuple[float, float]] = {}
        self._categories, n_rows = list[tuple[Column, frozenset[str]]](), 1
        for column in card.inputs:
            profile = card.profile.get(column.name)
            if profile is None or profile.untested or profile.parts or column.name == card.time:
                continue
            n_rows = profile.rows
            if profile.low is not None and profile.high is not None:
                self._ranges[column.name] = profile.low, profile.high
            elif profile.cuts:
                self._ranges[column.name] = profile.cuts[0], profile.cuts[-1]
            elif is_free_text(column.labels):
                continue
            elif column.labels and profile.lone < _OFTEN_NEW * profile.rows:
                self._categories.append((column, frozenset(column.labels)))
        low, high = np.reshape(list(self._ranges.values()), (-1, 2)).T[..., None]
        reach = _RANGES * np.where(high > low, high - low, np.maximum(abs(high), 1))
        self._low, self._high = low - reach, high + reach
        # Values that reach down to zero leave about one part in `n_rows` of their range free.
        self._tiny = np.where(low * n_rows > _TIMES_UNDER * (high - low), low / _TIMES_UNDER, 0)

    def doubts(self, values: Values) -> list[Doubt]:
        return [*self._far_numbers(values), *self._new_categories(values)]

    def _far_numbers(self, values: Values) -> Iterator[Doubt]:
        if not self._ranges:
            return
        cells = np.array([values[name] for name in self._ranges], float)
        far = (cells < self._low) | (cells > self._high) | ((cells > 0) & (cells < self._tiny))
        if not far.any():
            return
        for (name, (low, high)), own, odd in zip(self._ranges.items(), cells, far, strict=True):
            if count := int(odd.sum()):
                row, others = int(odd.argmax()), f", as are {count - 1:,} more" * (count > 1)
                problem = (
                    f"{own[row]:.6g} is far outside the training range of {low:.6g} to {high:.6g}"
                    f"{others}. Check the unit and the decimal mark."
                )
                yield Doubt(row, name, problem)

    def _new_categories(self, values: Values) -> Iterator[Doubt]:
        for column, known in self._categories:
            cells = values[column.name]
            if not isinstance(cells, Text) or cells.labels is column.labels:
                continue
            if known.issuperset(cells.labels):
                continue
            new, filled = unseen(column, cells), int((cells.codes >= 0).sum())
            if new.any() and new.sum() >= _NEARLY_ALL * filled:
                row = int(new.argmax())
                share = f" Of {filled:,} cells, {new.sum():,} are new." * (filled > 1)
                problem = (
                    f"{quoted(cells.labels[cells.codes[row]])} was not in training, which had "
                    f"labels such as {quoted(column.labels[0])}.{share} Check the spelling."
                )
                yield Doubt(row, column.name, problem)
