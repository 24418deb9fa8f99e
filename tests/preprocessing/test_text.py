import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from generated import run
from sklearn.metrics import r2_score, roc_auc_score

from fitrank import ConfigError, load_model
from fitrank.models.preprocessing import Encoder, flags_for, restore

WORDS = np.array([a + b + c for a in "bdgkmprst" for b in "aeiou" for c in ("ll", "nk", "ts", "x")])


def notes(seed, n_rows=400):
    """The first ten words raise the target. Some notes are missing."""
    rng = np.random.default_rng(seed)
    chosen = rng.integers(len(WORDS), size=(n_rows, 6))
    note = [" ".join(each) for each in WORDS[chosen]]
    rows = pd.DataFrame({"note": note, "size": rng.normal(size=n_rows)})
    rows["y"] = 4.0 * (chosen < 10).sum(axis=1) + rows["size"]
    return rows.assign(note=rows.note.where(rng.random(n_rows) > 0.02))


def encoder(flags=0, **options):
    return Encoder({"note": "text"}, words={"note": flags}, **options)


@pytest.mark.parametrize(
    "preprocessing", ["auto", {"words": {"columns": ["note"], "steps": ["text"]}}]
)
def test_a_saved_model_learns_from_free_text(preprocessing, tmp_path):
    results, new = run(notes(0), ["ridge"], preprocessing=preprocessing), notes(1)
    assert "identifier" not in [finding.code for finding in results.verdict().findings]
    results.export(tmp_path / "run")
    predicted = load_model(tmp_path / "run").predict(new)
    np.testing.assert_allclose(predicted, results.best_model().predict(new))
    assert r2_score(new.y, predicted) > 0.8 > 0.3 > r2_score(new.y, new["size"] + new.y.mean())


def test_no_training_row_is_scored_by_its_own_target():
    rows, y = notes(0), np.random.default_rng(0).integers(2, size=400)
    step = encoder(n_classes=2)
    assert abs(roc_auc_score(y, step.fit_transform(rows, y)[:, 0]) - 0.5) < 0.1
    assert roc_auc_score(y, step.transform(rows)[:, 0]) > 0.7


def test_given_folds_keep_a_group_from_scoring_its_own_rows():
    rows = notes(0, 80).loc[group := np.arange(400) // 5]
    y = np.random.default_rng(0).normal(size=80)[group]
    folds = [(np.flatnonzero(group % 4 != n), np.flatnonzero(group % 4 == n)) for n in range(4)]
    within, apart = (
        np.corrcoef(encoder(cv=cv).fit_transform(rows, y)[:, 0], y) for cv in (5, folds)
    )
    assert within[0, 1] > 0.8 > 0.3 > apart[0, 1]


def test_each_of_several_classes_gets_a_score():
    rows = notes(0).dropna()
    y = np.array(["x", "y", "z"])[np.arange(len(rows)) % 3]
    scores = encoder(n_classes=3).fit_transform(rows.assign(note=rows.note + " is" + y), y)
    assert (np.array(["x", "y", "z"])[scores[:, :3].argmax(axis=1)] == y).all()


def test_the_items_of_a_list_become_flags_whatever_their_order_and_case():
    genres = ["Comedy|Drama", "Drama|War", "Drama", "Comedy"]
    assert (flags_for(genres), flags_for(notes(0).note.dropna().tolist())) == (3, 0)
    step = encoder(3).fit(pd.DataFrame({"note": genres * 5}), np.arange(20.0))
    new = pd.DataFrame({"note": ["war, COMEDY", "Drama", "Opera", None]})
    assert step.transform(new)[:, 2:].tolist() == [[0, 1, 1], [1, 0, 0], [0, 0, 0], [0, 0, 0]]


def test_a_category_with_very_many_values_is_learned_by_a_linear_model():
    rng = np.random.default_rng(0)
    code, effects = rng.integers(300, size=2400), rng.normal(size=300)
    rows = pd.DataFrame({"part": [f"P{n}" for n in code], "y": effects[code]})
    results = run(rows, ["ridge"], preprocessing="auto", evaluation={"split": "random", "cv": 2})
    assert results.verdict().test.value < 0.4 * effects.std()


@pytest.mark.parametrize("cells", [[None] * 6, [""] * 6, ["😀", "a" * 10**6, "\0", "ü", "?", "中"]])
def test_any_text_gives_finite_numbers_alone_and_in_a_batch(cells):
    odd = pd.DataFrame({"note": pd.Series(cells, dtype="str")})
    for step in encoder(2).fit(odd, np.arange(6.0)), encoder().fit(notes(0), notes(0).y):
        batch = step.transform(odd)
        assert np.isfinite(batch).all()
        np.testing.assert_array_equal(restore(step.state()).transform(odd[1:2]), batch[1:2])


def test_the_hashes_of_a_stored_model_never_change():
    step = encoder().fit(pd.DataFrame({"note": ["Né 1"] * 5}), np.arange(5.0))
    terms = step.state()["learned"]["inner_"][0]["learned"]["terms_"][0]
    assert (len(terms), int(terms.sum())) == (20, 7572473922559)


def test_text_must_be_the_first_step():
    with pytest.raises(ConfigError, match="first step"):
        groups = {"words": {"columns": ["note"], "steps": ["scaler", "text"]}}
        run(notes(0), ["ridge"], preprocessing=groups)


def test_a_new_list_of_known_words_is_no_new_category(tmp_path):
    lists = [f"{a}|{b}" for a in WORDS[:8] for b in WORDS[8:16]]
    rows = pd.DataFrame({"tags": lists * 6, "y": np.arange(384) % 64 // 8 + np.arange(384) / 999})
    folder = run(rows, ["ridge"], preprocessing="auto").export(tmp_path / "run")
    (new := tmp_path / "new.csv").write_text(f"id,tags\n1,{WORDS[7]}|{WORDS[20]}\n")
    command = [sys.executable, "-m", "fitrank", "predict", folder, new]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert float(done.stdout.rpartition(",")[2]) > 5
    assert not done.stderr
