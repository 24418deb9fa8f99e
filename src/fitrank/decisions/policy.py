"""From what the user asks for to a rule, fitted on stored predictions. No model is fitted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import Literal

import numpy as np

from fitrank.decisions.aims import is_tunable, lazy_win, reads_labels, regression_aim
from fitrank.decisions.calibration import fit_calibrations
from fitrank.decisions.constraints import Constraint
from fitrank.decisions.costs import always_cheapest, break_even, mistakes
from fitrank.decisions.rule import Rule
from fitrank.decisions.samples import Samples
from fitrank.decisions.scaling import fit_scalings
from fitrank.decisions.shift import fit_shifts
from fitrank.decisions.thresholds import Scale, best_thresholds
from fitrank.metrics import Metric, Output, Truth, Unscorable

__all__ = ["Constraint", "Policy", "decide_folds", "fit_rule", "refusal"]


@dataclass(frozen=True)
class Policy:
    """`decision.threshold`. None is the model's own answer, or `auto` when there are costs."""

    threshold: Literal["auto"] | float | Constraint | None = None

    def settled(self, metric: Metric, truth: Truth) -> Policy:
        """The policy with its default filled in. A threshold still None decides nothing."""
        if self.threshold is not None:
            return self
        if truth.costs is not None:
            return Policy("auto")
        # Net benefit at t is, by its definition, that of flagging at t.
        return Policy(metric.argument) if metric.family == "net_benefit" else self


def fit_rule(policy: Policy, metric: Metric, truth: Truth, output: Output) -> Rule:
    """The rule for new rows, from the out-of-fold output of all the others."""
    if (policy := policy.settled(metric, truth)).threshold is None:
        return Rule()
    _check(policy, truth, output)
    return _rules(policy, metric, truth, output, Samples.of([len(truth)], truth.weight))[0]


def decide_folds(
    policy: Policy,
    metric: Metric,
    truth: Truth,
    output: Output,
    bounds: np.ndarray,
    repeats: int = 1,
    ordered: bool = False,
) -> Output:
    """Decide each fold by a rule from the other folds of its repeat, so that no label helps itself.

    With folds `ordered` in time, only the earlier ones count. A repeat with a single fold, as
    early in a race, is decided by its own rule.
    """
    if (policy := policy.settled(metric, truth)).threshold is None:
        return output
    _check(policy, truth, output)
    decided = []
    for limits in repeat_bounds(bounds, repeats):
        rows = slice(limits[0], limits[-1])
        samples = Samples.of(np.diff(limits), truth.take(rows).weight, ordered)
        rules = _rules(policy, metric, truth.take(rows), output.take(rows), samples)
        for rule, (start, stop) in zip(rules, pairwise(limits), strict=True):
            fold = slice(start, stop)
            costs = truth.costs.take(fold) if truth.costs else None
            decided.append(rule.apply(output.take(fold), costs))
    return Output.stack(decided)


def repeat_bounds(bounds: np.ndarray, repeats: int) -> Iterator[np.ndarray]:
    """The bounds of each repeat's folds."""
    per_repeat = max(1, (len(bounds) - 1) // repeats)
    for first in range(0, len(bounds) - 1, per_repeat):
        yield bounds[first : first + per_repeat + 1]


def _check(policy: Policy, truth: Truth, output: Output) -> None:
    if not truth.n_classes:
        usable = np.isfinite(output.predicted).all()
    elif output.probabilities is not None:
        usable = np.isfinite(output.probabilities).all()
    elif output.margins is not None:
        usable = not np.isnan(output.margins).any()
    else:
        raise Unscorable(
            "Costs and thresholds need probabilities or a decision function, and this model "
            "gives neither. Choose a model that does."
        )
    if not usable:
        raise Unscorable("Some predictions are not finite, so nothing can be decided from them.")
    if isinstance(policy.threshold, Constraint) and policy.threshold.kind != "recall":
        assert truth.positive is not None
        (whole,) = Scale(output, truth.positive).sweeps(
            truth.values == truth.positive, Samples.of([len(truth)], truth.weight)
        )
        if obstacle := policy.threshold.obstacle(whole):
            raise Unscorable(obstacle)


def _rules(
    policy: Policy, metric: Metric, truth: Truth, output: Output, samples: Samples
) -> list[Rule]:
    """One rule for each sample."""
    if not truth.n_classes:
        return _shifts(metric, truth, output, samples)
    if truth.n_classes > 2:
        scalings = fit_scalings(truth, output, samples)
        return [Rule(calibration=scaling, least_cost=True) for scaling in scalings]

    asked, costs, positive = policy.threshold, truth.costs, truth.positive
    given = asked if isinstance(asked, int | float) else None
    bound = asked if isinstance(asked, Constraint) else None
    tuned = given is None and not (costs and costs.by_row) and is_tunable(metric, truth)
    # Costs read a probability as a chance. A tuned threshold needs only the order of the rows.
    by_costs = costs is not None and given is None and not tuned
    calibrate = by_costs or output.probabilities is None
    calibrations = fit_calibrations(truth, output, samples) if calibrate else []
    if positive is None:
        return [Rule(calibration=each, least_cost=True) for each in calibrations]

    thresholds: Sequence[float | None] = [given] * len(samples)
    if by_costs and costs and costs.cells is not None and not costs.by_row:
        thresholds = [break_even(costs.cells, positive)] * len(samples)
    # A share flagged is a capacity to fill, unless costs say that some of it is not worth using.
    elif tuned and not (bound and bound.kind == "flag_rate"):
        thresholds = best_thresholds(metric, truth, Scale(output, positive, calibrations), samples)
    if bound:
        sweeps = Scale(output, positive, calibrations).sweeps(truth.values == positive, samples)
        thresholds = [
            max(0.0, bound.threshold(sweep, preferred))
            for sweep, preferred in zip(sweeps, thresholds, strict=True)
        ]
    return [
        Rule(threshold, positive, each, least_cost=threshold is None)
        for threshold, each in zip_longest(thresholds, calibrations)
    ]


def _shifts(metric: Metric, truth: Truth, output: Output, samples: Samples) -> list[Rule]:
    if (aim := regression_aim(metric, truth)) is None:
        return [Rule()] * len(samples)
    level, expectile = aim
    shifts = fit_shifts(truth.values, output.predicted, samples, [level], expectile)
    return [Rule(shift=shift) for (shift,) in shifts]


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
        return f"A threshold is about one class. Set data.positive to {listed}."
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
    if asked == "auto" and (lazy := lazy_win(metric, truth)):
        return (
            f"A threshold tuned for {metric.name} alone is useless: {lazy} wins. Use a constraint "
            "such as {recall: 0.9} or {precision: 0.8}, or a metric that weighs both mistakes, "
            "such as fbeta@2."
        )
    return None
