from dataclasses import replace

import generated
import pytest

from fitrank import ConfigError, DataError, load_model
from fitrank.ranking import CostRange
from fitrank.report import summary


def test_a_folder_of_runs_is_pointed_to_the_newest_one(tmp_path):
    results = generated.run(generated.numbers(), ["ridge"], output={"report": False})
    results.export(tmp_path / "first")
    assert len(repr(results.best_model().card)) < 50
    with pytest.raises(DataError, match=r"not a results folder.*first"):
        load_model(tmp_path)


def test_a_metric_keyword_is_pointed_to_its_place():
    with pytest.raises(ConfigError, match="primary_metric"):
        generated.run(generated.numbers(), ["ridge"], metric="mae")


def test_the_summary_tells_a_float_from_a_whole_number():
    tree = {"name": "decision_tree", "params": {"max_features": [1.0]}}
    assert "max_features=1.0" in repr(generated.run(generated.numbers(), [tree]))


def test_a_winner_at_one_cost_ratio_alone_is_not_given_a_range():
    costs = {"costs": {"false_negative": 5, "false_positive": 1}}
    run = generated.run(generated.classes(), ["naive_bayes", "knn"], decision=costs)._run
    verdict = replace(run.verdict, cost_range=CostRange(5, 5, 5, "other", "other"))
    said = " ".join(summary(replace(run, verdict=verdict)).split())
    assert "is first only at your cost ratio of 5; other wins on either side." in said
