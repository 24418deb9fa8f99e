"""How large an input may be. Each limit is checked before the memory for it is taken."""

from fitrank.errors import DataError

FILE_BYTES = 4 * 10**9
EXPANDED_BYTES = 2 * 10**9
BLOCK_BYTES = 4 * 2**20
PIECE_CELLS = 10**6
LINE_CHARACTERS = 8 * 10**6
COLUMNS = 50_000
CELLS = 10**9
SHEET_CELLS = 30 * 10**6
SHEET_ROWS, SHEET_COLUMNS, SHEET_CHARACTERS = 2**20, 2**14, 2**15 - 1  # what xlsx can hold


def expanded(compressed: int) -> int:
    """The most that a compressed file of this size may expand to. Tables pack about 5 to 1."""
    return min(EXPANDED_BYTES, max(250 * 10**6, 100 * compressed))


def check(source: str, found: int, limit: int, what: str, fix: str) -> None:
    if found > limit:
        raise DataError(f"{source} is over the limit of {limit:,} {what}. {fix}")


def check_shape(source: str, rows: int, columns: int) -> None:
    if columns > COLUMNS:
        raise too_wide(source)
    check(source, rows * columns, CELLS, "cells", "Take a sample of the rows.")


def too_wide(source: str) -> DataError:
    return DataError(
        f"{source} is over the limit of {COLUMNS:,} columns. Keep the columns that matter."
    )
