"""Shared work gives the answers of separate fits, on random grids and data."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import ParameterGrid

from fitrank.models import (
    FAMILIES,
    Sample,
    at_full_size,
    cut_down,
    fit_together,
    make_settings,
    seeded,
    takes_weights,
)

DEPTHS, SIZES = [None, 1, 3, 5, 6, 7, 8, 9, 30], [1, 2, 5, 8]
BALANCE = {"class_weight": [None, "balanced"]}
FOREST = {"bootstrap": [True, False], "min_samples_leaf": [1, 3], **BALANCE}
SVM = {"kernel": ["linear", "rbf"], "gamma": ["scale", "auto", 0.1]}
LINEAR = {"fit_intercept": [True, False]}

# name: (the values that are fitted together, other parameters, the tolerance)
CASES = {
    "decision_tree": ({"max_depth": DEPTHS}, {"max_features": [None, 2], **BALANCE}, 1e-9),
    "random_forest": ({"max_depth": DEPTHS, "n_estimators": SIZES}, FOREST, 1e-9),
    "extra_trees": ({"max_depth": DEPTHS, "n_estimators": SIZES}, FOREST, 1e-9),
    "gradient_boosting": (
        {"n_estimators": SIZES},
        {"subsample": [1.0, 0.6], "n_iter_no_change": [None, 1]},
        1e-9,
    ),
    "hist_gradient_boosting": (
        {"max_iter": SIZES},
        {"early_stopping": [False, True], "n_iter_no_change": [1], "max_bins": [8]},
        1e-9,
    ),
    "lightgbm": ({"n_estimators": SIZES}, {"colsample_bytree": [1.0, 0.5], **BALANCE}, 1e-9),
    "xgboost": ({"n_estimators": SIZES}, {"subsample": [1.0, 0.6]}, 1e-6),
    "knn": (
        {"n_neighbors": [1, 2, 3, 6, 11], "weights": ["uniform", "distance"]},
        {"algorithm": ["brute", "kd_tree"], "p": [1, 2]},
        1e-9,
    ),
    # libsvm stops within 1e-3 of the optimum, and rounding may change its path.
    "svm": ({"C": [0.1, 1, 10], **BALANCE}, SVM, 1e-2),
    "svr": ({"C": [0.1, 1, 10], "epsilon": [0.1, 0.5]}, SVM, 1e-2),
    "ridge": ({"alpha": [0.01, 1, 10, 100]}, LINEAR, 1e-9),
    "lasso": ({"alpha": [0.001, 0.01, 0.1, 10]}, {**LINEAR, "positive": [False, True]}, 1e-6),
    "elastic_net": ({"alpha": [0.01, 0.1, 1], "l1_ratio": [0.1, 0.5, 1.0]}, LINEAR, 1e-6),
}
PAIRS = [(name, task) for name in CASES for task in FAMILIES[name].tasks]


def make_sample(seed, task, n_classes, coarse, weighted):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(130, 5))
    # Coarse columns make rows that are equally far apart, and splits that are equally good.
    X = X.round() if coarse else X
    y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=130)
    labels = np.arange(n_classes) if task == "classification" else None
    if labels is not None:
        y = np.digitize(y, np.quantile(y, [0.3, 0.7][: n_classes - 1]))
    weight = rng.uniform(0.2, 3, 100) if weighted else None
    return Sample(X[:100], y[:100], X[100:], labels, weight)


@pytest.mark.parametrize(("name", "task"), PAIRS)
@settings(max_examples=8)
@given(st.data(), st.integers(0, 999), st.sampled_from([2, 3]), st.booleans(), st.booleans())
def test_shared_work_answers_as_separate_fits_do(name, task, data, seed, k, coarse, weighted):
    axes, others, _ = CASES[name]
    estimator = seeded(FAMILIES[name].build(task)[0], seed)
    grid = {
        key: data.draw(st.lists(st.sampled_from(values), min_size=2, max_size=4, unique=True))
        for key, values in axes.items()
    } | {key: [data.draw(st.sampled_from(values))] for key, values in others.items()}
    if task == "regression":
        grid.pop("class_weight", None)
    grid = ParameterGrid({f"m__{key}": values for key, values in grid.items()})
    made = list(make_settings([("m", estimator)], list(grid)))
    sample = make_sample(seed, task, k, coarse, weighted and takes_weights(estimator))
    assert len({each.share_key for each in made}) == 1
    assert_as_alone(name, made, list(fit_together(made, sample)), sample)


def assert_as_alone(name, made, shared, sample):
    for setting, answers in zip(made, shared, strict=True):
        weights = {} if sample.weight is None else {"sample_weight": sample.weight}
        plain = clone(setting.model.estimator).fit(sample.X, sample.y, **weights)
        methods = {"predict_proba": answers.probabilities, "decision_function": answers.margins}
        if name != "svm":
            methods["predict"] = answers.predicted
        for method, ours in methods.items():
            if hasattr(plain, method):
                theirs = getattr(plain, method)(sample.X_new)
                np.testing.assert_allclose(ours, theirs, atol=CASES[name][2], err_msg=str(plain))


@pytest.mark.parametrize("n_rows", [4, 100])
def test_a_ridge_gives_the_same_bits_in_any_company(n_rows):
    sample = make_sample(0, "regression", 0, coarse=False, weighted=False)
    sample = replace(sample, X=sample.X[:n_rows], y=sample.y[:n_rows])
    grid = [{"m__alpha": alpha} for alpha in (0.1, 1, 10)]
    made = list(make_settings([("m", FAMILIES["ridge"].build("regression")[0])], grid))
    together = list(fit_together(made, sample))
    assert_as_alone("ridge", made, together, sample)
    for setting, answers in zip(made, together, strict=True):
        assert (next(fit_together([setting], sample)).predicted == answers.predicted).all()


def test_a_tied_vote_of_neighbours_falls_as_in_a_plain_fit():
    sample = make_sample(300, "classification", 3, coarse=True, weighted=False)
    knn = (
        FAMILIES["knn"].build("classification")[0].set_params(algorithm="brute", weights="distance")
    )
    made = list(make_settings([("m", knn)], [{"m__n_neighbors": k} for k in (3, 11)]))
    assert_as_alone("knn", made, list(fit_together(made, sample)), sample)


def test_every_shortcut_has_a_case():
    assert {name for name, family in FAMILIES.items() if family.sharing} == CASES.keys()


# Values for the parameters that take neither a plain number nor one of a declared set of words.
SPECIAL = {
    "booster": ["gbtree", "dart", "gblinear"],
    "boosting_type": ["dart", "goss"],
    "categorical_column": [[4]],
    "categorical_features": [[4]],
    "class_weight": ["balanced", {0: 3, 1: 1}],
    "feature_types": [["q", "q", "q", "q", "c"]],
    "grow_policy": ["lossguide"],
    "interaction_cst": [[[0, 1], [2, 3, 4]]],
    "monotone_constraints": [(-1, 0, 0, 0, 0)],
    "monotonic_cst": [[-1, 0, 0, 0, 0]],
    "objective": ["poisson", "l1", "cross_entropy", "count:poisson", "reg:tweedie", "binary:hinge"],
    "random_state": [np.random.RandomState(0)],
    "tree_method": ["approx"],
    "tweedie_variance_power": [1.2],
    "verbose": [-2],
    "verbosity": [0],
    "n_jobs": [1],
}
SHORT = {"n_estimators": [2, 4], "max_iter": [2, 4], "max_depth": [2, None]}


def values_for(estimator, parameter):
    declared = getattr(estimator, "_parameter_constraints", {}).get(parameter, ())
    words = [sorted(each.options) for each in declared if type(each).__name__ == "StrOptions"]
    current = estimator.get_params().get(parameter)
    plain = [not current] if isinstance(current, bool) else [3, 0.4, True]
    return [*SPECIAL.get(parameter, plain), *(word for each in words for word in each)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CASES)
def test_no_parameter_makes_shared_work_differ_from_a_plain_fit(name):
    family, compared = FAMILIES[name], set()
    axes = {f"m__{key}": SHORT.get(key, values[:2]) for key, values in CASES[name][0].items()}
    for task in family.tasks:
        sample = make_sample(0, task, 2, coarse=False, weighted=False)
        sample.X[:, 4], sample.X_new[:, 4] = np.arange(100) % 12 + 1, np.arange(30) % 12 + 1
        if task == "regression":
            sample = replace(sample, y=np.exp(sample.y / 3) + sample.X[:, 4] % 2)
        estimator = seeded(family.build(task)[0], 0)
        known = {*estimator.get_params(), *family.keywords, *family.sharing.safe}
        if name == "xgboost":
            known |= {"rate_drop", "one_drop"}
        elif name != "lightgbm":
            known &= estimator.get_params().keys()
        for parameter in sorted(known - set(family.sharing.axes)):
            for value in values_for(estimator, parameter):
                grid = ParameterGrid(axes | {f"m__{parameter}": [value]})
                made = list(make_settings([("m", estimator)], list(grid)))
                if not made[0].shares:
                    continue
                try:
                    shared = list(fit_together(made, sample))
                except Exception:
                    # A run then fits them one by one.
                    continue
                assert_as_alone(name, made, shared, sample)
                compared.add(parameter)
    assert set(family.sharing.safe) <= compared


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("random_forest", {"n_estimators": 0}),
        ("random_forest", {"ccp_alpha": 0.01}),
        ("random_forest", {"class_weight": "balanced_subsample"}),
        ("lightgbm", {"boosting_type": "dart"}),
        ("random_forest", {"categorical_features": [4]}),
        ("decision_tree", {"categorical_features": [4]}),
        ("xgboost", {"booster": "dart"}),
        ("xgboost", {"rate_drop": 0.3}),
        ("xgboost", {"one_drop": 1}),
        ("svm", {"kernel": "poly"}),
        ("knn", {"n_neighbors": 2.5}),
    ],
)
def test_settings_outside_a_shortcut_take_the_plain_path(name, params):
    estimator = FAMILIES[name].build("classification")[0].set_params(**params)
    (made,) = make_settings([("m", estimator)], [{}])
    assert not made.shares


def test_a_forest_refuses_the_shortcut_on_gaps_which_a_lone_tree_would_misread():
    sample = make_sample(0, "regression", 0, coarse=False, weighted=False)
    sample = replace(sample, X=np.where(sample.X > 1.5, np.nan, sample.X))
    (made,) = make_settings([("m", FAMILIES["random_forest"].build("regression")[0])], [{}])
    with pytest.raises(ValueError, match="NaN"):
        list(fit_together([made], sample))


@given(st.integers(0, 999), st.integers(1, 5), st.floats(0.05, 0.99), st.booleans())
def test_a_reduction_cut_down_equals_one_fitted_at_that_size(seed, size, share, whiten):
    sample = make_sample(seed, "classification", 2, coarse=False, weighted=False)
    for step in (PCA(size, whiten=whiten), PCA(share, whiten=whiten), SelectKBest(k=size)):
        cut = cut_down(at_full_size(step, sample.X.shape).fit(sample.X, sample.y), step)
        np.testing.assert_allclose(
            cut.transform(sample.X), step.fit_transform(sample.X, sample.y), atol=1e-12
        )


def test_pca_is_not_shared_where_its_solver_depends_on_the_size():
    assert at_full_size(PCA(5), (600, 400)) is None
