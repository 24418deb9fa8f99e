"""The cache, judged by the fits that really happen."""

import importlib
import os
import sqlite3
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import generated
import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import BernoulliNB
from sklearn.preprocessing import FunctionTransformer

from fitrank import Benchmark
from fitrank.cli import invoke
from fitrank.models import TRANSIENT, describe
from fitrank.search import cache_folder, cache_size

FOLDS = 3
# The saved model is fitted every time, since the cache holds predictions only.
FINAL = 1


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    x = random.normal(size=(90, 2))
    labels = np.where(x.sum(axis=1) > 0, "yes", "no")
    return pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "w": random.integers(1, 4, 90), "y": labels})


@pytest.fixture
def fits(monkeypatch):
    counts = Counter()

    def count(cls):
        fit = cls.fit

        def counted(self, X, y, sample_weight=None):
            counts[getattr(self, "alpha", "lda")] += 1
            return fit(self, X, y, *[] if sample_weight is None else [sample_weight])

        monkeypatch.setattr(cls, "fit", counted)

    count(BernoulliNB)
    count(LinearDiscriminantAnalysis)
    return counts


def bernoulli(*alphas):
    return {"class": "sklearn.naive_bayes.BernoulliNB", "params": {"alpha": list(alphas)}}


def run(table, models=None, seed=42, cache=True, **keys):
    sections = {"project": {"n_jobs": 1, "random_state": seed}, "evaluation": {"cv": FOLDS}}
    benchmark = Benchmark(table, "y", models=models or [bernoulli(1)], **sections | keys)
    return benchmark.run(cache=cache).leaderboard().drop(columns=["fit_s", "predict_us"])


def test_a_second_run_fits_only_the_model_to_save_and_ranks_the_same(table, fits):
    first = run(table)
    assert fits.pop(1) == FOLDS + FINAL
    pd.testing.assert_frame_equal(run(table), first)
    assert fits.total() == FINAL


def test_a_new_grid_value_or_model_fits_only_what_is_new(table, fits):
    run(table)
    fits.clear()
    run(table, [bernoulli(1, 2)])
    assert fits == {1: FINAL, 2: FOLDS}
    fits.clear()
    run(table, [bernoulli(1, 2), LinearDiscriminantAnalysis()])
    assert fits == {"lda": FOLDS + FINAL}


def with_cell(table, column, value):
    changed = table.copy()
    changed.loc[7, column] = value
    return changed


@pytest.mark.parametrize(
    "change",
    [
        lambda t: {"table": with_cell(t, "a", t.a[7] + 1e-9)},
        lambda t: {"table": with_cell(t, "y", "yes" if t.y[7] == "no" else "no")},
        lambda t: {"table": with_cell(t, "w", 9)},
        lambda t: {"seed": 1},
        lambda t: {"features": ["a"]},
        lambda t: {"preprocessing": {"all": {"columns": ["a"], "steps": ["scaler"]}}},
    ],
    ids=["cell", "label", "weight", "folds", "columns", "steps"],
)
def test_nothing_is_served_after_a_change(table, fits, change):
    run(table, weight="w")
    fits.clear()
    run(**{"table": table, "weight": "w"} | change(table))
    assert fits.total() == FOLDS + FINAL


@pytest.mark.parametrize(
    "damage",
    [
        "body = substr(body, 1, length(body) - 4) || x'01020304'",
        "body = 'text'",
        "body = NULL",
        "(crc, body) = (SELECT crc, body FROM trials t WHERE t.key != trials.key)",
    ],
)
def test_a_damaged_entry_is_fitted_again(table, fits, damage):
    first = run(table)
    with closing(sqlite3.connect(cache_folder() / "trials.sqlite")) as database, database:
        database.execute(f"UPDATE trials SET {damage} WHERE rowid = 1")
    fits.clear()
    pd.testing.assert_frame_equal(run(table), first)
    assert fits.total() == 1 + FINAL


@pytest.mark.parametrize("intact", [0, 200, 4096])
def test_a_damaged_file_is_replaced_within_the_same_run(table, fits, intact):
    first, file = run(table), cache_folder() / "trials.sqlite"
    content = file.read_bytes()
    file.write_bytes(content[:intact] + b"\xa5" * (len(content) - intact))
    for expected in (FOLDS + FINAL, FINAL):
        fits.clear()
        pd.testing.assert_frame_equal(run(table), first)
        assert fits.total() == expected


def test_a_cache_that_cannot_be_written_costs_time_only(table, tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    pd.testing.assert_frame_equal(run(table), run(table, cache=False))


def test_runs_that_start_together_keep_each_others_entries(table, fits):
    start = Barrier(3)
    grids = [bernoulli(*range(1, 11), *range(own, own + 10)) for own in (100, 200, 300)]

    def write(grid):
        start.wait()
        return run(table, [grid])

    with ThreadPoolExecutor(3) as threads:
        boards = list(threads.map(write, grids))
    for grid, board in zip(grids, boards, strict=True):
        fits.clear()
        pd.testing.assert_frame_equal(run(table, [grid]), board)
        assert fits.total() == FINAL


def test_past_its_limit_the_cache_drops_what_was_used_longest_ago(fits, monkeypatch):
    monkeypatch.setenv("FITRANK_CACHE_MB", "0.2")
    large = generated.classes(900)

    def trials_fitted(*alphas):
        fits.clear()
        run(large, [bernoulli(*alphas)])
        return fits.total() - FINAL

    trials_fitted(1)
    for alpha in range(2, 14, 2):
        assert trials_fitted(1, alpha, alpha + 1) == 2 * FOLDS
    assert cache_size() <= 2e5
    assert (trials_fitted(1, 13), trials_fitted(2)) == (0, FOLDS)


def test_the_command_line_can_pass_by_the_cache_and_clear_it(table, fits, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.to_csv("table.csv", index=False)
    (tmp_path / "run.yaml").write_text(
        "data: {path: table.csv, target: y}\nmodels: [{class: sklearn.naive_bayes.BernoulliNB}]\n"
        "project: {n_jobs: 1}\nevaluation: {cv: 3}\noutput: {report: false}\n"
    )

    def fitted(*options):
        fits.clear()
        assert invoke(["run", "run.yaml", *options]) == 0
        return fits.total() - FINAL

    assert fitted("--no-cache") == FOLDS and not cache_folder().exists()
    assert [fitted(), fitted(), fitted("--no-cache")] == [FOLDS, 0, FOLDS]
    assert invoke(["cache", "clear"]) == 0 and cache_size() == 0
    assert fitted() == FOLDS


OWN = """
import os
from sklearn.dummy import DummyClassifier
import own_helper

FITS, STOP_AT = [], []

class Own(DummyClassifier):
    def fit(self, X, y):
        if [len(FITS)] == STOP_AT:
            raise KeyboardInterrupt
        FITS.append(len(y))
        return super().fit(X, y)

    def predict(self, X):
        return [os.environ["OWN_ANSWER"]] * len(X)
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    files = {"own": OWN, "own_helper": "import own_deep\n", "own_deep": ""}
    for name, text in {**files, "own_unrelated": ""}.items():
        (tmp_path / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("OWN_ANSWER", "yes")
    yield importlib.import_module("own")
    for name in files:
        sys.modules.pop(name, None)


def interrupt(own, table):
    own.STOP_AT.append(2)
    with pytest.raises(KeyboardInterrupt):
        run(table, [own.Own()])
    own.STOP_AT.clear()
    own.FITS.clear()


def test_a_users_estimator_is_fitted_again_since_it_may_read_anything(
    own, table, fits, monkeypatch
):
    models = [own.Own(), BernoulliNB()]
    before = run(table, models).set_index("model").cv_accuracy["Own"]
    monkeypatch.setenv("OWN_ANSWER", "no")
    fits.clear()
    assert run(table, models).set_index("model").cv_accuracy["Own"] == pytest.approx(1 - before)
    assert fits.total() == FINAL


def test_a_users_estimator_carries_on_after_an_interruption_and_only_once(own, table):
    interrupt(own, table)
    for expected in (FOLDS - 2 + FINAL, FOLDS + FINAL):
        own.FITS.clear()
        run(table, [own.Own()])
        assert len(own.FITS) == expected


@pytest.mark.parametrize("name", ["own", "own_helper", "own_deep", "own_unrelated"])
def test_an_interrupted_run_is_not_carried_on_after_its_code_is_edited(own, table, tmp_path, name):
    run(table, [own.Own()])
    own.FITS.clear()
    interrupt(own, table)
    os.utime(tmp_path / f"{name}.py", (0, 0))
    run(table, [own.Own()])
    assert len(own.FITS) == FOLDS + FINAL - 2 * (name == "own_unrelated")


@pytest.mark.parametrize("change", ["models", "table", "day"])
def test_an_interrupted_run_serves_no_other_run(own, table, monkeypatch, change):
    interrupt(own, table)
    if change == "day":
        monkeypatch.setattr(time, "time", lambda now=time.time: now() + 25 * 3600)
    others = [BernoulliNB()] if change == "models" else []
    run(with_cell(table, "a", 5) if change == "table" else table, [own.Own(), *others])
    assert len(own.FITS) == FOLDS + FINAL


def test_code_that_no_file_describes_is_never_cached():
    class Local(BernoulliNB):
        pass

    made = type("Made", (BernoulliNB,), {"__module__": "json"})
    for estimator in (Local(), made(), FunctionTransformer(lambda X: X)):
        assert TRANSIENT in describe(estimator)
    logarithm, root = (describe(FunctionTransformer(each)) for each in (np.log, np.sqrt))
    assert logarithm != root and TRANSIENT not in logarithm
