"""Which columns the models get, and how the rows are split, going by what the table shows."""

from dataclasses import dataclass, replace

import numpy as np

from fitrank.benchmark.defaults import wants_portfolio
from fitrank.benchmark.features import columns_to_leave_out, input_columns, protections
from fitrank.benchmark.preprocessing import group_problems
from fitrank.checks import Screening, Structure, copies, find_structure, screen
from fitrank.config import Config
from fitrank.data import Dataset, Protocol, Splits, make_splits
from fitrank.errors import ConfigError, DataError, key
from fitrank.metrics import Metric, Output, Unscorable
from fitrank.runs import Scenario, make_truth
from fitrank.tables import Column

# The fewest groups or times that are ever found can fill this many folds.
_MOST_FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The roles of `dataset` include what was found: the group, the time and columns to exclude.

    `drifts` says that its time was found, and not given.
    """

    dataset: Dataset
    inputs: tuple[Column, ...]
    splits: Splits
    copies: np.ndarray | None
    screening: Screening
    drifts: bool = False
    scenarios: tuple[Scenario, ...] = ()
    reasons: tuple[str, ...] = ()


def split(config: Config, dataset: Dataset, metric: Metric) -> Layout:
    """With no `models`, what is found decides the splits. Otherwise it only tempers the promise."""
    layout = _lay_out(config, dataset)
    if structure := _look(config, layout):
        ranked_so = wants_portfolio(config) and _split_by(structure, config, metric, layout)
        layout = ranked_so or _allowing_for(structure, config, metric, layout)

    used, screening = {column.name for column in layout.inputs}, layout.screening
    suspects = [name for each in screening.giveaways for name in each.columns if name in used]
    scenarios = layout.scenarios
    if suspects:
        hardest = next((each.splits for each in scenarios if each.cautious), layout.splits)
        scenarios += (Scenario("without", tuple(dict.fromkeys(suspects)), hardest),)
    guarded = protections(config, layout.dataset.roles, screening, layout.copies)
    return replace(layout, scenarios=scenarios, reasons=(*layout.reasons, *guarded))


def _lay_out(config: Config, dataset: Dataset, earlier: Screening | None = None) -> Layout:
    """It starts afresh whenever a role changes, so that running config.yaml gives the same.

    The giveaways of the `earlier` screening decide nothing more, but are still worth a finding.
    """
    twins, excluded = copies(dataset), dataset.roles.exclude
    splits = _splits(config, dataset, twins, config.evaluation.cv)
    screening = screen(dataset, splits.train, twins)
    left_out = columns_to_leave_out(config, screening, wants_portfolio(config))
    leaks = [name for name in screening.leaks if name in left_out]
    known = earlier.giveaways if earlier else ()
    told = {(each.columns, each.exact) for each in known}
    giveaways = (*known, *(g for g in screening.giveaways if (g.columns, g.exact) not in told))
    screening = replace(screening, giveaways=giveaways, left_out=frozenset([*left_out, *excluded]))
    if leaks:
        return _lay_out(config, dataset.recast(exclude=[*excluded, *leaks]), screening)
    inputs = input_columns(config, dataset, left_out)
    return Layout(dataset=dataset, inputs=inputs, splits=splits, copies=twins, screening=screening)


def _look(config: Config, layout: Layout) -> Structure | None:
    data = config.data
    if config.evaluation.split == "random" or data.group or data.time or data.fold:
        return None
    return find_structure(layout.dataset, [column.name for column in layout.inputs])


def _split_by(
    structure: Structure, config: Config, metric: Metric, layout: Layout
) -> Layout | None:
    """None where the table cannot be ranked so.

    A time may have gaps, a group may be the only feature, there may be too few of either, and the
    user's own preprocessing may name it.
    """
    try:
        dataset = layout.dataset.recast(group=structure.group, time=structure.time)
        new = _lay_out(config, dataset, layout.screening)
    except DataError, ConfigError:
        return None
    if (
        not all(_can_score(config, metric, dataset, held) for _, held in new.splits.folds)
        or not any(column in layout.inputs for column in new.inputs)
        or group_problems(config, dataset.table.names, dataset.features)
    ):
        return None
    like_these = replace(layout.splits, folds=layout.splits.folds[:1], repeats=1)
    how = "Folds train on the past" if structure.time else "Splits keep each group whole"
    return replace(
        new,
        drifts=bool(structure.time),
        scenarios=(Scenario("like_these", (), like_these),),
        reasons=(f"{structure.evidence} {how}. {_otherwise()}",),
    )


def _allowing_for(structure: Structure, config: Config, metric: Metric, layout: Layout) -> Layout:
    """The splits stay, and the chosen model is scored by what was found too."""
    dataset, role = layout.dataset, "time" if structure.time else "group"
    too_few = replace(layout, reasons=(f"{structure.evidence} There are too few to split by.",))
    try:
        if dataset.held_out is None:
            dataset = replace(dataset, **{role: structure.values})
        else:
            dataset = dataset.recast(**{role: structure.column})
        splits = _splits(config, dataset, layout.copies, min(config.evaluation.cv, _MOST_FOLDS))
    except DataError:
        # A test table is refused if it shares groups or times with these rows. So will new rows.
        return too_few if dataset.held_out is None else layout
    # The latest rows say most about the next ones, so they are one more fold.
    folds = (*splits.folds, (splits.train, splits.test)) if structure.time else splits.folds
    scorable = tuple(fold for fold in folds if _can_score(config, metric, dataset, fold[1]))
    if not scorable:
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


def _can_score(config: Config, metric: Metric, dataset: Dataset, rows: np.ndarray) -> bool:
    """A period or a few groups may hold one class alone, where roc_auc is undefined."""
    target = dataset.target
    if not len(target.classes) or np.ptp(target.values[rows]):
        return True
    truth = make_truth(config, target, dataset.weight, dataset.table.frame).take(rows)
    right = Output(truth.values, (truth.values[:, None] == np.arange(truth.n_classes)) * 1.0)
    try:
        metric.score(truth, right)
    except Unscorable:
        return False
    return True


def _splits(config: Config, dataset: Dataset, twins: np.ndarray | None, cv: int) -> Splits:
    each, seed = config.evaluation, config.project.random_state
    protocol = Protocol(each.test_size, cv, each.repeats, each.gap, seed)
    return make_splits(dataset, protocol, twins if config.data.keep_copies_together else None)
