import numpy as np
from ranking_cases import RMSE, judge_of

from fitrank import register_metric
from fitrank.metrics import Output, Truth
from fitrank.ranking import survivors

Y = np.zeros(2000)


def noise(seed):
    values = np.random.default_rng(seed).standard_normal(400)
    return values / np.sqrt(np.mean(values**2))


def after_one_fold(*entries, metric=RMSE, keep_each=False, **layout):
    judge = judge_of(Truth(Y), metric, **layout)
    return survivors(judge, 1, [(owner, Output(errors)) for owner, errors in entries], keep_each)


def test_a_setting_close_behind_goes_on_and_one_far_behind_does_not():
    entries = (0, 1.5 * noise(0)), (0, 1.02 * noise(1)), (0, noise(2))
    assert after_one_fold(*entries) == [False, True, True]


def test_of_near_twins_only_the_earliest_goes_on():
    assert after_one_fold((0, 1.001 * noise(0)), (0, noise(0))) == [True, False]


def test_a_candidate_is_given_more_time_than_a_setting():
    assert after_one_fold((0, noise(0)), (0, 1.11 * noise(1))) == [True, False]
    assert after_one_fold((0, noise(0)), (1, 1.11 * noise(1))) == [True, True]
    assert after_one_fold((0, noise(0)), (1, 1.5 * noise(1))) == [True, False]


def test_for_a_blend_a_losing_candidate_keeps_its_best_setting_unless_it_is_hopeless():
    entries = (0, noise(0)), (1, 1.9 * noise(1)), (1, 1.5 * noise(2)), (2, 2.1 * noise(3))
    assert after_one_fold(*entries) == [True, False, False, False]
    assert after_one_fold(*entries, keep_each=True) == [True, False, True, False]


def test_an_unscorable_setting_is_left_for_the_judge_and_does_not_lead():
    broken = np.append(np.zeros(399), np.nan)
    assert after_one_fold((0, broken), (0, noise(0)), (0, 2 * noise(1))) == [True, True, False]


def test_nothing_is_dropped_without_evidence_that_resampling_can_judge():
    entries = (0, noise(0)), (0, 9 * noise(1))
    assert after_one_fold(*entries, metric="max_error") == [True, True]
    assert after_one_fold(*entries, ordered=True) == [True, True]
    assert after_one_fold(*entries, units=np.arange(2000) // 400) == [True, True]


def test_equally_good_candidates_are_rarely_dropped():
    rng = np.random.default_rng(0)
    runs = [after_one_fold(*enumerate(rng.standard_normal((8, 400)))) for _ in range(100)]
    assert np.mean([all(keep) for keep in runs]) >= 0.97


def test_a_users_function_is_called_sparingly_and_races_as_fairly():
    calls, rng = [], np.random.default_rng(0)

    @register_metric("raced_error", task="regression", greater_is_better=False)
    def raced_error(truth, predicted):
        calls.append(len(truth))
        return np.sqrt(np.mean((truth - predicted) ** 2))

    entries = (0, noise(0)), (1, 1.5 * noise(1))
    assert after_one_fold(*entries, metric="raced_error") == [True, False]
    assert len(calls) < 50
    equals = (enumerate(rng.standard_normal((8, 400))) for _ in range(100))
    assert np.mean([all(after_one_fold(*each, metric="raced_error")) for each in equals]) >= 0.95
