"""The monitor's p-values and effects against SciPy's and Cohen's."""

import generated
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fitrank import monitor

# Of a column's risk of a false alarm, its gaps take a fifth, and its mix of categories 0.3.
OF_GAPS, OF_THE_MIX = 0.2, 0.3


def checked(before, now):
    """What the monitor says of a column that held `before` in training."""
    trained = pd.DataFrame({"x": before, "z": np.arange(len(before)) % 7})
    results = generated.run(
        trained.assign(y=np.arange(len(before)) % 2),
        [{"name": "decision_tree", "params": {"max_depth": [1]}}],
        preprocessing="auto",
        evaluation={"cv": 2, "split": "random"},
        output={"refit": "all", "report": False},
    )
    return monitor(results, pd.DataFrame({"x": now, "z": np.arange(len(now)) % 7})).columns[0]


def with_gaps(gaps, rows):
    return np.where(np.arange(rows) < gaps, np.nan, np.arange(rows) % 5)


@pytest.mark.parametrize(
    ("before", "n_before", "now", "n_now"),
    [(50, 100, 140, 200), (0, 800, 9, 1000), (3, 5000, 4, 200), (20, 300, 15_000, 100_000)],
)
def test_the_p_value_of_two_shares_is_near_fishers(before, n_before, now, n_now):
    table = [[before, n_before - before], [now, n_now - now]]
    tail = min(stats.fisher_exact(table, side).pvalue for side in ("less", "greater"))
    change = checked(with_gaps(before, n_before), with_gaps(now, n_now)).missing
    assert 0.4 < change.p_value * OF_GAPS / (2 * tail) < 2.5


@pytest.mark.parametrize("share", [0.0, 0.3, 0.9])
def test_equal_shares_show_nothing(share):
    change = checked(with_gaps(100 * share, 100), with_gaps(1000 * share, 1000)).missing
    assert (change.p_value, change.effect) == (1, 0)


def test_half_against_three_fifths_is_a_small_effect():
    change = checked(with_gaps(50, 100), with_gaps(60, 100)).missing
    assert change.effect == pytest.approx(0.2014, abs=1e-4)


def test_the_p_value_of_a_mix_is_pearsons():
    table = np.array([[300, 500, 200, 200], [380, 430, 260, 150]])
    change = checked(*(np.repeat(list("abcd"), counts) for counts in table)).change
    assert change.what == 'one of "a", "c"'
    assert change.p_value * OF_THE_MIX == pytest.approx(stats.chi2_contingency(table).pvalue)
