"""Everything that is settled between reading the table and the first fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fitrank.benchmark.choices import model_problems, with_default_grids
from fitrank.benchmark.defaults import wants_portfolio, with_portfolio
from fitrank.benchmark.metrics import check_folds, settle_metrics
from fitrank.benchmark.preprocessing import group_problems
from fitrank.benchmark.reading import side_columns
from fitrank.benchmark.splitting import Layout
from fitrank.candidates import Candidate
from fitrank.checks import findings_on
from fitrank.config import Config, Source, changed
from fitrank.data import Dataset, fingerprint
from fitrank.metrics import Advice
from fitrank.models import Setting
from fitrank.ranking import Predictions
from fitrank.runs import DataSummary, Scenario, Scoring
from fitrank.tables import without_password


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


def check_against(source: Source, dataset: Dataset) -> Advice:
    """The metrics to rank by. Raises one ConfigError with every problem."""
    config, target, table = source.config, dataset.target, dataset.table
    # Which metrics suit depends on whether there is a scale for mase, and not on its size.
    scale = None if dataset.time is None else np.ones(len(dataset))
    metrics, problems = settle_metrics(config, target, dataset.weight, table.frame, scale)
    problems += group_problems(config, table.names, dataset.features)
    problems += model_problems(config, target.task)
    if metrics is None:
        source.fail(problems)
    source.check(problems)
    return metrics


def resolve(config: Config, layout: Layout, metrics: Advice) -> tuple[Config, list[str]]:
    """With all that the table decided filled in, and the reasons. Running it repeats the run."""
    dataset, reasons = layout.dataset, [*filter(None, [metrics.reason]), *layout.reasons]
    target, roles = dataset.target, dataset.roles
    config = changed(
        config,
        task=target.task,
        data={
            "positive": target.positive_label,
            "types": dataset.types,
            "exclude": list(roles.exclude),
            "group": roles.group,
            "time": roles.time,
        },
        evaluation={
            "primary_metric": metrics.primary,
            "metrics": list(metrics.secondary),
            "repeats": layout.splits.repeats,
            "drift": config.evaluation.drift or layout.drifts,
        },
    )
    if wants_portfolio(config):
        config, reason = with_portfolio(config, dataset, layout.splits, layout.inputs)
        reasons.append(reason)
    return with_default_grids(config), reasons


def make_plan(
    config: Config, layout: Layout, candidates: list[Candidate[Setting]], reasons: Sequence[str]
) -> Plan:
    dataset, splits = layout.dataset, layout.splits
    table, costs = dataset.table, config.decision.costs
    by_name = {column.name: column for column in table.columns}
    data = DataSummary(
        source=config.data.dataset or table.source,
        path=_absolute(config.data.path),
        test_path=_absolute(config.evaluation.test_data),
        fingerprint=fingerprint(dataset),
        inputs=layout.inputs,
        target=by_name[dataset.target.name],
        cost_columns=tuple(by_name[name] for name in (costs.columns if costs else ())),
        skipped=dataset.skipped,
        choices=(*table.notes, *dataset.notes, *splits.notes, *reasons),
        findings=(*findings_on(layout.screening), *findings_on(dataset)),
    )
    side = table.frame[side_columns(config)]
    series = dataset.group if splits.ordered else None
    scoring = Scoring(config, dataset.target, dataset.weight, splits, side, layout.copies, series)
    check_folds(scoring)
    return Plan(scoring, data, dataset, candidates, layout.scenarios)


def _absolute(source: str | None) -> str | None:
    if source and "://" in source:
        return without_password(source)
    return str(Path(source).expanduser().absolute()) if source else None
