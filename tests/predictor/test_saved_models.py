"""Whatever a configuration can name is saved, and loads with the fixed list of trusted types."""

from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, SplineTransformer

from fitrank import Benchmark, load_model
from fitrank.models import FAMILIES, FORECASTS, REDUCTIONS

pytestmark = pytest.mark.filterwarnings("ignore")

TARGETS = {"classification": "kind", "regression": "amount"}
NAMED = [(f.name, task) for f in FAMILIES.values() if f.summary and f.grids for task in f.tasks]
CLASSES = {
    "classification": """svm.LinearSVC svm.NuSVC linear_model.SGDClassifier
        linear_model.RidgeClassifier linear_model.LogisticRegressionCV linear_model.Perceptron
        discriminant_analysis.LinearDiscriminantAnalysis ensemble.AdaBoostClassifier
        ensemble.BaggingClassifier naive_bayes.BernoulliNB neighbors.NearestCentroid
        gaussian_process.GaussianProcessClassifier dummy.DummyClassifier""",
    "regression": """linear_model.HuberRegressor linear_model.BayesianRidge linear_model.RidgeCV
        linear_model.PoissonRegressor linear_model.TweedieRegressor linear_model.SGDRegressor
        linear_model.QuantileRegressor linear_model.RANSACRegressor svm.LinearSVR
        kernel_ridge.KernelRidge gaussian_process.GaussianProcessRegressor""",
}


@pytest.fixture(scope="module")
def table():
    random, n = np.random.default_rng(0), 90
    x = random.normal(size=n)
    return pd.DataFrame(
        {
            "x": x,
            "gaps": np.where(random.random(n) < 0.1, np.nan, random.normal(size=n)),
            "colour": random.choice(["red", "green", "blue"], n),
            "day": pd.to_datetime(18_000 + random.permutation(n), unit="D"),
            "kind": np.where(x + random.normal(size=n) > 0, "yes", "no"),
            "amount": np.exp(x / 2 + random.normal(size=n) / 4),
        }
    )


@pytest.fixture
def survives(table, tmp_path):
    def check(task, model, features=("x", "gaps", "colour", "day"), plain=True, **sections):
        results = Benchmark(
            table,
            TARGETS[task],
            task,
            [model],
            features=list(features),
            project={"n_jobs": 1},
            evaluation={"cv": 2},
            output={"report": False},
            **{"preprocessing": "auto", **sections},
        ).run()
        saved, loaded = results.best_model(), load_model(results.export(tmp_path / "run"))
        with ZipFile(tmp_path / "run" / "best_model.skops") as archive:
            assert plain is None or plain == ("schema.json" not in archive.namelist())
        single = "XGB" in repr(saved.pipeline[-1])
        for method in ("predict", "predict_proba", "decision_function"):
            assert hasattr(saved, method) == hasattr(loaded, method)
            if hasattr(saved, method):
                expected = getattr(saved, method)(table)
                found = getattr(loaded, method)(table)
                if found.dtype.kind == "f":
                    np.testing.assert_allclose(found, expected, 0, 1e-6 if single else 1e-9)
                else:
                    np.testing.assert_array_equal(found, expected)

    return check


def one_small_setting(name, task):
    grid = {key: values[-1:] for key, values in FAMILIES[name].grids[task].items()}
    grid |= {key: [3] for key in grid if key in ("n_estimators", "max_iter")}
    return {"name": name, "params": grid | ({"max_iter": [5]} if name == "mlp" else {})}


@pytest.mark.parametrize(("name", "task"), NAMED)
def test_every_named_model_answers_the_same_once_loaded(survives, name, task):
    if name == "xgboost":
        pytest.importorskip("xgboost")
    timed = {"time": "day"} if FAMILIES[name].form in FORECASTS else {}
    survives(task, one_small_setting(name, task), **timed)


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
@pytest.mark.parametrize("name", ["svm", "lightgbm", "logistic_regression", "naive_bayes"])
def test_a_calibrated_model_answers_the_same_once_loaded(survives, name, method):
    survives("classification", one_small_setting(name, "classification") | {"calibrate": method})


@pytest.mark.parametrize("task", TARGETS)
@pytest.mark.parametrize("name", list(REDUCTIONS))
def test_every_reduction_answers_the_same_once_loaded(survives, name, task):
    survives(task, one_small_setting("knn", task), reduction=[name])


@pytest.mark.parametrize(
    ("task", "imputer", "scaler", "encoder"),
    [
        ("classification", "mean", "standard", "onehot"),
        ("classification", "median", "minmax", "target"),
        ("regression", "most_frequent", "robust", "ordinal"),
        ("regression", {"strategy": "constant", "add_indicator": True}, "standard", "target"),
    ],
)
def test_every_step_answers_the_same_once_loaded(survives, task, imputer, scaler, encoder):
    text = [{"imputer": "most_frequent"}, {"encoder": encoder}]
    groups = {
        "numbers": {"columns": ["gaps"], "steps": [{"imputer": imputer}, {"scaler": scaler}]},
        "text": {"columns": ["colour"], "steps": text},
    }
    survives(task, one_small_setting("knn", task), ("x", "gaps", "colour"), preprocessing=groups)


@pytest.mark.parametrize(
    ("task", "path"), [(task, path) for task, paths in CLASSES.items() for path in paths.split()]
)
def test_common_classes_answer_the_same_once_loaded(survives, task, path):
    survives(task, {"class": f"sklearn.{path}"}, plain=None)


def test_a_pipeline_from_python_answers_the_same_once_loaded(survives):
    columns = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_exclude=np.number)),
        (FunctionTransformer(np.tanh), ["x"]),
    )
    pipeline = make_pipeline(columns, StackingClassifier([("a", LogisticRegression())], cv=2))
    survives("classification", pipeline, ("x", "colour"), plain=False, preprocessing={})


def test_a_pipeline_of_known_parts_is_saved_as_plain_data(survives):
    columns = make_column_transformer(
        (OneHotEncoder(drop="first"), ["colour"]), remainder="passthrough"
    )
    survives("regression", make_pipeline(columns, Ridge()), ("x", "colour"), preprocessing={})


def test_a_pipeline_with_splines_answers_the_same_once_loaded(survives):
    pipeline = make_pipeline(SplineTransformer(), Ridge())
    survives("regression", pipeline, ("x",), plain=False, preprocessing={})


@pytest.mark.parametrize("name", ["random_forest", "gradient_boosting"])
def test_packed_trees_come_back_as_they_were_and_the_original_is_untouched(tmp_path, name):
    kind = RandomForestClassifier if name == "random_forest" else GradientBoostingClassifier
    model = make_pipeline(FunctionTransformer(np.tanh), kind(n_estimators=4))
    sections = {"project": {"n_jobs": 1}, "evaluation": {"cv": 2}, "output": {"report": False}}
    results = Benchmark(dataset="wine", models=[model], **sections).run()
    loaded = load_model(results.export(tmp_path / "run")).pipeline[-1]
    saved = results.best_model().pipeline[-1]
    assert type(loaded.estimators_) is type(saved.estimators_)
    np.testing.assert_array_equal(loaded.feature_importances_, saved.feature_importances_)
    for new, old in zip(*(np.array(x.estimators_).flat for x in (loaded, saved)), strict=True):
        assert new.get_depth() == old.get_depth()
        assert name == "gradient_boosting" or new.get_params() == old.get_params()
