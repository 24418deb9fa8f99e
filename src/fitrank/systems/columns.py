"""The columns that a truth or an output offers, from a file, a frame or an array."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fitrank.errors import ConfigError, DataError, nearest
from fitrank.systems.classes import is_missing
from fitrank.systems.inputs import Input, Options, as_array, as_numbers, is_path, order_like
lazy from fitrank.tables import ReadOptions, read_table, without_password

PREFIX = "probability_"
_NUMBER = re.compile(r"[-+]?[\d.,]+")


@dataclass(frozen=True)
class Columns:
    """`values` is the truth or the prediction, and `by_class` maps a class to its probability.

    A saved model may give `margins` in place of probabilities.
    """

    values: np.ndarray | None
    probability: np.ndarray | None = None
    by_class: dict[str, np.ndarray] = field(default_factory=dict)
    weight: np.ndarray | None = None
    table: Any = None
    from_file: bool = False
    margins: bool = False

    def __len__(self) -> int:
        if self.values is not None:
            return len(self.values)
        return len(
            next(iter(self.by_class.values())) if self.probability is None else self.probability
        )

    def take(self, rows: np.ndarray) -> Columns:
        values, probability = (x if x is None else x[rows] for x in (self.values, self.probability))
        by_class = {label: cells[rows] for label, cells in self.by_class.items()}
        return Columns(
            values, probability, by_class, from_file=self.from_file, margins=self.margins
        )


def _open(source: Any, options: Options, wanted: set[Any] | None) -> tuple[Any, tuple[str, ...]]:
    """A frame as it is, or a file's frame with what was skipped or retyped on the way."""
    if not is_path(source):
        # The `columns` of an Arrow table are not its names.
        return source.to_pandas() if hasattr(source, "column_names") else source, ()
    # Ids are as typed, since 007 is not 7, and aB is not Ab.
    types = ({options.id: "exact"} if options.id else {}) | dict(options.types or {})
    asked = ReadOptions(
        missing=options.missing,
        encoding=options.encoding,
        sheet=options.sheet,
        types=types,
        target=options.target,
        query=options.query,
        task=options.task,
    )
    table = read_table(source, asked, only=wanted)
    return table.frame, tuple(f"{without_password(source)}: {note}" for note in table.notes)


def column(table: Any, name: str, key: Any, option: str) -> np.ndarray:
    if (key := str(key)) not in (names := [str(each) for each in table.columns]):
        raise ConfigError(f'{name} has no column "{key}" ({option}). {nearest(key, names)}')
    if names.count(key) > 1:
        raise DataError(f'{name}: the column name "{key}" is repeated. Rename one.')
    return np.asarray(table[table.columns[names.index(key)]])


def _with_ids(data: Input, table: Any, options: Options) -> Input:
    if not options.id:
        return data
    if table is None:
        raise ConfigError(f'{data.name} is an array, so it has no column "{options.id}".')
    ids = column(table, data.name, options.id, "--id").tolist()
    if set(map(type, ids)) != {str}:
        if any(gaps := [*map(is_missing, ids)]):
            data.fail(gaps.index(True), f'"{options.id}" is empty.')
        ids = [str(each).removesuffix(".0") if type(each) is float else str(each) for each in ids]
    return replace(data, ids=list(map(str.strip, ids)))


def one_a_row(source: Any, name: str, most_axes: int) -> np.ndarray:
    values = as_array(source, name)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if not 1 <= values.ndim <= most_axes:
        raise DataError(f"{name} has shape {values.shape}, and must hold a value for each row.")
    return values


def _weights(weight: Any, truth: str, size: int) -> np.ndarray:
    data = Input("weight", None)
    values = as_numbers(data, one_a_row(weight, "weight", 1)).astype(float, copy=False)
    if len(values) != size:
        raise DataError(f"There are {len(values):,} weights, and {truth} has {size:,} rows.")
    if size and values.min() < 0:
        data.fail(values.argmin(), f"{values.min():g} is negative.")
    if not values.any():
        raise DataError("The weights are all 0, so there is nothing to score.")
    return values


def load_truth(source: Any, name: str, options: Options, what: str = "truth") -> Input:
    weight, table = options.weight, None
    notes: tuple[str, ...] = ()
    roles: tuple[Any, ...] = ()
    if is_path(source) or hasattr(source, "columns"):
        roles = (weight,) if isinstance(weight, str) else ()
        roles += tuple(options.costs.columns if options.costs else ())
        named = [each for each in (options.group, options.time) if isinstance(each, str)]
        wanted = {options.target, options.id, *roles, *named}
        table, notes = _open(source, options, wanted if options.target else None)
        others = [str(each) for each in table.columns if each not in wanted]
        target = options.target
        if target is None and (target := _obvious(others, what)) is None:
            raise ConfigError(
                f"Say which column of {name} is the {what}, with --target. {nearest('', others)}"
            )
        values, roles = column(table, name, target, "--target"), (*roles, target)
        if isinstance(weight, str):
            weight = column(table, name, weight, "--weight")
    else:
        values = one_a_row(source, name, 1)
    if weight is not None:
        weight = _weights(weight, name, len(values))
    columns = Columns(values, None, {}, weight, table, is_path(source))
    return _with_ids(Input(name, columns, notes=notes, roles=roles), table, options)


def _obvious(names: list[str], what: str) -> str | None:
    if len(names) == 1:
        return names[0]
    return next(
        (each for each in ("score", "prediction") if what == "score" and each in names), None
    )


def load_ratings(source: Any, name: str, options: Options) -> Input:
    data = load_truth(source, name, options, "score")
    if data.units.from_file and options.target is None and _NUMBER.fullmatch(data.roles[-1]):
        raise DataError(f'The first line of {name} may be a score. Put "score" above the scores.')
    ratings = as_numbers(data, data.units.values).astype(float, copy=False)
    return replace(data, units=replace(data.units, values=ratings))


def load_output(source: Any, name: str, options: Options) -> Input:
    if isinstance(source, Columns):
        return Input(name, source)
    if not (is_path(source) or hasattr(source, "columns")):
        return _with_ids(Input(name, Columns(one_a_row(source, name, 2))), None, options)
    wanted = {options.id, "prediction", "probability"}
    table, notes = _open(source, options._replace(target="prediction"), wanted)
    names = [each for each in table.columns if isinstance(each, str)]
    found = {
        each: column(table, name, each, "")
        for each in names
        if each in ("prediction", "probability") or each.startswith(PREFIX)
    }
    values, probability = found.pop("prediction", None), found.pop("probability", None)
    by_class = {each.removeprefix(PREFIX): cells for each, cells in found.items()}
    if values is None and probability is None and not by_class:
        raise DataError(
            f'{name} has no column "prediction", "probability" or "{PREFIX}<class>". '
            f"Its columns are: {', '.join(map(str, table.columns[:20]))}."
        )
    columns = Columns(values, probability, by_class, table=table, from_file=is_path(source))
    return _with_ids(Input(name, columns, notes=notes), table, options)


def matched(first: Input, output: Input, alike: Sequence[np.ndarray | None]) -> Input:
    """The output with its rows in the order of the first.

    Rows that share an id can come in another order only where they agree in each of `alike`,
    since nothing says which is which.
    """
    if first.ids is not None and first.ids == output.ids:
        return output
    if first.ids is None or output.ids is None or len(set(first.ids)) == len(first.ids):
        order: Any = order_like(first, output)
    else:
        order = _order_of_repeats(first, output, alike)
    if order is None:
        return output
    return replace(output, units=output.units.take(np.array(order)), ids=first.ids)


def _order_of_repeats(
    first: Input, output: Input, alike: Sequence[np.ndarray | None]
) -> np.ndarray:
    counts = Counter(first.ids), Counter(output.ids)
    if odd := list(counts[0] - counts[1] or counts[1] - counts[0]):
        raise DataError(
            f'The id "{odd[0]}" appears {_times(counts[0][odd[0]])} in {first.name}, and '
            f"{_times(counts[1][odd[0]])} in {output.name}. Both must hold the same rows."
        )
    ids = np.array(first.ids, object)
    own, other = (np.argsort(each, kind="stable") for each in (ids, np.array(output.ids, object)))
    same_id = ids[own][1:] == ids[own][:-1]
    for values in alike:
        if values is not None and (clash := same_id & (values[own][1:] != values[own][:-1])).any():
            first.fail(
                own[clash.argmax()],
                f"this id appears twice with different values, and {output.name} has another "
                "order. Put both in one order, or match by a column that does not repeat.",
            )
    return other[np.argsort(own)]


def _times(count: int) -> str:
    return ("nowhere", "once", "twice")[count] if count < 3 else f"{count:,} times"
