from dataclasses import replace

import numpy as np
import pytest
from decisions.worlds import MISS_COSTS_5, bounds, stated, world

from fitrank.candidates import Candidate
from fitrank.decisions import Policy
from fitrank.metrics import Costs, Output, Truth, get_metric
from fitrank.ranking import Judge, Predictions, Validation, cost_range, rank

N = 1500


def judge(truth, threshold=None, metric="cost"):
    rows = np.arange(N)
    return Judge(Validation(truth, bounds(N), rows, rows), get_metric(metric), Policy(threshold))


def candidates(**outputs):
    return [
        Candidate(
            name, "none", 0, tuple(Predictions({}, "ok", output, (0,) * 5) for output in several)
        )
        for name, several in outputs.items()
    ]


def two_classes(by_row):
    """One model knows the risky rows well, and the other the safe ones."""
    rng = np.random.default_rng(1)
    cells = MISS_COSTS_5.cells * (rng.lognormal(0, 0.5, (N, 2, 2)) if by_row else 1)
    truth, chance = world(0, N, Costs(cells))
    blur = rng.random(N)
    rivals = candidates(
        risky=[stated(np.where(chance > cut, chance, cut * blur)) for cut in (0.3, 0.4)],
        safe=[stated(np.where(chance < 0.3, chance, 0.3 + 0.7 * blur))],
    )
    truth = replace(truth, weight=rng.uniform(0.5, 2, N))
    return truth, rivals, lambda factor: Costs(cells * [[1, 1], [factor, 1]])


def numbers():
    """One model's errors have a long tail upwards, and the other's downwards."""
    rng = np.random.default_rng(0)
    values, errors = rng.normal(0, 30, N), rng.exponential(size=N)
    rivals = candidates(up=[Output(values - errors)], down=[Output(values + errors)])
    truth = Truth(values, costs=Costs(under=3, over=1))
    return truth, rivals, lambda factor: Costs(under=3 * factor, over=1)


@pytest.mark.parametrize(
    ("case", "threshold"),
    [
        (two_classes(False), None),
        (two_classes(True), None),
        (two_classes(False), 0.33),
        (numbers(), None),
    ],
)
def test_ranking_again_keeps_the_winner_inside_the_range_and_not_beyond(case, threshold):
    truth, rivals, scaled = case
    given = judge(truth, threshold)
    ranking = rank(given, rivals, 0)
    found = cost_range(given, ranking)

    def winner(ratio):
        again = judge(replace(truth, costs=scaled(ratio / found.ratio)), threshold)
        return min(map(again.choose, rivals), key=lambda entry: entry.score).label

    step = 2 ** (1 / 8)
    assert winner(found.low) == winner(found.high) == ranking.winner.label
    assert found.below or found.above
    for ratio, rival in [(found.low / step, found.below), (found.high * step, found.above)]:
        assert rival is None or winner(ratio) == rival != ranking.winner.label


def test_a_winner_that_is_better_everywhere_holds_to_both_ends():
    truth, chance = world(0, N, MISS_COSTS_5)
    given = judge(truth)
    rivals = candidates(fair=[stated(chance)], seer=[stated(0.1 + 0.8 * truth.values)])
    found = cost_range(given, rank(given, rivals, 0))
    assert (found.low, found.high, found.below, found.above) == (5 / 16, 80, None, None)


def test_there_is_no_range_when_cost_does_not_rank():
    truth, rivals, _ = two_classes(False)
    given = judge(truth, metric="f1")
    assert cost_range(given, rank(given, rivals, 0)) is None
