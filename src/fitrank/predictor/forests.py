"""The trees of an ensemble as a few long arrays.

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
    members = np.array(ensemble.estimators_, object)
    states = [each.tree_.__getstate__() for each in members.flat]
    # As bytes, since concatenating records would drop the padding that their type must have.
    nodes = np.concatenate([state["nodes"].view(np.uint8) for state in states])
    trees = {
        "first": members.flat[0],
        "shape": members.shape,
        # Boosting gives all its trees one generator, and a forest gives each a number.
        "seeds": np.array([each.random_state for each in members]) if members.ndim == 1 else None,
        "sizes": np.array([state["node_count"] for state in states]),
        "depths": np.array([state["max_depth"] for state in states]),
        "nodes": nodes.view(states[0]["nodes"].dtype),
        "values": np.concatenate([state["values"] for state in states]),
    }
    pipeline, bare = copy(member.pipeline), copy(ensemble)
    pipeline.steps, bare.estimators_ = [*pipeline.steps[:-1], (name, bare)], None
    return parts | {"pipeline": pipeline, "trees": trees}


def from_parts(parts: dict[str, Any]) -> Member:
    fitted = Member(parts["classes"], parts["present"], parts["pipeline"])
    if trees := parts.get("trees"):
        members = [_member(trees, i, stop) for i, stop in enumerate(np.cumsum(trees["sizes"]))]
        fitted.pipeline.steps[-1][1].estimators_ = (
            members if len(trees["shape"]) == 1 else np.reshape(members, trees["shape"])
        )
    return fitted


def _member(trees: dict[str, Any], position: int, stop: int) -> Any:
    member, size = copy(trees["first"]), int(trees["sizes"][position])
    kind, arguments, state = member.tree_.__reduce__()
    own = {name: trees[name][stop - size : stop] for name in ("nodes", "values")}
    member.tree_ = kind(*arguments)
    member.tree_.__setstate__(
        state | own | {"node_count": size, "max_depth": int(trees["depths"][position])}
    )
    if trees["seeds"] is not None:
        member.random_state = int(trees["seeds"][position])
    return member
