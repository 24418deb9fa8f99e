"""Which settings of which estimators can share their work."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from fitrank.models.fitting import Answers, takes_codes
from fitrank.models.identity import describe
from fitrank.models.sample import Sample
from fitrank.models.settings import Setting
from fitrank.models.sharing import boosting, kernels, linear, neighbours, trees


@dataclass(frozen=True)
class Sharing:
    """Estimators that differ only in `axes`, and for which it `applies`, go through `run` together.

    `run` yields the answers of each in turn. When it raises, they are fitted one by one, so it
    need not explain bad parameters or unsuitable data. It must not accept what a fit would refuse.
    """

    axes: tuple[str, ...]
    applies: Callable[[Any], bool]
    run: Callable[[Sequence[Any], Sample], Iterator[Answers]]


def _count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def _positive(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < float("inf")


def _tree(model: Any) -> bool:
    # Pruning and best-first growth both make a tree's depth say less about its path.
    plain = not model.ccp_alpha and model.max_leaf_nodes is None
    return plain and (model.max_depth is None or _count(model.max_depth))


def _forest(model: Any) -> bool:
    whole = model.max_samples is None and not model.oob_score
    balance = getattr(model, "class_weight", None) in (None, "balanced")
    return _tree(model) and _count(model.n_estimators) and whole and balance


def _neighbours(model: Any) -> bool:
    return _count(model.n_neighbors) and model.weights in ("uniform", "distance")


def _kernel(model: Any) -> bool:
    plain = model.kernel in ("linear", "rbf") and getattr(model, "probability", False) is not True
    return plain and (model.gamma in ("scale", "auto") or _positive(model.gamma))


def _ridge(model: Any) -> bool:
    return _positive(model.alpha) and model.solver in ("auto", "cholesky") and not model.positive


def _coordinate_descent(model: Any) -> bool:
    plain = model.selection == "cyclic" and model.precompute is False and _count(model.max_iter)
    mixed = _positive(model.l1_ratio) and model.l1_ratio <= 1
    return plain and mixed and _positive(model.alpha) and _positive(model.tol)


def _staged(rounds: str) -> Sharing:
    def applies(model: Any) -> bool:
        return _count(getattr(model, rounds)) and model.loss != "exponential"

    return Sharing((rounds,), applies, boosting.staged(rounds))


def _lightgbm(model: Any) -> bool:
    # Dropout rewrites earlier trees, and the rounds have many other names that would override ours.
    aliases = ("boost", "num_it", "n_iter", "num_tree", "num_round", "nround", "max_iter", "num_bo")
    renamed = any(
        name.startswith(aliases) for name in model.get_params().keys() - {"boosting_type"}
    )
    return _count(model.n_estimators) and model.boosting_type == "gbdt" and not renamed


def _xgboost(model: Any) -> bool:
    usual = model.objective in ("binary:logistic", "multi:softprob", "reg:squarederror")
    return _count(model.n_estimators) and model.booster in (None, "gbtree") and usual


_FOREST = Sharing(("n_estimators", "max_depth"), _forest, trees.forests)
_BY_STEM = {
    "DecisionTree": Sharing(("max_depth",), _tree, trees.single_trees),
    "RandomForest": _FOREST,
    "ExtraTrees": _FOREST,
    "GradientBoosting": _staged("n_estimators"),
    "HistGradientBoosting": _staged("max_iter"),
    "LGBM": Sharing(("n_estimators",), _lightgbm, boosting.truncated),
    "XGB": Sharing(("n_estimators",), _xgboost, boosting.truncated),
    "KNeighbors": Sharing(("n_neighbors", "weights"), _neighbours, neighbours.one_query),
    "SVC": Sharing(("C", "class_weight"), _kernel, kernels.one_matrix),
    "SVR": Sharing(("C", "epsilon"), _kernel, kernels.one_matrix),
    "Lasso": Sharing(("alpha",), _coordinate_descent, linear.one_gram_matrix),
    "ElasticNet": Sharing(("alpha", "l1_ratio"), _coordinate_descent, linear.one_gram_matrix),
    "Ridge": Sharing(("alpha",), _ridge, linear.ridges),
}


def stem(estimator: Any) -> str:
    """The class's name without its task, so that one entry serves classifier and regressor."""
    name = type(estimator).__name__
    return (
        name
        if name.startswith("Ridge")
        else name.removesuffix("Classifier").removesuffix("Regressor")
    )


def sharing_for(blueprint: Setting) -> Sharing | None:
    estimator = blueprint.model.estimator
    sharing = _BY_STEM.get(stem(estimator))
    if not sharing or blueprint.calibrate or blueprint.early_stopping:
        return None
    return sharing if takes_codes(estimator) and sharing.applies(estimator) else None


def share_key(blueprint: Setting) -> str:
    """Equal for blueprints whose models can be fitted together."""
    if not (sharing := sharing_for(blueprint)):
        return blueprint.key
    steps = [step.key for step in blueprint.steps]
    return f"{steps}{describe(blueprint.model.estimator, without=sharing.axes)}"
