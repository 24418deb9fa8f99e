"""The blend: a weighted mean of the other candidates, chosen from their stored predictions.

The weights come from greedy selection with replacement (Caruana et al., 2004).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fitrank.candidates import Candidate
from fitrank.decisions import Samples, reads_labels, row_weights, thinned
from fitrank.metrics import Metric, Output, Truth, Unscorable, get_metric
from fitrank.ranking.entries import Entry, Judge
from fitrank.ranking.predictions import Member, Predictions, Validation

BLEND = "blend"

_STEPS = 20
# So few weights need no more numbers from each candidate than this, over all the choices made.
_MOST_CELLS = 240_000
_FEWEST_ROWS = 50


def mix(outputs: Sequence[Output], weights: Sequence[float] | np.ndarray) -> Output:
    """The weighted mean of predicted numbers, or of probabilities. The weights add up to 1."""
    pairs = zip(outputs, weights, strict=True)
    first, *others = (float(weight) * _answers(output) for output, weight in pairs if weight)
    return _output(sum(others, first))


def blend(
    judge: Judge, candidates: Sequence[Candidate[Predictions]]
) -> Candidate[Predictions] | None:
    """The blend of the candidates at their best settings. None if one alone is the best mix.

    Each fold's output is mixed by weights from the folds that its decision rule may see, and the
    members' weights, for new rows, come from all the folds.
    """
    validation = judge.validation
    pool = [entry for entry in map(judge.choose, candidates) if _can_join(entry, validation.truth)]
    if len(pool) < 2:
        return None
    outputs = [output for entry in pool if (output := entry.predictions.output)]
    final = _weights(judge, outputs, np.arange(len(validation.truth)))
    if np.count_nonzero(final) < 2:
        return None
    folds = [
        mix([output.take(fold) for output in outputs], _weights(judge, outputs, rows))
        for fold, rows in zip(validation.folds, _samples(validation), strict=True)
    ]
    chosen = [(pool[i], float(final[i])) for i in np.argsort(-final, kind="stable") if final[i]]
    fit_s = np.sum([entry.predictions.fit_s for entry, _ in chosen], axis=0)
    predictions = Predictions(
        {entry.label: round(weight, 3) for entry, weight in chosen},
        "ok",
        Output.stack(folds),
        tuple(fit_s.tolist()),
        members=tuple(Member(entry.label, entry.setting or 0, weight) for entry, weight in chosen),
    )
    return Candidate(BLEND, "none", 1 + sum(each.complexity for each in candidates), (predictions,))


def _answers(output: Output) -> np.ndarray:
    return output.predicted if output.probabilities is None else output.probabilities


def _output(answers: np.ndarray) -> Output:
    return Output(answers) if answers.ndim == 1 else Output(answers.argmax(axis=1), answers)


def _can_join(entry: Entry, truth: Truth) -> bool:
    """Margins have no common scale, so a classifier joins only with probabilities."""
    if entry.status != "ok" or (output := entry.predictions.output) is None:
        return False
    if truth.n_classes and output.probabilities is None:
        return False
    return bool(np.isfinite(_answers(output)).all())


def _samples(validation: Validation) -> Iterator[np.ndarray]:
    """For each fold, the rows that may choose its weights."""
    for bounds in validation.repeat_bounds():
        for rows in Samples.of(np.diff(bounds), None, validation.ordered).rows():
            yield bounds[0] + np.flatnonzero(rows)


def _weights(judge: Judge, outputs: Sequence[Output], rows: np.ndarray) -> np.ndarray:
    """The weights that these rows choose."""
    truth = judge.validation.truth.take(rows)
    cells = (len(judge.validation.folds) + 1) * max(1, truth.n_classes) ** 2
    taken, stands_for = thinned(truth, max(_FEWEST_ROWS, _MOST_CELLS // cells))
    truth = truth.take(taken)
    if np.ptp(stands_for):
        truth = replace(truth, weight=row_weights(truth) * stands_for)
    answers = [_answers(output)[rows[taken]] for output in outputs]
    return _select(_guide(judge, truth, answers), truth, answers)


def _guide(judge: Judge, truth: Truth, answers: Sequence[np.ndarray]) -> Metric:
    """What the weights are chosen by: the metric where it reads the plain answers.

    A metric of order is too noisy, and a decision rule wants sound probabilities or means to start
    from, so both do better with a smooth loss. docs/validity.md has the comparison.
    """
    metric = judge.metric
    undecided = judge.policy.settled(metric, truth).threshold is None
    plain = undecided and metric.resamplable and (reads_labels(metric) or not truth.n_classes)
    if plain and any(math.isfinite(_merit(metric, truth, each)) for each in answers):
        return metric
    return get_metric("log_loss" if truth.n_classes else "mean_squared_error")


def _merit(guide: Metric, truth: Truth, answers: np.ndarray) -> float:
    try:
        return guide.sign * guide.score(truth, _output(answers))
    except Unscorable:
        return -math.inf


def _select(guide: Metric, truth: Truth, answers: Sequence[np.ndarray]) -> np.ndarray:
    """Add the member that helps most, again and again, and keep the best mix along the way."""
    picks, merits, total = [], [], np.zeros(answers[0].shape)
    for step in range(1, _STEPS + 1):
        tried = [_merit(guide, truth, (total + each) / step) for each in answers]
        picks.append(int(np.argmax(tried)))
        merits.append(max(tried))
        total += answers[picks[-1]]
    best = max(merits)
    steps = 1 + next(i for i, merit in enumerate(merits) if math.isclose(merit, best))
    return np.bincount(picks[:steps], minlength=len(answers)) / steps
