"""`Results`: a finished run, as Python users hold it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from fitrank.benchmark.exporting import export
from fitrank.benchmark.reading import Frames
from fitrank.benchmark.reranking import rerank
from fitrank.config import Config, load_decision
from fitrank.data import find_label
from fitrank.decisions import curve
from fitrank.errors import ConfigError, nearest
from fitrank.metrics import Output
from fitrank.ranking import Agreement, Entry, agreement
from fitrank.report import summary
from fitrank.runs import Run, Verdict, leaderboard_frame, read_results, row_label, trials_frame
lazy from fitrank.predictor import Estimator
lazy from fitrank.report import Chart, charts_by_name, draw, notebook_html


class Results:
    """Wherever a method takes a `label`, it is a candidate's, and the saved one's by default."""

    def __init__(self, run: Run, frames: Frames | None = None) -> None:
        self._run, self._frames = run, frames or Frames()

    @property
    def config(self) -> Config:
        """With every default and automatic choice filled in."""
        return self._run.scoring.config

    @property
    def choices(self) -> tuple[str, ...]:
        """What was found in the table or decided for you, each with its reason."""
        return self._run.data.choices

    def leaderboard(self) -> pd.DataFrame:
        return leaderboard_frame(self._run.leaderboard)

    def trials(self) -> pd.DataFrame:
        """A row for each setting and fold."""
        return trials_frame(self._run.candidates, self._run.ranking)

    def verdict(self) -> Verdict:
        return self._run.verdict

    def best_model(self) -> Estimator:
        """A fitted scikit-learn estimator: raw rows in, the user's own labels out."""
        return self._run.model.estimator()

    def oof_proba(self, label: str | None = None) -> pd.DataFrame:
        """Out-of-fold probabilities: a column for each class, and a row for each training row.

        The index counts the rows that have a target. With repeats, it is the mean over them.
        """
        entry, output = self._decided(label)
        if output.probabilities is None:
            advice = "Set calibrate: sigmoid for it." if self._classes else "This is regression."
            raise ConfigError(f"{entry.label} gives no probabilities. {advice}")
        return self._by_row(pd.DataFrame(output.probabilities, columns=self._classes))

    def oof_predictions(self, label: str | None = None) -> pd.Series:
        """Out-of-fold predictions for the training rows, indexed as `oof_proba` is.

        They are numbers or the user's own labels, after any threshold. With repeats, they are the
        mean number, or the first repeat's label.
        """
        predicted, target = self._decided(label)[1].predicted, self._run.scoring.target
        if not self._classes:
            return self._by_row(pd.Series(predicted, name=target.name))
        return self._by_row(pd.Series(target.classes[predicted], name=target.name), "first")

    def curve(self, name: str, label: str | None = None, *, positive: Any = None) -> pd.DataFrame:
        """A curve from the out-of-fold output. With many classes, name the `positive` one."""
        truth = self._run.scoring.validation.truth
        if positive is not None:
            if (code := find_label(positive, self._classes)) is None:
                known = nearest(positive, map(str, self._classes))
                raise ConfigError(f'"{positive}" is not a class. {known}')
            truth = replace(truth, positive=code)
        return pd.DataFrame(curve(name, truth, self._decided(label)[1]))

    def rerank(
        self,
        metric: str | None = None,
        *,
        positive: Any = None,
        decision: Mapping[str, Any] | None = None,
        refit: bool = True,
        data: Any = None,
    ) -> Results:
        """Rank again from the stored predictions. `decision` replaces that section.

        Without `refit`, test scores that would need a fit stay empty. `data` gives the table again
        to results that were loaded from a folder, if it was in memory.
        """
        frames = self._frames if data is None else replace(self._frames, table=data)
        section = None if decision is None else load_decision(decision)
        run = rerank(
            self._run, metric, positive=positive, decision=section, refit=refit, frames=frames
        )
        return Results(run, frames)

    def export(self, folder: str | PathLike[str]) -> Path:
        """Write a results folder. One that holds anything is never overwritten."""
        return export(self._run, Path(folder))

    def chart_names(self) -> list[str]:
        """The charts of the report, which `plot` can draw."""
        return list(self._charts)

    def plot(self, name: str = "ranking") -> Figure:
        """One of the report's charts, as a matplotlib figure that pyplot does not hold on to."""
        if name not in self._charts:
            raise ConfigError(f'This run has no chart "{name}". {nearest(name, self._charts)}')
        return draw(self._charts[name])

    def __repr__(self) -> str:
        return summary(self._run)

    def _repr_html_(self) -> str:
        return notebook_html(self._run)

    @cached_property
    def _charts(self) -> dict[str, Chart]:
        return charts_by_name(self._run)

    @property
    def _classes(self) -> list[Any]:
        return list(self._run.scoring.target.classes.tolist())

    def _decided(self, label: str | None) -> tuple[Entry, Output]:
        entries = {each.label: each for each in self._run.ranking.entries}
        if (entry := entries.get(label or self._run.verdict.saved)) is None:
            raise ConfigError(f'"{label}" is not a candidate. {nearest(label, entries)}')
        if entry.output is None:
            raise ConfigError(f"{entry.label} did not finish. {entry.error}")
        return entry, entry.output

    def _by_row[T: (pd.Series, pd.DataFrame)](self, values: T, how: str = "mean") -> T:
        """In the order of the training rows, which is that of `train_test_split`."""
        scoring = self._run.scoring
        rows, train = scoring.validation.rows, scoring.splits.train
        return values.groupby(rows).agg(how).loc[train[np.isin(train, rows)]].rename_axis("row")


def load_results(folder: str | PathLike[str], trust: Collection[str] = ()) -> Results:
    """Open a results folder. `trust` is as for `load_model`."""
    return Results(read_results(folder, trust))


def compare_rankings(
    first: Results | str | PathLike[str], second: Results | str | PathLike[str]
) -> Agreement:
    """How far two runs agree on the order of the candidates that both ranked."""
    runs = (each if isinstance(each, Results) else load_results(each) for each in (first, second))
    a, b = ([row_label(row) for row in each._run.leaderboard if row["rank"]] for each in runs)
    return agreement(a, b)
