"""A guess at how long a fit takes. It orders the work until a measurement replaces it."""

from math import log2

from fitrank.models.fitting import CALIBRATION_FOLDS
from fitrank.models.settings import Setting
from fitrank.models.sharing.catalogue import stem

UNKNOWN_S = 0.5


def effort(blueprint: Setting, n_rows: int, n_columns: int, n_classes: int) -> float:
    """Seconds on one core, to within a factor of a few."""
    try:
        seconds = _model_effort(blueprint, n_rows, n_columns, n_classes)
    except TypeError, ValueError:
        # A parameter of the wrong kind, which the fit will report.
        seconds = UNKNOWN_S
    return (0.002 + seconds) * (CALIBRATION_FOLDS if blueprint.calibrate else 1)


def _model_effort(blueprint: Setting, n: int, p: int, n_classes: int) -> float:
    model = blueprint.model.estimator
    name, cells, depth = stem(model), n * p, log2(n + 2)
    per_round = n_classes if n_classes > 2 else 1
    levels = min(getattr(model, "max_depth", None) or depth, depth)
    match name:
        case "DecisionTree":
            return 2e-8 * cells * levels
        case "RandomForest" | "ExtraTrees":
            tried = p**0.5 if model.max_features in ("sqrt", "log2") else p
            per_cell = 3e-8 if name == "RandomForest" else 1.2e-8
            return float(model.n_estimators * (4e-4 + per_cell * n * tried * levels))
        case "GradientBoosting":
            return float(model.n_estimators * per_round * (5e-4 + 3e-8 * cells * levels))
        case "HistGradientBoosting":
            return float(min(model.max_iter, 400) * per_round * (1.5e-3 + 5e-9 * cells))
        case "LGBM" | "XGB":
            rounds = model.n_estimators or 100
            if blueprint.early_stopping:
                rounds = min(rounds, depth**2 / 10 / (model.learning_rate or 0.3))
            leaves = min(getattr(model, "num_leaves", 63), n / 20) / 31
            return float(rounds * per_round * (4e-4 * leaves + 3e-9 * cells * leaves**0.3))
        case "KNeighbors":
            return 2e-10 * n * n * (p + 10) / 4
        case "SVC" | "SVR":
            return float(5e-10 * n * n * (p + 20) * (1 + model.C) ** 0.3)
        case "MLP":
            return 1e-3 * n
        case "LogisticRegression":
            return 0.005 + 5e-8 * cells * per_round
        case "LinearRegression" | "Ridge" | "Lasso" | "ElasticNet" | "GaussianNB":
            return 2e-8 * cells * (1 + p / 100)
    return UNKNOWN_S
