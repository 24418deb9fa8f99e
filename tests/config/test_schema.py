import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from fitrank.config import from_mapping, json_schema

PAGE = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text(encoding="utf-8")
SCHEMA = json.loads(json.dumps(json_schema()))
SECTIONS = ("project", "data", "evaluation", "decision", "output")
KEYS = {
    f"{section}.{key}": about
    for section in SECTIONS
    for key, about in SCHEMA["$defs"][section.title()]["properties"].items()
}


def verdicts(text):
    """Whether an editor accepts the text, and whether FitRank does."""
    data = YAML(typ="safe").load(text)
    data = data | {"data": {"target": "y"} | data.get("data", {})}
    return Draft202012Validator(SCHEMA).is_valid(data), not from_mapping(data).problems


def test_the_schema_is_a_json_schema_that_describes_every_key():
    Draft202012Validator.check_schema(SCHEMA)
    assert [key for key, about in KEYS.items() if not about.get("description")] == []


def test_the_reference_lists_exactly_the_keys_of_the_schema():
    keys = {*KEYS, *(key for key in SCHEMA["properties"] if key not in SECTIONS)}
    keys |= {f"models[].{key}" for key in SCHEMA["$defs"]["ModelSpec"]["properties"]}
    reference = PAGE.partition("## Keys")[2].partition("\n## ")[0]
    assert set(re.findall(r"^\| `(\S+)` \|", reference, re.MULTILINE)) == keys


@pytest.mark.parametrize(
    "text",
    [
        *re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL),
        "models: svm",
        "models: [svm, {class: sklearn.svm.SVC, params: {C: 1}, calibrate: isotonic}]",
        "reduction: [none, {pca: {n_components: 2}}]",
        "preprocessing: {a: {columns: 2020, steps: [scaler, {encoder: ordinal}]}}",
        "data: {exclude: id, features: all, positive: 2, sheet: 1}",
        "evaluation: {test_size: 20%, time_budget: 5m, metrics: accuracy}",
        "decision: {threshold: {flag_rate: 0.1}, costs: {under: 2, over: 1}}",
        "output: {formats: csv, report: no}",
        "project: {n_jobs: -1}",
    ],
    ids=lambda text: text[:30],
)
def test_editors_accept_what_fitrank_accepts(text):
    assert verdicts(text) == (True, True)


@pytest.mark.parametrize(
    "text",
    [
        "evalution: {}",
        "evaluation: {cv: 1}",
        "evaluation: {search: gird}",
        "models: [{nme: svm}]",
        "preprocessing: {a: {columns: x, steps: [{scaler: robst}]}}",
        "decision: {threshold: {recal: 0.9}}",
        "output: {formats: [cvs]}",
    ],
)
def test_editors_refuse_what_fitrank_refuses(text):
    assert verdicts(text) == (False, False)
