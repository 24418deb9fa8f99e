"""Parameters that point at columns, moved from the user's columns to the encoder's outputs."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fitrank.data import list_classes
from fitrank.errors import ConfigError, nearest
from fitrank.models.preprocessing.encoder import Encoder
from fitrank.models.preprocessing.imputing import Imputer
from fitrank.models.preprocessing.ratios import Ratios
from fitrank.models.preprocessing.step import Steps

_MONOTONE = ("monotone_constraints", "monotonic_cst")
_BY_POSITION = (*_MONOTONE, "interaction_cst", "interaction_constraints")


def placed(steps: Steps, setting: Mapping[str, Any]) -> dict[str, Any]:
    """A setting of this pipeline, with the model's constraints on the columns that were meant."""
    encoder, between, (name, model) = steps[0][1], steps[1:-1], steps[-1]
    own = {f"{name}__{key}": value for key, value in model.get_params().items()}
    constraints = {
        key: value
        for key, value in (own | dict(setting)).items()
        if key.rpartition("__")[2] in _BY_POSITION and value is not None
    }
    if not constraints or not isinstance(encoder, Encoder):
        return dict(setting)
    moved, width = dict(setting), encoder.width
    if [type(step) for _, step in between] == [Imputer]:
        moved, width = moved | {f"{between[0][0]}__mark_all": True}, 2 * width
    elif [type(step) for _, step in between] == [Ratios]:
        raise ConfigError(
            f"{min(constraints).rpartition('__')[2]} cannot hold through ratios of columns. "
            "Leave it out, or set this model's preprocessing to native."
        )
    elif between:
        if len(encoder.of_kind("number")) == len(encoder.columns) == encoder.width:
            return moved
        raise ConfigError(
            f"{min(constraints).rpartition('__')[2]} cannot follow the columns through one-hot "
            "encoding or a reduction. Leave it out, or give preprocessing as named groups."
        )
    for key, value in constraints.items():
        parameter = key.rpartition("__")[2]
        try:
            monotone = parameter in _MONOTONE
            moved[key] = _directions(value, encoder, width) if monotone else _sets(value, encoder)
        except ConfigError as error:
            raise ConfigError(f"{parameter}: {error}") from None
    return moved


def _directions(value: Any, encoder: Encoder, width: int) -> tuple[int, ...]:
    names = list(encoder.columns)
    if isinstance(value, str):
        value = [int(each) for each in re.findall(r"-?\d+", value)]
    if not isinstance(value, Mapping):
        if np.ndim(value) != 1 or len(value) != len(names):
            raise ConfigError(
                f"Give 1, 0 or -1 for each of the {len(names):,} columns in use "
                f"({list_classes(names)}), or a mapping such as {{{names[0]}: 1}}."
            )
        value = dict(zip(names, value, strict=True))
    wanted = {_name(column, encoder): sign for column, sign in value.items() if sign}
    for name in wanted:
        if (kind := encoder.columns[name]) != "number":
            raise ConfigError(f'"{name}" is not a number but a {kind}, so its value must be 0.')
    signs = [wanted.get(name, 0) for name, *_ in encoder.sources()]
    return (*signs, *[0] * (width - len(signs)))


def _sets(value: Any, encoder: Encoder) -> Any:
    """The sets of columns that may interact. Positions that came as JSON stay JSON."""
    if not isinstance(value, str):
        return [_outputs(together, encoder) for together in value]
    sets = [re.findall(r"\d+", each) for each in re.findall(r"\[([\d,\s]+)\]", value)]
    return str([_outputs(list(map(int, each)), encoder) for each in sets]) if sets else value


def _outputs(together: Sequence[int | str], encoder: Encoder) -> list[int]:
    names = {_name(column, encoder) for column in together}
    return [at for at, source in enumerate(encoder.sources()) if names.issuperset(source)]


def _name(column: int | str, encoder: Encoder) -> str:
    names = list(encoder.columns)
    if column in encoder.columns:
        return str(column)
    if isinstance(column, str) or not 0 <= column < len(names):
        raise ConfigError(f'"{column}" is not a column in use. {nearest(str(column), names)}')
    return names[column]
