"""What the verdict must say about tables whose faults are known."""

import generated
import numpy as np
import pytest

from fitrank import Benchmark


@pytest.fixture
def run(real_data):
    def run(name, target, model, **keys):
        path = real_data / "tables" / name
        options = {"preprocessing": "auto", "project": {"n_jobs": 1}, "output": {"report": False}}
        return Benchmark(path, target, models=[model], **options | keys).run()

    return run


def findings(results):
    return {finding.code: finding for finding in results.verdict().findings}


def test_accuracy_is_fooled_on_bank_marketing(run):
    evaluation = {"primary_metric": "accuracy"}
    results = run("bank_marketing.csv", "y", "logistic_regression", evaluation=evaluation)
    assert "metric-fooled" in findings(results)


def test_the_leak_in_bike_sharing_is_named_before_the_expected_score(run):
    results = run("bike_sharing_hour.csv", "cnt", "ridge")
    assert set(findings(results)["target-leak"].columns) == {"casual", "registered"}
    summary = " ".join(repr(results).split())
    assert summary.index("give the target away") < summary.index("Expect about")


def test_the_identifier_in_telco_churn_is_named(run):
    assert findings(run("telco_churn.csv", "Churn", "naive_bayes"))["identifier"].columns == (
        "customerID",
    )


def test_wine_quality_has_duplicates_and_a_rare_class(run):
    found = findings(run("wine_quality_white.csv", "quality", "knn", task="classification"))
    assert "937" in found["duplicate-rows"].message and "rare-class" in found


def test_parkinsons_scores_far_worse_by_patient_than_by_row(run):
    job = ("parkinsons_updrs.csv", "total_UPDRS", {"name": "decision_tree", "params": {}})
    keys = {"exclude": ["motor_UPDRS"], "evaluation": {"split": "random"}}
    by_row, by_patient = (run(*job, **keys, group=g) for g in (None, "subject#"))
    assert by_patient.verdict().expected.value > 3 * by_row.verdict().expected.value
    splits = by_patient._run.scoring.splits
    for fit, held in (*splits.folds, (splits.train, splits.test)):
        assert not set(splits.group[fit]) & set(splits.group[held])


@pytest.mark.parametrize("models", [None, ["knn", "decision_tree"]])
@pytest.mark.parametrize(
    "table",
    [generated.classes(300), generated.classes(300, weights=[0.85]), generated.numbers(300)],
)
def test_shuffled_labels_are_no_better_than_the_baseline_under_every_default_metric(table, models):
    shuffled = table.assign(y=np.random.default_rng(0).permutation(table.y))
    results = generated.run(shuffled, models, output={"report": False})
    assert "no-better-than-baseline" in findings(results)
