"""Which columns the models get, and how the rows are split, going by what the table shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fitrank.benchmark.defaults import wants_portfolio
from fitrank.benchmark.features import columns_to_leave_out, input_columns, protections
from fitrank.checks import Finding, Structure, check_rows, copies, find_structure, screen
from fitrank.config import Config, changed
from fitrank.data import Dataset, Protocol, Splits, make_dataset, make_splits
from fitrank.errors import ConfigError, DataError, key
from fitrank.metrics import Output, Unscorable, get_metric
from fitrank.runs import Scenario, make_truth
from fitrank.tables import Column

# The fewest groups or times that are ever found can fill this many folds.
_MOST_FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The roles of `dataset` include what was found: the group, the time and columns to exclude."""

    dataset: Dataset
    inputs: tuple[Column, ...]
    splits: Splits
    copies: np.ndarray | None
    scenarios: tuple[Scenario, ...] = ()
    findings: tuple[Finding, ...] = ()
    reasons: tuple[str, ...] = ()


def split(config: Config, dataset: Dataset) -> Layout:
    """With no `models`, what is found decides the splits. Otherwise it only tempers the promise."""
    chosen, twins = wants_portfolio(config), copies(dataset)
    splits = _splits(config, dataset, twins)
    screening = screen(dataset, splits.train, twins)
    left_out = columns_to_leave_out(config, screening, chosen)
    if leaks := [name for name in screening.leaks if name in left_out]:
        # From here on it is the run that config.yaml repeats, splits and all.
        dataset = _recast(dataset, exclude=[*dataset.roles.exclude, *leaks])
        splits = _splits(config, dataset, twins := copies(dataset))
    layout = Layout(
        dataset=dataset,
        inputs=input_columns(config, dataset, left_out),
        splits=splits,
        copies=twins,
        findings=(*screening.findings(left_out), *check_rows(dataset)),
    )
    if structure := _look(config, layout):
        ranked_so = chosen and _split_by(structure, config, layout, left_out)
        layout = ranked_so or _allowing_for(structure, config, layout)

    used = {column.name for column in layout.inputs}
    suspects = [name for each in screening.giveaways for name in each.columns if name in used]
    scenarios = layout.scenarios
    if suspects:
        hardest = next((each.splits for each in scenarios if each.cautious), layout.splits)
        scenarios += (Scenario("without", tuple(dict.fromkeys(suspects)), hardest),)
    guarded = protections(with_roles(config, layout.dataset), screening, left_out, layout.copies)
    return replace(layout, scenarios=scenarios, reasons=(*layout.reasons, *guarded))


def with_roles(config: Config, dataset: Dataset) -> Config:
    roles = dataset.roles
    data = {"exclude": list(roles.exclude), "group": roles.group, "time": roles.time}
    return changed(config, data=data)


def _look(config: Config, layout: Layout) -> Structure | None:
    data = config.data
    if config.evaluation.split == "random" or data.group or data.time or data.fold:
        return None
    return find_structure(layout.dataset, [column.name for column in layout.inputs])


def _split_by(
    structure: Structure, config: Config, layout: Layout, left_out: Sequence[str]
) -> Layout | None:
    """None where the table cannot be ranked so.

    A time may have gaps, a group may be the only feature, and there may be too few of either.
    """
    try:
        dataset = _recast(layout.dataset, group=structure.group, time=structure.time)
        config, twins = with_roles(config, dataset), copies(dataset)
        inputs, splits = input_columns(config, dataset, left_out), _splits(config, dataset, twins)
    except DataError, ConfigError:
        return None
    if not all(_can_score(config, dataset, held) for _, held in splits.folds):
        return None
    like_these = replace(layout.splits, folds=layout.splits.folds[:1], repeats=1)
    how = "Folds train on the past" if structure.time else "Splits keep each group whole"
    return replace(
        layout,
        dataset=dataset,
        inputs=inputs,
        splits=splits,
        copies=twins,
        scenarios=(Scenario("like_these", (), like_these),),
        reasons=(f"{structure.evidence} {how}. {_otherwise()}",),
    )


def _allowing_for(structure: Structure, config: Config, layout: Layout) -> Layout:
    """The splits stay, and the chosen model is scored by what was found too."""
    dataset, role = layout.dataset, "time" if structure.time else "group"
    too_few = replace(layout, reasons=(f"{structure.evidence} There are too few to split by.",))
    few_folds = changed(config, evaluation={"cv": min(config.evaluation.cv, _MOST_FOLDS)})
    try:
        if dataset.held_out is None:
            dataset = replace(dataset, **{role: structure.values})
        else:
            dataset = _recast(dataset, **{role: structure.column})
        splits = _splits(few_folds, dataset, layout.copies)
    except DataError:
        # A test table is refused if it shares groups or times with these rows. So will new rows.
        return too_few if dataset.held_out is None else layout
    # The latest rows say most about the next ones, so they are one more fold.
    folds = (*splits.folds, (splits.train, splits.test)) if structure.time else splits.folds
    if not (scorable := tuple(fold for fold in folds if _can_score(config, dataset, fold[1]))):
        return too_few
    repeats = splits.repeats if len(scorable) == len(folds) else 1
    splits = replace(splits, folds=scorable, repeats=repeats)
    scenario = Scenario("later" if structure.time else "new_groups", (structure.column,), splits)
    how = (
        "The leaderboard is split at random, and the expected score allows for this. To rank so "
        f'too, set {key(f"data.{role}")} to "{structure.column}".'
    )
    reason = f"{structure.evidence} {how} {_otherwise()}"
    return replace(layout, scenarios=(scenario,), reasons=(reason,))


def _otherwise() -> str:
    return f"If new rows will be a random sample, set {key('evaluation.split')} to random."


def _can_score(config: Config, dataset: Dataset, rows: np.ndarray) -> bool:
    """A period or a few groups may hold one class alone, where roc_auc is undefined."""
    target = dataset.target
    if not len(target.classes) or np.ptp(target.values[rows]):
        return True
    truth = make_truth(config, target, dataset.weight, dataset.table.frame).take(rows)
    right = Output(truth.values, (truth.values[:, None] == np.arange(truth.n_classes)) * 1.0)
    try:
        get_metric(str(config.evaluation.primary_metric)).score(truth, right)
    except Unscorable:
        return False
    return True


def _splits(config: Config, dataset: Dataset, twins: np.ndarray | None) -> Splits:
    each, seed = config.evaluation, config.project.random_state
    protocol = Protocol(each.test_size, each.cv, each.repeats, each.gap, seed)
    return make_splits(dataset, protocol, twins if config.data.keep_copies_together else None)


def _recast(dataset: Dataset, **roles: object) -> Dataset:
    """The same rows, with other roles for some columns."""
    roles = {"task": dataset.target.task} | roles
    again = make_dataset(dataset.table, replace(dataset.roles, **roles))  # type: ignore[arg-type]
    return replace(again, held_out=dataset.held_out, skipped=dataset.skipped, notes=dataset.notes)
