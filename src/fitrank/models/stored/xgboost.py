"""XGBoost's trees, read into `Trees`, so that its models open without it."""

from io import BytesIO
from typing import Any

import numpy as np

from fitrank.models.stored.forms import Attributes, require
from fitrank.models.stored.trees import Nodes, Trees, joined

_LINKS: frozendict[str, Any] = frozendict(
    {"binary:logistic": "logistic", "multi:softprob": "softmax", "multi:softmax": "softmax"}
    | dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), "exp")
    | {
        f"reg:{loss}error": "identity"
        for loss in ("squared", "squaredlog", "pseudohuber", "absolute", "quantile")
    }
)
_NUMBERS = frozendict(i="i1", U="u1", I=">i2", l=">i4", L=">i8", d=">f4", D=">f8")


def xgboost(model: Any) -> Trees:
    booster = model._Booster
    raw = vars(booster)["handle"] if isinstance(booster, Attributes) else booster.save_raw("ubj")
    document = _read(BytesIO(raw))
    learner = document.get("Model", document)["learner"]
    objective, outer = learner["objective"]["name"], learner["gradient_booster"]
    require(objective in _LINKS, objective)
    require(outer["name"] != "gblinear" and np.isnan(model.missing), "this kind of booster")
    inner, shape = outer.get("gbtree", outer)["model"], learner["learner_model_param"]
    trees, n_scores = inner["trees"], max(int(shape["num_class"]), 1)
    require(int(trees[0]["tree_param"]["size_leaf_vector"]) <= 1, "vectors as leaves")
    weights = inner.get("weight_drop", outer.get("weight_drop", np.ones(len(trees))))
    best = int(learner["attributes"].get("best_iteration", -2))
    scores = np.array(inner["tree_info"][: inner["iteration_indptr"][best + 1]])
    in_turn = np.argsort(scores, kind="stable").reshape(n_scores, -1).T.ravel()
    n_codes = 1 + max(int(np.max(tree["categories"], initial=0)) for tree in trees)
    coded = [at for at, kind in enumerate(learner["feature_types"]) if kind == "c"]
    base, link = np.array(shape["base_score"].strip("[]").split(","), float), _LINKS[objective]
    if link in ("logistic", "exp"):
        base = np.log(base / (1 - base) if link == "logistic" else base)
    return joined(
        (_nodes(trees[at], weights[at], n_codes) for at in in_turn),
        base + np.zeros(n_scores),
        int(shape["num_feature"]),
        categories=dict.fromkeys(coded, np.arange(n_codes, dtype=float)),
        single=True,
        link=link,
    )


def _nodes(tree: dict[str, Any], weight: float, n_codes: int) -> Nodes:
    children = np.column_stack([tree["left_children"], tree["right_children"]])
    # Pruning leaves nodes behind that no parent names.
    kept, pairs = [0], children.tolist()
    for node in kept:
        kept += [child for child in pairs[node] if child > node]
        require(len(kept) <= len(pairs), "a tree that is not one")
    place = np.full(len(children) + 1, -1)
    place[kept] = np.arange(len(kept))
    sets = {}
    spans = (tree[f"categories_{part}"] for part in ("nodes", "segments", "sizes"))
    for node, start, size in zip(*spans, strict=True):
        if place[node] >= 0 and children[node, 0] >= 0:
            left = np.append(np.ones(n_codes + 1, bool), tree["default_left"][node])
            left[tree["categories"][start : start + size]] = False
            sets[int(place[node])] = left
    conditions = tree["split_conditions"][kept].astype(np.float32)
    return Nodes(
        place[children[kept]],
        tree["split_indices"][kept],
        # XGBoost goes left only under the threshold.
        np.nextafter(conditions, np.float32(-np.inf)),
        tree["default_left"][kept],
        conditions[:, None].astype(float) * weight,
        tree["sum_hessian"][kept],
        sets,
    )


def _read(stream: BytesIO, marker: bytes = b"") -> Any:
    """A value in UBJSON, as XGBoost writes it. An old file has the model in no other form."""
    match marker or stream.read(1):
        case b"{":
            found = {}
            while (marker := stream.read(1)) != b"}":
                key = stream.read(_read(stream, marker)).decode()
                found[key] = _read(stream)
            return found
        case b"[":
            if stream.read(1) == b"#":
                return [_read(stream) for _ in range(_read(stream))]
            kind = np.dtype(_NUMBERS[stream.read(2)[:1].decode()])
            return np.frombuffer(stream.read(_read(stream) * kind.itemsize), kind)
        case b"S":
            return stream.read(_read(stream)).decode()
        case b"T" | b"F" | b"Z" as constant:
            return constant == b"T"
        case number:
            kind = np.dtype(_NUMBERS[number.decode()])
            return np.frombuffer(stream.read(kind.itemsize), kind).item()
