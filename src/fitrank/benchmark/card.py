"""What a saved model is told about the run that chose it."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from fitrank.analysis import MOST_ROWS, Expectations, Expected, Profile, habits, profile_column
from fitrank.decisions import Constraint
from fitrank.metrics import Unscorable, get_metric
from fitrank.predictor import Card, fit_spread
from fitrank.ranking import score_interval
from fitrank.runs import Run


def make_card(run: Run, frame: pd.DataFrame | None = None) -> Card:
    """Without the table's `frame`, the card has no profile of the columns."""
    scoring, facts, saved = run.scoring, run.data, run.saved
    data, decision, seen = scoring.config.data, scoring.config.decision, scoring.validation
    assert saved.output is not None
    rows, scores = len(seen.rows) // seen.repeats, tuple(_expected_scores(run))
    expectations = Expectations(
        rows,
        tuple(habits(seen, saved.output, scoring.splits.group)),
        scores,
        decision.threshold if isinstance(decision.threshold, Constraint) else None,
        data.weight,
        data.group,
    )
    return Card(
        saved.label,
        saved.setting,
        facts.target,
        facts.inputs,
        scoring.metric.name,
        scores[0].interval,
        scoring.target.positive,
        saved.rule,
        decision.costs,
        facts.cost_columns,
        None if data.missing is None else tuple(data.missing),
        dict(data.types),
        {} if frame is None else _profile(run, frame),
        expectations,
        None
        if seen.truth.n_classes
        else fit_spread(seen.truth.values, saved.output.predicted, rows),
    )


def _expected_scores(run: Run) -> Iterator[Expected]:
    scoring, saved, interval = run.scoring, run.saved, run.verdict.expected
    seen, output = scoring.validation, saved.output
    folds = seen.folds[: len(seen.folds) // seen.repeats]
    yield Expected(scoring.metric.name, interval, saved.fold_scores[: len(folds)])
    if seen.truth.costs and scoring.metric.name != "cost" and output:
        with suppress(Unscorable):
            cost = get_metric("cost")
            yield Expected(
                cost.name,
                score_interval(cost, seen.truth, output, seen.units, seen.ordered, scoring.seed),
                tuple(cost.score(seen.truth.take(fold), output.take(fold)) for fold in folds),
            )


def _profile(run: Run, frame: pd.DataFrame) -> dict[str, Profile]:
    """Of the rows that the saved model was fitted on."""
    scoring, facts = run.scoring, run.data
    config, groups = scoring.config, scoring.splits.group
    rows = np.arange(len(frame)) if config.output.refit == "all" else np.sort(scoring.splits.train)
    untested = {config.data.time: "the time", config.data.group: "the group"}
    for finding in facts.findings:
        if finding.code == "identifier":
            untested |= dict.fromkeys(finding.columns, "an identifier")
    sample = rows
    if len(rows) > MOST_ROWS:
        sample = np.sort(np.random.default_rng(scoring.seed).choice(rows, MOST_ROWS, replace=False))
    profile = {}
    for column in facts.inputs:
        cells = frame[column.name]
        # Whether a gap is new depends on every row, so a column with a rare one is read whole.
        missed = sample is not rows and cells.hasnans and not cells.iloc[sample].hasnans
        taken = rows if missed else sample
        profile[column.name] = profile_column(
            column,
            cells.iloc[taken],
            None if groups is None else groups[taken],
            untested.get(column.name, ""),
        )
    return profile
