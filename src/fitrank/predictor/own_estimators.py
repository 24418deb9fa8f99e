"""Pipelines that have no plain form, as live objects in skops' layout. Nothing is a pickle."""

import json
import sys
import warnings
from collections.abc import Collection, Sequence
from copy import copy
from io import BytesIO
from shlex import quote
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from skops import io
from skops.io.exceptions import UntrustedTypesFoundException

from fitrank.errors import DataError
from fitrank.predictor.format_1 import SCHEMA
from fitrank.predictor.member import FittedMember
from fitrank.predictor.trust import TRUSTED, check_roles, make_safe

_ENSEMBLES = ("sklearn.ensemble._forest", "sklearn.ensemble._gb")


def dump_live(members: Sequence[FittedMember]) -> bytes:
    """A zip archive."""
    return bytes(io.dumps(list(map(_packed, members)), compression=ZIP_DEFLATED, compresslevel=1))


def types_in(content: bytes) -> list[str]:
    """Those that need trust. skops writes a lambda or a local class without complaint."""
    needed: list[str] = io.get_untrusted_types(data=content)
    for name in needed:
        module, _, own = name.rpartition(".")
        if module in sys.modules and not hasattr(sys.modules[module], own):
            raise ValueError(f"{own} is not defined at the top level of a module. Define it there")
    return needed


def load_live(content: bytes, trust: Collection[str], name: object) -> list[FittedMember]:
    with ZipFile(BytesIO(content)) as archive:
        check_roles(json.loads(archive.read(SCHEMA)))
    trusted = {*TRUSTED, *trust}
    try:
        # Libraries warn of every other version. The probe finds out whether that matters.
        with warnings.catch_warnings(action="ignore"):
            parts = io.loads(content, trusted=sorted(trusted))
    except UntrustedTypesFoundException:
        names = sorted(set(io.get_untrusted_types(data=content)) - trusted)
        every = [*trust, *names]
        options = " ".join(f"--trust {quote(each)}" for each in every)
        raise DataError(
            f"{name} holds types outside the trusted list: {', '.join(names)}. Loading it would "
            f"run their code. If you trust the file, add {options} (in Python, trust={every})."
        ) from None
    # Format 1 had one pipeline, and no list.
    members = [_unpacked(each) for each in (parts if isinstance(parts, list) else [parts])]
    make_safe(members)
    return members


def _packed(member: FittedMember) -> dict[str, Any]:
    """The trees of an ensemble become a few long arrays.

    skops describes each attribute of each tree in JSON, which takes most of the time to save or
    load a forest. Its trees differ only in their nodes and their seeds.
    """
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


def _unpacked(parts: dict[str, Any]) -> FittedMember:
    member = FittedMember(parts["classes"], parts["present"], parts["pipeline"])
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
