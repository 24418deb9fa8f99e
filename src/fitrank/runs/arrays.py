"""Stored forms: a header for `predictions.json`, and named arrays for `predictions.npz`."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, cast

import numpy as np

from fitrank.data import Splits
from fitrank.metrics import Output

type Arrays = Mapping[str, np.ndarray]


def convert[T](value: Any, kind: type[T], **given: Any) -> T:
    """A dataclass of another `kind`, with the fields that the two share unless they are `given`."""
    shared = {each.name for each in fields(cast(Any, kind))} & {each.name for each in fields(value)}
    return kind(**{name: getattr(value, name) for name in shared} | given)


@dataclass(frozen=True, kw_only=True)
class SplitsHeader:
    """What splits have besides their arrays."""

    n_folds: int
    repeats: int
    ordered: bool
    gap: float


def splits_arrays(splits: Splits, prefix: str = "") -> Arrays:
    arrays = {"units": splits.units, "group": splits.group, "train": splits.train}
    arrays["test"] = splits.test
    for number, (fit, held) in enumerate(splits.folds):
        arrays |= {f"fit/{number}": fit.astype(np.uint32), f"held/{number}": held.astype(np.uint32)}
    return {prefix + name: values for name, values in arrays.items() if values is not None}


def read_splits(header: SplitsHeader, arrays: Arrays, prefix: str = "") -> Splits:
    def rows(name: str) -> np.ndarray:
        return arrays[prefix + name].astype(np.int64, copy=False)

    return convert(
        header,
        Splits,
        train=rows("train"),
        test=rows("test"),
        folds=tuple((rows(f"fit/{n}"), rows(f"held/{n}")) for n in range(header.n_folds)),
        units=rows("units"),
        group=arrays.get(f"{prefix}group"),
    )


def output_arrays(output: Output | None, prefix: str) -> Arrays:
    return {prefix + name: values for name, values in output.arrays().items()} if output else {}


def read_output(arrays: Arrays, prefix: str) -> Output | None:
    names = ("predicted", "probabilities", "margins")
    found = {name: arrays[prefix + name] for name in names if prefix + name in arrays}
    return Output(**found) if found else None
