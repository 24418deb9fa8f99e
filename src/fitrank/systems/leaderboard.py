"""Systems ranked by a metric, with intervals, gaps and ties from resampling their common units."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np
lazy import pandas as pd

from fitrank.errors import ConfigError, DataError
from fitrank.metrics import Metric, Truth, confusion_matrix
from fitrank.ranking import (
    Interval,
    Noise,
    around,
    bounds_on,
    luck_of_best,
    rows_at_stake,
    sample_noise,
    ties_and_limit,
)
from fitrank.systems.baseline import Baseline, best_baseline
from fitrank.systems.groups import Groups
from fitrank.systems.sources import Measured, Sources

# The chance of telling equal systems apart. Noise that is read off groups runs a little low.
_RISK, _RISK_IN_GROUPS = 0.05, 0.035
# A gap of this many standard errors past the limit of a tie is found four times in five.
_POWER = 0.84
_ROWS_A_CELL = 500


@dataclass(frozen=True)
class Entry:
    """One system. An interval's ends are NaN where resampling cannot give them.

    `gap` is its score less that of rank 1. For a tied system, `rows_needed` is the number of
    units that would tell the two apart, if the gap is as it seems.
    """

    system: str
    tied: bool
    scores: dict[str, Interval]
    details: dict[str, dict[str, float]]
    gap: Interval
    rows_needed: int | None


@dataclass(frozen=True)
class Leaderboard:
    """The entries from best to worst by the first metric, and what a reader must know.

    `expected` is the winner's score, less what it owes to being the best of several. It was
    scored on `size` of this `unit`. Each of the `findings` has a code, a message and columns.
    """

    metrics: tuple[Metric, ...]
    entries: tuple[Entry, ...]
    expected: Interval
    baseline: Baseline | None
    size: int
    unit: str
    notes: tuple[str, ...]
    findings: tuple[dict[str, Any], ...] = ()

    @property
    def rows_needed(self) -> dict[str, int | None]:
        return {entry.system: entry.rows_needed for entry in self.entries[1:] if entry.tied}

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for rank, entry in enumerate(self.entries, 1):
            row = {"rank": rank, "system": entry.system, "tied": entry.tied}
            # A registered metric may be called gap, and then it keeps that name.
            for name, score in (entry.scores | {"gap": entry.gap} | entry.scores).items():
                row |= {name: score.value, f"{name}_low": score.low, f"{name}_high": score.high}
            rows.append(row)
        return rows

    def frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.rows())
        frame.attrs = {
            "notes": self.notes,
            "details": {entry.system: entry.details for entry in self.entries},
            "rows_needed": self.rows_needed,
            "findings": list(self.findings),
        }
        return frame


def _no_interval(metric: Metric, measured: Measured) -> str | None:
    """Why this score has no interval, if it has none."""
    if not metric.resamplable:
        return f"Resampling cannot judge {metric.name}, so it has no intervals and no ties."
    if len(measured.statistic) < 2:
        return f"One unit is too few to resample, so {metric.name} has no interval."
    if math.isinf(measured.value):
        return f"An infinite {metric.name} has no interval, and ties only with another."
    return None


def _noise_of(
    metric: Metric, systems: Sequence[Measured], groups: Groups, n_resamples: int, seed: int
) -> Noise:
    if not isinstance(n_resamples, int) or n_resamples < 20:
        raise ConfigError(f"The number of resamples is {n_resamples!r}, and must be 20 or more.")
    statistics = [each.statistic for each in systems]
    if groups.codes is None:
        if len(systems) == 1 and _cells_suffice(metric, systems[0].paired.truth):
            return _noise_of_cells(metric, systems[0], n_resamples, seed)
    elif len(groups.codes) != len(statistics[0]):
        raise ConfigError(f"{metric.name} cannot be resampled in groups.")
    noise = sample_noise(statistics, groups.codes, groups.ordered, n_resamples, seed)
    if groups.codes is None or groups.ordered:
        return noise
    return replace(noise, df=max(1, min(noise.df, groups.effective - 1)))


def _cells_suffice(metric: Metric, truth: Any) -> bool:
    if not (metric.confusion and isinstance(truth, Truth) and truth.weight is None):
        return False
    by_row = truth.costs is not None and truth.costs.by_row
    return not by_row and len(truth) > _ROWS_A_CELL * truth.n_classes**2 > 0


def _noise_of_cells(metric: Metric, system: Measured, n_resamples: int, seed: int) -> Noise:
    """What `sample_noise` gives, with the coins of all the rows in a cell tossed in one draw."""
    truth, score = system.paired.truth, metric.from_confusion
    assert score
    cells = confusion_matrix(truth, system.paired.output.predicted).astype(np.int64)
    heads = np.random.default_rng(seed).binomial(cells, 0.5, (n_resamples, *cells.shape))
    error = 2 * np.std(score(cells + 2 * heads, truth), ddof=1)
    return Noise(np.array([[error]]), min(n_resamples, len(truth)) - 1, len(truth))


def _bounds(metric: Metric, system: Measured) -> tuple[float, float]:
    return system.paired.bounds or bounds_on(metric, system.paired.truth)


@dataclass(frozen=True)
class _Scored:
    """One metric on every system. `noise` has a column for each of those that were `resampled`."""

    metric: Metric
    systems: dict[str, Measured]
    scores: dict[str, Interval]
    resampled: list[str]
    noise: Noise | None
    groups: Groups

    def notes(self) -> list[str | None]:
        metric, systems = self.metric, self.systems.values()
        return [
            self.groups.note,
            *(
                note
                for each in systems
                for note in (*each.paired.notes, _no_interval(metric, each))
            ),
            metric.convention and f"{metric.name}: {metric.convention}",
        ]


def _score(sources: Sources, metric: Metric, n_resamples: int, seed: int) -> _Scored:
    systems = {name: sources.measure(metric, name) for name in sources.outputs}
    first = next(iter(systems))
    for name, each in systems.items():
        if len(each.statistic) != len(systems[first].statistic):
            raise DataError(
                f"{name} and {first} have different numbers of images. {metric.name} "
                "moves with that number, so give every system the same."
            )
    scores = {name: Interval(each.value, math.nan, math.nan) for name, each in systems.items()}
    resampled = [name for name, each in systems.items() if not _no_interval(metric, each)]
    noise, groups = None, Groups()
    if resampled:
        groups = sources.groups(metric)
        noise = _noise_of(metric, [systems[name] for name in resampled], groups, n_resamples, seed)
        for name, error in zip(resampled, noise.errors.tolist(), strict=True):
            each = systems[name]
            at_stake = rows_at_stake(metric, each.paired.truth) if metric.tasks else None
            support = min(at_stake or noise.units, noise.units)
            scores[name] = around(each.value, error, noise.df, _bounds(metric, each), support)
    return _Scored(metric, systems, scores, resampled, noise, groups)


def interval_of(sources: Sources, metric: Metric, n_resamples: int, seed: int) -> Interval:
    """Of the only system."""
    scored, (name,) = _score(sources, metric, n_resamples, seed), sources.outputs
    if reason := _no_interval(metric, scored.systems[name]):
        raise ConfigError(reason)
    return scored.scores[name]


def _gaps(scored: _Scored, entries: dict[str, Entry], best: str, seed: int) -> Interval:
    """Gives the entries their ties and gaps. Returns what to expect of the best on new units.

    A gap's interval reaches as far as the limit of a tie. So it allows for the best having been
    picked from several, and it holds 0 just when the two are tied.
    """
    names, noise, sign = scored.resampled, scored.noise, scored.metric.sign
    if noise is None or len(names) < 2 or best not in names:
        return scored.scores[best]
    merits = sign * np.array([scored.scores[name].value for name in names])
    risk = _RISK if scored.groups.codes is None else _RISK_IN_GROUPS
    tied, limit = ties_and_limit(merits, noise, seed, risk)
    size, errors = len(scored.systems[best].statistic), noise.gap_errors()[names.index(best)]
    for name, is_tied, error in zip(names, tied, errors.tolist(), strict=True):
        gap, reach, needed = entries[name].gap.value, limit * error, None
        if math.isinf(limit):  # a single stretch of time
            reach = 0 if name == best else math.nan
        elif is_tied and abs(gap) > 1e-9 * error > 0:
            needed = int(float(f"{size * ((limit + _POWER) * error / gap) ** 2:.2g}"))
        interval = Interval(gap, gap - reach, gap + reach)
        entries[name] = replace(entries[name], tied=is_tied, gap=interval, rows_needed=needed)
    if sum(tied) == 1:
        return scored.scores[best]
    draws = noise.of(np.array(tied)).simulate(2000, np.random.default_rng(seed))
    ends = np.array(astuple(scored.scores[best])) - sign * luck_of_best(merits[tied], draws)
    return Interval(*ends.clip(*_bounds(scored.metric, scored.systems[best])).tolist())


def _entry(name: str, best: str, by_metric: list[_Scored]) -> Entry:
    """As it stands where resampling says nothing of the gap."""
    own, top = (by_metric[0].scores[each].value for each in (name, best))
    gap = Interval(0.0 if own == top else own - top, *[0.0 if name == best else math.nan] * 2)
    details = {}
    for each in by_metric:
        statistic = each.systems[name].statistic
        if hasattr(statistic, "details") and (found := statistic.details()):
            details[each.metric.name] = found
    scores = {each.metric.name: each.scores[name] for each in by_metric}
    return Entry(name, own == top, scores, details, gap, None)


def rank_systems(
    sources: Sources, metrics: Sequence[Metric], n_resamples: int = 1000, seed: int = 0
) -> Leaderboard:
    metrics = list({metric.name: metric for metric in metrics}.values())
    if not (metrics and sources.outputs):
        raise ConfigError("A comparison needs at least one metric and one system's output.")
    by_metric = [_score(sources, metric, n_resamples, seed) for metric in metrics]
    metric, primary = metrics[0], by_metric[0]
    names = sorted(primary.scores, key=lambda name: -metric.sign * primary.scores[name].value)
    entries = {name: _entry(name, names[0], by_metric) for name in names}
    expected = _gaps(primary, entries, names[0], seed)
    notes = [*sources.notes(), *(note for each in by_metric for note in each.notes())]
    winner = primary.systems[names[0]]
    return Leaderboard(
        metrics=tuple(metrics),
        entries=tuple(entries.values()),
        expected=expected,
        baseline=best_baseline(metric, winner.paired.truth, seed) if metric.tasks else None,
        size=len(winner.statistic),
        unit=sources.reference(metric).unit,
        notes=tuple(dict.fromkeys(filter(None, notes))),
    )
