import numpy as np
import pytest
from ranking_cases import RMSE, candidate, judge_of, scored
from scipy.special import expit

from fitrank.decisions import Constraint
from fitrank.metrics import Costs, Output, Truth, all_metrics, metric_name
from fitrank.ranking import BLEND, Predictions, blend, mix, rank

Y = np.random.default_rng(1).normal(50, 10, 1000)


def off_by(size, seed):
    return Y + size * np.random.default_rng(seed).standard_normal(len(Y))


def weights_of(blended):
    return {member.label: member.weight for member in blended.settings[0].members}


def two_classes(rows, n_views, rarity=0.0):
    rng = np.random.default_rng(0)
    log_odds = 2 * rng.standard_normal(rows) - rarity
    views = [scored(expit(log_odds + 1.5 * rng.standard_normal(rows))) for _ in range(n_views)]
    y = (rng.random(rows) < expit(log_odds)).astype(int)
    return y, [candidate(str(index), view) for index, view in enumerate(views)]


def test_independent_errors_are_weighed_by_their_precision():
    candidates = [
        candidate("a", off_by(1, 2)),
        candidate("b", off_by(2, 3)),
        candidate("c", Y + 40),
    ]
    judge = judge_of(Truth(Y), RMSE)
    blended = blend(judge, candidates)
    assert weights_of(blended) == pytest.approx({"a": 0.8, "b": 0.2}, abs=0.05)
    ranking = rank(judge, [*candidates, blended], 0)
    assert ranking.tied == (BLEND,)
    assert ranking.expected.value == pytest.approx(np.sqrt(0.8), abs=0.04)


def test_a_member_is_a_candidates_best_setting():
    candidates = [candidate("a", off_by(3, 4), off_by(1, 2)), candidate("b", off_by(1, 3))]
    members = blend(judge_of(Truth(Y), RMSE), candidates).settings[0].members
    assert {(each.label, each.setting) for each in members} == {("a", 1), ("b", 0)}


def test_there_is_no_blend_where_nothing_helps_the_best():
    judge, best = judge_of(Truth(Y), RMSE), candidate("a", Y + 1)
    assert blend(judge, [best, candidate("copy", Y + 1), candidate("worse", Y + 2)]) is None
    unfit = [
        candidate("mean", Y - 1, baseline=True),
        candidate("begun", Predictions({}, "dropped", Output(Y[:200] - 1), (0,))),
    ]
    assert blend(judge, [best, *unfit]) is None


def test_a_classifier_without_probabilities_stays_out():
    y, candidates = two_classes(500, 2)
    margins = candidate("svm", Output(y, None, y - 0.5))
    blended = blend(judge_of(Truth(y, 2, 1), "roc_auc"), [*candidates, margins])
    assert weights_of(blended).keys() == {"0", "1"}


@pytest.mark.parametrize(("ordered", "changed"), [(False, [0, 1, 3, 4]), (True, [3, 4])])
def test_a_folds_truth_moves_only_the_weights_of_folds_that_may_see_it(ordered, changed):
    a, b = off_by(1, 2), off_by(1, 3)
    other = np.where(np.arange(1000) // 200 == 2, a, Y)
    before, after = (
        blend(judge_of(Truth(y), RMSE, ordered=ordered), [candidate("a", a), candidate("b", b)])
        .settings[0]
        .output.predicted.reshape(5, -1)
        for y in (Y, other)
    )
    assert np.flatnonzero((before != after).any(axis=1)).tolist() == changed


def test_a_blend_of_tuned_guesses_is_expected_to_score_as_a_guess():
    rng = np.random.default_rng(0)
    truth, scores, expected = Truth(np.tile([0, 1], 100), 2, 1), [], []
    for seed in range(15):
        judge = judge_of(truth, "roc_auc")
        guesses = [
            candidate(name, *map(scored, rng.uniform(0.4, 0.6, (10, 200)))) for name in "abc"
        ]
        if blended := blend(judge, guesses):
            ranking = rank(judge, [*guesses, blended], seed)
            scores.append(judge.choose(blended).score)
            expected.append(ranking.expectations[BLEND].value)
    assert np.mean(scores) > 0.55
    assert np.mean(expected) - 0.5 < 0.3 * (np.mean(scores) - 0.5)


@pytest.mark.parametrize(
    ("metric", "costs", "threshold"),
    [
        ("cost", Costs(np.array([[0.0, 1], [5, 0]])), None),
        ("f1", None, "auto"),
        ("precision", None, Constraint("recall", 0.8)),
        ("f1_macro", None, None),
        ("average_precision", None, None),
    ],
)
def test_a_blend_of_unlike_classifiers_wins(metric, costs, threshold):
    y, candidates = two_classes(3000, 4, rarity=1.0)
    judge = judge_of(Truth(y, 2, 1, costs=costs), metric, threshold=threshold)
    assert rank(judge, [*candidates, blend(judge, candidates)], 0).winner.label == BLEND


@pytest.mark.parametrize(
    "metric", [m.name for m in all_metrics() if "regression" in m.tasks and m.resamplable]
)
def test_errors_that_cancel_are_blended_under_any_metric(metric):
    truth = Truth(Y, costs=Costs(under=3, over=1) if metric == "cost" else None, naive_error=Y)
    errors = off_by(1, 2) - Y
    blended = blend(
        judge_of(truth, metric), [candidate("a", Y + errors), candidate("b", Y - errors)]
    )
    assert weights_of(blended) == {"a": 0.5, "b": 0.5}


def test_a_large_table_keeps_its_rare_class_for_a_function_that_takes_no_weights():
    def right(truth, predicted):
        return np.mean(truth == predicted)

    y, candidates = two_classes(60_000, 2, rarity=6.0)
    blended = blend(judge_of(Truth(y, 2, 1), metric_name(right)), candidates)
    assert weights_of(blended) == pytest.approx({"0": 0.5, "1": 0.5}, abs=0.2)


def test_a_mix_of_probabilities_answers_its_likeliest_class():
    mixed = mix([scored(np.array([0.9, 0.6])), scored(np.array([0.4, 0.4]))], [0.25, 0.75])
    assert mixed.probabilities[:, 1] == pytest.approx([0.525, 0.45])
    assert mixed.predicted.tolist() == [1, 0]
