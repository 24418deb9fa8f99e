"""From what the user asks for to a rule, fitted on stored predictions. No model is fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest
from typing import Literal

import numpy as np

from fitrank.decisions.aims import is_tunable, regression_aim
from fitrank.decisions.calibration import fit_calibrations
from fitrank.decisions.constraints import Constraint
from fitrank.decisions.costs import break_even, expected_saving
from fitrank.decisions.rule import Rule
from fitrank.decisions.samples import Samples
from fitrank.decisions.scaling import fit_scalings
from fitrank.decisions.shift import fit_shifts
from fitrank.decisions.thresholds import FlagScores, best_thresholds
from fitrank.metrics import Metric, Output, Truth, Unscorable


@dataclass(frozen=True)
class Policy:
    """`decision.threshold`. None is the model's own answer, or `auto` when there are costs."""

    threshold: Literal["auto"] | float | Constraint | None = None

    @property
    def constraint(self) -> Constraint | None:
        return self.threshold if isinstance(self.threshold, Constraint) else None

    def settled(self, metric: Metric, truth: Truth) -> Policy:
        """The policy with its default filled in. A threshold still None decides nothing."""
        if self.threshold is not None:
            return self
        if truth.costs is not None:
            return Policy("auto")
        # Net benefit at t is, by its definition, that of flagging at t.
        return Policy(metric.argument) if metric.family == "net_benefit" else self


def fit_rule(
    policy: Policy, metric: Metric, truth: Truth, output: Output, repeats: int = 1
) -> Rule:
    """The rule for new rows, from out-of-fold output in which each row comes `repeats` times."""
    if (policy := policy.settled(metric, truth)).threshold is None:
        return Rule()
    _check(policy, truth, output, repeats)
    return _rules(policy, metric, truth, output, Samples.whole(truth), repeats)[0]


def shortfall(
    policy: Policy, truth: Truth, rule: Rule, own: Output, decided: Output, repeats: int = 1
) -> str | None:
    """Why a constraint is out of reach for a model's `own` output, which the folds `decided`."""
    if (bound := policy.constraint) is None or truth.positive is None:
        return None
    samples = Samples.whole(truth)
    member, flagged, out_of_fold = (
        labels == truth.positive
        for labels in (truth.values, rule.apply(own, truth.costs).predicted, decided.predicted)
    )
    (swept,) = FlagScores(truth, own).sweeps(samples)
    worth = samples.worth / repeats
    return bound.shortfall(member, samples.weight, flagged, out_of_fold, swept, worth)


def decide_folds(
    policy: Policy,
    metric: Metric,
    truth: Truth,
    output: Output,
    bounds: np.ndarray,
    ordered: bool = False,
) -> Output:
    """Decide each fold of one repeat by a rule from the others, so that no label helps itself.

    With folds `ordered` in time, only the earlier ones count. A repeat with a single fold, as
    early in a race, is decided by its own rule.
    """
    if (policy := policy.settled(metric, truth)).threshold is None:
        return output
    _check(policy, truth, output)
    samples = Samples.of(np.diff(bounds), truth.weight, ordered)
    rules = _rules(policy, metric, truth, output, samples)
    decided = []
    for rule, (start, stop) in zip(rules, pairwise(bounds), strict=True):
        fold = slice(start, stop)
        costs = truth.costs.take(fold) if truth.costs else None
        decided.append(rule.apply(output.take(fold), costs))
    return Output.stack(decided)


def _check(policy: Policy, truth: Truth, output: Output, repeats: int = 1) -> None:
    if not truth.n_classes:
        usable = bool(np.isfinite(output.predicted).all())
    elif output.probabilities is not None:
        usable = bool(np.isfinite(output.probabilities).all())
    elif output.margins is not None:
        usable = not np.isnan(output.margins).any()
    else:
        raise Unscorable(
            "Costs and thresholds need probabilities or a decision function, and this model "
            "gives neither. Choose a model that does."
        )
    if not usable:
        raise Unscorable("Some predictions are not finite, so nothing can be decided from them.")
    bound, by_row = policy.constraint, truth.costs and truth.costs.by_row
    # Any recall can be had, and so can any share once stakes tell equal probabilities apart.
    if bound and (bound.kind == "precision" or (bound.kind == "flag_rate" and not by_row)):
        assert truth.positive is not None
        samples = Samples.whole(truth)
        (whole,) = FlagScores(truth, output).sweeps(samples)
        if obstacle := bound.obstacle(whole, samples.worth / repeats):
            raise Unscorable(obstacle)


def _rules(
    policy: Policy, metric: Metric, truth: Truth, output: Output, samples: Samples, repeats: int = 1
) -> list[Rule]:
    """One rule for each sample."""
    if not truth.n_classes:
        return _shifts(metric, truth, output, samples)
    if truth.n_classes > 2:
        scalings = fit_scalings(truth, output, samples)
        return [Rule(calibration=scaling, least_cost=True) for scaling in scalings]

    asked, costs, positive = policy.threshold, truth.costs, truth.positive
    fixed = asked if isinstance(asked, int | float) else None
    bound, worth = policy.constraint, samples.worth / repeats
    tuned = fixed is None and not (costs and costs.by_row) and is_tunable(metric, truth)
    # Costs read a probability as a chance. A tuned threshold needs only the order of the rows.
    by_costs = costs is not None and fixed is None and not tuned
    calibrate = by_costs or output.probabilities is None
    calibrations = fit_calibrations(truth, output, samples) if calibrate else []
    if positive is None:
        return [Rule(calibration=each, least_cost=True) for each in calibrations]

    thresholds: Sequence[float | None] = [fixed] * len(samples)
    if by_costs and costs and costs.cells is not None and not costs.by_row:
        thresholds = [break_even(costs.cells, positive)] * len(samples)
    # A share flagged is a capacity to fill, unless costs say that some of it is not worth using.
    elif tuned and not (bound and bound.kind == "flag_rate"):
        thresholds = best_thresholds(
            metric, truth, FlagScores(truth, output, calibrations), samples
        )
    if bound:
        sweeps = FlagScores(truth, output, calibrations).sweeps(samples)
        thresholds = [
            max(0.0, bound.threshold(sweep, preferred, worth))
            for sweep, preferred in zip(sweeps, thresholds, strict=True)
        ]
    rules = [
        Rule(threshold, positive, each, least_cost=threshold is None)
        for threshold, each in zip_longest(thresholds, calibrations)
    ]
    if bound and costs and costs.by_row:
        return [
            _priced(rule, bound, truth.take(rows), output.take(rows), samples.weight[rows], worth)
            for rule, rows in zip(rules, samples.rows(), strict=True)
        ]
    return rules


def _priced(
    rule: Rule, bound: Constraint, truth: Truth, output: Output, weight: np.ndarray, worth: float
) -> Rule:
    """The rule that meets the bound by each row's expected saving, if one does."""
    assert rule.calibration and truth.costs and truth.costs.cells is not None
    chance = rule.calibration.apply(output)[:, rule.positive]
    saving = expected_saving(truth.costs.cells, rule.positive, chance)
    prices = bound.prices(chance, saving, truth.values == rule.positive, weight, worth)
    if prices is None:
        return rule
    return replace(rule, threshold=None, least_cost=True, per_hit=prices[0], per_flag=prices[1])


def _shifts(metric: Metric, truth: Truth, output: Output, samples: Samples) -> list[Rule]:
    if (aim := regression_aim(metric, truth)) is None:
        return [Rule()] * len(samples)
    level, expectile = aim
    shifts = fit_shifts(truth.values, output.predicted, samples, [level], expectile)
    return [Rule(shift=shift) for (shift,) in shifts]
