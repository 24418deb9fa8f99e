"""How often a slice is pointed out, with and without a real gap: python -m benchmarks.slices [RUNS]

Each world draws a fixed model's answers for new rows, and deals the rows to slices at random,
20 unless it says otherwise, so that every slice is alike. The target is at most 5% of runs with
any slice pointed out. The last worlds make one slice worse, and count the runs that point it out.
"Holds" is the share of the slices' intervals for the primary metric that hold the score of
200,000 rows.
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.harness import header, row
from fitrank.analysis import slice_scores
from fitrank.metrics import Costs, Output, Truth, get_metric
from fitrank.ranking import Validation


@dataclass(frozen=True)
class World:
    """In a `worse` world, the model sees that much less of the signal in the first slice."""

    metric: str
    n_rows: int
    n_classes: int = 2
    offset: float = 0.0
    group_size: int = 1
    skewed: bool = False
    unequal: bool = False
    worse: float = 0.0
    n_slices: int = 20


WORLDS = {
    "Two classes, 2,000 rows": World("roc_auc", 2000),
    "Two classes, 600 rows": World("f1", 600),
    "A rare class, with costs": World("cost", 4000, offset=-3.5),
    "Slices of unequal size": World("average_precision", 3000, offset=-1.5, unequal=True),
    "Groups of 10 rows within slices": World("accuracy", 4000, group_size=10),
    "Five classes, unequal slices": World("f1_macro", 3000, 5, unequal=True),
    "Regression": World("root_mean_squared_error", 2000, 0),
    "Regression, skewed errors": World("root_mean_squared_error", 2000, 0, skewed=True),
    "Only two slices, of unequal size": World("roc_auc", 2000, unequal=True, n_slices=2),
    "Two classes, one slice guessed at": World("roc_auc", 4000, worse=1.0),
    "Regression, one slice worse": World("mean_absolute_error", 2000, 0, worse=0.5),
}


def draw(world: World, n_rows: int, rng: np.random.Generator):
    units = np.arange(n_rows) // world.group_size
    sizes = np.geomspace(1, 20 if world.unequal else 1, world.n_slices)
    part = rng.choice(world.n_slices, n_rows, p=sizes / sizes.sum())[units]
    signal = 2 * rng.normal(size=n_rows) + world.offset
    lost = world.worse * (part == 0)
    seen = (1 - lost) * signal + lost * rng.permutation(signal)
    if world.group_size > 1:
        signal += 2 * rng.normal(size=n_rows)[units]
    if not world.n_classes:
        noise = rng.lognormal(size=n_rows) if world.skewed else rng.normal(size=n_rows)
        return part, units, Truth(signal + noise), Output(seen)
    edges = np.linspace(-3, 3, world.n_classes + 1)[1:-1]
    labels = edges.searchsorted(signal + rng.logistic(size=n_rows))
    if world.n_classes > 2:
        return part, units, Truth(labels, world.n_classes), Output(edges.searchsorted(seen))
    chance = 1 / (1 + np.exp(-seen))
    flagged = chance >= (1 / 6 if world.metric == "cost" else 0.5)
    truth = Truth(labels, 2, 1, costs=Costs(np.array([[0.0, 1.0], [5.0, 0.0]])))
    return part, units, truth, Output(flagged.astype(int), np.column_stack([1 - chance, chance]))


def measure(world: World, runs: int, seed: int) -> tuple[float, float]:
    """The share of runs that point out a slice, and the share of intervals that hold."""
    rng, metric, n_rows = np.random.default_rng(seed), get_metric(world.metric), world.n_rows
    true = metric.score(*draw(world, 200_000, rng)[2:])
    pointed, held = [], []
    for run in range(runs):
        part, units, truth, output = draw(world, n_rows, rng)
        validation = Validation(truth, np.array([0, n_rows]), np.arange(n_rows), units)
        slices = slice_scores(pd.DataFrame({"part": part}), validation, output, metric, run)
        pointed.append(any(each.gaps for each in (slices[:1] if world.worse else slices)))
        scores = [each.scores[metric.name] for each in slices if metric.name in each.scores]
        held += [score.low <= true <= score.high for score in scores]
    return float(np.mean(pointed)), float(np.mean(held))


def main(runs: int = 200, seed: int = 2027) -> None:
    header("World", f"Pointed out, of {runs} runs", "Holds")
    for name, world in WORLDS.items():
        pointed, held = measure(world, runs, seed)
        row(name, f"{pointed:.1%}", "" if world.worse else f"{held:.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
