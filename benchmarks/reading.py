"""Reading and writing a clean CSV file, beside pandas: python -m benchmarks.reading [ROWS]"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import FITRANK, header, measure, row
from fitrank.tables import ReadOptions, read_pieces, read_table, write_pieces, write_table

REGIONS = ["north", "south", "east", "west"]
SPLIT = """
import sys, pandas as pd
from sklearn.model_selection import train_test_split
train_test_split(frame := pd.read_csv(sys.argv[1]), stratify=frame["c4"])
"""


def make_table(n_rows: int, kinds: str) -> pd.DataFrame:
    """A column for each letter: float, gappy float, integer, category, date, unique text."""
    rng = np.random.default_rng(0)
    makers = {
        "f": lambda: rng.normal(size=n_rows).round(6),
        "g": lambda: np.where(rng.random(n_rows) < 0.05, np.nan, rng.normal(size=n_rows).round(3)),
        "i": lambda: rng.integers(0, 1000, n_rows),
        "c": lambda: pd.Categorical.from_codes(rng.integers(0, 4, n_rows), REGIONS),
        "d": lambda: np.datetime64("2020-01-01") + rng.integers(0, 2000, n_rows).astype("m8[D]"),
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
    row(name, f"{theirs:.3f}", f"{own:.3f}", f"{own / theirs:.2f}", f"{own_cpu / their_cpu:.2f}")


def commands(folder: Path, n_rows: int) -> None:
    """Whole processes: a target of distinct labels is refused, and a sound table is validated."""
    write_table(make_table(n_rows, "uffic"), path := folder / "labels.csv")
    config = {"data": {"path": str(path), "target": "c4", "exclude": ["u0"]}}
    (file := folder / "fitrank.yaml").write_text(json.dumps(config))
    header("Command", "Seconds", "MB")
    for name, command, code in (
        ("Refuse distinct labels", (*FITRANK, "run", path, "--target", "u0"), 2),
        ("`validate`", (*FITRANK, "validate", file), 0),
        ("pandas and a split", (sys.executable, "-c", SPLIT, path), 0),
    ):
        found = measure(*command, ok=(code,))
        row(f"{name}, {n_rows:,} rows", f"{found.seconds:.2f}", f"{found.megabytes:.0f}")


def main(n_rows: int) -> None:
    header("Job", "pandas (s)", "FitRank (s)", "Ratio", "Ratio of CPU time")
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "in.csv"), Path(folder, "out.csv")
        for name, size, kinds in (
            ("mixed columns", 1000, "ffffggiicccd"),
            ("columns of floats", n_rows, "f" * 12),
            ("columns of integers", n_rows, "i" * 12),
            ("mixed columns and an identifier", n_rows, "uffffggiicccd"),
            ("mixed columns", n_rows, "ffffggiicccd"),
        ):
            write_table(make_table(size, kinds), path)
            job = f"Read {size:,} rows, 12 {name}"
            compare(job, lambda: pd.read_csv(path), lambda: read_table(path), 3)
        compare(
            "The last by Arrow's own types, in place of FitRank",
            lambda: pd.read_csv(path),
            lambda: pd.read_csv(path, engine="pyarrow"),
            3,
        )
        like = read_table(path).columns
        compare(
            "Read the last in pieces, and write it",
            lambda: pd.read_csv(path).to_csv(out, index=False),
            lambda: write_pieces((p.cells for p in read_pieces(path, ReadOptions(), like)), out),
            1,
        )
        commands(Path(folder), n_rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10**6)
