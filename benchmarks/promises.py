"""Whether the expected score holds with no options: python -m benchmarks.promises [RUNS]

The group and time columns have neutral names. The worlds marked as seen were looked at, with other
seeds, while the rules for time were designed. No constant was chosen on the others.
"""

import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd

import fitrank
from benchmarks.harness import header, real_table, row
from benchmarks.quality_tables import TABLES, prepare
from fitrank.checks import find_structure
from fitrank.data import Roles, make_dataset
from fitrank.tables import read_table

# These were looked at while the rules for finding groups and time were written.
SEEN = (
    *("adult", "ames_housing", "bike_sharing_hour", "car_prices", "films", "german_credit"),
    *("glass", "parkinsons_updrs", "pupils", "speech", "telco_churn", "wages"),
)
STRUCTURED = ("bike_sharing_hour", "lodging", "parkinsons_updrs", "pupils")


def clinic(rng, count, first=0):
    """Visits in random order. Each person has a build that shows in the readings."""
    who = np.repeat(np.arange(count), rng.integers(4, 16, count))
    build = rng.normal(size=(count, 4))[who] + rng.normal(0, 0.4, (len(who), 4))
    dose = rng.gamma(2, size=len(who))
    y = np.tanh(build[:, 0]) + np.log(dose) / 2 + rng.normal(0, 1, count)[who]
    table = pd.DataFrame(build).add_prefix("v").assign(v4=dose, c1=[f"x{n + first}" for n in who])
    return table.assign(y=y + rng.normal(0, 0.4, len(who))).sample(frac=1, random_state=1)


def machines(rng, count, first=0):
    """Whether a part fails, from machines that each have a make, a size and their own wear."""
    who = np.repeat(np.arange(count), 14)
    load, wear = rng.normal(size=len(who)), rng.normal(0, 2, count)[who]
    return pd.DataFrame(
        {
            "c1": 5000 + first + who,
            "c2": rng.choice(list("pqr"), count)[who],
            "c3": rng.uniform(1, 9, count).round(2)[who],
            "c4": load,
            "y": (1.5 * load + wear + rng.logistic(size=len(who)) > 0).astype(int),
        }
    )


def groups(make, rng):
    return make(rng, 50), make(rng, 1500, first=1000)


def prices(rng):
    """A level that wanders, and an effect that fades."""
    day = np.sort(rng.integers(0, 840, 1000))
    size, kind = rng.lognormal(0, 0.4, len(day)), rng.choice(list("abcd"), len(day))
    level = rng.normal(0.004, 0.08, 840).cumsum()[day]
    y = level + size * (2 - day / 700) + (kind == "a") + rng.normal(0, 0.4, len(day))
    when = pd.Timestamp("2022-03-01") + pd.to_timedelta(day, "D")
    table = pd.DataFrame({"c1": when, "c2": size, "c3": kind, "y": y})
    return table[day < 720], table[day >= 720]


def defaults(rng):
    """Which of two causes matters changes as the weeks go by."""
    week = np.repeat(np.arange(70), 20)
    a, b = rng.normal(size=(2, len(week)))
    odds = 2.5 * (a * np.cos(week / 35) + b * np.sin(week / 35)) + week / 30 - 1.5
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(week, "W")
    y = (odds + rng.logistic(size=len(week)) > 0).astype(int)
    table = pd.DataFrame({"c1": when, "c2": a, "c3": b, "y": y})
    return table[week < 60].sample(frac=1, random_state=1), table[week >= 60]


def demand(rng):
    """Daily counts that grow, with a weekly and a yearly cycle, and promotions."""
    day = np.arange(900)
    offer, warmth = rng.random(900) < 0.15, np.sin(day / 58.1) + rng.normal(0, 0.4, 900)
    rate = 40 * (1 + day / 500) * (1 + 0.3 * offer + 0.2 * warmth + 0.25 * (day % 7 > 4))
    when = pd.Timestamp("2021-06-07") + pd.to_timedelta(day, "D")
    table = pd.DataFrame({"c1": when, "c2": offer, "c3": warmth, "y": rng.poisson(rate)})
    return table[:780], table[780:]


def ageing(rng):
    """A reading gains an offset and more noise as the hours pass."""
    hour = np.arange(1800)
    strain, heat = rng.normal(size=(2, 1800))
    reading = strain + hour / 700 + rng.normal(size=1800) * (0.2 + hour / 3000)
    y = (3 * strain + heat + rng.logistic(size=1800) > 0.5).astype(int)
    when = pd.Timestamp("2025-02-01") + pd.to_timedelta(hour, "h")
    table = pd.DataFrame({"c1": when, "c2": reading, "c3": heat, "y": y})
    return table[:1450], table[1450:]


def deliveries(rng):
    """Minutes on the road, as traffic thickens unevenly from month to month."""
    day = np.sort(rng.integers(0, 600, 1100))
    distance, rain = rng.gamma(3, 2, len(day)), rng.random(len(day)) < 0.3
    traffic = 2 + rng.uniform(0, 0.2, 20).cumsum()[day // 30]
    y = 8 + distance * traffic + 4 * rain + rng.normal(0, 3, len(day))
    when = pd.Timestamp("2023-05-01") + pd.to_timedelta(day, "D")
    table = pd.DataFrame({"c1": when, "c2": distance, "c3": rain, "y": y})
    return table[day < 510], table[day >= 510]


def fraud(rng):
    """One sign fades while another appears, and fraud grows commoner."""
    day = np.sort(rng.integers(0, 365, 2000))
    old, new, size = rng.normal(size=(3, len(day)))
    share = day / 365
    odds = 2.5 * (1 - share) * old + 2.5 * share * new + size + share - 1
    when = pd.Timestamp("2025-01-01") + pd.to_timedelta(day, "D")
    y = (odds + rng.logistic(size=len(day)) > 0).astype(int)
    table = pd.DataFrame({"c1": when, "c2": old, "c3": new, "c4": size, "y": y})
    return table[day < 305], table[day >= 305]


WORLDS = {
    "50 people, shuffled": partial(groups, clinic),
    "50 machines, two classes": partial(groups, machines),
    "Deliveries that slow down": deliveries,
    "Fraud that changes its ways, two classes": fraud,
    "Growing demand with seasons (seen)": demand,
    "A sensor that ages, two classes (seen)": ageing,
    "A wandering level (seen)": prices,
    "Changing causes, two classes (seen)": defaults,
}


def plain(rng):
    """Independent rows with categories, whole numbers and a date, at times sorted or numbered."""
    n, levels = int(rng.integers(200, 3000)), int(rng.choice([4, 9, 16, 30, 60]))
    place = rng.choice(levels, n, p=rng.dirichlet(np.full(levels, 3.0)))
    age = rng.integers(18, 85, n)
    words = ["".join(rng.choice(list("aeioulmnrst"), 7)) for _ in range(levels)]
    table = pd.DataFrame(
        {
            "c1": np.array(words if rng.random() < 0.6 else [f"z{k}" for k in range(levels)])[
                place
            ],
            "c2": age,
            "c3": (age - 18 - rng.integers(0, 6, n)).clip(0),
            "c4": rng.poisson(3, n),
            "c5": pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(0, 500, n), "D"),
            "c6": rng.normal(size=n),
        }
    )
    y = rng.normal(size=levels)[place] + np.sin(age / 15) + table.c6 + rng.normal(0, 0.7, n)
    table["y"] = y if rng.random() < 0.5 else (y > 0.5).astype(int)
    if rng.random() < 0.4:
        table = table.sort_values(rng.choice(table.columns), ignore_index=True)
    return table.assign(c0=np.arange(1, n + 1)) if rng.random() < 0.5 else table


def promise(old, new):
    """The true error over the promised one, whether the interval held, and what was split by."""
    warnings.simplefilter("ignore", UserWarning)
    results = fitrank.Benchmark(old, "y", project={"n_jobs": 1}, output={"report": False}).run()
    verdict, model, data = results.verdict(), results.best_model(), results.config.data
    ordered = any(word in verdict.metric for word in ("auc", "average_precision", "loss"))
    answers = model.predict_proba(new)[:, 1] if ordered else model.predict(new)
    true, expected = fitrank.score(verdict.metric, new.y, answers), verdict.expected
    is_error = verdict.metric.endswith(("error", "loss"))
    ratio = true / expected.value if is_error else (1 - true) / (1 - expected.value)
    return ratio, expected.low <= true <= expected.high, data.time or data.group


def simulated(name, seed):
    return promise(*WORLDS[name](np.random.default_rng([2031, seed])))


def real_splits():
    def read(name, target, drop):
        return pd.read_csv(real_table(name)).drop(columns=drop).rename(columns={target: "y"})

    voices = read("parkinsons_updrs", "total_UPDRS", ["motor_UPDRS"])
    voices = voices.rename(columns={"subject#": "c1"})
    yield "parkinsons_updrs, new people", voices[voices.c1 % 3 > 0], voices[voices.c1 % 3 == 0]
    pupils = read("pupils", "math", []).rename(columns={"childid": "c1"})
    new = pupils.c1.factorize()[0] % 3 == 0
    yield "pupils, new children", pupils[~new], pupils[new]
    bikes = read("bike_sharing_hour", "cnt", ["casual", "registered"])
    bikes = bikes.rename(columns={"dteday": "c1"})
    early = bikes.c1 < "2012-07"
    yield "bike_sharing_hour, the last six months", bikes[early], bikes[~early]
    rooms = read("lodging", "Takings", [])
    early = rooms.Date < "2013"
    yield "lodging, from 2013", rooms[early], rooms[~early]


def found_in(table):
    data = fitrank.Benchmark(table, "y").validate().data
    return data.time or data.group


def looking_s(path):
    dataset = make_dataset(read_table(path), Roles("y"))
    start = time.process_time()
    find_structure(dataset, dataset.features)
    return time.process_time() - start


def main(runs):
    with ProcessPoolExecutor(2) as pool:
        header("World", "Runs", "Found", "True / promised: mean", "Largest", "Interval held")
        for name in WORLDS:
            ratios, held, found = zip(*pool.map(partial(simulated, name), range(runs)), strict=True)
            mean = np.exp(np.mean(np.log(ratios)))
            row(name, runs, found.count("c1"), f"{mean:.2f}", f"{max(ratios):.2f}", sum(held))
        header("Real table", "Split by", "True / promised", "Interval held")
        names, *sides = zip(*real_splits(), strict=True)
        for name, (ratio, held, found) in zip(names, pool.map(promise, *sides), strict=True):
            row(name, found, f"{ratio:.2f}", "yes" if held else "no")
        tables = [plain(np.random.default_rng([2030, seed])) for seed in range(10 * runs)]
        wrong = sum(map(bool, pool.map(found_in, tables)))
    header("Plain tables", "Count", "Wrongly split by a group or a time")
    row("Generated (seen)", len(tables), wrong)
    with tempfile.TemporaryDirectory() as folder:
        seconds = {name: looking_s(prepare(name, folder)[1]) for name in TABLES}
    for title, seen in (("Real, unseen", False), ("Real, seen", True)):
        names = [name for name in TABLES if (name in SEEN) == seen and name not in STRUCTURED]
        found = {name: found_in_file(name) for name in names}
        row(title, len(names), ", ".join(f"{n} ({c})" for n, c in found.items() if c) or 0)
    slowest = max(seconds, key=seconds.get)
    print(
        f"\nLooking takes a median of {np.median(list(seconds.values())):.3f} CPU seconds on "
        f"{len(seconds)} real tables, and at most {seconds[slowest]:.2f} ({slowest})."
    )


def found_in_file(name):
    """In the file's own order, with its identifiers."""
    data = fitrank.Benchmark(real_table(name), TABLES[name][0]).validate().data
    return data.time or data.group


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
