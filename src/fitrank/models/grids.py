"""The settings of a grid: all of them, or a draw."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

from sklearn.model_selection import ParameterGrid, ParameterSampler

from fitrank.errors import ConfigError
from fitrank.models.family import Grid

MAX_SETTINGS = 20_000


def settings_of(grids: Sequence[Grid], draws: int | None, seed: int) -> list[dict[str, Any]]:
    """Every setting in GridSearchCV's order, or as many as RandomizedSearchCV would draw."""
    size = sum(map(_size, grids))
    count = size if draws is None else min(draws, size)
    if count > MAX_SETTINGS:
        raise ConfigError(
            f"That makes {count:,} settings, and the limit is {MAX_SETTINGS:,}. List fewer "
            "values, or set evaluation.search: random with a smaller n_iter."
        )
    if draws is None:
        return list(ParameterGrid(list(grids)))
    if float("inf") > size >= 2**63:
        raise ConfigError(f"That makes {size:.1e} settings, too many to draw from. Use ranges.")
    drawn = ParameterSampler(list(grids), int(count), random_state=seed)
    return [{k: v.item() if hasattr(v, "item") else v for k, v in each.items()} for each in drawn]


def _size(grid: Mapping[str, Any]) -> float:
    return prod(float("inf") if hasattr(values, "rvs") else len(values) for values in grid.values())
