"""What the rest of a configuration says about a task that it leaves open."""

from contextlib import suppress

lazy from sklearn.base import BaseEstimator, is_classifier

from fitrank.config import Config, ModelSpec
from fitrank.errors import ConfigError
from fitrank.metrics import get_metric
lazy from fitrank.benchmark.choices import family_for


def wants_classes(config: Config) -> bool:
    """Whether it asks for something that only classification has, such as a threshold."""
    decision, evaluation = config.decision, config.evaluation
    costs = decision.costs
    return config.task is None and bool(
        config.data.positive is not None
        or decision.threshold not in (None, "auto")
        or (costs and costs.under is None)
        or any(map(_scores_classes, [evaluation.primary_metric, *(evaluation.metrics or ())]))
        or any(spec.calibrate or _only_classifies(spec, config) for spec in config.models or ())
    )


def _scores_classes(name: str | None) -> bool:
    with suppress(ConfigError):
        return name is not None and "regression" not in get_metric(name).fields
    return False


def _only_classifies(spec: ModelSpec, config: Config) -> bool:
    with suppress(ConfigError):
        family = family_for(spec, config, "classification")
        if spec.estimator is None and not spec.class_:
            return "regression" not in family.tasks
        estimator, _ = family.build("classification")
        return isinstance(estimator, BaseEstimator) and bool(is_classifier(estimator))
    return False
