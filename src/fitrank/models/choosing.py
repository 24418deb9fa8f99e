"""The models that "choose for me" tries on a table of a given shape."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Spec = dict[str, Any]

# The most training rows for which each kind of model is worth its time.
_KERNEL_ROWS = 1_500
_NEIGHBOUR_ROWS = 5_000
_FOREST_ROWS = 10_000
# Past these, in rows times columns times classes, boosting tries fewer settings, and then one.
_LARGE, _HUGE = 5_000_000, 100_000_000
_WIDE = 100
_SAMPLED = {"subsample": 0.8, "subsample_freq": 1}


@dataclass(frozen=True)
class Shape:
    """`spread` is the standard deviation of a numeric target.

    `lopsided` says that the metric counts a rare class for more than its share of the rows.
    `open_ended` says that a time budget, and not the length of the list, will end the search.
    """

    n_rows: int
    n_columns: int
    n_classes: int
    smallest_class: int = 0
    spread: float = 1.0
    lopsided: bool = False
    open_ended: bool = False

    @property
    def work(self) -> int:
        return self.n_rows * self.n_columns * (self.n_classes if self.n_classes > 2 else 1)

    @property
    def balance(self) -> Spec:
        return {"class_weight": [None, "balanced"]} if self.lopsided else {}


def portfolio(shape: Shape) -> tuple[list[Spec], str]:
    """The `models` section, and the reason for it."""
    by_size = {
        "forests": (_FOREST_ROWS, _forests),
        "nearest neighbours": (_NEIGHBOUR_ROWS, _neighbours),
        "kernel methods": (_KERNEL_ROWS, _kernels),
    }
    models = [_linear(shape), _boosted(shape)]
    for most, specs in by_size.values():
        models += specs(shape) if shape.n_rows <= most else ()
    names = ", ".join(model["name"] for model in models)
    reason = (
        f"The models are {names}, which suit {shape.n_rows:,} rows by {shape.n_columns:,} columns."
    )
    if too_slow := [kind for kind, (most, _) in by_size.items() if shape.n_rows > most]:
        reason += f" Left out, as slow at this size: {', '.join(too_slow)}."
    return models, reason


def draws_to_fill(seconds: float) -> int:
    """Enough settings for a budget, given that the race drops most of them after one fold."""
    return int(min(1000, max(20, 4 * seconds)))


def _linear(shape: Shape) -> Spec:
    if not shape.n_classes:
        return {"name": "ridge", "params": {"alpha": [0.1, 1, 10, 100, 1000]}}
    strengths = [1] if shape.work > _LARGE else [0.1, 1, 10, 0.01]
    return {"name": "logistic_regression", "params": {"C": strengths, **shape.balance}}


def _boosted(shape: Shape) -> Spec:
    deep = {"num_leaves": 100, "min_child_samples": 5, "colsample_bytree": 0.7, **_SAMPLED}
    middling = {"num_leaves": 31, "min_child_samples": 10, "colsample_bytree": 0.6}
    modest = {"num_leaves": 10, "min_child_samples": 10, "colsample_bytree": 0.5, **_SAMPLED}
    stumpy = {"num_leaves": 4, "min_child_samples": 10, "colsample_bytree": 0.5, **_SAMPLED}
    random = {"num_leaves": 8, "min_child_samples": 5, "colsample_bytree": 0.8, "extra_trees": True}
    # Where the target has little noise, sampling and penalties only get in the way.
    exact = {"num_leaves": 64, "min_child_samples": 3, "reg_lambda": 0, "learning_rate": 0.1}
    trees: list[Any] = [modest, random, stumpy, exact | {"num_leaves": 16}, middling]
    if shape.n_rows > 3_000:
        trees = [middling, modest, exact, deep, random | {"num_leaves": 31}, stumpy]
    if shape.work > _LARGE:
        trees = [middling] if shape.work > _HUGE else [middling, deep]
    common = {
        "n_estimators": 1500,
        "learning_rate": 0.12 if shape.work > _LARGE else 0.07,
        "reg_lambda": 3,
        # Splitting off one category at a time overfits less than sorting them by the target.
        "max_cat_to_onehot": 32,
    }
    few = (
        {"colsample_bytree": round(max(0.1, 30 / shape.n_columns), 2)}
        if shape.n_columns > _WIDE
        else {}
    )
    tiny = {"min_child_samples": 3} if shape.n_rows < 100 else {}
    grids = [_grid(common | each | few | tiny) | shape.balance for each in trees]
    if shape.open_ended:
        most_leaves = int(min(255, max(8, shape.n_rows / 30)))
        ranges = {
            "n_estimators": [3000],
            "learning_rate": {"log_uniform": [0.02, 0.06]},
            "num_leaves": sorted({min(most_leaves, n) for n in (4, 6, 10, 16, 31, 63, 127, 255)}),
            "min_child_samples": [3, 5, 10, 20, 40],
            "colsample_bytree": [0.3, 0.45, 0.6, 0.8, 1.0],
            "reg_lambda": {"log_uniform": [0.03, 20]},
            "extra_trees": [False, True],
        }
        grids.append(_grid(common | _SAMPLED) | ranges | _grid(few) | shape.balance)
    return {"name": "lightgbm", "params": grids, "early_stopping": True}


def _forests(shape: Shape) -> Iterator[Spec]:
    # Every node holds a number for each class, so many classes need larger leaves to fit in memory.
    leaf = max(1, shape.n_rows * shape.n_classes // 50_000)

    def grid(share: float, least: int) -> Spec:
        tried = share if shape.n_columns * share <= 30 else max(30, int(shape.n_columns**0.5))
        values = {"n_estimators": 120, "max_features": tried, "min_samples_leaf": max(leaf, least)}
        # Class weights change nothing in a leaf of one row.
        return _grid(values) | (shape.balance if least > 1 else {})

    yield {"name": "extra_trees", "params": [grid(1.0, 1), grid(0.4, 4)]}
    yield {"name": "random_forest", "params": grid(0.33, 3)}


def _neighbours(shape: Shape) -> Iterator[Spec]:
    if (sizes := [k for k in (3, 7, 15, 31) if 4 * k < shape.n_rows]) and shape.n_columns <= _WIDE:
        yield {"name": "knn", "params": {"n_neighbors": sizes, "weights": ["distance"]}}


def _kernels(shape: Shape) -> Iterator[Spec]:
    if not shape.n_classes:
        # Both parameters are in the target's units.
        C = [float(f"{each * shape.spread:.2g}") for each in (1, 10)]
        yield {"name": "svr", "params": {"C": C, "epsilon": [float(f"{shape.spread / 10:.2g}")]}}
    elif shape.smallest_class >= 10:
        # Calibrated, so that whichever model is saved gives probabilities.
        yield {"name": "svm", "params": {"C": [1, 10]}, "calibrate": "sigmoid"}


def _grid(values: Spec) -> Spec:
    return {name: [value] for name, value in values.items()}
