"""The configuration's models and reductions, looked up and checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fitrank.config import Config, KeyPath, ModelSpec, Problems, ReductionSpec
from fitrank.errors import ConfigError, nearest
from fitrank.models import (
    Family,
    Grid,
    can_stop_early,
    check_estimator,
    family_of,
    get_family,
    get_reduction,
    import_estimator,
    library_of,
    retired_parameters,
)


@dataclass(frozen=True)
class ModelChoice:
    spec: ModelSpec
    family: Family
    estimator: Any
    grids: list[Grid]


@dataclass(frozen=True)
class ReductionChoice:
    name: str
    transformer: Any
    grid: Grid


def choose_models(config: Config, task: str, problems: Problems) -> list[ModelChoice]:
    """Those that are valid. What is wrong with the others is added to `problems`."""
    choices = []
    for index, spec in enumerate(config.models or ()):
        path = ("models", index)
        try:
            family = _family(spec, task, config.project.allowed_modules)
            estimator, default = family.build(task)
            check_estimator(estimator, task)
        except ConfigError as error:
            problems.append((path, str(error)))
            continue
        given = default if spec.params is None else spec.params
        grids: list[Grid] = list(given) if isinstance(given, list) else [given or {}]
        for at, grid in enumerate(grids):
            head = (*path, "params", at) if isinstance(given, list) else (*path, "params")
            problems += _unknown_parameters(head, grid, estimator, family.name)
        problems += _option_problems(path, spec, estimator, task)
        choices.append(ModelChoice(spec, family, estimator, grids))
    return choices


def choose_reductions(config: Config, task: str, problems: Problems) -> list[ReductionChoice]:
    choices = []
    for index, spec in enumerate(config.reduction):
        try:
            transformer, default = get_reduction(spec.name).build(task)
        except ConfigError as error:
            problems.append((("reduction", index), str(error)))
            continue
        grid = default if spec.options is None else spec.options
        problems += _unknown_parameters(
            ("reduction", index, spec.name), grid, transformer, spec.name
        )
        choices.append(ReductionChoice(spec.name, transformer, grid))
    return choices


def with_default_grids(config: Config, models: Sequence[ModelChoice]) -> Config:
    """The grids of built-in models and reductions written out, so that a rerun is the same."""
    specs = [
        choice.spec.model_copy(update={"params": dict(choice.grids[0])})
        if choice.spec.params is None and choice.spec.name and choice.family.grids
        else choice.spec
        for choice in models
    ]
    reductions = [
        ReductionSpec(name=spec.name, options=dict(get_reduction(spec.name).grid) or None)
        if spec.options is None
        else spec
        for spec in config.reduction
    ]
    return config.model_copy(update={"models": specs, "reduction": reductions})


def _family(spec: ModelSpec, task: str, allowed_modules: Sequence[str]) -> Family:
    if spec.estimator is not None:
        return family_of(spec.estimator, task, spec.name)
    if spec.class_:
        return family_of(import_estimator(spec.class_, allowed_modules), task)
    return get_family(str(spec.name), task)


def _unknown_parameters(path: KeyPath, grid: Grid, estimator: Any, owner: str) -> Problems:
    valid = [] if estimator is None else [*estimator.get_params(), *retired_parameters(estimator)]
    return [
        (
            (*path, name),
            f'{owner} has no parameter "{name}". {nearest(name, valid) if valid else ""}'.strip(),
        )
        for name in grid
        if name not in valid and not _is_lightgbm_extra(estimator, name)
    ]


def _is_lightgbm_extra(estimator: Any, name: str) -> bool:
    """LightGBM takes these as keywords without listing them."""
    extras = (
        "extra_trees max_bin max_cat_threshold max_cat_to_onehot cat_smooth cat_l2 path_smooth "
        "min_data_per_group feature_fraction_bynode linear_tree linear_lambda scale_pos_weight "
        "is_unbalance monotone_constraints alpha tweedie_variance_power verbose"
    )
    return library_of(estimator) == "lightgbm" and name in extras.split()


def _option_problems(path: KeyPath, spec: ModelSpec, estimator: Any, task: str) -> Problems:
    found = []
    if spec.calibrate and task == "regression":
        found.append(("calibrate", "Calibration is for classes, and this task is regression."))
    if spec.early_stopping and not can_stop_early(estimator):
        found.append(
            ("early_stopping", "This is for lightgbm, xgboost and hist_gradient_boosting.")
        )
    elif spec.early_stopping and spec.calibrate:
        found.append(
            ("early_stopping", "It cannot be combined with calibrate. Keep one of the two.")
        )
    return [((*path, key), message) for key, message in found]
