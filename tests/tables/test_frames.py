"""Tables in memory, workbooks and Parquet."""

from datetime import date, datetime, time
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.datasets import load_diabetes

from fitrank.errors import ConfigError, DataError
from fitrank.tables import DATASETS, ReadOptions, load_dataset, read_rows, read_table, to_frame

DAYS = [datetime(2025, 1, 1), datetime(2025, 2, 1)]
FRAME = pd.DataFrame(
    {
        "n": [1, 2],
        "size": [0.1, None],
        "kind": pd.Categorical(["b", "a"]),
        "day": pd.to_datetime(DAYS).as_unit("us"),
        "flag": [True, False],
    }
)


def conform(rows, columns):
    return to_frame(read_rows(rows, columns))


def values(frame, name="x"):
    return [None if pd.isna(value) else value for value in frame[name]]


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (pd.array([1, None], "Int8"), "number", [1, None]),
        (pd.array([True, None], "boolean"), "number", [1, None]),
        (pd.array([0.5, None], "double[pyarrow]"), "number", [0.5, None]),
        (np.array([0.5, np.inf], "float16"), "number", [0.5, None]),
        (np.array([1, 2], ">i4"), "number", [1, 2]),
        (np.array([2**64 - 1, 1], "uint64"), "text", [str(2**64 - 1), "1"]),
        ([10**30, 1], "text", [str(10**30), "1"]),
        (pd.arrays.SparseArray([0, 3]), "number", [0, 3]),
        ([Decimal("1.250"), None], "number", [1.25, None]),
        (pd.to_timedelta(["1min", None]), "number", [60, None]),
        (["29.85", " "], "number", [29.85, None]),
        ([1.234, "?"], "number", [1.234, None]),
        ([1, 2.5], "number", [1, 2.5]),
        (["10115", "20095"], "text", ["10115", "20095"]),
        (["a", 1], "text", ["a", "1"]),
        ([b"a", b"b"], "text", ["a", "b"]),
        (pd.Categorical([10, None], categories=[20, 10]), "text", ["10", None]),
        (pd.cut([1, 7], [0, 5, 10]), "text", ["(0, 5]", "(5, 10]"]),
        ([time(9), time(10, 30)], "text", ["09:00:00", "10:30:00"]),
        ([day.date() for day in DAYS], "date", DAYS),
        ([date(2025, 1, 1), datetime(2025, 1, 1, 5)], "date", [DAYS[0], datetime(2025, 1, 1, 5)]),
        (["2025-01-01", "2025-02-01"], "date", DAYS),
        (pd.period_range("2025-01", periods=2, freq="M"), "date", DAYS),
        (pd.to_datetime(DAYS, utc=True).tz_convert("Asia/Tokyo"), "date", DAYS),
        ([None, None], "number", [None, None]),
    ],
)
def test_each_pandas_type_is_read(cells, kind, expected):
    frame = pd.DataFrame({"x": cells, "other": [1, 2]}).set_axis([7, 7])
    table = read_table(frame)
    assert (table.columns[0].kind, values(table.frame)) == (kind, expected)
    assert values(conform(frame, table.columns)) == expected


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame.astype({"kind": str})).lazy(),
        pa.table,
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_dict("records"),
    ],
)
def test_every_kind_of_table_gives_the_same_frame(convert):
    table = read_table(convert(FRAME))
    pd.testing.assert_frame_equal(table.frame, FRAME)
    pd.testing.assert_frame_equal(conform(convert(FRAME), table.columns), FRAME)


def test_the_table_does_not_share_memory_with_the_source():
    array = np.ones((3, 1))
    table = read_table(array)
    array[:] = 0
    assert values(table.frame, "x0") == [1, 1, 1]


def test_names_become_text():
    assert read_table(np.eye(2)).names == read_table(sparse.eye(2)).names == ("x0", "x1")
    assert read_table(pd.DataFrame(np.eye(2))).names == ("0", "1")
    assert read_table(pd.DataFrame({("a", "sum"): [1], ("b", ""): [2]})).names == ("a_sum", "b")


def test_a_target_keeps_the_python_type_of_its_labels():
    options = ReadOptions(target="x")
    texts = pd.DataFrame({"x": ["0", "1"], "age": ["31", "45"]})
    assert read_table(texts, options).frame.to_dict("list") == {"x": ["0", "1"], "age": [31, 45]}
    assert values(read_table(pd.DataFrame({"x": pd.Categorical([0, 1])}), options).frame) == [0, 1]


def test_cells_that_hold_lists_are_refused_unless_ignored():
    frame = pd.DataFrame({"x": [[1], [2, 3]], "n": [1, 2]})
    with pytest.raises(DataError, match='column "x": the cells hold lists'):
        read_table(frame)
    assert read_table(frame, ignore=["x"]).names == ("x", "n")


@pytest.mark.parametrize("data", [3, None, np.ones((2, 2, 2)), {"a": [1], "b": [1, 2]}])
def test_what_is_no_table_is_refused(data):
    with pytest.raises(DataError, match="not a table"):
        read_table(data)


def test_new_rows_may_have_any_order_extra_columns_and_arrays():
    columns = read_table(FRAME).columns
    shuffled = FRAME.iloc[:, ::-1].assign(extra=[[1], [2]]).rename(columns={"size": "Size "})
    for rows in (shuffled, shuffled.set_index("day"), FRAME.to_numpy()):
        pd.testing.assert_frame_equal(conform(rows, columns), FRAME)
    with pytest.raises(DataError, match=r'lacks the column "size".*"sizes"'):
        conform(FRAME.rename(columns={"size": "sizes"}), columns)
    with pytest.raises(DataError, match="2 columns, and 5 are needed"):
        conform(np.eye(2), columns)


@pytest.mark.parametrize(("cell", "expected"), [(0.5, 0.5), (np.inf, None)])
def test_a_matrix_gets_the_names_of_the_columns(cell, expected):
    columns = read_table(FRAME[["n", "size"]]).columns
    assert values(conform(np.array([[1, cell]]), columns), "size") == [expected]


def test_reading_undoes_what_pandas_did_to_labels(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("code,flag\n020,TRUE\n,FALSE\n120,TRUE\n")
    table = read_table(path)
    assert table.columns[1].is_flag
    pd.testing.assert_frame_equal(conform(pd.read_csv(path), table.columns), table.frame)


def test_parquet_keeps_its_types_and_drops_an_unnamed_index(tmp_path):
    FRAME.set_axis([5, 3]).to_parquet(tmp_path / "a.PARQUET", index=True)
    pd.testing.assert_frame_equal(read_table(tmp_path / "a.PARQUET").frame, FRAME)


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "About"
    book.active.append(["note"])
    book.active.append(["See the next sheet"])
    sheet = book.create_sheet("Data")
    rows = [[], ["Sales"], [], list(FRAME), [1, 0.1, "b", DAYS[0], True], []]
    for row in [*rows, ["2", "#N/A", " a", DAYS[1].date(), False], ["Total", 0.1]]:
        sheet.append([None, *row])
    book.save(tmp_path / "a.XLSX")
    return book, tmp_path / "a.XLSX"


def test_a_workbook_with_a_title_totals_and_several_sheets_gives_the_clean_table(workbook):
    table = read_table(workbook[1])
    pd.testing.assert_frame_equal(table.frame, FRAME)
    assert '"Data". For another ("About"), set data.sheet' in table.notes[0]


def test_a_sheet_is_chosen_by_name_or_number(workbook):
    for sheet in ("About", 1):
        assert read_table(workbook[1], ReadOptions(sheet=sheet)).names == ("note",)
    with pytest.raises(ConfigError, match='Did you mean "Data"'):
        read_table(workbook[1], ReadOptions(sheet="Dta"))


def test_a_message_gives_the_row_of_the_sheet(workbook):
    book, path = workbook
    book["Data"]["C7"] = "soon"
    book.save(path)
    with pytest.raises(DataError, match='row 7, column "size": "soon"'):
        read_table(path, ReadOptions(types={"size": "number"}))


def test_a_point_is_decimal_in_a_number_cell_and_open_in_a_text_cell(tmp_path):
    pd.DataFrame({"x": [1.234, "?"], "y": "0,5"}).to_excel(tmp_path / "a.xlsx", index=False)
    assert values(read_table(tmp_path / "a.xlsx").frame) == [1.234, None]
    pd.DataFrame({"x": [12, "1.234"], "y": "0,5"}).to_excel(tmp_path / "a.xlsx", index=False)
    assert values(read_table(tmp_path / "a.xlsx").frame) == [12, 1234]
    pd.DataFrame({"x": ["1.234", "12"]}).to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.raises(DataError, match="decimal-comma"):
        read_table(tmp_path / "a.xlsx")


def test_the_embedded_tables_are_scikit_learns():
    assert all(load_dataset(name).names[-1] == "target" for name in DATASETS)
    expected = load_diabetes(as_frame=True, scaled=False).frame
    pd.testing.assert_frame_equal(load_dataset("diabetes").frame, expected, check_exact=True)
    with pytest.raises(ConfigError, match='"iris"'):
        load_dataset("irs")


def test_many_identifiers_keep_their_rows():
    ids = [f"id-{i}" for i in np.random.default_rng(0).integers(0, 10**9, 15_000)]
    column = read_table({"id": [*ids, f" {ids[0]} ", ""]}).frame["id"]
    assert column[:-1].tolist() == [*ids, ids[0]]
    assert column.isna().iloc[-1]
    assert sorted(column.cat.categories) == sorted(set(ids))
