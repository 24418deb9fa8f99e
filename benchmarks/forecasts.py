"""The error of a run on seasonal panels, beside that of the seasonal naive forecast.

Each run gets the time and the group and no other option, and forecasts the panel's last stretch,
which it never sees. The constants of the forecasts were set on seeds from 1,000 up.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import header, row
from fitrank import Benchmark

# frequency: (cycle, fewest and most cycles of history, steps to forecast)
CALENDARS = {"MS": (12, 3, 6, 12), "QS": (4, 5, 12, 6), "W": (52, 3, 4, 26), "D": (7, 12, 40, 21)}
KINDS = ("steady", "trend", "wander", "counts", "signed", "drifting seasons", "promotions")


def panel(seed):
    """A description, the cycle, the rows to learn from and the later rows."""
    rng = np.random.default_rng(seed)
    kind, frequency = KINDS[seed % len(KINDS)], list(CALENDARS)[seed % len(CALENDARS)]
    cycle, fewest, most, ahead = CALENDARS[frequency]
    n_series, n_steps = int(rng.choice([4, 12, 30])), cycle * rng.integers(fewest, most) + ahead
    steps, shape = np.arange(n_steps), (n_series, n_steps)

    def seasons(count):
        angles = 2 * np.pi * steps / cycle * np.arange(1, 4)[:, None]
        waves = np.sin(angles + rng.uniform(0, 7, (count, 3, 1)))
        return (waves * rng.normal(size=(count, 3, 1)) / np.arange(1, 4)[:, None]).sum(axis=1)

    own = rng.uniform(0, 1)
    effect = rng.uniform(0.1, 0.4) * ((1 - own) * seasons(1) + own * seasons(n_series))
    if kind in ("trend", "promotions"):
        effect += rng.normal(0.3, 0.3, (n_series, 1)) * steps / n_steps
    if kind in ("wander", "signed"):
        effect += rng.normal(0, 0.2 / np.sqrt(n_steps), shape).cumsum(axis=1)
    if kind == "drifting seasons":
        effect += 0.2 * seasons(n_series) * steps / n_steps
    promoted = rng.random(shape) < 0.15
    effect += rng.normal(0, rng.uniform(0.03, 0.15), shape) + 0.3 * promoted * (
        kind == "promotions"
    )
    level = rng.lognormal(0, 0.8, (n_series, 1))
    y = 200 * level * np.exp(effect)
    if kind in ("counts", "signed"):
        y = rng.poisson(y / 30) if kind == "counts" else 20 * effect + 5 * np.log(level)
    rows = pd.DataFrame(
        {
            "series": np.repeat([f"S{number}" for number in range(n_series)], n_steps),
            "when": np.tile(pd.date_range("2012", periods=n_steps, freq=frequency), n_series),
            "y": y.ravel(),
        }
    )
    if kind == "promotions":
        rows["promoted"] = promoted.ravel().astype(int)
    later = np.tile(steps >= n_steps - ahead, n_series)
    return f"{kind}, {n_series} x {n_steps} {frequency}", cycle, rows[~later], rows[later]


def lodging(folder, last_year):
    rows = pd.read_csv(folder / "more" / "lodging.csv").set_axis(["when", "series", "y"], axis=1)
    rows["when"] = pd.PeriodIndex(rows.when.str.replace(" ", ""), freq="Q").to_timestamp()
    year = rows.when.dt.year
    later = year.between(last_year + 1, last_year + 2)
    return f"lodging.csv to {last_year}", 4, rows[year <= last_year], rows[later]


def seasonal_naive(past, later, cycle):
    last = {name: rows.y.to_numpy()[-cycle:] for name, rows in past.groupby("series")}
    ahead = later.groupby("series").cumcount()
    return np.array([last[name][n % cycle] for name, n in zip(later.series, ahead, strict=True)])


def rmse(later, predicted):
    return np.sqrt(np.mean((later.y.to_numpy() - predicted) ** 2))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panels", type=int, default=28)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    panels = [panel(seed) for seed in range(options.panels)]
    if folder := os.environ.get("FITRANK_TEST_DATA"):
        panels += [lodging(Path(folder), year) for year in (2009, 2014)]
    header("Panel", "Saved model", "RMSE over the seasonal naive")
    ratios = []
    for name, cycle, past, later in panels:
        project = {"n_jobs": options.jobs}
        results = Benchmark(past, "y", time="when", group="series", project=project).run()
        error = rmse(later, results.best_model().predict(later.drop(columns="y")))
        ratios.append(error / rmse(later, seasonal_naive(past, later, cycle)))
        row(name, results.verdict().winner, f"{ratios[-1]:.3f}")
    row("Mean (target: under 0.9)", "", f"{np.mean(ratios):.3f}")
    row("Worst (target: at most 1.05)", "", f"{np.max(ratios):.3f}")


if __name__ == "__main__":
    main()
