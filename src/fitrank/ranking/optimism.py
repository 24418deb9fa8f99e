"""How much a best score owes to having been chosen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fitrank.metrics import Output
from fitrank.ranking.entries import Entry, Judge
from fitrank.ranking.resampling import FoldResampler

_FACTORS = 60
_DRAWS = 1000
# A setting this many of the winner's standard errors behind it stood no chance, and is skipped.
_HOPELESS = 5
# A rival with wild errors says little about how far the winner's score can be off.
_MOST_DOUBT = 1.5


@dataclass(frozen=True)
class Optimism:
    """What the choice added to the winner's score, and each candidate's choice of setting to its.

    `doubt` is the factor by which not knowing the best setting widens the winner's noise.
    """

    overall: float
    within: np.ndarray
    doubt: float


def _rechosen(merits: np.ndarray, draws: np.ndarray, owed: np.ndarray | float = 0.0) -> np.ndarray:
    """For each draw of noise, an unbiased merit for a setting chosen as the best.

    With merits X and fresh noise Z like their own, X + Z and X - Z are independent. So we choose
    on the first and score on the second. This is bootstrap bias correction (Tsamardinos et al.,
    2018) in its normal limit, which needs far fewer passes over the rows. `owed` is the luck that
    the merits bring from earlier choices.
    """
    chosen = (merits + draws).argmax(axis=1)
    return (merits - owed)[chosen] - draws[np.arange(len(draws)), chosen]


def luck_of_best(merits: np.ndarray, draws: np.ndarray) -> float:
    return max(0.0, float(merits.max() - _rechosen(merits, draws).mean()))


def optimism(judge: Judge, entries: Sequence[Entry], error: float, seed: int) -> Optimism:
    """Replay the choice among all settings. The winner comes first, and `error` is its noise."""
    sign, n_folds = judge.metric.sign, len(judge.validation.folds)
    resampler = FoldResampler(judge.validation, _FACTORS, seed)
    leader = sign * np.array(entries[0].fold_scores)
    shares = _shares(entries)
    rows, resamples, owners = [], [], []
    for owner, entry in enumerate(entries):
        # A member's luck passes to the blend, however far behind the blend it is.
        tuned_member = shares[:, owner].any() and len(entry.trial_scores) > 1
        rival = sign * np.array(entry.fold_scores) if tuned_member else leader
        for scores, output in _tried(entry):
            seen = sign * np.array(scores)
            behind = np.mean(rival[: len(seen)] - seen) * np.sqrt(len(seen) / n_folds)
            if behind <= _HOPELESS * error:
                rows.append(np.append(scores, np.full(n_folds - len(seen), np.nan)))
                resamples.append(resampler.resampled(judge.statistics(judge.decide(output))))
                owners.append(owner)
    within = np.zeros(len(entries))
    if len(rows) == 1:
        return Optimism(0.0, within, 1.0)

    # A dropped setting was a rival on the folds that it ran. On the others it counts as average,
    # in its score and in its noise, and it cannot end ahead of the setting that won.
    table, values = np.array(rows), np.array(resamples)
    missing = np.isnan(table)
    table = np.where(missing, np.nanmean(table, axis=0), table)
    average = np.ma.masked_invalid(values).mean(axis=0).filled(np.nan)
    values = np.where(missing[:, None], average, values)
    merits = np.minimum(sign * table.mean(axis=1), leader.mean())
    noise = resampler.noise(list(map(resampler.factors_of, values, table, strict=True)))
    draws = noise.simulate(_DRAWS, np.random.default_rng(seed))
    for owner in set(owners):
        own = np.equal(owners, owner)
        within[owner] = luck_of_best(merits[own], draws[:, own])
    inherited = shares @ within
    unbiased = _rechosen(merits, draws, inherited[owners])
    alone = draws[:, np.where(missing.any(axis=1), -np.inf, merits).argmax()].std()
    doubt = min(unbiased.std() / alone, _MOST_DOUBT) if alone else 1.0
    overall = max(0.0, float(leader.mean() - unbiased.mean()))
    return Optimism(overall, within + inherited, float(doubt))


def _shares(entries: Sequence[Entry]) -> np.ndarray:
    """The weight of entry j in entry i, at [i, j]."""
    place = {entry.label: j for j, entry in enumerate(entries)}
    shares = np.zeros((len(entries), len(entries)))
    for row, entry in zip(shares, entries, strict=True):
        for member in entry.candidate.settings[0].members if entry.candidate.settings else ():
            if member.label in place:
                row[place[member.label]] = member.weight
    return shares


def _tried(entry: Entry) -> Iterator[tuple[tuple[float, ...], Output]]:
    """The fold scores and the output of each setting that could have been chosen."""
    for setting, scores, error in zip(
        entry.candidate.settings, entry.trial_scores, entry.setting_errors, strict=True
    ):
        sound = setting.status == "dropped" or (setting.status == "ok" and error == setting.error)
        if sound and scores and setting.output is not None:
            yield scores, setting.output
