"""From a fitted pipeline to its stored form. A learner's form is named by its family."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from fitrank.models.families import LEARNER_LIBRARIES, stored_form
from fitrank.models.preprocessing import Step, from_numbering
from fitrank.models.stored import steps, wrappers
from fitrank.models.stored.forms import (
    Attributes,
    Learner,
    NoStoredForm,
    class_name,
    class_path,
    require,
)
from fitrank.models.stored.kernels import nystroem
from fitrank.models.stored.pipelines import Call, StoredPipeline

_LIBRARIES = (*LEARNER_LIBRARIES, "fitrank")
_LEARNED = ("classes_", "n_features_in_", "coef_", "intercept_", "feature_importances_")
# What the parameters of known estimators may hold, besides other known estimators.
_HELPERS = ("KFold", "StratifiedKFold", "make_column_selector")
_UNCALLED = (
    *("f_classif", "f_regression", "r_regression", "chi2"),
    *("mutual_info_classif", "mutual_info_regression", "float64", "float32", "int64", "number"),
)


def stored_pipeline(pipeline: Any) -> StoredPipeline:
    """Raises NoStoredForm if any part of it has none."""
    *before, (_, last) = pipeline.steps
    forms, learner = [_step(step) for _, step in before], _learner(last)
    unfitted = [
        (name, None if isinstance(form, Step) else _parameter(part))
        for (name, part), form in zip(pipeline.steps, [*forms, learner], strict=True)
    ]
    learned = {}
    for name in _LEARNED:
        with suppress(AttributeError):
            learned[name] = getattr(last, name)
    return StoredPipeline(forms, learner, unfitted, learned)


def can_make(call: Call) -> bool:
    """Whether a file may name this. Nothing else is ever imported for it."""
    module, _, name = call.path.rpartition(".")
    if "__" in module or module.partition(".")[0] not in (*_LIBRARIES, "numpy"):
        return False
    if call.params is None:
        return name in _UNCALLED
    return name in (*_STEPS, *_WRAPPERS, *_HELPERS) or stored_form(name) is not None


def _name(estimator: Any) -> str:
    """A user's class may have the name of one of scikit-learn's."""
    path = class_path(estimator)
    require(path.partition(".")[0] in _LIBRARIES, path)
    return class_name(estimator)


def _learner(model: Any) -> Learner:
    if (name := _name(model)) in _WRAPPERS:
        return _WRAPPERS[name](model, _learner)
    if (convert := stored_form(name)) is None:
        raise NoStoredForm(name)
    learner: Learner = convert(model)
    return learner


def _step(step: Any) -> Any:
    if step is None or step == "passthrough":
        return steps.InTurn([])
    name = _name(step)
    if isinstance(step, Step):
        return step
    require(name in _STEPS, name)
    return _STEPS[name](step)


def _column_transformer(step: Any) -> steps.SideBySide:
    require(not step.transformer_weights, "weighted groups")
    inputs = step._transformer_to_input_indices
    parts = [
        ([int(at) for at in inputs[name]], [_step(inner)])
        for name, inner, _ in step.transformers_
        if inner != "drop" and len(inputs[name])
    ]
    return steps.SideBySide(parts)


def _function_transformer(step: Any) -> steps.InTurn:
    require(step.func is None, "a function")
    return steps.InTurn([])


def _numbering(step: Any) -> Step:
    kinds = step.text, step.numbers, step.dates
    return from_numbering(*kinds, step.max_categories, step.categories_)


def _piped(pipeline: Any, convert: wrappers.Convert) -> Learner:
    *before, last = (part for _, part in pipeline.steps)
    return wrappers.Piped(convert(last), [_step(step) for step in before])


_STEPS: frozendict[str, Callable[[Any], Any]] = frozendict(
    AsGiven=lambda step: steps.InTurn([]),
    ColumnTransformer=_column_transformer,
    FunctionTransformer=_function_transformer,
    MinMaxScaler=steps.min_max_scaler,
    Numbering=_numbering,
    Nystroem=nystroem,
    OneHotEncoder=steps.one_hot_encoder,
    OrdinalEncoder=steps.ordinal_encoder,
    PCA=steps.pca,
    Pipeline=lambda pipeline: steps.InTurn([_step(step) for _, step in pipeline.steps]),
    PolynomialFeatures=steps.polynomial_features,
    RobustScaler=steps.robust_scaler,
    SelectKBest=steps.select_k_best,
    SimpleImputer=steps.simple_imputer,
    StandardScaler=steps.standard_scaler,
    TargetEncoder=steps.target_encoder,
    VarianceThreshold=steps.variance_threshold,
)
_WRAPPERS: frozendict[str, Callable[[Any, wrappers.Convert], Learner]] = frozendict(
    CalibratedClassifierCV=wrappers.calibrated,
    Pipeline=_piped,
    ScaledTarget=wrappers.scaled_target,
)


def _parameter(value: Any) -> Any:
    """As plain data, with a `Call` for each estimator."""
    match value:
        case None | str() | int() | float() | slice() | np.generic() | np.ndarray():
            return value
        case Step() | Call():
            return value
        case list():
            return [_parameter(each) for each in value]
        case tuple():
            return tuple(_parameter(each) for each in value)
        case dict():
            return {key: _parameter(each) for key, each in value.items()}
        case Attributes():
            return Call(class_path(value), _parameter(_public(value)))
    if hasattr(value, "__qualname__"):
        call = Call(f"{value.__module__}.{value.__qualname__}", None)
    else:
        own = value.get_params(deep=False) if hasattr(value, "get_params") else _public(value)
        call = Call(class_path(value), _parameter(own))
    require(can_make(call), call.path)
    return call


def _public(thing: Any) -> dict[str, Any]:
    """Its parameters, and perhaps more. The boosting libraries hold further ones apart."""
    own = getattr(thing, "__dict__", {})
    further = (own.get("_other_params") or {}) | (own.get("kwargs") or {})
    public = {name: own[name] for name in own if "_" not in (name[0], name[-1])}
    return {name: value for name, value in (public | further).items() if name != "kwargs"}
