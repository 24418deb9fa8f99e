"""Results folders open as they were written, by this version or by 0.2.0."""

import json
import pickle
import re
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import generated
import numpy as np
import pandas as pd
import pytest
import structured

from fitrank import DataError, Results, load_results
from fitrank.cli import invoke
from fitrank.predictor import checksums
from fitrank.ranking import Interval
from fitrank.runs import read_results

NO_REPORT = {"report": False}


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    with tarfile.open(Path(__file__).parents[1] / "fixtures/format_2_runs.tar.xz") as archive:
        archive.extractall(root := tmp_path_factory.mktemp("format_2"), filter="data")
    return root


@pytest.mark.parametrize("name", ["blend", "own", "drift"])
def test_an_old_folder_gives_its_own_figures_and_a_report(old, name, tmp_path):
    folder = shutil.copytree(old / name, tmp_path / name)
    assert json.loads((folder / "metadata.json").read_bytes())["versions"]["fitrank"] == "0.2.0"
    results, verdict = load_results(folder), json.loads((folder / "verdict.json").read_bytes())
    board = pd.read_csv(folder / "leaderboard.csv")
    pd.testing.assert_frame_equal(*(b.filter(like="cv_") for b in (results.leaderboard(), board)))
    np.testing.assert_allclose(results.trials().score, pd.read_csv(folder / "trials.csv").score)
    assert vars(results.verdict().expected) == verdict["expected"]
    assert invoke(["report", str(folder)]) == 0
    assert verdict["saved"] in (folder / "report.html").read_text("utf-8")
    again = load_results(results.export(tmp_path / "again"))
    pd.testing.assert_series_equal(again.oof_predictions(), results.oof_predictions())


def test_an_old_blend_with_text_and_costs_predicts_as_it_did(old, tmp_path):
    rows, out = old / "answers.csv", tmp_path / "out.csv"
    assert invoke(["predict", str(old / "blend"), str(rows), "-o", str(out)]) == 0
    answers = pd.read_csv(out)
    assert answers.prediction.tolist() == answers.answer.tolist()
    np.testing.assert_allclose(answers.probability, answers.chance, atol=1e-9)


def test_an_old_folder_ranks_again_and_refits_from_its_table(old):
    results, table = load_results(old / "blend"), pd.read_csv(old / "claims.csv")
    single = ["logistic_regression", "decision_tree"]
    before, same = (generated.ranked(r) for r in (results, results.rerank("cost", refit=False)))
    np.testing.assert_allclose(same.cv_cost[single], before.cv_cost[single])
    other = results.rerank("roc_auc", decision={}, data=table)
    assert (generated.ranked(other).test_roc_auc > 0.7).all()
    assert np.mean(other.best_model().predict(table) == table.y) > 0.75


def test_an_old_folder_remembers_that_its_time_was_found(old):
    assert "drift:" not in (old / "drift/as_run.yaml").read_text()
    assert load_results(old / "drift").config.evaluation.drift
    assert not load_results(old / "blend").config.evaluation.drift


def test_the_old_folders_hold_no_absolute_path(old):
    for file in (*old.glob("*/*.json"), *old.glob("*/*.yaml")):
        assert not re.findall(r"""[\s"']/\w+/\w+""", file.read_text("utf-8"))


@pytest.fixture(scope="module")
def decided():
    costs = {"costs": {"false_negative": 4, "false_positive": 1}}
    models = ["naive_bayes", "logistic_regression"]
    return generated.run(generated.classes(), models, decision=costs, output=NO_REPORT)


def test_decided_answers_and_trials_come_back_from_a_folder_and_a_pickle(decided, tmp_path):
    loaded = load_results(decided.export(tmp_path / "run"))
    assert repr(loaded) == repr(decided)
    for results in (loaded, pickle.loads(pickle.dumps(loaded))):
        pd.testing.assert_frame_equal(results.trials(), decided.trials())
        for label in generated.ranked(decided).index:
            pd.testing.assert_frame_equal(results.oof_proba(label), decided.oof_proba(label))
            assert results.oof_predictions(label).equals(decided.oof_predictions(label))


def test_a_ranking_is_read_and_not_worked_out_again_even_with_no_bound(decided, tmp_path):
    run = read_results(decided.export(tmp_path / "run"))
    endless = dict.fromkeys(run.ranking.intervals, Interval(1.0, -np.inf, np.inf))
    odd = Results(replace(run, ranked=replace(run.ranking, intervals=endless)))
    assert read_results(odd.export(tmp_path / "odd")).ranking.intervals == endless


def test_a_folder_without_its_series_takes_them_from_the_table_for_mase(tmp_path):
    table, sections = structured.shops(), {"time": "k", "group": "s", "preprocessing": "auto"}
    results = generated.run(table, ["last_value"], output=NO_REPORT, **sections)
    folder = results.export(tmp_path / "run")
    with np.load(folder / "predictions.npz") as stored:
        arrays = {name: stored[name] for name in stored if name != "series"}
    np.savez(folder / "predictions.npz", **arrays)
    metadata = json.loads((folder / "metadata.json").read_text())
    metadata["files"] = checksums(folder, metadata["files"])
    (folder / "metadata.json").write_text(json.dumps(metadata))

    with pytest.raises(DataError, match=r"pass it as data=\.$"):
        load_results(folder).rerank("mase", refit=False)
    again = load_results(folder).rerank("mase", data=table)
    assert again.verdict().expected == results.rerank("mase").verdict().expected
