"""Any library's trees as a few long arrays."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fitrank.models.stored.boosters import Booster
from fitrank.models.stored.forms import Learner, dense

# Handing trees to LightGBM takes about a microsecond a node, and it has no way in but text. For
# a few rows through a large forest that is most of the job, so NumPy takes those.
_LARGE_SPLITS, _FEW_ROWS, _WALKS_A_PART = 10_000, 200, 100_000
# Handing over one split takes as long as NumPy loses on this many walks through a tree.
_WALKS_A_SPLIT = 6


@dataclass(frozen=True)
class Nodes:
    """One tree, parents before their children. `children` is [node, side], and -1 in a leaf.

    A node in `sets` splits a category, and says of each code whether it goes left.
    """

    children: np.ndarray
    inputs: np.ndarray
    thresholds: np.ndarray
    gaps_left: np.ndarray
    values: np.ndarray
    covers: np.ndarray
    sets: dict[int, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Trees(Learner):
    """The sum of `base` and a leaf of each tree. A row goes left if at or under the threshold.

    Tree t has `sizes[t]` splits, and one leaf more. Splits and leaves are each numbered through
    all the trees, and a child that is leaf n is written ~n. `values` is [leaf, score], or has one
    column if the trees take the scores in turn. The covers are the training rows' weight.

    An input in `categories` is first coded by its position there, then come codes for any other
    value and for a gap. A split on it has as its threshold a row of `sets`, with a bit for each
    code that goes left. With `single`, inputs are rounded to single precision.
    """

    base: np.ndarray
    sizes: np.ndarray
    children: np.ndarray
    inputs: np.ndarray
    thresholds: np.ndarray
    gaps_left: np.ndarray
    split_covers: np.ndarray
    values: np.ndarray
    leaf_covers: np.ndarray
    sets: np.ndarray
    n_inputs: int
    categories: dict[int, np.ndarray] = field(default_factory=dict)
    single: bool = False
    takes_gaps: bool = True

    def __post_init__(self) -> None:
        """Compiled code takes it on trust that a walk ends, and ends inside its own tree."""
        own, tree = np.arange(len(self.children))[:, None], self._tree_of_split[:, None]
        child, leaf = self.children, ~self.children
        to_split = (child > own) & (child < self._first_splits[tree + 1])
        to_leaf = (leaf >= self._first_leaves[tree]) & (leaf < self._first_leaves[tree + 1])
        known = (self.inputs >= 0) & (self.inputs < self.n_inputs)
        once = np.bincount(child[to_split], minlength=1).max() <= 1
        if not (once and known.all() and (to_split | to_leaf).all()):
            raise ValueError("one of its trees is not a tree")

    @property
    def _tree_of_split(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes), dtype=np.int32), self.sizes)

    @cached_property
    def _first_splits(self) -> np.ndarray:
        return np.append(0, self.sizes.cumsum()).astype(np.int32)

    @cached_property
    def _first_leaves(self) -> np.ndarray:
        return self._first_splits + np.arange(len(self.sizes) + 1, dtype=np.int32)

    @cached_property
    def _booster(self) -> Booster:
        return Booster(self._text(0))

    @cached_property
    def _boosters(self) -> list[Booster]:
        """A LightGBM leaf holds one number, so each column of `values` has its own."""
        others = range(1, self.values.shape[1])
        return [self._booster, *(Booster(self._text(column)) for column in others)]

    def scores(self, X: Any) -> np.ndarray:
        X = self._coded(X)
        if self._walking_is_sooner(len(X)):
            parts = np.array_split(X, min(len(X), 1 + len(X) * len(self.sizes) // _WALKS_A_PART))
            found = (self.values[self._walk(x)].reshape(len(x), -1, len(self.base)) for x in parts)
            return np.asarray(self.base + np.concatenate([each.sum(axis=1) for each in found]))
        if self.values.shape[1] > 1:
            return self.base + self._booster.leaf_sums(X, self.values, self._first_leaves)
        return self.base + self._booster.scores(X)

    def _walking_is_sooner(self, n_rows: int) -> bool:
        """Batches are walked until that has cost as much as handing the trees over would."""
        if self.categories or len(self.children) < _LARGE_SPLITS:
            return False
        if n_rows <= _FEW_ROWS:
            return True
        walked = vars(self)["_walked"] = vars(self).get("_walked", 0) + n_rows * len(self.sizes)
        return bool(walked < _WALKS_A_SPLIT * len(self.children))

    @property
    def exact_cost(self) -> float:
        return 2 * self.values.size

    def effects(self, X: Any, reference: Any, shares: Any) -> np.ndarray:
        X = self._coded(X)
        return np.array([each @ shares for part in self._boosters for each in part.effects(X)])

    def _coded(self, X: Any) -> np.ndarray:
        raw = dense(X)
        X = raw.astype(np.float32 if self.single else float, order="C")
        if self.single and np.isinf(X).any():
            raise ValueError("a number is too large for single precision")
        if not self.takes_gaps and np.isnan(X).any():
            raise ValueError("it takes no missing values")
        for column, known in self.categories.items():
            cells = raw[:, column]
            at = known.searchsorted(cells)
            is_known = np.append(known, np.nan)[at] == cells
            X[:, column] = np.where(is_known, at, len(known) + np.isnan(cells))
        return X

    def _walk(self, X: np.ndarray) -> np.ndarray:
        """The leaf for each row and tree, one level of all the trees at a time."""
        roots = np.where(self.sizes, self._first_splits[:-1], ~self._first_leaves[:-1])
        nodes, cells = np.tile(roots, len(X)), X.ravel()
        walking, has_gaps = np.flatnonzero(nodes >= 0), np.isnan(cells).any()
        at, starts = nodes[walking], walking // len(roots) * X.shape[1]
        while len(at):
            cell = cells.take(starts + self.inputs.take(at))
            right = cell > self.thresholds.take(at)
            if has_gaps:
                right |= np.isnan(cell) & ~self.gaps_left.take(at)
            nodes[walking] = at = self.children.take(2 * at + right)
            going_on = at >= 0
            walking, at, starts = walking[going_on], at[going_on], starts[going_on]
        return ~nodes.reshape(len(X), -1)

    def _text(self, column: int) -> str:
        trees = [f"Tree={n}\n{lines}\n\n" for n, lines in enumerate(self._tree_texts(column))]
        n_scores = len(self.base) // self.values.shape[1]
        head = _lines(
            version=["v4"],
            num_class=[n_scores],
            num_tree_per_iteration=[n_scores],
            label_index=[0],
            max_feature_idx=[self.n_inputs - 1],
            feature_names=range(self.n_inputs),
            feature_infos=["none"] * self.n_inputs,
            tree_sizes=map(len, trees),
        )
        return f"tree\n{head}\n{''.join(trees)}end of trees\n"

    def _tree_texts(self, column: int) -> Iterator[str]:
        is_set = np.isin(self.inputs, list(self.categories))
        # LightGBM's flags: 1 for a category, 2 for gaps to the left, 8 for NaN as the gap.
        kinds = np.where(is_set, 1, 8 + 2 * self.gaps_left)
        # It wants whole counts. A power of two keeps those that are whole exact.
        unit = 2.0 ** (30 - np.ceil(np.log2(self.split_covers.max(initial=1.0))))
        for tree, size in enumerate(self.sizes.tolist()):
            split, leaf = int(self._first_splits[tree]), int(self._first_leaves[tree])
            splits, leaves = slice(split, split + size), slice(leaf, leaf + size + 1)
            children = self.children[splits] + np.where(self.children[splits] < 0, leaf, -split)
            thresholds, of_sets = self.thresholds[splits].clip(-1e308, 1e308), is_set[splits]
            sets = self.sets[thresholds[of_sets].astype(np.intp)]
            thresholds[of_sets] = np.arange(len(sets))
            yield _lines(
                num_leaves=[size + 1],
                num_cat=[len(sets)],
                split_feature=self.inputs[splits].tolist(),
                threshold=thresholds.tolist(),
                decision_type=kinds[splits].tolist(),
                left_child=children[:, 0].tolist(),
                right_child=children[:, 1].tolist(),
                leaf_value=self.values[leaves, column].tolist(),
                leaf_count=np.ceil(self.leaf_covers[leaves] * unit).astype(int).tolist(),
                internal_count=np.ceil(self.split_covers[splits] * unit).astype(int).tolist(),
                cat_boundaries=range(0, sets.size + 1, sets.shape[1]),
                cat_threshold=sets.ravel().tolist(),
            )


def _lines(**entries: Iterable[Any]) -> str:
    return "".join(f"{key}={' '.join(map(str, values))}\n" for key, values in entries.items())


def joined(trees: Iterable[Nodes], base: Any, n_inputs: int, **traits: Any) -> Trees:
    parts, sets, n_splits = [], list[np.ndarray](), 0
    for number, tree in enumerate(trees):
        split = tree.children[:, 0] >= 0
        leaf = ~split
        place = np.where(split, n_splits + split.cumsum() - 1, -(n_splits + number + leaf.cumsum()))
        thresholds = tree.thresholds.astype(float)
        thresholds[list(tree.sets)] = np.arange(len(sets), len(sets) + len(tree.sets))
        sets += tree.sets.values()
        n_splits += (size := int(split.sum()))
        parts.append(
            {
                "sizes": [size],
                "children": place.astype(np.int32)[tree.children[split]],
                "inputs": tree.inputs[split].astype(np.int32),
                "thresholds": thresholds[split],
                "gaps_left": tree.gaps_left[split].astype(bool),
                "split_covers": tree.covers[split].astype(np.float32),
                "values": tree.values[leaf].astype(float),
                "leaf_covers": tree.covers[leaf].astype(np.float32),
            }
        )
    arrays: dict[str, Any] = {
        name: np.concatenate([part[name] for part in parts]) for name in parts[0]
    }
    base = np.ravel(base).astype(float)
    return Trees(base=base, sets=_packed(sets), n_inputs=int(n_inputs), **arrays, **traits)


def _packed(sets: Sequence[np.ndarray]) -> np.ndarray:
    bits = np.zeros((len(sets), -(-max(map(len, sets), default=1) // 32) * 32), bool)
    for row, members in zip(bits, sets, strict=True):
        row[: len(members)] = members
    return np.packbits(bits, axis=1, bitorder="little").view("<u4")
