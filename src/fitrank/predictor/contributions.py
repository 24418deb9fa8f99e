"""Each row's answer as a baseline and an effect of each column.

A member's scores are shared among the columns as Shapley values. Whatever follows the scores, be
it a link, the blend or a calibration, then scales those values so that they add up to the answer.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Literal

import numpy as np

from fitrank.errors import ConfigError, nearest
from fitrank.metrics import Output
from fitrank.predictor.card import Card
from fitrank.predictor.member import FittedMember, mixed, numbers_of
from fitrank.predictor.sampling import n_orders, sampled_effects
from fitrank.tables import Values, count_rows, quoted, spell, take

type Scale = Literal["prediction", "probability", "log odds", "margin"]
type Rows = Callable[[int], Values]

# TreeSHAP visits every node for every row. Beyond this many, sampling is several times sooner.
# In a blend, a forest that is only a small part of the answer would take nearly all the time.
_MOST_NODES, _MOST_IN_A_BLEND = 1_000_000, 50_000
_REFERENCE_ROWS = 256
_CELLS_A_PART = 1_000_000
_STEPS = 4


@dataclass(frozen=True, eq=False)
class Contributions:
    """`effects[row, column]` and `baseline[row]` add up to the row's answer on this `scale`.

    `label` is the class that is explained. It is None in regression, and where each row's own
    predicted class is. With `exact`, the effects are Shapley values on this very scale.
    """

    columns: list[str]
    effects: np.ndarray
    baseline: np.ndarray
    scale: Scale
    label: Any
    exact: bool

    @property
    def note(self) -> str:
        whose = "the predicted class" if self.label is None else quoted(spell(self.label))
        about = "prediction" if self.scale == "prediction" else f"{self.scale} of {whose}"
        return f"Effects are on the {about}, and are {'exact' if self.exact else 'approximate'}."


class _Scores:
    """One member's scores, and their Shapley values by the best method that it has."""

    def __init__(self, member: FittedMember, weight: float, card: Card, reference: Rows) -> None:
        self.member, stored = member, member.stored
        columns = [column.name for column in card.inputs]
        most = _MOST_NODES if weight == 1 else _MOST_IN_A_BLEND
        small = stored and stored.learner.exact_cost <= most
        shares = stored.shares(columns) if stored and small else None
        # An input made from two columns gives half of its effect to each. That is near enough for
        # a ratio, but a forecast may owe nearly all to its series, and little to the time.
        halved = set() if shares is None else {columns[i] for i in shares.indices[shares.data < 1]}
        self._shares = None if card.time in halved else shares
        direct = self._shares is not None
        self.exact = direct and not halved
        rows = reference(_REFERENCE_ROWS if direct else n_orders(len(columns), weight))
        self._reference = stored.prepared(rows) if stored and direct else rows

    def of(self, inputs: Values) -> np.ndarray:
        if self.member.stored:
            return self.member.stored.scores(inputs, {})
        output, classes = self.member.output(inputs, {}), self.member.classes
        if classes is not None and not any(self.member.gives):
            return np.asarray(np.eye(len(classes))[output.predicted])
        return numbers_of(output).astype(float)

    def effects(self, inputs: Values) -> np.ndarray:
        """[score, row, column]"""
        if (stored := self.member.stored) and self._shares is not None:
            return stored.learner.effects(stored.prepared(inputs), self._reference, self._shares)
        return sampled_effects(self.of, inputs, self._reference)

    def output(self, scores: np.ndarray) -> Output:
        if self.member.stored:
            return self.member.output_of(scores)
        if self.member.classes is None:
            return Output(scores[:, 0])
        if self.member.gives == (False, True):
            margins = scores[:, 0] if scores.shape[1] == 1 else scores
            return Output(scores.argmax(axis=1), margins=margins)
        return Output(scores.argmax(axis=1), scores.clip(0, 1))


class Explainer:
    def __init__(
        self, members: Sequence[FittedMember], weights: Sequence[float], card: Card, reference: Rows
    ) -> None:
        self._columns, reference = [column.name for column in card.inputs], cache(reference)
        self._members = [
            _Scores(*each, card, reference) for each in zip(members, weights, strict=True)
        ]
        self._weights, self._card, self._classes = weights, card, members[0].classes
        self._learners = [member.stored.learner for member in members if member.stored]
        self._calibration = card.rule.calibration if card.rule.decides else None

    @cached_property
    def _scale(self) -> Scale:
        if self._classes is None:
            return "prediction"
        first = self._members[0]
        if self._calibration or len(self._members) > 1:
            return "probability"
        if self._learners and self._learners[0].link == "logistic" and len(self._classes) == 2:
            return "log odds"
        return "margin" if first.member.gives == (False, True) else "probability"

    @cached_property
    def _exact(self) -> bool:
        shift = self._card.rule.shift
        straight = self._scale == "log odds" or all(each.additive for each in self._learners)
        bent = self._calibration or (shift and shift.slope)
        return straight and not bent and all(member.exact for member in self._members)

    def explain(self, inputs: Values, output: Output, label: Any) -> Contributions:
        code, n_rows = self._code(label), count_rows(inputs)
        codes = output.predicted if code is None else np.full(n_rows, code)
        width = len(self._columns) * (1 if self._classes is None else len(self._classes))
        size = max(1, _CELLS_A_PART // width // len(self._members))
        parts = [slice(start, start + size) for start in range(0, n_rows, size)]
        found = [self._part(take(inputs, rows), codes[rows]) for rows in parts]
        effects, baseline = map(np.concatenate, zip(*found, strict=True))
        named = None if code is None or self._classes is None else self._classes.tolist()[code]
        return Contributions(self._columns, effects, baseline, self._scale, named, self._exact)

    def _code(self, label: Any) -> int | None:
        labels = [] if self._classes is None else self._classes.tolist()
        if label is None:
            positive = 1 if self._card.positive is None else self._card.positive
            return positive if len(labels) == 2 else None
        if label not in labels:
            hint = nearest(label, map(str, labels)) if labels else "It predicts a number."
            raise ConfigError(f"{label!r} is not one of this model's classes. {hint}")
        return int(labels.index(label))

    def _part(self, inputs: Values, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Walks from the baseline's scores to the row's, one score at a time, in a few steps."""
        scores = [member.of(inputs) for member in self._members]
        effects = np.concatenate([member.effects(inputs) for member in self._members])
        ends = np.cumsum([each.shape[1] for each in scores])[:-1]
        moves = effects.sum(axis=2).T
        at, gains = np.hstack(scores) - moves, np.zeros(moves.shape)
        baseline = before = self._answer(np.hsplit(at, ends), codes)
        order, n_steps = list(range(at.shape[1])), _STEPS if at.shape[1] > 1 else 1
        for _ in range(n_steps):
            for score in order:
                at[:, score] += moves[:, score] / n_steps
                after = self._answer(np.hsplit(at, ends), codes)
                gains[:, score] += after - before
                before = after
            order.reverse()
        # Effects that cancel show no slope, so they take the one at the row's own scores.
        still = abs(moves) <= 1e-12 * abs(effects).sum(axis=2).T
        slopes = np.divide(gains, moves, out=np.zeros(moves.shape), where=~still)
        for score in np.flatnonzero((still & effects.any(axis=2).T).any(axis=0)).tolist():
            nudged, nudge = at.copy(), 1e-6 * abs(effects[score]).max()
            nudged[:, score] += nudge
            slope = (self._answer(np.hsplit(nudged, ends), codes) - before) / nudge
            slopes[:, score] = np.where(still[:, score], slope, slopes[:, score])
        return np.einsum("rs,src->rc", slopes, effects), baseline

    def _answer(self, scores: Sequence[np.ndarray], codes: np.ndarray) -> np.ndarray:
        if self._scale == "log odds":
            return np.asarray((2.0 * codes - 1) * scores[0][:, 0] / self._learners[0].divisor)
        outputs = [member.output(own) for member, own in zip(self._members, scores, strict=True)]
        output = mixed(outputs, self._weights)
        if self._classes is None:
            return np.array(self._card.rule.apply(output).predicted)
        if self._calibration:
            own = output.probabilities
            output = replace(output, probabilities=None if own is None else own.clip(0, 1))
            output = replace(output, probabilities=self._calibration.apply(output))
        found = numbers_of(output)
        if found.shape[1] == 1:
            return np.asarray((2.0 * codes - 1) * found[:, 0])
        return np.asarray(found[np.arange(len(codes)), codes])
