"""`slices.csv`, and the same on the page."""

import html

import numpy as np
import pandas as pd
import pytest
from report import cases
from sklearn import metrics

RATES = ["flag_rate", "precision", "recall", "false_positive_rate"]


@pytest.fixture(scope="module")
def unfair(tmp_path_factory):
    """The signal says nothing about the rows of one team, and neither slice column is a feature."""
    frame, score = cases.table(1500)
    rng = np.random.default_rng(1)
    frame["team"] = rng.choice(["=a+1", "b", "c"], len(frame))
    frame["signal"] = frame.signal.mask(frame.team == "c", rng.normal(size=len(frame)))
    frame["true"] = score > 0
    evaluation = {"slices": ["team", "region"], "primary_metric": "roc_auc"}
    results = cases.run(
        frame.drop(columns="true"),
        frame.true,
        ["naive_bayes"],
        exclude=["team", "region"],
        evaluation=evaluation,
    )
    folder = results.export(tmp_path_factory.mktemp("unfair"))
    rows = frame.assign(answer=results.oof_predictions(), chance=results.oof_proba()[True]).dropna()
    return rows.astype({"answer": bool}), pd.read_csv(folder / "slices.csv"), folder


def test_each_slice_has_scikit_learns_figures_within_their_intervals(unfair):
    rows, slices, _ = unfair
    names = ["roc_auc", *RATES]
    header = [f"{name}{end}" for name in names for end in ("", "_low", "_high")]
    assert list(slices)[: len(header) + 3] == ["column", "value", "rows", *header]
    parts = [part for column in ("team", "region") for _, part in rows.groupby(column)]
    for part, (_, found) in zip(parts, slices.iterrows(), strict=True):
        expected = [
            metrics.roc_auc_score(part.true, part.chance),
            part.answer.mean(),
            metrics.precision_score(part.true, part.answer),
            metrics.recall_score(part.true, part.answer),
            1 - metrics.recall_score(part.true, part.answer, pos_label=False),
        ]
        assert [found.rows, *found[names]] == pytest.approx([len(part), *expected])
        assert all(found[f"{name}_low"] < found[name] < found[f"{name}_high"] for name in names)


def test_only_the_real_gap_is_pointed_out(unfair):
    _, slices, folder = unfair
    assert "roc_auc" in slices.set_index("value").beyond_noise["c"]
    assert slices.query("column == 'region'").beyond_noise.isna().all()
    page = html.unescape((folder / "report.html").read_text(encoding="utf-8"))
    assert 'Where team is "c", roc_auc is' in page and "Where region" not in page
    assert page.index("treats some rows differently") < page.index("</header>")


def test_a_value_is_no_formula_in_a_spreadsheet(unfair):
    first = unfair[1].value[0]
    assert first.endswith("=a+1") and not first.startswith("=")


def test_regression_has_no_rates_and_a_run_without_slices_no_file(exported):
    assert not set(RATES) & set(pd.read_csv(exported("regression") / "slices.csv"))
    assert not (exported("seven") / "slices.csv").exists()
