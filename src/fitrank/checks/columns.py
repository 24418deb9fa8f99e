"""Which features should not be learned from: identifiers, constants and leaks."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fitrank.checks.finding import Message, check
from fitrank.checks.identifiers import is_identifier
from fitrank.checks.leaks import Giveaway, giveaways
from fitrank.data import Dataset, is_free_text, list_classes
from fitrank.errors import key

_MAX_SUSPECTS_SHOWN = 3


@dataclass(frozen=True)
class Screening:
    """Leaving out the identifiers, the constants and the leaks always leaves a feature."""

    identifiers: tuple[str, ...]
    constants: tuple[str, ...]
    giveaways: tuple[Giveaway, ...]
    texts: tuple[str, ...] = ()
    """Columns of free text, which differ in most rows and yet are no identifiers."""
    left_out: frozenset[str] = frozenset()
    """The columns that the run does without, which changes what the findings advise."""

    @property
    def leaks(self) -> tuple[str, ...]:
        """Columns that are the target recoded, or that add up to it."""
        return _columns([each for each in self.giveaways if each.exact])

    def in_use(self) -> list[Giveaway]:
        return [each for each in self.giveaways if not self.left_out.issuperset(each.columns)]


def screen(dataset: Dataset, rows: np.ndarray, copies: np.ndarray | None = None) -> Screening:
    """Judge the features on these rows alone, so that the test rows choose nothing."""
    constants, identifiers, rest = [], [], list[str]()
    rows, n_table_rows = np.sort(rows), len(dataset) + dataset.skipped
    # A row that was copied whole takes its identifier along, so look at one of each too.
    once = None if copies is None else np.unique(copies[rows], return_index=True)[1]
    n_distinct = n_table_rows if copies is None else int(copies.max()) + 1 + dataset.skipped
    roles, y = dataset.roles, dataset.target.values[rows]
    for name in dataset.features:
        column = dataset.table.frame[name].take(rows)
        if name in (roles.group, roles.time):
            rest.append(name)
        elif _is_constant(column):
            constants.append(name)
        elif is_identifier(column, y, n_table_rows) or (
            once is not None and is_identifier(column.take(once), y[once], n_distinct)
        ):
            identifiers.append(name)
        else:
            rest.append(name)
    if not rest and roles.time is None:
        # With nothing else to learn from, the run goes ahead and meets its baseline.
        return Screening((), tuple(constants if identifiers else ()), ())
    # Series of unlike sizes explain most of a panel's target, and that is no leak.
    series = roles.group if roles.time else None
    found = giveaways(dataset, rows, [name for name in rest if name != series], copies)
    if len(_columns([each for each in found if each.exact])) == len(rest):
        found = [replace(each, exact=False) for each in found]
    texts = [name for name in rest if name != series and _is_text(dataset.table.frame[name])]
    return Screening(tuple(identifiers), tuple(constants), tuple(found), tuple(texts))


def _is_text(column: pd.Series) -> bool:
    return column.dtype == "category" and is_free_text(column.cat.categories.tolist())


def _is_constant(column: pd.Series) -> bool:
    values = np.asarray(column.array.codes if column.dtype == "category" else column)
    return bool((values == values[0]).all() or pd.isna(values).all())


def _columns(found: Collection[Giveaway]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for each in found for name in each.columns))


@check("target-leak", Screening, order=10)
def leak_in_use(found: Screening) -> Message:
    advice = (
        "The scores show this, and not skill. Unless such columns are known before the "
        f"target is, list them in {key('data.exclude')}."
    )
    return _leak([each for each in found.in_use() if each.exact], advice)


@check("target-leak", Screening, order=10)
def suspect_in_use(found: Screening) -> Message:
    advice = (
        "That is too good for most real features. Check that such a column is known before "
        f"the target is. If it is not, list it in {key('data.exclude')}."
    )
    return _leak([each for each in found.in_use() if not each.exact], advice)


@check("target-leak", Screening, order=10)
def leak_left_out(found: Screening) -> Message:
    advice = (
        "Such columns are left out, so that the scores mean something. To use one, "
        "name it in data.features."
    )
    return _leak([each for each in found.giveaways if each not in found.in_use()], advice)


@check("identifier", Screening, order=90)
def identifier_in_use(found: Screening) -> Message:
    advice = "A model can only memorise it, or learn the file's order."
    advice += f" List it in {key('data.exclude')}."
    return _identifier([name for name in found.identifiers if name not in found.left_out], advice)


@check("identifier", Screening, order=90)
def identifier_left_out(found: Screening) -> Message:
    advice = "Such columns are left out, since a model could only memorise them."
    return _identifier([name for name in found.identifiers if name in found.left_out], advice)


def _leak(found: list[Giveaway], advice: str) -> Message:
    if not found:
        return None
    evidence = [f"{each.evidence}." for each in found[:_MAX_SUSPECTS_SHOWN]]
    if more := _columns(found[_MAX_SUSPECTS_SHOWN:]):
        evidence.append(f"The like holds for {list_classes(more)}.")
    return " ".join([*evidence, advice]), _columns(found)


def _identifier(names: list[str], advice: str) -> Message:
    if not names:
        return None
    subject = f"Each of {list_classes(names)}" if len(names) > 1 else list_classes(names)
    message = f"{subject} looks like an identifier: most rows have a value of their own. {advice}"
    return message, names
