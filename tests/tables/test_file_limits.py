"""Files past a limit are refused before they are loaded."""

import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.styles import Font

from fitrank.errors import DataError
from fitrank.tables import Column, ReadOptions, limits, read_pieces, read_table


def test_a_large_file_is_refused_whole_but_read_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    (path := tmp_path / "a.csv").write_text("a,b\n1,2\n3,4\n")
    with pytest.raises(DataError, match="limit of 10 bytes"):
        read_table(path)
    assert len(next(read_pieces(path, ReadOptions(), [Column("a", "number")])).values["a"]) == 2


def test_gzip_that_expands_too_far_is_refused(tmp_path):
    (path := tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 10**6) * 100)
    with pytest.raises(DataError, match="250,000,000 bytes when expanded"):
        read_table(path)


def test_gzip_that_understates_its_size_is_refused_from_its_start(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANDED_BYTES", 10**7)
    part = gzip.compress(np.random.default_rng(0).bytes(10**5).hex().encode())
    # The damaged part shows that the file is not read as far as the limit.
    (path := tmp_path / "a.csv.gz").write_bytes(part * 20 + b"damage" + part * 60)
    with pytest.raises(DataError, match="10,000,000 bytes when expanded"):
        read_table(path)


def test_too_many_columns_or_an_endless_line_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_text("a," * limits.COLUMNS + "b\n")
    with pytest.raises(DataError, match="50,000 columns"):
        read_table(path)
    with pytest.raises(DataError, match="50,000 columns"):
        read_table(np.ones((1, limits.COLUMNS + 1)))
    path.write_text("a,b\n1," + "x" * limits.LINE_CHARACTERS)
    with pytest.raises(DataError, match="characters a line"):
        read_table(path)


def test_parquet_with_too_many_cells_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CELLS", 5)
    pd.DataFrame({"a": range(6)}).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(DataError, match="limit of 5 cells"):
        read_table(tmp_path / "a.parquet")


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    for row in (["a", "b"], [1, 2]):
        book.active.append(row)
    return book


def test_a_workbook_that_expands_too_far_is_refused(tmp_path, monkeypatch, book):
    monkeypatch.setattr(limits, "EXPANDED_BYTES", 10**6)
    book.save(path := tmp_path / "a.xlsx")
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", b" " * 10**6)
    with pytest.raises(DataError, match="bytes when expanded"):
        read_table(path)


def test_a_far_cell_is_refused_only_when_it_holds_a_value(tmp_path, book):
    book.active["XFD1000000"].font = Font(bold=True)
    book.save(path := tmp_path / "a.xlsx")
    assert read_table(path).frame.shape == (1, 2)
    book.active["XFD1000000"] = "x"
    book.save(path)
    with pytest.raises(DataError, match="stray cell"):
        read_table(path)
