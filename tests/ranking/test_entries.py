import numpy as np
import pytest
from ranking_cases import RMSE, candidate, judge_of, lazy_candidates, scored
from sklearn.metrics import mean_absolute_error

from fitrank.metrics import Output, Truth, Unscorable, get_metric
from fitrank.ranking import Predictions, cv_score

Y = np.linspace(1, 5, 50)


def test_the_first_of_equal_best_settings_is_chosen():
    entry = judge_of(Truth(Y), RMSE).choose(candidate("a", Y + 2, Y + 1, Y + 1))
    assert (entry.setting, entry.score) == (1, pytest.approx(1))


def test_a_setting_without_every_fold_never_wins():
    dropped = Predictions({}, "dropped", Output(Y[:20]), (0.0, 0.0))
    entry = judge_of(Truth(Y), RMSE).choose(candidate("a", dropped, Y + 1))
    assert entry.setting == 1
    assert entry.trial_scores[0] == (0, 0)


def test_an_unscorable_setting_costs_only_itself():
    judge = judge_of(Truth(Y), "root_mean_squared_log_error")
    entry = judge.choose(candidate("a", Y - 9, Y + 1))
    assert (entry.status, entry.setting) == ("ok", 1)
    assert "undefined" in entry.setting_errors[0]


@pytest.mark.parametrize(
    ("statuses", "outcome"),
    [
        (["failed"], "failed"),
        (["failed", "timeout"], "timeout"),
        (["failed", "dropped"], "dropped"),
    ],
)
def test_a_candidate_without_a_finished_setting_says_why(statuses, outcome):
    settings = [Predictions({}, status, None, (), f"why {status}") for status in statuses]
    judge = judge_of(Truth(Y), RMSE)
    entry = judge.choose(candidate("a", *settings))
    assert (entry.status, entry.score, entry.error) == (outcome, None, f"why {outcome}")
    with pytest.raises(Unscorable):
        cv_score(entry, judge.validation, judge.metric)


def test_a_secondary_score_is_the_mean_over_folds():
    guess = Y + np.random.default_rng(0).standard_normal(50)
    judge = judge_of(Truth(Y), RMSE, n_folds=3)
    folds = [mean_absolute_error(Y[fold], guess[fold]) for fold in judge.validation.folds]
    entry = judge.choose(candidate("a", guess))
    score = cv_score(entry, judge.validation, get_metric("mean_absolute_error"))
    assert score == pytest.approx(np.mean(folds))


def test_the_threshold_decides_for_models_and_not_for_baselines():
    y = np.tile([0, 0, 0, 1], 25)
    judge = judge_of(Truth(y, 2, 1), "f1", threshold=0.1)
    model = judge.choose(candidate("a", scored(0.05 + 0.1 * y)))
    assert (model.score, model.rule.threshold) == (1, 0.1)
    assert not judge.choose(lazy_candidates(judge)[0]).output.predicted.any()


def test_an_unfinished_repeat_does_not_change_how_the_finished_one_is_decided():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    output = scored(0.2 * y + 0.8 * rng.random(200))
    judge = judge_of(Truth(y, 2, 1), "accuracy", n_folds=10, threshold="auto", repeats=2)
    whole, partial = judge.decide(output), judge.decide(output.take(slice(140)))
    assert np.array_equal(partial.predicted[:100], whole.predicted[:100])
