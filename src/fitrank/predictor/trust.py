"""Which types a model file may hold, and in which roles.

skops checks names against one flat list, so a name that is trusted as an object may also be called
as a constructor, with arguments from the file. Here each name is trusted in one role only.
"""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from fitrank.models import FAMILIES, STEP_MODULES

type Node = dict[str, Any]
type Trust = Collection[str | type] | str

# Made without a call to __init__, and then given their attributes.
_OBJECTS = {
    "fitrank.models.inputs": "AsGiven",
    "fitrank.models.numbering": "Numbering",
    "fitrank.models.preprocessing.naive_forecast_model": "Unchanged",
    "fitrank.models.targets": "ScaledTarget",
    "scipy.interpolate._bsplines": "BSpline _BSpline",
    "sklearn._loss.loss": "HalfTweedieLoss HalfTweedieLossIdentity",
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "sklearn.compose._column_transformer": "make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels": "ConstantKernel DotProduct ExpSineSquared Exponentiation "
    "Matern Product RBF RationalQuadratic Sum WhiteKernel",
    "sklearn.metrics._dist_metrics": "ChebyshevDistance64 EuclideanDistance64 "
    "ManhattanDistance64 MinkowskiDistance64",
    "sklearn.model_selection._split": "KFold StratifiedKFold TimeSeriesSplit",
    "sklearn.neighbors._ball_tree": "BallTree",
    "sklearn.neighbors._kd_tree": "KDTree",
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
}
# Estimators keep these as attributes. None of them touches anything but its arguments.
_FUNCTIONS = {
    "numpy": "mean",
    "scipy._lib.array_api_compat.numpy._aliases": "asarray",
    "sklearn.feature_selection._mutual_info": "mutual_info_classif mutual_info_regression",
    "sklearn.feature_selection._univariate_selection": "chi2 f_classif f_regression r_regression",
    "sklearn.utils.validation": "check_array",
}


def _names(table: dict[str, str]) -> list[str]:
    return [f"{module}.{name}" for module, names in table.items() for name in names.split()]


_ROLES = {
    **{
        f"fitrank.models.preprocessing.{module}.{name}": ("ObjectNode",)
        for name, module in STEP_MODULES.items()
    },
    **{name: ("ObjectNode",) for family in FAMILIES.values() for name in family.trusted},
    **dict.fromkeys(_names(_OBJECTS), ("ObjectNode",)),
    **dict.fromkeys(_names(_FUNCTIONS), ("FunctionNode",)),
    **dict.fromkeys(("builtins.object", "numpy.number", "numpy.integer"), ("TypeNode",)),
    "collections.OrderedDict": ("DictNode", "TypeNode"),
    "functools.partial": ("PartialNode",),
    "numpy.dtype": ("DTypeNode",),
    "sklearn.tree._tree.Tree": ("TreeNode",),
    "sklearn.utils._bunch.Bunch": ("DictNode",),
}
TRUSTED = tuple(_ROLES)
_FIRST_PROTOCOL = 2


def _name(node: Node) -> str:
    return f"{node['__module__']}.{node['__class__']}"


def _nodes(schema: Node) -> list[Node]:
    """Every node of a skops schema."""
    nodes: list[Node] = []
    waiting: list[Any] = [schema]
    while waiting:
        part = waiting.pop()
        if isinstance(part, dict) and isinstance(part.get("__loader__"), str):
            nodes.append(part)
        inner = part.values() if isinstance(part, dict) else part
        waiting += [each for each in inner if isinstance(each, dict | list)]
    return nodes


def check_roles(schema: Node) -> None:
    """Raises ValueError for what saving a model never writes."""
    if schema["protocol"] < _FIRST_PROTOCOL:
        raise ValueError("it has a layout that FitRank has never written")
    by_id: dict[Any, tuple[str, str]] = {}
    for node in _nodes(schema):
        name, role = _name(node), node["__loader__"]
        if role not in _ROLES.get(name, (role,)):
            raise ValueError(f"it uses {name} in a way that no model does")
        # skops takes the first node with an id for all that follow, whatever they claim to be.
        if "__id__" in node and by_id.setdefault(node["__id__"], (name, role)) != (name, role):
            raise ValueError("two of its objects have the same id")


def make_safe(model: Any) -> None:
    """Check what compiled code takes on trust, and forget folders that `fit` would unpickle."""
    for thing in _objects(model):
        kind = type(thing).__name__
        if isinstance(getattr(thing, "__dict__", {}).get("memory"), str):
            thing.memory = None
        if type(thing).__module__ == "sklearn.tree._tree":
            if thing.node_count != thing.capacity:
                raise ValueError("one of its trees is not a tree")
            left, right = thing.children_left, thing.children_right
            _check_tree(left != -1, left, right, thing.feature, thing.n_features)
        elif kind == "TreePredictor":
            nodes = thing.nodes
            _check_tree(nodes["is_leaf"] == 0, nodes["left"], nodes["right"], nodes["feature_idx"])


def _check_tree(split: Any, left: Any, right: Any, feature: Any, width: float = np.inf) -> None:
    """Children come after their parents, so that a walk ends, and ends inside the tree."""
    own, size = np.arange(len(split)), len(split)
    sound = (np.minimum(left, right) > own) & (np.maximum(left, right) < size)
    if not size or (split & ~(sound & (feature >= 0) & (feature < width))).any():
        raise ValueError("one of its trees is not a tree")


def _objects(model: Any) -> Iterator[Any]:
    seen, waiting = set(), [model]
    while waiting:
        thing = waiting.pop()
        if id(thing) in seen or isinstance(thing, str | float | int | type | None):
            continue
        seen.add(id(thing))
        if isinstance(thing, np.ndarray):
            waiting += thing.flat if thing.dtype == object else ()
        elif isinstance(thing, dict | list | tuple):
            waiting += thing.values() if isinstance(thing, dict) else thing
        else:
            yield thing
            waiting += getattr(thing, "__dict__", {}).values()
