"""Costs and thresholds that cannot work, refused before any model is fitted."""

from collections.abc import Sequence

import numpy as np

from fitrank.decisions.aims import lazy_win, reads_labels, regression_aim
from fitrank.decisions.constraints import Constraint
from fitrank.decisions.costs import always_cheapest, mistakes
from fitrank.decisions.policy import Policy
from fitrank.errors import key
from fitrank.metrics import Metric, Truth


def refusal(
    policy: Policy, metric: Metric, truth: Truth, classes: Sequence | np.ndarray
) -> str | None:
    """Why these costs and this threshold cannot work with this metric and target."""
    if (policy := policy.settled(metric, truth)).threshold is None:
        return None
    asked = policy.threshold
    fixed = asked != "auto"
    if not truth.n_classes:
        if fixed or regression_aim(metric, truth) is None:
            return (
                "A threshold divides two classes, and this task is regression. To lean high or "
                "low, give decision.costs: {under: 3, over: 1}, or use auto with pinball@0.75."
            )
        return None
    if reason := _costs_refusal(truth, classes):
        return reason
    if truth.costs and not fixed:
        return None
    if truth.n_classes > 2:
        return (
            f"A threshold divides two classes, and the target has {truth.n_classes}. Remove it, "
            "and weigh the mistakes with decision.costs.matrix."
        )
    if truth.positive is None:
        counts = np.bincount(truth.values, minlength=2)
        listed = " or ".join(f'"{c}" ({n:,} rows)' for c, n in zip(classes, counts, strict=True))
        return f"A threshold is about one class. Set {key('data.positive')} to {listed}."
    return _threshold_refusal(policy, metric, truth)


def _costs_refusal(truth: Truth, classes: Sequence | np.ndarray) -> str | None:
    if truth.costs is None or (cells := truth.costs.cells) is None:
        return None
    if (answer := always_cheapest(cells)) is not None:
        return (
            f'Under these costs, always answering "{classes[answer]}" wins whatever the truth is, '
            "so there is nothing for a model to decide. Give every mistake a cost above that of "
            "the right answer. A cost that is left out is 0, and a gain is negative."
        )
    if truth.n_classes == 2 and all((extra <= 0).all() for extra in mistakes(cells, 1)):
        return (
            "Under these costs, the wrong answer always wins: it is cheaper than the right one. "
            "Check the signs: a cost is positive, and a gain is negative."
        )
    return None


def _threshold_refusal(policy: Policy, metric: Metric, truth: Truth) -> str | None:
    asked = policy.threshold
    if isinstance(asked, Constraint):
        if 0 < asked.level <= 1:
            return None
        return f"The constraint {asked} needs a share above 0 and at most 1, such as 0.9."
    if isinstance(asked, int | float) and not 0 <= asked <= 1:
        return f"A threshold is a probability from 0 to 1, and {asked:g} is not. Try 0.3, or auto."
    if not reads_labels(metric):
        return (
            f"{metric.name} does not depend on the threshold, so the ranking would ignore it. Use "
            "a constraint such as {recall: 0.9}, or a primary metric that does, such as f1 or cost."
        )
    if asked == "auto" and (how := lazy_win(metric, truth)):
        return (
            f"A threshold tuned for {metric.name} alone is useless: {how} wins. Use a constraint "
            "such as {recall: 0.9} or {precision: 0.8}, or a metric that weighs both mistakes, "
            "such as fbeta@2."
        )
    return None
