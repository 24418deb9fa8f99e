"""What the rest of a configuration says about a task that it leaves open."""

from contextlib import suppress

lazy from sklearn.base import BaseEstimator, is_classifier

from fitrank.config import Config, ModelSpec
from fitrank.errors import ConfigError
from fitrank.metrics import get_metric
from fitrank.models import FAMILIES

# A class is not imported before the table is read, so it goes by its name.
_CLASSIFIERS = ("Classifier", "SVC", "NB", "LogisticRegression", "DiscriminantAnalysis")


def wants_classes(config: Config) -> bool:
    """Whether it asks for something that only classification has, such as a threshold."""
    decision, evaluation = config.decision, config.evaluation
    costs = decision.costs
    return config.task is None and bool(
        config.data.positive is not None
        or decision.threshold not in (None, "auto")
        or (costs and costs.under is None)
        or any(map(_scores_classes, [evaluation.primary_metric, *(evaluation.metrics or ())]))
        or any(map(_is_classifier, config.models or ()))
    )


def _scores_classes(name: str | None) -> bool:
    with suppress(ConfigError):
        return name is not None and "regression" not in get_metric(name).fields
    return False


def _is_classifier(spec: ModelSpec) -> bool:
    if spec.estimator is not None:
        return isinstance(spec.estimator, BaseEstimator) and bool(is_classifier(spec.estimator))
    family = FAMILIES.get(str(spec.name))
    only_classes = family is not None and "regression" not in family.tasks
    return bool(only_classes or spec.calibrate or str(spec.class_).endswith(_CLASSIFIERS))
