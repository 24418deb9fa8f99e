"""Charts as plain data. The page draws them as SVG, and Python as matplotlib figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

type Numbers = Sequence[float] | np.ndarray
Tone = Literal["blue", "orange", "green", "red", "purple", "sky", "black", "grey"]

# Okabe and Ito's colours, which stay apart under each kind of colour blindness.
COLOURS: frozendict[Tone, str] = frozendict(
    {
        "blue": "#0072b2",
        "orange": "#e69f00",
        "green": "#009e73",
        "red": "#d55e00",
        "purple": "#cc79a7",
        "sky": "#56b4e9",
        "black": "#1b2430",
        "grey": "#7b8594",
    }
)
# Lengths of dash and gap, so that lines differ on a black-and-white print too.
DASHES: frozendict[Tone, tuple[int, ...]] = frozendict(
    {
        "orange": (7, 4),
        "green": (2, 4),
        "red": (10, 4, 2, 4),
        "purple": (12, 5),
        "black": (4, 3),
        "grey": (4, 4),
    }
)


@dataclass(frozen=True)
class Axis:
    """It spans the data and what it `covers`. With `limits`, what lies beyond them is clipped."""

    label: str
    limits: tuple[float, float] | None = None
    log: bool = False
    covers: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Series:
    """A `cloud` is many faint points, and `marks` are a few bold ones.

    Only a series with a `label` is in the legend.
    """

    label: str
    x: Numbers
    y: Numbers
    tone: Tone = "blue"
    style: Literal["line", "cloud", "marks"] = "line"


@dataclass(frozen=True)
class Guide:
    """An upright line at one value."""

    label: str
    at: float


@dataclass(frozen=True, eq=False)
class Chart:
    """`reading` is the one sentence on how to read it."""

    name: str
    title: str
    reading: str


@dataclass(frozen=True, eq=False)
class Plot(Chart):
    """`follows` names the figures, across and perhaps upward, where the page puts a cursor."""

    x: Axis
    y: Axis
    series: Sequence[Series]
    guide: Guide | None = None
    follows: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Strip:
    """A `value`, a line over its `span`, and small `dots`. `tag` says in words what `tone` does.

    Strips with the same `group` stand under one heading.
    """

    label: str
    value: float | None
    text: str
    span: tuple[float, float] | None = None
    dots: Numbers = ()
    tone: Tone = "blue"
    tag: str = ""
    group: str = ""


@dataclass(frozen=True, eq=False)
class Strips(Chart):
    """Named things, one under another, on one scale. With `bars`, each reaches from the guide."""

    x: Axis
    strips: Sequence[Strip]
    guide: Guide | None = None
    bars: bool = False

    @property
    def widths(self) -> tuple[int, int]:
        """The letters in the longest name with its tag, and in the longest figure."""
        names = (len(strip.label) + len(strip.tag) + 3 for strip in self.strips)
        return max(names, default=0), max((len(strip.text) for strip in self.strips), default=0)


@dataclass(frozen=True, eq=False)
class Grid(Chart):
    """A table. `header` covers the names of the rows too, which are the first cell of each.

    `shades`, from 0 to 1, are for the other cells, and `over` is a heading for their columns. What
    follows a line break in a cell is shown smaller.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    shades: Sequence[Numbers] | np.ndarray | None = None
    over: str = ""

    @property
    def crowded(self) -> bool:
        """Whether the columns' names, wrapped at spaces, are too wide for a phone."""
        longest = (max(map(len, name.split()), default=0) for name in self.header[1:])
        return len(self.header) > 3 and sum(longest) > 32


@dataclass(frozen=True)
class Section:
    """`notes` say what the charts rest on, and why one is absent. `more` are folded away.

    `findings` are sentences that stand out.
    """

    title: str
    charts: Sequence[Chart]
    notes: Sequence[str] = ()
    more: Sequence[Chart] = ()
    findings: Sequence[str] = ()
