import io
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fitrank.cli import app, invoke
from fitrank.config import load_config
from fitrank.decisions import ColumnCost
from fitrank.errors import ConfigError, DataError
from fitrank.metrics import MISTAKES


@pytest.fixture
def init(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = np.arange(60)
    columns = {
        "amount": rows * 1.5,
        "risk": np.where(rows % 4, "good", "bad"),
        "stars": np.repeat([1, 2, 3, 4, 5], [2, 10, 34, 12, 2]),
        "pet": np.array(["cat", "dog", "no: #1\n?"])[rows % 3],
    }
    pd.DataFrame(columns).to_csv("my loans.csv", index=False)

    def run(target, *options, typed=None, data="my loans.csv"):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        for stream in (sys.stdin, sys.stderr):
            monkeypatch.setattr(stream, "isatty", lambda: typed is not None)
        arguments = ["init", "--data", data, "--target", target, *options]
        assert not app(arguments, standalone_mode=False)
        source = load_config("fitrank.yaml")
        source.check()
        return source.config, capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("target", "task", "metric"),
    [
        ("risk", "classification", "f1_macro"),
        ("pet", "classification", "f1_weighted"),
        ("amount", "regression", "root_mean_squared_error"),
    ],
)
def test_with_no_one_to_ask_the_target_alone_picks_the_metric(init, target, task, metric):
    config, _ = init(target)
    assert (config.data.path, config.data.target) == ("my loans.csv", target)
    assert (config.task, config.evaluation.primary_metric, config.models) == (task, metric, None)


def test_an_embedded_table_is_named_as_one(init):
    assert init("target", data="iris")[0].data.dataset == "iris"


@pytest.mark.parametrize("data", ["parts", "parts/*.csv", "a.csv.gz", "a.jsonl", "sqlite:///a.db"])
def test_any_source_that_a_run_takes_is_written_as_typed(init, data):
    loans = pd.read_csv("my loans.csv")
    Path("parts").mkdir()
    for name in ("parts/1.csv", "parts/2.csv", "a.csv.gz"):
        loans.to_csv(name, index=False)
    loans.to_json("a.jsonl", orient="records", lines=True)
    with closing(sqlite3.connect("a.db")) as connection:
        loans.to_sql("loans", connection, index=False)
    query = "SELECT * FROM loans -- it's: all" if "sqlite" in data else None
    config, _ = init("risk", *(["--query", query] if query else []), data=data)
    assert (config.data.path, config.data.query, config.task) == (data, query, "classification")


def test_the_commented_models_are_valid_once_uncommented(init):
    init("risk")
    text = Path("fitrank.yaml").read_text()
    head, mark, tail = text.partition("# preprocessing")
    block, blank, rest = (mark + tail).partition("\n\n")
    Path("fitrank.yaml").write_text(head + block.replace("# ", "") + blank + rest)
    source = load_config("fitrank.yaml")
    assert (source.problems, len(source.config.models)) == ((), 2)


def test_the_answer_is_taken_as_an_option(init):
    config, _ = init("risk", "--mistake", "miss", "--positive", "BAD")
    assert (config.evaluation.primary_metric, config.data.positive) == ("fbeta@2", "bad")


def test_a_terminal_is_asked_until_the_answers_can_be_used(init):
    config, result = init("risk", typed="mis\ncosts\nugly\nbad\n5\n0\n0.6*amount\n20\n")
    assert "Which mistake costs the most?" in result.err
    assert 'Did you mean "miss"?' in result.err
    assert (config.evaluation.primary_metric, config.data.positive) == ("cost", "bad")
    assert config.decision.costs.false_negative == ColumnCost(column="amount", times=0.6)
    assert config.decision.costs.false_positive == 20


def test_a_terminal_is_asked_again_when_the_metric_does_not_fit_the_target(init):
    config, result = init("amount", typed="percent\n2\n")
    assert "undefined" in result.err
    assert config.evaluation.primary_metric == "mean_absolute_error"


def test_many_classes_get_a_matrix_in_which_other_mistakes_cost_one(init):
    matrix = init("pet", typed="costs\ncat:dog=4\n\n")[0].decision.costs.matrix
    assert (matrix["cat"]["dog"], matrix["dog"]["cat"], len(matrix)) == (4, 1, 3)


@pytest.mark.parametrize(
    ("options", "task"),
    [
        ("", "regression"),
        ("--cost under=2 --cost over=1", "regression"),
        ("--cost 1:5=4", "classification"),
        ("--mistake probability", "classification"),
    ],
)
def test_an_answer_that_is_about_classes_makes_classes_of_a_rating(init, options, task):
    assert init("stars", *options.split())[0].task == task


def test_regression_takes_under_and_over(init):
    costs = init("amount", "--cost", "under=3", "--cost", "over=1")[0].decision.costs
    assert (costs.under, costs.over) == (3, 1)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("rsk", 'Did you mean "risk"?'),
        ("risk --task clasification", '"classification"'),
        ("risk --mistake miss", r'--positive: "bad" \(15 rows\)'),
        ("risk --mistake mis", '"miss"'),
        ("risk --mistake costs --positive bad", "needs --cost, as in: --cost false_negative=5"),
        ("pet --mistake costs", "as in: --cost cat:dog=5"),
        ("amount --mistake costs", "as in: --cost under=5 --cost over=1"),
        ("risk --positive bad --cost miss=5", "false_negative=5"),
        ("risk --mistake miss --cost false_negative=5", "Keep one"),
        ("amount --cost under=2", "both under and over"),
        ("pet --cost cat:cow=2", "TRUE:PREDICTED=COST"),
    ],
)
def test_an_unusable_answer_writes_nothing(init, arguments, expected):
    with pytest.raises(ConfigError, match=expected):
        init(*arguments.split())
    assert not Path("fitrank.yaml").exists()


def test_a_missing_table_is_a_data_error(init):
    with pytest.raises(DataError):
        init("risk", data="absent.csv")


def test_a_file_is_replaced_only_by_force_and_the_table_never(init):
    init("risk")
    with pytest.raises(ConfigError, match="--force"):
        init("pet")
    assert init("pet", "--force")[0].data.target == "pet"
    with pytest.raises(ConfigError, match="the table itself"):
        init("pet", "--force", "-o", "my loans.csv")


def test_the_help_names_every_answer(capsys):
    assert invoke(["init", "--help"]) == 0
    text = " ".join(capsys.readouterr().out.split()).replace("- ", "-")
    assert all(", ".join(answers) in text for answers in MISTAKES.values())
