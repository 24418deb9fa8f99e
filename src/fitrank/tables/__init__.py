"""Bytes to typed columns, and back. It knows no target."""

from fitrank.tables import limits
lazy from fitrank.tables.addresses import hide_passwords, is_url, without_password
lazy from fitrank.tables.cells import quoted, spell
lazy from fitrank.tables.decoding import read_text
lazy from fitrank.tables.durations import seconds
lazy from fitrank.tables.options import ReadOptions, type_refusal
lazy from fitrank.tables.reading import DATASETS, Piece, load_dataset, read_pieces, read_table
lazy from fitrank.tables.rows import read_rows
lazy from fitrank.tables.sources import is_database
lazy from fitrank.tables.table import (
    Column,
    Kind,
    Table,
    Text,
    Values,
    count_rows,
    from_frame,
    take,
    to_frame,
)
lazy from fitrank.tables.tabulating import match_names
lazy from fitrank.tables.writing import replacing, write_pieces, write_table
