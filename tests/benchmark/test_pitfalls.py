"""Mistakes that tools of this kind are known for, each tried through a whole run."""

import copy
import pickle

import generated
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import recall_score
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB

import fitrank
from fitrank import Benchmark, ConfigError, DataError

LINEAR = {"name": "logistic_regression", "params": {"C": [1]}}
RIDGE = {"name": "ridge", "params": {"alpha": [1]}}


class LabelsOnly(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.inner_ = GaussianNB().fit(X, y)
        self.classes_ = self.inner_.classes_
        return self

    def predict(self, X):
        return self.inner_.predict(X)


def validate(table, models, **sections):
    return Benchmark(table, "y", models=models, **sections).validate()


def test_auc_is_never_computed_from_hard_labels():
    results = generated.run(
        generated.classes(), [LabelsOnly()], evaluation={"metrics": ["roc_auc"]}
    )
    row = generated.ranked(results).iloc[0]
    assert np.isnan([row.cv_roc_auc, row.test_roc_auc]).all() and "roc_auc" in row.notes


def test_a_target_of_1_and_2_has_no_obvious_positive_class():
    table = generated.classes().eval("y = y + 1")
    evaluation = {"primary_metric": "recall"}
    with pytest.raises(ConfigError, match=r"data\.positive"):
        validate(table, [LINEAR], evaluation=evaluation)
    results = generated.run(table, [LINEAR], positive=1, evaluation=evaluation)
    test = train_test_split(table, test_size=0.2, random_state=42, stratify=table.y)[1]
    found = recall_score(test.y, results.best_model().predict(test), pos_label=1)
    assert results.verdict().test.value == pytest.approx(found)


@pytest.mark.parametrize(("metric", "value"), [("mape", 0), ("rmsle", -1)])
def test_a_target_that_the_metric_cannot_take_is_refused_before_any_fit(metric, value):
    table = generated.numbers().eval("y = abs(y) + 1")
    validate(table, [RIDGE], evaluation={"primary_metric": metric})
    table.loc[0, "y"] = value
    with pytest.raises(ConfigError, match="primary_metric"):
        validate(table, [RIDGE], evaluation={"primary_metric": metric})


def test_folds_on_which_the_metric_is_undefined_are_refused_before_any_fit():
    table = generated.classes(60).assign(y=[1] * 4 + [0] * 56)
    with pytest.raises(DataError, match=r"In 2 of the 5 folds.*roc_auc.*evaluation\.cv"):
        validate(table, [LINEAR], evaluation={"primary_metric": "roc_auc"})
    validate(table, [LINEAR], evaluation={"primary_metric": "roc_auc", "cv": 3})
    results = generated.run(table, [LINEAR], evaluation={"primary_metric": "log_loss"})
    with pytest.raises(DataError, match="2 of the 5 folds"):
        results.rerank("roc_auc")


def test_a_class_that_only_the_test_table_has_is_reported():
    table = generated.classes(300)
    test = table[150:].assign(y=[2] * 20 + [0, 1] * 65)
    findings = (
        generated.run(table[:150], [LINEAR], evaluation={"test_data": test}).verdict().findings
    )
    (message,) = [each.message for each in findings if each.code == "rare-class"]
    assert message.startswith('Only evaluation.test_data has "2" (20 rows)')


def test_a_model_that_takes_no_weights_says_so_in_the_summary():
    table = generated.classes().assign(w=[1, 2, 0] * 50)
    lines = repr(generated.run(table, [LINEAR, "knn"], weight="w")).splitlines()
    assert [line.split(":")[0] for line in lines if "takes no row weights" in line] == ["knn"]


def test_the_charts_and_the_saved_model_use_the_tuned_threshold():
    sections = {"decision": {"threshold": "auto"}, "evaluation": {"primary_metric": "fbeta@2"}}
    results = generated.run(generated.classes(), [LINEAR], **sections)
    threshold = results.verdict().threshold
    assert threshold < 0.5
    drawn = results.plot("cost").axes[0].lines[-1].get_xdata()[0]
    assert drawn == results.best_model().threshold_ == threshold


def test_a_wide_one_hot_encoding_reaches_models_that_refuse_sparse_input():
    table = generated.classes().assign(town=[f"town {row % 40}" for row in range(150)])
    groups = {"towns": {"columns": ["town"], "steps": ["encoder"]}}
    boosting = {"name": "hist_gradient_boosting", "params": {"max_iter": [3]}}
    results = generated.run(table, ["naive_bayes", boosting], preprocessing=groups)
    assert len(generated.ranked(results)) == 2


def test_a_wrong_column_does_not_hide_a_metric_of_the_wrong_task():
    with pytest.raises(ConfigError) as raised:
        validate(generated.classes(), [LINEAR], exclude=["x9"], evaluation={"primary_metric": "r2"})
    keys = {line.partition(":")[0] for line in str(raised.value).splitlines()}
    assert {"data.exclude[0]", "evaluation.primary_metric"} <= keys


def test_the_target_cannot_be_a_cost_column():
    costs = {"false_negative": {"column": "y"}, "false_positive": 0.2}
    with pytest.raises(ConfigError, match='"y" is the target'):
        validate(generated.classes(), [LINEAR], decision={"costs": costs})


def test_a_model_fitted_again_claims_nothing_that_was_measured_on_the_old_rows():
    table = generated.numbers()
    results = generated.run(table, [RIDGE])
    before = results.best_model().predict_interval(table)
    again = results.best_model().fit(table, 100 * table.y)
    assert again.score(table, 100 * table.y) > 0.8
    with pytest.raises(ConfigError, match="fitted again"):
        again.predict_interval(table)
    with pytest.raises(DataError, match="fitted again"):
        fitrank.monitor(again, table)
    np.testing.assert_array_equal(results.best_model().predict_interval(table), before)


@pytest.mark.parametrize("again", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_results_can_be_sent_to_another_process(again):
    results = generated.run(generated.classes(), [LINEAR, "knn"])
    pd.testing.assert_frame_equal(again(results).trials(), results.trials())
    assert repr(again(results)) == repr(results)


@pytest.mark.parametrize(("given", "drawn"), [({}, 240), ({"n_iter": 20}, 20)])
def test_choose_for_me_draws_enough_settings_for_its_budget_unless_told_how_many(given, drawn):
    config = validate(generated.classes(), None, evaluation={"time_budget": 60, **given})
    assert config.evaluation.n_iter == drawn
