"""What a run promises, from a table to a model."""

import json

import generated
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, log_loss, mean_squared_error, recall_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fitrank
from fitrank import Benchmark, ConfigError, DataError, SearchError

QUICK = ["logistic_regression", "knn", "decision_tree"]


def split(table):
    return train_test_split(table, test_size=0.2, random_state=42, stratify=table.y)


def test_the_test_rows_never_change_the_ranking():
    table = generated.classes()
    spoiled = table.copy()
    rows = split(table)[1].index
    spoiled.iloc[rows, :-1] = np.random.default_rng(0).normal(5, 9, (len(rows), 6))
    first, second = (
        generated.run(t, QUICK, preprocessing="auto").leaderboard() for t in (table, spoiled)
    )
    chosen = ["rank", "model", "tied", "cv_f1_weighted", "best_params"]
    pd.testing.assert_frame_equal(first[chosen], second[chosen])
    assert first.test_f1_weighted[0] != second.test_f1_weighted[0]


def test_the_saved_model_reproduces_the_test_score_from_raw_rows_in_any_order(tmp_path):
    table = generated.mixed()
    results = generated.run(table, QUICK, preprocessing="auto")
    model = fitrank.load_model(results.export(tmp_path / "run"))
    test = split(table)[1]
    predicted = model.predict(test[test.columns[::-1]])
    assert set(predicted) == {"yes", "no"}
    score = f1_score(test.y, predicted, average="weighted")
    assert score == pytest.approx(results.leaderboard().test_f1_weighted[0], abs=1e-12)


def test_refit_all_fits_the_saved_model_on_every_row_and_scores_as_before():
    table, models = generated.numbers(), [{"name": "ridge", "params": {"alpha": [3]}}]
    on_train, on_all = (generated.run(table, models, output={"refit": r}) for r in ("train", "all"))
    X = table.drop(columns="y")
    np.testing.assert_allclose(on_all.best_model().predict(X), Ridge(3).fit(X, table.y).predict(X))
    pd.testing.assert_frame_equal(
        *(generated.without_times(r.leaderboard()) for r in (on_train, on_all))
    )


def test_the_best_model_can_be_cloned_and_fitted_again():
    table = generated.mixed()
    model = generated.run(table, ["logistic_regression"], preprocessing="auto").best_model()
    train = split(table)[0]
    again = clone(model).fit(train, train.y)
    np.testing.assert_allclose(again.predict_proba(table), model.predict_proba(table))


def test_out_of_fold_probabilities_are_those_of_cross_val_predict():
    table = generated.classes(n_classes=3)
    results = generated.run(table, [{"name": "logistic_regression", "params": {}}])
    train, cv = split(table)[0], StratifiedKFold(5, shuffle=True, random_state=42)
    expected = cross_val_predict(
        LogisticRegression(), train.drop(columns="y"), train.y, cv=cv, method="predict_proba"
    )
    ours = results.oof_proba("logistic_regression")
    assert list(ours.index) == list(train.index)
    np.testing.assert_allclose(ours, expected, atol=1e-9)


def test_a_failing_candidate_says_why_and_the_others_go_on():
    models = [
        {"name": "knn", "params": {"n_neighbors": [3, 9999]}},
        {"name": "svm", "params": {"C": [-1]}},
    ]
    board = generated.run(generated.classes(), models).leaderboard().set_index("model")
    assert board.status["knn"] == "ok" and "1 of 2 settings failed" in board.notes["knn"]
    assert board.status["svm"] == "failed" and "'C' parameter" in board.error["svm"]
    assert board.loc["svm", ["rank", "cv_f1_weighted", "test_f1_weighted"]].isna().all()


def test_when_every_candidate_fails_the_error_says_what_to_do():
    with pytest.raises(SearchError, match="imputer"):
        generated.run(generated.mixed()[["size", "y"]], ["logistic_regression"])


def test_a_model_without_probabilities_skips_or_fails_a_metric_that_needs_them():
    table, models = generated.classes(), ["svm", "naive_bayes"]
    skipped = generated.ranked(
        generated.run(table, models, evaluation={"metrics": ["neg_log_loss"]})
    )
    assert np.isnan(skipped.cv_log_loss["svm"]) and "log_loss" in skipped.notes["svm"]
    board = generated.run(
        table, models, evaluation={"primary_metric": "neg_log_loss"}
    ).leaderboard()
    assert "calibrate" in board.set_index("model").error["svm"]


def test_baselines_are_rows_without_a_rank():
    board = generated.run(
        generated.classes(), ["knn"], evaluation={"primary_metric": "f1"}
    ).leaderboard()
    lazy = board[board.status == "baseline"]
    assert set(lazy.model) == {"majority_class", "random_guess", "flag_everything"}
    assert lazy["rank"].isna().all() and not lazy.tied.any()
    assert {"mean", "median"} < set(
        generated.run(generated.numbers(), ["ridge"]).leaderboard().model
    )


def test_recall_is_about_the_class_that_was_named():
    table = generated.classes().replace({"y": {0: 2, 1: 1}})
    with pytest.raises(ConfigError, match=r"data\.positive"):
        generated.run(table, ["knn"], evaluation={"primary_metric": "recall"})
    results = generated.run(table, ["knn"], positive=2, evaluation={"primary_metric": "recall"})
    test = split(table)[1]
    expected = recall_score(test.y, results.best_model().predict(test), pos_label=2)
    assert results.leaderboard().test_recall[0] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["logistic_regression", "xgboost", "svm"])
def test_a_class_missing_from_a_fold_keeps_its_own_column(name):
    table = generated.classes(n_classes=3).replace({"y": {0: "a", 1: "c", 2: "d"}})
    table.loc[7, "y"] = "b"
    params = {"n_estimators": [5]} if name == "xgboost" else {}
    results = generated.run(table, [{"name": name, "params": params}])
    assert results.leaderboard().cv_f1_weighted[0] > 0.55
    assert "rare-class" in [finding.code for finding in results.verdict().findings]
    if name != "svm":
        chances = results.oof_proba()
        assert list(chances.columns) == ["a", "b", "c", "d"] and chances.b[7] == 0
        assert log_loss(table.y[chances.index], chances) < 1.2


def test_one_negative_prediction_costs_only_its_own_setting_under_rmsle():
    table = generated.numbers()
    table["y"] = np.exp(table.y / 2)
    models = [{"name": "ridge", "params": {"alpha": [0.1, 1e6]}}]
    results = generated.run(table, models, evaluation={"primary_metric": "rmsle"})
    assert json.loads(results.leaderboard().best_params[0]) == {"alpha": 1e6}


def test_weights_reach_both_the_fit_and_the_score():
    table = generated.numbers().assign(w=np.random.default_rng(1).exponential(size=150))
    results = generated.run(table, [{"name": "ridge", "params": {}}, "knn"], weight="w")
    train, test = train_test_split(table, test_size=0.2, random_state=42)
    fitted = Ridge().fit(train.iloc[:, :6], train.y, sample_weight=train.w)
    expected = mean_squared_error(test.y, fitted.predict(test.iloc[:, :6]), sample_weight=test.w)
    board = generated.ranked(results)
    assert board.test_root_mean_squared_error["ridge"] == pytest.approx(expected**0.5)
    assert "no row weights" in board.notes["knn"]


def test_selection_and_target_encoding_inside_the_fold_learn_nothing_from_noise():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 300))).add_prefix("x")
    table = table.assign(town=rng.integers(0, 90, 200).astype(str), y=rng.integers(0, 2, 200))
    table["town"] = "t" + table.town
    groups = {"towns": {"columns": ["town"], "steps": [{"encoder": "target"}]}}
    results = generated.run(
        table, ["naive_bayes"], preprocessing=groups, reduction=["select_k_best"]
    )
    assert results.leaderboard().cv_f1_weighted[0] < 0.6
    assert "no-better-than-baseline" in [f.code for f in results.verdict().findings]


class Spy(ClassifierMixin, BaseEstimator):
    """Refuses to predict a group or a time that its fit has already seen."""

    def __init__(self, column=0, ordered=False):
        self.column, self.ordered = column, ordered

    def fit(self, X, y):
        self.classes_, self.seen_ = np.unique(y), np.asarray(X)[:, self.column]
        return self

    def predict_proba(self, X):
        new = np.asarray(X)[:, self.column]
        assert new.min() > self.seen_.max() if self.ordered else not np.isin(new, self.seen_).any()
        return np.column_stack([np.asarray(X)[:, 1] < 0, np.asarray(X)[:, 1] >= 0]).astype(float)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


@pytest.mark.parametrize("role", ["group", "time"])
def test_every_split_respects_groups_and_time_inside_calibration_too(role):
    table = generated.classes(400).assign(x0=np.arange(400) // 5 + 0.5, unit=np.arange(400) // 5)
    spy = Spy(ordered=role == "time")
    models = [{"estimator": spy}, {"estimator": spy, "calibrate": "sigmoid"}]
    board = generated.ranked(generated.run(table, models, **{role: "unit"}))
    assert len(board) == 2 and board.test_f1_weighted.notna().all()
    with pytest.raises(SearchError):
        generated.run(table, models, exclude=["unit"])


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "hist_gradient_boosting"])
def test_early_stopping_finds_the_rounds_of_the_final_fit(name):
    rounds = "max_iter" if name.startswith("hist") else "n_estimators"
    model = {
        "name": name,
        "params": {rounds: [500], "learning_rate": [0.3]},
        "early_stopping": True,
    }
    results = generated.run(generated.mixed(400), [model], preprocessing="auto", time="day")
    found = json.loads(results.leaderboard().best_params[0])[rounds]
    assert found < 100
    assert results.best_model().pipeline[-1].get_params()[rounds] == found
    assert results.leaderboard().cv_f1_weighted[0] > 0.6


def test_a_users_pipeline_gets_text_columns_as_they_came():
    table = generated.mixed()[["colour", "y"]].dropna().astype({"colour": object})
    encode = make_column_transformer((OneHotEncoder(), make_column_selector(dtype_include=object)))
    model = generated.run(table, [make_pipeline(encode, LogisticRegression())]).best_model()
    assert model.pipeline[-1].coef_.shape == (1, 3)


def test_a_step_that_writes_to_its_input_does_not_change_what_others_get():
    table = generated.numbers().assign(x0=lambda t: t.x0 * 100)
    table[table.columns[:-1]] += 5
    vandal = make_pipeline(StandardScaler(copy=False), DummyRegressor())
    groups = {"all": {"columns": ["x0"], "steps": ["imputer"]}}
    alone, after = (
        generated.run(table, m, preprocessing=groups) for m in (["knn"], [vandal, "knn"])
    )
    assert generated.ranked(alone).cv_r2["knn"] == generated.ranked(after).cv_r2["knn"]


def test_class_weights_may_name_the_users_labels():
    params = {"class_weight": [{"yes": 1000, "no": 1}]}
    models = [{"name": "logistic_regression", "params": params}]
    model = generated.run(generated.mixed(), models, preprocessing="auto").best_model()
    assert (model.predict(generated.mixed(seed=1)) == "yes").mean() > 0.9


def test_registered_models_and_reductions_are_searched():
    fitrank.register_model("mine", task="regression")(lambda: (Ridge(), {"alpha": [1, 1e5]}))
    fitrank.register_reduction("mine")(lambda task: (SelectKBest(f_regression), {"k": [1, 4]}))
    results = generated.run(generated.numbers(), ["mine"], reduction=["mine"])
    assert results.verdict().winner == "mine+mine"
    assert json.loads(results.leaderboard().best_params[0]) == {"alpha": 1, "reduction__k": 4}


def test_all_problems_are_reported_together_before_any_fit():
    with pytest.raises(ConfigError) as caught:
        generated.run(
            generated.classes(),
            ["logistic_regresion", "ridge", {"name": "knn", "params": {"n_neighbours": [3]}}],
            reduction=["pka"],
            preprocessing={"g": {"columns": ["x00"], "steps": ["scaler"]}},
            evaluation={"primary_metric": "r2", "metrics": ["acuracy"], "folds": 3},
        )
    for hint in ('"logistic_regression"', "regression model", '"n_neighbors"', '"pca"', '"x0"'):
        assert hint in str(caught.value)
    for hint in ("measures regression", '"accuracy"', "folds"):
        assert hint in str(caught.value)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("os.system", "allowed_modules"),
        ("sklearn.utils.Bunch", "not a scikit-learn estimator"),
        ("sklearn.cluster.KMeans", "not a scikit-learn classifier"),
        ("sklearn.svm.LinerSVC", "sklearn.svm.LinearSVC"),
        ("sklearn.ensemble.VotingClassifier", "needs arguments"),
    ],
)
def test_a_class_that_is_no_allowed_estimator_is_refused(path, message):
    with pytest.raises(ConfigError, match=message):
        generated.run(generated.classes(), [{"class": path}])


def test_text_where_numbers_are_needed_names_the_column_and_the_fix():
    with pytest.raises(DataError, match=r"colour.*preprocessing: auto"):
        generated.run(generated.mixed()[["colour", "y"]], ["knn"])


def test_a_grid_past_the_limit_is_refused_without_being_built():
    params = {key: list(range(1, 200)) for key in ("max_depth", "min_samples_leaf", "max_features")}
    with pytest.raises(ConfigError, match="7,880,599 settings"):
        generated.run(generated.classes(), [{"name": "decision_tree", "params": params}])


def test_choose_for_me_protects_the_score_and_its_configuration_repeats_the_run(tmp_path):
    table = generated.mixed().assign(answer=lambda t: t.y.map({"yes": "Y", "no": "N"}))
    table = pd.concat([table, table.head(40).assign(id=lambda t: t.id + "b")])
    table.to_csv(tmp_path / "t.csv", index=False)
    results = Benchmark(tmp_path / "t.csv", "y", project={"n_jobs": 1}).run()
    assert list(results.best_model().feature_names_in_) == ["size", "colour", "day"]
    assert results.config.data.exclude == ["answer"] and results.config.data.keep_copies_together
    assert results.leaderboard().iloc[0][f"cv_{results.verdict().metric}"] < 0.9

    again = Benchmark.from_yaml(results.export(tmp_path / "run") / "config.yaml").run()
    pd.testing.assert_frame_equal(
        *(generated.without_times(r.leaderboard()) for r in (results, again))
    )


def test_run_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generated.run(generated.numbers(), ["ridge"])
    assert not list(tmp_path.iterdir())


def test_codes_with_leading_zeros_are_numbers_where_the_steps_treat_them_so(tmp_path):
    table = generated.numbers().assign(code=np.arange(150) % 7 * 20)
    table.assign(code=table.code.map("{:03}".format)).to_csv(tmp_path / "t.csv", index=False)
    boards = (generated.run(each, ["ridge"]).leaderboard() for each in (table, tmp_path / "t.csv"))
    pd.testing.assert_frame_equal(*map(generated.without_times, boards))


@pytest.mark.parametrize("column", ["colour", "size", "day"])
def test_automatic_preprocessing_takes_a_table_with_one_kind_of_column(column):
    models = ["logistic_regression", "decision_tree", {"name": "lightgbm", "params": {}}]
    results = generated.run(generated.mixed()[[column, "y"]], models, preprocessing="auto")
    assert len(generated.ranked(results)) == 3
