"""Models and results folders that are damaged, too new, from other versions, or not trusted."""

import json
import re
import shutil
import sys
from importlib import import_module
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
import sklearn
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from fitrank import Benchmark, ConfigError, DataError, FitRankError, load_model, load_results
from fitrank.cli import invoke
from fitrank.config import load_config
from fitrank.predictor import checksums

ROWS = load_iris().data
MODEL = "best_model.skops"
READ_BACK = ["as_run.yaml", "verdict.json", "predictions.json", "predictions.npz", MODEL]


def run(model, **project):
    sections = {"evaluation": {"cv": 2}, "output": {"report": False}}
    return Benchmark(
        dataset="iris", models=[model], project={"n_jobs": 1, **project}, **sections
    ).run()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return run("decision_tree").export(tmp_path_factory.mktemp("original") / "run")


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "run")


@pytest.fixture(scope="module")
def with_live_objects(tmp_path_factory):
    own = make_pipeline(FunctionTransformer(np.sqrt), DecisionTreeClassifier())
    return run(own).export(tmp_path_factory.mktemp("live") / "run")


@pytest.fixture
def live(with_live_objects, tmp_path):
    """A run of a pipeline that has no plain form."""
    return shutil.copytree(with_live_objects, tmp_path / "live")


def rewrite(file, change):
    with ZipFile(file) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    entries |= {name: json.loads(entries[name]) for name in entries if name.endswith(".json")}
    change(entries)
    with ZipFile(file, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))


def flipped(content, position):
    return content[:position] + bytes([content[position] ^ 1]) + content[position + 1 :]


@pytest.mark.parametrize("name", READ_BACK)
@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: flipped(b, len(b) // 2)]
)
def test_a_damaged_file_of_a_results_folder_is_refused_by_name(folder, name, damage):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(DataError, match=f"{name} is damaged"):
        load_results(folder)


@pytest.mark.parametrize("name", ["metadata.json", *READ_BACK[:-1]])
def test_a_missing_file_is_named(folder, name):
    (folder / name).unlink()
    with pytest.raises(DataError, match=name):
        load_results(folder)


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"format": "one"}', '{"format": 1}'])
def test_damaged_metadata_is_refused(folder, content):
    (folder / "metadata.json").write_text(content)
    with pytest.raises(DataError, match=f"{folder}.* is damaged"):
        load_results(folder)


def test_files_for_people_may_be_edited_and_line_ends_changed(folder, original):
    for name in ("leaderboard.md", "report.html", "config.yaml", "notes.txt"):
        (folder / name).write_text("my own words")
    for name in ("trials.csv", MODEL):
        (folder / name).unlink()
    for name in ("verdict.json", "as_run.yaml"):
        (folder / name).write_bytes((folder / name).read_bytes().replace(b"\n", b"\r\n"))
    assert load_results(folder).leaderboard().equals(load_results(original).leaderboard())


def store_configuration(folder, text):
    (folder / "as_run.yaml").write_text(text)
    metadata = json.loads((folder / "metadata.json").read_bytes())
    metadata["files"] = checksums(folder, READ_BACK)
    (folder / "metadata.json").write_text(json.dumps(metadata))


def test_a_stored_run_opens_past_the_limits_of_a_typed_configuration(folder):
    typed, text = load_config(folder / "config.yaml").config, (folder / "config.yaml").read_text()
    names = [f"c{number}" for number in range(20_001)]
    store_configuration(folder, text.replace("slices: []", f"slices: {names}"))
    with pytest.raises(ConfigError, match="limit"):
        Benchmark.from_yaml(folder / "as_run.yaml")
    stored = load_results(folder).config
    assert list(stored.evaluation.slices) == names and stored.models == typed.models


def test_a_stored_configuration_cannot_expand_through_aliases(folder):
    store_configuration(folder, "a: &a [1]\nb: [*a, *a]\n")
    with pytest.raises(DataError, match="has an alias"):
        load_results(folder)


def test_a_damaged_model_is_refused_by_name_or_answers_as_before(folder):
    file = folder / MODEL
    content, expected, refused = file.read_bytes(), load_model(file).predict_proba(ROWS), 0
    places = np.linspace(0, len(content) - 1, 40).astype(int)
    for damaged in [flipped(content, at) for at in places] + [content[:at] for at in places[::8]]:
        file.write_bytes(damaged)
        try:
            np.testing.assert_array_equal(load_model(file).predict_proba(ROWS), expected)
        except DataError as error:
            assert str(file) in str(error)
            refused += 1
    assert refused > 30


def test_a_newer_format_asks_for_a_newer_fitrank(folder):
    rewrite(folder / MODEL, lambda entries: entries["fitrank.json"].update(format=3))
    with pytest.raises(DataError, match=f"{MODEL} is in format 3.*Install a newer FitRank"):
        load_model(folder / MODEL)
    (folder / "metadata.json").write_text('{"format": 3}')
    for opening in (load_results, load_model):
        with pytest.raises(DataError, match="run is in format 3"):
            opening(folder)


def from_another_version(entries):
    entries["fitrank.json"]["versions"]["scikit-learn"] = "1.0.2"
    text = json.dumps(entries["schema.json"]).replace(sklearn.__version__, "1.0.2")
    entries["schema.json"] = json.loads(text)


def change_arrays(entries, change):
    for name in [name for name in entries if name.endswith(".npy")]:
        array, buffer = np.load(BytesIO(entries[name])), BytesIO()
        if array.dtype.names:
            change(array)
        np.save(buffer, array)
        entries[name] = buffer.getvalue()


@pytest.mark.filterwarnings("error")
def test_a_model_from_another_version_loads_if_it_answers_the_same(live, with_live_objects):
    rewrite(live / MODEL, from_another_version)
    assert (load_model(live).predict(ROWS) == load_model(with_live_objects).predict(ROWS)).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda entries: change_arrays(entries, lambda nodes: nodes["threshold"].__imul__(1.5)),
        lambda entries: entries.update(
            {"schema.json": json.dumps(entries["schema.json"]).replace("tree_", "old_").encode()}
        ),
    ],
    ids=["answers differently", "cannot answer"],
)
def test_otherwise_it_says_what_to_install(live, change):
    rewrite(live / MODEL, from_another_version)
    rewrite(live / MODEL, change)
    with pytest.raises(DataError, match=r"pip install scikit-learn==1\.0\.2$") as raised:
        load_model(live)
    assert "Row 1" not in str(raised.value)


def test_the_probe_holds_no_training_row(live):
    with ZipFile(live / MODEL) as archive:
        probe = np.array([*json.loads(archive.read("fitrank.json"))["probe"]["rows"].values()]).T
    assert len(probe) > 20
    assert not np.isclose(probe[:, None], ROWS).all(axis=2).any()


MARKING = """
from pathlib import Path
from sklearn.naive_bayes import GaussianNB

Path(__file__).with_name("imported").touch()

class Own(GaussianNB):
    pass
"""


@pytest.fixture
def custom(tmp_path, monkeypatch):
    """A run of a custom class, whose module leaves a mark when it is next imported."""
    (tmp_path / "marking.py").write_text(MARKING)
    monkeypatch.syspath_prepend(tmp_path)
    results = run(import_module("marking").Own(), allowed_modules=["marking"])
    folder = results.export(tmp_path / "run")
    del sys.modules["marking"]
    (tmp_path / "imported").unlink()
    yield folder
    sys.modules.pop("marking", None)


def test_a_type_outside_the_list_is_named_and_imported_only_once_trusted(custom, tmp_path):
    for opening in (load_model, lambda folder: load_results(folder).best_model()):
        with pytest.raises(DataError, match=r"--trust marking\.Own .*trust=\['marking\.Own'\]"):
            opening(custom)
    again = ["rerank", str(custom), "--metric", "accuracy", "--out", str(tmp_path / "again")]
    assert invoke([*again, "--no-refit"]) == 0
    assert not (tmp_path / "imported").exists()
    assert len(load_model(custom, trust=["marking.Own"]).predict(ROWS)) == len(ROWS)
    assert (tmp_path / "imported").exists()


def test_a_trusted_type_whose_module_is_gone_is_named(custom, tmp_path):
    (tmp_path / "marking.py").unlink()
    with pytest.raises(DataError, match="No module named 'marking'"):
        load_model(custom, trust="marking.Own")


@pytest.mark.parametrize(
    ("loader", "module", "name", "refusal"),
    [
        ("ConstructorFromReduceNode", "logging", "FileHandler", "outside the trusted list"),
        ("ConstructorFromReduceNode", "lightgbm.basic", "Booster", "in a way that no model does"),
        ("ConstructorFromReduceNode", "sklearn.svm._classes", "SVC", "outside the trusted list"),
        ("FunctionNode", "xgboost.core", "Booster", "in a way that no model does"),
    ],
)
def test_nothing_is_called_with_arguments_from_the_file(live, loader, module, name, refusal):
    mark = live / "made"
    text = {"__class__": "str", "__module__": "builtins", "__loader__": "JsonNode"}
    arguments = {"__class__": "tuple", "__module__": "builtins", "__loader__": "TupleNode"}
    arguments["content"] = [text | {"content": json.dumps(str(mark))}]
    node = {"__class__": name, "__module__": module, "__loader__": loader, "content": arguments}
    rewrite(live / MODEL, lambda entries: entries["schema.json"]["content"].append(node))
    with pytest.raises(DataError, match=refusal):
        load_model(live)
    assert not mark.exists()


@pytest.mark.parametrize(
    ("field", "value"), [("right_child", 10**6), ("left_child", 0), ("feature", 4)]
)
def test_a_tree_that_points_outside_itself_is_refused(live, field, value):
    def change(nodes):
        nodes[field][0] = value

    rewrite(live / MODEL, lambda entries: change_arrays(entries, change))
    with pytest.raises(DataError, match="not a tree"):
        load_model(live)


def replace_in_members(old, new):
    def change(entries):
        text = json.dumps(entries["members.json"])
        assert old in text
        entries["members.json"] = text.replace(old, new).encode()

    return change


@pytest.mark.parametrize(("field", "value"), [("children", 10**6), ("children", 0), ("inputs", 4)])
def test_a_plain_tree_that_points_outside_itself_is_refused(folder, field, value):
    def change(entries):
        number = re.search(f'"{field}": {{"array": (\\d+)', json.dumps(entries["members.json"]))[1]
        array, buffer = np.load(BytesIO(entries[f"arrays/{number}.npy"])), BytesIO()
        array.flat[0] = value
        np.save(buffer, array)
        entries[f"arrays/{number}.npy"] = buffer.getvalue()

    rewrite(folder / MODEL, change)
    with pytest.raises(DataError, match="not a tree"):
        load_model(folder)


def test_a_plain_model_with_an_unknown_part_is_refused(folder):
    rewrite(folder / MODEL, replace_in_members('"Trees"', '"Forest"'))
    with pytest.raises(DataError, match="unknown part, Forest"):
        load_model(folder)


def test_a_plain_model_imports_no_class_that_its_file_names(folder):
    known = "sklearn.tree._classes.DecisionTreeClassifier"
    rewrite(folder / MODEL, replace_in_members(known, "marking.DecisionTreeClassifier"))
    assert len(load_model(folder).predict(ROWS)) == len(ROWS)
    with pytest.raises(DataError, match=r"names marking\.DecisionTreeClassifier"):
        assert load_model(folder).pipeline


def test_a_plain_model_opens_whatever_versions_saved_it(folder, original):
    versions = {"scikit-learn": "0.1", "numpy": "0.1"}
    rewrite(folder / MODEL, lambda entries: entries["fitrank.json"].update(versions=versions))
    assert (load_model(folder).predict(ROWS) == load_model(original).predict(ROWS)).all()


def test_a_loaded_pipeline_has_no_folder_to_unpickle_from(tmp_path):
    inner = make_pipeline(FunctionTransformer(), memory=str(tmp_path / "memory"))
    folder = run(make_pipeline(inner, GaussianNB())).export(tmp_path / "run")
    assert load_model(folder).pipeline[-2].memory is None


def test_ranking_again_does_not_go_to_the_cluster_that_a_stored_run_names(tmp_path):
    folder = run({"name": "knn", "params": {"n_neighbors": [1, 30]}}).export(tmp_path / "run")
    text = (folder / "as_run.yaml").read_text()
    # No transport has this name, so a client would fail before it opened a socket.
    store_configuration(folder, text.replace("project:\n", "project:\n  cluster: none://unused\n"))
    results = load_results(folder)
    assert results.config.project.cluster == "none://unused"
    again = results.rerank("log_loss")
    assert again.best_model().card.setting != results.best_model().card.setting


def local_class():
    class Local(GaussianNB):
        pass

    return Local()


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (make_pipeline(FunctionTransformer(lambda X: X), GaussianNB()), "<lambda>"),
        (local_class(), "Local"),
    ],
)
def test_a_model_that_cannot_be_stored_does_not_cost_the_results(tmp_path, model, name):
    results = run(model)
    stored = load_results(results.export(tmp_path / "run"))
    assert stored.verdict() == results.verdict()
    for opening in (stored.best_model, lambda: load_model(tmp_path / "run")):
        with pytest.raises(FitRankError, match=f"{name} is not defined at the top level"):
            opening()
