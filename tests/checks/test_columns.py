from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fitrank.checks import copies, findings_on, screen
from fitrank.data import Protocol, Roles, make_dataset, make_splits
from fitrank.tables import load_dataset, read_table

N = 400
RNG = np.random.default_rng(0)
BASE = pd.DataFrame(RNG.normal(size=(N, 4)), columns=list("abcd"))
PRICE = np.exp(BASE["a"] / 2 + RNG.normal(size=N) / 2).round(3) * 1000
CHURN = np.where(BASE["a"] + RNG.normal(size=N) > 0.5, "yes", "no")
KIND = RNG.integers(3, size=N)
PART, NOISE = RNG.integers(1, 900, N), RNG.normal(size=N)


def dataset(y, frame=BASE, roles=None, **columns):
    return make_dataset(read_table(frame.assign(y=y, **columns)), Roles("y", **roles or {}))


def suspects(found):
    return {name for each in found.giveaways if not each.exact for name in each.columns}


def screened(made):
    return screen(made, make_splits(made, Protocol()).train, copies(made))


@pytest.mark.parametrize(
    ("y", "columns"),
    [
        (CHURN, {"left": np.where(CHURN == "yes", 3, 7)}),
        (CHURN, {"status": np.where(CHURN == "yes", "gone", "here")}),
        (CHURN, {"status": np.where(NOISE > 1, None, np.where(CHURN == "yes", "gone", "here"))}),
        (CHURN, {"refund": np.where(CHURN == "yes", NOISE, np.nan)}),
        (CHURN, {"left_on": pd.date_range("2020", periods=N).where(CHURN == "yes")}),
        (KIND, {"is_0": KIND == 0, "is_1": 1 * (KIND == 1), "is_2": KIND == 2}),
        (PRICE, {"log": np.log(PRICE).round(4)}),
        (PRICE, {"negated": -1.2 * PRICE.where(NOISE < 1)}),
        (PRICE, {"band": pd.qcut(PRICE, 4, labels=list("wxyz")).astype(str)}),
        (PRICE, {"land": PART, "house": PRICE - PART}),
        (PRICE, {"end": 1e4 * PART + PRICE, "start": 1e4 * PART}),
        (PRICE, {"land": np.where(NOISE > 1, np.nan, PART), "house": PRICE - PART}),
        (PRICE, {"tip": np.where(NOISE > 0, PART, np.nan), "bill": PRICE - PART * (NOISE > 0)}),
        (KIND + PART % 4, {"boys": KIND, "girls": PART % 4}),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else "",
)
def test_the_target_recoded_or_in_parts_is_a_leak(y, columns):
    found = screened(dataset(y, **columns))
    assert set(found.leaks) == set(columns)
    assert [(each.code, set(each.columns)) for each in findings_on(found)] == [
        ("target-leak", set(columns))
    ]


def test_a_sum_is_found_among_more_columns_than_rows():
    wide = pd.DataFrame(np.random.default_rng(1).normal(size=(200, 600))).add_prefix("x")
    found = screened(dataset(wide["x3"] + wide["x77"] - wide["x500"], wide))
    assert set(found.leaks) == {"x3", "x77", "x500"}


@pytest.mark.parametrize(
    ("y", "columns"),
    [
        (CHURN, {"score": np.where(CHURN == "yes", 5, 0) + RNG.random(N)}),
        (CHURN, {"flag": (CHURN == "yes") ^ (np.arange(N) < 4)}),
        (PRICE, {"appraisal": PRICE * (1 + NOISE / 50)}),
        (PRICE, {"area": PART, "per_area": PRICE / PART}),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else "",
)
def test_a_near_giveaway_is_reported_and_never_left_out(y, columns):
    found = screened(dataset(y, **columns))
    assert found.leaks == ()
    assert suspects(found) == set(columns)


def test_a_cause_that_separates_the_values_is_not_taken_for_bands_cut_from_them():
    assert screened(dataset(100 * KIND + NOISE, machine=KIND)).leaks == ()


def test_the_only_features_are_never_left_out():
    found = screened(dataset(BASE["a"] + BASE["b"], BASE[["a", "b"]]))
    assert (found.leaks, suspects(found)) == ((), {"a", "b"})


def test_the_test_rows_have_no_say():
    made = dataset(PRICE, twin=np.where(np.arange(N) < 300, PRICE, NOISE))
    assert screen(made, np.arange(300)).leaks == ("twin",)
    assert screen(made, np.arange(N)).leaks == ()


def test_findings_say_what_was_left_out():
    found = screened(dataset(PRICE, twin=PRICE, row=np.arange(N)))
    assert all("data.exclude" in each.message for each in findings_on(found))
    assert [
        "left out" in each.message for each in findings_on(replace(found, left_out={"twin"}))
    ] == [
        True,
        False,
    ]


def test_identifiers_are_told_from_measurements_that_never_repeat():
    spread = RNG.choice(10**7, N, replace=False)
    columns = {
        "row": RNG.permutation(N) + 1000,
        "code": [f"c{number}" for number in spread],
        "customerId": spread,
        "AMOUNT_PAID": spread,
        "sorted_income": np.sort(spread),
        "year": np.arange(N) + 1600,
        "store_id": KIND,
        "same": 1,
    }
    found = screened(dataset(PRICE, **columns))
    assert (found.identifiers, found.constants) == (("row", "code", "customerId"), ("same",))


def test_a_name_alone_makes_no_identifier():
    revenue = np.rint(PRICE * 37 + PART)
    columns = {"key_account_revenue": revenue, "revenue_id": 9 * revenue, "user_id": PART // 20}
    assert screened(dataset(PRICE * (1 + NOISE / 4), **columns)).identifiers == ()


def test_free_text_is_no_identifier_and_a_phrase_around_a_number_is():
    words = np.random.default_rng(0).choice(list("甲乙丙丁戊己庚辛壬癸"), (N, 6))
    columns = {
        "message_id": [" ".join(f"w{chr(97 + ord(x) % 26)}" for x in row) for row in words],
        "unspaced": ["".join(row) for row in words],
        "order": [f"Order no {row}" for row in range(N)],
        "token": [f"{row * 7919:08x}-abcd-{row:04x}" for row in range(N)],
    }
    found = screened(dataset(PRICE, **columns))
    assert (found.identifiers, found.texts) == (("order", "token"), ("message_id", "unspaced"))


def test_the_name_of_a_series_is_neither_an_identifier_nor_a_leak():
    shop = np.arange(N) // 10
    roles = {"group": "shop", "time": "t"}
    made = dataset(100 * shop + NOISE, roles=roles, shop=shop, t=np.arange(N) % 10)
    assert "shop" in made.features
    assert findings_on(screened(made)) == []


def generated(seed):
    """A clean table: some signal in a mix of column types, at any size and balance."""
    rng = np.random.default_rng(seed)
    n, d = int(rng.choice([40, 150, 600])), int(rng.choice([3, 8, 25]))
    x = rng.normal(size=(n, d)) + rng.normal(size=(n, 1)) * rng.random()
    signal = x[:, :3] @ rng.normal(size=3)
    y = signal / signal.std() + rng.normal(size=n) * rng.uniform(0.4, 2)
    shapes = [np.asarray, np.exp, np.rint, lambda v: v > 1, lambda v: np.rint(v * 1e4)]
    frame = pd.DataFrame({f"v{j}": shapes[rng.integers(5)](x[:, j]) for j in range(d)})
    cuts = [None, [0.5], [0.8], [0.3, 0.6]][seed % 4]
    return dataset(y if cuts is None else np.digitize(y, np.quantile(y, cuts)), frame)


def test_generated_clean_tables_raise_no_alarm():
    tables = [generated(seed) for seed in range(100)]
    assert [
        each for made in tables for each in findings_on(screen(made, np.arange(len(made))))
    ] == []


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_embedded_tables_raise_no_alarm(name):
    made = make_dataset(load_dataset(name), Roles("target"))
    assert [*findings_on(screened(made)), *findings_on(made)] == []


def test_copies_are_found_whatever_their_identifiers_and_gaps():
    frame = BASE.assign(y=CHURN, b=BASE["b"].where(NOISE < 1))
    frame = pd.concat([frame, frame[:50]], ignore_index=True)
    codes = copies(dataset(frame["y"], frame, id=np.arange(N + 50)))
    assert codes.tolist() == [*range(N), *range(50)]


def test_an_identifier_that_was_copied_with_its_row_is_still_one():
    frame = BASE.assign(y=CHURN, row=np.arange(N), code=[f"c{row}" for row in range(N)])
    frame = pd.concat([frame, frame[:150]])
    assert screened(dataset(frame["y"], frame)).identifiers == ("row", "code")


def test_an_oversampled_table_has_copies_and_no_suspects():
    frame = BASE.assign(y=CHURN)[:60].sample(1200, replace=True, random_state=0)
    made = dataset(frame["y"], frame)
    assert len(set(copies(made))) == 60
    assert findings_on(screened(made)) == []


def test_repeats_in_coarse_columns_or_at_other_times_are_not_copies():
    assert copies(dataset(CHURN)) is None
    assert copies(dataset(CHURN, BASE.round())) is None
    twice = pd.concat([BASE.assign(y=CHURN, t=1), BASE.assign(y=CHURN, t=2)])
    assert copies(dataset(twice["y"], twice, roles={"time": "t"})) is None


def test_a_mass_of_empty_rows_does_not_hide_the_copies_among_the_rest():
    frame = BASE.assign(y=CHURN)
    empty = pd.DataFrame(0.0, index=range(300), columns=BASE.columns).assign(y="no")
    frame = pd.concat([frame, frame[:50], empty], ignore_index=True)
    codes = copies(dataset(frame["y"], frame))
    assert len(codes) - len(set(codes)) == 50


def test_skipped_rows_and_rare_classes_are_counted():
    skipped, rare = findings_on(dataset([None] * 3 + ["odd"] * 2 + list(CHURN[5:])))
    assert (skipped.code, rare.code) == ("rows-skipped", "rare-class")
    assert "3 of 400" in skipped.message
    assert '"odd" (2 rows)' in rare.message


@pytest.mark.parametrize(
    ("file", "target", "task", "expected"),
    [
        ("german_credit.csv", "default", "classification", {}),
        ("bank_marketing.csv", "y", "classification", {}),
        ("adult.csv", "Salary", "classification", {}),
        ("penguins.csv", "species", "classification", {}),
        ("california_housing.csv", "median_house_value", "regression", {}),
        ("telco_churn.csv", "Churn", "classification", {"identifier": {"customerID"}}),
        ("wine_quality_white.csv", "quality", "regression", {}),
        ("ames_housing.tsv", "SalePrice", "regression", {"identifier": {"Order", "PID"}}),
        (
            "parkinsons_updrs.csv",
            "total_UPDRS",
            "regression",
            {"target-leak": {"motor_UPDRS"}},
        ),
        (
            "bike_sharing_hour.csv",
            "cnt",
            "regression",
            {"target-leak": {"casual", "registered"}, "identifier": {"instant"}},
        ),
    ],
)
def test_real_tables_get_their_task_and_their_known_faults(real_data, file, target, task, expected):
    made = make_dataset(read_table(real_data / "tables" / file), Roles(target))
    found = screened(made)
    assert made.target.task == task
    assert {f.code: set(f.columns) for f in [*findings_on(found), *findings_on(made)]} == expected
    assert bool(found.leaks) == (target == "cnt")
    if target == "quality":
        assert len(made) - len(set(copies(made))) == made.table.frame.duplicated().sum() == 937
