import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import generated
import pandas as pd
import pytest

import fitrank
from fitrank.cli import invoke
from fitrank.models import FAMILIES

CONFIG = (
    "project: {name: try, n_jobs: 1}\ndata: {path: t.csv, target: y}\nmodels: [knn, naive_bayes]\n"
)
REAL_TABLES = {
    "german_credit.csv": "default",
    "bank_marketing.csv": "y",
    "adult.csv": "Salary",
    "telco_churn.csv": "Churn",
    "wine_quality_white.csv": "quality",
    "penguins.csv": "species",
    "california_housing.csv": "median_house_value",
    "ames_housing.tsv": "SalePrice",
    "bike_sharing_hour.csv": "cnt",
    "parkinsons_updrs.csv": "total_UPDRS",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generated.classes().to_csv("t.csv", index=False)
    (tmp_path / "c.yaml").write_text(CONFIG)
    return tmp_path


def test_a_run_prints_its_summary_and_writes_the_results_folder(folder, capsys):
    assert invoke(["run", "c.yaml"]) == 0
    shown = capsys.readouterr()
    assert "ranks first" in shown.out and "The task is classification" in shown.err
    assert max(map(len, shown.out.splitlines())) <= 100

    (results,) = (folder / "runs").glob("try_*")
    names = "config.yaml trials.csv verdict.json metadata.json best_model.skops report.html"
    assert {*names.split(), "leaderboard.json", "leaderboard.md"} < {
        f.name for f in results.iterdir()
    }
    board = pd.read_csv(results / "leaderboard.csv", engine="pyarrow")
    secondary = ("accuracy", "precision_weighted", "recall_weighted")
    assert list(board.columns) == [
        *("rank", "model", "reduction", "status", "tied"),
        *("cv_f1_weighted", "cv_std", "test_f1_weighted"),
        *(f"{part}_{metric}" for metric in secondary for part in ("test", "cv")),
        *("fit_s", "predict_us", "best_params", "error", "notes"),
    ]
    rows = json.loads((results / "leaderboard.json").read_text())
    assert [row["cv_f1_weighted"] for row in rows] == list(board.cv_f1_weighted)
    verdict = json.loads((results / "verdict.json").read_text())
    assert verdict["winner"] == board.model[0] and verdict["threshold"] is None
    assert verdict["expected"]["low"] < verdict["expected"]["value"] < verdict["expected"]["high"]
    assert len(pd.read_csv(results / "trials.csv")) == (6 + 3) * 5
    assert json.loads((results / "metadata.json").read_text())["format"] == 2


def test_two_runs_in_one_second_get_two_folders_and_a_full_one_is_refused(folder, capsys):
    assert [invoke(["-q", "run", "c.yaml"]) for _ in range(2)] == [0, 0]
    assert capsys.readouterr().err == ""
    first, _ = (folder / "runs").iterdir()
    before = (first / "metadata.json").read_bytes()
    assert invoke(["run", "c.yaml", "--out", str(first)]) == 1
    assert (first / "metadata.json").read_bytes() == before


@pytest.mark.parametrize(
    ("config", "code", "message"),
    [
        (CONFIG.replace("t.csv", "gone.csv"), 2, "gone.csv"),
        (
            CONFIG.replace("target: y", "target: yy"),
            1,
            'c.yaml:2  data.target: There is no column "yy"',
        ),
        (
            CONFIG.replace("knn", "kmn"),
            1,
            'c.yaml:3  models[0]: "kmn" is not a model. Did you mean "knn"?',
        ),
        (CONFIG + "evaluation: {cv: 500}", 2, "folds"),
        (CONFIG + "evaluation: {primary_metric: r2}", 1, "measures regression"),
        (CONFIG.replace("knn, naive_bayes", "{name: svm, params: {C: [-1]}}"), 3, "'C' parameter"),
    ],
)
def test_bad_input_gets_a_message_and_its_exit_code(folder, capsys, config, code, message):
    (folder / "c.yaml").write_text(config)
    assert invoke(["run", "c.yaml"]) == code
    assert message in capsys.readouterr().err
    assert not (folder / "runs").exists()


@pytest.mark.parametrize(
    "arguments",
    ["run", "run c.yaml --nope", "fly", "run t.csv", "run c.yaml --metric", "list cats"],
)
def test_a_usage_error_exits_with_1(arguments, capsys):
    assert invoke(arguments.split()) == 1
    assert capsys.readouterr().err


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("t.csv", "--test later.csv"),
        ("t.csv", "--test t.db --query later"),
        ("t.db", "--test later.csv --query early"),
    ],
)
def test_options_name_the_test_rows_the_weight_and_the_query(folder, capsys, path, options):
    table = generated.classes(130).assign(w=lambda rows: 1 + rows.index % 3)
    table[:90].to_csv("t.csv", index=False)
    table[90:].to_csv("later.csv", index=False)
    with closing(sqlite3.connect("t.db")) as database:
        table[:90].to_sql("early", database, index=False)
        table[90:].to_sql("later", database, index=False)
    config = CONFIG.replace("t.csv", path).replace("knn, ", "")
    (folder / "c.yaml").write_text(config + "evaluation: {cv: 2, primary_metric: f1_macro}")
    assert invoke(f"run c.yaml {options} --weight w --metric accuracy --out run".split()) == 0
    assert "90 training rows, 40 test rows, 6 columns" in capsys.readouterr().err
    assert invoke(["predict", "run", "later.csv", "-o", "out.csv"]) == 0
    later, board = pd.read_csv("out.csv"), pd.read_csv("run/leaderboard.csv").set_index("model")
    expected = later.w[later.prediction == later.y].sum() / later.w.sum()
    assert board.test_accuracy["naive_bayes"] == pytest.approx(expected)
    assert "test_f1_macro" not in board


@pytest.mark.parametrize("command", ["report {}", "rerank {} --metric f1", "predict {} t.csv"])
@pytest.mark.parametrize("url", ["ann:s3cret@127.0.0.1/shop", "127.0.0.1/shop?password=s3cret"])
def test_a_url_in_the_place_of_a_folder_is_shown_without_its_password(capsys, command, url):
    assert invoke(command.format(f"postgresql://{url}").split()) == 2
    shown = capsys.readouterr().err
    assert "127.0.0.1/shop" in shown and "s3cret" not in shown


def test_a_password_with_an_at_sign_gets_the_way_to_write_it(capsys):
    assert invoke(["run", "postgresql://ann:s3cret@x@127.0.0.1:5/shop", "--target", "y"]) == 1
    shown = capsys.readouterr().err
    assert "127.0.0.1:5/shop is not a database URL" in shown and "%40" in shown
    assert "s3cret" not in shown


def test_report_replaces_a_page_of_the_users_only_by_force(folder):
    assert invoke(["run", "c.yaml", "--out", "run"]) == invoke(["report", "run"]) == 0
    (page := folder / "run/report.html").write_text("<!doctype html>My notes")
    assert invoke(["report", "run"]) == 1
    assert page.read_text().endswith("My notes")
    assert invoke(["report", "run", "--force"]) == 0
    assert "My notes" not in page.read_text()


def test_validate_fits_and_writes_nothing(folder, capsys, monkeypatch):
    monkeypatch.setattr("sklearn.naive_bayes.GaussianNB.fit", None)
    assert invoke(["validate", "c.yaml"]) == 0
    assert "is valid" in capsys.readouterr().out
    assert sorted(file.name for file in folder.iterdir()) == ["c.yaml", "t.csv"]


def test_list_shows_the_models_of_a_task(capsys):
    assert invoke(["list", "models", "--task", "regression"]) == 0
    listed = {line.split()[0] for line in capsys.readouterr().out.splitlines() if line[0] != " "}
    assert listed == {name for name, family in FAMILIES.items() if "regression" in family.tasks}


@pytest.mark.parametrize("arguments", ["--version", "--help", "explain f1", "list models"])
def test_quick_commands_import_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "fitrank", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & {"sklearn", "pandas", "scipy"}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("re", {"rerank", "report"}),
        ("explain fbeta_m", {"fbeta_macro@", "fbeta_micro@"}),
        ("run t.csv --metric rms", {"rmse", "rmsle"}),
        ("list m", {"models", "metrics"}),
    ],
)
def test_the_shell_can_complete_commands_and_values(monkeypatch, typed, offered):
    monkeypatch.setenv("_FITRANK_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"fitrank {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    done = subprocess.run([sys.executable, "-m", "fitrank"], capture_output=True, text=True)
    assert set(done.stdout.split()) == offered


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("iris --metric r2", "--metric: "),
        ("iris --exclude petals", "--exclude: "),
        ("data.time.csv --target y", "data.time.csv: no such file"),
        ("dates.csv --target y", "`fitrank init`"),
    ],
)
def test_without_a_configuration_errors_name_the_options(folder, capsys, arguments, said):
    (folder / "dates.csv").write_text("sold,y\n" + "03/04/2025,1\n05/06/2025,0\n" * 20)
    assert invoke(["run", *arguments.split()]) in (1, 2)
    assert said in capsys.readouterr().err


def test_a_missing_extra_is_named_by_libraries_that_install_from_anywhere(monkeypatch):
    monkeypatch.setitem(sys.modules, "sacrebleu", None)
    command = r'text extra. Run: pip install "rapidfuzz>=[\d.]+" "sacrebleu>=[\d.]+"$'
    with pytest.raises(fitrank.ConfigError, match=command):
        fitrank.score("bleu", ["a b"], ["a b"])


@pytest.mark.parametrize("name", REAL_TABLES)
def test_a_real_table_is_ranked_and_predicted_as_it_is(name, real_data, folder):
    table, target = str(real_data / "tables" / name), REAL_TABLES[name]
    assert invoke(["run", table, "--target", target, "--time-budget", "4", "--out", "run"]) == 0
    codes = [finding.code for finding in fitrank.load_results("run").verdict().findings]
    assert "no-better-than-baseline" not in codes
    assert invoke(["predict", "run", table, "-o", "out.csv"]) == 0
    predicted = pd.read_csv("out.csv")
    assert predicted.prediction.notna().all() and predicted.prediction.nunique() > 1


def test_a_usage_error_hides_a_password(capsys):
    assert invoke(["predict", "run", "rows.csv", "postgresql://ann:s3cret@127.0.0.1/shop"]) == 1
    shown = capsys.readouterr().err
    assert "127.0.0.1/shop" in shown and "s3cret" not in shown
