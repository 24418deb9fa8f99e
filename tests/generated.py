"""Small generated tables, and a quick way to run on them."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_regression

from fitrank import Benchmark


def classes(n_rows=150, n_classes=2, n_columns=6, seed=0, **options):
    X, y = make_classification(
        n_rows,
        n_columns,
        n_informative=4,
        n_redundant=0,
        n_classes=n_classes,
        n_clusters_per_class=1,
        flip_y=0.1,
        random_state=seed,
        **options,
    )
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def numbers(n_rows=150, n_columns=6, seed=0):
    X, y = make_regression(n_rows, n_columns, n_informative=4, noise=40, random_state=seed)
    return pd.DataFrame(X).add_prefix("x").assign(y=y / 50)


def mixed(n_rows=240, seed=0):
    """Numbers with gaps, text with gaps, a date, an identifier and a constant."""
    rng = np.random.default_rng(seed)
    size, colour = rng.normal(size=n_rows), rng.choice(["red", "green", "blue"], n_rows)
    chance = 1 / (1 + np.exp(-2 * size - 2 * (colour == "red") + 0.7))
    return pd.DataFrame(
        {
            "id": [f"row-{number}" for number in range(n_rows)],
            "size": np.where(rng.random(n_rows) < 0.1, np.nan, size),
            "colour": np.where(rng.random(n_rows) < 0.1, None, colour),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 90, n_rows), "D"),
            "planet": "earth",
            "y": np.where(rng.random(n_rows) < chance, "yes", "no"),
        }
    )


def run(table, models, **sections):
    """In this process, unless the test says otherwise."""
    project = {"n_jobs": 1} | sections.pop("project", {})
    return Benchmark(table, "y", models=models, project=project, **sections).run()


def ranked(results):
    """The leaderboard's ranked rows, by model."""
    board = results.leaderboard()
    return board[board.status == "ok"].set_index("model")


def without_times(frame):
    return frame.drop(columns=["fit_s", "predict_us"], errors="ignore")
