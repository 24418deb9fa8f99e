"""What a column's cells become, and when they are refused."""

import csv
from datetime import datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from fitrank.errors import ConfigError, DataError
from fitrank.tables import Column, ReadOptions, read_table


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("columns") / "table.csv"

    def read(cells, beside="word", separator=",", like=(), **options):
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = [("other", "x"), *((beside, cell) for cell in cells)]
            csv.writer(file, delimiter=separator).writerows(rows)
        return read_table(path, ReadOptions(**options), like)

    return read


def values(table):
    return [None if pd.isna(value) else value for value in table.frame["x"]]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12", "-1,000,000"], [1234.5, 12, -1e6]),
        (["1.234,5", "0,25"], [1234.5, 0.25]),
        (["1\xa0234,5", "2 000"], [1234.5, 2000]),
        (["1'234.50", "+3", "−2"], [1234.5, 3, -2]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["950", "12,500", "1,234"], [950, 12500, 1234]),
        (["$1,234", "-$5", "$-6", "($7)", "$ 8"], [1234, -5, -6, -7, 8]),
        (["12,50 €", "3,00-"], [12.5, -3]),
        (["12.5%", "0", "7 %"], [12.5, 0, 7]),
        (["1.5 kg", "2 kg"], [1.5, 2]),
        (["1e3", "2.5E-2", ".5", "5."], [1000, 0.025, 0.5, 5]),
        (["1,5E+03", "2,0"], [1500, 2]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1", "?", "-", "None", "#DIV/0!", "n/a", " ", "inf"], [1, *[None] * 7]),
        (["1.5", "-inf", "NAN"], [1.5, None, None]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
    ],
)
def test_numbers_are_read_as_people_spell_them(read, cells, expected):
    assert values(read(cells)) == expected


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.booleans())
def test_floats_are_correctly_rounded(read, numbers, comma):
    cells = [f"{number:.17e}".replace(".", "," if comma else ".") for number in numbers]
    assert values(read(cells)) == numbers


@pytest.mark.parametrize(
    "cells",
    [
        ["020", "120", "01"],
        ["12345678901234567890", "12345678901234567891"],
        ["9007199254740993", None, "9007199254740992"],
        ["0x1F", "0x20"],
        ["true", "false"],
        ["None", "Brick", "?", "-", "Na"],
        ["AA", "Aa", "aa"],
        ["a", "A", "b", "B"],
        ["aXbQ", "AxBq", "axBQ"],
        ["0", "1", "2", "3+", "3+"],
        ["36 months", "60 months"],
        ["2011-12", "2012-13"],
        ["1.2.10", "1.3.11"],
        ["10:30", "11:45"],
    ],
)
def test_labels_and_codes_stay_as_typed(read, cells):
    table = read(cells)
    assert table.columns[1].kind == "text"
    assert values(table) == cells
    assert list(table.frame["x"].cat.categories) == sorted(set(filter(None, cells)))


def test_spellings_of_one_label_become_the_commonest(read):
    assert values(read(["YES", "Yes", "yes ", "Yes", "no", "No", "no"])) == ["Yes"] * 4 + ["no"] * 3
    assert values(read(["by air", "by\xa0air", "ｂｙ ａｉｒ"])) == ["by air"] * 3
    assert values(read(["yes", "Yes", " NA"], types={"x": "exact"})) == ["yes", "Yes", " NA"]


def test_missing_spellings_are_reported_and_can_be_replaced(read):
    table = read(["NA", "None", "null", "EU"])
    assert values(table) == [None, "None", None, "EU"]
    assert table.notes == ('Read "NA", "null" as missing: "x".',)
    assert values(read(["NA", "?", "", "EU"], missing=["?"])) == ["NA", None, None, "EU"]
    assert values(read(["-999.0", "1.5", "NA"], missing=["-999"])) == [None, 1.5, None]
    labels = ["1", "2", "NA", "NA"]
    assert values(read(labels, missing=[], target="x")) == labels


@pytest.mark.parametrize(
    "cell",
    [
        *("2025-03-14", "2025/3/14", "14/03/2025", "3/14/25", "14.03.2025", "14.03.25"),
        *("14-Mar-25", "14 March 2025", "Mar 14, 2025", "Friday, March 14th, 2025", "14MAR2025"),
        *("2025-03-14T01:00:00+01:00", "3/14/2025 12:00 AM", "2025-03-14T00:00:00.000Z"),
    ],
)
def test_dates_are_read_as_people_spell_them(read, cell):
    assert values(read([cell, "-"])) == [datetime(2025, 3, 14), None]


@given(
    st.lists(st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1)), max_size=8),
    st.sampled_from(["%d/%m/%Y %H:%M:%S.%f", "%m-%d-%Y %I:%M:%S.%f %p", "%d %b %Y %H:%M:%S.%f"]),
)
def test_any_moment_survives_its_spelling(read, moments, form):
    moments = [*moments, datetime(2024, 2, 29, 12)]
    assert values(read([moment.strftime(form) for moment in moments])) == moments


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2025", "03/04/2025"], 'line 3, column "x": "03/04/2025".*day-first.*month-first'),
        (["12", "1,234"], 'line 3, column "x": "1,234".*decimal-point.*decimal-comma'),
        (["1.5", "2.5", "3,5"], 'line 4, column "x": "3,5"'),
        (["13/01/2025", "14/01/2025", "01/15/2025"], 'line 4, column "x": "01/15/2025"'),
        (["1", "2", "about 3"], r'line 4, column "x": "about 3" is not a number.*data\.missing'),
        (["1", "2", "3 kg"], '"3 kg" is not a number'),
        ([*map(str, range(30)), *["unknown"] * 40], r'line 32.*"unknown".*\(one of 40'),
        (["2025-01-01", "2025-02-30", "2025-03-01"], 'line 3.*"2025-02-30" is not a date'),
        (["$1", "$2", "€3"], 'line 4.*"€3" is in another unit'),
        (["5%", "0.07"], "line 3.*no percent sign"),
    ],
)
def test_what_is_ambiguous_gets_the_column_the_line_and_a_way_out(read, cells, message):
    with pytest.raises(DataError, match=message):
        read(cells)
    assert values(read(cells, types={"x": "text"})) == cells


@pytest.mark.parametrize(
    ("cell", "settled", "expected"),
    [
        ("1,234", {"types": {"x": "decimal-comma"}}, 1.234),
        ("1,234", {"types": {"x": "decimal-point"}}, 1234),
        ("1,234", {"beside": "0.5"}, 1234),
        ("1,234", {"beside": "0,5"}, 1.234),
        ("1.234", {"beside": "0,5", "separator": ";"}, 1234),
        ("1.234", {"beside": "0.5", "separator": ";"}, 1.234),
        ("1,234", {"like": [Column("x", "number", ",")]}, 1.234),
        (
            "1,234",
            {"like": [Column("x", "number", ","), Column("other", "number", ".")], "beside": "0.5"},
            1.234,
        ),
        (
            "1.234",
            {"like": [Column("x", "number", ","), Column("other", "number", ",")], "beside": "0.5"},
            1.234,
        ),
        ("007", {"types": {"x": "number"}}, 7),
        ("03/04/2025", {"types": {"x": "day-first"}}, datetime(2025, 4, 3)),
        ("03/04/2025", {"beside": "12/31/2024"}, datetime(2025, 3, 4)),
        ("03/04/2025", {"like": [Column("x", "date", day_first=True)]}, datetime(2025, 4, 3)),
        ("25|04|03", {"types": {"x": "%y|%m|%d"}}, datetime(2025, 4, 3)),
        ("Apr 03 09:30", {"types": {"x": "%b %d %H:%M"}}, datetime(1900, 4, 3, 9, 30)),
        ("20250403", {"types": {"x": "date"}}, datetime(2025, 4, 3)),
    ],
)
def test_an_option_another_column_or_training_settles_it(read, cell, settled, expected):
    assert values(read([cell], **settled)) == [expected]


def test_a_point_between_semicolons_is_not_guessed(read):
    with pytest.raises(DataError, match="decimal-comma"):
        read(["1.234", "12"], separator=";")


def test_a_long_table_is_typed_like_a_short_one(read):
    names = [f"id-{i}" for i in range(100_000)]
    assert values(read(names)) == names
    assert values(read([f"${i}" for i in range(11_000)])) == list(range(11_000))
    with pytest.raises(DataError, match=r'line 100002.*"x" is not a number'):
        read([*range(100_000), "x"])


def test_an_unknown_type_is_refused(read):
    with pytest.raises(ConfigError, match='"number"'):
        read(["1"], types={"x": "numbre"})


def test_a_small_batch_has_the_types_of_training(read):
    adapter = TypeAdapter(tuple[Column, ...])
    trained = read(["020", "A7", "Yes", "1"]).columns
    like = adapter.validate_json(adapter.dump_json(trained))
    assert like == trained
    assert values(read(["1", "20"], like=like)) == ["1", "020"]
    assert values(read(["YES", "new"], like=like)) == ["Yes", "new"]
    assert read([""], like=like).frame["x"].dtype == "category"
    assert read([""], like=[Column("x", "date")]).frame["x"].dtype == "datetime64[us]"
    assert read([""], like=[Column("x", "number")]).frame["x"].dtype == "float64"
    with pytest.raises(DataError, match=r'line 2.*"many" is not a number'):
        read(["many"], like=[Column("x", "number")])
    with pytest.raises(DataError, match="another unit"):
        read(["€5"], like=read(["$5"]).columns)
