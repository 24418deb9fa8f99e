import json
import sys
from dataclasses import asdict
from subprocess import check_output

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from fitrank.decisions import ColumnCost, CostSpec
from fitrank.errors import ConfigError, DataError

BY_AMOUNT = CostSpec(false_negative=ColumnCost("amount", 0.5), false_positive=1)


def test_the_four_cells_follow_the_positive_class():
    spec = CostSpec(false_negative=5, false_positive=1, true_positive=-2)
    assert spec.resolve(["good", "bad"], 1).cells.tolist() == [[0, 1], [5, -2]]
    assert spec.resolve(["bad", "good"], 0).cells.tolist() == [[-2, 5], [1, 0]]


def test_a_cost_column_gives_each_row_its_own_cells():
    costs = BY_AMOUNT.resolve([0, 1], 1, pd.DataFrame({"amount": [10, 30]}))
    assert costs.cells.tolist() == [[[0, 1], [5, 0]], [[0, 1], [15, 0]]]
    assert BY_AMOUNT.columns == ("amount",)


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"amount": [1, np.nan, np.inf]}, "missing or infinite in 2 of 3 rows"),
        ({"amount": pd.array([1, None], dtype="Int64")}, "in 1 of 2 rows"),
        ({"amount": ["low", "high"]}, "holds text"),
        ({"amounts": [1, 2]}, 'Did you mean "amounts"'),
    ],
)
def test_an_unusable_cost_column_is_refused_with_the_reason(columns, words):
    with pytest.raises(DataError, match=words):
        BY_AMOUNT.resolve([0, 1], 1, pd.DataFrame(columns))


@pytest.mark.parametrize(
    ("classes", "keys"),
    [([1.0, 2.0], (1, 2)), (["false", "true"], (False, True)), (["A", "a"], ("A", "a"))],
)
def test_a_matrix_finds_classes_as_yaml_spells_them(classes, keys):
    first, second = keys
    spec = CostSpec.validate({"matrix": {first: {second: 1}, second: {first: 5}}})
    assert spec.resolve(classes, None).cells.tolist() == [[0, 1], [5, 0]]


@pytest.mark.parametrize(
    ("given", "classes", "positive", "words"),
    [
        ({"matrix": {"hihg": {"low": 1}}}, ["high", "low"], None, 'Did you mean "high"'),
        ({"matrix": {"hihg": {}}}, ["high", "low"], None, "not a class"),
        ({"false_negative": 5}, [1, 2], None, "Set data.positive"),
        ({"false_negative": 5}, [1, 2, 3], None, "Give matrix"),
        ({"false_negative": 5}, [], None, "Give under and over"),
        ({"under": 2, "over": 1}, [0, 1], 1, "this task is classification"),
    ],
)
def test_costs_that_do_not_fit_the_target_are_refused(given, classes, positive, words):
    with pytest.raises(ConfigError, match=words):
        CostSpec.validate(given).resolve(classes, positive)


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"under": 2},
        {"under": 2, "over": 0},
        {"false_negative": 5, "under": 1, "over": 1},
        {"false_negative": float("nan")},
        {"false_negative": "amount"},
        {"false_negative": {"colum": "amount"}},
    ],
)
def test_malformed_costs_are_refused(given):
    with pytest.raises(ValidationError):
        CostSpec.validate(given)


def test_costs_survive_json():
    stored = json.loads(json.dumps(asdict(BY_AMOUNT)))
    assert CostSpec.validate(stored) == BY_AMOUNT


def test_applying_a_stored_rule_imports_nothing_heavy():
    script = """
import sys
import numpy as np
from fitrank.decisions import Calibration, ColumnCost, CostSpec, Rule
from fitrank.metrics import Output
spec = CostSpec(false_negative=ColumnCost("amount"), false_positive=1)
rule = Rule(least_cost=True, calibration=Calibration((0,), (0,)))
costs = spec.resolve([0, 1], 1, {"amount": np.array([0.1, 9])})
print(rule.apply(Output(np.zeros(2, int), np.full((2, 2), 0.5)), costs).predicted)
print(sorted({"sklearn", "pandas", "scipy", "pydantic"} & set(sys.modules)))
"""
    assert check_output([sys.executable, "-c", script], text=True) == "[0 1]\n[]\n"
