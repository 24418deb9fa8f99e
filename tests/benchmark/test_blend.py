"""The blend is ranked, saved, ranked again and explained like any model."""

import json
import re

import generated
import numpy as np
import pandas as pd
import pytest

from fitrank import Benchmark, load_model, load_results

UNLIKE = [
    {"name": "ridge", "params": {"alpha": [1]}},
    {"name": "knn", "params": {"n_neighbors": [3]}},
    {"name": "decision_tree", "params": {"min_samples_leaf": [4]}},
]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 4)), columns=list("abcd"))
    return frame.assign(y=frame.a + frame.b * frame.c + 2 * (frame.d > 0) + rng.normal(size=400))


def run(table, **sections):
    return generated.run(table, UNLIKE, evaluation={"blend": True}, **sections)


@pytest.fixture(scope="module")
def results(table):
    return run(table)


def test_it_is_there_by_default_only_when_the_models_are_chosen(table):
    assert Benchmark(table, "y").validate().evaluation.blend
    assert Benchmark(table, "y", models=["auto", "knn"]).validate().evaluation.blend
    assert not Benchmark(table, "y", models=UNLIKE).validate().evaluation.blend


def test_the_saved_blend_is_the_weighted_mean_of_its_members(results, table, tmp_path):
    assert results.verdict().saved == "blend"
    weights = load_results(results.export(tmp_path / "run")).leaderboard().best_params[0]
    by_name = {model["name"]: model for model in UNLIKE}
    mean = sum(
        weight * generated.run(table, [by_name[name]]).best_model().predict(table)
        for name, weight in json.loads(weights).items()
    )
    model = load_model(tmp_path / "run")
    np.testing.assert_allclose(model.predict(table), mean, atol=0.01)
    np.testing.assert_allclose(model.contributions(table[:5]).sum(axis=1), model.predict(table[:5]))


def test_its_test_score_is_that_of_the_saved_model(results, table):
    new = table.drop(results.oof_predictions().index)
    error = np.sqrt(np.mean((results.best_model().predict(new) - new.y) ** 2))
    assert results.verdict().test.value == pytest.approx(error)


def test_ranking_again_chooses_its_weights_as_a_fresh_run_would(results, table):
    again = results.rerank("median_absolute_error")
    fresh = generated.run(
        table, UNLIKE, evaluation={"blend": True, "primary_metric": "median_absolute_error"}
    )
    assert again.leaderboard().best_params.equals(fresh.leaderboard().best_params)
    assert again.leaderboard().model.tolist().count("blend") == 1
    np.testing.assert_allclose(again.best_model().predict(table), fresh.best_model().predict(table))


def test_the_verdict_says_what_a_tied_single_model_costs_to_run(table):
    results = run(table[:90])
    verdict, said = results.verdict(), " ".join(repr(results).split())
    assert verdict.winner == "blend" and len(verdict.tied) > 1
    assert "alone is tied with it, and takes" in said and "µs to predict a row" in said
    assert (
        sum(map(int, re.findall(r"(\d+)%", said.partition("mean of")[2].partition(".")[0]))) == 100
    )


def test_out_of_fold_predictions_are_in_the_users_own_labels():
    table = generated.mixed()
    results = generated.run(table, ["naive_bayes"], preprocessing="auto")
    predicted, chances = results.oof_predictions(), results.oof_proba()
    assert predicted.tolist() == chances.idxmax(axis=1).tolist()
    assert predicted.index.equals(chances.index)
