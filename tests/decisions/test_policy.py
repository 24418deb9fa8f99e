import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from decisions.worlds import (
    DISTORTIONS,
    MISS_COSTS_5,
    bounds,
    expected_cost,
    margins,
    priced,
    stated,
    world,
)
from pydantic import TypeAdapter
from scipy.special import softmax
from scipy.stats import norm
from sklearn.metrics import f1_score, precision_score, recall_score, roc_auc_score

from fitrank.decisions import Constraint, Policy, Rule, decide_folds, fit_rule
from fitrank.metrics import Costs, Output, Truth, Unscorable, get_metric
from fitrank.ranking import Judge, Validation

COST, F1, AUC = map(get_metric, ["cost", "f1", "roc_auc"])
AUTO = Policy("auto")
each_distortion = pytest.mark.parametrize("model", DISTORTIONS.values(), ids=DISTORTIONS)
each_policy = pytest.mark.parametrize(
    ("policy", "metric", "costs"),
    [
        (Policy(), COST, MISS_COSTS_5),
        (AUTO, F1, None),
        (Policy(0.3), F1, None),
        (Policy(Constraint("recall", 0.9)), F1, None),
        (Policy(Constraint("precision", 0.6)), AUC, None),
        (Policy(Constraint("flag_rate", 0.1)), COST, MISS_COSTS_5),
    ],
)


def test_nothing_changes_when_there_is_nothing_to_decide():
    truth, chance = world(0, 100)
    output = stated(chance)
    assert fit_rule(Policy(), F1, truth, output) == Rule()
    assert decide_folds(Policy(), F1, truth, output, bounds(100)) is output
    assert Rule().apply(output) is output


@each_distortion
@pytest.mark.parametrize("miss", [0.25, 5.0, 20.0])
def test_the_cost_on_unseen_rows_is_within_3_percent_of_the_best_possible(model, miss):
    _, unseen = world(99, 20_000)
    best = expected_cost(unseen, unseen >= 1 / (1 + miss), miss)
    for seed in range(3):
        truth, chance = world(seed, costs=Costs(np.array([[0, 1], [miss, 0]])))
        rule = fit_rule(Policy(), COST, truth, model(chance))
        assert rule.threshold == pytest.approx(1 / (1 + miss))
        assert expected_cost(unseen, rule.apply(model(unseen)).predicted, miss) < 1.03 * best


@each_distortion
def test_calibration_recovers_the_true_probabilities_and_keeps_the_order(model):
    (truth, chance), (unseen_truth, unseen) = world(0, costs=MISS_COSTS_5), world(1)
    own = model(unseen)
    shown = fit_rule(Policy(), COST, truth, model(chance)).apply(own).probabilities
    assert np.abs(shown[:, 1] - unseen).mean() < 0.03
    assert shown.sum(axis=1) == pytest.approx(1)
    before = AUC.score(unseen_truth, own)
    assert before - 1e-9 <= roc_auc_score(unseen_truth.values, shown[:, 1]) < before + 1e-3


@pytest.mark.parametrize("policy", [AUTO, Policy(Constraint("recall", 0.5))])
def test_on_pure_noise_the_reported_cost_is_no_better_than_doing_nothing(policy):
    # At these costs both lazy answers cost the same, which is where tuning can fool itself most.
    costs, rng = Costs(np.array([[0.0, 1.0], [3.0, 0.0]])), np.random.default_rng(0)
    honest, flattered = [], []
    for _ in range(150):
        values = np.concatenate([rng.permutation(60) < 15 for _ in range(5)]).astype(int)
        truth, output = Truth(values, 2, 1, costs=costs), stated(rng.random(300))
        honest.append(COST.score(truth, decide_folds(policy, COST, truth, output, bounds(300))))
        flattered.append(COST.score(truth, fit_rule(policy, COST, truth, output).apply(output)))
    margin = 2 * np.std(honest) / np.sqrt(len(honest))
    assert np.mean(flattered) < 0.75 - margin < np.mean(honest)


@each_policy
@pytest.mark.parametrize("ordered", [False, True])
def test_a_fold_is_decided_without_its_own_labels_or_the_future(policy, metric, costs, ordered):
    truth, chance = world(0, 1000, costs)
    limits, output, fold = bounds(1000), stated(chance), slice(400, 600)
    hidden = slice(400, None) if ordered else fold
    values = truth.values.copy()
    values[hidden] = chance[hidden] > 0.6
    before, after = (
        decide_folds(policy, metric, each, output, limits, ordered=ordered).take(fold)
        for each in (truth, replace(truth, values=values))
    )
    assert np.array_equal(before.predicted, after.predicted)
    assert np.allclose(before.probabilities, after.probabilities, atol=1e-3)


def test_a_repeat_never_sees_its_rows_again_in_another_repeat():
    truth, chance = world(0, 500, MISS_COSTS_5)
    once = decide_folds(AUTO, COST, truth, stated(chance), bounds(500))
    twice = np.tile(np.arange(500), 2)
    validation = Validation(truth.take(twice), bounds(1000, 10), twice, twice, repeats=2)
    both = Judge(validation, COST, AUTO).decide(stated(chance[twice]))
    assert np.array_equal(both.probabilities, once.probabilities[twice])


@each_policy
@pytest.mark.parametrize("name", ["overconfident, as naive Bayes", "tiny margins"])
def test_labels_follow_the_probabilities_shown_also_after_json(policy, metric, costs, name):
    truth, chance = world(0, 1000, costs)
    output, adapter = DISTORTIONS[name](chance), TypeAdapter(Rule)
    rule = fit_rule(policy, metric, truth, output)
    assert adapter.validate_json(adapter.dump_json(rule)) == rule
    assert TypeAdapter(Rule).validate_json(json.dumps(asdict(rule))) == rule
    decided = rule.apply(output)
    assert np.array_equal(decided.predicted, decided.probabilities[:, 1] >= rule.threshold)


@each_policy
@pytest.mark.parametrize("own", [True, False])
def test_the_positive_class_may_be_the_first(policy, metric, costs, own):
    truth, chance = world(0, 1000, costs)
    mirrored = Truth(1 - truth.values, 2, 0, costs=costs and Costs(costs.cells[::-1, ::-1]))
    outputs = [stated(chance), stated(1 - chance)] if own else [margins(chance), margins(-chance)]
    usual, other = (
        fit_rule(policy, metric, each, output).apply(output).predicted
        for each, output in zip([truth, mirrored], outputs, strict=True)
    )
    assert np.mean(usual == 1 - other) > 0.97


@each_policy
@pytest.mark.parametrize("score", [0.0, 0.4, 1.0])
def test_a_constant_score_is_decided_or_refused_but_never_breaks(policy, metric, costs, score):
    truth, _ = world(0, 50, costs)
    output = stated(np.full(50, score))
    if getattr(policy.threshold, "kind", None) in ("precision", "flag_rate"):
        with pytest.raises(Unscorable, match="No threshold"):
            fit_rule(policy, metric, truth, output)
    else:
        assert len(set(fit_rule(policy, metric, truth, output).apply(output).predicted)) == 1


@pytest.mark.parametrize("metric", [COST, F1])
@pytest.mark.parametrize("share", [0.5, 0.01])
def test_classes_that_separate_are_told_apart(metric, share):
    rng = np.random.default_rng(0)
    values = (rng.random(3000) < share).astype(int)
    truth = Truth(values, 2, 1, costs=MISS_COSTS_5)
    output = stated(np.where(values, 0.8, 0.55) + 0.15 * rng.random(3000))
    decided = decide_folds(AUTO, metric, truth, output, bounds(3000))
    assert f1_score(values, decided.predicted) > 0.97


def test_a_given_threshold_flags_the_models_own_probability_at_or_above_it():
    truth = Truth(np.array([0, 0, 1, 1]), 2, 1, costs=MISS_COSTS_5)
    output = stated(np.array([0.1, 0.29, 0.3, 0.9]))
    decided = fit_rule(Policy(0.3), COST, truth, output).apply(output)
    assert decided.predicted.tolist() == [0, 0, 1, 1]
    assert decided.probabilities is output.probabilities


def test_net_benefit_flags_at_its_own_threshold():
    truth, chance = world(0, 100)
    assert fit_rule(Policy(), get_metric("net_benefit@0.2"), truth, stated(chance)).threshold == 0.2


@each_distortion
@pytest.mark.parametrize("name", ["accuracy", "f1", "fbeta@3", "matthews_corrcoef", "f1_macro"])
def test_auto_tunes_for_the_primary_metric(model, name):
    metric, (truth, chance), (unseen_truth, unseen) = get_metric(name), world(0), world(1, 20_000)
    best = max(
        metric.score(unseen_truth, Output((unseen >= t).astype(int))) for t in np.r_[0.02:0.7:0.02]
    )
    decided = fit_rule(AUTO, metric, truth, model(chance)).apply(model(unseen))
    assert metric.score(unseen_truth, decided) > best - 0.01


def test_auto_tunes_a_metric_that_has_no_form_in_confusion_matrices():
    truth, chance = world(0, 600)
    rule = fit_rule(AUTO, replace(F1, confusion=None), truth, stated(chance))
    best = max(F1.score(truth, Output((chance >= t).astype(int))) for t in chance)
    assert F1.score(truth, rule.apply(stated(chance))) > best - 0.015


def test_weights_move_the_rule_as_repeated_rows_would():
    truth, chance = world(0, costs=MISS_COSTS_5)
    weight = np.where(truth.values, 3, 1)
    rows = np.repeat(np.arange(len(truth)), weight)
    weighted, repeated, plain = (
        fit_rule(AUTO, COST, each, stated(scores)).apply(stated(chance)).predicted
        for each, scores in [
            (replace(truth, weight=weight * 1.0), chance),
            (truth.take(rows), chance[rows]),
            (truth, chance),
        ]
    )
    assert np.mean(weighted == repeated) > 0.99 > 0.85 > np.mean(weighted == plain)


@pytest.mark.parametrize(
    ("kind", "level", "measure"),
    [
        ("recall", 0.9, recall_score),
        ("precision", 0.8, precision_score),
        ("flag_rate", 0.1, lambda _, flagged: flagged.mean()),
    ],
)
def test_a_constraint_holds_on_unseen_rows(kind, level, measure):
    (truth, chance), (unseen_truth, unseen) = world(0, 20_000), world(1, 20_000)
    rule = fit_rule(Policy(Constraint(kind, level)), F1, truth, stated(chance))
    reached = measure(unseen_truth.values, rule.apply(stated(unseen)).predicted)
    assert reached == pytest.approx(level, abs=0.03)


@pytest.mark.parametrize("metric", [COST, F1])
def test_a_constraint_that_the_best_threshold_meets_costs_nothing(metric):
    truth, chance = world(0, costs=MISS_COSTS_5)
    loose = fit_rule(Policy(Constraint("recall", 0.2)), metric, truth, stated(chance))
    assert loose == fit_rule(AUTO, metric, truth, stated(chance))


def test_a_constraint_that_cannot_be_met_names_one_that_can():
    truth, chance = world(0, signal=0.3)
    with pytest.raises(Unscorable, match="Lower the constraint to") as raised:
        fit_rule(Policy(Constraint("precision", 0.95)), F1, truth, stated(chance))
    offered = float(str(raised.value).split()[-3])
    rule = fit_rule(Policy(Constraint("precision", offered)), F1, truth, stated(chance))
    assert precision_score(truth.values, rule.apply(stated(chance)).predicted) >= offered


@pytest.mark.parametrize(("kind", "level"), [("recall", 0.9), ("precision", 0.65)])
def test_a_constraint_holds_on_new_rows_in_most_runs_on_a_small_table(kind, level):
    _, unseen = world(1000, 20_000)
    held = []
    for seed in range(60):
        truth, chance = world(seed, 800)
        rule = fit_rule(Policy(Constraint(kind, level)), F1, truth, stated(chance))
        flagged = rule.apply(stated(unseen)).predicted
        held.append(unseen @ flagged >= level * (unseen if kind == "recall" else flagged).sum())
    assert np.mean(held) >= 0.85


def test_with_costs_by_row_a_capacity_goes_to_the_largest_expected_savings():
    (truth, chance, _), (unseen_truth, unseen, miss) = priced(0), priced(1)
    rule = fit_rule(Policy(Constraint("flag_rate", 0.1)), COST, truth, stated(chance))
    flagged = rule.apply(stated(unseen), unseen_truth.costs).predicted
    saving = unseen * miss - (1 - unseen)
    best, by_chance = (
        expected_cost(unseen, order >= np.quantile(order, 1 - flagged.mean()), miss)
        for order in (saving, unseen)
    )
    assert flagged.mean() == pytest.approx(0.1, abs=0.015)
    assert expected_cost(unseen, flagged, miss) < 1.01 * best < 0.9 * by_chance


@pytest.mark.parametrize("bound", [Constraint("recall", 0.9), Constraint("precision", 0.6)])
def test_costs_by_row_keep_a_bound_more_cheaply_than_a_threshold(bound):
    (truth, chance, _), (unseen_truth, unseen, miss) = priced(0), priced(1)
    by_row, single = (
        fit_rule(Policy(bound), AUC, each, stated(chance)).apply(stated(unseen), unseen_truth.costs)
        for each in (truth, Truth(truth.values, 2, 1))
    )
    trials = unseen if bound.kind == "recall" else by_row.predicted
    assert unseen @ by_row.predicted >= bound.level * trials.sum()
    assert expected_cost(unseen, by_row.predicted, miss) < expected_cost(
        unseen, single.predicted, miss
    )


@pytest.mark.parametrize("output", [Output(np.zeros(4, int)), stated(np.full(4, np.nan))])
def test_an_output_without_usable_scores_cannot_be_decided(output):
    with pytest.raises(Unscorable):
        fit_rule(AUTO, F1, Truth(np.array([0, 1, 0, 1]), 2, 1), output)


def test_costs_by_row_come_close_to_the_best_and_beat_any_single_threshold():
    (truth, chance, _), (unseen_truth, unseen, miss) = priced(0), priced(1)
    model = DISTORTIONS["balanced class weights"]
    rule = fit_rule(AUTO, COST, truth, model(chance))
    paid = expected_cost(unseen, rule.apply(model(unseen), unseen_truth.costs).predicted, miss)
    assert rule.threshold is None
    assert paid < 1.03 * expected_cost(unseen, unseen >= 1 / (1 + miss), miss)
    assert paid < 0.9 * min(expected_cost(unseen, unseen >= t, miss) for t in np.r_[0:1:0.01])


@pytest.mark.parametrize("form", ["calibrated", "balanced", "margins"])
def test_many_classes_get_the_answer_of_least_expected_cost(form):
    cells, tilt = np.array([[0, 1, 2], [3, 0, 1], [15, 6, 0.0]]), np.array([1.0, 0, -1.5])
    rng = np.random.default_rng(0)
    signal = 1.3 * rng.normal(size=(15_000, 3))
    chance = softmax(signal + tilt, axis=1)
    values = (chance.cumsum(axis=1) < rng.random((15_000, 1))).sum(axis=1)
    output = {
        "calibrated": Output(values * 0, chance),
        "balanced": Output(values * 0, softmax(signal, axis=1)),
        "margins": Output(values * 0, margins=signal - signal.mean(axis=1, keepdims=True)),
    }[form]
    seen, unseen = slice(5000), slice(5000, None)
    truth = Truth(values, 3, costs=Costs(cells)).take(seen)
    rule = fit_rule(Policy(), COST, truth, output.take(seen))
    answers = rule.apply(output.take(unseen), truth.costs).predicted
    risks = chance[unseen] @ cells
    assert risks[np.arange(10_000), answers].mean() < 1.03 * risks.min(axis=1).mean()


@pytest.mark.parametrize("growth", [0.0, 0.2])
def test_regression_aims_at_the_quantile_that_the_costs_imply(growth):
    rng = np.random.default_rng(0)
    centre = rng.uniform(5, 200, 25_000)
    spread = 1 + growth * centre
    truth = Truth(centre + spread * rng.normal(size=25_000), costs=Costs(under=9, over=1))
    seen, unseen = slice(5000), slice(5000, None)
    rule = fit_rule(Policy(), COST, truth.take(seen), Output(centre[seen]))
    paid = COST.score(truth.take(unseen), rule.apply(Output(centre[unseen])))
    best = COST.score(truth.take(unseen), Output((centre + spread * norm.ppf(0.9))[unseen]))
    assert paid < 1.01 * best


@pytest.mark.parametrize("name", ["pinball@0.8", "expectile@0.8"])
def test_auto_finds_the_best_constant_shift_for_an_asymmetric_metric(name):
    rng, metric = np.random.default_rng(0), get_metric(name)
    truth = Truth(rng.exponential(size=300), weight=rng.random(300))
    output = Output(np.zeros(300))
    reached = metric.score(truth, fit_rule(AUTO, metric, truth, output).apply(output))
    tried = [metric.score(truth, Output(np.full(300, c))) for c in np.r_[0:3:0.01]]
    assert reached <= min(tried) + 1e-12
