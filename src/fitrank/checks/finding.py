"""A coded warning about a run, and how one is declared."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any


@dataclass(frozen=True)
class Finding:
    """`message` gives the evidence in figures, and what to do."""

    code: str
    message: str
    columns: tuple[str, ...] = ()


type Message = str | tuple[str, Iterable[str]] | None
"""What a check says, with the columns that it is about if there are any. None if all is well."""

_CHECKS: list[tuple[str, type, Callable[[Any], Message]]] = []
_ORDER: dict[str, int] = {}


def check[Subject](
    code: str, about: type[Subject], order: int
) -> Callable[[Callable[[Subject], Message]], Callable[[Subject], Message]]:
    """Declare a finding. Those of a lower `order` are more serious, and are shown first."""

    def declare(look: Callable[[Subject], Message]) -> Callable[[Subject], Message]:
        _CHECKS.append((code, about, look))
        _ORDER[code] = order
        return look

    return declare


def findings_on(subject: object) -> list[Finding]:
    """From every check about this kind of thing: a `Dataset`, a `Screening` or the `Evidence`."""
    _import_checks()
    found = []
    for code, about, look in _CHECKS:
        if isinstance(subject, about) and (said := look(subject)):
            message, columns = (said, ()) if isinstance(said, str) else said
            found.append(Finding(code, message, tuple(columns)))
    return found


def by_seriousness(findings: Iterable[Finding]) -> list[Finding]:
    _import_checks()
    return sorted(findings, key=lambda finding: _ORDER[finding.code])


@cache
def _import_checks() -> None:
    """Importing a file of this folder declares its checks."""
    for module in iter_modules([Path(__file__).parent]):
        import_module(f"fitrank.checks.{module.name}")
