"""The portfolio: a few unlike learners with strong defaults, chosen by the table's shape.

Each is a candidate of its own, so that the blend can draw on all of them. Apart from the boosters'
rounds, and the penalties that one fit serves, there is little to search.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fitrank.models.family import Size

type Spec = dict[str, Any]

# Training rows. Up to the first, every fold shares one number of rounds, which spends no rows on
# watching the loss. Past it, stopping early costs less.
_FEW_ROWS, _SMALL_ROWS, _FOREST_ROWS, _KERNEL_ROWS = 1_000, 5_000, 10_000, 20_000
# Rows times columns times classes. Past each, fewer models are worth their time.
_MEDIUM, _LARGE, _HUGE = 1_500_000, 5_000_000, 100_000_000
_WIDE = 150
_SAMPLED = frozendict(subsample=0.8, subsample_freq=1)


@dataclass(frozen=True, kw_only=True)
class Shape(Size):
    """The size of the training rows, and what else bears on the choice."""

    lopsided: bool = False
    """The metric counts a rare class for more than its share of the rows."""
    least: float = -1.0
    """The smallest value of a numeric target."""
    skewed: bool = False
    """The target has a long tail to the right, or the metric measures errors as ratios."""
    quantile: float | None = None
    """The quantile that the metric rewards, if that is not the mean."""
    power: float | None = None
    """Of the metric, if it is a deviance that takes only positive predictions."""
    seconds: float | None = None
    """The time budget, if it and not the length of the list will end the search."""

    @property
    def work(self) -> int:
        return self.cells * self.outputs

    @property
    def wide(self) -> bool:
        return self.n_columns > _WIDE

    @property
    def multiplicative(self) -> bool:
        return self.least >= 0 and (self.skewed or self.power is not None)

    @property
    def patience(self) -> int:
        """How many times its usual effort each learner can spend within the budget."""
        usual_s = 4 + self.work / 15_000
        return int(min(4, max(1, (self.seconds or 0) / usual_s / 3)))


def portfolio(shape: Shape) -> tuple[list[Spec], str]:
    """The `models` section, and the reason for it."""
    models = [*_linear(shape), *_boosted(shape)]
    limits = {
        "additive models": (_additive, not shape.wide and shape.work <= _MEDIUM),
        "kernel models": (_kernels, shape.n_rows <= _KERNEL_ROWS and shape.work <= _LARGE),
        "forests": (_forests, shape.n_rows <= _FOREST_ROWS and shape.work <= _LARGE),
    }
    for specs, fits in limits.values():
        models += specs(shape) if fits else ()
    if shape.patience > 1 and shape.work <= _MEDIUM:
        models += _networks(shape)
    names = Counter(model["name"] for model in models)
    columns = f"{shape.n_columns:,} column{'s' * (shape.n_columns != 1)}"
    reason = f"The models are {', '.join(names)}, which suit {shape.n_rows:,} rows by {columns}."
    if twice := next((name for name, count in names.items() if count > 1), None):
        reason += f" A name such as {twice}_2 is the same model, set up another way."
    if shape.multiplicative:
        reason += " Some let effects multiply, which suits this target."
    if too_slow := [kind for kind, (_, fits) in limits.items() if not fits]:
        reason += f" Left out, as slow at this size: {', '.join(too_slow)}."
    return models, reason


def draws_to_fill(seconds: float) -> int:
    """Enough settings for a budget, given that the race drops most of them after one fold."""
    return int(min(1000, max(20, 4 * seconds)))


def _spec(shape: Shape, name: str, params: Any, target: str = "standard", **options: Any) -> Spec:
    """A target in standard units makes every penalty and tolerance independent of the user's."""
    rescaled = {} if shape.n_classes else {"target": target}
    return {"name": name, "params": params, **rescaled, **options}


def _balance(shape: Shape, prefix: str = "") -> Spec:
    return {f"{prefix}class_weight": [None, "balanced"]} if shape.lopsided else {}


def _grid(values: Spec) -> Spec:
    return {name: [value] for name, value in values.items()}


def _linear(shape: Shape) -> Iterator[Spec]:
    # The first keeps the columns as they are, since bending them would spoil an exact linear law.
    form = {"preprocessing": "smooth"} if shape.work <= _LARGE else {}
    sparse = shape.wide and shape.work <= _LARGE
    if shape.n_classes:
        alphas = [1] if shape.work > _LARGE else [*[1000] * shape.wide, 100, 10, 1, 0.1]
        yield _spec(shape, "logistic_regression", {"alpha": alphas} | _balance(shape))
        if sparse:
            few = {"alpha": [round(share * shape.n_rows**0.5, 2) for share in (1, 0.5, 0.2)]}
            params = few | {"l1_ratio": [0.9], "tol": [0.001]} | _balance(shape)
            yield _spec(shape, "logistic_regression", params, **form)
    elif shape.power is not None:
        params = {"alpha": [round(total / shape.n_rows, 8) for total in (100, 10, 0.1)]}
        yield _spec(shape, "tweedie", params | {"power": [shape.power]}, "relative", **form)
    else:
        alphas = [10_000, 1000, 300, 100, 30, 10, 3, 1, 0.1, 0.01, 0.001, 1e-4, 1e-5, 1e-6]
        yield _spec(shape, "ridge", {"alpha": alphas[:: 4 if shape.work > _LARGE else 1]})
        if sparse:
            params = {"alpha": [0.2, 0.1, 0.05, 0.02], "l1_ratio": [0.9], "tol": [0.001]}
            yield _spec(shape, "elastic_net", params, **form)


def _additive(shape: Shape) -> Iterator[Spec]:
    pieces = {"splines__n_pieces": [8 if shape.n_rows <= _FEW_ROWS else 16]}
    alphas = [50, 10, 2, 0.3] if shape.n_classes else [300, 100, 30, 10, 3, 1, 0.1, 0.01]
    params = pieces | {"linear__alpha": alphas} | _balance(shape, "linear__")
    if shape.power is None:
        yield _spec(shape, "gam", params)
    if shape.multiplicative and shape.least > 0:
        yield _spec(shape, "gam", params, "log")
    if shape.multiplicative and (shape.least == 0 or shape.power is not None):
        alphas = [round(total / shape.n_rows, 8) for total in (200, 30, 3)]
        yield _spec(shape, "poisson_gam", pieces | {"linear__alpha": alphas}, "relative")


def _kernels(shape: Shape) -> Iterator[Spec]:
    alphas = [0.3, 0.03, 0.003] if shape.n_classes else [1, 0.3, 0.1, 0.01, 0.001, 1e-4, 1e-6]
    params = {
        "kernel__n_components": [300 * shape.patience],
        "kernel__gamma": [0.1, 0.5],
        "linear__alpha": alphas,
    } | _balance(shape, "linear__")
    if shape.power is None:
        yield _spec(shape, "nystroem", params)
    if shape.multiplicative and shape.least > 0:
        yield _spec(shape, "nystroem", params | {"kernel__gamma": [0.2]}, "log")


def _forests(shape: Shape) -> Iterator[Spec]:
    def grid(share: float, leaf: int) -> Spec:
        tried = share if shape.n_columns * share <= 30 else max(30, int(2 * shape.n_columns**0.5))
        # Every node holds a number for each class, so many classes need larger leaves.
        leaf = max(leaf, shape.n_rows * shape.n_classes // 50_000)
        trees = (80 if shape.n_rows <= _FEW_ROWS else 50) * shape.patience
        values = {"n_estimators": trees, "max_features": tried, "min_samples_leaf": leaf}
        return _grid(values | ({} if shape.power is None else {"criterion": "poisson"}))

    target = "standard" if shape.power is None else "relative"
    # Leaves of one row suit a target with little noise, which the boosters are slow to follow.
    exact = grid(0.5, 2 if shape.n_classes == 2 else 1) if shape.n_classes else grid(1.0, 1)
    yield _spec(shape, "extra_trees", exact, target)
    if shape.patience > 1:
        yield _spec(shape, "random_forest", grid(0.33, 3) | _balance(shape), target)


def _networks(shape: Shape) -> Iterator[Spec]:
    batch = min(128, max(1, shape.n_rows // 4))
    values = {
        "hidden_layer_sizes": [128, 64],
        "batch_size": batch,
        "learning_rate_init": 0.003,
        "max_iter": max(40, 1000 * batch // shape.n_rows),
    }
    # scikit-learn divides the penalty by the size of a batch, and not by the number of rows.
    alphas = [round(total * batch / shape.n_rows, 6) for total in (30, 3)]
    if shape.power is None:
        yield _spec(shape, "mlp", _grid(values) | {"alpha": alphas}, preprocessing="smooth")


def _boosted(shape: Shape) -> Iterator[Spec]:
    few, small = shape.n_rows <= _FEW_ROWS, shape.n_rows <= _SMALL_ROWS
    # With many rows, sampling them mostly hides the rare values that tell.
    usual = _trees(12 if few else 24, 10, 0.5, 3, 0.05) | _SAMPLED
    usual = usual if small else _trees(31, 10, 0.5, 3, 0.05)
    random = _trees(6 if small else 16, 3, 0.6, 1, 0.1) | {"extra_trees": True}
    deep = _trees(64 if small else 100, 3, 0.9, 0.1, 0.08) | _SAMPLED
    matching = _trees(12 if small else 31, 5, 0.5, 1, 0.06) | _SAMPLED | _objective(shape)
    if shape.work > _LARGE:
        # One candidate, so that the race finishes only the better of the two.
        aim = _objective(shape) if shape.quantile else {}
        middling, deep = _trees(31, 10, 0.6, 3, 0.12), _trees(100, 5, 0.7, 3, 0.12) | _SAMPLED
        yield _booster(shape, middling | aim, *[deep | aim] * (shape.work <= _HUGE))
    else:
        yield _booster(shape, usual, preprocessing=None if shape.wide else "engineered")
        if shape.work <= _MEDIUM:
            yield _booster(shape, random)
        if not few and not shape.wide:
            yield _booster(shape, deep, rounds=400)
        if _objective(shape) and (shape.quantile or shape.power is None):
            yield _booster(shape, matching)
        if shape.patience > 1:
            yield _booster(shape, _trees(4, 10, 0.5, 3, 0.08) | _SAMPLED)
    if shape.seconds is not None:
        yield _drawn(shape)


def _trees(leaves: int, least: int, columns: float, penalty: float, rate: float) -> Spec:
    return {
        "num_leaves": leaves,
        "min_child_samples": least,
        "colsample_bytree": columns,
        "reg_lambda": penalty,
        "learning_rate": rate,
    }


def _objective(shape: Shape) -> Spec:
    if shape.quantile:
        return {"objective": "quantile", "alpha": shape.quantile}
    if not shape.multiplicative:
        return {}
    power = shape.power or 1.5
    if power >= 2:
        return {"objective": "gamma"}
    return {"objective": "tweedie", "tweedie_variance_power": power}


def _booster(shape: Shape, *settings: Spec, rounds: int = 800, **options: Any) -> Spec:
    stops = shape.n_rows * shape.outputs > _SMALL_ROWS
    slower = shape.patience if shape.work <= _LARGE else 1
    if stops:
        # A round has a tree for each class.
        counts = [2 * rounds * slower // min(4, max(1, shape.outputs // 2))]
    else:
        most = rounds * slower // (2 if shape.n_rows <= _FEW_ROWS else 1) // (1 + shape.wide)
        counts = [most // 2**halvings for halvings in range(5, -1, -1)]
    grids = []
    for setting in settings:
        hurry = 1.6 if _MEDIUM < shape.work <= _LARGE or shape.outputs > 4 or shape.wide else 1
        rate = round(setting["learning_rate"] * hurry / slower, 4)
        values = _fitted_to(shape, setting) | {"learning_rate": rate}
        grids.append(_grid(values) | {"n_estimators": counts} | _balance(shape))
    return _spec(shape, "lightgbm", grids, _units(grids[0]), early_stopping=stops, **options)


def _fitted_to(shape: Shape, setting: Spec) -> Spec:
    # A tree that sees one column can find no interaction.
    share = max(setting["colsample_bytree"], min(1, 3 / shape.n_columns))
    if shape.wide:
        share = max(0.25, 60 / shape.n_columns)
    changes = {
        "colsample_bytree": round(share, 2),
        "min_child_samples": min(setting["min_child_samples"], max(2, shape.n_rows // 40)),
        # Splitting off one category at a time overfits less than sorting them by the target.
        "max_cat_to_onehot": 32,
    }
    coarse = {"max_bin": 31} if shape.wide else {}
    return (_objective(shape) if shape.power else {}) | setting | changes | coarse


def _units(grid: Spec) -> str:
    return "standard" if grid.get("objective", ["quantile"]) == ["quantile"] else "relative"


def _drawn(shape: Shape) -> Spec:
    most_leaves = int(min(255, max(8, shape.n_rows / 30)))
    ranges = {
        "n_estimators": [3000],
        "learning_rate": {"log_uniform": [0.02, 0.06]},
        "num_leaves": sorted({min(most_leaves, n) for n in (4, 6, 10, 16, 31, 63, 127, 255)}),
        "min_child_samples": [3, 5, 10, 20, 40],
        "reg_lambda": {"log_uniform": [0.03, 20]},
        "extra_trees": [False, True],
    } | ({} if shape.wide else {"colsample_bytree": [0.3, 0.45, 0.6, 0.8, 1.0]})
    grid = _grid(_fitted_to(shape, _trees(31, 10, 0.5, 3, 0.05) | _SAMPLED)) | ranges
    return _spec(shape, "lightgbm", grid | _balance(shape), _units(grid), early_stopping=True)
