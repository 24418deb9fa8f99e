"""What the summary says is true of the run."""

import re
from dataclasses import replace

import generated
import numpy as np
import pytest

from fitrank.ranking import OUT_OF_TIME
from fitrank.report import summary
from fitrank.runs import conclude

LINEAR = {"name": "logistic_regression", "params": {"C": [1]}}
RIDGE = {"name": "ridge", "params": {"alpha": [1]}}
STUMPS = {"name": "decision_tree", "params": {"max_depth": [1, 2]}}


def said(results):
    return " ".join(repr(results).split())


@pytest.fixture(scope="module")
def raced():
    return generated.run(generated.numbers(300), [RIDGE, STUMPS], evaluation={"search": "race"})


def test_a_dropped_candidate_is_held_against_the_winner_on_the_folds_that_it_ran(raced):
    (dropped,) = raced.verdict().dropped
    trials = raced.trials().query("fold < @dropped.folds")
    means = trials.groupby(["model", "params"]).score.mean(skipna=False)
    assert (dropped.label, dropped.out_of_time) == ("decision_tree", False)
    assert dropped.score == pytest.approx(means["decision_tree"].min())
    assert dropped.winner_score == pytest.approx(means["ridge"].item())
    assert "The race dropped decision_tree as clearly behind." in said(raced)
    assert f": {dropped.score:.3f}, winner {dropped.winner_score:.3f})" in said(raced)
    row = raced.leaderboard().set_index("model").loc["decision_tree"]
    assert row.filter(like="cv_").isna().all()


def test_a_candidate_that_ran_out_of_time_is_not_said_to_be_behind(raced):
    run = raced._run
    winner, loser = run.candidates
    late = replace(loser.settings[1], output=None, fit_s=(), error=OUT_OF_TIME)
    loser = replace(loser, settings=(loser.settings[0], late))
    concluded = conclude(run.scoring, run.data, (winner, loser), run.refits, ())
    text = " ".join(summary(concluded).split())
    assert "Time ran out for decision_tree" in text and "behind" not in text


def test_a_lead_is_beyond_noise_only_where_noise_was_measured():
    results = generated.run(generated.numbers(), [RIDGE, STUMPS])
    assert "by more than noise" in said(results)
    assert "by more than noise" not in said(results.rerank("max_error"))


def test_the_lazy_answer_is_named_as_it_was_scored():
    table = generated.classes(weights=[0.7])
    results = generated.run(table.assign(y=np.where(table.y, "Yes", "No")), [LINEAR])
    assert 'Always answering "No" scores' in said(results.rerank("accuracy"))
    assert "Always giving the classes' shares" in said(results.rerank("log_loss"))


@pytest.mark.parametrize("kept", ["winner", "recommended"])
def test_when_the_simpler_candidate_is_not_the_winner_it_says_which_is_kept(kept):
    results = generated.run(
        generated.classes(),
        [LINEAR, "naive_bayes"],
        evaluation={"primary_metric": "f1"},
        decision={"threshold": "auto"},
        output={"model": kept},
    )
    verdict, own = results.verdict(), results.best_model().threshold_
    assert verdict.winner != verdict.recommended
    other = "recommended" if kept == "winner" else "winner"
    assert results.best_model().card.label == verdict.saved == getattr(verdict, kept)
    start = "The saved model is" if kept == "winner" else "Take"
    assert f"{start} {verdict.saved}" in said(results)
    assert verdict.threshold == own != verdict.alternative.threshold
    assert f"at least {own:.3g}" in said(results)
    assert verdict.alternative.label == getattr(verdict, other)
    assert f"set output.model to {other}" in said(results)
    scores = generated.ranked(results)["test_f1"]
    assert verdict.test.value == pytest.approx(scores[verdict.saved])
    assert verdict.alternative.test.value == pytest.approx(scores[verdict.alternative.label])


def test_a_changed_metric_stays_marked_until_the_first_one_is_back(raced):
    def marked(results):
        return any(finding.code == "metric-changed" for finding in results.verdict().findings)

    changed = raced.rerank("mae")
    assert marked(changed.rerank("mae")) and not marked(changed.rerank("rmse"))


def test_the_leaderboard_shows_first_the_parameter_that_was_searched():
    tree = {"name": "decision_tree", "params": {"ccp_alpha": [0], "max_depth": [2, 3]}}
    assert re.search(r"max_depth=\d ccp_alpha=0", repr(generated.run(generated.numbers(), [tree])))
