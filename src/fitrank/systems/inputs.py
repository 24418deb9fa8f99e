"""What a user hands over, where it came from, and how two such things are matched up."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple, NoReturn

import numpy as np

from fitrank.errors import DataError

NETWORK = "microsoft/resnet-50"


class Options(NamedTuple):
    """The choices that bear on reading and scoring. Each field of metrics uses a few."""

    target: str | None = None
    id: str | None = None
    positive: Any = None
    weight: Any = None
    costs: Any = None
    group: Any = None
    time: Any = None
    query: Any = None
    missing: Sequence[str] | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    types: Mapping[str, str] | None = None
    ignore_case: bool | None = None
    all_judged: bool = False
    data_range: float | None = None
    network: str = NETWORK
    task: str | None = None


@dataclass(frozen=True)
class Input:
    """Checked units (rows, queries, sentences, images), with their ids when they have any.

    `notes` state what reading them skipped, retyped or assumed. `roles` are the columns of a table
    that hold the truth, the weights or the costs.
    """

    name: str
    units: Any
    ids: Sequence[Any] | None = None
    unit: str = "row"
    notes: tuple[str, ...] = ()
    roles: tuple[Any, ...] = ()

    def fail(self, position: Any, problem: str) -> NoReturn:
        place = int(position) + 1 if self.ids is None else f'"{self.ids[position]}"'
        raise DataError(f"{self.name}, {self.unit} {place}: {problem}")


class Paired(NamedTuple):
    """What a metric reads. `postponed` raises for the bad row, if any, that left no score.

    `bounds` are narrower than the metric's own, where the outputs show that.
    """

    truth: Any
    output: Any
    notes: tuple[str, ...] = ()
    postponed: Callable[[], Any] = tuple
    bounds: tuple[float, float] | None = None


@dataclass(frozen=True)
class Lazy(Sequence):
    """Units that are made when asked for, so that a folder of images is never all in memory."""

    size: int
    make: Callable[[int], Any]

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, position: Any) -> Any:
        return self.make(range(self.size)[position])


def is_path(source: object) -> bool:
    return isinstance(source, str) or hasattr(source, "__fspath__")


def is_list_of_images(source: Any, name: str) -> bool:
    """Whether these are several arrays, which may differ in shape."""
    return isinstance(source, list | tuple) and bool(source) and as_array(source[0], name).ndim >= 2


def _some(ids: Sequence[Any]) -> str:
    return ", ".join(f'"{each}"' for each in ids[:5]) + (", ..." if len(ids) > 5 else "")


def _positions(data: Input) -> dict[Any, int]:
    assert data.ids is not None
    positions = dict(zip(data.ids, count()))
    if len(positions) < len(data.ids):
        first = next(at for at, key in enumerate(data.ids) if positions[key] != at)
        data.fail(first, "this id appears twice. Each must appear once.")
    return positions


def order_like(truth: Input, output: Input, advice: str = "") -> list[int] | None:
    """Where the output has each unit of the truth, or None when they go by position."""
    if truth.ids is None or output.ids is None:
        if len(truth.units) != len(output.units):
            raise DataError(
                f"{output.name} has {len(output.units):,} {output.unit}s, and {truth.name} has "
                f"{len(truth.units):,}. They are matched by position, so the counts must agree."
            )
        return None
    found = _positions(output)
    order: list[Any] = list(map(found.get, truth.ids))
    if len(order) == len(found) > 0 and None not in order and np.bincount(order).max() == 1:
        return order
    wanted = _positions(truth)
    for lacking, having, absent in (
        (output, truth, [key for key in wanted if key not in found]),
        (truth, output, [key for key in found if key not in wanted]),
    ):
        if absent:
            raise DataError(
                f"{lacking.name} lacks {len(absent):,} of the {having.unit} ids in {having.name}: "
                f"{_some(absent)}. {advice or 'Both must hold the same ones.'}"
            )
    return order


def aligned(truth: Input, output: Input, advice: str = "") -> Input:
    """The output with its units in the truth's order."""
    if (order := order_like(truth, output, advice)) is None:
        return output
    units = Lazy(len(order), lambda position: output.units[order[position]])
    return replace(output, units=units, ids=truth.ids)


def as_array(source: Any, name: str) -> np.ndarray:
    if isinstance(source, np.ma.MaskedArray) and np.ma.is_masked(source):
        raise DataError(f"{name} has masked values. Fill them, or leave their rows out.")
    try:
        values = np.asarray(source)
        # From a list with any text in it, NumPy would make the text "nan" of a NaN.
        as_text = values.dtype.kind == "U" and isinstance(source, list | tuple)
        return np.array(source, object) if as_text else values
    except (ValueError, TypeError) as error:
        raise DataError(f"{name} is not an array whose rows are all alike: {error}") from error


def as_numbers(data: Input, values: np.ndarray) -> np.ndarray:
    """The values as numbers. The first one that is not a finite number is an error."""
    if values.dtype.kind not in "biuf":
        converted = np.empty(values.shape)
        for place, value in np.ndenumerate(values):
            try:
                converted[place] = float(value) if values.dtype.kind in "OUT" else float("")
            except ValueError, TypeError, OverflowError:
                data.fail(place[0], f'"{value}" is not a number.')
        values = converted
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        place = tuple(np.argwhere(~np.isfinite(values))[0])
        data.fail(
            place[0], f"the value is {'missing (NaN)' if np.isnan(values[place]) else 'infinite'}."
        )
    return values


def as_probabilities(data: Input, values: np.ndarray) -> np.ndarray:
    """Numbers from 0 to 1, whose rows add up to 1 when there is a column for each class."""
    if values.dtype.kind != "f":
        values = as_numbers(data, values).astype(float)
    if not (values.min() >= 0 and values.max() <= 1):
        place = tuple(np.argwhere((as_numbers(data, values) < 0) | (values > 1))[0])
        data.fail(place[0], f"{values[place]:g} is not a probability: it is outside 0 to 1.")
    if values.ndim == 2:
        sums = values @ np.ones(values.shape[1], values.dtype)
        # The slack is for probabilities that were rounded when they were written.
        if sums.min() < 0.98 or sums.max() > 1.02:
            row = abs(sums - 1).argmax()
            data.fail(row, f"the probabilities add up to {sums[row]:.4g}, and must add up to 1.")
    return values
