"""Whether ties, gaps and the rows needed are right, by simulation with a known truth.

python -m benchmarks.comparing [RUNS]

Rows come in groups, and each system has its own luck in each group, as a model has with a question.
"""

import sys
from collections import Counter

import numpy as np

from benchmarks.harness import header, row
from fitrank import compare, score

# The metric, the groups, their mean size, whether their sizes differ, and the systems.
WORLDS = (
    ("mean", 100, 5, False, 2),
    ("mean", 20, 10, True, 2),
    ("mean", 60, 8, True, 6),
    ("accuracy", 50, 20, False, 2),
    ("f1", 150, 4, True, 3),
    ("roc_auc", 40, 12, True, 2),
    ("root_mean_squared_error", 80, 6, True, 4),
)
RESAMPLES = 300


def draw(rng, world, lead=0.0, times=1):
    """The truth, the outputs and the groups. The first system is better by `lead`."""
    metric, n_groups, size, uneven, n_systems = world
    n_groups = round(n_groups * times)
    sizes = rng.geometric(1 / size, n_groups) if uneven else np.full(n_groups, size)
    group = np.repeat(np.arange(n_groups), sizes)

    def noise():
        return (rng.normal(size=n_groups)[group] + rng.normal(size=len(group))) / np.sqrt(2)

    signal = noise()
    errors = {f"s{i}": noise() * (1 - lead * (i == 0)) for i in range(n_systems)}
    if metric == "mean":
        return None, {name: signal - abs(each) for name, each in errors.items()}, group
    outputs = {name: signal + each for name, each in errors.items()}
    if metric == "root_mean_squared_error":
        return signal, outputs, group
    if metric != "roc_auc":
        outputs = {name: each > 0.3 for name, each in outputs.items()}
    return signal > 0.3, outputs, group


def board(drawn, metric, grouped=True):
    truth, outputs, group = drawn
    group = group if grouped else None
    return compare(truth, outputs, metric, group=group, n_resamples=RESAMPLES)


def simulate(world, runs):
    metric, counts = world[0], Counter()
    rng = np.random.default_rng([len(metric), *world[1:]])
    truth, outputs, _ = draw(rng, world, 0.15, 100_000 / world[1])
    true = {name: score(metric, truth, output) for name, output in outputs.items()}
    # Only the first system differs, so the others' figures are pooled.
    true |= dict.fromkeys(list(true)[1:], np.mean(list(true.values())[1:]))
    for _ in range(runs):
        equal = draw(rng, world)
        counts["grouped"] += not board(equal, metric).tied.all()
        counts["rows"] += not board(equal, metric, grouped=False).tied.all()
        ranked = board(draw(rng, world, 0.15), metric)
        gaps = ranked.system.map(true) - true[ranked.system[0]]
        counts["holds"] += gaps.between(ranked.gap_low, ranked.gap_high).all()
    return counts


def rows_needed(runs):
    """How often the rows advised tell two systems apart, when the gap is as it seemed."""
    rng, told, asked = np.random.default_rng(0), 0, 0
    while asked < runs:
        a, b = rng.normal(size=(2, 400))
        first = compare(None, {"a": a, "b": b}, "mean", n_resamples=RESAMPLES)
        if 0 < (rows := next(iter(first.attrs["rows_needed"].values()), None) or 0) < 5000:
            a, b = rng.normal(size=(2, rows))
            second = compare(None, {"a": a, "b": b + first.gap[1]}, "mean", n_resamples=RESAMPLES)
            told, asked = told + (not second.tied.all()), asked + 1
    return told / runs


def main(runs):
    header(
        *("Metric", "Groups", "Systems", "Equal systems told apart"),
        *("The same, row by row", "Every gap's interval holds"),
    )
    total, keys = Counter(), ("grouped", "rows", "holds")
    for world in WORLDS:
        total.update(counts := simulate(world, runs))
        groups = f"{world[1]} of {'about ' * world[3]}{world[2]}"
        row(world[0], groups, world[4], *(f"{counts[key] / runs:.1%}" for key in keys))
    row("All", "", "", *(f"{total[key] / runs / len(WORLDS):.1%}" for key in keys))
    print(f"\nThe rows advised tell tied systems apart in {rows_needed(runs):.0%} of {runs} runs.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
