import json
import sqlite3
from contextlib import closing
from unittest.mock import patch

import generated
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import fitrank
from fitrank import ConfigError, DataError, compare_models
from fitrank.cli import invoke
from fitrank.metrics import _METRICS

LINEAR = {"name": "logistic_regression", "params": {"C": [1]}}
COSTS = {"costs": {"false_negative": 5, "false_positive": 1}}


def draw(seed, n_rows):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(size=n_rows), "kind": rng.choice(list("abc"), n_rows)})
    odds = 2 * frame.x + (frame.kind == "a") - 2 + rng.logistic(size=n_rows)
    return frame.assign(y=np.where(odds > 0, "bad", "good"))


def train(table, model=LINEAR, **sections):
    output = {"refit": "all", "report": False}
    sections = {"preprocessing": "auto", "positive": "bad", "output": output} | sections
    return generated.run(table, [model], **sections)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return [
        str(train(draw(0, 600), decision=COSTS).export(folder / "costly")),
        str(train(draw(1, 600)).export(folder / "plain")),
    ]


def test_each_model_decides_by_its_own_threshold_and_pays_the_same_costs(runs, tmp_path):
    new, out = draw(2, 1500), tmp_path / "out"
    new.to_csv(tmp_path / "new.csv", index=False)
    assert invoke(["compare", *runs, "--data", str(tmp_path / "new.csv"), "--out", str(out)]) == 0
    board, verdict = pd.read_csv(out / "leaderboard.csv"), (out / "verdict.json").read_text()
    costs = []
    for run in runs:
        flagged, bad = fitrank.load_model(run).predict(new) == "bad", new.y == "bad"
        costs.append((5 * (bad & ~flagged) + (flagged & ~bad)).mean())
    assert board.system.tolist() == ["costly", "plain"] and board.tied.tolist() == [True, False]
    assert board.cost.tolist() == pytest.approx(costs)
    assert 0 < board.gap_low[1] < costs[1] - costs[0] < board.gap_high[1]
    assert json.loads(verdict)["findings"] == []


def test_rows_that_a_model_was_trained_on_are_pointed_out(runs, tmp_path, capsys):
    rows = pd.concat([draw(1, 600)[:40], draw(2, 200)])
    rows.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    assert invoke(["compare", *runs, "--data", str(tmp_path / "new.csv")]) == 0
    printed = capsys.readouterr().out
    assert "plain was trained on 40 of these 240 rows" in printed
    assert "costly was trained on" not in printed


def test_rows_that_repeat_by_chance_are_not():
    def coarse(seed):
        return draw(seed, 600).round(2)

    model = {"old": train(coarse(0))}
    assert not any(compare_models(model, coarse(seed)).attrs["findings"] for seed in range(1, 6))
    assert compare_models(model, coarse(0)).attrs["findings"][0]["code"] == "trained-on-rows"


def test_a_sample_of_hashes_estimates_the_overlap_of_a_large_table():
    table = draw(0, 100_000)
    results = train(table, evaluation={"cv": 2})
    assert len(results.best_model().card.hashes.stored) < 200_000
    rows = pd.concat([table[:2000], draw(1, 2000)])
    message = compare_models({"old": results}, rows, n_resamples=20).attrs["findings"][0]["message"]
    assert int(message.split("about ")[1].split()[0].replace(",", "")) == pytest.approx(2000, 0.1)


def test_models_with_other_columns_and_no_probabilities_compare_on_the_labelled_rows(runs):
    svm = train(draw(3, 300).drop(columns="kind"), {"name": "svm", "params": {"C": [1]}})
    new = draw(2, 300)
    rows = new.assign(outcome=new.y.where(new.index >= 50)).drop(columns="y")
    board = compare_models({"svm": svm, "plain": runs[1]}, rows, "roc_auc", target="outcome")
    margins = svm.best_model().decision_function(new[50:])
    expected = metrics.roc_auc_score(new.y[50:] == "good", margins)
    assert board.set_index("system").roc_auc["svm"] == pytest.approx(expected)
    assert "want of a label: 50 rows" in " ".join(board.attrs["notes"])
    with pytest.raises(DataError, match="svm gives no probabilities"):
        compare_models({"svm": svm}, new, "log_loss")


def test_a_class_that_no_model_saw_is_left_out_with_its_groups(runs):
    new, group = draw(2, 300), np.arange(300) // 3
    board = compare_models(runs, new.assign(y=new.y.where(group >= 10, "odd")), group=group)
    pd.testing.assert_frame_equal(board, compare_models(runs, new[30:], group=group[30:]))
    assert '("odd"): 30 rows' in " ".join(board.attrs["notes"])


def test_models_that_answer_different_questions_are_refused(runs):
    numbers = generated.run(generated.numbers(), ["ridge"])
    with pytest.raises(ConfigError, match="one predicts classes and one numbers"):
        compare_models({"a": runs[0], "b": numbers}, draw(2, 50))
    with pytest.raises(ConfigError, match="wer does not judge"):
        compare_models(runs, draw(2, 50), "wer")
    with pytest.raises(DataError, match='no column "y"'):
        compare_models(runs, draw(2, 50).drop(columns="y"))
    with pytest.raises(DataError, match='"kind"'):
        compare_models(runs, draw(2, 50).drop(columns="kind"))


def test_every_command_reads_a_query_of_a_database(runs, tmp_path, capsys):
    new, file = draw(2, 300), str(tmp_path / "rows.db")
    with closing(sqlite3.connect(file)) as database:
        new.to_sql("new", database, index=False)
        new.head(3).to_sql("other", database, index=False)
    rows = ["--query", "select * from new limit 200"]
    assert invoke(["compare", *runs, "--data", file, *rows, "--out", str(tmp_path / "a")]) == 0
    expected = compare_models(runs, new[:200]).cost.tolist()
    assert pd.read_csv(tmp_path / "a/leaderboard.csv").cost.tolist() == pytest.approx(expected)
    assert invoke(["monitor", runs[0], file, *rows, "--out", str(tmp_path / "b")]) == 0
    assert "200 rows" in capsys.readouterr().out
    guesses = ["--query", "select y as prediction from new limit 200"]
    assert invoke(["score", file, file, *rows, *guesses, "--target", "y", "-m", "accuracy"]) == 0
    assert "scores accuracy 1.000 " in capsys.readouterr().out


@pytest.mark.parametrize(
    "command",
    [
        "compare RUN --data URL --query QUERY",
        "compare URL --data rows.csv",
        "monitor RUN URL --query QUERY",
        "score URL URL -m f1 --query QUERY",
        "score URL a.txt -m wer",
        "score a.txt URL -m map",
    ],
)
def test_a_password_is_never_shown(command, runs, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("1 0 d 1\n")
    # No driver has this name, so nothing is dialled.
    words = {"RUN": runs[0], "URL": "nodriver://ann:hunter2@/rows", "QUERY": "select 1"}
    assert invoke([words.get(word, word) for word in command.split()]) in (1, 2)
    printed = "".join(capsys.readouterr())
    assert printed and "hunter2" not in printed


def test_a_registered_metric_that_this_process_lacks_is_left_out(runs):
    with patch.dict(_METRICS):
        fitrank.register_metric("hits", lambda true, answer: np.mean(true == answer))
        own = train(draw(3, 300), evaluation={"primary_metric": "hits"}).best_model()
    new = draw(2, 300)
    board = compare_models({"own": own, "costly": runs[0]}, new)
    assert "cost" in board and any("registered" in note for note in board.attrs["notes"])
    with pytest.raises(ConfigError, match=r"register_metric.*--metric"):
        compare_models({"own": own}, new)
    assert any("register_metric" in note for note in fitrank.monitor(own, new).notes)
