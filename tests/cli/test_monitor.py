import json
import subprocess
import sys

import generated
import numpy as np
import pytest

import fitrank
from fitrank.cli import invoke
from fitrank.tables import limits

NAME = "<b>$x_$ цена"
TABLE = generated.mixed(600).rename(columns={"size": NAME})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    models = [{"name": "logistic_regression", "params": {"C": [1]}}]
    decision = {"costs": {"false_negative": 2, "false_positive": 1}}
    sections = {"preprocessing": "auto", "decision": decision, "output": {"report": False}}
    return generated.run(TABLE, models, **sections).export(tmp_path_factory.mktemp("run") / "run")


def check(folder, batch, tmp_path):
    batch.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    out = tmp_path / "out"
    code = invoke(["monitor", str(folder), str(tmp_path / "new.csv"), "--out", str(out)])
    return code, json.loads((out / "monitor.json").read_text()), out / "report.html"


def test_without_drift_it_exits_0_and_writes_both_files(folder, tmp_path, capsys):
    code, found, page = check(
        folder, generated.mixed(300, 1).rename(columns={"size": NAME}), tmp_path
    )
    assert (code, found["drift"], found["drifted"]) == (0, False, [])
    assert "No drift in 300 rows" in capsys.readouterr().out
    assert "show no drift" in page.read_text()


def test_on_drift_it_exits_4_and_names_the_column_as_text(folder, tmp_path):
    batch = TABLE.assign(**{NAME: TABLE[NAME] + 1}).replace({"red": "<script>"})
    code, found, page = check(folder / "best_model.skops", batch, tmp_path)
    assert (code, found["drifted"]) == (4, [NAME, "colour"])
    html = page.read_text()
    assert "&lt;b&gt;$x_$ цена" in html and "<b>$" not in html and "<script>" not in html


def test_a_file_in_pieces_gives_what_the_frame_gives(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PIECE_CELLS", 1)
    TABLE.to_parquet(tmp_path / "new.parquet")
    whole, pieces = (fitrank.monitor(folder, rows) for rows in (TABLE, tmp_path / "new.parquet"))
    assert [c.change for c in whole.columns] == [c.change for c in pieces.columns]
    assert whole.scores == pieces.scores
    assert pieces.columns[0].mean == pytest.approx(np.nanmean(TABLE[NAME]))


def test_earlier_results_are_never_overwritten(folder, tmp_path):
    check(folder, TABLE, tmp_path)
    code, found, _ = check(folder, TABLE.head(5), tmp_path)
    assert (code, found["rows"]) == (1, 600)


def test_a_page_that_cannot_be_drawn_loses_nothing(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("jinja2.Template.render", lambda *_: 1 / 0)
    code, found, page = check(folder, TABLE, tmp_path)
    assert (code, found["rows"], page.exists()) == (0, 600, False)


def test_importing_the_package_does_not_hide_the_function():
    script = "import fitrank.monitoring; from fitrank import monitor; print(callable(monitor))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"
