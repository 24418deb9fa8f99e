"""Which settings are worth another fold.

Inside a candidate the race is hard, since only its best setting counts. Between candidates it is
lenient, since an equally good candidate belongs in the verdict. docs/search.md has the method.
"""

import math
from collections.abc import Sequence

import numpy as np

from fitrank.metrics import Output, Unscorable
from fitrank.ranking.entries import Judge
from fitrank.ranking.intervals import critical_value
from fitrank.ranking.optimism import luck_of_best
from fitrank.ranking.predictions import Validation
from fitrank.ranking.resampling import FoldResampler, Noise
from fitrank.ranking.ties import tied_after_tuning, without_rounding

# Fewer resamples give the noise fewer degrees of freedom, so the race drops a little less.
_FACTORS, _COSTLY_FACTORS = 64, 20
_DRAWS = 500
_FEWEST_ROWS = 20

# A lead matters from this share of the standard deviation between folds.
_MARGIN = 0.25
# A setting goes on with this chance of such a lead over its siblings, and over the overall leader.
_CHANCE_AT_HOME = 0.06
_CHANCE_OVERALL = 0.02
# The chance, at one fold, of dropping any candidate that is as good as the leader.
_RISK = 0.025
# With this many times the leader's error, a candidate would add nothing to a blend.
_HOPELESS = 2


def survivors(
    judge: Judge, n_folds: int, entries: Sequence[tuple[int, Output]], keep_each: bool = False
) -> list[bool]:
    """Whether each setting goes on, given its candidate's index and its output so far.

    The cheaper come first. One that cannot be scored goes on, for the judge to fail. With
    `keep_each`, a candidate that cannot win still keeps a setting, unless it is hopeless.
    """
    keep = np.ones(len(entries), bool)
    if not judge.metric.resamplable or not _is_checkpoint(judge.validation, n_folds):
        return keep.tolist()
    n_factors = _COSTLY_FACTORS if judge.metric.costly else _FACTORS
    resampler = FoldResampler(judge.validation.first(n_folds), n_factors, seed=0)
    scored, scores, columns = [], [], []
    for index, (_, output) in enumerate(entries):
        try:
            folds = judge.statistics(judge.decide(output))
        except Unscorable:
            continue
        scored.append(index)
        scores.append(np.mean([score for _, score in folds]))
        columns.append(resampler.factors(folds))
    if len(scored) < 2 or (noise := resampler.noise(columns)).units < 2:
        return keep.tolist()

    merits = judge.metric.sign * np.array(scores)
    owners = np.array([entries[index][0] for index in scored])
    candidates = [np.flatnonzero(owners == owner) for owner in np.unique(owners)]
    may_beat, may_win = _prospects(judge, n_folds, merits, noise)
    contenders = _contenders(merits, noise, candidates)
    if keep_each:
        best = merits.max()
        hopeless = (_HOPELESS - 1) * judge.metric.from_perfect(judge.metric.sign * best)
        contenders |= [best - merits[own].max() <= hopeless for own in candidates]
    keep[scored] = False
    for own, contends in zip(candidates, contenders, strict=True):
        chosen: list[int] = []
        for each in own[np.argsort(-merits[own], kind="stable")] if contends else ():
            if not chosen or (may_win[each] and may_beat[each, chosen].all()):
                chosen.append(each)
        # The cheapest setting that is as good takes each place.
        for each in chosen:
            keep[scored[own[may_beat[each, own].argmin()]]] = True
    return keep.tolist()


def _is_checkpoint(validation: Validation, n_folds: int) -> bool:
    # The first fold in time trains on a sliver of the rows, which favours the simplest settings.
    if validation.bounds[n_folds] < _FEWEST_ROWS or (validation.ordered and n_folds == 1):
        return False
    # Each look reads every fold so far, so a run with many folds takes about ten looks.
    return n_folds <= 3 or n_folds % math.ceil(len(validation.folds) / 10) == 0


def _prospects(
    judge: Judge, n_folds: int, merits: np.ndarray, noise: Noise
) -> tuple[np.ndarray, np.ndarray]:
    """Whether i may yet end clearly ahead of j, at [i, j]; and each one, of the overall leader."""
    validation, best = judge.validation, int(merits.argmax())
    total = len(validation.folds)
    # Two settings that agree on every row so far may still differ on the next one.
    span = judge.metric.bounds[1] - judge.metric.bounds[0]
    one_row = span / validation.bounds[n_folds] if math.isfinite(span) else 0.0
    to_come = np.hypot(noise.gap_errors(), one_row) * math.sqrt(1 - n_folds / total)
    np.fill_diagonal(to_come, 0)
    fold_std = noise.errors[best] * math.sqrt(min(n_folds, validation.per_repeat))
    short = _MARGIN * fold_std - without_rounding(merits[:, None] - merits, merits[best])
    may_beat = short < critical_value(1 - _CHANCE_AT_HOME, noise.df) * to_come
    may_win = short[:, best] < critical_value(1 - _CHANCE_OVERALL, noise.df) * to_come[:, best]
    return may_beat, may_win


def _contenders(merits: np.ndarray, noise: Noise, candidates: list[np.ndarray]) -> np.ndarray:
    """Whether each candidate's leading setting is still tied with the overall leader."""
    if len(candidates) == 1:
        return np.ones(1, bool)
    rng = np.random.default_rng(0)
    leaders = np.array([own[merits[own].argmax()] for own in candidates])
    luck = [luck_of_best(merits[own], noise.of(own).simulate(_DRAWS, rng)) for own in candidates]
    return np.array(tied_after_tuning(merits[leaders], np.array(luck), noise.of(leaders), 0, _RISK))
