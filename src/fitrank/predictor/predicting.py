"""The columns that `predict` and `serve` add, and predicting a source a piece at a time."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
lazy import pyarrow as pa

from fitrank.errors import ConfigError, DataError
from fitrank.predictor.card import Card
from fitrank.predictor.model import Model
from fitrank.predictor.refusals import Refused
from fitrank.tables import ReadOptions, Text, Values, read_pieces
from fitrank.training_rows import Novelty

log = logging.getLogger("fitrank")

_ADDED = re.compile(r"probability(_.*)?|low|high|(reason|effect)_\d+", re.DOTALL)


@dataclass(frozen=True)
class Extras:
    """The level of an interval, and how many reasons to give."""

    interval: float | None = None
    reasons: int = 0

    def check(self, card: Card) -> None:
        if self.interval is not None:
            card.intervals_at(self.interval)
        if self.reasons < 0:
            raise ConfigError(f"The number of reasons is 0 or more, not {self.reasons}.")

    def columns(self, model: Model, values: Values) -> tuple[Values, str]:
        """The answers for these rows, and a note on what the effects mean if there are any."""
        output, labels, card = model.output(values), model.labels, model.card
        added: Values = {
            "prediction": output.predicted if labels is None else labels[output.predicted]
        }
        if self.interval is not None:
            intervals = card.intervals_at(self.interval)
            added["low"], added["high"] = intervals.around(output.predicted, self.interval, values)
        for name, code in model.probability_columns.items():
            added[name] = np.asarray(output.probabilities)[:, code]
        if not self.reasons:
            return added, ""
        found = model.explain(values)
        largest = np.argsort(-abs(found.effects), axis=1, kind="stable")[:, : self.reasons]
        for number, at in enumerate(largest.T, 1):
            added[f"reason_{number}"] = Text(at, found.columns)
            added[f"effect_{number}"] = found.effects[np.arange(len(at)), at]
        return added, found.note


def are_predictions(names: Sequence[str], card: Card) -> bool:
    """Whether a table with these columns is one that `predict` wrote."""
    if "prediction" not in names:
        return False
    after = names[list(names).index("prediction") + 1 :]
    may_be_training = card.target.name == "prediction" and "prediction_input" not in names
    return all(map(_ADDED.fullmatch, after)) and bool(after or not may_be_training)


def predicted_pieces(
    model: Model, source: str, options: ReadOptions, extras: Extras
) -> Iterator[pa.Table]:
    """The source's cells with the answers beside them, in memory that does not grow with it."""
    card = model.card
    extras.check(card)
    novelties = [Novelty(column, card.profile.get(column.name)) for column in card.inputs]
    doubted, is_first = set[str | None](), True
    for piece in read_pieces(source, options, card.columns):
        values = piece.values
        for note in piece.notes:
            log.info("%s", note)
        for doubt in model.limits.doubts(values):
            if doubt.column not in doubted:
                log.warning("%s", doubt.at(piece.place(doubt.row)))
            doubted.add(doubt.column)
        try:
            added, note = extras.columns(model, values)
        except Refused as error:
            raise DataError(error.at(piece.place(error.row))) from error
        table = piece.with_columns(added)
        if is_first:
            if note:
                log.info("%s", note)
            for old, new in zip(piece.cells.column_names, table.column_names, strict=False):
                if old != new:
                    log.info('The rows have a column "%s" already. It is kept as "%s".', old, new)
        for novelty in novelties:
            novelty.add(values[novelty.column.name])
        is_first = False
        yield table
    for novelty in novelties:
        for note in novelty.notes():
            log.info("%s", note)
