"""Splits and outputs as the named arrays of `predictions.npz`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fitrank.data import Splits
from fitrank.metrics import Output

type Arrays = Mapping[str, np.ndarray]


@dataclass(frozen=True, kw_only=True)
class SplitsHeader:
    """What splits have besides their arrays."""

    n_folds: int
    repeats: int
    ordered: bool
    gap: float


def splits_header(splits: Splits) -> SplitsHeader:
    return SplitsHeader(
        n_folds=len(splits.folds), repeats=splits.repeats, ordered=splits.ordered, gap=splits.gap
    )


def splits_arrays(splits: Splits, prefix: str = "") -> Arrays:
    arrays = {"units": splits.units, "group": splits.group, "train": splits.train}
    arrays["test"] = splits.test
    for number, (fit, held) in enumerate(splits.folds):
        arrays |= {f"fit/{number}": fit.astype(np.uint32), f"held/{number}": held.astype(np.uint32)}
    return {prefix + name: values for name, values in arrays.items() if values is not None}


def read_splits(header: SplitsHeader, arrays: Arrays, prefix: str = "") -> Splits:
    def rows(name: str) -> np.ndarray:
        return arrays[prefix + name].astype(np.int64, copy=False)

    return Splits(
        train=rows("train"),
        test=rows("test"),
        folds=tuple((rows(f"fit/{n}"), rows(f"held/{n}")) for n in range(header.n_folds)),
        repeats=header.repeats,
        units=rows("units"),
        ordered=header.ordered,
        group=arrays.get(f"{prefix}group"),
        gap=header.gap,
    )


def output_arrays(output: Output | None, prefix: str) -> Arrays:
    return {prefix + name: values for name, values in output.arrays().items()} if output else {}


def read_output(arrays: Arrays, prefix: str) -> Output | None:
    names = ("predicted", "probabilities", "margins")
    fields = {name: arrays[prefix + name] for name in names if prefix + name in arrays}
    return Output(**fields) if fields else None
