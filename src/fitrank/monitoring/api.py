"""The monitor's job: count a batch piece by piece, and hold the counts against the model's card."""

from collections.abc import Collection
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from fitrank.analysis import Expectations, unseen
from fitrank.analysis import rows as counted
from fitrank.errors import ConfigError, DataError
from fitrank.metrics import Output, Unscorable
from fitrank.monitoring.batches import typed_pieces
from fitrank.monitoring.columns import ColumnTally
from fitrank.monitoring.labelled import LabelTally
from fitrank.monitoring.predictions import PredictionTally
from fitrank.monitoring.results import Change, Monitoring, ScoreCheck, ThresholdCheck
from fitrank.monitoring.scores import check_score, check_threshold
from fitrank.monitoring.shares import SMALL_EFFECT, effect, share_p
from fitrank.predictor import FITTED_AGAIN, Model, Refused, load_model

# The chances of a false alarm. With 0.5% for each of two scores, they add up to 3.5%.
_COLUMNS_RISK, _PREDICTIONS_RISK, _CLASSES_RISK = 0.02, 0.004, 0.001
# Finding a row that fails for no clear reason takes two passes over its piece.
_MOST_SEARCHES = 10


def monitor(
    model: Any,
    data: Any,
    *,
    encoding: str | None = None,
    sheet: str | int | None = None,
    trust: Collection[str] = (),
) -> Monitoring:
    """Check new rows for drift, and the score too if they have the target column.

    `model` is `Results`, a model, a results folder or a model file. `data` is a path or a table.
    """
    model = _open(model, trust)
    card, classes = model.card, model.fitted_.classes
    if (expectations := card.expectations) is None or not card.profile:
        raise DataError(f"There is no profile to hold the rows against. {FITTED_AGAIN}")
    tallies = {c.name: ColumnTally(c, card.profile[c.name]) for c in card.inputs}
    predictions, labels = (
        PredictionTally(expectations.habits),
        LabelTally(card, expectations, classes),
    )
    options = replace(card.read_options, encoding=encoding, sheet=sheet)
    rows, notes = 0, list[str]()
    for frame, told in typed_pieces(data, options, card.columns, labels.columns):
        rows += len(frame)
        notes += told
        for name, tally in tallies.items():
            tally.add(frame[name])
        frame, output = _predict(model, frame, tallies, notes)
        if output is not None:
            predictions.add(output)
            labels.add(frame, output)

    tested = sum(not profile.untested for profile in card.profile.values())
    columns = [tally.check(_COLUMNS_RISK / max(tested, 1)) for tally in tallies.values()]
    changes = predictions.check([] if classes is None else classes.tolist(), _PREDICTIONS_RISK)
    scores, threshold = _judge_labels(model, expectations, labels, notes)
    strangers = _new_class_share(labels, expectations)
    drifted, refused = (
        [column.name for column in columns if column.drifted],
        rows - predictions.rows,
    )
    alarms = [
        *(change.drifted for change in (*changes, strangers) if change),
        *(score.worse for score in scores),
    ]
    return Monitoring(
        card.label,
        str(data) if isinstance(data, str | PathLike) else "the table",
        rows,
        labels.rows,
        bool(drifted or refused or any(alarms)),
        drifted,
        columns,
        changes,
        scores,
        threshold,
        [label for label, _ in labels.new_classes.most_common()],
        strangers,
        refused,
        list(dict.fromkeys(notes)),
    )


def _open(model: Any, trust: Collection[str]) -> Model:
    if isinstance(model, str | PathLike):
        return load_model(model, trust)
    found = model.best_model() if hasattr(model, "best_model") else model
    if not isinstance(found, Model):
        raise ConfigError(
            f"The monitor needs a model that FitRank trained, and this is {type(model).__name__}. "
            "Pass the results, their best_model(), a results folder or a model file."
        )
    return found


def _predict(
    model: Model, frame: pd.DataFrame, tallies: dict[str, ColumnTally], notes: list[str]
) -> tuple[pd.DataFrame, Output | None]:
    """The rows that the model takes, with its output. Those that it refuses are counted."""
    searches = 0
    while len(frame) and searches < _MOST_SEARCHES:
        try:
            return frame, model.output(frame)
        except Refused as error:
            if error.column is None:
                searches += 1
                failing = np.arange(len(frame)) == error.row
                notes.append(error.problem)
            else:
                cells, tally = frame[error.column], tallies.get(error.column)
                failing = cells.isna().to_numpy()
                if tally:
                    failing = failing if failing[error.row] else unseen(tally.column, cells)
                    tally.refused += int(failing.sum())
                else:
                    notes.append(error.at("In some rows"))
            frame = frame[~failing].reset_index(drop=True)
    return frame, None


def _judge_labels(
    model: Model, expectations: Expectations, labels: LabelTally, notes: list[str]
) -> tuple[list[ScoreCheck], ThresholdCheck | None]:
    if labels.unusable:
        notes.append(f"Not scored, for want of a weight or a cost: {counted(labels.unusable)}.")
    if (sample := labels.sample()) is None:
        return [], None
    if (size := len(sample.truth)) < labels.rows - labels.unusable - labels.new_class_rows:
        notes.append(f"The scores are of a random {counted(size)} of those with a label.")
    if labels.weight and sample.truth.weight is None:
        notes.append(f'The batch lacks "{labels.weight}", so its rows all weigh the same.')
    scores, threshold = [], None
    for expected in expectations.scores:
        try:
            scores.append(check_score(expected, expectations.rows, sample))
        except (Unscorable, ConfigError) as error:
            notes.append(f"{expected.metric} was not checked. {error}")
    try:
        rule, primary = model.card.rule, model.card.metric
        threshold = check_threshold(rule, expectations.constraint, primary, sample)
    except (Unscorable, ConfigError) as error:
        notes.append(f"The decision rule was not checked. {error}")
    return scores, threshold


def _new_class_share(labels: LabelTally, expectations: Expectations) -> Change | None:
    if not labels.new_class_rows:
        return None
    share = labels.new_class_rows / labels.rows
    size, p_value = (
        float(effect(0, share)),
        float(share_p(0, expectations.rows, share, labels.rows)),
    )
    drifted = p_value < _CLASSES_RISK and size >= SMALL_EFFECT
    return Change("a new class", 0.0, share, size, p_value, drifted)
