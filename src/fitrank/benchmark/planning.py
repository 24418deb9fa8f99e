"""Everything between reading the table and the first fit: checking, splitting and choosing."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fitrank.benchmark.candidates import make_candidates
from fitrank.benchmark.choices import choose_models, choose_reductions, with_default_grids
from fitrank.benchmark.defaults import with_portfolio
from fitrank.benchmark.features import columns_to_leave_out, input_columns, protections
from fitrank.benchmark.groups import group_problems
from fitrank.benchmark.intake import Intake
from fitrank.benchmark.preprocessing import Preprocessing
from fitrank.benchmark.reading import side_columns
from fitrank.benchmark.scoring import check_folds, settle_scoring
from fitrank.candidates import Candidate
from fitrank.checks import Screening, check_rows, copies, screen
from fitrank.config import Config, changed
from fitrank.data import Dataset, Protocol, Splits, fingerprint, make_splits
from fitrank.models import Setting, model_inputs
from fitrank.runs import DataSummary, Scoring
from fitrank.search import Problem


@dataclass(frozen=True)
class Plan:
    scoring: Scoring
    data: DataSummary
    dataset: Dataset
    copies: np.ndarray | None
    candidates: list[Candidate[Setting]]

    @property
    def test_split(self) -> int:
        """Which of the problem's splits is training against test rows. The next is all rows."""
        return len(self.scoring.splits.folds)

    def problem(self) -> Problem:
        dataset, splits = self.dataset, self.scoring.splits
        every = (np.arange(len(dataset)), np.arange(0))
        parts = (p for r in self.candidates for p in (*r.settings[0].steps, r.settings[0].model))
        return Problem(
            model_inputs(dataset.table.frame, self.data.inputs),
            dataset.target.values,
            dataset.target.classes if len(dataset.target.classes) else None,
            (*splits.folds, (splits.train, splits.test), every),
            len(splits.folds),
            dataset.weight,
            splits.group,
            dataset.time,
            splits.gap,
            self.scoring.seed,
            tuple({type(part.estimator).__module__ for part in parts} - {"__main__"}),
        )


def make_plan(intake: Intake) -> Plan:
    """Raises one ConfigError with every problem that can be found, or else a DataError."""
    source, config, table, dataset = intake.source, intake.config, intake.table, intake.dataset
    chosen = source.config.models is None
    task, positive = dataset.target.task, dataset.target.positive
    label = None if positive is None else dataset.target.classes.tolist()[positive]
    config = changed(config, task=task, data={"positive": label})
    frame = dataset.table.frame
    config, reasons, unfit = settle_scoring(config, dataset.target, dataset.weight, frame)
    problems = [*unfit, *group_problems(config, table.names, dataset.features)]
    models = choose_models(config, task, problems)
    reductions = choose_reductions(config, task, problems)
    source.check(problems)

    twins, splits, screening = _split(config, dataset)
    left_out = columns_to_leave_out(config, screening, chosen)
    findings = [*screening.findings(left_out), *check_rows(dataset)]
    if leaks := [name for name in screening.leaks if name in left_out]:
        # From here on it is the run that config.yaml repeats, splits and all.
        config = changed(config, data={"exclude": [*config.data.exclude, *leaks]})
        dataset = replace(dataset, features=tuple(f for f in dataset.features if f not in leaks))
        twins, splits, screening = _split(config, dataset)
        left_out = [*leaks, *columns_to_leave_out(config, screening, chosen=False)]
    inputs = input_columns(config, dataset, left_out)
    reasons += protections(config, screening, left_out, twins)
    if chosen:
        config, reason = with_portfolio(config, dataset, splits, inputs)
        models = choose_models(config, task, problems)
        reasons.append(reason)

    config = with_default_grids(config, models)
    preprocessing = Preprocessing(config, inputs, frame, _dtypes(intake.rows.table))
    candidates = make_candidates(
        config, models, reductions, preprocessing, dataset.target.classes.tolist()
    )
    by_name = {column.name: column for column in dataset.table.columns}
    costs = config.decision.costs
    facts = DataSummary(
        config.data.dataset or table.source,
        _absolute(config.data.path),
        _absolute(config.evaluation.test_data),
        fingerprint(dataset),
        inputs,
        by_name[dataset.target.name],
        tuple(by_name[name] for name in (costs.columns if costs else ())),
        dataset.skipped,
        (*table.notes, *dataset.notes, *splits.notes, *reasons),
        tuple(findings),
    )
    scoring = Scoring(config, dataset.target, dataset.weight, splits, frame[side_columns(config)])
    check_folds(scoring)
    return Plan(scoring, facts, dataset, twins, candidates)


def _split(config: Config, dataset: Dataset) -> tuple[np.ndarray | None, Splits, Screening]:
    each, twins = config.evaluation, copies(dataset)
    protocol = Protocol(
        each.test_size, each.cv, each.repeats, each.gap, config.project.random_state
    )
    splits = make_splits(dataset, protocol, twins if config.data.keep_copies_together else None)
    return twins, splits, screen(dataset, splits.train, twins)


def _dtypes(table: Any) -> dict[str, str]:
    dtypes: Any = getattr(table, "dtypes", None)
    named = dtypes.items() if hasattr(dtypes, "items") else ()
    return {str(name): str(dtype) for name, dtype in named if str(dtype) in ("object", "category")}


def _absolute(path: str | None) -> str | None:
    return str(Path(path).absolute()) if path else None
