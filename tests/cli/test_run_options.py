"""Options stand for keys of the configuration."""

import sqlite3
from contextlib import closing
from pathlib import Path

import generated
import pytest

from fitrank import load_results
from fitrank.cli import invoke
from fitrank.errors import key

URL = "postgresql://ann:s3cret@db/shop"
CONFIG = """\
data: {path: a.csv, target: %s, exclude: [x0]}
models: [naive_bayes]
project: {n_jobs: 1}
output: {report: false}
evaluation:
  split: auto
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = generated.classes()
    table.assign(y=table.y.map({0: "cat", 1: "dog"})).to_csv("a.csv", index=False)


@pytest.fixture
def refusal(capsys):
    def run(*arguments):
        assert invoke(["run", *arguments]) in (1, 2)
        return capsys.readouterr().err

    return run


def test_an_option_overrides_its_key_and_leaves_the_others():
    Path("f.yaml").write_text(CONFIG % "y")
    assert invoke(["run", "f.yaml", "--exclude", "x1", "--time-budget", "2m", "--out", "run"]) == 0
    data, evaluation = (config := load_results("run").config).data, config.evaluation
    assert (data.exclude, data.target, evaluation.time_budget) == (["x1"], "y", 120)


def test_an_error_names_the_option_that_was_typed_and_the_line_of_any_other_key(refusal):
    Path("f.yaml").write_text(CONFIG % "yy")
    assert sorted(refusal("f.yaml", "--split", "randm").splitlines()) == [
        '--split: "randm" is not a split. Did you mean "random"?',
        'f.yaml:1  data.target: There is no column "yy" in a.csv. Did you mean "y"?',
    ]


def test_beside_a_table_errors_name_the_options_that_could_be_typed(refusal):
    told = refusal("a.csv", "--target", "y", "--task", "regression")
    assert "Set --task to classification" in told
    assert "data.missing.\nA key that has no option goes in" in told
    assert key("task") == "task"


@pytest.mark.parametrize("table", ["sqlite:///a.db", "parts/*.csv"])
def test_a_url_or_a_glob_is_kept_as_typed(table, refusal):
    Path("parts").mkdir()
    Path("a.csv").copy("parts/1.csv")
    with closing(sqlite3.connect("a.db")) as connection:
        generated.classes().to_sql("rows", connection, index=False)
    assert 'Did you mean "y"?' in refusal(table, "--target", "yy")


@pytest.mark.parametrize("options", [[], ["--query", "select 1"]])
def test_a_url_without_a_target_asks_for_one_and_hides_its_password(options, refusal):
    told = refusal(URL, *options)
    assert "ann@db/shop --target COLUMN" in told
    assert "s3cret" not in told
