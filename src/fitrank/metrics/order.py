"""Metrics of how well scores put the positive rows first, whatever the threshold."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

import numpy as np

from fitrank.metrics.declaration import CUTOFF, SHARE, Metric
from fitrank.metrics.inputs import Output, Statistic, Truth
from fitrank.metrics.pairs import Order, Pairs
from fitrank.metrics.statistics import Groups, Means, Weighted, average, share


def class_scores(output: Output, code: int) -> np.ndarray:
    """Each row's score for one class: its margin if there is one, or else its probability."""
    if output.margins is None:
        assert output.probabilities is not None
        return output.probabilities[:, code]
    if output.margins.ndim == 2:
        return output.margins[:, code]
    return output.margins if code else -output.margins


def _binary(formula: Callable, truth: Truth, output: Output, *arguments: float) -> Statistic:
    code = truth.flagged_class
    order = Order(truth.values == code, class_scores(output, code))
    return Weighted(len(truth), lambda w: formula(Pairs(order, w), *arguments), truth.weight)


def _by_class(formula: Callable, how: str, truth: Truth, output: Output) -> Statistic:
    """Each class against the rest, averaged over the classes that have rows."""
    if truth.n_classes == 2:
        return _binary(formula, truth, output)
    codes = range(truth.n_classes)
    orders = [Order(truth.values == code, class_scores(output, code)) for code in codes]
    classes = Groups(truth.values, truth.n_classes)

    def evaluate(weight: np.ndarray | None) -> Any:
        sizes = classes.sums(weight)
        present = sizes > 0 if how.endswith("weighted") else truth.in_macro(sizes > 0)
        if how.startswith("ovo"):
            # Scaling each class's rows by 1 / its size makes "against the rest" the mean of
            # "against each other class", so K sorts do the work of K² comparisons.
            scaled = share(present, sizes).take(truth.values, axis=-1)
            weight = scaled if weight is None else scaled * weight
        values, importance = np.zeros_like(sizes), (sizes if how == "weighted" else present * 1.0)
        for code in np.flatnonzero(present.reshape(-1, len(codes)).any(0)):
            within = weight
            if how == "ovo_weighted":
                pair = (sizes + sizes[..., code, None]) * present
                within = weight * pair.take(truth.values, axis=-1)
                importance[..., code] *= pair.sum(-1) - pair[..., code]
            values[..., code] = formula(Pairs(orders[code], within))
        return average(values, importance)

    return Weighted(len(truth), evaluate, truth.weight)


def _many_class_auc(how: str, truth: Truth, output: Output) -> Statistic:
    return _by_class(Pairs.auc, how, truth, Output(output.predicted, output.probabilities))


def _average_precision(pairs: Pairs) -> Any:
    own = pairs.positives()
    hits = own.total - own.below
    return pairs.mean(share(hits, hits + (pairs.negatives.total - pairs.negatives.below)))


def _ks(pairs: Pairs) -> Any:
    """The widest gap between the two distributions lies just before or just after a positive."""
    own, other = pairs.positives(), pairs.negatives
    ahead = (other.below / other.total - own.below / own.total).max(-1, initial=0)
    behind = (own.upto / own.total - other.upto / other.total).max(-1, initial=0)
    return np.where(own.total[..., 0] > 0, np.maximum(ahead, behind), np.nan)


def _gain(pairs: Pairs, top: float) -> Any:
    own, other = pairs.positives(), pairs.negatives
    cut = (1 - top) * (own.total + other.total)
    below, upto = own.below + other.below, own.upto + other.upto
    return pairs.mean(share(upto - cut, upto - below).clip(0, 1))


def _top_k(truth: Truth, output: Output, k: float = 2) -> Statistic:
    scores = output.scores
    assert scores is not None
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    own = scores[np.arange(len(truth)), truth.values][:, None]
    # Among equal scores, scikit-learn puts the later class first.
    later = np.arange(truth.n_classes) > truth.values[:, None]
    ahead = np.count_nonzero((scores > own) | ((scores == own) & later), axis=1)
    return Means([ahead < k], weight=truth.weight)


def _too_few_classes(truth: Truth, k: float = 2) -> str | None:
    if truth.n_classes > k:
        return None
    return f"is 1 for every model, since there are only {truth.n_classes} classes. Try accuracy."


def _pairwise(name: str, formula: Callable, **declared: Any) -> Metric:
    declared.setdefault("undefined", "the rows hold one class only")
    return Metric(name, "scores", partial(_binary, formula), two_classes=True, **declared)


_AUC_FORMS = frozendict(
    ovr=("macro", "each class against the rest"),
    ovr_weighted=("weighted", "each class against the rest, weighted by its size"),
    ovo=("ovo", "each pair of classes"),
    ovo_weighted=("ovo_weighted", "each pair of classes, weighted by its size"),
)
_AT_THE_CUT = "Rows that tie at the cut, and a row that the cut divides, count in proportion."
_TOP_K: frozendict[str, Any] = frozendict(
    use="There are many classes, and a short list of answers is good enough.",
    trap="With few classes it is close to 1 for any model.",
    lazy="Always listing the largest classes scores their joint share.",
    unfit=_too_few_classes,
)

METRICS = (
    _pairwise(
        "roc_auc",
        Pairs.auc,
        summary="The chance that a positive row scores higher than a negative one.",
        use="The threshold will be chosen later.",
        trap="It looks rosy when positives are rare. Keep average_precision beside it.",
        lazy="A constant or a random score gives 0.5.",
        aliases=("auc",),
        convention="A tied pair counts as half.",
    ),
    *(
        Metric(
            f"roc_auc_{form}",
            "probabilities",
            partial(_many_class_auc, how),
            summary=f"The mean ROC AUC of {words}.",
            use="There are several classes, and the decision rule will be chosen later.",
            trap="It can be high while the most probable class is often wrong.",
            lazy="Constant probabilities give 0.5.",
            undefined="the rows hold one class only",
            convention="A class with no rows is left out of the mean.",
        )
        for form, (how, words) in _AUC_FORMS.items()
    ),
    Metric(
        "average_precision",
        "scores",
        partial(_by_class, _average_precision, "macro"),
        summary="The mean precision at the thresholds that just flag each positive row.",
        use="Positives are rare, and the threshold will be chosen later.",
        trap="It depends on the share of positives, so it does not compare across tables.",
        lazy="A constant score gives the share of positives.",
        needs_positive=True,
        undefined="no row is positive",
        convention="No interpolation. With more than two classes, the mean over the classes.",
    ),
    _pairwise(
        "gini",
        lambda pairs: 2 * pairs.auc() - 1,
        summary="2 × roc_auc - 1: concordant pairs less discordant ones, as a share of all.",
        use="Credit scoring, where it is the custom.",
        trap="It orders models exactly as roc_auc does. It is not a tree's Gini impurity.",
        lazy="A constant or a random score gives 0.",
        bounds=(-1, 1),
    ),
    _pairwise(
        "ks",
        _ks,
        summary="The widest gap between the two classes' cumulative distributions of scores.",
        use="You want to know how well the best single cut separates the classes.",
        trap="It looks at one cut only, and scores in reverse order do just as well.",
        lazy="A constant score gives 0, and a random one a little more.",
        convention="Two-sided, from 0 to 1, as SciPy's ks_2samp.",
    ),
    _pairwise(
        "concordance",
        Pairs.concordance,
        summary="The share of positive-negative pairs in which the positive scores higher.",
        use="Beside discordance, to see how many pairs are tied.",
        trap="Tied pairs count for nothing, so coarse scores look worse than by roc_auc.",
        lazy="A constant score gives 0, and a random one 0.5.",
        convention="Tied pairs are neither concordant nor discordant.",
    ),
    _pairwise(
        "discordance",
        Pairs.discordance,
        summary="The share of positive-negative pairs in which the negative scores higher.",
        use="Beside concordance.",
        trap="A constant score wins, since it ties every pair.",
        lazy="A constant score gives 0, and a random one 0.5.",
        greater_is_better=False,
        convention="Tied pairs are neither concordant nor discordant.",
    ),
    _pairwise(
        "concordant_discordant_ratio",
        lambda pairs: pairs.concordance() / pairs.discordance(),
        summary="Concordant pairs for each discordant one.",
        use="A report asks for it. To rank, prefer roc_auc.",
        trap="It explodes as a model nears perfection, and a perfect model has no value.",
        lazy="A random score gives 1.",
        bounds=(0, inf),
        undefined="no pair is discordant",
    ),
    _pairwise(
        "gain@0.1",
        _gain,
        summary="The share of all positives found in the top share of the rows.",
        use="You can act on only so many rows.",
        trap="It ignores the order inside and below the cut.",
        lazy="A constant or a random score gives the share itself.",
        parameter=SHARE,
        needs_positive=True,
        undefined="no row is positive",
        convention=_AT_THE_CUT,
    ),
    _pairwise(
        "lift@0.1",
        lambda pairs, top: _gain(pairs, top) / top,
        summary="How many times richer in positives the top share of the rows is than the table.",
        use="You can act on only so many rows, and would otherwise pick them at random.",
        trap="A small share holds few rows, so the score is noisy.",
        lazy="A constant or a random score gives 1.",
        bounds=(0, inf),
        parameter=SHARE,
        needs_positive=True,
        undefined="no row is positive",
        convention=_AT_THE_CUT,
    ),
    Metric(
        "top_k_accuracy",
        "scores",
        _top_k,
        summary="The share of rows whose class is among the two with the highest scores.",
        **_TOP_K,
    ),
    Metric(
        "top_k_accuracy@3",
        "scores",
        _top_k,
        summary="The share of rows whose class is among the k with the highest scores.",
        parameter=CUTOFF,
        **_TOP_K,
    ),
)
