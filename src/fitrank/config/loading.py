"""From a file or a mapping to a configuration."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

from pydantic import ValidationError

from fitrank.config.document import MAX_BYTES, Document, KeyPath, Problem, parse
from fitrank.config.problems import conflicts, explain
from fitrank.config.schema import Config, Decision
from fitrank.config.values import plain
from fitrank.errors import ConfigError, key
from fitrank.tables import hide_passwords, without_password

_MAX_SHOWN = 50
_NONE: Mapping[str, Any] = frozendict()


@dataclass(frozen=True)
class Source:
    """A configuration, and where it came from.

    `config` holds the valid parts, so that the checks that need the data can still run on them.
    `problems` holds what was wrong with the rest: call `check` before anything is fitted.
    """

    config: Config
    problems: tuple[Problem, ...] = ()
    name: str = ""
    lines: Mapping[KeyPath, int] = field(default_factory=dict)
    positions: Mapping[KeyPath, list[int]] = field(default_factory=dict)
    """For each list that lost an invalid item, where the others stood as typed."""

    def check(self, problems: Iterable[tuple[KeyPath, str]] = ()) -> None:
        """Raise if there is any problem, among these or the file's own."""
        if (problems := list(problems)) or self.problems:
            self.fail(problems)

    def fail(self, problems: Iterable[tuple[KeyPath, str]] = ()) -> NoReturn:
        """Raise one error that lists the file's own problems and these, in the file's order."""
        known = {problem.key_path for problem in self.problems}
        further = [Problem(_as_typed(path, self.positions), message) for path, message in problems]
        found = [*self.problems, *(each for each in further if each.key_path not in known)]
        found = sorted(dict.fromkeys(found), key=lambda problem: self._line(problem.key_path))
        shown = [self._show(problem) for problem in found[:_MAX_SHOWN]]
        if len(found) > _MAX_SHOWN:
            shown.append(f"There are {len(found) - _MAX_SHOWN:,} more problems.")
        raise ConfigError(hide_passwords("\n".join(shown)))

    def _line(self, path: KeyPath) -> int:
        heads = (path[:length] for length in range(len(path), 0, -1))
        return next((self.lines[head] for head in heads if head in self.lines), 0)

    def _show(self, problem: Problem) -> str:
        parts = (f"[{part}]" if type(part) is int else f".{part}" for part in problem.key_path)
        name, line = "".join(parts).removeprefix("."), self._line(problem.key_path)
        place = f"{self.name}:{line}" if line else self.name
        message = problem.message.replace("\n", "\n    ")
        if (option := key(whole := name.partition("[")[0])) != whole:
            return f"{option}: {message}"
        # Without a file, there is no section called data to point at.
        told = f"{name}: {message}" if name and (place or name != "data") else message
        return f"{place}  {told}" if place else told


def load_config(path: str | PathLike[str], overrides: Mapping[str, Any] = _NONE) -> Source:
    """Read a configuration file. Only a file that is no YAML mapping at all raises here.

    `overrides` replace the file's values, by keys such as `data.target`.
    """
    return _validate(_overridden(_read(path), overrides), str(path), needs_table=True)


def from_mapping(mapping: Mapping[str, Any], overrides: Mapping[str, Any] = _NONE) -> Source:
    """The same from Python, where the table may be in memory and so needs no `data.path`."""
    return _validate(_overridden(Document(plain(mapping)), overrides), "", needs_table=False)


def _overridden(document: Document, overrides: Mapping[str, Any]) -> Document:
    for name, value in overrides.items():
        *sections, last = name.split(".")
        parent = document.data
        for section in sections:
            if parent.get(section) is None:
                parent[section] = {}
            parent = parent[section]
        # A section that is no mapping is reported, and there is nothing in it to override.
        if isinstance(parent, dict):
            parent[last] = plain(value)
    return document


def load_decision(given: str | PathLike[str] | Mapping[str, Any]) -> Decision:
    """The `decision` section, or that of a file, which may hold just its keys or the costs."""
    is_file = isinstance(given, str | PathLike)
    document = _read(str(given)) if is_file else Document({"decision": plain(given)})
    typed = document.data
    if "decision" in typed:
        document.data = {"decision": typed["decision"]}
    else:
        inner = typed if {"costs", "threshold"} & set(typed) else {"costs": typed}
        head = ("decision",) if inner is typed else ("decision", "costs")
        document.data = {"decision": inner}
        document.lines = {(*head, *at): line for at, line in document.lines.items()}
    document.data["data"] = {"target": "unused"}
    source = _validate(document, str(given) if is_file else "", needs_table=False)
    source.check()
    return source.config.decision


def _read(path: str | PathLike[str]) -> Document:
    table = f"If it is a table, run: fitrank run {without_password(path)} --target COLUMN"
    try:
        with Path(path).open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(
            f"Cannot read the configuration {without_password(path)}: {error.strerror}. "
            f"To write one, run: fitrank init --data FILE --target COLUMN\n{table}"
        ) from None
    if len(raw) > MAX_BYTES:
        raise ConfigError(f"{path} is over a configuration's {MAX_BYTES / 1e6:g} MB limit. {table}")
    try:
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{path}:{line}  This is not UTF-8. Save the file as UTF-8.") from None
    document = parse(text, str(path))
    if not isinstance(document.data, dict):
        raise ConfigError(
            f"{path} holds no sections. A configuration starts with a line such as: "
            f"data: {{path: table.csv, target: price}}\n{table}"
        )
    return document


def _validate(document: Document, name: str, needs_table: bool) -> Source:
    """Validate, set aside whatever is invalid, and go on until the rest is valid."""
    data, problems = document.data, list(document.problems)
    positions: dict[KeyPath, list[int]] = {}
    touched: set[KeyPath] = set()
    while True:
        try:
            config = Config.model_validate(data)
            break
        except ValidationError as failure:
            errors = failure.errors(include_url=False)
        invalid = {}
        for error in errors:
            path = _within(data, error["loc"])
            typed, value = _as_typed(path, positions), _at(data, path)
            if error["type"] == "string_type" and isinstance(value, int | float | None):
                _at(data, path[:-1])[path[-1]] = document.spellings.get(typed, str(value))
                continue
            invalid[path] = typed
            # What is left of a part may be invalid only because something was set aside.
            if typed not in touched:
                problems.append(Problem(typed, explain(error)))
        touched |= {typed[:length] for typed in invalid.values() for length in range(len(typed))}
        if () in invalid:
            data = {}
            continue
        for path in sorted(invalid, key=_last_first):
            parent = _at(data, path[:-1])
            if isinstance(parent, list):
                if (owner := invalid[path][:-1]) not in positions:
                    positions[owner] = list(range(len(parent)))
                del positions[owner][path[-1]]
            del parent[path[-1]]
    further = [Problem(_as_typed(path, positions), message) for path, message in conflicts(config)]
    if needs_table and not (config.data.path or config.data.dataset):
        further.append(Problem(("data", "path"), "Name the table, as in: path: table.csv"))
    reported = {problem.key_path for problem in problems}
    if ("data", "dataset") in reported:
        reported |= {("data", "path"), ("data", "target")}
    problems += [each for each in further if not {each.key_path, each.key_path[:1]} & reported]
    return Source(config, tuple(problems), name, document.lines, positions)


def _last_first(path: KeyPath) -> tuple[int, int]:
    """The order in which deleting one path leaves the others where they were."""
    return -len(path), -path[-1] if type(path[-1]) is int else 0


def _at(data: Any, path: KeyPath) -> Any:
    for part in path:
        data = data[part]
    return data


def _within(data: Any, location: KeyPath) -> KeyPath:
    """The part of pydantic's location that exists as typed, before short forms were expanded."""
    path: list[Any] = []
    for part in location:
        if isinstance(data, dict) and part not in data:
            part = next((name for name in data if str(name) == part), part)
            if type(part) is int and part not in data:
                continue
        present = range(len(data)) if isinstance(data, list) else data
        if not isinstance(data, dict | list) or part not in present:
            break
        path.append(part)
        data = data[part]
    return tuple(path)


def _as_typed(path: KeyPath, positions: Mapping[KeyPath, list[int]]) -> KeyPath:
    """A path with its list positions as they were before invalid items were set aside."""
    typed: KeyPath = ()
    for part in path:
        places = positions.get(typed, [])
        typed = (*typed, places[part] if type(part) is int and part < len(places) else part)
    return typed
