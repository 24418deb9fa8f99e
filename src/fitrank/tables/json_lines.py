"""A JSON object on each line, as blocks of cells. A key that a line lacks is a gap.

Arrow's own reader refuses a column that mixes numbers and text, and cannot say on which line.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from fitrank.errors import DataError
from fitrank.tables import limits
from fitrank.tables.cells import Cells
from fitrank.tables.decoding import read_lines
from fitrank.tables.frames import from_objects
from fitrank.tables.unpacking import File


def read_json_lines(file: File) -> Iterator[Cells]:
    """A first pass finds the keys and their types, so that every block has the same columns."""
    start = list(islice(blocks := _records(file), 2))
    kinds: defaultdict[str, set[type]] = defaultdict(set)
    n_rows = 0
    for records in chain(start, blocks):
        for record in records.values():
            for name, value in record.items():
                kinds[name].add(type(value))
        n_rows += len(records)
        limits.check_shape(file.name, n_rows if file.whole else len(records), len(kinds))
    for records in _records(file) if len(start) > 1 else start:
        columns = [[record.get(name) for record in records.values()] for name in kinds]
        lines = np.array(list(records), int)
        cells = from_objects(columns, list(kinds), file.name, lines, list(kinds.values()))
        yield replace(cells, unit="line", notes=tuple(file.notes))


def _records(file: File) -> Iterator[dict[int, dict[str, Any]]]:
    """Each block's objects by their line."""
    first = 1
    for block in read_lines(file):
        lines = block.decode().split("\n")[:-1]
        yield {n: _record(line, n, file) for n, line in enumerate(lines, first) if line.strip()}
        first += len(lines)


def _record(line: str, number: int, file: File) -> dict[str, Any]:
    try:
        if isinstance(record := json.loads(line), dict):
            return record
        reason = "it is a list or a value"
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "it is too deep or too long")
    raise DataError(
        f"{file.name}, line {number}: this is not a JSON object ({reason}). "
        'Write each row on a line of its own, as {"name": value, ...}.'
    )
