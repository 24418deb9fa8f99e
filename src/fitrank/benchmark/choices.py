"""The configuration's models and reductions, looked up and checked."""

from collections.abc import Collection, Iterator
from importlib import import_module
from typing import Any

lazy from sklearn.base import BaseEstimator, is_classifier, is_regressor
lazy from sklearn.utils import all_estimators

from fitrank.config import Config, KeyPath, ModelSpec, Problems, ReductionSpec
from fitrank.errors import ConfigError, nearest
from fitrank.models import FAMILIES, Family, Grid, declared, family_of, get_family, get_reduction
lazy from fitrank.models import retired_parameters

type _Mistake = tuple[KeyPath, str]


def is_auto(spec: ModelSpec) -> bool:
    """Whether it stands for the portfolio."""
    return spec.name == "auto" and spec.estimator is None


def family_for(spec: ModelSpec, config: Config, task: str) -> Family:
    if spec.estimator is not None:
        return family_of(spec.estimator, task, spec.name)
    if spec.class_:
        return family_of(_import_estimator(spec.class_, config.project.allowed_modules), task)
    return get_family(str(spec.name), task)


def _import_estimator(path: str, allowed_modules: Collection[str]) -> Any:
    """An instance of the class at a dotted path. Nothing outside the allowed packages is run."""
    module_name, _, name = path.rpartition(".")
    allowed = ("sklearn", *allowed_modules)
    if not module_name:
        raise ConfigError(f'"{path}" is not a full path, such as sklearn.svm.LinearSVC.')
    if not _within(module_name, allowed):
        raise ConfigError(
            f'"{path}" is outside sklearn. Importing it runs its code: if you trust it, add '
            f'"{module_name.partition(".")[0]}" to project.allowed_modules.'
        )
    try:
        # Importing a package's __main__ would run it as a program.
        module = None if "__main__" in module_name.split(".")[1:] else import_module(module_name)
    except Exception as error:
        raise ConfigError(f'"{module_name}" could not be imported: {error}') from error
    cls = getattr(module, name, None)
    if cls is None:
        if _within(module_name, ["sklearn"]):
            names = [f"{c.__module__.partition('._')[0]}.{n}" for n, c in all_estimators()]
        else:
            names = [f"{module_name}.{n}" for n in dir(module) if n[0].isupper()]
        raise ConfigError(f'"{path}" does not exist. {nearest(path, names)}')
    if not isinstance(cls, type) or not issubclass(cls, BaseEstimator):
        raise ConfigError(f'"{path}" is not a scikit-learn estimator.')
    try:
        return cls()
    except TypeError as error:
        raise ConfigError(
            f'"{path}" needs arguments ({error}). Pass an instance of it from Python.'
        ) from error


def _within(module: str, packages: Collection[str]) -> bool:
    return any(module == package or module.startswith(f"{package}.") for package in packages)


def grids_for(spec: ModelSpec, default: Grid) -> list[Grid]:
    params = default if spec.params is None else spec.params
    return list(params) if isinstance(params, list) else [params or {}]


def model_problems(config: Config, task: str) -> Problems:
    """All that is wrong with `models` and `reduction`."""
    problems: Problems = []
    for key, check in (("models", _check_model), ("reduction", _check_reduction)):
        for index, spec in enumerate(getattr(config, key) or ()):
            try:
                problems += [((key, index, *at), text) for at, text in check(spec, config, task)]
            except ConfigError as error:
                problems.append(((key, index), str(error)))
    return problems


def with_default_grids(config: Config) -> Config:
    """The grids of built-in models and reductions written out, so that a rerun is the same."""
    task = str(config.task)
    models = [
        spec.model_copy(update={"params": grids[task]})
        if spec.params is None and (grids := family_for(spec, config, task).grids)
        else spec
        for spec in config.models or ()
    ]
    reductions = [
        ReductionSpec(name=spec.name, options=dict(get_reduction(spec.name).grid) or None)
        if spec.options is None
        else spec
        for spec in config.reduction
    ]
    return config.model_copy(update={"models": models, "reduction": reductions})


def _check_model(spec: ModelSpec, config: Config, task: str) -> Iterator[_Mistake]:
    if is_auto(spec):
        for key in spec.model_dump(exclude_defaults=True).keys() - {"name"}:
            yield (key,), "auto stands for several models, so it takes no options."
        return
    family = family_for(spec, config, task)
    estimator, default = family.build(task)
    _check_estimator(estimator, task)
    kin = declared(estimator)
    valid = [*estimator.get_params(), *kin.keywords, *retired_parameters(estimator)]
    several = isinstance(default if spec.params is None else spec.params, list)
    for at, grid in enumerate(grids_for(spec, default)):
        yield from _unknown(("params", at) if several else ("params",), grid, valid, family.name)
    if spec.calibrate and task == "regression":
        yield ("calibrate",), "Calibration is for classes, and this task is regression."
    if spec.preprocessing not in (None, "none") and config.preprocessing != "auto":
        yield (
            ("preprocessing",),
            f"{spec.preprocessing} is a form of auto. Set preprocessing: auto.",
        )
    if spec.target and task == "classification":
        yield ("target",), "Only a number can be rescaled, and this task is classification."
    if spec.early_stopping and not kin.stopping:
        *most, last = (name for name, each in FAMILIES.items() if each.stopping)
        yield ("early_stopping",), f"This is for {', '.join(most)} and {last}."
    elif spec.early_stopping and spec.calibrate:
        yield ("early_stopping",), "It cannot be combined with calibrate. Keep one of the two."


def _check_estimator(estimator: Any, task: str) -> None:
    wanted, suits = (
        ("classifier", is_classifier) if task == "classification" else ("regressor", is_regressor)
    )
    if not isinstance(estimator, BaseEstimator) or not suits(estimator):
        raise ConfigError(
            f"{type(estimator).__name__} is not a scikit-learn {wanted}, and this task is {task}."
        )


def _check_reduction(spec: ReductionSpec, config: Config, task: str) -> Iterator[_Mistake]:
    transformer, default = get_reduction(spec.name).build(task)
    valid = {} if transformer is None else transformer.get_params()
    grid = default if spec.options is None else spec.options
    yield from _unknown((spec.name,), grid, valid, spec.name)


def _unknown(path: KeyPath, grid: Grid, valid: Collection[str], owner: str) -> Iterator[_Mistake]:
    for name in grid:
        if name not in valid:
            hint = f" {nearest(name, valid)}" if valid else ""
            yield (*path, name), f'{owner} has no parameter "{name}".{hint}'
