import numpy as np
import pytest
from decisions.worlds import stated
from hypothesis import assume, given
from hypothesis import strategies as st

from fitrank.decisions import Constraint, Policy, at_thresholds, curve, decide_folds, fit_rule
from fitrank.metrics import Costs, Truth, Unscorable, get_metric

AUC = get_metric("roc_auc")

scores = st.sampled_from([0.0, 0.25, 0.5, 1.0]) | st.floats(0, 1)
weights = st.sampled_from([0.0, 0.5, 1.0, 3.0])
tables = st.lists(st.tuples(scores, st.booleans(), weights), min_size=3, max_size=40).map(
    lambda rows: [np.array(column) for column in zip(*rows, strict=True)]
)


@given(tables, st.lists(scores, max_size=5))
def test_the_counts_at_each_threshold_equal_brute_force_with_ties_and_weights(table, others):
    score, member, weight = table
    assume(weight[member].any() and weight[~member].any())
    truth, thresholds = Truth(member * 1, 2, 1, weight), np.append(score, others)
    assert set(curve("roc", truth, stated(score))["threshold"][1:]) == set(score[weight > 0])
    counted = at_thresholds(truth, stated(score), thresholds)
    flagged = score >= thresholds[:, None]
    assert np.array_equal(counted["true_positive"], flagged @ (weight * member))
    assert np.array_equal(counted["false_positive"], flagged @ (weight * ~member))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("bound", [Constraint("flag_rate", 0.3), Constraint("recall", 0.6)])
def test_each_fold_is_decided_by_the_rule_of_the_other_folds_alone(bound, seed):
    rng = np.random.default_rng(seed)
    output, fold = stated(rng.integers(20, size=90) / 20), np.arange(90) // 30
    truth = Truth(rng.integers(2, size=90), 2, 1, np.tile([0.5, 1, 3], 30))
    decided = decide_folds(Policy(bound), AUC, truth, output, np.arange(4) * 30).predicted
    for k in range(3):
        rule = fit_rule(Policy(bound), AUC, truth.take(fold != k), output.take(fold != k))
        assert np.array_equal(decided[fold == k], rule.apply(output.take(fold == k)).predicted)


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
    arguments = Policy(Constraint(kind, level)), AUC
    truth = Truth(member * 1, 2, 1, weight)
    if not any(measure(each, margin=0)[0] for each in score):
        with pytest.raises(Unscorable):
            fit_rule(*arguments, truth, stated(score))
        return
    threshold = fit_rule(*arguments, truth, stated(score)).threshold
    assert measure(threshold, margin=0)[0]
    assert not merits or measure(threshold) == (True, max(merits))


def test_a_threshold_separates_adjacent_floats():
    output = stated(np.array([0.3, np.nextafter(0.3, 1)]))
    rule = fit_rule(Policy(Constraint("flag_rate", 0.5)), AUC, Truth(np.arange(2), 2, 1), output)
    assert rule.apply(output).predicted.tolist() == [0, 1]
