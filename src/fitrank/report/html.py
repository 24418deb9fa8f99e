"""Pages as single files, which need no network. A template extends `page.html`."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fitrank.report import charts, scales
from fitrank.report.text import clipped, figure, span


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("fitrank.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,
    )
    environment.globals |= {"colours": charts.COLOURS, "dashes": charts.DASHES, "zip": zip}
    environment.globals |= {f.__name__: f for f in (scales.x_scale, scales.y_scale)}
    environment.filters |= {"figure": figure, "span": span, "clipped": clipped}
    environment.filters |= {"kind": lambda chart: type(chart).__name__.lower(), "path": _path}
    environment.filters["breakable"] = _breakable
    return environment


def _path(points: Any) -> str:
    return " ".join(f"{x:g},{100 - y:g}" for x, y in points)


def _breakable(text: str) -> Markup:
    """A name that a narrow table may wrap after _ or +, and within a very long word."""
    return Markup("<wbr>").join(re.findall(r"[^\s_+]{1,14}[\s_+]?|[\s_+]", clipped(text)))


def render(template: str, /, **values: Any) -> str:
    """Every value is escaped, so a user's text stays text."""
    return _environment().get_template(template).render(values)
