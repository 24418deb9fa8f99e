import numpy as np
import pytest
from decisions.worlds import stated
from hypothesis import assume, given
from hypothesis import strategies as st

from fitrank.decisions import Constraint, Policy, Samples, at_thresholds, fit_rule
from fitrank.decisions.sweep import between, sweep
from fitrank.decisions.thresholds import Scale
from fitrank.metrics import Costs, Truth, Unscorable, get_metric

scores = st.sampled_from([0.0, 0.25, 0.5, 1.0]) | st.floats(0, 1)
weights = st.sampled_from([0.0, 0.5, 1.0, 3.0])
tables = st.lists(st.tuples(scores, st.booleans(), weights), min_size=3, max_size=40).map(
    lambda rows: [np.array(column) for column in zip(*rows, strict=True)]
)


@given(tables, st.lists(scores, max_size=5))
def test_the_sweep_equals_brute_force_with_ties_and_weights(table, others):
    score, member, weight = table
    swept = sweep(score, weight * member, weight * ~member)
    assert set(swept.thresholds[1:]) == set(score)
    for threshold in [*swept.thresholds, *others]:
        entry, flagged = swept.at(threshold), score >= threshold
        assert swept.hits[entry] == weight[flagged & member].sum()
        assert swept.false_alarms[entry] == weight[flagged & ~member].sum()
    assert [swept.at(swept.cut(i)) for i in range(len(swept.hits))] == [*range(len(swept.hits))]


@given(tables)
def test_one_sort_gives_each_fold_the_sweep_of_the_other_folds(table):
    score, member, weight = table
    samples = Samples.of([1, 1, len(score) - 2], weight)
    for fold, swept in enumerate(Scale(stated(score), 1).sweeps(member, samples)):
        for threshold, hits in zip(swept.thresholds, swept.hits, strict=True):
            counted = (samples.fold != fold) & member & (score >= threshold)
            assert hits == pytest.approx(samples.weight[counted].sum())


@given(tables, st.sampled_from([0, 1]))
def test_the_cost_at_each_threshold_equals_brute_force_with_costs_by_row(table, positive):
    score, member, weight = table
    assume(weight.any())
    cells = np.random.default_rng(0).normal(size=(len(score), 2, 2))
    truth, output = Truth(member * 1, 2, positive, weight, Costs(cells)), stated(score)
    shown = output.probabilities[:, positive]
    curve = at_thresholds(truth, output, shown)
    for index, threshold in enumerate(shown):
        predicted = np.where(shown >= threshold, positive, 1 - positive)
        paid = [row[t, p] for row, t, p in zip(cells, truth.values, predicted, strict=True)]
        assert curve["cost"][index] == pytest.approx(np.average(paid, weights=weight))
        missed = (truth.values == positive) & (predicted != positive)
        assert curve["false_negative"][index] == weight[missed].sum()


@given(tables, st.sampled_from(["recall", "precision", "flag_rate"]), st.floats(0.05, 0.99))
def test_a_constraint_is_met_and_no_threshold_that_meets_it_does_better(table, kind, level):
    score, member, weight = table
    assume(weight[member].any())

    def clears(hits, trials, margin):
        """The score test, on Kish's effective number of trials."""
        n = trials * weight.sum() / (weight @ weight)
        return hits / trials >= level + margin * np.sqrt(level * (1 - level) / n) - 1e-12

    def measure(threshold, margin=1.645 if kind == "recall" else 2.05):
        flagged = score >= threshold
        hits, total = weight[flagged & member].sum(), weight[flagged].sum()
        enough = total > 0 and total >= min(10 * weight.mean(), weight[member].sum() / 2) - 1e-9
        return {
            "recall": (clears(hits, weight[member].sum(), margin), hits - total),
            "precision": (enough and clears(hits, total, margin), hits),
            "flag_rate": (total / weight.sum() <= level + 1e-12, total),
        }[kind]

    merits = [merit for met, merit in map(measure, score) if met]
    arguments = Policy(Constraint(kind, level)), get_metric("roc_auc")
    truth = Truth(member * 1, 2, 1, weight)
    if not any(measure(each, margin=0)[0] for each in score):
        with pytest.raises(Unscorable):
            fit_rule(*arguments, truth, stated(score))
        return
    threshold = fit_rule(*arguments, truth, stated(score)).threshold
    assert measure(threshold, margin=0)[0]
    assert not merits or measure(threshold) == (True, max(merits))


def test_a_cut_separates_adjacent_floats():
    low = np.float64(0.3)
    high = np.nextafter(low, 1)
    assert low < between(low, high) <= high
