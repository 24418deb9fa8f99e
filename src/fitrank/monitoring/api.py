"""The monitor's job: count a batch piece by piece, and hold the counts against the model's card."""

import logging
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

from fitrank.data import row_count
from fitrank.errors import OPTIONS, READING_OPTIONS, ConfigError, DataError
from fitrank.metrics import Unscorable
from fitrank.monitoring.batch import Batch
from fitrank.monitoring.checks import Change, Checks, ScoreCheck, ThresholdCheck
from fitrank.monitoring.estimate import estimates
from fitrank.monitoring.scores import check_score, check_threshold
from fitrank.monitoring.shares import SMALL_EFFECT, effect, share_p
from fitrank.predictor import FITTED_AGAIN, FORMAT, adapter, open_model
from fitrank.tables import read_pieces, without_password
lazy from fitrank.monitoring.page import page
lazy from fitrank.monitoring.summary import summary
lazy from fitrank.monitoring.trend import trend
lazy from fitrank.runs import new_folder, write_json

# The chances of a false alarm. With 0.5% for each of two scores, they add up to 3.5%.
_COLUMNS_RISK, _PREDICTIONS_RISK, _CLASSES_RISK = 0.02, 0.004, 0.001


class Monitoring(Checks):
    """What the monitor found."""

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **adapter(Checks).dump_python(self, mode="json")}

    def export(self, folder: str | PathLike[str]) -> Path:
        """Write monitor.json and report.html. A folder that holds anything is never overwritten."""
        with new_folder(folder) as partial:
            write_json(self.to_dict(), partial / "monitor.json")
            try:
                html = page(self)
            except Exception as error:  # a page that cannot be drawn must not lose the figures
                logging.getLogger("fitrank").warning("The report could not be drawn: %r", error)
            else:
                (partial / "report.html").write_text(html, encoding="utf-8")
        return Path(folder)

    def __repr__(self) -> str:
        return summary(self)


def monitor(
    model: Any,
    data: Any,
    *,
    time: str | None = None,
    query: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    trust: Collection[str] = (),
) -> Monitoring:
    """Check new rows for drift, estimate the score, and check it if they have the target column.

    `model` is `Results`, a model, a results folder or a model file. `data` is a table, a path or
    a database's URL. `time` names the column for the trend, by default the model's own.
    """
    model = open_model(model, trust)
    card = model.card
    if (expected := card.expectations) is None or not card.profile:
        raise DataError(f"There is no profile to hold the rows against. {FITTED_AGAIN}")
    source = without_password(data) if isinstance(data, str | PathLike) else "the table"
    batch = Batch(model, expected, time or expected.time)
    options = replace(card.read_options, encoding=encoding, sheet=sheet, query=query)
    with OPTIONS.set(READING_OPTIONS):
        for piece in read_pieces(data, options, card.columns, batch.optional):
            if time and time not in piece.values:
                raise ConfigError(f'{source} has no column "{time}" (--time).')
            batch.notes += piece.notes
            batch.add(piece.values)

    columns = [tally.check(_COLUMNS_RISK / len(batch.tallies)) for tally in batch.tallies.values()]
    predictions = batch.predictions.check(model.classes, _PREDICTIONS_RISK)
    scores, threshold = _judge_labels(batch)
    estimated, no_estimate = estimates(expected, batch.everyone())
    periods = trend(batch, _COLUMNS_RISK) if batch.has_time else []
    strangers = _new_class_share(batch)
    drifted = [column.name for column in columns if column.drifted]
    refused = batch.rows - batch.predictions.rows
    alarms = [
        *(change.drifted for change in (*predictions, strangers) if change),
        *(score.worse for score in scores),
    ]
    return Monitoring(
        model=card.label,
        source=source,
        checked_at=datetime.now().astimezone().isoformat(timespec="seconds"),
        rows=batch.rows,
        labelled_rows=batch.labels.rows,
        drift=bool(drifted or refused or any(alarms)),
        drifted=drifted,
        columns=columns,
        predictions=predictions,
        estimated=next((each.found for each in estimated if each.metric == card.metric), None),
        estimates=estimated,
        no_estimate=no_estimate,
        scores=scores,
        threshold=threshold,
        time=batch.time if periods else None,
        periods=periods,
        new_classes=[label for label, _ in batch.labels.new_classes.most_common()],
        new_class_share=strangers,
        refused=refused,
        notes=list(dict.fromkeys(batch.notes)),
    )


def _judge_labels(batch: Batch) -> tuple[list[ScoreCheck], ThresholdCheck | None]:
    labels, expected, notes, card = batch.labels, batch.expected, batch.notes, batch.model.card
    if labels.unusable:
        notes.append(f"Not scored, for want of a weight or a cost: {row_count(labels.unusable)}.")
    if (sample := batch.labelled()) is None:
        return [], None
    if len(sample) < batch.with_labels.passed:
        notes.append(f"The scores are of a random {row_count(len(sample))} of those with a label.")
    if expected.weight and sample.truth.weight is None:
        notes.append(f'The batch lacks "{expected.weight}", so its rows all weigh the same.')
    scores, threshold = [], None
    for score in expected.scores:
        try:
            scores.append(check_score(score, expected.rows, sample))
        except (Unscorable, ConfigError) as error:
            notes.append(f"{score.metric} was not checked. {error}")
    try:
        threshold = check_threshold(card.rule, expected.constraint, card.metric, sample)
    except (Unscorable, ConfigError) as error:
        notes.append(f"The decision rule was not checked. {error}")
    return scores, threshold


def _new_class_share(batch: Batch) -> Change | None:
    if not (labels := batch.labels).new_class_rows:
        return None
    share = labels.new_class_rows / labels.rows
    size = float(effect(0, share))
    p_value = float(share_p(0, batch.expected.rows, share, labels.rows))
    sure = p_value < _CLASSES_RISK
    return Change("a new class", 0.0, share, size, p_value, sure and size >= SMALL_EFFECT, sure)
