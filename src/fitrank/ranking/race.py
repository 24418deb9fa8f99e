"""Which settings are worth another fold.

Inside a candidate the race is hard, since only its best setting counts. Between candidates it is
lenient, since an equally good candidate belongs in the verdict, unless it is slow to finish.
docs/search.md has the method.
"""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from fitrank.metrics import Output, Unscorable
from fitrank.ranking.entries import Judge
from fitrank.ranking.intervals import critical_value
from fitrank.ranking.optimism import luck_of_best
from fitrank.ranking.predictions import Validation
from fitrank.ranking.resampling import FoldResampler, Noise
from fitrank.ranking.ties import tied_after_tuning, without_rounding

_FACTORS = 64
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
# The gain in the best score, in standard deviations between folds, that a whole search is worth.
_PRICE = 0.5
# For less than this share of the search, a candidate is finished just to be in the verdict.
_CHEAP = 0.02

TOO_SLOW = "It was not clearly behind, but had too little to gain for the time that it would take."


def survivors(
    judge: Judge, n_folds: int, entries: Sequence[tuple[int, Output]], keep_each: bool = False
) -> list[bool]:
    """Whether each setting goes on, given its candidate's index and its output so far.

    The cheaper come first. One that cannot be scored goes on, for the judge to fail. With
    `keep_each`, a candidate that cannot win still keeps a setting, unless it is hopeless.
    """
    keep = np.ones(len(entries), bool)
    if not (seen := _seen(judge, n_folds, [output for _, output in entries])):
        return keep.tolist()
    scored, merits, noise = seen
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


def worth_finishing(
    judge: Judge,
    n_folds: int,
    entries: Sequence[tuple[int, Output]],
    costs: Sequence[tuple[Hashable, float]],
) -> list[bool]:
    """Whether each of the `survivors` is expected to raise the best score by enough for its cost.

    A cost names the fit that a setting may share with others, and gives the share of the whole
    search that all its folds would take.
    """
    keep = np.ones(len(entries), bool)
    if not (seen := _seen(judge, n_folds, [output for _, output in entries])):
        return keep.tolist()
    scored, merits, noise = seen
    to_come, rng = 1 - n_folds / len(judge.validation.folds), np.random.default_rng(0)
    one_row, each = _one_row(judge, n_folds), int(merits.argmax())
    draws = noise.simulate(_DRAWS, rng)
    draws += rng.normal(0, one_row / math.sqrt(2), draws.shape)
    ends = merits + math.sqrt(to_come) * draws
    price = _PRICE * _fold_std(judge, n_folds, noise, each)
    unpaid = to_come * np.array([costs[index][1] for index in scored])

    # From the leader on, each next one adds most to the best score over what it adds to the cost.
    chosen = [each]
    while True:
        same = np.array([costs[index][0] == costs[scored[each]][0] for index in scored])
        unpaid[same] = np.maximum(unpaid[same] - unpaid[each], 0)
        gains = np.maximum(ends - ends[:, chosen].max(axis=1, keepdims=True), 0).mean(axis=0)
        if not (net := gains - price * unpaid).max() > 0:
            break
        chosen.append(each := int(net.argmax()))
    owners = np.array([entries[index][0] for index in scored])
    for each in np.argsort(-merits, kind="stable"):
        if unpaid[each] < _CHEAP and owners[each] not in owners[chosen]:
            chosen.append(each)
    keep[np.delete(scored, chosen)] = False
    return keep.tolist()


def _seen(
    judge: Judge, n_folds: int, outputs: Sequence[Output]
) -> tuple[list[int], np.ndarray, Noise] | None:
    """Which outputs can be scored, with their merits and noise. None if that can decide nothing."""
    if not judge.metric.resamplable or not _is_checkpoint(judge.validation, n_folds):
        return None
    resampler = FoldResampler(judge.validation.first(n_folds), _FACTORS, seed=0)
    scored, scores, columns = [], [], []
    for index, output in enumerate(outputs):
        try:
            folds = judge.statistics(judge.decide(output))
        except Unscorable:
            continue
        scored.append(index)
        scores.append(np.mean([score for _, score in folds]))
        columns.append(resampler.factors(folds))
    if len(scored) < 2 or (noise := resampler.noise(columns)).units < 2:
        return None
    return scored, judge.metric.sign * np.array(scores), noise


def _one_row(judge: Judge, n_folds: int) -> float:
    """Two settings that agree on every row so far may still differ on the next one."""
    span = judge.metric.bounds[1] - judge.metric.bounds[0]
    return span / judge.validation.bounds[n_folds] if math.isfinite(span) else 0.0


def _fold_std(judge: Judge, n_folds: int, noise: Noise, of: int) -> float:
    return float(noise.errors[of] * math.sqrt(min(n_folds, judge.validation.per_repeat)))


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
    best, total = int(merits.argmax()), len(judge.validation.folds)
    to_come = np.hypot(noise.gap_errors(), _one_row(judge, n_folds))
    to_come *= math.sqrt(1 - n_folds / total)
    np.fill_diagonal(to_come, 0)
    fold_std = _fold_std(judge, n_folds, noise, best)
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
