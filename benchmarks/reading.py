"""Reading and writing a clean CSV file, beside pandas: python -m benchmarks.reading"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from fitrank.tables import ReadOptions, read_pieces, read_table, write_pieces, write_table

REGIONS = ["north", "south", "east", "west"]


def make_table(n_rows: int, kinds: str) -> pd.DataFrame:
    """A column for each letter: float, gappy float, integer, category, date, unique text."""
    rng = np.random.default_rng(0)
    makers = {
        "f": lambda: rng.normal(size=n_rows).round(6),
        "g": lambda: np.where(rng.random(n_rows) < 0.05, np.nan, rng.normal(size=n_rows).round(3)),
        "i": lambda: rng.integers(0, 1000, n_rows),
        "c": lambda: pd.Categorical.from_codes(rng.integers(0, 4, n_rows), REGIONS),
        "d": lambda: np.datetime64("2020-01-01") + rng.integers(0, 2000, n_rows),
        "u": lambda: "id-" + pd.Series(rng.permutation(n_rows)).astype(str),
    }

    return pd.DataFrame({f"{kind}{i}": makers[kind]() for i, kind in enumerate(kinds)})


def best_seconds(job: Callable[[], object], repeats: int) -> tuple[float, float]:
    """The least wall time and the least CPU time."""
    wall, cpu = [], []
    for _ in range(repeats):
        start = time.perf_counter(), time.process_time()
        job()
        wall.append(time.perf_counter() - start[0])
        cpu.append(time.process_time() - start[1])
    return min(wall), min(cpu)


def compare(
    name: str, peer: Callable[[], object], ours: Callable[[], object], repeats: int
) -> None:
    (theirs, their_cpu), (own, own_cpu) = best_seconds(peer, repeats), best_seconds(ours, repeats)
    ratios = f"{own / theirs:.2f} | {own_cpu / their_cpu:.2f}"
    print(f"| {name} | {theirs:.3f} | {own:.3f} | {ratios} |", flush=True)


def main() -> None:
    print("| Job | pandas (s) | FitRank (s) | Ratio | Ratio of CPU time |")
    print("|---|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "in.csv"), Path(folder, "out.csv")
        for name, n_rows, kinds in (
            ("1,000 rows, 12 mixed columns", 1000, "ffffggiicccd"),
            ("1M rows, 12 columns of floats", 10**6, "f" * 12),
            ("1M rows, 12 columns of integers", 10**6, "i" * 12),
            ("1M rows, 12 mixed columns and an identifier", 10**6, "uffffggiicccd"),
            ("1M rows, 12 mixed columns", 10**6, "ffffggiicccd"),
        ):
            write_table(make_table(n_rows, kinds), path)
            compare(f"Read {name}", lambda: pd.read_csv(path), lambda: read_table(path), 3)
        like = read_table(path).columns
        compare(
            "Read the last in pieces, and write it",
            lambda: pd.read_csv(path).to_csv(out, index=False),
            lambda: write_pieces((p.cells for p in read_pieces(path, ReadOptions(), like)), out),
            1,
        )


if __name__ == "__main__":
    main()
