"""The configuration's models and reductions, looked up and checked."""

from collections.abc import Collection, Iterator

from fitrank.config import Config, KeyPath, ModelSpec, Problems, ReductionSpec
from fitrank.errors import ConfigError, nearest
from fitrank.models import FAMILIES, Family, Grid, declared, family_of, get_family, get_reduction
lazy from fitrank.models import check_estimator, import_estimator, retired_parameters

type Problem = tuple[KeyPath, str]


def is_auto(spec: ModelSpec) -> bool:
    """Whether it stands for the portfolio."""
    return spec.name == "auto" and spec.estimator is None


def family_for(spec: ModelSpec, config: Config, task: str) -> Family:
    if spec.estimator is not None:
        return family_of(spec.estimator, task, spec.name)
    if spec.class_:
        return family_of(import_estimator(spec.class_, config.project.allowed_modules), task)
    return get_family(str(spec.name), task)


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


def _check_model(spec: ModelSpec, config: Config, task: str) -> Iterator[Problem]:
    if is_auto(spec):
        for key in spec.model_dump(exclude_defaults=True).keys() - {"name"}:
            yield (key,), "auto stands for several models, so it takes no options."
        return
    family = family_for(spec, config, task)
    estimator, default = family.build(task)
    check_estimator(estimator, task)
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


def _check_reduction(spec: ReductionSpec, config: Config, task: str) -> Iterator[Problem]:
    transformer, default = get_reduction(spec.name).build(task)
    valid = {} if transformer is None else transformer.get_params()
    grid = default if spec.options is None else spec.options
    yield from _unknown((spec.name,), grid, valid, spec.name)


def _unknown(path: KeyPath, grid: Grid, valid: Collection[str], owner: str) -> Iterator[Problem]:
    for name in grid:
        if name not in valid:
            hint = f" {nearest(name, valid)}" if valid else ""
            yield (*path, name), f'{owner} has no parameter "{name}".{hint}'
