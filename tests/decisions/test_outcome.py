import numpy as np
import pytest
from decisions.worlds import MISS_COSTS_5, stated
from pydantic import TypeAdapter

from fitrank.decisions import Constraint, Outcome, Policy, Rule, outcome
from fitrank.metrics import Costs, Output, Truth

VALUES = np.array([0, 0, 0, 0, 0, 0, 0, 1, 1, 1])
OWN = stated(np.array([0.1, 0.1, 0.1, 0.1, 0.1, 0.3, 0.6, 0.3, 0.4, 0.5]))
DECIDED = Rule(0.25).apply(OWN)


def test_savings_are_against_one_half_and_the_cheapest_constant_answer():
    found = outcome(Truth(VALUES, 2, 1, costs=MISS_COSTS_5), OWN, DECIDED)
    assert found.confusion == ((5, 2), (0, 3))
    assert (found.cost, found.default_cost, found.do_nothing_cost) == pytest.approx((0.2, 1.1, 0.7))
    assert (found.saving_over_default, found.saving_over_do_nothing) == pytest.approx((0.9, 0.5))
    assert found.do_nothing_answer == 1
    assert TypeAdapter(Outcome).validate_json(TypeAdapter(Outcome).dump_json(found)) == found


def test_repeats_count_each_row_once_and_no_costs_give_no_savings():
    twice = np.tile(np.arange(10), 2)
    found = outcome(Truth(VALUES[twice], 2, 1), OWN.take(twice), DECIDED.take(twice), repeats=2)
    assert found == Outcome(((5, 2), (0, 3)))


def test_doing_nothing_in_regression_is_the_implied_quantile():
    truth = Truth(np.arange(1.0, 6), costs=Costs(under=3, over=1))
    found = outcome(truth, Output(truth.values - 1), Output(truth.values + 1))
    assert (found.cost, found.default_cost, found.do_nothing_answer) == (1, 3, 4)
    assert found.do_nothing_cost == pytest.approx((3 + 2 + 1 + 0 + 3) / 5)


def test_doing_nothing_may_go_by_each_rows_stakes():
    cells = np.zeros((10, 2, 2))
    cells[:, 0, 1], cells[:, 1, 0] = 1, [1, 1, 1, 1, 1, 1, 9, 1, 9, 9]
    found = outcome(Truth(VALUES, 2, 1, costs=Costs(cells)), OWN, DECIDED)
    assert (found.do_nothing_answer, found.do_nothing_cost) == (None, pytest.approx(0.2))


def test_doing_nothing_obeys_the_constraint():
    truth, policy = Truth(VALUES, 2, 1, costs=MISS_COSTS_5), Policy(Constraint("flag_rate", 0.1))
    found = outcome(truth, OWN, DECIDED, policy=policy)
    assert found.do_nothing_answer is None
    assert found.do_nothing_cost == pytest.approx(0.1 * 0.7 + 0.9 * 0.3 * 5)
