import json
import subprocess
import sys

import generated
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from fitrank import Benchmark, ConfigError, DataError, FitRankError, load_model, load_results
from fitrank.cli import invoke

MODELS = [
    {"name": "logistic_regression", "params": {"C": [0.001, 1]}},
    {"name": "decision_tree", "params": {"max_depth": [1, 3, None]}},
    {"name": "knn", "params": {"n_neighbors": [1, 5, 31]}},
]
COSTS = {"costs": {"false_negative": 5, "false_positive": 1}}
TABLE = generated.classes(240, weights=[0.7]).assign(amount=np.arange(240) % 7 + 1.0)


def run(metric=None, table=TABLE, models=MODELS, **sections):
    evaluation = {"primary_metric": metric, "cv": 3} | sections.pop("evaluation", {})
    return generated.run(table, models, evaluation=evaluation, output={"report": False}, **sections)


def assert_same(again, fresh):
    metric = fresh.verdict().metric
    shared = ["rank", "model", "status", "tied", "cv_std", "best_params"]
    shared += [f"cv_{metric}", f"test_{metric}"]
    pd.testing.assert_frame_equal(again.leaderboard()[shared], fresh.leaderboard()[shared])
    for name in ("metric", "winner", "recommended", "tied", "expected", "test", "threshold"):
        assert getattr(again.verdict(), name) == getattr(fresh.verdict(), name)
    assert again.best_model().card == fresh.best_model().card
    np.testing.assert_array_equal(*(each.best_model().predict(TABLE) for each in (again, fresh)))


@pytest.fixture(scope="module")
def first():
    return run("accuracy")


@pytest.fixture
def folder(tmp_path):
    TABLE.to_csv(tmp_path / "rows.csv", index=False)
    return run("accuracy", tmp_path / "rows.csv").export(tmp_path / "first")


def command(folder, *options):
    out = folder.parent / "again"
    return invoke(["rerank", str(folder), "--out", str(out), "--no-cache", *map(str, options)]), out


@pytest.mark.parametrize("metric", ["recall", "log_loss", "roc_auc"])
def test_after_a_grid_search_it_equals_a_fresh_run(first, metric):
    assert_same(first.rerank(metric), run(metric))


def test_in_regression_it_equals_a_fresh_run():
    table = generated.numbers()
    models = ["ridge", {"name": "knn", "params": {"n_neighbors": [1, 9]}}]
    again = run("r2", table, models).rerank("max_error")
    assert_same(again, run("max_error", table, models))


def test_the_command_equals_a_fresh_run(folder):
    code, out = command(folder, "--metric", "recall")
    assert code == 0
    assert_same(load_results(out), run("recall", folder.parent / "rows.csv"))
    findings = json.loads((out / "verdict.json").read_text())["findings"]
    assert "metric-changed" in [finding["code"] for finding in findings]


def test_without_refits_nothing_is_fitted_and_only_new_settings_are_blank(first, monkeypatch):
    for estimator in (LogisticRegression, DecisionTreeClassifier):
        monkeypatch.setattr(estimator, "fit", lambda *_, **__: pytest.fail("It fitted."))
    before, after = generated.ranked(first), generated.ranked(first.rerank("recall", refit=False))
    changed = after.best_params != before.best_params[after.index]
    assert changed.any() and not changed.all()
    assert after.test_recall.isna().tolist() == changed.tolist()
    assert after.cv_recall.notna().all()


def test_without_refits_a_model_that_would_need_a_fit_is_absent():
    models = [{"name": "knn", "params": {"n_neighbors": [3, 61]}}]
    again = run("recall", models=models).rerank("log_loss", refit=False)
    assert again.verdict().test is None
    with pytest.raises(FitRankError, match="would need a fit"):
        again.best_model()


def test_without_refits_the_same_model_takes_the_new_rule_and_keeps_its_profile():
    models = [{"name": "logistic_regression", "params": {"C": [1]}}]
    before = run("accuracy", models=models)
    again = before.rerank(decision=COSTS, refit=False)
    assert_same(again, run(models=models, decision=COSTS))
    flagged = [each.best_model().card.expectations.signals[0].mean for each in (before, again)]
    assert flagged[1] > flagged[0] + 0.05


def test_without_refits_it_needs_neither_the_table_nor_scikit_learn(folder):
    (folder.parent / "rows.csv").unlink()
    arguments = ["rerank", str(folder), "--metric", "f1", "--no-refit", "--out", f"{folder}2"]
    script = (
        f"import sys; from fitrank.cli import invoke; code = invoke({arguments!r}); "
        "print(code, 'sklearn' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.splitlines()[-1] == "0 False"


@pytest.mark.parametrize("miss", [5, {"column": "amount", "times": 2}])
def test_costs_from_a_file_equal_a_fresh_run_with_them(folder, miss):
    decision = {"costs": {"false_negative": miss, "false_positive": 1}}
    (folder.parent / "costs.yaml").write_text(json.dumps({"decision": decision}))
    code, out = command(folder, "--costs", folder.parent / "costs.yaml")
    assert code == 0
    assert_same(load_results(out), run(None, folder.parent / "rows.csv", decision=decision))


def test_a_new_positive_class_equals_a_fresh_run_with_it(folder):
    code, out = command(folder, "--metric", "f1", "--positive", "0")
    assert code == 0
    assert_same(load_results(out), run("f1", folder.parent / "rows.csv", positive=0))
    assert load_model(out).card.positive == 0


def test_after_a_race_it_says_what_was_never_finished():
    models = [*MODELS, {"name": "naive_bayes", "params": {"var_smoothing": [1e-9, 1e6]}}]
    raced = run("accuracy", generated.classes(900), models, evaluation={"search": "race", "cv": 5})
    trials = raced.trials()
    dropped = trials[trials.status == "dropped"].groupby("model").params.nunique().to_dict()
    again = raced.rerank("recall")
    assert dropped and again.verdict().unfinished == dropped
    assert "never finished" in " ".join(repr(again).split())
    unfinished = set(map(tuple, trials[trials.status == "dropped"][["model", "params"]].values))
    assert not unfinished & set(generated.ranked(again).best_params.items())


def test_a_changed_table_is_refused(folder, capsys):
    TABLE.assign(x0=TABLE.x0 + 1).to_csv(folder.parent / "rows.csv", index=False)
    code, out = command(folder, "--metric", "recall")
    assert code == 2 and not out.exists()
    assert "has changed since the run" in capsys.readouterr().err


def test_a_table_that_was_in_memory_is_asked_for(first, tmp_path):
    loaded = load_results(first.export(tmp_path / "run"))
    with pytest.raises(DataError, match="pass it as data="):
        loaded.rerank("recall")
    assert_same(loaded.rerank("recall", data=TABLE), first.rerank("recall"))


@pytest.mark.parametrize("metric", ["roc_auc", "recall"])
def test_a_threshold_that_no_longer_fits_is_left_out(metric):
    again = run("f1", decision={"threshold": "auto"}).rerank(metric)
    assert again.config.decision.threshold is None
    assert_same(again, run(metric))


def test_a_threshold_that_still_fits_is_kept():
    again = run("f1", decision={"threshold": "auto"}).rerank("balanced_accuracy")
    assert_same(again, run("balanced_accuracy", decision={"threshold": "auto"}))


def test_a_new_threshold_that_does_not_fit_is_refused(first):
    with pytest.raises(ConfigError, match="does not depend on the threshold"):
        first.rerank("roc_auc", decision={"threshold": "auto"})


def test_taking_the_costs_away_takes_their_metric_too():
    again = run(decision=COSTS).rerank(decision={})
    assert "cost" not in [again.config.evaluation.primary_metric, *again.config.evaluation.metrics]
    assert_same(again, run())


def test_a_secondary_metric_that_is_not_registered_here_is_left_out(tmp_path):
    script = (
        "import fitrank; fitrank.register_metric('hits', lambda y, p: float((y == p).mean())); "
        "fitrank.Benchmark(dataset='iris', models=['naive_bayes'], project={'n_jobs': 1}, "
        "evaluation={'metrics': ['hits']}, output={'report': False})"
        f".run().export({str(tmp_path / 'first')!r})"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    code, out = command(tmp_path / "first", "--metric", "f1_macro")
    assert code == 0
    assert "cv_hits" not in pd.read_csv(out / "leaderboard.csv")


def test_a_metric_that_does_not_fit_the_task_is_refused():
    results = Benchmark(dataset="iris", models=["naive_bayes"], project={"n_jobs": 1}).run()
    with pytest.raises(ConfigError, match="regression"):
        results.rerank("r2")
