"""A stored pipeline as scikit-learn's, which predicts from plain data and can be fitted again."""

from functools import partial
from importlib import import_module
from inspect import Parameter, signature
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from fitrank.errors import DataError
from fitrank.models.retired import configured, retired_parameters
from fitrank.models.stored.convert import can_make
from fitrank.models.stored.forms import Learner
from fitrank.models.stored.pipelines import Call, StoredPipeline
from fitrank.models.stored.steps import as_matrix, transformed
from fitrank.tables import from_frame

_ANSWERS = frozendict(
    predict="predicted", predict_proba="probabilities", decision_function="margins"
)
# scikit-learn's marks for a parameter that is not set. `memory` is a folder to unpickle from.
_UNSET, _NEVER = ("deprecated", "warn"), ("memory",)


def restored_pipeline(stored: StoredPipeline) -> Pipeline:
    forms = [*stored.steps, stored.learner]
    learned = [*[{}] * len(stored.steps), stored.learned]
    return Pipeline(
        [
            (name, Restored(_made(call), form, own) if isinstance(call, Call) else call or form)
            for (name, call), form, own in zip(stored.unfitted, forms, learned, strict=True)
        ]
    )


class Restored:
    """Answers from `form` until it is fitted again. In all else it is the unfitted `unfitted`."""

    def __init__(self, unfitted: Any, form: Any, learned: dict[str, Any]) -> None:
        self.unfitted, self.form, self.learned = unfitted, form, learned

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "unfitted" not in vars(self):
            raise AttributeError(name)
        if name in self.learned:
            return self.learned[name]
        own = getattr(self.unfitted, name)
        if self.form is None:
            return own
        if name == "score":
            return partial(own.__func__, self)
        return partial(self._answer, name) if name in (*_ANSWERS, "transform") else own

    def _answer(self, method: str, X: Any) -> Any:
        X = from_frame(X) if hasattr(X, "columns") else np.asarray(X)
        if not isinstance(self.form, Learner):
            return as_matrix(transformed([self.form], X))
        found = getattr(self.form.output(self.form.scores(as_matrix(X))), _ANSWERS[method])
        if method == "predict":
            return self.learned["classes_"][found] if "classes_" in self.learned else found
        return found.ravel() if found.shape[1] == 1 else found

    def fit(self, *arguments: Any, **options: Any) -> Self:
        self.unfitted.fit(*arguments, **options)
        self.form, self.learned = None, {}
        return self

    def fit_transform(self, *arguments: Any, **options: Any) -> Any:
        self.form = None
        return self.unfitted.fit_transform(*arguments, **options)

    def __sklearn_clone__(self) -> Any:
        return clone(self.unfitted)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        return self.unfitted.__sklearn_tags__()

    def __repr__(self) -> str:
        return f"Restored({self.unfitted!r})"


def _made(value: Any) -> Any:
    match value:
        case list() | tuple():
            return type(value)(map(_made, value))
        case Call():
            return _called(value)
    return value


def _called(call: Call) -> Any:
    """With those of its parameters that the installed library still takes."""
    if not can_make(call):
        raise DataError(f"The pipeline cannot be rebuilt: it names {call.path}.")
    module, _, name = call.path.rpartition(".")
    # A private module may move, and its public package does not.
    kind = getattr(import_module(module.partition("._")[0]), name)
    if call.params is None:
        return kind
    params = {
        key: value
        for key, value in call.params.items()
        if key not in _NEVER and not (isinstance(value, str) and value in _UNSET)
    }
    takes = signature(kind).parameters
    any_name = any(each.kind is Parameter.VAR_KEYWORD for each in takes.values())
    # A parameter on its way out would warn. `configured` turns C into what has replaced it.
    going = {key for key in takes if takes[key].default == "deprecated" and key != "C"}
    wanted = (key for key in params if (any_name or key in takes) and key not in going)
    made = kind(**{key: _made(params[key]) for key in wanted})
    if not hasattr(made, "get_params"):
        return made
    return configured(made, {key: params[key] for key in retired_parameters(made) if key in params})
