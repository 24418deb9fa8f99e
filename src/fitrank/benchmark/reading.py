"""From a configuration to its dataset."""

from dataclasses import dataclass
from typing import Any

from fitrank.config import Config, Problems
from fitrank.data import Dataset, Roles, make_dataset, role_problems
from fitrank.errors import nearest
from fitrank.tables import ReadOptions, Table, load_dataset, read_table


@dataclass(frozen=True)
class Rows:
    """Tables that are in memory. None stands for the file that the configuration names."""

    table: Any = None
    test: Any = None


def roles_of(config: Config) -> Roles:
    data = config.data
    features = None if data.features == "all" else data.features
    special = (data.weight, data.group, data.time, data.fold)
    return Roles(data.target, config.task, data.positive, features, data.exclude, *special)


def side_columns(config: Config) -> list[str]:
    """Those that judging needs, whether or not they are features."""
    costs = config.decision.costs
    return list(dict.fromkeys([*(costs.columns if costs else ()), *config.evaluation.slices]))


def read_source(config: Config, rows: Any, like: Table | None = None) -> Table:
    """The table given, or else the one that the configuration names."""
    data, roles = config.data, roles_of(config)
    if rows is None and data.dataset:
        return load_dataset(data.dataset)
    options = ReadOptions(data.missing, data.encoding, data.sheet, data.types, data.target)
    needed = {*roles.special.values(), *side_columns(config)}
    return read_table(
        data.path if rows is None else rows,
        options,
        like=[column for column in like.columns if column.name != data.fold] if like else (),
        ignore=set(roles.exclude) - needed,
        only=None if roles.features is None else {*needed, *roles.features},
    )


def column_problems(config: Config, table: Table) -> Problems:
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
    return [*role_problems(table, roles_of(config)), *absent]


def assemble(config: Config, table: Table, test_rows: Any = None) -> Dataset:
    test_rows = config.evaluation.test_data if test_rows is None else test_rows
    if test_rows is None:
        return make_dataset(table, roles_of(config))
    unused = set(config.data.exclude) - set(side_columns(config))
    if config.data.features != "all":
        used = {*config.data.features, *roles_of(config).special.values(), *side_columns(config)}
        unused = set(table.names) - used
    like = Table(table.frame, tuple(c for c in table.columns if c.name not in unused))
    return make_dataset(table, roles_of(config), read_source(config, test_rows, like))
