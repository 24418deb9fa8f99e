"""What a saved model is told about the run that chose it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from fitrank.decisions import Constraint
from fitrank.metrics import Output, Unscorable, get_metric
from fitrank.predictor import Card, Intervals, fit_intervals
from fitrank.ranking import Validation, score_interval
from fitrank.runs import Run, cautious_answers
from fitrank.tables import from_frame
from fitrank.training_rows import Expected, expectations, hash_rows, profile_columns


def make_card(run: Run, frame: pd.DataFrame | None = None, earlier: Card | None = None) -> Card:
    """Without the table's `frame`, what rests on it comes from the same model's `earlier` card."""
    scoring, summary, saved = run.scoring, run.data, run.saved
    data, decision = scoring.config.data, scoring.config.decision
    assert saved.output is not None
    scores = tuple(_expected_scores(run))
    cautious = (cautious_answers(scenario, saved, scoring) for scenario in run.scenarios)
    held_out = [(scoring.validation, saved.output), *filter(None, cautious)]
    card = Card(
        label=saved.label,
        setting=saved.setting,
        target=summary.target,
        inputs=summary.inputs,
        metric=scoring.metric.name,
        expected=scores[0].interval,
        positive=scoring.target.positive,
        rule=saved.rule,
        costs=decision.costs,
        cost_columns=summary.cost_columns,
        missing=None if data.missing is None else tuple(data.missing),
        types=dict(data.types),
        expectations=expectations(
            scoring.validation,
            saved.output,
            scores,
            groups=scoring.splits.group,
            constraint=decision.threshold if isinstance(decision.threshold, Constraint) else None,
            weight=data.weight,
            group=data.group,
            time=data.time,
            frame=frame,
            cautious=held_out[-1],
        ),
        weight=data.weight,
        group=data.group,
        time=data.time,
    )
    if frame is not None:
        card = _with_rows(card, run, frame)
    elif earlier:
        card = replace(card, profile=earlier.profile, hashes=earlier.hashes)
    if scoring.validation.truth.n_classes:
        return card
    if frame is None and earlier and earlier.rule == card.rule:
        return replace(card, intervals=earlier.intervals)
    return replace(card, intervals=_intervals(card, run, frame, held_out))


def _expected_scores(run: Run) -> Iterator[Expected]:
    scoring, saved, interval = run.scoring, run.saved, run.verdict.expected
    seen, output = scoring.validation, saved.output
    yield Expected(scoring.metric.name, interval, saved.fold_scores[: seen.per_repeat])
    if seen.truth.costs and scoring.metric.name != "cost" and output:
        with suppress(Unscorable):
            cost = get_metric("cost")
            yield Expected(
                cost.name,
                score_interval(cost, seen.truth, output, seen.units, seen.ordered, scoring.seed),
                tuple(cost.score(*fold) for fold in scoring.by_fold(output)[: seen.per_repeat]),
            )


def _with_rows(card: Card, run: Run, frame: pd.DataFrame) -> Card:
    """What the card remembers of the rows that the saved model was fitted on."""
    scoring, findings = run.scoring, run.data.findings
    on_all = scoring.config.output.refit == "all"
    rows = np.arange(len(frame)) if on_all else np.sort(scoring.splits.train)
    profile = profile_columns(
        card.inputs,
        frame,
        rows,
        groups=scoring.splits.group,
        time=card.time,
        group=card.group,
        identifiers=[name for f in findings if f.code == "identifier" for name in f.columns],
        seed=scoring.seed,
    )
    return replace(card, profile=profile, hashes=hash_rows(card.inputs, frame, rows))


def _intervals(
    card: Card, run: Run, frame: pd.DataFrame | None, held_out: list[tuple[Validation, Output]]
) -> Intervals:
    """From the largest errors among the kinds of new rows that the verdict promises for."""
    held, output = max(
        held_out, key=lambda each: abs(each[0].truth.values - each[1].predicted).mean()
    )
    folds = held.folds[: held.per_repeat]
    once, names = slice(0, folds[-1].stop), [column.name for column in card.inputs]
    return fit_intervals(
        held.truth.values[once],
        output.predicted[once],
        targets=run.scoring.target.values,
        values=None if frame is None else from_frame(frame[names].iloc[held.rows[once]]),
        profile=card.profile,
        folds=np.repeat(np.arange(len(folds)), [fold.stop - fold.start for fold in folds]),
    )
