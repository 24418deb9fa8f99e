"""What stays of a batch once its pieces have passed: counts, and two samples of its rows."""

import numpy as np

from fitrank.metrics import Output
from fitrank.monitoring.columns import ColumnTally
from fitrank.monitoring.predictions import PredictionTally
from fitrank.monitoring.sample import TRUTH, Labels, Reservoir, Sample
from fitrank.predictor import Model, Refused
from fitrank.tables import Column, Values, take, to_frame
from fitrank.training_rows import Expectations, gaps, unseen

# Finding a row that fails for no clear reason takes two passes over its piece.
_MOST_SEARCHES = 10


class Batch:
    """For a trend over the column `time`, the sample of `all_rows` holds the inputs too."""

    def __init__(self, model: Model, expected: Expectations, time: str | None) -> None:
        self.model, self.expected, self.time = model, expected, time
        self.tallies = self.new_tallies()
        self.predictions = PredictionTally(expected.signals)
        self.labels = Labels(model.card, expected, model.classes)
        self.rows, self.has_time, self.notes = 0, False, list[str]()
        width = 1 if model.classes is None else len(model.classes)
        self.with_labels = Reservoir(width)
        self.all_rows = Reservoir(width + (len(self.tallies) if time else 0))
        # Whether the time is a date or a number is settled later, from the whole sample.
        self.optional = [*([Column(time, "text")] if time else []), *self.labels.columns]

    def new_tallies(self) -> dict[str, ColumnTally]:
        card, times = self.model.card, (self.time, self.expected.time)
        return {c.name: ColumnTally(c, card.profile[c.name], c.name in times) for c in card.inputs}

    def add(self, values: Values) -> None:
        self.rows += len(next(iter(values.values())))
        self.has_time = self.time in values
        for name, tally in self.tallies.items():
            tally.add(values[name])
        values, output = self._predict(values)
        if output is None:
            return
        self.predictions.add(output)
        present = {c.name: values[c.name] for c in self.optional if c.name in values}
        frame = to_frame(present).reindex(range(len(output)))
        frame[TRUTH] = self.labels.read(frame)
        self.with_labels.add(frame, output, ~np.isnan(frame[TRUTH].to_numpy()))
        if self.has_time or self.expected.calibration:
            rows = to_frame(values) if self.has_time else frame
            self.all_rows.add(rows, output, self.labels.usable(frame))

    def everyone(self) -> Sample | None:
        """The rows that could be scored, if they had labels."""
        return self.labels.sample(*self.all_rows.rows(), False) if self.all_rows.passed else None

    def labelled(self) -> Sample | None:
        return self.labels.sample(*self.with_labels.rows()) if self.with_labels.passed else None

    def _predict(self, values: Values) -> tuple[Values, Output | None]:
        """The rows that the model takes, with its output. Those that it refuses are counted."""
        searches = 0
        while (size := len(next(iter(values.values())))) and searches < _MOST_SEARCHES:
            try:
                return values, self.model.output(values)
            except Refused as error:
                if error.column is None:
                    searches += 1
                    failing = np.arange(size) == error.row
                    self.notes.append(error.problem)
                else:
                    cells, tally = values[error.column], self.tallies.get(error.column)
                    failing = gaps(cells)
                    if tally:
                        failing = failing if failing[error.row] else unseen(tally.column, cells)
                        tally.refused += int(failing.sum())
                    else:
                        self.notes.append(error.at("In some rows"))
                values = take(values, ~failing)
        return values, None
