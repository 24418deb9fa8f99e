"""Parameters that scikit-learn has retired, and that users' files still set."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from sklearn.base import clone
lazy from sklearn.linear_model import LogisticRegression

from fitrank.errors import ConfigError

# n_jobs never changed a logistic regression's result.
_GONE = ("penalty", "n_jobs")
_L1_RATIO = frozendict(l1=1.0, l2=0.0)


def retired_parameters(estimator: Any) -> list[str]:
    """The names that `configured` takes, though the estimator no longer lists them."""
    return [prefix + name for prefix in _logistic(estimator) for name in _GONE]


def configured(estimator: Any, params: Mapping[str, Any]) -> Any:
    """An unfitted copy with these parameters, the retired ones in today's terms."""
    own = clone(dict(params), safe=False)
    gone = {name: own.pop(name) for name in retired_parameters(estimator) if name in own}
    estimator = clone(estimator).set_params(**own)
    for prefix, model in _logistic(estimator).items():
        # Any other C is left for scikit-learn to refuse by its name.
        if isinstance(model.C, Real) and float(model.C) > 0 and model.alpha == 1:
            model.set_params(alpha=1 / model.C, C="deprecated")
        match gone.get(f"{prefix}penalty", "elasticnet"):
            case None:
                model.set_params(alpha=0.0)
            case "l1" | "l2" as penalty:
                model.set_params(l1_ratio=_L1_RATIO[penalty])
            case penalty if penalty != "elasticnet":
                raise ConfigError(f"penalty is {penalty!r}. Choose l1, l2, elasticnet or null.")
    return estimator


def _logistic(estimator: Any) -> dict[str, Any]:
    """Each logistic regression within an estimator, by the prefix of its parameters."""
    inner = {f"{name}__": value for name, value in estimator.get_params().items()}
    return {
        prefix: value
        for prefix, value in ({"": estimator} | inner).items()
        if isinstance(value, LogisticRegression) and hasattr(value, "C")
    }
