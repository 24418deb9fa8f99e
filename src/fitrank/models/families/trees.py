"""Trees and forests.

A forest's first n trees are the smaller forest. A tree that a depth limit would never have
stopped is also the tree with that limit. A deeper tree cut short is not: its random stream differs.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any

import numpy as np
lazy from sklearn.base import clone
lazy from sklearn.tree import _classes as parts
lazy from sklearn.utils import check_array, check_random_state
lazy from sklearn.utils.class_weight import compute_class_weight

from fitrank.metrics import Output
from fitrank.models.family import Family, Sharing, Size, is_count
from fitrank.models.outputs import most_probable, of_probabilities
from fitrank.models.sample import Sample
from fitrank.models.stored.ensembles import forest

_LARGEST = np.iinfo(np.int32).max
_CHECKED_DEPTH = 4


def _single_trees(models: Sequence[Any], sample: Sample) -> Iterator[Output]:
    X, X_new = _arrays(sample)
    tree = clone(models[0])

    def grow(depth: int | None) -> Any:
        tree.max_depth = depth
        # With check_input off, a tree would skip its checks of the target too.
        return tree.fit(X, sample.y, sample.weight, check_input=tree.criterion == "poisson").tree_

    leaves = _by_depth(grow, _deepest_first(models), X_new)
    for model in models:
        yield _output(leaves[model.max_depth], sample)


def _forests(models: Sequence[Any], sample: Sample) -> Iterator[Output]:
    """Grow the forest's own trees one at a time, which also spares its large cost per tree."""
    X, X_new = _arrays(sample)
    grower = _Grower(models[0], X, sample)
    wanted = {(model.max_depth, model.n_estimators) for model in models}
    sizes = {depth: max(n for d, n in wanted if d == depth) for depth in _deepest_first(models)}
    totals: dict[int | None, Any] = dict.fromkeys(sizes, 0.0)
    means = {}
    for number, seed in enumerate(grower.seeds(max(sizes.values())), 1):
        depths = [depth for depth, size in sizes.items() if number <= size]
        for depth, leaves in _by_depth(grower.for_seed(seed), depths, X_new).items():
            totals[depth] = totals[depth] + leaves
            if (depth, number) in wanted:
                means[depth, number] = totals[depth] / number
    for model in models:
        yield _output(means[model.max_depth, model.n_estimators], sample)


class _Grower:
    """Gives scikit-learn's tree builder the seed and the rows that a forest would have given it.

    On a small table, a tree's own `fit` spends longer on its checks than on building.
    """

    def __init__(self, model: Any, X: np.ndarray, sample: Sample) -> None:
        self.X, self.y, self.weight = X, sample.y.astype(float)[:, None], sample.weight
        self.bootstrap, self.seed = model.bootstrap, model.random_state
        if self.seed is None:
            self.seed = check_random_state(None).randint(_LARGEST)
        if getattr(model, "class_weight", None):
            classes = np.arange(sample.n_classes)
            balance = compute_class_weight(
                "balanced", classes=classes, y=sample.y, sample_weight=self.weight
            )[sample.y]
            self.weight = balance if self.weight is None else self.weight * balance
        self.random = np.random.RandomState(0)

        # A real forest of one tree checks the parameters and the data, and shows whether this
        # version of scikit-learn grows its trees as we do.
        real = clone(model).set_params(n_estimators=1, max_depth=_CHECKED_DEPTH, n_jobs=None)
        real.random_state = self.seed
        self.first = real.fit(X, sample.y, sample.weight).estimators_[0]
        ours = self.for_seed(self.seeds(1)[0])(_CHECKED_DEPTH)
        if not np.array_equal(ours.value, self.first.tree_.value):
            raise ValueError("the forest grows its trees in another way")

    def seeds(self, count: int) -> list[int]:
        self.random.seed(self.seed)
        return [int(seed) for seed in self.random.randint(_LARGEST, size=count)]

    def for_seed(self, seed: int) -> Callable[[int | None], Any]:
        n, weight = len(self.y), self.weight
        if self.bootstrap:
            # Seeding one generator again is twenty times as fast as making a new one.
            self.random.seed(seed)
            if weight is None:
                rows = self.random.randint(0, n, n)
            else:
                rows = self.random.choice(n, n, p=weight / weight.sum())
            weight = np.bincount(rows, minlength=n).astype(float)
        return partial(self._grow, seed, weight)

    def _grow(self, seed: int, weight: np.ndarray | None, depth: int | None) -> Any:
        first, n = self.first, len(self.y)
        leaf, split = (
            least if is_count(least) else ceil(least * n)
            for least in (first.min_samples_leaf, first.min_samples_split)
        )
        lightest = first.min_weight_fraction_leaf * (n if weight is None else weight.sum())
        tree = parts.Tree(*first.tree_.__reduce__()[1])
        if hasattr(first, "classes_"):
            criterion = parts.CRITERIA_CLF[first.criterion](1, tree.n_classes)
        else:
            criterion = parts.CRITERIA_REG[first.criterion](1, n)
        self.random.seed(seed)
        splitter = parts.DENSE_SPLITTERS[first.splitter](
            criterion, first.max_features_, leaf, lightest, self.random, None
        )
        limits = max(split, 2 * leaf), leaf, lightest, depth or _LARGEST
        builder = parts.DepthFirstTreeBuilder(splitter, *limits, first.min_impurity_decrease)
        builder.build(tree, self.X, self.y, weight, None)
        return tree


def _arrays(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    # Splitting reads one column at a time.
    X = check_array(sample.X, dtype=np.float32, order="F")
    return X, check_array(sample.X_new, dtype=np.float32, order="C")


def _deepest_first(models: Sequence[Any]) -> list[int | None]:
    return sorted({model.max_depth for model in models}, key=lambda depth: -(depth or np.inf))


def _by_depth(
    grow: Callable[[int | None], Any], depths: Sequence[int | None], X_new: np.ndarray
) -> dict[int | None, np.ndarray]:
    """The values of the leaves that new rows reach, for each depth limit, deepest first."""
    leaves: dict[int | None, np.ndarray] = {}
    tree = reached = None
    for depth in depths:
        if tree is None or reached is None or not _unaffected(tree, depth or np.inf):
            tree = grow(depth)
            reached = tree.value[tree.apply(X_new), 0]
        leaves[depth] = reached
    return leaves


def _unaffected(nodes: Any, limit: float) -> bool:
    if nodes.max_depth != limit:
        return bool(nodes.max_depth < limit)
    # At the limit itself, a node must have been a leaf before any random number was drawn for it.
    last = nodes.compute_node_depths() == limit + 1
    return bool(((nodes.impurity[last] <= 0) | (nodes.n_node_samples[last] < 2)).all())


def _output(leaves: np.ndarray, sample: Sample) -> Output:
    return of_probabilities(leaves) if sample.n_classes else Output(leaves[:, 0])


def _has_depth(model: Any) -> bool:
    return model.max_depth is None or is_count(model.max_depth)


def _is_plain_forest(model: Any) -> bool:
    balance = getattr(model, "class_weight", None) in (None, "balanced")
    return balance and _has_depth(model) and is_count(model.n_estimators)


def _forest_seconds(per_cell: float, model: Any, size: Size) -> float:
    tried = size.n_columns**0.5 if model.max_features in ("sqrt", "log2") else size.n_columns
    cells = size.n_rows * tried * size.depth(model.max_depth)
    return float(model.n_estimators * (4e-4 + per_cell * cells))


# Not pruning or best-first growth, which make a tree's depth say less about its path.
_SAFE = (
    *("class_weight", "criterion", "max_features", "min_impurity_decrease", "min_samples_leaf"),
    *("min_samples_split", "min_weight_fraction_leaf"),
)

DECISION_TREE = Family(
    name="decision_tree",
    summary="One tree",
    classifier="sklearn.tree.DecisionTreeClassifier",
    regressor="sklearn.tree.DecisionTreeRegressor",
    grid={"max_depth": [None, 5, 10]},
    class_weights=True,
    complexity=2,
    seconds=lambda model, size: 2e-8 * size.cells * size.depth(model.max_depth),
    form="ordinal",
    sharing=Sharing(
        axes=("max_depth",),
        apart=("max_depth",),
        safe=(*_SAFE, "splitter"),
        applies=_has_depth,
        run=_single_trees,
    ),
    stored=forest,
)
RANDOM_FOREST = Family(
    name="random_forest",
    summary="Bagged trees",
    classifier="sklearn.ensemble.RandomForestClassifier",
    regressor="sklearn.ensemble.RandomForestRegressor",
    grid={"n_estimators": [100, 300], "max_depth": [None, 10]},
    class_weights=True,
    complexity=6,
    promise=1.5,
    seconds=partial(_forest_seconds, 3e-8),
    form="ordinal",
    sharing=Sharing(
        axes=("n_estimators", "max_depth"),
        apart=("max_depth",),
        safe=(*_SAFE, "bootstrap", "n_jobs"),
        applies=_is_plain_forest,
        run=_forests,
    ),
    output=most_probable,
    stored=forest,
)
EXTRA_TREES = replace(
    RANDOM_FOREST,
    name="extra_trees",
    summary="Trees with random splits",
    classifier="sklearn.ensemble.ExtraTreesClassifier",
    regressor="sklearn.ensemble.ExtraTreesRegressor",
    promise=2,
    seconds=partial(_forest_seconds, 1.2e-8),
)
