"""The model that a run leaves: typed rows in, decisions out. It needs NumPy alone."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from fitrank.metrics import Costs, Output
from fitrank.models import as_numbers, as_values
from fitrank.predictor.card import Card
from fitrank.predictor.doubts import Limits
from fitrank.predictor.member import FittedMember, mixed
from fitrank.predictor.refusals import Refused, answer_or_refuse
from fitrank.tables import Text, Values, count_rows, read_rows, spell
lazy from fitrank.models import Fitted
lazy from fitrank.predictor.contributions import Contributions, Explainer
lazy from fitrank.predictor.reference import reference_rows

# Plain data answers a few rows sooner, and the libraries' live objects need no time to set up.
_FEW_ROWS = 16
_CHECKED_ROWS = 24


class Model:
    """One pipeline or the weighted mean of several, and then the decision rule.

    Its methods take typed rows: `Values`, or a frame that `tables` has read.
    """

    def __init__(
        self, members: Sequence[FittedMember], weights: Sequence[float], card: Card
    ) -> None:
        self.members, self.weights, self.card = tuple(members), tuple(weights), card

    @staticmethod
    def of(fitted: Sequence[Fitted], card: Card, weights: Sequence[float] | None) -> Model:
        members = [FittedMember(one.classes, one.present, one.pipeline) for one in fitted]
        return Model(members, weights or [1 / len(fitted)] * len(fitted), card)

    def under(self, card: Card) -> Model:
        return Model(self.members, self.weights, card)

    @property
    def classes(self) -> np.ndarray | None:
        return self.members[0].classes

    @cached_property
    def labels(self) -> np.ndarray | None:
        """The classes as the training table spelled them."""
        return None if self.classes is None else self.card.target.as_written(self.classes)

    @property
    def gives_probabilities(self) -> bool:
        return self.classes is not None and (self.card.rule.decides or self.members[0].gives[0])

    @cached_property
    def probability_columns(self) -> dict[str, int]:
        """The name of each column of probabilities that is written out, and its class's code."""
        if self.labels is None or not self.gives_probabilities:
            return {}
        if self.card.positive is not None:
            return {"probability": self.card.positive}
        return {f"probability_{spell(x)}": code for code, x in enumerate(self.labels.tolist())}

    @cached_property
    def plain_members(self) -> tuple[FittedMember, ...]:
        """Each as plain data, where it has such a form."""
        if all(member.stored for member in self.members):
            return self.members
        rows = self.inputs(self.reference(_CHECKED_ROWS))
        return tuple(member.as_plain(rows) for member in self.members)

    @cached_property
    def limits(self) -> Limits:
        return Limits(self.card)

    def reference(self, n_rows: int) -> Values:
        return reference_rows(self.card.inputs, self.card.profile, n_rows)

    def typed(self, rows: Any) -> Values:
        """Raw rows with each needed column read as it was in training."""
        return read_rows(rows, self.card.columns, self.card.read_options)

    def inputs(self, values: Values) -> Values:
        """What the pipelines take: their columns in order, with true and false as 1 and 0."""
        inputs = {column.name: values[column.name] for column in self.card.inputs}
        for name in self._flags:
            if isinstance(flags := inputs[name], Text):
                inputs[name] = as_numbers(flags)
        return inputs

    @cached_property
    def _flags(self) -> list[str]:
        return [column.name for column in self.card.inputs if column.is_flag]

    def own_output(self, rows: Any) -> Output:
        """The answers before the decision rule."""
        values = as_values(rows)
        members = self.members if count_rows(values) > _FEW_ROWS else self.plain_members

        def answer(values: Values) -> Output:
            inputs, encoded = self.inputs(values), dict[bytes, Any]()
            return mixed([member.output(inputs, encoded) for member in members], self.weights)

        return answer_or_refuse(answer, values, self.card)

    def output(self, rows: Any) -> Output:
        values, rule = as_values(rows), self.card.rule
        return rule.apply(self.own_output(values), self.costs(values) if rule.least_cost else None)

    def costs(self, rows: Any) -> Costs | None:
        card, values, cells = self.card, as_values(rows), {}
        for name in (column.name for column in card.cost_columns if column.name in values):
            cells[name] = np.asarray(values[name], float)
            if (gaps := np.isnan(cells[name])).any():
                problem = "the cell is missing, and each row is decided by its own cost. Fill it."
                raise Refused(int(gaps.argmax()), name, problem)
        labels = np.array([]) if self.classes is None else self.classes
        return card.costs.resolve(labels, card.positive, cells) if card.costs else None

    def explain(self, rows: Any, label: Any = None) -> Contributions:
        """Of the class `label`: by default the positive one of two, or else the predicted one."""
        values = as_values(rows)
        return self._explainer.explain(self.inputs(values), self.output(values), label)

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(
            self.plain_members, self.weights, self.card, lambda n: self.inputs(self.reference(n))
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_explainer"}
