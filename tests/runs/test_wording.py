import generated
import pytest

from fitrank import ConfigError, DataError, load_model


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
