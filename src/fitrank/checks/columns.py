"""Which features should not be learned from: identifiers, constants and leaks."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fitrank.checks.finding import Finding
from fitrank.checks.identifiers import is_group, is_identifier
from fitrank.checks.leaks import Giveaway, giveaways
from fitrank.data import Dataset, list_classes

_MAX_SUSPECTS_SHOWN = 3


@dataclass(frozen=True)
class Screening:
    """Leaving out the identifiers, the constants and the leaks always leaves a feature."""

    identifiers: tuple[str, ...]
    constants: tuple[str, ...]
    giveaways: tuple[Giveaway, ...]
    groups: tuple[str, ...] = ()
    """Columns that name the person behind several rows, when the splits ignore that."""

    @property
    def leaks(self) -> tuple[str, ...]:
        """Columns that are the target recoded, or that add up to it."""
        return _columns([each for each in self.giveaways if each.exact])

    def findings(self, left_out: Collection[str] = ()) -> tuple[Finding, ...]:
        """The findings for a run that leaves these columns out."""
        gone = [each for each in self.giveaways if all(name in left_out for name in each.columns)]
        used = [each for each in self.giveaways if each not in gone]
        exact_advice = (
            "The scores show this, and not skill. Unless such columns are known before the "
            "target is, list them in data.exclude."
        )
        suspect_advice = (
            "That is too good for most real features. Check that such a column is known before "
            "the target is. If it is not, list it in data.exclude."
        )
        found = (
            _leak([each for each in used if each.exact], exact_advice),
            _leak([each for each in used if not each.exact], suspect_advice),
            _leak(
                gone,
                "Such columns are left out, so that the scores mean something. To use one, "
                "name it in data.features.",
            ),
            _identifier(
                [name for name in self.identifiers if name not in left_out],
                "A model can only memorise it, or learn the file's order. List it in data.exclude.",
            ),
            _identifier(
                [name for name in self.identifiers if name in left_out],
                "Such columns are left out, since a model could only memorise them.",
            ),
            *map(_group, self.groups),
        )
        return tuple(finding for finding in found if finding)


def screen(dataset: Dataset, rows: np.ndarray, copies: np.ndarray | None = None) -> Screening:
    """Judge the features on these rows alone, so that the test rows choose nothing."""
    constants, identifiers, rest = [], [], list[str]()
    rows, n_table_rows = np.sort(rows), len(dataset) + dataset.skipped
    # A row that was copied whole takes its identifier along, so look at one of each too.
    once = None if copies is None else np.unique(copies[rows], return_index=True)[1]
    n_distinct = n_table_rows if copies is None else int(copies.max()) + 1 + dataset.skipped
    for name in dataset.features:
        column = dataset.table.frame[name].take(rows)
        if _is_constant(column):
            constants.append(name)
        elif name != dataset.roles.time and (
            is_identifier(column, n_table_rows)
            or (once is not None and is_identifier(column.take(once), n_distinct))
        ):
            identifiers.append(name)
        else:
            rest.append(name)
    if not rest:
        # With nothing else to learn from, the run goes ahead and meets its baseline.
        return Screening((), tuple(constants if identifiers else ()), ())
    found = giveaways(dataset, rows, rest, copies)
    if len(_columns([each for each in found if each.exact])) == len(rest):
        found = [replace(each, exact=False) for each in found]
    by_rows = dataset.group is None and dataset.time is None
    groups = [name for name in rest if by_rows and is_group(dataset.table.frame[name].take(rows))]
    return Screening(tuple(identifiers), tuple(constants), tuple(found), tuple(groups))


def _is_constant(column: pd.Series) -> bool:
    values = np.asarray(column.array.codes if column.dtype == "category" else column)
    return bool((values == values[0]).all() or pd.isna(values).all())


def _columns(found: Collection[Giveaway]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for each in found for name in each.columns))


def _leak(found: list[Giveaway], advice: str) -> Finding | None:
    if not found:
        return None
    evidence = [f"{each.evidence}." for each in found[:_MAX_SUSPECTS_SHOWN]]
    if more := _columns(found[_MAX_SUSPECTS_SHOWN:]):
        evidence.append(f"The like holds for {list_classes(more)}.")
    return Finding("target-leak", " ".join([*evidence, advice]), _columns(found))


def _group(name: str) -> Finding:
    message = (
        f'"{name}" seems to name people with several rows each, and those rows fall on both sides '
        f"of the splits. If the model is for new people, the scores are too good: set data.group "
        f'to "{name}".'
    )
    return Finding("identifier", message, (name,))


def _identifier(names: list[str], advice: str) -> Finding | None:
    if not names:
        return None
    subject = f"Each of {list_classes(names)}" if len(names) > 1 else list_classes(names)
    message = f"{subject} looks like an identifier: most rows have a value of their own. {advice}"
    return Finding("identifier", message, tuple(names))
