"""The monitor's false alarms, power and estimates, by simulation.

python -m benchmarks.monitoring [alarms] [estimates] [MODELS]

Every batch is judged by a model with a training sample of its own or shared with few others,
since an unlucky training sample would mislead every batch alike.
"""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_auc_score

from benchmarks.harness import header, row
from fitrank import Benchmark, monitor

NUMBERS = ("normal", "uniform", "skewed", "count", "gappy")
STUMP = {"name": "decision_tree", "params": {"max_depth": [3]}}
FOREST = {"name": "random_forest", "params": {"n_estimators": [10], "max_depth": [None]}}
LINEAR = {"name": "logistic_regression", "params": {"C": [1]}}
BOOSTING = {"name": "hist_gradient_boosting", "params": {"max_iter": [60]}}
TRAINING_ROWS = 8000
RIDGE = {"name": "ridge", "params": {"alpha": [1]}}
COSTS = {"costs": {"false_negative": 4, "false_positive": 1}}
# The name, the task, the training rows, the model and the decision.
CASES = (
    ("Logistic regression with costs", "classes", 1000, LINEAR, COSTS),
    ("A tree of depth 3", "classes", 300, STUMP, {}),
    ("A forest", "numbers", 1000, FOREST, {}),
    ("Ridge", "numbers", 10_000, RIDGE, {}),
    ("Ridge, with log-normal errors", "outliers", 1000, RIDGE, {}),
    ("A tree on noise", "noise", 1000, STUMP, {}),
)


def world(rng: np.random.Generator, n_rows: int, task: str) -> pd.DataFrame:
    shops = 1 / np.arange(1, 201)
    frame = pd.DataFrame(
        {
            "normal": rng.normal(size=n_rows),
            "uniform": rng.random(n_rows),
            "skewed": rng.lognormal(size=n_rows),
            "count": rng.poisson(3, n_rows),
            "gappy": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(size=n_rows)),
            "flag": (rng.random(n_rows) < 0.05).astype(int),
            "colour": pd.Categorical.from_codes(rng.integers(0, 3, n_rows), ["a", "b", "c"]),
            "shop": pd.Categorical.from_codes(
                rng.choice(200, n_rows, p=shops / shops.sum()), [f"s{i}" for i in range(200)]
            ),
        }
    )
    signal = 1.5 * frame.normal + 2 * frame.uniform + (frame.colour == "a") - 2.5
    errors = (rng.lognormal if task == "outliers" else rng.logistic)(size=n_rows)
    y = signal * (task != "noise") + errors
    return frame.assign(y=y if task in ("numbers", "outliers") else (y > 0).astype(int))


def train(frame: pd.DataFrame, target: str, model: dict, **sections: object) -> object:
    sections = {"evaluation": {"split": "random"}} | sections
    sections |= {"output": {"refit": "all", "report": False}, "project": {"n_jobs": 1}}
    return Benchmark(frame, target, models=[model], preprocessing="auto", **sections).run()


def simulate(case: tuple, n_models: int) -> Counter[str]:
    _, task, n_rows, model, decision = case
    counts: Counter[str] = Counter()
    for seed in range(n_models):
        rng = np.random.default_rng([seed, n_rows])
        results = train(world(rng, n_rows, task), "y", model, decision=decision)
        for _ in range(4):
            counts["small"] += monitor(results, world(rng, 200, task)).drift / 4
        counts["huge"] += monitor(results, world(rng, 100_000, task)).drift
        for name in NUMBERS:
            batch = world(rng, 1000, task).drop(columns="y")
            batch[name] += rng.choice([-0.5, 0.5]) * batch[name].std()
            counts["named"] += (name in monitor(results, batch).drifted) / len(NUMBERS)
    return counts


def alarms(n_models: int) -> None:
    header("Model", "Training rows", "Alarms, 200 rows", "Alarms, 100,000 rows", "Shift named")
    total, keys = Counter[str](), ("small", "huge", "named")
    for case in CASES:
        total.update(counts := simulate(case, n_models))
        row(case[0], f"{case[2]:,}", *(f"{counts[key] / n_models:.1%}" for key in keys))
    row("All", "", *(f"{total[key] / n_models / len(CASES):.1%}" for key in keys))


def cbpe(reference: np.ndarray, labels: np.ndarray, scores: np.ndarray) -> float:
    """Confidence-based performance estimation: isotonic calibration, and the expected ROC curve."""
    chances = IsotonicRegression(out_of_bounds="clip").fit(reference, labels).predict(scores)
    both = np.repeat([1, 0], len(scores))
    return roc_auc_score(both, np.tile(scores, 2), sample_weight=np.r_[chances, 1 - chances])


def populations(rng: np.random.Generator) -> Iterator[tuple[str, pd.DataFrame, dict]]:
    """Tables whose target is `y`, each with a model."""
    yield "Simulated, logistic regression", world(rng, 40_000, "classes"), LINEAR
    yield "Simulated, a forest of 10 trees", world(rng, 40_000, "classes"), FOREST
    curved = world(rng, 40_000, "classes")
    odds = np.sin(2 * curved.normal) * 2 + np.log(curved.skewed) * (curved["count"] > 2) - 1
    curved["y"] = (odds + rng.logistic(size=len(odds)) > 0).astype(int)
    yield "Simulated and curved, boosting", curved, BOOSTING
    yield "Simulated and curved, logistic regression", curved, LINEAR
    if folder := os.environ.get("FITRANK_TEST_DATA"):
        adult = pd.read_csv(Path(folder, "tables", "adult.csv"), skipinitialspace=True)
        adult["y"] = adult.pop("Salary").str.startswith(">").astype(int)
        yield "adult, boosting", adult, BOOSTING


def shifted(pool: pd.DataFrame, rng: np.random.Generator) -> Iterator[pd.DataFrame]:
    """Rows picked by one column alone, so the target follows from the columns as it did."""
    for name in pool.drop(columns="y").select_dtypes("number").columns[:3]:
        place = pool[name].rank(pct=True).fillna(0.5).to_numpy()
        for chance in (place, 1 - place, np.exp(-(((place - 0.5) / 0.25) ** 2))):
            yield pool[rng.random(len(pool)) < chance]


def estimates(n_models: int) -> None:
    header(
        *("Table and model", "Batches", "True AUC moves by", "Error", "Error of CBPE"),
        *("Within 0.02", "CBPE within 0.02", "Interval holds"),
    )
    found: dict[str, list] = {}
    # Seed 0 set the width of the interval, so it is left out.
    for seed in range(1, 1 + max(1, n_models // 5)):
        for name, table, model in populations(rng := np.random.default_rng([seed, 18])):
            table = table.sample(frac=1, random_state=seed)
            old, pool = table[:TRAINING_ROWS], table[TRAINING_ROWS:]
            evaluation = {"primary_metric": "roc_auc", "split": "random"}
            results = train(old, "y", model, evaluation=evaluation)
            seen, fitted = results.oof_proba().iloc[:, 1], results.best_model()
            for batch in shifted(pool, rng):
                scores = fitted.predict_proba(batch)[:, 1]
                true, ours = (
                    roc_auc_score(batch.y, scores),
                    monitor(fitted, batch.drop(columns="y")),
                )
                guesses = results.verdict().expected.value, ours.estimated.value
                guesses += (cbpe(seen, old.y.iloc[seen.index], scores),)
                holds = ours.estimated.low <= true <= ours.estimated.high
                found.setdefault(name, []).append([*abs(np.array(guesses) - true), holds])
    found["All"] = [each for rows in found.values() for each in rows]
    for name, rows in found.items():
        errors, holds = np.array(rows)[:, :3], np.array(rows)[:, 3]
        shares = (*(errors[:, 1:] <= 0.02).mean(0), holds.mean())
        row(name, len(rows), *(f"{x:.4f}" for x in errors.mean(0)), *(f"{x:.0%}" for x in shares))


if __name__ == "__main__":
    parts = [part for part in (alarms, estimates) if part.__name__ in sys.argv]
    for part in parts or (alarms, estimates):
        part(next((int(each) for each in sys.argv[1:] if each.isdigit()), 15))
