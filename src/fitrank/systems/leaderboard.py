"""Systems ranked by a metric, with intervals and ties from resampling their common units."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from itertools import compress
from typing import Any

import numpy as np
lazy import pandas as pd

from fitrank.errors import ConfigError, DataError
from fitrank.metrics import Metric, Statistic
from fitrank.ranking import (
    Interval,
    bounds_on,
    interval,
    luck_of_best,
    rows_at_stake,
    sample_noise,
    tied_with_best,
)
from fitrank.systems.inputs import Paired
from fitrank.systems.sources import Sources


@dataclass(frozen=True)
class Entry:
    """One system. An interval's ends are NaN where resampling cannot give them."""

    system: str
    tied: bool
    scores: dict[str, Interval]
    details: dict[str, dict[str, float]]


@dataclass(frozen=True)
class Leaderboard:
    """The entries from best to worst by the first metric, and what a reader must know.

    `expected` is the winner's score, less what it owes to being the best of several.
    """

    metrics: tuple[Metric, ...]
    entries: tuple[Entry, ...]
    expected: Interval
    notes: tuple[str, ...]

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for rank, entry in enumerate(self.entries, 1):
            row = {"rank": rank, "system": entry.system, "tied": entry.tied}
            for name, score in entry.scores.items():
                row |= {name: score.value, f"{name}_low": score.low, f"{name}_high": score.high}
            rows.append(row)
        return rows

    def frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.rows())
        frame.attrs["notes"] = self.notes
        frame.attrs["details"] = {entry.system: entry.details for entry in self.entries}
        return frame


def no_interval(metric: Metric, statistic: Statistic, value: float) -> str | None:
    """Why this score has no interval, if it has none."""
    if not metric.resamplable:
        return f"Resampling cannot judge {metric.name}, so it has no intervals and no ties."
    if len(statistic) < 2:
        return f"One unit is too few to resample, so {metric.name} has no interval."
    if math.isinf(value):
        return f"An infinite {metric.name} has no interval, and ties only with another."
    return None


def interval_of(
    metric: Metric, statistic: Statistic, paired: Paired, n_resamples: int, seed: int
) -> Interval:
    if not isinstance(n_resamples, int) or n_resamples < 20:
        raise ConfigError(f"The number of resamples is {n_resamples!r}, and must be 20 or more.")
    support = rows_at_stake(metric, paired.truth) if metric.tasks else None
    bounds = bounds_on(metric, paired.truth)
    return interval(statistic, n_resamples=n_resamples, seed=seed, bounds=bounds, support=support)


def _judge(
    metric: Metric, statistics: list[Statistic], scores: list[Interval], n_resamples: int, seed: int
) -> tuple[list[bool], Interval]:
    """Which systems tie with the best, and what to expect of it on new units."""
    best = max(scores, key=lambda score: metric.sign * score.value)
    if not metric.resamplable or math.isinf(best.value) or len(scores) == 1:
        return [score.value == best.value for score in scores], best
    finite = np.isfinite([score.value for score in scores])
    rivals = list(compress(statistics, finite))
    tied = finite.copy()
    tied[finite] = tied_with_best(
        rivals, metric.greater_is_better, n_resamples=n_resamples, seed=seed
    )
    if tied.sum() == 1:
        return tied.tolist(), best
    values = metric.sign * np.array([score.value for score in compress(scores, tied)])
    noise = sample_noise(list(compress(statistics, tied)), None, False, 200, seed)
    draws = noise.simulate(2000, np.random.default_rng(seed))
    luck = metric.sign * luck_of_best(values, draws)
    return tied.tolist(), Interval(*(end - luck for end in astuple(best)))


def rank_systems(
    sources: Sources, metrics: Sequence[Metric], n_resamples: int = 1000, seed: int = 0
) -> Leaderboard:
    metrics = list({metric.name: metric for metric in metrics}.values())
    systems = list(sources.outputs)
    if not (metrics and systems):
        raise ConfigError("A comparison needs at least one metric and one system's output.")
    scores: dict[str, dict] = {system: {} for system in systems}
    details: dict[str, dict] = {system: {} for system in systems}
    notes = []
    for metric in metrics:
        statistics: list[Statistic] = []
        for system in systems:
            statistic, value, paired = sources.measure(metric, system)
            if statistics and len(statistic) != len(statistics[0]):
                raise DataError(
                    f"{system} and {systems[0]} have different numbers of images. {metric.name} "
                    "moves with that number, so give every system the same."
                )
            if reason := no_interval(metric, statistic, value):
                scores[system][metric.name] = Interval(value, math.nan, math.nan)
            else:
                scores[system][metric.name] = interval_of(
                    metric, statistic, paired, n_resamples, seed
                )
            if hasattr(statistic, "details") and (found := statistic.details()):
                details[system][metric.name] = found
            notes += [*paired.notes, reason]
            statistics.append(statistic)
        if metric is metrics[0]:
            primary = [scores[system][metric.name] for system in systems]
            tied, unbounded = _judge(metric, statistics, primary, n_resamples, seed)
            ends = np.clip(astuple(unbounded), *bounds_on(metric, paired.truth))
            expected = Interval(*ends.tolist())
        notes.append(metric.convention and f"{metric.name}: {metric.convention}")
    entries = [Entry(s, t, scores[s], details[s]) for s, t in zip(systems, tied, strict=True)]
    entries.sort(key=lambda entry: -metrics[0].sign * entry.scores[metrics[0].name].value)
    told = dict.fromkeys(filter(None, [*sources.notes(), *notes]))
    return Leaderboard(tuple(metrics), tuple(entries), expected, tuple(told))
