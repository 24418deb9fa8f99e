"""Models crossed with reductions, each with its settings and a pipeline for every setting."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from scipy import stats

from fitrank.benchmark.choices import ModelChoice, ReductionChoice
from fitrank.benchmark.preprocessing import Preprocessing
from fitrank.candidates import Candidate
from fitrank.config import Config, Range
from fitrank.data import find_label
from fitrank.errors import ConfigError
from fitrank.models import MAX_SETTINGS, Setting, make_settings, seeded, settings_of, takes_weights

# A reduction or a calibration makes a candidate less simple than the same model without.
_EXTRA_STEP = 0.25


def make_candidates(
    config: Config,
    models: Sequence[ModelChoice],
    reductions: Sequence[ReductionChoice],
    preprocessing: Preprocessing,
    classes: Sequence[Any],
) -> list[Candidate[Setting]]:
    """Each model with each reduction, in the configuration's order."""
    model_names = _distinct([choice.family.name for choice in models])
    reduction_names = _distinct([choice.name for choice in reductions])
    candidates, total = [], 0
    for name, model in zip(model_names, models, strict=True):
        for reduction_name, reduction in zip(reduction_names, reductions, strict=True):
            try:
                settings = _settings(config, model, reduction)
                if (total := total + len(settings)) > MAX_SETTINGS:
                    raise ConfigError(f"The run would pass the limit of {MAX_SETTINGS:,} settings.")
            except ConfigError as error:
                raise ConfigError(f"{name}: {error}") from None
            shown = tuple({k.removeprefix("model__"): v for k, v in s.items()} for s in settings)
            built = _built(config, model, reduction, preprocessing, settings, classes)
            made = tuple(replace(s, params=p) for s, p in zip(built, shown, strict=True))
            extras = (reduction.transformer is not None) + bool(model.spec.calibrate)
            complexity = model.family.complexity + _EXTRA_STEP * extras
            notes = tuple(_notes(config, made[0].model.estimator))
            candidates.append(
                Candidate(
                    name,
                    reduction_name,
                    complexity,
                    made,
                    notes=notes,
                    promise=model.family.promise,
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
    config: Config, model: ModelChoice, reduction: ReductionChoice
) -> list[dict[str, Any]]:
    reduced = {f"reduction__{name}": _values(values) for name, values in reduction.grid.items()}
    grids = [{f"model__{k}": _values(v) for k, v in grid.items()} | reduced for grid in model.grids]
    evaluation, seed = config.evaluation, config.project.random_state
    if evaluation.search == "random":
        return settings_of(grids, evaluation.n_iter, seed)
    # A race draws from the grids that have ranges, and takes the others whole.
    ranged = [grid for grid in grids if _has_range(grid)]
    listed = [grid for grid in grids if not _has_range(grid)]
    drawn = settings_of(ranged, evaluation.n_iter, seed) if ranged else []
    return settings_of(listed, None, seed) + drawn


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


def _built(
    config: Config,
    model: ModelChoice,
    reduction: ReductionChoice,
    preprocessing: Preprocessing,
    settings: Sequence[Mapping[str, Any]],
    classes: Sequence[Any],
) -> tuple[Setting, ...]:
    seed, spec = config.project.random_state, model.spec
    # A reduction works on magnitudes, which category codes are not.
    form = model.family.form if reduction.transformer is None else "scaled"
    steps, needs = preprocessing.steps_for(model.estimator, form, named=bool(model.family.grids))
    if reduction.transformer is not None:
        steps = [*steps, ("reduction", seeded(reduction.transformer, seed))]
    steps = [*steps, ("model", seeded(model.estimator, seed).set_params(**needs))]
    usable = [{key: _usable(key, value, classes) for key, value in s.items()} for s in settings]
    options = {"calibrate": spec.calibrate, "early_stopping": spec.early_stopping}
    return tuple(make_settings(steps, usable, **options))


def _usable(key: str, value: Any, classes: Sequence[Any]) -> Any:
    """YAML does not know that the key `1` or `yes` is meant as a class label."""
    if not (key.endswith("class_weight") and isinstance(value, dict)):
        return value
    places = {label: find_label(label, classes) for label in value}
    return {label if at is None else classes[at]: value[label] for label, at in places.items()}


def _notes(config: Config, estimator: Any) -> Iterator[str]:
    if config.data.weight and not takes_weights(estimator):
        yield "It takes no row weights, so it is fitted without them. Its scores are weighted."
