"""Which rows belong together, and so must be resampled together."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import pandas as pd

from fitrank.errors import ConfigError, DataError
from fitrank.systems.columns import PREFIX, Columns, column, one_a_row
from fitrank.systems.inputs import Input, Options
lazy from fitrank.tables import quoted, read_table

# With fewer values than these, a column is a category: with a telling name, and without one.
_FEWEST_NAMED, _FEWEST = 10, 20
_TELLING = re.compile(
    r"(?i:(.*[^a-z])?(u*id|key|question|query|prompt|user|customer|patient|subject))|.*[a-z]I[Dd]"
)


@dataclass(frozen=True)
class Groups:
    """A code for each row, or None when each stands alone. `ordered` codes are times."""

    codes: np.ndarray | None = None
    ordered: bool = False
    note: str = ""

    @property
    def effective(self) -> float:
        """As many groups of one size would say as much (Kish, 1965)."""
        assert self.codes is not None
        sizes = np.bincount(self.codes).astype(float)
        return float(sizes.sum() ** 2 / (sizes @ sizes))


def find_groups(inputs: list[Input], options: Options) -> Groups:
    """`inputs` have their rows in one order, and the first is the truth, where there is one."""
    first = inputs[0]
    if options.time is not None:
        note = "The rows are in time order, so stretches of time are resampled."
        return Groups(time_codes(inputs, options), True, note)
    if options.group is False:
        return Groups()
    if (codes := group_codes(inputs, options)) is not None:
        by = f" by {quoted(options.group)}" if isinstance(options.group, str) else ""
        if not codes.any():
            raise DataError(f"All of {first.name} is one group{by}. It takes two or more.")
        return Groups(codes, note=f"The {codes.max() + 1:,} groups{by} are resampled whole.")
    if found := _repeated_identifier(inputs, options):
        name, codes = found
        note = (
            f"{quoted(name)} repeats, so its {codes.max() + 1:,} groups are resampled whole. "
            "--no-group (in Python, group=False) takes the rows to be independent."
        )
        return Groups(codes, note=note)
    return Groups()


def group_codes(inputs: list[Input], options: Options) -> np.ndarray | None:
    """Of the groups that the user named."""
    if options.group is None or options.group is False:
        return None
    return _codes(_cells(inputs, options.group, "group"))


def time_codes(inputs: list[Input], options: Options) -> np.ndarray:
    times = read_table(pd.DataFrame({"time": _cells(inputs, options.time, "time")})).frame["time"]
    if (gaps := times.isna().to_numpy()).any():
        inputs[0].fail(gaps.argmax(), "the time is missing.")
    if times.dtype.kind not in "iufM":
        inputs[0].fail(0, f"the time {quoted(times.iloc[0])} is neither a date nor a number.")
    return np.asarray(times.factorize(sort=True)[0])


def _tables(inputs: list[Input]) -> list[tuple[str, Any]]:
    columns = ((each.name, each.units) for each in inputs if isinstance(each.units, Columns))
    return [(name, units.table) for name, units in columns if units.table is not None]


def _cells(inputs: list[Input], wanted: Any, option: str) -> np.ndarray:
    """`wanted` is a column's name, or the values themselves."""
    first, tables = inputs[0], _tables(inputs)
    if not isinstance(wanted, str):
        values = one_a_row(wanted, option, 1)
        if len(values) != len(first.units):
            raise DataError(
                f"{option} has {len(values):,} values, and {first.name} has "
                f"{len(first.units):,} {first.unit}s."
            )
        return values
    if not tables:
        raise ConfigError(
            f'{first.name} is not a table, so it has no column "{wanted}". '
            f"In Python, {option}= also takes a value for each {first.unit}."
        )
    having = (each for each in tables if wanted in map(str, each[1].columns))
    name, table = next(having, tables[0])
    return column(table, name, wanted, f"--{option}")


def _codes(cells: Any) -> np.ndarray:
    """In the order of their first rows. A row with a gap is a group of its own."""
    codes, names = pd.factorize(cells)
    gaps = codes < 0
    codes[gaps] = len(names) + np.arange(np.count_nonzero(gaps))
    return np.asarray(codes)


def _repeated_identifier(inputs: list[Input], options: Options) -> tuple[str, np.ndarray] | None:
    """The column that matches the rows, or else the leftmost with a telling name, or any other."""
    if options.id and (ids := inputs[0].ids) is not None and 1 < len(set(ids)) < len(ids):
        return options.id, _codes(np.array(ids, object))
    taken = {"prediction", "probability", options.id, *inputs[0].roles}
    columns = [
        (name, table[name])
        for _, table in _tables(inputs)
        for name in table.columns
        if isinstance(name, str) and name not in taken and not name.startswith(PREFIX)
    ]
    columns.sort(key=lambda each: not _TELLING.fullmatch(each[0]))
    for name, cells in columns:
        telling, values = bool(_TELLING.fullmatch(name)), pd.Series(_plain(cells))
        if values.dtype.kind in ("iuOf" if telling else "iuO"):
            try:
                codes = _codes(values)
            except TypeError:  # cells that hold lists
                continue
            if _names_groups(codes, telling, is_text=values.dtype.kind == "O"):
                return name, codes
    return None


def _plain(cells: Any) -> Any:
    """A column of any library's frame, or nothing where its name is repeated."""
    if isinstance(cells, pd.Series):
        return cells
    return values if (values := np.asarray(cells)).ndim == 1 else np.empty(0, bool)


def _names_groups(codes: np.ndarray, telling: bool, is_text: bool) -> bool:
    """A category or a count repeats too, but its rows are scattered, and few values share them."""
    sizes, rows = np.bincount(codes), len(codes)
    # A category's rare values do not make it an identifier.
    count = len(sizes) if telling else Groups(codes).effective
    if count < (_FEWEST_NAMED if telling else _FEWEST):
        return False
    if len(sizes) > 0.95 * rows or sizes.max() > rows / 3:
        return False
    together = np.count_nonzero(np.diff(codes)) < 1.05 * len(sizes)
    # Amounts that meet by chance are of one size too: nearly all stand alone.
    small, even = count**2 >= rows, np.median(sizes) > 1 and sizes.var() < 0.15 * sizes.mean()
    return bool(telling or together or (small and (is_text or even)))
