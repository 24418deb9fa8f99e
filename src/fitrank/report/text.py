"""Numbers and names as every page and message shows them."""

import textwrap
from collections.abc import Sequence
from decimal import Decimal
from math import floor, isfinite, isnan, log10

from fitrank.errors import printable
from fitrank.ranking import Interval

WIDTH = 100
_MOST_NAMED = 4


def figure(value: float, like: float | None = None) -> str:
    """About four significant digits. Figures `like` the same value get the same decimals."""
    size = abs(value if like is None else like)
    if not isfinite(value) or not 1e-5 < (size or 1) < 1e12 or abs(value) > 1e12:
        return f"{value:.3g}"
    magnitude = floor(log10(size or 1))
    # By way of twelve digits, so that float noise cannot round one figure two ways.
    return f"{Decimal(f'{value:.12g}'):z,.{max(0, 3 - magnitude - (magnitude < 0))}f}"


def span(interval: Interval, like: float | None = None) -> str:
    value, low, high = (figure(x, like or interval.value) for x in vars(interval).values())
    return f"{value} ({low} to {high})" if interval.low < interval.high else value


def amount(rows: float) -> str:
    """A count, which weights and repeats can make a fraction."""
    return f"{rows:,.0f}" if rows >= 10 or rows == round(rows) else f"{rows:.2g}"


def price(value: float) -> str:
    return f"{value:,.10g}"


def rate(value: float) -> str:
    return "–" if isnan(value) else figure(value, 0.5)


def clipped(text: object, width: int = 80) -> str:
    """A user's name or label on one line, shortened in the middle: names often differ at an end."""
    shown = printable(str(text), keep="\u200c\u200d")
    if len(shown) <= width:
        return shown
    return f"{shown[: width - width // 3 - 1]}…{shown[-(width // 3) :]}"


def listed(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def wrapped(text: str, indent: str = "") -> str:
    """Control characters in a user's labels must not reach a terminal."""
    return textwrap.fill(printable(text), WIDTH, subsequent_indent=indent, break_on_hyphens=False)
