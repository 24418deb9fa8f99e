"""What format 1 wrote under scikit-learn 1.9, and format 2 under 1.10. Later versions open both."""

import json
import re
import shutil
import tarfile
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from fitrank import load_model, load_results
from fitrank.cli import invoke

FIXTURES = Path(__file__).parents[1] / "fixtures"
FOLDER, ANSWERS = FIXTURES / "format_1", FIXTURES / "format_1_answers.csv"
ARCHIVE = FIXTURES / "format_1.tar.xz"
FAMILIES = """decision_tree elastic_net extra_trees gradient_boosting hist_gradient_boosting knn
    lasso lightgbm linear_regression logistic_regression mlp naive_bayes polynomial_regression
    random_forest ridge svm svr xgboost own""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def board():
    return pd.read_csv(FOLDER / "leaderboard.csv").set_index("model")


def test_its_results_open_as_they_were_written(board):
    results = load_results(FOLDER)
    assert results.leaderboard().model.tolist() == board.index.tolist()
    np.testing.assert_allclose(results.leaderboard().cv_cost, board.cv_cost)
    assert results.verdict().winner == "logistic_regression"
    np.testing.assert_allclose(results.trials().score, pd.read_csv(FOLDER / "trials.csv").score)
    assert results.oof_proba().shape == (455, 2)


@pytest.mark.parametrize("refit", [False, True])
def test_it_ranks_again_from_its_predictions(board, refit):
    same = load_results(FOLDER).rerank("cost", refit=refit).leaderboard()
    np.testing.assert_allclose(same[["cv_cost", "test_cost"]], board[["cv_cost", "test_cost"]])
    other = load_results(FOLDER).rerank("log_loss", decision={}, refit=refit).leaderboard()
    assert other.model[0] == "logistic_regression" and 0 < other.cv_log_loss[0] < 0.3


def test_its_model_gives_the_answers_that_it_gave():
    model, rows = load_model(FOLDER), pd.read_csv(ANSWERS)
    assert model.predict(rows).tolist() == rows.answer.tolist()
    np.testing.assert_allclose(model.predict_proba(rows)[:, 1], rows.chance, rtol=1e-6)


def test_the_commands_take_it(tmp_path):
    folder, out = shutil.copytree(FOLDER, tmp_path / "run"), tmp_path / "out.csv"
    assert invoke(["predict", str(folder), str(ANSWERS), "-o", str(out)]) == 0
    written = pd.read_csv(out)
    assert written.prediction.tolist() == written.answer.tolist()
    assert invoke(["report", str(folder)]) == 0
    assert "logistic_regression" in (folder / "report.html").read_text("utf-8")


def test_it_is_in_format_1_and_holds_no_absolute_path():
    assert json.loads((FOLDER / "metadata.json").read_bytes())["format"] == 1
    texts = [f.read_text("utf-8") for f in FOLDER.iterdir() if f.suffix not in (".npz", ".skops")]
    with ZipFile(FOLDER / "best_model.skops") as archive:
        texts += [archive.read(name).decode() for name in ("schema.json", "fitrank.json")]
    assert not re.findall(r"""[\s"']/\w+/\w+""", "\n".join(texts))


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(root := tmp_path_factory.mktemp("format_1"), filter="data")
    return root


def assert_same_answers(model, folder):
    rows = pd.read_csv(folder.with_name("rows.csv"))
    tolerance = 1e-6 if "xgboost" in folder.name else 1e-9
    for method, expected in json.loads((folder / "answers.json").read_bytes()).items():
        found = getattr(model, method)(rows)
        if method == "predict_interval":
            # Format 1 let an interval follow a negative prediction of a positive target.
            expected = np.maximum(expected, 0)
        if found.dtype.kind == "f":
            np.testing.assert_allclose(found, expected, 0, tolerance, err_msg=folder.name)
        else:
            assert found.tolist() == expected


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_opens_whole_predicts_the_same_and_is_left_untouched(folders, family):
    cases = list(folders.glob(f"{family}-*"))
    assert family == "own" or {"auto", "steps"} <= {c.name.rpartition("-")[2] for c in cases}
    for folder in cases:
        before = {file: file.read_bytes() for file in folder.iterdir()}
        results = load_results(folder)
        written = pd.read_csv(folder / "leaderboard.csv")
        np.testing.assert_allclose(
            *(b.filter(like="cv_") for b in (results.leaderboard(), written))
        )
        assert_same_answers(results.best_model(), folder)
        assert {file: file.read_bytes() for file in folder.iterdir()} == before


@pytest.mark.parametrize("case", ["random_forest-two-sigmoid", "svm-two-costs", "own-two-auto"])
def test_exporting_it_again_writes_format_2_where_it_can(folders, case, tmp_path):
    again = load_results(folders / case).export(tmp_path / "again")
    with ZipFile(again / "best_model.skops") as archive:
        assert json.loads(archive.read("fitrank.json"))["format"] == (1 if "own" in case else 2)
    assert_same_answers(load_model(again), folders / case)


@pytest.mark.parametrize(
    "case", ["logistic_regression-three-steps", "lightgbm-two-sigmoid", "extra_trees-two-auto"]
)
def test_its_pipeline_can_be_fitted_again(folders, case):
    model, rows = load_model(folders / case), pd.read_csv(folders / "rows.csv")
    rows, target = pd.concat([rows] * 8, ignore_index=True), model.card.target.name
    assert clone(model).fit(rows, rows[target]).score(rows, rows[target]) > 0.8


def test_the_archive_holds_no_absolute_path(folders):
    for file in folders.glob("*/*"):
        assert not re.findall(rb"""[\s"']/[a-z]{3,}/\w+""", file.read_bytes())


def test_models_in_format_2_give_the_answers_that_they_gave(tmp_path):
    with tarfile.open(FIXTURES / "format_2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    files = list(tmp_path.glob("*/best_model.skops"))
    assert len(files) == 46
    for file in files:
        with ZipFile(file) as archive:
            assert "schema.json" not in archive.namelist()
        assert_same_answers(model := load_model(file), file.parent)
        assert clone(model.pipeline)
    blend = load_model(tmp_path / "blend")
    assert len(blend.members) > 1 and "note" in blend.feature_names_in_
