"""A ranking as it is stored, so that it opens without being worked out or needing its metric."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Never

import numpy as np
from pydantic import with_config

from fitrank.analysis import Slice
from fitrank.candidates import Candidate
from fitrank.decisions import Rule
from fitrank.errors import ConfigError
from fitrank.metrics import BUILT_IN, Metric, Needs, all_metrics
from fitrank.ranking import Entry, Interval, Predictions, Ranking, Status
from fitrank.runs.arrays import Arrays, convert, output_arrays, read_output
from fitrank.runs.run import Run
from fitrank.runs.scoring import Scoring
from fitrank.runs.verdict import Verdict


@dataclass(frozen=True)
class _Metric:
    name: str
    needs: Needs
    summary: str
    greater_is_better: bool
    needs_positive: bool
    resamplable: bool

    def refuse(self, *_: object) -> Never:
        raise ConfigError(
            f'This needs the function of the metric "{self.name}". In Python, call '
            "register_metric as the run did, and then load the results."
        )


@dataclass(frozen=True)
class _Entry:
    status: Status
    setting: int | None
    fold_scores: tuple[float, ...]
    score: float | None
    std: float | None
    rule: Rule
    error: str
    trial_scores: tuple[tuple[float, ...], ...]
    setting_errors: tuple[str, ...]
    shortfall: str


@with_config(ser_json_inf_nan="strings")
@dataclass(frozen=True)
class StoredRanking:
    """By label. `metrics` are those that the run registered. The verdict has the rest."""

    metrics: tuple[_Metric, ...]
    entries: dict[str, _Entry]
    intervals: dict[str, Interval]
    expectations: dict[str, Interval]
    beats_baseline: bool
    slices: list[Slice]
    notes: tuple[str, ...] = ()
    averaged: tuple[int, ...] | None = None

    @staticmethod
    def of(run: Run) -> StoredRanking:
        used = (run.scoring.metric, *run.scoring.secondary)
        return convert(
            run.ranking,
            StoredRanking,
            metrics=tuple(convert(each, _Metric) for each in used if each.family not in BUILT_IN),
            entries={entry.label: convert(entry, _Entry) for entry in run.ranking.entries},
            slices=run.slices,
        )

    def unregistered(self) -> tuple[Metric, ...]:
        """Stand-ins for the metrics that this process does not know."""
        return tuple(
            convert(each, Metric, digest=each.refuse, use="", trap="", lazy="")
            for each in self.metrics
            if each.name not in {metric.name for metric in all_metrics()}
        )

    def restore(
        self,
        scoring: Scoring,
        candidates: Sequence[Candidate[Predictions]],
        verdict: Verdict,
        arrays: Arrays,
    ) -> Ranking:
        known = {each.label: each for each in scoring.with_baselines(candidates)}
        entries = {}
        for position, (label, stored) in enumerate(self.entries.items()):
            candidate = known[label]
            own = None if stored.setting is None else candidate.settings[stored.setting].output
            output = read_output(arrays, f"decided/{position}/") or own
            entries[label] = convert(stored, Entry, candidate=candidate, output=output)
        scored = (each for each in entries.values() if each.score is not None)
        return convert(
            self,
            Ranking,
            metric=scoring.metric,
            entries=tuple(entries.values()),
            winner=entries[verdict.winner],
            recommended=entries[verdict.recommended],
            tied=tuple(verdict.tied),
            best_baseline=next((each for each in scored if each.candidate.baseline), None),
        )


def decided_arrays(ranking: Ranking) -> Arrays:
    """The answers of each candidate whose rule changed its own."""
    arrays: dict[str, Any] = {}
    for position, entry in enumerate(ranking.entries):
        if decided := output_arrays(entry.output, prefix := f"decided/{position}/"):
            own = output_arrays(entry.predictions.output, prefix)
            if not all(np.array_equal(decided.get(n), own.get(n)) for n in {*decided, *own}):
                arrays |= decided
    return arrays
