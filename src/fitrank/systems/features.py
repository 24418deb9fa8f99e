"""A row for each image: a network's features or class probabilities, stored or computed."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fitrank.errors import DataError
from fitrank.metrics import Metric
from fitrank.systems.files import reading
from fitrank.systems.given import (
    Given,
    Options,
    Paired,
    as_array,
    as_numbers,
    as_probabilities,
    is_list_of_images,
    is_path,
)
from fitrank.systems.network import run_network
from fitrank.systems.pictures import load_images

# The covariance matrix has this many rows and columns.
MAX_FEATURES = 8192


def _read(source: Any) -> np.ndarray:
    with reading(source, math.inf) as path:
        try:
            # Mapping the file checks its stated shape against its size, and runs no pickle.
            return np.array(np.lib.format.open_memmap(path, mode="r"))
        except OSError:
            raise
        # The header is Python source, so damage to it shows as many kinds of exception.
        except Exception as error:
            raise DataError(f"{path} is not a .npy file of numbers: {error}") from error


def _load(source: Any, name: str, options: Options, classify: bool) -> Given:
    if is_path(source) and not Path(source).is_dir():
        source = _read(source)
    several = is_list_of_images(source, name)
    if is_path(source) or several or (source := as_array(source, name)).ndim == 4:
        rows = run_network(load_images(source, name, options), options, classify)
        note = f"The network is {options.network}. Scores from other networks do not compare."
        return Given(name, rows, unit="image", notes=(note,))
    if source.ndim != 2 or not source.size:
        raise DataError(f"{name} has shape {source.shape}, and must have a row for each image.")
    return Given(name, source)


def load_features(source: Any, name: str, options: Options) -> Given:
    given = _load(source, name, options, classify=False)
    if (width := given.units.shape[1]) > MAX_FEATURES:
        raise DataError(f"{name} has {width:,} features, and the limit is {MAX_FEATURES:,}.")
    values = as_numbers(given, given.units)
    if max(float(values.max()), -float(values.min())) > 1e50:
        given.fail(abs(values).max(1).argmax(), "a feature is beyond 1e50, too large to square.")
    return replace(given, units=values)


def load_probabilities(source: Any, name: str, options: Options) -> Given:
    given = _load(source, name, options, classify=True)
    values = as_probabilities(given, given.units).astype(float, copy=False)
    return replace(given, units=values / values.sum(1, keepdims=True))


def pair(metric: Metric, first: Given, output: Given, options: Options) -> Paired:
    """`first` is the real images, or the first system for a metric that has no truth."""
    if first.unit != output.unit or first.units.shape[1] != output.units.shape[1]:
        sides = [
            f"{each.name} has {each.units.shape[1]:,} columns, "
            + (f"from {options.network}" if each.unit == "image" else "as stored")
            for each in (first, output)
        ]
        raise DataError(f"{sides[0]}, and {sides[1]}. Both must come from the same network.")
    stored = "The network is whichever made the stored arrays: name it with the score."
    notes: tuple[str, ...] = () if output.unit == "image" else (stored,)
    if not metric.needs_truth:
        return Paired(None, output.units, notes)
    if (fewest := min(len(first.units), len(output.units))) < 5 * first.units.shape[1]:
        notes += (
            f"{fewest:,} images are few for {first.units.shape[1]:,} features, so much of "
            f"{metric.name} may be small-sample bias. Use it only to compare these systems.",
        )
    return Paired(first.units, output.units, notes)
