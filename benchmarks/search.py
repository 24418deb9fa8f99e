"""Whole processes beside a GridSearchCV loop: python -m benchmarks.search [all | TABLE...]

With `all`, it takes every table, and HalvingGridSearchCV too.
"""

import json
import sys
import tempfile

import pandas as pd

from benchmarks.grids import ALMOST_NOTHING, DEFAULT, TUNING, config_for, job_for
from benchmarks.harness import PEERS, header, leaderboard, measure, row, run_fitrank

# Votes and wages have played no part in setting any of the race's constants.
TUNED = ("votes", "wages", "german_credit", "bank_marketing", "penguins", "wine_quality_white")
BY_DEFAULT = ("iris", "diabetes", "german_credit", "penguins")
QUICK = ("votes", "iris")
COLUMNS = ("Table", "Loop s", "FitRank s", "Sooner", "Loop MB", "FitRank MB", "Largest score gap")


def loop(job, *options):
    return measure(sys.executable, PEERS / "grid_loop.py", json.dumps(job), *options)


def score(entry, part="cv"):
    return next(value for key, value in entry.items() if key.startswith(f"{part}_"))


def side_by_side(table, job, folder):
    theirs, (ours, results) = loop(job), run_fitrank(config_for(job), folder)
    board = {entry["model"]: entry for entry in leaderboard(results)}
    gap = max(
        abs(score(board[name], part) / found[part] - 1)
        for name, found in theirs.json.items()
        for part in ("cv", "test")
    )
    other = [n for n, found in theirs.json.items() if found["params"] != board[n]["best_params"]]
    row(
        table,
        *(f"{each.seconds:.1f}" for each in (theirs, ours)),
        f"{theirs.seconds / ours.seconds:.1f}x",
        *(f"{each.megabytes:.0f}" for each in (theirs, ours)),
        f"{gap:.0e}" + (f", other parameters for {', '.join(other)}" if other else ""),
    )
    return theirs, results


def behind(full, model, params):
    """How far a setting is behind the full search's winner, in that winner's cv_std."""
    trials, best = pd.read_csv(full / "trials.csv"), leaderboard(full)[0]
    own = trials[(trials.model == model) & (trials.params.map(json.loads) == params)]
    return abs(own.score.mean() - score(best)) / best["cv_std"]


def race(table, job, theirs, full, folder, halve):
    ours, results = run_fitrank(config_for(job, "race"), folder)
    winner = leaderboard(results)[0]
    runs = [(ours, behind(full, winner["model"], winner["best_params"]))]
    if halve:
        halving = loop(job, "halving")
        # Its scores come from samples of different sizes, so it gets the best of its picks.
        picks = [behind(full, name, found["params"]) for name, found in halving.json.items()]
        runs.append((halving, min(picks)))
    cells = [table]
    for each, gap in runs:
        cells += [f"{each.seconds:.1f}", f"{theirs.seconds / each.seconds:.1f}x", f"{gap:.2f}"]
    return cells


def almost_nothing(folder):
    job = job_for("iris", ALMOST_NOTHING, folder)
    pairs = [(loop(job), run_fitrank(config_for(job), folder)[0]) for _ in range(3)]
    theirs, ours = (min(run.seconds for run in runs) for runs in zip(*pairs, strict=True))
    print("Naive Bayes on iris, with the report; the best of three")
    header("Loop s", "FitRank s", "Share of the loop's time")
    row(f"{theirs:.2f}", f"{ours:.2f}", f"{ours / theirs:.2f}")


def main(tables, halve):
    with tempfile.TemporaryDirectory() as folder:
        if "iris" in tables:
            almost_nothing(folder)

        print("\nTuning grids, search: grid")
        header(*COLUMNS)
        races = []
        for table in filter(tables.__contains__, TUNED):
            job = job_for(table, TUNING, folder)
            races.append(race(table, job, *side_by_side(table, job, folder), folder, halve))

        print("\nTuning grids, search: race")
        titles = ("Sooner", "Behind, in cv_std")
        header("Table", "Race s", *titles, *(("Halving s", *titles) if halve else ()))
        for cells in races:
            row(*cells)

        print("\nDefault grids")
        header(*COLUMNS)
        for table in filter(tables.__contains__, BY_DEFAULT):
            side_by_side(table, job_for(table, DEFAULT, folder), folder)


if __name__ == "__main__":
    everything = sys.argv[1:] == ["all"]
    main((*TUNED, *BY_DEFAULT) if everything else sys.argv[1:] or QUICK, everything)
