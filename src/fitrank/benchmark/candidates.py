"""Models crossed with reductions, each with its settings and a pipeline for every setting."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf, prod
from typing import Any

from sklearn.model_selection import ParameterGrid, ParameterSampler
lazy from scipy import stats

from fitrank.benchmark.choices import family_for, grids_for
from fitrank.benchmark.preprocessing import Preprocessing
from fitrank.benchmark.reading import Frames
from fitrank.candidates import Candidate
from fitrank.config import Config, ModelSpec, Range, ReductionSpec
from fitrank.data import Dataset, find_label
from fitrank.errors import ConfigError
from fitrank.models import (
    Family,
    Grid,
    Setting,
    get_reduction,
    make_settings,
    placed,
    seeded,
    takes_weights,
)
from fitrank.tables import Column

MAX_SETTINGS = 20_000
# A reduction or a calibration makes a candidate less simple than the same model without.
_EXTRA_STEP = 0.25
_UNWEIGHTED = "It takes no row weights, so it is fitted without them. Its scores are weighted."


def make_candidates(
    config: Config, dataset: Dataset, inputs: tuple[Column, ...], frames: Frames
) -> list[Candidate[Setting]]:
    """Each model with each reduction, in the configuration's order."""
    preprocessing = Preprocessing(config, inputs, dataset.table.frame, frames.text_dtypes)
    specs, classes = config.models or [], dataset.target.classes.tolist()
    families = [family_for(spec, config, str(config.task)) for spec in specs]
    names = _distinct([family.name for family in families])
    reduction_names = _distinct([reduction.name for reduction in config.reduction])
    candidates, room = [], MAX_SETTINGS
    for name, spec, family in zip(names, specs, families, strict=True):
        for reduction_name, reduction in zip(reduction_names, config.reduction, strict=True):
            try:
                settings = _settings(config, spec, family, reduction, preprocessing, classes, room)
            except ConfigError as error:
                raise ConfigError(f"{name}: {error}") from None
            room -= len(settings)
            extras = (reduction.name != "none") + bool(spec.calibrate)
            unweighted = config.data.weight and not takes_weights(settings[0].model.estimator)
            candidates.append(
                Candidate(
                    name,
                    reduction_name,
                    family.complexity + _EXTRA_STEP * extras,
                    settings,
                    notes=(_UNWEIGHTED,) if unweighted else (),
                    promise=family.promise,
                )
            )
    return candidates


def _distinct(names: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return distinct


def _settings(
    config: Config,
    spec: ModelSpec,
    family: Family,
    reduction: ReductionSpec,
    preprocessing: Preprocessing,
    classes: Sequence[Any],
    room: int,
) -> tuple[Setting, ...]:
    task, seed = str(config.task), config.project.random_state
    estimator, grid = family.build(task)
    transformer, options = get_reduction(reduction.name).build(task)
    options = options if reduction.options is None else reduction.options
    tried = _to_try(config, grids_for(spec, grid), options)
    if len(tried) > room:
        raise ConfigError(f"The run would pass the limit of {MAX_SETTINGS:,} settings.")

    form = spec.preprocessing or family.form
    if transformer is not None and form not in ("none", "smooth"):
        # A reduction works on magnitudes, which category codes are not.
        form = "scaled"
    steps, needs = preprocessing.steps_for(estimator, form, named=bool(family.grids))
    if transformer is not None:
        steps = [*steps, ("reduction", seeded(transformer, seed))]
    steps = [*steps, ("model", seeded(estimator, seed).set_params(**needs))]
    usable = [placed(steps, {k: _usable(k, v, classes) for k, v in each.items()}) for each in tried]
    made = make_settings(
        steps,
        usable,
        calibrate=spec.calibrate,
        early_stopping=spec.early_stopping,
        target=spec.target,
    )
    shown = ({key.removeprefix("model__"): value for key, value in each.items()} for each in tried)
    return tuple(replace(each, params=params) for each, params in zip(made, shown, strict=True))


def _to_try(config: Config, grids: Sequence[Grid], options: Grid) -> list[dict[str, Any]]:
    reduced = {f"reduction__{name}": _values(values) for name, values in options.items()}
    grids = [{f"model__{k}": _values(v) for k, v in grid.items()} | reduced for grid in grids]
    evaluation, seed = config.evaluation, config.project.random_state
    if evaluation.search == "random":
        return _expanded(grids, evaluation.n_iter, seed)
    # A race draws from the grids that have ranges, and takes the others whole.
    ranged = [grid for grid in grids if _has_range(grid)]
    listed = [grid for grid in grids if not _has_range(grid)]
    drawn = _expanded(ranged, evaluation.n_iter, seed) if ranged else []
    return _expanded(listed, None, seed) + drawn


def _expanded(grids: Sequence[Grid], draws: int | None, seed: int) -> list[dict[str, Any]]:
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
    if inf > size >= 2**63:
        raise ConfigError(f"That makes {size:.1e} settings, too many to draw from. Use ranges.")
    drawn = ParameterSampler(list(grids), int(count), random_state=seed)
    return [{k: v.item() if hasattr(v, "item") else v for k, v in each.items()} for each in drawn]


def _size(grid: Mapping[str, Any]) -> float:
    return prod(inf if hasattr(values, "rvs") else len(values) for values in grid.values())


def _has_range(grid: Mapping[str, Any]) -> bool:
    return any(hasattr(values, "rvs") for values in grid.values())


def _values(values: Any) -> Any:
    if not isinstance(values, Range):
        return values if hasattr(values, "rvs") else list(values)
    if values.low == values.high:
        return [values.low]
    if values.kind == "integer":
        return stats.randint(int(values.low), int(values.high) + 1)
    if values.kind == "log_uniform":
        return stats.loguniform(values.low, values.high)
    return stats.uniform(values.low, values.high - values.low)


def _usable(key: str, value: Any, classes: Sequence[Any]) -> Any:
    """YAML does not know that the key `1` or `yes` is meant as a class label."""
    if not (key.endswith("class_weight") and isinstance(value, dict)):
        return value
    places = {label: find_label(label, classes) for label in value}
    return {label if at is None else classes[at]: value[label] for label, at in places.items()}
