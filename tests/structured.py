"""Generated tables with groups or time, and plain ones that look a little like them."""

import numpy as np
import pandas as pd

WORDS = [
    a + b
    for a in ("nor", "sut", "wes", "ash", "oak", "elm", "bry")
    for b in ["ton", "by", "ley", "ham", "wick", "ford", "den"]
]


def people(seed=0, count=40, rows=10, trait=0.0, shuffled=False, text=False, classes=False):
    """`trait` is the noise in the column that tells people apart, or None for no such column."""
    rng = np.random.default_rng(seed)
    who = np.repeat(rng.permutation(count), rows)
    frame = pd.DataFrame(rng.normal(size=(len(who), 3)), columns=["a", "b", "c"])
    if trait is not None:
        frame["d"] = rng.normal(size=count)[who] + trait * rng.normal(size=len(who))
    frame["k"] = [f"K{number:03}" for number in who] if text else who + 1
    y = frame.a + 1.5 * rng.normal(size=count)[who] + 0.5 * rng.normal(size=len(who))
    frame["y"] = np.where(y > 0, "yes", "no") if classes else y
    return frame.sample(frac=1, random_state=seed, ignore_index=True) if shuffled else frame


def days(seed=0, rows=500, trend=4.0, shuffled=False, dated=True, start="2023-01-01"):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    frame["k"] = pd.date_range(start, periods=rows) if dated else np.arange(rows) // 2
    frame["y"] = frame.a + trend * np.arange(rows) / rows + 0.5 * rng.normal(size=rows)
    return frame.sample(frac=1, random_state=seed, ignore_index=True) if shuffled else frame


def regions(seed=0, count=12, rows=600, names=WORDS, in_order=False):
    rng = np.random.default_rng(seed)
    region = rng.integers(count, size=rows)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    frame["k"] = [names[number] for number in region]
    frame["y"] = frame.a + 2 * rng.normal(size=count)[region] + 0.5 * rng.normal(size=rows)
    return frame.sort_values("k", ignore_index=True) if in_order else frame


def shops(seed=0, count=6, months=30):
    rng = np.random.default_rng(seed)
    shop, month = np.divmod(np.arange(count * months), months)
    level = rng.uniform(50, 500, count)[shop]
    return pd.DataFrame(
        {
            "s": np.array(WORDS)[shop],
            "k": pd.date_range("2021-01-01", periods=months, freq="MS")[month],
            "y": level * (1 + 0.3 * np.sin(month * np.pi / 6)) + rng.normal(0, 5, len(shop)),
        }
    )
