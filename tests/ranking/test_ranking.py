import numpy as np
import pytest
from ranking_cases import RMSE, candidate, judge_of, lazy_candidates, right_at, scored
from scipy import stats

from fitrank.decisions import Constraint
from fitrank.errors import SearchError
from fitrank.metrics import Costs, Output, Truth, all_metrics, get_metric
from fitrank.ranking import OUT_OF_TIME, Predictions, agreement, expected_score, rank, winners_under

Y = np.random.default_rng(1).normal(50, 10, 500)
CLASSES = Truth(np.tile([0, 1], 100), 2, 1)
BROKEN = candidate("broken", Predictions({}, "failed", None, (), "It broke."))


def off_by(size, seed):
    return Y + size * stats.zscore(np.random.default_rng(seed).standard_normal(len(Y)))


def ranked(truth, metric, *candidates):
    judge = judge_of(truth, metric)
    return rank(judge, [*candidates, *lazy_candidates(judge)], seed=0)


def test_ok_rows_come_first_and_equal_scores_keep_their_order():
    ranking = ranked(
        Truth(Y), RMSE, BROKEN, candidate("c", Y + 99), candidate("b", Y + 1), candidate("a", Y + 1)
    )
    assert [s.status for s in ranking.entries] == ["ok"] * 3 + ["baseline"] * 2 + ["failed"]
    assert [s.label for s in ranking.entries[:3]] == ["b", "a", "c"]
    assert ranking.tied == ("b", "a")


def test_when_every_candidate_fails_the_error_gives_the_reasons():
    with pytest.raises(SearchError, match="broken: It broke"):
        ranked(Truth(Y), RMSE, BROKEN)


def test_the_simplest_tied_candidate_within_one_standard_error_is_recommended():
    ranking = ranked(
        Truth(Y),
        RMSE,
        candidate("best", off_by(1, 0), complexity=9),
        candidate("close", off_by(1.015, 2), complexity=5),
        candidate("tied", off_by(1.07, 3), complexity=2),
        candidate("worse", off_by(1.5, 4), complexity=1),
    )
    assert ranking.tied == ("best", "close", "tied")
    assert ranking.recommended.label == "close"
    assert ranking.beats_baseline


def test_a_candidate_ruined_by_one_wild_prediction_is_not_tied():
    wild = off_by(1, 2)
    wild[7] = 1e9
    ranking = ranked(Truth(Y), RMSE, candidate("sound", off_by(1, 0)), candidate("wild", wild))
    assert ranking.tied == ("sound",)
    assert ranking.expected.high < 1.2


def test_a_model_worse_than_the_mean_is_not_tied_however_noisy_the_sample():
    y, noise = Y[:30], off_by(1, 0)[:30] - Y[:30]
    close = y.mean() + 0.05 * (y - y.mean()) + noise
    judge = judge_of(Truth(y), RMSE, ordered=True)
    wild = candidate("wild", y + noise**3 * 8)
    ranking = rank(judge, [candidate("close", close), wild, *lazy_candidates(judge)], 0)
    assert judge.choose(wild).score > ranking.best_baseline.score > ranking.winner.score
    assert (ranking.tied, ranking.beats_baseline) == (("close",), False)
    assert rank(judge, [candidate("close", close), wild], 0).tied == ("close", "wild")


def test_a_constraint_that_the_rows_cannot_assure_is_said_to_be_out_of_reach():
    truth = Truth((np.arange(200) % 20 == 0).astype(int), 2, 1)
    judge = judge_of(truth, "f1", threshold=Constraint("recall", 0.95))
    ranking = rank(judge, [candidate("a", scored(0.1 + 0.8 * truth.values))], 0)
    assert "A recall of 0.95 is out of reach" in ranking.notes_on(ranking.winner)[0]


def test_a_precision_that_no_threshold_has_is_seldom_promised_by_the_luckiest_setting():
    rng, promised = np.random.default_rng(0), 0
    for _ in range(40):
        signal = rng.normal(size=800)
        y = (rng.random(800) < 0.7 / (1 + np.exp(0.8 - 2.5 * signal))).astype(int)
        views = 1 / (1 + np.exp(-signal - 0.35 * rng.normal(size=(8, 800))))
        judge = judge_of(Truth(y, 2, 1), "recall", threshold=Constraint("precision", 0.7))
        entry = judge.choose(candidate("a", *map(scored, views)))
        promised += entry.status == "ok" and not entry.shortfall
    assert promised <= 1


def test_a_candidate_that_may_break_a_constraint_gives_way_to_one_that_keeps_it():
    y = np.tile([0, 1], 500)
    sound = scored(np.where(np.arange(1000) // 2 % 5 == 0, 0.1 + 0.8 * y, 0.1))
    barely = scored(np.where(np.arange(1000) // 2 % 4 == 0, 0.9, 0.1 + 0.8 * y))
    judge = judge_of(Truth(y, 2, 1), "recall", threshold=Constraint("precision", 0.79))
    ranking = rank(judge, [candidate("barely", barely), candidate("sound", sound)], 0)
    assert (ranking.winner.label, ranking.notes_on(ranking.winner)) == ("sound", [])
    assert "out of reach" in ranking.entries[1].error


@pytest.mark.parametrize("in_folds", [5, 0])
def test_the_expected_macro_average_leaves_out_classes_too_rare_for_every_fold(in_folds):
    y = np.tile([0, 1], 150)
    guess = y.copy()
    y[: 60 * in_folds : 60] = np.arange(2, 2 + in_folds)
    ranking = ranked(Truth(y, 7), "f1_macro", candidate("a", guess))
    assert ranking.averaged == (0, 1)
    assert ranking.expected.value > 0.98
    assert (ranking.winner.score < 0.7) == bool(ranking.notes) == bool(in_folds)


def test_the_best_of_many_guesses_is_expected_to_score_as_a_guess():
    rng = np.random.default_rng(0)
    rankings = [
        ranked(CLASSES, "accuracy", candidate("a", *rng.integers(2, size=(30, 200))))
        for _ in range(25)
    ]
    optimism = np.mean([each.winner.score for each in rankings]) - 0.5
    assert abs(np.mean([each.expected.value for each in rankings]) - 0.5) < 0.3 * optimism
    assert not any(each.beats_baseline for each in rankings)


def test_settings_that_the_race_dropped_lower_the_expected_score():
    guesses = np.random.default_rng(0).integers(2, size=(30, 200))
    leader, *behind = sorted(guesses, key=lambda guess: np.sum(guess[:80] != CLASSES.values[:80]))
    dropped = [Predictions({}, "dropped", Output(guess[:80]), (0, 0)) for guess in behind]
    alone = ranked(CLASSES, "accuracy", candidate("a", leader))
    raced = ranked(CLASSES, "accuracy", candidate("a", leader, *dropped))
    assert raced.expected.value < alone.expected.value - 0.02


def test_a_clear_winner_keeps_its_score():
    ranking = ranked(Truth(Y), RMSE, candidate("a", off_by(1, 0), off_by(3, 2)))
    assert ranking.expected == ranking.intervals["a"]


def test_each_ranked_candidate_expects_its_own_corrected_score():
    tuned = candidate("tuned", *(off_by(1.04, seed) for seed in range(2, 12)))
    ranking = ranked(Truth(Y), RMSE, candidate("a", off_by(1, 0)), tuned, candidate("c", Y + 3))
    _, second, last = ranking.entries[:3]
    assert ranking.expected_of(second).value > max(second.score, ranking.expected.value - 1e-12)
    assert ranking.expected_of(last).value == pytest.approx(3)


def test_one_output_expects_what_a_lone_candidate_does():
    alone = ranked(Truth(Y), RMSE, candidate("a", off_by(1, 0)))
    assert expected_score(judge_of(Truth(Y), RMSE), Output(off_by(1, 0)), 0) == alone.expected


def test_a_setting_that_the_budget_cut_short_hardly_widens_the_interval():
    errors = np.random.default_rng(0).standard_normal(500) * np.repeat([149, 60, 110, 70, 90], 100)
    judge, done = judge_of(Truth(Y), RMSE, ordered=True), candidate("done", Y + errors)
    begun = Predictions({}, "dropped", Output((Y + 0.97 * errors)[:100]), (0,), OUT_OF_TIME)
    alone, hurried = (
        rank(judge, each, 0).expected for each in ([done], [done, candidate("b", begun)])
    )
    assert (hurried.low, hurried.high) == pytest.approx((alone.low, alone.high), rel=0.05)


def test_a_blind_mix_of_answers_that_outscores_the_baselines_does_not_beat_them():
    rng = np.random.default_rng(0)
    truth = Truth((rng.random(100_000) < 0.27).astype(int), 2, 1)
    ranking = ranked(truth, "f1_weighted", candidate("a", (rng.random(100_000) < 0.1).astype(int)))
    assert ranking.intervals["a"].low > ranking.best_baseline.score
    assert not ranking.beats_baseline


def test_a_perfect_winner_among_near_equals_still_gets_a_wide_interval():
    rng = np.random.default_rng(0)
    others = [right_at(CLASSES, 0.99, rng) for _ in range(9)]
    expected = ranked(CLASSES, "accuracy", candidate("a", CLASSES.values, *others)).expected
    assert expected.low < 0.985 < expected.value < expected.high == 1


def test_maximum_error_is_ranked_but_not_judged():
    ranking = ranked(Truth(Y), "max_error", candidate("a", Y + 1), candidate("b", Y + 1.001))
    assert ranking.tied == ("a",)
    assert ranking.expected.low == ranking.expected.high == ranking.winner.score
    assert "cannot judge max_error" in ranking.notes[0]


@pytest.mark.parametrize("metric", [m for m in all_metrics() if m.tasks], ids=lambda m: m.name)
def test_every_metric_of_tables_gives_a_sound_verdict(metric):
    rng = np.random.default_rng(0)
    if "classification" in metric.tasks:
        n_classes = 3 if "top_k" in metric.name else 2
        y, costs = np.arange(300) % n_classes, Costs(1 - np.eye(2)) if metric.needs_costs else None
        truth = Truth(y, n_classes, 1, 1 + rng.random(300), costs)
        chances = rng.random((2, 300, n_classes)) + 0.3 * np.eye(n_classes)[y]
        outputs = [Output(c.argmax(axis=1), c / c.sum(axis=1, keepdims=True)) for c in chances]
    else:
        truth = Truth(Y, weight=1 + rng.random(500), naive_error=np.full(500, 2.0))
        outputs = [off_by(1, 0), off_by(1, 2)]
    ranking = ranked(truth, metric.name, *map(candidate, "ab", outputs, strict=True))
    assert ranking.tied[0] == ranking.winner.label
    assert metric.sign * (ranking.winner.score - ranking.expected.value) >= 0
    for each in (ranking.expected, *ranking.intervals.values()):
        assert metric.bounds[0] <= each.low <= each.value <= each.high <= metric.bounds[1]
    assert (ranking.expected.low < ranking.expected.high) == metric.resamplable


def test_another_metric_may_have_another_winner():
    y = CLASSES.values
    sure = scored(np.where(np.arange(200) < 4, 1.0 - y, y))
    unsure = scored(np.where(np.arange(200) < 10, 0.6 - 0.2 * y, 0.1 + 0.8 * y))
    judge = judge_of(CLASSES, "accuracy")
    ranking = rank(
        judge, [candidate("bare", y), *map(candidate, "su", [sure, unsure], strict=True)], 0
    )
    (other,) = winners_under(ranking, judge.validation, [get_metric("log_loss")])
    assert (other.winner, other.ranks) == ("u", {"u": 1, "s": 2})


@pytest.mark.parametrize("seed", range(5))
def test_agreement_equals_scipys_correlations_on_the_shared_labels(seed):
    order = np.random.default_rng(seed).permutation(8)
    found = agreement([*map(str, range(8)), "x"], [*map(str, order[:3]), "y", *map(str, order[3:])])
    assert found.kendall_tau == pytest.approx(stats.kendalltau(range(8), order).statistic)
    assert found.spearman == pytest.approx(stats.spearmanr(range(8), order).statistic)
    assert found.same_winner == (order[0] == 0)


def test_rankings_that_share_one_label_have_no_correlation():
    assert agreement(["a", "b"], ["a", "c"]).kendall_tau is None
