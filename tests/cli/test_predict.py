import io
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import cache, partial

import generated
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from fitrank import DataError
from fitrank.cli import invoke
from fitrank.tables import limits

LINEAR = [{"name": "logistic_regression", "params": {"C": [1]}}]
MIXED = generated.mixed()
FULL = MIXED.dropna()[["size", "colour", "y"]].reset_index(drop=True)
STEPS = {"words": {"columns": ["colour"], "steps": ["encoder"]}}
RUNS = {
    "auto": lambda: (MIXED, LINEAR, {"preprocessing": "auto"}),
    "pair": lambda: (FULL.replace({"yes": "cat", "no": "=dog"}), LINEAR, {"preprocessing": STEPS}),
    "onehot": lambda: (FULL, LINEAR, {"preprocessing": STEPS}),
    "three": lambda: (generated.classes(n_classes=3), LINEAR, {}),
    "svm": lambda: (generated.classes(), [{"name": "svm", "params": {"C": [1]}}], {}),
    "tree": lambda: (generated.classes(), [{"name": "decision_tree", "params": {}}], {}),
    "numbers": lambda: (generated.numbers(), ["ridge"], {}),
    "by row": lambda: (
        generated.classes().assign(amount=np.arange(150) % 9 + 1),
        LINEAR,
        {
            "exclude": ["amount"],
            "decision": {"costs": {"false_negative": {"column": "amount"}, "false_positive": 3}},
        },
    ),
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    @cache
    def train(name):
        table, models, sections = RUNS[name]()
        results = generated.run(table, models, output={"report": False}, **sections)
        return table, results.best_model(), results.export(tmp_path_factory.mktemp("run") / "run")

    return train


@pytest.fixture
def predict(trained, tmp_path, capfd):
    def call(name, rows=None, *options):
        table, _, folder = trained(name)
        rows, path = table if rows is None else rows, tmp_path / "new.csv"
        path.write_text(rows if isinstance(rows, str) else rows.to_csv(index=False))
        capfd.readouterr()
        code = invoke(["predict", str(folder), str(path), *map(str, options)])
        return code, *capfd.readouterr()

    return call


def read(text):
    return pd.read_csv(io.StringIO(text))


@pytest.mark.parametrize(
    ("name", "added"),
    [
        ("auto", ["prediction", "probability"]),
        ("pair", ["prediction", "probability_=dog", "probability_cat"]),
        ("three", ["prediction", "probability_0", "probability_1", "probability_2"]),
        ("svm", ["prediction"]),
        ("numbers", ["prediction"]),
    ],
)
def test_it_adds_the_models_answers_under_the_agreed_names(predict, trained, name, added):
    table, model, _ = trained(name)
    code, out, _ = predict(name)
    written = read(out).replace({"'=dog": "=dog"})
    assert code == 0 and list(written) == [*table, *added]
    assert written.prediction.tolist() == model.predict(table).tolist()
    if chances := added[1:]:
        np.testing.assert_allclose(written[chances], model.predict_proba(table)[:, -len(chances) :])


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        {"name": "gradient_boosting", "params": {"n_estimators": [3]}},
        {"name": "hist_gradient_boosting", "params": {"max_iter": [3]}},
        {"name": "naive_bayes", "params": {}, "calibrate": "isotonic"},
    ],
)
def test_labels_read_off_the_probabilities_are_the_pipelines_own(model, n_classes):
    rows = generated.classes(n_classes=n_classes)
    saved, X = (
        generated.run(rows, [model], evaluation={"cv": 2}).best_model(),
        rows.drop(columns="y"),
    )
    assert saved.predict(X).tolist() == saved.pipeline.predict(X).tolist()
    np.testing.assert_array_equal(saved.predict_proba(X), saved.pipeline.predict_proba(X))


def test_a_tie_goes_as_the_pipeline_decides_it():
    rows = pd.DataFrame({"x": np.arange(100.0), "y": [0, 1] * 50})
    flat = {"n_estimators": [1], "min_samples_split": [1000]}
    saved = generated.run(rows, [{"name": "gradient_boosting", "params": flat}]).best_model()
    assert (saved.predict_proba(rows) == 0.5).all()
    assert saved.predict(rows).tolist() == saved.pipeline.predict(rows[["x"]]).tolist()


def test_other_columns_pass_through_as_typed_in_any_order(predict):
    code, out, _ = predict("onehot", 'code,colour,size,note\n007,RED,1.50,"a, b"\n1e3,blue,-2,NA\n')
    lines = out.splitlines()
    assert code == 0
    assert lines[1].startswith('007,RED,1.50,"a, b",yes,')
    assert lines[2].startswith("1e3,blue,-2,NA,no,")


def test_a_column_in_the_way_is_kept_under_another_name(predict):
    code, out, err = predict("onehot", FULL.assign(prediction="old", prediction_input="older"))
    row = read(out).iloc[0]
    assert code == 0 and 'kept as "prediction_input_input"' in err
    assert (row.prediction_input_input, row.prediction_input) == ("old", "older")
    assert row.prediction in ("yes", "no")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_every_format_holds_the_same_predictions(predict, trained, tmp_path, suffix):
    code, out, _ = predict("auto", None, "-o", path := tmp_path / f"out.{suffix}")
    excel = partial(pd.read_excel, engine="openpyxl")
    readers = {"csv": pd.read_csv, "tsv": pd.read_table, "xlsx": excel, "parquet": pd.read_parquet}
    written = readers[suffix](path)
    assert (code, out) == (0, "")
    np.testing.assert_allclose(written.probability, trained("auto")[1].predict_proba(MIXED)[:, 1])


def test_a_file_in_many_pieces_gives_what_the_whole_gives(trained, tmp_path, monkeypatch):
    table, model, folder = trained("auto")
    monkeypatch.setattr(limits, "PIECE_CELLS", 1)
    table.to_parquet(path := tmp_path / "new.parquet")
    assert invoke(["predict", str(folder), str(path), "-o", str(tmp_path / "out.parquet")]) == 0
    written = pd.read_parquet(tmp_path / "out.parquet")
    assert written.id.tolist() == table.id.tolist()
    np.testing.assert_allclose(written.probability, model.predict_proba(table)[:, 1])


def test_a_missing_column_is_named(predict):
    code, out, err = predict("auto", MIXED.drop(columns="colour"))
    assert (code, out) == (2, "") and '"colour"' in err


@pytest.mark.parametrize("text", ["", "size,colour\n"])
def test_a_file_without_rows_is_refused_and_writes_nothing(predict, tmp_path, text):
    code, _, err = predict("onehot", text, "-o", tmp_path / "out.csv")
    assert code == 2 and "new.csv" in err and not (tmp_path / "out.csv").exists()


def test_the_input_is_never_overwritten(predict, tmp_path):
    code, _, err = predict("onehot", FULL, "-o", tmp_path / "." / "new.csv")
    assert code == 1 and "is being read" in err
    assert (tmp_path / "new.csv").read_text() == FULL.to_csv(index=False)


@pytest.mark.parametrize("name", ["auto", "onehot"])
def test_a_new_category_is_predicted_and_named(predict, name):
    code, out, err = predict(name, "size,colour,day\n1,mauve,2024-02-01\n1,,2024-02-01\n")
    assert code == 0 and read(out).probability.notna().all()
    assert '"mauve"' in err


def test_a_new_gap_is_predicted_and_named_where_the_model_takes_it(predict, trained):
    table = trained("tree")[0]
    code, out, err = predict("tree", table.assign(x2=table.x2.mask(table.index < 3)))
    assert code == 0 and read(out).prediction.notna().all()
    assert '"x2" is missing in 3 rows' in err


def test_a_gap_that_the_model_cannot_take_is_named_by_line_and_column(predict, tmp_path):
    rows = "colour,size\nred,1\n\n,2\nmauve,\nblue,\n"
    code, _, err = predict("onehot", rows, "-o", tmp_path / "out.csv")
    assert code == 2 and 'line 5, column "size"' in err and "imputer" in err
    assert not (tmp_path / "out.csv").exists()


def test_a_category_that_a_users_pipeline_cannot_take_is_named():
    encode = make_column_transformer((OneHotEncoder(), ["colour"]), remainder="passthrough")
    model = generated.run(FULL, [make_pipeline(encode, LogisticRegression())]).best_model()
    with pytest.raises(DataError, match='Row 2, column "colour": "mauve" was not in training'):
        model.predict(pd.DataFrame({"size": [1.0, 2.0], "colour": ["red", "mauve"]}))


@pytest.mark.filterwarnings("ignore:overflow")
def test_a_row_that_fails_for_another_reason_is_named(predict, trained):
    table = trained("tree")[0]
    code, _, err = predict("tree", table.assign(x1=table.x1.mask(table.index == 70, 1e300)))
    assert code == 2 and "line 72: decision_tree cannot predict this row" in err


def test_with_costs_by_row_each_row_is_decided_by_its_own(predict, trained):
    table = trained("by row")[0]
    written = read(predict("by row")[1])
    chance = written.probability
    assert written.prediction.tolist() == (chance * table.amount >= (1 - chance) * 3).tolist()
    code, _, err = predict("by row", table.drop(columns="amount"))
    assert code == 2 and '"amount"' in err
    code, _, err = predict("by row", table.assign(amount=table.amount.mask(table.index == 4)))
    assert code == 2 and 'line 6, column "amount"' in err


def test_an_interval_adds_low_and_high(predict, trained):
    table, model, _ = trained("numbers")
    written = read(predict("numbers", None, "--interval", 0.8)[1])
    assert list(written)[-3:] == ["prediction", "low", "high"]
    np.testing.assert_allclose(written[["low", "high"]], model.predict_interval(table, 0.8))


@pytest.mark.parametrize(
    ("name", "level", "words"),
    [("auto", 0.9, "for regression"), ("numbers", 90, "between 0"), ("numbers", 0.999, "at most")],
)
def test_an_interval_that_cannot_be_given_is_refused(predict, name, level, words):
    code, out, err = predict(name, None, "--interval", level)
    assert (code, out) == (1, "") and words in err


def test_a_closed_pipe_ends_it_quietly(trained, tmp_path):
    pd.concat([FULL] * 100).to_csv(path := tmp_path / "new.csv", index=False)
    command = [sys.executable, "-m", "fitrank", "predict", trained("onehot")[2], path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"size,")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_yesterdays_predictions_are_replaced_and_other_files_only_by_force(predict, tmp_path):
    out = tmp_path / "out.csv"
    assert predict("onehot", None, "-o", out, "--reasons", 1)[0] == 0
    assert predict("onehot", FULL.head(3), "-o", out)[0] == 0
    assert len(pd.read_csv(out)) == 3
    for other in (FULL, FULL.assign(prediction="mine", note="keep")):
        other.to_csv(out, index=False)
        code, _, err = predict("onehot", None, "-o", out)
        assert code == 1 and "--force" in err and out.read_text() == other.to_csv(index=False)
    assert predict("onehot", None, "-o", out, "--force")[0] == 0
    assert "probability" in pd.read_csv(out)


def test_reasons_are_the_largest_contributions_and_their_scale_is_told(predict, trained):
    table, model, _ = trained("auto")
    code, out, err = predict("auto", None, "--reasons", 2)
    written, effects = read(out), model.contributions(table).drop(columns="baseline")
    assert code == 0 and 'log odds of "yes", and are exact' in err
    assert list(written)[-4:] == ["reason_1", "effect_1", "reason_2", "effect_2"]
    assert written.reason_1.tolist() == effects.abs().idxmax(axis=1).tolist()
    np.testing.assert_allclose(written.effect_2.abs(), np.sort(effects.abs())[:, -2])
    assert predict("auto", None, "--reasons", -1)[0] == 1


def test_rows_that_look_misread_are_named_even_when_quiet(predict):
    code, out, err = predict("onehot", "size,colour\n0.5,rouge\n5095,vert\n", "-q")
    assert code == 0 and len(read(out)) == 2
    assert 'line 3, column "size": 5095 is far outside' in err
    assert 'line 2, column "colour": "rouge" was not in training' in err
    assert predict("onehot", FULL.replace({"blue": "mauve"}), "-q")[2] == ""


def test_a_database_is_read_by_its_query(trained, tmp_path, capfd):
    with closing(sqlite3.connect(file := tmp_path / "rows.db")) as database:
        FULL.to_sql("customers", database, index=False)
    _, model, folder = trained("onehot")
    capfd.readouterr()
    assert (
        invoke(["predict", str(folder), str(file), "--query", "select * from customers limit 7"])
        == 0
    )
    assert read(capfd.readouterr().out).prediction.tolist() == model.predict(FULL[:7]).tolist()


def test_standard_input_is_predicted_without_scikit_learn_or_pandas(trained):
    table, model, folder = trained("auto")
    script = (
        "import sys; from fitrank.cli import invoke; invoke(sys.argv[1:]); "
        "sys.exit(', '.join({'sklearn', 'pandas', 'scipy'} & sys.modules.keys()) or 0)"
    )
    command = [sys.executable, "-c", script, "predict", folder, "-", "-q"]
    done = subprocess.run(command, input=table.to_csv(index=False), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    np.testing.assert_allclose(read(done.stdout).probability, model.predict_proba(table)[:, 1])


def test_labels_come_back_as_they_were_written(tmp_path, capfd):
    rows = [f"{number},{'+1' if number < 30 else '-1'}" for number in range(60)]
    (file := tmp_path / "train.csv").write_text("\n".join(["x,y", *rows]))
    folder = generated.run(file, LINEAR, output={"report": False}).export(tmp_path / "run")
    capfd.readouterr()
    assert invoke(["predict", str(folder), str(file)]) == 0
    assert capfd.readouterr().out.splitlines()[1].startswith("0,+1,+1,")


@pytest.mark.parametrize(
    "command", ["predict {} a.csv", "monitor {} a.csv", "report {}", "compare {} --data a.csv"]
)
def test_a_url_in_place_of_the_run_does_not_show_its_password(command, capfd):
    assert invoke(command.format("postgresql://me:hunter2@127.0.0.1/shop").split()) == 2
    said = capfd.readouterr().err
    assert "results folder at postgresql" in said and "hunter2" not in said
