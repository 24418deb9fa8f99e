"""Which of the features the models are given."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
lazy import pandas as pd

from fitrank.checks import Screening
from fitrank.config import Config, Group
from fitrank.data import Dataset, Roles, list_classes
from fitrank.errors import ConfigError
from fitrank.models import FORECASTS, find_clock
from fitrank.tables import Column


def columns_to_leave_out(config: Config, screening: Screening, chosen: bool) -> list[str]:
    """A column that the user names, as a feature or in a group, is never left out."""
    if config.data.features != "all":
        return []
    named = _named(config)
    useless = (
        (*screening.identifiers, *screening.constants) if config.preprocessing == "auto" else ()
    )
    return [name for name in (*useless, *(screening.leaks if chosen else ())) if name not in named]


def input_columns(
    config: Config, dataset: Dataset, left_out: Collection[str]
) -> tuple[Column, ...]:
    by_name = {column.name: column for column in dataset.table.columns}
    names = [name for name in dataset.features if name not in left_out]
    roles = dataset.roles
    if _series_left_out(config, dataset):
        names.remove(str(roles.group))
    automatic = config.preprocessing == "auto" and roles.features is None
    if (time := roles.time) and automatic and time not in roles.exclude:
        needed = roles.group or not names or any(s.name in FORECASTS for s in config.models or ())
        if by_name[time].kind == "date" or needed or not _numbers_rows(dataset.table.frame[time]):
            names.append(time)
    if not names:
        raise ConfigError(
            f'No column is left to predict "{roles.target}" from. To forecast it from "{time}", '
            "set preprocessing: auto."
        )
    return tuple(by_name[name] for name in names)


def _numbers_rows(times: pd.Series) -> bool:
    """Whether these may be row numbers, a few being absent. New rows need not have such a time."""
    steps = np.diff(np.sort(times.to_numpy(float)))
    return bool(steps.all() and np.median(steps) == 1)


def forecasts_for(config: Config, dataset: Dataset, inputs: Sequence[Column]) -> tuple[str, ...]:
    """The forecasts that join the portfolio."""
    plain = config.preprocessing == "auto" and [each.name for each in config.reduction] == ["none"]
    if not plain or not forecast_options(config, dataset.table.frame, inputs):
        return ()
    listed = {spec.name for spec in config.models or ()}
    return tuple(name for name in FORECASTS if name not in listed)


def forecast_options(
    config: Config, frame: pd.DataFrame, inputs: Sequence[Column]
) -> dict[str, Any] | None:
    """The parameters of a `Forecast`, where the rows are regular series of a number."""
    time, series = config.data.time, config.data.group
    names = {column.name for column in inputs}
    if config.task != "regression" or time not in names or series not in {None, *names}:
        return None
    # Many rows at each time, with nothing to tell them apart, are no series.
    if series is None and len(frame) > 1.5 * frame[time].nunique():
        return None
    clock = find_clock(frame[time].to_numpy(), frame[series].nunique(dropna=False) if series else 1)
    return clock and {"time": time, "series": series, **clock}


def _series_left_out(config: Config, dataset: Dataset) -> bool:
    """Whether the series have names that the user's own preprocessing would not make numbers."""
    group = dataset.roles.group
    if config.preprocessing == "auto" or config.data.features != "all" or group in _named(config):
        return False
    return group in dataset.features and dataset.table.frame[group].dtype == "category"


def groups_of(config: Config) -> Mapping[str, Group]:
    return config.preprocessing if isinstance(config.preprocessing, dict) else {}


def _named(config: Config) -> set[str]:
    return {name for group in groups_of(config).values() for name in group.columns}


def protections(
    config: Config, roles: Roles, screening: Screening, twins: np.ndarray | None
) -> list[str]:
    """What was done with the columns and the copies, where no finding says it."""
    reasons = []
    if constants := [name for name in screening.constants if name in screening.left_out]:
        reasons.append(
            f"Left out, being the same in every training row: {list_classes(constants)}."
        )
    if screening.texts and config.preprocessing == "auto":
        reasons.append(f"Read as free text, by the words: {list_classes(screening.texts)}.")
    if roles.time and roles.group and roles.features is None and roles.group not in roles.exclude:
        series = f'"{roles.group}" names the series'
        if config.preprocessing == "auto":
            reasons.append(f"{series}, and is a feature too.")
        elif roles.group not in _named(config):
            reasons.append(f"{series}. To make it a category too, set preprocessing: auto.")
    if config.data.keep_copies_together and twins is not None and not roles.time:
        reasons.append("Copies of a row stay on one side of every split, so none is an easy guess.")
    return reasons
