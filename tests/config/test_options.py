import pytest

from fitrank.cli.options import configured
from fitrank.errors import ConfigError, key

URL = "postgresql://ann:s3cret@db/shop"


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "f.yaml"
    path.write_text("data: {path: a.csv, target: y, exclude: [a]}\nevaluation:\n  split: auto\n")
    return str(path)


def refusal(file, options, problems=list):
    with pytest.raises(ConfigError) as error, configured(file, options) as source:
        source.check(problems())
    return str(error.value)


def test_an_option_overrides_its_key_and_leaves_the_others(file):
    options = {"data.exclude": ["b"], "data.target": None, "evaluation.time_budget": "2m"}
    with configured(file, options) as source:
        data, evaluation = source.config.data, source.config.evaluation
    assert (data.exclude, data.target, evaluation.time_budget) == (["b"], "y", 120)


def test_an_error_names_the_option_that_was_typed_and_the_line_of_any_other_key(file):
    options = {"evaluation.split": "randm", "data.target": None}
    told = refusal(file, options, lambda: [(("data", "target"), "No such column.")])
    assert told.splitlines() == [
        f"{file}:1  data.target: No such column.",
        '--split: "randm" is not a split. Did you mean "random"?',
    ]


def test_beside_a_table_errors_name_the_options_that_could_be_typed():
    options = {"data.target": "y", "data.positive": None}
    told = refusal("a.csv", options, lambda: [((), f'Set {key("data.positive")}, or "data.time".')])
    assert told.startswith('Set --positive, or "data.time".\nA key that has no option goes in')
    assert key("data.positive") == "data.positive"


@pytest.mark.parametrize("table", [URL, "parts/*.csv"])
def test_a_url_or_a_glob_is_kept_as_typed(table):
    with configured(table, {"data.target": "y"}) as source:
        assert source.config.data.path == table


@pytest.mark.parametrize("options", [{}, {"data.query": "select 1"}])
def test_a_url_without_a_target_asks_for_one_and_hides_its_password(options):
    told = refusal(URL, options)
    assert "ann@db/shop --target COLUMN" in told
    assert "s3cret" not in told
