"""Which of the features the models are given."""

from collections.abc import Sequence

import numpy as np

from fitrank.checks import Screening
from fitrank.config import Config
from fitrank.data import Dataset, list_classes
from fitrank.tables import Column


def columns_to_leave_out(config: Config, screening: Screening, chosen: bool) -> list[str]:
    """A column that the user names, as a feature or in a group, is never left out."""
    if config.data.features != "all":
        return []
    groups = config.preprocessing.values() if isinstance(config.preprocessing, dict) else ()
    named = {name for group in groups for name in group.columns}
    useless = (
        (*screening.identifiers, *screening.constants) if config.preprocessing == "auto" else ()
    )
    return [name for name in (*useless, *(screening.leaks if chosen else ())) if name not in named]


def input_columns(config: Config, dataset: Dataset, left_out: Sequence[str]) -> tuple[Column, ...]:
    by_name = {column.name: column for column in dataset.table.columns}
    names = [name for name in dataset.features if name not in left_out]
    time, data = config.data.time, config.data
    calendar = (
        config.preprocessing == "auto" and data.features == "all" and time not in data.exclude
    )
    if time and calendar and by_name[time].kind == "date":
        names.append(time)
    return tuple(by_name[name] for name in names)


def protections(
    config: Config, screening: Screening, left_out: Sequence[str], twins: np.ndarray | None
) -> list[str]:
    """What was done to keep the score honest, where no finding says it."""
    reasons = []
    if constants := [name for name in screening.constants if name in left_out]:
        reasons.append(
            f"Left out, being the same in every training row: {list_classes(constants)}."
        )
    if config.data.keep_copies_together and twins is not None and not config.data.time:
        reasons.append("Copies of a row stay on one side of every split, so none is an easy guess.")
    return reasons
