"""The forms in which models take their inputs, and the steps that make each."""

from collections.abc import Mapping
from typing import Any, Literal

from fitrank.models.preprocessing.encoder import Encoder
from fitrank.models.preprocessing.imputing import Imputer, Scaler
from fitrank.models.preprocessing.step import Step, Steps

Form = Literal["scaled", "ordinal", "native"]
"""One-hot and scaled columns; category codes with the gaps filled; codes and gaps as they are."""

FORECASTS = ("last_value", "seasonal_naive", "seasonal_trend")
_STEPS = frozendict({step.__name__: step for step in (Encoder, Imputer, Scaler)})


def automatic(encoder: Encoder, form: Form) -> Steps:
    """Every form begins with the same encoder, so that a fold is encoded once for all models."""
    after: dict[Form, Steps] = {
        "native": [],
        "ordinal": [("impute", Imputer())],
        "scaled": [("scale", Scaler(n_categories=encoder.n_categories))],
    }
    return [("encode", encoder), *after[form]]


def restore(state: Mapping[str, Any]) -> Step:
    """The fitted step that gave this state. Raises ValueError for one that no step gives."""
    try:
        step, learned = _STEPS[state["step"]](**state["params"]), state["learned"]
    except (KeyError, TypeError) as error:
        raise ValueError(f"it holds an unknown step ({error})") from error
    if not all(name.endswith("_") and not name.startswith("_") for name in learned):
        raise ValueError("one of its steps holds something that no step learns")
    vars(step).update(learned)
    return step
