"""Reading a file in pieces, and writing pieces out."""

import csv
import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from fitrank.errors import ConfigError, DataError
from fitrank.tables import (
    Column,
    ReadOptions,
    limits,
    read_pieces,
    read_table,
    to_frame,
    write_pieces,
    write_table,
)

SIZE = [Column("size", "number")]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "{=1}", "<r><t>x</t></r>"]


@pytest.fixture
def pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 400)

    def pieces(content, like=SIZE):
        (tmp_path / "in.csv").write_text(content)
        return list(read_pieces(tmp_path / "in.csv", ReadOptions(), like))

    return pieces


def test_extra_columns_pass_through_as_typed(pieces, tmp_path):
    rows = [f'00{i},{i}.50,NA,"a, ""b""", x ,-1e3' for i in range(300)]
    found = pieces("id,size,n,n,pad,e\n" + "\n".join(rows))
    assert len(found) > 5
    write_pieces((p.with_columns({"e": p.values["size"] * 2}) for p in found), tmp_path / "o.csv")
    expected = ["id,size,n,n,pad,e_input,e", *(f"{r},{2 * i + 1}" for i, r in enumerate(rows))]
    assert (tmp_path / "o.csv").read_text().splitlines() == expected


def test_an_error_in_a_late_piece_gives_the_true_line(pieces):
    with pytest.raises(DataError, match='line 604, column "size": "big"'):
        pieces("Title\n\nnote,size\n" + '"two\nlines",1\n\n' * 200 + "x,big\n")


def test_an_absent_column_and_an_empty_file_are_named(pieces):
    with pytest.raises(DataError, match='lacks the column "size"'):
        pieces("a,b\n1,2\n")
    with pytest.raises(DataError, match="no rows"):
        pieces("size,b\n")


def test_totals_and_empty_rows_get_no_prediction(pieces):
    found = pieces("k,t,size,\n" + "a,b,1,\n,,,\n" * 300 + "Total,,300,\n" + "\n" * 900)
    assert sum(len(piece.values["size"]) for piece in found) == 300
    assert {tuple(piece.cells.column_names) for piece in found} == {("k", "t", "size")}


def test_pieces_share_one_order_of_day_and_month(pieces):
    settled, open_ = "25/04/2025,1\n" * 100, "03/04/2025,1\n" * 300
    found = pieces("day,n\n" + settled + open_, [Column("day", "date")])
    assert set(pd.concat(to_frame(piece.values) for piece in found)["day"].dt.month) == {4}
    with pytest.raises(DataError, match=r"line 302.*does not fit dates with the month first"):
        pieces("day,n\n" + open_ + settled, [Column("day", "date", day_first=False)])


def test_parquet_comes_in_pieces_and_keeps_its_types(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PIECE_CELLS", 200)
    frame = pd.DataFrame({"size": np.arange(250, dtype="int16"), "tags": [[1]] * 250})
    frame.to_parquet(tmp_path / "a.parquet")
    found = list(read_pieces(tmp_path / "a.parquet", ReadOptions(), SIZE))
    assert [len(piece.values["size"]) for piece in found] == [100, 100, 50]
    write_pieces((piece.cells for piece in found), tmp_path / "b.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "b.parquet"), frame)


def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 20_000)

    def most_held(n_rows):
        (tmp_path / "a.csv").write_text("size,note\n" + "1.5,some words\n" * n_rows)
        start, found = (
            pa.total_allocated_bytes(),
            read_pieces(tmp_path / "a.csv", ReadOptions(), SIZE),
        )
        return max(pa.total_allocated_bytes() - start for _ in found)

    assert most_held(100_000) < 1.5 * most_held(10_000)


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.csv.gz", "a.parquet", "a.xlsx"])
def test_a_written_table_reads_back(tmp_path, name):
    frame = pd.DataFrame(
        {
            "-x": [-0.5, None, 1e-300],
            "n": [-1, 0, 7],
            "label": pd.Categorical(["-ve", 'a,"b"\nc\td', "é"]),
            "day": pd.to_datetime(["2025-01-01 00:00", None, "2025-01-02 03:04"]).as_unit("us"),
        }
    )
    write_table(frame, tmp_path / name)
    pd.testing.assert_frame_equal(read_table(tmp_path / name).frame, frame, check_exact=True)


def test_floats_keep_every_digit(tmp_path):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=500) * 10.0 ** rng.integers(-30, 30, 500)
    write_table(pd.DataFrame({"x": numbers}), tmp_path / "a.csv")
    assert list(map(float, (tmp_path / "a.csv").read_text().split()[1:])) == list(numbers)


def test_standard_output_gets_csv_with_empty_gaps(capfd):
    write_table(pd.DataFrame({"rank": [1, None], "tied": [True, None], "e": [None, "x"]}), None)
    assert capfd.readouterr().out == "rank,tied,e\n1,true,\n,,x\n"


def test_text_never_becomes_a_formula_in_csv(tmp_path):
    write_table(pd.DataFrame({"=h": [*FORMULAS, "-5", "-1,5", "-"]}), tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        cells = [cell for (cell,) in csv.reader(file)]
    assert cells == ["'=h", *("'" + f for f in FORMULAS[:6]), *FORMULAS[6:], "-5", "-1,5", "-"]


def test_text_never_becomes_a_formula_in_xlsx(tmp_path):
    texts = [*FORMULAS, "007", "12345678901234567890"]
    write_table(pd.DataFrame({"=h": [*texts, "-1.50"]}), tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [(c.data_type, c.value) for c in cells[:-1]] == [("s", t) for t in ["=h", *texts]]
    assert (cells[-1].value, cells[-1].number_format) == (-1.5, "0.00")


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet"])
@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), DataError)],
)
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, name, fault, raised):
    def failing():
        yield pa.table({"a": [1]})
        raise fault

    (tmp_path / name).write_text("old")
    with pytest.raises(raised):
        write_pieces(failing(), tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "old"}


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    script = "import sys; print(open(sys.argv[1]).read(), end='')"
    with subprocess.Popen([sys.executable, "-c", script, pipe], stdout=subprocess.PIPE) as reader:
        write_table(pd.DataFrame({"a": [1]}), pipe)
        assert reader.communicate(timeout=30)[0] == b"a\n1\n"


def test_what_a_format_cannot_hold_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SHEET_ROWS", 3)
    with pytest.raises(DataError, match="A sheet holds"):
        write_table(pd.DataFrame({"a": [1, 2, 3]}), tmp_path / "a.xlsx")
    with pytest.raises(DataError, match="characters"):
        write_table(pd.DataFrame({"a": ["x" * 40_000]}), tmp_path / "a.xlsx")
    with pytest.raises(ConfigError, match=r"\.parquet"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "a.doc")
    assert not list(tmp_path.iterdir())


def test_a_file_is_replaced_only_if_the_caller_could_have_written_it(tmp_path):
    def write(name):
        ours = pa.table({"prediction": [1]})
        write_pieces([ours], tmp_path / name, may_replace=lambda names: "prediction" in names)

    for name in ("a.csv", "a.csv.gz", "a.jsonl", "a.parquet", "a.xlsx") * 2:
        write(name)
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    book.create_sheet("Notes")
    book.save(tmp_path / "a.xlsx")
    (tmp_path / "a.csv").write_text("x,y\n1,2\n")
    (tmp_path / "a.parquet").write_text("not a table")
    for name in ("a.xlsx", "a.csv", "a.parquet"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(ConfigError, match="--force"):
            write(name)
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_gives_a_message_and_nothing_else(tmp_path):
    script = """if True:
        import resource, sys, pyarrow as pa, xlsxwriter
        from fitrank.errors import DataError
        from fitrank.tables import write_pieces
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        for path in (*sys.argv[1:], None):
            for n_rows in (10**4, 700):
                try:
                    write_pieces([pa.table({"a": [i**5 / 7 for i in range(n_rows)]})], path)
                except DataError as error:
                    print(error, file=sys.stderr)
                if not path:
                    break
    """
    paths = [tmp_path / f"a.{end}" for end in ("csv", "csv.gz", "jsonl", "parquet", "xlsx")]
    for path in paths:
        path.write_text("old")
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-Bc", script, *paths]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=True)
    assert ["cannot be written" in line for line in done.stderr.splitlines()] == [True] * 11
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"] * 5


@pytest.mark.parametrize("cells", [["a|b"], ["a;b", "c;d", "e"], ["Hi, you", "Well, no"]])
def test_a_lone_column_keeps_the_separators_in_its_cells(pieces, cells):
    (piece,) = pieces("\n".join(["tags", *cells]) + "\n", [Column("tags", "text")])
    assert to_frame(piece.values).tags.tolist() == cells


def test_a_title_may_be_the_name_of_the_needed_column(pieces):
    (piece,) = pieces("size\nname,size\nbolt,3\nnut,4\n")
    assert piece.values["size"].tolist() == [3, 4]
