"""Everything that is settled between reading the table and the first fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fitrank.benchmark.candidates import make_candidates
from fitrank.benchmark.choices import model_problems, with_default_grids
from fitrank.benchmark.defaults import wants_portfolio, with_portfolio
from fitrank.benchmark.preprocessing import Preprocessing, group_problems
from fitrank.benchmark.reading import Rows, side_columns
from fitrank.benchmark.scoring import check_folds, settle_scoring
from fitrank.benchmark.splitting import Layout, with_roles
from fitrank.candidates import Candidate
from fitrank.config import Config, Source, changed
from fitrank.data import Dataset, fingerprint
from fitrank.models import Setting
from fitrank.ranking import Predictions
from fitrank.runs import DataSummary, Scenario, Scoring
from fitrank.tables import Column, without_password


@dataclass(frozen=True)
class Plan:
    """A run before its first fit."""

    scoring: Scoring
    data: DataSummary
    dataset: Dataset
    candidates: list[Candidate[Setting]]
    scenarios: tuple[Scenario, ...]

    def final_setting(self, searched: Candidate[Predictions], position: int) -> Setting:
        """A setting with what its trials learned, such as the number of rounds."""
        unfitted = next(each for each in self.candidates if each.label == searched.label)
        return unfitted.settings[position].finalised(searched.settings[position].learned)


def check_against(source: Source, config: Config, dataset: Dataset) -> tuple[Config, list[str]]:
    """With the task and the metrics settled, and why. Raises one ConfigError with every problem."""
    target, table = dataset.target, dataset.table
    label = None if target.positive is None else target.classes.tolist()[target.positive]
    config = changed(config, task=target.task, data={"positive": label})
    # Which metrics suit depends on whether there is a scale for mase, and not on its size.
    scale = None if dataset.time is None else np.ones(len(dataset))
    config, reasons, problems = settle_scoring(config, target, dataset.weight, table.frame, scale)
    problems += group_problems(config, table.names, dataset.features)
    problems += model_problems(config, target.task)
    source.check(problems)
    return config, reasons


def make_plan(config: Config, layout: Layout, reasons: Sequence[str], rows: Rows) -> Plan:
    dataset, splits, inputs = layout.dataset, layout.splits, layout.inputs
    config, reasons = with_roles(config, dataset), [*reasons, *layout.reasons]
    if wants_portfolio(config):
        config, reason = with_portfolio(config, dataset, splits, inputs)
        reasons.append(reason)
    config, candidates = candidates_of(config, dataset, inputs, rows)
    table, costs = dataset.table, config.decision.costs
    by_name = {column.name: column for column in table.columns}
    data = DataSummary(
        source=config.data.dataset or table.source,
        path=_absolute(config.data.path),
        test_path=_absolute(config.evaluation.test_data),
        fingerprint=fingerprint(dataset),
        inputs=inputs,
        target=by_name[dataset.target.name],
        cost_columns=tuple(by_name[name] for name in (costs.columns if costs else ())),
        skipped=dataset.skipped,
        choices=(*table.notes, *dataset.notes, *splits.notes, *reasons),
        findings=layout.findings,
    )
    side = table.frame[side_columns(config)]
    series = dataset.group if splits.ordered else None
    scoring = Scoring(config, dataset.target, dataset.weight, splits, side, layout.copies, series)
    check_folds(scoring)
    return Plan(scoring, data, dataset, candidates, layout.scenarios)


def candidates_of(
    config: Config, dataset: Dataset, inputs: tuple[Column, ...], rows: Rows
) -> tuple[Config, list[Candidate[Setting]]]:
    """The configuration with its grids written out, and the candidates that it lists."""
    Source(config).check(model_problems(config, dataset.target.task))
    config = with_default_grids(config)
    preprocessing = Preprocessing(config, inputs, dataset.table.frame, _dtypes(rows.table))
    classes = dataset.target.classes.tolist()
    return config, make_candidates(config, preprocessing, classes)


def _dtypes(table: Any) -> dict[str, str]:
    dtypes: Any = getattr(table, "dtypes", None)
    named = dtypes.items() if hasattr(dtypes, "items") else ()
    return {str(name): str(dtype) for name, dtype in named if str(dtype) in ("object", "category")}


def _absolute(source: str | None) -> str | None:
    if source and "://" in source:
        return without_password(source)
    return str(Path(source).expanduser().absolute()) if source else None
