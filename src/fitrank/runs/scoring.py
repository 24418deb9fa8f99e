"""How candidates are scored. All of it can be rebuilt without the table."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd

from fitrank.candidates import Candidate
from fitrank.config import Config
from fitrank.data import Splits, Target
from fitrank.decisions import Policy
from fitrank.metrics import Metric, Output, Truth, get_metric, naive_errors
from fitrank.ranking import Entry, Judge, Predictions, Ranking, Validation, baselines, blend, rank


def make_truth(
    config: Config,
    target: Target,
    weight: np.ndarray | None,
    frame: pd.DataFrame,
    naive_error: np.ndarray | None = None,
) -> Truth:
    spec = config.decision.costs
    costs = spec.resolve(target.classes, target.positive, frame) if spec else None
    classes = target.classes
    labels = classes if len(classes) else None
    return Truth(
        target.values,
        len(classes),
        target.positive,
        weight,
        costs,
        labels=labels,
        naive_error=naive_error,
    )


@dataclass(frozen=True, eq=False)
class Scoring:
    """`config` has every choice filled in. `side` holds the table's cost and slice columns.

    Rows with equal `copies` are copies of each other. `series` codes the group of rows in time.
    The `unregistered` metrics are known from a results folder alone, and cannot score.
    """

    config: Config
    target: Target
    weight: np.ndarray | None
    splits: Splits
    side: pd.DataFrame
    copies: np.ndarray | None = None
    series: np.ndarray | None = None
    unregistered: tuple[Metric, ...] = ()

    def __getstate__(self) -> dict[str, object]:
        """The rest is worked out again: the judge remembers outputs by their address in memory."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def seed(self) -> int:
        return self.config.project.random_state

    @cached_property
    def metric(self) -> Metric:
        return self._metric(str(self.config.evaluation.primary_metric))

    @cached_property
    def secondary(self) -> tuple[Metric, ...]:
        return tuple(map(self._metric, self.config.evaluation.metrics or ()))

    def _metric(self, name: str) -> Metric:
        return {each.name: each for each in self.unregistered}.get(name) or get_metric(name)

    @cached_property
    def truth(self) -> Truth:
        """About every row of the table."""
        return make_truth(self.config, self.target, self.weight, self.side, self.naive_error)

    @cached_property
    def naive_error(self) -> np.ndarray | None:
        """The scale of mase. Format 1 did not store the series."""
        splits, unknown = self.splits, self.config.data.group and self.series is None
        if not splits.ordered or len(self.target.classes) or unknown:
            return None
        return naive_errors(self.target.values, splits.units, self.series, splits.train)

    @cached_property
    def test_truth(self) -> Truth:
        return self.truth.take(self.splits.test)

    @cached_property
    def validation(self) -> Validation:
        splits = self.splits
        rows = np.concatenate([held for _, held in splits.folds])
        bounds = np.cumsum([0, *(len(held) for _, held in splits.folds)])
        units = self.units(rows)
        return Validation(
            self.truth.take(rows), bounds, rows, units, splits.repeats, splits.ordered
        )

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.validation, self.metric, Policy(self.config.decision.threshold))

    @cached_property
    def baselines(self) -> dict[str, tuple[Candidate[Predictions], Output]]:
        """Each lazy rule as a candidate, with its output for the test rows."""
        pairs = [*self.splits.folds, (self.splits.train, self.splits.test)]
        costs = self.truth.costs
        outputs = baselines(
            self.metric,
            [self.truth.take(fit) for fit, _ in pairs],
            [len(held) for _, held in pairs],
            self.seed,
            [costs.take(held) if costs else None for _, held in pairs],
            self.judge.policy,
        )
        made = {}
        for name, (*folds, test) in outputs.items():
            setting = Predictions({}, "ok", Output.stack(folds), (0.0,) * len(folds))
            made[name] = Candidate(name, "none", 0, (setting,), baseline=True), test
        return made

    def with_blend(
        self, candidates: Sequence[Candidate[Predictions]]
    ) -> tuple[Candidate[Predictions], ...]:
        """With a blend that is chosen anew, if one is wanted and can help."""
        single = [each for each in candidates if not any(s.members for s in each.settings)]
        mixed = blend(self.judge, single) if self.config.evaluation.blend else None
        return (*single, mixed) if mixed else tuple(single)

    def with_baselines(
        self, candidates: Sequence[Candidate[Predictions]]
    ) -> list[Candidate[Predictions]]:
        return [*candidates, *(candidate for candidate, _ in self.baselines.values())]

    def rank(self, candidates: Sequence[Candidate[Predictions]]) -> Ranking:
        """It rests on the folds alone."""
        return rank(self.judge, self.with_baselines(candidates), self.seed)

    def to_save(self, ranking: Ranking) -> Entry:
        """The candidate whose model is saved, and which the verdict is about."""
        return ranking.recommended if self.config.output.model == "recommended" else ranking.winner

    def by_fold(self, output: Output) -> list[tuple[Truth, Output]]:
        held = self.validation
        return [(held.truth.take(fold), output.take(fold)) for fold in held.folds]

    def units(self, rows: np.ndarray) -> np.ndarray:
        """What each of these rows is resampled with, coded from 0."""
        units = self.splits.units[rows]
        return np.asarray((np.cumsum(np.bincount(units) > 0) - 1)[units])
