"""Which columns the models get, and how the rows are split, going by what the table shows."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from fitrank.benchmark.defaults import wants_portfolio
from fitrank.benchmark.features import columns_to_leave_out, input_columns, protections
from fitrank.checks import Finding, Structure, check_rows, copies, find_structure, screen
from fitrank.config import Config, changed
from fitrank.data import Dataset, Protocol, Splits, make_dataset, make_splits
from fitrank.errors import DataError, key
from fitrank.runs import Scenario
from fitrank.tables import Column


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
        layout = _respecting(structure, config, layout, left_out)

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


def _respecting(
    structure: Structure, config: Config, layout: Layout, left_out: Sequence[str]
) -> Layout:
    found, plain = structure.evidence, layout.splits
    otherwise = f"If new rows will be a random sample, set {key('evaluation.split')} to random."
    # A time with gaps cannot be data.time, and a small table may allow no such folds.
    with suppress(DataError):
        if wants_portfolio(config):
            dataset = _recast(layout.dataset, group=structure.group, time=structure.time)
            config, twins = with_roles(config, dataset), copies(dataset)
            like_these = replace(plain, folds=plain.folds[:1], repeats=1)
            how = "Folds train on the past" if structure.time else "Splits keep each group whole"
            return replace(
                layout,
                dataset=dataset,
                inputs=input_columns(config, dataset, left_out),
                splits=_splits(config, dataset, twins),
                copies=twins,
                scenarios=(Scenario("like_these", (), like_these),),
                reasons=(f"{found} {how}. {otherwise}",),
            )
    role = "time" if structure.time else "group"
    try:
        if layout.dataset.held_out is None:
            dataset = replace(layout.dataset, **{role: structure.values})  # type: ignore[arg-type]
        else:
            dataset = _recast(layout.dataset, **{role: structure.column})
        splits = _splits(config, dataset, layout.copies)
    except DataError:
        if layout.dataset.held_out is not None:
            # The test table shares groups or times with these rows, and so will new rows.
            return layout
        return replace(layout, reasons=(f"{found} There are too few to split by, so beware.",))
    if structure.time:
        # The latest rows say most about the next ones, so they are one more fold.
        splits = replace(splits, folds=(*splits.folds, (splits.train, splits.test)))
    scenario = Scenario("later" if structure.time else "new_groups", (structure.column,), splits)
    how = (
        "The leaderboard is split at random, and the expected score allows for this. To rank so "
        f'too, set {key(f"data.{role}")} to "{structure.column}".'
    )
    return replace(layout, scenarios=(scenario,), reasons=(f"{found} {how} {otherwise}",))


def _splits(config: Config, dataset: Dataset, twins: np.ndarray | None) -> Splits:
    each, seed = config.evaluation, config.project.random_state
    protocol = Protocol(each.test_size, each.cv, each.repeats, each.gap, seed)
    return make_splits(dataset, protocol, twins if config.data.keep_copies_together else None)


def _recast(dataset: Dataset, **roles: object) -> Dataset:
    """The same rows, with other roles for some columns."""
    roles = {"task": dataset.target.task} | roles
    again = make_dataset(dataset.table, replace(dataset.roles, **roles))  # type: ignore[arg-type]
    return replace(again, held_out=dataset.held_out, skipped=dataset.skipped, notes=dataset.notes)
