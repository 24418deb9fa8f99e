"""A sheet of an xlsx workbook as cells."""

import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from fitrank.errors import ConfigError, DataError, key, nearest
from fitrank.tables import limits
from fitrank.tables.cells import Cells, quoted, spell
from fitrank.tables.layout import SAMPLE_ROWS, find_layout
from fitrank.tables.numbers import EXACT
from fitrank.tables.unpacking import File

_DIMENSION = re.compile(rb'dimension ref="(?:[A-Z]+[0-9]+:)([A-Z]{1,3})([0-9]{1,9})"')
_STYLED_CELL = re.compile(rb'c r="([A-Z]{1,3})[0-9]+"[^>/]*? s="([0-9]+)"[^>/]*>\s*<[^/]')
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})([0-9]{1,9})"[^>/]*>\s*<[^/]')


def read_workbook(file: File) -> Cells:
    source = file.name
    try:
        _check_size(file)
        with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            name, notes = _choose_sheet(book, file.options.sheet, source)
            sheet = _load(book, name)
            rows = sheet.to_python(preserve_errors=True)
        percents = _percent_cells(file, name)
    except (
        CalamineError,
        zipfile.BadZipFile,
        RuntimeError,
        ValueError,
        OverflowError,
        KeyError,
        ElementTree.ParseError,
    ) as error:
        raise DataError(
            f"{source} is not an xlsx workbook, or is damaged ({error}). Save it again, or as CSV."
        ) from None
    if not (layout := find_layout([list(map(_spell, row)) for row in rows[:SAMPLE_ROWS]])):
        raise DataError(
            f"{source}: the sheet {quoted(name)} is empty. Name another in {key('data.sheet')}."
        )
    body = rows[layout.start :]
    top, left = sheet.start or (0, 0)
    columns, mixed, fractions = [], set(), set()
    for i, column_name in enumerate(layout.names):
        column, is_mixed = _column([row[i] for row in body])
        columns.append(column)
        if is_mixed:
            mixed.add(column_name)
        if (n_percent := percents[left + i + 1]) and (
            2 * n_percent > sum(type(row[i]) in (int, float) for row in body) > 0
        ):
            fractions.add(column_name)
    first = top + 1
    return Cells(
        pa.table(columns, names=layout.names),
        source,
        np.arange(len(body)) + first + layout.start,
        header=f"row {first + layout.header}",
        mixed=frozenset(mixed),
        fractions=frozenset(fractions),
        notes=(*notes, *layout.notes),
    )


def has_one_sheet(path: Path) -> bool:
    with suppress(CalamineError), CalamineWorkbook.from_path(path) as book:
        return len(book.sheet_names) == 1
    return False


def _choose_sheet(book: Any, wanted: str | int | None, source: str) -> tuple[str, list[str]]:
    """The sheet that was asked for, by name or counting from 1, or else the largest in view."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is not None:
        choices = {str(i): name for i, name in enumerate(names, 1)} | {name: name for name in names}
        if str(wanted) not in choices:
            raise ConfigError(
                f'{key("data.sheet")}: {source} has no sheet "{wanted}". {nearest(wanted, names)}'
            )
        return choices[str(wanted)], []
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names
    if len(names) == 1:
        return names[0], []
    sizes = {name: (s := _load(book, name)).height * s.width for name in names}
    name = max(names, key=lambda name: sizes[name])
    others = ", ".join(quoted(other) for other in names if other != name and sizes[other])
    note = (
        f"Read the largest sheet, {quoted(name)}. For another ({others}), set {key('data.sheet')}."
    )
    return name, [note] if others else []


def _load(book: Any, name: str) -> Any:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _spell(value: Any) -> str:
    return spell(getattr(value, "value", value))  # an error such as #DIV/0! is an object


def _column(values: Sequence[Any]) -> tuple[pa.Array, bool]:
    """The column, typed if its cells are of one type, and whether decimals stand among text."""
    cells = [None if value == "" else value for value in values]
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {bool}:
        return pa.array(cells, pa.bool_()), False
    if kinds and kinds <= {int, float}:
        numbers = np.array(cells, float)
        filled = numbers[~np.isnan(numbers)]
        whole = ((filled == np.round(filled)) & (np.abs(filled) < EXACT)).all()
        return pa.array(numbers, from_pandas=True).cast(
            pa.int64() if whole else pa.float64()
        ), False
    if kinds and kinds <= {date, datetime}:
        moments = [datetime.combine(cell, time()) if type(cell) is date else cell for cell in cells]
        return pa.array(moments, pa.timestamp("us")), False
    if kinds == {timedelta}:
        return pa.array(cells, pa.duration("us")), False
    has_decimals = any(type(value) is float and not value.is_integer() for value in values)
    return pa.array(list(map(_spell, values)), pa.large_string()), has_decimals


def _percent_cells(file: File, sheet: str) -> Counter[int]:
    """How many values in each column have a percent format, which calamine does not say."""
    with zipfile.ZipFile(file.path) as archive:

        def find(part: str, path: str) -> list[dict[str, str]]:
            elements = ElementTree.fromstring(archive.read(f"xl/{part}")).iterfind(path)
            return [{k.rpartition("}")[2]: v for k, v in each.items()} for each in elements]

        if "xl/styles.xml" not in archive.namelist():
            return Counter()
        formats = {"9", "10"} | {  # a sign in quotes is only shown, and scales nothing
            each["numFmtId"]
            for each in find("styles.xml", "{*}numFmts/*")
            if "%" in re.sub(r'"[^"]*"|[\\_*].', "", each["formatCode"])
        }
        styles = enumerate(find("styles.xml", "{*}cellXfs/*"))
        if not (wanted := {b"%d" % i for i, style in styles if style.get("numFmtId") in formats}):
            return Counter()
        links = {each["name"]: each["id"] for each in find("workbook.xml", "{*}sheets/*")}
        parts = {each["Id"]: each["Target"] for each in find("_rels/workbook.xml.rels", "*")}
        content = archive.read("xl/" + parts[links[sheet]].removeprefix("/xl/"))
    found = Counter(cell[1] for cell in _STYLED_CELL.finditer(content) if cell[2] in wanted)
    return Counter({_column_number(letters): count for letters, count in found.items()})


def _column_number(letters: bytes) -> int:
    return sum((c - 64) * 26**i for i, c in enumerate(letters[::-1]))


def _check_size(file: File) -> None:
    path, source, fix = file.path, file.name, "Save the sheet as CSV."
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        if not any(part.filename.lower().endswith("workbook.xml") for part in parts):
            raise DataError(f"{source} is not an xlsx workbook. Unpack it, or save it as xlsx.")
        size, limit = sum(p.file_size for p in parts), limits.expanded(path.stat().st_size)
        limits.check(source, size, limit, "bytes when expanded", fix)
        for part in parts:
            if "worksheets/" in part.filename and part.filename.endswith(".xml"):
                fix = "Delete any stray cell far from the table, or save the sheet as CSV."
                limits.check(
                    source, _extent(archive, part), limits.SHEET_CELLS, "cells a sheet", fix
                )


def _extent(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> int:
    """The area up to the farthest cell, all of which the reader allocates."""
    with archive.open(part) as file:
        block = file.read(2**20)
        stated = _DIMENSION.search(block)
        if stated and (area := _area([stated.groups()])) <= limits.SHEET_CELLS:
            return area
        # The stated range also covers cells that are formatted but empty.
        corners: list[tuple[bytes, ...]] = []
        while block and _area(corners) <= limits.SHEET_CELLS:
            if found := _FILLED_CELL.findall(block):
                corners += [found[-1], *((letters, b"1") for letters in {c for c, _ in found})]
                corners = list(set(corners))
            block = block[-100:] + more if (more := file.read(2**20)) else b""
        return _area(corners)


def _area(cells: Sequence[tuple[bytes, ...]]) -> int:
    columns = (_column_number(letters) for letters, _ in cells)
    return max(columns, default=0) * max((int(row) for _, row in cells), default=0)
