"""Metrics of predicted classes. Each is a formula over three counts for every class."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any, NamedTuple

import numpy as np

from fitrank.metrics.declaration import Metric, Parameter
from fitrank.metrics.inputs import Output, Statistic, Truth
from fitrank.metrics.statistics import DENSE_GROUPS, Groups, Weighted, average, share


class Tally(NamedTuple):
    """The weight of the rows that are rightly given, belong to, and are given each class."""

    hits: np.ndarray
    actual: np.ndarray
    flagged: np.ndarray

    @staticmethod
    def of(confusion: np.ndarray) -> Tally:
        return Tally(confusion.diagonal(0, -2, -1), confusion.sum(-1), confusion.sum(-2))

    def only(self, code: int) -> Tally:
        return Tally(self.hits[..., code], self.actual[..., code], self.flagged[..., code])


def confusion_matrix(truth: Truth, predicted: np.ndarray) -> np.ndarray:
    """The weight of the rows in each cell, indexed [true class, predicted class]."""
    n = truth.n_classes
    if n == 2 and truth.weight is None:
        actual, flagged = np.count_nonzero(truth.values), np.count_nonzero(predicted)
        hits = np.count_nonzero(truth.values & predicted)
        rejected = len(predicted) - actual - flagged + hits
        return np.array([[rejected, flagged - hits], [actual - hits, hits]], float)
    return _cells(truth, predicted).sums(truth.weight).reshape(n, n)


def _cells(truth: Truth, predicted: np.ndarray) -> Groups:
    cells = np.multiply(truth.values, truth.n_classes, dtype=np.intp)
    return Groups(np.add(cells, predicted, out=cells, casting="unsafe"), truth.n_classes**2)


def _digest(formula: Callable, truth: Truth, output: Output, *arguments: float) -> Statistic:
    n, predicted = truth.n_classes, output.predicted
    groups: list[Groups] = []

    def tally(weight: np.ndarray | None) -> Tally:
        if weight is truth.weight and n * n <= max(len(predicted), 1024):
            return Tally.of(confusion_matrix(truth, predicted))
        if n * n <= DENSE_GROUPS:
            groups[:] = groups or [_cells(truth, predicted)]
            return Tally.of(groups[0].sums(weight).reshape(-1, n, n))
        if not groups:
            # With hundreds of classes, a whole confusion matrix for each resample is too large.
            wrong = truth.values != predicted
            groups.extend(Groups(codes + n * wrong, 2 * n) for codes in (truth.values, predicted))
        by_truth, by_answer = (each.sums(weight) for each in groups)
        hits = by_truth[..., :n]
        return Tally(hits, hits + by_truth[..., n:], hits + by_answer[..., n:])

    return Weighted(len(predicted), lambda w: formula(tally(w), truth, *arguments), truth.weight)


def label_metric(name: str, formula: Callable, **declared: Any) -> Metric:
    """A metric from `formula(tally, truth)`, which serves scores, resamples and sweeps alike."""
    return Metric(
        name,
        "labels",
        partial(_digest, formula),
        confusion=lambda matrix, *rest: formula(Tally.of(matrix), *rest),
        **declared,
    )


def _precision(t: Tally) -> Any:
    return share(t.hits, t.flagged)


def _recall(t: Tally) -> Any:
    return share(t.hits, t.actual)


def _fbeta(t: Tally, beta: float = 1.0) -> Any:
    return share((1 + beta**2) * t.hits, beta**2 * t.actual + t.flagged)


def _jaccard(t: Tally) -> Any:
    return share(t.hits, t.actual + t.flagged - t.hits)


def _averaged(rate: Callable, how: str, t: Tally, truth: Any, *arguments: float) -> Any:
    if how == "micro":
        return rate(Tally(*(counts.sum(-1) for counts in t)), *arguments)
    if how == "macro":
        return average(rate(t, *arguments), truth.in_macro(t.actual + t.flagged > 0))
    if how == "weighted":
        return average(rate(t, *arguments), t.actual)
    return rate(t.only(truth.positive), *arguments)


def _sensitivity(t: Tally, truth: Any) -> Any:
    return t.hits[..., truth.positive] / t.actual[..., truth.positive]


def _specificity(t: Tally, truth: Any) -> Any:
    return t.hits[..., 1 - truth.positive] / t.actual[..., 1 - truth.positive]


def _agreement(t: Tally) -> tuple[Any, Any, Any]:
    """Agreement beyond chance, agreement by chance, and the most there can be, times n²."""
    total, chance = t.actual.sum(-1), (t.actual * t.flagged).sum(-1)
    return t.hits.sum(-1) * total - chance, chance, total**2


def _kappa(t: Tally, truth: Truth) -> Any:
    beyond, chance, most = _agreement(t)
    return beyond / (most - chance)


def _matthews(t: Tally, truth: Truth) -> Any:
    spread = [c.sum(-1) ** 2 - (c**2).sum(-1) for c in (t.actual, t.flagged)]
    scale = np.sqrt(spread[0] * spread[1])
    return np.where(scale > 0, _agreement(t)[0] / scale, 0.0)


_BETA = Parameter("β", "above 0 and at most 1000", lambda x: 0 < x <= 1000)
_RATES: frozendict[str, tuple[Callable, str, str, str, str]] = frozendict(
    precision=(
        _precision,
        "The share of the flagged rows that are truly positive.",
        "A false alarm is the costly mistake.",
        "Flagging almost nothing wins. Prefer fbeta@0.5, or keep recall beside it.",
        "Flagging everything scores the share of positives, and flagging nothing scores 0.",
    ),
    recall=(
        _recall,
        "The share of the positive rows that are flagged.",
        "A miss is the costly mistake.",
        "Flagging everything wins. Prefer fbeta@2, or keep precision beside it.",
        "Flagging everything scores 1.",
    ),
    f1=(
        _fbeta,
        "The harmonic mean of precision and recall.",
        "One class matters, and a miss and a false alarm are about as bad.",
        "It ignores the negatives that are rightly left alone, and moves with the threshold.",
        "Flagging everything scores 2p / (1 + p), where p is the share of positives.",
    ),
    fbeta=(
        _fbeta,
        "The harmonic mean of precision and recall, with recall counted β² times.",
        "One class matters: β = 2 when a miss is worse, 0.5 when a false alarm is.",
        "With a large β, flagging everything scores well.",
        "Flagging everything scores (1 + β²)p / (1 + β²p), where p is the share of positives.",
    ),
    jaccard=(
        _jaccard,
        "The rows both positive and flagged, as a share of those that are either.",
        "The overlap between two sets is what counts.",
        "It orders models exactly as f1 does, with lower figures.",
        "Flagging everything scores the share of positives.",
    ),
)
_AVERAGES = frozendict(
    macro=(
        "The mean of each class's {}, over the classes in the truth or the predictions.",
        "The classes are unbalanced and all of them matter.",
        "A class with a handful of rows counts as much as the largest, so the score is noisy.",
        "Always answering the largest class scores at most 1 / (number of classes).",
    ),
    weighted=(
        "The mean of each class's {}, weighted by the size of the class.",
        "The classes are balanced, or matter in proportion to their size.",
        "It flatters a model that ignores a rare class.",
        "Always answering the largest class scores between that class's share and its square.",
    ),
    micro=(
        "The {} of all classes' counts pooled.",
        "Every row matters equally.",
        "It orders models exactly as accuracy does, so it flatters one that ignores a rare class.",
        "Always answering the largest class scores well when that class is large.",
    ),
)
_TEXTS = ("summary", "use", "trap", "lazy")
_ONE_CLASS: frozendict[str, Any] = frozendict(needs_positive=True, two_classes=True)


def _family(name: str) -> list[Metric]:
    rate, *texts = _RATES[name]
    suffix, parameter = ("@2", _BETA) if name == "fbeta" else ("", None)
    declared = dict(zip(_TEXTS, texts, strict=True), **_ONE_CLASS)
    formula: Callable = partial(_averaged, rate, "")
    if name == "recall":
        formula = _sensitivity
        declared |= {"aliases": ("sensitivity", "tpr"), "undefined": "no row is positive"}
    return [label_metric(name + suffix, formula, parameter=parameter, **declared)] + [
        label_metric(
            f"{name}_{how}{suffix}",
            partial(_averaged, rate, how),
            parameter=parameter,
            **{key: text.format(name) for key, text in zip(_TEXTS, about, strict=True)},
        )
        for how, about in _AVERAGES.items()
    ]


METRICS = (
    label_metric(
        "accuracy",
        lambda t, truth: t.hits.sum(-1) / t.actual.sum(-1),
        summary="The share of rows given the right class.",
        use="The classes are balanced, and every mistake costs the same.",
        trap="It flatters a model that ignores a rare class.",
        lazy="Always answering the largest class scores that class's share.",
    ),
    label_metric(
        "balanced_accuracy",
        lambda t, truth: average(_recall(t), truth.in_macro(t.actual > 0)),
        summary="The mean of each class's recall.",
        use="The classes are unbalanced and all of them matter.",
        trap="It does not see how many of the alarms for a rare class are false.",
        lazy="Any constant answer scores 1 / (number of classes).",
    ),
    label_metric(
        "matthews_corrcoef",
        _matthews,
        summary="The correlation between the true and the predicted classes.",
        use="The classes are unbalanced, and one figure should reflect every kind of mistake.",
        trap="It is not a share of anything: 0.5 is a good score.",
        lazy="Any constant answer scores 0.",
        bounds=(-1, 1),
        aliases=("mcc",),
    ),
    label_metric(
        "cohen_kappa",
        _kappa,
        summary="Agreement with the truth beyond what chance gives.",
        use="Accuracy should be read against guessing with the same class shares.",
        trap="It depends on the class shares, so it does not compare across tables.",
        lazy="Any constant answer scores 0.",
        bounds=(-1, 1),
        undefined="the truth and the predictions hold one class only",
    ),
    *(metric for name in _RATES for metric in _family(name)),
    label_metric(
        "specificity",
        _specificity,
        summary="The share of the negative rows that are left alone.",
        use="Beside recall, in screening.",
        trap="Flagging nothing wins.",
        lazy="Flagging nothing scores 1.",
        undefined="no row is negative",
        **_ONE_CLASS,
    ),
    label_metric(
        "false_positive_rate",
        lambda t, truth: 1 - _specificity(t, truth),
        summary="The share of the negative rows that are flagged.",
        use="Beside recall, when false alarms have a budget.",
        trap="Flagging nothing wins, and a small rate of a large class is many false alarms.",
        lazy="Flagging nothing scores 0.",
        greater_is_better=False,
        aliases=("fpr",),
        undefined="no row is negative",
        **_ONE_CLASS,
    ),
    label_metric(
        "positive_likelihood_ratio",
        lambda t, truth: _sensitivity(t, truth) / (1 - _specificity(t, truth)),
        summary="How many times a flag multiplies the odds of being positive.",
        use="A test will be used where positives are more or less common than in this table.",
        trap="Flagging almost nothing wins, and with no false alarm it has no value.",
        lazy="Guessing scores 1.",
        bounds=(0, inf),
        undefined="there is no false alarm, or no row is positive",
        **_ONE_CLASS,
    ),
    label_metric(
        "negative_likelihood_ratio",
        lambda t, truth: (1 - _sensitivity(t, truth)) / _specificity(t, truth),
        summary="How many times the absence of a flag multiplies the odds of being positive.",
        use="A test is meant to rule a condition out.",
        trap="Flagging almost everything wins.",
        lazy="Guessing scores 1.",
        greater_is_better=False,
        bounds=(0, inf),
        undefined="every negative row is flagged, or no row is positive",
        **_ONE_CLASS,
    ),
)
