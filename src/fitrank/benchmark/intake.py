"""Taking in the table. No learner is imported yet, so that a bad file is refused at once."""

from contextlib import suppress
from dataclasses import dataclass

from fitrank.benchmark.defaults import with_defaults
from fitrank.benchmark.groups import codes_used_as_numbers, group_problems
from fitrank.benchmark.reading import Rows, assemble, column_problems, read_source
from fitrank.benchmark.scoring import settle_scoring, unknown_metrics
from fitrank.config import Config, Problems, Source, changed
from fitrank.data import Dataset, infer_task, make_target
from fitrank.errors import ConfigError, DataError
from fitrank.tables import Table


@dataclass(frozen=True)
class Intake:
    """`config` has the defaults that need no data."""

    source: Source
    rows: Rows
    config: Config
    table: Table
    dataset: Dataset


def take_in(source: Source, rows: Rows) -> Intake:
    config = with_defaults(source.config)
    table, dataset = _read(source, config, rows)
    if codes := codes_used_as_numbers(config, table):
        config = changed(config, data={"types": config.data.types | dict.fromkeys(codes, "number")})
        table, dataset = _read(source, config, rows)
    return Intake(source, rows, config, table, dataset)


def _read(source: Source, config: Config, rows: Rows) -> tuple[Table, Dataset]:
    """When there can be no dataset, fail with all that can be checked without one."""
    table, problems = None, Problems()
    named = config.data.path or config.data.dataset or rows.table is not None
    if not named and not source.problems:
        problems.append((("data",), "Give a table: a frame, a path, or an embedded dataset."))
    try:
        if named and config.data.target:
            table = read_source(config, rows.table)
            if not (problems := column_problems(config, table)):
                return table, assemble(config, table, rows.test)
    except ConfigError as error:
        problems.append((("data",), str(error)))
    except Exception:
        if not source.problems:
            raise
    return source.fail([*problems, *_further_problems(config, table)])


def _further_problems(config: Config, table: Table | None) -> Problems:
    """Those that show without a dataset, going by the target alone where there is one."""
    from fitrank.benchmark.choices import choose_models, choose_reductions

    task: str | None = config.task
    problems = unknown_metrics(config)
    if table:
        problems += group_problems(config, table.names, table.names)
    if table and config.data.target in table.names:
        frame = table.frame.dropna(subset=config.data.target)
        task = task or infer_task(frame[config.data.target])[0]
        with suppress(ConfigError, DataError):
            target = make_target(frame[config.data.target], task, config.data.positive)
            problems += settle_scoring(config, target, None, frame)[2]
    if task:
        choose_models(config, task, problems)
        choose_reductions(config, task, problems)
    return list(dict.fromkeys(problems))
