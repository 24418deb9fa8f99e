"""A sheet of an xlsx workbook as cells."""

import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from fitrank.errors import ConfigError, DataError, key, nearest
from fitrank.tables import limits
from fitrank.tables.cells import Cells, quoted, spell
from fitrank.tables.frames import from_objects
from fitrank.tables.layout import SAMPLE_ROWS, find_heading
from fitrank.tables.numbers import EXACT
from fitrank.tables.unpacking import File

_DAMAGE = (CalamineError, zipfile.BadZipFile, ElementTree.ParseError)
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
            rows = [list(map(_value, row)) for row in sheet.to_python(preserve_errors=True)]
        percents = _percent_cells(file, name)
    except (*_DAMAGE, RuntimeError, ValueError, OverflowError, KeyError) as error:
        raise DataError(
            f"{source} is not an xlsx workbook, or is damaged ({error}). Save it again, or as CSV."
        ) from None
    if not (heading := find_heading([list(map(spell, row)) for row in rows[:SAMPLE_ROWS]])):
        raise DataError(
            f"{source}: the sheet {quoted(name)} is empty. Name another in {key('data.sheet')}."
        )
    body, (top, left) = rows[heading.start :], sheet.start or (0, 0)
    columns = [[row[i] for row in body] for i in range(len(heading.names))]
    lines = np.arange(len(body)) + top + 1 + heading.start
    cells = from_objects(columns, heading.names, source, lines)
    mixed, fractions = set(), set()
    for number, (title, column) in enumerate(zip(heading.names, columns, strict=True), left + 1):
        kinds = Counter(map(type, column))
        if kinds[float] and title in cells.mixed:  # beside whole numbers, "1.234" is still open
            mixed.add(title)
        if 2 * percents[number] > kinds[int] + kinds[float] > 0:
            fractions.add(title)
    return replace(
        cells,
        typed=False,
        header=f"row {top + 1 + heading.header}",
        mixed=frozenset(mixed),
        fractions=frozenset(fractions),
        notes=(*notes, *heading.notes),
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


def _value(cell: Any) -> Any:
    """A sheet does not tell 2 from 2.0, nor a day from its midnight."""
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < EXACT else cell
    if type(cell) is date:
        return datetime.combine(cell, time())
    return None if cell == "" else getattr(cell, "value", cell)  # #DIV/0! is an object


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
