import html
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from report import cases
from report.cases import NAMES, case

from fitrank import register_metric
from fitrank.cli import invoke
from fitrank.config import load_config
from fitrank.metrics import _METRICS
from fitrank.predictor import checksums
from fitrank.report import write_report
from fitrank.runs import read_results


def report(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


def broken(*_, **__):
    raise RuntimeError("no ink")


@pytest.mark.parametrize("name", NAMES)
def test_the_page_is_one_small_file_with_every_chart(exported, name):
    text = report(exported(name))
    assert len(text.encode()) < 500_000
    charts = [html.unescape(each) for each in re.findall(r'<figure[^>]* data-chart="(.*?)"', text)]
    assert charts == case(name).chart_names()
    assert not re.search(r"\b(nan|inf)%", text)


def test_the_page_opens_with_the_verdict_and_ends_with_the_configuration(exported, tmp_path):
    text, results = report(exported("two")), case("two")
    marks = [f"Use {results.verdict().saved}", 'id="mistakes"', 'id="parameters"', 'id="repeat"']
    assert sorted(marks, key=text.index) == marks
    quoted = html.unescape(re.search(r'<pre id="config">(.*?)</pre>', text, re.S)[1])
    (tmp_path / "again.yaml").write_text(quoted, encoding="utf-8")
    assert load_config(tmp_path / "again.yaml").config == results.config
    assert json.loads((exported("two") / "metadata.json").read_bytes())["data_hash"] in text


def test_failed_candidates_and_settings_are_named_with_their_reasons(exported):
    text = words(report(exported("failures")))
    assert re.search(r"knn failed: .*n_neighbors", text)
    assert "1 of 3 settings failed" in text
    assert text.index("what the checks found") < text.index("knn failed") < text.index("Confusion")


@pytest.mark.parametrize("name", NAMES)
def test_the_folder_alone_gives_the_same_page_again(exported, tmp_path, name):
    folder = shutil.copytree(exported(name), tmp_path / "moved")
    (folder / "report.html").unlink()
    (folder / "best_model.skops").unlink()
    assert invoke(["report", str(folder)]) == 0
    assert report(folder) == report(exported(name))


def _hit_share():
    register_metric("hit_share", lambda true, answer: np.mean(true == answer))
    evaluation = {"primary_metric": "hit_share", "slices": ["region"]}
    return cases.two(evaluation=evaluation, decision={"threshold": "auto"})


def _squares(**evaluation):
    keys = {"task": "regression", "per_unit": True, "greater_is_better": False}
    register_metric("squares", lambda true, answer: (true - answer) ** 2, **keys)
    return cases.bent(evaluation=evaluation)


REGISTERED = {
    "choosing a threshold": _hit_share,
    "choosing a blend": lambda: _squares(primary_metric="squares", blend=True),
    "for information": lambda: _squares(metrics=["squares"]),
}


@pytest.mark.parametrize("name", REGISTERED)
def test_the_command_gives_the_same_page_without_a_registered_metrics_function(tmp_path, name):
    with patch.dict(_METRICS):
        folder = REGISTERED[name]().export(tmp_path / "run")
    before = report(folder)
    (folder / "report.html").unlink()
    assert invoke(["report", str(folder)]) == 0
    assert report(folder) == before


def test_a_format_1_folder_says_how_to_bring_its_registered_metric(tmp_path, capsys):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures/format_1", tmp_path / "old")
    config, metadata = folder / "as_run.yaml", json.loads((folder / "metadata.json").read_text())
    config.write_text(config.read_text().replace("primary_metric: cost", "primary_metric: hits"))
    metadata["files"] = checksums(folder, metadata["files"])
    (folder / "metadata.json").write_text(json.dumps(metadata))
    assert invoke(["report", str(folder)]) == 1
    assert "register_metric" in capsys.readouterr().err


def test_the_command_refuses_a_folder_without_results(tmp_path, capsys):
    assert invoke(["report", str(tmp_path)]) == 2
    assert "results folder" in capsys.readouterr().err


def test_a_report_that_cannot_be_drawn_warns_and_keeps_the_results(tmp_path, monkeypatch, capsys):
    invoke(["--version"])
    monkeypatch.setattr("jinja2.Template.render", broken)
    folder = case("two").export(tmp_path / "run")
    assert "no ink" in capsys.readouterr().err
    assert not (folder / "report.html").exists()
    assert read_results(folder).verdict == case("two").verdict()


def test_a_failed_redraw_leaves_the_old_report(exported, tmp_path, monkeypatch):
    folder = shutil.copytree(exported("two"), tmp_path / "run")
    before = sorted(folder.iterdir())

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pathlib.Path.replace", full)
    assert invoke(["report", str(folder)]) != 0
    assert report(folder) == report(exported("two")) and sorted(folder.iterdir()) == before


def test_the_report_can_be_turned_off(tmp_path):
    folder = cases.two(output={"report": False}).export(tmp_path / "run")
    assert not (folder / "report.html").exists()
    assert invoke(["report", str(folder)]) == 0
    assert "ranks first" in report(folder) and "unless output.report is false" in report(folder)


def test_the_page_needs_no_matplotlib(exported, tmp_path):
    folder = shutil.copytree(exported("two"), tmp_path / "run")
    code = (
        "import sys; from fitrank.cli import invoke;"
        "sys.exit(invoke(sys.argv[1:]) or 'matplotlib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, "report", folder], check=True)


def test_the_page_says_what_importance_rests_on_or_why_it_is_absent(exported, tmp_path):
    folder = shutil.copytree(exported("two"), tmp_path / "run")
    run = read_results(folder)

    def said(predict_us, importance):
        refits = {key: replace(r, predict_us=predict_us) for key, r in run.refits.items()}
        changed = replace(run, refits=refits, importance=importance)
        return write_report(changed, folder).read_text(encoding="utf-8")

    assert "on all 80 test rows" in said(10, {"signal": (0.2, 0.01)})
    assert re.search(r"on \d\d of the 80 test rows", said(2500, {"signal": (0.2, 0.01)}))
    assert "predicts too slowly" in said(1e6, {})


def _weighted_repeats():
    frame, score = cases.table()
    keys = {"weight": "amount", "evaluation": {"repeats": 2, "slices": ["amount"]}}
    return cases.run(frame, score > 0, ["naive_bayes"], **keys)


def _groups():
    frame, score = cases.table()
    frame["shop"] = np.arange(len(frame)) % 10
    return cases.run(frame, score, ["ridge"], group="shop", evaluation={"slices": ["shop"]})


def _times():
    frame, score = cases.table()
    frame["day"] = pd.date_range("2024-01-01", periods=len(frame))
    return cases.run(frame, score > 0, ["knn"], time="day", evaluation={"slices": ["day"]})


def _answers_alone(y, model):
    return cases.run(cases.table()[0], y, [{"class": f"sklearn.{model}"}])


def _race():
    models = [{"name": "ridge", "params": {"alpha": {"log_uniform": [1e-3, 1e6]}}}, "knn"]
    return cases.run(*cases.table(), models, evaluation={"search": "race"})


BY_ROW = {"costs": {"false_negative": {"column": "amount"}, "false_positive": 2}}
UNUSUAL = {
    "weights and repeats": _weighted_repeats,
    "groups": _groups,
    "times": _times,
    "race over a range": _race,
    "costs by row": lambda: cases.two(decision=BY_ROW),
    "costs by row within a limit": lambda: cases.two(
        decision=BY_ROW | {"threshold": {"flag_rate": 0.1}}
    ),
    "a constraint": lambda: cases.two(decision={"threshold": {"recall": 1.0}}),
    "the first class positive": lambda: cases.two(positive="no"),
    "no other metrics": lambda: cases.two(evaluation={"metrics": []}),
    "ranked again": lambda: case("two").rerank("roc_auc", refit=False),
    "sixty classes": lambda: cases.classes(60, 900),
    "costs of numbers": lambda: cases.regression(decision={"costs": {"under": 3, "over": 1}}),
    "a constant answer": lambda: _answers_alone(cases.table()[1], "dummy.DummyRegressor"),
    "tiny numbers": lambda: _answers_alone(cases.table()[1] * 1e-12, "linear_model.Ridge"),
    "a perfect model": lambda: cases.run(
        cases.table()[0], cases.table()[0].signal > 0, [cases.TREE]
    ),
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_unusual_runs_get_a_report(tmp_path, name):
    folder = UNUSUAL[name]().export(tmp_path / "run")
    assert not re.search(r"\b(nan|inf)\b", report(folder))
    assert len(report(folder).encode()) < 500_000


def test_a_notebook_shows_what_the_terminal_does():
    results = case("two")
    shown, _, folded = results._repr_html_().partition("<details>")
    assert words(shown).split() == repr(results).split()
    assert results.choices and all(choice in words(folded) for choice in results.choices)


def test_a_notebook_shows_labels_as_text():
    frame, score = cases.table()
    y, decision = np.where(score > 0, "<i>$a$</i>", "b"), {"threshold": 0.3}
    shown = cases.run(frame, y, ["naive_bayes"], positive="<i>$a$</i>", decision=decision)
    assert "&lt;i&gt;$a$" in shown._repr_html_() and "<i>" not in shown._repr_html_()
