"""Whatever a file holds, the reader gives a well-formed table or a message."""

import csv
import gzip
import io
import re
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fitrank.errors import FitRankError
from fitrank.tables import (
    Column,
    ReadOptions,
    read_pieces,
    read_rows,
    read_table,
    to_frame,
    write_pieces,
    write_table,
)

TYPES = [
    "number",
    "decimal-point",
    "decimal-comma",
    "date",
    "day-first",
    "month-first",
    "text",
    "exact",
]
PARTS = [
    *'0123456789,,,;;\t|\n\n\n\r""  ..--+/:%$€()\'eE=a\0é',
    *("NA", "Total", "1,234", "03/04/2025", "2025-01-31", "Mar", "true", "1e999", "9" * 19, " kg"),
]
soup = st.lists(st.sampled_from(PARTS), max_size=60).map("".join)
cell = st.lists(st.sampled_from(PARTS), max_size=4).map("".join)
grids = st.lists(st.tuples(cell, cell), min_size=1, max_size=6)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "table.csv"


def check(path, options=None, like=()):
    with suppress(FitRankError):
        table = read_table(path, options or ReadOptions(), like)
        assert tuple(table.frame.columns) == table.names
        for column in table.columns:
            kinds = {"number": "ifb", "text": "O", "date": "M"}[column.kind]
            assert table.frame[column.name].dtype.kind in kinds
        pd.testing.assert_frame_equal(to_frame(read_rows(table.frame, table.columns)), table.frame)


def as_csv(rows):
    csv.writer(file := io.StringIO()).writerows([("a", "b"), *rows])
    return file.getvalue().encode()


@given(soup.map(str.encode) | st.binary(max_size=60))
def test_any_bytes_give_a_table_or_a_message(path, content):
    path.write_bytes(content)
    check(path)


@given(
    grids, st.sampled_from([None, "%d/%m/%Y", *TYPES]), st.sampled_from(["number", "text", "date"])
)
def test_any_cells_under_any_type_give_a_table_or_a_message(path, rows, stated, trained):
    path.write_bytes(as_csv(rows))
    check(path)
    check(path, ReadOptions(types={"a": stated} if stated else {}))
    check(path, like=[Column("b", trained, labels=("1", "a"))])


# A quote after leading spaces marks a padded file, whose padding is dropped.
unpadded = st.text("ab,;\t\"'\n é", max_size=6).filter(lambda text: not re.match(' +"', text))


@given(st.lists(unpadded, min_size=1, max_size=6))
def test_any_text_passes_through_unchanged(path, texts):
    rows = [(text, str(i)) for i, text in enumerate(texts)]
    write_table(pd.DataFrame(rows, columns=["a", "b"]), path)
    written = path.read_bytes()
    pieces = list(read_pieces(path, ReadOptions(), [Column("b", "number")]))
    assert pieces[0].values["b"].tolist() == list(range(len(rows)))
    write_pieces((piece.cells for piece in pieces), path)
    assert path.read_bytes() == written


@given(
    st.sampled_from(["xlsx", "parquet", "gz"]), st.integers(0), st.binary(min_size=1, max_size=4)
)
def test_a_damaged_container_gives_a_table_or_a_message(path, extension, position, damage):
    path = path.with_suffix(f".{extension}")
    if extension == "gz":
        path.write_bytes(gzip.compress(as_csv([("x", 1)] * 50), mtime=0))
    else:
        write_table(pd.DataFrame({"a": ["x", "y"], "b": [1.5, 2]}), path)
    content = bytearray(path.read_bytes())
    position %= len(content)
    content[position : position + len(damage)] = damage
    path.write_bytes(content)
    check(path)
