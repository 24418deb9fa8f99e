"""From a configuration to its dataset."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from fitrank.benchmark.hints import wants_classes
from fitrank.benchmark.metrics import settle_metrics, unknown_metrics
from fitrank.benchmark.preprocessing import codes_used_as_numbers, group_problems
from fitrank.config import Config, Problems, Source
from fitrank.data import Dataset, Roles, infer_task, make_dataset, make_target, role_problems
from fitrank.errors import ConfigError, DataError, nearest
from fitrank.tables import Column, ReadOptions, Table, is_database, load_dataset, read_table
lazy from fitrank.benchmark.choices import model_problems


@dataclass(frozen=True)
class Frames:
    """Tables that are in memory. None stands for the file that the configuration names."""

    table: Any = None
    test: Any = None

    @property
    def text_dtypes(self) -> dict[str, str]:
        """Those that a frame's text came in, for a model that takes the columns as they were."""
        dtypes: Any = getattr(self.table, "dtypes", None)
        named = dtypes.items() if hasattr(dtypes, "items") else ()
        return {str(name): str(kind) for name, kind in named if str(kind) in ("object", "category")}


def read_dataset(source: Source, frames: Frames) -> Dataset:
    """When there can be no dataset, it fails with all that can be checked without one."""
    config, table, problems = source.config, None, Problems()
    named = config.data.path or config.data.dataset or frames.table is not None
    if not named and not source.problems:
        problems.append((("data",), "Give a table: a frame, a path, or an embedded dataset."))
    try:
        if named and config.data.target:
            table = _read_table(config, frames.table, config.data.types)
            if not (problems := _column_problems(config, table)):
                return _assemble(config, table, frames)
    except ConfigError as error:
        problems.append((("data",), str(error)))
    except Exception:
        if not source.problems:
            raise
    return source.fail([*problems, *_further_problems(config, table)])


def _further_problems(config: Config, table: Table | None) -> Problems:
    """Those that show without a dataset, going by the target alone where there is one."""
    task: str | None = config.task
    problems = unknown_metrics(config)
    if table:
        problems += group_problems(config, table.names, table.names)
    if table and (name := config.data.target) in table.names:
        frame = table.frame.dropna(subset=name)
        task = task or infer_task(frame[name], frame.drop(columns=name), wants_classes(config))[0]
        with suppress(ConfigError, DataError):
            target = make_target(frame[name], task, config.data.positive)
            problems += settle_metrics(config, target, None, frame)[1]
    if task:
        problems += model_problems(config, task)
    return list(dict.fromkeys(problems))


def _roles_of(config: Config) -> Roles:
    data = config.data
    features = None if data.features == "all" else data.features
    special = (data.weight, data.group, data.time, data.fold)
    return Roles(data.target, config.task, data.positive, features, data.exclude, *special)


def side_columns(config: Config) -> list[str]:
    """Those that judging needs, whether or not they are features."""
    costs = config.decision.costs
    return list(dict.fromkeys([*(costs.columns if costs else ()), *config.evaluation.slices]))


def _read_table(
    config: Config, rows: Any, types: Mapping[str, str], like: Sequence[Column] = ()
) -> Table:
    """The table given, or else the one that the configuration names."""
    data, roles = config.data, _roles_of(config)
    if rows is None and data.dataset:
        return load_dataset(data.dataset)
    source = data.path if rows is None else rows
    # Beside a training file, the query is for the test table's database.
    test = config.evaluation.test_data
    is_for_test = rows is None and test and is_database(test) and not is_database(str(source))
    options = ReadOptions(
        missing=data.missing,
        encoding=data.encoding,
        sheet=data.sheet,
        types=types,
        target=data.target,
        query=None if is_for_test else data.query,
        task=config.task,
    )
    needed = {*roles.special.values(), *side_columns(config)}
    return read_table(
        source,
        options,
        like=like,
        ignore=set(roles.exclude) - needed,
        only=None if roles.features is None else {*needed, *roles.features},
    )


def _column_problems(config: Config, table: Table) -> Problems:
    """Every name that is not a column, outside the preprocessing."""
    costs = config.decision.costs
    named: Problems = [
        (("evaluation", "slices", i), n) for i, n in enumerate(config.evaluation.slices)
    ]
    named += [(("decision", "costs"), name) for name in (costs.columns if costs else ())]
    absent = [
        (path, f'There is no column "{name}" in {table.source}. {nearest(name, table.names)}')
        for path, name in named
        if name not in table.names
    ]
    return [*role_problems(table, _roles_of(config)), *absent]


def _assemble(config: Config, table: Table, frames: Frames) -> Dataset:
    types, roles = config.data.types, _roles_of(config)
    if codes := codes_used_as_numbers(config, table):
        types = types | dict.fromkeys(codes, "number")
        table = _read_table(config, frames.table, types)
    test = config.evaluation.test_data if frames.test is None else frames.test
    if test is not None:
        unused = set(roles.exclude) - set(side_columns(config))
        if roles.features is not None:
            used = {*roles.features, *roles.special.values(), *side_columns(config)}
            unused = set(table.names) - used
        like = [column for column in table.columns if column.name not in {*unused, roles.fold}]
        test = _read_table(config, test, types, like)
    roles = replace(roles, wants_classes=wants_classes(config))
    return replace(make_dataset(table, roles, test), types=types)
