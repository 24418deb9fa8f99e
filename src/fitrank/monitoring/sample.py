"""Rows with the model's output, ready to be scored: all of a batch, or a fair sample of it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fitrank.data import find_label
from fitrank.metrics import Output, Truth
from fitrank.predictor import Card
from fitrank.tables import Column, spell
from fitrank.training_rows import Expectations

_MOST_ROWS, _MOST_CELLS = 200_000, 4_000_000
_MOST_NAMED = 100
# The names of a user's columns are text, so this cannot be among them.
TRUTH = 0


@dataclass(frozen=True)
class Sample:
    """Rows with equal `units` are of one group. Without labels, the true values are all 0."""

    truth: Truth
    output: Output
    units: np.ndarray | None

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: np.ndarray) -> Sample:
        units = None if self.units is None else self.units[rows]
        return Sample(self.truth.take(rows), self.output.take(rows), _if_several(units))


def _if_several(units: np.ndarray | None) -> np.ndarray | None:
    """A single group shows nothing of how groups differ, so its rows must speak for themselves."""
    return units if units is not None and (units != units[:1]).any() else None


class Reservoir:
    """The rows with the lowest random keys are a fair sample of all that have passed."""

    def __init__(self, width: int) -> None:
        self.passed = 0
        self._most = min(_MOST_ROWS, _MOST_CELLS // width)
        self._rng = np.random.default_rng(0)
        self._pieces: list[tuple[pd.DataFrame, Output, np.ndarray]] = []

    def add(self, frame: pd.DataFrame, output: Output, wanted: np.ndarray) -> None:
        if not wanted.any():
            return
        if not wanted.all():
            frame, output = frame[wanted], output.take(wanted)
        self.passed += len(frame)
        self._pieces.append((frame, output, self._rng.random(len(frame))))
        if sum(len(keys) for *_, keys in self._pieces) > 2 * self._most:
            self.rows()

    def rows(self) -> tuple[pd.DataFrame, Output]:
        frames, outputs, parts = zip(*self._pieces, strict=True)
        frame, output, keys = frames[0], outputs[0], np.concatenate(parts)
        if len(frames) > 1:
            frame, output = pd.concat(frames, ignore_index=True), Output.stack(outputs)
        if len(keys) > self._most:
            stay = np.flatnonzero(keys < np.partition(keys, self._most)[self._most])
            frame, output, keys = frame.iloc[stay], output.take(stay), keys[stay]
        self._pieces = [(frame, output, keys)]
        return frame, output


class Labels:
    """Reads what a score needs. `rows` counts the labels, and `unusable` the rows among them that
    lack a weight or a cost.
    """

    def __init__(self, card: Card, expectations: Expectations, classes: np.ndarray | None) -> None:
        self.card, self.expectations, self.classes = card, expectations, classes
        self.rows = self.unusable = self.new_class_rows = 0
        self.new_classes: Counter[str] = Counter()

    @property
    def columns(self) -> list[Column]:
        """All that it reads, where the batch has them."""
        weight, group = self.expectations.weight, self.expectations.group
        named = [Column(group, "text")] if group else []
        named += [Column(weight, "number")] if weight else []
        return [*named, *self.card.cost_columns, self.card.target]

    def usable(self, frame: pd.DataFrame) -> np.ndarray:
        """The rows that have their weight and their costs."""
        usable = np.ones(len(frame), bool)
        for column in self.card.cost_columns:
            if column.name in frame:
                usable &= frame[column.name].notna().to_numpy()
        if self.expectations.weight in frame:
            usable &= frame[self.expectations.weight].to_numpy() >= 0
        return usable

    def read(self, frame: pd.DataFrame) -> np.ndarray:
        """Numbers or class codes, and NaN for a row that cannot be scored."""
        if self.card.target.name not in frame:
            return np.full(len(frame), np.nan)
        cells = frame[self.card.target.name]
        values = cells.to_numpy(float) if self.classes is None else self._codes(cells)
        known, usable = ~np.isnan(values), self.usable(frame)
        self.rows += int(cells.count())
        self.unusable += int(np.count_nonzero(known & ~usable))
        return np.where(usable, values, np.nan)

    def sample(self, frame: pd.DataFrame, output: Output, labelled: bool = True) -> Sample:
        values = frame[TRUTH].to_numpy() if labelled else np.zeros(len(frame))
        card, classes = self.card, self.classes
        weight, group = self.expectations.weight, self.expectations.group
        costs = None
        if card.costs and all(column.name in frame for column in card.cost_columns):
            costs = card.costs.resolve([] if classes is None else classes, card.positive, frame)
        units, series = np.zeros(len(frame), np.intp), [""]
        if group in frame:
            units, series = frame[group].factorize(use_na_sentinel=False)
        naive_error = None
        if errors := self.expectations.naive_errors:
            naive_error = np.array([errors.get(spell(each), errors[""]) for each in series])[units]
        truth = Truth(
            values if classes is None else values.astype(np.int64),
            n_classes=0 if classes is None else len(classes),
            positive=card.positive,
            weight=frame[weight].to_numpy(float) if weight in frame else None,
            costs=costs,
            labels=classes,
            naive_error=naive_error,
        )
        return Sample(truth, output, _if_several(units))

    def _codes(self, cells: pd.Series) -> np.ndarray:
        assert self.classes is not None
        classes = self.classes.tolist()
        exact = {label: code for code, label in enumerate(classes)}
        positions, labels = cells.factorize()
        counts = np.bincount(positions + 1)[1:].tolist()
        codes = []
        for label, count in zip(labels.tolist(), counts, strict=True):
            named = spell(label) in self.new_classes or len(self.new_classes) < _MOST_NAMED
            if (code := exact.get(label)) is None and named:
                code = find_label(label, classes)
            if code is None:
                self.new_class_rows += count
                self.new_classes.update({spell(label): count} if named else {})
            codes.append(code)
        return np.array([*codes, None], float)[positions]
