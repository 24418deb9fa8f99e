"""How far the costs can be off before another candidate wins."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fitrank.decisions import Samples, fit_shifts, mistakes, row_weights
from fitrank.metrics import Output
from fitrank.ranking.entries import Judge
from fitrank.ranking.predictions import Validation
from fitrank.ranking.ranking import Ranking

# What a miss's cost is multiplied by: from 1/16 to 16, in steps of 9%.
FACTORS = 2 ** (np.arange(-32, 33) / 8)
_UNCHANGED = len(FACTORS) // 2


@dataclass(frozen=True)
class CostRange:
    """The winner has the least cost at every ratio tried from `low` to `high`.

    A ratio is the cost of a miss over that of a false alarm (of their means, with costs by row),
    or `under` over `over`. `below` and `above` name the candidate that wins just beyond each end.
    They are None where the winner holds to the last ratio tried, 16 times off the given `ratio`.
    """

    ratio: float
    low: float
    high: float
    below: str | None
    above: str | None


def cost_range(judge: Judge, ranking: Ranking) -> CostRange | None:
    """Each candidate chooses its setting and its rule again at each ratio, as in a rerank.

    None unless the ranking is by one ratio of costs: not for another primary metric, for more
    than two classes, or under a constraint. None too when the winner has no rival.
    """
    truth = judge.validation.truth
    if judge.metric.name != "cost" or truth.costs is None or truth.n_classes > 2:
        return None
    if judge.policy.constraint:
        return None
    if truth.costs.cells is None:
        ratio = truth.costs.under / truth.costs.over
    else:
        if truth.positive is None:
            return None
        miss, false_alarm = (extra.mean() for extra in mistakes(truth.costs.cells, truth.positive))
        if miss <= 0 or false_alarm <= 0:
            return None
        ratio = float(miss / false_alarm)

    share = _shares(judge.validation)
    rivals = [entry for entry in ranking.entries if entry.status == "ok"]
    if len(rivals) < 2:
        return None
    table = np.full((len(rivals), len(FACTORS)), np.inf)
    for least, entry in zip(table, rivals, strict=True):
        for index, setting in enumerate(entry.candidate.settings):
            if setting.status != "ok" or setting.output is None or entry.setting_errors[index]:
                continue
            if truth.n_classes:
                known = entry.output if index == entry.setting else None
                costs = _class_costs(judge, known or judge.decide(setting.output), share)
            else:
                costs = _number_costs(judge, setting.output, share)
            np.minimum(least, costs, out=least)

    # The winner is the first rival, and keeps a tie that only rounding would break.
    lost = np.flatnonzero(~np.isclose(table[0], table.min(axis=0), rtol=1e-9, atol=0))
    before, after = lost[lost < _UNCHANGED], lost[lost > _UNCHANGED]
    winners = [rivals[index].label for index in table.argmin(axis=0)]
    return CostRange(
        ratio,
        low=float(ratio * FACTORS[before[-1] + 1 if len(before) else 0]),
        high=float(ratio * FACTORS[after[0] - 1 if len(after) else -1]),
        below=winners[before[-1]] if len(before) else None,
        above=winners[after[0]] if len(after) else None,
    )


def _shares(validation: Validation) -> np.ndarray:
    """What each row counts for in the mean of the folds' means."""
    weight = row_weights(validation.truth)
    folds = validation.folds
    return np.concatenate([weight[fold] / weight[fold].sum() for fold in folds]) / len(folds)


def _up_to(steps: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """For each factor, the sum over the rows whose step is at or before it."""
    return np.bincount(steps, amounts, len(FACTORS) + 1).cumsum()[:-1]


def _class_costs(judge: Judge, decided: Output, share: np.ndarray) -> np.ndarray:
    """The cost of the mistakes. Calibration ignores the costs, so one pass serves all factors."""
    truth = judge.validation.truth
    assert truth.costs and truth.costs.cells is not None and truth.positive is not None
    assert decided.probabilities is not None
    miss, false_alarm = mistakes(truth.costs.cells, truth.positive)
    # The factor from which each row is flagged. A threshold that the user gave does not move.
    turn = np.where(decided.predicted == truth.positive, 0, np.inf)
    if judge.policy.threshold in (None, "auto"):
        chance = decided.probabilities[:, truth.positive]
        np.divide((1 - chance) * false_alarm, chance * miss, out=turn, where=chance * miss > 0)
    steps, member = FACTORS.searchsorted(turn), truth.values == truth.positive
    at_stake = share * member * miss
    missed = at_stake.sum() - _up_to(steps, at_stake)
    return FACTORS * missed + _up_to(steps, share * ~member * false_alarm)


def _number_costs(judge: Judge, output: Output, share: np.ndarray) -> np.ndarray:
    validation, truth = judge.validation, judge.validation.truth
    assert truth.costs is not None
    under, over = truth.costs.under * FACTORS, truth.costs.over
    total = np.zeros(len(FACTORS))
    for limits in validation.repeat_bounds():
        rows = slice(limits[0], limits[-1])
        samples = Samples.of(np.diff(limits), truth.take(rows).weight, validation.ordered)
        fitted = fit_shifts(
            truth.values[rows], output.predicted[rows], samples, under / (under + over)
        )
        for shifts, (start, stop) in zip(fitted, pairwise(limits), strict=True):
            predicted = output.predicted[start:stop]
            typical = shifts[0].error_size(predicted)
            scaled = (truth.values[start:stop] - predicted) / typical
            sizes, stake = np.array([shift.size for shift in shifts]), share[start:stop] * typical
            steps = sizes.searchsorted(scaled)
            excess = sizes * _up_to(steps, stake) - _up_to(steps, stake * scaled)
            total += over * excess + under * (excess + stake @ scaled - sizes * stake.sum())
    return total
