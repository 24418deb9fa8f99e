"""The main job. Data moves down and never back, and the test rows only check."""

from dataclasses import replace
from time import monotonic

from fitrank.benchmark.defaults import with_defaults
from fitrank.benchmark.reading import Frames, read_dataset
from fitrank.config import Source
from fitrank.metrics import get_metric
lazy from fitrank.benchmark.candidates import make_candidates
lazy from fitrank.benchmark.fitting import fitter_for, search
lazy from fitrank.benchmark.planning import Plan, check_against, make_plan, resolve
lazy from fitrank.benchmark.refitting import fit_scenarios, refit, with_model
lazy from fitrank.benchmark.splitting import split
lazy from fitrank.runs import Run, conclude
lazy from fitrank.search import Progress


def plan_run(source: Source, frames: Frames) -> Plan:
    """Config -> Dataset -> Splits -> Candidates. No learner loads until the table is read."""
    source = replace(source, config=with_defaults(source.config))
    dataset = read_dataset(source, frames)
    metrics = check_against(source, dataset)
    layout = split(source.config, dataset, get_metric(metrics.primary))
    config, reasons = resolve(source.config, layout, metrics)
    candidates = make_candidates(config, layout.dataset, layout.inputs, frames)
    return make_plan(config, layout, candidates, reasons)


def run_plan(plan: Plan, started: float, cache: bool, progress: Progress) -> Run:
    """Trials -> Predictions -> Ranking -> Verdict, Model. `started` is on the monotonic clock."""
    with fitter_for(plan, cache, started=started) as fitter:
        candidates = plan.scoring.with_blend(search(plan, fitter, progress))
        ranking = plan.scoring.rank(candidates)
        refits, fitted = refit(plan, fitter, ranking, done={})
        scenarios = fit_scenarios(plan, fitter, ranking)
    run = conclude(plan.scoring, plan.data, candidates, refits, scenarios, ranking)
    run = with_model(run, fitted, plan.dataset)
    return replace(run, seconds=monotonic() - started, cached_trials=fitter.cached_trials)
