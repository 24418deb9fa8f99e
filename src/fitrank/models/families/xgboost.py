"""XGBoost, which can predict from its first rounds."""

from collections.abc import Iterator, Sequence
from typing import Any

from fitrank.errors import ConfigError
from fitrank.metrics import Output
from fitrank.models.family import Family, Sharing, Stopping, is_count
from fitrank.models.outputs import most_probable, of_probabilities
from fitrank.models.sample import Sample
from fitrank.models.stored.xgboost import xgboost

# Not rate_drop or one_drop, which rewrite earlier trees under any booster.
_SAFE = (
    *("booster", "colsample_bylevel", "colsample_bynode", "colsample_bytree", "enable_categorical"),
    *("feature_types", "gamma", "grow_policy", "learning_rate", "max_bin", "max_cat_threshold"),
    *("max_cat_to_onehot", "max_delta_step", "max_depth", "max_leaves", "min_child_weight"),
    *("monotone_constraints", "n_jobs", "objective", "reg_alpha", "reg_lambda"),
    *("scale_pos_weight", "subsample", "tree_method", "tweedie_variance_power", "verbosity"),
)
_ESTIMATORS = ("XGBClassifier", "XGBRegressor", "XGBRFClassifier", "XGBRFRegressor")
_OBJECTIVES = (
    *("binary:logistic", "multi:softprob", "reg:squarederror"),
    *("count:poisson", "reg:gamma", "reg:tweedie"),
)


def _first_rounds(models: Sequence[Any], sample: Sample) -> Iterator[Output]:
    longest = sample.fit(max(models, key=lambda model: model.n_estimators))
    predict = longest.predict_proba if sample.n_classes else longest.predict
    for model in models:
        values = predict(sample.X_new, iteration_range=(0, model.n_estimators)).astype(float)
        yield of_probabilities(values) if sample.n_classes else Output(values)


def _adds_trees(model: Any) -> bool:
    usual = model.booster in (None, "gbtree") and model.objective in _OBJECTIVES
    return usual and is_count(model.n_estimators)


def _fit_watched(model: Any, fit: Sample, held: Sample, patience: int) -> int:
    model.set_params(early_stopping_rounds=patience).fit(
        fit.X,
        fit.y,
        sample_weight=fit.weight,
        eval_set=[(held.X, held.y)],
        sample_weight_eval_set=None if held.weight is None else [held.weight],
        verbose=False,
    )
    return int(model.best_iteration) + 1


def _categories(n: int, width: int) -> dict[str, Any]:
    kinds = ["c"] * n + ["q"] * (width - n)
    return {"feature_types": kinds, "enable_categorical": True} if n else {}


def _check_booster(model: Any, sample: Sample) -> None:
    if model.booster == "gblinear" and "c" in (model.feature_types or ()):
        raise ConfigError(
            "booster: gblinear takes no categories, and the table has text columns. Give this "
            "model preprocessing: scaled, which one-hot encodes them."
        )


XGBOOST = Family(
    name="xgboost",
    summary="XGBoost's boosted trees (xgboost extra)",
    classifier="xgboost.XGBClassifier",
    regressor="xgboost.XGBRegressor",
    extra="xgboost",
    grid={"n_estimators": [100, 200], "learning_rate": [0.05, 0.1]},
    keywords=("tweedie_variance_power",),
    complexity=8,
    promise=6,
    seconds=lambda model, size: size.boosting_s(model.n_estimators or 100, 63),
    form="native",
    categories=_categories,
    check=_check_booster,
    needs_codes=True,
    threaded=True,
    sharing=Sharing(axes=("n_estimators",), safe=_SAFE, applies=_adds_trees, run=_first_rounds),
    stopping=Stopping(rounds="n_estimators", fit=_fit_watched),
    output=most_probable,
    stored=xgboost,
    trusted=("xgboost.core.Booster", *(f"xgboost.sklearn.{name}" for name in _ESTIMATORS)),
)
