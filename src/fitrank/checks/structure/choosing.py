"""Settling which of the likely columns a random split would be fooled by."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fitrank.checks.structure.groups import Grouping, groupings
from fitrank.checks.structure.probe import Gap, gap_on_groups, gap_on_time
from fitrank.checks.structure.times import Timeline, series_of, timelines
from fitrank.data import Dataset

_FEWEST_ROWS = 60
_MOST_PROBED = 2
# The least gaps that count. A number is less surely a time than a date is.
_ON_DATES, _ON_COUNTERS = Gap(1.05, 3.2), Gap(1.25, 4.0)
_HARDER = 1.25
_ON_GROUPS_BY_SIGNS = frozendict({1: Gap(1.07, 3.0), 2: Gap(1.02, 1.5)})


@dataclass(frozen=True)
class Structure:
    """The columns for `data.group` and `data.time`, and the evidence as a sentence.

    The time decides the splits if there is one, or else the group: that `column` has `values`.
    """

    group: str | None
    time: str | None
    values: np.ndarray
    evidence: str

    @property
    def column(self) -> str:
        return str(self.time or self.group)


def find_structure(dataset: Dataset, features: Sequence[str]) -> Structure | None:
    """`features` are those that models will see. Any column may be the group or the time."""
    n_rows = len(dataset) - (0 if dataset.held_out is None else len(dataset.held_out))
    if n_rows < _FEWEST_ROWS or not features:
        return None
    names = [name for name in dataset.table.names if name not in dataset.roles.special.values()]
    times = sorted(timelines(dataset, names, n_rows), key=lambda t: (not t.dated, not t.in_order))
    times = [each for each in times if each.dated or not times[0].dated][:_MOST_PROBED]
    later = _later(dataset, features, times)
    for time in times:
        matters = time.dated or (later and later[0].time == time.name)
        if matters and (series := series_of(dataset, names, time)):
            evidence = f'Each "{series}" is a series, with a row at each "{time.name}".'
            return Structure(series, time.name, time.values, evidence)
    apart = _apart(dataset, features, list(groupings(dataset, names, features, n_rows)))
    if apart and later:
        # In a file sorted by its groups, their numbers and the row numbers both look like a time.
        return later[0] if later[1] > apart[1] * (1 if times[0].dated else _HARDER) else apart[0]
    return found[0] if (found := apart or later) else None


def _later(
    dataset: Dataset, features: Sequence[str], times: Sequence[Timeline]
) -> tuple[Structure, float] | None:
    for time in times:
        gap = gap_on_time(dataset, features, time.values)
        if _reaches(gap, _ON_DATES if time.dated else _ON_COUNTERS):
            evidence = (
                f'"{time.name}" orders the rows in time: {_worse(gap, "rows of another period")}.'
            )
            return Structure(None, time.name, time.values, evidence), gap.ratio
    return None


def _apart(
    dataset: Dataset, features: Sequence[str], likely: list[Grouping]
) -> tuple[Structure, float] | None:
    likely.sort(key=lambda each: (-len(each.signs), -each.count))
    for each in likely[:_MOST_PROBED]:
        gap = gap_on_groups(dataset, features, each.codes)
        if _reaches(gap, _ON_GROUPS_BY_SIGNS[len(each.signs)]):
            signs, last = each.signs, _worse(gap, "unseen groups")
            evidence = f'"{each.name}" names {each.count:,} groups: {", ".join(signs)}, and {last}.'
            return Structure(each.name, None, each.codes, evidence), gap.ratio
    return None


def _reaches(gap: Gap, least: Gap) -> bool:
    return gap.ratio >= least.ratio and gap.z >= least.z


def _worse(gap: Gap, rows: str) -> str:
    size = f"{gap.ratio:.2f} times the" if gap.ratio < 10 else "many times the"
    return f"on {rows} a quick model has {size} error of a random split"
