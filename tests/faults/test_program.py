"""The program imports SciPy lazily on scikit-learn's behalf, which must change no result."""

import json

import generated
import pandas as pd
import pytest
from faults.processes import PATIENCE_S, python

from fitrank import Benchmark

SMALL = {"n_estimators": [3]}
TREES = [{"name": name, "params": SMALL} for name in ("random_forest", "gradient_boosting")]
MODELS = {
    "classification": ["logistic_regression", "naive_bayes", "svm", "knn", *TREES],
    "regression": ["linear_regression", "ridge", "lasso", "knn", *TREES],
}


def run(folder, table, **sections):
    """The configuration, and the modules that the program imported."""
    table.to_csv(folder / "rows.csv", index=False)
    config = {
        "data": {"path": str(folder / "rows.csv"), "target": "y"},
        "project": {"n_jobs": 1},
        "evaluation": {"cv": 2},
        "output": {"report": False},
        **sections,
    }
    (folder / "run.yaml").write_text(json.dumps(config))
    command = ("-X", "importtime", "-m", "fitrank", "run", "run.yaml", "--out", "out")
    with python(*command, cwd=folder) as program:
        _, err = program.communicate(timeout=PATIENCE_S)
    assert program.returncode == 0, err
    return config, {line.rpartition("|")[2].strip() for line in err.splitlines()}


@pytest.mark.parametrize("task", MODELS)
def test_the_program_scores_as_the_library_does(task, tmp_path):
    table = generated.classes(90, 3) if task == "classification" else generated.numbers(90)
    reductions = ["pca", {"select_k_best": {"k": [3]}}]
    config, _ = run(tmp_path, table, models=MODELS[task], reduction=reductions)
    trials = pd.read_csv(tmp_path / "out" / "trials.csv")
    assert trials.status.eq("ok").all()
    pd.testing.assert_series_equal(trials.score, Benchmark(**config).run().trials().score)


def test_a_run_that_needs_no_distributions_does_not_wait_for_them(tmp_path):
    _, modules = run(tmp_path, generated.classes(90), models=["naive_bayes"])
    assert "sklearn.utils.validation" in modules
    assert not any(name.startswith("scipy.stats") for name in modules)
