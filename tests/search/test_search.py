"""The race, the budget, and their independence of the number of cores."""

import time
from concurrent.futures import Future

import generated
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge

from fitrank.search import Budget
from fitrank.workers import LocalPool

MODELS = [
    {"name": "logistic_regression", "params": {"C": [1e-6, 0.1, 1]}},
    {"name": "knn", "params": {"n_neighbors": [1, 5, 15]}},
    {"name": "random_forest", "params": {"n_estimators": [2, 10], "max_depth": [1, None]}},
    {"name": "lightgbm", "params": {"n_estimators": [1, 10]}},
    {"class": "sklearn.dummy.DummyClassifier"},
]


@pytest.mark.parametrize(
    "evaluation", [{"search": "grid"}, {"search": "race"}, {"search": "race", "time_budget": 600}]
)
def test_results_do_not_depend_on_the_number_of_cores(evaluation):
    table = generated.classes(600)
    one = generated.run(table, MODELS, evaluation=evaluation)
    # A timeout keeps every fit in a worker.
    in_workers = evaluation | {"fit_timeout": 600}
    three = generated.run(table, MODELS, evaluation=in_workers, project={"n_jobs": 3})
    for table in ("leaderboard", "trials"):
        frames = (generated.without_times(getattr(results, table)()) for results in (one, three))
        pd.testing.assert_frame_equal(*frames, check_exact=True)
    assert one.verdict() == three.verdict()


def shuffle_workers(monkeypatch, seed):
    """Sixteen workers whose jobs end in a random order. Returns the list of their trials."""
    calls, trials, random = {}, [], np.random.default_rng(seed)

    def start(pool, setup, size):
        pool.setup, pool.size, pool.state = setup, 16, setup.make_state()

    def submit(pool, function, timeout, fallback):
        calls[future := Future()] = function
        return future

    def wait(pool, futures, timeout):
        future = futures[random.integers(len(futures))]
        future.set_result(calls.pop(future)(pool.state))
        trials.extend(future.result())

    stop, close = (lambda pool, future: calls.pop(future)), (lambda pool: None)
    methods = {"__init__": start, "submit": submit, "wait": wait, "stop": stop, "close": close}
    for name, method in methods.items():
        monkeypatch.setattr(LocalPool, name, method)
    return trials


@pytest.mark.parametrize("seed", range(3))
def test_trials_that_idle_workers_run_ahead_change_no_result(seed, monkeypatch):
    table, race = generated.numbers(600, seed=seed), {"search": "race", "fit_timeout": 600}
    last_fold = generated.run(table, ["ridge"])._run.scoring.splits.folds[-1][1]
    models = [
        {"name": "ridge", "params": {"alpha": [1, 300, 1e4]}},
        {"name": "knn", "params": {"n_neighbors": [1, 10, 30]}},
        {"name": "decision_tree", "params": {"max_depth": [1, 4, None]}},
        # It loses the race before it gets to the fold on which it would fail.
        Fragile(table.x0[last_fold[0]], alpha=1e9),
    ]
    alone = generated.run(table, models, evaluation={"search": "race"})

    trials = shuffle_workers(monkeypatch, seed)
    many = generated.run(table, models, evaluation=race)
    frames = (generated.without_times(results.trials()) for results in (alone, many))
    pd.testing.assert_frame_equal(*frames, check_exact=True)
    assert many.verdict() == alone.verdict()
    assert len(trials) > (many.trials().status == "ok").sum() + len(models)


def test_for_a_blend_each_candidate_finishes_unless_it_is_hopeless():
    models = ["ridge", "knn", "decision_tree", {"class": "sklearn.dummy.DummyRegressor"}]
    for blend, finishers in ((False, {"ridge"}), (True, {"ridge", "knn", "decision_tree"})):
        evaluation = {"search": "race", "blend": blend}
        results = generated.run(generated.numbers(3000), models, evaluation=evaluation)
        assert set(generated.ranked(results).index) - {"blend"} == finishers


def test_a_race_drops_what_is_behind_and_ranks_only_on_complete_folds():
    grid, race = (
        generated.run(generated.classes(1500), MODELS, evaluation={"search": s})
        for s in ("grid", "race")
    )
    trials, full = race.trials(), grid.trials()
    ran = trials.status == "ok"
    assert 0.2 < ran.mean() < 0.7
    np.testing.assert_array_equal(trials.score[ran], full.score[ran])
    board = race.leaderboard().set_index("model")
    assert board.status["DummyClassifier"] == "dropped" and pd.isna(
        board["rank"]["DummyClassifier"]
    )
    for model, row in generated.ranked(race).iterrows():
        chosen = trials[(trials.model == model) & (trials.params == row.best_params)]
        assert (chosen.status == "ok").sum() == 5
    best = grid.leaderboard().iloc[0]
    assert board.cv_f1_weighted.iloc[0] >= best.cv_f1_weighted - 0.25 * best.cv_std


class Fragile(RegressorMixin, BaseEstimator):
    """Good, until it is asked about a marked row."""

    def __init__(self, marked=0.0, alpha=1.0):
        self.marked, self.alpha = marked, alpha

    def fit(self, X, y):
        self.ridge_ = Ridge(self.alpha).fit(X, y)
        return self

    def predict(self, X):
        if (X.x0 == self.marked).any():
            raise RuntimeError("broke late")
        return self.ridge_.predict(X)


def test_those_who_lost_to_a_leader_that_later_fails_get_back_into_the_race():
    table, weak = generated.numbers(1000), {"name": "ridge", "params": {"alpha": [1e4, 1e6]}}
    last_fold = generated.run(table, [weak])._run.scoring.splits.folds[-1][1]
    race = {"search": "race"}
    sound = generated.run(table, [Fragile(), weak], evaluation=race).leaderboard()
    assert sound.set_index("model").status["ridge"] == "dropped"
    results = generated.run(table, [Fragile(table.x0[last_fold[0]]), weak], evaluation=race)
    assert results.verdict().winner == "ridge"
    assert "broke late" in results.leaderboard().set_index("model").error["Fragile"]


class Endless(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        time.sleep(3600)


@pytest.mark.parametrize("search", ["grid", "race"])
def test_a_budget_stops_what_would_never_end_and_leaves_a_ranked_model(search):
    table, evaluation = generated.numbers(), {"time_budget": 0.01, "search": search}
    results = generated.run(
        table, [Endless(), "ridge"], evaluation=evaluation, project={"n_jobs": 2}
    )
    board = results.leaderboard().set_index("model")
    assert board.status["Endless"] == "dropped" and "time budget" in board.error["Endless"]
    assert board.test_r2["ridge"] > 0.5
    assert len(results.best_model().predict(table)) == len(table)


def test_a_budget_gives_up_an_endless_first_candidate_for_the_next():
    evaluation = {"time_budget": 0.01}
    models = [Endless(), Fragile()]
    results = generated.run(
        generated.numbers(), models, evaluation=evaluation, project={"n_jobs": 2}
    )
    assert results.verdict().winner == "Fragile"


def test_a_budget_keeps_back_the_final_fits_of_a_blends_members():
    fold_s, final_fits = [1.0, 2.0, 3.0, 50.0], 5
    alone, blended = (Budget(20, 100, 0, final_fits, n).search_end(fold_s, 1) for n in (1, 3))
    assert blended < 100 - final_fits * sum(fold_s[:3]) < alone
