"""XGBoost, which can predict from its first rounds. A saved model opens without it."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any

import numpy as np

from fitrank.errors import ConfigError
from fitrank.metrics import Output
from fitrank.models.family import Family, Sharing, Stopping, is_count
from fitrank.models.outputs import most_probable, of_probabilities
from fitrank.models.sample import Sample
from fitrank.models.stored.forms import Attributes, require
from fitrank.models.stored.trees import Nodes, Trees, joined

# Not rate_drop or one_drop, which rewrite earlier trees under any booster.
_SAFE = (
    *("booster", "colsample_bylevel", "colsample_bynode", "colsample_bytree", "enable_categorical"),
    *("feature_types", "gamma", "grow_policy", "learning_rate", "max_bin", "max_cat_threshold"),
    *("max_cat_to_onehot", "max_delta_step", "max_depth", "max_leaves", "min_child_weight"),
    *("monotone_constraints", "n_jobs", "objective", "reg_alpha", "reg_lambda"),
    *("scale_pos_weight", "subsample", "tree_method", "tweedie_variance_power", "verbosity"),
)
_ESTIMATORS = ("XGBClassifier", "XGBRegressor", "XGBRFClassifier", "XGBRFRegressor")
_OBJECTIVES = (
    *("binary:logistic", "multi:softprob", "reg:squarederror"),
    *("count:poisson", "reg:gamma", "reg:tweedie"),
)
_LINKS: frozendict[str, Any] = frozendict(
    {"binary:logistic": "logistic", "multi:softprob": "softmax", "multi:softmax": "softmax"}
    | dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), "exp")
    | {
        f"reg:{loss}error": "identity"
        for loss in ("squared", "squaredlog", "pseudohuber", "absolute", "quantile")
    }
)
_NUMBERS = frozendict(i="i1", U="u1", I=">i2", l=">i4", L=">i8", d=">f4", D=">f8")


def _first_rounds(models: Sequence[Any], sample: Sample) -> Iterator[Output]:
    longest = sample.fit(max(models, key=lambda model: model.n_estimators))
    predict = longest.predict_proba if sample.n_classes else longest.predict
    for model in models:
        values = predict(sample.X_new, iteration_range=(0, model.n_estimators)).astype(float)
        yield of_probabilities(values) if sample.n_classes else Output(values)


def _adds_trees(model: Any) -> bool:
    usual = model.booster in (None, "gbtree") and model.objective in _OBJECTIVES
    return usual and is_count(model.n_estimators)


def _fit_watched(model: Any, fit: Sample, held: Sample, patience: int) -> int:
    model.set_params(early_stopping_rounds=patience).fit(
        fit.X,
        fit.y,
        sample_weight=fit.weight,
        eval_set=[(held.X, held.y)],
        sample_weight_eval_set=None if held.weight is None else [held.weight],
        verbose=False,
    )
    return int(model.best_iteration) + 1


def _categories(n: int, width: int) -> dict[str, Any]:
    kinds = ["c"] * n + ["q"] * (width - n)
    return {"feature_types": kinds, "enable_categorical": True} if n else {}


def _check_booster(model: Any, sample: Sample) -> None:
    if model.booster == "gblinear" and "c" in (model.feature_types or ()):
        raise ConfigError(
            "booster: gblinear takes no categories, and the table has text columns. Give this "
            "model preprocessing: scaled, which one-hot encodes them."
        )


def _stored(model: Any) -> Trees:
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


XGBOOST = Family(
    name="xgboost",
    summary="XGBoost's boosted trees (xgboost extra)",
    classifier="xgboost.XGBClassifier",
    regressor="xgboost.XGBRegressor",
    extra="xgboost",
    grid={"n_estimators": [100, 200], "learning_rate": [0.05, 0.1]},
    keywords=("tweedie_variance_power",),
    complexity=8,
    promise=6,
    seconds=lambda model, size: size.boosting_s(model.n_estimators or 100, 63),
    form="native",
    categories=_categories,
    check=_check_booster,
    needs_codes=True,
    threaded=True,
    sharing=Sharing(axes=("n_estimators",), safe=_SAFE, applies=_adds_trees, run=_first_rounds),
    stopping=Stopping(rounds="n_estimators", fit=_fit_watched),
    output=most_probable,
    stored=_stored,
    trusted=("xgboost.core.Booster", *(f"xgboost.sklearn.{name}" for name in _ESTIMATORS)),
)
