"""scikit-learn's trees, forests and boosting, read into `Trees`."""

from typing import Any

import numpy as np

from fitrank.models.stored.forms import Attributes, class_name, log_odds_link, require
from fitrank.models.stored.trees import Nodes, Trees, joined

_BY_SET, _BY_HASH = 1, 2


def forest(model: Any) -> Trees:
    """One tree, a random forest or extra trees."""
    estimators, categories = getattr(model, "estimators_", [model]), {}
    if getattr(model, "is_categorical_", None) is not None:
        categories = _categories(model, "categorical")
    n_classes = len(getattr(model, "classes_", ()))
    scores = slice(1, 2) if n_classes == 2 else slice(None)
    return joined(
        (_nodes(estimator, scores, 1.0, categories) for estimator in estimators),
        np.zeros(n_classes if n_classes > 2 else 1),
        model.n_features_in_,
        categories=categories,
        single=True,
        link="shares" if n_classes else "identity",
        divisor=float(len(estimators)),
    )


def gradient_boosting(model: Any) -> Trees:
    estimators, n_scores = np.ravel(model.estimators_), model.n_trees_per_iteration_
    traits: dict[str, Any] = {}
    if class_name(model).endswith("Classifier"):
        divisor = 0.5 if model.loss == "exponential" else 1.0
        traits = {"link": log_odds_link(n_scores), "divisor": divisor, "margins": True, "tie": 1}
    require(model.init in (None, "zero"), "an estimator as its start")
    if model.init == "zero":
        base = np.zeros(n_scores)
    elif traits:
        logs = np.log(model.init_.class_prior_.clip(np.finfo(float).eps))
        base = (logs[1] - logs[0]) * divisor if n_scores == 1 else logs - logs.mean()
    else:
        base = model.init_.constant_
    trees = (_nodes(estimator, slice(None), model.learning_rate, {}) for estimator in estimators)
    return joined(trees, base, model.n_features_in_, single=True, takes_gaps=False, **traits)


def _nodes(estimator: Any, scores: slice, rate: float, categories: dict[int, np.ndarray]) -> Nodes:
    tree = estimator.tree_
    state = vars(tree) if isinstance(tree, Attributes) else tree.__getstate__()
    nodes, sets = state["nodes"], {}
    for at in np.flatnonzero(nodes["split_kind"] >= _BY_SET).tolist() if categories else ():
        node = nodes[at]
        n_codes, words = len(categories[node["feature"]]), node["left_cat_bitset"]
        left = _hashed(words[0], n_codes) if node["split_kind"] == _BY_HASH else _bits(words)
        sets[at] = np.append(left[:n_codes], [node["missing_go_to_left"]] * 2)
    return Nodes(
        np.column_stack([nodes["left_child"], nodes["right_child"]]),
        nodes["feature"],
        nodes["threshold"],
        nodes["missing_go_to_left"],
        state["values"][:, 0, scores] * rate,
        nodes["weighted_n_node_samples"],
        sets,
    )


def _hashed(seed: np.uint32, n_codes: int) -> np.ndarray:
    """Extra trees send a category left by the last bit of Wellons' lowbias32 hash."""
    mixed = np.arange(n_codes, dtype=np.uint32) ^ seed
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B), (16, 1)):
        mixed = (mixed ^ mixed >> shift) * np.uint32(factor)
    return mixed & 1


def _bits(words: np.ndarray) -> np.ndarray:
    return np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")


def _categories(model: Any, encoder: str) -> dict[int, np.ndarray]:
    """By input. These estimators code their categories with an encoder of their own."""
    step = next(step for name, step, _ in model._preprocessor.transformers_ if name == encoder)
    columns, found = np.flatnonzero(model.is_categorical_).tolist(), step.categories_
    require(all(each.dtype.kind in "fiu" for each in found), "categories that are text")
    return {c: each[each == each].astype(float) for c, each in zip(columns, found, strict=True)}


def hist_gradient_boosting(model: Any) -> Trees:
    n_inputs, traits = model.n_features_in_, dict[str, Any]()
    categories = {} if model.is_categorical_ is None else _categories(model, "encoder")
    # Its trees see the categories first.
    order = np.array([*categories, *(i for i in range(n_inputs) if i not in categories)])
    require(isinstance(model.loss, str), "a loss of its own")
    if class_name(model).endswith("Classifier"):
        traits = {"link": log_odds_link(model._baseline_prediction.size), "margins": True}
    elif model.loss in ("poisson", "gamma"):
        traits = {"link": "exp"}
    trees = (_histogram_nodes(t, order, categories) for each in model._predictors for t in each)
    return joined(trees, model._baseline_prediction, n_inputs, categories=categories, **traits)


def _histogram_nodes(tree: Any, order: np.ndarray, categories: dict[int, np.ndarray]) -> Nodes:
    nodes, sets = tree.nodes, {}
    inputs, is_leaf = order[nodes["feature_idx"]], nodes["is_leaf"] == 1
    for at in np.flatnonzero(~is_leaf & (nodes["is_categorical"] == 1)).tolist():
        left = _bits(tree.raw_left_cat_bitsets[nodes["bitset_idx"][at]])
        gaps = [nodes["missing_go_to_left"][at]] * 2
        sets[at] = np.append(left[: len(categories[inputs[at]])], gaps)
    children = np.column_stack([nodes["left"], nodes["right"]]).astype(np.intp)
    return Nodes(
        np.where(is_leaf[:, None], -1, children),
        inputs,
        nodes["num_threshold"],
        nodes["missing_go_to_left"],
        nodes["value"][:, None],
        nodes["count"],
        sets,
    )
