import codecs
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML
from sklearn.metrics import cohen_kappa_score, make_scorer
from sklearn.svm import SVC

from fitrank.config import Range, Step, dump_config, from_mapping, load_config, load_decision
from fitrank.decisions import Constraint
from fitrank.errors import ConfigError
from fitrank.metrics import get_metric

DATA = "data: {path: a.csv, target: y}\n"
FULL = """\
project:
  name: churn
data:
  path: a.csv
  target: y
  exclude: [id]
preprocessing:
  numbers:
    columns: [a, b]
    steps:
      - imputer: {strategy: median}
      - scaler
  words: {columns: [c], steps: [text]}
reduction:
  - none
  - pca: {n_components: [2]}
models:
  - svm
  - name: knn
    params:
      n_neighbors: {integer: [1, 9]}
      weights: [uniform]
  - class: sklearn.svm.SVC
    params: [{C: [1.0e-3]}, {class_weight: [null, {0: 1, 1: 5}]}]
    calibrate: sigmoid
    preprocessing: none
evaluation:
  search: random
decision:
  threshold: {recall: 0.9}
  costs: {false_negative: {column: a, times: 0.6}, false_positive: 1}
"""


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text):
        Path("f.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config("f.yaml")

    return read


@pytest.fixture
def load(source):
    def read(text):
        found = source(text)
        found.check()
        return found.config

    return read


def test_defaults_are_the_documented_ones_and_choices_wait_for_the_data(load):
    config = load("data: {dataset: iris}")
    assert (config.data.target, config.data.features) == ("target", "all")
    assert (config.project.random_state, config.project.output_dir) == (42, "runs")
    assert (config.evaluation.cv, config.evaluation.test_size) == (5, 0.2)
    assert [spec.name for spec in config.reduction] == ["none"]
    assert config.task is config.models is config.preprocessing is config.output.refit is None


def test_short_forms_become_one_form(load):
    config = load(FULL)
    assert config.preprocessing["numbers"].steps == [
        Step(name="imputer", options={"strategy": "median"}),
        Step(name="scaler", options={"kind": "standard"}),
    ]
    assert config.reduction[1].options == {"n_components": [2]}
    assert [model.name for model in config.models] == ["svm", "knn", None]
    assert config.models[1].params["n_neighbors"] == Range("integer", 1, 9)
    assert config.models[2].params[1] == {"class_weight": [None, {0: 1, 1: 5}]}
    assert config.decision.threshold == Constraint("recall", 0.9)


@pytest.mark.parametrize(
    "text",
    [
        FULL.replace("\n", "\r\n"),
        FULL.replace("\n", "\r"),
        FULL.replace("  ", "\t"),
        FULL.replace(": ", ":\t"),
        FULL.replace(" ", "\xa0"),
        FULL.replace("\n", " \t\n"),
        FULL.replace("\n", "  # note\n"),
        codecs.BOM_UTF8 + FULL.encode(),
        FULL.encode("utf-16"),
        f"%YAML 1.2\n---\n{FULL}...\n",
        f"---\n{FULL}---\n",
        FULL.replace("a.csv", "“a.csv”").replace("[id]", "[‘id’]"),
        FULL.replace("1.0e-3", "1e-3"),
        FULL.replace("[id]", "id").replace("[uniform]", "uniform").replace("[2]", "2"),
        FULL.replace("null", "None").replace("random", "Random"),
        FULL + "output:\ntask:\n",
        FULL.replace("    steps:", "\tsteps:"),
        FULL.replace("  target:", "\ttarget:"),
    ],
    ids=range(18),
)
def test_a_file_means_the_same_however_it_was_typed_or_saved(load, text):
    assert load(text) == load(FULL)


def test_text_stays_as_it_was_typed(load):
    data = load(
        "data: {path: 1.10, target: 007, exclude: [true, 2020-01-01, no], positive: yes,"
        " missing: [null, -999.0, ~], types: {2020: text}}"
    ).data
    assert (data.path, data.target, data.positive) == ("1.10", "007", "yes")
    assert data.exclude == ["true", "2020-01-01", "no"]
    assert data.missing == ["null", "-999.0", "~"]
    assert data.types == {"2020": "text"}


def test_shares_durations_and_switches_take_their_everyday_spellings(load):
    config = load(
        DATA + "evaluation: {test_size: 25%, time_budget: 5m}\n"
        "output: {report: no}\nproject: {n_jobs: -1}"
    )
    assert (config.evaluation.test_size, config.evaluation.time_budget) == (0.25, 300)
    assert config.output.report is False
    assert config.project.n_jobs is None


def test_anchors_and_merges_work(load):
    models = load(DATA + "models: [&a {name: svm, params: {C: 2}}, {<<: *a, name: svr}]").models
    assert (models[1].name, models[1].params) == ("svr", {"C": [2]})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("evalution: {cv: 3}", 'f.yaml:2  evalution: Unknown key. Did you mean "evaluation"?'),
        ("cv: 3", '"cv" goes under evaluation'),
        ("output:\n  models: [svm]", 'f.yaml:3  output.models: Unknown key here. "models" goes at'),
        ("task: regresion", 'Did you mean "regression"?'),
        ("task: regression\ntask: regression", "f.yaml:3  task: This key is also on line 2"),
        ("evaluation: {cv: 1}", "Expected 2 or more, and found 1"),
        ("evaluation: {cv: true}", "Expected a number"),
        ("evaluation:\n  cv:3", "space after the colon"),
        ("evaluation: {test_size: 20}", "such as 0.2 or 20%"),
        ("evaluation: {time_budget: .inf}", "finite"),
        ("evaluation: {gap: 7d}", "needs data.time"),
        ("evaluation: {drift: true}", "needs data.time"),
        ("evaluation: {gap: 1 month}", "Expected 7d"),
        ("project: {name: ../up}", "set project.output_dir"),
        ("project: {name: 'a\\b'}", "set project.output_dir"),
        ("project: {allowed_modules: ['']}", "not a Python name"),
        ("models: []", "Name a model"),
        ("models: [{name: svm, class: a.B}]", "either a name or a class"),
        ("models: [{name: svm, C: 1}]", "go under params"),
        ("models: [{name: svm, params: {C: []}}]", "models[0].params.C: The list is empty"),
        ("models: [{name: svm, params: {C: {uniform: [1, 2]}}}]", "search: random"),
        ("models: [{name: svm, params: {C: {log_uniform: [0, 2]}}}]", "above 0"),
        ("models: [{name: svm, params: {C: {integer: [3, 1]}}}]", "the lower first"),
        ("preprocessing: {a: {columns: x, steps: scalar}}", 'Did you mean "scaler"?'),
        ("preprocessing: {a: {columns: x, steps: {imputer: {stratgy: mean}}}}", '"strategy"'),
        ("preprocessing: {columns: [x], steps: [scaler]}", "named groups"),
        ("decision: {threshold: {recal: 0.9}}", 'Did you mean "recall"?'),
        ("decision: {threshold: 50}", "from 0 to 1"),
        ("decision: {costs: {false_negative: {colum: a}}}", 'Did you mean "column"?'),
        ("models: [svm, knn\ntask: regression", "f.yaml:2  This is not valid YAML"),
        ('project: {output_dir: "C:\\data"}', "Use single quotes"),
        ("task: !!python/name:os.getcwd", "Tags such as"),
        ("task: \x07", "f.yaml:2  This line holds a control character"),
        ("---\ntask: regression", "second document"),
        ("models: &a [*a]", "names no &anchor"),
        ("task: " + "[" * 5000, "nested deeper"),
        ("models: [" + "1," * 21_000 + "]", "limit of 20,000 values"),
        ("#" * 1_000_001, "1 MB limit"),
        (
            "a0: &a0 [1, 1]\n"
            + "".join(f"a{i + 1}: &a{i + 1} {[f'*a{i}'] * 9}\n" for i in range(9)).replace("'", ""),
            "limit of 20,000 values",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_says_where_it_is_and_what_to_type(load, text, expected):
    with pytest.raises(ConfigError) as error:
        load(DATA + text)
    assert expected in str(error.value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "holds no sections"),
        ("a,b\n1,2\n", "--target COLUMN"),
        ("data: {target: café}".encode("cp1252"), "Save the file as UTF-8"),
        ("data: {path: a.csv}", "data.target"),
        ("data: {target: y}", "data.path"),
        ("data: {path: a, dataset: iris}", "Keep one"),
        ("data: {path: a, target: y, features: [a], exclude: [b]}", "Keep one"),
        ("data: {dataset: iris, time: t}\nevaluation: {repeats: 2}", "every repeat"),
    ],
)
def test_a_file_without_a_usable_table_is_refused(load, text, expected):
    with pytest.raises(ConfigError, match=expected):
        load(text)


URL = "postgresql://ann:s3cret@db/shop"


def test_a_password_is_used_but_never_dumped_or_shown(load):
    config = load(f"data: {{path: '{URL}', target: y}}\nevaluation: {{test_data: '{URL}'}}")
    assert config.data.path == config.evaluation.test_data == URL
    assert dump_config(config).count("postgresql://ann@db/shop") == 2
    assert "s3cret" not in dump_config(config) + repr(config)


@pytest.mark.parametrize(
    "text",
    ["data: {path: [%s}", "data: %s", "data:\n  path %s: a", "data: {dataset: '%s'}", "task: %s"],
)
def test_an_error_that_quotes_a_url_leaves_out_its_password(load, text):
    with pytest.raises(ConfigError, match="ann@db") as error:
        load(text % URL)
    assert "s3cret" not in str(error.value)


def test_a_function_or_a_scorer_stands_for_a_metric():
    def hits(truth, predicted):
        return np.mean(truth == predicted)

    metrics = {"primary_metric": hits, "metrics": make_scorer(cohen_kappa_score)}
    evaluation = from_mapping({"data": {"target": "y"}, "evaluation": metrics}).config.evaluation
    assert get_metric(evaluation.primary_metric).name == "hits"
    assert "kappa" in get_metric(*evaluation.metrics).name


def test_a_configuration_that_format_1_stored_loads_with_every_value_as_it_was():
    path = Path(__file__).parents[1] / "fixtures" / "format_1" / "config.yaml"
    source, yaml = load_config(path), YAML(typ="safe")
    source.check()
    written = yaml.load(dump_config(source.config))
    assert written["evaluation"].pop("split") == "auto"
    assert written["evaluation"].pop("drift") is False
    assert written == yaml.load(path)


def test_a_missing_file_points_to_init(tmp_path):
    with pytest.raises(ConfigError, match="fitrank init"):
        load_config(tmp_path / "absent.yaml")


def test_problems_come_together_once_each_with_later_checks_on_their_own_lines(source):
    found = source(DATA + "models:\n  - nme: svm\n  - svn\nevaluation:\n  cv: x\n  serch: grid\n")
    assert [model.name for model in found.config.models] == ["svn"]
    with pytest.raises(ConfigError) as error:
        found.check([(("models", 0, "name"), "No such model.")])
    assert [line.split(": ")[0] for line in str(error.value).splitlines()] == [
        "f.yaml:3  models[0].nme",
        "f.yaml:4  models[1].name",
        "f.yaml:6  evaluation.cv",
        "f.yaml:7  evaluation.serch",
    ]


@pytest.mark.parametrize("text", [FULL, DATA + "preprocessing: none", "data: {dataset: wine}"])
def test_a_dumped_configuration_loads_back_equal(load, text):
    assert load(dump_config(load(text))) == load(text)


@pytest.mark.parametrize(
    "name", ["no", "1e3", "007", "a: b", "# x", "“q”", "a\n\tb", " a,\tb", "null", "a-\xa0b", "<<"]
)
def test_any_column_name_survives_a_dump(load, name):
    data = {"path": "a.csv", "target": name, "positive": name, "types": {name: "text"}}
    config = from_mapping({"data": data}).config
    assert load(dump_config(config)) == config


def test_python_values_and_estimators_are_taken_and_the_mapping_is_left_alone(load):
    estimator, grid = SVC(C=3), {"name": "knn", "params": {"n_neighbors": np.arange(1, 3)}, "x": 1}
    found = from_mapping(
        {"data": {"path": Path("a.csv"), "target": 0}, "models": [estimator, grid]}
    )
    assert [problem.key_path for problem in found.problems] == [("models", 1, "x")]
    assert "x" in grid
    assert found.config.models[0].estimator is estimator
    again = load(dump_config(found.config))
    assert (again.models[0].class_, again.models[0].params) == ("sklearn.svm.SVC", {"C": [3]})
    assert (again.models[1].params, again.data.target) == ({"n_neighbors": [1, 2]}, "0")


@pytest.mark.parametrize("form", ["decision: {costs: %s}", "costs: %s", "%s"])
def test_a_costs_file_may_hold_the_section_or_only_the_costs(tmp_path, form):
    path = tmp_path / "costs.yaml"
    path.write_text(form % "{false_negative: 5}")
    assert load_decision(path).costs.false_negative == 5
    path.write_text(form % "{false_negativ: 5}")
    with pytest.raises(ConfigError, match=r"costs\.yaml:1 .*Did you mean"):
        load_decision(path)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "f.yaml"


def loads_back_or_is_refused(path, text):
    path.write_text(text, encoding="utf-8")
    try:
        found = load_config(path)
        found.check()
    except ConfigError as error:
        return path.name in str(error)
    path.write_text(dump_config(found.config), encoding="utf-8")
    again = load_config(path)
    return not again.problems and dump_config(again.config) == dump_config(found.config)


PIECES = st.sampled_from([*"[]{}:,-&*!|>'\"%#?\\\n\t ", "null", "1e999", "<<", ".nan", "&a ", "*a"])


@given(st.lists(st.tuples(st.integers(0, len(FULL)), st.integers(0, 6), PIECES), max_size=4))
def test_a_mangled_file_never_crashes(scratch, edits):
    text = FULL
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    assert loads_back_or_is_refused(scratch, text)


WORDS = st.sampled_from(["name", "class", "columns", "steps", "auto", "uniform", "imputer", ""])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | WORDS | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=5,
)


@given(st.data(), VALUES)
def test_any_value_at_any_key_never_crashes(scratch, data, value):
    scratch.write_text(FULL)
    parent = mapping = load_config(scratch).config.model_dump(by_alias=True)
    while True:
        key = data.draw(
            st.sampled_from(list(parent if type(parent) is dict else range(len(parent))))
        )
        if not (
            isinstance(parent[key], dict | list) and parent[key] and data.draw(st.integers(0, 4))
        ):
            break
        parent = parent[key]
    parent[key] = value
    assert loads_back_or_is_refused(scratch, json.dumps(mapping, ensure_ascii=False))
