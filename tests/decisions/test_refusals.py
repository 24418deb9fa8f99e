from dataclasses import replace

import numpy as np
import pytest
from decisions.worlds import MISS_COSTS_5

from fitrank.decisions import Constraint, Policy, refusal
from fitrank.metrics import Costs, Truth, get_metric

VALUES = np.array([0, 0, 0, 1])
TWO, NUMBERS = Truth(VALUES, 2, 1), Truth(VALUES * 1.0)
RECALL_90 = Constraint("recall", 0.9)


def costing(*cells):
    return Truth(VALUES, len(cells[0]), 1, costs=Costs(np.squeeze(cells).astype(float)))


def refuse(threshold, metric, truth):
    classes = ["good", "bad", "worse"][: truth.n_classes]
    return refusal(Policy(threshold), get_metric(metric), truth, classes)


@pytest.mark.parametrize(
    ("threshold", "metric", "truth", "words"),
    [
        ("auto", "roc_auc", TWO, "does not depend on the threshold"),
        (0.3, "log_loss", TWO, "{recall: 0.9}"),
        ("auto", "recall", TWO, "flagging every row wins. Use a constraint"),
        ("auto", "recall", Truth(VALUES, 2, 0), "flagging every row wins"),
        ("auto", "precision", TWO, "flagging almost no row wins"),
        ("auto", "specificity", TWO, "flagging no row wins"),
        ("auto", "false_positive_rate", TWO, "flagging no row wins"),
        (1.5, "f1", TWO, "from 0 to 1"),
        (Constraint("recall", 90), "f1", TWO, "at most 1"),
        (0.3, "accuracy", Truth(VALUES, 2), '"good" (3 rows) or "bad" (1 rows)'),
        ("auto", "f1_macro", Truth(VALUES, 3), "decision.costs.matrix"),
        ("auto", "rmse", NUMBERS, "this task is regression"),
        (0.3, "pinball@0.9", NUMBERS, "this task is regression"),
        (None, "cost", costing([[0, 0], [5, 0]]), 'always answering "bad" wins'),
        (None, "cost", costing([[0, 1], [2, 3]]), 'always answering "good" wins'),
        (None, "cost", costing([[0, -1], [-5, 0]]), "the wrong answer always wins"),
        (None, "cost", costing([[0, 1, 0], [1, 0, 0], [1, 1, 0]]), '"worse" wins'),
        (None, "cost", costing([[0, 0], [5, 0]], [[0, 0], [9, 0]]), '"bad" wins'),
    ],
)
def test_a_decision_that_cannot_work_is_refused_with_the_reason(threshold, metric, truth, words):
    assert words in refuse(threshold, metric, truth)


@pytest.mark.parametrize(
    ("threshold", "metric", "truth"),
    [
        (None, "roc_auc", TWO),
        ("auto", "f1_weighted", TWO),
        ("auto", "precision_macro", TWO),
        (0.3, "recall", TWO),
        (RECALL_90, "precision", TWO),
        (RECALL_90, "roc_auc", TWO),
        ("auto", "roc_auc", Truth(VALUES, 2, 1, costs=MISS_COSTS_5)),
        (None, "cost", costing([[0, 1], [0, 0]], [[0, 1], [9, 0]])),
        ("auto", "pinball@0.9", NUMBERS),
    ],
)
def test_a_sound_decision_is_accepted(threshold, metric, truth):
    assert refuse(threshold, metric, truth) is None


def test_a_metric_with_no_form_in_confusion_matrices_is_probed_on_rows():
    recall, f1 = (replace(get_metric(name), confusion=None) for name in ("recall", "f1"))
    assert "flagging every row" in refusal(Policy("auto"), recall, TWO, [0, 1])
    assert refusal(Policy("auto"), f1, TWO, [0, 1]) is None
