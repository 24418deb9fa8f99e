"""Steps, reductions, models and grids: from the forms that people type to one form, and back."""

import math
from dataclasses import dataclass
from inspect import signature
from typing import Any

from pydantic import BaseModel

from fitrank.config.values import as_list, choice, one_or_many, plain
from fitrank.errors import nearest

# A step's word (`scaler: robust`) sets this option. The first value is the default.
STEPS = frozendict(
    {
        "imputer": ("strategy", ("mean", "median", "most_frequent", "constant")),
        "scaler": ("kind", ("standard", "minmax", "robust")),
        "encoder": ("kind", ("onehot", "ordinal", "target")),
    }
)
_IMPUTER_OPTIONS = ("fill_value", "missing_values", "add_indicator", "keep_empty_features", "copy")
RANGES = ("log_uniform", "uniform", "integer")


@dataclass(frozen=True)
class Range:
    """Values to draw at random, both ends included. `kind` is one of RANGES."""

    kind: str
    low: float
    high: float


def _named(value: Any, example: str) -> tuple[str, Any]:
    """The name and the options of `name` or `name: options`."""
    if isinstance(value, str):
        return value, None
    if isinstance(value, dict) and len(value) == 1:
        [(name, options)] = value.items()
        return str(name), options
    raise ValueError(f"Expected a name, or one name with its options, as in: - {example}")


def read_step(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value
    word, options = _named(value, "scaler: robust")
    name = choice(word, [*STEPS, "text"], "a step")
    if name == "text":
        if options:
            raise ValueError("The step text takes no options. Write: - text")
        return {"name": name}
    key, kinds = STEPS[name]
    if not isinstance(options, dict):
        options = {} if options is None else {key: options}
    valid = (key, *_IMPUTER_OPTIONS) if name == "imputer" else (key,)
    if unknown := [option for option in options if option not in valid]:
        raise ValueError(f'{name} has no option "{unknown[0]}". {nearest(unknown[0], valid)}')
    kind = choice(options.get(key, kinds[0]), kinds, f"a kind of {name}")
    return {"name": name, "options": options | {key: kind}}


def write_step(name: str, options: dict[str, Any]) -> Any:
    if not options:
        return name
    return {name: options[STEPS[name][0]] if len(options) == 1 else options}


def read_reduction(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value
    name, options = _named("none" if value in (None, "None") else value, "pca: {n_components: [2]}")
    if options is None:
        return {"name": name}
    if not isinstance(options, dict):
        raise ValueError("Expected named options, as in: - pca: {n_components: [2]}")
    return {"name": name, "options": {key: read_values(each) for key, each in options.items()}}


def read_model(value: Any) -> Any:
    if isinstance(value, str):
        return {"class" if "." in value else "name": value}
    if isinstance(value, type):
        raise ValueError(f"Expected an estimator, and found its class. Write {value.__name__}().")
    return {"estimator": value} if hasattr(value, "fit") else value


def read_sheet(value: Any) -> str | int:
    return value if type(value) is int else str(value)


def read_level(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value <= 1:
        raise ValueError(f'Expected a number from 0 to 1, such as 0.9, and found "{value}".')
    return float(value)


def read_values(value: Any) -> list[Any]:
    if hasattr(value, "rvs"):
        raise ValueError('Write a distribution as a range, as in: {"log_uniform": [0.01, 100]}')
    # Python's None is what scikit-learn's pages show, and no parameter takes it as a word.
    values = [None if isinstance(each, str) and each == "None" else each for each in as_list(value)]
    if not values:
        raise ValueError("The list is empty. Give at least one value, or remove the parameter.")
    return values


def read_values_or_range(value: Any) -> list[Any] | Range:
    if isinstance(value, Range):
        return value
    if not (isinstance(value, dict) and len(value) == 1):
        return read_values(value)
    [(word, ends)] = value.items()
    if word not in RANGES and not isinstance(ends, list):
        return [value]
    kind = choice(word, RANGES, "a kind of range")
    types = (int,) if kind == "integer" else (int, float)
    numbers = [end for end in as_list(ends) if type(end) in types and math.isfinite(end)]
    if numbers != ends or len(ends) != 2 or ends[0] >= ends[1]:
        whole = "whole " if kind == "integer" else ""
        raise ValueError(f"Expected two {whole}numbers, the lower first, as in {kind}: [1, 10].")
    if kind == "log_uniform" and ends[0] <= 0:
        raise ValueError("log_uniform needs numbers above 0. Raise the lower end, or use uniform.")
    return Range(kind, *ends)


def write_values(values: list[Any] | Range) -> Any:
    return {values.kind: [values.low, values.high]} if isinstance(values, Range) else values


def write_estimator(estimator: Any) -> tuple[str, dict[str, list[Any]]]:
    """The class and the parameters that rebuild an estimator object."""
    kind = type(estimator)
    defaults = {name: each.default for name, each in signature(kind).parameters.items()}
    current = estimator.get_params(deep=False) if hasattr(estimator, "get_params") else {}
    params = {key: [plain(v)] for key, v in current.items() if repr(v) != repr(defaults.get(key))}
    public = kind.__module__.partition("._")[0]
    module = public if public.startswith("sklearn.") else kind.__module__
    return f"{module}.{kind.__name__}", params


def _single_key(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "additionalProperties": False,
        "minProperties": 1,
        "maxProperties": 1,
    }


_STEP_OPTIONS = {
    name: {"anyOf": [{"enum": [*kinds, None]}, {"type": "object"}]}
    for name, (_, kinds) in STEPS.items()
}
STEPS_SCHEMA = one_or_many({"anyOf": [{"enum": [*STEPS, "text"]}, _single_key(_STEP_OPTIONS)]})
REDUCTIONS_SCHEMA = one_or_many(
    {"anyOf": [{"type": ["string", "null"]}, {"type": "object", "maxProperties": 1}]}
)
_ENDS = {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}
VALUES_SCHEMA = {"anyOf": [{"type": "array"}, _single_key(dict.fromkeys(RANGES, _ENDS)), {}]}


def threshold_schema(constraints: tuple[str, ...]) -> dict[str, Any]:
    level = {"type": "number", "minimum": 0, "maximum": 1}
    return {"anyOf": [{"const": "auto"}, level, _single_key(dict.fromkeys(constraints, level))]}
