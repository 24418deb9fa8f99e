import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from fitrank import checks
from fitrank.candidates import Candidate
from fitrank.checks import Evidence, Finding, by_seriousness, findings_on
from fitrank.decisions import Policy
from fitrank.metrics import Output, Truth, get_metric
from fitrank.ranking import Judge, Predictions, Validation, baselines, rank, score_interval


def answers(log_odds):
    chance = 1 / (1 + np.exp(-log_odds))
    return Output(1 * (chance >= 0.5), np.column_stack([1 - chance, chance]))


def world(n=1250, strength=2.0, offset=0.0, seed=0):
    """Outcomes, and their true log odds."""
    rng = np.random.default_rng(seed)
    log_odds = strength * rng.normal(size=n) + offset
    return 1 * (rng.logistic(size=n) < log_odds), log_odds


def check(y, log_odds, metric="f1_macro", grid=None, n_test=None, earlier=(), **more):
    """The findings by code. The first four fifths of the rows make five folds."""
    n = len(y) * 4 // 25 * 5
    truth, metric, rows = Truth(y, 2, 1), get_metric(metric), np.arange(n)
    validation = Validation(truth.take(rows), np.arange(6) * (n // 5), rows, rows)

    def candidate(name, outputs, lazy=False):
        settings = tuple(Predictions(params, "ok", each, (0.0,) * 5) for params, each in outputs)
        return Candidate(name, "none", 1, settings, lazy)

    lazy = baselines(metric, [validation.truth] * 5, [n // 5] * 5, 0)
    grid = grid or [({}, log_odds)]
    candidates = [candidate("model", [(params, answers(each[:n])) for params, each in grid])]
    candidates += [candidate(name, [({}, Output.stack(o))], True) for name, o in lazy.items()]
    ranking = rank(Judge(validation, metric, Policy()), candidates, 0)
    held = np.arange(n, len(y))[:n_test]
    output = answers(log_odds[held])
    score = score_interval(metric, truth.take(held), output)
    test = checks.Tested(held, truth.take(held), output, score)
    found = findings_on(Evidence(ranking, validation, ["no", "yes"], test, **more))
    return {finding.code: finding.message for finding in by_seriousness([*earlier, *found])}


@pytest.mark.parametrize("metric", ["f1_macro", "accuracy", "roc_auc", "log_loss"])
def test_an_honest_model_on_clean_rows_rarely_raises_an_alarm(metric):
    runs = [check(*world(n, seed=seed), metric) for seed in range(10) for n in (500, 2500)]
    assert sum(map(bool, runs)) <= 1


def test_answers_unrelated_to_the_outcome_are_no_better_than_the_baseline():
    assert "no-better-than-baseline" in check(world()[0], world(seed=1)[1])


def test_accuracy_is_fooled_by_a_rare_class_and_a_macro_average_is_not():
    y, log_odds = world(5000, offset=-3.5)
    assert "majority_class scores 0.90" in check(y, log_odds, "accuracy")["metric-fooled"]
    assert check(y, log_odds) == {}


@pytest.mark.parametrize(("metric", "how"), [("recall", "every row"), ("precision", "almost no")])
def test_a_metric_that_sees_one_mistake_is_fooled(metric, how):
    assert how in check(*world(), metric)["metric-fooled"]


def test_a_winner_that_nearly_always_gives_one_answer_is_reported():
    y, log_odds = world()
    assert 'answers "yes" for' in check(y, log_odds + 5, "f1")["metric-fooled"]


def test_roc_is_fooled_when_most_alarms_would_be_false():
    assert "average_precision" in check(*world(20_000, 1.5, -6), "roc_auc")["metric-fooled"]


def test_only_a_different_metric_is_a_change():
    assert (
        "from accuracy to f1_macro" in check(*world(), previous_metric="accuracy")["metric-changed"]
    )
    assert check(*world(), previous_metric="f1_macro") == {}


def test_test_rows_that_behave_differently_are_a_gap():
    y, log_odds = world()
    log_odds[1000:] = log_odds[:250]
    assert "is worse than" in check(y, log_odds)["test-gap"]


def test_a_small_test_set_is_one_with_few_rows_or_few_of_a_class():
    assert "only 20 rows" in check(*world(), n_test=20)["small-test-set"]
    assert 'rows of "yes"' in check(*world(offset=-6))["small-test-set"]


def test_a_fold_on_which_the_model_fails_is_unstable():
    y, log_odds = world()
    log_odds[:200] = log_odds[200:400]
    assert "more than their size explains" in check(y, log_odds)["unstable-folds"]


def test_overconfident_probabilities_are_miscalibrated_sooner_when_they_are_relied_on():
    y, log_odds = world(5000)
    assert "miscalibrated" in check(y, 3 * log_odds, "log_loss")
    assert "miscalibrated" not in check(y, 3 * log_odds)
    assert "to the model in the run's config.yaml" in check(y, 30 * log_odds)["miscalibrated"]


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("C", [0.1, 1, 10], "add larger values"),
        ("alpha", [10, 1, 0.1], "add smaller values"),
        ("C", [0.1, 10, 1], None),
        ("n_neighbors", [5, 3, 1], None),
        ("max_depth", [None, 5, 10], None),
    ],
)
def test_a_grid_is_too_short_when_the_score_still_climbs_at_its_end(name, values, expected):
    y, log_odds = world()
    noise = world(seed=1)[1]
    grid = [({name: v}, log_odds + k * noise) for v, k in zip(values, (3, 1.5, 0), strict=True)]
    message = check(y, log_odds, grid=grid).get("grid-edge")
    assert expected in message and "config.yaml" in message if expected else message is None


def test_a_grid_that_has_levelled_off_is_long_enough():
    y, log_odds = world()
    grid = [({"C": c}, log_odds + 0.1 / c) for c in (0.1, 1, 10)]
    assert "grid-edge" not in check(y, log_odds, grid=grid)


def test_copies_across_folds_give_the_score_on_rows_without_a_twin():
    y, log_odds = world()
    copies = np.arange(len(y))
    copies[200:300], y[200:300] = copies[:100], y[:100]
    twins = np.r_[:100, 200:300]
    log_odds[twins] = 4 * y[twins] - 2
    alone = np.setdiff1d(np.arange(1000), twins)
    message = check(y, log_odds, "accuracy", copies=copies)["duplicate-rows"]
    assert "100 of 1,250" in message and "20% of the validation rows" in message
    assert f"scores {np.mean((log_odds[alone] > 0) == y[alone]):.3g}" in message


def test_copies_that_stay_together_are_counted_and_a_stray_one_is_not():
    assert "stay on one side" in check(*world(), copies=np.arange(1250) // 2)["duplicate-rows"]
    assert check(*world(), copies=np.arange(1250) % 1248) == {}


def test_a_leak_comes_before_every_other_finding():
    skipped = Finding("rows-skipped", "")
    earlier = [skipped, replace(skipped, code="target-leak")]
    found = check(*world(), previous_metric="accuracy", earlier=earlier)
    assert list(found) == ["target-leak", "metric-changed", "rows-skipped"]


def test_the_reference_has_a_section_for_each_code_in_order():
    page = (Path(__file__).parents[2] / "docs" / "findings.md").read_text(encoding="utf-8")
    codes = re.findall(r"^## `(.+)`$", page, re.MULTILINE)
    assert list(check(*world(), earlier=[Finding(code, "") for code in sorted(codes)])) == codes
    sources = "".join(file.read_text() for file in Path(checks.__file__).parent.rglob("*.py"))
    assert set(re.findall(r'@check\("(.+?)"', sources)) == set(codes)
