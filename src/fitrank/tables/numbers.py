"""Numbers as people spell them. Every float is the nearest one to the digits that were typed."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitrank.tables.arrays import initials, keep, matches, text, to_numpy, try_cast, without
from fitrank.tables.cells import Ambiguous, Spellings, Unreadable, quoted
from fitrank.tables.table import Column

Mark = Literal[".", ","]
EXACT = 2**53  # floats hold every whole number below this

_GAP = "[ \xa0\u2009\u202f]"
_SIGN = "[-+−–]"
_CURRENCY = "(?:[A-Z]{0,2}[$]|[€£¥₹₩₽₺₪฿]|(?:USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|SEK|NOK|DKK|PLN))"
_UNIT = f"{_GAP}[A-Za-zµ°ł][A-Za-zµ°łč/²³]{{0,9}}|°[CF]?|[mk]?g|[mck]m|ml"
_PARTS = (
    f"^(?P<open>[(]?)(?P<sign>{_SIGN}?)(?:(?P<before>{_CURRENCY}){_GAP}*)?(?P<inner>{_SIGN}|[(]|)"
    f"(?P<digits>[.,]?[0-9](?:[0-9.,'’ \xa0\u2009\u202f]*[0-9])?[.]?)(?P<power>[eE][-+]?[0-9]+|)"
    f"(?P<after>{_GAP}*(?:{_CURRENCY}|%)|{_UNIT}|)(?P<close>[-)]?)$"
)


def _digits(mark: str, group: str) -> str:
    # Groups of two are the Indian lakh and crore.
    groups = "(?:,[0-9]{2})*(?:,[0-9]{3})+|" if group == "," else "(?:[.][0-9]{3})+|"
    whole = f"[0-9]*|[1-9][0-9]{{0,2}}(?:{groups}(?:(?:{_GAP}|['’])[0-9]{{3}})+)"
    return f"^(?:{whole})(?:[{mark}][0-9]*)?$"


_WITH_POINT, _WITH_COMMA = _digits(".", ","), _digits(",", ".")
_SHOWS_POINT = r"^[-+]?(0?|[0-9]{4,})\.|\.([0-9]{0,2}|[0-9]{4,})$|[eE]"
_LOOKS_NUMERIC = re.compile(
    f"[(]?{_SIGN}?{_CURRENCY}? ?-?[.,]?[0-9][0-9.,' \xa0]*(e[-+]?[0-9]+)? ?[%€)]?", re.I
)


class TwoMarks(Ambiguous):
    """`readings` has the column under each decimal mark, first the one that is in the cell."""

    def __init__(
        self, row: int, problem: str, readings: dict[Mark, np.ndarray], likely: str | None
    ) -> None:
        super().__init__(row, problem, "decimal-point", "decimal-comma")
        self.readings, self.likely = readings, likely


def looks_numeric(cell: str) -> bool:
    """A quick test of one cell, for finding a table's header and its separator."""
    return _LOOKS_NUMERIC.fullmatch(cell) is not None


def plain_numbers(cells: pa.ChunkedArray) -> tuple[np.ndarray, Mark | None] | None:
    """The fast path: a column of bare numbers and nulls, or None if it needs a closer look."""
    head = cells[:100]
    # Arrow compiles a pattern anew for each column, which in a wide table takes most of the time.
    shows_point = any(cell and re.search(_SHOWS_POINT, cell) for cell in head[:10].to_pylist())
    if not shows_point and (whole := try_cast(cells, pa.int64())) is not None:
        whole = try_cast(whole, pa.float64()) if cells.null_count else whole
        return None if whole is None or _has_padding(cells) else (to_numpy(whole), None)
    if (floats := try_cast(cells, pa.float64())) is None:
        return None
    numbers = to_numpy(floats)
    if np.count_nonzero(np.isfinite(numbers)) + cells.null_count == len(cells) and (
        shows_point or any(matches(part, _SHOWS_POINT).any() for part in (head, cells))
    ):
        return numbers, "."
    return None


def _has_padding(cells: pa.ChunkedArray) -> bool:
    """Whether a cell has a leading zero."""
    return bool((to_numpy(pc.binary_length(cells))[initials(cells) == ord("0")] > 1).any())


@dataclass(frozen=True, eq=False)
class Numerals:
    """Each spelling of a column, taken apart."""

    spellings: Spellings
    fits: np.ndarray
    digits: pa.Array
    power: pa.Array
    negative: np.ndarray
    units: np.ndarray
    """For each spelling, a position in `unit_names`."""
    unit_names: list[str]
    point: np.ndarray
    """Whether the spelling makes sense with a decimal point."""
    comma: np.ndarray

    def with_unit(self, unit: str) -> np.ndarray:
        return self.fits & np.array([name == unit for name in self.unit_names])[self.units]

    def found_units(self) -> list[str]:
        """The commonest first. The empty one stands for bare numbers."""
        counts = np.bincount(self.units, self.spellings.counts * self.fits)
        return [self.unit_names[i] for i in np.argsort(-counts, kind="stable") if counts[i]]

    def are_codes(self) -> bool:
        """Whether these are bare digits, some with leading zeros."""
        values = keep(self.spellings.values, self.fits)
        return bool(matches(values, "^0[0-9]").any() and matches(values, "^[0-9 -]+$").all())


def is_sign(unit: str) -> bool:
    """Whether this is a currency or a percent sign, and not a word such as kg."""
    return re.fullmatch(f"{_CURRENCY}|%|", unit) is not None


def take_apart(spellings: Spellings) -> Numerals:
    # A spreadsheet's accounting format shows zero as a dash beside the currency.
    dash = f"^(?:({_CURRENCY}){_GAP}*-|-{_GAP}*({_CURRENCY}))$"
    parts = pc.extract_regex(pc.replace_substring_regex(spellings.values, dash, r"\10\2"), _PARTS)
    empty = text("")
    part = {
        field.name: pc.coalesce(values, empty)
        for field, values in zip(parts.type, parts.flatten(), strict=True)
    }
    signs = pc.binary_join_element_wise(
        part["open"], part["sign"], part["inner"], part["close"], empty
    )
    units = pc.binary_join_element_wise(part["before"], part["after"], empty)
    units = pc.utf8_trim_whitespace(units).dictionary_encode()
    point, comma = matches(part["digits"], _WITH_POINT), matches(part["digits"], _WITH_COMMA)
    fits = spellings.filled & to_numpy(parts.is_valid()) & (point | comma)
    fits = fits & matches(signs, f"^({_SIGN}?|[(][)])$")
    negative = matches(signs, "[^+]")
    return Numerals(
        *(spellings, fits, part["digits"], part["power"], negative),
        *(to_numpy(units.indices), units.dictionary.to_pylist(), point & fits, comma & fits),
    )


def common_unit(numerals: Numerals, trained: str) -> str:
    """The one unit of the column. Two would put its numbers on two scales."""
    found = numerals.found_units()
    named = [unit for unit in found if unit]
    unit = trained or next(iter(named), "")
    if others := [name for name in named if name != unit]:
        row, cell = numerals.spellings.first(numerals.with_unit(others[0]))
        raise Unreadable(row, f"{cell} is in another unit than {quoted(unit)}. Convert it", "text")
    if "%" in found and (bare := numerals.with_unit("") & matches(numerals.digits, "[1-9]")).any():
        row, cell = numerals.spellings.first(bare)
        problem = f"{cell} has no percent sign, and other cells do. Add it, or remove them all"
        raise Unreadable(row, problem, "text")
    return unit


def decimal_mark(numerals: Numerals, given: Mark | None, hint: Mark | None) -> Mark | None:
    """The column's decimal mark: as given, as its cells show, or as the hint has it."""
    spellings, point, comma = numerals.spellings, numerals.point, numerals.comma
    only: dict[Mark, np.ndarray] = {".": point & ~comma, ",": comma & ~point}
    n_point, n_comma = (spellings.counts[mask].sum() for mask in only.values())
    if given or n_point or n_comma:
        mark: Mark = given or ("." if n_point >= n_comma else ",")
        if (against := only["," if mark == "." else "."]).any():
            row, cell = spellings.first(against)
            name = "point" if mark == "." else "comma"
            problem = f"{cell} does not fit the column's decimal {name}. Correct the cell"
            raise Unreadable(row, problem, "text")
        return mark
    marked = numerals.fits & matches(numerals.digits, "[.,]")
    if not marked.any():
        return None
    if hint:
        return hint
    row, cell = spellings.first(marked)
    dotted = matches(keep(numerals.digits, marked), "[.]").all()
    marks: tuple[Mark, Mark] = (".", ",") if dotted else (",", ".")
    readings = {mark: to_numbers(numerals, mark) for mark in marks}
    small, large = (f"{values[spellings.codes[row]]:.15g}" for values in readings.values())
    problem = f"{cell} may be {small} or {large}. Write the numbers without thousands separators"
    # Whoever writes 950 without decimals does not write 12.5 as 12,500.
    bare = numerals.fits & ~marked & matches(numerals.digits, "[1-9]")
    is_grouped = bare.any() and matches(keep(numerals.digits, marked), "0$").any()
    likely = "." if {"$", "£"} & set(numerals.found_units()) else marks[1] if is_grouped else None
    raise TwoMarks(row, problem, readings, likely)


def check_percentages(numerals: Numerals, mark: Mark | None, values: np.ndarray) -> None:
    """8.174% is as likely to come from another locale as to be thousands of percent."""
    grouped = matches(numerals.digits, "," if mark == "." else "[.]")
    if (doubtful := numerals.point & numerals.comma & grouped).any():
        row, cell = numerals.spellings.first(doubtful)
        large = values[numerals.spellings.codes[row]]
        problem = f"{cell} may be {large / 1000:g}% or {large:g}%. Correct the cell"
        raise Unreadable(row, problem, "decimal-point", "decimal-comma")


def to_numbers(numerals: Numerals, mark: Mark | None) -> np.ndarray:
    """A number for each spelling: int64 where all are whole and fit, else float64 with NaN."""
    digits = pc.replace_substring_regex(numerals.digits, f"[^0-9{mark or ''}]", "")
    digits = pc.replace_substring(digits, ",", ".")
    digits = pc.binary_join_element_wise(digits, numerals.power, text(""))
    digits = without(digits, ~numerals.fits)
    sign = np.where(numerals.negative, -1, 1)
    whole = try_cast(digits, pa.int64()) if numerals.fits.all() else None
    return to_numpy(digits.cast(pa.float64()) if whole is None else whole) * sign


def lose_digits(numerals: Numerals, numbers: np.ndarray) -> bool:
    """Whether these are whole numbers that the floats do not hold exactly."""
    if numbers.dtype.kind == "i" or not (np.abs(numbers) >= EXACT).any():
        return False
    return bool(matches(keep(numerals.spellings.values, numerals.fits), "^[-+]?[0-9]+$").all())


def as_in_training(
    values: np.ndarray, has_sign: bool, is_fraction: bool, like: Column
) -> np.ndarray:
    """Percentages on the column's scale: 8% is 8 where it had the sign, and 0.08 in a sheet."""
    if not (has_sign or is_fraction or like.unit == "%"):
        return values
    sizes, (least, greatest) = np.nan_to_num(np.abs(values)), like.sizes
    if not (top := sizes.max(initial=0)):
        return values
    row, points = int(sizes.argmax()), _scaled(values, 100) if is_fraction else values
    if like.unit == "%":
        are_small = top < least / 2 or len(np.unique(sizes)) > 20
        if not (has_sign or is_fraction) and top <= min(1, greatest / 50) and are_small:
            cell = f"{values[row]:.15g}"
            problem = (
                f'"{cell}" may be {cell}% or {100 * values[row]:.15g}%. Write it with the sign'
            )
            raise Unreadable(row, problem)
        return points
    if not (like.is_fraction or like.span):
        return values
    if like.is_fraction or abs(points[row]) > (2 if greatest <= 2 else 10) * greatest:
        return values if is_fraction else _scaled(values, 0.01)
    if greatest <= 2:
        cell = f"{points[row]:.15g}"
        problem = f'"{cell}%" may be {cell} or {points[row] / 100:.15g}, since training had no sign'
        raise Unreadable(row, f"{problem}. Write it as in training")
    return points


def _scaled(values: np.ndarray, factor: float) -> np.ndarray:
    """With the decimal point moved, and so without the noise of a multiplication."""
    distinct, positions = np.unique(values, return_inverse=True)
    return np.array([float(f"{value * factor:.15g}") for value in distinct.tolist()])[positions]
