"""Predicting a file a piece at a time, so that memory does not grow with it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from fitrank.analysis import Novelty
from fitrank.errors import DataError
from fitrank.predictor.model import Classifier, Model
from fitrank.predictor.refusals import Refused
from fitrank.tables import ReadOptions, read_file, read_pieces, spell


def predicted_pieces(
    model: Model,
    path: Path,
    level: float | None,
    encoding: str | None,
    sheet: str | int | None,
    tell: Callable[[str], None],
) -> Iterator[pa.Table]:
    """The file's cells with the predictions beside them. `tell` is given what was noticed."""
    card = model.card
    if level is not None:
        card.spread_for(level)
    options = replace(card.read_options, encoding=encoding, sheet=sheet)
    novelties = [Novelty(column, card.profile.get(column.name)) for column in card.inputs]
    done = 0
    for piece in read_pieces(path, options, card.columns):
        try:
            added = prediction_columns(model, piece.frame, level)
        except Refused as error:
            raise DataError(error.at(_place(path, options, done + error.row))) from error
        table = piece.with_columns(added)
        for note in piece.notes:
            tell(note)
        for old, new in zip(piece.cells.column_names, table.column_names, strict=False):
            if old != new and not done:
                tell(f'{path} has a column "{old}" already. It is kept as "{new}".')
        for novelty in novelties:
            novelty.add(piece.frame[novelty.column.name])
        done += len(table)
        yield table
    for novelty in novelties:
        for note in novelty.notes():
            tell(note)


def _place(path: Path, options: ReadOptions, row: int) -> str:
    """Where a row is in the file, which blank lines and line breaks in cells hide from a count."""
    for cells in read_file(path, options, whole=False):
        if row < len(cells.table):
            return f"{path}, {cells.place(row)}"
        row -= len(cells.table)
    return str(path)


def prediction_columns(
    model: Model, typed: pd.DataFrame, level: float | None
) -> dict[str, np.ndarray]:
    output = model.output(typed)
    if not isinstance(model, Classifier):
        if level is None:
            return {"prediction": output.predicted}
        low, high = model.card.spread_for(level).around(output.predicted, level)
        return {"prediction": output.predicted, "low": low, "high": high}
    classes, positive = model.classes_, model.card.positive
    columns = {"prediction": classes[output.predicted]}
    if output.probabilities is None:
        return columns
    if positive is not None:
        return columns | {"probability": output.probabilities[:, positive]}
    names = (f"probability_{spell(label)}" for label in classes.tolist())
    return columns | dict(zip(names, output.probabilities.T, strict=True))
