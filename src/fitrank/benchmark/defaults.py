"""What "choose for me" settles, and its counterpart for a configuration that lists models."""

from typing import Any

import numpy as np

from fitrank.benchmark.choices import is_auto
from fitrank.benchmark.features import forecasts_for
from fitrank.config import Config, ModelSpec, changed
from fitrank.data import Dataset, Splits
from fitrank.metrics import Metric, get_metric
from fitrank.models import Shape, draws_to_fill, portfolio
from fitrank.tables import Column

# Below this share of an even split, a class is rare enough for class weights to be worth trying.
_RARE = 0.7
_SKEWED = 0.8
_ABSOLUTE = (
    "mean_absolute_error",
    "median_absolute_error",
    "d2_absolute_error_score",
    "wape",
    "mase",
)
_RATIOS = (
    "mean_absolute_percentage_error",
    "root_mean_squared_log_error",
    "mean_squared_log_error",
)
_POWERS = frozendict(mean_poisson_deviance=1, mean_tweedie_deviance=1.5, mean_gamma_deviance=2)


def wants_portfolio(config: Config) -> bool:
    return config.models is None or any(map(is_auto, config.models))


def with_defaults(config: Config) -> Config:
    """The defaults that depend on whether the models are listed."""
    chosen, together = wants_portfolio(config), config.data.keep_copies_together
    preprocessing, blend = config.preprocessing, config.evaluation.blend
    return changed(
        config,
        data={"keep_copies_together": chosen if together is None else together},
        evaluation={
            "search": config.evaluation.search or ("race" if chosen else "grid"),
            "blend": chosen if blend is None else blend,
        },
        output={"refit": config.output.refit or ("all" if chosen else "train")},
        preprocessing=("auto" if chosen else {}) if preprocessing is None else preprocessing,
    )


def with_portfolio(
    config: Config, dataset: Dataset, splits: Splits, inputs: tuple[Column, ...]
) -> tuple[Config, str]:
    """With the models that suit the table, and the reason for them."""
    evaluation, y = config.evaluation, dataset.target.values[splits.train]
    metric = get_metric(str(evaluation.primary_metric))
    traits = _of_classes if len(dataset.target.classes) else _of_numbers
    shape = Shape(
        n_rows=len(y),
        n_columns=len(inputs),
        # Of every row, since the saved model is fitted on the test rows too.
        least=float(dataset.target.values.min()),
        seconds=evaluation.time_budget if evaluation.search == "race" else None,
        **traits(config, metric, y),
    )
    if shape.seconds and "n_iter" not in evaluation.model_fields_set:
        config = changed(config, evaluation={"n_iter": draws_to_fill(shape.seconds)})
    specs, reason = portfolio(shape)
    if forecasts := forecasts_for(config, dataset, inputs):
        specs += [{"name": name} for name in forecasts]
        reason += f" The rows are series, so these compete too: {', '.join(forecasts)}."
    steps_of_own = {} if config.preprocessing == "auto" else {"preprocessing": None}
    chosen = [ModelSpec.model_validate(spec | steps_of_own) for spec in specs]
    # The user's own come first, so that they keep their names.
    listed = [spec for spec in config.models or () if not is_auto(spec)]
    return changed(config, models=[*listed, *chosen]), reason


def _of_classes(config: Config, metric: Metric, y: np.ndarray) -> dict[str, Any]:
    counts, decision = np.bincount(y, minlength=2), config.decision
    rare = counts.min() < _RARE * counts.mean()
    by_class = metric.family.endswith(("macro", "balanced_accuracy", "corrcoef", "kappa"))
    by_class |= metric.family in ("f1", "fbeta", "recall", "jaccard")
    # A tuned threshold does the work of class weights.
    lopsided = bool(rare and by_class and decision.threshold is None and not decision.costs)
    return {"n_classes": len(counts), "lopsided": lopsided}


def _of_numbers(config: Config, metric: Metric, y: np.ndarray) -> dict[str, Any]:
    costs = config.decision.costs
    quantile = 0.5 if metric.family in _ABSOLUTE else None
    if metric.family == "pinball":
        quantile = metric.argument
    elif metric.needs_costs and costs and costs.under and costs.over:
        quantile = round(costs.under / (costs.under + costs.over), 4)
    power = metric.argument if metric.argument is not None else _POWERS.get(metric.family)
    skew = np.mean(((y - y.mean()) / (y.std() or 1)) ** 3)
    return {
        "skewed": bool(skew > _SKEWED or metric.family in _RATIOS),
        "quantile": quantile if quantile and quantile < 1 else None,
        "power": power if metric.family in _POWERS and power and power >= 1 else None,
    }
