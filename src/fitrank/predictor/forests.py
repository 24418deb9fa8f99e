"""The trees of an ensemble as a few long arrays, in a pipeline that has no stored form.

skops describes each attribute of each tree in JSON, which takes most of the time to save or load a
forest. Its trees differ only in their nodes and their seeds.
"""

from copy import copy
from typing import Any

import numpy as np

from fitrank.predictor.member import Member

_ENSEMBLES = ("sklearn.ensemble._forest", "sklearn.ensemble._gb")


def to_parts(member: Member) -> dict[str, Any]:
    """What goes into the file."""
    parts = {"pipeline": member.pipeline, "classes": member.classes, "present": member.present}
    name, ensemble = member.pipeline.steps[-1]
    if type(ensemble).__module__ not in _ENSEMBLES:
        return parts
    estimators = np.array(ensemble.estimators_, object)
    states = [each.tree_.__getstate__() for each in estimators.flat]
    # As bytes, since concatenating records would drop the padding that their type must have.
    nodes = np.concatenate([state["nodes"].view(np.uint8) for state in states])
    # Boosting gives all its trees one generator, and a forest gives each a number.
    seeds = np.array([each.random_state for each in estimators]) if estimators.ndim == 1 else None
    trees = {
        "first": estimators.flat[0],
        "shape": estimators.shape,
        "seeds": seeds,
        "sizes": np.array([state["node_count"] for state in states]),
        "depths": np.array([state["max_depth"] for state in states]),
        "nodes": nodes.view(states[0]["nodes"].dtype),
        "values": np.concatenate([state["values"] for state in states]),
    }
    pipeline, bare = copy(member.pipeline), copy(ensemble)
    pipeline.steps, bare.estimators_ = [*pipeline.steps[:-1], (name, bare)], None
    return parts | {"pipeline": pipeline, "trees": trees}


def from_parts(parts: dict[str, Any]) -> Member:
    member = Member(parts["classes"], parts["present"], parts["pipeline"])
    if trees := parts.get("trees"):
        estimators = [_tree(trees, i, stop) for i, stop in enumerate(np.cumsum(trees["sizes"]))]
        member.pipeline.steps[-1][1].estimators_ = (
            estimators if len(trees["shape"]) == 1 else np.reshape(estimators, trees["shape"])
        )
    return member


def _tree(trees: dict[str, Any], position: int, stop: int) -> Any:
    tree, size = copy(trees["first"]), int(trees["sizes"][position])
    kind, arguments, state = tree.tree_.__reduce__()
    own = {name: trees[name][stop - size : stop] for name in ("nodes", "values")}
    tree.tree_ = kind(*arguments)
    tree.tree_.__setstate__(
        state | own | {"node_count": size, "max_depth": int(trees["depths"][position])}
    )
    if trees["seeds"] is not None:
        tree.random_state = int(trees["seeds"][position])
    return tree
