"""The order of the candidates, and how much that order means."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from fitrank.candidates import Candidate
from fitrank.errors import SearchError
from fitrank.metrics import Metric, Output, Unscorable
from fitrank.ranking.entries import Entry, Judge, cv_score
from fitrank.ranking.intervals import Interval, around, bounds_on, critical_value, rows_at_stake
from fitrank.ranking.optimism import optimism
from fitrank.ranking.predictions import Predictions
from fitrank.ranking.resampling import FoldResampler, Noise
from fitrank.ranking.ties import tied_after_tuning, without_rounding

_FACTORS = 200
_SHUFFLES = 3

# The final model is none of the folds' models, which adds a little to the noise of its score.
_ALLOWANCE = 1.15
# Nor are the blend's final weights any fold's weights, and resampling holds those still too.
_FOR_WEIGHTS = 1.15


@dataclass(frozen=True)
class Ranking:
    """`entries` are in leaderboard order: ok by score, then baselines, then the rest.

    `intervals` surround the mean fold scores. `expectations` are the ranked candidates' scores on
    new rows, corrected for their having been chosen. Both are by label. `averaged` holds the
    classes that a macro average covers in `expectations`, where that is not all of them.
    """

    metric: Metric
    entries: tuple[Entry, ...]
    winner: Entry
    recommended: Entry
    tied: tuple[str, ...]
    intervals: dict[str, Interval]
    expectations: dict[str, Interval]
    beats_baseline: bool
    best_baseline: Entry | None
    notes: tuple[str, ...] = ()
    averaged: tuple[int, ...] | None = None

    @property
    def expected(self) -> Interval:
        """The winner's score on new rows."""
        return self.expected_of(self.winner)

    def expected_of(self, entry: Entry) -> Interval:
        return self.expectations[entry.label]

    def notes_on(self, entry: Entry) -> list[str]:
        """What a reader must know beside this entry's figures."""
        return [note for note in (entry.shortfall, *self.notes) if note]


def expected_score(judge: Judge, decided: Output, seed: int, luck: float = 0.0) -> Interval:
    """What to expect on new rows from one set of out-of-fold answers. Raises Unscorable.

    `luck` is what its score owes to its having been chosen among others.
    """
    folds = judge.statistics(decided)
    score = float(np.mean([score for _, score in folds]))
    if not judge.metric.resamplable:
        return Interval.point(score)
    resampler = FoldResampler(judge.validation, _FACTORS, seed)
    noise = resampler.noise([resampler.factors(folds)])
    return _interval(judge, judge.metric.sign * score - luck, _ALLOWANCE * noise.errors[0], noise)


def rank(judge: Judge, candidates: Sequence[Candidate[Predictions]], seed: int) -> Ranking:
    """Rank by the mean fold score. Equal scores keep the order of the candidates."""
    metric = judge.metric
    entries = [judge.choose(candidate) for candidate in candidates]
    if any(entry.status == "ok" and not entry.shortfall for entry in entries):
        entries = [_failed(entry) if entry.shortfall else entry for entry in entries]
    scored = sorted((e for e in entries if e.score is not None), key=lambda e: -_merit(e, metric))
    ok = [e for e in scored if e.status == "ok"]
    blind = [e for e in scored if e.status == "baseline"]
    rest = sorted((e for e in entries if e.score is None), key=lambda e: e.status != "baseline")
    if not ok:
        reasons = [f"  {e.label}: {e.error or e.status}" for e in rest if e.status != "baseline"]
        raise SearchError("\n".join(["No candidate finished every fold.", *reasons]))

    points = {e.label: Interval.point(metric.sign * _merit(e, metric)) for e in ok + blind}
    equal = [e for e in ok if e.score == ok[0].score]
    by_score = Ranking(
        metric,
        (*ok, *blind, *rest),
        winner=ok[0],
        recommended=_simplest(equal),
        tied=tuple(e.label for e in equal),
        intervals=points,
        expectations={e.label: points[e.label] for e in ok},
        beats_baseline=not blind or _merit(ok[0], metric) > _merit(blind[0], metric),
        best_baseline=blind[0] if blind else None,
    )
    if metric.resamplable:
        judged = _with_statistics(by_score, judge, ok, blind, seed)
        return _without_rare_classes(judged, judge, seed)
    note = (
        f"Resampling cannot judge {metric.name}, so only equal scores are tied, there are no "
        "intervals, and the expected score is not corrected for having been the best."
    )
    return replace(by_score, notes=(note,))


def _failed(entry: Entry) -> Entry:
    """A candidate that may break a constraint does not compete with one that keeps it."""
    return Entry(
        entry.candidate,
        "failed",
        error=entry.shortfall,
        trial_scores=entry.trial_scores,
        setting_errors=entry.setting_errors,
    )


def _merit(entry: Entry, metric: Metric) -> float:
    """The score, with higher being better."""
    assert entry.score is not None
    return metric.sign * entry.score


def _simplest(entries: Sequence[Entry]) -> Entry:
    return min(entries, key=lambda entry: entry.candidate.complexity)


def _with_statistics(
    ranking: Ranking, judge: Judge, ok: list[Entry], blind: list[Entry], seed: int
) -> Ranking:
    metric, scored, n_ok = judge.metric, ok + blind, len(ok)
    resampler = FoldResampler(judge.validation, _FACTORS, seed)
    outputs = [e.output for e in scored if e.output is not None]
    columns = [resampler.factors(judge.statistics(output)) for output in outputs]
    noise = resampler.noise(columns)
    merits, errors = np.array([_merit(e, metric) for e in scored]), noise.errors
    gaps = without_rounding(merits[0] - merits, merits[0])
    intervals = {
        e.label: _interval(judge, merits[i], _ALLOWANCE * errors[i], noise)
        for i, e in enumerate(scored)
    }
    raw = intervals[ok[0].label]
    dropped = [e for e in ranking.entries if e.status == "dropped"]
    luck = optimism(judge, ok + dropped, max(errors[0], (raw.high - raw.low) / 5), seed)
    corrected = merits[0] - luck.overall

    rivals = list(zip(merits[n_ok:].tolist(), columns[n_ok:], strict=True))
    rivals += _by_chance(judge, resampler, outputs[0], seed)
    leads = without_rounding(corrected - np.array([merit for merit, _ in rivals]), merits[0])
    against = resampler.noise([columns[0], *(column for _, column in rivals)]).with_training()
    needed = critical_value(0.975, against.df) * against.gap_errors()[0, 1:]
    beats_baseline = bool(np.all(leads > needed))

    close = tied_after_tuning(merits[:n_ok], luck.within[:n_ok], noise.of(slice(n_ok)), seed)
    # Nothing ties that is worse than a baseline which the winner beats. Where errors have no
    # bound, wild ones inflate the noise until no test sees a gap, so any lead on it counts.
    unbounded = not np.isfinite(bounds_on(metric, judge.validation.truth)).all()
    useful = blind and (beats_baseline or (unbounded and gaps[n_ok] > 0))
    tied = [i for i in range(n_ok) if close[i] and not (useful and gaps[i] > gaps[n_ok])]

    expectations = {}
    for i, entry in enumerate(ok):
        # The others were chosen too, as runners-up, so none is promised more than the winner.
        merit = min(merits[i] - luck.within[i], corrected) if i else corrected
        widening = max(_ALLOWANCE, luck.doubt) * (_FOR_WEIGHTS if entry.predictions.members else 1)
        expected = _interval(judge, merit, widening * errors[i], noise)
        if not errors[i]:
            # A perfect score shows no noise, so the corrected one borrows its interval.
            ends = intervals[entry.label].low, intervals[entry.label].high, expected.value
            expected = Interval(expected.value, min(ends), max(ends))
        expectations[entry.label] = expected
    return replace(
        ranking,
        tied=tuple(ok[i].label for i in tied),
        recommended=_simplest([ok[i] for i in tied if gaps[i] <= errors[0]]),
        intervals=intervals,
        expectations=expectations,
        beats_baseline=beats_baseline,
    )


def _without_rare_classes(ranking: Ranking, judge: Judge, seed: int) -> Ranking:
    """A macro average swings with the rare classes that a set of rows happens to hold.

    So that the folds and the test rows agree, expectations cover the classes that fill each fold.
    """
    validation, truth = judge.validation, judge.validation.truth
    if truth.n_classes < 3:
        return ranking
    sizes = np.bincount(truth.values, minlength=truth.n_classes)
    common = tuple(np.flatnonzero(sizes >= len(validation.folds)).tolist())
    if not 2 <= len(common) < truth.n_classes:
        return ranking
    narrow = replace(validation, truth=replace(truth, averaged=common))
    if cv_score(ranking.winner, narrow, judge.metric) == ranking.winner.score:
        return replace(ranking, averaged=common)
    again = Judge(narrow, judge.metric, judge.policy)
    expectations = {}
    for entry in ranking.entries[: len(ranking.expectations)]:
        assert entry.score is not None and entry.output is not None
        luck = judge.metric.sign * (entry.score - ranking.expected_of(entry).value)
        expectations[entry.label] = expected_score(again, entry.output, seed, luck)
    note = (
        f"The expected and the test {judge.metric.name} average over {len(common)} of the "
        f"{truth.n_classes} classes. The others have too few rows to be in every fold, and count "
        "only on the leaderboard."
    )
    return replace(ranking, expectations=expectations, averaged=common, notes=(note,))


def _interval(judge: Judge, merit: float, error: float, noise: Noise) -> Interval:
    metric, validation = judge.metric, judge.validation
    support = rows_at_stake(metric, validation.truth) or len(validation.truth)
    bounds = bounds_on(metric, validation.truth)
    value = float(np.clip(metric.sign * merit, *bounds))
    return around(value, float(error), noise.df, bounds, -(-support // validation.repeats))


def _by_chance(
    judge: Judge, resampler: FoldResampler, output: Output, seed: int
) -> list[tuple[float, np.ndarray]]:
    """The merit and the noise of these answers when dealt to the wrong rows, if they have one.

    Under f1_weighted, for one, some mixes of blind answers beat both the majority class and a
    random guess, so beating the baselines is not enough.
    """
    rng = np.random.default_rng(seed)
    folds = judge.validation.folds
    scores, columns = [], []
    for _ in range(_SHUFFLES):
        order = np.concatenate([f.start + rng.permutation(f.stop - f.start) for f in folds])
        with suppress(Unscorable):
            shuffled = judge.statistics(output.take(order))
            scores += [score for _, score in shuffled]
            columns.append(resampler.factors(shuffled))
    if not columns:
        return []
    return [(judge.metric.sign * float(np.mean(scores)), np.mean(columns, axis=0))]
