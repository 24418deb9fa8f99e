"""Findings about how far the winner's score can be trusted."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from fitrank.checks.finding import Message, check
from fitrank.errors import key
from fitrank.metrics import Output, Truth, Unscorable
from fitrank.ranking import Interval, Ranking, Validation


@dataclass(frozen=True)
class Tested:
    """The winner on the test rows. `rows` are rows of the table, and `output` is decided."""

    rows: np.ndarray
    truth: Truth
    output: Output
    score: Interval


@dataclass(frozen=True)
class Evidence:
    """What the checks on a finished run look at. `previous_metric` is the one chosen first."""

    ranking: Ranking
    validation: Validation
    classes: list[object]
    test: Tested | None
    copies: np.ndarray | None = None
    previous_metric: str | None = None


def figure(value: float | None) -> str:
    assert value is not None
    return f"{value:,.0f}" if 1_000 <= abs(value) < 1e15 else f"{value:.3g}"


def lead(ranking: Ranking) -> float:
    """How much the winner gains on the best baseline: the scale on which a gap matters."""
    score = ranking.winner.score or 0.0
    lazy = ranking.best_baseline.score if ranking.best_baseline else None
    return max(ranking.metric.sign * (score - (lazy or 0)), 0.1 * abs(score))


@check("no-better-than-baseline", Evidence, order=20)
def no_better_than_baseline(run: Evidence) -> Message:
    ranking = run.ranking
    if ranking.beats_baseline:
        return None
    winner, lazy = ranking.winner, ranking.best_baseline
    against = f", and {lazy.label}, which ignores them, {figure(lazy.score)}" if lazy else ""
    return (
        f"With the features, {winner.label} scores {figure(winner.score)} in "
        f"{ranking.metric.name}{against}. Allowing for noise, and for its being the best of "
        "several, that is no better than a blind answer. Look for better features or more rows "
        "before using any of these models."
    )


@check("small-test-set", Evidence, order=110)
def small_test_set(run: Evidence) -> Message:
    if (test := run.test) is None:
        return None
    n_rows = len(test.truth)
    counts = np.bincount(test.truth.values, minlength=2) if len(run.classes) == 2 else None
    if n_rows < 30:
        size = f"only {n_rows} rows"
    elif counts is not None and counts.min() < 10:
        size = f'only {counts.min()} rows of "{run.classes[counts.argmin()]}", among {n_rows:,}'
    else:
        return None
    low, high = test.score.low, test.score.high
    span = f": it could be anywhere from {figure(low)} to {figure(high)}" if low < high else ""
    return (
        f"The test set has {size}, so its score says little{span}. Go by the expected score, "
        "or add rows."
    )


@check("test-gap", Evidence, order=60)
def gap_to_test(run: Evidence) -> Message:
    if (test := run.test) is None:
        return None
    ranking, validation = run.ranking, run.validation
    expected, score = ranking.expected, test.score
    gap = score.value - expected.value
    if gap > 0:
        noise = (expected.high - expected.value) + (score.value - score.low)
    else:
        noise = (expected.value - expected.low) + (score.high - score.value)
    worse = ranking.metric.sign * gap < 0
    # The final fit has more rows than any fold, and far more than the early folds in time.
    if not ranking.metric.resamplable or (validation.ordered and not worse):
        return None
    if abs(gap) <= max(noise * (1.1 if worse else 1.5), 0.05 * lead(ranking)):
        return None
    cause = (
        "The latest rows behave differently, so expect the test score, and refit often."
        if validation.ordered
        else "The test rows differ from the rest. Check how they were collected, and whether "
        f"related rows call for {key('data.group')} or {key('data.time')}."
    )
    return (
        f"The test score, {figure(score.value)} ({figure(score.low)} to {figure(score.high)}), "
        f"is {'worse' if worse else 'better'} than the {figure(expected.value)} that the folds "
        f"lead one to expect, by more than chance explains. {cause}"
    )


@check("unstable-folds", Evidence, order=70)
def unstable_folds(run: Evidence) -> Message:
    ranking, validation = run.ranking, run.validation
    scores = ranking.winner.fold_scores
    deviation = float(np.std(scores))
    if len(scores) < 3 or deviation <= 0.1 * lead(ranking) or not ranking.metric.resamplable:
        return None
    if deviation > 2.5 * _sampling_noise(ranking, validation):
        kind = "Periods" if validation.ordered else "Groups or parts of the table"
        cause = f"more than their size explains. {kind} differ: use evaluation.slices to see where."
    elif ranking.beats_baseline and deviation > 0.5 * lead(ranking):
        cause = "which is much of its lead on the baseline. Add rows, or raise evaluation.repeats."
    else:
        return None
    return (
        f"From fold to fold, {ranking.winner.label} scores between {figure(min(scores))} and "
        f"{figure(max(scores))} in {ranking.metric.name}, {cause}"
    )


def _sampling_noise(ranking: Ranking, validation: Validation) -> float:
    """How much the score would vary between folds made of rows drawn at random."""
    output, n_rows = ranking.winner.output, len(validation.truth)
    assert output is not None
    fold_size = int(np.diff(validation.bounds).min())
    size, rng, scores = min(fold_size, 5_000), np.random.default_rng(0), []
    for rows in rng.integers(n_rows, size=(30, size)):
        with suppress(Unscorable):
            scores.append(ranking.metric.score(validation.truth.take(rows), output.take(rows)))
    return float(np.std(scores) * np.sqrt(size / fold_size)) if len(scores) > 10 else np.inf


@check("duplicate-rows", Evidence, order=50)
def duplicate_rows(run: Evidence) -> Message:
    if (copies := run.copies) is None:
        return None
    ranking, validation, test = run.ranking, run.validation, run.test
    n_copies = len(copies) - np.count_nonzero(np.bincount(copies))
    if n_copies < max(5, 0.01 * len(copies)):
        return None
    found = f"{n_copies:,} of {len(copies):,} rows are copies of another row."
    advice = "Set data.keep_copies_together: true, or remove the copies."
    once = validation.first(validation.per_repeat)
    codes, output = copies[once.rows], ranking.winner.output
    everywhere = np.bincount(codes)
    twinned = np.concatenate(
        [np.bincount(codes[fold])[codes[fold]] < everywhere[codes[fold]] for fold in once.folds]
    )
    assert output is not None
    truth, where, overall = once.truth, "validation", ranking.winner.score
    if not twinned.any() and test is not None:
        twinned = np.isin(copies[test.rows], codes)
        truth, output, where, overall = test.truth, test.output, "test", test.score.value
    if not twinned.any():
        return f"{found} Copies stay on one side of every split, so they do not flatter the scores."
    found += f" {twinned.mean():.0%} of the {where} rows have a twin among the training rows."
    with suppress(Unscorable):
        alone = np.flatnonzero(~twinned)
        score = ranking.metric.score(truth.take(alone), output.take(alone))
        found += (
            f" On the rows without one, {ranking.winner.label} scores {figure(score)} in "
            f"{ranking.metric.name}, against {figure(overall)} on all."
        )
    return f"{found} {advice}"
