import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier, DummyRegressor

from fitrank.decisions import Constraint, Policy
from fitrank.metrics import Costs, Output, Truth, get_metric
from fitrank.ranking import baselines

Y = np.repeat([0, 1], [80, 20])


def lazy(metric, truth, **options):
    found = baselines(get_metric(metric), [truth], [len(truth)], 0, **options)
    return {name: outputs[0] for name, outputs in found.items()}


@pytest.mark.parametrize(
    ("metric", "extra"), [("accuracy", []), ("roc_auc", []), ("recall", ["flag_everything"])]
)
def test_flagging_everything_is_a_baseline_when_one_class_matters(metric, extra):
    assert list(lazy(metric, Truth(Y, 2, 1))) == ["majority_class", "random_guess", *extra]


def test_class_baselines_are_weighted_as_a_dummy_classifier_is():
    weight = np.where(Y, 9.0, 1.0)
    dummy = DummyClassifier().fit(Y[:, None], Y, weight)
    found = lazy("log_loss", Truth(Y, 2, 1, weight))
    assert np.array_equal(found["majority_class"].predicted, dummy.predict(Y[:, None]))
    assert np.allclose(found["majority_class"].probabilities, dummy.predict_proba(Y[:, None]))
    assert found["random_guess"].predicted.mean() == pytest.approx(9 / 13, abs=0.12)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", ["mean", "median"])
def test_number_baselines_equal_a_dummy_regressor(name, weighted):
    rng = np.random.default_rng(0)
    y, weight = rng.lognormal(size=50), rng.random(50) if weighted else None
    expected = DummyRegressor(strategy=name).fit(y[:, None], y, weight).predict(y[:, None])
    assert np.allclose(lazy("r2", Truth(y, weight=weight))[name].predicted, expected)


@given(st.integers(0, 10_000), st.integers(2, 5), st.booleans())
def test_no_constant_class_is_cheaper_than_the_best_baseline(seed, n_classes, by_row):
    rng = np.random.default_rng(seed)
    cells = rng.exponential(size=(60,) * by_row + (n_classes, n_classes))
    truth = Truth(rng.integers(n_classes, size=60), n_classes, None, rng.random(60), Costs(cells))
    cost = get_metric("cost")
    constants = [cost.score(truth, Output(np.full(60, each))) for each in range(n_classes)]
    assert min(cost.score(truth, o) for o in lazy("cost", truth).values()) <= min(constants) + 1e-12


def test_no_constant_number_is_cheaper_than_the_best_baseline():
    truth = Truth(np.random.default_rng(0).lognormal(size=99), costs=Costs(under=4, over=1))
    cost = get_metric("cost")
    least = min(cost.score(truth, Output(np.full(99, each))) for each in truth.values)
    assert cost.score(truth, lazy("cost", truth)["cheapest_guess"]) == pytest.approx(least)


@pytest.mark.parametrize("name", ["pinball@0.9", "expectile@0.2"])
def test_a_lopsided_loss_gets_its_best_constant(name):
    truth, metric = Truth(np.random.default_rng(0).lognormal(size=99)), get_metric(name)
    least = min(metric.score(truth, Output(np.full(99, each))) for each in truth.values)
    assert metric.score(truth, lazy(name, truth)["cheapest_guess"]) <= least + 1e-12


def test_with_costs_by_row_the_cheapest_guess_flags_high_stakes():
    cells = np.zeros((100, 2, 2))
    cells[:, 0, 1], cells[:, 1, 0] = 1, np.tile([1, 50], 50)
    truth = Truth(Y, 2, 1, costs=Costs(cells))
    guess = lazy("cost", truth, costs=[truth.costs])["cheapest_guess"]
    assert np.array_equal(guess.predicted, np.tile([0, 1], 50))


@pytest.mark.parametrize(
    ("kind", "level", "least", "most"),
    [("flag_rate", 0.1, 0, 0.1), ("recall", 0.9, 0.9, 1), ("precision", 0.7, 0, 0)],
)
@pytest.mark.parametrize("by_row", [False, True])
def test_baselines_flag_only_the_shares_that_a_constraint_allows(kind, level, least, most, by_row):
    cells = np.array([[0, 1], [9.0, 0]])
    stakes = np.random.default_rng(0).uniform(0.1, 2, (100, 2, 2))
    truth = Truth(Y, 2, 1, costs=Costs(cells * stakes if by_row else cells))
    found = lazy("cost", truth, costs=[truth.costs], policy=Policy(Constraint(kind, level)))
    shares = [output.predicted.mean() for output in found.values()]
    assert (min(shares), max(shares)) == (least, most)


def test_a_blind_rule_spends_its_capacity_on_the_highest_stakes():
    cells = np.zeros((100, 2, 2))
    cells[:, 0, 1], cells[:, 1, 0] = 1, np.arange(100)
    truth = Truth(Y, 2, 1, costs=Costs(cells))
    found = lazy("cost", truth, costs=[truth.costs], policy=Policy(Constraint("flag_rate", 0.1)))
    assert np.flatnonzero(found["cheapest_guess"].predicted).tolist() == [*range(90, 100)]
