"""The score and the threshold, on batches with labels."""

import generated
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from fitrank import Benchmark, monitor

LINEAR = [{"name": "logistic_regression", "params": {"C": [1]}}]
COSTS = {"costs": {"false_negative": 4, "false_positive": 1}}


def draw(seed, n_rows, slope=2.0, level=-1.5):
    """Changing `slope` or `level` changes what the columns mean, and not the columns."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(size=n_rows), "amount": rng.uniform(1, 9, n_rows)})
    odds = slope * frame.x + level + rng.logistic(size=n_rows)
    return frame.assign(y=np.where(odds > 0, "yes", "no"))


def train(metric=None, **sections):
    evaluation = {"primary_metric": metric}
    return generated.run(draw(0, 3000), LINEAR, evaluation=evaluation, **sections)


@pytest.fixture(scope="module")
def costly():
    return train("f1", decision=COSTS)


def test_the_metric_and_the_cost_are_those_of_the_labelled_rows(costly):
    batch = draw(1, 600)
    found = monitor(costly, batch.assign(y=batch.y.where(batch.index < 500).str.upper()))
    truth, predicted = batch.y[:500], costly.best_model().predict(batch[:500])
    (_, false_alarms), (misses, _) = metrics.confusion_matrix(truth, predicted)
    f1, cost = found.scores
    assert (found.rows, found.labelled_rows) == (600, 500)
    assert f1.found.value == pytest.approx(metrics.f1_score(truth, predicted, pos_label="yes"))
    assert cost.found.value == pytest.approx((4 * misses + false_alarms) / 500)
    assert f1.expected == costly.verdict().expected


def test_a_small_batch_outside_the_expected_interval_is_no_alarm(costly):
    batches = [monitor(costly, draw(seed, 60)) for seed in range(1, 41)]
    below = [each.scores[0].found.value < each.scores[0].expected.low for each in batches]
    assert np.mean(below) > 0.2
    assert np.mean([each.drift for each in batches]) <= 0.05


def test_a_loss_is_drift_though_no_column_moved(costly):
    found = monitor(costly, draw(1, 1000, slope=0.7))
    assert found.drift and not found.drifted
    assert [score.worse for score in found.scores] == [True, True]


def test_a_better_score_is_no_alarm(costly):
    found = monitor(costly, draw(1, 2000, slope=6, level=-3))
    assert found.scores[0].found.low > found.scores[0].expected.high and not found.drift


@pytest.mark.parametrize(("metric", "decision"), [(None, COSTS), ("f1", {"threshold": "auto"})])
def test_a_threshold_is_right_until_the_class_becomes_commoner(metric, decision):
    results = train(metric, decision=decision)
    assert all(monitor(results, draw(seed, 1500)).threshold.still_right for seed in range(1, 11))
    check = monitor(results, draw(1, 3000, level=0.5)).threshold
    assert not check.still_right and check.suggested < check.value / 2


def test_the_suggested_threshold_is_the_best_one_in_theory():
    check = monitor(train(decision=COSTS), draw(1, 20_000, level=-0.5)).threshold
    # The odds have grown by e, so the break-even odds of 1 to 4 are shown as 1 to 4e.
    assert check.suggested == pytest.approx(1 / (1 + 4 * np.e), abs=0.02)


@pytest.mark.parametrize(
    ("constraint", "change"),
    [
        ({"recall": 0.9}, lambda: draw(1, 2000, slope=0.7)),
        ({"precision": 0.8}, lambda: draw(1, 2000, level=-3)),
        ({"flag_rate": 0.1}, lambda: draw(1, 2000).assign(x=lambda t: t.x + 0.5)),
    ],
)
def test_a_constraint_that_no_longer_holds_is_reported(constraint, change):
    results = train("roc_auc", decision={"threshold": constraint})
    assert monitor(results, draw(1, 500)).threshold.still_right
    check = monitor(results, change()).threshold
    assert not check.still_right and {check.measure: check.reachable} == constraint


def test_costs_by_row_are_read_from_the_batch():
    costs = {"false_negative": {"column": "amount"}, "false_positive": 1}
    results, batch = train(decision={"costs": costs}), draw(1, 1000)
    flagged, yes = results.best_model().predict(batch) == "yes", batch.y == "yes"
    found = monitor(results, batch)
    cost = (batch.amount * (yes & ~flagged) + (flagged & ~yes)).mean()
    assert found.scores[0].found.value == pytest.approx(cost)
    assert found.threshold.value is None and found.threshold.still_right


def test_weights_count_where_the_batch_has_them():
    results, batch = train("accuracy", weight="amount"), draw(1, 500)
    right = results.best_model().predict(batch) == batch.y
    weighted, plain = (monitor(results, rows) for rows in (batch, batch.drop(columns="amount")))
    assert weighted.scores[0].found.value == pytest.approx(np.average(right, weights=batch.amount))
    assert plain.scores[0].found.value == pytest.approx(right.mean())
    assert "weigh the same" in plain.notes[0]


def test_a_new_class_is_named(costly):
    batch = draw(1, 500)
    found = monitor(costly, batch.assign(y=batch.y.where(batch.index >= 50, "maybe")))
    assert found.drift and found.new_classes == ["maybe"] and found.new_class_share.found == 0.1


def test_a_score_without_a_value_is_a_note():
    batch = draw(1, 300).assign(y="no")
    found = monitor(train("roc_auc"), batch)
    assert not found.scores and "roc_auc was not checked" in found.notes[0]


def test_a_huge_batch_is_scored_on_a_fair_sample():
    results, batch = train("accuracy"), pd.concat([draw(1, 225_000), draw(2, 225_000, slope=-2)])
    found = monitor(results, batch)
    whole = (results.best_model().predict(batch) == batch.y).mean()
    assert found.scores[0].found.value == pytest.approx(whole, abs=0.004)
    assert "a random 200,000 rows" in found.notes[0]


def test_a_model_of_2011s_bikes_shows_its_loss_on_2012(real_data):
    table = pd.read_csv(real_data / "tables" / "bike_sharing_hour.csv")
    results = Benchmark(
        table[table.yr == 0],
        "cnt",
        exclude=["casual", "registered"],
        models=[{"name": "decision_tree", "params": {"max_depth": [10]}}],
        preprocessing="auto",
        project={"n_jobs": 1},
    ).run()
    found = monitor(results, table[table.yr == 1])
    (score,) = found.scores
    assert found.drift and score.worse and score.found.low > score.expected.high


def test_rare_large_errors_that_training_missed_are_no_loss():
    def skewed(seed, n_rows):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=n_rows)
        return pd.DataFrame({"x": x, "y": x + rng.lognormal(size=n_rows)})

    batch, ridge = skewed(100, 10_000), [{"name": "ridge", "params": {"alpha": [1]}}]
    scores = [
        monitor(generated.run(skewed(seed, 400), ridge), batch).scores[0] for seed in range(20)
    ]
    assert np.mean([score.found.low > score.expected.high for score in scores]) > 0.1
    assert np.mean([score.worse for score in scores]) <= 0.05
