import generated
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.callback import FitCallback
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from xgboost import XGBClassifier

from fitrank.searchcv import SearchCV

pytestmark = pytest.mark.filterwarnings("ignore")
TABLE = generated.classes(200)
X, Y = TABLE.drop(columns="y"), TABLE.y
WORDS = Y.map({0: "no", 1: "yes"})
CHAIN = Pipeline([("scale", StandardScaler()), ("pca", PCA()), ("model", SVC())])
C = {"C": [0.001, 1]}

CASES = {
    "forest": (
        RandomForestClassifier(random_state=0),
        {"n_estimators": [3, 8], "max_depth": [2, None]},
        {},
        WORDS,
    ),
    "pipeline": (CHAIN, {"pca__n_components": [2, 4], "model__C": [0.1, 1]}, {"scoring": "f1"}, Y),
    "steps replaced": (
        CHAIN,
        [
            {
                "model": [KNeighborsClassifier()],
                "model__n_neighbors": [1, 7],
                "pca": ["passthrough"],
            },
            {"model": [LogisticRegression()], "scale": [None, StandardScaler()]},
        ],
        {"scoring": "roc_auc"},
        WORDS,
    ),
    "several metrics": (
        LogisticRegression(),
        C,
        {"scoring": ["neg_log_loss", "accuracy"], "refit": "accuracy"},
        Y,
    ),
    "made scorer": (
        LogisticRegression(),
        C,
        {"scoring": make_scorer(fbeta_score, beta=2, pos_label="no")},
        WORDS,
    ),
    "regression": (Ridge(), {"alpha": [1, 300]}, {"cv": KFold(3)}, X.x0 + Y),
    "a generator for a seed": (
        RandomForestClassifier(random_state=np.random.RandomState(0)),
        {"n_estimators": [2, 3]},
        {},
        Y,
    ),
    "margins that tie as probabilities": (
        LGBMClassifier(learning_rate=30, min_child_samples=5, verbose=-1),
        {"n_estimators": [1, 2]},
        {"scoring": "roc_auc"},
        Y,
    ),
    "dropout": (
        XGBClassifier(rate_drop=0.5, one_drop=1),
        {"n_estimators": [2, 6]},
        {"scoring": "roc_auc"},
        Y,
    ),
    "a setting fails": (LogisticRegression(), {"C": [-1, 1]}, {"error_score": -5}, Y),
}


def assert_same(ours, theirs):
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    a, b = (pd.DataFrame(each.cv_results_).filter(regex="test|param") for each in (ours, theirs))
    pd.testing.assert_frame_equal(a, b, rtol=1e-9)
    assert ours.best_params_ == theirs.best_params_
    assert ours.best_score_ == pytest.approx(theirs.best_score_)


@pytest.mark.parametrize("case", CASES)
def test_the_engine_gives_the_values_of_grid_search(case, monkeypatch):
    estimator, grid, options, y = CASES[case]
    theirs = GridSearchCV(estimator, grid, **options).fit(X, y)
    monkeypatch.setattr(GridSearchCV, "fit", None)
    ours = SearchCV(estimator, grid, n_jobs=1, **options).fit(X, y)
    assert_same(ours, theirs)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))
    assert ours.score(X, y) == theirs.score(X, y)


@pytest.mark.parametrize(
    ("options", "fit"),
    [
        ({"scoring": lambda model, X, y: model.coef_[0, 0]}, {}),
        ({"return_train_score": True}, {}),
        ({}, {"sample_weight": np.arange(200.0)}),
        ({"cv": GroupKFold(4)}, {"groups": np.arange(200) % 9}),
    ],
)
def test_other_uses_give_those_values_too(options, fit):
    searches = (
        kind(LogisticRegression(), C, n_jobs=1, **options) for kind in (SearchCV, GridSearchCV)
    )
    assert_same(*(search.fit(X, Y, **fit) for search in searches))


def test_a_tree_reads_codes_as_categories_when_told_to():
    codes = (np.arange(240) % 12 + 1.0)[:, None]
    tree, y = DecisionTreeClassifier(categorical_features=[0]), codes[:, 0] % 2
    search = SearchCV(tree, {"max_depth": [1, 2]}, n_jobs=1).fit(codes, y)
    assert list(search.cv_results_["mean_test_score"]) == [1, 1]


def test_a_kernel_on_values_far_from_zero_is_as_exact_as_libsvm():
    far, grid = X.assign(x0=1000 * X.x0 + 1.7e9), {"C": [1, 10], "gamma": [1e-6, 1e-3]}
    searches = (kind(SVC(), grid, n_jobs=1) for kind in (SearchCV, GridSearchCV))
    assert_same(*(search.fit(far, Y) for search in searches))


class Counter(FitCallback):
    def __init__(self):
        self.tasks = []

    def setup(self, estimator, context):
        pass

    teardown = on_fit_task_end = setup

    def on_fit_task_begin(self, estimator, context):
        self.tasks.append(context.task_name)


@pytest.mark.parametrize("on_search", [True, False])
def test_callbacks_see_every_fit(on_search):
    logs = []
    for kind in (SearchCV, GridSearchCV):
        monitor = Counter()
        search = kind(LogisticRegression(), C, n_jobs=1)
        (search if on_search else search.estimator).set_callbacks(monitor)
        search.fit(X, Y)
        logs.append(len(monitor.tasks))
    assert logs[0] == logs[1] > 0


def test_text_goes_through_a_sparse_pipeline():
    texts = (WORDS.where(X.x1 < 1, "hm") + " and " + X.x0.round().astype(str)).to_numpy()
    pipeline = make_pipeline(CountVectorizer(), DecisionTreeClassifier(random_state=0))
    grid = {"decisiontreeclassifier__max_depth": [1, 3]}
    assert_same(
        *(kind(pipeline, grid, n_jobs=1).fit(texts, Y) for kind in (SearchCV, GridSearchCV))
    )


def test_a_step_is_fitted_once_a_fold_for_all_the_settings_after_it(monkeypatch):
    fits, fit = [], StandardScaler.fit
    monkeypatch.setattr(StandardScaler, "fit", lambda self, X, y: fits.append(1) or fit(self, X, y))
    grid = {"pca__n_components": [2, 3], "model__C": [0.1, 1, 10]}
    SearchCV(CHAIN, grid, n_jobs=1, refit=False).fit(X, Y)
    assert len(fits) == 5


def test_it_can_be_cloned_and_nested():
    searches = (kind(LogisticRegression(), C, n_jobs=1) for kind in (SearchCV, GridSearchCV))
    np.testing.assert_allclose(*(cross_val_score(clone(each), X, Y, cv=2) for each in searches))


def test_an_error_is_raised_when_asked_for():
    with pytest.raises(ValueError, match="'C' parameter"):
        SearchCV(LogisticRegression(), {"C": [1, -1]}, error_score="raise", n_jobs=1).fit(X, Y)


@parametrize_with_checks(
    [
        SearchCV(LogisticRegression(), {"C": [0.1, 1.0]}, cv=2, n_jobs=1, error_score="raise"),
        SearchCV(Ridge(), {"alpha": [0.1, 1.0]}, cv=2, n_jobs=1, error_score="raise"),
    ]
)
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)
