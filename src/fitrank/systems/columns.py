"""The columns that a truth or an output offers, from a file, a frame or an array."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fitrank.errors import ConfigError, DataError, nearest
from fitrank.systems.classes import is_missing
from fitrank.systems.inputs import Input, Options, as_array, as_numbers, is_path

PREFIX = "probability_"


@dataclass(frozen=True)
class Columns:
    """`values` is the truth or the prediction, and `by_class` maps a class to its probability."""

    values: np.ndarray | None
    probability: np.ndarray | None = None
    by_class: dict[str, np.ndarray] = field(default_factory=dict)
    weight: np.ndarray | None = None
    table: Any = None
    from_file: bool = False

    def __len__(self) -> int:
        if self.values is not None:
            return len(self.values)
        return len(
            next(iter(self.by_class.values())) if self.probability is None else self.probability
        )

    def take(self, rows: np.ndarray) -> Columns:
        values, probability = (x if x is None else x[rows] for x in (self.values, self.probability))
        by_class = {label: column[rows] for label, column in self.by_class.items()}
        return Columns(values, probability, by_class, from_file=self.from_file)


def _as_options(message: str) -> str:
    """The reader names keys of a configuration, and here there is none."""
    message = re.sub(r'data\.types: \{("[^"]*"): ([a-z-]+)\}', r"--type \1=\2", message)
    message = message.replace("data.encoding or ", "").replace(
        ", or list the name in data.exclude", ""
    )
    return re.sub(r"\bdata\.(missing|sheet|encoding)\b", r"--\1", message)


def _open(source: Any, options: Options, wanted: set[Any] | None) -> tuple[Any, tuple[str, ...]]:
    """A frame as it is, or a file's frame with what was skipped or retyped on the way."""
    if not is_path(source):
        # The `columns` of an Arrow table are not its names.
        return source.to_pandas() if hasattr(source, "column_names") else source, ()
    from fitrank.tables import ReadOptions, read_table

    # Ids are as typed, since 007 is not 7, and aB is not Ab.
    types = ({options.id: "exact"} if options.id else {}) | dict(options.types or {})
    asked = ReadOptions(options.missing, options.encoding, options.sheet, types, options.target)
    try:
        table = read_table(source, asked, only=wanted)
    except (ConfigError, DataError) as error:
        raise type(error)(_as_options(str(error))) from None
    return table.frame, tuple(f"{source}: {_as_options(note)}" for note in table.notes)


def _column(table: Any, name: str, key: Any, option: str) -> np.ndarray:
    column = str(key)
    if column not in (names := [str(each) for each in table.columns]):
        raise ConfigError(f'{name} has no column "{column}" ({option}). {nearest(column, names)}')
    if names.count(column) > 1:
        raise DataError(f'{name}: the column name "{column}" is repeated. Rename one.')
    return np.asarray(table[table.columns[names.index(column)]])


def _with_ids(data: Input, table: Any, options: Options) -> Input:
    if not options.id:
        return data
    if table is None:
        raise ConfigError(f'{data.name} is an array, so it has no column "{options.id}".')
    ids = _column(table, data.name, options.id, "--id").tolist()
    if set(map(type, ids)) != {str}:
        if any(gaps := [*map(is_missing, ids)]):
            data.fail(gaps.index(True), f'"{options.id}" is empty.')
        ids = [str(each).removesuffix(".0") if type(each) is float else str(each) for each in ids]
    return replace(data, ids=list(map(str.strip, ids)))


def _array(source: Any, name: str, most_axes: int) -> np.ndarray:
    values = as_array(source, name)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if not 1 <= values.ndim <= most_axes:
        raise DataError(f"{name} has shape {values.shape}, and must hold a value for each row.")
    return values


def _weights(weight: Any, truth: str, size: int) -> np.ndarray:
    data = Input("weight", None)
    values = as_numbers(data, _array(weight, "weight", 1)).astype(float, copy=False)
    if len(values) != size:
        raise DataError(f"There are {len(values):,} weights, and {truth} has {size:,} rows.")
    if size and values.min() < 0:
        data.fail(values.argmin(), f"{values.min():g} is negative.")
    if not values.any():
        raise DataError("The weights are all 0, so there is nothing to score.")
    return values


def load_truth(source: Any, name: str, options: Options) -> Input:
    weight, table = options.weight, None
    notes: tuple[str, ...] = ()
    if is_path(source) or hasattr(source, "columns"):
        named = {options.target, options.id, weight if isinstance(weight, str) else None}
        wanted = named | set(options.costs.columns if options.costs else ())
        table, notes = _open(source, options, wanted if options.target else None)
        others = [str(each) for each in table.columns if each not in wanted]
        if options.target is None and len(others) != 1:
            raise ConfigError(
                f"Say which column of {name} is the truth, with --target. {nearest('', others)}"
            )
        values = _column(
            table, name, others[0] if options.target is None else options.target, "--target"
        )
        if isinstance(weight, str):
            weight = _column(table, name, weight, "--weight")
    else:
        values = _array(source, name, 1)
    if weight is not None:
        weight = _weights(weight, name, len(values))
    data = Input(name, Columns(values, None, {}, weight, table, is_path(source)), notes=notes)
    return _with_ids(data, table, options)


def load_output(source: Any, name: str, options: Options) -> Input:
    if not (is_path(source) or hasattr(source, "columns")):
        return _with_ids(Input(name, Columns(_array(source, name, 2))), None, options)
    table, notes = _open(source, options, {options.id, "prediction", "probability"})
    names = [each for each in table.columns if isinstance(each, str)]
    found = {
        each: _column(table, name, each, "")
        for each in names
        if each in ("prediction", "probability") or each.startswith(PREFIX)
    }
    values, probability = found.pop("prediction", None), found.pop("probability", None)
    by_class = {each.removeprefix(PREFIX): column for each, column in found.items()}
    if values is None and probability is None and not by_class:
        raise DataError(
            f'{name} has no column "prediction", "probability" or "{PREFIX}<class>". '
            f"Its columns are: {', '.join(map(str, table.columns[:20]))}."
        )
    data = Input(
        name, Columns(values, probability, by_class, from_file=is_path(source)), notes=notes
    )
    return _with_ids(data, table, options)
