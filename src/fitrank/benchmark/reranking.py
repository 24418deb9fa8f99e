"""Ranking a finished run again, from its stored predictions."""

import logging
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING, Any

from fitrank.benchmark.card import make_card
from fitrank.benchmark.concluding import conclude
from fitrank.benchmark.reading import Rows
from fitrank.benchmark.scoring import check_folds, settle_scoring
from fitrank.config import Config, Decision, Problems, Source, changed
from fitrank.data import positive_class
from fitrank.errors import ConfigError, DataError
from fitrank.predictor import Absent, Kept
from fitrank.runs import Record, Run

if TYPE_CHECKING:
    from fitrank.benchmark.planning import Plan

_WITHOUT = "To rank again without fitting, pass --no-refit (in Python, refit=False)."


def rerank(
    run: Run,
    metric: str | None,
    *,
    positive: Any = None,
    decision: Decision | None = None,
    refit: bool = True,
    rows: Rows | None = None,
    cache: bool = False,
) -> Run:
    """With `refit`, settings that are now chosen are fitted for their test scores and the model."""
    started = monotonic()
    record = _under_new_terms(run.record, metric, positive, decision, rows)
    kept = _carried_over(run, record)
    unfitted = any(s.status == "ok" and not record.refit(s) for s in record.ranking.entries)
    if refit and (unfitted or isinstance(kept, Absent)):
        from fitrank.benchmark.fitting import fitter_for
        from fitrank.benchmark.job import finish

        plan = replace(_plan_again(run.record, rows), scoring=record.scoring)
        with fitter_for(plan, cache, here=True) as fitter:
            again = finish(record, fitter)
    else:
        again = conclude(record, kept)
        same = not isinstance(kept, Absent) and record.scoring.metric.name == run.verdict.metric
        same = same and decision is None and positive is None
        again = replace(again, importance=run.importance if same else {})
    return replace(again, seconds=monotonic() - started)


def _under_new_terms(
    old: Record, metric: str | None, positive: Any, decision: Decision | None, rows: Rows | None
) -> Record:
    scoring, facts, before = old.scoring, old.data, old.scoring.config
    target, side = scoring.target, scoring.side
    if positive is not None:
        if target.task == "regression":
            raise ConfigError("A positive class belongs to classification, and this is regression.")
        classes = target.classes.tolist()
        target = replace(target, positive=positive_class(classes, positive, target.counts.tolist()))
        before = changed(before, data={"positive": classes[target.positive or 0]})
    decision = decision or before.decision
    needed = decision.costs.columns if decision.costs else ()
    known = {column.name: column for column in (*facts.inputs, *facts.cost_columns)}
    if absent := [name for name in needed if name not in side or name not in known]:
        table = _plan_again(old, rows).dataset.table
        found = [name for name in absent if name in table.names]
        side = side.assign(**{name: table.frame[name] for name in found})
        known |= {column.name: column for column in table.columns}

    was = str(before.evaluation.primary_metric)
    inherited = decision is before.decision
    if metric is None and decision.costs:
        metric = was if inherited else "cost"
    elif metric is None and was != "cost":
        metric = was
    evaluation = {"primary_metric": metric, "metrics": [was, *(before.evaluation.metrics or ())]}
    config: Config = changed(before, decision=decision, evaluation=evaluation)
    choices = list(facts.choices)
    while True:
        settled, reasons, problems = settle_scoring(config, target, scoring.weight, side)
        config, dropped = _without_misfits(config, problems, inherited)
        if not dropped:
            break
        choices += dropped
    Source(settled).check(problems)
    config = settled
    choices += reasons
    for choice in choices[len(facts.choices) :]:
        logging.getLogger("fitrank").warning("%s", choice)
    facts = replace(
        facts,
        choices=tuple(choices),
        cost_columns=tuple(known[name] for name in needed),
        ranked_before=(*facts.ranked_before, was),
    )
    scoring = replace(scoring, config=config, target=target, side=side)
    check_folds(scoring)
    return replace(old, scoring=scoring, data=facts)


def _without_misfits(
    config: Config, problems: Problems, inherited: bool
) -> tuple[Config, list[str]]:
    """What the old run asked for on the side must not block the new terms. Says what goes."""
    metrics, paths = config.evaluation.metrics or [], {path for path, _ in problems}
    unfit = [name for i, name in enumerate(metrics) if ("evaluation", "metrics", i) in paths]
    if unfit:
        kept = [name for name in metrics if name not in unfit]
        told = f"Left out, since it cannot be scored on the new terms: {', '.join(unfit)}."
        return changed(config, evaluation={"metrics": kept}), [told]
    threshold = config.decision.threshold
    if inherited and threshold is not None and ("decision", "threshold") in paths:
        told = f"The threshold ({threshold}) does not suit {config.evaluation.primary_metric}"
        return changed(config, decision={"threshold": None}), [f"{told}, so it is left out."]
    return config, []


def _carried_over(run: Run, record: Record) -> Kept:
    """The old model with its new rule, if the same setting is still the one to save."""
    saved, old = record.saved, run.model
    if not isinstance(old, Absent) and (saved.label, saved.setting) == (
        old.card.label,
        old.card.setting,
    ):
        return old.under(replace(make_card(record), profile=old.card.profile))
    return Absent(f"{saved.label} would need a fit, and none was allowed. Rank again with refits.")


def _plan_again(record: Record, rows: Rows | None) -> Plan:
    """The table is not stored with the results, so it is read again, and must be the same."""
    from fitrank.benchmark.intake import take_in
    from fitrank.benchmark.planning import make_plan

    config, facts, rows = record.scoring.config, record.data, rows or Rows()
    if rows.table is None and not (facts.path or config.data.dataset):
        raise DataError(f"This needs the table, which was in memory: pass it as data=. {_WITHOUT}")
    config = changed(config, data={"path": facts.path}, evaluation={"test_data": facts.test_path})
    try:
        plan = make_plan(take_in(Source(config), rows))
    except (ConfigError, DataError) as error:
        raise type(error)(f"{error}\n{_WITHOUT}") from error
    if plan.data.fingerprint != facts.fingerprint:
        raise DataError(f"{facts.source} has changed since the run. {_WITHOUT}")
    return plan
