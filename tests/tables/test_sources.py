"""Folders, globs, JSON lines, compressed files and standard input."""

import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile
from compression import zstd

import pandas as pd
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
)

FRAME = pd.DataFrame(
    {"n": [1, 2, 3, 4], "size": [1.0, 2.0, None, 0.5], "kind": pd.Categorical([*"abab"])}
)
CSV = FRAME.to_csv(index=False).encode()
JSON = FRAME.to_json(orient="records", lines=True).encode()


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/rows.csv", content)
    return packed.getvalue()


def assert_reads_as(source, expected):
    table = read_table(source)
    pd.testing.assert_frame_equal(table.frame, expected)
    pieces = read_pieces(source, ReadOptions(), table.columns)
    found = pd.concat([to_frame(piece.values) for piece in pieces], ignore_index=True)
    assert found.astype(object).fillna("").equals(expected.astype(object).fillna(""))


@pytest.mark.parametrize("content", [CSV, JSON], ids=["csv", "json"])
@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, zstd.compress, zipped]
)
def test_a_compressed_file_is_read_or_said_to_be_damaged(tmp_path, content, pack):
    (path := tmp_path / "rows").write_bytes(pack(content))
    assert_reads_as(path, FRAME)
    path.write_bytes(pack(content)[:-30])
    with pytest.raises(DataError, match="damaged"):
        read_table(path)


def test_json_lines_may_leave_keys_out_and_mix_types(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 30)
    rows = [{"n": i, "code": "007"} for i in range(9)] + [{"late": 1.234, "n": 0.5}, {"late": "?"}]
    (path := tmp_path / "a.jsonl").write_text("\n\n".join(map(json.dumps, rows)))
    expected = pd.DataFrame(rows).assign(late=[None] * 9 + [1.234, None])
    assert_reads_as(path, expected.astype({"code": "category"}))
    pieces = read_pieces(path, ReadOptions(), [Column("n", "number")])
    write_pieces((piece.cells for piece in pieces), tmp_path / "a.parquet")
    assert pd.read_parquet(tmp_path / "a.parquet")["n"].tolist()[8:10] == [8, 0.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1}\n\n{"a": 2\n', "line 3: this is not a JSON object"),
        ('{"a": 1}\n[2]\n', "line 2: this is not a JSON object"),
        ('{"a": 1}\n{"a": 2}\n\n{"a": "two"}\n', 'line 4, column "a": "two" is not a number'),
        ('{"a": {"b": 1}}\n', "lists or records"),
        ('[{"a": 1}]', "not a table"),
    ],
)
def test_bad_json_gets_its_line(tmp_path, content, message):
    (path := tmp_path / "a.json").write_text(content)
    with pytest.raises(DataError, match=message):
        read_table(path)


def test_a_folder_or_a_glob_is_one_table_whatever_the_formats_and_the_order(tmp_path):
    FRAME[:1].astype({"size": int}).to_parquet(tmp_path / "part-1.parquet")
    FRAME[1:3].iloc[:, ::-1].to_parquet(tmp_path / "part-2.parquet")
    FRAME[3:].to_csv(tmp_path / "part-3.csv.gz", sep=";", index=False)
    FRAME[:0].to_csv(tmp_path / "part-4.csv", index=False)
    for name in ("_SUCCESS", ".part-1.csv", "README.md"):
        (tmp_path / name).write_text("no table")
    assert_reads_as(tmp_path, FRAME)
    assert_reads_as(f"{tmp_path}/part-*", FRAME)
    assert_reads_as(f"{tmp_path}/*.parquet", FRAME[:3])
    with pytest.raises(DataError, match="no file matches"):
        read_table(f"{tmp_path}/*.tsv")


def test_partitions_come_back_as_columns(tmp_path):
    FRAME.assign(year=[2024, 2024, 2025, 2025]).to_parquet(tmp_path / "t", partition_cols=["year"])
    assert_reads_as(tmp_path / "t", FRAME.assign(year=[2024, 2024, 2025, 2025]))


def test_a_fault_in_a_folder_names_its_file(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,2\n3,4\n")
    (tmp_path / "b.csv").write_text("x,y\n5,6\nseven,8\n")
    with pytest.raises(DataError, match=r'b\.csv, line 3, column "x": "seven"'):
        read_table(tmp_path)
    (tmp_path / "b.csv").write_text("x,z\n5,6\n")
    with pytest.raises(DataError, match=r'b\.csv and .*a\.csv differ in the columns "y", "z"'):
        read_table(tmp_path)


@pytest.mark.parametrize("content", [CSV, gzip.compress(JSON), FRAME.to_parquet()], ids=range(3))
def test_standard_input_takes_any_format(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    (piece,) = read_pieces("-", ReadOptions(), [Column("n", "number")])
    assert piece.values["n"].tolist() == [1, 2, 3, 4]
    assert piece.place(0).startswith("standard input, ")


def test_a_query_beside_a_file_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(CSV)
    with pytest.raises(ConfigError, match="is for a database"):
        read_table(path, ReadOptions(query="SELECT 1"))


def test_text_and_dicts_are_read_and_written_without_pandas(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        'Title\nn;day;kind;note\n1,5;13/02/25 8:30;YES; "a;b"\n?;;no;=1\n2;2025 Q1;no;\nTotal;;;\n'
    )
    script = """if True:
        import sys, numpy as np
        from fitrank.tables import Column, ReadOptions, read_pieces, read_rows, write_pieces
        like = [Column("n", "number"), Column("day", "date")]
        like.append(Column("kind", "text", labels=("no", "yes")))
        read_rows({"n": "1.5", "day": "2025-02-13", "kind": "TRUE"}, like)
        pieces = read_pieces(sys.argv[1], ReadOptions(), like)
        write_pieces((p.with_columns(p.values) for p in pieces), None)
        assert "pandas" not in sys.modules
    """
    printed = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert printed.splitlines()[1] == '"1,5",13/02/25 8:30,YES,"a;b",1.5,2025-02-13 08:30:00,yes'


@pytest.mark.parametrize(("last", "kind"), [("007", "text"), ("0", "number"), ("", "number")])
def test_a_leading_zero_in_the_last_block_makes_codes(tmp_path, monkeypatch, last, kind):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 100)
    (path := tmp_path / "a.csv").write_text("n,k\n" + "10,a\n,a\n0,a\n" * 200 + f"{last},a\n")
    assert read_table(path).columns[0].kind == kind
