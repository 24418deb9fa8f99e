"""New rows mean what the training rows meant, however either was written."""

import csv
import json
import sqlite3
from contextlib import closing, suppress
from datetime import date, datetime, time, timedelta
from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pydantic import TypeAdapter
from sklearn.linear_model import Ridge

from fitrank import Benchmark
from fitrank.errors import DataError
from fitrank.tables import Column, ReadOptions, read_pieces, read_rows, read_table, to_frame


def make_rows(seed, n_rows=40):
    rng = np.random.default_rng(seed)
    rows = [
        {
            "amount": round(rng.uniform(-2000, 9000), 2),
            "dose": round(rng.uniform(1, 9), 3),
            "rate": round(rng.uniform(0.02, 0.6), 4),
            "visits": int(rng.integers(0, 5000)),
            "born": date(1940, 1, 1) + timedelta(int(rng.integers(0, 22_000))),
            "opens": time(int(rng.choice([8, 13])), 30),
            "wait": timedelta(seconds=int(rng.integers(60, 200_000))),
            "member": bool(rng.integers(2)),
            "town": str(rng.choice(["Köln", "São Paulo", "Rome"])),
        }
        for _ in range(n_rows)
    ]
    for row, name in zip(rows[5:], ("amount", "rate", "born", "town"), strict=False):
        row[name] = None
    return rows


def as_text(separator, encoding, gap, **spellings):
    def write(rows, path):
        with path.open("w", newline="", encoding=encoding) as file:
            cells = (
                [gap if v is None else spellings.get(k, str)(v) for k, v in row.items()]
                for row in rows
            )
            csv.writer(file, delimiter=separator).writerows([list(rows[0]), *cells])
        return path

    return write


def as_workbook(rows, path):
    sheet = (book := openpyxl.Workbook()).active
    for row in [list(rows[0]), *(list(row.values()) for row in rows)]:
        sheet.append(row)
    for letter, form in {"A": '#,##0.00 "%"', "C": "0.00%", "E": "dd/mm/yy"}.items():
        for cell in sheet[letter]:
            cell.number_format = form
    book.save(path)
    return path


def as_json_lines(rows, path):
    path.write_text("\n".join(json.dumps(row, default=str) for row in rows))
    return path


def as_sqlite(rows, path):
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as database:
        pd.DataFrame(json.loads(json.dumps(rows, default=str))).to_sql("t", database, index=False)
    return path


def swapped(number):
    return number.translate(str.maketrans(".,", ",."))


WAYS = {
    "American": as_text(
        *(",", "utf-8-sig", "N/A"),
        amount="${:,.2f}".format,
        rate="{:.2%}".format,
        visits="{:,}".format,
        born="{:%m/%d/%y}".format,
        opens="{:%I:%M %p}".format,
        member=lambda flag: "yes" if flag else "no",
    ),
    "German": as_text(
        *(";", "cp1252", ""),
        amount=lambda number: swapped(f"{number:,.2f}"),
        dose=lambda number: swapped(f"{number:.3f}"),
        rate=lambda number: swapped(f"{number:.2%}"),
        born="{:%d.%m.%Y}".format,
        opens=lambda clock: f"{clock.hour}:30",
        member=lambda flag: str(flag).upper(),
        town=str.upper,
    ),
    "tabs": as_text("\t", "utf-16", "NULL", born="{:%d %b %Y}".format, member=int),
    "to_csv": lambda rows, path: pd.DataFrame(rows).to_csv(path, index=False) or path,
    "Parquet": lambda rows, path: pd.DataFrame(rows).to_parquet(path) or path,
    "Excel": as_workbook,
    "JSON lines": as_json_lines,
    "SQLite": as_sqlite,
    "pandas": lambda rows, _: pd.DataFrame(rows),
    "Polars": lambda rows, _: pl.DataFrame(rows),
    "Arrow": lambda rows, _: pa.Table.from_pylist(rows),
    "records": lambda rows, _: rows,
}


def plain(values):
    frame = to_frame(values)
    return {name: [None if pd.isna(v) else v for v in frame[name]] for name in frame}


def stored(columns):
    adapter = TypeAdapter(tuple[Column, ...])
    return adapter.validate_json(adapter.dump_json(columns))


@pytest.mark.parametrize(("seed", "training"), list(enumerate(WAYS)))
def test_a_table_written_in_any_two_ways_reads_the_same(tmp_path, seed, training):
    rows = make_rows(seed)
    table = read_table(WAYS[training](rows, tmp_path / "train"))
    kinds = {column.name: column.kind for column in table.columns}
    assert [kinds[n] for n in ("amount", "rate", "wait", "born")] == ["number"] * 3 + ["date"]
    assert table.frame["born"].iloc[0].date() == rows[0]["born"]
    expected = plain({name: table.frame[name].to_numpy() for name in table.names})
    for name, write in WAYS.items():
        source = write(rows, tmp_path / "new")
        pieces = read_pieces(source, ReadOptions(), stored(table.columns))
        if training in ("American", "German") and name not in ("American", "German", "Excel"):
            with pytest.raises(DataError, match=r'column "rate": "0\.\d+" may be 0\.\d+% or \d+'):
                next(pieces)
            source = write(
                [r | {"rate": e} for r, e in zip(rows, expected["rate"], strict=True)],
                tmp_path / "new",
            )
            pieces = read_pieces(source, ReadOptions(), stored(table.columns))
        assert plain(next(pieces).values) == expected, name


def test_a_model_predicts_the_same_from_every_spelling(tmp_path):
    rows = make_rows(0)
    for row in rows:
        row["y"] = row["dose"] + 10 * (row["rate"] or 0) + 3 * row["member"] + row["opens"].hour
    settings = {"project": {"n_jobs": 1}, "evaluation": {"cv": 2}, "preprocessing": "auto"}
    training = as_workbook(rows, tmp_path / "train.xlsx")
    model = Benchmark(data=training, target="y", models=[Ridge()], **settings).run().best_model()
    expected = model.predict(pd.DataFrame(rows))
    assert np.corrcoef(expected, [row["y"] for row in rows])[0, 1] > 0.9
    for name, write in WAYS.items():
        (piece,) = read_pieces(write(rows, tmp_path / "new"), ReadOptions(), model.card.columns)
        np.testing.assert_allclose(
            model.predict(to_frame(piece.values)), expected, 1e-12, err_msg=name
        )


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("meaning") / "table.csv"

    def read(cells, like=(), separator=",", **options):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=separator).writerows(
                [("x", "k"), *((c, "k") for c in cells)]
            )
        return read_table(path, ReadOptions(**options), stored(tuple(like)))

    return read


@pytest.mark.parametrize(
    ("trained", "cell", "expected"),
    [
        (["1.5", "9.25"], "5,095", 5.095),
        (["1000.5", "9000.25"], "5,095", 5095),
        (["1000", "9000"], "5.095", 5095),
        (["0.02", "0.4"], "8.174%", 0.08174),
        (["2.5", "40"], "8.174%", 8.174),
        (["2%", "40%"], "8.5", 8.5),
        (["0", "1"], "Yes", 1),
        (["no", "yes"], "TRUE", "yes"),
        (["N", "Y"], "0", "N"),
        (["F", "M"], "false", "false"),
        (["1.50", "A"], "1.5", "1.50"),
        (["Łódź", "Kraków"], "£ódŸ", "Łódź"),
        (["08:30:00", "20:30:00"], "8:30 PM", "20:30:00"),
        (["1940-01-01", "1997-01-01"], "02/13/48", datetime(1948, 2, 13)),
        (["2020-01-01", "2060-01-01"], "02/13/70", datetime(2070, 2, 13)),
        (["1998 Q1", "1998 Q2"], "Q4 1999", datetime(1999, 10, 1)),
        (["1998 Jan", "1998 Feb"], "1999Q2", datetime(1999, 4, 1)),
        (["2025-01-01T09:00+09:00"], "2025-03-01 09:00", datetime(2025, 3, 1)),
        (["2025-01-01 09:00"], "2025-03-01T09:00Z", datetime(2025, 3, 1, 9)),
        (["0 days 00:01:00"], "2 days", 172_800),
        (["0 days 00:01:00"], "P0DT1H0M1.5S", 3601.5),
        (["0 days 00:01:00"], "-1 days +23:00:00", -3600),
    ],
)
def test_one_cell_takes_its_meaning_from_training(read, trained, cell, expected):
    assert read([cell], read(trained).columns, ";").frame["x"].tolist() == [expected]


@pytest.mark.parametrize(
    ("trained", "cell", "readings"),
    [
        (["0.5", "9000.25"], "5,095", '"5,095" may be 5.095 or 5095'),
        (["2%", "40%"], "0.08", '"0.08" may be 0.08% or 8%'),
        (["0.02", "0.4"], "0.3%", '"0.3%" may be 0.3 or 0.003'),
        (["1910-01-01", "2024-01-01"], "02/13/20", '"02/13/20" may be in 1920 or 2020'),
        (["2025-01-01"], "03/04/2025", '"03/04/2025" may be 2025-04-03 or 2025-03-04'),
        (["2025-01-01 09:00"], "2025-03-01T09:00+09:00", "09:00 on the clock or .*00:00 in UTC"),
        (["2025-01-01T09:00+01:00", "2025-07-01T09:00+02:00"], "2025-03-01", "local time or UTC"),
    ],
)
def test_a_cell_that_training_does_not_settle_gets_both_readings(read, trained, cell, readings):
    with pytest.raises(DataError, match=f'line 2, column "x": .*{readings}'):
        read([cell], read(trained).columns, ";")


@pytest.mark.parametrize(("cell", "beside"), [("8.174%", "0,5"), ("8,174%", "0.5")])
def test_a_percentage_from_another_locale_is_not_thousands(tmp_path, cell, beside):
    def read(rows, like=(), **types):
        (path := tmp_path / "a.csv").write_text(f"x;other\n{rows}\n")
        return read_table(path, ReadOptions(types=types), like)

    row, mark = f"{cell};{beside}", "decimal-comma" if "," in beside else "decimal-point"
    for rows in (row, f"{row}\n{beside}%;1"):
        with pytest.raises(DataError, match=r'line 2, column "x": .* may be 8\.174% or 8174%'):
            read(rows)
    assert read(row, x=mark).frame["x"].tolist() == [8174]
    assert read(row, read("2%;1\n40%;2").columns).frame["x"].tolist() == [8.174]
    assert read(row, read("200%;1\n9000%;2").columns).frame["x"].tolist() == [8174]
    with pytest.raises(DataError, match=r"may be 8\.174 or 8174"):
        read(row.replace("%", ""), read("2;1\n40;2").columns)


def test_a_column_stored_by_the_first_release_reads_as_it_did(read, tmp_path):
    old = """[{"name": "x", "kind": "date"}, {"name": "rate", "kind": "number", "decimal": null,
        "unit": "", "day_first": null, "labels": [], "was_bool": false}]"""
    like = TypeAdapter(tuple[Column, ...]).validate_json(old)
    rows = make_rows(0, 3)
    table = read_table(as_workbook(rows, tmp_path / "a.xlsx"), like=like)
    assert table.frame["rate"].tolist() == [row["rate"] for row in rows]
    assert read(["2025-03-01T09:00+09:00"], like).frame["x"].tolist() == [datetime(2025, 3, 1)]


def test_clock_times_are_in_the_zone_of_training_through_the_year():
    clock = pd.DataFrame({"x": pd.to_datetime(["2025-01-15 09:00", "2025-07-15 09:00"])})
    table = read_table(clock.assign(x=clock["x"].dt.tz_localize("Europe/Berlin")))
    assert table.frame["x"].dt.hour.tolist() == [8, 7]
    for rows in (clock, clock.astype(str).to_dict("records")):
        assert to_frame(read_rows(rows, stored(table.columns))).equals(table.frame)


def test_parquet_reads_as_the_frame_that_it_was_saved_from(tmp_path):
    frame = pd.DataFrame(
        {
            "month": pd.period_range("2025-01", periods=2, freq="M"),
            "code": pd.Categorical([10, 20]),
            "band": pd.interval_range(0, 2),
        }
    )
    frame.to_parquet(tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(read_table(tmp_path / "a.parquet").frame, read_table(frame).frame)


def test_a_series_is_one_row():
    frame = pd.DataFrame({"n": [1.5, 2.5], "kind": ["a", "b"]})
    assert plain(read_rows(frame.iloc[1], read_table(frame).columns)) == {"n": [2.5], "kind": ["b"]}


def test_a_row_is_never_dropped_for_a_label_that_training_had(tmp_path):
    (path := tmp_path / "a.csv").write_text("firm,n\nShell,1\nEni,2\nTotal,3\n")
    like = [Column("firm", "text", labels=("Eni", "Shell", "Total"))]
    assert len(next(read_pieces(path, ReadOptions(), like)).cells) == 3


def test_labels_that_are_one_number_stay_apart_unless_the_task_is_regression(read):
    cells = ["1.1", "1.10", "2.0", "1.1"]
    assert read(cells, target="x").frame["x"].tolist() == cells
    assert read(cells, target="x", task="regression").frame["x"].tolist() == [1.1, 1.1, 2, 1.1]


@pytest.mark.parametrize("cells", [["1.10", "1.20"], ["+1", "-1"], ["0.0", "1.0"], ["5%", "10%"]])
def test_numeric_labels_are_written_as_they_were(read, cells):
    table = read([*cells, ""], target="x")
    assert stored(table.columns)[0].as_written(table.frame["x"].to_numpy()[:2]).tolist() == cells


@pytest.mark.parametrize(
    "labels", [[b"a", b"b"], pd.cut([1, 7.5], 2), pd.cut([1, 7], [0, 5, np.inf])]
)
def test_labels_come_back_in_their_python_type(labels):
    table = read_table(pd.DataFrame({"y": labels}), ReadOptions(target="y"))
    assert stored(table.columns)[0].as_given(table.frame["y"].to_numpy()).tolist() == list(labels)


CELLS = [
    *(None, np.nan, "", "NA", " ", "?", True, 0, 1, 20, -999, 0.05, 2.5, np.inf, 2**60, "1", "020"),
    *(
        "1.5",
        "1.234",
        "1,234",
        "8%",
        "yes",
        " Yes",
        "TRUE",
        "new",
        "=a",
        "2025-01-31",
        "2025-02-30",
    ),
    *("2025-01-31T08:30", "2025-01-31 24:00", "2025-01-31T08:30+01:00", date(2025, 1, 31)),
]
COLUMNS = [
    Column("x", "number", ".", span=(0, 5)),
    Column("x", "number", ",", "%", span=(2, 4000)),
    Column("x", "text", labels=("no", "yes")),
    Column("x", "text", labels=("020", "1", "NA", "a")),
    Column("x", "text"),
    Column("x", "date", zone=""),
    Column("x", "date", zone="+09:00"),
]


@pytest.mark.parametrize(("column", "missing"), list(product(COLUMNS, [None, ["-999", "yes"]])))
def test_a_dict_means_what_the_same_row_of_a_frame_means(column, missing):
    def outcome(rows):
        with suppress(DataError):
            return plain(read_rows(rows, [column], ReadOptions(missing=missing)))

    for cell in CELLS:
        assert outcome({"x": cell}) == outcome(pd.DataFrame({"x": [cell]}, dtype=object)), cell
