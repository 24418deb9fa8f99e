"""Findings about the metric, and about the winner's answers."""

from contextlib import suppress

import numpy as np

from fitrank.checks.finding import Message, check
from fitrank.checks.scores import Evidence, figure
from fitrank.decisions import lazy_win, reads_labels, row_weights
from fitrank.metrics import Output, Truth, Unscorable, get_metric
from fitrank.ranking import Ranking

_LOOKS_GOOD = 0.8
# Calibration error beyond noise. Less is tolerated where the run relies on the probabilities.
_OFF_WHEN_RELIED_ON = 0.04
_OFF_OTHERWISE = 0.15


@check("metric-fooled", Evidence, order=30)
def metric_fooled(run: Evidence) -> Message:
    ranking, classes = run.ranking, run.classes
    metric, truth, output = ranking.metric, run.validation.truth, ranking.winner.output
    assert output is not None
    if not classes or metric.needs_costs:
        return None
    if not reads_labels(metric):
        return _rosy_roc(ranking, truth, output)
    reasons = (_lazy_looks_good(ranking, truth), _acts_lazy(ranking, truth, output, classes))
    if not any(reasons):
        return None
    totals = np.bincount(truth.values, truth.weight, len(classes))
    hits = np.bincount(truth.values, (output.predicted == truth.values) * row_weights(truth))
    rare = int(np.where(totals > 0, totals, np.inf).argmin())
    found = (
        f'{ranking.winner.label} finds {hits[rare] / totals[rare]:.0%} of "{classes[rare]}", '
        f"which is {totals[rare] / totals.sum():.1%} of the rows."
    )
    better = "balanced_accuracy" if metric.name == "f1_macro" else "f1_macro"
    advice = f"Rank by {better} or matthews_corrcoef, or give decision.costs."
    return " ".join([*filter(None, reasons), found, advice])


def _lazy_looks_good(ranking: Ranking, truth: Truth) -> str | None:
    metric, lazy = ranking.metric, ranking.best_baseline
    if truth.n_classes == 2 and truth.positive is not None and (how := lazy_win(metric, truth)):
        # A threshold that every candidate must keep to guards the other kind of mistake.
        guarded = ranking.winner.rule.threshold is not None
        return None if guarded else f"{metric.name} gives a perfect score for {how}."
    on_unit_scale = metric.greater_is_better and metric.bounds == (0, 1)
    if lazy is None or not on_unit_scale or (lazy.score or 0) < _LOOKS_GOOD:
        return None
    return (
        f"{lazy.label} scores {figure(lazy.score)} in {metric.name} without looking at a row, "
        f"against the winner's {figure(ranking.winner.score)}."
    )


def _acts_lazy(ranking: Ranking, truth: Truth, output: Output, classes: list[object]) -> str | None:
    if ranking.winner.rule.threshold is not None:
        return None
    answers = np.bincount(output.predicted.astype(np.intp)) / len(output)
    usual = int(answers.argmax())
    if 1 - answers[usual] >= 0.1 * np.mean(truth.values != usual):
        return None
    return f'The winner answers "{classes[usual]}" for {answers[usual]:.1%} of the rows.'


def _rosy_roc(ranking: Ranking, truth: Truth, output: Output) -> Message:
    if ranking.metric.name != "roc_auc" or truth.positive is None:
        return None
    share = np.average(truth.values == truth.positive, weights=truth.weight)
    if share >= 0.02 or (ranking.winner.score or 0) < _LOOKS_GOOD:
        return None
    with suppress(Unscorable):
        if (precision := get_metric("average_precision").score(truth, output)) < 0.25:
            return (
                f"roc_auc is {figure(ranking.winner.score)}, but only {share:.2%} of the rows are "
                f"positive, and average_precision is {figure(precision)}: most alarms will be "
                "false. Rank by average_precision, or give decision.costs."
            )
    return None


@check("metric-changed", Evidence, order=40)
def metric_changed(run: Evidence) -> Message:
    ranking, previous_metric = run.ranking, run.previous_metric
    if previous_metric in (None, ranking.metric.name):
        return None
    return (
        f"The metric was changed from {previous_metric} to {ranking.metric.name} after the results "
        "were seen. Trying metrics until one pleases flatters the score, and the interval does "
        "not allow for that. Report both rankings, or confirm this one on new rows."
    )


@check("miscalibrated", Evidence, order=80)
def miscalibrated(run: Evidence) -> Message:
    ranking, validation = run.ranking, run.validation
    winner, truth = ranking.winner, validation.truth
    if winner.output is None or (probabilities := winner.output.probabilities) is None:
        return None
    relied_on = winner.rule.decides or ranking.metric.needs == "probabilities"
    if truth.n_classes == 2:
        code = truth.flagged_class
        stated, happened = probabilities[:, code], truth.values == code
    elif relied_on:
        stated, happened = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth.values
    else:
        return None
    if not np.isfinite(stated).all():
        return None
    weight, bins = row_weights(truth), np.clip((stated * 10).astype(np.intp), 0, 9)
    mass, said, seen = (np.bincount(bins, weight * each) for each in (1, stated, happened))
    error = np.abs(said - seen).sum() / mass.sum()
    # What honest probabilities would show: the mean of a half-normal, and three of its deviations.
    chance = np.clip(stated, 0.02, 0.98)
    variance = validation.repeats * np.bincount(bins, weight**2 * chance * (1 - chance))
    usual = 0.8 * np.sqrt(variance).sum() / mass.sum()
    swing = 1.8 * np.sqrt(variance.sum()) / mass.sum()
    if error - usual <= max(swing, _OFF_WHEN_RELIED_ON if relied_on else _OFF_OTHERWISE):
        return None
    worst = int(np.abs(said - seen).argmax())
    which = "each model in the blend" if winner.predictions.members else "the model"
    return (
        f"The probabilities of {winner.label} are off by {error:.2f} on average: where it says "
        f"{said[worst] / mass[worst]:.0%}, the outcome follows {seen[worst] / mass[worst]:.0%} of "
        f"the time. Before reading them as chances, add calibrate: sigmoid to {which} "
        "in the run's config.yaml, and run that."
    )
