"""The batch's rows that have a label: all of them, or a fair sample of a huge batch."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fitrank.analysis import Expectations
from fitrank.data import find_label
from fitrank.metrics import Output, Truth
from fitrank.predictor import Card
from fitrank.tables import Column, spell

_MOST_ROWS, _MOST_CELLS = 200_000, 4_000_000
_MOST_NAMED = 100


@dataclass(frozen=True)
class Labelled:
    """Rows with equal `units` are of one group."""

    truth: Truth
    output: Output
    units: np.ndarray | None


class LabelTally:
    """`rows` counts the rows with a label, and `unusable` those without a weight or a cost."""

    def __init__(self, card: Card, expectations: Expectations, classes: np.ndarray | None) -> None:
        self.card, self.classes = card, classes
        self.weight, self.group = expectations.weight, expectations.group
        self.rows = self.unusable = self.new_class_rows = 0
        self.new_classes: Counter[str] = Counter()
        self._most = min(_MOST_ROWS, _MOST_CELLS // (1 if classes is None else len(classes)))
        self._rng = np.random.default_rng(0)
        self._side: pd.DataFrame | None = None
        self._output: Output | None = None
        self._values = self._keys = np.empty(0, int)

    @property
    def columns(self) -> list[Column]:
        """All that it reads, where the batch has them."""
        weight = [Column(self.weight, "number")] if self.weight else []
        group = [Column(self.group, "text")] if self.group else []
        return [*group, *weight, *self.card.cost_columns, self.card.target]

    def add(self, frame: pd.DataFrame, output: Output) -> None:
        if self.card.target.name not in frame:
            return
        values = self._truth(frame[self.card.target.name])
        amounts = {self.weight, *(column.name for column in self.card.cost_columns)}
        side = frame[[name for name in frame if name in amounts]].astype(float)
        usable = side.notna().all(axis=1).to_numpy()
        if self.weight in side:
            usable = usable & (side[self.weight].to_numpy() >= 0)
        if self.group in frame and self.group not in side:
            side[self.group] = pd.util.hash_pandas_object(frame[self.group], index=False)
        known = ~np.isnan(values)
        self.unusable += int((known & ~usable).sum())
        if not (kept := known & usable).any():
            return
        side, output = pd.concat([self._side, side[kept]]), output.take(kept)
        output = Output.stack([self._output, output]) if self._output else output
        values = np.append(self._values, values[kept])
        # The rows with the lowest random keys are a fair sample of all that have passed.
        keys = np.append(self._keys, self._rng.random(kept.sum()))
        stay = np.arange(len(keys))
        if len(keys) > self._most:
            stay = np.sort(np.argpartition(keys, self._most)[: self._most])
        self._side, self._output = side.iloc[stay], output.take(stay)
        self._values, self._keys = values[stay], keys[stay]

    def sample(self) -> Labelled | None:
        card, side, classes = self.card, self._side, self.classes
        if side is None or self._output is None:
            return None
        costs = None
        if card.costs and all(column.name in side for column in card.cost_columns):
            costs = card.costs.resolve([] if classes is None else classes, card.positive, side)
        truth = Truth(
            self._values if classes is None else self._values.astype(np.int64),
            0 if classes is None else len(classes),
            card.positive,
            side[self.weight].to_numpy() if self.weight in side else None,
            costs,
            classes,
        )
        units = side[self.group].factorize()[0] if self.group in side else None
        # A single group shows nothing of how groups differ, so its rows must speak for themselves.
        return Labelled(truth, self._output, units if units is not None and units.any() else None)

    def _truth(self, cells: pd.Series) -> np.ndarray:
        """Numbers or class codes, and NaN for a gap or a class that the model never saw."""
        self.rows += int(cells.notna().sum())
        if self.classes is None:
            return np.asarray(cells.to_numpy(float, na_value=np.nan))
        classes = self.classes.tolist()
        exact = {label: code for code, label in enumerate(classes)}
        positions, labels = cells.factorize()
        counts = np.bincount(positions[positions >= 0]).tolist()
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
