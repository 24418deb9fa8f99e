"""From a configuration to its dataset."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fitrank.benchmark.defaults import with_defaults
from fitrank.benchmark.hints import wants_classes
from fitrank.benchmark.preprocessing import codes_used_as_numbers, group_problems
from fitrank.benchmark.scoring import settle_scoring, unknown_metrics
from fitrank.config import Config, Problems, Source, changed
from fitrank.data import Dataset, Roles, infer_task, make_dataset, make_target, role_problems
from fitrank.errors import ConfigError, DataError, nearest
from fitrank.tables import ReadOptions, Table, is_database, load_dataset, read_table
lazy from fitrank.benchmark.choices import model_problems


@dataclass(frozen=True)
class Rows:
    """Tables that are in memory. None stands for the file that the configuration names."""

    table: Any = None
    test: Any = None


def read_dataset(source: Source, rows: Rows) -> tuple[Config, Dataset]:
    """The configuration with the defaults that need no data, and its dataset."""
    config = with_defaults(source.config)
    table, dataset = _read(source, config, rows)
    if codes := codes_used_as_numbers(config, table):
        config = changed(config, data={"types": config.data.types | dict.fromkeys(codes, "number")})
        _, dataset = _read(source, config, rows)
    return config, dataset


def _read(source: Source, config: Config, rows: Rows) -> tuple[Table, Dataset]:
    """When there can be no dataset, fail with all that can be checked without one."""
    table, problems = None, Problems()
    named = config.data.path or config.data.dataset or rows.table is not None
    if not named and not source.problems:
        problems.append((("data",), "Give a table: a frame, a path, or an embedded dataset."))
    try:
        if named and config.data.target:
            table = _read_source(config, rows.table)
            if not (problems := _column_problems(config, table)):
                return table, _assemble(config, table, rows.test)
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
            problems += settle_scoring(config, target, None, frame)[2]
    if task:
        problems += model_problems(config, task)
    return list(dict.fromkeys(problems))


def _roles_of(config: Config) -> Roles:
    data = config.data
    features = None if data.features == "all" else data.features
    special = (data.weight, data.group, data.time, data.fold)
    return Roles(
        data.target,
        config.task,
        data.positive,
        features,
        data.exclude,
        *special,
        wants_classes=wants_classes(config),
    )


def side_columns(config: Config) -> list[str]:
    """Those that judging needs, whether or not they are features."""
    costs = config.decision.costs
    return list(dict.fromkeys([*(costs.columns if costs else ()), *config.evaluation.slices]))


def _read_source(config: Config, rows: Any, like: Table | None = None) -> Table:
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
        types=data.types,
        target=data.target,
        query=None if is_for_test else data.query,
        task=config.task,
    )
    needed = {*roles.special.values(), *side_columns(config)}
    return read_table(
        source,
        options,
        like=[column for column in like.columns if column.name != data.fold] if like else (),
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


def _assemble(config: Config, table: Table, test_rows: Any = None) -> Dataset:
    test_rows = config.evaluation.test_data if test_rows is None else test_rows
    if test_rows is None:
        return make_dataset(table, _roles_of(config))
    unused = set(config.data.exclude) - set(side_columns(config))
    if config.data.features != "all":
        used = {*config.data.features, *_roles_of(config).special.values(), *side_columns(config)}
        unused = set(table.names) - used
    like = Table(table.frame, tuple(c for c in table.columns if c.name not in unused))
    return make_dataset(table, _roles_of(config), _read_source(config, test_rows, like))
