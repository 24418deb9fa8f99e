"""What "choose for me" settles, and its counterpart for a configuration that lists models."""

import numpy as np

from fitrank.benchmark.choices import is_auto
from fitrank.config import Config, ModelSpec, changed
from fitrank.data import Dataset, Splits
from fitrank.models import Shape, draws_to_fill, portfolio
from fitrank.tables import Column

# Below this share of an even split, a class is rare enough for class weights to be worth trying.
_RARE = 0.7


def wants_portfolio(config: Config) -> bool:
    return config.models is None or any(map(is_auto, config.models))


def with_defaults(config: Config) -> Config:
    """The defaults that depend on whether the models are listed."""
    chosen, together = wants_portfolio(config), config.data.keep_copies_together
    preprocessing = config.preprocessing
    return changed(
        config,
        data={"keep_copies_together": chosen if together is None else together},
        evaluation={"search": config.evaluation.search or ("race" if chosen else "grid")},
        output={"refit": config.output.refit or ("all" if chosen else "train")},
        preprocessing=("auto" if chosen else {}) if preprocessing is None else preprocessing,
    )


def with_portfolio(
    config: Config, dataset: Dataset, splits: Splits, inputs: tuple[Column, ...]
) -> tuple[Config, str]:
    """With the models that suit the table, and the reason for them."""
    shape, evaluation = _shape(config, dataset, splits, inputs), config.evaluation
    if shape.open_ended and "n_iter" not in evaluation.model_fields_set:
        assert evaluation.time_budget is not None
        config = changed(config, evaluation={"n_iter": draws_to_fill(evaluation.time_budget)})
    specs, reason = portfolio(shape)
    chosen, listed = [ModelSpec.model_validate(spec) for spec in specs], config.models or []
    # The user's own come first, so that they keep their names.
    return changed(config, models=[*(s for s in listed if not is_auto(s)), *chosen]), reason


def _shape(config: Config, dataset: Dataset, splits: Splits, inputs: tuple[Column, ...]) -> Shape:
    target, decision = dataset.target, config.decision
    n_classes, metric = len(target.classes), str(config.evaluation.primary_metric)
    family = metric.partition("@")[0]
    rare = n_classes > 0 and target.counts.min() < _RARE * len(dataset) / n_classes
    by_class = family.endswith(("macro", "balanced_accuracy", "corrcoef", "kappa"))
    by_class |= family in ("f1", "fbeta", "recall", "jaccard")
    # A tuned threshold does the work of class weights.
    lopsided = bool(rare and by_class and decision.threshold is None and not decision.costs)
    y, evaluation = target.values[splits.train], config.evaluation
    return Shape(
        len(y),
        len(inputs),
        n_classes,
        int(np.bincount(y, minlength=n_classes).min()) if n_classes else 0,
        float(y.std()) or 1.0,
        lopsided,
        open_ended=evaluation.time_budget is not None and evaluation.search == "race",
    )
