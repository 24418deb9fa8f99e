"""A results folder as format 1 was first written. Every later version must open it."""

import json
import re
import shutil
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import sklearn

from fitrank import load_model, load_results
from fitrank.cli.main import invoke

FIXTURES = Path(__file__).parents[1] / "fixtures"
FOLDER, ANSWERS = FIXTURES / "format_1", FIXTURES / "format_1_answers.csv"
SAVED_WITH = json.loads((FOLDER / "metadata.json").read_bytes())["versions"]["scikit-learn"]

needs_its_scikit_learn = pytest.mark.skipif(
    sklearn.__version__.split(".")[:2] != SAVED_WITH.split(".")[:2],
    reason=f"The model was saved with scikit-learn {SAVED_WITH}.",
)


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


@needs_its_scikit_learn
def test_its_model_gives_the_answers_that_it_gave():
    model, rows = load_model(FOLDER), pd.read_csv(ANSWERS)
    assert model.predict(rows).tolist() == rows.answer.tolist()
    np.testing.assert_allclose(model.predict_proba(rows)[:, 1], rows.chance, rtol=1e-6)


@needs_its_scikit_learn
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
