"""What is wrong with a configuration, in words that say what to type next."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeAliasType, get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from fitrank.config.document import KeyPath, Problem
from fitrank.config.schema import Config
from fitrank.config.shorthand import Range
from fitrank.config.values import as_list
from fitrank.decisions import ColumnCost, CostSpec
from fitrank.errors import key, nearest
from fitrank.tables import hide_passwords

_KEYS = "keys, each on its own indented line with a space after the colon"
_EXPECTED = frozendict(
    {
        "model_type": _KEYS,
        "dataclass_type": _KEYS,
        "dict_type": "keys with values, as in {{key: value}}",
        "list_type": "a list",
        "string_type": "one name or word",
        "bool_type": "true or false",
        "bool_parsing": "true or false",
        "int_type": "a whole number",
        "int_parsing": "a whole number",
        "int_from_float": "a whole number",
        "float_type": "a number",
        "float_parsing": "a number",
        "finite_number": "a finite number",
        "greater_than": "a number above {gt:g}",
        "greater_than_equal": "{ge:g} or more",
        "less_than": "a number below {lt:,}",
        "less_than_equal": "{le:,} at most",
        "too_short": "at least one value",
        "string_too_short": "some text",
    }
)


def explain(error: ErrorDetails) -> str:
    """One of pydantic's errors as a sentence."""
    kind, context, found = error["type"], error.get("ctx", {}), error["input"]
    if kind in ("extra_forbidden", "invalid_key", "unexpected_keyword_argument"):
        return _unknown_key(error["loc"])
    if kind == "missing":
        return f'The key "{error["loc"][-1]}" is missing.'
    if kind == "value_error":
        return str(context["error"])
    shown = repr(found) if isinstance(found, str | int | float | None) else _shape(found)
    shown = hide_passwords(shown)
    if kind in _EXPECTED:
        return f"Expected {_EXPECTED[kind].format(**context)}, and found {shown[:80]}."
    return f"{error['msg']}, and found {shown[:80]}."


def conflicts(config: Config) -> Iterator[Problem]:
    """Keys that are each valid, and do not go together."""
    data, evaluation = config.data, config.evaluation
    if not data.target:
        yield Problem(("data", "target"), "Name the column to predict, as in: target: price")
    if data.path and data.dataset:
        yield Problem(("data", "dataset"), "data.path names a table too. Keep one of the two.")
    if data.query and data.dataset:
        yield Problem(("data", "query"), "An embedded data set is no database. Remove the query.")
    if data.features != "all" and data.exclude:
        yield Problem(("data", "exclude"), "data.features lists the columns. Keep one of the two.")
    if data.fold and data.time:
        message = f"{key('data.time')} decides the folds too. Keep one of the two."
        yield Problem(("data", "fold"), message)
    if evaluation.gap and not data.time:
        yield Problem(("evaluation", "gap"), "A gap is a length of time, so it needs data.time.")
    if evaluation.drift and not data.time:
        yield Problem(
            ("evaluation", "drift"), "Drift is a change with time, so it needs data.time."
        )
    if evaluation.repeats > 1 and (data.time or data.fold):
        fixed = key("data.time") if data.time else "data.fold"
        message = f"{fixed} fixes the folds, so every repeat would be the same. Remove this key."
        yield Problem(("evaluation", "repeats"), message)
    if evaluation.search in (None, "grid"):
        for path in _ranges(config):
            yield Problem(path, "A grid needs a list. For a range, set evaluation.search: random.")


def _ranges(config: Config) -> Iterator[KeyPath]:
    for index, model in enumerate(config.models or ()):
        for at, grid in enumerate(as_list(model.params or {})):
            params: KeyPath = ("models", index, "params")
            head = (*params, at) if isinstance(model.params, list) else params
            yield from ((*head, name) for name in grid if isinstance(grid[name], Range))


def _shape(value: Any) -> str:
    return "a list" if isinstance(value, list) else f"a {type(value).__name__}"


def _section(annotation: Any) -> Any:
    """The model or the dataclass within a type, if there is one."""
    if isinstance(annotation, TypeAliasType):
        return _section(annotation.__value__)
    if annotation in (CostSpec, ColumnCost) or (
        isinstance(annotation, type) and issubclass(annotation, BaseModel)
    ):
        return annotation
    return next(filter(None, map(_section, get_args(annotation))), None)


@cache
def _keys(section: Any) -> dict[str, Any]:
    """A section's keys, each with the section that it holds, if any."""
    if is_dataclass(section):
        return {each.name: _section(each.type) for each in fields(section)}
    declared = section.model_fields.items()
    return {f.alias or name: _section(f.annotation) for name, f in declared if not f.exclude}


def _unknown_key(path: KeyPath) -> str:
    top = keys = _keys(Config)
    *parents, last = path
    # The name of a preprocessing group is the user's own, whatever it is.
    for part in parents[:1] if parents[:1] == ["preprocessing"] else parents:
        keys = _keys(inner) if (inner := keys.get(part)) else keys
    if parents[:1] == ["models"] and last not in top:
        return f"Unknown key. {nearest(last, keys)} A model's parameters go under params."
    if last in top:
        return f'Unknown key here. "{last}" goes at the top level, with no indent.'
    for name, section in top.items():
        if section and last in _keys(section):
            return f'Unknown key here. "{last}" goes under {name}.'
    if last in ("metric", "scoring"):
        return 'Unknown key. The metric that ranks is "primary_metric", under evaluation.'
    return f"Unknown key. {nearest(last, keys)}"
