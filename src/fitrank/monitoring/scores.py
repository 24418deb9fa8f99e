"""The labelled rows' score against the expected one, and the decision rule against a fresh one."""

import math
from dataclasses import replace

import numpy as np

from fitrank.decisions import Constraint, Policy, Rule, decide_folds, fit_rule, refusal
from fitrank.metrics import Metric, Output, Truth, Unscorable, get_metric
from fitrank.monitoring.checks import ScoreCheck, ThresholdCheck
from fitrank.monitoring.sample import Sample
from fitrank.ranking import Interval, critical_value, sample_noise, score_interval
from fitrank.training_rows import Expected, metric_of_model

# From the half-width of a 95% interval to a one-sided risk of 0.5%.
_WIDER = 2.576 / 1.96
# A loss counts from this share of the way from the score to a perfect one.
_LEAST_LOSS = 0.05
# A constraint counts as broken from this far past its level.
_LEAST_BREACH = 0.01
_LEAST_ROWS, _FOLDS = 20, 5


def check_score(expected: Expected, rows: int, labelled: Sample) -> ScoreCheck:
    """`expected` rests on `rows`. Raises Unscorable, or ConfigError for an unknown metric."""
    metric = metric_for(expected, labelled)
    return compared(metric, expected, rows, _interval(metric, labelled), len(labelled))


def metric_for(expected: Expected, sample: Sample) -> Metric:
    metric = metric_of_model(expected.metric)
    if metric.needs_costs and sample.truth.costs is None:
        raise Unscorable("The batch lacks the column that the costs read.")
    return metric


def compared(metric: Metric, expected: Expected, rows: int, now: Interval, size: int) -> ScoreCheck:
    """`expected` rests on `rows`, and `now` on `size`."""
    before = expected.interval
    loss = metric.sign * (before.value - now.value)
    least = _LEAST_LOSS * metric.from_perfect(before.value)
    limit = max(_chance(metric, expected, now, size / rows), least)
    worse = metric.resamplable and size >= _LEAST_ROWS and bool(loss > limit)
    return ScoreCheck(metric.name, before, now, worse, metric.greater_is_better)


def _chance(metric: Metric, expected: Expected, now: Interval, size: float) -> float:
    """The largest loss that chance explains, for a batch of `size` times the training rows."""
    before, folds = expected.interval, expected.fold_scores
    # Intervals lean, so each counts by the side that faces the other.
    ends = (before.low, now.high) if metric.greater_is_better else (before.high, now.low)
    of_the_batch = abs(ends[1] - now.value)
    # A training sample that missed the rare, large errors does not know its own noise.
    of_training = max(abs(ends[0] - before.value), of_the_batch * math.sqrt(size))
    of_the_refit = 0.0
    if len(folds) > 1:
        # The saved model is a refit. Folds that differ by more than their rows explain show how
        # much the score depends on the fit. The interval is half as wide again as the rows' noise.
        of_rows = len(folds) * (of_training / 1.96 / 1.5) ** 2
        excess = max(float(np.var(folds, ddof=1)) - of_rows, 0) * (1 + 1 / len(folds))
        of_the_refit = critical_value(0.995, len(folds) - 1) * math.sqrt(excess)
    return math.hypot(_WIDER * of_the_batch, _WIDER * of_training, of_the_refit)


def check_threshold(
    rule: Rule, constraint: Constraint | None, primary: str, labelled: Sample
) -> ThresholdCheck | None:
    """None when the model has no rule, or nothing says what a better one would be."""
    truth, output = labelled.truth, labelled.output
    if rule == Rule() or (truth.costs is None and primary == "cost"):
        return None
    if truth.n_classes and np.sort(np.bincount(truth.values, minlength=2))[-2] < _LEAST_ROWS / 2:
        raise Unscorable(f"It takes {_LEAST_ROWS // 2} labelled rows of each of two classes.")
    if len(truth) < _LEAST_ROWS:
        raise Unscorable(f"It takes {_LEAST_ROWS} labelled rows.")
    metric, policy = metric_of_model(primary), Policy(constraint or "auto")
    if metric.threshold:  # its threshold is part of its definition
        return None
    if constraint:
        return _against_constraint(rule, constraint, metric, labelled)
    if refusal(policy, metric, truth, [] if truth.labels is None else truth.labels):
        return None
    if metric.needs in ("scores", "probabilities"):  # no rule changes it, so the costs chose
        metric = get_metric("cost")
    if not metric.resamplable:
        return None
    # A rule fitted on the batch would flatter itself, so each part gets the rule of the others.
    order = np.random.default_rng(0).permutation(len(truth))
    truth, output = truth.take(order), replace(output.take(order), margins=None)
    bounds = np.linspace(0, len(truth), _FOLDS + 1).astype(int)
    fresh = decide_folds(policy, metric, truth, output, bounds)
    statistics = [metric.prepare(truth, each) for each in (output, fresh)]
    current, reachable = (each.value() for each in statistics)
    units = None if labelled.units is None else labelled.units[order]
    noise = sample_noise(statistics, units, False, 200, 0)
    chance = critical_value(0.995, max(noise.df, 1)) * noise.gap_errors()[0, 1]
    gain = metric.sign * (reachable - current)
    right = not gain > max(chance, _LEAST_LOSS * metric.from_perfect(current))
    suggested = _suggested(rule, policy, metric, truth, output)
    return ThresholdCheck(rule.threshold, right, metric.name, current, reachable, suggested, False)


def _against_constraint(
    rule: Rule, constraint: Constraint, metric: Metric, labelled: Sample
) -> ThresholdCheck:
    truth, output = labelled.truth, replace(labelled.output, margins=None)
    if constraint.kind == "flag_rate":
        # The share flagged is the accuracy on rows that are all taken to be positive.
        everyone = replace(truth, values=np.full(len(truth), rule.positive))
        found = _interval(get_metric("accuracy"), replace(labelled, truth=everyone))
        breach, noise = found.value - constraint.level, found.value - found.low
    else:
        found = _interval(get_metric(constraint.kind), labelled)
        breach, noise = constraint.level - found.value, found.high - found.value
    try:
        suggested = _suggested(rule, Policy(constraint), metric, truth, output)
    except Unscorable:  # no threshold meets it any more
        suggested = None
    right = breach <= max(_WIDER * noise, _LEAST_BREACH)
    return ThresholdCheck(
        rule.threshold, right, constraint.kind, found.value, constraint.level, suggested, True
    )


def _suggested(
    rule: Rule, policy: Policy, metric: Metric, truth: Truth, output: Output
) -> float | None:
    """On the scale of the probabilities shown, which a fresh rule may recalibrate."""
    if rule.threshold is None or output.probabilities is None:
        return None
    decided = fit_rule(policy, metric, truth, output).apply(output, truth.costs)
    flagged = output.probabilities[decided.predicted == rule.positive, rule.positive]
    return float(flagged.min()) if len(flagged) else None


def _interval(metric: Metric, labelled: Sample) -> Interval:
    return score_interval(metric, labelled.truth, labelled.output, labelled.units)
