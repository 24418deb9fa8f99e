"""Columns that give the target away: exactly, or so nearly that someone should look."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fitrank.checks.sums import adds_up, unit_sum
from fitrank.data import Dataset

_SAMPLE_CELLS = 3_000_000
_ROWS_PER_CLASS = 200
# Shares of the target's variation that a column leaves unexplained.
_WORTH_A_LOOK = 0.8
_SUSPECT_FOR_CLASSES, _SUSPECT_FOR_LABELS = 0.15, 0.3
_SUSPECT_FOR_NUMBERS = 0.02


@dataclass(frozen=True)
class Giveaway:
    """`evidence` is a sentence without its full stop."""

    columns: tuple[str, ...]
    evidence: str
    exact: bool


def giveaways(
    dataset: Dataset, rows: np.ndarray, names: list[str], copies: np.ndarray | None
) -> list[Giveaway]:
    """Search a sample of the rows, and confirm whatever looks exact on all of them."""
    if not names or len(rows) < 20:
        return []
    sample = _sample(dataset, rows, len(names))
    values = {name: _numbers(dataset.table.frame[name], sample) for name in names}
    with np.errstate(all="ignore"):
        found = list(_single_columns(dataset, rows, sample, values, copies))
        found += _indicators(dataset, rows, sample, values)
        taken = {name for each in found if each.exact for name in each.columns}
        numeric = [name for name in names if dataset.table.frame[name].dtype.kind in "iufb"]
        rest = {name: values[name] for name in numeric if name not in taken}
        found += _combinations(dataset, rows, sample, rest)
    explained = {name for each in found if each.exact for name in each.columns}
    return [each for each in found if each.exact or not explained >= set(each.columns)]


def _sample(dataset: Dataset, rows: np.ndarray, n_columns: int) -> np.ndarray:
    """Rows in random order, with enough of each rare class."""
    size = int(np.clip(_SAMPLE_CELLS // n_columns, 600, 10_000))
    rows = np.random.default_rng(0).permutation(rows)
    keep = np.arange(len(rows)) < size
    if len(rows) > size and len(dataset.target.classes):
        y = dataset.target.values[rows]
        enough = min(_ROWS_PER_CLASS, size // len(dataset.target.classes))
        keep |= pd.Series(y).groupby(y).cumcount().to_numpy() < enough
        return np.random.default_rng(0).permutation(rows[keep])
    return rows[keep]


def _numbers(column: pd.Series, rows: np.ndarray) -> np.ndarray:
    """Cells as floats with NaN for missing: text by its code, and a date by being there at all."""
    if column.dtype.kind in "iufb":
        return column.to_numpy()[rows].astype(float)
    cells = column.iloc[rows]
    codes = np.zeros(len(rows)) if column.dtype.kind == "M" else pd.factorize(cells)[0]
    return np.where(cells.isna(), np.nan, codes)


def _single_columns(
    dataset: Dataset,
    rows: np.ndarray,
    sample: np.ndarray,
    values: dict[str, np.ndarray],
    copies: np.ndarray | None,
) -> Iterator[Giveaway]:
    """Sort the rows by a column: if it gives the target away, neighbours have the same target."""
    target, frame = dataset.target, dataset.table.frame
    y, classes = target.values[sample], len(target.classes) > 0
    ranks = pd.Series(y).rank().to_numpy()
    shares = np.bincount(y) / len(y) if classes else None
    by_chance = 2 * ranks.var() if shares is None else 1 - shares @ shares
    related = [each[sample] for each in (dataset.group, copies) if each is not None]
    for name, x in values.items():
        order = np.argsort(x, kind="stable")
        steps = np.diff(ranks[order])
        steps = steps != 0 if classes else steps**2
        numeric = frame[name].dtype.kind in "iuf"
        if not steps.mean() <= _WORTH_A_LOOK * by_chance:
            continue
        how = _recoding(x, y, classes, numeric, len(values))
        if how and len(rows) > len(sample):
            everywhere = _numbers(frame[name], rows)
            how = _recoding(everywhere, target.values[rows], classes, numeric, len(values))
        if how:
            yield Giveaway((name,), f'"{name}" {how} "{target.name}" in {len(rows):,} rows', True)
            continue
        # Rows of one group, and copies, resemble each other whatever the column.
        apart = np.ones(len(steps), bool)
        for codes in related:
            apart &= np.diff(codes[order]) != 0
        expected, left = by_chance * apart.sum(), steps[apart].sum()
        if shares is not None:
            left = max(left - np.count_nonzero(shares) + 1, 0)
            # A measurement may well part the classes. A column with a value for each is a label.
            like_labels = len(np.unique(x[~np.isnan(x)])) == len(shares)
            most = _SUSPECT_FOR_LABELS if like_labels else _SUSPECT_FOR_CLASSES
            suspect = left + 2 * np.sqrt(left) + 6 <= most * expected
        else:
            suspect = apart.sum() >= 20 and left <= _SUSPECT_FOR_NUMBERS * expected
            # A slow series is smooth in any column that tracks time, without following it.
            suspect = suspect and (
                not numeric or pd.Series(x).rank().corr(pd.Series(ranks)) ** 2 > 0.9
            )
        if suspect:
            share = f"{1 - left / expected:.1%}"
            evidence = f'"{name}" alone explains {share} of the variation in "{target.name}"'
            yield Giveaway((name,), evidence, False)


def _recoding(x: np.ndarray, y: np.ndarray, classes: bool, numeric: bool, tries: int) -> str | None:
    """How the column follows from the target alone, if it does and that cannot be luck."""
    known = ~np.isnan(x)
    if classes and _one_to_one(known, y, tries):
        return "is missing for exactly one class of"
    if classes and _one_to_one(np.where(known, x, np.inf), y, tries):
        return "is a recoding of"
    if known.mean() < 0.5 or len(np.unique(y[known])) < (len(np.unique(y)) if classes else 3):
        return None
    x, y = x[known], y[known]
    if classes:
        return "is a recoding of" if _one_to_one(x, y, tries) else None
    labels, codes = np.unique(x, return_inverse=True)
    if not _beyond_luck(codes, tries):
        return None
    n_values = len(np.unique(y))
    if _one_to_one(x, y, tries) and n_values <= len(y) / 4:
        return "is a recoding of"
    order = np.lexsort((x, y))
    if numeric and min(len(labels), n_values) >= max(10, len(labels) / 2, n_values / 2):
        if (np.diff(x[order]) >= 0).all() or (np.diff(x[np.lexsort((-x, y))]) <= 0).all():
            return "rises or falls exactly with"
        return None
    # Bands cut from the target touch. A real cause that separates the values leaves room between.
    spacing, cuts = np.diff(y[order]), np.diff(codes[order]) != 0
    if len(labels) > len(y) / 10 or cuts.sum() != len(labels) - 1 or not spacing[cuts].all():
        return None
    touching = min(20 * np.median(spacing[spacing > 0]), 0.01 * np.ptp(y))
    return "is a banding of" if np.median(spacing[cuts]) <= touching else None


def _one_to_one(x: np.ndarray, y: np.ndarray, tries: int) -> bool:
    (a, found_a), (b, found_b) = pd.factorize(x), pd.factorize(y)
    # Codes are given in order of first appearance, so a recoding has the very same codes.
    return len(found_a) == len(found_b) and np.array_equal(a, b) and _beyond_luck(a, tries)


def _beyond_luck(codes: np.ndarray, tries: int) -> bool:
    """Whether these codes can be arranged in so many ways that no match among `tries` is chance."""
    counts = np.bincount(codes)
    return bool(-(counts * np.log(counts / len(codes))).sum() >= np.log(tries) + 11)


def _indicators(
    dataset: Dataset, rows: np.ndarray, sample: np.ndarray, values: dict[str, np.ndarray]
) -> Iterator[Giveaway]:
    """The target one-hot encoded. A column that marks just one class may well be a real trait."""
    target, marked = dataset.target, {}
    if len(target.classes) < 3:
        return
    y = target.values[sample]
    for name, x in values.items():
        first = x == x[0]
        for side in (first, ~first):
            if side.any() and np.array_equal(side, y == (code := y[side.argmax()])):
                everywhere = _numbers(dataset.table.frame[name], rows)
                if _one_to_one(everywhere, target.values[rows] == code, len(values)):
                    marked[name] = code
    if len(set(marked.values())) >= max(2, len(np.unique(y)) - 1):
        listed = ", ".join(f'"{name}"' for name in marked)
        yield Giveaway(tuple(marked), f'{listed} each mark one class of "{target.name}"', True)


def _combinations(
    dataset: Dataset, rows: np.ndarray, sample: np.ndarray, values: dict[str, np.ndarray]
) -> Iterator[Giveaway]:
    """Sums, which are exact giveaways, and products, which are as often a law as a leak."""
    name, frame = dataset.target.name, dataset.table.frame
    if frame[name].dtype.kind not in "iuf":
        return
    y = _numbers(frame[name], sample)
    while terms := _terms(values, y):
        total = np.sum([sign * _numbers(frame[part], rows) for part, sign in terms.items()], axis=0)
        known = np.isfinite(total)
        exact = known.sum() < 20 or adds_up(total[known], _numbers(frame[name], rows)[known])
        evidence = f'{_formula(terms, "+", "-")} gives "{name}" in {len(rows):,} rows'
        yield Giveaway(tuple(terms), evidence, bool(exact))
        values = {part: x for part, x in values.items() if part not in terms}
    logs = {part: np.log(x) for part, x in values.items() if np.nanmin(x, initial=1) > 0}
    if y.min() > 0 and (terms := _terms(logs, np.log(y))):
        yield Giveaway(tuple(terms), f'{_formula(terms, "*", "/")} gives "{name}"', False)


def _terms(values: dict[str, np.ndarray], y: np.ndarray) -> dict[str, float]:
    if len(values) < 2 or (weights := unit_sum(np.array(list(values.values())).T, y)) is None:
        return {}
    terms = {name: weight for name, weight in zip(values, weights, strict=True) if weight}
    return dict(sorted(terms.items(), key=lambda term: -term[1]))


def _formula(terms: dict[str, float], plus: str, minus: str) -> str:
    written = (f'{plus if sign > 0 else minus} "{name}"' for name, sign in terms.items())
    return " ".join(written).removeprefix(f"{plus} ")
