import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from fitrank import Benchmark
from fitrank.cli import invoke
from fitrank.decisions import Policy, fit_rule
from fitrank.errors import ConfigError, DataError
from fitrank.metrics import Output, Truth, get_metric, register_metric
from fitrank.systems import compare, interval, score

RNG = np.random.default_rng(0)
CHANCE = RNG.beta(1, 4, 300)
TRUTH = (RNG.random(300) < CHANCE).astype(int)
FLAGGED = (CHANCE > 0.3).astype(int)


def own_f1(truth, flagged):
    """Twice the hits, over the positives and the flags."""
    return 2 * (truth * flagged).sum() / (truth.sum() + flagged.sum())


def test_an_own_metric_gets_the_ties_and_intervals_of_the_built_in_one():
    register_metric("own", own_f1, needs_positive=True, bounds=(0, 1))
    systems = {"worse": 1 - FLAGGED, "good": FLAGGED, "close": (CHANCE > 0.29).astype(int)}
    own, built_in = (compare(TRUTH, systems, name, n_resamples=200) for name in ("own", "f1"))
    assert list(own.tied) == list(built_in.tied) == [True, True, False]
    np.testing.assert_allclose(own.iloc[:, 3:], built_in.iloc[:, 3:])


def test_a_threshold_is_tuned_for_an_own_metric():
    register_metric("own", own_f1, needs_positive=True)
    own, truth = get_metric("own"), Truth(TRUTH, 2, 1)
    output = Output((CHANCE > 0.5).astype(int), np.column_stack([1 - CHANCE, CHANCE]))
    decided = fit_rule(Policy("auto"), own, truth, output).apply(output, None)
    assert own.score(truth, decided) > own.score(truth, output) + 0.1


def test_an_own_metric_ranks_a_run_as_the_built_in_one_does():
    register_metric("own", own_f1, needs_positive=True)
    table = pd.DataFrame({"x": CHANCE, "y": np.where(TRUTH, "bad", "good")})
    common = {"target": "y", "positive": "bad", "models": ["naive_bayes"], "project": {"n_jobs": 1}}
    own, built_in = (
        Benchmark(data=table, evaluation={"primary_metric": name}, **common).run().leaderboard()
        for name in ("own", "f1")
    )
    assert own.cv_own[0] == pytest.approx(built_in.cv_f1[0])
    assert own.test_own[0] == pytest.approx(built_in.test_f1[0])


def test_a_total_gets_the_interval_of_its_mean_times_the_rows():
    register_metric("total", lambda y, p: abs(y - p).sum(), task="regression")
    register_metric("each", lambda y, p: abs(y - p), task="regression", per_unit=True)
    total, mean = (interval(name, TRUTH, CHANCE) for name in ("total", "each"))
    assert total == pytest.approx(np.multiply(mean, len(TRUTH)))


def test_the_function_sees_the_users_labels_or_one_for_the_positive_class():
    register_metric("cats", lambda truth, predicted: np.mean(predicted == "cat"))
    assert score("cats", ["cat", "dog", "dog", "ant"], ["cat", "cat", "cat", "dog"]) == 0.75
    register_metric("own_ap", sk.average_precision_score, needs="scores", needs_positive=True)
    labels, weight = np.where(TRUTH, "bad", "good"), CHANCE + 1
    expected = sk.average_precision_score(TRUTH, CHANCE, sample_weight=weight)
    assert score("own_ap", labels, CHANCE, positive="bad", weight=weight) == pytest.approx(expected)


def test_a_function_cannot_alter_the_outputs_or_ignore_the_weights():
    register_metric("sorter", lambda y, p: p.sort() or 0, task="regression")
    predicted = CHANCE.copy()
    score("sorter", TRUTH, predicted)
    np.testing.assert_array_equal(predicted, CHANCE)
    with pytest.raises(DataError, match="sample_weight"):
        score("sorter", TRUTH, predicted, weight=CHANCE)


def test_a_function_that_fails_gives_a_reason():
    register_metric("broken", lambda y, p: 1 / 0)
    with pytest.raises(DataError, match="broken failed: ZeroDivisionError"):
        score("broken", TRUTH, FLAGGED)


def test_an_own_metric_can_be_of_another_field():
    @register_metric("exact", needs="transcripts", per_unit=True)
    def exact(references, texts):
        return np.equal(references, texts)

    assert score("exact", ["a b", "c"], ["a b", "d"]) == 0.5


def test_an_own_metric_is_listed_and_explained(capsys):
    register_metric("own", own_f1, trap="It is mine.")
    invoke(["list", "metrics", "--task", "classification"])
    assert "Twice the hits" in capsys.readouterr().out
    invoke(["explain", "own"])
    assert "It is mine." in capsys.readouterr().out


@pytest.mark.parametrize("name", ["f1", "rmse", "fbeta", "neg_own", "own@2"])
def test_a_name_that_is_taken_or_could_not_be_typed_is_refused(name):
    with pytest.raises(ConfigError, match=name):
        register_metric(name, own_f1)
