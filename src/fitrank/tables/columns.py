"""One column of cells as numbers, dates or text: the kind that was asked for, or that they show."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitrank.errors import key
from fitrank.tables import categories, dates, durations, numbers
from fitrank.tables.arrays import among, is_text, keep, matches, to_numpy, try_cast, without
from fitrank.tables.cells import Spellings, Unreadable, as_text, listed, quoted, spell
from fitrank.tables.options import Gaps, gaps_of, kind_of
from fitrank.tables.table import Column, Kind, ManyLabels

_USUAL_GAPS = gaps_of(None)
_MOST_CLASSES = 2_000
_FEW = 20  # so few distinct numbers may well be categories


@dataclass(frozen=True)
class Request:
    """What is known of a column before its cells are read."""

    name: str
    missing: Gaps = _USUAL_GAPS
    type: str | None = None
    like: Column | None = None
    is_target: bool = False
    meant_as_text: bool = False
    """The source has types, and holds these cells as text."""
    escaped: bool = False
    """An apostrophe before =, +, - or @ is only there to stop a formula."""
    convention: Any = None
    """The decimal mark, or whether the day is first, that the user or an earlier piece stated."""
    hint: Any = None
    """The same, for cells that leave it open."""
    is_fraction: bool = False
    task: str | None = None
    held_as: str = ""

    @property
    def kind(self) -> Kind | None:
        return self.like.kind if self.like else kind_of(self.type)


@dataclass(frozen=True, eq=False)
class Typed:
    values: Any
    column: Column
    missing: tuple[str, ...] = ()
    """The spellings of missing that were found."""
    note: str = ""
    """What was done, worded so that columns with the same treatment share a sentence."""


def read_column(cells: pa.ChunkedArray, request: Request) -> Typed:
    """Raises Unreadable."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
        if request.kind is None and (is_text(cells.type) or not request.is_target):
            request = replace(request, type="text")
    if pa.types.is_nested(cells.type) and request.type != "exact":
        raise Unreadable(0, "the cells hold lists or records. Make a column of each part")
    if pa.types.is_decimal(cells.type):
        cells = as_text(cells)
        request = replace(request, meant_as_text=False, hint=".")
    typed = _read_native(cells, request) or _read_text(cells, request)
    return _as_target(typed, cells, request) if request.is_target and not request.like else typed


def _as_target(typed: Typed, cells: pa.ChunkedArray, request: Request) -> Typed:
    """With what it takes to give the labels back as they came."""
    if typed.column.kind == "text":
        is_bytes = pa.types.is_binary(cells.type) or pa.types.is_large_binary(cells.type)
        held_as = "bytes" if is_bytes else request.held_as
        return replace(typed, column=replace(typed.column, held_as=held_as))
    if typed.column.kind == "date" or not is_text(cells.type) or request.task == "regression":
        return typed
    most = _MOST_CLASSES if request.task else _FEW
    if len(cells[:10_000].unique()) > 2 * most:
        return typed
    spellings = Spellings.of(cells, ())
    values = np.empty(len(spellings.values))
    values[spellings.codes] = typed.values
    labels: dict[float, dict[str, None]] = {}
    for at in np.argsort(-spellings.counts, kind="stable")[: 2 * most]:
        if not np.isnan(values[at]):
            labels.setdefault(float(values[at]), {})[spellings.values[at].as_py()] = None
    if len(labels) > most:
        return typed
    # 1 and 1.0 are one class however they came to be written, and 1.1 and 1.10 are two.
    twins = [list(ways) for value, ways in labels.items() if len(ways) > 1 and value % 1]
    if twins and not request.type:
        note = f"Kept {listed(sorted(twins[0]))} apart, as labels"
        return replace(_read_text(cells, replace(request, type="text")), note=note)
    written = tuple(sorted((value, next(iter(ways))) for value, ways in labels.items()))
    if all(spell(value) == way for value, way in written):
        return typed
    return replace(typed, column=replace(typed.column, written=written))


def _read_native(cells: pa.ChunkedArray, request: Request) -> Typed | None:
    """Cells that have a type of their own, if it is the one that is wanted."""
    kind = cells.type
    if (pa.types.is_timestamp(kind) or pa.types.is_date(kind)) and request.kind in (None, "date"):
        zone = getattr(kind, "tz", None) or ""
        cells = cells.cast(pa.timestamp("us", zone or None), safe=False)
        moments, offsets = to_numpy(cells), None
        if zone:
            offsets = (to_numpy(pc.local_timestamp(cells)) - moments) / np.timedelta64(1, "m")
        typed = _dates(moments, offsets, Column(request.name, "date", zone=zone), request)
        return replace(typed, note="Converted to UTC") if typed.column.is_zoned else typed
    if request.kind not in (None, "number"):
        return None
    if pa.types.is_duration(kind):
        return _durations(to_numpy(cells) / np.timedelta64(1, "s"), request)
    if not pa.types.is_primitive(kind) or pa.types.is_temporal(kind):
        return None
    has_gaps = cells.null_count > 0
    if pa.types.is_boolean(kind):
        values = to_numpy(cells.cast(pa.float64()) if has_gaps else cells)
        return Typed(values, Column(request.name, "number", was_bool=has_gaps, span=(0.0, 1.0)))
    wide = try_cast(cells, pa.float64() if has_gaps or pa.types.is_floating(kind) else pa.int64())
    if wide is None:  # too long to hold exactly
        return None
    return _numbers(to_numpy(wide), Column(request.name, "number"), request)


def _read_text(cells: pa.ChunkedArray, request: Request) -> Typed:
    cells = cells if is_text(cells.type) else as_text(cells)
    if request.type == "exact":
        return _text(Spellings.of(cells, [""], trim=False), request)
    if plain := _read_plain(cells, request):
        return plain
    spellings = Spellings.of(cells, request.missing.anywhere)
    if request.kind == "text" or (request.kind is None and _is_plainly_text(spellings)):
        return _text(spellings, request)
    is_mark = among(pc.utf8_lower(spellings.values), request.missing.marks)
    unmarked = replace(spellings, filled=spellings.filled & ~is_mark)
    outcome: Typed | str | None = None
    if request.kind != "date":
        outcome = _try_flags(unmarked, request) or _try_durations(unmarked, request)
        outcome = outcome or _try_numbers(unmarked, request)
    outcome = outcome or _try_dates(unmarked, request)
    if isinstance(outcome, Typed):
        return replace(outcome, missing=unmarked.gaps + outcome.missing)
    return _text(spellings, request, outcome or "")


def _is_plainly_text(spellings: Spellings) -> bool:
    """Spares a million identifiers the patterns, when rows from all over show no number or date."""
    if len(spellings.values) > 10_000:
        seen = np.unique(spellings.codes[:: len(spellings.codes) // 1000])
        cells = keep(spellings.values, seen[spellings.filled[seen]])
        sample = Spellings.of(pa.chunked_array([cells]), ())
        fits = numbers.take_apart(sample).fits | dates.read_dates(sample, False).fits
        if len(fits) > 100 and not fits.any():
            return True
    return bool(spellings.filled.any() and not matches(spellings.values, "[0-9]").any())


def _read_plain(cells: pa.ChunkedArray, request: Request) -> Typed | None:
    """The fast paths, for columns as a program writes them."""
    if request.type not in (None, "number", "date") or request.kind == "text":
        return None
    head = cells[:100].to_pylist()
    if request.convention == "," or not any(re.match("[-0-9]", cell or "") for cell in head):
        return None
    # Only a list of the user's can name a spelling that is a valid date.
    if not request.missing.is_listed and (typed := _cast(cells, request)):
        return typed
    absent = among(cells, request.missing.anywhere)
    found = tuple(keep(cells, absent).unique().to_pylist())
    if (found or request.missing.is_listed) and (typed := _cast(without(cells, absent), request)):
        return replace(typed, missing=found + typed.missing)
    return None


def _cast(cells: pa.ChunkedArray, request: Request) -> Typed | None:
    if cells.null_count == len(cells):
        return None
    may_be_numbers = request.kind == "number" or not (request.kind or request.meant_as_text)
    if may_be_numbers and (plain := numbers.plain_numbers(cells)):
        return _numbers(plain[0], Column(request.name, "number", plain[1]), request)
    if request.kind != "number" and (moments := try_cast(cells, pa.timestamp("us"))) is not None:
        return _dates(to_numpy(moments), None, Column(request.name, "date", zone=""), request)
    return None


def _try_flags(spellings: Spellings, request: Request) -> Typed | None:
    """True and false where numbers are expected, and yes and no too where those were 0 and 1."""
    if request.kind != "number" or not (filled := spellings.filled).any():
        return None
    is_binary = request.like and request.like.span in ((0, 1), (0, 0), (1, 1))
    words = categories.TRUTHS if is_binary else {"true": True, "false": False}
    lowered = pc.utf8_lower(spellings.values)
    if not among(lowered, words)[filled].all() or matches(lowered, "^[01]$")[filled].all():
        return None
    true = among(lowered, (word for word in words if words[word]))
    flags = true if filled.all() else np.where(filled, true, np.nan)
    return Typed(flags[spellings.codes], Column(request.name, "number"))


def _try_durations(spellings: Spellings, request: Request) -> Typed | None:
    """As pandas and Python write them. Alone, 08:30:00 may be a time of day, and 3 days a label."""
    is_duration = request.like and request.like.unit == "s"
    if not spellings.matching(durations.PERHAPS if is_duration else durations.CERTAINLY).any():
        return None
    fits = spellings.matching(durations.PERHAPS)
    lengths = np.full(len(fits), np.nan)
    lengths[fits] = [*map(durations.clock_seconds, keep(spellings.values, fits).to_pylist())]
    if not _all_fit(spellings, ~np.isnan(lengths), "duration", request.kind == "number"):
        return None
    return _durations(lengths[spellings.codes], request)


def _durations(seconds: np.ndarray, request: Request) -> Typed:
    unit = request.like.unit if request.like else "s"
    if not (length := durations.seconds(f"1 {unit}")):
        unit, length = "s", 1
    note = f"Durations read as {'seconds' if length == 1 else unit}"
    return _numbers(seconds / length, Column(request.name, "number", unit=unit), request, note)


def _try_numbers(spellings: Spellings, request: Request) -> Typed | str:
    """The numbers, or else a note on why they stay text, which is empty when that is obvious."""
    expected, trained = request.kind == "number", request.like.unit if request.like else ""
    numerals, filled = numbers.take_apart(spellings), spellings.filled
    units = numerals.found_units()
    if words := [unit for unit in units if not numbers.is_sign(unit) and unit != trained]:
        # 12 kg is a measurement among many others in kg, and 36 months beside 60 months a label.
        measured = numerals.fits.sum() > _FEW or matches(numerals.digits, "[.,]").any()
        if len(units) > 1 or not (request.type or (measured and not expected)):
            is_word = np.isin(numerals.unit_names, words)[numerals.units]
            numerals = replace(numerals, fits=numerals.fits & ~is_word)
    if not expected and numerals.are_codes():
        return "Codes with leading zeros, kept as text"
    if not _all_fit(spellings, numerals.fits, "number", expected):
        mostly = 2 * spellings.counts[numerals.fits].sum() > spellings.counts[filled].sum()
        return "Numbers and words together, kept as text" if mostly else ""
    if request.meant_as_text and not expected and filled.any():
        whole = matches(spellings.words, "^-?[0-9]+$").all()
        if whole or (request.is_target and filled.sum() <= _FEW):
            return "Numbers held as text, kept as text"
    unit = numbers.common_unit(numerals, trained)
    mark = numbers.decimal_mark(numerals, request.convention, request.hint)
    values = numbers.to_numbers(numerals, mark)
    had_thousands = request.like and request.like.sizes[1] >= 1000
    if unit == "%" and not (had_thousands or request.type in ("decimal-point", "decimal-comma")):
        numbers.check_percentages(numerals, mark, values)
    if not expected and numbers.lose_digits(numerals, values):
        return "Whole numbers too long for a float, kept as text"
    column = Column(request.name, "number", mark, unit if unit in numerals.found_units() else "")
    note = _number_note(numerals, column, request.meant_as_text)
    return _numbers(values[spellings.codes], column, request, note)


def _number_note(numerals: numbers.Numerals, column: Column, was_text: bool) -> str:
    digits = keep(numerals.digits, numerals.fits)
    changes = {
        "with a decimal comma": column.decimal == "," and matches(digits, ",").any(),
        "with thousands separators": matches(digits, f"[^0-9{column.decimal or ''}]").any(),
        f"without the {quoted(column.unit)}": column.unit,
        "from text": was_text and len(digits),
    }
    made = [change for change, applies in changes.items() if applies]
    return f"Read as numbers {' and '.join(made)}" if made else ""


def _try_dates(spellings: Spellings, request: Request) -> Typed | None:
    expected = request.kind == "date"
    if request.type and "%" in request.type:
        readings = dates.read_format(spellings, request.type)
    else:
        readings = dates.read_dates(spellings, expected, request.like)
    if not _all_fit(spellings, readings.fits, "date", expected):
        return None
    hint = request.hint if type(request.hint) is bool else None
    order = dates.day_is_first(readings, request.convention, hint)
    moments = readings.day_first if order else readings.month_first
    note = {True: " with the day first", False: " with the month first", None: ""}[order]
    column = Column(request.name, "date", day_first=order, zone=dates.zone_of(readings.offsets))
    typed = _dates(moments[spellings.codes], readings.offsets[spellings.codes], column, request)
    return replace(typed, note=f"Read as dates{note}{readings.note}")


def _dates(
    moments: np.ndarray, offsets: np.ndarray | None, column: Column, request: Request
) -> Typed:
    meant = request.like or column
    if offsets is not None or meant.is_zoned:
        offsets = np.full(len(moments), np.nan) if offsets is None else offsets
        moments = dates.in_utc(moments, offsets, meant)
    years = _ends(moments).astype("datetime64[Y]").astype(float) + 1970
    return Typed(moments, replace(column, span=tuple(years.tolist()) or None))


def _all_fit(spellings: Spellings, fits: np.ndarray, kind: str, expected: bool) -> bool:
    """Whether every cell is of this kind. Raises where the others are strays, not categories."""
    strays = spellings.filled & ~fits
    if not strays.any():
        return True
    n_strays, n_fitting = spellings.counts[strays].sum(), spellings.counts[fits].sum()
    rare = (n_strays == 1 and n_fitting > 1) or 100 * n_strays <= n_fitting
    among_many = fits.sum() > _FEW and (strays.sum() <= 3 or 20 * n_strays <= n_fitting)
    if not (expected or rare or among_many):
        return False
    row, cell = spellings.first(strays)
    more = f" (one of {n_strays:,} such cells)" if n_strays > 1 else ""
    problem = f"{cell} is not a {kind}{more}. Correct it, or list it in {key('data.missing')}"
    raise Unreadable(row, problem, *(() if expected else ("text",)))


def _numbers(values: np.ndarray, column: Column, request: Request, note: str = "") -> Typed:
    absent = np.isinf(values)
    if request.missing.numbers:
        absent |= np.isin(values, request.missing.numbers)
    found: tuple[str, ...] = ()
    if absent.any():
        found = tuple(f"{value:.15g}" for value in np.unique(values[absent]))
        values = np.where(absent, np.nan, values)
    is_fraction = request.is_fraction and column.unit != "%"
    if request.like:
        values = numbers.as_in_training(values, column.unit == "%", is_fraction, request.like)
    span = tuple(_ends(values).astype(float).tolist()) or None
    return Typed(values, replace(column, span=span, is_fraction=is_fraction), found, note)


def _ends(values: np.ndarray) -> np.ndarray:
    """The least and the greatest, or nothing if all are gaps."""
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)]) if len(values) else values
    return ends[ends == ends]


def _text(spellings: Spellings, request: Request, note: str = "") -> Typed:
    renamed = {}
    if request.type != "exact":
        if request.escaped and pc.any(pc.starts_with(spellings.values, "'")).as_py():
            values = pc.replace_substring_regex(spellings.values, "^'([-+=@])", r"\1")
            spellings = replace(spellings, values=values, is_distinct=False)
        if request.like:
            renamed = categories.match_labels(ManyLabels(spellings.words), request.like.labels)
        else:
            renamed = categories.merge_spellings(spellings)
    if renamed:
        old, new = min(renamed.items())
        note = f"Spellings of one label merged, such as {quoted(old)} into {quoted(new)}"
    values = categories.to_text(spellings, renamed)
    few = len(values.labels) <= categories.MOST_LABELS
    column = Column(request.name, "text", labels=tuple(values.labels) if few else ())
    return Typed(values, column, spellings.gaps, note)
