"""Ranking a finished run again, from its stored predictions."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from time import monotonic
from typing import Any

from fitrank.benchmark.card import make_card
from fitrank.benchmark.metrics import check_folds, settle_metrics
from fitrank.benchmark.reading import Frames, read_dataset
from fitrank.checks import Finding
from fitrank.config import Config, Decision, Problems, Source, changed
from fitrank.data import Dataset, fingerprint, positive_class
from fitrank.errors import ConfigError, DataError
from fitrank.metrics import get_metric
from fitrank.predictor import Saved
from fitrank.runs import DataSummary, Run, Scoring, conclude, members
lazy from fitrank.benchmark.candidates import make_candidates
lazy from fitrank.benchmark.choices import model_problems
lazy from fitrank.benchmark.fitting import fitter_for
lazy from fitrank.benchmark.planning import Plan
lazy from fitrank.benchmark.refitting import fit_scenarios, with_model
lazy from fitrank.benchmark.refitting import refit as refit_ranked

_WITHOUT = "To rank again without fitting, pass --no-refit (in Python, refit=False)."


def rerank(
    run: Run,
    metric: str | None,
    *,
    positive: Any = None,
    decision: Decision | None = None,
    refit: bool = True,
    frames: Frames | None = None,
    cache: bool = False,
) -> Run:
    """With `refit`, settings that are now chosen are fitted for their test scores and the model."""
    started, frames = monotonic(), frames or Frames()
    read = lru_cache(partial(_dataset, run, frames))
    scoring, data = _rescored(run, metric, positive, decision, read)
    again = conclude(scoring, data, scoring.with_blend(run.candidates), run.refits, run.scenarios)
    again = replace(again, model=_carried_over(run, again))
    if refit and _lacks_fits(again):
        again = _fitted(again, read, frames, cache)
    elif again.model and not _changes(run.scoring, scoring):
        again = replace(again, importance=run.importance, effects=run.effects)
    return replace(again, seconds=monotonic() - started)


def _lacks_fits(run: Run) -> bool:
    ranking = run.ranking
    offered = members(ranking.winner) | members(ranking.recommended)
    return (
        not run.model
        or any(entry.status == "ok" and not run.refit(entry) for entry in ranking.entries)
        or any(each.cautious and offered.keys() - each.refits.keys() for each in run.scenarios)
    )


def _fitted(run: Run, read: Callable[[], Dataset], frames: Frames, cache: bool) -> Run:
    try:
        config, dataset = run.scoring.config, read()
    except (ConfigError, DataError) as error:
        raise type(error)(f"{error}\n{_WITHOUT}") from error
    # A model that the run registered, or imported, may be unknown to this process.
    Source(config).check(model_problems(config, dataset.target.task))
    candidates = make_candidates(config, dataset, run.data.inputs, frames)
    plan = Plan(run.scoring, run.data, dataset, candidates, run.scenarios)
    with fitter_for(plan, cache, here=True) as fitter:
        refits, fitted = refit_ranked(plan, fitter, run.ranking, done=run.refits)
        scenarios = fit_scenarios(plan, fitter, run.ranking)
    run = conclude(run.scoring, run.data, run.candidates, refits, scenarios, run.ranking)
    return replace(with_model(run, fitted, dataset), cached_trials=fitter.cached_trials)


def _rescored(
    old: Run,
    metric: str | None,
    positive: Any,
    decision: Decision | None,
    read: Callable[[], Dataset],
) -> tuple[Scoring, DataSummary]:
    scoring, data, before = old.scoring, old.data, old.scoring.config
    target, side = scoring.target, scoring.side
    if positive is not None:
        if target.task == "regression":
            raise ConfigError("A positive class belongs to classification, and this is regression.")
        classes = target.classes.tolist()
        target = replace(target, positive=positive_class(classes, positive, target.counts.tolist()))
        before = changed(before, data={"positive": target.positive_label})
    decision = decision or before.decision
    needed = decision.costs.columns if decision.costs else ()
    known = {column.name: column for column in (*data.inputs, *data.cost_columns)}
    if absent := [name for name in needed if name not in side or name not in known]:
        table = read().table
        found = [name for name in absent if name in table.names]
        side = side.assign(**{name: table.frame[name] for name in found})
        known |= {column.name: column for column in table.columns}
    # Format 1 did not store the series, whose steps are the scale of mase.
    lost = scoring.splits.ordered and before.data.group and scoring.series is None
    if lost and metric and get_metric(metric).needs_naive_error:
        scoring = replace(scoring, series=read().group)

    was = str(before.evaluation.primary_metric)
    inherited = decision is before.decision
    if metric is None and decision.costs:
        metric = was if inherited else "cost"
    elif metric is None and was != "cost":
        metric = was
    evaluation = {"primary_metric": metric, "metrics": [was, *(before.evaluation.metrics or ())]}
    config: Config = changed(before, decision=decision, evaluation=evaluation)
    choices = list(data.choices)
    while True:
        metrics, problems = settle_metrics(
            config, target, scoring.weight, side, scoring.naive_error
        )
        config, dropped = _without_misfits(config, problems, inherited)
        if not dropped:
            break
        choices += dropped
    if problems or metrics is None:
        Source(config).fail(problems)
    evaluation = {"primary_metric": metrics.primary, "metrics": list(metrics.secondary)}
    config = changed(config, evaluation=evaluation)
    choices += filter(None, [metrics.reason])
    for choice in choices[len(data.choices) :]:
        logging.getLogger("fitrank").warning("%s", choice)
    scoring = replace(scoring, config=config, target=target, side=side)
    check_folds(scoring)
    return scoring, replace(
        data,
        choices=tuple(choices),
        cost_columns=tuple(known[name] for name in needed),
        findings=(*data.findings, *_aim_changed(old, scoring)),
        ranked_before=(*data.ranked_before, was),
    )


def _changes(before: Scoring, after: Scoring) -> list[str]:
    """What differs in how the candidates are scored."""
    old, new = before.config.decision, after.config.decision
    differs = {
        "metric": before.metric.name != after.metric.name,
        "costs": old.costs != new.costs,
        "threshold": old.threshold != new.threshold,
        "positive class": before.target.positive != after.target.positive,
    }
    return [name for name, has_changed in differs.items() if has_changed]


def _aim_changed(old: Run, scoring: Scoring) -> list[Finding]:
    """Under the same name, a metric with other costs or another class is another metric."""
    changes, first = _changes(old.scoring, scoring), (*old.data.ranked_before, None)[0]
    said = any(finding.code == "metric-changed" for finding in old.data.findings)
    if not changes or said or (first or old.verdict.metric) != scoring.metric.name:
        return []
    if not (changes := [change for change in changes if change != "metric"]):
        return []
    message = (
        f"The {' and the '.join(changes)} changed after the first results were seen. Each such "
        "try is one more chance to pick the luckiest model, so go by the aim that you had first, "
        "or check this one on new rows."
    )
    return [Finding("metric-changed", message)]


def _without_misfits(
    config: Config, problems: Problems, inherited: bool
) -> tuple[Config, list[str]]:
    """What the old run asked for on the side must not block the new ranking. Says what goes."""
    metrics, paths = config.evaluation.metrics or [], {path for path, _ in problems}
    unfit = [name for i, name in enumerate(metrics) if ("evaluation", "metrics", i) in paths]
    if unfit:
        kept = [name for name in metrics if name not in unfit]
        told = f"Left out, since it cannot be scored this way: {', '.join(unfit)}."
        return changed(config, evaluation={"metrics": kept}), [told]
    threshold = config.decision.threshold
    if inherited and threshold is not None and ("decision", "threshold") in paths:
        told = f"The threshold ({threshold}) does not suit {config.evaluation.primary_metric}"
        return changed(config, decision={"threshold": None}), [f"{told}, so it is left out."]
    return config, []


def _carried_over(old: Run, new: Run) -> Saved:
    """The old model with its new rule, if it is made of the same settings as the one to save."""
    model, saved = old.model, new.saved
    before = {each.label: each for each in old.candidates}
    if model and (
        (saved.label, saved.setting) == (model.card.label, model.card.setting)
        and saved.predictions.members == before[saved.label].settings[saved.setting or 0].members
    ):
        return model.under(make_card(new, earlier=model.card))
    return Saved.absent(
        f"{saved.label} would need a fit, and none was allowed. Rank again with refits."
    )


def _dataset(run: Run, frames: Frames) -> Dataset:
    """The table is not stored with the results, so it is read again, and must be the same."""
    config, data = run.scoring.config, run.data
    if frames.table is None and not (data.path or config.data.dataset):
        raise DataError("This needs the table, which was in memory: pass it as data=.")
    config = changed(config, data={"path": data.path}, evaluation={"test_data": data.test_path})
    dataset = read_dataset(Source(config), frames)
    # In format 1, the name of a series was no feature.
    features = tuple(name for name in dataset.features if name != config.data.group)
    if data.fingerprint not in map(fingerprint, (dataset, replace(dataset, features=features))):
        raise DataError(f"{data.source} has changed since the run.")
    return dataset
